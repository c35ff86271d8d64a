//! What would happen to the pressure if a node were scheduled next.

use rllc_mir::LaneMask;

use super::region_pressure::RegionPressure;
use super::{PressureChange, RegPressureDelta, RegPressureTracker, TrialPressure};

impl RegPressureTracker {
    /// The effect of a node at the bottom, from its PressureDiff. That is quick, but ignores dead
    /// definitions.
    #[inline]
    #[doc(alias = "getUpwardPressureDelta")]
    pub fn estimate_at_bottom(&self, node: usize) -> RegPressureDelta {
        let changes = self.diffs[node].changes().map(|change| (change.set, change.units, change.units));
        self.delta_of(&self.bottom, changes)
    }

    /// The effect of a node at the bottom, from its operands.
    #[doc(alias = "getMaxUpwardPressureDelta")]
    pub fn predict_at_bottom(&mut self, node: usize) -> RegPressureDelta {
        self.try_at_bottom(node);
        self.delta_of(&self.bottom, self.trial.changes())
    }

    /// The effect of a node at the top.
    #[inline]
    #[doc(alias = "getMaxDownwardPressureDelta")]
    pub fn predict_at_top(&mut self, node: usize) -> RegPressureDelta {
        self.try_at_top(node);
        self.delta_of(&self.top, self.trial.changes())
    }

    /// The change to each set if a node went to the bottom.
    pub fn try_at_bottom(&mut self, node: usize) -> &TrialPressure {
        let Self { regs, trial, bottom, .. } = self;
        trial.reset(self.limits.len());
        let accesses = regs.intervals.accesses(node).iter();
        let all =
            accesses.map(|it| (it, regs.actual(it), bottom.live[it.register], regs.weights[it.register]));
        for sign in [1, -1] {
            let unread = all
                .clone()
                .filter(|(it, effect, live, _)| it.written.any() && effect.is_dead_def && !live.any());
            for (.., weight) in unread {
                trial.add(weight, sign);
            }
        }
        for (_, effect, live, weight) in all.clone() {
            if effect.written.any() && live.any() && !(live & (!effect.written | effect.read)).any() {
                trial.add(weight, -1);
            }
        }
        for (.., weight) in all.filter(|(_, effect, live, _)| effect.read.any() && !live.any()) {
            trial.add(weight, 1);
        }
        trial
    }

    /// The change to each set if a node went to the top.
    #[inline]
    pub fn try_at_top(&mut self, node: usize) -> &TrialPressure {
        let Self { regs, trial, top, .. } = self;
        trial.reset(self.limits.len());
        let (intervals, accesses) = (&regs.intervals, regs.intervals.accesses(node));
        for access in accesses.iter().filter(|access| access.read.any()) {
            let ending = match regs.is_virtual(access.register) {
                true => intervals.last_read_at_top(access),
                // LLC-QUIRK: other unscheduled readers of a physical register are not looked for.
                false if regs.is_known(access) => intervals.last_read(access),
                false => LaneMask::NONE,
            };
            let live = top.live[access.register];
            if live.any() && !(live & !ending).any() {
                trial.add(regs.weights[access.register], -1);
            }
        }
        let fresh =
            accesses.iter().filter(|it| (it.written | it.dead_defs).any() && !top.live[it.register].any());
        for access in fresh.clone().filter(|it| it.written.any() && regs.stated(it).written.any()) {
            trial.add(regs.weights[access.register], 1);
        }
        for sign in [1, -1] {
            let unread = fresh.clone().filter(|access| (access.dead_defs & !access.written).any());
            for access in unread {
                trial.add(regs.weights[access.register], sign);
            }
        }
        trial
    }

    /// Compares changes with the limits and the peaks. Each is a set, its net change, and its largest
    /// change on the way.
    #[inline]
    fn delta_of(
        &self,
        pressure: &RegionPressure,
        changes: impl Iterator<Item = (u16, i32, i32)>,
    ) -> RegPressureDelta {
        let mut delta = RegPressureDelta::default();
        for (set, change, most) in changes {
            let note = |first: &mut Option<PressureChange>, units: i32| {
                if units != 0 && first.is_none_or(|first| set < first.set) {
                    *first = Some(PressureChange { set, units });
                }
            };
            let index = usize::from(set);
            let (now, peak) = (pressure.current[index], pressure.peak[index]);
            let limit = self.limits[index] + self.live_through[index];
            if limit >= 0 {
                note(&mut delta.excess, (now + change).max(limit) - now.max(limit));
            }
            if now + most > peak {
                if let Some(critical_peak) = self.critical[index] {
                    note(&mut delta.critical, (now + most - critical_peak).max(0));
                }
                if now + most > self.original.peak[index] {
                    note(&mut delta.region_max, now + most - peak);
                }
            }
        }
        delta
    }
}
