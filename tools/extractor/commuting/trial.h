// Makes up an instruction of a commutable opcode, and has LLVM commute it.
#pragma once
#include "../extractor.h"

#include <optional>

namespace commuting {

using Pair = std::pair<unsigned, unsigned>;
// The value of each immediate, by its position.
using Immediates = std::map<unsigned, int64_t>;

struct Commuted {
  Pair Inputs;
  unsigned Opcode;
  // Whether an operand came or went.
  bool IsResized;
  Immediates Values;
};

// The declared operands that are not registers, each with the same value. Those of an address
// are 1, which X86 takes for a scale.
Immediates immediatesOf(const Machine &M, unsigned Opcode, int64_t Value);

// What commuteInstruction makes of the inputs that findCommutedOpIndices chooses. All registers
// differ, but for the two at `Equal`.
std::optional<Commuted> commute(Machine &M, unsigned Opcode, const Immediates &Values, std::optional<Pair> Equal = {});

} // namespace commuting
