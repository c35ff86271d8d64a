//! PreRARematerialize, the last stage. It moves cheap instructions down to their only users, in other
//! regions, so that their results take no registers on the way. That is done to spill less or, if nothing
//! spills, to gain a wave. The regions that change are scheduled again.

mod choice;
mod legality;
mod live_range;

use std::collections::BTreeSet;

use rllc_mir::{Instr, MachineFunction, Place};
use rllc_targets::amdgpu::limits::RegisterBudget;

use self::choice::{Remat, choose, is_inside, regions_by_block};
use super::stages::{GCNSchedStage, GCNStageRunner, RegionState};
use crate::{Remark, RemarkKind};

/// The instruction in front of which a user's input goes. Nothing may come between terminators.
fn anchor_of(user: Instr<'_>) -> Instr<'_> {
    user.block().terminators().next().filter(|_| user.is_terminator()).unwrap_or(user)
}

/// Moves each instruction back to its region, as its last.
fn roll_back(function: &mut MachineFunction, regions: &[RegionState], remats: &[Remat]) {
    for remat in remats {
        let home = regions[remat.home].region;
        function.move_to(remat.def, home.boundary.map_or(Place::End(home.block), Place::Before));
    }
}

impl GCNStageRunner<'_, '_> {
    pub(super) fn rematerialize(&mut self, regions: &mut [RegionState], most_waves: u32) {
        let within_budget =
            self.capacity.budget_limits(RegisterBudget::sgprs_beside_flat_scratch(self.function));
        let spills = regions.iter().any(|state| !within_budget.allow(&state.pressure));
        let goal = (!spills && self.waves < most_waves).then_some(self.waves + 1);
        let limits = goal.map_or(within_budget, |waves| self.capacity.limits_for(waves));
        if regions.len() < 2 || regions.iter().all(|state| limits.allow(&state.pressure)) {
            return;
        }
        let choice = choose(self.function, self.scheduler, regions, limits, self.context);
        if choice.remats.is_empty() {
            return;
        }
        if let Some(waves) = goal.filter(|_| !choice.suffices) {
            return self.report_no_gain("too few instructions can be rematerialised", waves);
        }
        let reached = self.move_and_reschedule(regions, &choice.remats, goal, most_waves);
        if reached.is_none_or(|reached| goal.is_some_and(|goal| reached < goal)) {
            roll_back(self.function, regions, &choice.remats);
            return self.report_no_gain("rematerialising is undone, as it saved too little", self.waves + 1);
        }
        self.context.count("instructions rematerialised", choice.remats.len());
        for remat in &choice.remats {
            let (def, user) = (self.function.instr(remat.def), self.function.instr(remat.user));
            self.context.remark(RemarkKind::Passed, || {
                let purpose =
                    goal.map_or("to spill less".to_owned(), |waves| format!("for an occupancy of {waves}"));
                let message =
                    format!("{} is rematerialised above its user {}, {purpose}", def.name(), user.name());
                Remark::new("Rematerialized", def.span(), message)
            });
        }
    }

    fn report_no_gain(&mut self, why: &str, waves: u32) {
        let span = self.function.span();
        let message = || format!("an occupancy of {waves} is not reached: {why}");
        self.context.remark(RemarkKind::Missed, || Remark::new("NoWaveGained", span, message()));
    }

    /// Returns the occupancy that has been reached, before or after scheduling.
    fn move_and_reschedule(
        &mut self,
        regions: &mut [RegionState],
        remats: &[Remat],
        goal: Option<u32>,
        most_waves: u32,
    ) -> Option<u32> {
        let by_block = regions_by_block(regions);
        let (mut changed, mut ends) = (BTreeSet::<usize>::new(), BTreeSet::<usize>::new());
        for remat in remats {
            self.function.move_to(remat.def, Place::Before(anchor_of(self.function.instr(remat.user)).id()));
            let def = self.function.instr(remat.def);
            regions[remat.home].region.size -= 1;
            let mut numbers = by_block.get(&def.block_id()).cloned().unwrap_or_default();
            if let Some(number) = numbers.find(|&number| is_inside(def, regions[number].region)) {
                regions[number].region.size += 1;
            }
            changed.extend(remat.crossed.iter().chain([&remat.home]));
            ends.extend(remat.crossed.iter().filter(|&&it| regions[it].region.block == def.block_id()));
            ends.insert(remat.home);
            for &number in &remat.overlooked {
                regions[number].stale_live_in = Some((remat.result, remat.lanes));
            }
        }
        self.scheduler.update_liveness(self.function).ok()?;
        for &number in &changed {
            let state = &mut regions[number];
            state.pressure = self.pressure(state, false);
        }
        // LLC-QUIRK: only the regions at the ends of the moves count here, so this may be too high. Scheduling
        // the others lowers it again.
        let reached = ends
            .iter()
            .map(|&number| self.capacity.waves(&regions[number].pressure))
            .fold(most_waves, u32::min);
        if reached > self.waves {
            self.waves = reached;
            self.target_occupancy =
                self.target_occupancy.max(reached).min(most_waves).min(self.max_occupancy);
        }
        for number in changed {
            if regions[number].region.size > 1 {
                self.schedule_region(&mut regions[number], GCNSchedStage::PreRARematerialize { goal });
            }
        }
        Some(reached.max(self.waves))
    }
}
