//! `structurizecfg`: gives every divergent branch of generic MIR the shape of an if or of a loop's only exit.
//!
//! No block is copied. Edges are led through new *flow blocks*, in which each lane knows the block that it is
//! bound for. So a block runs once in an iteration, with all the lanes that reach it, as convergent operations need.

mod bundles;
mod endings;
mod order;
mod repair;
mod returns;
mod rewrite;
mod routes;
mod values;
mod widen;

use rllc_mir::analysis::{Cycles, DominatorTree};
use rllc_mir::facts::generic::{CONVERGENCECTRL_ANCHOR, CONVERGENCECTRL_LOOP};
use rllc_mir::{BlockId, Diagnostic, IdMap, MachineFunction, Properties};
use rllc_targets::amdgpu::uniformity::intrinsic_of;

use self::endings::Ending;
use self::order::Order;
use self::routes::Routes;
use super::regions::is_annotation;
use crate::analysis::uniformity::Uniformity;
use crate::utils::budget::{Budget, OutOfSteps};
use crate::{Pass, PassContext};

pub(crate) const STRUCTURIZE_CFG: Pass =
    Pass::new("structurizecfg", "Turn divergent control flow into ifs and loops with one exit", run)
        .only_for("amdgpu")
        .requires(Properties::IS_SSA)
        .mandatory();

/// A step is one edge, destination or PHI input. Lanes that are bound for n blocks across n flow blocks take n² steps.
const BASE_STEPS: usize = 4_000_000;
const STEPS_EACH: usize = 100;
/// New PHIs can make a uniform branch divergent, so the pass repeats. After this many rounds that changed the
/// function, a last one takes every branch for divergent, and leaves nothing to do.
const EXACT_ROUNDS: usize = 4;

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    // The masks of an annotated function are tied to its present shape.
    if function.instrs().filter_map(intrinsic_of).any(is_annotation) {
        return Ok(());
    }
    let budget = Budget::new(function, BASE_STEPS, STEPS_EACH);
    let (original_blocks, original_values) = (function.block_count(), function.vreg_count());
    for round in 0.. {
        let (dominators, cycles) = (context.dominators(function), context.cycles(function));
        let uniformity = Uniformity::new(function, &dominators, &cycles);
        if let Some(consequence) = uniformity.cap_reached().filter(|_| round == 0) {
            context.report_cap(function, consequence);
        }
        let mut endings = endings::find(function, &dominators, &uniformity)?;
        let mut routes = plan(function, &cycles, &endings, &budget)?;
        if routes.changes_nothing() || round > EXACT_ROUNDS {
            widen::widen_phis(function, &uniformity, original_values);
            break;
        }
        if round == EXACT_ROUNDS {
            context.report_cap(function, "branches keep becoming divergent, so all are structured");
            endings::assume_divergent(function, &mut endings);
            routes = plan(function, &cycles, &endings, &budget)?;
        }
        tracing::debug!(target: "structurizecfg", "`{}` gains {} flow blocks", function.name(), routes.flows.len());
        check_can_change(function, &dominators, &cycles)?;
        rewrite::apply(function, &endings, &routes, &budget)?;
    }
    context.count("blocks added", function.block_count() - original_blocks);
    Ok(())
}

fn plan(
    function: &MachineFunction,
    cycles: &Cycles,
    endings: &IdMap<BlockId, Ending>,
    budget: &Budget,
) -> Result<Routes, Diagnostic> {
    if !function.blocks().any(|block| endings[block.id()].is_divergent()) {
        return Ok(Routes::default());
    }
    let order = Order::new(function, cycles, endings, budget).map_err(|OutOfSteps| too_tangled(function))?;
    if let Some(entry) = function.entry().filter(|entry| order.has_divergent_branch_in_cycle[entry.id()]) {
        let message =
            format!("the entry of `{}` is the header of a loop with a divergent branch", function.name());
        return Err(Diagnostic::error(entry.span(), message).with_help("put a block before the loop"));
    }
    Routes::new(function, &order, endings, budget).map_err(|OutOfSteps| too_tangled(function))
}

fn too_tangled(function: &MachineFunction) -> Diagnostic {
    let message = format!("the control flow of `{}` is too tangled to structurize", function.name());
    Diagnostic::error(function.span(), message)
}

/// Refuses what the new blocks and PHIs could not carry.
fn check_can_change(
    function: &MachineFunction,
    dominators: &DominatorTree,
    cycles: &Cycles,
) -> Result<(), Diagnostic> {
    if function.has(Properties::REG_BANK_SELECTED) || function.has(Properties::SELECTED) {
        let message = format!("`{}` is not structured, and already has register banks", function.name());
        return Err(
            Diagnostic::error(function.span(), message).with_help("run the pass before regbankselect")
        );
    }
    for block in function.blocks().skip(1).filter(|block| dominators.is_reachable(block.id())) {
        if let Some(live) = block.live_ins().iter().find(|live| !function.is_reserved(live.reg)) {
            let message =
                format!("`{}` is live into %{block:?}, and no PHI can carry it", function.reg_text(live.reg));
            return Err(Diagnostic::error(block.span(), message).with_help("copy it to a virtual register"));
        }
        // Such a use must run in the iteration that made the token, and flow blocks would put it after the loop.
        let Some(cycle) = cycles.cycle_of(block.id()) else { continue };
        let makers = block
            .instrs()
            .filter(|instr| matches!(instr.opcode(), CONVERGENCECTRL_ANCHOR | CONVERGENCECTRL_LOOP));
        let mut users =
            makers.filter_map(|maker| maker.reg(0)?.virt()).flat_map(|token| function.uses_of(token));
        if let Some(user) = users.find(|user| !cycles.contains(cycle, user.instr.block_id())) {
            let message =
                "a convergence token is used outside its loop, so the function cannot be structurized";
            return Err(Diagnostic::error(user.instr.span(), message));
        }
    }
    Ok(())
}
