// Register classes, register banks and pressure sets.
#include "extractor.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include <set>

static std::string pressureSets(const int *Sets) {
  std::vector<unsigned> Numbers;
  for (; *Sets != -1; ++Sets)
    Numbers.push_back(*Sets);
  sort(Numbers);
  return runs(Numbers);
}

static std::string classesWhere(const TargetRegisterInfo &TRI, function_ref<bool(const TargetRegisterClass *)> Holds) {
  std::vector<unsigned> Numbers;
  for (const TargetRegisterClass *Class : TRI.regclasses())
    if (Holds(Class))
      Numbers.push_back(Class->getID());
  return runs(Numbers);
}

// A class for each sub-register index, as pairs of a class and the set of indices that give it.
static std::string classByIndex(const TargetRegisterInfo &TRI, SharedRows &Sets,
                                function_ref<const TargetRegisterClass *(unsigned)> Ask) {
  std::map<unsigned, std::vector<unsigned>> Indices;
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    if (const TargetRegisterClass *Class = Ask(Index))
      Indices[Class->getID()].push_back(Index);
  std::string Pairs;
  for (const auto &[Class, Set] : Indices)
    Pairs += (Pairs.empty() ? "" : ",") + utostr(Class) + ":" + utostr(Sets.number(runs(Set)));
  return Pairs.empty() ? "-" : Pairs;
}

static std::string classRow(const Machine &M, const TargetRegisterClass *Class, SharedRows &Sets) {
  const TargetRegisterInfo &TRI = *M.TRI;
  std::string Flags;
  Flags += Class->isAllocatable() ? "a" : "";
  Flags += Class->HasDisjunctSubRegs ? "d" : "";
  Flags += Class->CoveredBySubRegs ? "c" : "";
  Flags += TRI.isDivergentRegClass(Class) ? "v" : "";
  const RegClassWeight &Weight = TRI.getRegClassWeight(Class);
  auto Set = [&](const std::string &Row) { return utostr(Sets.number(Row)); };
  return join(
      std::vector<std::string>{
          M.className(Class), Flags.empty() ? "-" : Flags, hex(Class->getLaneMask().getAsInteger()),
          utostr(Class->TSFlags), utostr(uint8_t(Class->getCopyCost())), utostr(Weight.RegWeight), utostr(Weight.WeightLimit),
          Set(pressureSets(TRI.getRegClassPressureSets(Class))),
          Set(runs(std::vector<unsigned>(Class->begin(), Class->end()))),
          Set(classesWhere(TRI, [&](const TargetRegisterClass *Other) { return Class->hasSubClassEq(Other); })),
          classByIndex(TRI, Sets, [&](unsigned Index) { return TRI.getSubClassWithSubReg(Class, Index); }),
          classByIndex(TRI, Sets, [&](unsigned Index) { return TRI.getSubRegisterClass(Class, Index); })},
      " ");
}

static void classesTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  const TargetRegisterInfo &TRI = *M.TRI;
  SharedRows Sets;
  section(Out, "classes",
          "name, flags (allocatable, disjoint parts, covered by parts, v for divergent), lanes, TSFlags, copy cost, "
          "weight, weight limit; the sets of its pressure sets, members and subclasses; class:set of indices for "
          "the subclass with that part, and for the class of that part");
  for (const TargetRegisterClass *Class : TRI.regclasses())
    Out << classRow(M, Class, Sets) << '\n';

  section(Out, "titles", "each class's name as the comments of inline assembly spell it");
  for (const TargetRegisterClass *Class : TRI.regclasses())
    Out << TRI.getRegClassName(Class) << '\n';

  section(Out, "type-sizes", "each class's name, and the sizes in bits of the types that are legal in it in any mode");
  std::vector<std::set<unsigned>> Sizes(TRI.getNumRegClasses());
  for (const auto &Mode : Spec.Modes) {
    Machine InMode(Mode);
    for (const TargetRegisterClass *Class : InMode.TRI->regclasses())
      for (auto Type = InMode.TRI->legalclasstypes_begin(*Class); *Type != MVT::Other; ++Type)
        if (MVT Legal(*Type); Legal.isInteger() || Legal.isFloatingPoint())
          Sizes[Class->getID()].insert(Legal.getSizeInBits().getKnownMinValue());
  }
  for (const TargetRegisterClass *Class : TRI.regclasses()) {
    const std::set<unsigned> &Bits = Sizes[Class->getID()];
    Out << M.className(Class) << runs(std::vector<unsigned>(Bits.begin(), Bits.end())) << '\n';
  }

  section(Out, "banks", "name, classes");
  if (const RegisterBankInfo *Banks = M.ST->getRegBankInfo())
    for (unsigned Number = 0; Number < Banks->getNumRegBanks(); ++Number) {
      const RegisterBank &Bank = Banks->getRegBank(Number);
      Out << StringRef(Bank.getName()).lower()
          << classesWhere(TRI, [&](const TargetRegisterClass *Class) { return Bank.covers(*Class); }) << '\n';
    }

  section(Out, "pressure-sets", "name, limit");
  for (unsigned Set = 0; Set < TRI.getNumRegPressureSets(); ++Set)
    Out << TRI.getRegPressureSetName(Set) << ' ' << TRI.getRegPressureSetLimit(*M.MF, Set) << '\n';

  section(Out, "units", "weight, the set of its pressure sets");
  for (unsigned Number = 0; Number < TRI.getNumRegUnits(); ++Number) {
    auto Unit = static_cast<MCRegUnit>(Number);
    Out << TRI.getRegUnitWeight(Unit) << ' ' << Sets.number(pressureSets(TRI.getRegUnitPressureSets(Unit))) << '\n';
  }

  section(Out, "sets", "number, members");
  Sets.print(Out);
}

static Topic ClassesTopic("classes", classesTopic);
