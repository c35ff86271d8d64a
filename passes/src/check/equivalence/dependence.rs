//! Which instructions must keep their order, and whether a move has crossed one.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{AtomicOrdering, Instr, MemMetadata, MemOperand, NoAnswer, Overlap, PhysReg};
use rustc_hash::FxHashSet;

use super::effects::{is_observable, keeps_its_place, reserved_results};
use super::graph::SegmentId;
use super::pinned::Partners;
use super::program::{Program, StepId};
use super::values::{Piece, Source, is_same_value};
use super::{Both, Finding, Proof, Side};
use crate::analysis::alias::{AliasAnalysis, AliasFacts, StackRegion};

const STEPS_PER_ALIAS_QUERY: usize = 20;
/// Comparing this many places costs about as much as a step.
const PLACES_PER_STEP: usize = 4;

/// Why two instructions may not swap places.
#[derive(Clone, Copy)]
struct Dependence {
    why: &'static str,
    /// Whether some run shows the dependence. Otherwise the file only fails to rule one out.
    is_certain: bool,
}

const fn certain(why: &'static str) -> Option<Dependence> {
    Some(Dependence { why, is_certain: true })
}

const fn unknown(why: &'static str) -> Option<Dependence> {
    Some(Dependence { why, is_certain: false })
}

fn has_ordering(instr: Instr<'_>, is_wanted: impl Fn(AtomicOrdering) -> bool) -> bool {
    instr.mem_operands().iter().any(|stated| is_wanted(stated.ordering))
}

/// Whether other threads may rely on the order of the accesses around this one.
fn synchronises(instr: Instr<'_>) -> bool {
    use AtomicOrdering::{Monotonic, NotAtomic, Unordered};
    instr.function().target().is_fence(instr)
        || has_ordering(instr, |ordering| !matches!(ordering, NotAtomic | Unordered | Monotonic))
}

/// Whether an instruction's side effects are known to be about control or the stack pointer alone.
fn leaves_memory_alone(instr: Instr<'_>) -> bool {
    let touches_data = instr.may_load_or_store() && instr.mem_access() != Err(NoAnswer::OrderingOnly);
    let is_bookkeeping = instr.is_terminator()
        || instr.is_position()
        || StackRegion::changed_by(instr) == Some(StackRegion::CallFrame)
        || instr.function().target().is_block_prologue(instr);
    is_bookkeeping && !touches_data && !instr.is_call() && !instr.is_inline_asm()
}

/// Whether the instruction is known to be observable, and not only taken for it because it states too little.
fn is_surely_observable(instr: Instr<'_>) -> bool {
    let is_volatile = |stated: &MemOperand| stated.flags.contains(rllc_mir::MemFlags::VOLATILE);
    instr.is_call()
        || instr.is_inline_asm() && instr.has_side_effects()
        || instr.mem_operands().iter().any(is_volatile)
}

pub(super) struct Dependences<'a> {
    programs: Both<&'a Program<'a>>,
    partners: &'a Partners,
    alias: AliasAnalysis,
}

impl<'a> Dependences<'a> {
    pub fn new(programs: Both<&'a Program<'a>>, partners: &'a Partners) -> Self {
        Self { programs, partners, alias: AliasAnalysis::new(AliasFacts::All) }
    }

    /// Checks each two pinned steps of a segment that have swapped places.
    pub fn check_order(&self, segment: SegmentId) -> Proof {
        if !self.partners.is_reordered[segment] {
            return Ok(());
        }
        // The steps so far, in their new order. Those that sort after the next one have crossed it.
        let mut earlier: Vec<Both<StepId>> = Vec::new();
        for &step in &self.programs.before.pinned[segment] {
            let Some(partner) = self.partners.of(Side::Before, step) else { continue };
            let at = earlier.partition_point(|other| other.after < partner);
            for &crossed in &earlier[at..] {
                if let Some(dependence) = self.between_pinned(crossed.before, step)? {
                    return self.report(crossed, step, dependence);
                }
            }
            earlier.insert(at, Both::new(step, partner));
        }
        Ok(())
    }

    /// Checks that memory is the same for a load at its old place and at its new one.
    pub fn check_load(&self, loads: Both<StepId>) -> Proof {
        if self.programs.before.instr(loads.before).is_invariant_load() {
            return Ok(());
        }
        for crossed in self.crossed_by(loads)? {
            if let Some(dependence) = self.through_memory(loads.before, crossed)? {
                return self.report(loads, crossed, dependence);
            }
        }
        Ok(())
    }

    fn report(&self, moved: Both<StepId>, crossed: StepId, dependence: Dependence) -> Proof {
        let moved = self.programs.instrs(moved);
        let crossed = self.programs.before.instr(crossed);
        let message =
            format!("{} has moved across {}, and {}", moved.before.name(), crossed.name(), dependence.why);
        let finding = Finding::new(message).at_move(moved);
        Err(finding
            .at(Side::Before, crossed.span(), "on the other side of this")
            .refuted_if(dependence.is_certain))
    }

    /// The earlier function's pinned steps that can run between the two places of an instruction.
    pub fn crossed_by(&self, moved: Both<StepId>) -> Proof<Vec<StepId>> {
        let segments = self.programs.segments(moved);
        if segments.agree() {
            return self.crossed_within(segments.before, moved);
        }

        let (graph, budget) = (self.programs.before.graph, self.programs.before.budget);
        let (upper, lower) = match (segments.before, segments.after) {
            (before, after) if graph.dominators.dominates(before, after) => (Side::Before, Side::After),
            (before, after) if graph.dominators.dominates(after, before) => (Side::After, Side::Before),
            _ => {
                let moved = self.programs.instrs(moved);
                let finding = Finding::new(
                    "an instruction has moved to a place that is neither above nor below its old one",
                );
                return Err(finding.at_move(moved).undecided());
            }
        };
        let (top, bottom) = (*segments.on(upper), *segments.on(lower));
        let around = self.programs.zip(moved).map(|(program, step)| program.pinned_around(step));
        let ((_, below_top), (above_bottom, _)) = (*around.on(upper), *around.on(lower));
        budget.spend(below_top.len() + above_bottom.len())?;
        let original =
            |side, step| if side == Side::Before { Some(step) } else { self.partners.of(side, step) };
        let mut crossed: Vec<_> = below_top.iter().filter_map(|&step| original(upper, step)).collect();
        crossed.extend(above_bottom.iter().filter_map(|&step| original(lower, step)));
        // A path that comes back to the top loads again, so the walk stops there.
        let (mut seen, mut pending) =
            (FxHashSet::from_iter([top]), graph.segments.predecessors(bottom).to_vec());
        while let Some(segment) = pending.pop() {
            if seen.insert(segment) {
                let pinned = &self.programs.before.pinned[segment];
                budget.spend(1 + pinned.len())?;
                crossed.extend(pinned);
                pending.extend(graph.segments.predecessors(segment));
            }
        }
        Ok(crossed)
    }

    fn crossed_within(&self, segment: SegmentId, moved: Both<StepId>) -> Proof<Vec<StepId>> {
        let (pinned, budget) = (&self.programs.before.pinned[segment], self.programs.before.budget);
        if !self.partners.is_reordered[segment] {
            let ranks =
                self.programs.zip(moved).map(|(program, step)| program.step(step).counts.pinned as usize);
            budget.spend(ranks.before.abs_diff(ranks.after))?;
            return Ok(pinned[ranks.before.min(ranks.after)..ranks.before.max(ranks.after)].to_vec());
        }
        budget.spend(pinned.len() / PLACES_PER_STEP)?;
        let has_swapped = |&step: &StepId| {
            let comes_first =
                self.partners.of(Side::Before, step).is_some_and(|partner| partner < moved.after);
            comes_first != (step < moved.before)
        };
        Ok(pinned.iter().copied().filter(has_swapped).collect())
    }

    /// Two pinned instructions may swap only where a rule below finds them independent.
    fn between_pinned(&self, first: StepId, second: StepId) -> Proof<Option<Dependence>> {
        let [a, b] = [first, second].map(|step| self.programs.before.instr(step));
        self.programs.before.budget.spend(1)?;
        if is_surely_observable(a) && is_surely_observable(b) {
            return Ok(certain("both have side effects"));
        }
        if keeps_its_place(a) || keeps_its_place(b) {
            return Ok(unknown("a label, a terminator or a bundle keeps its place"));
        }
        // A `BUNDLE` does nothing that its members do not, and they are asked too.
        if a.is_bundle() || b.is_bundle() {
            return Ok(None);
        }
        let mut doubt = None;
        for (one, other, steps) in [(a, b, (first, second)), (b, a, (second, first))] {
            let is_plain_access = one.may_load_or_store() && !is_observable(one);
            let found = if is_plain_access { self.through_memory(steps.0, steps.1)? } else { None };
            if found.is_some_and(|dependence| dependence.is_certain) {
                return Ok(found);
            }
            doubt = doubt.or(found).or_else(|| through_state(one, other));
        }
        Ok(doubt)
    }

    /// The dependence of a plain access on any pinned instruction.
    fn through_memory(&self, step: StepId, other_step: StepId) -> Proof<Option<Dependence>> {
        let [access, other] = [step, other_step].map(|step| self.programs.before.instr(step));
        self.programs.before.budget.spend(1)?;
        if other.is_bundle() {
            return Ok(None);
        }
        if other.is_call() {
            let is_certain = self.unconstrained_base(step)?.is_some();
            return Ok(Some(Dependence { why: "a call may touch any memory", is_certain }));
        }
        if synchronises(other) {
            // An access may move into a region that an acquire and a release enclose.
            let is_certain = other.function().target().is_fence(other)
                || has_ordering(other, |ordering| ordering == AtomicOrdering::SeqCst)
                    && other.may_load()
                    && other.may_store();
            return Ok(Some(Dependence { why: "a fence or an atomic access orders memory", is_certain }));
        }
        if StackRegion::changed_by(other).is_some_and(|region| self.alias.may_access(access, region)) {
            return Ok(unknown("that starts or ends the life of stack memory which it may access"));
        }
        if leaves_memory_alone(other) {
            return Ok(None);
        }
        if other.may_load_or_store()
            && (access.may_store() || other.may_store())
            && let Some(dependence) = self.through_aliasing(step, other_step)?
        {
            return Ok(Some(dependence));
        }
        // Without a memory operand it may be atomic, wherever it points.
        Ok(if other.may_load_or_store() && other.mem_operands().is_empty() {
            unknown("that states nothing about its access")
        } else if other.has_side_effects() {
            unknown("that has side effects which may reach memory")
        } else {
            None
        })
    }

    fn through_aliasing(&self, a: StepId, b: StepId) -> Proof<Option<Dependence>> {
        let program = self.programs.before;
        let same_value =
            |x, y| -> Proof<bool> { Ok(is_same_value(&program.value_at(a, x)?, &program.value_at(b, y)?)) };
        let relation =
            self.alias.relate(program.instr(a), program.instr(b), |x, y| same_value(x, y).unwrap_or(false));
        // This comes next, so that a comparison which ran out of steps is not taken for an overlap.
        program.budget.spend(STEPS_PER_ALIAS_QUERY)?;
        let is_certain = match relation.overlap {
            Overlap::Disjoint => return Ok(None),
            Overlap::Certain => true,
            // The caller can then pass two pointers that meet.
            Overlap::Possible => {
                let bases = self.unconstrained_base(a)?.zip(self.unconstrained_base(b)?);
                // The opcodes may name memories that never meet, such as LDS and global memory.
                let (x, y) = (program.instr(a), program.instr(b));
                let target = program.function.target();
                bases.is_some_and(|(one, other)| one != other)
                    && !target.trivially_disjoint(x, y)
                    && !target.trivially_disjoint(y, x)
            }
        };
        Ok(Some(Dependence { why: "the two may alias", is_certain }))
    }

    /// The argument register that holds an access's base, if the file promises nothing about where that points.
    fn unconstrained_base(&self, step: StepId) -> Proof<Option<PhysReg>> {
        let (program, access) = (self.programs.before, self.programs.before.instr(step));
        let restricts = |parameter: rllc_mir::llvm_ir::IrParameter<'_>| {
            ["noalias", "byval", "sret", "readonly"].iter().any(|name| parameter.has_attribute(name))
        };
        let has_promises = program.function.ir().is_some_and(|ir| ir.parameters().any(restricts))
            || access.mem_operands().iter().any(|stated| stated.metadata != MemMetadata::default());
        match access.mem_access().as_ref().map(|found| &*found.bases) {
            Ok(&[base]) if !has_promises => {
                let value = program.value_at(step, base)?;
                let argument = |piece: &Piece| match piece.source {
                    Source::Entry(reg) if !program.function.is_reserved(reg) => Some(reg),
                    _ => None,
                };
                Ok(value
                    .first()
                    .and_then(argument)
                    .filter(|_| value.iter().all(|piece| argument(piece).is_some())))
            }
            _ => Ok(None),
        }
    }
}

/// How `other` may notice that `one` has run, other than through memory or an operand.
fn through_state(one: Instr<'_>, other: Instr<'_>) -> Option<Dependence> {
    let reads_any_state = other.is_call() || other.is_inline_asm() || other.has_side_effects();
    let is_overwritten = |reg| reserved_results(other).any(|again| other.facts().regs_overlap(reg, again));
    let changes_stack = |instr| StackRegion::changed_by(instr).is_some();
    if is_observable(other) && (is_observable(one) || one.may_raise_fp_exception()) {
        unknown("both may have side effects")
    } else if reserved_results(one).any(|reg| reads_any_state || is_overwritten(reg)) {
        unknown("one may notice what the other leaves in a reserved register")
    } else if changes_stack(one) && (is_observable(other) || changes_stack(other)) {
        unknown("one starts or ends the life of stack memory")
    } else if other.is_call() && !one.may_load_or_store() {
        unknown("the callee may notice")
    } else {
        None
    }
}
