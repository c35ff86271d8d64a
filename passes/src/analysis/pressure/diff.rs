//! Changes of pressure, set by set.

/// A change to one pressure set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PressureChange {
    pub set: u16,
    pub units: i32,
}

/// What scheduling an instruction would do to the pressure. Each part names the first set, and so
/// the most constrained, that it applies to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegPressureDelta {
    /// The change in how far a set is over its limit.
    pub excess: Option<PressureChange>,
    /// The rise of a set that is over its limit somewhere in the region, above its peak so far.
    pub critical: Option<PressureChange>,
    /// The rise of a set above its peak in the original order.
    pub region_max: Option<PressureChange>,
}

/// How many sets a [`PressureDiff`] holds.
///
/// LLC-QUIRK: the least constrained sets beyond this many are forgotten, which shows in schedules. A
/// PressureDiff is therefore an estimate. The tracker's `predict_` and `try_` methods have no such limit.
const CAPACITY: usize = 16;

/// How the pressure changes from below an instruction to above it, sorted by set.
#[derive(Clone, Copy, Debug, Default)]
pub struct PressureDiff {
    entries: [(u16, i16); CAPACITY],
    len: usize,
}

impl PressureDiff {
    #[inline]
    pub fn changes(&self) -> impl Iterator<Item = PressureChange> {
        self.entries[..self.len].iter().map(|&(set, units)| PressureChange { set, units: units.into() })
    }

    /// Adds `units` to each of some sets, which are sorted.
    pub(super) fn add(&mut self, sets: &[u16], units: i32) {
        let (old, mut len) = (self.entries, 0);
        let mut rest = &old[..self.len];
        for &set in sets {
            while let [entry, later @ ..] = rest
                && entry.0 < set
            {
                (self.entries[len], rest, len) = (*entry, later, len + 1);
            }
            let mut sum = units as i16;
            match rest {
                [entry, later @ ..] if entry.0 == set => (sum, rest) = (entry.1.saturating_add(sum), later),
                _ if len == CAPACITY => break,
                [kept @ .., _] if len + rest.len() == CAPACITY => rest = kept,
                _ => {}
            }
            if sum != 0 {
                (self.entries[len], len) = ((set, sum), len + 1);
            }
        }
        for &entry in rest {
            (self.entries[len], len) = (entry, len + 1);
        }
        self.len = len;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(diff: &PressureDiff) -> Vec<(u16, i32)> {
        diff.changes().map(|change| (change.set, change.units)).collect()
    }

    #[test]
    fn changes_merge_in_order_and_vanish_at_zero() {
        let mut diff = PressureDiff::default();
        diff.add(&[3, 7], 2);
        diff.add(&[1, 3, 9], -2);
        assert_eq!(listed(&diff), [(1, -2), (7, 2), (9, -2)]);
    }

    #[test]
    fn a_full_diff_forgets_the_last_sets() {
        let mut diff = PressureDiff::default();
        diff.add(&(10..30).collect::<Vec<u16>>(), 1);
        diff.add(&[2], 1);
        let sets: Vec<u16> = diff.changes().map(|change| change.set).collect();
        assert_eq!(sets, [2].into_iter().chain(10..25).collect::<Vec<u16>>());
    }
}
