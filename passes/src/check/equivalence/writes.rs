//! What each instruction writes, bit for bit.
//!
//! Copies, PHIs, subregister pseudos, spills and reloads only move bits. Any other instruction writes results
//! that the proof does not look into.

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{Instr, InstrFlags, MachineFunction, RegOperand, SubRegIdx, UpperBits};

use super::operation::{MEMORY, Operation};
use super::slots::{FORMAT_BITS, SlotAccess};
use super::storage::{CELL_END, Cell, Element, Extent, File, Layout, Storage};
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

/// The operands of the move that [`Output::Converted`] names by the position of its source.
pub(super) fn moved_operands(operation: &Operation<'_>, source: usize) -> Option<(RegOperand, RegOperand)> {
    let form = &operation.form;
    let (result, from) = (form.operands.first()?.as_reg()?, form.operands.get(source)?.as_reg()?);
    let index = |position| Some(SubRegIdx(u16::try_from(form.imm(position)?).ok()?));
    let (to_part, from_part) = match (form.opcode, source) {
        (generic::REG_SEQUENCE, _) => (index(source + 1)?, SubRegIdx::NONE),
        (generic::INSERT_SUBREG | generic::SUBREG_TO_REG, 2) => (index(3)?, SubRegIdx::NONE),
        (generic::EXTRACT_SUBREG, _) => (SubRegIdx::NONE, index(2)?),
        _ => (SubRegIdx::NONE, SubRegIdx::NONE),
    };
    let part_of = |operand: RegOperand, part| {
        Some(operand.with_sub_reg(form.function.facts().compose_sub_regs(operand.sub_reg, part)?))
    };
    Some((part_of(result, to_part)?, part_of(from, from_part)?))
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

    fn moves(&mut self, operation: &Operation<'a>) -> Option<()> {
        let form = &operation.form;
        let reg = |position: usize| form.operands.get(position)?.as_reg();
        if let Some(SlotAccess { extent, register: Some(position) }) = self.slot {
            return if self.instr.may_store() {
                self.spill(extent, reg(position)?)
            } else {
                self.reload(reg(position)?, extent)
            };
        }
        let result = reg(0).filter(|operand| operand.is_def())?;
        let copy_operand = |writer: &mut Self, source: usize| {
            let (to, from) = moved_operands(operation, source)?;
            writer.copy(to, from, source)
        };
        match form.opcode {
            generic::IMPLICIT_DEF | generic::G_IMPLICIT_DEF | generic::INIT_UNDEF => {
                for element in self.layout(result)?.elements {
                    self.write(element.extent, Content::Undefined);
                }
                Some(())
            }
            // It emits nothing, so the bits stay where they are.
            generic::KILL => {
                let source = reg(1)?.reg;
                (result.reg.is_physical() && self.function.regs_overlap(result.reg, source)).then_some(())
            }
            generic::COPY | generic::EXTRACT_SUBREG => copy_operand(self, 1),
            generic::INSERT_SUBREG => copy_operand(self, 1).and_then(|()| copy_operand(self, 2)),
            generic::SUBREG_TO_REG => copy_operand(self, 2),
            generic::REG_SEQUENCE => {
                result.reg.virt()?;
                (1..form.operands.len()).step_by(2).try_for_each(|source| copy_operand(self, source))
            }
            _ => {
                let source =
                    self.function.target().copied_operand(form).filter(|_| {
                        form.operands.len() == form.desc().num_operands() && self.is_unadorned()
                    })?;
                match (self.slot, reg(source)?) {
                    (None, _) => copy_operand(self, source),
                    (Some(slot), from) if result.reg == MEMORY => self.spill(slot.extent, from),
                    (Some(slot), _) => self.reload(result, slot.extent),
                }
            }
        }
    }

    fn copy(&mut self, to: RegOperand, from: RegOperand, source: usize) -> Option<()> {
        let (target, origin) = (self.layout(to)?, self.layout(from)?);
        self.is_by_lane = target.is_vector && !self.instr.is_phi();
        let to_width = self.own_width(to, &target);
        if !self.keeps_bits((to, &target), (from, &origin)) {
            if self.instr.is_phi() {
                return None;
            }
            self.write_output(&target, to_width, |offset| {
                Content::Output(Output::Converted(source as u16), offset)
            });
            self.spoil_rest(to, &target, to_width);
            return Some(());
        }

        let width = to_width.min(self.own_width(from, &origin));
        let is_narrow = width < target.width();
        for (element, source) in target.elements.iter().zip(&origin.elements) {
            let kept = if is_narrow { width } else { element.extent.width };
            let Extent { cell, low, .. } = source.extent;
            let content = if from.is_undef() { Content::Undefined } else { Content::Copy(cell, low) };
            self.write(element.extent.slice(0, kept), content);
            self.write(element.extent.slice(kept, element.extent.width), Content::Undefined);

            let opcode = self.instr.opcode();
            if opcode == generic::INSERT_SUBREG || opcode == generic::REG_SEQUENCE {
                continue;
            }
            let has_same_surroundings = !is_narrow
                && !from.is_undef()
                && source.extent.width == kept
                && source.bits_above == element.bits_above;
            let is_asserted = opcode == generic::SUBREG_TO_REG && self.instr.imm(1) == Some(0);
            let zeroes = |model| {
                self.function.target().upper_bits(self.function.subtarget(), model, None) == UpperBits::Zeroed
            };
            let content = match self.upper_bits(element) {
                UpperBits::Kept => continue,
                UpperBits::Zeroed => Content::Constant(0),
                UpperBits::Unknown if !self.instr.is_transient() && opcode != generic::EXTRACT_SUBREG => {
                    Content::Unknown
                }
                UpperBits::Unknown if !has_same_surroundings => Content::Undefined,
                UpperBits::Unknown if is_asserted && element.model.is_some_and(zeroes) => {
                    Content::AssertedZero(cell, low + kept)
                }
                UpperBits::Unknown => Content::ZeroIfZero(cell, low + kept),
            };
            self.write(above(element), content);
        }
        Some(())
    }

    /// Equal sizes do not show that a copy keeps every bit: a Hexagon predicate counts as 32 bits and keeps a few,
    /// and a vector register has a value for each lane.
    fn keeps_bits(&self, to: (RegOperand, &Layout), from: (RegOperand, &Layout)) -> bool {
        let infos = [to.0, from.0].map(|operand| operand.reg.virt().map(|reg| self.function.vreg(reg)));
        if let [Some(one), Some(other)] = infos
            && one.constraints_if_alike(other).is_none()
        {
            return false;
        }
        let is_scalable = infos.iter().flatten().any(|info| info.ty.is_some_and(|ty| ty.is_scalable()));
        let (to, from) = (to.1, from.1);
        match (to.file, from.file) {
            (File::Generic(_), _) | (_, File::Generic(_)) => {
                let is_ordinary = |layout: &Layout| match layout.file {
                    File::Generic(_) => true,
                    _ => layout.is_plain && !is_scalable,
                };
                // Only where there are lanes does a bank change what a register holds.
                let banks_agree = to.file == from.file || !self.function.target().has_exec_mask();
                is_ordinary(to) && is_ordinary(from) && banks_agree
            }
            _ if to.is_plain && from.is_plain => true,
            _ => {
                let widths = |layout: &Layout| {
                    layout.elements.iter().map(|element| element.extent.width).collect::<Vec<_>>()
                };
                to.file == from.file
                    && (to.elements.len() == 1 && to.width() == from.width() || widths(to) == widths(from))
            }
        }
    }

    fn spill(&mut self, slot: Extent, from: RegOperand) -> Option<()> {
        let layout = self.layout(from).filter(|layout| layout.width() >= slot.width)?;
        self.is_by_lane = layout.is_vector && !self.function.target().reads_inactive_lanes(self.instr);
        self.forget_other_formats(slot);
        let mut offset = 0;
        for Extent { cell, low, width } in layout.extents(slot.width) {
            let content = if from.is_undef() { Content::Undefined } else { Content::Copy(cell, low) };
            self.write(slot.slice(offset, offset + width), content);
            offset += width;
        }
        Some(())
    }

    fn forget_other_formats(&mut self, slot: Extent) {
        let all = Extent::all_of(slot.cell);
        self.write(
            if slot.low < FORMAT_BITS { all.slice(FORMAT_BITS, CELL_END) } else { all },
            Content::Unknown,
        );
    }

    fn reload(&mut self, to: RegOperand, slot: Extent) -> Option<()> {
        let layout = self.layout(to).filter(|layout| layout.width() >= slot.width)?;
        self.is_by_lane = layout.is_vector && !self.function.target().reads_inactive_lanes(self.instr);
        let width = slot.width.min(self.own_width(to, &layout));
        self.write_output(&layout, width, |offset| Content::Copy(slot.cell, slot.low + offset));
        self.spoil_rest(to, &layout, width);
        Some(())
    }

    fn write_output(&mut self, layout: &Layout, width: u32, content: impl Fn(u32) -> Content) {
        let mut offset = 0;
        for extent in layout.extents(width) {
            self.write(extent, content(offset));
            offset += extent.width;
        }
    }

    /// Leaves the bits beyond a move's `width` undefined, where the target says nothing of them.
    fn spoil_rest(&mut self, to: RegOperand, layout: &Layout, width: u32) {
        for element in &layout.elements {
            if width < layout.width() {
                self.write(element.extent.slice(width, element.extent.width), Content::Undefined);
            }
            match self.upper_bits(element) {
                UpperBits::Kept => {}
                UpperBits::Zeroed => self.write(above(element), Content::Constant(0)),
                UpperBits::Unknown if to.reads() => self.write(above(element), Content::Unknown),
                UpperBits::Unknown => self.write(above(element), Content::Undefined),
            }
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
