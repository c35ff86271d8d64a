//! An `rllc` with one more pass, written outside the toolkit on its published API. The pass hoists
//! loop-invariant instructions into preheaders, on any target.
//!
//!     cargo run --example hoist_invariants -- -run-pass=hoist-invariants -pass-remarks=hoist examples/loop.mir

use std::process::ExitCode;

use rllc_mir::analysis::{CycleId, Cycles};
use rllc_mir::{Block, BlockId, Branch, Diagnostic, Instr, InstrId, MachineFunction, Properties, RegOperand};
use rllc_passes::{Pass, PassContext, PassOption, Remark, RemarkKind};

const LOADS: PassOption = PassOption::flag("hoist-invariant-loads", "Hoist loads too, where that is safe");

pub const HOIST: Pass = Pass::new("hoist-invariants", "Hoist loop-invariant instructions", run)
    .requires(Properties::IS_SSA)
    .with_options(&[LOADS]);

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    // No edge changes below, so these stay true.
    let (cycles, dominators) = (context.cycles(function), context.dominators(function));
    // Inner loops come first, so what leaves one can go on to leave the next.
    for cycle in cycles.iter() {
        let Some(preheader) = preheader(function, &cycles, cycle) else { continue };
        // In this order a definition is hoisted before its uses are looked at.
        let mut blocks = cycles.blocks(cycle).to_vec();
        blocks.sort_by_key(|&block| dominators.depth(block));
        let body: Vec<InstrId> =
            blocks.iter().flat_map(|&block| function.block(block).bundles()).map(Instr::id).collect();
        for &id in &body {
            let instr = function.instr(id);
            let header = function.block(cycles.header(cycle));
            let is_invariant =
                instr.reg_operands().all(|(_, operand)| may_leave(operand, header, &cycles, cycle));
            if is_invariant && is_safe_to_hoist(instr, header, &body, context) {
                let message = || format!("hoisted {} to {:?}", instr.name(), function.block(preheader));
                context.remark(RemarkKind::Passed, || Remark::new("Hoisted", instr.span(), message()));
                context.count("instructions hoisted", 1);
                hoist(function, id, preheader);
            }
        }
    }
    Ok(())
}

/// The one block that leads into a loop, if it leads nowhere else.
fn preheader(function: &MachineFunction, cycles: &Cycles, cycle: CycleId) -> Option<BlockId> {
    let block = function.block(cycles.predecessor(function, cycle)?);
    let only_enters_loop = block.successors().len() == 1
        && matches!(block.analyze_branch(), Ok(Branch::FallThrough | Branch::Jump(_)))
        && !function.block(cycles.header(cycle)).is_mid_block_edge_target();
    only_enters_loop.then_some(block.id())
}

/// Whether an input has its value before the loop, or a result can be written there.
fn may_leave(operand: RegOperand, header: Block<'_>, cycles: &Cycles, cycle: CycleId) -> bool {
    let function = header.function();
    match (operand.reg.virt(), operand.reg.phys()) {
        (Some(reg), _) => {
            operand.is_def()
                || function.def_of(reg).is_some_and(|def| !cycles.contains(cycle, def.block_id()))
        }
        (_, Some(reg)) if function.subtarget().is_constant_reg(reg) => true,
        // Flags that nothing reads may be overwritten, unless the loop is entered with a value in them.
        (_, Some(reg)) => {
            let is_live_in =
                header.live_ins().iter().any(|live| function.regs_overlap(live.reg.into(), operand.reg));
            operand.is_def() && operand.is_dead() && !function.is_reserved(reg) && !is_live_in
        }
        (None, None) => true,
    }
}

fn is_safe_to_hoist(
    instr: Instr<'_>,
    header: Block<'_>,
    body: &[InstrId],
    context: &PassContext<'_>,
) -> bool {
    if !instr.is_movable()
        || instr.is_meta()
        || instr.heads_bundle()
        || instr.is_convergent()
        || instr.runs_under_exec_mask()
    {
        return false;
    }
    if !instr.may_trap() {
        return true;
    }
    // A load may trap, so it must run whenever the loop is entered, and nothing there may change what it reads.
    let may_interfere = |other: Instr<'_>| {
        other.is_call()
            || other.has_side_effects()
            || other.has_ordered_memory_ref()
            || context.may_alias(instr, other)
    };
    instr.may_load()
        && context.options().flag(LOADS) != Some(false)
        && instr.block_id() == header.id()
        && !body
            .iter()
            .map(|&id| instr.function().instr(id))
            .any(|other| may_interfere(other) || other.is_lifetime_marker())
}

fn hoist(function: &mut MachineFunction, id: InstrId, preheader: BlockId) {
    // The instruction is no longer the last to read its inputs, and its result now lives around the loop.
    let regs: Vec<_> =
        function.instr(id).reg_operands().filter_map(|(_, operand)| operand.reg.virt()).collect();
    for reg in regs {
        function.clear_kill_flags(reg);
    }
    let block = function.block(preheader);
    function.move_to(id, block.before(block.first_terminator()));
    function.set_debug_location(id, None);
}

fn main() -> ExitCode {
    rllc::run_as_process(|args, streams| rllc::rllc_with_passes(&[HOIST], args, streams))
}
