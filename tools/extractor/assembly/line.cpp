#include "line.h"
#include "llvm/ADT/BitVector.h"

namespace assembly {

static bool isWordChar(char C) { return isAlnum(C) || C == '_'; }

Vocabulary::Vocabulary(Oracle &Llvm, StringRef Target) {
  // PowerPC's registers are plain numbers.
  if (Target == "ppc")
    return;
  const MCRegisterInfo &Info = *Llvm.M.TM->getMCRegisterInfo();
  std::vector<BitVector> Classes(Info.getNumRegs(), BitVector(Info.getNumRegClasses()));
  for (const MCRegisterClass &Class : Info.regclasses())
    for (MCPhysReg Reg : Class)
      Classes[Reg].set(Class.getID());

  std::vector<std::pair<std::string, unsigned>> Names;
  for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg) {
    if (Classes[Reg].any())
      Names.push_back({Llvm.registerName(Reg), Reg});
    for (auto &[Name, Record] : extraRegisterNames(Target))
      if (Record == Info.getName(Reg))
        Names.push_back({Name, Reg});
  }
  std::map<std::string, unsigned> Numbers;
  for (auto &[Name, Reg] : Names) {
    bool IsPlain = Target == "amdgpu" || (all_of(Name, isWordChar) && Name != "st");
    if (Name.empty() || !isAlpha(Name[0]) || StringRef(Name).lower() != Name || !IsPlain || GroupOf.contains(Name))
      continue;
    // The parser may choose an opcode by how many bits a register's number has.
    std::string Key = utostr(Target == "amdgpu" ? 0 : Info.getEncodingValue(Reg) / 8) + " ";
    if (Target == "aarch64")
      Key += Name[0];
    for (unsigned Class : Classes[Reg].set_bits())
      Key += " " + utostr(Class);
    auto [Entry, IsNew] = Numbers.try_emplace(Key, Groups.size());
    if (IsNew)
      Groups.emplace_back();
    Groups[Entry->second].Registers.push_back(Reg);
    Groups[Entry->second].Names.push_back(Name);
    GroupOf[Name] = Entry->second;
  }
  for (size_t A = 0; A < Groups.size(); ++A)
    for (size_t B = 0; B < Groups.size(); ++B)
      // AMDGPU's `null` is the name of a register of each width.
      if (Classes[Groups[A].Registers[0]].anyCommon(Classes[Groups[B].Registers[0]]) ||
          is_contained(Groups[B].Names, "null"))
        Groups[A].Related.push_back(B);
}

StringRef Token::optionName() const {
  // From gfx12 on, this value of the hint is what makes an atomic return the old value.
  if (StringRef(Text).starts_with("th:") && StringRef(Text).contains("RETURN"))
    return "th-return";
  return StringRef(Text).take_while(isWordChar);
}

char Token::indexKind() const {
  size_t At = Text.find("mm");
  return At == std::string::npos ? 'g' : Text[At - 1];
}

std::string Line::operands() const {
  std::string Text;
  for (const Token &Part : Tokens)
    Text += Part.Before + (Part.IsModified ? "-" : "") + Part.Text;
  Text += End;
  // An option with brackets, such as `hwreg(1)`, may stand before an operand.
  for (const Token &Part : Options)
    Text = Part.Before == "first" ? " " + Part.Text + "," + Text : Text + Part.Before + Part.Text;
  return Text;
}

std::string Line::shape() const {
  std::string Shape;
  for (const Token &Part : Tokens)
    Shape += Part.Before + "@";
  Shape += End;
  erase_if(Shape, [](char C) { return isSpace(C) || C == '#'; });
  return Shape;
}

bool Line::spellsAs(const Line &Other) const {
  auto AreEqual = [](const Token &A, const Token &B) {
    return A.Is == B.Is && (A.Is == Token::Word ? A.Text == B.Text : A.Is != Token::Number || A.Integer == B.Integer);
  };
  return Mnemonic == Other.Mnemonic && shape() == Other.shape() &&
         std::equal(Tokens.begin(), Tokens.end(), Other.Tokens.begin(), Other.Tokens.end(), AreEqual);
}

void Line::setNumber(size_t Index, int64_t Number) {
  set(Index, Token::Number, itostr(Number));
  Tokens[Index].Integer = Number;
}

void Line::set(size_t Index, Token::Kind Is, StringRef Text) {
  Tokens[Index].Is = Is;
  Tokens[Index].Text = Text.str();
}

namespace {

class Tokenizer {
public:
  Tokenizer(StringRef Text, const Vocabulary &Names, StringRef Target)
      : Rest(Text), Names(Names), Target(Target), Specified(specifiedSymbols(Target)) {}

  Line run() {
    size_t Prefix = Rest.starts_with("{") ? Rest.find_first_not_of(" \t", Rest.find('}') + 1) : 0;
    Result.Mnemonic = take(Rest.find_first_of(" \t", Prefix)).str();
    std::replace(Result.Mnemonic.begin(), Result.Mnemonic.end(), '\t', ' ');
    while (!Rest.empty())
      if (!address() && !symbol() && !number() && !word())
        Result.End += take(1);
    return Result;
  }

private:
  StringRef take(size_t Length) {
    StringRef Taken = Rest.take_front(Length);
    Rest = Rest.substr(Length);
    return Taken;
  }

  bool add(Token::Kind Is, size_t Length) {
    bool IsModified = Target == "amdgpu" && StringRef(Result.End).ends_with("-");
    Result.End.resize(Result.End.size() - IsModified);
    Result.Tokens.push_back({Is, take(Length).str(), std::exchange(Result.End, ""), 0, IsModified});
    return true;
  }

  bool address() {
    if (Target == "x86" && Rest.starts_with("291(%ebx"))
      return add(Token::Address, Rest.find(')') + 1);
    return Target == "x86" && Rest.starts_with("[ebx + 4*") && add(Token::Address, Rest.find(']') + 1);
  }

  bool symbol() {
    for (const std::string &Spelling : Specified)
      if (Rest.starts_with(Spelling))
        return add(Token::Symbol, Spelling.size());
    // PowerPC prints a branch's distance like `.+8`, which is an expression as well.
    if (Target == "ppc" && (Rest.starts_with(".+") || Rest.starts_with(".-"))) {
      add(Token::Symbol, Rest.find_first_not_of("0123456789", 2));
      Result.Tokens.back().Text = "sym";
      return true;
    }
    return Rest.take_while(isWordChar) == "sym" && add(Token::Symbol, 3);
  }

  bool number() {
    size_t Sign = Rest.starts_with("-");
    if (Rest.size() <= Sign || !isDigit(Rest[Sign]) || StringRef(Result.End).ends_with("."))
      return false;
    StringRef Digits = Rest.drop_front(Sign).take_while([](char C) { return isWordChar(C) || C == '.'; });
    uint64_t Magnitude;
    double Real;
    if (!Digits.getAsInteger(Digits.starts_with("0x") ? 0 : 10, Magnitude)) {
      add(Token::Number, Sign + Digits.size());
      Result.Tokens.back().Integer = Sign ? -Magnitude : Magnitude;
      return true;
    }
    return !Digits.getAsDouble(Real) && add(Token::Float, Sign + Digits.size());
  }

  bool word() {
    StringRef Word = Rest.take_while(isWordChar);
    if (Word.empty())
      return false;
    if (Target == "amdgpu") {
      for (StringRef Longer : {Rest.take_front(Rest.find(']') + 1), Rest.take_front(Word.size() + 2)})
        if (Names.GroupOf.contains(Longer))
          Word = Longer;
      if (!Names.GroupOf.contains(Word) && option(Word))
        return true;
    }
    if (Names.GroupOf.contains(Word) && !StringRef(Result.End).ends_with("."))
      return add(Token::Word, Word.size());
    Result.End += take(Word.size());
    return true;
  }

  bool option(StringRef Word) {
    StringRef After = Rest.drop_front(Word.size()), Fixed = StringRef(Result.End).rtrim();
    bool HasValue = (After.starts_with(":") && !After.starts_with("::")) || After.starts_with("(");
    bool IsOperand = Fixed.ends_with(",") || Fixed.ends_with("::") || After.starts_with(",") ||
                     (Result.Tokens.empty() && Fixed.empty()) || !StringRef(Result.End).ends_with(" ");
    if (!HasValue && IsOperand)
      return false;
    size_t Length = 0;
    for (int Depth = 0; Length < Rest.size() && (Depth > 0 || (Rest[Length] != ' ' && Rest[Length] != ',')); ++Length)
      Depth += StringRef("([").contains(Rest[Length]) - StringRef(")]").contains(Rest[Length]);
    Token Option{Token::Option, take(Length).str(), Fixed.ends_with(",") ? ", " : Fixed.ends_with("|") ? " | " : " "};
    Result.End = Fixed.rtrim(",| ").str();
    if (Rest.consume_front(","))
      Option.Before = "first";
    Result.Options.push_back(Option);
    return true;
  }

  StringRef Rest;
  const Vocabulary &Names;
  StringRef Target;
  std::vector<std::string> Specified;
  Line Result;
};

} // namespace

std::optional<Line> tokenize(StringRef Text, const Vocabulary &Names, StringRef Target) {
  bool IsPlain = all_of(Text, [](char C) { return (isPrint(C) || C == '\t') && C != '<' && C != ';' && C != '~'; });
  if (Text.empty() || !IsPlain || Text.contains("/*") || !(isAlpha(Text[0]) || Text[0] == '{'))
    return std::nullopt;
  return Tokenizer(Text, Names, Target).run();
}

} // namespace assembly
