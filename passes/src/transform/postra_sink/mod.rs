//! `postra-machine-sink`: moves a copy into the one successor that needs it, after register allocation.
//!
//! That keeps callee-saved registers untouched on the other paths, which helps shrink-wrapping.

mod below;
mod live_ins;
mod reason;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Block, BlockId, Diagnostic, Instr, InstrId, MachineFunction, Properties, RegFlags};

use self::below::AccessesBelow;
use self::reason::StayReason;
use crate::analysis::callee_saved::UnsavedRegs;
use crate::utils::block_heads::Heads;
use crate::utils::budget::{Budget, OutOfSteps};
use crate::utils::debug_values::move_with;
use crate::{Pass, PassContext, Remark, RemarkKind};

/// A step is one successor asked about a copy. Without a cap, n copies that sink through n blocks
/// take n² steps.
const BASE_STEPS: usize = 200_000;
const STEPS_EACH: usize = 50;

pub(crate) const PASS: Pass =
    Pass::new("postra-machine-sink", "Sink copies into successors after register allocation", run)
        .requires(Properties::NO_VREGS);

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    if sink_copies(function, context).is_err() {
        context.report_cap(function, "sinking has used up its steps, and stops where it is");
    }
    Ok(())
}

fn sink_copies(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), OutOfSteps> {
    let budget = Budget::new(function, BASE_STEPS, STEPS_EACH);
    let (mut below, mut heads) = (AccessesBelow::default(), Heads::default());
    let unsaved = UnsavedRegs::of(function);
    let edges = context.mid_block_edges(function);
    let explains = context.wants(RemarkKind::Missed);
    for id in function.blocks().map(Block::id).collect::<Vec<_>>() {
        let block = function.block(id);
        let may_sink = block.successors().iter().any(|&to| can_receive(block, function.block(to)));
        if !may_sink && !explains {
            continue;
        }
        below.start_block();
        let mut cursor = block.bundles().next_back().map(Instr::id);
        while let Some(current) = cursor.filter(|_| explains || below.call.is_none()) {
            let instr = function.instr(current);
            cursor = instr.prev_bundle().map(Instr::id);
            // What is looked at only for its remarks must not use up steps, or they would change the code.
            if instr.is_copy() && may_sink && below.call.is_none() {
                budget.spend(instr.block().successors().len())?;
            }
            match instr.is_copy().then(|| decide(instr, &below, &unsaved, &edges, &mut heads)) {
                Some(Ok(to)) => {
                    report_move(context, instr, to);
                    let before = heads.first_after(function.block(to)).map(Instr::id);
                    let followers = below.debug_readers_of(instr);
                    take_over_kills(function, current, &below);
                    move_with(function, current, (to, before), &followers);
                    live_ins::update(function, current);
                    continue;
                }
                Some(Err(reason)) => context.remark(RemarkKind::Missed, || reason.remark(instr)),
                None => {}
            }
            below.add(instr);
        }
    }
    Ok(())
}

fn report_move(context: &mut PassContext<'_>, copy: Instr<'_>, to: BlockId) {
    let message = || format!("sank COPY from {:?} to bb.{}", copy.block(), to.0);
    tracing::debug!(target: "postra-machine-sink", "{}", message());
    context.remark(RemarkKind::Passed, || Remark::new("Sunk", copy.span(), message()));
    context.count("copies sunk", 1);
}

/// Whether code at the top of `to` runs exactly when control goes there from `from`.
fn can_receive(from: Block<'_>, to: Block<'_>) -> bool {
    to.predecessors().len() == 1 && to.id() != from.id() && to.prev().is_some()
}

fn decide(
    copy: Instr<'_>,
    below: &AccessesBelow,
    unsaved: &UnsavedRegs,
    edges: &MidBlockEdges,
    heads: &mut Heads,
) -> Result<BlockId, StayReason> {
    let is_renamable = copy.defs().next().is_some_and(|result| result.is_renamable());
    if !is_renamable || copy.has(OpcodeFlags::EXTRA_DEF_REG_ALLOC_REQ) || copy.heads_bundle() {
        return Err(StayReason::FixedRegister);
    }
    below.check(copy)?;
    let to = copy.function().block(live_ins::only_successor_needing(copy, unsaved)?);
    if !can_receive(copy.block(), to) {
        return Err(StayReason::Join(to.id()));
    }
    if let Some(opaque) = copy.opaque_before_block(to.id()) {
        return Err(StayReason::OpaqueBelow(opaque));
    }
    if to.attributes().landing_pad {
        return Err(StayReason::EhPad(to.id()));
    }
    if let Some(exit) = edges.exit_before(copy).filter(|_| to.is_mid_block_edge_target()) {
        return Err(StayReason::AfterExit(to.id(), exit));
    }
    heads
        .conflict(to, copy, |index, _| copy.function().target().is_ignorable_use(copy, index))
        .map_or(Ok(to.id()), |id| Err(StayReason::Prologue(id)))
}

/// A copy that sinks past the last use of its source becomes the last use.
fn take_over_kills(function: &mut MachineFunction, copy: InstrId, below: &AccessesBelow) {
    let inputs: Vec<_> =
        function.instr(copy).reg_operands().filter(|(_, operand)| operand.is_use()).collect();
    for (index, input) in inputs {
        if input.reg.phys().is_none_or(|reg| below.reader_of(function, reg).is_none()) {
            continue;
        }
        let kills_in = |instr: Instr<'_>| -> Vec<(InstrId, usize)> {
            let kills = instr
                .reg_operands()
                .filter(|(_, used)| used.is_kill() && function.regs_overlap(used.reg, input.reg));
            kills.map(|(index, _)| (instr.id(), index)).collect()
        };
        let rest = std::iter::successors(function.instr(copy).next_bundle(), |instr| instr.next_bundle());
        let mut kills = rest.map(|instr| instr.bundle().flat_map(kills_in).collect::<Vec<_>>());
        let Some(kills) = kills.find(|kills| !kills.is_empty()) else { continue };
        for (killer, position) in kills {
            function.set_reg_flags(killer, position, RegFlags::KILL, false);
        }
        function.set_reg_flags(copy, index, RegFlags::KILL, true);
    }
}
