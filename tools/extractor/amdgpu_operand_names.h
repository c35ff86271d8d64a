// AMDGPU's operand names. The installed LLVM has their numbers but not their spellings, so each
// spelling is pinned to one operand that is known to have it. Other names are left out.
#pragma once

#include "extractor.h"

class AmdgpuOperandNames {
  // Each spelling, with LLVM's number for it.
  std::map<std::string, unsigned> Numbers;

public:
  explicit AmdgpuOperandNames(const TargetInstrInfo &TII);
  // The spelling of each operand that has a name that we know, by its position.
  std::map<int, std::string> of(unsigned Opcode) const;
};
