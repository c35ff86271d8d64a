// The rules for the opcodes that all targets share, and the check of every rule against LLVM.
#include "shape.h"
#include "../extractor.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Regex.h"

#include <map>

namespace memory {

bool Match::operator()(const std::string &text, const std::string &pattern) {
  static std::map<std::string, llvm::Regex> compiled;
  llvm::SmallVector<llvm::StringRef> found;
  if (!compiled.try_emplace(pattern, pattern).first->second.match(text, &found))
    return false;
  groups = std::vector<std::string>(found.begin(), found.end());
  return true;
}

int bytesOfLetter(const std::string &letter) {
  static const std::map<char, int> sizes{{'b', 1}, {'h', 2}, {'w', 4}, {'s', 4}, {'d', 8}, {'x', 8}, {'q', 16}};
  return sizes.at(std::tolower(letter.at(0)));
}

int findInput(const Probe &probe, const std::function<bool(const Operand &)> &test, int from) {
  for (int at = from; at < int(probe.operands.size()); ++at)
    if (!probe.operands[at].isDef && test(probe.operands[at]))
      return at;
  return -1;
}

int implicitUse(const Probe &probe, const std::string &pattern) {
  for (size_t at = 0; at < probe.implicitUses.size(); ++at)
    if (has(probe.implicitUses[at], pattern))
      return at;
  return -1;
}

static Shape sharedShape(const Probe &probe) {
  const std::string &name = probe.name;
  int first = firstImmediate(probe);
  if (has(name, "^G_((SEXT|ZEXT)?LOAD|ATOMICRMW_.*|ATOMIC_CMPXCHG.*|PREFETCH)$"))
    return Shape().base(first);
  if (name == "G_STORE")
    return Shape().base(1);
  if (has(name, "^G_INDEXED_"))
    return Shape().base(2)("update_register", 3)("indexed_mode", 4)("result", probe.loads ? 1 : 0);
  if (has(name, "^G_(MEMSET|BZERO|VASTART)$"))
    return Shape().base(0);
  if (has(name, "^G_(MEMCPY|MEMMOVE)"))
    return Shape().base(0)("only_stores")("touches_more");
  if (name == "G_VAARG")
    return Shape().base(first)("touches_more");
  if (has(name, "^(G_TRAP|PATCHABLE_OP)$"))
    return Shape::noAccess();
  if (has(name, "^(G_INTRINSIC|STACKMAP|PATCHPOINT|STATEPOINT|FENTRY_CALL|PATCHABLE_|FAULTING_OP|LOAD_STACK_GUARD|"
                "HWASAN_CHECK|ASAN_CHECK|KCFI_CHECK|PROBED_STACKALLOC)"))
    return Shape::hidden();
  return {};
}

// Hexagon's `_ur` forms are `index << shift + address`, which LLVM takes for `base + shift`. LLVM 19 takes
// the step of AArch64's post-indexed forms for an offset.
static bool llvmIsWrong(const std::string &target, const Probe &probe) {
  return target == "hexagon" && has(probe.name, "_ur$") ||
         target == "aarch64" && has(probe.name, "post$") && probe.view->offset >= 0;
}

std::string describe(const std::string &target, const Probe &probe) {
  static const std::map<std::string, Shape (*)(const Probe &)> rules{
      {"aarch64", aarch64Shape}, {"amdgpu", amdgpuShape}, {"hexagon", hexagonShape}, {"lanai", lanaiShape},
      {"ppc", ppcShape},         {"riscv", riscvShape},   {"x86", x86Shape}};

  Shape shape = sharedShape(probe);
  if (shape.text.empty())
    shape = rules.at(target)(probe);
  if (shape.text.empty() || has(shape.text, "(base|index|(^| )offset|register)=-1"))
    fail("no rule finds its address");
  if (!has(shape.text, "only_(loads|stores)"))
    shape.when(probe.unlisted.Loads, "loads").when(probe.unlisted.Stores, "stores");

  if (const auto &view = probe.view; view && !llvmIsWrong(target, probe)) {
    if (view->bases != shape.bases)
      fail("the rule and LLVM name different bases");
    if (view->offset != shape.offsetAt || view->scale != shape.offsetScale)
      if (target != "amdgpu" || view->scale != shape.offsetScale) // A buffer has two offsets.
        fail("the rule and LLVM scale the offset differently");
    // AMDGPU's view has the width of the data register on purpose. Elsewhere a smaller one is a fault.
    bool isTooNarrow = target != "amdgpu" && view->width && view->width < shape.bytes;
    shape("in_llvm_view", isTooNarrow ? shape.bytes : view->width);
  }
  if (probe.stackSlot)
    shape("spills", probe.stackSlot->value);
  return shape.text;
}

} // namespace memory
