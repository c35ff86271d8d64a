//! The pressure at a point that moves through a region, and its peaks so far.

use rllc_mir::LaneMask;

use super::Weight;

#[derive(Default)]
pub(super) struct RegionPressure {
    /// The live lanes of each register of the region.
    pub live: Vec<LaneMask>,
    /// The lanes known to be live at the end of the region from which the point started.
    pub at_edge: Vec<LaneMask>,
    pub current: Vec<i32>,
    pub peak: Vec<i32>,
}

impl RegionPressure {
    pub fn reset(&mut self, registers: usize, sets: usize) {
        for lanes in [&mut self.live, &mut self.at_edge] {
            lanes.clear();
            lanes.resize(registers, LaneMask::NONE);
        }
        for counts in [&mut self.current, &mut self.peak] {
            counts.clear();
            counts.resize(sets, 0);
        }
    }

    /// Starts at an edge where these lanes are live.
    pub fn start(&mut self, live: &[LaneMask], weights: &[Weight], sets: usize) {
        self.reset(0, sets);
        self.live.extend(live);
        self.at_edge.extend(live);
        for (_, &weight) in live.iter().zip(weights).filter(|(lanes, _)| lanes.any()) {
            add(&mut self.current, weight, 1);
        }
        self.peak.copy_from_slice(&self.current);
    }

    #[inline]
    pub fn increase(&mut self, weight: Weight) {
        let (current, peak) = (&mut self.current[..], &mut self.peak[..]);
        for set in weight.sets.iter().map(|&set| usize::from(set)) {
            current[set] += weight.units;
            peak[set] = peak[set].max(current[set]);
        }
    }

    #[inline]
    pub fn decrease(&mut self, weight: Weight) {
        add(&mut self.current, weight, -1);
    }

    /// Records that lanes were live at the starting end, and so everywhere from there to this point.
    #[inline]
    pub fn discover(&mut self, register: usize, lanes: LaneMask, weight: Weight) {
        if !self.at_edge[register].any() {
            add(&mut self.peak, weight, 1);
        }
        self.at_edge[register] |= lanes;
    }
}

#[inline]
pub(super) fn add(counts: &mut [i32], weight: Weight, sign: i32) {
    for &set in weight.sets {
        counts[usize::from(set)] += sign * weight.units;
    }
}

/// Changes of pressure that are only being tried out.
#[derive(Default)]
pub struct TrialPressure {
    /// For each set: whether it is listed, the change, and the most that the change has been.
    by_set: Vec<(bool, i32, i32)>,
    listed: Vec<u16>,
}

impl TrialPressure {
    pub(super) fn reset(&mut self, sets: usize) {
        self.by_set.resize(sets, (false, 0, 0));
        for set in self.listed.drain(..) {
            self.by_set[usize::from(set)] = (false, 0, 0);
        }
    }

    #[inline]
    pub(super) fn add(&mut self, weight: Weight, sign: i32) {
        for &set in weight.sets {
            let (is_listed, change, most) = &mut self.by_set[usize::from(set)];
            if !std::mem::replace(is_listed, true) {
                self.listed.push(set);
            }
            *change += sign * weight.units;
            *most = (*most).max(*change);
        }
    }

    /// The change to one set.
    pub fn change(&self, set: usize) -> i32 {
        self.by_set[set].1
    }

    /// Each set that was touched, with its change and the most that the change has been.
    #[inline]
    pub(super) fn changes(&self) -> impl Iterator<Item = (u16, i32, i32)> {
        self.listed.iter().map(|&set| (set, self.by_set[usize::from(set)].1, self.by_set[usize::from(set)].2))
    }
}
