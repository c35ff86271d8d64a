//! What the targets' load/store optimisers share: finding two accesses with one base, deciding whether one
//! may move to the other, and joining them.

mod access;
mod change;
mod edits;
mod hazards;
mod reason;
mod scan;

pub(crate) use access::Access;
pub(crate) use change::{Change, PAIRED};
pub(crate) use edits::{merged_mem_operands, prepare_store_move};
pub(crate) use hazards::{Direction, Hazards, check_unpinned, check_unread, check_unwritten, may_be_live_in};
pub(crate) use reason::{Reason, first_success};
pub(crate) use scan::{above, below, between, next_real, reads, same_base_below, touches, within, writes};
