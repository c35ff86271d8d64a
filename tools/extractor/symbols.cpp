// The names of target flags, target indices and intrinsics.
#include "extractor.h"
#include "llvm/IR/Intrinsics.h"

template <typename Value>
static void writeNamed(raw_ostream &Out, StringRef Section, ArrayRef<std::pair<Value, const char *>> Rows) {
  section(Out, Section, "name, value");
  for (auto [Number, Name] : Rows)
    Out << Name << ' ' << unsigned(Number) << '\n';
}

static void symbolsTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  section(Out, "direct-flag-mask", "the bits of an operand's flags that hold the direct flag");
  Out << hex(M.TII->decomposeMachineOperandsTargetFlags(~0u).first) << '\n';
  writeNamed(Out, "direct-flag", M.TII->getSerializableDirectMachineOperandTargetFlags());
  writeNamed(Out, "bitmask-flag", M.TII->getSerializableBitmaskMachineOperandTargetFlags());
  writeNamed(Out, "memory-flag", M.TII->getSerializableMachineMemOperandTargetFlags());
  writeNamed(Out, "target-index", M.TII->getSerializableTargetIndices());

  section(Out, "intrinsics", "name");
  for (unsigned Id = 1; Id < Intrinsic::num_intrinsics; ++Id) {
    StringRef Name = Intrinsic::getBaseName(Id);
    if (!versions::isTargetIntrinsic(Id) || Name.starts_with("llvm." + Spec.IntrinsicPrefix + "."))
      Out << Name << '\n';
  }
}

static Topic SymbolsTopic("symbols", symbolsTopic);
