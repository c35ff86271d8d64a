// AArch64: the printed assembly has the address in its last brackets, and the width in its
// mnemonic and registers.
#include "shape.h"

#include <algorithm>

namespace memory {
namespace {

Shape pseudoShape(const Probe &probe) {
  const std::string &name = probe.name;
  Match match;
  if (const auto &view = probe.view) {
    Shape shape = Shape().base(view->bases[0]).offset(view->offset, view->scale).width(view->width);
    return shape.when(view->scalable, "scalable_offset").when(view->widthScalable, "scalable_width");
  }
  if (match(name, "^CMP_SWAP_([0-9]+)"))
    return Shape().base(firstOfClass(probe, "GPR64")).width(match.number(1) / 8);
  if (match(name, "^LD1_MXIPXX_._PSEUDO_(.)"))
    return Shape().base(4)("index", 5, bytesOfLetter(match[1])).width(16)("scalable_width")("part")("only_loads");
  if (match(name, "^LD(NT)?1(.)_([24])Z(_IMM)?_PSEUDO$")) {
    int bytes = 16 * match.number(3);
    Shape shape = Shape().base(2).width(bytes)("scalable_width")("part");
    return match[4].empty() ? shape("index", 3, bytesOfLetter(match[2])) : shape.offset(3, bytes)("scalable_offset");
  }
  if (has(name, "^(LDR|STR)_TX"))
    return Shape().base(1).width(64);
  if (name == "LDR_ZA_PSEUDO")
    return Shape().base(2).offset(1, 16)("scalable_offset").width(16)("scalable_width");
  if (has(name, "^STZ?Gloop"))
    return Shape().base(3)("width_operand", 2);
  if (has(name, "^MOPSMemory"))
    return Shape().base(firstOfClass(probe, "GPR64"))("only_stores").when(probe.loads, "touches_more");
  if (name == "InitTPIDR2Obj")
    return Shape::hidden();
  // The rest work on the SME matrix or a system register, which LLVM orders as memory.
  return has(name, "_PSEUDO|^MSR_FPMR$|^SPACE$") ? Shape::noAccess() : Shape();
}

int neonWidth(const std::string &data) {
  Match match;
  match(data, "^[a-z]+[1-4](r?) .*\\.([0-9]*)([bhsd]) \\}");
  int registers = std::count(data.begin(), data.end(), '.');
  bool oneElementEach = !match[1].empty() || match[2].empty();
  return registers * bytesOfLetter(match[3]) * (oneElementEach ? 1 : match.number(2));
}

int scalarWidth(const std::string &mnemonic, const std::string &data) {
  Match match;
  if (match(mnemonic, "^(stz?(2?)g|ldg)$"))
    return match[2].empty() ? 16 : 32;
  if (has(mnemonic, "^(ld|st)64b"))
    return 64;
  if (!match(data, " ([bhswdxq])([0-9]+|zr), *$"))
    return 0;
  std::string letter = match[1];
  if (match(mnemonic, "^ld.*s([bhw])$") || (letter == "w" && match(mnemonic, "([bh])$")))
    letter = match[1];
  bool pair = has(mnemonic, "^(ld|st)(g|t|n|tn|iap|il|a|l|ap|x|ax|lx)?p(sw)?$|^(rcws?)?(cas|swp|clr|set)p|^ld(clr|set)p");
  return bytesOfLetter(letter) * (pair ? 2 : 1);
}

// Adds the width, and returns the bytes that one `mul vl` stands for.
int addWidth(Shape &shape, const Probe &probe, const std::string &data, bool perLane) {
  std::string mnemonic = data.substr(0, data.find(' '));
  Match match, container;
  if (has(mnemonic, "^prf")) {
    shape.when(perLane, "per_lane");
    return 16;
  }
  if (has(data, " zt0")) {
    shape.width(64);
    return 0;
  }
  if (has(data, "^(ldr|str) (z|p)")) {
    int bytes = has(data, " p") ? 2 : 16;
    shape.width(bytes)("scalable_width");
    return bytes;
  }
  if (!container(data, "\\{ ?z[a-z0-9]+\\.([bhsdq])")) {
    shape.width(has(data, "\\{ v") ? neonWidth(data) : scalarWidth(mnemonic, data));
    return 0;
  }
  match(mnemonic, "[1-4](r[oq]?)?s?([bhwdq])$");
  int element = bytesOfLetter(match[2]);
  if (perLane || !match[1].empty()) {
    shape.width(match[1] == "ro" ? 32 : match[1] == "rq" ? 16 : element)(perLane ? "per_lane" : "part");
    return 0;
  }
  int perVector = 16 / bytesOfLetter(container[1]) * element;
  int vectors = has(data, "\\{za") ? 1 : probe.operands[0].bytes / 16;
  shape.width(perVector * vectors)("scalable_width")("part");
  return perVector;
}

void addIndex(Shape &shape, const Probe &probe, int at, const std::string &address, int width) {
  Match match;
  if (match(probe.name, "ro([WX])$")) {
    shape("index", at, width)("index_scaled_if", at + 2);
    if (match[1] == "W")
      shape("index_signed_if", at + 1);
    return;
  }
  shape("index", at, match(address, "(lsl|xtw) #([0-9])") ? 1 << match.number(2) : 1);
  shape.when(has(address, "sxtw"), "index_signed").when(has(address, "uxtw"), "index_unsigned");
}

} // namespace

Shape aarch64Shape(const Probe &probe) {
  const std::string &text = probe.assembly;
  Match match;
  if (text.empty())
    return pseudoShape(probe);
  if (has(probe.name, "^LDR(SW|[DQSWX])l$"))
    return Shape().offset(1)("relative").width(bytesOfLetter(probe.name.substr(3)));
  if (has(probe.name, "^GCS(POP|PUSH|SS)"))
    return Shape::hidden();
  // An aligned block, whose size is the processor's choice.
  if (has(probe.name, "^(LD|STZ?)GM$"))
    return Shape().base(1)("derived");
  // One step of a memcpy or memset: what the registers hold between steps is the processor's choice.
  if (has(text, "^(cpy|set)[a-z]* \\["))
    return Shape().base(firstOfClass(probe, "GPR64"))("derived")("only_stores").when(probe.loads, "touches_more");
  size_t open = text.rfind(" [");
  if (open == std::string::npos)
    return Shape::noAccess();

  size_t close = text.find(']', open);
  std::string data = text.substr(0, open + 1), address = text.substr(open, close - open), after = text.substr(close + 1);
  auto between = [&](size_t from, size_t to) {
    return [=](const Operand &operand) { return operand.column > int(from) && operand.column < int(to); };
  };
  int base = findInput(probe, [&](const Operand &operand) { return operand.isRegister() && between(open, close)(operand); });
  if (base < 0)
    return {};
  int second = findInput(probe, between(open, close), base + 1), last = findInput(probe, between(close, text.size()));

  Shape shape = Shape().base(base);
  int perVector = addWidth(shape, probe, data, has(address, "z[0-9]"));
  if (second >= 0 && probe.operands[second].isRegister()) {
    std::string mnemonic = data.substr(0, data.find(' '));
    addIndex(shape, probe, second, address, scalarWidth(mnemonic, data));
  } else if (second >= 0) {
    bool scalable = has(address, "mul vl");
    shape.offset(second, probe.operands[second].step * (scalable ? perVector : 1)).when(scalable, "scalable_offset");
  } else if (match(address, "#(-[0-9]+)")) {
    shape("fixed_offset", match.number(1));
  }

  // LDRAA and LDRAB take the authentication code out of their base.
  shape.when(probe.name == "LDG", "aligned_down").when(has(probe.name, "^LDRA[AB]"), "derived");

  if (after == "!")
    shape("update_before");
  else if (last >= 0 && probe.operands[last].isRegister())
    shape("update_register", last);
  else if (last >= 0)
    shape("update_offset", last, probe.operands[last].step);
  else if (match(after, "#([0-9]+)"))
    shape("update_fixed", match.number(1));
  if (!after.empty())
    shape("result", probe.operands[base].tiedTo);
  return shape;
}

} // namespace memory
