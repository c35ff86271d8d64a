//! `early-machinelicm`: the walk over a nest of loops in SSA form.
//!
//! Blocks are visited down the dominator tree, so a definition is hoisted before its uses are looked at. Each
//! instruction leaves the outermost loop that it can.

use std::cell::OnceCell;
use std::sync::Arc;

use rllc_mir::analysis::{BlockFrequencies, ExecMasks};
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{
    BlockId, Diagnostic, ExpressionTable, ExtendedLives, Instr, InstrId, MachineFunction, Properties,
};
use smallvec::SmallVec;

use super::pressure::Pressure;
use super::reason::{Gain, Stay};
use super::{Destination, Licm, move_to_preheader, reuse};
use crate::PassContext;
use crate::utils::budget::OutOfSteps;

/// Below a switch of this many ways, most code does not run in a given iteration, and none is hoisted.
const LARGE_SWITCH: usize = 25;

/// What this pass keeps beyond [`Licm`].
pub(super) struct State {
    pub pressure: Pressure,
    pub model: SchedModel,
    /// The instructions in the preheaders of the current nest, once one has been hoisted.
    pub available: Option<ExpressionTable>,
    pub exec_masks: OnceCell<ExecMasks>,
    pub lives: ExtendedLives,
    /// Only if hotter preheaders are to be avoided.
    frequencies: Option<Arc<BlockFrequencies>>,
}

pub(super) struct Hoister<'h, 'a, 'c> {
    pub licm: &'h mut Licm<'a, 'c>,
    pub state: &'h mut State,
}

pub(super) fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let analyses = context.analyses();
    let Some(licm) = Licm::new(function, context) else { return Ok(()) };
    let mut state = State {
        pressure: Pressure::new(function),
        model: SchedModel::of(function.subtarget()),
        available: None,
        exec_masks: OnceCell::new(),
        lives: ExtendedLives::default(),
        frequencies: licm.settings.max_frequency_ratio.map(|_| analyses.block_frequencies(function)),
    };
    licm.for_outermost_loops(function, |licm, function, outermost| {
        Hoister { licm, state: &mut state }.visit_nest(function, outermost)
    })
}

impl Hoister<'_, '_, '_> {
    fn visit_nest(
        &mut self,
        function: &mut MachineFunction,
        outermost: Destination,
    ) -> Result<(), OutOfSteps> {
        self.state.available = None;
        self.state.pressure.start_loop(function.block(outermost.preheader), &self.licm.budget)?;
        let dominators = self.licm.loops.dominators.clone();
        // For each block on the way down: its children that are still to be visited, and whether it can close.
        let root = [self.licm.loops.nest.header(outermost.cycle)];
        let mut path = vec![(root.iter(), false)];
        while let Some((children, closes)) = path.last_mut() {
            let Some(&block) = children.next() else {
                // LLC-QUIRK: a block that dominates one that is not visited counts for pressure to the end.
                let closes = *closes;
                path.pop();
                match path.last_mut() {
                    Some(_) if closes => self.state.pressure.close_block(),
                    Some((_, parent_closes)) => *parent_closes = false,
                    None => {}
                }
                continue;
            };
            if !self.licm.loops.nest.contains(outermost.cycle, block) {
                *closes = false;
            } else if self.licm.loops.is_in_eh_loop(function, block) {
                *closes = false;
                self.licm.decisions.skipped(function.block(block), Stay::EhLoop);
            } else {
                self.state.pressure.open_block();
                self.visit_block(function, block, outermost)?;
                let mut below = dominators.children(block);
                if function.block(block).successors().len() >= LARGE_SWITCH {
                    self.licm.decisions.skipped(function.block(block), Stay::LargeSwitch);
                    below = &[];
                }
                path.push((below.iter(), true));
            }
        }
        Ok(())
    }

    fn visit_block(
        &mut self,
        function: &mut MachineFunction,
        block: BlockId,
        outermost: Destination,
    ) -> Result<(), OutOfSteps> {
        let loops = &self.licm.loops;
        let mut destinations: SmallVec<[Destination; 4]> = SmallVec::new();
        for cycle in loops.nest.around(block).take_while(|&cycle| cycle != outermost.cycle) {
            self.licm.budget.spend(1)?;
            destinations
                .extend(loops.preheader(function, cycle).map(|preheader| Destination { cycle, preheader }));
        }
        destinations.push(outermost);
        destinations.reverse();

        self.licm.dominates_exits = None;
        let mut next = function.block(block).first().map(Instr::id);
        while let Some(id) = next {
            let instr = function.instr(id);
            next = instr.next_bundle().map(Instr::id);
            if instr.is_debug() {
                continue;
            }
            if let Err(reason) = self.hoist_from_any(function, id, &destinations) {
                self.licm.decisions.stays(function.instr(id), reason);
            }
            self.licm.budget.spend(1)?;
            if !function.instr(id).is_erased() {
                self.state.pressure.step_over(function.instr(id));
            }
        }
        Ok(())
    }

    /// Tries the loops from the outermost, and gives the reason of the last.
    fn hoist_from_any(
        &mut self,
        function: &mut MachineFunction,
        id: InstrId,
        destinations: &[Destination],
    ) -> Result<(), Stay> {
        let unfolds = may_unfold(function.instr(id));
        if !unfolds {
            self.licm.check_effects(function.instr(id))?;
        }
        let mut outcome = Ok(());
        for &to in destinations {
            self.licm.budget.spend(1)?;
            outcome = self.check_frequency(function.instr(id), to);
            if outcome.is_err() {
                continue;
            }
            outcome = self.decide(function.instr(id), to).map(|gain| self.hoist(function, id, to, gain));
            if outcome.is_ok() || unfolds && self.hoist_folded_load(function, id, to) {
                return Ok(());
            }
        }
        outcome
    }

    fn check_frequency(&self, instr: Instr<'_>, to: Destination) -> Result<(), Stay> {
        let Some((frequencies, ratio)) =
            self.state.frequencies.as_ref().zip(self.licm.settings.max_frequency_ratio)
        else {
            return Ok(());
        };
        // LLC-QUIRK: a new preheader has no frequency, so it is never too hot.
        let (here, there) = (frequencies.of(instr.block_id()), frequencies.of(to.preheader));
        let is_hotter = here == 0 || u128::from(there) > u128::from(here) * u128::from(ratio);
        if is_hotter { Err(Stay::HotterPreheader) } else { Ok(()) }
    }

    fn decide(&mut self, instr: Instr<'_>, to: Destination) -> Result<Gain, Stay> {
        // Both are asked, since the first leaves an answer for later, and the second has the better reason.
        let candidate = self.licm.check_candidate(instr, to.cycle);
        self.licm.check_operands(instr, to.cycle, None).and(candidate)?;
        self.licm.check_arrival(instr, to)?;
        self.check_profit(instr, to.cycle)
    }

    /// Splits the load off an instruction that stays, if that load can be hoisted.
    ///
    /// LLC-QUIRK: an attempt that fails leaves an unused virtual register.
    fn hoist_folded_load(&mut self, function: &mut MachineFunction, id: InstrId, to: Destination) -> bool {
        let Some([load, rest]) = function.target().insert_unfolded_load(function, id) else { return false };
        function.set_properties(Properties::NO_VREGS, false);
        let Ok(gain) = self.decide(function.instr(load), to) else {
            function.erase(load);
            function.erase(rest);
            return false;
        };
        self.state.pressure.step_over(function.instr(rest));
        self.licm.decisions.unfolded(function.instr(id), function.instr(load), function.instr(rest));
        function.erase(id);
        self.hoist(function, load, to, gain);
        true
    }

    fn hoist(&mut self, function: &mut MachineFunction, id: InstrId, to: Destination, gain: Gain) {
        let from = function.instr(id).block_id();
        self.state.available.get_or_insert_with(|| reuse::seeded_table(function.block(to.preheader)));
        if let Some(equal) = self.merge_with_equal(function, id) {
            self.licm.decisions.merged(function.instr(id), function.instr(equal));
            return;
        }
        move_to_preheader(function, id, to.preheader);
        let instr = function.instr(id);
        self.licm.decisions.hoisted(instr, from, gain);
        self.state.pressure.add_hoisted(instr);
        if let Some(available) = &mut self.state.available {
            available.insert(instr);
        }
        // A use in the loop is no longer the last.
        let results: SmallVec<[_; 2]> = instr.defs().filter_map(|def| def.reg.virt()).collect();
        for result in results {
            function.clear_kill_flags(result);
        }
    }
}

/// Whether the instruction does more than load, and reads memory that never changes.
fn may_unfold(instr: Instr<'_>) -> bool {
    instr.is_invariant_load() && !instr.has(OpcodeFlags::FOLDABLE_AS_LOAD) && !instr.heads_bundle()
}
