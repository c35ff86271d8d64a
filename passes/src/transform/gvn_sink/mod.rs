//! `machine-gvn-sink`: equivalent instructions at the ends of a block's predecessors become one, in
//! the block or in a new one before it, behind PHIs for the inputs that differ.
//!
//! Values are numbered by their uses, backward from the join, so each number rests only on numbers
//! that are already given: nothing recurses, and no definition is ever followed. Only blocks that
//! the entry reaches are looked at.

mod numbering;
mod plan;
mod rewrite;

use rllc_mir::analysis::reverse_post_order;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Block, BlockId, Diagnostic, ExtendedLives, Instr, MachineFunction, Properties};

use crate::{Pass, PassContext, Remark, RemarkKind};

/// How many sets of predecessors are tried at one join.
const MAX_ROUNDS: usize = 32;

pub(crate) const PASS: Pass =
    Pass::new("machine-gvn-sink", "Sink equivalent instructions of several predecessors as one", run)
        .requires(Properties::IS_SSA);

fn is_plain_jump(instr: Instr<'_>) -> bool {
    instr.is_branch()
        && instr.is_barrier()
        && !instr.has(OpcodeFlags::INDIRECT_BRANCH)
        && !instr.heads_bundle()
        && !instr.is_opaque()
        && instr.operands().iter().any(|operand| operand.block().is_some())
        && instr.uses().all(|used| !used.reg.is_virtual())
}

/// Whether a block always goes on to its one successor, and does nothing else on the way.
fn only_continues(block: Block<'_>) -> bool {
    let falls_through = || block.next().is_some_and(|next| block.successors() == [next.id()]);
    let mut ends = block.terminators().filter(|instr| !instr.is_debug());
    matches!(block.successors(), &[next] if !block.function().block(next).is_mid_block_edge_target())
        && ends.next().map_or_else(falls_through, is_plain_jump)
        && ends.next().is_none()
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let dominators = context.dominators(function);
    let alias = context.take_alias_analysis(function);
    let mut lives = ExtendedLives::default();
    let original_count = function.block_count();
    let mut joins = reverse_post_order(function);
    joins.reverse();
    while let Some(join) = joins.pop() {
        // This leaves out unreachable blocks too, which every block dominates. A block that this pass
        // made stands between blocks that passed the test.
        let is_forward = |from: BlockId| {
            from.index().max(join.index()) >= original_count || !dominators.dominates(join, from)
        };
        let mut refused: Vec<BlockId> = Vec::new();
        for round in 0.. {
            let block = function.block(join);
            let sources = block.predecessors().iter().map(|&from| function.block(from));
            let sources = sources.filter(|&from| {
                is_forward(from.id()) && only_continues(from) && refused.binary_search(&from.id()).is_err()
            });
            let Some(plan) = plan::best(block, sources.collect(), &alias) else { break };
            if round == MAX_ROUNDS {
                let consequence =
                    format!("no more than {MAX_ROUNDS} sets of predecessors of {block:?} are tried");
                context.report_cap(function, &consequence);
                break;
            }
            report(context, function, &plan);
            if plan.pays() {
                joins.extend(rewrite::apply(function, &plan, &mut lives));
            } else {
                refused.extend(&plan.sources);
                refused.sort_unstable();
            }
        }
    }
    context.keep_alias_analysis(function, alias);
    Ok(())
}

fn report(context: &mut PassContext<'_>, function: &MachineFunction, plan: &plan::Plan) {
    let (join, count) = (function.block(plan.join), plan.sources.len());
    let kind = if plan.pays() { RemarkKind::Passed } else { RemarkKind::Missed };
    for row in &plan.rows {
        let first = function.instr(row[0]);
        tracing::debug!(target: "machine-gvn-sink", "{first:?} toward {join:?}: {:?}", plan.balance);
        context.remark(kind, || {
            let what = format!("{} of {count} predecessors", first.name());
            let remark = match (plan.pays(), plan.needs_block) {
                (true, false) => {
                    Remark::new("Sunk", first.span(), format!("{what} sinks into {join:?} as one"))
                }
                (true, true) => Remark::new(
                    "Sunk",
                    first.span(),
                    format!("{what} sinks as one into a new block before {join:?}"),
                ),
                (false, _) => Remark::new(
                    "Unprofitable",
                    first.span(),
                    format!("{what} of {join:?} stays: {}", plan.balance),
                ),
            };
            row[1..].iter().fold(remark, |remark, &other| {
                remark.with_related(function.instr(other).span(), "its equivalent")
            })
        });
    }
    if plan.pays() {
        context.count("instructions removed", plan.rows.len() * (count - 1));
        context.count("blocks added", plan.needs_block.into());
    }
}
