//! Whether reusing a value is worth keeping it in a register for longer.

use rllc_mir::{Block, BlockId, Instr, InstrId, VReg};

use super::Obstacle;
use crate::{Options, PassOption};

const AGGRESSIVE: PassOption =
    PassOption::flag("aggressive-machine-cse", "Eliminate whatever may be, without asking whether it pays");
const USE_LIMIT: PassOption =
    PassOption::number("csuses-threshold", "How many uses of a value machine-cse looks at (1024)");
const DEFAULT_USE_LIMIT: usize = 1024;
pub(super) const OPTIONS: &[PassOption] = &[AGGRESSIVE, USE_LIMIT];

pub(super) struct Rules {
    aggressive: bool,
    use_limit: usize,
}

impl Rules {
    pub fn new(options: &Options) -> Self {
        let use_limit = options
            .number(USE_LIMIT)
            .map_or(DEFAULT_USE_LIMIT, |limit| limit.try_into().unwrap_or(usize::MAX));
        Self { aggressive: options.flag(AGGRESSIVE) == Some(true), use_limit }
    }

    /// Whether the result `old` of `instr` should give way to a value computed in `home`: `new`, or
    /// one that is yet to be made.
    pub fn check(
        &self,
        instr: Instr<'_>,
        old: VReg,
        new: Option<VReg>,
        home: BlockId,
    ) -> Result<(), Obstacle> {
        if self.aggressive {
            return Ok(());
        }
        let function = instr.function();
        let users =
            |reg: Option<VReg>| reg.into_iter().flat_map(|reg| function.uses_of(reg)).map(|used| used.instr);
        let is_live_there_anyway = || {
            let mut present: Vec<InstrId> =
                users(new).take(self.use_limit.saturating_add(1)).map(Instr::id).collect();
            present.sort_unstable();
            present.len() <= self.use_limit
                && users(Some(old)).all(|user| present.binary_search(&user.id()).is_ok())
        };
        let block = instr.block_id();
        let is_near = || home == block || has_edge(function.block(home), instr.block());
        // LLC-QUIRK: llc ignores the option here and looks at every use. That would be quadratic, so we stop at
        // the default.
        let looked_at = || users(new).take(self.use_limit.max(DEFAULT_USE_LIMIT));
        let obstacle = if function.target().is_as_cheap_as_a_move(instr) && !is_near() {
            Obstacle::Cheap
        } else if !instr.uses().any(|used| used.reg.is_virtual()) && users(Some(old)).all(Instr::is_copy_like)
        {
            Obstacle::OnlyCopied
        } else if looked_at().all(|user| user.block_id() != block) && looked_at().any(Instr::is_phi) {
            Obstacle::FeedsPhi
        } else {
            return Ok(());
        };
        if is_live_there_anyway() { Ok(()) } else { Err(obstacle) }
    }
}

/// Searches the shorter list, since a join may have very many predecessors.
fn has_edge(from: Block<'_>, to: Block<'_>) -> bool {
    if from.successors().len() < to.predecessors().len() {
        from.successors().contains(&to.id())
    } else {
        to.predecessors().contains(&from.id())
    }
}
