// AMDGPU's operand names. The installed LLVM has their numbers but not their spellings, so each
// spelling is pinned to one operand that is known to have it. Other names are left out.
#pragma once

#include "extractor.h"

namespace llvm::AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t Opcode, int16_t Position);
} // namespace llvm::AMDGPU

class AmdgpuOperandNames {
  std::map<AMDGPU::OpName, std::string> Spellings;

  static std::optional<AMDGPU::OpName> numberOf(unsigned Opcode, unsigned Position);

public:
  explicit AmdgpuOperandNames(const TargetInstrInfo &TII);
  // Empty if the operand has no name that we know.
  std::string of(unsigned Opcode, unsigned Position) const;
};
