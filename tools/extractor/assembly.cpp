// The syntax of a target's assembly, which the folder assembly/ learns from LLVM's parser and printer.
// docs/assembly.md explains the method and the rows.
#include "assembly/learner.h"

namespace assembly {
namespace {

class Writer {
public:
  explicit Writer(const TargetSpec &Spec) : Spec(Spec), M(Spec.Modes[0]) {}

  void write(raw_ostream &Out) {
    std::vector<Dialect> Dialects = dialectsOf(Spec);
    if (Dialects.empty())
      return;
    // A dialect's examples may still fill in tables that an earlier one refers to, so all learn first.
    std::map<std::string, Knowledge> Families;
    std::vector<std::unique_ptr<Learner>> Learners;
    for (const Dialect &Each : Dialects) {
      Learners.push_back(std::make_unique<Learner>(Spec.Name, Each, Families[Each.Family]));
      Learners.back()->run();
    }
    // For each mnemonic: its distinct lists of forms, each with a bit for the dialects that have it.
    std::map<std::string, std::map<std::string, unsigned>> Lists;
    for (size_t Bit = 0; Bit < Learners.size(); ++Bit) {
      for (const auto &[Mnemonic, Shapes] : Learners[Bit]->Forms)
        if (std::string List = listRow(Mnemonic, Shapes); !List.empty())
          Lists[escaped(Mnemonic)][List] |= 1 << Bit;
      for (auto [Opcode, Twin] : Learners[Bit]->Twins)
        Printed[M.TII->getName(Opcode)].insert("=" + M.TII->getName(Twin).str());
    }

    section(Out, "dialects", "name, then the CPUs that use it, if the CPU decides");
    for (size_t Bit = 0; Bit < Dialects.size(); ++Bit)
      Out << Dialects[Bit].Name << cpusOf(Learners, Bit) << '\n';
    section(Out, "names", "the name of a register");
    std::set<StringRef> Names;
    for (const auto &[Family, Known] : Families)
      for (StringRef Name : Known.Names->GroupOf.keys())
        if (Name.find_first_of("[.") == StringRef::npos)
          Names.insert(Name);
    for (StringRef Name : Names)
      Out << Name << '\n';
    section(Out, "synonyms", "another name of a register, the name that is printed");
    writeSynonyms(Learners[0]->Llvm, *Families[Dialects[0].Family].Names, Out);
    section(Out, "tables", "number, then spelling=value, or the spelling alone for the register of that name");
    Tables.print(Out);
    section(Out, "slots", "number, properties");
    Slots.print(Out);
    section(Out, "options", "number, then name,kind,operand,mask; a kind in capitals is required");
    Options.print(Out);
    section(Out, "patterns", "number, text with @ for a slot and ~ for a blank, flags, options, slots, /, operands");
    Patterns.print(Out);
    section(Out, "mnemonics", "mnemonic, a bit for each dialect, then opcodes, each with its patterns");
    for (const auto &[Mnemonic, Rows] : Lists)
      for (const auto &[List, Bits] : Rows)
        Out << Mnemonic << ' ' << hex(Bits) << List << '\n';
    section(Out, "printed", "opcode, its mnemonics that do not start its name, =an opcode that its text is read as");
    for (const auto &[Opcode, Words] : Printed)
      Out << Opcode << ' ' << join(Words, " ") << '\n';
    if (Spec.Name == "riscv")
      writeVectorPseudos(Learners[0]->Llvm, Out);
  }

private:
  static std::string escaped(std::string Text) {
    std::replace(Text.begin(), Text.end(), ' ', '~');
    std::replace(Text.begin(), Text.end(), '\t', '^');
    return Text;
  }

  std::string valueText(Value Operand) const {
    return Operand.Is == Value::Register ? M.regName(Operand.Number)
           : Operand.Is == Value::Symbol ? "0"
                                         : itostr(Operand.Number);
  }

  // Each of AMDGPU's CPUs goes to the dialect whose features differ least from its own.
  std::string cpusOf(ArrayRef<std::unique_ptr<Learner>> Learners, size_t Bit) const {
    std::string Names;
    for (const SubtargetSubTypeKV &Cpu : M.ST->getAllProcessorDescriptions()) {
      if (Spec.Name != "amdgpu")
        break;
      MCSubtargetInfo Own = Learners[0]->Llvm.Subtarget;
      Own.setDefaultFeatures(Cpu.Key, Cpu.Key, "");
      auto Distance = [&](const auto &Other) {
        return (Other->Llvm.Subtarget.getFeatureBits() ^ Own.getFeatureBits()).count();
      };
      auto IsNearer = [&](const auto &A, const auto &B) { return Distance(A) < Distance(B); };
      if (std::min_element(Learners.begin(), Learners.end(), IsNearer) == &Learners[Bit])
        Names += std::string(" ") + Cpu.Key;
    }
    return Names;
  }

  void writeSynonyms(Oracle &Llvm, const Vocabulary &Names, raw_ostream &Out) const {
    std::set<std::string> Guesses = {"fp", "lr", "ip0", "ip1"};
    for (unsigned Reg = 1; Spec.Name != "amdgpu" && Reg < M.TRI->getNumRegs(); ++Reg)
      Guesses.insert(StringRef(M.regName(Reg)).split('_').first.str());
    for (const std::string &Guess : Guesses)
      if (MCRegister Reg = Llvm.registerNamed(Spec.Name == "lanai" ? "%" + Guess : Guess);
          Reg && !Names.GroupOf.contains(Guess))
        if (std::string Printed = Llvm.registerName(Reg); Names.GroupOf.contains(Printed))
          Out << Guess << ' ' << Printed << '\n';
  }

  std::string tableNumber(const Table *Spellings) {
    std::string &Number = TableNumbers[Spellings];
    if (Number.empty()) {
      std::string Row;
      for (const auto &[Spelling, Its] : *Spellings)
        Row += " " + Spelling + (valueText(Its) == Spelling && Its.Is == Value::Register ? "" : "=" + valueText(Its));
      Number = utostr(Tables.number(Row));
    }
    return Number;
  }

  std::string slotRow(const Slot &Place) {
    if (Place.Leader >= 0)
      return "after=" + itostr(Place.Leader) + "," + itostr(Place.Distance);
    std::vector<std::string> Words, Numbers;
    auto Add = [&](const char *Name) {
      if (!Numbers.empty())
        Words.push_back(Name + join(std::exchange(Numbers, {}), ","));
    };
    for (unsigned Operand : Place.Targets)
      Numbers.push_back(utostr(Operand));
    Add("sets=");
    for (auto [Group, Spellings] : Place.Groups)
      Numbers.push_back(tableNumber(Spellings));
    if (Place.Listed)
      Numbers.push_back(tableNumber(Place.Listed));
    Add("tables=");
    if (Place.HasRange)
      Numbers = {itostr(Place.Low), itostr(Place.High), itostr(Place.Stride)};
    Add("range=");
    for (auto [Operand, Step] : Place.Steps)
      Numbers.insert(Numbers.end(), {utostr(Operand), itostr(Step)});
    Add("steps=");
    if (Place.IndexKind)
      Words.push_back(std::string("address=") + Place.IndexKind);
    if (!Place.OnlySpecifier.empty())
      Words.push_back("specifier=" + Place.OnlySpecifier);
    std::pair<bool, const char *> Flags[] = {{Place.TakesSymbol, "symbol"},     {Place.TakesSpecified, "specified"},
                                             {Place.TakesAnyFloat, "float"},    {Place.TakesModifier, "modifier"},
                                             {Place.Radix == 'x', "hex"},       {Place.Radix == 'm', "hex-if-large"},
                                             {Place.Radix == 'p', "padded-hex"}};
    for (auto [IsSet, Name] : Flags)
      if (IsSet)
        Words.push_back(Name);
    return join(Words, " ");
  }

  std::string patternRow(const Form &Each) {
    const Pattern &Rule = *Each.Rule;
    const Line &Text = Each.Printed ? *Each.Printed : Rule.Example;
    std::string Row, OptionRow;
    for (const Token &Part : Text.Tokens)
      Row += Part.Before + "@";
    Row = "'" + escaped(Row + Text.End) + " " + (Each.Printed ? "p" : "-") + (Rule.NeedsOption ? "o" : "");
    for (const auto &[Name, Option] : Rule.Options)
      OptionRow += " " + Name + "," + (Option.IsRequired ? toUpper(Option.Kind) : Option.Kind) + "," +
                   utostr(Option.Operand) + "," + hex(Option.Mask);
    Row += " " + utostr(Options.number(OptionRow));

    // The row has the operands for the low end of each range, and nothing of the example.
    SmallVector<Value, 8> Operands = Rule.Defaults;
    for (const Slot &Place : Rule.Slots) {
      Row += " " + utostr(Slots.number(slotRow(Place)));
      for (auto [Operand, Step] : Place.Steps)
        Operands[Operand].Number += uint64_t((__int128(Place.Low) - Place.Origin) / Place.Stride) * Step;
      for (unsigned Operand : Place.Targets)
        for (unsigned Part = 0; Place.Steps.empty() && Part < (Place.IndexKind ? 5 : 1); ++Part)
          Operands[Operand + Part] = {Value::Immediate, 0};
    }
    Row += " /";
    for (Value Operand : Operands)
      Row += " " + valueText(Operand);
    return Row;
  }

  std::string listRow(const std::string &Mnemonic, const std::map<std::string, std::vector<Form>> &Shapes) {
    std::vector<const Form *> All;
    for (const auto &[Shape, List] : Shapes)
      for (const Form &Each : List)
        All.push_back(&Each);
    // A keyword must be tried before a slot that would take it for a symbol.
    stable_sort(All, [](const Form *A, const Form *B) { return A->Rule->Slots.size() < B->Rule->Slots.size(); });
    std::string Row, Last;
    for (const Form *Each : All) {
      std::vector<std::string> Opcodes;
      for (const MCInst &Inst : Each->Example.Insts)
        Opcodes.push_back(M.TII->getName(Inst.getOpcode()).str());
      StringRef Name = M.TII->getName(Each->Example.Insts[0].getOpcode());
      if (Each->Printed && !StringRef(Name.lower() + "_").starts_with(Mnemonic + "_"))
        Printed[Name].insert(escaped(Mnemonic));
      if (std::string Names = join(Opcodes, "+"); Names != Last)
        Row += " " + (Last = Names);
      Row += " " + utostr(Patterns.number(patternRow(*Each)));
    }
    return Row;
  }

  const TargetSpec &Spec;
  Machine M;
  SharedRows Tables, Slots, Options, Patterns;
  std::map<StringRef, std::set<std::string>> Printed;
  std::map<const Table *, std::string> TableNumbers;
};

} // namespace
} // namespace assembly

static void assemblyTopic(const TargetSpec &Spec, raw_ostream &Out) { assembly::Writer(Spec).write(Out); }

static Topic AssemblyTopic("assembly", assemblyTopic);
