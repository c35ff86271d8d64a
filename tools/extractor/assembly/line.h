// A line of assembly, cut into the parts that vary between instructions of one form and the parts that do not.
#pragma once

#include "oracle.h"
#include "llvm/ADT/StringMap.h"

namespace assembly {

// The registers' names, in groups whose members belong to the same classes. One member answers for its group.
struct Vocabulary {
  Vocabulary(Oracle &Llvm, StringRef Target);

  struct Group {
    std::vector<std::string> Names;
    std::vector<unsigned> Registers;
    // The groups that share a class with this one.
    std::vector<unsigned> Related;
  };
  std::vector<Group> Groups;
  StringMap<unsigned> GroupOf;
};

struct Token {
  // An option is one of AMDGPU's modifiers, such as `glc` or `offset:4`, which may be left out.
  enum Kind { Word, Number, Float, Symbol, Address, Option } Is;
  std::string Text;
  // The fixed text between the token before and this one.
  std::string Before;
  int64_t Integer = 0;
  // It is written `-v0`, `|v0|` or `sext(v0)`.
  bool IsModified = false;

  StringRef optionName() const;
  // For an address: `x`, `y` or `z` if its index is a vector register, and otherwise `g`.
  char indexKind() const;
};

struct Line {
  // With X86's `{evex} ` and the like in front.
  std::string Mnemonic;
  SmallVector<Token, 4> Tokens;
  // The fixed text after the last token.
  std::string End;
  std::vector<Token> Options;

  std::string operands() const;
  std::string text() const { return Mnemonic + operands(); }
  // The fixed text of the operands without blanks, with `@` for each token.
  std::string shape() const;
  // Whether both have the same mnemonic, fixed text, registers and numbers.
  bool spellsAs(const Line &Other) const;
  void setNumber(size_t Index, int64_t Number);
  void set(size_t Index, Token::Kind Is, StringRef Text);
};

// Nothing if the text is no instruction, or has a printer's complaint in it.
std::optional<Line> tokenize(StringRef Text, const Vocabulary &Names, StringRef Target);

} // namespace assembly
