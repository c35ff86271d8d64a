// The parts of LLVM's C++ API that differ between the supported releases, 19 to 22. No other file
// tests the version, so a new release starts here.
#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCParser/AsmLexer.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

// AMDGPU's headers are not installed.
namespace llvm::AMDGPU {
#if LLVM_VERSION_MAJOR >= 21
enum class OpName : uint8_t;
#else
using OpName = uint16_t;
#endif
int16_t getNamedOperandIdx(uint16_t Opcode, OpName Name);
} // namespace llvm::AMDGPU

namespace versions {
using namespace llvm;

#if LLVM_VERSION_MAJOR >= 21
inline const Triple &asArgument(const Triple &TheTriple) { return TheTriple; }

// The type only gives a `range` attribute its width.
inline AttributeList attributesOf(LLVMContext &Context, Intrinsic::ID Id) {
  Type *Word = Type::getInt64Ty(Context);
  return Intrinsic::getAttributes(Context, Id, FunctionType::get(Word, SmallVector<Type *>(64, Word), false));
}
#else
inline AttributeList attributesOf(LLVMContext &Context, Intrinsic::ID Id) { return Intrinsic::getAttributes(Context, Id); }
inline std::string asArgument(const Triple &TheTriple) { return TheTriple.str(); }
#endif

// Null if this LLVM has no back end for the triple.
inline std::unique_ptr<TargetMachine> targetMachine(const Triple &TheTriple, StringRef Cpu, StringRef Features) {
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(asArgument(TheTriple), Error);
  return std::unique_ptr<TargetMachine>(
      Found ? Found->createTargetMachine(asArgument(TheTriple), Cpu, Features, TargetOptions(), std::nullopt) : nullptr);
}

#if LLVM_VERSION_MAJOR >= 20
using CodeGenerator = TargetMachine;
inline bool isTargetIntrinsic(Intrinsic::ID Id) { return Intrinsic::isTargetIntrinsic(Id); }
inline bool isArtificial(const TargetRegisterInfo &TRI, MCRegister Reg) { return TRI.isArtificial(Reg); }
inline const char *mnemonic(MCInstPrinter &Printer, const MCInst &Inst) { return Printer.getMnemonic(Inst).first; }

// Reads the operands after a mnemonic, and hands the instruction to the streamer.
inline bool parseAndEmit(MCTargetAsmParser &Parser, StringRef Mnemonic, SMLoc At, MCStreamer &Out) {
  ParseInstructionInfo Info;
  SmallVector<std::unique_ptr<MCParsedAsmOperand>, 8> Operands;
  unsigned Opcode = ~0u;
  uint64_t Error = 0;
  return !Parser.parseInstruction(Info, Mnemonic, At, Operands) && !Parser.getParser().hasPendingError() &&
         !Parser.matchAndEmitInstruction(At, Opcode, Operands, Out, Error, false);
}
#else
using CodeGenerator = LLVMTargetMachine;
inline bool isTargetIntrinsic(Intrinsic::ID Id) { return Function::isTargetIntrinsic(Id); }
inline bool isArtificial(const TargetRegisterInfo &, MCRegister) { return false; }
inline const char *mnemonic(MCInstPrinter &Printer, const MCInst &Inst) { return Printer.getMnemonic(&Inst).first; }

inline bool parseAndEmit(MCTargetAsmParser &Parser, StringRef Mnemonic, SMLoc At, MCStreamer &Out) {
  ParseInstructionInfo Info;
  SmallVector<std::unique_ptr<MCParsedAsmOperand>, 8> Operands;
  unsigned Opcode = ~0u;
  uint64_t Error = 0;
  return !Parser.ParseInstruction(Info, Mnemonic, At, Operands) && !Parser.getParser().hasPendingError() &&
         !Parser.MatchAndEmitInstruction(At, Opcode, Operands, Out, Error, false);
}
#endif

inline bool hasMnemonic(MCInstPrinter &Printer, const MCInst &Inst) { return mnemonic(Printer, Inst); }

#if LLVM_VERSION_MAJOR >= 22
using YamlKey = StringRef;

inline const TargetRegisterClass *operandClass(const MachineFunction &MF, const MCInstrDesc &Desc, unsigned Position) {
  return MF.getSubtarget().getInstrInfo()->getRegClass(Desc, Position);
}

inline const TargetRegisterClass *pointerClass(const MachineFunction &MF) {
  return MF.getSubtarget().getRegisterInfo()->getPointerRegClass();
}

constexpr bool DataLayoutIsCheap = true;
inline std::string dataLayout(const Triple &TheTriple) { return TheTriple.computeDataLayout(); }

// The row of LLVM's table of operand classes by HwMode, if the operand has one.
inline std::optional<unsigned> rowByMode(const MCOperandInfo &Info) {
  return Info.isLookupRegClassByHwMode() ? std::optional<unsigned>(Info.RegClass) : std::nullopt;
}
#else
using YamlKey = const char *;

inline const TargetRegisterClass *pointerClass(const MachineFunction &MF, unsigned Kind = 0) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  // Lanai lacks the hook, whose default must not be reached.
  if (MF.getTarget().getTargetTriple().getArch() == Triple::lanai)
    return *find_if(TRI.regclasses(), [&](auto *Class) { return StringRef(TRI.getRegClassName(Class)) == "GPR"; });
  return TRI.getPointerRegClass(MF, Kind);
}

inline const TargetRegisterClass *operandClass(const MachineFunction &MF, const MCInstrDesc &Desc, unsigned Position) {
  if (Position < Desc.getNumOperands() && Desc.operands()[Position].isLookupPtrRegClass())
    return pointerClass(MF, Desc.operands()[Position].RegClass);
  const TargetSubtargetInfo &ST = MF.getSubtarget();
  return ST.getInstrInfo()->getRegClass(Desc, Position, ST.getRegisterInfo(), MF);
}

constexpr bool DataLayoutIsCheap = false;
// Empty if there is no back end. A back end may also refuse the triple with a fatal error.
inline std::string dataLayout(const Triple &TheTriple) {
  std::unique_ptr<TargetMachine> TM = targetMachine(TheTriple, "", "");
  return TM ? TM->createDataLayout().getStringRepresentation() : "";
}

inline std::optional<unsigned> rowByMode(const MCOperandInfo &) { return std::nullopt; }
#endif

} // namespace versions
