//! Which instructions must keep their order, and whether a move has crossed one.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{AtomicOrdering, Instr, InstrFlags, MemOperand, NoAnswer, Overlap, Reg};
use rustc_hash::FxHashSet;

use super::graph::SegmentId;
use super::pinned::Partners;
use super::program::{Place, Program, adjusts_call_stack, sets_reserved_register};
use super::{Both, Finding, Proof, Side};
use crate::alias::{AliasAnalysis, AliasFacts};

const STEPS_PER_ALIAS_QUERY: usize = 20;
/// Comparing this many places costs about as much as a step.
const PLACES_PER_STEP: usize = 4;

/// Why two instructions may not swap places.
#[derive(Clone, Copy)]
struct Dependence {
    why: &'static str,
    /// Whether the file shows the dependence. Otherwise it only fails to rule one out.
    is_certain: bool,
}

const fn certain(why: &'static str) -> Option<Dependence> {
    Some(Dependence { why, is_certain: true })
}

const fn unknown(why: &'static str) -> Option<Dependence> {
    Some(Dependence { why, is_certain: false })
}

/// Whether other threads may rely on the order of the accesses around this one.
fn synchronises(instr: Instr<'_>) -> bool {
    let orders = |stated: &MemOperand| {
        !matches!(
            stated.ordering,
            AtomicOrdering::NotAtomic | AtomicOrdering::Unordered | AtomicOrdering::Monotonic
        )
    };
    instr.function().target().is_fence(instr) || instr.mem_operands().iter().any(orders)
}

/// Whether an instruction's side effects are known to be about control or the stack pointer alone.
fn leaves_memory_alone(instr: Instr<'_>) -> bool {
    let touches_data = instr.may_load_or_store() && instr.mem_access() != Err(NoAnswer::OrderingOnly);
    let is_bookkeeping = instr.is_terminator()
        || instr.is_position()
        || adjusts_call_stack(instr)
        || instr.function().target().is_block_prologue(instr);
    is_bookkeeping && !touches_data && !instr.is_call()
}

fn is_observable(instr: Instr<'_>) -> bool {
    instr.is_call() || instr.has_side_effects() || instr.has_ordered_memory_ref()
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

    /// Checks that an instruction which ignores an execution mask has crossed only those changes
    /// of it that follow control flow.
    pub fn check_mask(&self, moved: Both<Instr<'a>>, mask: Reg) -> Proof {
        if self.programs.zip(moved).map(|(program, instr)| program.stretch(instr)).agree() {
            return Ok(());
        }
        let sets_mask = |instr: &Instr<'_>| {
            let mut defs = instr.defs().filter(|&def| sets_reserved_register(*instr, def));
            defs.any(|def| instr.function().regs_overlap(def.reg, mask))
        };
        let Some(setter) = self.crossed_by(moved)?.into_iter().find(sets_mask) else { return Ok(()) };
        self.report(moved, setter, Dependence { why: "that sets the execution mask", is_certain: false })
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
    fn crossed_by(&self, moved: Both<Instr<'a>>) -> Proof<Vec<Instr<'a>>> {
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

    fn between_pinned(&self, a: Instr<'a>, b: Instr<'a>) -> Proof<Option<Dependence>> {
        let either = |test: fn(Instr<'_>) -> bool| test(a) || test(b);
        let traps_before_effect = |a: Instr<'_>, b| a.may_raise_fp_exception() && is_observable(b);
        if is_observable(a) && is_observable(b) || traps_before_effect(a, b) || traps_before_effect(b, a) {
            return Ok(certain("both have side effects"));
        }
        if either(|instr| {
            instr.is_position() || instr.is_terminator() || instr.flags().intersects(InstrFlags::BUNDLED)
        }) {
            return Ok(unknown("a label, a terminator or a bundle keeps its place"));
        }
        if either(|instr| instr.is_call()) && !(a.may_load_or_store() || b.may_load_or_store()) {
            return Ok(unknown("the callee may notice"));
        }
        let is_plain_access = |instr: Instr<'_>| instr.may_load_or_store() && !is_observable(instr);
        match (is_plain_access(a), is_plain_access(b)) {
            (true, _) => self.through_memory(a, b),
            (_, true) => self.through_memory(b, a),
            _ => Ok(self.programs.before.budget.spend(1).map(|()| None)?),
        }
    }

    /// The dependence of a plain access on any pinned instruction.
    fn through_memory(&self, access: Instr<'a>, other: Instr<'a>) -> Proof<Option<Dependence>> {
        self.programs.before.budget.spend(1)?;
        Ok(if other.is_call() {
            certain("a call may touch any memory")
        } else if synchronises(other) {
            certain("a fence or an atomic access orders memory")
        } else if leaves_memory_alone(other) {
            None
        } else if other.may_load_or_store() && other.mem_operands().is_empty() {
            // Without a memory operand it may be atomic, wherever it points.
            let overlaps = (access.may_store() || other.may_store())
                && other.mem_access().is_ok()
                && self.may_alias(access, other)?;
            if overlaps {
                certain("the two may alias")
            } else {
                unknown("that states nothing about its access")
            }
        } else if other.may_load_or_store()
            && (access.may_store() || other.may_store())
            && self.may_alias(access, other)?
        {
            certain("the two may alias")
        } else if other.has_side_effects() {
            unknown("that has side effects which may reach memory")
        } else {
            None
        })
    }

    fn may_alias(&self, a: Instr<'a>, b: Instr<'a>) -> Proof<bool> {
        let program = self.programs.before;
        let same_value =
            |x, y| program.same_value(program.operand_value(a, x)?, program.operand_value(b, y)?);
        let relation = self.alias.relate(a, b, |x, y| same_value(x, y).unwrap_or(false));
        // This comes last, so that a comparison which ran out of steps is not taken for an overlap.
        program.budget.spend(STEPS_PER_ALIAS_QUERY)?;
        Ok(relation.overlap != Overlap::Disjoint)
    }
}
