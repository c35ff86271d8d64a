//! Which bits of which slots a register is.

use std::rc::Rc;

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{MachineFunction, PhysReg, RegClassId, SubRegIdx, VReg};
use rllc_targets::semantics::{Abi, Initial, RegisterSpan, mask};
use rustc_hash::FxHashMap;

use super::Bits;
use super::image::THREAD_POINTER;
use super::slots::{Origin, Slot, SlotKind, Slots, ZERO};

/// The widest virtual register that gets slots.
const MAX_VREG_BITS: u64 = 4096;

/// The part of a register that lies in one slot. It has no bits if the slot only belongs to the same
/// architectural register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub slot: Slot,
    pub slot_width: u32,
    /// The first bit in the slot.
    pub offset: u32,
    pub width: u32,
    /// The first bit in the register.
    pub position: u32,
}

/// A register's pieces. Those of a virtual register count their slots from its first.
pub(super) type Pieces = Rc<[Piece]>;

/// A slot, and the bits of an architectural register that it holds.
#[derive(Clone, Copy)]
struct Cell {
    slot: Slot,
    start: u32,
    width: u32,
}

/// A slot of a physical register.
pub(super) struct PhysicalSlot {
    pub slot: Slot,
    pub root: PhysReg,
    /// The root and its subregisters, each with the bits of the slot that it covers.
    pub parts: Vec<(PhysReg, u128)>,
    initial: Bits,
}

/// Physical registers get their slots when they are first mentioned, so a call clobbers only those in use.
pub(super) struct Registers<'f> {
    subtarget: &'f Subtarget,
    abi: Abi,
    pub physical: Vec<PhysicalSlot>,
    cells: FxHashMap<PhysReg, Vec<Cell>>,
    pieces: FxHashMap<PhysReg, Pieces>,
    shapes: FxHashMap<(Option<RegClassId>, u64, SubRegIdx), Option<Pieces>>,
    flag_count: u8,
}

impl<'f> Registers<'f> {
    pub fn new(subtarget: &'f Subtarget, abi: Abi) -> Self {
        let (cells, pieces, shapes) = Default::default();
        Self { subtarget, abi, physical: Vec::new(), cells, pieces, shapes, flag_count: 0 }
    }

    /// Gives every physical register the value that it has when a run starts.
    pub fn reset(&self, slots: &mut Slots) {
        for physical in &self.physical {
            slots.set(physical.slot, physical.initial, Origin::UNSET);
        }
    }

    pub fn of_physical(&mut self, reg: PhysReg, slots: &mut Slots) -> Pieces {
        if let Some(pieces) = self.pieces.get(&reg) {
            return pieces.clone();
        }
        let mut pieces = Vec::new();
        for span in self.abi.spans(self.subtarget, reg) {
            if !self.cells.contains_key(&span.root) {
                let cells = self.allocate(span, slots);
                self.cells.insert(span.root, cells);
            }
            add_pieces(&mut pieces, &self.cells[&span.root], span.offset, span.width);
        }
        self.pieces.entry(reg).or_insert(pieces.into()).clone()
    }

    fn allocate(
        &mut self,
        RegisterSpan { root, root_width, .. }: RegisterSpan,
        slots: &mut Slots,
    ) -> Vec<Cell> {
        let facts = self.subtarget.facts();
        let is_zero = self.abi.zero_registers.contains(&root);
        let flags = self.abi.flags.iter().find(|flags| flags.0 == root).map(|flags| flags.1);
        let initial = self.abi.initial.iter().find(|initial| facts.regs_overlap(initial.0, root));
        let initial = initial.map(|initial| match initial.1 {
            Initial::Value(value) => value,
            Initial::ThreadPointer => THREAD_POINTER,
        });
        let parts: Vec<(PhysReg, RegisterSpan)> = std::iter::once(root)
            .chain(facts.sub_regs(root))
            .map(|part| (part, self.abi.spans(self.subtarget, part)[0]))
            .filter(|(_, span)| span.root == root)
            .collect();

        let mut cells = Vec::new();
        let mut start = 0;
        while start < root_width {
            let next_flag =
                flags.map(|flags| flags.iter().copied().find(|&bit| bit >= start).unwrap_or(root_width));
            let is_flag = next_flag == Some(start);
            let width = if is_flag { 1 } else { (next_flag.unwrap_or(root_width) - start).min(128) };
            let mut cell = Cell { slot: ZERO, start, width };
            if !is_zero && (is_flag || flags.is_none()) {
                let kind = if is_flag && self.flag_count < 64 {
                    SlotKind::Flag(self.flag_count)
                } else {
                    SlotKind::Register
                };
                self.flag_count += u8::from(kind != SlotKind::Register);
                let given = initial.map(|value| Bits::defined(u128::from(value).unbounded_shr(start)));
                let initial = given.unwrap_or_else(|| unset(root, start)).masked(mask(width));
                cell.slot = slots.add(kind, initial);
                let covered = |&(part, span): &(PhysReg, RegisterSpan)| {
                    let piece = piece_in(cell, span.offset, span.width, 0);
                    (piece.width > 0).then(|| (part, mask(piece.width) << piece.offset))
                };
                let parts = parts.iter().filter_map(covered).collect();
                self.physical.push(PhysicalSlot { slot: cell.slot, root, parts, initial });
            }
            cells.push(cell);
            start += width;
        }
        cells
    }

    /// The pieces of a virtual register or of a subregister of it, if it has a fixed size.
    pub fn of_virtual(
        &mut self,
        function: &MachineFunction,
        reg: VReg,
        sub_reg: SubRegIdx,
    ) -> Option<Pieces> {
        let key = (function.class_of(reg), function.vreg(reg).ty.map_or(0, |ty| ty.bits()), sub_reg);
        if let Some(pieces) = self.shapes.get(&key) {
            return pieces.clone();
        }
        let pieces = self.shape(key.0, key.1, sub_reg);
        self.shapes.entry(key).or_insert(pieces).clone()
    }

    /// A virtual register is laid out like a member of its class.
    fn shape(&self, class: Option<RegClassId>, type_bits: u64, sub_reg: SubRegIdx) -> Option<Pieces> {
        let (facts, subtarget) = (self.subtarget.facts(), self.subtarget);
        let members = class.map_or(&[][..], |class| facts.class_members(class));
        let model = members.iter().find_map(|&whole| Some((whole, facts.sub_reg(whole, sub_reg)?)));
        let mut wholes = model.map_or(Vec::new(), |(whole, _)| self.abi.spans(subtarget, whole));
        if wholes.len() <= 1 {
            let bits = type_bits.max(class.map_or(0, |class| self.abi.class_width(subtarget, class).into()));
            let width = Some(bits).filter(|bits| (1..=MAX_VREG_BITS).contains(bits))? as u32;
            let only = RegisterSpan { root: PhysReg::NONE, root_width: width, offset: 0, width };
            wholes = vec![RegisterSpan { width, ..wholes.first().copied().unwrap_or(only) }];
        }
        let parts = if sub_reg.is_part() { self.abi.spans(subtarget, model?.1) } else { wholes.clone() };

        let mut pieces = Vec::new();
        for part in parts {
            let index = wholes.iter().position(|whole| whole.root == part.root)?;
            let first: u32 = wholes[..index].iter().map(|whole| whole.width.div_ceil(128)).sum();
            let whole = wholes[index];
            let cell = |start| Cell {
                slot: first + start / 128,
                start: whole.offset + start,
                width: 128.min(whole.width - start),
            };
            let cells: Vec<Cell> = (0..whole.width).step_by(128).map(cell).collect();
            add_pieces(&mut pieces, &cells, part.offset, part.width);
        }
        (width_of(&pieces) > 0).then(|| pieces.into())
    }
}

/// What a register holds before it is written: a mix of undefined and poison bits that is its own. Only moves
/// keep the mix, so it shows whether a callee-saved register has been restored.
fn unset(root: PhysReg, start: u32) -> Bits {
    let mix = (u128::from(root.0) << 16 | u128::from(start))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
    Bits { value: mix.rotate_right(48), undefined: u128::MAX }
}

/// The width of a register.
pub(super) fn width_of(pieces: &[Piece]) -> u32 {
    pieces.iter().map(|piece| piece.width).sum()
}

fn add_pieces(pieces: &mut Vec<Piece>, cells: &[Cell], offset: u32, width: u32) {
    let position = width_of(pieces);
    pieces.extend(cells.iter().map(|&cell| piece_in(cell, offset, width, position)));
}

fn piece_in(cell: Cell, offset: u32, width: u32, position: u32) -> Piece {
    let (start, end) = (offset.max(cell.start), (offset + width).min(cell.start + cell.width));
    Piece {
        slot: cell.slot,
        slot_width: cell.width,
        offset: start - cell.start,
        width: end.saturating_sub(start),
        position: position + start - offset,
    }
}
