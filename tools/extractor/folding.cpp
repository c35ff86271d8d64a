// For each X86 opcode that has a memory operand folded into it, the opcode that takes a register there.
#include "extractor.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

// LLVM installs no header for its fold tables. The functions are weak, since X86 need not be built.
namespace llvm {
struct X86FoldTableEntry {
  unsigned From, To;
  uint16_t Flags;
};
__attribute__((weak)) const X86FoldTableEntry *lookupFoldTable(unsigned RegisterOpcode, unsigned Position);
__attribute__((weak)) const X86FoldTableEntry *lookupTwoAddrFoldTable(unsigned RegisterOpcode);
__attribute__((weak)) const X86FoldTableEntry *lookupUnfoldTable(unsigned MemoryOpcode);
} // namespace llvm

namespace folding {

constexpr unsigned LastPosition = 4, AddressOperands = 5;
// The flags have three bits for the logarithm of the alignment.
constexpr unsigned AlignmentMask = 7, SseAlignmentLog2 = 4;

// Those bits move between releases. They are all that tells the folds of ADDPS and of VADDPS apart.
static unsigned alignmentShift(const Machine &M) {
  unsigned Difference = 0;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode)
    if (M.TII->getName(Opcode) == "ADDPSrr" || M.TII->getName(Opcode) == "VADDPSrr")
      if (const X86FoldTableEntry *Entry = lookupFoldTable(Opcode, 2))
        Difference ^= Entry->Flags;
  if (!isPowerOf2_32(Difference) || Difference < SseAlignmentLog2)
    fail("the flags of X86's fold tables are not understood");
  return Log2_32(Difference / SseAlignmentLog2);
}

// The opcode that loads the memory operand once it is unfolded, if that is a broadcast; else 0. Any other load
// depends on the subtarget and the alignment, so it is not a fact of the opcode.
static unsigned broadcastOf(Machine &M, const MCInstrDesc &Memory, const TargetRegisterClass *Class) {
  MachineInstrBuilder Builder = BuildMI(M.Block, DebugLoc(), Memory);
  for (unsigned At = 0; At < Memory.getNumOperands(); ++At)
    if (M.operandClass(Memory, At))
      Builder.addReg(Register(), getDefRegState(At < Memory.getNumDefs()));
    else
      Builder.addImm(1);
  SmallVector<MachineInstr *, 2> Parts;
  Register Loaded = M.MF->getRegInfo().createVirtualRegister(Class);
  if (!M.TII->unfoldMemoryOperand(*M.MF, *Builder, Loaded, /*UnfoldLoad=*/true, /*UnfoldStore=*/false, Parts))
    fail("it does not unfold");
  StringRef Name = M.TII->getName(Parts[0]->getOpcode());
  return Name.contains("BROADCAST") || Name.contains("MOVDDUP") ? Parts[0]->getOpcode() : 0;
}

// Not every fold can be undone: the register may be wider than the memory that the instruction reads.
static void unfoldedLoads(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0].Triple, "sapphirerapids", "");
  section(Out, "unfolded-loads", "opcode, its register form, where the address starts, the broadcast that loads it or 0, name");
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    unsigned Position = 0;
    unsigned Form = M.TII->getOpcodeAfterMemoryUnfold(Opcode, /*UnfoldLoad=*/true, /*UnfoldStore=*/false, &Position);
    const MCInstrDesc &Memory = M.TII->get(Opcode), &Register = M.TII->get(Form);
    if (!Form || Memory.mayStore() || Memory.getNumOperands() + 1 != Register.getNumOperands() + AddressOperands ||
        Memory.implicit_defs() != Register.implicit_defs() || Memory.implicit_uses() != Register.implicit_uses())
      continue;
    const TargetRegisterClass *Class = M.operandClass(Register, Position);
    StringRef Name = M.TII->getName(Opcode);
    unsigned Broadcast = 0;
    if (Class && asksAbout(Name, "its load is not unfolded", [&] { Broadcast = broadcastOf(M, Memory, Class); }))
      Out << Opcode << ' ' << Form << ' ' << Position << ' ' << Broadcast << ' ' << Name << '\n';
  }
}

static void topic(const TargetSpec &Spec, raw_ostream &Out) {
  if (Spec.Name != "x86" || !lookupFoldTable || !lookupTwoAddrFoldTable || !lookupUnfoldTable)
    return;
  Machine M(Spec.Modes[0]);
  const unsigned AlignmentShift = alignmentShift(M);
  std::map<unsigned, std::string> Rows;
  std::map<unsigned, unsigned> Ranks;
  auto Add = [&](const X86FoldTableEntry *Entry, unsigned Position, unsigned Replaced) {
    if (!Entry)
      return;
    const MCInstrDesc &Register = M.TII->get(Entry->From), &Memory = M.TII->get(Entry->To);
    if (Memory.getNumOperands() + Replaced != Register.getNumOperands() + AddressOperands ||
        Memory.implicit_defs() != Register.implicit_defs() || Memory.implicit_uses() != Register.implicit_uses())
      return;
    // Where several opcodes fold into one, a real one comes first, and then the one that LLVM unfolds it to.
    const X86FoldTableEntry *Back = lookupUnfoldTable(Entry->To);
    unsigned Rank = 1 + 2 * !Register.isPseudo() + (Back && Back->To == Entry->From);
    if (Rank <= Ranks[Entry->To])
      return;
    Ranks[Entry->To] = Rank;
    Rows[Entry->To] = utostr(Entry->From) + " " + utostr(Position) + " " + utostr(Replaced) + " " +
                                utostr(1 << (Entry->Flags >> AlignmentShift & AlignmentMask));
  };
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    Add(lookupTwoAddrFoldTable(Opcode), 0, 2);
    for (unsigned Position = 0; Position <= LastPosition; ++Position)
      Add(lookupFoldTable(Opcode, Position), Position, 1);
  }
  section(Out, "folds", "opcode, its register form, where the address starts, how many registers it replaces, its alignment, name");
  for (auto &[Opcode, Row] : Rows)
    Out << Opcode << ' ' << Row << ' ' << M.TII->getName(Opcode) << '\n';
  unfoldedLoads(Spec, Out);
}

} // namespace folding

static Topic FoldingTopic("folding", folding::topic);
