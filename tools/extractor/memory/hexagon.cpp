// Hexagon: TSFlags hold the addressing mode and the width.
#include "shape.h"

namespace memory {
namespace {

enum AddrMode { None, Absolute, AbsoluteSet, BaseImmediate, ShiftedPlusAddress, BaseShiftedIndex, PostIncrement };
constexpr int vectorSize = 5;

AddrMode modeOf(const Probe &probe) { return AddrMode(probe.field("AddrMode")); }
int sizeOf(const Probe &probe) { return probe.field("MemAccessSize"); }
bool isPredicated(const Probe &probe) { return probe.field("Predicated"); }

Shape widthShape(const Probe &probe) {
  const std::string &name = probe.name;
  Shape shape;
  bool isVector = sizeOf(probe) == vectorSize || has(name, "^PS_v|_pseudo$|^V6_(dbl|zLd)");
  if (isVector)
    shape("vectors", has(name, "^PS_v.*rw_|^V6_dbl") ? 2 : 1);
  else if (has(name, "^PS_storerd_pc")) // Their TSFlags say a word.
    shape.width(8);
  else
    shape.width(sizeOf(probe) ? 1 << (sizeOf(probe) - 1) : has(name, "^(LD|ST)riw") ? 4 : 0);
  if (isVector && has(name, "^V6_") && !has(name, "32Ub"))
    return shape("aligned_down");
  return shape.when(isPredicated(probe) || has(name, "store._locked"), "part");
}

Shape postIncrementShape(const Probe &probe, Shape shape, int base) {
  const std::string &name = probe.name;
  shape.base(base)("result", probe.operands[base].tiedTo);
  if (has(name, "_pc[ir]$"))
    return shape("update_circular");
  if (has(name, "_pi$"))
    return shape("update_offset", base + 1, 1);
  return shape("update_register", base + 1).when(has(name, "_pbr$"), "derived");
}

} // namespace

Shape hexagonShape(const Probe &probe) {
  const std::string &name = probe.name;
  int base = firstOfClass(probe, "^(Int|GeneralSub)Regs$"), immediate = firstImmediate(probe);
  Shape shape = widthShape(probe);
  auto through = [&](const char *reg) { return shape("implicit_base", implicitUse(probe, reg)); };
  if (has(name, "^Y6_dm|^PS_call"))
    return Shape::hidden();
  if (has(name, "^V6_extractw"))
    return Shape::noAccess();
  if (has(name, "^V6_v(gather|scatter)") && !has(name, "_pseudo$"))
    return shape.base(base)("index", firstOfClass(probe, "^Hvx[VW]R$"), 1)("per_lane");
  if (has(name, "^(Y[245]_|R6_release|L6_memcpy|L4_loadw_phys)"))
    return shape.base(base)("derived").when(name == "L6_memcpy", "touches_more");
  if (has(name, "S2_allocframe$")) // It saves the frame record below the stack pointer.
    return (base < 0 ? through("R29") : shape.base(base))("fixed_offset", -8);
  if (has(name, "^SL2_(return|deallocframe)"))
    return through("R30");
  if (has(name, "^S[LS]2_.*_sp$"))
    return through("R29").offset(immediate);
  if (has(name, "gp$"))
    return shape.offset(immediate)("relative");

  switch (modeOf(probe)) {
  case Absolute:
    return shape.offset(immediate);
  case AbsoluteSet:
    return shape.offset(immediate)("update_before")("result", probe.loads ? 1 : 0);
  case ShiftedPlusAddress:
    return shape("index", base, 1)("index_shift", base + 1).offset(base + 2);
  case BaseShiftedIndex:
    return shape.base(base)("index", base + 1, 1)("index_shift", base + 2);
  case PostIncrement:
    return postIncrementShape(probe, shape, base);
  default:
    shape.base(base).when(has(name, "_pseudo$"), "touches_more");
    return immediate == base + 1 ? shape.offset(immediate) : shape;
  }
}

} // namespace memory
