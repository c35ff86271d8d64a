//! What the new place of an instruction without effects must satisfy, beyond giving the same value.

use rllc_mir::analysis::{ControlFlow, CycleId};
use rllc_mir::{Instr, RegOperand};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::SegmentId;
use super::origins::Origin;
use super::program::{Place, Program};
use super::{Both, Finding, Proof, Side};

/// Checks a move, and says whether the instruction now runs only after it would have run before.
pub(super) fn check_placement(programs: Both<&Program<'_>>, pair: Both<Instr<'_>>) -> Proof<bool> {
    let graph = programs.before.graph;
    let segments = programs.zip(pair).map(|(program, instr)| program.place(instr).segment);
    let calls = programs.zip(pair).map(|(program, instr)| program.calls_before(instr));
    let doubt = |why: &str| {
        let finding = Finding::new(format!("{} {why}", pair.before.name()));
        Err(finding.at_both(pair, "it stood here", "and now stands here").undecided())
    };
    if graph.segment(segments.after).leaves_midway && calls.after > 0 && !(segments.agree() && calls.agree())
    {
        return doubt("has moved below a call from which an exception may leave");
    }
    if segments.agree() {
        // A call may never return.
        return Ok(calls.before <= calls.after);
    }

    let target = programs.before.function.target();
    if pair
        .before
        .uses()
        .filter_map(|operand| operand.reg.virt())
        .any(|reg| target.needs_uniform_value(pair.before, reg))
    {
        for cycle in graph.cycles().left_between(segments.before, segments.after) {
            programs.before.budget.spend(1)?;
            if reads_uniform_value_of(programs.before, pair.before, cycle)
                && has_divergent_exit(programs.before, cycle)?
            {
                return doubt(
                    "has left a cycle that threads leave at different times, with a value that they share",
                );
            }
        }
    }
    Ok(graph.dominators.dominates(segments.before, segments.after))
}

/// In SSA form even a use whose result nothing needs must come after its definition.
pub(super) fn check_definitions(programs: Both<&Program<'_>>) -> Proof {
    let Some(early) = early_use(programs.after) else { return Ok(()) };
    if early_use(programs.before).is_some() || !programs.before.function.is_ssa() {
        return Ok(());
    }
    let finding =
        Finding::new(format!("{} uses a register that is not defined on every path to it", early.name()));
    Err(finding.at(Side::After, early.span(), "this use").refuted_if(true))
}

fn early_use<'a>(program: &Program<'a>) -> Option<Instr<'a>> {
    let is_late = |used: RegOperand, place| {
        let def = used.reg.virt().filter(|_| used.reads()).and_then(|reg| program.function.def_of(reg));
        def.is_some_and(|def| !program.find(def).is_some_and(|written| program.precedes(written, place)))
    };
    let segments = &program.graph.segments;
    let edges: FxHashMap<_, _> = (segments.blocks())
        .filter_map(|edge| Some(((program.last_block(edge)?, *segments.successors(edge).first()?), edge)))
        .collect();
    program.instrs.iter().copied().find(|&instr| {
        let place = program.place(instr);
        if !instr.is_phi() {
            return instr.uses().any(|used| is_late(used, place));
        }
        instr.phi_inputs().any(|(_, used, from)| {
            is_late(used, edges.get(&(from, place.segment)).map_or(place, |&edge| Place::end_of(edge)))
                && (edges.contains_key(&(from, place.segment)) || instr.block().predecessors() == [from])
        })
    })
}

/// Copies are looked through wherever they stand, so one that runs under an execution mask must run
/// under a mask that some copy had before.
pub(super) fn check_masked_copies(programs: Both<&Program<'_>>) -> Proof {
    let masks = programs.map(masked_copies);
    let known: FxHashSet<Mask> = masks.before?.into_iter().map(|(_, mask)| mask).collect();
    let Some((moved, _)) = masks.after?.into_iter().find(|(_, mask)| !known.contains(mask)) else {
        return Ok(());
    };
    Err(Finding::new("a copy may now run under another execution mask")
        .at(Side::After, moved.span(), "this one")
        .undecided())
}

/// Where a mask was set, in terms that both sides share.
#[derive(PartialEq, Eq, Hash)]
enum Mask {
    After(Option<(SegmentId, u32)>),
    From(Origin),
}

fn masked_copies<'a>(program: &Program<'a>) -> Proof<Vec<(Instr<'a>, Mask)>> {
    let mut found = Vec::new();
    for &copy in program.instrs.iter().filter(|instr| instr.is_copy()) {
        let reserved = copy
            .uses()
            .skip(1)
            .filter(|used| used.reg.phys().is_some_and(|reg| program.function.is_reserved(reg)));
        for cell in reserved.flat_map(|mask| program.cells(mask.reg, mask.sub_reg)) {
            found.push((
                copy,
                match program.origin(cell, program.place(copy))? {
                    Origin::Operand(setter, _) => {
                        Mask::After(program.stretch(program.function.instr(setter)))
                    }
                    origin => Mask::From(origin),
                },
            ));
        }
    }
    Ok(found)
}

fn reads_uniform_value_of(program: &Program<'_>, instr: Instr<'_>, cycle: CycleId) -> bool {
    let shared = instr.uses().filter_map(|operand| operand.reg.virt());
    let shared = shared.filter(|&reg| program.function.target().needs_uniform_value(instr, reg));
    let mut defs = shared.flat_map(|reg| program.function.defs_of(reg));
    defs.any(|def| program.graph.cycles().contains(cycle, program.place(def.instr).segment))
}

fn has_divergent_exit(program: &Program<'_>, cycle: CycleId) -> Proof<bool> {
    let (graph, cycles) = (program.graph, program.graph.cycles());
    program.budget.spend(cycles.blocks(cycle).len())?;
    let leaves =
        |&&segment: &&_| graph.segments.successors(segment).iter().any(|&next| !cycles.contains(cycle, next));
    let mut instrs = cycles.blocks(cycle).iter().filter(leaves).flat_map(|&segment| &program.pinned[segment]);
    Ok(instrs.any(|&instr| program.function.target().is_divergent_branch(instr)))
}
