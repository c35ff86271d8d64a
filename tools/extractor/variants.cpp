// Probing has three steps. Sweeps change one operand at a time and find which values matter;
// values that never differ in their answers become one choice; every combination of choices is
// asked, and the answers are folded into a tree.
#include "variants.h"
#include "extractor.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"
#include <map>
#include <set>

std::string ranges(const std::vector<unsigned> &Numbers) {
  std::string Text;
  for (size_t First = 0, Last; First < Numbers.size(); First = Last + 1) {
    for (Last = First; Last + 1 < Numbers.size() && Numbers[Last + 1] == Numbers[Last] + 1;)
      ++Last;
    Text += (First ? "," : "") + std::to_string(Numbers[First]);
    if (Last > First)
      Text += "-" + std::to_string(Numbers[Last]);
  }
  return Text;
}

namespace {

// Enough for every encoding of a shift, an extension, a condition or a shuffle.
constexpr unsigned SweptImmediates = 256;
constexpr unsigned OtherImmediate = (1 << 20) + 0xff;
constexpr unsigned SweptRegisters = 40;
constexpr size_t MaxStartingPoints = 24;

struct Choice {
  enum Kind { Virtual, Physical, OfKind, Immediate, Global, OtherSymbol, Slot } Kind;
  unsigned Number;
  bool isRegister() const { return Kind <= OfKind; }
  bool operator==(const Choice &Other) const { return Kind == Other.Kind && Number == Other.Number; }
};

// A register of each kind that the target's `register_kind` hook tells apart. Some predicates ask
// about an operand's class, which neither COPY nor AMDGPU's mixed classes settle.
std::vector<Register> registersOfEachKind(MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  auto Class = [&](StringRef Name) {
    return *find_if(TRI.regclasses(), [&](auto *Candidate) { return TRI.getRegClassName(Candidate) == Name; });
  };
  auto Virtual = [&](StringRef Name) { return MF.getRegInfo().createVirtualRegister(Class(Name)); };
  if (MF.getTarget().getTargetTriple().isAArch64())
    return {Virtual("GPR64"), Class("GPR64")->getRegister(0), Virtual("FPR64"), Class("FPR128")->getRegister(0)};
  if (MF.getTarget().getTargetTriple().isAMDGCN())
    return {Virtual("SReg_32"), Virtual("VGPR_32"), Virtual("VReg_512")};
  if (MF.getTarget().getTargetTriple().isRISCV())
    return {Virtual("GPR"), Virtual("VR"), Virtual("VRM2"), Virtual("VRM4"), Virtual("VRM8")};
  return {MF.getRegInfo().createVirtualRegister(versions::pointerClass(MF))};
}

// For each operand, a position in its domain.
using Point = std::vector<unsigned>;

// A made-up instruction, and the values to try in each operand. A domain starts with a value that
// nothing singles out; a register's second value is the one that all operands of its class share.
class Probe {
public:
  std::vector<std::vector<Choice>> Domains;

  Probe(MachineBasicBlock &Block, unsigned Opcode, const Question &Ask, bool Sweeps)
      : MF(*Block.getParent()), Ask(Ask) {
    const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
    const MCInstrDesc &Desc = TII.get(Opcode);
    // Elsewhere the predicates read a symbol as if it were a number, which has no stable answer.
    bool TriesSymbols = Sweeps && MF.getTarget().getTargetTriple().isX86();
    MachineInstrBuilder Builder = BuildMI(Block, Block.end(), DebugLoc(), Desc);
    std::map<const TargetRegisterClass *, Register> Shared;
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      std::vector<Choice> &Domain = Domains.emplace_back();
      const TargetRegisterClass *Class = versions::operandClass(MF, Desc, Index);
      if (Opcode == TargetOpcode::COPY || (Class && Sweeps && MF.getTarget().getTargetTriple().isAMDGCN())) {
        Kinds = registersOfEachKind(MF);
        Domain = {{Choice::Virtual, Kinds[0].id()}, {Choice::Virtual, Kinds[0].id()}};
        for (unsigned Kind = 1; Kind < Kinds.size(); ++Kind)
          Domain.push_back({Choice::OfKind, Kind});
        Builder.addReg(Kinds[0], getDefRegState(Index < Desc.getNumDefs()));
      } else if (Class) {
        Register Own = MF.getRegInfo().createVirtualRegister(Class);
        if (!Shared.count(Class))
          Shared[Class] = MF.getRegInfo().createVirtualRegister(Class);
        Domain = {{Choice::Virtual, Own.id()}, {Choice::Virtual, Shared[Class].id()}, {Choice::Physical, 0}};
        for (unsigned Member = 0; Sweeps && Member < std::min(Class->getNumRegs(), SweptRegisters); ++Member)
          Domain.push_back({Choice::Physical, Class->getRegister(Member).id()});
        bool IsAddressBase = Index + 2 < Desc.getNumOperands() && !versions::operandClass(MF, Desc, Index + 1) &&
                             versions::operandClass(MF, Desc, Index + 2);
        if (TriesSymbols && IsAddressBase)
          Domain.push_back({Choice::Slot, 0});
        Builder.addReg(Own, getDefRegState(Index < Desc.getNumDefs()));
      } else {
        Domain = {{Choice::Immediate, OtherImmediate}};
        for (unsigned Number = 0; Number < (Sweeps ? SweptImmediates : 2); ++Number)
          Domain.push_back({Choice::Immediate, Number});
        if (TriesSymbols)
          Domain.insert(Domain.end(), {{Choice::Global, 0}, {Choice::OtherSymbol, 0}});
        Builder.addImm(OtherImmediate);
      }
    }
    MI = Builder;
    Current.assign(Domains.size(), 0);
  }
  ~Probe() { MI->eraseFromParent(); }

  unsigned answer(const Point &Where) {
    for (unsigned Index = 0; Index < Where.size(); ++Index)
      if (Current[Index] != Where[Index])
        set(Index, Where[Index]);
    return Ask(*MI);
  }

  // The answer for each value of one operand.
  std::vector<unsigned> sweep(const Point &From, unsigned Operand) {
    answer(From);
    std::vector<unsigned> Answers(Domains[Operand].size());
    for (unsigned Position = 0; Position < Answers.size(); ++Position) {
      set(Operand, Position);
      Answers[Position] = Ask(*MI);
    }
    return Answers;
  }

  // Registers distinct, shared or constant, with immediates ordinary or zero.
  std::vector<Point> startingPoints() const {
    const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
    std::vector<Point> Points;
    enum { Distinct, Shared, Constant };
    for (unsigned Registers : {Distinct, Shared, Constant})
      for (unsigned Immediates : {0, 1}) {
        Point Where;
        for (const std::vector<Choice> &Domain : Domains) {
          unsigned Position = Domain[0].isRegister() ? Registers == Shared : Immediates;
          for (unsigned At = 3; Registers == Constant && At < Domain.size(); ++At)
            if (Domain[At].Kind == Choice::Physical && TRI.isConstantPhysReg(Domain[At].Number))
              Position = At;
          Where.push_back(Position);
        }
        if (!is_contained(Points, Where))
          Points.push_back(Where);
      }
    return Points;
  }

private:
  MachineFunction &MF;
  const Question &Ask;
  MachineInstr *MI;
  Point Current;
  std::vector<Register> Kinds;

  void set(unsigned Index, unsigned Position) {
    MachineOperand &Operand = MI->getOperand(Index);
    const Choice &New = Domains[Index][Current[Index] = Position];
    switch (New.Kind) {
    case Choice::Virtual:
    case Choice::Physical:
      return Operand.isReg() ? Operand.setReg(New.Number) : Operand.ChangeToRegister(New.Number, false);
    case Choice::OfKind:
      return Operand.setReg(Kinds[New.Number]);
    case Choice::Immediate:
      return Operand.ChangeToImmediate(New.Number);
    case Choice::Global:
      return Operand.ChangeToGA(&MF.getFunction(), 0);
    case Choice::OtherSymbol:
      return Operand.ChangeToTargetIndex(0, 0);
    case Choice::Slot:
      return Operand.ChangeToFrameIndex(0);
    }
  }
};

// For each operand, its values grouped by their answers. The ordinary value's group comes first.
std::vector<std::vector<std::vector<unsigned>>> groupValues(Probe &Instr) {
  std::vector<Point> Points = Instr.startingPoints();
  std::vector<std::vector<std::vector<unsigned>>> Signatures;
  for (const std::vector<Choice> &Domain : Instr.Domains)
    Signatures.emplace_back(Domain.size());
  for (size_t Next = 0; Next < Points.size(); ++Next)
    for (unsigned Operand = 0; Operand < Instr.Domains.size(); ++Operand) {
      Point Where = Points[Next];
      std::vector<unsigned> Answers = Instr.sweep(Where, Operand);
      if (all_equal(Answers))
        continue;
      std::set<unsigned> Seen = {Answers[Where[Operand]]};
      for (unsigned Position = 0; Position < Answers.size(); ++Position) {
        Signatures[Operand][Position].push_back(Answers[Position]);
        Where[Operand] = Position;
        if (Seen.insert(Answers[Position]).second && Points.size() < MaxStartingPoints &&
            !is_contained(Points, Where))
          Points.push_back(Where);
      }
    }
  std::vector<std::vector<std::vector<unsigned>>> Groups(Signatures.size());
  for (unsigned Operand = 0; Operand < Signatures.size(); ++Operand) {
    std::map<std::vector<unsigned>, size_t> Known;
    for (unsigned Position = 0; Position < Signatures[Operand].size(); ++Position) {
      auto [Entry, IsNew] = Known.emplace(Signatures[Operand][Position], Known.size());
      if (IsNew)
        Groups[Operand].emplace_back();
      Groups[Operand][Entry->second].push_back(Position);
    }
  }
  return Groups;
}

struct Sample {
  std::vector<Choice> Values;
  unsigned Answer;
};

struct Test {
  std::string Text;
  std::function<bool(const std::vector<Choice> &)> Holds;
};

std::vector<Test> testsFor(const Probe &Instr, const std::vector<std::vector<std::vector<unsigned>>> &Groups) {
  std::vector<Test> Tests;
  for (unsigned Operand = 0; Operand < Groups.size(); ++Operand) {
    if (Groups[Operand].size() < 2)
      continue;
    std::string Name = std::to_string(Operand);
    for (unsigned Other = 0; Other < Operand && !(Instr.Domains[Operand][0] == Instr.Domains[Operand][1]); ++Other)
      Tests.push_back({"same:" + std::to_string(Other) + ":" + Name, [=](const std::vector<Choice> &Values) {
                         return Values[Operand].Kind <= Choice::Physical && Values[Operand] == Values[Other];
                       }});
    for (const std::vector<unsigned> &Group : drop_begin(Groups[Operand]))
      for (auto [Kind, Prefix] : {std::pair(Choice::Physical, "reg:"), std::pair(Choice::OfKind, "kind:"),
                                  std::pair(Choice::Immediate, "imm:")}) {
        std::vector<unsigned> Numbers;
        for (unsigned Position : Group)
          if (Instr.Domains[Operand][Position].Kind == Kind)
            Numbers.push_back(Instr.Domains[Operand][Position].Number);
        llvm::sort(Numbers);
        if (!Numbers.empty())
          Tests.push_back({Prefix + Name + ":" + ranges(Numbers), [=, Kind = Kind](const std::vector<Choice> &Values) {
                             return Values[Operand].Kind == Kind && is_contained(Numbers, Values[Operand].Number);
                           }});
      }
    Tests.push_back({"is-reg:" + Name, [=](const auto &Values) { return Values[Operand].isRegister(); }});
    for (auto [Kind, Prefix] : {std::pair(Choice::Immediate, "is-imm:"), std::pair(Choice::Global, "is-global:")})
      Tests.push_back({Prefix + Name, [=, Kind = Kind](const auto &Values) { return Values[Operand].Kind == Kind; }});
  }
  return Tests;
}

// How many samples disagree with another one: the sum, over answers, of count * (total - count) / total.
double impurity(const std::vector<Sample> &Samples) {
  std::map<unsigned, double> Counts;
  for (const Sample &One : Samples)
    ++Counts[One.Answer];
  double Sum = 0;
  for (auto [Answer, Count] : Counts)
    Sum += Count * (Samples.size() - Count) / Samples.size();
  return Sum;
}

std::string fold(const std::vector<Sample> &Samples, const std::vector<Test> &Tests) {
  if (impurity(Samples) == 0)
    return std::to_string(Samples[0].Answer);
  const Test *Best = nullptr;
  std::vector<Sample> BestYes, BestNo;
  for (const Test &Candidate : Tests) {
    std::vector<Sample> Yes, No;
    for (const Sample &One : Samples)
      (Candidate.Holds(One.Values) ? Yes : No).push_back(One);
    if (!Yes.empty() && !No.empty() &&
        (!Best || impurity(Yes) + impurity(No) < impurity(BestYes) + impurity(BestNo) - 1e-9))
      Best = &Candidate, BestYes = Yes, BestNo = No;
  }
  if (!Best)
    fail("no test on its operands explains its scheduling class");
  std::string Yes = fold(BestYes, Tests), No = fold(BestNo, Tests);
  return Yes == No ? Yes : Best->Text + " " + Yes + " " + No;
}

} // namespace

bool everAnswers(MachineBasicBlock &Block, unsigned Opcode, const Question &Ask) {
  Probe Instr(Block, Opcode, Ask, false);
  return any_of(Instr.startingPoints(), [&](const Point &Where) { return Instr.answer(Where) != 0; });
}

std::string probeOperands(MachineBasicBlock &Block, unsigned Opcode, const Question &Ask) {
  Probe Instr(Block, Opcode, Ask, true);
  auto Groups = groupValues(Instr);
  std::vector<Point> Points = {{}};
  for (unsigned Operand = 0; Operand < Groups.size(); ++Operand) {
    // One value of each kind stands for its group.
    std::vector<unsigned> Choices;
    for (const std::vector<unsigned> &Group : Groups[Operand]) {
      std::set<int> Kinds;
      if (Group[0] == 0)
        Kinds = {Choice::Virtual, Choice::Physical};
      for (unsigned Position : Group)
        if (Choice One = Instr.Domains[Operand][Position]; Position == 0 || (Groups[Operand].size() > 1 && !Kinds.count(One.Kind)))
          Kinds.insert(One.Kind), Choices.push_back(Position);
    }
    std::vector<Point> Longer;
    for (const Point &Where : Points)
      for (unsigned Position : Choices)
        Longer.emplace_back(Where).push_back(Position);
    Points = Longer;
  }
  std::vector<Sample> Samples;
  for (const Point &Where : Points) {
    Sample &One = Samples.emplace_back(Sample{{}, Instr.answer(Where)});
    for (unsigned Operand = 0; Operand < Where.size(); ++Operand)
      One.Values.push_back(Instr.Domains[Operand][Where[Operand]]);
  }
  return fold(Samples, testsFor(Instr, Groups));
}
