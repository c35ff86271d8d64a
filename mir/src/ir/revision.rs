//! Telling whether a function has changed, so that an analysis of it can be kept until then.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::MachineFunction;
use crate::analysis::DominatorTree;

/// One state of some part of one function. No other state or function has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Revision(u64);

/// A [`Revision`] that is drawn only when someone asks for it, so that an edit costs one store.
#[derive(Debug, Default)]
pub(super) struct Stamp(AtomicU64);

impl Stamp {
    const UNDRAWN: u64 = 0;

    #[inline]
    fn expire(&mut self) {
        *self.0.get_mut() = Self::UNDRAWN;
    }

    fn revision(&self) -> Revision {
        static NEXT: AtomicU64 = AtomicU64::new(Stamp::UNDRAWN + 1);
        if self.0.load(Ordering::Relaxed) == Self::UNDRAWN {
            let drawn = NEXT.fetch_add(1, Ordering::Relaxed);
            // If another thread has drawn one meanwhile, that one counts.
            let _ = self.0.compare_exchange(Self::UNDRAWN, drawn, Ordering::Relaxed, Ordering::Relaxed);
        }
        Revision(self.0.load(Ordering::Relaxed))
    }
}

/// A copy of a function is another function.
impl Clone for Stamp {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stamps {
    cfg: Stamp,
    code: Stamp,
    frame: Stamp,
}

impl MachineFunction {
    /// It changes with the blocks, the edges and their probabilities.
    #[doc(hidden)]
    pub fn cfg_revision(&self) -> Revision {
        self.stamps.cfg.revision()
    }

    /// It changes with the control-flow graph, the instructions, the virtual registers and the live-ins.
    #[doc(hidden)]
    pub fn code_revision(&self) -> Revision {
        self.stamps.code.revision()
    }

    /// It changes with the stack objects.
    #[doc(hidden)]
    pub fn frame_revision(&self) -> Revision {
        self.stamps.frame.revision()
    }

    /// The dominator tree. The function keeps it until an edge or a block changes, since its own
    /// [`replace_all_uses`](Self::replace_all_uses) needs it.
    #[doc(hidden)]
    pub fn dominators(&self) -> &Arc<DominatorTree> {
        self.dominators.get_or_init(|| Arc::new(DominatorTree::new(self)))
    }

    #[inline]
    pub(super) fn cfg_changed(&mut self) {
        self.stamps.cfg.expire();
        self.dominators.take();
        self.code_changed();
    }

    #[inline]
    pub(super) fn code_changed(&mut self) {
        self.stamps.code.expire();
    }

    pub(super) fn frame_changed(&mut self) {
        self.stamps.frame.expire();
        self.reserved.take();
    }
}
