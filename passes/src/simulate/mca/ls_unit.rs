//! The load/store unit (LSUnit), which decides the order that loads and stores keep.
//!
//! A store issues after every older access, and loads pass each other and older stores. An access
//! that may alias an older one, or that a barrier separates from it, waits until that has finished.

use super::Aliasing;
use super::program::InstrDesc;

/// Loads that have issued are dropped from the list once there are more than this many.
const MAX_ISSUED_LOADS: usize = 64;

/// What an access waits for in an older one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    Issued,
    Finished,
}

/// Each access is identified by its sequence number among all the instructions that run.
pub(super) struct LSUnit {
    always_aliases: bool,
    store: Option<u64>,
    store_barrier: Option<u64>,
    load_barrier: Option<u64>,
    /// The latest run of loads. Older loads have issued, or a store that follows them stands for them.
    loads: Vec<u64>,
}

impl LSUnit {
    pub fn new(aliasing: Aliasing) -> Self {
        let always_aliases = aliasing == Aliasing::Always;
        Self { always_aliases, store: None, store_barrier: None, load_barrier: None, loads: Vec::new() }
    }

    /// Adds its part of the pipeline's state.
    pub fn describe(&self, dispatched: u64, state: &mut Vec<u64>) {
        let latest = [self.store, self.store_barrier, self.load_barrier];
        state.extend(latest.map(|access| access.map_or(0, |access| dispatched - access)));
        state.push(self.loads.len() as u64);
        state.extend(self.loads.iter().map(|load| dispatched - load));
    }

    /// Adds an access, and fills `older` with what it waits for.
    #[inline]
    pub fn add(
        &mut self,
        op: &InstrDesc<'_>,
        sequence: u64,
        is_waiting: impl Fn(u64) -> bool,
        older: &mut Vec<(u64, Until)>,
    ) {
        let finished = |access: u64| (access, Until::Finished);
        older.extend(
            op.alias_distances
                .iter()
                .filter_map(|&distance| sequence.checked_sub(distance.into()))
                .map(finished),
        );
        if op.stores {
            let until = if self.always_aliases { Until::Finished } else { Until::Issued };
            older.extend(self.loads.drain(..).chain(self.store).map(|access| (access, until)));
            if let Some(barrier) = self.store_barrier {
                older.push(finished(barrier));
            }
            self.store = Some(sequence);
            if op.hints.is_store_barrier {
                self.store_barrier = self.store;
            }
        } else {
            if let Some(store) = self.store
                && self.always_aliases
            {
                older.push(finished(store));
            }
            if op.hints.is_load_barrier {
                older.extend(self.loads.drain(..).map(finished));
            }
            if let Some(barrier) = self.load_barrier {
                older.push(finished(barrier));
            }
            // Dropping what has issued keeps the list within the window when there is no store.
            let issued = self.loads.iter().take_while(|&&load| !is_waiting(load)).count();
            if issued == self.loads.len() || issued > MAX_ISSUED_LOADS {
                self.loads.drain(..issued);
            }
            self.loads.push(sequence);
        }
        if op.loads && op.hints.is_load_barrier {
            self.load_barrier = Some(sequence);
        }
    }
}
