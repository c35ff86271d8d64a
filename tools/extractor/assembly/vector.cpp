// The timing of a RISC-V vector instruction depends on an LMUL and a SEW that its text does not name. llvm-mca takes
// it from a pseudo-instruction, and this asks llvm-mca's hook which one that is.
#include "learner.h"
#include "llvm/MCA/CustomBehaviour.h"

#ifdef WITH_RISCV
extern "C" void LLVMInitializeRISCVTargetMCA();
#endif

namespace assembly {

void writeVectorPseudos(Oracle &Llvm, raw_ostream &Out) {
#ifdef WITH_RISCV
  LLVMInitializeRISCVTargetMCA();
#endif
  const MCInstrInfo &Opcodes = *Llvm.M.TM->getMCInstrInfo();
  std::unique_ptr<mca::InstrumentManager> Hooks(
      Llvm.M.TM->getTarget().createInstrumentManager(Llvm.Subtarget, Opcodes));
  if (!Hooks)
    return;
  // Any opcode of a scheduling class will do.
  std::map<unsigned, StringRef> OfClass;
  for (unsigned Opcode = 0; Opcode < Opcodes.getNumOpcodes(); ++Opcode)
    OfClass.try_emplace(Opcodes.get(Opcode).getSchedClass(), Opcodes.getName(Opcode));

  std::map<StringRef, std::string> Rows;
  for (unsigned Opcode = 0; Opcode < Opcodes.getNumOpcodes(); ++Opcode) {
    if (!Llvm.isPrintable(Opcode))
      continue;
    MCInst Inst;
    Inst.setOpcode(Opcode);
    std::string Row;
    StringRef Last = "-";
    for (StringRef Lmul : {"M1", "M2", "M4", "M8", "MF8", "MF4", "MF2"})
      for (StringRef Sew : {"", "E8", "E16", "E32", "E64"}) {
        mca::UniqueInstrument Length = Hooks->createInstrument("RISCV-LMUL", Lmul);
        mca::UniqueInstrument Width = Sew.empty() ? nullptr : Hooks->createInstrument("RISCV-SEW", Sew);
        SmallVector<mca::Instrument *> InForce = {Length.get()};
        if (Width)
          InForce.push_back(Width.get());
        unsigned Own = Opcodes.get(Opcode).getSchedClass(), Class = Own;
        // For a load or a store the hook works out an EMUL, which is undefined without a SEW or beyond its range.
        bool IsAccess = Opcodes.get(Opcode).mayLoad() || Opcodes.get(Opcode).mayStore();
        if (Width || !IsAccess)
          survives([&] { Class = Hooks->getSchedClassID(Opcodes, Inst, InForce); });
        StringRef Name = Class == Own || !OfClass.count(Class) ? "-" : OfClass[Class];
        Row += " " + (Name == Last ? "=" : Name).str();
        Last = Name;
      }
    if (StringRef(Row).contains("Pseudo"))
      Rows[Opcodes.getName(Opcode)] = Row;
  }
  section(Out, "vector",
          "opcode, then for M1 to M8 and MF8 to MF2, each with no SEW and E8 to E64: the opcode "
          "with its timing, - for its own, = for the one before");
  for (const auto &[Name, Row] : Rows)
    Out << Name << Row << '\n';
}

} // namespace assembly
