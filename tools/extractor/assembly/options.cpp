// AMDGPU's modifiers, such as `glc`, `offset:16` and `vmcnt(0)`, which follow the operands and may be left out.
#include "form.h"

namespace assembly {

// Single bits, and one value of each kind of DPP control.
static std::vector<int64_t> optionValues() {
  std::vector<int64_t> Values = {0,     3,     0x101, 0x111, 0x121, 0x130, 0x134,  0x138,
                                 0x13c, 0x140, 0x141, 0x142, 0x150, 0x160, 0x8000, 0x91};
  for (int Bit = 0; Bit < 12; ++Bit)
    Values.push_back(1 << Bit);
  return Values;
}

static Line without(Line Text, StringRef Name) {
  erase_if(Text.Options, [&](const Token &Option) { return Option.optionName() == Name; });
  return Text;
}

// Finds the bits that an option sets, from a line that has it.
static OptionRule ruleOf(Oracle &Llvm, Line Text, size_t Index, const Parsed &Meaning) {
  OptionRule Rule;
  Token &Option = Text.Options[Index];
  std::string Name = Option.optionName().str();
  auto Note = [&](const Parsed &A, const Parsed &B) {
    if (!A.hasOpcodesOf(Meaning) || !B.hasOpcodesOf(Meaning))
      return false;
    for (unsigned Operand = 0; Operand < A.Operands.size(); ++Operand)
      if (uint64_t Bits = A.Operands[Operand].Number ^ B.Operands[Operand].Number) {
        Rule.Operand = Operand;
        Rule.Mask |= Bits;
      }
    return true;
  };
  if (Option.Text == Name || Name == "th-return") {
    Rule.Kind = 'f';
    Rule.IsRequired = !Note(Llvm.parse(Text.text()), Llvm.parse(without(Text, Name).text()));
    return Rule;
  }
  if (!isDigit(Option.Text[Name.size() + 1]))
    return Rule;
  auto With = [&](int64_t Number) {
    Option.Text = Name + (Option.Text.back() == ')' ? "(" + itostr(Number) + ")" : ":" + itostr(Number));
    return Llvm.parse(Text.text());
  };
  Parsed Zero = With(0);
  int Bits = 0;
  while (Bits < 24 && Note(Zero, With(1 << Bits)))
    ++Bits;
  if (Bits > 0 && popcount(Rule.Mask) == Bits)
    Rule.Kind = 'n';
  return Rule;
}

void learnOptions(Oracle &Llvm, const Vocabulary &Names, const Parsed &Meaning, Pattern &Learned) {
  const Line &Example = Learned.Example;
  auto NoteOptions = [&](const Line &Text) {
    for (size_t Index = 0; Index < Text.Options.size(); ++Index)
      if (std::string Name = Text.Options[Index].optionName().str(); !Learned.Options.count(Name))
        Learned.Options[Name] = ruleOf(Llvm, Text, Index, Meaning);
  };
  NoteOptions(Example);
  std::map<std::string, OptionRule> OfExample = Learned.Options;
  for (unsigned Operand = 0; Operand < Meaning.Insts[0].size(); ++Operand) {
    if (Meaning.Operands[Operand].Is != Value::Immediate)
      continue;
    for (int64_t Number : optionValues()) {
      MCInst Inst = Meaning.Insts[0];
      if (!isSafeToPrint("amdgpu", Llvm.M.TII->getName(Inst.getOpcode()), Number))
        continue;
      // An atomic that returns its old value has a bit that must stay set.
      bool KeepsBits = !Example.Options.empty() && Meaning.Operands[Operand].Number == 1 &&
                       StringRef(Example.Mnemonic).contains("atomic");
      Inst.getOperand(Operand) = MCOperand::createImm(Number | KeepsBits);
      std::optional<Line> Printed = tokenize(Llvm.print(Inst), Names, "amdgpu");
      auto IsNew = [&](const Token &Option) { return !Learned.Options.count(Option.optionName().str()); };
      if (!Printed || none_of(Printed->Options, IsNew))
        continue;
      Printed->Mnemonic = Example.Mnemonic;
      Parsed Result = Printed->shape() == Example.shape() ? Llvm.parse(Printed->text()) : Parsed();
      if (Result.hasOpcodesOf(Meaning))
        NoteOptions(*Printed);
      else if (Result && !is_contained(Learned.Neighbours, Printed->operands()))
        Learned.Neighbours.push_back(Printed->operands());
    }
  }

  // DPP's `row_mirror` cannot be left out, but another control may take its place.
  for (auto &[Name, Rule] : Learned.Options)
    Rule.IsRequired &= OfExample.count(Name);

  Line Bare = Example;
  Bare.Options.clear();
  Learned.NeedsOption = !Llvm.parse(Bare.text()).hasOpcodesOf(Meaning);
  for (const auto &[Name, Rule] : Learned.Options)
    if (Parsed Result = Llvm.parse(without(Example, Name).text()); Rule.Mask && Result.hasOpcodesOf(Meaning)) {
      int64_t &Default = Learned.Defaults[Rule.Operand].Number;
      Default = (Default & ~Rule.Mask) | (Result.Operands[Rule.Operand].Number & Rule.Mask);
    }
  // Without a suffix, an option may be all that asks for the long encoding.
  if (Parsed Result = Llvm.parse(Example.text() + " clamp"); Result && !Result.hasOpcodesOf(Meaning))
    Learned.Neighbours.push_back(Example.operands() + " clamp");
}

} // namespace assembly
