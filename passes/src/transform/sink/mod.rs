//! `machine-sink`, LLVM's MachineSinking: moves instructions down to the paths that need their results.
//!
//! Each round visits the blocks in order and each block from the bottom up. An instruction goes one
//! step down the dominator tree at a time. Edges that were asked for are split between rounds.

mod cfg_info;
mod coalesce;
mod debug_values;
mod decisions;
mod destination;
mod edge_splits;
mod fold;
mod into_cycles;
mod kills;
mod lanes;
mod legality;
mod pressure;
mod profit;
mod reason;
mod settings;
mod stack_changes;
mod store_index;
mod stores;
mod uses;

use std::cell::OnceCell;
use std::sync::Arc;

use rllc_mir::analysis::{ExecMasks, MidBlockEdges};
use rllc_mir::facts::generic;
use rllc_mir::{Block, BlockId, Diagnostic, IdMap, Instr, InstrId, MachineFunction, Properties};

use self::cfg_info::CfgInfo;
use self::debug_values::DebugValues;
use self::decisions::{Cap, Decisions};
use self::destination::Exits;
use self::edge_splits::EdgeSplits;
use self::kills::StaleKills;
use self::pressure::Pressures;
use self::reason::Stay;
use self::settings::Settings;
use self::stack_changes::StackChanges;
use self::stores::Crossings;
use self::uses::UseCache;
use crate::analysis::constant_regs::ConstantRegs;
use crate::utils::block_heads::Heads;
use crate::utils::budget::{Budget, OutOfSteps};
use crate::utils::debug_values::move_with;
use crate::{Pass, PassContext, RemarkKind};

pub(crate) const PASS: Pass = Pass::new("machine-sink", "Sink instructions toward their uses", run)
    .requires(Properties::IS_SSA)
    .with_options(settings::OPTIONS);

/// A step is one look at an instruction. Without a cap, n values that sink through n blocks take n² steps.
const BASE_STEPS: usize = 200_000;
const STEPS_EACH: usize = 50;
/// Passing over this many settled blocks costs about as much as a step.
const SKIPS_PER_STEP: usize = 32;
/// Marks a block that must be visited again. No real epoch has this number.
const UNSETTLED: u32 = 0;

/// The state of one run. It does not hold the function, so that deciding can borrow what moving changes.
struct Sinker<'a, 'c> {
    settings: Settings,
    budget: Budget,
    decisions: Decisions<'a, 'c>,
    cfg: CfgInfo<'c>,
    constants: ConstantRegs,
    exits: Exits,
    uses: UseCache,
    edge_splits: EdgeSplits,
    crossings: Crossings,
    /// Those below the instruction that is being decided.
    stack_changes: StackChanges,
    mid_block_edges: Arc<MidBlockEdges>,
    exec_masks: OnceCell<ExecMasks>,
    pressures: Pressures,
    heads: Heads,
    debug_values: DebugValues,
    stale_kills: StaleKills,
    /// Counts the changes that can alter a decision anywhere: a fold, a merged copy or a split.
    epoch: u32,
    rounds: u32,
    /// The epoch in which a block is known to have nothing to move. Later rounds skip it.
    settled_in: IdMap<BlockId, u32>,
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let settings = Settings::new(function, context);
    let has_work = settings.folds || settings.into_cycles || context.wants(RemarkKind::Missed);
    if !has_work && function.blocks().all(|block| block.successors().len() < 2) {
        return Ok(());
    }
    let mut sinker = Sinker {
        crossings: Crossings::new(context.take_alias_analysis(function)),
        cfg: CfgInfo::new(function, context.analyses()),
        mid_block_edges: context.mid_block_edges(function),
        settings,
        budget: Budget::new(function, BASE_STEPS, STEPS_EACH),
        decisions: Decisions::new(context),
        constants: ConstantRegs::default(),
        exits: Exits::default(),
        uses: UseCache::default(),
        edge_splits: EdgeSplits::default(),
        stack_changes: StackChanges::default(),
        exec_masks: OnceCell::new(),
        pressures: Pressures::default(),
        heads: Heads::default(),
        debug_values: DebugValues::default(),
        stale_kills: StaleKills::default(),
        epoch: UNSETTLED + 1,
        rounds: 0,
        settled_in: IdMap::filled(function.block_count(), UNSETTLED),
    };
    if sinker.run_rounds(function).is_err() {
        sinker.decisions.reached(Cap::Steps);
    }
    if sinker.settings.into_cycles {
        sinker.sink_into_cycles(function);
    }
    sinker.stale_kills.clear(function);
    if sinker.pressures.has_given_stale_answer() {
        sinker.decisions.reached(Cap::Pressure);
    }
    if sinker.cfg.has_rough_frequencies() {
        sinker.decisions.reached(Cap::Frequencies);
    }
    let Sinker { decisions, crossings, .. } = sinker;
    decisions.finish(function);
    context.keep_alias_analysis(function, crossings.aliases);
    Ok(())
}

impl Sinker<'_, '_> {
    fn run_rounds(&mut self, function: &mut MachineFunction) -> Result<(), OutOfSteps> {
        let mut layout: Vec<BlockId> = function.blocks().map(Block::id).collect();
        loop {
            self.rounds += 1;
            self.budget.spend(layout.len() / SKIPS_PER_STEP)?;
            let changes = self.decisions.changes();
            for &block in &layout {
                if self.settled_in[block] != self.epoch {
                    self.visit(function, block)?;
                }
            }
            if self.split_requested_edges(function)? {
                layout = function.blocks().map(Block::id).collect();
            }
            if self.decisions.changes() == changes {
                return Ok(());
            }
        }
    }

    fn start_epoch(&mut self) {
        self.epoch += 1;
        self.uses.clear();
    }

    fn visit(&mut self, function: &mut MachineFunction, id: BlockId) -> Result<(), OutOfSteps> {
        self.budget.spend(1)?;
        self.settled_in[id] = self.epoch;
        let block = function.block(id);
        let branches = block.successors().len() > 1;
        // In an unreachable cycle, an instruction could sink round and round for ever.
        if !self.cfg.dominators.is_reachable(id) {
            self.decisions.all_stay(block, Stay::Unreachable);
            return Ok(());
        }
        if !branches {
            self.decisions.all_stay(block, Stay::OneWayOut);
            if !self.settings.folds {
                return Ok(());
            }
        }
        self.debug_values.start_block();
        self.pressures.start_block();
        self.stack_changes.clear();
        let mut barrier = None;
        let mut cursor = block.bundles().next_back().map(Instr::id);
        while let Some(current) = cursor {
            let instr = function.instr(current);
            cursor = instr.prev_bundle().map(Instr::id);
            if instr.is_debug_or_probe() || instr.opcode() == generic::FAKE_USE {
                if branches && instr.is_debug_value() {
                    self.debug_values.see(instr);
                }
                continue;
            }
            self.budget.spend(1)?;
            if self.settings.folds && self.fold(function, current)
                || branches && self.coalesce(function, current)
            {
                self.start_epoch();
            } else if branches {
                match self.decide(function.instr(current), &mut barrier) {
                    Ok(destination) => self.sink(function, current, destination),
                    Err(reason) => {
                        if reason.is_provisional() {
                            self.settled_in[id] = UNSETTLED;
                        }
                        self.decisions.stays(current, reason);
                    }
                }
            }
        }
        Ok(())
    }

    fn sink(&mut self, function: &mut MachineFunction, id: InstrId, to: BlockId) {
        let instr = function.instr(id);
        let from = instr.block_id();
        self.decisions.sunk(instr, to);
        self.stale_kills.add_inputs(instr);
        self.settled_in[to] = UNSETTLED;
        for input in instr.uses().filter_map(|used| used.reg.virt()) {
            self.uses.forget(input);
            // A definition in this block is still to be visited.
            if let Some(def) = function.def_of(input).filter(|def| def.block_id() != from) {
                self.settled_in[def.block_id()] = UNSETTLED;
            }
        }
        self.pressures.changed(from);
        self.pressures.changed(to);
        let before = self.heads.first_after(function.block(to)).map(Instr::id);
        let followers = self.debug_values.followers(function, id);
        debug_values::forward_stranded_users(function, id, to, &self.cfg.dominators);
        move_with(function, id, (to, before), &followers);
    }
}
