// Which two inputs of an opcode may be exchanged, and how the opcode and the immediates make up for
// it. The folder commuting/ asks LLVM; the rules here leave out what LLVM commutes wrongly.
#include "commuting/trial.h"
#include "llvm/Support/Regex.h"

namespace commuting {
namespace {

// LLVM commutes these, though the result changes.
const std::map<std::string, std::string> Asymmetric = {
    // A scalar complex product takes its upper elements from the first factor. For the others, LLVM does not
    // change the direction, the condition or the predicate, as it does for their older forms.
    {"x86", "^(VF(MUL|MADD)CSH|SH[LR]D.*_(EVEX|NF)|CFCMOV|VCMPP?BF16)"},
    // Only the first source of DPP comes from another lane, and V_PK_MOV_B32 takes one half from each source.
    {"amdgpu", "_dpp|^V_PK_MOV_B32"},
};

// The opcode or several immediates change with the operands or the subtarget, so rewrite.rs has code for these.
const std::map<std::string, std::string> LeftToCode = {
    {"x86", "^(V?MOVS[SD]rr|SHUFPDrri)$"},
    {"ppc", "^RLWIMI(_rec)?$"},
};

// AMDGPU commutes into an opcode only where that has an encoding. These are generations 6 to 12.
const char *const AmdgpuGenerations[] = {"tahiti", "bonaire", "fiji", "gfx900", "gfx1030", "gfx1150", "gfx1200"};

class Table {
public:
  explicit Table(const TargetSpec &Spec) : Target(Spec.Name) {
    if (Target == "amdgpu")
      for (const char *Cpu : AmdgpuGenerations)
        Machines.push_back(std::make_unique<Machine>(Spec.Modes[0].Triple, Cpu, ""));
    else
      Machines.push_back(std::make_unique<Machine>(Spec.Modes[0]));
  }

  void write(raw_ostream &Out) {
    std::string Rows;
    const TargetInstrInfo &TII = *Machines[0]->TII;
    for (Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
      Name = TII.getName(Opcode);
      // AMDGPU's tables of reversed opcodes hold only pseudo-instructions.
      bool IsEncoded = Target == "amdgpu" && !TII.get(Opcode).isPseudo();
      if (!TII.get(Opcode).isCommutable() || IsEncoded || isAmong(Asymmetric) || isAmong(LeftToCode))
        continue;
      std::optional<unsigned> Number;
      if (asksAbout(Name, "is not commuted", [&] { Number = swap(std::nullopt); }) && Number)
        Rows += utostr(Opcode) + " " + utostr(*Number) + " " + Name.str() + "\n";
    }
    section(Out, "maps", "number, then what an immediate of 0, 1, 2 and so on becomes; - where it forbids the swap");
    Maps.print(Out);
    section(Out, "swaps", "number, two inputs, then the words that targets/src/common/commuting.rs explains");
    Swaps.print(Out);
    section(Out, "opcodes", "opcode, its swap, its name");
    Out << Rows;
  }

private:
  bool isAmong(const std::map<std::string, std::string> &Patterns) const {
    return Patterns.count(Target) && Regex(Patterns.at(Target)).match(Name);
  }

  // How many values of an immediate may be tried. LLVM's behaviour is undefined beyond the last condition code.
  int64_t valueCount() const { return Target != "x86" ? 6 : Name.contains("CMOV") ? 16 : 256; }

  // A double shift by 0 gives its first input, which no count of the other direction does.
  bool keepsValue(int64_t From, int64_t To) const {
    bool IsDoubleShift = Name.starts_with("SHLD") || Name.starts_with("SHRD");
    return !IsDoubleShift || (From > 0 && To > 0 && To < 64);
  }

  // The word for the one immediate that changes or that can forbid the swap, if there is one.
  std::string mappedImmediate(Machine &M, const Immediates &Plain, const Commuted &Usual, std::optional<Pair> Equal) {
    std::string Word;
    for (auto [At, Unused] : Plain) {
      if (M.TII->get(Opcode).operands()[At].OperandType == MCOI::OPERAND_MEMORY)
        continue;
      std::string Map;
      bool Matters = false;
      for (int64_t Value = 0; Value < valueCount(); ++Value) {
        Immediates Values = Plain;
        Values[At] = Value;
        std::optional<Commuted> Result = commute(M, Opcode, Values, Equal);
        if (Result && (Result->Inputs != Usual.Inputs || Result->Opcode != Usual.Opcode || Result->IsResized))
          fail("an immediate decides how it is commuted");
        bool IsAllowed = Result && keepsValue(Value, Result->Values.at(At));
        Map += IsAllowed ? " " + itostr(Result->Values.at(At)) : " -";
        Matters |= !IsAllowed || Result->Values.at(At) != Value;
      }
      if (Matters && !Word.empty())
        fail("two immediates change");
      if (Matters)
        Word = " immediate=" + utostr(At) + "," + utostr(Maps.number(Map));
    }
    return Word;
  }

  // The words for the immediates that move with AMDGPU's sources: their modifiers and SDWA selects.
  std::string movedImmediates(Machine &M, Immediates Values) {
    for (auto &[At, Value] : Values)
      Value = At;
    std::optional<Commuted> Result = commute(M, Opcode, Values);
    if (!Result)
      fail("an immediate forbids the swap");
    std::string Words;
    for (auto [At, From] : Result->Values) {
      if (!Result->Values.count(From) || Result->Values.at(From) != At)
        fail("an immediate changes");
      if (At < From)
        Words += " with=" + utostr(At) + "," + itostr(From);
    }
    return Words;
  }

  // The number of the swap that LLVM makes when all registers differ, or all but those at `Equal`.
  std::optional<unsigned> swap(std::optional<Pair> Equal) {
    Machine *M = nullptr;
    std::optional<Commuted> Usual;
    Immediates Plain;
    unsigned Subtargets = 0;
    for (size_t Bit = 0; Bit < Machines.size(); ++Bit)
      for (int64_t Value = 0; Value < valueCount(); ++Value) {
        Immediates Values = immediatesOf(*Machines[Bit], Opcode, Value);
        if (std::optional<Commuted> Result = commute(*Machines[Bit], Opcode, Values, Equal)) {
          if (Usual && (Result->Inputs != Usual->Inputs || Result->Opcode != Usual->Opcode))
            fail("the subtarget decides how it is commuted");
          M = Machines[Bit].get();
          Usual = Result;
          Plain = Values;
          Subtargets |= 1 << Bit;
          break;
        }
      }
    if (!Usual || Usual->Inputs == Equal)
      return std::nullopt;
    if (Usual->IsResized)
      fail("it gains or loses an operand");
    const MCInstrDesc &Desc = M->TII->get(Opcode);
    if (Target != "amdgpu" && M->operandClass(Desc, Usual->Inputs.first) != M->operandClass(Desc, Usual->Inputs.second))
      fail("its inputs are of different classes");

    std::string Row = utostr(Usual->Inputs.first) + " " + utostr(Usual->Inputs.second);
    if (Usual->Opcode != Opcode)
      Row += " distance=" + itostr(int64_t(Usual->Opcode) - Opcode);
    if (Subtargets != (1u << Machines.size()) - 1)
      Row += " subtargets=" + hex(Subtargets);
    if (Target == "amdgpu")
      return Swaps.number(Row + movedImmediates(*M, Plain));

    std::string Immediate = mappedImmediate(*M, Plain, *Usual, Equal);
    Row += Immediate;
    // Another operation gives the same value, but need not set the flags alike.
    if ((Usual->Opcode != Opcode || !Immediate.empty()) && !Desc.implicit_defs().empty())
      Row += " changes_flags";
    if (std::optional<unsigned> Other = Equal ? std::nullopt : swap(Usual->Inputs))
      Row += " if_equal=" + utostr(*Other);
    return Swaps.number(Row);
  }

  std::string Target;
  std::vector<std::unique_ptr<Machine>> Machines;
  SharedRows Maps, Swaps;
  // The opcode in hand.
  unsigned Opcode = 0;
  StringRef Name;
};

} // namespace
} // namespace commuting

static void commutingTopic(const TargetSpec &Spec, raw_ostream &Out) { commuting::Table(Spec).write(Out); }

static Topic CommutingTopic("commuting", commutingTopic);
