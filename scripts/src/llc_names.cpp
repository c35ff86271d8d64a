// Prints the names that llc's -run-pass and -passes take, for the back ends that rllc has.
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

struct LegacyNames : PassRegistrationListener {
  void passEnumerate(const PassInfo *Pass) override { outs() << Pass->getPassArgument() << '\n'; }
};

static void printNewNames(const char *Name) {
  Triple TheTriple(Name);
  std::string Error;
  const Target *BackEnd = TargetRegistry::lookupTarget(TheTriple, Error);
  if (!BackEnd)
    report_fatal_error(Twine(Error));
  std::unique_ptr<TargetMachine> Machine(BackEnd->createTargetMachine(TheTriple, "", "", {}, {}));
  PassInstrumentationCallbacks Callbacks;
  PassBuilder Builder(Machine.get(), {}, {}, &Callbacks);
  // Only this private map lists a back end's own passes. The first query fills it.
  Callbacks.getPassNameForClassName("");
  for (const auto &Entry : Callbacks.ClassToPassName)
    outs() << Entry.second << '\n';
  // Names that share a class have one entry in the map.
  Builder.printPassNames(outs());
}

#define BACK_END(Name, TheTriple)                                                                            \
  LLVMInitialize##Name##TargetInfo();                                                                        \
  LLVMInitialize##Name##Target();                                                                            \
  LLVMInitialize##Name##TargetMC();                                                                          \
  LLVMInitialize##Name##AsmPrinter();                                                                        \
  printNewNames(TheTriple)

int main() {
  BACK_END(AArch64, "aarch64");
  BACK_END(AMDGPU, "amdgcn");
  BACK_END(Hexagon, "hexagon");
  BACK_END(Lanai, "lanai");
  BACK_END(PowerPC, "powerpc64le");
  BACK_END(RISCV, "riscv64");
  BACK_END(X86, "x86_64");
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  for (auto Initialize : {initializeCore, initializeCodeGen, initializeScalarOpts, initializeVectorization,
                          initializeTransformUtils, initializeScavengerTestPass})
    Initialize(Registry);
  LegacyNames().enumeratePasses();
}
