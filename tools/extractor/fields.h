// Where the fields of TSFlags lie. LLVM does not install the headers that say so, so each field is
// found from opcodes or register classes whose value of it is known.
#pragma once

#include "extractor.h"

// The mask of each field of an opcode's TSFlags, by the field's name in LLVM.
std::map<std::string, uint64_t> opcodeFields(const TargetSpec &Spec, const Machine &M);
