// All that the learner is told about a target: which subtargets to ask, and which spellings are worth a try.
// Nothing here becomes a fact unless LLVM's parser accepts it.
#pragma once

#include "../extractor.h"

namespace assembly {

// A subtarget and a syntax variant. Each dialect gets its own forms.
struct Dialect {
  std::string Name;
  // Dialects of one family read the same operands alike, so they share what is learned.
  std::string Family;
  Mode Subtarget;
  unsigned Variant = 0;
  // The opcodes that are worth making up, as a regular expression. Empty for all.
  std::string Opcodes;
};

std::vector<Dialect> dialectsOf(const TargetSpec &Spec);

// Ways to write the symbol `sym` with a relocation specifier.
std::vector<std::string> specifiedSymbols(StringRef Target);

// Names of registers that the printer uses only inside instructions, each with the record that it resembles.
std::vector<std::pair<std::string, std::string>> extraRegisterNames(StringRef Target);

// Other mnemonics that may mean the same.
std::vector<std::string> mnemonicGuesses(StringRef Target, StringRef Mnemonic);

// Operands that no printer writes, to try with every mnemonic.
std::vector<std::string> operandGuesses(StringRef Target);

// For an opcode that has a name for very many immediates: how many values each immediate has.
std::vector<unsigned> wideRanges(StringRef Target, StringRef Opcode);

// Whether an opcode has one of AArch64's immediates that encode a pattern of bits.
bool takesBitMask(StringRef Opcode);

// Whether the printer comes back from an immediate. It is written for valid ones only.
bool isSafeToPrint(StringRef Target, StringRef Opcode, int64_t Number);

// The address that stands for all of X86's: this displacement, %ebx, and an index times 4.
constexpr int64_t AddressMark = 291;

} // namespace assembly
