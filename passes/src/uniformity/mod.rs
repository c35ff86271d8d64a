//! Which values and branches are the same in all the active lanes of a GPU wave.
//!
//! Divergence starts at the target's sources and spreads in four ways: to the users of a divergent
//! value; to the PHIs where the paths from a divergent branch meet; to the users, outside a cycle
//! that lanes leave at different times, of any value from inside it; and to all of an irreducible
//! cycle that lanes may enter by different doors.

mod joins;
mod print;

use rllc_mir::analysis::{CycleId, Cycles, DominatorTree};
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, IdMap, Instr, InstrId, LaneBehaviour, MachineFunction, Reg, VReg};

use joins::{JoinFinder, enclosing};
pub(crate) use print::PRINT_MACHINE_UNIFORMITY;

/// A use, outside a cycle, of a value that each lane takes from its own last iteration.
struct TemporalUse {
    value: VReg,
    user: InstrId,
    cycle: CycleId,
}

/// The divergence of a function in SSA form.
#[derive(Default)]
pub struct Uniformity {
    values: IdMap<VReg, bool>,
    branches: IdMap<BlockId, bool>,
    /// Irreducible cycles in which every value counts as divergent.
    tangled_cycles: Vec<CycleId>,
    cycles_left_apart: Vec<CycleId>,
    temporal_uses: Vec<TemporalUse>,
}

impl Uniformity {
    pub fn new(function: &MachineFunction, dominators: &DominatorTree, cycles: &Cycles) -> Self {
        let mut spread = Spread {
            function,
            dominators,
            cycles,
            finder: JoinFinder::new(function, cycles),
            settled: IdMap::default(),
            is_left_apart: vec![false; cycles.iter().len()],
            is_tangled: vec![false; cycles.iter().len()],
            pending: Vec::new(),
            found: Self::default(),
        };
        for instr in function.instrs() {
            match function.target().lane_behaviour(instr) {
                LaneBehaviour::FollowsOperands => {}
                LaneBehaviour::Uniform => spread.settled[instr.id()] = true,
                LaneBehaviour::Divergent => spread.mark(instr),
            }
        }
        while let Some(instr) = spread.pending.pop() {
            if instr.is_terminator() {
                spread.follow_branch(instr.block_id());
            } else {
                spread.follow_results(instr);
            }
        }
        spread.found
    }

    /// Whether a value may differ between the lanes that compute it together.
    pub fn is_divergent(&self, value: VReg) -> bool {
        self.values[value]
    }

    /// Whether lanes may leave a block by different edges.
    pub fn has_divergent_branch(&self, block: BlockId) -> bool {
        self.branches[block]
    }
}

struct Spread<'f> {
    function: &'f MachineFunction,
    dominators: &'f DominatorTree,
    cycles: &'f Cycles,
    finder: JoinFinder<'f>,
    /// The instructions that are always uniform, or are marked already.
    settled: IdMap<InstrId, bool>,
    is_left_apart: Vec<bool>,
    is_tangled: Vec<bool>,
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
    let inputs = phi.phi_inputs().map(|(_, input, _)| input.reg);
    let mut inputs = inputs.filter(|&reg| phi.opcode() == generic::PHI || !is_undefined(reg));
    inputs.next().is_none_or(|first| inputs.all(|other| other == first))
}

impl<'f> Spread<'f> {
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
                self.function.uses_of(value).for_each(|user| self.mark(user.instr));
            }
        }
    }

    fn follow_branch(&mut self, branch: BlockId) {
        if !self.dominators.is_reachable(branch) {
            return;
        }
        let effects = self.finder.effects_of(branch);
        let mut tangled = Vec::new();
        for join in effects.joins {
            match self.cycle_entered_apart(branch, join) {
                Some(cycle) => tangled.push(cycle),
                None => self
                    .function
                    .block(join)
                    .phis()
                    .filter(|&phi| !has_one_input(phi))
                    .for_each(|phi| self.mark(phi)),
            }
        }
        tangled.sort_by_key(|&cycle| self.cycles.depth(cycle));
        tangled.into_iter().for_each(|cycle| self.mark_whole_cycle(cycle));
        for exit in effects.cycle_exits {
            let left = enclosing(self.cycles, branch).take_while(|&cycle| !self.cycles.contains(cycle, exit));
            if let Some(cycle) = left.last() {
                self.mark_uses_outside(cycle);
            }
        }
    }

    /// The largest irreducible cycle whose iterations lanes may count differently once they meet at `join`.
    fn cycle_entered_apart(&self, branch: BlockId, join: BlockId) -> Option<CycleId> {
        let cycles = self.cycles;
        let from_inside = enclosing(cycles, join)
            .find(|&cycle| cycles.contains(cycle, branch))
            .filter(|&shared| {
                !cycles.is_reducible(shared) && !self.dominators.strictly_dominates(branch, join)
            })
            .and_then(|shared| {
                std::iter::successors(Some(shared), |&cycle| cycles.parent(cycle))
                    .take_while(|&cycle| !self.dominators.strictly_dominates(cycles.header(cycle), join))
                    .last()
            });
        let from_outside =
            || enclosing(cycles, join).take_while(|&cycle| !cycles.contains(cycle, branch)).last();
        from_inside.or_else(|| from_outside().filter(|&cycle| !cycles.is_reducible(cycle)))
    }

    fn lies_in_tangled(&self, cycle: CycleId) -> bool {
        enclosing(self.cycles, self.cycles.header(cycle)).any(|around| self.is_tangled[around.index()])
    }

    fn mark_whole_cycle(&mut self, cycle: CycleId) {
        if self.lies_in_tangled(cycle) {
            return;
        }
        self.is_tangled[cycle.index()] = true;
        self.found.tangled_cycles.push(cycle);
        for &block in self.cycles.blocks(cycle) {
            let body = self.function.block(block).instrs().take_while(|instr| !instr.is_terminator());
            body.for_each(|instr| self.mark(instr));
        }
    }

    fn mark_uses_outside(&mut self, cycle: CycleId) {
        if std::mem::replace(&mut self.is_left_apart[cycle.index()], true) {
            return;
        }
        self.found.cycles_left_apart.push(cycle);
        if self.lies_in_tangled(cycle) {
            return;
        }
        let (function, cycles) = (self.function, self.cycles);
        for value in
            cycles.blocks(cycle).iter().flat_map(|&block| function.block(block).instrs()).flat_map(results)
        {
            for user in function.uses_of(value).filter(|user| !cycles.contains(cycle, user.instr.block_id()))
            {
                self.mark(user.instr);
                self.found.temporal_uses.push(TemporalUse { value, user: user.instr.id(), cycle });
            }
        }
    }
}
