// Turns a question that LLVM answers with code into a decision tree over an instruction's operands.
#pragma once

#include "llvm/CodeGen/MachineBasicBlock.h"
#include <functional>
#include <string>

using Question = std::function<unsigned(const llvm::MachineInstr &)>;

// The tree in prefix form: an answer, or a test followed by the trees for yes and for no.
// Instructions are made up in Block and removed again.
std::string probeOperands(llvm::MachineBasicBlock &Block, unsigned Opcode, const Question &Ask);

// Whether the answer is other than 0 for an instruction whose registers are all distinct or all
// the same: a cheap filter before probeOperands.
bool everAnswers(llvm::MachineBasicBlock &Block, unsigned Opcode, const Question &Ask);

// Ascending numbers as "1-4,7".
std::string ranges(const std::vector<unsigned> &Numbers);
