//! `commuteInstruction` by the tables of `facts/<target>/commuting.txt`. An opcode that has no row there is
//! not commuted, unless its target's `rewrite.rs` has code for it.

use rllc_mir::facts::Blob;
use rllc_mir::{Form, Opcode};
use zerocopy::{FromBytes, Immutable};

use crate::common::memory::OperandIdx;
use crate::common::views::Views;

/// In a map, this marks a value of the immediate with which the instruction cannot be commuted.
const FORBIDDEN: i16 = i16::MIN;

/// One way to exchange two inputs. `pack/commuting.rs` writes the fields in this order.
#[derive(Clone, Copy, FromBytes, Immutable)]
#[repr(C)]
pub(crate) struct Swap {
    /// How far the number of the new opcode is from that of the old one.
    distance: i32,
    /// On AMDGPU, a bit for each generation that has the new opcode, from gfx6.
    pub subtargets: u16,
    /// The swap to make instead if both inputs are one register.
    if_equal: u16,
    /// The map that gives the new value of `immediate`.
    map: u16,
    immediate: OperandIdx,
    /// Not 0 if the implicit results may differ afterwards.
    changes_flags: u8,
    inputs: [u8; 2],
    /// Pairs of immediates that move with the inputs.
    with: [[OperandIdx; 2]; 2],
    _padding: [u8; 2],
}

impl Swap {
    pub fn inputs(&self) -> [usize; 2] {
        self.inputs.map(usize::from)
    }
}

/// The swaps of one target.
pub(crate) struct Swaps {
    swaps: &'static [Swap],
    maps: &'static [[i16; 256]],
    by_opcode: &'static [u16],
}

impl Swaps {
    pub fn new(blob: Blob) -> Self {
        Self {
            swaps: blob.table("commuting-swaps"),
            maps: blob.table("commuting-maps"),
            by_opcode: blob.table("commuting-opcodes"),
        }
    }

    /// The swaps of a form's target.
    pub fn of(form: &Form<'_>) -> &'static Self {
        &Views::of(form.function.facts()).swaps
    }

    /// Whether an opcode has a swap.
    pub fn has(&self, opcode: Opcode) -> bool {
        self.by_opcode.get(opcode.index()).is_some_and(|&swap| usize::from(swap) < self.swaps.len())
    }

    /// The swap that LLVM's `findCommutedOpIndices` chooses for a form.
    pub fn find(&self, form: &Form<'_>) -> Option<&'static Swap> {
        let usual = self.swaps.get(usize::from(*self.by_opcode.get(form.opcode.index())?))?;
        let [a, b] = usual.inputs().map(|at| form.operands.get(at).and_then(|operand| operand.reg()));
        match self.swaps.get(usize::from(usual.if_equal)) {
            Some(other) if a == b => Some(other),
            _ => Some(usual),
        }
    }

    /// Makes a swap, whatever kinds of operand the inputs are.
    pub fn apply<'f>(&self, swap: &Swap, form: Form<'f>) -> Option<Form<'f>> {
        if swap.changes_flags != 0 && form.has_live_implicit_def() {
            return None;
        }
        let [first, second] = swap.inputs();
        let mut form = form.swapped(first, second)?;
        for [a, b] in swap.with {
            if let (Some(a), Some(b)) = (a.get(), b.get()) {
                form = form.swapped(a, b)?;
            }
        }
        if let Some(position) = swap.immediate.get() {
            let map = self.maps.get(usize::from(swap.map))?;
            form = form.map_imm(position, |value| {
                // A byte may be written signed.
                let byte = u8::try_from(value).or(i8::try_from(value).map(i8::cast_unsigned)).ok()?;
                let mapped = map[usize::from(byte)];
                (mapped != FORBIDDEN).then_some(mapped.into())
            })?;
        }
        form.opcode = Opcode(form.opcode.0.checked_add_signed(swap.distance)?);
        Some(form)
    }

    /// Commutes a form whose two inputs are registers.
    pub fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let swap = self.find(&form)?;
        for position in swap.inputs() {
            form.operands.get(position)?.reg()?;
        }
        self.apply(swap, form)
    }
}

/// Implements `RewriteHooks` by the tables alone.
macro_rules! commutes_by_table {
    ($target:ty) => {
        impl rllc_mir::RewriteHooks for $target {
            fn commute<'f>(&self, form: rllc_mir::Form<'f>) -> Option<rllc_mir::Form<'f>> {
                $crate::common::commuting::Swaps::of(&form).commute(form)
            }
        }
    };
}
pub(crate) use commutes_by_table;
