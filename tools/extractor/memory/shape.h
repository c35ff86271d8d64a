// Where an opcode keeps its address, in the words of memory.txt. `Shape` in
// targets/src/common/memory/shape.rs says what each word means.
#pragma once
#include "probe.h"

#include <functional>

namespace memory {

class Shape {
public:
  template <class... Numbers> Shape &operator()(const char *word, Numbers... numbers) {
    text += (text.empty() ? "" : " ") + std::string(word);
    const char *separator = "=";
    ((text += separator + std::to_string(numbers), separator = ","), ...);
    (void)separator;
    return *this;
  }
  Shape &base(int at) {
    bases.push_back(at);
    return (*this)("base", at);
  }
  Shape &offset(int at, int64_t scale = 1) {
    offsetAt = at;
    offsetScale = scale;
    return (*this)("offset", at, scale);
  }
  Shape &width(int count) {
    bytes = count;
    return count ? (*this)("width", count) : *this;
  }
  Shape &when(bool condition, const char *word) { return condition ? (*this)(word) : *this; }

  static Shape noAccess() { return Shape()("no_access"); }
  static Shape hidden() { return Shape()("hidden"); }

  std::string text; // Empty when no rule knows the opcode.
  std::vector<int> bases;
  int bytes = 0;
  int offsetAt = -1;
  int64_t offsetScale = 0;
};

// The groups of the last successful match of an extended regular expression.
class Match {
public:
  bool operator()(const std::string &text, const std::string &pattern);
  const std::string &operator[](size_t group) const { return groups.at(group); }
  int number(size_t group) const { return std::stoi(groups.at(group)); }

private:
  std::vector<std::string> groups;
};

inline bool has(const std::string &text, const std::string &pattern) { return Match()(text, pattern); }

// 1 for b, 2 for h, 4 for w or s, 8 for d or x, 16 for q, in either case.
int bytesOfLetter(const std::string &letter);

// The first input from `from` on that passes the test, or -1.
int findInput(const Probe &probe, const std::function<bool(const Operand &)> &test, int from = 0);
inline int firstImmediate(const Probe &probe, int from = 0) {
  return findInput(probe, [](const Operand &operand) { return !operand.isRegister(); }, from);
}
inline int firstOfClass(const Probe &probe, const std::string &pattern, int from = 0) {
  return findInput(probe, [&](const Operand &operand) { return has(operand.regClass, pattern); }, from);
}

// The position among the implicit uses of the first register whose name matches.
int implicitUse(const Probe &probe, const std::string &pattern);

// The shape of an opcode of the named target, with LLVM's own answers appended. Calls
// `fail` if no rule knows the opcode, or if the rule and LLVM disagree about the address.
std::string describe(const std::string &target, const Probe &probe);

Shape aarch64Shape(const Probe &), amdgpuShape(const Probe &), hexagonShape(const Probe &), lanaiShape(const Probe &),
    ppcShape(const Probe &), riscvShape(const Probe &), x86Shape(const Probe &);

} // namespace memory
