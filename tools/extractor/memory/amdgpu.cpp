// AMDGPU: TSFlags give the encoding, which fixes the order of the address operands, and the name
// gives the width. The width of the data register is LLVM's answer, but is often not the access's.
#include "shape.h"

namespace memory {
namespace {

constexpr int flatSpace = 0, globalSpace = 1, localSpace = 3, privateSpace = 5;

int amdgpuWidth(const Probe &probe) {
  const std::string &name = probe.name;
  Match match;
  if (has(name, "FORMAT|PREFETCH")) // The buffer's descriptor holds the format.
    return 0;
  // In wave64 half the lanes give a transposing load its addresses, so a lane's register is too small a measure.
  if (has(name, "_TR[0-9_]") && match(name, "_B(64|96|128)"))
    return match.number(1) / 8;
  if (has(name, "_BLOCK"))
    return 128;
  if (has(name, "PK_ADD"))
    return 4;
  if (has(name, "_ATOMIC_"))
    return has(name, "_(X2|[BF]64)") ? 8 : 4;
  if (match(name, "_DWORDX([0-9]+)"))
    return 4 * match.number(1);
  if (match(name, "_[BUIF]([0-9]+)"))
    return match.number(1) / 8;
  return has(name, "BYTE") ? 1 : has(name, "SHORT") ? 2 : has(name, "DWORD|^DS_(APPEND|CONSUME|ORDERED)") ? 4 : 0;
}

// Copies between LDS and other memory are described by their side in the other memory.
Shape &addDirection(Shape &shape, const Probe &probe) {
  if (has(probe.name, "_LDS"))
    shape(has(probe.name, "_LOAD_") ? "only_loads" : "only_stores")("touches_more");
  return shape;
}

Shape dataShareShape(const Probe &probe) {
  const std::string &name = probe.name;
  if (has(name, "^DS_GWS|_GS_REG") && !probe.view)
    return Shape::hidden();
  int offset = firstImmediate(probe), width = amdgpuWidth(probe);
  Shape shape = Shape()("address_space", localSpace);
  if (has(name, "^DS_(APPEND|CONSUME)|ADDTID") && !probe.view)
    shape("implicit_base", implicitUse(probe, "^M0$"));
  else
    shape.base(probe.view ? probe.view->bases[0] : firstOfClass(probe, "."));
  bool isPair = has(name, "^DS_(READ|WRITE|WRXCHG)2");
  if (isPair)
    shape.offset(offset, width * (has(name, "ST64") ? 64 : 1))("second_offset", offset + 1).width(2 * width);
  else
    shape.offset(offset).width(width);
  if (int gds = firstImmediate(probe, offset + 1 + isPair); gds >= 0)
    shape("selector", gds);
  return shape.when(has(name, "ORDERED|BVH|ADDTID|_GS_REG"), "derived").when(has(name, "SRC2"), "touches_more");
}

Shape bufferShape(const Probe &probe) {
  int resource = firstOfClass(probe, "^S.*_128");
  Shape shape = Shape().base(resource);
  int mode = 0;
  for (const char *word : {"_OFFEN", "_IDXEN", "_BOTHEN", "_ADDR64"})
    if (++mode; has(probe.name, word))
      shape.base(resource - 1)("buffer_mode", mode);
  shape.base(resource + 1)("addend", resource + 1).offset(resource + 2).width(amdgpuWidth(probe));
  // A memory operand states the size of the converted data, which may be less than is touched.
  shape.when(has(probe.name, "FORMAT"), "derived");
  return addDirection(shape, probe);
}

Shape imageShape(const Probe &probe) {
  Shape shape;
  std::vector<int> bases = probe.view ? probe.view->bases : std::vector{firstOfClass(probe, "^S")};
  for (int at = 0; !probe.view && at < bases[0]; ++at) // With no result, the coordinates come first.
    bases.push_back(at);
  for (int base : bases)
    shape.base(base);
  return shape("derived");
}

Shape scalarShape(const Probe &probe) {
  const std::string &name = probe.name;
  if (has(name, "PC_REL"))
    return Shape::hidden();
  if (has(name, "PREFETCH"))
    return Shape().base(0)("derived");
  int base = firstOfClass(probe, ".") + probe.stores;
  Shape shape = Shape().base(base).width(amdgpuWidth(probe));
  bool hasRegister = probe.operands[base + 1].isRegister();
  if (hasRegister)
    shape("index", base + 1, 1);
  if (has(name, "_IMM"))
    shape.offset(base + 1 + hasRegister);
  return shape.when(has(name, "SCRATCH"), "derived");
}

Shape flatShape(const Probe &probe) {
  const std::string &name = probe.name;
  int offset = firstImmediate(probe);
  Shape shape;
  if (probe.view)
    for (int base : probe.view->bases)
      shape.base(base);
  else // With no data register, every register is part of the address.
    for (const char *bank : {"^[VA]", "^S"})
      if (int base = firstOfClass(probe, bank); base >= 0)
        shape.base(base);
  shape.offset(offset).width(amdgpuWidth(probe));
  shape("address_space", has(name, "^SCRATCH") ? privateSpace : has(name, "^FLAT") ? flatSpace : globalSpace);
  shape.when(has(name, "ADDTID"), "derived").when(has(name, "_BLOCK|_TR.*_w64"), "part");
  return addDirection(shape, probe);
}

Shape genericShape(const Probe &probe) {
  const std::string &name = probe.name;
  if (has(name, "_S_BUFFER_"))
    return Shape().base(probe.operands[0].isDef)("derived");
  if (has(name, "BUFFER_")) {
    // The data, then the resource, the index, the vector offset, the scalar offset and the immediate.
    int resource = 1 + has(name, "ATOMIC") + has(name, "CMPSWAP");
    Shape shape = Shape().base(resource).base(resource + 1).base(resource + 2).base(resource + 3).offset(resource + 4);
    return shape.when(has(name, "FORMAT"), "derived");
  }
  return has(name, "CMPXCHG|LOAD_D16_") ? Shape().base(1) : Shape::hidden();
}

} // namespace

Shape amdgpuShape(const Probe &probe) {
  const std::string &name = probe.name;
  if (has(name, "^G_"))
    return genericShape(probe);
  if (has(name, "^SI_(BLOCK_)?SPILL")) {
    Shape shape = Shape().base(1).width(probe.operands[0].bytes)("address_space", privateSpace);
    return (probe.operands.size() > 3 ? shape.offset(3) : shape).when(has(name, "BLOCK"), "part");
  }
  if (has(name, "^TENSOR_(SAVE|STOP)|^L?DS_(DIRECT|PARAM)_LOAD"))
    return Shape::hidden();
  if (has(name, "^TENSOR_"))
    return Shape().base(0)("derived")("touches_more");
  if (probe.field("DS"))
    return dataShareShape(probe);
  if (probe.field("MUBUF") || probe.field("MTBUF"))
    return bufferShape(probe);
  if (probe.field("MIMG") || probe.field("VIMAGE") || probe.field("VSAMPLE"))
    return imageShape(probe);
  if (probe.field("SMRD"))
    return scalarShape(probe);
  if (probe.field("FLAT"))
    return flatShape(probe);
  return has(name, "^(EXP|S_WAIT|S_WAKEUP|SI_(END_CF|KILL|DEMOTE|LIVE_MASK|MASKED))") ? Shape::noAccess() : Shape();
}

} // namespace memory
