//! Whether two places of a function run the same lanes of a wave, on a target with an execution mask.
//!
//! A vector instruction writes only the active lanes, and a lane mask has 0 for the others. So an earlier
//! result can stand for a later one only if each lane that runs the later also ran the earlier, the last
//! time that the wave did. Dominance gives that in structured control flow, with two exceptions: an
//! instruction that sets the mask outright, and a cycle that lanes leave in different iterations.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CycleId, Cycles};
use crate::{BlockId, ExecChange, Instr, InstrId, MachineFunction};

/// How many blocks between two instructions are searched for changes of the mask.
const MAX_BLOCKS_SEARCHED: usize = 1000;

/// Why an earlier instruction may have run for other lanes than a later one needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[doc(hidden)]
pub enum OtherLanes {
    #[error("the execution mask changes in between")]
    MaskChanges(InstrId),
    #[error("the other is in a cycle that lanes leave in different iterations")]
    DivergentExit(InstrId),
    #[error(
        "more than {MAX_BLOCKS_SEARCHED} blocks would have to be searched for a change of the execution mask"
    )]
    TooFar,
}

type Changes<'f> = Vec<(Instr<'f>, ExecChange)>;

/// A stretch of code between a copy of the mask and the write that restores it, such as a waterfall loop.
#[derive(Clone, Debug)]
struct SavedRegion {
    save: InstrId,
    /// The blocks that lie wholly in it.
    blocks: Vec<BlockId>,
    /// The changes in it, the restoring one too.
    changes: Vec<InstrId>,
}

/// Where a function changes its execution mask. It stays valid while the edges and those changes do.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct ExecMasks {
    changes: FxHashMap<BlockId, Vec<(InstrId, ExecChange)>>,
    /// By the instruction that restores the mask.
    saved_regions: FxHashMap<InstrId, SavedRegion>,
    /// Whether some change is no part of structured control flow.
    has_unstructured: bool,
    /// The cycles, if there is a divergent branch, and such a branch out of each that has one.
    cycles: Option<(Cycles, FxHashMap<CycleId, InstrId>)>,
}

impl ExecMasks {
    pub fn new(function: &MachineFunction) -> Self {
        let (target, mut masks) = (function.target(), Self::default());
        if !target.has_exec_mask() {
            return masks;
        }
        for instr in function.instrs() {
            if let Some(change) = target.exec_change(instr) {
                masks.changes.entry(instr.block_id()).or_default().push((instr.id(), change));
                masks.has_unstructured |= matches!(change, ExecChange::Narrows | ExecChange::Sets);
            }
            if target.is_divergent_branch(instr) {
                let (cycles, exits) =
                    masks.cycles.get_or_insert_with(|| (Cycles::new(function), FxHashMap::default()));
                for &to in instr.block().successors() {
                    exits.extend(cycles.left_between(instr.block_id(), to).map(|cycle| (cycle, instr.id())));
                }
            }
        }
        let restores = masks.changes.values().flatten().map(|&(id, _)| function.instr(id));
        masks.saved_regions =
            restores.filter_map(|restore| Some((restore.id(), masks.saved_region(restore)?))).collect();
        masks
    }

    fn saved_region(&self, restore: Instr<'_>) -> Option<SavedRegion> {
        let function = restore.function();
        let save = function.target().saved_exec_mask(restore)?;
        let (changes, blocks) = self.all_changes_between(save, restore.block_id(), Some(restore)).ok()?;
        let changes = changes.iter().map(|(at, _)| at.id()).chain([restore.id()]).collect();
        // If the restore could run again without the save, more would lie between the two.
        (!blocks.contains(&restore.block_id())).then_some(SavedRegion { save: save.id(), blocks, changes })
    }

    /// Checks that the results of `earlier` serve for every lane that needs those of `later`, an equal
    /// instruction that it dominates.
    pub fn check_reuse(&self, earlier: Instr<'_>, later: Instr<'_>) -> Result<(), OtherLanes> {
        if self.changes.is_empty() || !later.runs_under_exec_mask() {
            return Ok(());
        }
        self.check_cycles_left(earlier, later)?;
        // A lane mask that is reused under fewer lanes has more bits set, which a wider user would see.
        let sees_other_lanes = later.is_convergent() || later.function().target().writes_lane_mask(later);
        for (at, change) in self.changes_between(earlier, later.block_id(), Some(later))? {
            let matters = match change {
                ExecChange::Sets => true,
                ExecChange::Narrows => sees_other_lanes,
                // The lanes that wait for this were off at `earlier`.
                ExecChange::Reconverges => at.block_id() == earlier.block_id(),
                ExecChange::Diverges => false,
            };
            if matters {
                return Err(OtherLanes::MaskChanges(at.id()));
            }
        }
        Ok(())
    }

    /// Whether the function writes the mask other than by the pseudo-instructions of structured control flow.
    pub fn has_unstructured_changes(&self) -> bool {
        self.has_unstructured
    }

    /// The changes that can run between `from` and a place that it dominates: before `end` in `block`, or at
    /// the end of that. Those that are undone on the way are left out, and those of structured control flow
    /// may be once `from`'s block has been left.
    pub fn changes_between<'f>(
        &self,
        from: Instr<'f>,
        block: BlockId,
        end: Option<Instr<'f>>,
    ) -> Result<Changes<'f>, OtherLanes> {
        let function = from.function();
        let (mut changes, blocks) = self.all_changes_between(from, block, end)?;
        let is_above_end =
            |at: Instr<'_>| at.block_id() == block && end.is_none_or(|end| at.comes_before(end));
        let mut undone = FxHashSet::default();
        for &(restore, _) in &changes {
            let Some(region) = self.saved_regions.get(&restore.id()) else { continue };
            let save = function.instr(region.save);
            let is_passed = if save.block_id() == from.block_id() {
                from.comes_before(save)
            } else {
                blocks.contains(&save.block_id()) || is_above_end(save)
            };
            let ends_inside = region.blocks.contains(&block)
                || (save.block_id() == block || restore.block_id() == block) && !is_above_end(restore);
            if is_passed && !ends_inside && !region.blocks.contains(&from.block_id()) {
                undone.extend(region.changes.iter().copied());
            }
        }
        changes.retain(|(at, _)| !undone.contains(&at.id()));
        Ok(changes)
    }

    /// The changes with those that are undone, and the blocks in between that were searched.
    fn all_changes_between<'f>(
        &self,
        from: Instr<'f>,
        block: BlockId,
        end: Option<Instr<'f>>,
    ) -> Result<(Changes<'f>, Vec<BlockId>), OtherLanes> {
        let (function, top) = (from.function(), from.block_id());
        let is_above_end = |&(at, _): &(Instr<'_>, ExecChange)| end.is_none_or(|end| at.comes_before(end));
        let below = self.changes_in(function, top).filter(|&(at, _)| from.comes_before(at));
        if top == block {
            return Ok((below.take_while(is_above_end).collect(), Vec::new()));
        }
        let (mut changes, mut blocks) = (Vec::from_iter(below), Vec::new());
        if self.has_unstructured {
            blocks = blocks_between(function, top, block).ok_or(OtherLanes::TooFar)?;
            for &between in &blocks {
                changes.extend(self.changes_in(function, between));
            }
            changes.extend(self.changes_in(function, block).take_while(is_above_end));
        }
        Ok((changes, blocks))
    }

    /// A lane that left a cycle early keeps its own vector results, but shares the scalar registers,
    /// which later iterations have overwritten.
    fn check_cycles_left(&self, earlier: Instr<'_>, later: Instr<'_>) -> Result<(), OtherLanes> {
        let Some((cycles, exits)) = &self.cycles else { return Ok(()) };
        let (function, target) = (later.function(), later.function().target());
        for cycle in cycles.left_between(earlier.block_id(), later.block_id()) {
            let Some(&branch) = exits.get(&cycle) else { continue };
            let is_scalar_of_cycle = |reg| {
                target.needs_uniform_value(later, reg)
                    && function.defs_of(reg).any(|def| cycles.contains(cycle, def.instr.block_id()))
            };
            if target.writes_lane_mask(later)
                || later.uses().filter_map(|used| used.reg.virt()).any(is_scalar_of_cycle)
            {
                return Err(OtherLanes::DivergentExit(branch));
            }
        }
        Ok(())
    }

    fn changes_in<'f>(
        &self,
        function: &'f MachineFunction,
        block: BlockId,
    ) -> impl Iterator<Item = (Instr<'f>, ExecChange)> {
        let changes = self.changes.get(&block).into_iter().flatten();
        changes.map(move |&(id, change)| (function.instr(id), change)).filter(|(at, _)| !at.is_erased())
    }
}

impl Instr<'_> {
    /// Whether the execution mask says which lanes of a result are written. A copy or a `REG_SEQUENCE`
    /// of vector registers depends on it without an operand to say so.
    pub fn runs_under_exec_mask(self) -> bool {
        let (function, target) = (self.function(), self.function().target());
        let is_vector =
            |reg| function.reg_class(reg).is_some_and(|class| self.facts().class_is_divergent(class));
        target.has_exec_mask() && (target.writes_lane_mask(self) || self.defs().any(|def| is_vector(def.reg)))
    }
}

/// The blocks that run wholly on some path from `top` to `bottom`, which it dominates.
fn blocks_between(function: &MachineFunction, top: BlockId, bottom: BlockId) -> Option<Vec<BlockId>> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::from_iter([top]));
    let mut pending = vec![bottom];
    while let Some(block) = pending.pop() {
        for &from in function.block(block).predecessors() {
            if seen.insert(from) {
                if found.len() == MAX_BLOCKS_SEARCHED {
                    return None;
                }
                found.push(from);
                pending.push(from);
            }
        }
    }
    Some(found)
}
