#pragma once
#include "probe.h"

namespace llvm {
class MachineFunction;
}

namespace memory {

// What it means that an opcode gets no row.
constexpr const char *noAnswer = "gets no answer to memory queries";

// Asks about every opcode that may load or store, on made-up instructions in the first block of `function`.
std::vector<Probe> probeOpcodes(const std::string &target, llvm::MachineFunction &function, const Fields &fields);

} // namespace memory
