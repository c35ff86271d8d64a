//! The options of both passes, with llc's names and defaults.

use rllc_mir::MachineFunction;

use crate::{Options, PassOption};

const AVOID_SPECULATION: PassOption = PassOption::flag(
    "avoid-speculation",
    "Under high register pressure, hoist nothing that an iteration may skip (on)",
);
const CHEAP: PassOption =
    PassOption::flag("hoist-cheap-insts", "Hoist cheap instructions even if that raises register pressure");
const LOADS: PassOption =
    PassOption::flag("hoist-const-loads", "Hoist any load out of a loop that writes no memory (on)");
const STORES: PassOption = PassOption::flag("hoist-const-stores", "Hoist the save of the TOC pointer (on)");
const HOTTER_BLOCKS: PassOption = PassOption::choice(
    "disable-hoisting-to-hotter-blocks",
    &["none", "pgo", "all"],
    "In which functions nothing is hoisted to a much hotter block (pgo: those with a profile)",
);
const HOTTER_RATIO: PassOption = PassOption::number(
    "block-freq-ratio-threshold",
    "A preheader is much hotter than a block if it runs more than this many times as often (100)",
);

pub(super) const OPTIONS: &[PassOption] =
    &[AVOID_SPECULATION, CHEAP, LOADS, STORES, HOTTER_BLOCKS, HOTTER_RATIO];

pub(super) struct Settings {
    pub avoids_speculation: bool,
    pub hoists_cheap: bool,
    pub hoists_loads: bool,
    pub hoists_stores: bool,
    /// How many times as hot as a block its preheader may be, if that is limited.
    pub max_frequency_ratio: Option<u64>,
}

impl Settings {
    pub fn new(function: &MachineFunction, options: &Options) -> Self {
        let weighs_frequencies = match options.choice(HOTTER_BLOCKS) {
            Some("none") => false,
            Some("all") => true,
            _ => function.ir().is_some_and(|ir| ir.attachment("!prof").is_some()),
        };
        Self {
            avoids_speculation: options.flag(AVOID_SPECULATION).unwrap_or(true),
            hoists_cheap: options.flag(CHEAP).unwrap_or(false),
            hoists_loads: options.flag(LOADS).unwrap_or(true),
            hoists_stores: options.flag(STORES).unwrap_or(true),
            max_frequency_ratio: weighs_frequencies.then(|| options.number(HOTTER_RATIO).unwrap_or(100)),
        }
    }
}
