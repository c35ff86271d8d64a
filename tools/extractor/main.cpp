// Prints the facts of one topic for one target, or the names of the topics.
//
//   extractor [TARGET TOPIC]
//
// EACH_BACK_END(X) applies X to LLVM's name for each back end that is linked in.
#include "extractor.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

static const TargetSpec Targets[] = {
    {"aarch64", "aarch64", {{"default", "aarch64-linux-gnu", "", ""}}},
    {"amdgpu",
     "amdgcn",
     {{"wave64", "amdgcn-amd-amdhsa", "gfx900", ""},
      {"wave32", "amdgcn-amd-amdhsa", "gfx1030", ""},
      {"wave64-aligned", "amdgcn-amd-amdhsa", "gfx90a", ""},
      {"wave32-aligned", "amdgcn-amd-amdhsa", "gfx1250", ""}}},
    {"x86",
     "x86",
     {{"64", "x86_64-linux-gnu", "", ""},
      {"x32", "x86_64-linux-gnux32", "", ""},
      {"32", "i686-linux-gnu", "", ""}}},
    {"riscv", "riscv", {{"64", "riscv64-linux-gnu", "", ""}, {"32", "riscv32-linux-gnu", "", ""}}},
    {"ppc", "ppc", {{"64", "powerpc64le-linux-gnu", "", ""}, {"32", "powerpc-linux-gnu", "", ""}}},
    {"hexagon",
     "hexagon",
     {{"default", "hexagon", "hexagonv68", ""},
      {"hvx64", "hexagon", "hexagonv68", "+hvxv68,+hvx-length64b"},
      {"hvx128", "hexagon", "hexagonv68", "+hvxv68,+hvx-length128b"}}},
    {"lanai", "lanai", {{"default", "lanai", "", ""}}},
};

static std::map<std::string, Topic::Writer> &topics() {
  static std::map<std::string, Topic::Writer> All;
  return All;
}

Topic::Topic(const char *Name, Writer Write) { topics()[Name] = Write; }

Machine::Machine(StringRef Name, StringRef Cpu, StringRef Features) {
  Triple TheTriple(Triple::normalize(Name));
  TM = versions::targetMachine(TheTriple, Cpu, Features);
  if (!TM)
    fail("this LLVM has no back end for " + Name);
  IR = std::make_unique<Module>("facts", Context);
  IR->setTargetTriple(versions::asArgument(TheTriple));
  IR->setDataLayout(TM->createDataLayout());
  auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Function *F = Function::Create(Signature, GlobalValue::ExternalLinkage, "probe", *IR);
  MMI = std::make_unique<MachineModuleInfo>(static_cast<versions::CodeGenerator *>(TM.get()));
  MF = &MMI->getOrCreateMachineFunction(*F);
  Block = MF->CreateMachineBasicBlock();
  MF->push_back(Block);
  ST = &MF->getSubtarget();
  TII = ST->getInstrInfo();
  TRI = ST->getRegisterInfo();
  // As after reading MIR. Before LLVM 22, AMDGPU's operand classes depend on it.
  MF->getRegInfo().freezeReservedRegs();
}

std::string Machine::regName(MCRegister Reg) const {
  return Reg ? StringRef(TRI->getName(Reg)).lower() : "noreg";
}

std::string Machine::className(const TargetRegisterClass *Class) const {
  return Class ? StringRef(TRI->getRegClassName(Class)).lower() : "-";
}

std::vector<StringRef> Machine::cpuNames(StringRef Cpu) const {
  SmallVector<StringRef> All;
  if (TM->getTargetTriple().isAArch64())
    AArch64::fillValidCPUArchList(All);
  std::vector<StringRef> Names;
  copy_if(All, std::back_inserter(Names),
          [&](StringRef Name) { return Name != Cpu && AArch64::resolveCPUAlias(Name) == Cpu; });
  Names.push_back(Cpu);
  return Names;
}

void section(raw_ostream &Out, StringRef Name, StringRef Fields) {
  Out << "\n[" << Name << "]\n# " << Fields << '\n';
}

unsigned SharedRows::number(const std::string &Row) {
  auto [Entry, IsNew] = Numbers.try_emplace(Row, Rows.size());
  if (IsNew)
    Rows.push_back(&Entry->first);
  return Entry->second;
}

void SharedRows::print(raw_ostream &Out) const {
  for (size_t Number = 0; Number < Rows.size(); ++Number) {
    StringRef Row = StringRef(*Rows[Number]).trim();
    Out << Number << (Row.empty() ? "" : " ") << Row << '\n';
  }
}

std::string runs(ArrayRef<unsigned> Numbers) {
  std::string Text;
  for (size_t First = 0, Last; First < Numbers.size(); First = Last + 1) {
    Last = First;
    int Stride = First + 1 < Numbers.size() ? Numbers[First + 1] - Numbers[First] : 0;
    while (Stride > 0 && Last + 1 < Numbers.size() && Numbers[Last + 1] == Numbers[Last] + Stride)
      ++Last;
    if (Last < First + 2)
      Last = First;
    Text += " " + utostr(Numbers[First]);
    if (Last > First)
      Text += "-" + utostr(Numbers[Last]) + (Stride > 1 ? "/" + utostr(Stride) : "");
  }
  return Text;
}

std::string hex(uint64_t Value) { return "0x" + utohexstr(Value, /*LowerCase=*/true); }

// Why the innermost call of `survives` ended early.
static std::string LastFailure;

void fail(const Twine &Why) {
  LastFailure = Why.str();
  if (CrashRecoveryContext *Recovery = CrashRecoveryContext::GetCurrent())
    Recovery->HandleExit(1);
  errs() << "error: " << LastFailure << '\n';
  _Exit(1);
}

bool survives(function_ref<void()> Call) {
  LastFailure = "asking LLVM about it crashes";
  return CrashRecoveryContext().RunSafely(Call);
}

bool asksAbout(StringRef Opcode, StringRef Consequence, function_ref<void()> Call) {
  bool Survived = survives(Call);
  if (!Survived)
    errs() << "warning: " << Opcode << ' ' << Consequence << ": " << LastFailure << '\n';
  return Survived;
}

// The target without the modes whose CPU came after this LLVM.
static TargetSpec withKnownModes(TargetSpec Spec) {
  Machine First(Spec.Modes[0]);
  erase_if(Spec.Modes, [&](const Mode &M) { return !M.Cpu.empty() && !First.ST->isCPUStringValid(M.Cpu); });
  return Spec;
}

int main(int Argc, char **Argv) {
  if (Argc == 1) {
    for (const auto &[Name, Write] : topics())
      outs() << Name << '\n';
    return 0;
  }
  const TargetSpec *Spec = find_if(Targets, [&](const TargetSpec &Other) { return Other.Name == Argv[1]; });
  if (Argc != 3 || Spec == std::end(Targets) || !topics().count(Argv[2]))
    fail("usage: extractor [TARGET TOPIC]");
#define INITIALIZE(Name)                                                                                        \
  LLVMInitialize##Name##TargetInfo(), LLVMInitialize##Name##Target(), LLVMInitialize##Name##TargetMC(),          \
      LLVMInitialize##Name##AsmParser();
  EACH_BACK_END(INITIALIZE)
  CrashRecoveryContext::Enable();
  install_fatal_error_handler([](void *, const char *Why, bool) { fail(Why); });

  std::string Text;
  raw_string_ostream Out(Text);
  topics().at(Argv[2])(withKnownModes(*Spec), Out);
  if (!Text.empty())
    outs() << "# Extracted from LLVM " << LLVM_VERSION_MAJOR << " by `cargo xtask facts`. Do not edit.\n"
           << "# From the work of the LLVM contributors, under Apache-2.0 WITH LLVM-exception.\n"
           << Text;
}
