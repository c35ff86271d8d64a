//! Carries out the [`Routes`]: the new blocks, the edges and the branches.

use rllc_mir::facts::generic::{G_BR, G_BRCOND};
use rllc_mir::{BlockId, Diagnostic, IdMap, Instr, MachineFunction, NewInstr, Place, Probability};

use super::endings::{Ending, cannot_rewrite};
use super::routes::Routes;
use super::values::FlowValues;
use super::{repair, returns, too_tangled};
use crate::utils::budget::{Budget, OutOfSteps};

pub(super) fn apply(
    function: &mut MachineFunction,
    endings: &IdMap<BlockId, Ending>,
    routes: &Routes,
    budget: &Budget,
) -> Result<(), Diagnostic> {
    if let Some(&block) = routes.redirected.iter().find(|&&block| matches!(endings[block], Ending::Other)) {
        return Err(cannot_rewrite(function.block(block)));
    }
    // Values now live across the bodies that their lanes skip.
    for value in function.vregs() {
        function.clear_kill_flags(value);
    }
    let first_flow = function.block_count();
    let flows: Vec<BlockId> = routes.flows.iter().map(|flow| function.new_block(Some(flow.after))).collect();
    if routes.common_return.is_some() {
        let returning =
            routes.redirected.iter().copied().filter(|&block| matches!(endings[block], Ending::Return));
        returns::merge(function, &returning.collect::<Vec<_>>())?;
    }
    let mut changes = Vec::new();
    for &block in &routes.redirected {
        changes.push((block, redirect(function, block, endings[block], &targets(routes, block))));
    }
    for &flow in &flows {
        let targets = targets(routes, flow);
        let share = Probability::ratio(1, targets.len() as u64);
        changes.push((flow, targets.into_iter().map(|to| (to, share)).collect()));
    }
    let rejoined: Vec<BlockId> = changes.iter().flat_map(|(_, edges)| edges).map(|&(to, _)| to).collect();
    function.set_successors(changes);

    let values = FlowValues::new(function, endings, routes, first_flow, budget);
    add_values(values, routes, &flows, rejoined, budget).map_err(|OutOfSteps| too_tangled(function))
}

/// Adds the PHIs, and the branches of the flow blocks, which test some of them.
fn add_values(
    mut values: FlowValues<'_>,
    routes: &Routes,
    flows: &[BlockId],
    rejoined: Vec<BlockId>,
    budget: &Budget,
) -> Result<(), OutOfSteps> {
    values.reroute_phis(rejoined)?;
    for (&block, flow) in flows.iter().zip(&routes.flows) {
        let mut targets = targets(routes, block);
        if let Some(test) = &flow.test {
            // The annotation enters an if, and leaves a loop, on true.
            let (condition, taken) = (values.condition(block, test)?, targets.remove(test.is_latch.into()));
            values
                .maker
                .function
                .insert(Place::End(block), NewInstr::new(G_BRCOND).reg(condition).operand(taken));
        }
        values.maker.function.insert(Place::End(block), NewInstr::new(G_BR).operand(targets[0]));
    }
    repair::restore_dominance(&mut values.maker, &routes.rank, budget)
}

fn targets(routes: &Routes, block: BlockId) -> Vec<BlockId> {
    let mut targets: Vec<BlockId> = routes.edges[block].iter().filter_map(|edge| edge.to).collect();
    targets.dedup();
    targets
}

/// Rewrites a block's terminators, and returns its new edges. It ends in a jump, since a flow block may follow it.
fn redirect(
    function: &mut MachineFunction,
    id: BlockId,
    ending: Ending,
    targets: &[BlockId],
) -> Vec<(BlockId, Probability)> {
    let block = function.block(id);
    let mut old: Vec<_> = block.terminators().filter(|instr| !instr.is_debug()).map(Instr::id).collect();
    let mut jump = NewInstr::new(G_BR).operand(targets[targets.len() - 1]);
    if let Some(&last) = old.last() {
        jump = jump.origin(function.instr(last));
    }
    let mut edges = vec![(targets[0], Probability::ONE)];
    if let (Ending::Fork { targets: before, .. }, [taken, _]) = (ending, targets) {
        let probabilities = before.map(|to| block.probability_to(to).unwrap_or(Probability::UNKNOWN));
        edges = targets.iter().copied().zip(probabilities).collect();
        function.set_operand(old.remove(0), 1, *taken);
    }
    for terminator in old {
        function.erase(terminator);
    }
    function.insert(Place::End(id), jump);
    edges
}
