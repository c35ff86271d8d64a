//! The ways in which two steps can access the same bytes, though they are not one operation.

use rllc_mir::{Form, Instr, Operand};

use super::{Claim, OTHER_OPERATION, Prover, Way, claim_equal};
use crate::check::equivalence::likeness::plain;
use crate::check::equivalence::operation::{MEMORY, Operation};
use crate::check::equivalence::program::StepId;
use crate::check::equivalence::slots::is_plain;
use crate::check::equivalence::sums::{Sum, alignments};
use crate::check::equivalence::values::Reach;
use crate::check::equivalence::{Both, Proof, Side};

impl Prover<'_> {
    /// Two accesses of one family differ only in how they form their addresses.
    pub(super) fn equal_but_for_address(
        &self,
        steps: Both<StepId>,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let instrs = self.programs.instrs(steps);
        let families = instrs.map(|instr| instr.function().target().access_family(instr));
        let is_simple = |instr: Instr<'_>| {
            instr.operands().len() == instr.desc().num_operands() && !instr.is_inside_bundle()
        };
        if families.before.is_none() || !families.agree() || !instrs.map(is_simple).all() {
            return Ok(Way::NoMore);
        }
        let sums = self.programs.zip(steps).map(|(program, step)| Sum::of_address(program, step));
        let Both { before: Some(before), after: Some(after) } = sums.transpose()? else {
            return Ok(Way::NoMore);
        };
        let Some(terms) = alignments(self.programs, Both::new(&before, &after))?.into_iter().nth(number)
        else {
            return Ok(Way::NoMore);
        };
        for values in terms {
            claim_equal(values, false, claims);
        }
        let data = instrs.map(|instr| {
            let mut form = Form::of(instr);
            form.operands.truncate(1);
            Operation::with_form(instr, form)
        });
        let is_alike = data
            .as_ref()
            .map(|operation| plain(operation.form.function, &operation.form.operands[0]))
            .agree();
        let is_pinned_load = instrs.before.may_load() && self.programs.before.meaning(steps.before).is_pinned;
        if !is_alike
            || is_pinned_load && instrs.before.reg(0) != instrs.after.reg(0)
            || !self.claim_inputs(steps, data.as_ref(), Reach::Class, claims)?
        {
            return Ok(Way::NoMore);
        }
        Ok(self.claim_surroundings(steps, instrs.before.may_load(), claims))
    }

    /// Whether a step's first result is the bytes that it loads, as they lie in memory.
    pub(super) fn is_plain_load(&self, side: Side, step: StepId) -> bool {
        let (program, instr) = (self.programs.on(side), self.programs.on(side).instr(step));
        let target = program.function.target();
        let layout = instr
            .operand(0)
            .and_then(Operand::as_reg)
            .and_then(|def| program.code.storage.layout(program.function, def));
        let bytes = instr.mem_access().ok().and_then(|access| access.width).map(|width| width.bytes);
        instr.may_load()
            && target.transfer(instr).is_some_and(|transfer| transfer.register == 0)
            && layout.is_some_and(|layout| {
                layout.is_plain
                    && Some(u64::from(layout.width_in(program.function, instr.operand_class(0))) / 8) == bytes
            })
    }

    pub(super) fn equal_accesses(&self, steps: Both<StepId>, claims: &mut Vec<Claim>) -> Proof<Way> {
        let instrs = self.programs.instrs(steps);
        let (Ok(old), Ok(new), [stated], [restated]) = (
            instrs.before.mem_access(),
            instrs.after.mem_access(),
            instrs.before.mem_operands(),
            instrs.after.mem_operands(),
        ) else {
            return Ok(OTHER_OPERATION);
        };
        let accesses = Both::new(&old, &new);
        let positions = accesses.map(|access| {
            let index = access.index.map(|index| index.operand);
            [access.bases.first().copied(), index, access.symbol, access.segment]
        });
        let shapes = accesses.map(|access| {
            let index = access.index.map(|index| (index.scale, index.extension));
            (
                access.bases.len(),
                index,
                access.offset,
                access.width,
                access.footprint,
                access.write_back,
                access.touches_more,
            )
        });
        let alignment = instrs
            .after
            .function()
            .target()
            .unfold(instrs.after, MEMORY.into())
            .map_or(1, |unfolded| unfolded.alignment);
        let is_alike = shapes.agree()
            && old.bases.len() <= 1
            && !old.touches_more
            && is_plain(stated)
            && alignment <= stated.align();
        if !is_alike || !self.comparison.keeps_access(stated, restated) {
            return Ok(OTHER_OPERATION);
        }
        for (before, after) in positions.before.into_iter().zip(positions.after) {
            let operands = instrs
                .zip(Both::new(before, after))
                .map(|(instr, position)| Some((position?, instr.operand(position?)?)));
            match (operands.before, operands.after) {
                (None, None) => {}
                (Some((old, Operand::Reg(_))), Some((new, Operand::Reg(_)))) => {
                    let values = self
                        .programs
                        .zip(steps)
                        .zip(Both::new(old, new))
                        .map(|((program, step), position)| program.value_at(step, position));
                    claim_equal(values.transpose()?, false, claims);
                }
                (Some((_, old)), Some((_, new)))
                    if plain(instrs.before.function(), old) == plain(instrs.after.function(), new) => {}
                _ => return Ok(OTHER_OPERATION),
            }
        }
        claims.push(Claim::Memory(steps));
        Ok(Way::Open)
    }
}
