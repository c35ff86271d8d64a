//! The one array that holds every register, constant and temporary.

use rustc_hash::FxHashMap;

use super::Bits;

/// A position in [`Slots`]. The bits of a slot above its width are 0.
pub(super) type Slot = u32;

/// The constant 0.
pub(super) const ZERO: Slot = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SlotKind {
    Constant,
    /// It lives within one instruction.
    Temporary,
    /// A flag of the target, with its number.
    Flag(u8),
    Register,
}

/// Where a slot's undefined bits come from. It means nothing while the slot has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin(u32);

impl Origin {
    const CLOBBERED: u32 = 1 << 31;
    /// The register has not been written.
    pub const UNSET: Self = Self(Self::CLOBBERED - 1);
    /// The slot is a constant, so the origin is whatever reads it.
    pub const READER: Self = Self(Self::CLOBBERED - 2);

    /// The micro-operation at a position made them.
    #[inline]
    pub fn at(pc: usize) -> Self {
        Self(pc as u32)
    }

    /// The call at a position has clobbered this very register, in the running function.
    #[inline]
    pub fn clobbered_at(pc: usize) -> Self {
        Self(pc as u32 | Self::CLOBBERED)
    }

    #[inline]
    pub fn is_clobbered(self) -> bool {
        self.0 & Self::CLOBBERED != 0
    }

    /// The origin of a copy that the micro-operation at a position makes.
    #[inline]
    pub fn passed_on(self, pc: usize) -> Self {
        if self == Self::READER { Self::at(pc) } else { Self(self.0 & !Self::CLOBBERED) }
    }

    pub fn pc(self) -> Option<usize> {
        (self != Self::UNSET && self != Self::READER).then_some((self.0 & !Self::CLOBBERED) as usize)
    }
}

pub(super) struct Slots {
    pub values: Vec<Bits>,
    pub origins: Vec<Origin>,
    pub kinds: Vec<SlotKind>,
    constants: FxHashMap<Bits, Slot>,
    temporaries: Vec<Slot>,
}

impl Slots {
    pub fn new() -> Self {
        let (values, origins, kinds) = (Vec::new(), Vec::new(), Vec::new());
        let mut slots =
            Self { values, origins, kinds, constants: FxHashMap::default(), temporaries: Vec::new() };
        slots.constant(Bits::default());
        slots
    }

    /// The slot that [`add`](Self::add) gives next.
    pub fn end(&self) -> Slot {
        self.values.len() as Slot
    }

    pub fn add(&mut self, kind: SlotKind, bits: Bits) -> Slot {
        self.values.push(bits);
        self.origins.push(if kind == SlotKind::Constant { Origin::READER } else { Origin::UNSET });
        self.kinds.push(kind);
        self.end() - 1
    }

    pub fn constant(&mut self, bits: Bits) -> Slot {
        if let Some(&slot) = self.constants.get(&bits) {
            return slot;
        }
        self.constants.insert(bits, self.end());
        self.add(SlotKind::Constant, bits)
    }

    /// The temporary of a number. Every instruction numbers its own from 0.
    pub fn temporary(&mut self, number: usize) -> Slot {
        while self.temporaries.len() <= number {
            let slot = self.add(SlotKind::Temporary, Bits::default());
            self.temporaries.push(slot);
        }
        self.temporaries[number]
    }

    pub fn kind(&self, slot: Slot) -> SlotKind {
        self.kinds[slot as usize]
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Bits {
        self.values[slot as usize]
    }

    #[inline]
    pub fn origin(&self, slot: Slot) -> Origin {
        self.origins[slot as usize]
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, bits: Bits, origin: Origin) {
        self.values[slot as usize] = bits;
        self.origins[slot as usize] = origin;
    }
}
