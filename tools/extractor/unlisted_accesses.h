// The loads and stores that LLVM's tables leave out.
#pragma once

#include <string>

struct UnlistedAccess {
  bool Loads = false, Stores = false;
};

// What an opcode does to memory, whether or not it has mayLoad and mayStore. Nothing for most opcodes.
UnlistedAccess unlistedAccess(const std::string &Target, const std::string &Opcode);
