//! `aarch64-ldst-opt`: makes fewer and cheaper loads and stores, after register allocation.
//!
//! Five sweeps go over each block in turn, so that a later one sees what an earlier one made.

mod constant_offsets;
mod debug_numbers;
mod forwarding;
mod live_units;
mod opcodes;
mod pairs;
mod renaming;
mod write_back;
mod zero_stores;

use rllc_mir::{Block, BlockId, Diagnostic, Instr, InstrId, MachineFunction, Properties};

use self::debug_numbers::DebugNumbers;
use self::live_units::LiveUnits;
use crate::transform::load_store::{Hazards, Reason, below};
use crate::{Pass, PassContext, PassOption};

const SCAN_LIMIT: PassOption = PassOption::number(
    "aarch64-load-store-scan-limit",
    "How many instructions to search for the other half of a pair, or for a store to forward (20)",
);
const UPDATE_SCAN_LIMIT: PassOption = PassOption::number(
    "aarch64-update-scan-limit",
    "How many instructions to search for an update of the base (100)",
);
const CONSTANT_SCAN_LIMIT: PassOption = PassOption::number(
    "aarch64-load-store-const-scan-limit",
    "How many instructions to search for a constant index (10)",
);
const RENAMING: PassOption =
    PassOption::flag("aarch64-load-store-renaming", "Rename a register where that allows a pair (on)");

pub(crate) const PASS: Pass =
    Pass::new("aarch64-ldst-opt", "Pair loads and stores, and fold their address updates", run)
        .only_for("aarch64")
        .requires(Properties::NO_VREGS)
        .with_options(&[SCAN_LIMIT, UPDATE_SCAN_LIMIT, CONSTANT_SCAN_LIMIT, RENAMING]);

struct Optimizer<'a, 'c> {
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    hazards: Hazards,
    live: LiveUnits,
    debug_numbers: DebugNumbers,
    scan_limit: u64,
    update_scan_limit: u64,
    constant_scan_limit: u64,
    renames: bool,
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let options = context.options();
    let blocks: Vec<BlockId> = function.blocks().map(Block::id).collect();
    let mut optimizer = Optimizer {
        hazards: Hazards::new(function, context),
        live: LiveUnits::new(function),
        debug_numbers: DebugNumbers::default(),
        scan_limit: options.number(SCAN_LIMIT).unwrap_or(20),
        update_scan_limit: options.number(UPDATE_SCAN_LIMIT).unwrap_or(100),
        constant_scan_limit: options.number(CONSTANT_SCAN_LIMIT).unwrap_or(10),
        renames: options.flag(RENAMING).unwrap_or(true),
        function,
        context,
    };
    for block in blocks {
        optimizer.sweep(block, forwarding::applies_to, forwarding::forward_store);
        optimizer.sweep(block, zero_stores::applies_to, zero_stores::widen);
        optimizer.sweep(block, pairs::applies_to, pairs::pair);
        optimizer.sweep(block, write_back::applies_to, write_back::fold_update);
        optimizer.sweep(block, constant_offsets::applies_to, constant_offsets::fold_constant);
    }
    optimizer.hazards.hand_back(function, context);
    Ok(())
}

impl Optimizer<'_, '_> {
    /// Tries a rewrite on each instruction that it applies to. The rewrite may erase that instruction and one
    /// later one. What it puts in the place of two adjacent instructions is not tried again.
    fn sweep(
        &mut self,
        block: BlockId,
        applies_to: impl Fn(Instr<'_>) -> bool,
        rewrite: impl Fn(&mut Self, InstrId),
    ) {
        let mut cursor = self.function.block(block).first().map(Instr::id);
        while let Some(start) = cursor {
            let mut rest = std::iter::successors(Some(self.function.instr(start)), |instr| instr.next());
            let Some(instr) = rest.find(|&instr| applies_to(instr) && !instr.is_inside_bundle()) else {
                break;
            };
            let followers = {
                let mut ids = below(instr).map(Instr::id);
                [ids.next(), ids.next()]
            };
            let id = instr.id();
            rewrite(self, id);
            let tried = self.function.instr(id);
            if tried.is_erased() {
                tracing::debug!(target: "aarch64-ldst-opt", "rewrote {} in bb.{}", tried.name(), block.0);
            }
            cursor = followers.into_iter().flatten().find(|&id| !self.function.instr(id).is_erased());
        }
    }

    fn report_miss(&mut self, id: InstrId, outcome: &str, reason: Reason) {
        reason.report(self.context, self.function.instr(id), outcome);
    }
}
