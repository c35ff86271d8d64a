// X86: operand types mark the five-operand address, and Intel's syntax spells out the width.
#include "shape.h"

#include <map>

namespace memory {
namespace {

// For the opcodes that print no width, or a false one.
int widthFromName(const std::string &name) {
  Match match;
  // An x87 pseudo names its register's width and its memory's. Integers and loads name memory first.
  if (match(name, "^(ILD|ISTT?|LD)_Fp([0-9]+)m") || match(name, "_(Fp)I([0-9]+)m") || match(name, "_Fp(P?)[0-9]+m([0-9]+)$") ||
      match(name, "_Fp(P?)([0-9]+)m$") || match(name, "(_TO_INT|_ADDm|^MULX)([0-9]+)") || match(name, "(Z)([0-9]+).._NOVLX$"))
    return match.number(2) / 8;
  static const std::pair<const char *, int> fixed[] = {
      {"^LCMPXCHG16B", 16}, {"^MOVSHP", 4},         {"^MASKPAIR16", 4},           {"TILECFG", 64},
      {"^FX(SAVE|RSTOR)", 512}, {"^AES.*128KL", 48}, {"^AES.*256KL", 64},          {"^(TAILJMPm|TCRETURNmi)$", 4},
      {"^(TAILJMPm|TCRETURN.*mi|CALL)64", 8},        {"^FAR(CALL|JMP)16", 4},     {"^FAR(CALL|JMP)32", 6},
      {"^FAR(CALL|JMP)64", 10}, {"^(RSTORSSP|CLRSSBSY)$", 8}, {"^VMOVZPWILo2PWIZ", 2}, {"^OR32mi8Locked$", 4}};
  for (auto [pattern, bytes] : fixed)
    if (has(name, pattern))
      return bytes;
  return 0;
}

// They act on the cache line that holds the address.
bool takesCacheLine(const std::string &name) { return has(name, "^(CLFLUSH|CLWB|CLDEMOTE|PREFETCH)"); }

int x86Width(const Probe &probe) {
  static const std::map<std::string, int> sizes{{"byte", 1},   {"word", 2},     {"dword", 4},    {"qword", 8},
                                                {"tbyte", 10}, {"xmmword", 16}, {"ymmword", 32}, {"zmmword", 64}};
  Match match;
  bool printsFalseWidth = has(probe.name, "^(VAARG|VASTART|RSTORSSP|CLRSSBSY|VMOVZPWILo2PWIZ)") || takesCacheLine(probe.name);
  if (printsFalseWidth || !match(probe.assembly, "([a-z]+) ptr"))
    return widthFromName(probe.name);
  return sizes.at(match[1]);
}

Shape fiveOperandShape(const Probe &probe, int at) {
  const std::string &name = probe.name;
  Shape shape = Shape().base(at)("index", at + 2, 1)("index_scale", at + 1).offset(at + 3)("selector", at + 4).width(x86Width(probe));
  // A register bit number reaches any byte, and a tile's index is the distance between its rows.
  if (has(name, "^(LOCK_)?BT[CRS]?(_RM)?[0-9]+(mr|rm)$|TILE(LOAD|STORE)") || takesCacheLine(name))
    shape("derived");
  else if (has(probe.operands[at + 2].regClass, "^VR"))
    shape("per_lane");
  else
    shape.when(has(probe.assembly, "\\{k") || has(name, "MASKMOV|COMPRESS|^CFCMOV|^FXSAVE"), "part");
  shape.when(has(name, "^(PUSH|MOVDIR64B|ENQCMD)"), "only_loads").when(has(name, "^POP[0-9]"), "only_stores");
  // LWP writes to its ring buffer, and a segment selector leads to a descriptor table.
  bool touchesTable = has(name, "^(LWP|LAR|LSL|VER[RW]m|LLDT|LTR|LKGS|FARJMP|MOV16sm)");
  return shape.when(probe.isCall || touchesTable || has(name, "^(PUSH|POP[0-9]|MOVDIR64B|ENQCMD|VAARG)"), "touches_more");
}

int stringWidth(const std::string &letter) { return 1 << std::string("BWLQ").find(letter); }

Shape implicitShape(const Probe &probe) {
  const std::string &name = probe.name;
  auto through = [&](const char *reg) { return Shape()("implicit_base", implicitUse(probe, std::string("^[RE]?") + reg + "$")); };
  Match match;
  if (match(name, "^(PUSH|POP)([AFP]?)(16|32|64|2)")) {
    if (implicitUse(probe, "^[RE]?SP$") < 0)
      return Shape::hidden();
    int bytes = match[3] == "2" ? 16 : match.number(3) / 8 * (match[2] == "A" ? 8 : 1);
    Shape shape = through("SP").width(bytes);
    return match[1] == "PUSH" ? shape("fixed_offset", -bytes)("update_before") : shape("update_fixed", bytes);
  }
  if (has(name, "^LEAVE"))
    return through("BP").width(name == "LEAVE" ? 4 : 8);
  if (has(name, "MASKMOV"))
    return through("DI").width(has(name, "MMX") ? 8 : 16)("part")("only_stores");
  // The count is in a register, and the direction in a flag.
  if (has(name, "^REP_"))
    return through("DI")("derived")("only_stores").when(probe.loads, "touches_more");
  if (has(name, "^CLZERO"))
    return through("AX")("derived");
  if (name == "XLAT")
    return through("BX")("derived").width(1);
  if (has(name, "^(RDFLAGS|WRFLAGS|INCSSP|[LS]LWPCB|LWP|SAVEPREVSSP|SETSSBSY|SENDUIPI|UMONITOR|INT3?$|WB(NO)?INVD)"))
    return Shape::hidden();
  return Shape::noAccess();
}

} // namespace

Shape x86Shape(const Probe &probe) {
  const std::string &name = probe.name;
  Match match;
  if (match(name, "^G_F(ILD|IST|LDCW16|NSTCW16)$"))
    return Shape().base(probe.operands.size() - 1).width(has(name, "16") ? 2 : 0);
  int at = findInput(probe, [](const Operand &operand) { return operand.isMemory; });
  if (at < 0)
    return implicitShape(probe);
  if (match(name, "^(MOVS|STOS|LODS|CMPS|SCAS)([BWLQ])$")) {
    Shape shape = Shape().base(at).width(stringWidth(match[2]))("update_directed");
    shape(match[1] == "MOVS" || match[1] == "STOS" ? "only_stores" : "only_loads");
    if (match[1] == "LODS")
      shape("selector", at + 1);
    return shape.when(match[1] == "MOVS" || match[1] == "CMPS", "touches_more");
  }
  if (!probe.operands[at].isRegister())
    return Shape().offset(at)("selector", at + 1).width(x86Width(probe));
  return fiveOperandShape(probe, at);
}

} // namespace memory
