// Writes the facts of every target, for the topics that are linked in.
//
//   extractor FOLDER
#include "extractor.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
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
  std::string Error;
  const Target *TheTarget = TargetRegistry::lookupTarget(TheTriple, Error);
  if (!TheTarget)
    reportFatalUsageError("this LLVM has no back end for " + Name);
  TM.reset(TheTarget->createTargetMachine(TheTriple, Cpu, Features, TargetOptions(), std::nullopt));
  IR = std::make_unique<Module>("facts", Context);
  IR->setTargetTriple(TheTriple);
  IR->setDataLayout(TM->createDataLayout());
  auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Function *F = Function::Create(Signature, GlobalValue::ExternalLinkage, "probe", *IR);
  MMI = std::make_unique<MachineModuleInfo>(TM.get());
  MF = &MMI->getOrCreateMachineFunction(*F);
  Block = MF->CreateMachineBasicBlock();
  MF->push_back(Block);
  ST = &MF->getSubtarget();
  TII = ST->getInstrInfo();
  TRI = ST->getRegisterInfo();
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

static void save(const std::string &Folder, const std::string &Name, StringRef Text) {
  std::error_code Error = sys::fs::create_directories(Folder);
  raw_fd_ostream File(Folder + "/" + Name + ".txt", Error);
  if (Error)
    reportFatalUsageError(Twine("cannot write in ") + Folder + ": " + Error.message());
  File << "# Extracted from LLVM " << LLVM_VERSION_MAJOR << " by `cargo xtask facts`. Do not edit.\n"
       << "# From the work of the LLVM contributors, under Apache-2.0 WITH LLVM-exception.\n"
       << Text;
}

int main(int Argc, char **Argv) {
  if (Argc != 2) {
    errs() << "usage: extractor FOLDER\n";
    return 2;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  for (const TargetSpec &Spec : Targets)
    for (const auto &[Name, Write] : topics()) {
      std::string Text;
      raw_string_ostream Out(Text);
      Write(Spec, Out);
      if (!Text.empty())
        save(std::string(Argv[1]) + "/" + Spec.Name, Name, Text);
    }
}
