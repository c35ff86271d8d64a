//! What each instruction writes, bit for bit.
//!
//! Copies, PHIs, subregister pseudos, spills and reloads only move bits. Any other instruction writes results
//! that the proof does not look into.

mod moves;

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{Instr, InstrFlags, MachineFunction, RegOperand, UpperBits};

pub(super) use self::moves::moved_operands;
use super::operation::{MEMORY, Operation};
use super::slots::{FORMAT_BITS, SlotAccess};
use super::storage::{CELL_END, Cell, Element, Extent, Layout, Storage};
use super::values::{Output, Reach};

/// In [`Output::Beyond`], each element of a tuple has this many bits to itself.
const ELEMENT_STRIDE: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Content {
    /// Anything. The function may not rely on it.
    Undefined,
    /// Something of which nothing is known, so that it equals nothing.
    Unknown,
    Constant(u64),
    /// What the caller left in these bits.
    AsOnEntry,
    /// Bits of one of the instruction's outputs, from this offset up.
    Output(Output, u32),
    /// What a cell held, from this bit up.
    Copy(Cell, u32),
    /// The bits above the source of a copy. A real move zeroes those above its result, and a coalesced one leaves
    /// the source's there, so they are zero if the source's were, and undefined otherwise.
    ZeroIfZero(Cell, u32),
    /// [`Self::ZeroIfZero`], with the claim of a `SUBREG_TO_REG` that they are zero.
    AssertedZero(Cell, u32),
}

/// Of two writes of one bit by one instruction, the later counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Write {
    pub extent: Extent,
    pub content: Content,
    /// Whether only the lanes that are on are written.
    pub is_by_lane: bool,
}

pub(super) struct Writer<'a, 'w> {
    instr: Instr<'a>,
    function: &'a MachineFunction,
    storage: &'w Storage<'a>,
    slot: Option<SlotAccess>,
    writes: &'w mut Vec<Write>,
    is_by_lane: bool,
}

impl<'a, 'w> Writer<'a, 'w> {
    pub fn new(
        instr: Instr<'a>,
        storage: &'w Storage<'a>,
        slot: Option<SlotAccess>,
        writes: &'w mut Vec<Write>,
    ) -> Self {
        Self { instr, function: instr.function(), storage, slot, writes, is_by_lane: false }
    }

    /// Lists the writes of any instruction but a PHI. Says whether it only moves bits, and fails on a register
    /// that has no layout.
    pub fn describe(&mut self, operation: &Operation<'a>) -> Option<bool> {
        for (_, def) in operation.defs() {
            if let Some(reg) =
                def.reg.virt().filter(|&reg| reg != MEMORY && (def.is_undef() || !def.sub_reg.is_part()))
            {
                self.write(Extent::all_of(Cell::Virtual(reg)), Content::Undefined);
            }
        }
        let start = self.writes.len();
        if operation.defs().nth(1).is_none() && self.moves(operation).is_some() {
            return Some(true);
        }
        self.writes.truncate(start);
        for (ordinal, (position, def)) in operation.defs().enumerate() {
            if !def.reg.is_none() {
                self.result(operation, ordinal as u16, position, def)?;
            }
        }
        let instr = self.instr;
        for (position, base) in instr.reg_operands() {
            if self.function.target().writes_back_unmarked(instr, position) {
                let layout = self.layout(base)?;
                self.write_output(&layout, layout.width(), |offset| {
                    Content::Output(Output::Result(u16::MAX), offset)
                });
            }
        }
        for used in instr.uses().filter(|_| instr.is_call()) {
            if used.reg.phys().is_some_and(|reg| self.function.target().is_restored_after(self.instr, reg)) {
                self.write(self.layout(used)?.elements[0].extent, Content::AsOnEntry);
            }
        }
        Some(false)
    }

    /// Lists the writes of a PHI that takes the input at `position`.
    pub fn describe_phi(&mut self, position: usize) -> Option<()> {
        let (result, input) = (self.instr.operand(0)?.as_reg()?, self.instr.operand(position)?.as_reg()?);
        self.write(Extent::all_of(Cell::Virtual(result.reg.virt()?)), Content::Undefined);
        self.copy(result, input, position)
    }

    fn write(&mut self, extent: Extent, content: Content) {
        let target = self.function.target();
        if let Cell::Physical(cell) = extent.cell {
            if self.function.facts().reg_is_constant(cell) || target.fixed_value(cell).is_some() {
                return;
            }
            for &alias in self.storage.aliases(cell).iter() {
                let extent = Extent::all_of(Cell::Physical(alias));
                self.writes.push(Write { extent, content: Content::Unknown, is_by_lane: false });
            }
        }
        if extent.width != 0 {
            let is_by_lane = self.is_by_lane && !matches!(content, Content::Undefined);
            self.writes.push(Write { extent, content, is_by_lane });
        }
    }

    /// Whether the instruction has no flag that would be lost if it were taken for a move or a constant.
    fn is_unadorned(&self) -> bool {
        (self.instr.flags() - InstrFlags::BUNDLED).is_empty()
            && !self.instr.defs().any(RegOperand::is_early_clobber)
    }

    fn layout(&self, operand: RegOperand) -> Option<Layout> {
        self.storage.layout(self.function, operand)
    }

    /// How many bits a virtual register keeps, however it is allocated and spilled.
    fn own_width(&self, operand: RegOperand, layout: &Layout) -> u32 {
        let class = operand.reg.virt().filter(|_| !operand.sub_reg.is_part());
        layout.width_in(self.function, class.and_then(|reg| self.function.class_of(reg)))
    }

    fn forget_other_formats(&mut self, slot: Extent) {
        let all = Extent::all_of(slot.cell);
        self.write(
            if slot.low < FORMAT_BITS { all.slice(FORMAT_BITS, CELL_END) } else { all },
            Content::Unknown,
        );
    }

    fn write_output(&mut self, layout: &Layout, width: u32, content: impl Fn(u32) -> Content) {
        let mut offset = 0;
        for extent in layout.extents(width) {
            self.write(extent, content(offset));
            offset += extent.width;
        }
    }

    /// A shared opcode, such as `COPY` or inline assembly, may become no instruction at all, so it zeroes nothing.
    fn upper_bits(&self, element: &Element) -> UpperBits {
        let Some(model) = element.model else { return UpperBits::Kept };
        let is_shared = self.instr.opcode() <= generic::G_UBFX || self.instr.has(OpcodeFlags::PRE_ISEL);
        match self.function.target().upper_bits(self.function.subtarget(), model, Some(self.instr)) {
            UpperBits::Zeroed if is_shared => UpperBits::Unknown,
            UpperBits::Unknown if element.has_sibling => UpperBits::Kept,
            known => known,
        }
    }

    fn result(
        &mut self,
        operation: &Operation<'a>,
        ordinal: u16,
        position: usize,
        def: RegOperand,
    ) -> Option<()> {
        let target = self.function.target();
        let constant =
            target.constant_result(&operation.form).filter(|_| ordinal == 0 && self.is_unadorned());
        let content = |offset: u32| match constant {
            Some(value) => Content::Constant(value.cast_unsigned().checked_shr(offset).unwrap_or(0)),
            None => Content::Output(Output::Result(ordinal), offset),
        };
        if def.reg == MEMORY {
            let slot = self.slot?.extent;
            let bits = self.function.subtarget().class_size_bits(operation.class_at(position)?);
            self.is_by_lane = false;
            self.forget_other_formats(slot);
            self.write(slot, if bits >= slot.width { content(0) } else { Content::Unknown });
            return Some(());
        }

        if let Some(source) = target.unchanged_operand(self.instr).filter(|_| ordinal == 0) {
            return self.copy(def, self.instr.operand(source)?.as_reg()?, source);
        }
        let layout = self.layout(def)?;
        let reads_mask = self.instr.uses().any(|used| {
            used.is_implicit() && used.reg.phys().is_some_and(|reg| self.function.is_reserved(reg))
        });
        self.is_by_lane =
            layout.is_vector && (reads_mask || self.instr.is_transient()) && !self.instr.is_call();
        let width =
            layout.width_in(self.function, operation.class_at(position)).min(self.own_width(def, &layout));
        self.write_output(&layout, width, content);
        // Nothing relies on the other bits of a virtual register, unless it is only partly written.
        let beyond = |reach, offset| match def.reg.is_physical() || def.reads() && reach == Reach::Cell {
            true => Content::Output(Output::Beyond(ordinal, reach), offset),
            false => Content::Undefined,
        };
        for (element, start) in layout.elements.iter().zip((0..).step_by(ELEMENT_STRIDE as usize)) {
            if width < layout.width() {
                self.write(element.extent.slice(width, element.extent.width), beyond(Reach::Register, width));
            }
            let content = match self.upper_bits(element) {
                UpperBits::Kept => continue,
                UpperBits::Zeroed
                    if !def.is_implicit() || target.writes_implicit_results_alike(self.instr) =>
                {
                    Content::Constant(0)
                }
                _ => beyond(Reach::Cell, start + element.extent.width),
            };
            self.write(above(element), content);
        }
        Some(())
    }
}

fn above(element: &Element) -> Extent {
    element.extent.slice(element.extent.width, element.extent.width + element.bits_above)
}
