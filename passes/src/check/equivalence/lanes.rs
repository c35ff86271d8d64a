//! Whether a vector instruction runs for the same lanes at its new place, on a target with an execution mask.
//!
//! Structured control flow only narrows the mask on the way from a block to those that it dominates, so a
//! vector result may be computed at either. What breaks that is an instruction that sets the mask outright,
//! and a cycle that lanes leave in different iterations.

use rllc_mir::analysis::{ControlFlow, CycleId};
use rllc_mir::{ExecChange, Instr};
use rustc_hash::FxHashSet;

use super::dependence::Dependences;
use super::graph::SegmentId;
use super::origins::Origin;
use super::program::Program;
use super::{Both, Finding, Proof, Side};

pub(super) fn check_lanes<'a>(
    programs: Both<&Program<'a>>,
    dependences: &Dependences<'a>,
    pair: Both<Instr<'a>>,
) -> Proof {
    let target = pair.before.function().target();
    if !target.has_exec_mask() || programs.zip(pair).map(|(program, instr)| program.stretch(instr)).agree() {
        return Ok(());
    }
    let doubt = |why: &str| {
        let finding = Finding::new(format!("{} {why}", pair.before.name()));
        Err(finding.at_both(pair, "it stood here", "and now stands here").undecided())
    };
    let is_vector = pair.before.runs_under_exec_mask() || pair.after.runs_under_exec_mask();
    let writes_lane_mask = target.writes_lane_mask(pair.before) || target.writes_lane_mask(pair.after);
    let (graph, program) = (programs.before.graph, programs.before);
    let places = programs.zip(pair).map(|(program, instr)| program.place(instr));

    let left = graph.cycles().left_between(places.before.segment, places.after.segment);
    let entered = graph.cycles().left_between(places.after.segment, places.before.segment);
    for cycle in left.chain(entered.filter(|_| is_vector)) {
        program.budget.spend(1)?;
        if (writes_lane_mask || reads_scalar_of(program, pair.before, cycle))
            && has_divergent_exit(program, cycle)?
        {
            return doubt("has crossed the exit of a cycle that lanes leave in different iterations");
        }
    }
    if !is_vector {
        return Ok(());
    }

    let has_sunk =
        program.precedes(places.before, places.after) && places.before.segment != places.after.segment;
    let upper = if has_sunk { Side::Before } else { Side::After };
    let crossed = if program.shared.sets_exec_mask || places.before.segment == places.after.segment {
        dependences.crossed_by(pair)?
    } else {
        let below = programs.on(upper).pinned_around(*places.on(upper)).1;
        program.budget.spend(below.len())?;
        below.to_vec()
    };
    // Lanes that come back later in the upper block were off above. One that sinks in SSA form only gains lanes.
    let may_gain_lanes = has_sunk && !writes_lane_mask && pair.after.function().is_ssa();
    let upper_block = |instr: Instr<'_>| {
        let side = if std::ptr::eq(instr.function(), program.function) { Side::Before } else { Side::After };
        programs.on(side).place(instr).segment == places.on(upper).segment
    };
    for instr in crossed {
        match target.exec_change(instr) {
            Some(ExecChange::Narrows | ExecChange::Sets) => {
                return doubt("has crossed a write of the execution mask");
            }
            Some(ExecChange::Reconverges) if !may_gain_lanes && upper_block(instr) => {
                return doubt("has crossed the end of a divergent region");
            }
            _ => {}
        }
    }
    Ok(())
}

fn reads_scalar_of(program: &Program<'_>, instr: Instr<'_>, cycle: CycleId) -> bool {
    let inputs = instr.uses().filter_map(|operand| operand.reg.virt());
    let scalars = inputs.filter(|&reg| program.function.target().needs_uniform_value(instr, reg));
    let mut places =
        scalars.flat_map(|reg| program.function.defs_of(reg)).filter_map(|def| program.find(def.instr));
    places.any(|place| program.graph.cycles().contains(cycle, place.segment))
}

fn has_divergent_exit(program: &Program<'_>, cycle: CycleId) -> Proof<bool> {
    let (graph, cycles) = (program.graph, program.graph.cycles());
    program.budget.spend(cycles.blocks(cycle).len())?;
    let leaves =
        |&&segment: &&_| graph.segments.successors(segment).iter().any(|&next| !cycles.contains(cycle, next));
    let mut instrs = cycles.blocks(cycle).iter().filter(leaves).flat_map(|&segment| &program.pinned[segment]);
    Ok(instrs.any(|&instr| program.function.target().is_divergent_branch(instr)))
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
