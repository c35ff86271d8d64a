// Learns the forms of one dialect.
#pragma once

#include "form.h"
#include "llvm/ADT/StringSet.h"

namespace assembly {

class Learner {
public:
  Learner(const std::string &Target, const Dialect &TheDialect, Knowledge &Known);
  void run();

  Oracle Llvm;
  // By mnemonic, and then by shape.
  std::map<std::string, std::map<std::string, std::vector<Form>>> Forms;
  // An opcode that only the code generator uses, with the one that its text is read as.
  std::map<unsigned, unsigned> Twins;

private:
  // Gives a line a form unless it has the right one, and then does so for the lines that this turns up.
  void offer(const std::string &Text);
  void consider(const std::string &Text);
  bool isRight(const Form &Found, const Line &Text, const Parsed &Meaning) const;
  const Pattern *patternFor(const Line &Text, const Parsed &Meaning, ArrayRef<Form> Earlier);
  void queueVariants(const Line &Text, const Parsed &Meaning);

  // Examples, in examples.cpp.
  MCInst madeUp(unsigned Opcode, int64_t Number, unsigned Spread);
  std::optional<MCInst> firstExample(unsigned Opcode);
  void sweep(const MCInst &Inst, std::set<std::string> &Shapes, int Depth);
  void sweepWide(MCInst Inst, ArrayRef<unsigned> Ranges, unsigned Operand);
  void tryParserMnemonics();

  std::string Target;
  const Dialect &TheDialect;
  Knowledge &Known;
  std::deque<std::string> Queue;
  StringSet<> Considered, Lacked;
};

// Writes the section `vector`.
void writeVectorPseudos(Oracle &Llvm, raw_ostream &Out);

} // namespace assembly
