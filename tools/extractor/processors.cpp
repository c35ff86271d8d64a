// Features, CPUs, and the tables that depend on the hardware mode.
#include "extractor.h"
#include "operand_classes.h"

static std::string featureNames(const MCSubtargetInfo &ST, const FeatureBitArray &Bits, StringRef Separator) {
  std::vector<std::string> Names;
  for (const SubtargetFeatureKV &Feature : ST.getAllProcessorFeatures())
    if (Bits.getAsBitset().test(Feature.Value))
      Names.push_back(Feature.Key);
  return Names.empty() ? "-" : join(Names, Separator);
}

// The public accessors assert on a class that has no alignment.
struct SizeReader : TargetRegisterInfo {
  static constexpr auto Read = &SizeReader::getRegClassInfo;
};

static void writeModeTables(const Mode &TheMode, raw_ostream &Out) {
  Machine M(TheMode);
  const TargetRegisterInfo &TRI = *M.TRI;
  std::map<std::string, std::vector<unsigned>> Sizes;
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    const auto &Info = (TRI.*SizeReader::Read)(*Class);
    Sizes[utostr(Info.RegSize) + " " + utostr(Info.SpillSize) + " " + utostr(Info.SpillAlignment)].push_back(
        Class->getID());
  }
  section(Out, TheMode.Name + " class-sizes", "size, spill size and spill alignment in bits, classes");
  for (const auto &[Size, Classes] : Sizes)
    Out << Size << runs(Classes) << '\n';

  section(Out, TheMode.Name + " never-allocated", "class, the members that its order of allocation leaves out");
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    ArrayRef<MCPhysReg> Order = Class->getRawAllocationOrder(*M.MF);
    std::vector<unsigned> Left;
    for (MCPhysReg Reg : *Class)
      if (Order.size() != Class->getNumRegs() && !is_contained(Order, Reg))
        Left.push_back(Reg);
    if (!Left.empty())
      Out << M.className(Class) << runs(Left) << '\n';
  }

  std::map<unsigned, std::vector<unsigned>> ByNumber;
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    if (int64_t Dwarf = TRI.getDwarfRegNum(Reg, /*isEH=*/true); Dwarf >= 0)
      ByNumber[Dwarf].push_back(Reg);
  section(Out, TheMode.Name + " dwarf", "number in unwind information, the register that it reads back as, its registers");
  for (const auto &[Dwarf, Regs] : ByNumber)
    Out << Dwarf << ' ' << unsigned(TRI.getLLVMRegNum(Dwarf, /*isEH=*/true).value_or(0)) << runs(Regs) << '\n';
}

static void processorsTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  section(Out, "features", "name, the features that it implies");
  for (const SubtargetFeatureKV &Feature : M.ST->getAllProcessorFeatures())
    Out << Feature.Key << ' ' << featureNames(*M.ST, Feature.Implies, ",") << '\n';
  section(Out, "cpus", "name, its features, its features for tuning");
  for (const SubtargetSubTypeKV &Cpu : M.ST->getAllProcessorDescriptions())
    for (StringRef Name : M.cpuNames(Cpu.Key))
      Out << Name << ' ' << featureNames(*M.ST, Cpu.Implies, ",") << ' '
          << featureNames(*M.ST, Cpu.TuneImplies, ",") << '\n';
  section(Out, "modes", "name");
  for (const Mode &TheMode : Spec.Modes)
    Out << TheMode.Name << '\n';
  OperandClasses Classes(Spec);
  for (const auto &[Index, TheMode] : enumerate(Spec.Modes)) {
    section(Out, TheMode.Name + " operand-classes", "the class for each by-mode number of an operand");
    for (const OperandClasses::Row &Row : Classes.ByMode)
      Out << Row[Index] << '\n';
    writeModeTables(TheMode, Out);
  }
}

static Topic ProcessorsTopic("processors", processorsTopic);
