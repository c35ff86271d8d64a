//! The ways in which two steps can be one operation, and the claims about their inputs that this rests on.

use rllc_mir::{Form, Instr, MemOperand, Operand, Reg, RegFlags, RegOperand};

use super::{Claim, OTHER_OPERATION, Prover, Way, claim_equal};
use crate::check::equivalence::effects::is_unrepeatable;
use crate::check::equivalence::lanes::Masking;
use crate::check::equivalence::likeness::{keeps_statements, same_operation};
use crate::check::equivalence::operation::{MEMORY, Operation};
use crate::check::equivalence::outcomes::inverse;
use crate::check::equivalence::program::{Program, StepId};
use crate::check::equivalence::storage::File;
use crate::check::equivalence::values::Reach;
use crate::check::equivalence::{Both, Finding, Proof, Side};

/// Three operands can stand in six orders.
const MOST_FORMS: usize = 6;
impl<'a> Prover<'a> {
    pub(super) fn equal_operations(
        &self,
        steps: Both<StepId>,
        reach: Reach,
        implicit_results: bool,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let instrs = self.programs.instrs(steps);
        let mut operations = self.programs.zip(instrs).map(|(program, instr)| program.code.operation(instr));
        let segment = self.programs.before.graph.segment(self.programs.before.step(steps.before).segment);
        let is_inverted =
            segment.is_inverted && self.programs.before.pinned_around(steps.before).1 == [steps.before];
        if is_inverted {
            let Some(form) = inverse(instrs.after) else { return Ok(Way::NoMore) };
            operations.after = Operation::with_form(instrs.after, form);
        }
        let loads = self.programs.zip(steps).map(|(program, step)| program.loads(step));
        // A load on only one side must be folded into the operation, and is then one of its inputs.
        for side in [Side::Before, Side::After].into_iter().filter(|&side| *loads.on(side) && !loads.agree())
        {
            let instr = *instrs.on(side);
            match Operation::unfolded(instr)
                .filter(|_| !instr.may_store() && !self.programs.on(side).meaning(*steps.on(side)).is_pinned)
            {
                Some(unfolded) => *operations.on_mut(side) = unfolded,
                None => return Ok(if number == 0 { OTHER_OPERATION } else { Way::NoMore }),
            }
        }

        if !self.keeps_statements(steps, loads.agree()) {
            return Ok(if number == 0 { OTHER_OPERATION } else { Way::NoMore });
        }
        if number == 0 {
            if !self.are_alike(steps, operations.as_ref()) {
                return Ok(OTHER_OPERATION);
            }
        } else {
            let mut others = self.other_forms(steps, &operations, implicit_results);
            if number > others.len() {
                let number = number - others.len() - 1;
                return match self.programs.before.meaning(steps.before).is_pinned && self.has_meanings(steps)
                {
                    true => self.equal_effects_by_meaning(steps, is_inverted, number, claims),
                    false => self.equal_but_for_address(steps, number, claims),
                };
            }
            operations = others.swap_remove(number - 1);
        }
        if !self.claim_inputs(steps, operations.as_ref(), reach, claims)? {
            return Ok(OTHER_OPERATION);
        }
        Ok(self.claim_surroundings(steps, loads.all(), claims))
    }

    /// The memory operands of an access to a private slot, or of one that is unfolded, are looked at elsewhere.
    fn keeps_statements(&self, steps: Both<StepId>, loads_alike: bool) -> bool {
        let instrs = self.programs.instrs(steps);
        let has_slot =
            self.programs.zip(instrs).map(|(program, instr)| program.code.slots.access(instr).is_some());
        if has_slot.any() || !loads_alike {
            return self.comparison.keeps_flags_and_annotations(instrs.before, instrs.after);
        }
        let is_stated_before = |access: &MemOperand| {
            let alike = self
                .programs
                .before
                .function
                .instrs()
                .filter(|instr| instr.opcode() == instrs.before.opcode());
            self.programs.before.budget.spend(self.programs.before.steps.len() / 16).is_ok()
                && alike.flat_map(Instr::mem_operands).any(|old| self.comparison.keeps_access(old, access))
        };
        keeps_statements(self.comparison, instrs, is_stated_before)
    }

    fn are_alike(&self, steps: Both<StepId>, operations: Both<&Operation<'a>>) -> bool {
        let forms = operations.map(|operation| &operation.form);
        let is_alike = |(position, operands): (usize, (&Operand, &Operand))| match operands {
            (&Operand::Reg(old), &Operand::Reg(new)) => {
                self.hold_alike(operations.before.class_at(position).is_some(), Both::new(old, new))
            }
            // The graph has followed the edges. Any other block that is named must be entered with its counterpart.
            (&Operand::Block(old, _), &Operand::Block(new, _)) => {
                let is_edge = |(instr, block): (Instr<'_>, _)| {
                    instr.is_terminator() && instr.block().successors().contains(&block)
                };
                let blocks = Both::new(old, new);
                self.programs.instrs(steps).zip(blocks).map(is_edge).all()
                    || self.programs.before.graph.paired_blocks.contains(&blocks)
            }
            _ => true,
        };
        same_operation(self.comparison, forms)
            && forms.before.operands.iter().zip(&forms.after.operands).enumerate().all(is_alike)
            && operations.before.tuple_uses.len() <= operations.after.tuple_uses.len()
    }

    /// A target's opcode fixes the kind of its registers. A shared one takes it from them.
    fn hold_alike(&self, has_class: bool, operands: Both<RegOperand>) -> bool {
        if operands.before.reg == MEMORY || operands.after.reg == MEMORY || operands.before.reg.is_none() {
            return true;
        }
        let sides = self.programs.zip(operands);
        let infos = sides.map(|(program, operand)| operand.reg.virt().map(|reg| program.function.vreg(reg)));
        if infos.before.zip(infos.after).is_some_and(|(old, new)| old.constraints_if_alike(new).is_none()) {
            return false;
        }
        let has_lanes = self.programs.before.function.target().has_exec_mask();
        if has_class && (!has_lanes || operands.before.is_use()) {
            return true;
        }
        let layouts = sides.map(|(program, operand)| program.code.storage.layout(program.function, operand));
        layouts.before.zip(layouts.after).is_some_and(|(old, new)| {
            let is_generic = matches!(old.file, File::Generic(_)) || matches!(new.file, File::Generic(_));
            old.width() == new.width() && (old.file == new.file || is_generic && !has_lanes)
        })
    }

    /// The pairs of forms that are alike once one of the two is commuted or restated.
    fn other_forms(
        &self,
        steps: Both<StepId>,
        operations: &Both<Operation<'a>>,
        implicit_results: bool,
    ) -> Vec<Both<Operation<'a>>> {
        let mut found = Vec::new();
        for side in [Side::Before, Side::After] {
            for form in variants(&operations.on(side).form, implicit_results, side == Side::Before) {
                let mut pair = operations.clone();
                pair.on_mut(side).form = form;
                if self.are_alike(steps, pair.as_ref()) {
                    found.push(pair);
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found
    }

    /// Says whether the inputs have the same widths.
    pub(super) fn claim_inputs(
        &self,
        steps: Both<StepId>,
        operations: Both<&Operation<'a>>,
        reach: Reach,
        claims: &mut Vec<Claim>,
    ) -> Proof<bool> {
        let (instrs, sides) = (self.programs.instrs(steps), self.programs.zip(steps));
        let all_lanes = sides.map(|(program, step)| program.reads_all_lanes(step)).any();
        let claim_operands = |operands: Both<RegOperand>, reach, width, claims: &mut Vec<Claim>| -> Proof {
            let reads = sides.zip(operands);
            claim_equal(
                reads
                    .map(|((program, step), operand)| program.read_operand(step, operand, reach, width))
                    .transpose()?,
                all_lanes,
                claims,
            );
            // In some bundles the members run one after the other, whatever their flags say.
            if instrs.before.is_inside_bundle() && !operands.before.is_internal() {
                let in_turn = reads.map(|((program, step), operand)| {
                    program.read_operand_at(program.place(step), step, operand, reach, width)
                });
                claim_equal(in_turn.transpose()?, all_lanes, claims);
            }
            Ok(())
        };
        for (position, operands) in
            operations.before.form.operands.iter().zip(&operations.after.form.operands).enumerate()
        {
            let (&Operand::Reg(old), &Operand::Reg(new)) = operands else { continue };
            if old.is_def() || old.reg.is_none() || self.is_ignorable_mask(steps, old) {
                continue;
            }
            let widths = sides
                .zip(operations)
                .map(|((program, step), operation)| program.width_read(step, operation, position, reach));
            let width = match (widths.before, widths.after) {
                (Some(before), Some(after)) if before == after || old.reg == MEMORY || new.reg == MEMORY => {
                    before.min(after)
                }
                _ => return Ok(false),
            };
            claim_operands(Both::new(old, new), reach, width, claims)?;
        }
        for (&old, &new) in operations.before.tuple_uses.iter().zip(&operations.after.tuple_uses) {
            let width = self
                .programs
                .before
                .code
                .storage
                .layout(self.programs.before.function, old)
                .map_or(0, |layout| layout.width());
            claim_operands(Both::new(old, new), Reach::Class, width, claims)?;
        }
        Ok(true)
    }

    /// Whether the operand is the execution mask, and says only which lanes of the results are written.
    fn is_ignorable_mask(&self, steps: Both<StepId>, operand: RegOperand) -> bool {
        let is_ignorable = |(program, step): (&Program<'_>, StepId)| {
            let (instr, target) = (program.instr(step), program.function.target());
            let position = instr
                .reg_operands()
                .find(|(_, other)| other.is_implicit() && other.is_use() && other.reg == operand.reg);
            position.is_some_and(|(position, _)| target.is_ignorable_use(instr, position))
                && !program.meaning(step).is_pinned
                && (program.masking(step) == Masking::Structured || !target.writes_lane_mask(instr))
        };
        operand.is_implicit() && self.programs.zip(steps).map(is_ignorable).all()
    }

    /// Claims what two steps need beyond equal inputs, because they may stand at different places.
    pub(super) fn claim_surroundings(
        &self,
        steps: Both<StepId>,
        loads: bool,
        claims: &mut Vec<Claim>,
    ) -> Way {
        if self.programs.before.meaning(steps.before).is_pinned {
            return Way::Open;
        }
        if loads {
            claims.push(Claim::Memory(steps));
        }
        self.claim_same_lanes(steps, claims);
        if is_unrepeatable(self.programs.instrs(steps).before) {
            Way::after(self.check_not_repeated(steps))
        } else {
            Way::Open
        }
    }

    pub(super) fn claim_same_lanes(&self, steps: Both<StepId>, claims: &mut Vec<Claim>) {
        let instrs = self.programs.instrs(steps);
        let has_moved = !self.programs.zip(steps).map(|(program, step)| program.stretch(step)).agree();
        if has_moved && (instrs.before.runs_under_exec_mask() || instrs.after.runs_under_exec_mask()) {
            claims.push(Claim::Cycles(steps));
        }
    }

    fn check_not_repeated(&self, steps: Both<StepId>) -> Proof {
        let segments = self.programs.segments(steps);
        let (pair, cycles) = (self.programs.instrs(steps), self.programs.before.graph.cycles());
        let has_entered_cycle = cycles.left_between(segments.after, segments.before).next().is_some();
        let first = *self.only_counterparts.borrow_mut().entry(pair.before.id()).or_insert(pair.after.id());
        if first == pair.after.id() && !has_entered_cycle {
            return Ok(());
        }
        let message =
            format!("{} now runs more than once, and may give another result each time", pair.before.name());
        Err(Finding::new(message).at_both(pair, "this", "is repeated here").undecided())
    }
}

/// The other forms that give the same results.
fn variants<'f>(form: &Form<'f>, implicit_results: bool, may_restate: bool) -> Vec<Form<'f>> {
    let target = form.function.target();
    // The hooks refuse to free a tied register, and look at `dead` to see which results count.
    let mut start = form.clone();
    for operand in &mut start.operands {
        if let Operand::Reg(operand) = operand
            && operand.is_def()
        {
            if operand.is_implicit() {
                operand.flags.set(RegFlags::DEAD, !implicit_results);
            } else {
                operand.reg = Reg::NONE;
            }
        }
    }
    let mut forms = vec![start];
    let mut next = 0;
    while next < forms.len() && forms.len() < MOST_FORMS {
        let others = target
            .commute(forms[next].clone())
            .into_iter()
            .chain(target.restate(&forms[next]).filter(|_| may_restate));
        for other in others.collect::<Vec<_>>() {
            if !forms.iter().any(|known| (known.opcode, &known.operands) == (other.opcode, &other.operands)) {
                forms.push(other);
            }
        }
        next += 1;
    }
    for variant in &mut forms {
        for (operand, original) in
            variant.operands.iter_mut().zip(&form.operands).take(form.desc().num_defs())
        {
            *operand = *original;
        }
    }
    forms.split_off(1)
}
