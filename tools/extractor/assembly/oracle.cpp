#include "oracle.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/Support/FileSystem.h"
#include <dlfcn.h>

namespace assembly {

bool Parsed::hasOpcodesOf(const Parsed &Other) const {
  return Operands.size() == Other.Operands.size() &&
         std::equal(Insts.begin(), Insts.end(), Other.Insts.begin(), Other.Insts.end(),
                    [](const MCInst &A, const MCInst &B) { return A.getOpcode() == B.getOpcode(); });
}

class Oracle::Collector : public MCStreamer {
public:
  explicit Collector(MCContext &Context) : MCStreamer(Context) {}
  void emitInstruction(const MCInst &Inst, const MCSubtargetInfo &) override { Insts.push_back(Inst); }
  void emitLabel(MCSymbol *, SMLoc) override {}
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
  void emitZerofill(MCSection *, MCSymbol *, uint64_t, Align, SMLoc) override {}

  SmallVector<MCInst, 1> Insts;
};

Oracle::Oracle(const Dialect &TheDialect) : M(TheDialect.Subtarget), Subtarget(*M.TM->getMCSubtargetInfo()) {
  const Target &BackEnd = M.TM->getTarget();
  const MCAsmInfo &Info = *M.TM->getMCAsmInfo();
  auto Memory = WritableMemoryBuffer::getNewMemBuffer(512);
  Buffer = Memory->getBuffer();
  Sources.AddNewSourceBuffer(std::move(Memory), SMLoc());
  Sources.setDiagHandler(
      [](const SMDiagnostic &Said, void *Self) {
        StringRef Message = Said.getMessage();
        static_cast<Oracle *>(Self)->LackedMnemonic |= Message.starts_with("instruction not supported") ||
                                                       Message.starts_with("invalid instruction") ||
                                                       Message.starts_with("unrecognized instruction mnemonic");
      },
      this);
  Options.MCNoWarn = true;
  Context = std::make_unique<MCContext>(M.TM->getTargetTriple(), &Info, M.TM->getMCRegisterInfo(), &Subtarget, &Sources,
                                        &Options);
  Context->setDiagnosticHandler([](auto &&...) {});
  Sections.reset(BackEnd.createMCObjectFileInfo(*Context, /*PIC=*/false));
  Context->setObjectFileInfo(Sections.get());
  Streamer = std::make_unique<Collector>(*Context);
  BackEnd.createNullTargetStreamer(*Streamer);
  Parser.reset(createMCAsmParser(Sources, *Context, *Streamer, Info));
  Parser->setAssemblerDialect(TheDialect.Variant);
  TargetParser.reset(BackEnd.createMCAsmParser(Subtarget, *Parser, *M.TM->getMCInstrInfo(), Options));
  Parser->setTargetParser(*TargetParser);
  Printer.reset(BackEnd.createMCInstPrinter(M.TM->getTargetTriple(), TheDialect.Variant, Info, *M.TM->getMCInstrInfo(),
                                            *M.TM->getMCRegisterInfo()));
}

Oracle::~Oracle() = default;

void Oracle::startLine(StringRef Line) {
  auto &Lexer = static_cast<AsmLexer &>(Parser->getLexer());
  // A refused line leaves tokens behind.
  while (Lexer.isNot(AsmToken::Eof))
    Lexer.Lex();
  Parser->clearPendingErrors();
  Line = Line.take_front(Buffer.size() - 2);
  *std::copy(Line.begin(), Line.end(), Buffer.begin()) = '\n';
  Buffer[Line.size() + 1] = 0;
  Lexer.setBuffer(StringRef(Buffer.data(), Line.size() + 1));
  Lexer.Lex();
}

Parsed Oracle::parse(StringRef Line) {
  Parsed Result;
  bool IsRead = false;
  Streamer->Insts.clear();
  LackedMnemonic = false;
  survives([&] {
    startLine(Line);
    AsmToken First = Parser->getTok();
    std::string Mnemonic = First.getString().lower();
    Parser->Lex();
    IsRead = versions::parseAndEmit(*TargetParser, Mnemonic, First.getLoc(), *Streamer) && !Parser->hasPendingError() &&
             Parser->getTok().isNot(AsmToken::Identifier);
    Parser->printPendingErrors();
  });
  if (IsRead)
    Result.Insts = Streamer->Insts;
  for (const MCInst &Inst : Result.Insts)
    for (const MCOperand &Operand : Inst) {
      int64_t Number = Operand.isImm() ? Operand.getImm() : 0;
      if (Operand.isReg())
        Result.Operands.push_back({Value::Register, unsigned(Operand.getReg())});
      else if (Operand.isExpr() && !Operand.getExpr()->evaluateAsAbsolute(Number))
        Result.Operands.push_back({Value::Symbol, 0});
      else
        Result.Operands.push_back({Value::Immediate, Number});
    }
  // AArch64's parser checks the instruction after a MOVPRFX against it.
  if (Line.starts_with("movprfx"))
    parse("nop");
  return Result;
}

std::string Oracle::print(const MCInst &Inst, bool WithAliases) {
  // AMDGPU's printer would take a number for a register's, and read stray memory.
  const MCInstrDesc &Desc = M.TII->get(Inst.getOpcode());
  for (unsigned Position = 0; M.TM->getTargetTriple().isAMDGCN() && Position < Inst.size(); ++Position) {
    const MCOperand &Operand = Inst.getOperand(Position);
    bool IsRegister = Position < Desc.getNumOperands() && Desc.operands()[Position].RegClass >= 0 &&
                      Desc.operands()[Position].OperandType < MCOI::OPERAND_FIRST_TARGET;
    if (Operand.isReg() ? !Operand.getReg() : IsRegister)
      return "";
  }
  // X86's parser takes any number for a condition or a rounding mode, which the printer then jumps by.
  for (unsigned Position = 0; M.TM->getTargetTriple().isX86() && Position < Inst.size(); ++Position) {
    const MCOperand &Operand = Inst.getOperand(Position);
    if (Position < Desc.getNumOperands() && Desc.operands()[Position].OperandType >= MCOI::OPERAND_FIRST_TARGET &&
        !(Operand.isImm() && isUInt<4>(Operand.getImm())))
      return "";
  }
  // AArch64 and RISC-V have this option. It cannot be taken back, so it needs a printer of its own.
  std::unique_ptr<MCInstPrinter> Plain;
  if (!WithAliases) {
    Plain.reset(M.TM->getTarget().createMCInstPrinter(M.TM->getTargetTriple(), Parser->getAssemblerDialect(),
                                                      *M.TM->getMCAsmInfo(), *M.TM->getMCInstrInfo(),
                                                      *M.TM->getMCRegisterInfo()));
    if (!Plain->applyTargetSpecificCLOption("no-aliases"))
      return "";
  }
  std::string Text;
  raw_string_ostream Out(Text);
  if (!survives([&] { (Plain ? Plain : Printer)->printInst(&Inst, 0, "", Subtarget, Out); }))
    return "";
  return StringRef(Text).ltrim().split(" //").first.str();
}

std::string Oracle::registerName(MCRegister Reg) {
  std::string Text;
  raw_string_ostream Out(Text);
  if (M.TM->getTargetTriple().isAMDGCN()) {
    // Its printRegName gives numbers, for the sake of CFI.
    MCInst Inst = parse("s_mov_b32 s0, s0").Insts[0];
    Inst.getOperand(0).setReg(Reg);
    return StringRef(print(Inst))
        .split(' ')
        .second.take_until([](char C) { return StringRef(", /").contains(C); })
        .str();
  }
  survives([&] { Printer->printRegName(Out, Reg); });
  return StringRef(Text).ltrim('%').str();
}

MCRegister Oracle::registerNamed(StringRef Name) {
  MCRegister Reg;
  SMLoc Start, End;
  survives([&] {
    startLine(Name);
    if (!TargetParser->tryParseRegister(Reg, Start, End).isSuccess() ||
        Parser->getTok().isNot(AsmToken::EndOfStatement))
      Reg = MCRegister();
  });
  return Reg;
}

bool Oracle::isPrintable(unsigned Opcode) {
  MCInst Inst;
  Inst.setOpcode(Opcode);
  return versions::hasMnemonic(*Printer, Inst);
}

// No interface lists the mnemonics. But TableGen stores them as one string, each after a byte with its length,
// so this looks through the program for the run of such words that has most of the printer's mnemonics.
std::vector<std::string> Oracle::parserMnemonics() {
  StringSet<> Printed;
  const char *InsideLlvm = nullptr;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    MCInst Inst;
    Inst.setOpcode(Opcode);
    if (const char *Text = versions::mnemonic(*Printer, Inst))
      Printed.insert(StringRef(InsideLlvm = Text).ltrim().take_until(isSpace));
  }
  Dl_info Holder;
  bool IsShared = dladdr(InsideLlvm, &Holder) && StringRef(Holder.dli_fname).contains("libLLVM");
  auto File = MemoryBuffer::getFile(IsShared ? Holder.dli_fname : sys::fs::getMainExecutable("", nullptr));
  if (!File)
    fail("cannot read the program that holds LLVM: " + File.getError().message());

  std::vector<std::string> Best;
  size_t BestCount = 0;
  StringRef Bytes = (*File)->getBuffer();
  for (size_t Start = 0; Start < Bytes.size(); ++Start) {
    // The words are sorted, so the table starts at one with an `a`.
    if (Start = Bytes.find('a', Start + 1); Start == StringRef::npos)
      break;
    std::vector<StringRef> Words;
    for (size_t At = Start - 1; At < Bytes.size() && Bytes[At] > 0 && Bytes[At] < 48; At += Bytes[At] + 1) {
      StringRef Word = Bytes.substr(At + 1, Bytes[At]);
      if (!all_of(Word, [](char C) { return C > ' ' && C < 127; }))
        break;
      Words.push_back(Word);
    }
    size_t Count = Words.size() < 20 ? 0 : count_if(Words, [&](StringRef Word) { return Printed.contains(Word); });
    if (Count > BestCount) {
      BestCount = Count;
      Best.assign(Words.begin(), Words.end());
    }
    if (Words.size() >= 20)
      Start = Words.back().end() - Bytes.begin() - 1;
  }
  return Best;
}

} // namespace assembly
