//! Builds the data, anti and output dependences: by register unit for physical registers, and by lane for
//! virtual ones.

use rllc_mir::{Instr, LaneMask, PhysReg, Reg, RegOperand, VReg};
use smallvec::SmallVec;

use super::graph::{Cause, DepKind, NodeId, SDep};
use super::plan::{AdjustDependency, EdgeOperands};
use super::strategy::Dag;
use crate::analysis::liveness::{Grain, VirtRegOrUnit, successor_live_in_units};

const NIL: u32 = u32::MAX;

/// An operand below the current node, with the lanes for which no other operand comes first.
#[derive(Clone, Copy)]
struct OperandBelow {
    node: u32,
    /// [`NIL`] for a register that is only live out.
    operand: u32,
    lanes: LaneMask,
}

impl OperandBelow {
    fn new(node: NodeId, operand: Option<usize>, lanes: LaneMask) -> Self {
        Self { node: node as u32, operand: operand.map_or(NIL, |index| index as u32), lanes }
    }

    fn node(self) -> NodeId {
        self.node as usize
    }

    fn operand(self) -> Option<usize> {
        (self.operand != NIL).then_some(self.operand as usize)
    }
}

#[derive(Default)]
struct OperandsBelow {
    reg_or_unit: usize,
    uses: Vec<OperandBelow>,
    defs: Vec<OperandBelow>,
}

/// The state of a walk up a region.
#[derive(Default)]
pub(super) struct RegisterEdges {
    slot_of_reg: Vec<u32>,
    slots: Vec<OperandsBelow>,
    used_slots: usize,
    grain: Grain,
    adjust: Option<AdjustDependency>,
}

/// Whether the opcode's description has the operand. An implicit operand that a pass added gets no latency.
fn is_declared(instr: Instr<'_>, index: usize, operand: RegOperand) -> bool {
    let (facts, opcode) = (instr.facts(), instr.opcode());
    let implied = if operand.is_def() { facts.implicit_defs(opcode) } else { facts.implicit_uses(opcode) };
    index < instr.desc().num_operands() || operand.reg.phys().is_some_and(|reg| implied.contains(&reg))
}

impl RegisterEdges {
    /// Starts at the exit node, which reads the boundary's operands. Unless that is a call or a barrier, it
    /// also reads the live-ins of the block's successors.
    pub fn start(&mut self, dag: &mut Dag<'_>, grain: Grain, adjust: Option<AdjustDependency>) {
        let (function, exit) = (dag.function, dag.graph.exit());
        for slot in &self.slots[..self.used_slots] {
            self.slot_of_reg[slot.reg_or_unit] = NIL;
        }
        self.slot_of_reg.resize(VirtRegOrUnit::count(function), NIL);
        (self.used_slots, self.grain, self.adjust) = (0, grain, adjust);

        let boundary = dag.instr(exit);
        if let Some(instr) = boundary {
            for (index, operand) in instr.reg_operands().filter(|(_, operand)| operand.is_use()) {
                if let Some(reg) = operand.reg.phys() {
                    let mention = OperandBelow::new(
                        exit,
                        is_declared(instr, index, operand).then_some(index),
                        LaneMask::ALL,
                    );
                    for unit in function.facts().reg_units(reg) {
                        self.mentions(dag, VirtRegOrUnit::Unit(unit)).uses.push(mention);
                    }
                } else if let Some(reg) = operand.reg.virt().filter(|_| operand.reads()) {
                    self.virtual_use(dag, exit, index, reg, operand);
                }
            }
        }
        if boundary.is_some_and(|instr| instr.is_call() || instr.is_barrier()) {
            return;
        }
        for unit in successor_live_in_units(function.block(dag.region.block)) {
            let uses = &mut self.mentions(dag, VirtRegOrUnit::Unit(unit)).uses;
            if uses.is_empty() {
                uses.push(OperandBelow::new(exit, None, LaneMask::ALL));
            }
        }
    }

    #[inline]
    fn mentions(&mut self, dag: &Dag<'_>, reg_or_unit: VirtRegOrUnit) -> &mut OperandsBelow {
        let reg_or_unit = reg_or_unit.index(dag.function);
        if self.slot_of_reg[reg_or_unit] == NIL {
            if self.used_slots == self.slots.len() {
                self.slots.push(OperandsBelow::default());
            }
            let slot = &mut self.slots[self.used_slots];
            slot.reg_or_unit = reg_or_unit;
            slot.uses.clear();
            slot.defs.clear();
            self.slot_of_reg[reg_or_unit] = self.used_slots as u32;
            self.used_slots += 1;
        }
        &mut self.slots[self.slot_of_reg[reg_or_unit] as usize]
    }

    /// Adds the edges from a node to those below it.
    pub fn visit(&mut self, dag: &mut Dag<'_>, node: NodeId, instr: Instr<'_>) {
        let varies =
            |operand: RegOperand| operand.reg.phys().filter(|&reg| !instr.facts().reg_is_constant(reg));
        let mut has_result = instr.may_load();
        for (index, def) in instr.reg_operands().filter(|(_, operand)| operand.is_def()) {
            if let Some(reg) = def.reg.virt() {
                has_result = true;
                self.virtual_def(dag, (node, instr), index, reg, def);
            } else if let Some(reg) = varies(def) {
                self.order_before_defs(dag, (node, instr), index, reg, def);
                self.physical_def(dag, (node, instr), index, reg, def);
            }
        }
        for (index, used) in instr.reg_operands().filter(|(_, operand)| operand.is_use()) {
            if let Some(reg) = used.reg.virt().filter(|_| used.reads()) {
                self.virtual_use(dag, node, index, reg, used);
            } else if let Some(reg) = varies(used) {
                self.order_before_defs(dag, (node, instr), index, reg, used);
                for unit in instr.facts().reg_units(reg) {
                    self.mentions(dag, VirtRegOrUnit::Unit(unit)).uses.push(OperandBelow::new(
                        node,
                        Some(index),
                        LaneMask::ALL,
                    ));
                }
            }
        }
        // A slow result that the region does not read still delays whatever follows the region.
        let latency = dag.graph[node].latency;
        if has_result && latency > 1 && !dag.graph.succs(node).iter().any(|edge| edge.kind == DepKind::Data) {
            let edge = SDep::new(node, DepKind::Artificial, Cause::LiveOut).with_latency(latency - 1);
            dag.graph.depend(dag.graph.exit(), edge);
        }
    }

    /// Keeps a read or write of a physical register above the next writes. Dead writes may swap.
    fn order_before_defs(
        &mut self,
        dag: &mut Dag<'_>,
        at: At<'_>,
        index: usize,
        reg: PhysReg,
        operand: RegOperand,
    ) {
        let ((node, instr), adjust) = (at, self.adjust);
        for unit in instr.facts().reg_units(reg) {
            for &later in
                self.mentions(dag, VirtRegOrUnit::Unit(unit)).defs.iter().filter(|it| it.node() != node)
            {
                let Some((_, def)) = operand_of(dag, later) else { continue };
                let edge = match operand.is_def() {
                    true if operand.is_dead() && def.is_dead() => continue,
                    true => SDep::on_reg(node, DepKind::Output, def.reg)
                        .with_latency(dag.model.output_latency(instr)),
                    false => SDep::on_reg(node, DepKind::Anti, def.reg),
                };
                add(dag, adjust, index, later, edge);
            }
        }
    }

    fn physical_def(&mut self, dag: &mut Dag<'_>, at: At<'_>, index: usize, reg: PhysReg, def: RegOperand) {
        let ((node, instr), adjust) = (at, self.adjust);
        let is_timed = is_declared(instr, index, def);
        for unit in instr.facts().reg_units(reg) {
            let mentions = self.mentions(dag, VirtRegOrUnit::Unit(unit));
            for user in mentions.uses.drain(..).filter(|it| it.node() != node) {
                let edge = match operand_of(dag, user) {
                    Some((at, used)) => data_edge(
                        dag,
                        (node, instr),
                        index,
                        at,
                        used.reg,
                        is_timed && is_declared(at.0, at.1, used),
                    ),
                    None => {
                        let latency =
                            if is_timed { dag.model.operand_latency((instr, index), None) } else { 0 };
                        SDep::new(node, DepKind::Artificial, Cause::LiveOut).with_latency(latency)
                    }
                };
                add(dag, adjust, index, user, edge);
            }
            if !def.is_dead() {
                mentions.defs.clear();
            }
            mentions.defs.push(OperandBelow::new(node, Some(index), LaneMask::ALL));
        }
    }

    fn lanes(&self, dag: &Dag<'_>, reg: VReg, operand: RegOperand) -> LaneMask {
        let function = dag.function;
        let has_parts = || {
            function.class_of(reg).is_some_and(|class| function.facts().class_has_disjoint_sub_regs(class))
        };
        if self.grain == Grain::Lanes && has_parts() {
            self.grain.lanes(function, reg, operand)
        } else {
            LaneMask::ALL
        }
    }

    fn virtual_def(&mut self, dag: &mut Dag<'_>, at: At<'_>, index: usize, reg: VReg, def: RegOperand) {
        let ((node, instr), adjust) = (at, self.adjust);
        let lanes = self.lanes(dag, reg, def);
        let mut ended = if def.sub_reg.is_part() && !def.is_undef() { lanes } else { LaneMask::ALL };
        if self.grain == Grain::Lanes && def.sub_reg.is_part() && def.is_undef() {
            let others =
                instr.reg_operands().filter(|&(at, other)| at > index && other.is_def() && other.reg == reg);
            for (_, other) in others {
                ended &= !self.lanes(dag, reg, other);
            }
        }
        let mentions = self.mentions(dag, VirtRegOrUnit::Virtual(reg));
        mentions.uses.retain_mut(|user| {
            if (user.lanes & lanes & ended).any()
                && let Some((at, _)) = operand_of(dag, *user)
            {
                let edge = data_edge(dag, (node, instr), index, at, def.reg, true);
                add(dag, adjust, index, *user, edge);
            }
            user.lanes &= !ended;
            user.lanes.any()
        });

        let mut rest: SmallVec<[OperandBelow; 2]> = SmallVec::new();
        let mut uncovered = lanes;
        for later in mentions.defs.iter_mut().filter(|later| (later.lanes & lanes).any()) {
            uncovered &= !later.lanes;
            if later.node() != node {
                let edge = SDep::on_reg(node, DepKind::Output, def.reg)
                    .with_latency(dag.model.output_latency(instr));
                dag.graph.depend(later.node(), edge);
                if (later.lanes & !lanes).any() {
                    rest.push(OperandBelow { lanes: later.lanes & !lanes, ..*later });
                }
                *later = OperandBelow::new(node, Some(index), later.lanes & lanes);
            }
        }
        mentions.defs.extend(rest);
        if uncovered.any() {
            mentions.defs.push(OperandBelow::new(node, Some(index), uncovered));
        }
    }

    fn virtual_use(&mut self, dag: &mut Dag<'_>, node: NodeId, index: usize, reg: VReg, used: RegOperand) {
        let lanes = self.lanes(dag, reg, used);
        let mentions = self.mentions(dag, VirtRegOrUnit::Virtual(reg));
        mentions.uses.push(OperandBelow::new(node, Some(index), lanes));
        for later in mentions.defs.iter().filter(|later| later.node() != node && (later.lanes & lanes).any())
        {
            dag.graph.depend(later.node(), SDep::on_reg(node, DepKind::Anti, used.reg));
        }
    }
}

/// A node and its instruction.
type At<'f> = (NodeId, Instr<'f>);

#[inline]
fn operand_of<'f>(dag: &Dag<'f>, mention: OperandBelow) -> Option<((Instr<'f>, usize), RegOperand)> {
    let (instr, index) = (dag.instr(mention.node())?, mention.operand()?);
    Some(((instr, index), instr.operand(index)?.as_reg()?))
}

#[inline]
fn data_edge(
    dag: &Dag<'_>,
    def: At<'_>,
    index: usize,
    user: (Instr<'_>, usize),
    reg: Reg,
    is_timed: bool,
) -> SDep {
    let written = (def.1, index);
    let latency = if is_timed { dag.model.operand_latency(written, Some(user)) } else { 0 };
    let latency = dag.function.target().adjust_data_latency(dag.model, written, user, reg, latency);
    SDep::on_reg(def.0, DepKind::Data, reg).with_latency(latency)
}

#[inline]
fn add(
    dag: &mut Dag<'_>,
    adjust: Option<AdjustDependency>,
    pred_operand: usize,
    succ: OperandBelow,
    mut edge: SDep,
) {
    if let Some(adjust) = adjust {
        adjust(
            dag,
            EdgeOperands { pred_operand, succ: succ.node(), succ_operand: succ.operand() },
            &mut edge,
        );
    }
    dag.graph.depend(succ.node(), edge);
}
