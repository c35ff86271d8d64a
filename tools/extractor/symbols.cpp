// The names of target flags, target indices and intrinsics, and what kind each intrinsic is.
#include "extractor.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/ModRef.h"

#include <map>

template <typename Value>
static void writeNamed(raw_ostream &Out, StringRef Section, ArrayRef<std::pair<Value, const char *>> Rows) {
  section(Out, Section, "name, value");
  for (auto [Number, Name] : Rows)
    Out << Name << ' ' << unsigned(Number) << '\n';
}

static uint64_t kindOf(LLVMContext &Context, Intrinsic::ID Id) {
  AttributeList Attributes = versions::attributesOf(Context, Id);
  uint64_t Kind = !Attributes.getMemoryEffects().doesNotAccessMemory();
  Kind |= uint64_t(Attributes.hasFnAttr(Attribute::Convergent)) << 1;
  for (unsigned Parameter = 0; Parameter < 62; ++Parameter)
    Kind |= uint64_t(Attributes.hasParamAttr(Parameter, Attribute::ImmArg)) << (2 + Parameter);
  return Kind;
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
  LLVMContext Context;
  std::map<uint64_t, std::vector<unsigned>> RowsOfKind;
  unsigned Row = 0;
  for (unsigned Id = 1; Id < Intrinsic::num_intrinsics; ++Id) {
    StringRef Name = Intrinsic::getBaseName(Id);
    if (!versions::isTargetIntrinsic(Id) || Name.starts_with("llvm." + Spec.IntrinsicPrefix + ".")) {
      Out << Name << '\n';
      RowsOfKind[kindOf(Context, Id)].push_back(Row++);
    }
  }

  section(Out, "intrinsic-kinds",
          "bits (0: accesses memory, 1: convergent, 2 + N: parameter N is `immarg`), the rows of [intrinsics] with them");
  for (auto &[Kind, Rows] : RowsOfKind)
    Out << hex(Kind) << runs(Rows) << '\n';
}

static Topic SymbolsTopic("symbols", symbolsTopic);
