//! Which values and branches are the same in all the active lanes of a GPU wave.
//!
//! Divergence starts at the target's sources and spreads in four ways:
//!
//! - to the users of a divergent value;
//! - to the PHIs where the paths from a divergent branch meet (sync dependence);
//! - to the uses, outside a cycle with a divergent exit, of any value from inside it (temporal divergence);
//! - to all of an irreducible cycle that lanes may enter by different blocks.

mod joins;
mod print;

use rllc_mir::analysis::{CycleId, Cycles, DominatorTree};
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, IdMap, Instr, InstrId, LaneBehaviour, MachineFunction, Reg, VReg};

use joins::SyncDependenceAnalysis;

use crate::utils::budget::{Budget, OutOfSteps};

/// A step is one block, edge or use looked at for a branch. Without a cap, n nested branches take n² steps.
const BASE_STEPS: usize = 10_000_000;
const STEPS_EACH: usize = 100;

/// A use, outside a cycle, of a value that each lane takes from its own last iteration.
struct TemporalUse {
    value: VReg,
    user: InstrId,
    cycle: CycleId,
}

/// The divergence of a function in SSA form.
#[derive(Default)]
#[doc(alias = "MachineUniformityInfo")]
pub struct Uniformity {
    values: IdMap<VReg, bool>,
    branches: IdMap<BlockId, bool>,
    is_join: IdMap<BlockId, bool>,
    /// Irreducible cycles in which every value counts as divergent.
    assumed_divergent_cycles: Vec<CycleId>,
    divergent_exit_cycles: Vec<CycleId>,
    temporal_uses: Vec<TemporalUse>,
    /// Whether the steps ran out, so that every branch was assumed to be divergent.
    is_pessimistic: bool,
}

impl Uniformity {
    pub fn new(function: &MachineFunction, dominators: &DominatorTree, cycles: &Cycles) -> Self {
        Self::within(&Budget::new(function, BASE_STEPS, STEPS_EACH), function, dominators, cycles)
    }

    pub(crate) fn within(
        budget: &Budget,
        function: &MachineFunction,
        dominators: &DominatorTree,
        cycles: &Cycles,
    ) -> Self {
        let mut propagation = Propagation {
            function,
            dominators,
            cycles,
            sync_dependence: SyncDependenceAnalysis::new(function, cycles, budget),
            budget,
            settled: IdMap::default(),
            has_divergent_exit: vec![false; cycles.iter().len()],
            is_assumed_divergent: IdMap::default(),
            pending: Vec::new(),
            found: Self::default(),
        };
        for instr in function.instrs() {
            match function.target().lane_behaviour(instr) {
                LaneBehaviour::FollowsOperands => {}
                LaneBehaviour::Uniform => propagation.settled[instr.id()] = true,
                LaneBehaviour::Divergent => propagation.mark(instr),
            }
        }
        while let Some(instr) = propagation.pending.pop() {
            if !instr.is_terminator() {
                propagation.follow_results(instr);
            } else if !propagation.found.is_pessimistic
                && propagation.follow_branch(instr.block_id()).is_err()
            {
                propagation.assume_every_branch_diverges();
            }
        }
        propagation.found
    }

    /// Whether a value may differ between the lanes that compute it together.
    pub fn is_divergent(&self, value: VReg) -> bool {
        self.values[value]
    }

    /// Whether lanes may leave a block by different edges.
    pub fn has_divergent_branch(&self, block: BlockId) -> bool {
        self.branches[block]
    }

    /// Whether lanes may reach a PHI together by edges with different inputs, so that it diverges whatever those are.
    pub(crate) fn is_sync_dependent(&self, phi: Instr<'_>) -> bool {
        self.is_join[phi.block_id()] && !has_one_input(phi)
    }

    /// What was assumed because the analysis reached its cap, if it did.
    pub(crate) fn cap_reached(&self) -> Option<&'static str> {
        let consequence =
            "the search for joins has used up its steps, so lanes are taken to part at every branch";
        self.is_pessimistic.then_some(consequence)
    }
}

struct Propagation<'f> {
    function: &'f MachineFunction,
    dominators: &'f DominatorTree,
    cycles: &'f Cycles,
    sync_dependence: SyncDependenceAnalysis<'f>,
    budget: &'f Budget,
    /// The instructions that are always uniform, or are marked already.
    settled: IdMap<InstrId, bool>,
    has_divergent_exit: Vec<bool>,
    is_assumed_divergent: IdMap<BlockId, bool>,
    pending: Vec<Instr<'f>>,
    found: Uniformity,
}

fn results(instr: Instr<'_>) -> impl Iterator<Item = VReg> {
    instr.defs().filter_map(|def| def.reg.virt())
}

/// Whether a PHI gives the same register on every edge. Before selection, undefined inputs do not count.
fn has_one_input(phi: Instr<'_>) -> bool {
    let is_undefined = |reg: Reg| {
        let def = reg.virt().and_then(|reg| phi.function().def_of(reg));
        def.is_some_and(|def| {
            def.id() == phi.id() || matches!(def.opcode(), generic::G_IMPLICIT_DEF | generic::IMPLICIT_DEF)
        })
    };
    let inputs = phi.phi_inputs().map(|(_, input, _)| (input.reg, input.sub_reg));
    let mut inputs = inputs.filter(|&(reg, _)| phi.opcode() == generic::PHI || !is_undefined(reg));
    inputs.next().is_none_or(|first| inputs.all(|other| other == first))
}

impl<'f> Propagation<'f> {
    fn mark(&mut self, instr: Instr<'f>) {
        if std::mem::replace(&mut self.settled[instr.id()], true) {
            return;
        }
        if instr.is_terminator() {
            if std::mem::replace(&mut self.found.branches[instr.block_id()], true) {
                return;
            }
        } else {
            for value in results(instr) {
                self.found.values[value] |= !self.function.target().is_wave_register(self.function, value);
            }
        }
        self.pending.push(instr);
    }

    fn follow_results(&mut self, instr: Instr<'f>) {
        for value in results(instr) {
            if self.found.values[value] {
                for user in self.function.uses_of(value) {
                    self.mark(user.instr);
                }
            }
        }
    }

    fn follow_branch(&mut self, branch: BlockId) -> Result<(), OutOfSteps> {
        if !self.dominators.is_reachable(branch) {
            return Ok(());
        }
        let (cycles, effects) = (self.cycles, self.sync_dependence.join_blocks(branch)?);
        let mut assumed_divergent = Vec::new();
        for join in effects.joins {
            self.budget.spend(cycles.block_depth(join) as usize)?;
            match self.cycle_with_divergent_entry(branch, join) {
                Some(cycle) => assumed_divergent.push(cycle),
                None => self.mark_phis(join),
            }
        }
        assumed_divergent.sort_by_key(|&cycle| cycles.depth(cycle));
        for cycle in assumed_divergent {
            self.budget.spend(if self.lies_in_assumed_divergent(cycle) {
                0
            } else {
                cycles.blocks(cycle).len()
            })?;
            self.mark_whole_cycle(cycle);
        }
        for exit in effects.cycle_exits {
            self.budget.spend(cycles.block_depth(branch) as usize)?;
            if let Some(cycle) = cycles.left_between(branch, exit).last() {
                self.mark_uses_outside(cycle)?;
            }
        }
        Ok(())
    }

    /// Marks all that any branch could make divergent, in linear time.
    fn assume_every_branch_diverges(&mut self) {
        self.found.is_pessimistic = true;
        let (function, cycles) = (self.function, self.cycles);
        for cycle in cycles.iter().rev().filter(|&cycle| !cycles.is_reducible(cycle)) {
            self.mark_whole_cycle(cycle);
        }
        for block in function.blocks() {
            self.mark_phis(block.id());
            let Some(cycle) = cycles.cycle_of(block.id()) else { continue };
            let users = block.instrs().flat_map(results).flat_map(|value| function.uses_of(value));
            for user in users.filter(|user| !cycles.contains(cycle, user.instr.block_id())) {
                self.mark(user.instr);
            }
        }
    }

    fn mark_phis(&mut self, join: BlockId) {
        if !std::mem::replace(&mut self.found.is_join[join], true) {
            let choosing = self.function.block(join).phis().filter(|&phi| !has_one_input(phi));
            for phi in choosing {
                self.mark(phi);
            }
        }
    }

    /// The largest irreducible cycle whose iterations lanes may count differently once they meet at `join`.
    fn cycle_with_divergent_entry(&self, branch: BlockId, join: BlockId) -> Option<CycleId> {
        let (cycles, dominators) = (self.cycles, self.dominators);
        let mut shared = cycles.around(join).skip_while(|&cycle| !cycles.contains(cycle, branch)).peekable();
        let may_be_reentered = shared.peek().is_some_and(|&innermost| !cycles.is_reducible(innermost))
            && !dominators.strictly_dominates(branch, join);
        let from_inside = shared
            .take_while(|&cycle| {
                may_be_reentered && !dominators.strictly_dominates(cycles.header(cycle), join)
            })
            .last();
        from_inside
            .or_else(|| cycles.left_between(join, branch).last().filter(|&cycle| !cycles.is_reducible(cycle)))
    }

    fn lies_in_assumed_divergent(&self, cycle: CycleId) -> bool {
        self.is_assumed_divergent[self.cycles.header(cycle)]
    }

    fn mark_whole_cycle(&mut self, cycle: CycleId) {
        if self.lies_in_assumed_divergent(cycle) {
            return;
        }
        self.found.assumed_divergent_cycles.push(cycle);
        for &block in self.cycles.blocks(cycle) {
            if !std::mem::replace(&mut self.is_assumed_divergent[block], true) {
                let body = self.function.block(block).instrs().take_while(|instr| !instr.is_terminator());
                for instr in body {
                    self.mark(instr);
                }
            }
        }
    }

    fn mark_uses_outside(&mut self, cycle: CycleId) -> Result<(), OutOfSteps> {
        if std::mem::replace(&mut self.has_divergent_exit[cycle.index()], true) {
            return Ok(());
        }
        self.found.divergent_exit_cycles.push(cycle);
        if self.lies_in_assumed_divergent(cycle) {
            return Ok(());
        }
        let (function, cycles) = (self.function, self.cycles);
        self.budget.spend(cycles.blocks(cycle).len())?;
        let instrs = cycles.blocks(cycle).iter().flat_map(|&block| function.block(block).instrs());
        for instr in instrs.filter(|instr| !instr.is_debug()) {
            self.budget.spend(1)?;
            for (value, user) in
                results(instr).flat_map(|value| function.uses_of(value).map(move |used| (value, used.instr)))
            {
                self.budget.spend(1)?;
                if !cycles.contains(cycle, user.block_id()) {
                    self.mark(user);
                    self.found.temporal_uses.push(TemporalUse { value, user: user.id(), cycle });
                }
            }
        }
        Ok(())
    }
}
