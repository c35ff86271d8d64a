//! Physical registers, register units, subregister indices and regmasks.

use zerocopy::{FromBytes, Immutable};

use super::{Blob, IdNames, Lists, TargetFacts, id_names, present};
use crate::{LaneMask, PhysReg, RegClassId, RegMaskId, RegUnit, SubRegIdx};

/// A register's row. Its subregisters and units are stored as differences from its own numbers, so that
/// similar registers share their lists.
#[derive(FromBytes, Immutable)]
#[repr(C)]
struct Register {
    sub_reg_list: u16,
    unit_list: u16,
    first_unit: u16,
    encoding: u16,
    minimal_class: u16,
    flags: u16,
}

const CONSTANT: u16 = 1;
const ALLOCATABLE: u16 = 2;
const ARTIFICIAL: u16 = 4;

#[derive(FromBytes, Immutable)]
#[repr(C)]
struct SubRegister {
    index: SubRegIdx,
    distance: u16,
}

#[derive(FromBytes, Immutable)]
#[repr(C)]
struct Unit {
    lanes: u64,
    distance: u64,
}

#[derive(FromBytes, Immutable)]
#[repr(C)]
struct SubRegIndex {
    lanes: u64,
    offset: u32,
    size: u32,
}

pub(super) struct Tables {
    names: IdNames,
    registers: &'static [Register],
    /// Sorted by index.
    sub_regs: Lists<SubRegister>,
    /// Sorted by distance.
    units: Lists<Unit>,
    /// For each unit, the registers that have it.
    unit_owners: Lists<PhysReg>,
    index_names: IdNames,
    indices: &'static [SubRegIndex],
    /// For each outer index, sorted pairs of an inner index and the result.
    compositions: Lists<[SubRegIdx; 2]>,
    mask_names: IdNames,
    masks: Lists<u32>,
}

impl Tables {
    pub(super) fn new(blob: Blob, built_in: Option<Blob>) -> Self {
        Self {
            names: id_names!(blob, built_in, "register"),
            registers: blob.table("registers"),
            sub_regs: blob.lists("sub-registers"),
            units: blob.lists("units"),
            unit_owners: blob.lists("unit-owners"),
            index_names: id_names!(blob, built_in, "index"),
            indices: blob.table("indices"),
            compositions: blob.lists("compositions"),
            mask_names: id_names!(blob, built_in, "mask"),
            masks: blob.lists("masks"),
        }
    }

    #[inline]
    fn units(&self, reg: PhysReg) -> (u16, &'static [Unit]) {
        let Some(row) = self.registers.get(reg.index()) else { return (0, &[]) };
        (row.first_unit, self.units.get(row.unit_list.into()))
    }

    #[inline]
    fn sub_regs(&self, reg: PhysReg) -> &'static [SubRegister] {
        self.registers.get(reg.index()).map_or(&[], |row| self.sub_regs.get(row.sub_reg_list.into()))
    }

    #[inline]
    fn has_flag(&self, reg: PhysReg, flag: u16) -> bool {
        self.registers.get(reg.index()).is_some_and(|row| row.flags & flag != 0)
    }
}

/// Whether a register's bit is set in the words of a regmask, so that a call preserves it.
#[inline]
#[doc(hidden)]
pub fn mask_has(words: &[u32], reg: PhysReg) -> bool {
    words.get(reg.index() / 32).is_some_and(|word| word >> (reg.index() % 32) & 1 != 0)
}

impl TargetFacts {
    /// One more than the highest register.
    pub fn reg_count(&self) -> usize {
        self.registers.registers.len()
    }

    /// Every register but `$noreg`, in LLVM's order.
    pub fn regs(&self) -> impl Iterator<Item = PhysReg> + Clone + use<> {
        self.registers.names.ids().skip(1).map(|id| PhysReg(id as u16))
    }

    /// LLVM's number for a register, by which it sorts live-ins.
    #[inline]
    pub fn reg_number(&self, reg: PhysReg) -> usize {
        self.registers.names.number(reg.index())
    }

    /// The registers that LLVM reserves in an empty function, for the target's first mode.
    pub fn plainly_reserved_regs(&self) -> &'static [PhysReg] {
        self.blob.table("reserved")
    }

    /// Those of them that the built-in facts lack, and that overlap no built-in register. No hook knows these.
    pub fn added_reserved_regs(&self) -> impl Iterator<Item = PhysReg> {
        let is_added = |reg: &PhysReg| self.registers.names.is_added(reg.index());
        let listed = if self.other_llvm().is_some() { self.plainly_reserved_regs() } else { &[] };
        listed
            .iter()
            .copied()
            .filter(is_added)
            .filter(move |&reg| self.aliases(reg).all(|alias| is_added(&alias)))
    }

    /// A register's name, in lower case and without `$`.
    #[inline]
    pub fn reg_name(&self, reg: PhysReg) -> &'static str {
        self.registers.names.get(reg.index())
    }

    /// The register with this name; `noreg` is one.
    #[inline]
    pub fn find_reg(&self, name: &str) -> Option<PhysReg> {
        self.registers.names.find(name).map(|index| PhysReg(index as u16))
    }

    /// The number that stands for a register in machine code. In LLVM this is `getEncodingValue`.
    #[doc(alias = "getEncodingValue")]
    #[inline]
    pub fn reg_encoding(&self, reg: PhysReg) -> u16 {
        self.registers.registers.get(reg.index()).map_or(0, |row| row.encoding)
    }

    /// Whether the register always reads the same, as a zero register does. In LLVM this is
    /// `TargetRegisterInfo::isConstantPhysReg`.
    #[doc(alias = "isConstantPhysReg")]
    #[inline]
    pub fn reg_is_constant(&self, reg: PhysReg) -> bool {
        self.registers.has_flag(reg, CONSTANT)
    }

    /// Whether some allocatable class has the register. It may still be reserved. In LLVM this is
    /// `isInAllocatableClass`.
    #[doc(alias = "isInAllocatableClass")]
    #[inline]
    pub fn reg_in_allocatable_class(&self, reg: PhysReg) -> bool {
        self.registers.has_flag(reg, ALLOCATABLE)
    }

    /// Whether the register only stands for bits that no instruction can name. In LLVM this is
    /// `isArtificial`.
    #[doc(alias = "isArtificial")]
    #[inline]
    pub fn reg_is_artificial(&self, reg: PhysReg) -> bool {
        self.registers.has_flag(reg, ARTIFICIAL)
    }

    /// The smallest class that has the register. In LLVM this is `getMinimalPhysRegClass`.
    #[doc(alias = "getMinimalPhysRegClass")]
    #[inline]
    pub fn minimal_class(&self, reg: PhysReg) -> Option<RegClassId> {
        present(self.registers.registers.get(reg.index())?.minimal_class).map(RegClassId)
    }

    /// The register units of a register, in rising order. In LLVM this is `MCRegisterInfo::regunits`.
    #[doc(alias = "regunits")]
    #[inline]
    pub fn reg_units(&self, reg: PhysReg) -> impl ExactSizeIterator<Item = RegUnit> + Clone + use<> {
        self.reg_units_with_lanes(reg).map(|(unit, _)| unit)
    }

    /// The register units of a register, each with the lane mask that it covers. In LLVM this is
    /// `MCRegUnitMaskIterator`.
    #[doc(alias = "MCRegUnitMaskIterator")]
    #[inline]
    pub fn reg_units_with_lanes(
        &self,
        reg: PhysReg,
    ) -> impl ExactSizeIterator<Item = (RegUnit, LaneMask)> + Clone + use<> {
        let (first, units) = self.registers.units(reg);
        units
            .iter()
            .map(move |unit| (RegUnit(first.wrapping_add(unit.distance as u16)), LaneMask(unit.lanes)))
    }

    /// The registers that have a unit, in rising order.
    #[inline]
    pub fn unit_regs(&self, unit: RegUnit) -> &'static [PhysReg] {
        self.registers.unit_owners.get(unit.index())
    }

    /// Whether two registers share a register unit. `$noreg` overlaps nothing. In LLVM this is `regsOverlap`.
    #[doc(alias = "regsOverlap")]
    #[inline]
    pub fn regs_overlap(&self, a: PhysReg, b: PhysReg) -> bool {
        let ((first_a, mut units_a), (first_b, mut units_b)) =
            (self.registers.units(a), self.registers.units(b));
        while let ([unit_a, rest_a @ ..], [unit_b, rest_b @ ..]) = (units_a, units_b) {
            match (unit_a.distance.wrapping_add(first_a.into()))
                .cmp(&unit_b.distance.wrapping_add(first_b.into()))
            {
                std::cmp::Ordering::Equal => return true,
                std::cmp::Ordering::Less => units_a = rest_a,
                std::cmp::Ordering::Greater => units_b = rest_b,
            }
        }
        false
    }

    /// The subregister that an index names; index 0 names the whole register. In LLVM this is `getSubReg`.
    #[doc(alias = "getSubReg")]
    #[inline]
    pub fn sub_reg(&self, reg: PhysReg, index: SubRegIdx) -> Option<PhysReg> {
        if !index.is_part() {
            return Some(reg);
        }
        let parts = self.registers.sub_regs(reg);
        let found = parts.binary_search_by_key(&index, |part| part.index).ok()?;
        Some(PhysReg(reg.0.wrapping_add(parts[found].distance)))
    }

    /// Every subregister of a register, with its subregister index. In LLVM this is `MCSubRegIndexIterator`.
    #[doc(alias = "MCSubRegIndexIterator")]
    #[inline]
    pub fn indexed_sub_regs(
        &self,
        reg: PhysReg,
    ) -> impl Iterator<Item = (SubRegIdx, PhysReg)> + Clone + use<> {
        self.registers
            .sub_regs(reg)
            .iter()
            .map(move |part| (part.index, PhysReg(reg.0.wrapping_add(part.distance))))
    }

    /// Every subregister of a register, at any depth, without the register itself.
    #[inline]
    pub fn sub_regs(&self, reg: PhysReg) -> impl Iterator<Item = PhysReg> + Clone + use<> {
        self.indexed_sub_regs(reg).map(|(_, part)| part)
    }

    /// The subregister index of `inner` in `outer`. In LLVM this is `getSubRegIndex`.
    #[doc(alias = "getSubRegIndex")]
    #[inline]
    pub fn sub_reg_index(&self, outer: PhysReg, inner: PhysReg) -> Option<SubRegIdx> {
        let distance = inner.0.wrapping_sub(outer.0);
        self.registers.sub_regs(outer).iter().find(|part| part.distance == distance).map(|part| part.index)
    }

    /// Whether `inner` is a subregister of `outer`, and not `outer` itself. In LLVM this is `isSubRegister`.
    #[doc(alias = "isSubRegister")]
    #[inline]
    pub fn is_sub_reg(&self, outer: PhysReg, inner: PhysReg) -> bool {
        self.sub_reg_index(outer, inner).is_some()
    }

    /// Every super-register of a register, without the register itself. In LLVM this is
    /// `MCRegisterInfo::superregs`.
    #[doc(alias = "superregs")]
    pub fn super_regs(&self, reg: PhysReg) -> impl Iterator<Item = PhysReg> + Clone + use<'_> {
        let candidates = self.reg_units(reg).next().map_or(&[][..], |unit| self.unit_regs(unit));
        candidates.iter().copied().filter(move |&outer| self.is_sub_reg(outer, reg))
    }

    /// Every register that overlaps this one, itself included, once each. In LLVM this is
    /// `MCRegAliasIterator`.
    #[doc(alias = "MCRegAliasIterator")]
    pub fn aliases(&self, reg: PhysReg) -> impl Iterator<Item = PhysReg> + Clone + use<> {
        let mut aliases: Vec<PhysReg> =
            self.reg_units(reg).flat_map(|unit| self.unit_regs(unit)).copied().collect();
        aliases.sort_unstable();
        aliases.dedup();
        aliases.into_iter()
    }

    /// Every subregister index but index 0.
    pub fn sub_reg_indices(&self) -> impl Iterator<Item = SubRegIdx> + Clone + use<> {
        self.registers.index_names.ids().skip(1).map(|id| SubRegIdx(id as u16))
    }

    /// LLVM's number for a subregister index, which an immediate may hold.
    pub fn sub_reg_index_number(&self, index: SubRegIdx) -> usize {
        self.registers.index_names.number(index.index())
    }

    /// The subregister index that has one of LLVM's numbers.
    pub fn sub_reg_index_with_number(&self, number: usize) -> Option<SubRegIdx> {
        self.registers.index_names.with_number(number).map(|id| SubRegIdx(id as u16))
    }

    /// One more than the highest subregister index.
    pub fn sub_reg_index_count(&self) -> usize {
        self.registers.indices.len()
    }

    /// A subregister index's name.
    #[inline]
    pub fn sub_reg_index_name(&self, index: SubRegIdx) -> &'static str {
        self.registers.index_names.get(index.index())
    }

    /// The subregister index with this name.
    #[inline]
    pub fn find_sub_reg_index(&self, name: &str) -> Option<SubRegIdx> {
        self.registers.index_names.find(name).map(|index| SubRegIdx(index as u16))
    }

    /// The lane mask of a subregister index. Index 0 covers all lanes. In LLVM this is
    /// `getSubRegIndexLaneMask`.
    #[doc(alias = "getSubRegIndexLaneMask")]
    #[inline]
    pub fn sub_reg_lane_mask(&self, index: SubRegIdx) -> LaneMask {
        self.registers.indices.get(index.index()).map_or(LaneMask::ALL, |row| LaneMask(row.lanes))
    }

    /// The bit at which a subregister starts, if it is one run of bits at a fixed place. In LLVM this is
    /// `getSubRegIdxOffset`.
    #[doc(alias = "getSubRegIdxOffset")]
    pub fn sub_reg_offset(&self, index: SubRegIdx) -> Option<u32> {
        present(self.registers.indices.get(index.index())?.offset as u16).map(u32::from)
    }

    /// How many bits a subregister has, if that is fixed. In LLVM this is `getSubRegIdxSize`.
    #[doc(alias = "getSubRegIdxSize")]
    pub fn sub_reg_size(&self, index: SubRegIdx) -> Option<u32> {
        present(self.registers.indices.get(index.index())?.size as u16).map(u32::from)
    }

    /// The index of subregister `inner` of subregister `outer`, if some register has one. In LLVM this is
    /// `composeSubRegIndices`.
    #[doc(alias = "composeSubRegIndices")]
    #[inline]
    pub fn compose_sub_regs(&self, outer: SubRegIdx, inner: SubRegIdx) -> Option<SubRegIdx> {
        if !outer.is_part() || !inner.is_part() {
            return Some(outer.max(inner));
        }
        let pairs = self.registers.compositions.get(outer.index());
        pairs.binary_search_by_key(&inner, |pair| pair[0]).ok().map(|found| pairs[found][1])
    }

    /// The name of every regmask.
    pub fn mask_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.registers.mask_names.iter()
    }

    /// One more than the highest id of a named regmask.
    pub fn mask_count(&self) -> usize {
        self.registers.mask_names.count()
    }

    /// A regmask's name, in lower case.
    #[inline]
    pub fn mask_name(&self, mask: RegMaskId) -> &'static str {
        self.registers.mask_names.get(mask.index())
    }

    /// The regmask with this name.
    #[inline]
    pub fn find_mask(&self, name: &str) -> Option<RegMaskId> {
        self.registers.mask_names.find(name).map(|index| RegMaskId(index as u16))
    }

    /// A bit for each register, which is on if a call with this regmask preserves it.
    #[inline]
    pub fn mask_words(&self, mask: RegMaskId) -> &'static [u32] {
        self.registers.masks.get(mask.index())
    }
}
