// PowerPC: the operand list tells D-form from X-form and update, and the name gives the width.
#include "shape.h"

namespace memory {
namespace {

int ppcWidth(const Probe &probe) {
  const std::string &name = probe.name;
  Match match;
  if (match(name, "^ATOMIC_.*_I([0-9]+)$") || match(name, "^[DX]F[A-Z]+f([0-9]+)$"))
    return match.number(1) / 8;
  if (match(name, "^(L|ST)(XVR|VE|XSI|F?I)([BHWD])[AZ]?X"))
    return bytesOfLetter(match[3]);
  static const std::pair<const char *, int> fixed[] = {
      {"^(L|ST)XV.*(LL?|B32X)$|^(L|ST)(MW|SWI)$", 0}, // The length is an operand, or a count of registers.
      {"^EVLHH", 2},
      {"^EV(L|ST)W", 4},
      {"^(SPILL|RESTORE)_CR|^LXVWSX|^SPE|^P?(L|ST)(FS|XSSP)|^LDgotTprelL32$|^PPCLdFixedAddr$", 4},
      {"^SPILLTOVSR|^EV|^HASH|^LXVDSX|^P?(L|ST)(FD|XSD)", 8},
      {"^P?(L|ST)XVP", 32},
      {"^P?(L|ST)(XV|VX)", 16}};
  for (auto [pattern, bytes] : fixed)
    if (has(name, pattern))
      return bytes;
  if (has(name, "^(SPILL|RESTORE)_"))
    return probe.operands[0].bytes;
  return match(name, "^P?(L|ST)([BHWDQ])") ? bytesOfLetter(match[2]) : 0;
}

} // namespace

Shape ppcShape(const Probe &probe) {
  const std::string &name = probe.name;
  bool readsTable = has(name, "toc|gotTprel"); // The address is that of the symbol's entry.
  int last = probe.operands.size() - 1, base = readsTable ? last : firstOfClass(probe, "NOX0");
  Shape shape = Shape().width(ppcWidth(probe));
  if (name == "PPCLdFixedAddr")
    return shape.offset(1);
  if (has(name, "^P.*pc$") && base < 0)
    return shape.offset(1)("relative");
  if (has(name, "^CP_"))
    return Shape().base(0)("index", 1, 1)("derived");
  if (has(name, "^DST"))
    return Shape().base(last - 1)("derived");
  // The class of their base does not leave out r0, as that of the others does.
  if (has(name, "^ST[WD]AT$|SWI$|CIX$"))
    base = 1;
  if (base < 0) // Barriers, transactions and special registers.
    return Shape::noAccess();

  shape.base(base);
  if (has(name, "^(L|ST)[WD]AT(_PSEUDO)?$"))
    return shape("selector", last);
  if (has(name, "SWI$"))
    return shape;
  if (has(name, "^(L|ST)XV.*(LL?|B32X)$"))
    return shape("part");
  if (has(name, "XTLS")) // The linker turns the symbol into the thread pointer.
    return shape.offset(last)("derived");
  if (base < last && probe.operands[base + 1].isRegister())
    shape("index", base + 1, 1);
  else
    shape.offset(base - 1);
  if (int result = probe.operands[base].tiedTo; result >= 0)
    shape("update_before")("result", result);
  shape.when(readsTable || has(name, "^(DCB|ICB)"), "derived");
  return shape.when(has(name, "^(L|ST)V(E.)?XL?$"), "aligned_down").when(has(name, "^ST.CX$"), "part");
}

} // namespace memory
