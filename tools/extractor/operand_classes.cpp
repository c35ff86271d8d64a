#include "operand_classes.h"

// From LLVM 22 a table gives the classes that depend on the mode, and its rows keep their numbers.
// Before that, code does, and each distinct answer becomes a row.
OperandClasses::OperandClasses(const TargetSpec &Spec) {
  std::vector<std::unique_ptr<Machine>> Machines;
  for (const Mode &TheMode : Spec.Modes)
    Machines.push_back(std::make_unique<Machine>(TheMode));
  const TargetInstrInfo &TII = *Machines[0]->TII;
  std::map<std::vector<const TargetRegisterClass *>, unsigned> Rows;
  std::vector<const TargetRegisterClass *> Classes(Machines.size());
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = TII.get(Opcode);
    for (unsigned Position = 0; Position < Desc.getNumOperands(); ++Position) {
      if (Desc.operands()[Position].RegClass < 0)
        continue;
      for (size_t Index = 0; Index < Machines.size(); ++Index)
        Classes[Index] = Machines[Index]->operandClass(Desc, Position);
      std::optional<unsigned> Number = versions::rowByMode(Desc.operands()[Position]);
      if (!Number && !all_equal(Classes))
        Number = Rows.try_emplace(Classes, Rows.size()).first->second;
      if (!Number) {
        Properties[{Opcode, Position}] = ",class=" + Machines[0]->className(Classes[0]);
        continue;
      }
      Properties[{Opcode, Position}] = ",by-mode=" + utostr(*Number);
      if (ByMode.size() <= *Number)
        ByMode.resize(*Number + 1, Row(Machines.size(), "-"));
      for (size_t Index = 0; Index < Machines.size(); ++Index)
        ByMode[*Number][Index] = Machines[0]->className(Classes[Index]);
    }
  }
}

std::string OperandClasses::property(const MCInstrDesc &Desc, unsigned Position) const {
  auto Found = Properties.find({Desc.getOpcode(), Position});
  return Found == Properties.end() ? "" : Found->second;
}
