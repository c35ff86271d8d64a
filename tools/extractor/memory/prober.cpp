// Makes up an instruction of each memory opcode, prints it and puts it through LLVM's hooks.
#include "prober.h"
#include "../extractor.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

namespace memory {
namespace {

// No opcode has this width, so an answer with it came from the memory operand.
constexpr int statedWidth = 777;

int64_t numberAround(const std::string &text, size_t column) {
  while (column > 0 && isDigit(text[column - 1]))
    --column;
  return std::strtoll(text.c_str() + column, nullptr, 10);
}

class Prober {
public:
  explicit Prober(MachineFunction &function)
      : function(function), instrs(*function.getSubtarget().getInstrInfo()),
        regs(*function.getSubtarget().getRegisterInfo()),
        slot(function.getFrameInfo().CreateStackObject(64, Align(16), true)) {
    const TargetMachine &machine = function.getTarget();
    // X86's second syntax is Intel's, which spells out the width.
    printer.reset(machine.getTarget().createMCInstPrinter(
        machine.getTargetTriple(), machine.getTargetTriple().isX86(), *machine.getMCAsmInfo(), instrs, regs));
    printer->applyTargetSpecificCLOption("no-aliases");
  }

  Probe probe(const MCInstrDesc &desc) {
    Probe probe{desc.getOpcode(), instrs.getName(desc.getOpcode()).str(), desc.mayLoad(), desc.mayStore(),
                desc.isCall(), desc.TSFlags};
    std::vector<MCOperand> values;
    for (unsigned at = 0; at < desc.getNumOperands(); ++at) {
      Operand operand{at < desc.getNumDefs(), desc.operands()[at].OperandType == MCOI::OPERAND_MEMORY,
                      desc.operands()[at].OperandType, desc.getOperandConstraint(at, MCOI::TIED_TO)};
      if (const TargetRegisterClass *regClass = versions::operandClass(function, desc, at)) {
        operand.regClass = regs.getRegClassName(regClass);
        operand.bytes = regs.getRegSizeInBits(*regClass).getKnownMinValue() / 8;
        values.push_back(operand.tiedTo >= 0 && operand.tiedTo < int(at) ? values[operand.tiedTo] : member(desc, at, 0));
      } else {
        values.push_back(MCOperand::createImm(1));
      }
      probe.operands.push_back(operand);
    }
    for (MCPhysReg reg : desc.implicit_uses())
      probe.implicitUses.push_back(regs.getName(reg));
    if (!desc.isPseudo() && !function.getTarget().getTargetTriple().isAMDGPU())
      readAssembly(desc, values, probe);
    readView(desc, values, probe);
    readStackSlot(desc, values, probe);
    return probe;
  }

private:
  MCOperand member(const MCInstrDesc &desc, unsigned at, unsigned shift) const {
    const TargetRegisterClass &regClass = *versions::operandClass(function, desc, at);
    unsigned count = regClass.getNumRegs();
    return MCOperand::createReg(count ? regClass.getRegister((at + 1 + shift) % count) : MCRegister());
  }

  std::string print(const MCInstrDesc &desc, const std::vector<MCOperand> &values) {
    MCInst inst;
    inst.setOpcode(desc.getOpcode());
    for (const MCOperand &value : values)
      inst.addOperand(value);
    if (!versions::hasMnemonic(*printer, inst))
      return "";
    std::string text;
    raw_string_ostream out(text);
    // Hexagon's printer takes packets only.
    MCInst packet;
    packet.setOpcode(TargetOpcode::BUNDLE);
    packet.addOperand(MCOperand::createImm(0));
    packet.addOperand(MCOperand::createInst(&inst));
    bool packets = function.getTarget().getTargetTriple().getArch() == Triple::hexagon;
    if (!survives([&] { printer->printInst(packets ? &packet : &inst, 0, "", function.getSubtarget(), out); }))
      return "";
    std::replace_if(text.begin(), text.end(), isSpace, ' ');
    return StringRef(text).trim().str();
  }

  void readAssembly(const MCInstrDesc &desc, const std::vector<MCOperand> &values, Probe &probe) {
    const std::string &text = probe.assembly = print(desc, values);
    for (unsigned at = 0; at < values.size() && !text.empty(); ++at) {
      std::vector<MCOperand> changed = values;
      changed[at] = values[at].isReg() ? member(desc, at, 1) : MCOperand::createImm(2);
      if (int tied = probe.operands[at].tiedTo; tied >= 0)
        changed[tied] = changed[at];
      std::string other = print(desc, changed);
      if (other.empty() || other == text)
        continue;
      Operand &operand = probe.operands[at];
      operand.column = std::mismatch(text.begin(), text.end(), other.begin(), other.end()).first - text.begin();
      if (values[at].isImm())
        operand.step = numberAround(other, operand.column) - numberAround(text, operand.column);
    }
  }

  // Immediates are 0, as a plain address has them, but for X86's scale.
  MachineInstr &build(const MCInstrDesc &desc, const std::vector<MCOperand> &values, const Probe &probe) {
    MachineInstr &instr = *function.CreateMachineInstr(desc, DebugLoc(), /*NoImplicit=*/true);
    bool isX86 = function.getTarget().getTargetTriple().isX86();
    int partOfAddress = 0;
    for (unsigned at = 0; at < values.size(); ++at) {
      int part = isX86 && probe.operands[at].isMemory ? partOfAddress++ : 0;
      instr.addOperand(function, values[at].isReg()
                                     ? MachineOperand::CreateReg(part ? 0 : unsigned(values[at].getReg()), probe.operands[at].isDef)
                                     : MachineOperand::CreateImm(part == 1));
    }
    auto kind = desc.mayLoad() ? MachineMemOperand::MOLoad : MachineMemOperand::MOStore;
    instr.addMemOperand(function, function.getMachineMemOperand(MachinePointerInfo(), kind, statedWidth, Align(1)));
    function.front().push_back(&instr);
    return instr;
  }

  std::optional<View> ask(const MachineInstr &instr, int64_t &offset) {
    SmallVector<const MachineOperand *> bases;
    LocationSize width = LocationSize::precise(0);
    View view;
    bool answered = false;
    survives([&] { answered = instrs.getMemOperandsWithOffsetWidth(instr, bases, offset, view.scalable, width, &regs); });
    if (!answered)
      return std::nullopt;
    for (const MachineOperand *base : bases)
      view.bases.push_back(base ? base->getOperandNo() : -1);
    if (width.hasValue() && width.getValue().getKnownMinValue() != statedWidth) {
      view.width = width.getValue().getKnownMinValue();
      view.widthScalable = width.isScalable();
    }
    return view;
  }

  void readView(const MCInstrDesc &desc, const std::vector<MCOperand> &values, Probe &probe) {
    MachineInstr &instr = build(desc, values, probe);
    int64_t before = 0, after = 0;
    probe.view = ask(instr, before);
    for (MachineOperand &operand : instr.operands()) {
      if (!probe.view || !operand.isImm() || probe.view->offset >= 0)
        continue;
      operand.setImm(operand.getImm() + 1);
      if (ask(instr, after) && after != before) {
        probe.view->offset = operand.getOperandNo();
        probe.view->scale = after - before;
      }
      operand.setImm(operand.getImm() - 1);
    }
    instr.eraseFromParent();
  }

  void readStackSlot(const MCInstrDesc &desc, const std::vector<MCOperand> &values, Probe &probe) {
    for (unsigned at = desc.getNumDefs(); at < values.size() && !probe.stackSlot; ++at) {
      if (probe.operands[at].tiedTo >= 0)
        continue;
      MachineInstr &instr = build(desc, values, probe);
      instr.getOperand(at).ChangeToFrameIndex(slot);
      int found = -1;
      Register value;
      survives([&] { value = desc.mayLoad() ? instrs.isLoadFromStackSlot(instr, found) : instrs.isStoreToStackSlot(instr, found); });
      for (const MachineOperand &operand : instr.operands())
        if (value && found == slot && !probe.stackSlot && operand.isReg() && operand.getReg() == value)
          probe.stackSlot = StackSlot{int(at), int(operand.getOperandNo())};
      instr.eraseFromParent();
    }
  }

  MachineFunction &function;
  const TargetInstrInfo &instrs;
  const TargetRegisterInfo &regs;
  int slot;
  std::unique_ptr<MCInstPrinter> printer;
};

} // namespace

std::vector<Probe> probeOpcodes(const std::string &target, MachineFunction &function, const Fields &fields) {
  Prober prober(function);
  const TargetInstrInfo &instrs = *function.getSubtarget().getInstrInfo();
  std::vector<Probe> probes;
  for (unsigned opcode = 0; opcode < instrs.getNumOpcodes(); ++opcode) {
    const MCInstrDesc &desc = instrs.get(opcode);
    UnlistedAccess access = unlistedAccess(target, instrs.getName(opcode).str());
    if (!desc.mayLoad() && !desc.mayStore() && !access.Loads && !access.Stores)
      continue;
    asksAbout(instrs.getName(opcode), noAnswer, [&] {
      probes.push_back(prober.probe(desc));
      probes.back().unlisted = {access.Loads && !desc.mayLoad(), access.Stores && !desc.mayStore()};
      probes.back().fields = &fields;
    });
  }
  return probes;
}

} // namespace memory
