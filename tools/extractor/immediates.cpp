// The values that each type of immediate operand takes, found by asking the back end's verifier.
#include "extractor.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include <set>
#include <sys/wait.h>
#include <unistd.h>

// Every value this near to zero is tried. A run that reaches the edge is taken to go on for ever.
static constexpr int64_t Reach = (1 << 20) + 64;
// Operands of one type that agree on the values this near to zero are taken to agree on all.
static constexpr int64_t Glance = 40;

static bool isValid(const Machine &M, const MachineInstr &MI) {
  StringRef Cause;
  return M.TII->verifyInstruction(MI, Cause);
}

// An instruction that passes with one value in all its immediates, if a usual value will do.
static MachineInstr *validSample(const Machine &M, const MCInstrDesc &Desc) {
  for (int64_t Value : {0, 1, 3, 4, 16, 264}) {
    MachineInstrBuilder Builder = BuildMI(M.Block, DebugLoc(), Desc);
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
      if (const TargetRegisterClass *Class = M.operandClass(Desc, Index))
        Builder.addReg(M.MF->getRegInfo().createVirtualRegister(Class), getDefRegState(Index < Desc.getNumDefs()));
      else
        Builder.addImm(Value);
    // The dynamic rounding mode is valid only beside a read of this register.
    for (unsigned Reg = 1; Reg < M.TRI->getNumRegs(); ++Reg)
      if (StringRef(M.TRI->getName(Reg)) == "FRM")
        Builder.addReg(Reg, RegState::Implicit);
    if (isValid(M, *Builder))
      return Builder;
  }
  return nullptr;
}

// The verifier crashes on the operand types that only the assembler uses, so a child process asks first.
static bool canBeAsked(const Machine &M, const MCInstrDesc &Desc) {
  pid_t Child = fork();
  if (Child == 0)
    _exit(!survives([&] { validSample(M, Desc); }));
  int Status = 1;
  waitpid(Child, &Status, 0);
  return Status == 0;
}

static void writeRuns(unsigned Type, const std::vector<int64_t> &Values, raw_ostream &Out) {
  for (size_t First = 0, Last; First < Values.size(); First = Last + 1) {
    int64_t Step = First + 1 < Values.size() ? Values[First + 1] - Values[First] : 1;
    for (Last = First; Last + 1 < Values.size() && Values[Last + 1] - Values[Last] == Step;)
      ++Last;
    int64_t Low = Values[First] == -Reach ? INT64_MIN : Values[First];
    int64_t High = Values[Last] == Reach ? INT64_MAX : Values[Last];
    if (Low != INT64_MIN || High != INT64_MAX)
      Out << Type << ' ' << Low << ' ' << High << ' ' << Step << '\n';
  }
}

static std::vector<int64_t> validValues(const Machine &M, MachineOperand &Operand, int64_t Bound) {
  int64_t Before = Operand.getImm();
  std::vector<int64_t> Values;
  for (int64_t Value = -Bound; Value <= Bound; ++Value) {
    Operand.setImm(Value);
    if (isValid(M, *Operand.getParent()))
      Values.push_back(Value);
  }
  Operand.setImm(Before);
  return Values;
}

// A type takes each value that any of its operands takes, so that no opcode's own rule narrows it for the others.
static void writeRanges(const Mode &TheMode, raw_ostream &Out) {
  Machine M(TheMode);
  std::map<unsigned, std::set<int64_t>> ValuesOfType;
  std::set<std::pair<unsigned, std::vector<int64_t>>> Probed;
  std::map<std::vector<unsigned>, bool> AskableTypes;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = M.TII->get(Opcode);
    if (M.TII->getName(Opcode).starts_with("Insn") || Desc.isVariadic())
      continue;
    std::vector<unsigned> Indices, Types;
    for (const auto &[Index, Info] : enumerate(Desc.operands()))
      if (Info.OperandType >= MCOI::OPERAND_FIRST_TARGET && Info.RegClass < 0) {
        Indices.push_back(Index);
        Types.push_back(Info.OperandType);
      }
    if (Types.empty())
      continue;
    auto [Askable, IsNew] = AskableTypes.try_emplace(Types);
    if (IsNew)
      Askable->second = canBeAsked(M, Desc);
    MachineInstr *Sample = Askable->second ? validSample(M, Desc) : nullptr;
    if (!Sample)
      continue;
    for (const auto &[Index, Type] : zip(Indices, Types)) {
      MachineOperand &Operand = Sample->getOperand(Index);
      if (!Probed.emplace(Type, validValues(M, Operand, Glance)).second)
        continue;
      for (int64_t Value : validValues(M, Operand, Reach))
        ValuesOfType[Type].insert(ValuesOfType[Type].end(), Value);
    }
  }
  section(Out, TheMode.Name, "operand type, then a run of its values: first, last, step");
  for (const auto &[Type, Values] : ValuesOfType)
    writeRuns(Type, {Values.begin(), Values.end()}, Out);
}

static void immediatesTopic(const TargetSpec &Spec, raw_ostream &Out) {
  // The other back ends' verifiers have no table of ranges.
  if (Spec.Name != "riscv")
    return;
  section(Out, "modes", "name");
  for (const Mode &TheMode : Spec.Modes)
    Out << TheMode.Name << '\n';
  for (const Mode &TheMode : Spec.Modes)
    writeRanges(TheMode, Out);
}

static Topic ImmediatesTopic("immediates", immediatesTopic);
