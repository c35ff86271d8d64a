//! The analyses that a pipeline keeps for one function. Each is computed when a pass first asks for it, and
//! again only after an edit that can change it.

use std::sync::{Arc, Mutex, PoisonError};

use rllc_mir::analysis::{BlockFrequencies, Cycles, DominatorTree, MidBlockEdges};
use rllc_mir::{BlockId, Instr, MachineFunction, Revision, VReg};

use super::pass::PassContext;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::liveness::{BlockLiveness, Grain};

/// A result, with the revision of the function that it is for.
struct Cached<T>(Mutex<Option<(Revision, T)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Cached<T> {
    fn take(&self, revision: Revision) -> Option<T> {
        let kept = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        kept.filter(|&(computed_for, _)| computed_for == revision).map(|(_, result)| result)
    }

    fn keep(&self, revision: Revision, result: T) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some((revision, result));
    }

    fn get(&self, revision: Revision, compute: impl FnOnce() -> T) -> T
    where
        T: Clone,
    {
        let result = self.take(revision).unwrap_or_else(compute);
        self.keep(revision, result.clone());
        result
    }
}

#[derive(Default)]
#[doc(alias = "MachineFunctionAnalysisManager")]
pub(crate) struct Analyses {
    post_dominators: Cached<Arc<DominatorTree>>,
    cycles: Cached<Arc<Cycles>>,
    frequencies: Cached<Arc<BlockFrequencies>>,
    mid_block_edges: Cached<Arc<MidBlockEdges>>,
    liveness: Cached<Option<Arc<Liveness>>>,
    alias: Cached<AliasAnalysis>,
}

impl Analyses {
    pub fn post_dominators(&self, function: &MachineFunction) -> Arc<DominatorTree> {
        self.post_dominators
            .get(function.cfg_revision(), || Arc::new(DominatorTree::post_dominators(function)))
    }

    pub fn cycles(&self, function: &MachineFunction) -> Arc<Cycles> {
        self.cycles.get(function.cfg_revision(), || Arc::new(Cycles::new(function)))
    }

    pub fn block_frequencies(&self, function: &MachineFunction) -> Arc<BlockFrequencies> {
        let compute = || Arc::new(BlockFrequencies::of_function(function, function.dominators()));
        self.frequencies.get(function.cfg_revision(), compute)
    }
}

/// The virtual registers that are live at the end of each block.
#[doc(alias("LiveVariables", "LiveIntervals"))]
pub struct Liveness(BlockLiveness);

impl Liveness {
    /// The registers that are live at the end of a block. A PHI counts as reading its inputs on every edge.
    pub fn live_out(&self, block: BlockId) -> impl Iterator<Item = VReg> {
        self.0.live_out(block).map(|(reg, _)| reg)
    }
}

/// A result that a pass holds describes the function as it was. After an edit, ask again.
impl<'a> PassContext<'a> {
    /// Which blocks lie on every path to which.
    #[doc(alias = "MachineDominatorTree")]
    pub fn dominators(&self, function: &MachineFunction) -> Arc<DominatorTree> {
        function.dominators().clone()
    }

    /// Which blocks lie on every path from which.
    #[doc(alias = "MachinePostDominatorTree")]
    pub fn post_dominators(&self, function: &MachineFunction) -> Arc<DominatorTree> {
        self.analyses.post_dominators(function)
    }

    /// The loops, irreducible ones too.
    #[doc(alias("MachineCycleInfo", "MachineLoopInfo"))]
    pub fn cycles(&self, function: &MachineFunction) -> Arc<Cycles> {
        self.analyses.cycles(function)
    }

    /// How often each block runs, by the probabilities of the edges.
    #[doc(alias = "MachineBlockFrequencyInfo")]
    pub fn block_frequencies(&self, function: &MachineFunction) -> Arc<BlockFrequencies> {
        self.analyses.block_frequencies(function)
    }

    /// Where control leaves a block before its end, for an EH pad or the target of an `asm goto`.
    pub fn mid_block_edges(&self, function: &MachineFunction) -> Arc<MidBlockEdges> {
        self.analyses.mid_block_edges.get(function.code_revision(), || Arc::new(MidBlockEdges::new(function)))
    }

    /// The liveness of virtual registers, unless millions of them are live across blocks.
    pub fn liveness(&self, function: &MachineFunction) -> Option<Arc<Liveness>> {
        let compute =
            || BlockLiveness::compute(function, Grain::Whole).ok().map(|found| Arc::new(Liveness(found)));
        self.analyses.liveness.get(function.code_revision(), compute)
    }

    /// Whether one instruction may write memory that the other accesses. When in doubt, it may.
    #[doc(alias("mayAlias", "AAResults"))]
    pub fn may_alias(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        let alias = self.take_alias_analysis(a.function());
        let answer = alias.may_alias(a, b, true);
        self.keep_alias_analysis(a.function(), alias);
        answer
    }

    /// Lends the alias analysis to a pass that asks many questions. What it has read of the IR is lost
    /// unless the pass [hands it back](Self::keep_alias_analysis).
    pub(crate) fn take_alias_analysis(&self, function: &MachineFunction) -> AliasAnalysis {
        let facts = self.options.alias_facts();
        self.analyses.alias.take(function.frame_revision()).unwrap_or_else(|| AliasAnalysis::new(facts))
    }

    pub(crate) fn keep_alias_analysis(&self, function: &MachineFunction, alias: AliasAnalysis) {
        self.analyses.alias.keep(function.frame_revision(), alias);
    }

    /// The analyses, for a pass that needs them while it also reports.
    pub(crate) fn analyses(&self) -> &'a Analyses {
        self.analyses
    }
}
