//! The writes of the instructions that only move bits: copies, subregister pseudos, spills and reloads.

use rllc_mir::facts::generic;
use rllc_mir::{RegOperand, SubRegIdx, UpperBits};

use super::{Content, Writer, above};
use crate::check::equivalence::operation::{MEMORY, Operation};
use crate::check::equivalence::slots::SlotAccess;
use crate::check::equivalence::storage::{Extent, File, Layout};
use crate::check::equivalence::values::Output;

/// The operands of the move that [`Output::Converted`] names by the position of its source.
pub(in crate::check::equivalence) fn moved_operands(
    operation: &Operation<'_>,
    source: usize,
) -> Option<(RegOperand, RegOperand)> {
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

impl<'a> Writer<'a, '_> {
    /// Lists the writes of a move. It fails for any other instruction.
    pub(super) fn moves(&mut self, operation: &Operation<'a>) -> Option<()> {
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

    pub(super) fn copy(&mut self, to: RegOperand, from: RegOperand, source: usize) -> Option<()> {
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

    fn reload(&mut self, to: RegOperand, slot: Extent) -> Option<()> {
        let layout = self.layout(to).filter(|layout| layout.width() >= slot.width)?;
        self.is_by_lane = layout.is_vector && !self.function.target().reads_inactive_lanes(self.instr);
        let width = slot.width.min(self.own_width(to, &layout));
        self.write_output(&layout, width, |offset| Content::Copy(slot.cell, slot.low + offset));
        self.spoil_rest(to, &layout, width);
        Some(())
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
}
