//! What the new place of an instruction without effects must satisfy, beyond giving the same value.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{Instr, RegOperand};
use rustc_hash::FxHashMap;

use super::program::{Place, Program};
use super::{Both, Finding, Proof, Side};

/// Whether the later instruction runs only after the earlier would have.
pub(super) fn is_not_hoisted(programs: Both<&Program<'_>>, pair: Both<Instr<'_>>) -> bool {
    let segments = programs.zip(pair).map(|(program, instr)| program.place(instr).segment);
    if segments.agree() {
        return programs.before.guards_before(pair.before) <= programs.after.guards_before(pair.after);
    }
    programs.before.graph.dominators.dominates(segments.before, segments.after)
}

/// In SSA form even a use whose result nothing needs must come after its definition.
pub(super) fn check_definitions(programs: Both<&Program<'_>>) -> Proof {
    let Some(early) = early_use(programs.after) else { return Ok(()) };
    if early_use(programs.before).is_some()
        || !programs.before.function.is_ssa()
        || !programs.after.function.is_ssa()
    {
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
