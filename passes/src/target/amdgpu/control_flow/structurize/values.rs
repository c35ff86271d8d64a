//! The PHIs of flow blocks: those that say where a lane is bound, and those that carry the inputs of that
//! block's own PHIs.
//!
//! Between two blocks of the original function a lane passes only flow blocks, and its destination decides
//! which. So the flow blocks on the ways to one block form a tree, and no PHI here depends on itself.

use std::ops::Range;
use std::sync::Arc;

use rllc_mir::analysis::DominatorTree;
use rllc_mir::facts::generic::{G_CONSTANT, G_IMPLICIT_DEF, G_XOR, IMPLICIT_DEF};
use rllc_mir::{
    BlockId, IdMap, Instr, InstrId, LiteralKind, LowLevelType, MachineFunction, NewInstr, Operand, Place,
    RegConstraint, RegFlags, RegOperand, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::endings::Ending;
use super::routes::{Edge, Routes, Test};
use crate::utils::budget::{Budget, OutOfSteps};
use crate::utils::phis::new_phi;

/// What a PHI takes from a predecessor: `None` if no lane that comes from there reads the result.
type Input = (Option<RegOperand>, BlockId);

pub(super) fn whole(value: VReg) -> RegOperand {
    RegOperand::new(value, RegFlags::empty())
}

/// Makes the constants, undefined values and negations that new PHIs read, each once.
pub(super) struct ValueMaker<'a> {
    pub function: &'a mut MachineFunction,
    /// Of the function with its flow blocks.
    pub dominators: Arc<DominatorTree>,
    truths: [Option<VReg>; 2],
    undefined: FxHashMap<(RegConstraint, Option<LowLevelType>), VReg>,
    negations: IdMap<BlockId, Option<VReg>>,
}

impl ValueMaker<'_> {
    fn append(&mut self, block: BlockId, instr: NewInstr) {
        let block = self.function.block(block);
        self.function.insert(block.before(block.first_terminator()), instr);
    }

    fn truth(&mut self, truth: bool) -> VReg {
        if let Some(known) = self.truths[usize::from(truth)] {
            return known;
        }
        let value = self.function.new_vreg(RegConstraint::None, Some(LowLevelType::scalar(1)));
        let literal = Operand::Literal(LiteralKind::TypedInt, self.function.intern(&format!("i1 {truth}")));
        self.append(self.dominators.pre_order()[0], NewInstr::new(G_CONSTANT).def(value).operand(literal));
        *self.truths[usize::from(truth)].insert(value)
    }

    pub fn undefined_like(&mut self, model: VReg) -> VReg {
        let kind = (self.function.vreg(model).constraint, self.function.vreg(model).ty);
        if let Some(&known) = self.undefined.get(&kind) {
            return known;
        }
        let opcode = if self.function.class_of(model).is_some() { IMPLICIT_DEF } else { G_IMPLICIT_DEF };
        let value = self.function.new_vreg_like(model);
        self.append(self.dominators.pre_order()[0], NewInstr::new(opcode).def(value));
        self.undefined.insert(kind, value);
        value
    }

    /// The opposite of the condition on which a block branched.
    fn negation(&mut self, block: BlockId, condition: VReg) -> VReg {
        if let Some(known) = self.negations[block] {
            return known;
        }
        let (all_ones, value) = (self.truth(true), self.function.new_vreg_like(condition));
        self.append(block, NewInstr::new(G_XOR).def(value).reg(condition).reg(all_ones));
        *self.negations[block].insert(value)
    }

    /// Gives an input that nobody reads the value from a predecessor that dominates it, if there is one.
    ///
    /// The wave runs an if's body while the lanes that skip it wait. If their value is uniform, it is in an SGPR,
    /// which the body would be free to overwrite unless the value is live there too.
    fn fill_from_dominators(&self, inputs: &mut [Input]) {
        inputs.sort_by_key(|&(_, from)| self.dominators.position(from));
        let mut above: Vec<Input> = Vec::new();
        for input in inputs.iter_mut().filter(|(_, from)| self.dominators.is_reachable(*from)) {
            while above.last().is_some_and(|&(_, other)| !self.dominators.dominates(other, input.1)) {
                above.pop();
            }
            input.0 = input.0.or(above.last().and_then(|&(value, _)| value));
            above.push(*input);
        }
    }

    fn complete(&mut self, inputs: Vec<Input>, model: VReg) -> Vec<(RegOperand, BlockId)> {
        inputs
            .into_iter()
            .map(|(value, from)| (value.unwrap_or_else(|| whole(self.undefined_like(model))), from))
            .collect()
    }

    /// The value of these inputs in a flow block. It is a PHI only if it has to be.
    fn choose(&mut self, block: BlockId, mut inputs: Vec<Input>, model: VReg) -> Option<RegOperand> {
        self.fill_from_dominators(&mut inputs);
        let first = inputs.iter().find_map(|&(value, _)| value)?;
        let def = first.reg.virt().and_then(|value| self.function.def_of(value));
        let is_at_hand = def.is_some_and(|def| self.dominators.strictly_dominates(def.block_id(), block));
        if inputs.iter().all(|&(value, _)| value.map_or(is_at_hand, |value| value == first)) {
            return Some(first);
        }
        let inputs = self.complete(inputs, model);
        Some(whole(new_phi(self.function, Place::Start(block), model, inputs.into_iter())))
    }
}

pub(super) struct FlowValues<'a> {
    pub maker: ValueMaker<'a>,
    endings: &'a IdMap<BlockId, Ending>,
    routes: &'a Routes,
    first_flow: usize,
    budget: &'a Budget,
}

impl<'a> FlowValues<'a> {
    /// The function must have its new edges already.
    pub fn new(
        function: &'a mut MachineFunction,
        endings: &'a IdMap<BlockId, Ending>,
        routes: &'a Routes,
        first_flow: usize,
        budget: &'a Budget,
    ) -> Self {
        let maker = ValueMaker {
            dominators: function.dominators().clone(),
            truths: [None; 2],
            undefined: FxHashMap::default(),
            negations: IdMap::default(),
            function,
        };
        Self { maker, endings, routes, first_flow, budget }
    }

    fn is_flow(&self, block: BlockId) -> bool {
        (self.first_flow..self.first_flow + self.routes.flows.len()).contains(&block.index())
    }

    fn predecessors(&self, block: BlockId) -> Result<Vec<BlockId>, OutOfSteps> {
        let predecessors = self.maker.function.block(block).predecessors();
        self.budget.spend(predecessors.len())?;
        Ok(predecessors.to_vec())
    }

    /// There are two if a branch has become a jump.
    fn edges(&self, from: BlockId, to: BlockId) -> SmallVec<[&'a Edge; 2]> {
        self.routes.edges[from].iter().filter(|edge| edge.to == Some(to)).collect()
    }

    /// The flow blocks that lead to `root` by edges that `matter`, each before the one that it leads to.
    fn flows_before(
        &self,
        root: BlockId,
        matter: impl Fn(&Edge) -> bool,
    ) -> Result<Vec<BlockId>, OutOfSteps> {
        let (mut found, mut pending) = (Vec::new(), vec![root]);
        while let Some(block) = pending.pop() {
            for from in self.predecessors(block)? {
                if self.is_flow(from) && self.edges(from, block).into_iter().any(&matter) {
                    found.push(from);
                    pending.push(from);
                }
            }
        }
        found.reverse();
        Ok(found)
    }

    /// The condition of a flow block's branch: whether a lane enters the if, or leaves the loop.
    pub fn condition(&mut self, flow: BlockId, test: &Test) -> Result<VReg, OutOfSteps> {
        let is_undecided = |edge: &Edge| (1..edge.bound_for.len()).contains(&edge.count_within(&test.wanted));
        let answer = |edge: &Edge| (edge.count_within(&test.wanted) > 0) != test.is_latch;
        let mut known: FxHashMap<BlockId, VReg> = FxHashMap::default();
        for block in self.flows_before(flow, is_undecided)?.into_iter().chain([flow]) {
            let mut inputs = Vec::new();
            for from in self.predecessors(block)? {
                let edges = self.edges(from, block);
                let value = match (self.endings[from], answer(edges[0]), answer(edges[edges.len() - 1])) {
                    _ if is_undecided(edges[0]) => known[&from],
                    (Ending::Fork { condition, .. }, true, false) => condition,
                    (Ending::Fork { condition, .. }, false, true) => self.maker.negation(from, condition),
                    (_, truth, _) => self.maker.truth(truth),
                };
                inputs.push((value, from));
            }
            let mut value = inputs[0].0;
            if inputs.iter().any(|&(other, _)| other != value) {
                let inputs = inputs.iter().map(|&(value, from)| (whole(value), from));
                value = new_phi(self.maker.function, Place::Start(block), value, inputs);
            }
            known.insert(block, value);
        }
        Ok(known[&flow])
    }

    /// Makes the PHIs of blocks with new predecessors take their inputs through the flow blocks.
    pub fn reroute_phis(&mut self, mut blocks: Vec<BlockId>) -> Result<(), OutOfSteps> {
        blocks.retain(|&block| !self.is_flow(block));
        blocks.sort_unstable();
        blocks.dedup();
        for block in blocks {
            let phis: Vec<InstrId> = self.maker.function.block(block).phis().map(Instr::id).collect();
            if !phis.is_empty() {
                let wanted = self.routes.position[block]..self.routes.position[block] + 1;
                let flows = self.flows_before(block, |edge| edge.count_within(&wanted) > 0)?;
                for phi in phis {
                    self.reroute_phi(phi, &flows, &wanted)?;
                }
            }
        }
        Ok(())
    }

    fn reroute_phi(
        &mut self,
        id: InstrId,
        flows: &[BlockId],
        wanted: &Range<usize>,
    ) -> Result<(), OutOfSteps> {
        let phi = self.maker.function.instr(id);
        let Some(result) = phi.reg(0).and_then(|reg| reg.virt()) else { return Ok(()) };
        let (block, rebuilt) =
            (phi.block_id(), NewInstr::new(phi.opcode()).origin(phi).flags(phi.flags()).def(result));
        let defined = phi.phi_inputs().filter(|&(_, input, _)| !is_undefined(self.maker.function, input));
        let mut at_end: FxHashMap<BlockId, RegOperand> =
            defined.map(|(_, input, from)| (from, input)).collect();
        for &flow in flows {
            let mut inputs = Vec::new();
            for from in self.predecessors(flow)? {
                let is_on_the_way = self.edges(from, flow).iter().any(|edge| edge.count_within(wanted) > 0);
                inputs.push((at_end.get(&from).copied().filter(|_| is_on_the_way), from));
            }
            at_end.extend(self.maker.choose(flow, inputs, result).map(|value| (flow, value)));
        }
        let mut inputs: Vec<Input> =
            self.predecessors(block)?.into_iter().map(|from| (at_end.get(&from).copied(), from)).collect();
        self.maker.fill_from_dominators(&mut inputs);
        let operands = self
            .maker
            .complete(inputs, result)
            .into_iter()
            .flat_map(|(value, from)| [value.into(), Operand::from(from)]);
        self.maker.function.insert(Place::Before(id), rebuilt.operands(operands));
        self.maker.function.erase(id);
        Ok(())
    }
}

fn is_undefined(function: &MachineFunction, input: RegOperand) -> bool {
    let def = input.reg.virt().and_then(|value| function.def_of(value));
    input.is_undef() || def.is_some_and(|def| matches!(def.opcode(), G_IMPLICIT_DEF | IMPLICIT_DEF))
}
