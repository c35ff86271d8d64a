// What is learned. A form says that lines of one mnemonic and pattern stand for one opcode. The forms of a
// mnemonic are a list in which the first that accepts a line wins.
#pragma once

#include "line.h"
#include <deque>
#include <set>

namespace assembly {

// Spellings of one operand, each with the value that it gives.
using Table = std::map<std::string, Value>;

// What one token of a pattern may be, and which operands it sets.
struct Slot {
  // The operands that take the token's value: from a table, or the symbol, or the five of an address.
  std::vector<unsigned> Targets;
  // The groups of register names that it takes, each with its table.
  std::map<unsigned, Table *> Groups;
  // Other spellings: a lone register, floats, and numbers that follow no linear rule.
  Table *Listed = nullptr;

  // It takes Low, Low + Stride and so on up to High. Each stride from Origin adds a step to some operands.
  bool HasRange = false;
  int64_t Low = 0, High = 0, Stride = 1, Origin = 0;
  std::vector<std::pair<unsigned, int64_t>> Steps;
  // `d` if the printer writes decimal, `x` for hexadecimal, `p` for that padded to 16 characters, and `m` for decimal
  // only when it is small.
  char Radix = 'd';

  bool TakesSymbol = false, TakesSpecified = false, TakesAnyFloat = false, TakesModifier = false;
  // On Lanai, `hi` or `lo` chooses the opcode.
  std::string OnlySpecifier;
  // Not 0 for an address.
  char IndexKind = 0;
  // In AT&T's syntax, a number or a symbol alone is an address too.
  bool IsAbsoluteToo = false;
  // An earlier slot whose register this one repeats, or follows at a distance.
  int Leader = -1, Distance = 0;

  bool hasInRange(int64_t Number) const {
    return HasRange && Low <= Number && Number <= High && (uint64_t(Number) - uint64_t(Low)) % Stride == 0;
  }
};

struct OptionRule {
  bool IsRequired = false;
  // `f` sets the bits of Mask, `n` puts its number into them, and `o` has a value that is not decoded.
  char Kind = 'o';
  unsigned Operand = 0;
  uint64_t Mask = 0;
};

struct Pattern {
  Line Example;
  // The example's operands. Those that no slot sets are the same in every instruction.
  SmallVector<Value, 8> Operands;
  std::vector<Slot> Slots;
  std::map<std::string, OptionRule> Options;
  // The operands where no option is given.
  SmallVector<Value, 8> Defaults;
  bool NeedsOption = false;
  // Operands near the example that LLVM reads as something else, so that they need forms of their own.
  std::vector<std::string> Neighbours;

  bool accepts(const Line &Other, const Vocabulary &Names) const;
  // The operands for a line that it accepts, as far as its ranges decide them.
  SmallVector<Value, 8> immediatesFor(const Line &Other) const;
};

struct Form {
  const Pattern *Rule;
  Parsed Example;
  // If the printer writes this form: the blanks after the mnemonic, and the fixed text around each token.
  std::optional<Line> Printed;
};

// What the dialects of one family share.
struct Knowledge {
  std::unique_ptr<Vocabulary> Names;
  std::deque<Pattern> Patterns;
  std::map<std::string, const Pattern *> PatternsByExample;
  std::map<std::string, Table> Tables;
  // How often each table has been filled in, since the other operands of one example can forbid a register.
  std::map<const Table *, unsigned> Fillings;
};

// The register that is some way after another, such as `v1` after `v0`. Empty if there is none.
std::string registerAfter(StringRef Name, int Distance);

// Finds out what each token of an example may be replaced with. `Earlier` are the forms that take precedence.
Pattern generalize(Oracle &Llvm, StringRef Target, Knowledge &Known, const Line &Example, const Parsed &Meaning,
                   ArrayRef<Form> Earlier);

// Adds AMDGPU's modifiers to a pattern.
void learnOptions(Oracle &Llvm, const Vocabulary &Names, const Parsed &Meaning, Pattern &Learned);

} // namespace assembly
