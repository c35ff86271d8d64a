// Where the first line of each form comes from: instructions are made up and printed, and the parser's own
// mnemonics are tried with the operands of others.
#include "learner.h"
#include "llvm/Support/Regex.h"

namespace assembly {

// An instruction whose immediates are all one number, and whose registers are distinct and not the first of their
// class, which tend to be special. `Spread` picks other registers.
MCInst Learner::madeUp(unsigned Opcode, int64_t Number, unsigned Spread) {
  const MCInstrDesc &Desc = Llvm.M.TII->get(Opcode);
  const Vocabulary &Names = *Known.Names;
  const TargetRegisterInfo &Registers = *Llvm.M.TRI;
  MCInst Inst;
  Inst.setOpcode(Opcode);
  auto IsFree = [&](MCPhysReg Reg) {
    return none_of(Inst, [&](const MCOperand &Other) {
      return Other.isReg() && Other.getReg() && Registers.regsOverlap(Other.getReg(), Reg);
    });
  };
  auto Named = [&](StringRef Name) {
    return MCOperand::createReg(Llvm.registerNamed((TheDialect.Variant ? "" : "%") + Name.str()));
  };
  while (Inst.size() < Desc.getNumOperands()) {
    unsigned Position = Inst.size();
    const TargetRegisterClass *Class = Llvm.M.operandClass(Desc, Position);
    bool IsAddress = Target == "x86" && Class && Position + 4 < Desc.getNumOperands() &&
                     Desc.operands()[Position + 1].RegClass < 0 && Desc.operands()[Position + 3].RegClass < 0 &&
                     Llvm.M.className(Llvm.M.operandClass(Desc, Position + 4)) == "segment_reg";
    if (int Tied = Desc.getOperandConstraint(Position, MCOI::TIED_TO); Tied >= 0 && Tied < int(Position)) {
      Inst.addOperand(Inst.getOperand(Tied));
    } else if (IsAddress) {
      StringRef Index = Registers.getName(*Llvm.M.operandClass(Desc, Position + 2)->begin());
      for (MCOperand Part : {Named("ebx"), MCOperand::createImm(4),
                             Named(Index.contains("MM") ? Index.take_front(3).lower() + "7" : "esi"),
                             MCOperand::createImm(AddressMark), MCOperand::createReg(0)})
        Inst.addOperand(Part);
    } else if (Target == "x86" && Desc.operands()[Position].OperandType == MCOI::OPERAND_MEMORY &&
               Llvm.M.className(Class) == "segment_reg") {
      Inst.addOperand(MCOperand::createReg(0));
    } else if (Class && Class->getNumRegs() > 0) {
      unsigned Count = Class->getNumRegs(), First = Target == "x86" ? 1 : Target == "amdgpu" ? 2 + Position : 3;
      MCPhysReg Chosen = Class->getRegister(0);
      for (unsigned Step = Count; Step-- > 0 && Count > 1;)
        if (MCPhysReg Reg = Class->getRegister((First + Spread * (Position + 1) + Step) % Count);
            Step < 24 && IsFree(Reg))
          Chosen = Reg;
      Inst.addOperand(MCOperand::createReg(Chosen));
    } else {
      Inst.addOperand(MCOperand::createImm(Number));
    }
  }
  return Inst;
}

// Looks for operands with which the parser accepts what the printer writes.
std::optional<MCInst> Learner::firstExample(unsigned Opcode) {
  bool IsLacked = false;
  auto IsRead = [&](const MCInst &Inst) {
    std::string Text = Llvm.print(Inst);
    StringRef Mnemonic = StringRef(Text).take_until(isSpace);
    if ((IsLacked = Lacked.contains(Mnemonic)) || !tokenize(Text, *Known.Names, Target))
      return false;
    bool IsRead = bool(Llvm.parse(Text));
    if (Llvm.lackedMnemonic() && Target != "x86" && !Forms.count(Mnemonic.str()))
      Lacked.insert(Mnemonic);
    return IsRead;
  };
  std::vector<int64_t> Numbers = Target == "amdgpu" ? std::vector<int64_t>{0, 1} : std::vector<int64_t>{3, 8, 1, 0};
  if (Target == "x86")
    erase_if(Numbers, [&](int64_t Number) { return !isSafeToPrint(Target, Llvm.M.TII->getName(Opcode), Number); });
  bool IsImage = Llvm.M.TII->getName(Opcode).starts_with("IMAGE_");
  for (unsigned Spread : {0, 1, 4})
    for (int64_t Number : IsImage ? ArrayRef<int64_t>() : ArrayRef(Numbers)) {
      if (MCInst Inst = madeUp(Opcode, Number, Spread); IsRead(Inst))
        return Inst;
      if (IsLacked)
        return std::nullopt;
    }
  const MCInst Plain = madeUp(Opcode, 0, 0);
  // An image instruction's registers must agree with its mask and its dimension, which come first.
  if (IsImage) {
    unsigned Mask = find_if(Plain, [](const MCOperand &Operand) { return Operand.isImm(); }) - Plain.begin();
    for (int64_t Bits : {1, 3, 7, 15})
      for (int64_t Dimension = 0; Dimension < (TheDialect.Name.size() > 6 ? 3 : 1) && Mask + 1 < Plain.size();
           ++Dimension) {
        MCInst Inst = Plain;
        Inst.getOperand(Mask).setImm(Bits);
        Inst.getOperand(Mask + 1) = MCOperand::createImm(Dimension);
        if (IsRead(Inst))
          return Inst;
      }
    return std::nullopt;
  }
  for (unsigned Operand = 0; Operand < Plain.size(); ++Operand) {
    MCInst Inst = Plain;
    // AMDGPU lets most instructions read only one scalar register, but any number of small constants.
    Inst.getOperand(Operand) = MCOperand::createImm(0);
    const MCInstrDesc &Desc = Llvm.M.TII->get(Opcode);
    bool IsSource = Operand >= Desc.getNumDefs() && Desc.operands()[Operand].OperandType >= MCOI::OPERAND_FIRST_TARGET;
    if (IsSource && Llvm.M.className(Llvm.M.operandClass(Desc, Operand)) == "sreg_32" && IsRead(Inst))
      return Inst;
    if (Target == "amdgpu" && Operand == 0 && Plain.getOperand(0).isReg() && Llvm.registerNamed("null")) {
      Inst.getOperand(0) = MCOperand::createReg(Llvm.registerNamed("null"));
      if (IsRead(Inst))
        return Inst;
    }
    for (int64_t Number : {1, 2, 4, 16, 24, 128, 264, 0x150}) {
      if (!Plain.getOperand(Operand).isImm() || !isSafeToPrint(Target, Llvm.M.TII->getName(Opcode), Number))
        break;
      Inst.getOperand(Operand).setImm(Number);
      if (IsRead(Inst))
        return Inst;
    }
  }
  return std::nullopt;
}

// The mnemonic, the shape, and which tokens are registers.
static std::string kindOf(const Line &Text) {
  std::string Kind = Text.Mnemonic + " " + Text.shape();
  for (const Token &Part : Text.Tokens)
    Kind += Part.Is == Token::Word ? 'r' : 'n';
  return Kind;
}

// Varies each operand. One that is printed as a keyword, such as a condition or a kind of shift, gives new shapes.
void Learner::sweep(const MCInst &Inst, std::set<std::string> &Shapes, int Depth) {
  constexpr size_t MostShapes = 300;
  const MCInstrDesc &Desc = Llvm.M.TII->get(Inst.getOpcode());
  StringRef Name = Llvm.M.TII->getName(Inst.getOpcode());
  auto IsAddressMark = [&](unsigned Operand) {
    return Operand < Inst.size() && Inst.getOperand(Operand).isImm() &&
           Inst.getOperand(Operand).getImm() == AddressMark;
  };
  std::vector<MCInst> Found;
  auto IsNewShape = [&](unsigned Operand, MCOperand Changed) {
    MCInst Other = Inst;
    Other.getOperand(Operand) = Changed;
    std::string Text = Llvm.print(Other);
    std::optional<Line> Tokens = tokenize(Text, *Known.Names, Target);
    if (!Tokens || Shapes.size() >= MostShapes)
      return false;
    std::string Shape = kindOf(*Tokens);
    if (Shapes.count(Shape) || !Llvm.parse(Text))
      return false;
    Shapes.insert(Shape);
    offer(Text);
    Found.push_back(Other);
    return true;
  };
  for (unsigned Operand = 0; Operand < Inst.size(); ++Operand) {
    const MCOperand &Own = Inst.getOperand(Operand);
    if (Own.isImm() && Target == "amdgpu") {
      // Its keywords are options, but for the targets of exports and the like.
      for (int64_t Number = 0; Operand < 3 && Desc.getNumDefs() == 0 && Number < 64; ++Number)
        if (isSafeToPrint(Target, Name, Number))
          IsNewShape(Operand, MCOperand::createImm(Number));
    } else if (Own.isImm() && !IsAddressMark(Operand) && !IsAddressMark(Operand + 2)) {
      auto Try = [&](int64_t Number) {
        return isSafeToPrint(Target, Name, Number) && IsNewShape(Operand, MCOperand::createImm(Number));
      };
      bool IsKeyword = false;
      for (int64_t Number : {0, 1, 2, 7, 12, 16, 31, 33, 49, 65, 129, 193, 264, 4099})
        IsKeyword |= Try(Number);
      for (int64_t Number = 0; IsKeyword && Number < 256; ++Number)
        Try(Number);
    } else if (Own.isReg() && Target != "x86" && Target != "amdgpu" &&
               Desc.getOperandConstraint(Operand, MCOI::TIED_TO) < 0) {
      const TargetRegisterClass *Class = Llvm.M.operandClass(Desc, Operand);
      if (Class && Class->getNumRegs() == 1 && Target == "riscv")
        IsNewShape(Operand, MCOperand::createReg(0));
      // A large class ends with its special register, such as the XZR that makes a post-index an immediate.
      ArrayRef<MCPhysReg> Members = Class ? Class->getRegisters() : ArrayRef<MCPhysReg>();
      for (MCPhysReg Reg : Members.size() <= 16 ? Members : Members.take_back())
        IsNewShape(Operand, MCOperand::createReg(Reg));
    }
  }
  // X86's only instructions with two keywords have hundreds of pairs, and are rare.
  for (size_t Index = 0; Depth > 0 && Target != "x86" && Index < Found.size() && Index < 16; ++Index)
    sweep(Found[Index], Shapes, Depth - 1);
}

// Tries every value of the immediates from `Operand` on, and keeps the lines that have a name for them.
void Learner::sweepWide(MCInst Inst, ArrayRef<unsigned> Ranges, unsigned Operand) {
  if (Ranges.empty()) {
    static const Regex Unnamed("S[0-9]_[0-9]_C|^sys|, [0-9]{2}");
    if (std::string Text = Llvm.print(Inst); !Unnamed.match(Text))
      offer(Text);
    return;
  }
  while (!Inst.getOperand(Operand).isImm())
    ++Operand;
  for (unsigned Number = 0; Number < Ranges[0]; ++Number) {
    Inst.getOperand(Operand).setImm(Number);
    sweepWide(Inst, Ranges.drop_front(), Operand + 1);
  }
}

void Learner::tryParserMnemonics() {
  // How many mnemonics take operands of each kind, and an example of them.
  std::map<std::string, std::pair<unsigned, std::string>> Kinds;
  for (const auto &[Mnemonic, Shapes] : Forms)
    for (const auto &[Shape, List] : Shapes)
      for (const Form &Each : List) {
        if (StringRef(Shape).contains("dfv"))
          continue;
        std::string Kind = Shape;
        for (const Token &Part : Each.Rule->Example.Tokens)
          Kind += " " + (Part.Is == Token::Word ? Part.Text.substr(0, 1) : utostr(Part.Is));
        if (Kinds[Kind].first++ == 0)
          Kinds[Kind].second = Each.Rule->Example.operands();
      }
  std::vector<std::pair<unsigned, std::string>> Common;
  for (const std::string &Operands : operandGuesses(Target))
    Common.push_back({~0u, "\t" + Operands});
  for (const auto &[Kind, Example] : Kinds)
    Common.push_back(Example);
  stable_sort(Common, [](const auto &A, const auto &B) { return A.first > B.first; });

  for (const std::string &Mnemonic : Llvm.parserMnemonics()) {
    bool IsNew = !Forms.count(Mnemonic);
    bool IsVector = Mnemonic[0] == 'v' && (Target == "x86" || Target == "riscv");
    size_t Count = std::min<size_t>(Common.size(), IsNew ? 1200 : IsVector ? 0 : 60);
    for (size_t Index = 0; Index < Count && !Lacked.contains(Mnemonic); ++Index) {
      std::string Text = Mnemonic + Common[Index].second;
      if (Llvm.parse(Text))
        offer(Text);
      else if (Llvm.lackedMnemonic() && IsNew && Target != "x86")
        Lacked.insert(Mnemonic);
    }
  }
}

void Learner::run() {
  Regex Wanted(TheDialect.Opcodes.empty() ? "." : TheDialect.Opcodes);
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Llvm.M.TII->getNumOpcodes(); ++Opcode) {
    StringRef Name = Llvm.M.TII->getName(Opcode);
    if (!Llvm.isPrintable(Opcode) || !Wanted.match(Name))
      continue;
    std::optional<MCInst> Inst = firstExample(Opcode);
    if (!Inst)
      continue;
    std::string Text = Llvm.print(*Inst);
    offer(Text);
    offer(Llvm.print(*Inst, /*WithAliases=*/false));
    Parsed Read = Llvm.parse(Text);
    if (Read.Insts.size() == 1 && Read.Insts[0].getOpcode() != Opcode && Read.Insts[0].size() == Inst->size() &&
        Target != "amdgpu")
      Twins[Opcode] = Read.Insts[0].getOpcode();
    std::set<std::string> Shapes;
    if (std::optional<Line> Tokens = tokenize(Text, *Known.Names, Target))
      Shapes.insert(kindOf(*Tokens));
    if (std::vector<unsigned> Ranges = wideRanges(Target, Name); !Ranges.empty())
      sweepWide(*Inst, Ranges, 0);
    else
      sweep(*Inst, Shapes, 1);
  }
  if (Target != "amdgpu")
    tryParserMnemonics();
}

} // namespace assembly
