// Lanai: a base, an immediate or a register, and an operand that says how to combine them.
#include "shape.h"

namespace memory {

Shape lanaiShape(const Probe &probe) {
  Match match;
  if (has(probe.name, "ADDR$"))
    return Shape().offset(1).width(4);
  if (!match(probe.name, "^(LD|ST|S)([BHW])[sz]?_R([IR])$"))
    return {};
  Shape shape = Shape().base(1).width(bytesOfLetter(match[2]))("selector", 3);
  return match[3] == "I" ? shape.offset(2) : shape("index", 2, 1);
}

} // namespace memory
