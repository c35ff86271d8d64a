// LLVM's assembly parser and printer for one dialect, asked a line at a time.
#pragma once

#include "habits.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/SourceMgr.h"

namespace assembly {

// An operand of an MCInst.
struct Value {
  enum Kind : char { Register = 'r', Immediate = 'i', Symbol = 's' } Is = Register;
  int64_t Number = 0;

  bool operator==(const Value &Other) const { return Is == Other.Is && Number == Other.Number; }
  bool operator!=(const Value &Other) const { return !(*this == Other); }
};

// What a line stands for: nearly always one instruction. The operands of several follow each other.
struct Parsed {
  SmallVector<MCInst, 1> Insts;
  SmallVector<Value, 8> Operands;

  explicit operator bool() const { return !Insts.empty(); }
  bool hasOpcodesOf(const Parsed &Other) const;
};

class Oracle {
public:
  explicit Oracle(const Dialect &TheDialect);
  ~Oracle();

  // Empty if LLVM refuses the line.
  Parsed parse(StringRef Line);
  // Without the leading tab. Empty if the printer crashes.
  std::string print(const MCInst &Inst, bool WithAliases = true);
  std::string registerName(MCRegister Reg);
  // The register that the parser takes a name for, if any.
  MCRegister registerNamed(StringRef Name);
  // Whether the parser has just said that this subtarget has no such mnemonic.
  bool lackedMnemonic() const { return LackedMnemonic; }
  // The words of the parser's table of mnemonics, which includes the aliases that are never printed.
  std::vector<std::string> parserMnemonics();
  bool isPrintable(unsigned Opcode);

  Machine M;
  const MCSubtargetInfo &Subtarget;

private:
  class Collector;
  void startLine(StringRef Line);

  SourceMgr Sources;
  MCTargetOptions Options;
  // The one buffer that every line is copied to, so that messages have a place in a known source.
  MutableArrayRef<char> Buffer;
  std::unique_ptr<MCObjectFileInfo> Sections;
  std::unique_ptr<MCContext> Context;
  std::unique_ptr<Collector> Streamer;
  std::unique_ptr<MCAsmParser> Parser;
  std::unique_ptr<MCTargetAsmParser> TargetParser;
  std::unique_ptr<MCInstPrinter> Printer;
  bool LackedMnemonic = false;
};

} // namespace assembly
