// What LLVM can be made to say about one memory opcode, as plain values.
#pragma once
#include "../unlisted_accesses.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace memory {

struct Operand {
  bool isDef = false;
  bool isMemory = false;
  int type = 0;
  int tiedTo = -1;
  std::string regClass; // Empty for an immediate.
  int bytes = 0;        // The size of a register of the class.
  int column = -1;      // Where the assembly changes when this operand does.
  int64_t step = 0;     // By how much the printed number grows when an immediate grows by one.
  bool isRegister() const { return !regClass.empty(); }
};

// The answer of getMemOperandsWithOffsetWidth.
struct View {
  std::vector<int> bases;
  int offset = -1;   // The operand that the offset follows.
  int64_t scale = 0; // By how much.
  bool scalable = false;
  int width = 0; // 0 where it is that of the memory operand.
  bool widthScalable = false;
};

// The answer of isLoadFromStackSlot or isStoreToStackSlot.
struct StackSlot {
  int slot, value;
};

// The mask of each field of TSFlags, by its name.
using Fields = std::map<std::string, uint64_t>;

struct Probe {
  unsigned opcode = 0;
  std::string name;
  bool loads = false, stores = false, isCall = false;
  uint64_t flags = 0;
  std::vector<Operand> operands;
  std::vector<std::string> implicitUses;
  std::string assembly; // Empty for a pseudo-instruction.
  std::optional<View> view;
  std::optional<StackSlot> stackSlot;
  UnlistedAccess unlisted; // What it does beyond `loads` and `stores`, which are LLVM's flags.
  const Fields *fields = nullptr;

  // The value of a field of its TSFlags.
  int field(const char *name) const {
    uint64_t mask = fields->at(name);
    return (flags & mask) / (mask & -mask);
  }
};

} // namespace memory
