// The set-up that every topic shares. A topic is one file that ends with
//
//   static Topic NameTopic("name", nameTopic);
//
// and the function writes the text of targets/facts/<target>/name.txt. All sources are compiled as one unit,
// so that LLVM's headers are parsed once. Even their static names must therefore differ.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/raw_ostream.h"
#include "versions.h"
#include <map>
#include <string>
#include <vector>

using namespace llvm;

// A subtarget that stands for one hardware mode. The Rust side picks a mode by its name.
struct Mode {
  std::string Name, Triple, Cpu, Features;
};

struct TargetSpec {
  std::string Name;
  // What its intrinsics' names have after "llvm.".
  std::string IntrinsicPrefix;
  // The first is the one to ask for facts that do not depend on the mode.
  std::vector<Mode> Modes;
};

// A back end set up for one subtarget, with an empty function to call hooks on.
struct Machine {
  Machine(StringRef Triple, StringRef Cpu, StringRef Features);
  explicit Machine(const Mode &M) : Machine(M.Triple, M.Cpu, M.Features) {}

  std::unique_ptr<TargetMachine> TM;
  LLVMContext Context;
  std::unique_ptr<Module> IR;
  std::unique_ptr<MachineModuleInfo> MMI;
  MachineFunction *MF;
  MachineBasicBlock *Block;
  const TargetSubtargetInfo *ST;
  const TargetInstrInfo *TII;
  const TargetRegisterInfo *TRI;

  // The class that an operand takes on this subtarget; null if it takes no register.
  const TargetRegisterClass *operandClass(const MCInstrDesc &Desc, unsigned Position) const {
    return versions::operandClass(*MF, Desc, Position);
  }

  // Names as MIR spells them.
  std::string regName(MCRegister Reg) const;
  std::string className(const TargetRegisterClass *Class) const;
  // A processor's name, after its aliases, which LLVM's table of processors leaves out.
  std::vector<StringRef> cpuNames(StringRef Cpu) const;
};

// A topic that writes nothing for a target gets no file there.
struct Topic {
  using Writer = void (*)(const TargetSpec &, raw_ostream &);
  Topic(const char *Name, Writer Write);
};

// Ends the topic with a message, or only the innermost call of `survives`.
[[noreturn]] void fail(const Twine &Why);

// Whether a call ends normally. LLVM may crash or assert on an instruction that no compiler would give it.
bool survives(function_ref<void()> Call);

// Asks about one opcode. If that fails, the user is told what the facts will lack, and the topic goes on.
bool asksAbout(StringRef Opcode, StringRef Consequence, function_ref<void()> Call);

// Starts a section: `[name]`, and a comment that says what the fields of its rows are.
void section(raw_ostream &Out, StringRef Name, StringRef Fields);

// Numbers distinct rows in the order of their first use, so that other rows can refer to them.
class SharedRows {
  std::map<std::string, unsigned> Numbers;
  std::vector<const std::string *> Rows;

public:
  unsigned number(const std::string &Row);
  // Each row, after its number.
  void print(raw_ostream &Out) const;
};

// Numbers, each after a space, with `first-last` or `first-last/stride` for a rising run.
std::string runs(ArrayRef<unsigned> Numbers);

std::string hex(uint64_t Value);
