//! The options of `machine-sink`, with llc's names and defaults.

use rllc_mir::subtarget::Arch;
use rllc_mir::{MachineFunction, Probability};

use crate::{PassContext, PassOption};

const SPLIT: PassOption =
    PassOption::flag("machine-sink-split", "Split critical edges to sink onto them (on)");
const FREQUENCIES: PassOption =
    PassOption::flag("machine-sink-bfi", "Choose among blocks by frequency, not by cycle depth (on)");
const SPLIT_PERCENT: PassOption = PassOption::number(
    "machine-sink-split-probability-threshold",
    "Split an edge for one cheap instruction if it is taken at most this percentage of the time (40)",
);
const LOAD_INSTRS: PassOption = PassOption::number(
    "machine-sink-load-instrs-threshold",
    "Move no load past a block of more instructions than this (2000)",
);
const LOAD_BLOCKS: PassOption =
    PassOption::number("machine-sink-load-blocks-threshold", "Move no load past more blocks than this (20)");
const INTO_CYCLES: PassOption = PassOption::flag(
    "sink-insts-to-avoid-spills",
    "Copy invariant instructions into the cycles that use them",
);
const CYCLE_LIMIT: PassOption = PassOption::number(
    "machine-sink-cycle-limit",
    "Look for copies to sink into a cycle among this many instructions (50)",
);
const AARCH64_FOLD: PassOption = PassOption::flag(
    "aarch64-enable-sink-fold",
    "Fold into addresses and copies while sinking on AArch64 (on)",
);
const RISCV_FOLD: PassOption =
    PassOption::flag("riscv-enable-sink-fold", "Fold into addresses and copies while sinking on RISC-V (on)");

pub(super) const OPTIONS: &[PassOption] = &[
    SPLIT,
    FREQUENCIES,
    SPLIT_PERCENT,
    LOAD_INSTRS,
    LOAD_BLOCKS,
    INTO_CYCLES,
    CYCLE_LIMIT,
    AARCH64_FOLD,
    RISCV_FOLD,
];

pub(super) struct Settings {
    pub splits_edges: bool,
    pub uses_frequencies: bool,
    pub rare_edge: Probability,
    pub load_instr_limit: usize,
    pub load_block_limit: usize,
    pub into_cycles: bool,
    pub cycle_limit: usize,
    pub folds: bool,
}

impl Settings {
    pub fn new(function: &MachineFunction, context: &PassContext<'_>) -> Self {
        let options = context.options();
        let limit = |option, default| {
            usize::try_from(options.number(option).unwrap_or(default)).unwrap_or(usize::MAX)
        };
        let fold_option = match function.subtarget().triple().arch() {
            Arch::AArch64 => Some(AARCH64_FOLD),
            Arch::Riscv32 | Arch::Riscv64 => Some(RISCV_FOLD),
            _ => None,
        };
        Self {
            splits_edges: options.flag(SPLIT).unwrap_or(true),
            uses_frequencies: options.flag(FREQUENCIES).unwrap_or(true) && !function.optimizes_for_size(),
            rare_edge: Probability::ratio(options.number(SPLIT_PERCENT).unwrap_or(40), 100),
            load_instr_limit: limit(LOAD_INSTRS, 2000),
            load_block_limit: limit(LOAD_BLOCKS, 20),
            into_cycles: options.flag(INTO_CYCLES).unwrap_or(false),
            cycle_limit: limit(CYCLE_LIMIT, 50),
            // Under `-passes=`, which sets `alias_metadata`, llc folds only for `machine-sink<enable-sink-fold>`.
            folds: fold_option.is_some_and(|option| options.flag(option).unwrap_or(!options.alias_metadata)),
        }
    }
}
