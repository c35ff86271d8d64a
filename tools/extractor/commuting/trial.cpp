#include "trial.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace commuting {

Immediates immediatesOf(const Machine &M, unsigned Opcode, int64_t Value) {
  const MCInstrDesc &Desc = M.TII->get(Opcode);
  Immediates Values;
  for (unsigned At = 0; At < Desc.getNumOperands(); ++At)
    if (!M.operandClass(Desc, At) && !Desc.operands()[At].isGenericType())
      Values[At] = Desc.operands()[At].OperandType == MCOI::OPERAND_MEMORY ? 1 : Value;
  return Values;
}

// Where AMDGPU takes a scalar or a vector register, only the vector one is legal in either source.
static const TargetRegisterClass *probedClass(const Machine &M, const TargetRegisterClass *Class) {
  static std::map<const TargetRegisterClass *, const TargetRegisterClass *> Known;
  auto [Entry, IsNew] = Known.try_emplace(Class, Class);
  if (IsNew && M.TM->getTargetTriple().isAMDGPU())
    for (const TargetRegisterClass *Part : M.TRI->regclasses()) {
      StringRef Name = M.TRI->getRegClassName(Part);
      if (Class->hasSubClassEq(Part) && (Name.starts_with("VGPR_") || Name.starts_with("VReg_")))
        return Entry->second = Part;
    }
  return Entry->second;
}

static MachineInstr &build(Machine &M, unsigned Opcode, const Immediates &Values) {
  const MCInstrDesc &Desc = M.TII->get(Opcode);
  MachineRegisterInfo &Regs = M.MF->getRegInfo();
  MachineInstrBuilder Builder = BuildMI(M.Block, DebugLoc(), Desc);
  for (unsigned At = 0; At < Desc.getNumOperands(); ++At) {
    if (Values.count(At)) {
      Builder.addImm(Values.at(At));
      continue;
    }
    const TargetRegisterClass *Class = M.operandClass(Desc, At);
    Register Reg = Class ? Regs.createVirtualRegister(probedClass(M, Class)) : Regs.createGenericVirtualRegister(LLT::scalar(32));
    Builder.addReg(Reg, getDefRegState(At < Desc.getNumDefs()));
  }
  return *Builder;
}

std::optional<Commuted> commute(Machine &M, unsigned Opcode, const Immediates &Values, std::optional<Pair> Equal) {
  MachineInstr &MI = build(M, Opcode, Values);
  if (Equal)
    MI.getOperand(Equal->second).setReg(MI.getOperand(Equal->first).getReg());
  unsigned Count = MI.getNumOperands(), A = TargetInstrInfo::CommuteAnyOperandIndex, B = A;
  std::optional<Commuted> Result;
  if (M.TII->findCommutedOpIndices(MI, A, B) && M.TII->commuteInstruction(MI, /*NewMI=*/false, A, B)) {
    Result = Commuted{std::minmax(A, B), MI.getOpcode(), MI.getNumOperands() != Count, {}};
    for (const MachineOperand &Operand : MI.operands())
      if (Operand.isImm())
        Result->Values[Operand.getOperandNo()] = Operand.getImm();
  }
  MI.eraseFromParent();
  return Result;
}

} // namespace commuting
