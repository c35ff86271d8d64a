//! Which instructions must keep their order, and whether a move has crossed one.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{AtomicOrdering, Instr, MemMetadata, MemOperand, NoAnswer, Overlap, Reg};
use rustc_hash::FxHashSet;

use super::effects::{is_observable, keeps_its_place, reserved_results};
use super::graph::SegmentId;
use super::pinned::Partners;
use super::program::{Place, Program};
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
    partners: &'a Partners<'a>,
    alias: AliasAnalysis,
}

impl<'a> Dependences<'a> {
    pub fn new(programs: Both<&'a Program<'a>>, partners: &'a Partners<'a>) -> Self {
        Self { programs, partners, alias: AliasAnalysis::new(AliasFacts::All) }
    }

    /// Checks each two pinned instructions of a segment that have swapped places.
    pub fn check_order(&self, segment: SegmentId) -> Proof {
        let position =
            |instr| self.partners.of(Side::Before, instr).map(|after| self.programs.after.place(after));
        // The instructions so far, in their new order. Those that sort after the next one have crossed it.
        let mut earlier = Vec::new();
        for &instr in &self.programs.before.pinned[segment] {
            let at = earlier.partition_point(|&(other, _)| other < position(instr));
            for &(_, crossed) in &earlier[at..] {
                if let Some(dependence) = self.between_pinned(crossed, instr)? {
                    let after = self.partners.of(Side::Before, crossed).unwrap_or(crossed);
                    return self.report(Both::new(crossed, after), instr, dependence);
                }
            }
            earlier.insert(at, (position(instr), instr));
        }
        Ok(())
    }

    /// Checks that memory is the same for a load at its old place and at its new one.
    pub fn check_load(&self, loads: Both<Instr<'a>>) -> Proof {
        if loads.before.is_invariant_load() {
            return Ok(());
        }
        for crossed in self.crossed_by(loads)? {
            if let Some(dependence) = self.through_memory(loads.before, crossed)? {
                return self.report(loads, crossed, dependence);
            }
        }
        Ok(())
    }

    fn report(&self, moved: Both<Instr<'_>>, crossed: Instr<'_>, dependence: Dependence) -> Proof {
        let message =
            format!("{} has moved across {}, and {}", moved.before.name(), crossed.name(), dependence.why);
        let finding = Finding::new(message).at_both(moved, "it stood here", "and now stands here");
        Err(finding
            .at(Side::Before, crossed.span(), "on the other side of this")
            .refuted_if(dependence.is_certain))
    }

    /// The earlier function's pinned instructions that can run between the two places of an instruction.
    pub fn crossed_by(&self, moved: Both<Instr<'a>>) -> Proof<Vec<Instr<'a>>> {
        let places = self.programs.zip(moved).map(|(program, instr)| program.place(instr));
        if places.map(|place| place.segment).agree() {
            return self.crossed_within_segment(places);
        }

        let (graph, budget) = (self.programs.before.graph, self.programs.before.budget);
        let (upper, lower) = match (places.before.segment, places.after.segment) {
            (before, after) if graph.dominators.dominates(before, after) => (Side::Before, Side::After),
            (before, after) if graph.dominators.dominates(after, before) => (Side::After, Side::Before),
            _ => {
                let finding = Finding::new(
                    "an instruction has moved to a place that is neither above nor below its old one",
                );
                return Err(finding.at_both(moved, "it stood here", "and now stands here").undecided());
            }
        };
        let (top, bottom) = (places.on(upper).segment, places.on(lower).segment);
        let around = self.programs.zip(places).map(|(program, place)| program.pinned_around(place));
        let ((_, below_top), (above_bottom, _)) = (*around.on(upper), *around.on(lower));
        budget.spend(below_top.len() + above_bottom.len())?;
        let original =
            |side, instr| if side == Side::Before { Some(instr) } else { self.partners.of(side, instr) };
        let mut crossed: Vec<_> = below_top.iter().filter_map(|&instr| original(upper, instr)).collect();
        crossed.extend(above_bottom.iter().filter_map(|&instr| original(lower, instr)));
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

    fn crossed_within_segment(&self, places: Both<Place>) -> Proof<Vec<Instr<'a>>> {
        let (segment, budget) = (places.before.segment, self.programs.before.budget);
        let pinned = &self.programs.before.pinned[segment];
        if !self.partners.is_reordered[segment] {
            let ranks =
                self.programs.zip(places).map(|(program, place)| program.pinned_around(place).0.len());
            budget.spend(ranks.before.abs_diff(ranks.after))?;
            return Ok(pinned[ranks.before.min(ranks.after)..ranks.before.max(ranks.after)].to_vec());
        }
        budget.spend(pinned.len() / PLACES_PER_STEP)?;
        let has_swapped = |&instr: &Instr<'a>| {
            let partner = self.partners.of(Side::Before, instr);
            let comes_first =
                partner.is_some_and(|partner| self.programs.after.place(partner) < places.after);
            comes_first != (self.programs.before.place(instr) < places.before)
        };
        Ok(pinned.iter().copied().filter(has_swapped).collect())
    }

    /// Two pinned instructions may swap only where a rule below finds them independent.
    fn between_pinned(&self, a: Instr<'a>, b: Instr<'a>) -> Proof<Option<Dependence>> {
        self.programs.before.budget.spend(1)?;
        if is_surely_observable(a) && is_surely_observable(b) {
            return Ok(certain("both have side effects"));
        }
        if keeps_its_place(a) || keeps_its_place(b) {
            return Ok(unknown("a label, a terminator or a bundle keeps its place"));
        }
        let mut doubt = None;
        for (one, other) in [(a, b), (b, a)] {
            let is_plain_access = one.may_load_or_store() && !is_observable(one);
            let found = if is_plain_access { self.through_memory(one, other)? } else { None };
            if found.is_some_and(|dependence| dependence.is_certain) {
                return Ok(found);
            }
            doubt = doubt.or(found).or_else(|| through_state(one, other));
        }
        Ok(doubt)
    }

    /// The dependence of a plain access on any pinned instruction.
    fn through_memory(&self, access: Instr<'a>, other: Instr<'a>) -> Proof<Option<Dependence>> {
        self.programs.before.budget.spend(1)?;
        if other.is_call() {
            let is_certain = self.unconstrained_base(access)?.is_some();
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
            && let Some(dependence) = self.through_aliasing(access, other)?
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

    fn through_aliasing(&self, a: Instr<'a>, b: Instr<'a>) -> Proof<Option<Dependence>> {
        let program = self.programs.before;
        let same_value =
            |x, y| program.same_value(program.operand_value(a, x)?, program.operand_value(b, y)?);
        let relation = self.alias.relate(a, b, |x, y| same_value(x, y).unwrap_or(false));
        // This comes next, so that a comparison which ran out of steps is not taken for an overlap.
        program.budget.spend(STEPS_PER_ALIAS_QUERY)?;
        let is_certain = match relation.overlap {
            Overlap::Disjoint => return Ok(None),
            Overlap::Certain => true,
            // The caller can then pass two pointers that meet.
            Overlap::Possible => {
                let bases = self.unconstrained_base(a)?.zip(self.unconstrained_base(b)?);
                bases.is_some_and(|(one, other)| one != other)
            }
        };
        Ok(Some(Dependence { why: "the two may alias", is_certain }))
    }

    /// The argument register that holds an access's base, if the file promises nothing about where that points.
    fn unconstrained_base(&self, access: Instr<'a>) -> Proof<Option<Reg>> {
        let program = self.programs.before;
        let restricts = |parameter: rllc_mir::llvm_ir::IrParameter<'_>| {
            ["noalias", "byval", "sret", "readonly"].iter().any(|name| parameter.has_attribute(name))
        };
        let has_promises = program.function.ir().is_some_and(|ir| ir.parameters().any(restricts))
            || access.mem_operands().iter().any(|stated| stated.metadata != MemMetadata::default());
        match access.mem_access().as_ref().map(|found| &*found.bases) {
            Ok(&[base]) if !has_promises => program.argument_register(program.operand_value(access, base)?),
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
