// Registers, their units and parts, sub-register indices and register masks.
#include "extractor.h"
#include <set>

// Shortens a tuple such as v4_v5_v6_v7 to v4..7.
static std::string shortName(const std::string &Name) {
  SmallVector<StringRef> Parts;
  StringRef(Name).split(Parts, '_');
  StringRef Stem = Parts[0].rtrim("0123456789");
  unsigned First;
  if (Parts.size() < 2 || Parts[0].drop_front(Stem.size()).getAsInteger(10, First))
    return Name;
  for (unsigned Step = 0; Step < Parts.size(); ++Step)
    if (Parts[Step] != Stem.str() + utostr(First + Step))
      return Name;
  return Parts[0].str() + ".." + utostr(First + Parts.size() - 1);
}

static std::map<unsigned, MCRegister> partsOf(const TargetRegisterInfo &TRI, MCRegister Reg) {
  std::map<unsigned, MCRegister> Parts;
  for (MCSubRegIndexIterator Part(Reg, &TRI); Part.isValid(); ++Part)
    Parts[Part.getSubRegIndex()] = Part.getSubReg();
  return Parts;
}

static void writeRegisters(const Machine &M, raw_ostream &Out) {
  const TargetRegisterInfo &TRI = *M.TRI;
  SharedRows PartLists, UnitLists;
  std::string Rows = "noreg 0 - - " + utostr(PartLists.number("")) + " " + utostr(UnitLists.number("")) + " 0\n";
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    std::string Parts, Units, Flags;
    for (auto [Index, Part] : partsOf(TRI, Reg))
      Parts += " " + utostr(Index) + ":" + itostr(int(unsigned(Part)) - int(Reg));
    std::map<unsigned, uint64_t> Lanes;
    for (MCRegUnitMaskIterator Unit(Reg, &TRI); Unit.isValid(); ++Unit)
      Lanes[unsigned((*Unit).first)] = (*Unit).second.getAsInteger();
    unsigned FirstUnit = Lanes.begin()->first;
    for (auto [Unit, Mask] : Lanes)
      Units += " " + utostr(Unit - FirstUnit) + ":" + hex(Mask);
    Flags += TRI.isConstantPhysReg(Reg) ? "c" : "";
    Flags += TRI.isInAllocatableClass(Reg) ? "a" : "";
    Flags += versions::isArtificial(TRI, Reg) ? "x" : "";
    bool InClass = any_of(TRI.regclasses(), [&](const TargetRegisterClass *Class) { return Class->contains(Reg); });
    Rows += shortName(M.regName(Reg)) + " " + utostr(TRI.getEncodingValue(Reg)) + " " +
            (Flags.empty() ? "-" : Flags) + " " +
            (InClass ? utostr(TRI.getMinimalPhysRegClass(Reg)->getID()) : "-") + " " +
            utostr(PartLists.number(Parts)) + " " + utostr(UnitLists.number(Units)) + " " + utostr(FirstUnit) + "\n";
  }
  section(Out, "parts", "number, then for each part its index and its distance from the register");
  PartLists.print(Out);
  section(Out, "units", "number, then for each unit its distance from the first and its lanes");
  UnitLists.print(Out);
  section(Out, "registers",
          "name (r4..6 is r4_r5_r6), encoding, flags (constant, allocatable, x for artificial), smallest class, "
          "parts, units, first unit");
  Out << Rows;
}

// LLVM's own table of compositions has arbitrary entries for pairs that no register has.
static std::map<unsigned, std::set<unsigned>> nestedIndices(const TargetRegisterInfo &TRI) {
  std::map<unsigned, std::set<unsigned>> Nested;
  std::set<std::vector<unsigned>> Seen;
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    std::vector<unsigned> Indices;
    for (MCSubRegIndexIterator Part(Reg, &TRI); Part.isValid(); ++Part)
      Indices.push_back(Part.getSubRegIndex());
    if (Seen.insert(Indices).second)
      for (auto [Outer, Part] : partsOf(TRI, Reg))
        for (auto [Inner, Unused] : partsOf(TRI, Part))
          Nested[Outer].insert(Inner);
  }
  return Nested;
}

static void writeIndices(const TargetRegisterInfo &TRI, raw_ostream &Out) {
  auto Nested = nestedIndices(TRI);
  section(Out, "indices", "name, lanes, offset, size (65535 if not fixed), then inner:result for each composition");
  Out << "- " << hex(LaneBitmask::getAll().getAsInteger()) << " 0 65535\n";
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index) {
    Out << TRI.getSubRegIndexName(Index) << ' ' << hex(TRI.getSubRegIndexLaneMask(Index).getAsInteger()) << ' '
        << TRI.getSubRegIdxOffset(Index) << ' ' << TRI.getSubRegIdxSize(Index);
    for (unsigned Inner : Nested[Index])
      if (unsigned Result = TRI.composeSubRegIndices(Index, Inner))
        Out << ' ' << Inner << ':' << Result;
    Out << '\n';
  }
}

static void writeMasks(const TargetRegisterInfo &TRI, raw_ostream &Out) {
  section(Out, "masks", "name, preserved registers");
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    std::vector<unsigned> Preserved;
    for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg)
      if (Mask[Reg / 32] >> Reg % 32 & 1)
        Preserved.push_back(Reg);
    Out << StringRef(Name).lower() << runs(Preserved) << '\n';
  }
}

static void registersTopic(const TargetSpec &Spec, raw_ostream &Out) {
  Machine M(Spec.Modes[0]);
  writeIndices(*M.TRI, Out);
  writeRegisters(M, Out);
  writeMasks(*M.TRI, Out);
}

static Topic RegistersTopic("registers", registersTopic);
