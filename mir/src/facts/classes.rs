//! Register classes, register banks and pressure sets.

use std::sync::OnceLock;

use zerocopy::{FromBytes, Immutable};

use super::blob::{has_bit, set_bits};
use super::{Blob, IdNames, Lists, Names, TargetFacts, id_names, present};
use crate::{LaneMask, PhysReg, RegBankId, RegClassId, RegUnit, SubRegIdx};

#[derive(FromBytes, Immutable)]
#[repr(C)]
struct Class {
    lanes: u64,
    /// The register that bit 0 of the member set stands for.
    first_member: u16,
    flags: u16,
    ts_flags: u16,
    _copy_cost: u16,
    weight: u32,
    weight_limit: u32,
}

const ALLOCATABLE: u16 = 1;
const DISJOINT_SUB_REGS: u16 = 2;
const COVERED_BY_SUB_REGS: u16 = 4;
const DIVERGENT: u16 = 8;

pub(super) struct Tables {
    names: IdNames,
    titles: Names,
    classes: &'static [Class],
    members: Lists<PhysReg>,
    member_sets: Lists<u64>,
    /// Their bits are LLVM's numbers, whose order puts a class before its subclasses.
    subclass_sets: Lists<u64>,
    /// For each class, a class for each subregister index.
    with_sub_reg: Lists<u16>,
    sub_reg_classes: Lists<u16>,
    type_sizes: Lists<u16>,
    bank_names: IdNames,
    bank_classes: Lists<u64>,
    set_names: Names,
    set_limits: &'static [u32],
    class_sets: Lists<u16>,
    unit_weights: &'static [u32],
    unit_sets: Lists<u16>,
    largest_in_set: OnceLock<Vec<Option<RegClassId>>>,
}

impl Tables {
    pub(super) fn new(blob: Blob, built_in: Option<Blob>) -> Self {
        Self {
            names: id_names!(blob, built_in, "class"),
            titles: blob.names("class-titles"),
            classes: blob.table("classes"),
            members: blob.lists("members"),
            member_sets: blob.lists("member-sets"),
            subclass_sets: blob.lists("subclass-sets"),
            with_sub_reg: blob.lists("with-sub-register"),
            sub_reg_classes: blob.lists("sub-register-classes"),
            type_sizes: blob.lists("class-type-sizes"),
            bank_names: id_names!(blob, built_in, "bank"),
            bank_classes: blob.lists("bank-classes"),
            set_names: blob.names("pressure-names"),
            set_limits: blob.table("pressure-limits"),
            class_sets: blob.lists("class-pressure"),
            unit_weights: blob.table("unit-weights"),
            unit_sets: blob.lists("unit-pressure"),
            largest_in_set: OnceLock::new(),
        }
    }

    #[inline]
    fn has_flag(&self, class: RegClassId, flag: u16) -> bool {
        self.classes.get(class.index()).is_some_and(|row| row.flags & flag != 0)
    }
}

impl TargetFacts {
    /// One more than the highest class.
    pub fn class_count(&self) -> usize {
        self.classes.classes.len()
    }

    /// Every class. A class comes before its subclasses.
    pub fn classes(&self) -> impl Iterator<Item = RegClassId> + Clone + use<> {
        self.classes.names.ids().map(|id| RegClassId(id as u16))
    }

    /// LLVM's number for a class, as the flag words of inline assembly hold it.
    pub fn class_number(&self, class: RegClassId) -> usize {
        self.classes.names.number(class.index())
    }

    /// The class that has one of LLVM's numbers.
    #[inline]
    pub fn class_with_number(&self, number: usize) -> Option<RegClassId> {
        self.classes.names.with_number(number).map(|id| RegClassId(id as u16))
    }

    /// A class's name, in lower case.
    #[inline]
    pub fn class_name(&self, class: RegClassId) -> &'static str {
        self.classes.names.get(class.index())
    }

    /// Whether a class has this name.
    #[inline]
    pub(crate) fn class_is_named(&self, class: RegClassId, name: &str) -> bool {
        self.classes.names.is(class.index(), name)
    }

    /// A class's name as TableGen spells it, such as `GPR64sp`. In LLVM this is
    /// `TargetRegisterInfo::getRegClassName`.
    #[doc(alias = "getRegClassName")]
    pub fn class_title(&self, class: RegClassId) -> &'static str {
        self.classes.titles.get(class.index())
    }

    /// Whether a value type of this size is legal in a class, as `i1` is in AMDGPU's classes for lane masks.
    pub fn class_holds_type_of(&self, class: RegClassId, bits: u64) -> bool {
        self.classes.type_sizes.get(class.index()).iter().any(|&size| u64::from(size) == bits)
    }

    /// The class with this name.
    #[inline]
    pub fn find_class(&self, name: &str) -> Option<RegClassId> {
        self.classes.names.find(name).map(|index| RegClassId(index as u16))
    }

    /// Whether a class has a register. In LLVM this is `TargetRegisterClass::contains`.
    #[doc(alias = "contains")]
    #[inline]
    pub fn class_contains(&self, class: RegClassId, reg: PhysReg) -> bool {
        let bit = self.classes.classes.get(class.index()).and_then(|row| reg.0.checked_sub(row.first_member));
        bit.is_some_and(|bit| has_bit(self.classes.member_sets.get(class.index()), bit.into()))
    }

    /// A class's registers, in its default order of allocation.
    #[inline]
    pub fn class_members(&self, class: RegClassId) -> &'static [PhysReg] {
        self.classes.members.get(class.index())
    }

    /// Whether `sub` is `sup` or one of its subclasses. In LLVM this is `TargetRegisterClass::hasSubClassEq`.
    #[doc(alias = "hasSubClassEq")]
    #[inline]
    pub fn is_subclass(&self, sub: RegClassId, sup: RegClassId) -> bool {
        has_bit(self.classes.subclass_sets.get(sup.index()), self.class_number(sub))
    }

    /// A class and its subclasses, largest first.
    pub fn subclasses(&self, class: RegClassId) -> impl Iterator<Item = RegClassId> + use<'_> {
        set_bits(self.classes.subclass_sets.get(class.index()).iter().copied())
            .filter_map(|number| self.class_with_number(number))
    }

    /// The largest class that is a subclass of both. In LLVM this is `getCommonSubClass`.
    #[doc(alias = "getCommonSubClass")]
    #[inline]
    pub fn common_subclass(&self, a: RegClassId, b: RegClassId) -> Option<RegClassId> {
        if a == b {
            return Some(a);
        }
        let sets = &self.classes.subclass_sets;
        let shared = sets.get(a.index()).iter().zip(sets.get(b.index())).map(|(a, b)| a & b);
        self.class_with_number(set_bits(shared).next()?)
    }

    /// The lane mask of a whole register of this class. In LLVM this is `TargetRegisterClass::getLaneMask`.
    #[doc(alias = "getLaneMask")]
    #[inline]
    pub fn class_lane_mask(&self, class: RegClassId) -> LaneMask {
        self.classes.classes.get(class.index()).map_or(LaneMask::ALL, |row| LaneMask(row.lanes))
    }

    /// Whether virtual registers may have this class. In LLVM this is `TargetRegisterClass::isAllocatable`.
    #[doc(alias = "isAllocatable")]
    #[inline]
    pub fn class_is_allocatable(&self, class: RegClassId) -> bool {
        self.classes.has_flag(class, ALLOCATABLE)
    }

    /// Whether its registers have at least two subregisters that do not overlap. In LLVM this is
    /// `HasDisjunctSubRegs`.
    #[doc(alias = "HasDisjunctSubRegs")]
    #[inline]
    pub fn class_has_disjoint_sub_regs(&self, class: RegClassId) -> bool {
        self.classes.has_flag(class, DISJOINT_SUB_REGS)
    }

    /// Whether the subregisters of its registers make up the whole. In LLVM this is `CoveredBySubRegs`.
    #[doc(alias = "CoveredBySubRegs")]
    #[inline]
    pub fn class_is_covered_by_sub_regs(&self, class: RegClassId) -> bool {
        self.classes.has_flag(class, COVERED_BY_SUB_REGS)
    }

    /// Whether its registers hold a value for each lane of a GPU wave. In LLVM this is `isDivergentRegClass`.
    #[doc(alias = "isDivergentRegClass")]
    #[inline]
    pub fn class_is_divergent(&self, class: RegClassId) -> bool {
        self.classes.has_flag(class, DIVERGENT)
    }

    /// The target's own flags for a class, laid out as in LLVM 22's `TSFlags`.
    #[inline]
    pub fn class_ts_flags(&self, class: RegClassId) -> u8 {
        self.classes.classes.get(class.index()).map_or(0, |row| row.ts_flags as u8)
    }

    /// The largest subclass whose registers all have this subregister index. In LLVM this is
    /// `getSubClassWithSubReg`.
    #[doc(alias = "getSubClassWithSubReg")]
    #[inline]
    pub fn subclass_with_sub_reg(&self, class: RegClassId, index: SubRegIdx) -> Option<RegClassId> {
        if !index.is_part() {
            return Some(class);
        }
        present(*self.classes.with_sub_reg.get(class.index()).get(index.index())?).map(RegClassId)
    }

    /// The class of the subregisters that this index names in the class's registers. In LLVM this is
    /// `getSubRegisterClass`.
    #[doc(alias = "getSubRegisterClass")]
    #[inline]
    pub fn sub_reg_class(&self, class: RegClassId, index: SubRegIdx) -> Option<RegClassId> {
        if !index.is_part() {
            return Some(class);
        }
        present(*self.classes.sub_reg_classes.get(class.index()).get(index.index())?).map(RegClassId)
    }

    /// The largest subclass of `outer` whose registers all have their subregister `index` in `inner`. In LLVM
    /// this is `getMatchingSuperRegClass`.
    #[doc(alias = "getMatchingSuperRegClass")]
    pub fn matching_super_class(
        &self,
        outer: RegClassId,
        inner: RegClassId,
        index: SubRegIdx,
    ) -> Option<RegClassId> {
        let fits =
            |&reg: &PhysReg| self.sub_reg(reg, index).is_some_and(|part| self.class_contains(inner, part));
        self.subclasses(outer).find(|&class| {
            self.subclass_with_sub_reg(class, index) == Some(class)
                && (self.sub_reg_class(class, index).is_some_and(|parts| self.is_subclass(parts, inner))
                    || self.class_members(class).iter().all(fits))
        })
    }

    /// Every register bank.
    pub fn banks(&self) -> impl Iterator<Item = RegBankId> + Clone + use<> {
        self.classes.bank_names.ids().map(|id| RegBankId(id as u8))
    }

    /// One more than the highest register bank.
    pub fn bank_count(&self) -> usize {
        self.classes.bank_names.count()
    }

    /// A bank's name, in lower case.
    #[inline]
    pub fn bank_name(&self, bank: RegBankId) -> &'static str {
        self.classes.bank_names.get(bank.index())
    }

    /// The bank with this name.
    #[inline]
    pub fn find_bank(&self, name: &str) -> Option<RegBankId> {
        self.classes.bank_names.find(name).map(|index| RegBankId(index as u8))
    }

    /// Whether a bank holds every register of a class. In LLVM this is `RegisterBank::covers`.
    #[doc(alias = "covers")]
    #[inline]
    pub fn bank_covers(&self, bank: RegBankId, class: RegClassId) -> bool {
        has_bit(self.classes.bank_classes.get(bank.index()), class.index())
    }

    /// How many register units there are. In LLVM this is `getNumRegUnits`.
    #[doc(alias = "getNumRegUnits")]
    pub fn unit_count(&self) -> usize {
        self.classes.unit_weights.len()
    }

    /// How many pressure sets there are.
    pub fn pressure_set_count(&self) -> usize {
        self.classes.set_limits.len()
    }

    /// A pressure set's name.
    pub fn pressure_set_name(&self, set: usize) -> &'static str {
        self.classes.set_names.get(set)
    }

    /// A pressure set's limit, before reserved registers are taken off.
    #[inline]
    pub fn raw_pressure_limit(&self, set: usize) -> u32 {
        self.classes.set_limits.get(set).copied().unwrap_or(0)
    }

    /// The pressure that one register of a class adds to each of its sets. In LLVM this is
    /// `getRegClassWeight`.
    #[doc(alias = "getRegClassWeight")]
    #[inline]
    pub fn class_weight(&self, class: RegClassId) -> u32 {
        self.classes.classes.get(class.index()).map_or(0, |row| row.weight)
    }

    /// The pressure of all the registers of a class together.
    #[inline]
    pub fn class_weight_limit(&self, class: RegClassId) -> u32 {
        self.classes.classes.get(class.index()).map_or(0, |row| row.weight_limit)
    }

    /// The pressure sets that a class counts against, in rising order. In LLVM this is
    /// `getRegClassPressureSets`.
    #[doc(alias = "getRegClassPressureSets")]
    #[inline]
    pub fn class_pressure_sets(&self, class: RegClassId) -> &'static [u16] {
        self.classes.class_sets.get(class.index())
    }

    /// For each pressure set, its class with the highest weight limit; the first such class if several tie.
    pub fn largest_classes_of_pressure_sets(&self) -> &[Option<RegClassId>] {
        self.classes.largest_in_set.get_or_init(|| {
            let mut largest = vec![None; self.pressure_set_count()];
            for class in self.classes() {
                let size = self.class_weight_limit(class);
                for &set in self.class_pressure_sets(class) {
                    if let Some(known) = largest.get_mut(usize::from(set))
                        && known.is_none_or(|other| size > self.class_weight_limit(other))
                    {
                        *known = Some(class);
                    }
                }
            }
            largest
        })
    }

    /// The pressure that a register unit adds to each of its sets. In LLVM this is `getRegUnitWeight`.
    #[doc(alias = "getRegUnitWeight")]
    #[inline]
    pub fn unit_weight(&self, unit: RegUnit) -> u32 {
        self.classes.unit_weights.get(unit.index()).copied().unwrap_or(0)
    }

    /// The pressure sets that a register unit counts against, in rising order. In LLVM this is
    /// `getRegUnitPressureSets`.
    #[doc(alias = "getRegUnitPressureSets")]
    #[inline]
    pub fn unit_pressure_sets(&self, unit: RegUnit) -> &'static [u16] {
        self.classes.unit_sets.get(unit.index())
    }
}
