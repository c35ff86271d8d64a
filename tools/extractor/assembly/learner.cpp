// Keeps each list of forms right: a line that no form accepts adds one at the end, and a line that the wrong form
// accepts adds one in front of that form.
#include "learner.h"

namespace assembly {

// No real instruction needs as many forms of one shape.
constexpr size_t MostForms = 160;
// An alias with an operand that follows no rule, such as the mask of PowerPC's `rlwinm`, would breed forms.
constexpr int MostUnprintedForms = 8;

Learner::Learner(const std::string &Target, const Dialect &TheDialect, Knowledge &Known)
    : Llvm(TheDialect), Target(Target), TheDialect(TheDialect), Known(Known) {
  if (!Known.Names)
    Known.Names = std::make_unique<Vocabulary>(Llvm, Target);
}

void Learner::offer(const std::string &Text) {
  for (Queue.push_back(Text); !Queue.empty(); Queue.pop_front())
    if (Considered.insert(Queue.front()).second)
      consider(Queue.front());
}

bool Learner::isRight(const Form &Found, const Line &Text, const Parsed &Meaning) const {
  if (!Found.Example.hasOpcodesOf(Meaning))
    return false;
  if (Target == "amdgpu")
    return true;
  const Pattern &Rule = *Found.Rule;
  SmallVector<Value, 8> Expected = Rule.immediatesFor(Text);
  for (size_t Index = 0; Index < Rule.Slots.size(); ++Index) {
    const Slot &Place = Rule.Slots[Index];
    const Token &Part = Text.Tokens[Index];
    if (Place.IndexKind && !Place.Targets.empty())
      std::copy_n(&Meaning.Operands[Place.Targets[0]], 5, &Expected[Place.Targets[0]]);
    if (Place.IndexKind || (Part.Is == Token::Number && Place.hasInRange(Part.Integer)))
      continue;
    const Table *Spellings = Place.Listed;
    if (auto Group = Place.Groups.find(Known.Names->GroupOf.lookup(Part.Text));
        Part.Is == Token::Word && Group != Place.Groups.end())
      Spellings = Group->second;
    for (unsigned Operand : Place.Targets) {
      auto Entry = Spellings ? Spellings->find(Part.Text) : Table::const_iterator();
      Expected[Operand] = Spellings && Entry != Spellings->end() ? Entry->second : Meaning.Operands[Operand];
    }
  }
  return Expected == Meaning.Operands;
}

const Pattern *Learner::patternFor(const Line &Text, const Parsed &Meaning, ArrayRef<Form> Earlier) {
  // AMDGPU has very many opcodes, and those with the same operands and encoding are read alike.
  const MCInstrDesc &Desc = Llvm.M.TII->get(Meaning.Insts[0].getOpcode());
  std::string Key = Text.Mnemonic + " " + utostr(Desc.getOpcode());
  if (Target == "amdgpu") {
    bool IsBare = mnemonicGuesses(Target, Text.Mnemonic).empty();
    bool IsControl = StringRef(Text.Mnemonic).starts_with("s_") && Text.Tokens.size() < 2;
    Key = IsControl ? Key : hex(Desc.TSFlags) + (IsBare ? " bare" : "");
    for (const MCOperandInfo &Info : Desc.operands())
      Key += " " + itostr(Info.RegClass) + "," + utostr(Info.OperandType);
  }
  // RISC-V's dialects differ in how they compress the basic instructions, whose names are short.
  if (Target == "riscv" && Text.Mnemonic.size() <= 6 && Text.Mnemonic[0] != 'v' && Text.Mnemonic.find("csr") != 0)
    Key += TheDialect.Name;
  Key += Text.operands();
  for (Value Operand : Meaning.Operands)
    Key += " " + itostr(Operand.Number);
  const Pattern *&Rule = Known.PatternsByExample[Key];
  if (!Rule)
    Rule = &Known.Patterns.emplace_back(
        generalize(Llvm, Target, Known, Text, Meaning, Target == "amdgpu" ? ArrayRef<Form>() : Earlier));
  return Rule;
}

void Learner::consider(const std::string &Source) {
  std::optional<Line> Text = tokenize(Source, *Known.Names, Target);
  if (!Text || Lacked.contains(Text->Mnemonic))
    return;
  Parsed Meaning = Llvm.parse(Source);
  if (!Meaning) {
    if (Llvm.lackedMnemonic() && Target != "x86" && !Forms.count(Text->Mnemonic))
      Lacked.insert(Text->Mnemonic);
    return;
  }
  // X86's prefixes are read apart from their instruction.
  if (Target == "x86" && !Text->Tokens.empty() &&
      (Llvm.M.TII->getName(Meaning.Insts[0].getOpcode()).ends_with("_PREFIX") ||
       StringRef(Text->Tokens[0].Before).count('\t') > 1))
    return;
  // A relocation specifier belongs to its symbol, not to the form.
  if (Target == "riscv" && StringRef(Text->shape()).contains('%'))
    return;
  // How `li` is spread over instructions depends on the number in no linear way.
  if (Meaning.Insts.size() > 1 && any_of(Text->Tokens, [](const Token &Part) { return Part.Is == Token::Number; }))
    return;
  // A word that the parser took for a symbol is no keyword.
  bool HasSymbol = any_of(Meaning.Operands, [](Value Operand) { return Operand.Is == Value::Symbol; });
  if (HasSymbol && none_of(Text->Tokens, [](const Token &Part) { return Part.Is == Token::Symbol; }))
    return;

  std::string Printed = Meaning.Insts.size() == 1 ? Llvm.print(Meaning.Insts[0]) : "";
  std::optional<Line> Shown = tokenize(Printed, *Known.Names, Target);
  // The parser cuts some numbers down to 32 bits without complaint. Nobody means that.
  auto IsHuge = [](const Token &Part) {
    return Part.Is == Token::Number && !isInt<32>(Part.Integer) && !isUInt<32>(Part.Integer);
  };
  if (any_of(Text->Tokens, IsHuge) && Shown && none_of(Shown->Tokens, IsHuge))
    return;
  if (Shown && !Shown->spellsAs(*Text))
    Shown.reset();

  std::vector<Form> &List = Forms[Text->Mnemonic][Text->shape()];
  auto Found = find_if(List, [&](const Form &Other) { return Other.Rule->accepts(*Text, *Known.Names); });
  if (Found != List.end() && isRight(*Found, *Text, Meaning)) {
    if (!Found->Printed)
      Found->Printed = Shown;
    return;
  }
  if (List.size() >= MostForms)
    return;
  auto IsUnprinted = [&](const Form &Other) { return !Other.Printed && Other.Example.hasOpcodesOf(Meaning); };
  if (!Shown && Found == List.end() && count_if(List, IsUnprinted) >= MostUnprintedForms)
    return;
  Form New{patternFor(*Text, Meaning, ArrayRef(List).take_front(Found - List.begin())), Meaning, Shown};
  if (!New.Rule->accepts(*Text, *Known.Names))
    return;
  List.insert(Found, New);

  Queue.push_back(Printed);
  for (const std::string &Near : New.Rule->Neighbours)
    Queue.push_back(Near.empty() || isSpace(Near[0]) ? Text->Mnemonic + Near : Near);
  queueVariants(*Text, Meaning);
}

// People leave out operands that have a default, write ones that the printer leaves out, and use other mnemonics.
void Learner::queueVariants(const Line &Text, const Parsed &Meaning) {
  std::string Operands = Text.operands();
  for (const std::string &Other : mnemonicGuesses(Target, Text.Mnemonic))
    Queue.push_back(Other + Operands);
  auto Replace = [&](StringRef Old, StringRef New) {
    if (size_t At = StringRef(Operands).rfind(Old); At != StringRef::npos)
      Queue.push_back(Text.Mnemonic + std::string(Operands).replace(At, Old.size(), New.str()));
  };
  if (Target == "amdgpu") {
    if (Text.Tokens.empty())
      Queue.push_back(Text.Mnemonic + " 0");
    for (StringRef Carry : {" vcc,", " vcc_lo,", ", vcc"})
      Replace(Carry, "");
    return;
  }
  Queue.push_back(Llvm.print(Meaning.Insts[0], /*WithAliases=*/false));
  // A 32-bit result that is taken from a vector may be written as the 64-bit register that it clears.
  if (Target == "x86" && StringRef(Operands).contains("mm"))
    Replace("ecx", "rcx");
  if (Target == "x86" && (Text.Mnemonic[0] == 'v' || Text.Mnemonic[0] == '{'))
    return;
  SmallVector<StringRef> Parts;
  StringRef(Operands).trim().split(Parts, ", ", -1, /*KeepEmpty=*/false);
  for (size_t Left = 0; Left < Parts.size(); ++Left) {
    SmallVector<StringRef> Fewer = Parts;
    Fewer.erase(Fewer.begin() + Left);
    Queue.push_back(Text.Mnemonic + "\t" + join(Fewer, ", "));
  }
  if (Target == "x86") {
    // The operands of TEST and XCHG may come in either order, and x87 has %st for %st(0).
    std::reverse(Parts.begin(), Parts.end());
    if (Text.Mnemonic.find("test") == 0 || Text.Mnemonic.find("xchg") == 0)
      Queue.push_back(Text.Mnemonic + "\t" + join(Parts, ", "));
    if (StringRef(Operands).ends_with("st"))
      Replace("st", "st(0)");
    for (StringRef Stack : {"st,", "st(0),"})
      Replace(Stack, "st(0),");
    Replace("%es:", "");
    Replace("es:", "");
    if (StringRef(Operands).contains("offset"))
      return;
    if (TheDialect.Variant == 1 && !Text.Tokens.empty() && Text.Tokens.back().Is == Token::Number)
      Replace(" " + Text.Tokens.back().Text, " offset sym");
  } else if (Target == "aarch64") {
    for (StringRef More : {", #0]", ", lsl #0]", " #0]"})
      Replace("]", More);
    for (StringRef More : {", lsl #0", " #0"})
      Queue.push_back(Text.text() + More.str());
    Replace("#0.0", "#0");
  } else if (Target == "riscv") {
    Replace(" (", " 0(");
    if (Text.Tokens.size() > 1 && Text.Tokens.end()[-2].Is == Token::Number)
      Replace(Text.Tokens.end()[-2].Text + "(", "(");
    Queue.push_back(Text.text() + ", dyn");
    if (Text.Mnemonic.find("vset") == 0 && Parts.size() > 4)
      Queue.push_back(Text.Mnemonic + "\t" + join(ArrayRef(Parts).take_front(4), ", "));
  }
}

} // namespace assembly
