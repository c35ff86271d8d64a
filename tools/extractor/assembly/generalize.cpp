// From one example to a pattern: each token is replaced in turn, and LLVM's parser says what comes of it.
#include "form.h"

namespace assembly {
namespace {

// Numbers at which instructions tend to change their encoding.
const int64_t Landmarks[] = {
    0,          1,          -1,         2,          -8,        8,         32,           128,          255,
    256,        -256,       0x1000,     -0x1000,    0xff00,    0xffff,    0x10000,      -0x10001,     0x12345,
    0xffff0000, 0xffffffff, 0xfffeffff, 0x80000000, 1ll << 32, 1ll << 48, ~(1ll << 32), ~(1ll << 48), 0x123456789abc,
    0xfffff};

// A pattern names at most this many neighbours, which keeps operands that follow no rule from breeding forms.
constexpr size_t MostNeighbours = 96;

// Every repeated and rotated run of ones, and every choice of whole bytes.
std::vector<int64_t> bitMasks() {
  std::vector<int64_t> Masks;
  for (unsigned Width = 2; Width <= 64; Width *= 2)
    for (unsigned Ones = 1; Ones < Width; ++Ones)
      for (unsigned Turn = 0; Turn < Width; ++Turn)
        Masks.push_back(APInt::getSplat(64, APInt::getLowBitsSet(Width, Ones).rotl(Turn)).getSExtValue());
  for (unsigned Bytes = 0; Bytes < 256; ++Bytes)
    Masks.push_back(APIntOps::ScaleBitMask(APInt(8, Bytes), 64).getSExtValue());
  return Masks;
}

class Generalizer {
public:
  Generalizer(Oracle &Llvm, StringRef Target, Knowledge &Known, const Line &Example, const Parsed &Meaning,
              ArrayRef<Form> Earlier)
      : Llvm(Llvm), Target(Target), Known(Known), Names(*Known.Names), Example(Example), Meaning(Meaning),
        Earlier(Earlier) {
    Learned.Example = Example;
    Learned.Operands = Learned.Defaults = Meaning.Operands;
    Learned.Slots.resize(Example.Tokens.size());
  }

  Pattern run() {
    for (size_t Index = 0; Index < Example.Tokens.size(); ++Index) {
      Token::Kind Is = Example.Tokens[Index].Is;
      if (Is == Token::Address)
        address(Index);
      else if (Is == Token::Word && Learned.Slots[Index].Leader < 0)
        registers(Index);
      else if (Is == Token::Number)
        numbers(Index);
      else if (Is == Token::Float)
        list(Index, Token::Float);
      if (Is == Token::Number || Is == Token::Symbol)
        symbols(Index);
      if (Target == "amdgpu")
        source(Index);
    }
    widenRanges();
    repeatRegisters();
    if (Target == "amdgpu")
      learnOptions(Llvm, Names, Meaning, Learned);
    return Learned;
  }

private:
  void addNeighbour(const std::string &Text) {
    if (Learned.Neighbours.size() < MostNeighbours && !is_contained(Learned.Neighbours, Text))
      Learned.Neighbours.push_back(Text);
  }

  // Notes the printer's own spelling of a line, which may be an alias for just these operands.
  void notePrinted(const Parsed &Result) {
    if (Target == "x86" || Target == "amdgpu" || Result.Insts.size() != 1)
      return;
    std::optional<Line> Printed = tokenize(Llvm.print(Result.Insts[0]), Names, Target);
    if (Printed && (Printed->Mnemonic != Example.Mnemonic || Printed->shape() != Example.shape()))
      addNeighbour(Printed->text());
  }

  bool isTakenEarlier(const Line &Probe, const Parsed &Result) const {
    for (const Form &Other : Earlier)
      if (Other.Rule->accepts(Probe, Names))
        return Other.Example.hasOpcodesOf(Result);
    return false;
  }

  // Whether only the slot's operands differ from the example's. The first difference tells which those are.
  bool changesOnly(Slot &Place, const Parsed &Result) {
    if (!Result.hasOpcodesOf(Meaning))
      return false;
    std::vector<unsigned> Changed;
    for (unsigned Operand = 0; Operand < Result.Operands.size(); ++Operand)
      if (Result.Operands[Operand] != Meaning.Operands[Operand])
        Changed.push_back(Operand);
    for (unsigned Operand : Changed)
      if (Result.Operands[Operand] != Result.Operands[Changed[0]])
        return false;
    if (Place.Targets.empty())
      Place.Targets = Changed;
    return Changed.empty() || Changed == Place.Targets;
  }

  static Value valueOf(const Slot &Place, const Parsed &Result) {
    return Place.Targets.empty() ? Value() : Result.Operands[Place.Targets[0]];
  }

  // The instruction that a slot belongs to, and the class of the operand that it sets, if that has one.
  std::pair<unsigned, const TargetRegisterClass *> operandOf(const Slot &Place) const {
    if (Place.Targets.empty())
      return {0, nullptr};
    unsigned Operand = Place.Targets[0];
    const MCInst *Inst = Meaning.Insts.begin();
    for (; Operand >= Inst->size(); ++Inst)
      Operand -= Inst->size();
    const MCInstrDesc &Desc = Llvm.M.TII->get(Inst->getOpcode());
    return {Inst->getOpcode(), Operand < Desc.getNumOperands() ? Llvm.M.operandClass(Desc, Operand) : nullptr};
  }

  // Tables are shared between operands of one class.
  std::string classKey(const Slot &Place) const {
    auto [Opcode, Class] = operandOf(Place);
    return Class ? utostr(Class->getID()) : "opcode " + utostr(Opcode);
  }

  void address(size_t Index) {
    Slot &Place = Learned.Slots[Index];
    Place.IndexKind = Example.Tokens[Index].indexKind();
    Place.IsAbsoluteToo = Place.IndexKind == 'g' && Example.Tokens[Index].Text[0] != '[';
    unsigned Displacement = find(Meaning.Operands, Value{Value::Immediate, AddressMark}) - Meaning.Operands.begin();
    if (Displacement >= 3 && Displacement + 1 < Meaning.Operands.size())
      Place.Targets = {Displacement - 3};
  }

  // The example with another register at a slot, and at the slots that go with it.
  Line withRegister(size_t Index, StringRef Name) const {
    Line Probe = Example;
    Probe.set(Index, Token::Word, Name);
    for (size_t Other = Index + 1; Other < Learned.Slots.size(); ++Other)
      if (Learned.Slots[Other].Leader == int(Index))
        Probe.set(Other, Token::Word, registerAfter(Name, Learned.Slots[Other].Distance));
    return Probe;
  }

  // A few names of a group that the example does not use. More than one, since a register may clash with another
  // operand.
  std::vector<StringRef> deputies(unsigned Group) const {
    std::vector<StringRef> Chosen;
    const std::vector<std::string> &All = Names.Groups[Group].Names;
    // Each of AMDGPU's generations lacks some of the special registers.
    size_t Wanted = Target == "amdgpu" && none_of(All[0], isDigit) ? All.size() : Target == "aarch64" ? 3 : 2;
    for (size_t Step = 0; Step < All.size() && Chosen.size() < Wanted; ++Step) {
      const std::string &Name = All[Step % 2 ? Step / 2 : All.size() - 1 - Step / 2];
      if (none_of(Example.Tokens, [&](const Token &Part) { return Part.Text == Name; }))
        Chosen.push_back(Name);
    }
    return Chosen.empty() ? std::vector<StringRef>{All[0]} : Chosen;
  }

  bool canVary(size_t Index) {
    const std::string &Own = Example.Tokens[Index].Text;
    std::vector<unsigned> Groups = Names.Groups[Names.GroupOf.lookup(Own)].Related;
    Groups.insert(Groups.begin(), Names.GroupOf.lookup(Own));
    for (unsigned Group : Groups)
      for (StringRef Name : deputies(Group))
        if (Name != Own && changesOnly(Learned.Slots[Index], Llvm.parse(withRegister(Index, Name).text())) &&
            !Learned.Slots[Index].Targets.empty())
          return true;
    return false;
  }

  // Some registers can only change together: those of a list or a pair, and one that is written twice.
  bool findFollowers(size_t Index) {
    const auto &Tokens = Example.Tokens;
    for (size_t Length = 1; Length <= 4 && Index + Length <= Tokens.size(); ++Length)
      for (bool WithRepeats : {false, true}) {
        std::vector<Slot> Before = Learned.Slots;
        bool IsNew = Length == 1 && !WithRepeats;
        for (size_t Other = Index + 1; Other < Tokens.size(); ++Other) {
          bool IsRepeat = WithRepeats && any_of(ArrayRef(Tokens).slice(Index, Length),
                                                [&](const Token &Part) { return Part.Text == Tokens[Other].Text; });
          if (Tokens[Other].Is != Token::Word || !(IsRepeat || Other < Index + Length))
            continue;
          for (int Distance = 0; Distance < (Target == "aarch64" ? 32 : 1); ++Distance)
            if (registerAfter(Tokens[Index].Text, Distance) == Tokens[Other].Text) {
              Learned.Slots[Other].Leader = Index;
              Learned.Slots[Other].Distance = Distance;
              IsNew |= WithRepeats ? Other >= Index + Length : Other + 1 == Index + Length;
            }
        }
        if (IsNew && canVary(Index))
          return true;
        Learned.Slots = Before;
      }
    return false;
  }

  // AMDGPU's parser is slow, and it has many groups. Outside the operand's class, plain scalar and vector registers
  // are enough to turn up the other encodings.
  bool isWorthAsking(const Slot &Place, unsigned Group) const {
    const TargetRegisterClass *Class = operandOf(Place).second;
    const Vocabulary::Group &Asked = Names.Groups[Group];
    bool IsImage = StringRef(Example.Mnemonic).starts_with("image");
    return Target != "amdgpu" || !Class || Class->contains(Asked.Registers[0]) ||
           (!IsImage && is_contained(Asked.Names, "null")) || (Asked.Names.size() > 16 && !IsImage);
  }

  void registers(size_t Index) {
    const std::string &Own = Example.Tokens[Index].Text;
    bool Varies = findFollowers(Index);
    Slot &Place = Learned.Slots[Index];
    for (unsigned Group : Names.Groups[Names.GroupOf.lookup(Own)].Related) {
      if (!isWorthAsking(Place, Group))
        continue;
      // AMDGPU limits which registers go together, by their banks and how many are scalar. That is not checked.
      const TargetRegisterClass *Class = operandOf(Place).second;
      bool IsTaken = false,
           IsClaimed = Target == "amdgpu" && Class && Class->contains(Names.Groups[Group].Registers[0]);
      for (StringRef Name : deputies(Group)) {
        Line Probe = withRegister(Index, Name);
        Parsed Result = Llvm.parse(Probe.text());
        if (!Result)
          continue;
        IsTaken = Varies && changesOnly(Place, Result);
        if (Names.Groups[Group].Names.size() <= 2)
          notePrinted(Result);
        if (IsTaken)
          break;
        IsClaimed = Varies && isTakenEarlier(Probe, Result);
        addNeighbour(Probe.operands());
      }
      if (IsTaken || IsClaimed)
        Place.Groups[Group] = &Known.Tables[classKey(Place) + " " + utostr(Group)];
      if (IsTaken)
        fill(Index, Group);
    }
    if (!Place.Groups.count(Names.GroupOf.lookup(Own))) {
      Value Its = valueOf(Place, Meaning);
      Place.Listed = &Known.Tables["lone " + Own + " " + itostr(Its.Number)];
      (*Place.Listed)[Own] = Its;
    }
  }

  void fill(size_t Index, unsigned Group) {
    Slot &Place = Learned.Slots[Index];
    Table &Filled = *Place.Groups[Group];
    if (Filled.size() == Names.Groups[Group].Names.size() || ++Known.Fillings[&Filled] > 12)
      return;
    const Vocabulary::Group &Members = Names.Groups[Group];
    bool AreOwnRegisters = true;
    for (auto [Name, Reg] : zip(Members.Names, Members.Registers)) {
      if (!Filled.count(Name))
        if (Parsed Result = Llvm.parse(withRegister(Index, Name).text()); changesOnly(Place, Result))
          Filled[Name] = valueOf(Place, Result);
      AreOwnRegisters &= !Filled.count(Name) || Filled[Name].Number == Reg;
    }
    // The rest clash with another operand of this example.
    if (AreOwnRegisters && Filled.size() > Members.Names.size() / 3 && Members.Names.size() > 4)
      for (auto [Name, Reg] : zip(Members.Names, Members.Registers))
        Filled[Name] = {Value::Register, Reg};
  }

  // Two equal registers often make an alias, or a shorter instruction.
  void repeatRegisters() {
    if (Target == "x86" || Target == "amdgpu")
      return;
    for (size_t First = 0; First < Example.Tokens.size(); ++First)
      for (size_t Second = First + 1; Second < Example.Tokens.size(); ++Second) {
        const Token &A = Example.Tokens[First], &B = Example.Tokens[Second];
        if (A.Is != B.Is || A.Text == B.Text || (A.Is != Token::Word && Target != "ppc"))
          continue;
        Line Probe = Example;
        Probe.Tokens[Second].Text = A.Text;
        Parsed Result = Llvm.parse(Probe.text());
        notePrinted(Result);
        if (Result && !Result.hasOpcodesOf(Meaning))
          addNeighbour(Probe.operands());
      }
  }

  // Whether the ranges found so far give the right operands for a number, or an earlier form takes it.
  bool fits(Line Probe, size_t Index, int64_t Number) {
    Probe.setNumber(Index, Number);
    Parsed Result = Llvm.parse(Probe.text());
    if (Result.hasOpcodesOf(Meaning) && Result.Operands == Learned.immediatesFor(Probe))
      return true;
    // Far out, AArch64's bit masks would carry a range over numbers that nothing takes.
    bool IsNear = Target != "aarch64" || isInt<13>(Number);
    return IsNear && Result && !Result.hasOpcodesOf(Meaning) && isTakenEarlier(Probe, Result);
  }

  // Moves an end of a range outward as far as it goes, in steps that double and then halve.
  void stretch(const Line &Context, size_t Index, int64_t &End, int Direction) {
    bool IsGrowing = true;
    for (__int128 Step = Learned.Slots[Index].Stride; Step >= Learned.Slots[Index].Stride;) {
      __int128 Next = End + Direction * Step;
      bool Fits = Next == int64_t(Next) && fits(Context, Index, Next);
      if (Fits)
        End = Next;
      IsGrowing &= Fits;
      Step = IsGrowing ? Step * 2 : Step / 2;
    }
  }

  bool findStride(size_t Index) {
    Slot &Place = Learned.Slots[Index];
    std::vector<int64_t> Strides = {1, 2, 4, 8, 16, 3, 32, 64, 90, 180, 256, 1 << 12, 1 << 16, 1ll << 32, 1ll << 48};
    for (int64_t Stride : Strides)
      for (int Direction : {1, -1}) {
        Line Probe = Example;
        Probe.setNumber(Index, uint64_t(Place.Origin) + Direction * Stride);
        Parsed Result = Llvm.parse(Probe.text());
        if (!Result.hasOpcodesOf(Meaning))
          continue;
        Place.Stride = Stride;
        Place.Steps.clear();
        bool IsLinear = true;
        for (unsigned Operand = 0; Operand < Result.Operands.size(); ++Operand) {
          Value Old = Meaning.Operands[Operand], New = Result.Operands[Operand];
          if (Old != New)
            Place.Steps.push_back({Operand, (uint64_t(New.Number) - Old.Number) * Direction});
          IsLinear &= Old == New || (Old.Is == Value::Immediate && New.Is == Value::Immediate);
        }
        if (!IsLinear)
          return false;
        if (Place.Steps.empty())
          continue;
        // A step that wraps around, or that changes the shift, holds for no third number.
        int64_t Further = uint64_t(Place.Origin) + 2 * Direction * Stride,
                Back = uint64_t(Place.Origin) - Direction * Stride;
        bool IsSmall = Place.Steps.size() == 1 && std::abs(Place.Steps[0].second) <= Stride;
        if (IsSmall || fits(Example, Index, Further) || fits(Example, Index, Back))
          return true;
      }
    Place.Steps.clear();
    Place.Stride = 1;
    return true;
  }

  void numbers(size_t Index) {
    Slot &Place = Learned.Slots[Index];
    if (takesBitMask(Llvm.M.TII->getName(Meaning.Insts[0].getOpcode())) && list(Index, Token::Number)) {
      Place.Origin = Example.Tokens[Index].Integer;
      return findRadix(Index);
    }
    Place.Low = Place.High = Place.Origin = Example.Tokens[Index].Integer;
    Place.HasRange = findStride(Index);
    if (!Place.HasRange) {
      Place.Steps.clear();
      return registerNumbers(Index);
    }
    if (!Place.Steps.empty()) {
      stretch(Example, Index, Place.High, 1);
      stretch(Example, Index, Place.Low, -1);
    }
    std::vector<int64_t> Probes(std::begin(Landmarks), std::end(Landmarks));
    for (uint64_t End : {Place.Low, Place.High})
      Probes.insert(Probes.end(), {int64_t(End), int64_t(End - 1), int64_t(End + 1), int64_t(End + Place.Stride)});
    for (int64_t Number : Probes) {
      Line Probe = Example;
      Probe.setNumber(Index, Number);
      Parsed Result = Llvm.parse(Probe.text());
      bool IsSame = Result.hasOpcodesOf(Meaning);
      if (!Result || (IsSame && Place.hasInRange(Number) && Result.Operands == Learned.immediatesFor(Probe))) {
        if (Result && (uint64_t(Number) + 1 <= 2 || Number == Place.Low || Number == Place.High))
          notePrinted(Result);
        continue;
      }
      addNeighbour(Probe.operands());
    }
    findRadix(Index);
  }

  // One number may limit another, as the position of a bit field limits its width.
  void widenRanges() {
    for (size_t Index = 0; Index < Learned.Slots.size(); ++Index) {
      Line Context = Example;
      bool HasOthers = false;
      for (size_t Other = 0; Other < Learned.Slots.size(); ++Other)
        if (const Slot &Place = Learned.Slots[Other]; Other != Index && !Place.Steps.empty() && Place.Low >= 0) {
          Context.setNumber(Other, Place.Low);
          HasOthers = true;
        }
      if (HasOthers && !Learned.Slots[Index].Steps.empty()) {
        stretch(Context, Index, Learned.Slots[Index].High, 1);
        stretch(Context, Index, Learned.Slots[Index].Low, -1);
      }
    }
  }

  void findRadix(size_t Index) {
    if (Target == "x86")
      return;
    Slot &Place = Learned.Slots[Index];
    auto Printed = [&](int64_t Number) {
      Line Probe = Example;
      Probe.setNumber(Index, Number);
      Parsed Result = Llvm.parse(Probe.text());
      std::optional<Line> Text = Result ? tokenize(Llvm.print(Result.Insts[0]), Names, Target) : std::nullopt;
      return Text && Index < Text->Tokens.size() ? Text->Tokens[Index].Text : "";
    };
    auto IsHex = [&](int64_t Number) { return StringRef(Printed(Number)).contains("0x"); };
    if (!Place.HasRange && Printed(0).size() == 16)
      Place.Radix = 'p';
    else if (IsHex(Place.hasInRange(1000) ? 1000 : Place.HasRange ? Place.High : Place.Origin))
      Place.Radix = Target == "amdgpu" && Place.hasInRange(10) && !IsHex(10) ? 'm' : 'x';
  }

  // A number that names a register, as on PowerPC. An equal number further on may have to change with it.
  void registerNumbers(size_t Index) {
    Slot &Place = Learned.Slots[Index];
    auto Ask = [&](unsigned Number) {
      Line Probe = Example;
      Probe.setNumber(Index, Number);
      return Llvm.parse(Probe.text());
    };
    std::string Key;
    for (unsigned Number : {1, 2, 4, 8, 34})
      if (Parsed Result = Ask(Number); changesOnly(Place, Result))
        Key += itostr(valueOf(Place, Result).Number) + " ";
    Place.Listed = &Known.Tables["numbers " + Key + classKey(Place)];
    for (unsigned Number = 0, IsEarly = ++Known.Fillings[Place.Listed] <= 12; IsEarly && Number <= 128; ++Number)
      if (Parsed Result = Ask(Number); changesOnly(Place, Result))
        (*Place.Listed)[utostr(Number)] = valueOf(Place, Result);
    notePrinted(Ask(0));
  }

  // Lists the values of an operand that follows no linear rule, such as a bit mask or a float. The floats to try
  // are what the printer makes of each encoding.
  bool list(size_t Index, Token::Kind Is) {
    Slot Place;
    auto Ask = [&](StringRef Text) {
      Line Probe = Example;
      Probe.set(Index, Is, Text);
      return Llvm.parse(Probe.text());
    };
    std::vector<std::string> Samples = {"1.0", "0.5", "2.0", "0.0", "-1.0", Example.Tokens[Index].Text};
    if (Is == Token::Number) {
      Samples = {"6148914691236517205", "1431655765", "-256", "3", "16", "2147483646"};
      for (int64_t Number : Landmarks)
        Samples.push_back(itostr(Number));
    }
    std::string Key = "listed";
    for (const std::string &Sample : Samples)
      if (Parsed Result = Ask(Sample); changesOnly(Place, Result))
        Key += " " + Sample + "=" + itostr(valueOf(Place, Result).Number);
    if (Is == Token::Number && Place.Targets.size() != 1)
      return false;
    auto [Entry, IsNew] = Known.Tables.try_emplace(Key);
    auto Try = [&, &Listed = Entry->second](const std::string &Text) {
      if (!Listed.count(Text))
        if (Parsed Result = Ask(Text); changesOnly(Place, Result))
          Listed[Text] = valueOf(Place, Result);
    };
    if (Is == Token::Float)
      Try(Example.Tokens[Index].Text);
    for (int Encoding = 0; IsNew && Is == Token::Float && !Place.Targets.empty() && Encoding < 256; ++Encoding) {
      MCInst Inst = Meaning.Insts[0];
      Inst.getOperand(Place.Targets[0]) = MCOperand::createImm(Encoding);
      Line Printed = tokenize(Llvm.print(Inst), Names, Target).value_or(Line());
      for (const Token &Part : Printed.Tokens)
        if (Part.Is == Token::Float)
          Try(Part.Text);
    }
    if (IsNew && Is == Token::Number)
      for (int64_t Mask : bitMasks())
        for (int64_t Number :
             {Mask, int64_t(int32_t(Mask)), int64_t(uint32_t(Mask)), int64_t(uint16_t(Mask)), int64_t(uint8_t(Mask))})
          Try(itostr(Number));
    if (Is == Token::Number && !Entry->second.count(itostr(Example.Tokens[Index].Integer)))
      return false;
    Learned.Slots[Index].Targets = Place.Targets;
    Learned.Slots[Index].Listed = &Entry->second;
    return true;
  }

  void symbols(size_t Index) {
    Slot &Place = Learned.Slots[Index];
    std::vector<std::string> Spellings = specifiedSymbols(Target);
    Spellings.push_back("sym");
    for (const std::string &Spelling : Spellings) {
      Line Probe = Example;
      Probe.set(Index, Token::Symbol, Spelling);
      Parsed Result = Llvm.parse(Probe.text());
      if (!Result)
        continue;
      bool IsSame = Result.hasOpcodesOf(Meaning);
      std::vector<unsigned> Symbols;
      for (unsigned Operand = 0; IsSame && Operand < Result.Operands.size(); ++Operand) {
        bool IsOld = Meaning.Operands[Operand].Is == Value::Symbol && Example.Tokens[Index].Is != Token::Symbol;
        if (Result.Operands[Operand].Is == Value::Symbol && !IsOld)
          Symbols.push_back(Operand);
        else
          IsSame = Result.Operands[Operand] == Meaning.Operands[Operand];
      }
      if (IsSame && !Symbols.empty()) {
        (Spelling == "sym" ? Place.TakesSymbol : Place.TakesSpecified) = true;
        if (Target == "lanai" && Spelling != "sym")
          Place.OnlySpecifier = Spelling.substr(0, Spelling.find('('));
        Place.Targets = Symbols;
      } else {
        addNeighbour(Probe.operands());
      }
    }
    for (int64_t Number : {0, 8}) {
      Line Probe = Example;
      Probe.setNumber(Index, Number);
      if (Example.Tokens[Index].Is == Token::Symbol && Llvm.parse(Probe.text()))
        addNeighbour(Probe.operands());
    }
  }

  // One of AMDGPU's sources may be a register or a constant, and may be negated.
  void source(size_t Index) {
    Slot &Place = Learned.Slots[Index];
    auto Takes = [&](Token::Kind Is, StringRef Text) {
      Line Probe = Example;
      Probe.set(Index, Is, Text);
      Probe.Tokens[Index].IsModified = false;
      Parsed Result = Llvm.parse(Probe.text());
      if (Result && !Result.hasOpcodesOf(Meaning) && !Text.contains("("))
        addNeighbour(Probe.operands());
      return Result.hasOpcodesOf(Meaning);
    };
    const Token &Own = Example.Tokens[Index];
    Place.TakesAnyFloat = !Place.Targets.empty() && Takes(Token::Float, "1.0");
    // The example has a constant here only because a register would be one scalar too many.
    if (Own.Is == Token::Number && Place.Targets.empty() && Place.Steps.size() == 1)
      Place.Targets = {Place.Steps[0].first};
    if (const TargetRegisterClass *Class = operandOf(Place).second; Class && Own.Is == Token::Number)
      for (unsigned Group = 0; Group < Names.Groups.size(); ++Group)
        if (Class->contains(Names.Groups[Group].Registers[0]))
          Place.Groups[Group] = &Known.Tables[classKey(Place) + " " + utostr(Group)];
    if (Own.Is != Token::Word)
      return;
    Place.TakesModifier = Takes(Token::Word, "-" + Own.Text) || Takes(Token::Word, "sext(" + Own.Text + ")");
    if (Place.Targets.empty() || !Takes(Token::Number, "1"))
      return;
    // A constant is inline if it is small, or has the bits of one of a few floats. Its size is not checked.
    Place.HasRange = true;
    Place.Radix = 'm';
    bool TakesLiteral = Takes(Token::Number, "0x1234");
    Place.Low = TakesLiteral ? INT64_MIN : -16;
    Place.High = TakesLiteral ? INT64_MAX : 64;
    Place.TakesSymbol = Place.TakesSpecified = TakesLiteral;
  }

  Oracle &Llvm;
  StringRef Target;
  Knowledge &Known;
  const Vocabulary &Names;
  const Line &Example;
  const Parsed &Meaning;
  ArrayRef<Form> Earlier;
  Pattern Learned;
};

} // namespace

Pattern generalize(Oracle &Llvm, StringRef Target, Knowledge &Known, const Line &Example, const Parsed &Meaning,
                   ArrayRef<Form> Earlier) {
  return Generalizer(Llvm, Target, Known, Example, Meaning, Earlier).run();
}

} // namespace assembly
