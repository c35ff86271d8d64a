// RISC-V: operand types mark most bases, and a letter of the name gives the width.
#include "shape.h"

namespace memory {
namespace {

Shape vectorShape(const Probe &probe, int base) {
  const std::string &name = probe.name;
  Match match;
  Shape shape = Shape().base(base);
  if (match(name, "^V[LS]([1248])R"))
    return shape.width(8 * match.number(1))("scalable_width");
  if (has(name, "^PseudoV(RELOAD|SPILL)"))
    return shape.width(probe.operands[0].bytes)("scalable_width");
  if (has(name, "V[LS][OU]X"))
    return shape("index", base + 1, 1)("per_lane");
  if (match(name, "V[LS]S(SEG([2-8]))?E([0-9]+)"))
    return shape("stride", base + 1)("per_lane").width(match.number(3) / 8 * (match[2].empty() ? 1 : match.number(2)));
  return shape("part"); // As many elements as `vl` says.
}

Shape vendorShape(const Probe &probe, int first, int last) {
  const std::string &name = probe.name;
  auto tiedBase = [&] {
    int base = findInput(probe, [](const Operand &operand) { return operand.tiedTo >= 0; });
    return Shape().base(base)("result", probe.operands[base].tiedTo);
  };
  Match match;
  if (match(name, "^CV_[LS](.)U?_r([ir])_inc$"))
    return (match[2] == "i" ? tiedBase()("update_offset", last, 1) : tiedBase()("update_register", last)).width(bytesOfLetter(match[1]));
  if (match(name, "^CV_[LS](.)U?_rr$"))
    return Shape().base(1)("index", 2, 1).width(bytesOfLetter(match[1]));
  if (match(name, "^(TH|QC)_F?[LS](U?)R(.)U?$"))
    return Shape().base(1)("index", 2, 1)("index_shift", 3).when(match[2] == "U", "index_unsigned").width(bytesOfLetter(match[3]));
  if (match(name, "^TH_[LS](.)U?I([AB])$")) {
    Shape shape = tiedBase().width(bytesOfLetter(match[1]))("immediate_shift", last);
    return match[2] == "A" ? shape("update_offset", last - 1, 1) : shape.offset(last - 1)("update_before");
  }
  if (match(name, "^TH_[LS]([WD])U?D$"))
    return Shape().base(2).offset(3, 2 * bytesOfLetter(match[1])).width(2 * bytesOfLetter(match[1]));
  if (match(name, "^MIPS_[LS]([WD])P$"))
    return Shape().base(2).offset(3).width(2 * bytesOfLetter(match[1]));
  if (has(name, "^QC_(L|S|SET)WMI?$"))
    return Shape().base(1).offset(3);
  if (match(name, "^NDS_[LS](.)U?GP$"))
    return Shape().offset(1)("relative").width(bytesOfLetter(match[1]));
  if (has(name, "PREF"))
    return Shape().base(first).offset(first + 1);
  return {};
}

} // namespace

Shape riscvShape(const Probe &probe) {
  const std::string &name = probe.name;
  int first = findInput(probe, [](const Operand &) { return true; }), last = probe.operands.size() - 1;
  int marked = findInput(probe, [](const Operand &operand) { return operand.isMemory; });
  Match match;
  if (has(name, "^(Pseudo)?(NDS_|SF_)?V[LSR]"))
    return vectorShape(probe, marked >= 0 ? marked : 1);
  if (Shape shape = vendorShape(probe, first, last); !shape.text.empty())
    return shape;
  if (match(name, "^Pseudo(Masked)?(Atomic|CmpXchg).*(32|64)$"))
    return Shape().base(first).width(match.number(3) / 8);
  if (match(name, "^(SS)?(AMO[A-Z]+|LR|SC|HLVX?|HSV)_([BHWDQ])"))
    return Shape()
        .base(marked)
        .width(bytesOfLetter(match[3]))
        .when(match[2] == "SC", "part")
        .when(match[2][0] == 'H', "derived"); // The hypervisor's accesses take a guest's address.
  if (has(name, "^CBO_"))
    return Shape().base(marked)("derived");
  if (has(name, "^Pseudo(LA|LGA|LA_TLS.*)$")) // They load the symbol's entry in the global offset table.
    return Shape().offset(1)("relative")("derived")("pointer_width").when(has(name, "TLSDESC"), "touches_more");
  if (has(name, "^Pseudo(RV32Zdinx[LS]D|[LS]D_RV32_OPT)$"))
    return Shape().base(last - 1).offset(last).width(8);
  if (match(name, "^(Pseudo)?(CC)?(C_|QC_E_|QK_C_|CV_E)?F?[LS]([BHWDQ])U?(SP)?(_|$)")) {
    Shape shape = Shape().width(bytesOfLetter(match[4]));
    if (match[2] == "CC")
      return shape.base(last - 1).offset(last)("part");
    if (match[1] == "Pseudo")
      return shape.offset(last)("relative");
    return marked == last ? shape.base(marked) : shape.base(marked).offset(last);
  }
  // Register lists and shadow stacks go through pointers that are not operands.
  return has(name, "CM_P|SSP(USH|OPCHK)|^QC_C_MI|^Insn") ? Shape::hidden() : Shape();
}

} // namespace memory
