//! The last step of the proof: nothing traps that did not before.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Instr, MemFlags, MemOperand, MemPointer};
use rustc_hash::FxHashMap;

use super::{Claim, Prover};
use crate::check::equivalence::effects::is_state;
use crate::check::equivalence::graph::SegmentId;
use crate::check::equivalence::program::{Program, StepId};
use crate::check::equivalence::values::{Output, Reach, Source};
use crate::check::equivalence::{Both, Finding, Proof, Side};

/// How many instructions of its kind are tried as the counterpart of one whose result nothing needs.
const MOST_CANDIDATES: usize = 64;

impl Prover<'_> {
    pub(super) fn check_traps(&self) -> Proof {
        let Both { before, after } = self.programs;
        let mut is_justified: Vec<bool> =
            (0..after.steps.len() as StepId).map(|step| !needs_counterpart(after, step)).collect();
        let used: Vec<Claim> = self.solver.borrow().proven().collect();
        for claim in used {
            if let Claim::Operation { steps, .. } | Claim::Access(steps) = claim
                && !is_justified[steps.after as usize]
            {
                // A folded load has a claim of its own.
                let loads = self.programs.zip(steps).map(|(program, step)| program.loads(step));
                is_justified[steps.after as usize] =
                    (loads.before || !loads.after) && self.is_anticipated(steps)?;
            }
        }

        let mut by_key: FxHashMap<u64, Vec<StepId>> = FxHashMap::default();
        for step in (0..after.steps.len() as StepId).filter(|&step| !is_justified[step as usize]) {
            if by_key.is_empty() {
                for old in 0..before.steps.len() as StepId {
                    by_key.entry(before.meaning(old).key).or_default().push(old);
                }
            }
            let candidates = by_key.get(&after.meaning(step).key).map_or(&[][..], Vec::as_slice);
            if !self.has_counterpart(step, candidates)? {
                let new = after.instr(step);
                let finding = Finding::new(format!(
                    "{} may now run where it did not before, and it may trap",
                    new.name()
                ));
                return Err(finding
                    .at(Side::After, new.span(), "nothing like it ran on every path to here")
                    .undecided());
            }
        }
        Ok(())
    }

    fn has_counterpart(&self, step: StepId, candidates: &[StepId]) -> Proof<bool> {
        let Both { before, after } = self.programs;
        let (segment, dominators) = (after.step(step).segment, &after.graph.dominators);
        before.budget.spend(candidates.len())?;
        let is_related = |&old: &StepId| {
            let other = before.step(old).segment;
            (dominators.dominates(other, segment) || dominators.dominates(segment, other))
                && !before.meaning(old).is_pinned
        };
        let mut related: Vec<StepId> = candidates.iter().copied().filter(is_related).collect();
        related.sort_by_key(|&old| {
            let (old, new) = (before.step(old), after.step(step));
            (
                dominators.depth(old.segment).abs_diff(dominators.depth(segment)),
                old.counts.pinned.abs_diff(new.counts.pinned),
            )
        });
        for &old in related.iter().take(MOST_CANDIDATES) {
            let steps = Both::new(old, step);
            if before.loads(old) == after.loads(step)
                && self.holds(Claim::Operation { steps, reach: Reach::Class, implicit_results: false })?
                && self.is_anticipated(steps)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the earlier step has run, or is sure to, whenever the later does.
    fn is_anticipated(&self, steps: Both<StepId>) -> Proof<bool> {
        let (graph, instr) = (self.programs.before.graph, self.programs.before.instr(steps.before));
        let segments = self.programs.segments(steps);
        if graph.dominators.strictly_dominates(segments.before, segments.after)
            || self.is_safe_anywhere(steps.before, 4)?
        {
            return Ok(true);
        }
        if !graph.dominators.dominates(segments.after, segments.before) {
            return Ok(false);
        }
        // A call may never return, and a trap must not come before what another instruction makes visible.
        let is_dereferenceable = instr.is_invariant_load()
            && instr.mem_operands().iter().all(|it| it.flags.contains(MemFlags::DEREFERENCEABLE));
        let guards = |program: &Program<'_>, step| match program.step(step).counts {
            _ if is_dereferenceable => 0,
            counts if instr.may_load() => counts.calls,
            counts => counts.observable,
        };
        let passed = self.programs.zip(steps).map(|(program, step)| guards(program, step));
        if segments.agree() {
            return Ok(passed.before <= passed.after);
        }
        let is_guard = |instr_between: Instr<'_>| {
            !is_dereferenceable
                && (instr_between.is_call()
                    || instr_between.is_inline_asm()
                    || !instr.may_load() && instr_between.has_ordered_memory_ref())
        };
        let program = self.programs.after;
        if passed.before > 0
            || program.pinned_around(steps.after).1.iter().any(|&step| is_guard(program.instr(step)))
        {
            return Ok(false);
        }
        // Every path must get there, and none may go round a cycle first.
        let mut is_finished: FxHashMap<SegmentId, bool> =
            FxHashMap::from_iter([(segments.before, true), (segments.after, false)]);
        let mut path = vec![(segments.after, 0)];
        while let Some((segment, edge)) = path.pop() {
            program.budget.spend(1)?;
            let successors = graph.segments.successors(segment);
            let Some(&next) = successors.get(edge) else {
                if successors.is_empty() {
                    return Ok(false);
                }
                is_finished.insert(segment, true);
                continue;
            };
            path.push((segment, edge + 1));
            match is_finished.get(&next) {
                Some(true) => {}
                Some(false) => return Ok(false),
                None if program.pinned[next].iter().any(|&step| is_guard(program.instr(step))) => {
                    return Ok(false);
                }
                None => {
                    is_finished.insert(next, false);
                    path.push((next, 0));
                }
            }
        }
        Ok(true)
    }

    /// Whether a step of the earlier function loads only constants of the linker's or arguments, from an address
    /// that no decision can have a say in.
    fn is_safe_anywhere(&self, step: StepId, depth: u32) -> Proof<bool> {
        let (program, instr) = (self.programs.before, self.programs.before.instr(step));
        let is_constant = |access: &MemOperand| {
            matches!(access.pointer, MemPointer::Got | MemPointer::ConstantPool | MemPointer::FrameIndex(_))
        };
        let is_safe = if instr.may_load() {
            instr.is_invariant_load() && instr.mem_operands().iter().all(is_constant)
        } else {
            !instr.may_trap()
        };
        if depth == 0 || !is_safe || program.meaning(step).is_pinned {
            return Ok(false);
        }
        for (position, _) in instr.reg_operands().filter(|(_, operand)| operand.is_use()) {
            for piece in program.value_at(step, position)? {
                let is_fixed = match piece.source {
                    Source::Entry(reg) => {
                        program.function.is_reserved(reg) || program.function.target().is_table_pointer(reg)
                    }
                    Source::Step(input, Output::Result(_)) => self.is_safe_anywhere(input, depth - 1)?,
                    source => source == Source::Constant(0),
                };
                if !is_fixed {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// A pinned step has its partner. A dead write of a reserved register may still set sticky flags.
fn needs_counterpart(program: &Program<'_>, step: StepId) -> bool {
    let (instr, meaning) = (program.instr(step), program.meaning(step));
    let may_trap = match program.code.slots.access(instr) {
        Some(_) => instr.has(OpcodeFlags::TRAP | OpcodeFlags::AUTHENTICATED),
        None if instr.may_raise_fp_exception() && !program.code.shared.shows_fp_exceptions => {
            instr.may_load()
        }
        None => instr.may_trap() || instr.may_load(),
    };
    let changes_state =
        || instr.defs().filter_map(|def| def.reg.phys()).any(|reg| is_state(instr.function(), reg));
    !meaning.is_pinned && !meaning.is_move && (may_trap || changes_state())
}
