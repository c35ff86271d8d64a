#pragma once
#include "probe.h"

namespace llvm {
class MachineFunction;
}

namespace memory {

// Asks about every opcode that may load or store, on made-up instructions in the first block of `function`.
std::vector<Probe> probeOpcodes(const std::string &target, llvm::MachineFunction &function);

} // namespace memory
