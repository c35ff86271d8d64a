// Every opcode's flags, operands and implicit registers.
#include "amdgpu_operand_names.h"
#include "extractor.h"
#include "operand_classes.h"
#include "unlisted_accesses.h"

// In the order of MCID::Flag.
static const char *const FlagNames[] = {
    "pre-isel", "variadic", "has-optional-def", "pseudo", "meta", "return", "eh-scope-return", "call",
    "barrier", "terminator", "branch", "indirect-branch", "compare", "move-imm", "move-reg", "bitcast",
    "select", "delay-slot", "foldable-as-load", "may-load", "may-store", "may-raise-fp-exception",
    "predicable", "not-duplicable", "unmodeled-side-effects", "commutable", "convertible-to-3-addr",
    "uses-custom-inserter", "has-post-isel-hook", "rematerializable", "cheap-as-a-move",
    "extra-src-reg-alloc-req", "extra-def-reg-alloc-req", "reg-sequence", "extract-subreg",
    "insert-subreg", "convergent", "add", "trap", "variadic-ops-are-defs", "authenticated"};
static_assert(std::size(FlagNames) == MCID::Authenticated + 1, "this LLVM has other opcode flags");
static_assert(MCOI::OPERAND_PCREL == 4 && MCOI::OPERAND_FIRST_GENERIC == 6 && MCOI::OPERAND_GENERIC_IMM_0 == 12,
              "this LLVM has other operand types");

static std::string flagRow(uint64_t Flags) {
  std::string Row = hex(Flags);
  for (size_t Bit = 0; Bit < std::size(FlagNames); ++Bit)
    if (Flags >> Bit & 1)
      Row += std::string(" ") + FlagNames[Bit];
  return Row;
}

// LLVM's flags, but that an access which they would let a pass move or delete freely is marked as one.
static uint64_t flagsOf(const TargetSpec &Spec, const MCInstrDesc &Desc, StringRef Name) {
  if (Desc.mayLoad() || Desc.mayStore() || Desc.hasUnmodeledSideEffects())
    return Desc.Flags;
  UnlistedAccess Access = unlistedAccess(Spec.Name, Name.str());
  return Desc.Flags | uint64_t(Access.Loads) << MCID::MayLoad | uint64_t(Access.Stores) << MCID::MayStore;
}

static std::string operandRow(const OperandClasses &Classes, const MCInstrDesc &Desc, const AmdgpuOperandNames *Names) {
  std::string Row;
  std::map<int, std::string> Spellings = Names ? Names->of(Desc.getOpcode()) : std::map<int, std::string>();
  for (unsigned Position = 0; Position < Desc.getNumOperands(); ++Position) {
    const MCOperandInfo &Info = Desc.operands()[Position];
    Row += " " + utostr(Info.OperandType) + Classes.property(Desc, Position);
    if (int Tied = Desc.getOperandConstraint(Position, MCOI::TIED_TO); Tied >= 0)
      Row += ",tied=" + utostr(Tied);
    if (Desc.getOperandConstraint(Position, MCOI::EARLY_CLOBBER) >= 0)
      Row += ",early-clobber";
    if (Info.isPredicate())
      Row += ",predicate";
    if (Info.isOptionalDef())
      Row += ",optional-def";
    if (Spellings.count(Position))
      Row += ",name=" + Spellings[Position];
  }
  return Row;
}

static std::string registerRow(const Machine &M, ArrayRef<MCPhysReg> Regs) {
  std::string Row;
  for (MCPhysReg Reg : Regs)
    Row += " " + M.regName(Reg);
  return Row;
}

static void opcodesTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  std::optional<AmdgpuOperandNames> Names;
  if (Spec.Name == "amdgpu")
    Names.emplace(*M.TII);
  OperandClasses Classes(Spec);
  SharedRows Flags, Operands, OperandLists, Implicit, Forms;
  std::string Opcodes;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = M.TII->get(Opcode);
    std::string List, Described = operandRow(Classes, Desc, Names ? &*Names : nullptr);
    for (StringRef Operand : split(Described, ' '))
      if (!Operand.empty())
        List += " " + utostr(Operands.number(Operand.str()));
    uint64_t Bits = flagsOf(Spec, Desc, M.TII->getName(Opcode));
    std::string Form = utostr(Flags.number(flagRow(Bits))) + " " + hex(Desc.TSFlags) + " " +
                       utostr(Desc.getSize()) + " " + utostr(Desc.getNumDefs()) + " " +
                       utostr(OperandLists.number(List));
    for (ArrayRef<MCPhysReg> Regs : {Desc.implicit_uses(), Desc.implicit_defs()})
      Form += " " + utostr(Implicit.number(registerRow(M, Regs)));
    Opcodes += M.TII->getName(Opcode).str() + " " + utostr(Forms.number(Form)) + " " +
               utostr(Desc.getSchedClass()) + "\n";
  }
  section(Out, "flags", "number, bits, their names");
  Flags.print(Out);
  section(Out, "operands", "number, then the operand's type and its properties");
  Operands.print(Out);
  section(Out, "operand-lists", "number, operands");
  OperandLists.print(Out);
  section(Out, "implicit", "number, registers");
  Implicit.print(Out);
  section(Out, "forms", "number, flags, TSFlags, bytes, definitions, operand list, implicit uses, implicit defs");
  Forms.print(Out);
  section(Out, "opcodes", "name, form, scheduling class");
  Out << Opcodes;
}

static Topic OpcodesTopic("opcodes", opcodesTopic);
