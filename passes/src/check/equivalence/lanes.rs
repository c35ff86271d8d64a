//! Which lanes an instruction runs for, on a target with an execution mask.
//!
//! In structured control flow, lanes go off at the end of a block and come back at the start of another, along
//! the edges of the graph. Each lane then runs the vector instructions of some path, and what holds on every path
//! holds for it. Anywhere else a write is *blended* with the old content of its register, by the mask.

use rllc_mir::analysis::{ControlFlow, CycleId};
use rllc_mir::{Block, ExecChange, IdMap, InstrId, MachineFunction};

use super::program::{Program, StepId};
use super::{Both, Finding, Proof, Side};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Masking {
    /// The lanes whose path leads here.
    #[default]
    Structured,
    /// Some of those.
    Fewer,
    /// Any lanes.
    Any,
}

/// The masking of each instruction of both functions.
pub(super) struct Masks {
    /// There is none if the control flow is not structured.
    of: Option<Both<IdMap<InstrId, Masking>>>,
}

impl Masks {
    pub const UNSTRUCTURED: Self = Self { of: None };

    pub fn new(functions: Both<&MachineFunction>) -> Self {
        let found = functions.map(|function| {
            let mut masking = IdMap::default();
            let mut blocks = function.blocks().filter(|_| function.target().has_exec_mask());
            blocks.try_for_each(|block| classify(block, &mut masking)).map(|()| masking)
        });
        Self { of: found.before.zip(found.after).map(|(before, after)| Both::new(before, after)) }
    }

    pub fn is_structured(&self) -> bool {
        self.of.is_some()
    }

    pub fn of(&self, side: Side, instr: InstrId) -> Masking {
        self.of.as_ref().map_or(Masking::Any, |of| of.on(side)[instr])
    }
}

/// Fails if the block leaves the mask in a state that structured control flow does not explain.
fn classify(block: Block<'_>, masking: &mut IdMap<InstrId, Masking>) -> Option<()> {
    let target = block.function().target();
    let (mut state, mut saved_in) = (Masking::Structured, None);
    for instr in block.instrs().filter(|instr| !instr.is_bundle()) {
        masking[instr.id()] = state;
        let Some(change) = target.structured_exec_change(instr) else {
            if saved_in.is_some_and(|reg| instr.modifies_reg(reg)) {
                return None;
            }
            continue;
        };
        match (change, saved_in) {
            (_, Some(reg)) if target.restored_exec_mask(instr) == Some(reg) => {
                (state, saved_in) = (Masking::Structured, None)
            }
            (_, Some(_)) => {}
            (ExecChange::Diverges, None) => state = Masking::Fewer,
            (ExecChange::Reconverges, None) => {
                for earlier in block.instrs().take_while(|&earlier| earlier != instr) {
                    if masking[earlier.id()] == Masking::Structured {
                        masking[earlier.id()] = Masking::Fewer;
                    }
                }
            }
            (ExecChange::Narrows | ExecChange::Sets, None) if state == Masking::Structured => {
                (state, saved_in) = (Masking::Any, Some(target.exec_mask_saved_in(instr)?));
            }
            (ExecChange::Narrows | ExecChange::Sets, None) => return None,
        }
    }
    saved_in.is_none().then_some(())
}

/// Checks that a vector instruction may stand on either side of the cycles between its two places. A lane that
/// has left a cycle keeps its vector registers, but later iterations overwrite the scalar ones.
pub(super) fn check_cycles(programs: Both<&Program<'_>>, steps: Both<StepId>) -> Proof {
    let (graph, instrs) = (programs.before.graph, programs.instrs(steps));
    let segments = programs.segments(steps);
    let target = instrs.before.function().target();
    let writes_lane_mask = target.writes_lane_mask(instrs.before) || target.writes_lane_mask(instrs.after);
    for (inner, outer) in [(Side::Before, Side::After), (Side::After, Side::Before)] {
        let (inside, outside) = (*segments.on(inner), *segments.on(outer));
        for cycle in graph.cycles().left_between(inside, outside) {
            programs.before.budget.spend(1)?;
            let may_follow = !graph.dominators.dominates(outside, inside);
            if may_follow
                && (writes_lane_mask || reads_scalar_of(programs.on(outer), *steps.on(outer), cycle)?)
                && has_divergent_exit(programs.before, cycle)?
            {
                let message = format!(
                    "{} has crossed the exit of a cycle that lanes leave in different iterations",
                    instrs.before.name()
                );
                return Err(Finding::new(message).at_move(instrs).undecided());
            }
        }
    }
    Ok(())
}

fn reads_scalar_of(program: &Program<'_>, step: StepId, cycle: CycleId) -> Proof<bool> {
    for (position, operand) in program.instr(step).reg_operands() {
        let is_scalar =
            program.code.storage.layout(program.function, operand).is_some_and(|layout| !layout.is_vector);
        if operand.is_use()
            && is_scalar
            && !program.function.target().is_ignorable_use(program.instr(step), position)
        {
            let mut homes =
                program.value_at(step, position)?.into_iter().filter_map(|piece| program.home(piece.source));
            if homes.any(|home| program.graph.cycles().contains(cycle, home)) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// An exit is uniform only if its branch reads no reserved register, and the mask has not just changed.
fn has_divergent_exit(program: &Program<'_>, cycle: CycleId) -> Proof<bool> {
    let (graph, cycles, target) = (program.graph, program.graph.cycles(), program.function.target());
    program.budget.spend(cycles.blocks(cycle).len())?;
    let leaves =
        |&&segment: &&_| graph.segments.successors(segment).iter().any(|&next| !cycles.contains(cycle, next));
    let branches =
        cycles.blocks(cycle).iter().filter(leaves).filter_map(|&segment| program.pinned[segment].last());
    let mut ends = branches.flat_map(|&branch| program.instr(branch).block().instrs());
    Ok(ends.any(|instr| {
        let reads_state =
            || instr.uses().filter_map(|used| used.reg.phys()).any(|reg| program.function.is_reserved(reg));
        target.structured_exec_change(instr) == Some(ExecChange::Diverges)
            || instr.is_branch() && reads_state()
    }))
}
