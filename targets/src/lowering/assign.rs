//! Handing out registers and stack slots in order. In LLVM this is `CCState`.

use rllc_mir::{LowLevelType, PhysReg};

use super::{Assignment, Extension, Location, Passing, Pieces};

#[derive(Default)]
#[doc(alias = "CCState")]
pub(crate) struct Assigner(pub Assignment);

impl Assigner {
    /// Positions in [`Assignment::registers_used`].
    pub const INTEGERS: usize = 0;
    pub const FLOATS: usize = 1;

    /// The next `count` registers of a kind, if that many are left. Each width of a kind has its own list.
    pub fn registers(&mut self, kind: usize, list: &[PhysReg], count: usize) -> Option<Vec<Location>> {
        let used = &mut self.0.registers_used[kind];
        let taken = list.get(*used..*used + count)?;
        *used += count;
        Some(taken.iter().map(|&reg| Location::Register(reg)).collect())
    }

    pub fn register(&mut self, kind: usize, list: &[PhysReg]) -> Option<Location> {
        self.registers(kind, list, 1)?.pop()
    }

    /// Leaves out an integer register, if the next one has an odd position.
    pub fn align_integers(&mut self) {
        let used = &mut self.0.registers_used[Self::INTEGERS];
        *used = used.next_multiple_of(2);
    }

    /// The offset of a new slot. The sizes of the IR's types cannot add up to 2⁶⁴ in a function that llc compiles.
    pub fn slot(&mut self, bytes: u64, alignment: u64) -> u64 {
        let offset = self.0.stack_bytes.checked_next_multiple_of(alignment.max(1)).unwrap_or(u64::MAX);
        self.0.stack_bytes = offset.saturating_add(bytes);
        offset
    }

    /// The next register, or else a slot that is aligned to its size.
    pub fn register_or_slot(&mut self, kind: usize, list: &[PhysReg], slot_bytes: u64) -> Location {
        self.register(kind, list).unwrap_or_else(|| Location::Stack(self.slot(slot_bytes, slot_bytes)))
    }

    pub fn push(&mut self, passing: Passing) {
        self.0.leaves.push(passing);
    }

    /// The places of a result, unless some part of it has found no register.
    pub fn in_registers(self) -> Option<Vec<Passing>> {
        let are_direct = self.0.leaves.iter().all(|passing| matches!(passing, Passing::Direct(..)));
        (self.0.stack_bytes == 0 && are_direct).then_some(self.0.leaves)
    }
}

/// An integer or a pointer as one piece of at least `least` bits, or as words. As in SelectionDAG, its width is
/// first rounded up to a power of two.
pub(crate) fn integer_pieces(ty: LowLevelType, extension: Extension, least: u64, word: u64) -> Pieces {
    if ty.is_pointer() && (least..=word).contains(&ty.bits()) {
        return Pieces::whole(ty);
    }
    let bits = ty.bits().next_power_of_two().max(least).min(word);
    Pieces::new(LowLevelType::scalar(bits as u32), ty.bits().div_ceil(bits) as usize, extension)
}
