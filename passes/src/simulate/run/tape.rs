//! A record of how the values of one run follow from its inputs, which [`steer`](super::steer) works back through.
//!
//! It only guides a search, so it may be wrong or incomplete. Nothing clears the node of a slot or of a byte that
//! is overwritten behind its back: a node counts only while it has the value that is really there.

use rllc_mir::Instr;
use rllc_targets::semantics::{Op, RegisterRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Kind, MicroOp};
use super::image::OBJECTS;
use super::slots::{Slot, ZERO};
use super::{Bits, Machine, Place};

/// The recording ends at so many nodes, decisions and accesses.
const MAX_LENGTH: usize = 60_000;

/// A position among the nodes.
pub(crate) type NodeId = usize;

/// The constant 0, which also fills the places of the operands that an operation lacks.
const NOTHING: NodeId = 0;

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Constant,
    /// The input with this number of the environment's.
    Input(usize),
    /// The operation, its operands, and its position in the code.
    Apply(MicroOp, [NodeId; 3], usize),
    /// So many bytes of constant memory, at an address that follows from inputs.
    Lookup(NodeId, u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub source: Source,
    pub bits: Bits,
    /// The constant that it adds to, if that may be the address of an object of the file. Otherwise 0.
    base: u32,
}

/// A branch that a run has met.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decision {
    /// The position of its micro-operation.
    pub site: usize,
    /// The condition or the target, if that follows from inputs.
    pub node: Option<NodeId>,
    pub is_indirect: bool,
    pub outcome: u64,
}

/// A load or a store that a run has made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accessed {
    pub site: usize,
    pub address: u64,
    /// That of the address, if it follows from inputs.
    pub node: Option<NodeId>,
    pub is_store: bool,
}

#[derive(Default)]
pub(crate) struct Tape {
    /// It is empty unless the run is being recorded.
    pub(super) nodes: Vec<Node>,
    pub decisions: Vec<Decision>,
    pub(super) accesses: Vec<Accessed>,
    /// What steering has cost over all runs, in units of about one instruction.
    pub work: u64,
    in_slots: Vec<NodeId>,
    /// For each byte of memory: a node, and the first of its bits that the byte holds.
    in_memory: FxHashMap<u64, (NodeId, u8)>,
    /// The addresses and the length that the last access or call had.
    last_operands: [NodeId; 3],
}

impl Tape {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.decisions.clear();
        self.accesses.clear();
        self.in_slots.fill(NOTHING);
        self.in_memory.clear();
        self.last_operands = [NOTHING; 3];
    }

    /// Records the watched function until the next reset.
    pub fn start(&mut self) {
        self.push(Source::Constant, Bits::default());
    }

    pub(super) fn is_recording(&self) -> bool {
        !self.nodes.is_empty() && self.nodes.len() + self.decisions.len() + self.accesses.len() < MAX_LENGTH
    }

    pub fn value(&self, node: NodeId) -> u128 {
        self.nodes[node].bits.value
    }

    pub(super) fn varies(&self, node: NodeId) -> bool {
        !matches!(self.nodes[node].source, Source::Constant)
    }

    /// The address or the length with this value that the last access or call had, if it follows from inputs.
    pub fn last_operand(&self, value: u64) -> Option<NodeId> {
        let mut operands = self.last_operands.into_iter().filter(|&node| node != NOTHING);
        operands.find(|&node| self.varies(node) && self.value(node) as u64 == value)
    }

    /// The inputs that a node follows from: each one's node and number, and whether it is only added.
    pub fn inputs_of(&self, node: NodeId) -> Vec<(NodeId, usize, bool)> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(node, true)]);
        while let Some((node, is_added)) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            match self.nodes[node].source {
                Source::Constant => {}
                Source::Input(number) => found.push((node, number, is_added)),
                Source::Lookup(address, _) => pending.push((address, false)),
                Source::Apply(op, operands, _) => {
                    let adds = match op.kind {
                        Kind::Move | Kind::Field | Kind::Insert | Kind::Add | Kind::And | Kind::Or => {
                            [true; 3]
                        }
                        Kind::Sub => [true, false, false],
                        Kind::Select => [false, true, true],
                        _ => [false; 3],
                    };
                    pending.extend(operands.into_iter().zip(adds.map(|adds| adds && is_added)));
                }
            }
        }
        found
    }

    /// Whether the target of some indirect branch is made of an input, and not only chosen by one.
    pub fn jumps_to_an_input(&self) -> bool {
        let mut is_made_of_input = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            is_made_of_input[id] = match node.source {
                Source::Input(_) => true,
                Source::Apply(op, operands, _) => operands[usize::from(op.op == Op::Select)..]
                    .iter()
                    .any(|&operand| is_made_of_input[operand]),
                Source::Constant | Source::Lookup(..) => false,
            };
        }
        self.decisions.iter().any(|it| it.is_indirect && it.node.is_some_and(|node| is_made_of_input[node]))
    }

    /// The numbers of the inputs that a decision or an address follows from.
    pub fn deciding_inputs(&self) -> FxHashSet<usize> {
        let (mut decides, mut numbers) = (vec![false; self.nodes.len()], FxHashSet::default());
        let addresses = self.accesses.iter().map(|access| access.node);
        for node in self.decisions.iter().map(|decision| decision.node).chain(addresses).flatten() {
            decides[node] = true;
        }
        for (id, node) in self.nodes.iter().enumerate().rev() {
            match node.source {
                Source::Input(number) if decides[id] => _ = numbers.insert(number),
                Source::Lookup(address, _) => decides[address] |= decides[id],
                Source::Apply(_, operands, _) if decides[id] => {
                    operands.iter().for_each(|&operand| decides[operand] = true)
                }
                _ => {}
            }
        }
        numbers
    }

    fn push(&mut self, source: Source, bits: Bits) -> NodeId {
        let base_of = |node: NodeId| self.nodes[node].base;
        let base = match source {
            Source::Constant => {
                u32::try_from(bits.value).ok().filter(|&value| OBJECTS.contains(&value.into())).unwrap_or(0)
            }
            Source::Apply(op, [a, b, c], _) => match op.kind {
                Kind::Move | Kind::Field if op.width >= 32 && op.extra == 0 => base_of(a),
                Kind::Add => base_of(a).max(base_of(b)),
                Kind::Sub if base_of(b) == 0 => base_of(a),
                Kind::Select => base_of(if self.value(a) & 1 == 1 { b } else { c }),
                _ => 0,
            },
            Source::Input(_) | Source::Lookup(..) => 0,
        };
        self.nodes.push(Node { source, bits, base });
        self.nodes.len() - 1
    }

    fn constant(&mut self, bits: Bits) -> NodeId {
        if bits == Bits::default() { NOTHING } else { self.push(Source::Constant, bits) }
    }

    fn set_slot(&mut self, slot: Slot, node: NodeId) {
        if self.in_slots.len() <= slot as usize {
            self.in_slots.resize(slot as usize + 1, NOTHING);
        }
        self.in_slots[slot as usize] = node;
    }
}

fn moving(kind: Kind, offset: u32, width: u32) -> MicroOp {
    MicroOp { width: width as u8, extra: offset as u8, ..MicroOp::new(kind, ZERO) }
}

impl<'f> Machine<'f> {
    /// The instruction of a decision.
    pub(crate) fn instr_at(&self, site: usize) -> Option<Instr<'f>> {
        self.code.sources[site]
    }

    /// Whether a node is an index into an object of the file, and would leave that object at an address.
    pub(crate) fn leaves_its_object(&self, node: NodeId, address: u64) -> bool {
        let base = u64::from(self.tape.nodes[node].base);
        match (self.place_of(base), self.place_of(address)) {
            (Place::Pooled(from), Place::Pooled(to)) => base - from != address - to,
            (Place::Global(..), Place::Global(..)) => false,
            (Place::Pooled(_) | Place::Global(..), _) => true,
            _ => {
                Self::is_unstable_address(base.into())
                    && Self::is_on_stack(base)
                    && !Self::is_on_stack(address)
            }
        }
    }

    /// Says that an input is in a register, from a bit up. It must have been written there.
    pub(crate) fn tape_register(&mut self, register: RegisterRef, offset: u32, value: u128, number: usize) {
        if !self.tape.is_recording() {
            return;
        }
        let input = self.tape.push(Source::Input(number), Bits::defined(value));
        for piece in self.current_pieces(register).unwrap_or_default() {
            if piece.width > 0 && piece.slot != ZERO && (offset..offset + 128).contains(&piece.position) {
                let part =
                    self.derive(moving(Kind::Field, piece.position - offset, piece.width), [input, NOTHING]);
                let rest = self.tape.constant(self.slots.get(piece.slot));
                let whole = self.derive(moving(Kind::Insert, piece.offset, piece.width), [rest, part]);
                self.tape.set_slot(piece.slot, whole);
            }
        }
    }

    /// Says that a slot has kept so many low bits of its old value, as the register of a call's result does.
    pub(super) fn tape_kept_bits(&mut self, slot: Slot, old: Bits, width: u32) {
        let node = self.tape.in_slots.get(slot as usize).copied().unwrap_or(NOTHING);
        if node != NOTHING && self.tape.nodes[node].bits == old {
            let rest = self.tape.constant(self.slots.get(slot));
            let whole = self.derive(moving(Kind::Insert, 0, width), [rest, node]);
            self.tape.set_slot(slot, whole);
        }
    }

    /// Says that an input is in memory.
    pub(crate) fn tape_memory(&mut self, address: u64, bytes: u8, value: u128, number: usize) {
        if self.tape.is_recording() {
            let input = self.tape.push(Source::Input(number), Bits::defined(value));
            self.put_in_memory(address, bytes, input);
        }
    }

    /// The first bit of a value that its byte at an offset holds.
    pub(crate) fn bit_of_byte(&self, offset: u8, bytes: u8) -> u8 {
        8 * if self.is_big_endian { bytes - 1 - offset } else { offset }
    }

    fn put_in_memory(&mut self, address: u64, bytes: u8, node: NodeId) {
        for offset in 0..bytes {
            let bit = self.bit_of_byte(offset, bytes);
            self.tape.in_memory.insert(address.wrapping_add(offset.into()), (node, bit));
        }
    }

    fn node_in(&self, slot: Slot) -> Option<NodeId> {
        let node = *self.tape.in_slots.get(slot as usize)?;
        (node != NOTHING && self.tape.nodes[node].bits == self.slots.get(slot)).then_some(node)
    }

    fn node_or_constant(&mut self, slot: Slot) -> NodeId {
        self.node_in(slot).unwrap_or_else(|| self.tape.constant(self.slots.get(slot)))
    }

    fn derive(&mut self, op: MicroOp, [a, b]: [NodeId; 2]) -> NodeId {
        let operands = [a, b, NOTHING];
        let bits = op.compute(op.used(operands.map(|node| self.tape.nodes[node].bits)), self.nans);
        self.tape.push(Source::Apply(op, operands, self.pc.unwrap_or(0)), bits)
    }

    /// Records a pure micro-operation whose result is about to be written.
    pub(super) fn tape_result(&mut self, op: MicroOp, pc: usize, result: Bits) {
        let mut node = NOTHING;
        if op.operands().iter().any(|&slot| self.node_in(slot).is_some()) {
            let operands = op.operands().map(|slot| self.node_or_constant(slot));
            node = self.tape.push(Source::Apply(op, operands, pc), result);
        }
        self.tape.set_slot(op.to, node);
    }

    /// Records any other micro-operation, before it runs.
    pub(super) fn tape_effect(&mut self, op: MicroOp, pc: usize) {
        let nodes = op.operands().map(|slot| self.node_in(slot));
        match op.kind {
            Kind::Load | Kind::Store => {
                let address = match nodes {
                    [None, None, _] => NOTHING,
                    [Some(base), ..] if op.b == ZERO => base,
                    _ => {
                        let terms = [op.a, op.b].map(|slot| self.node_or_constant(slot));
                        self.derive(MicroOp::applying(Op::Add, 64, 64), terms)
                    }
                };
                self.tape.last_operands = [address, NOTHING, NOTHING];
                self.tape.accesses.push(Accessed {
                    site: pc,
                    address: (self.slots.get(op.a).value as u64)
                        .wrapping_add(self.slots.get(op.b).value as u64),
                    node: Some(address).filter(|&node| node != NOTHING),
                    is_store: op.kind == Kind::Store,
                });
            }
            Kind::Copy | Kind::Overlap | Kind::Fill | Kind::Call | Kind::TailCall => {
                self.tape.last_operands = nodes.map(|node| node.unwrap_or(NOTHING));
            }
            Kind::JumpIf | Kind::JumpUnless | Kind::JumpIndirect => {
                let (is_indirect, value) = (op.kind == Kind::JumpIndirect, self.slots.get(op.a).value as u64);
                let outcome = if is_indirect { value } else { value & 1 };
                self.tape.decisions.push(Decision { site: pc, node: nodes[0], is_indirect, outcome });
            }
            _ => {}
        }
    }

    pub(super) fn tape_library_call(&mut self) {
        if self.tape.is_recording() {
            for (position, &reg) in self.abi().convention.integers.iter().take(3).enumerate() {
                let slot = self.registers.of_physical(reg, &mut self.slots)[0].slot;
                self.tape.last_operands[position] = self.node_in(slot).unwrap_or(NOTHING);
            }
        }
    }

    pub(super) fn tape_store(&mut self, op: MicroOp, address: u64) {
        self.put_in_memory(address, op.width / 8, self.node_in(op.c).unwrap_or(NOTHING));
    }

    pub(super) fn tape_load(&mut self, op: MicroOp, address: u64, loaded: Bits) {
        let (bytes, from) = (op.width / 8, self.tape.last_operands[0]);
        let node = match self.place_of(address) {
            Place::Global(..) | Place::Pooled(_) if from != NOTHING && !self.is_shared(address) => {
                self.tape.push(Source::Lookup(from, bytes), loaded)
            }
            _ => self.assembled(address, bytes, loaded),
        };
        self.tape.set_slot(op.to, node);
    }

    /// The node of loaded bytes, which may be parts of several nodes.
    fn assembled(&mut self, address: u64, bytes: u8, loaded: Bits) -> NodeId {
        // Each part has its node, its first bit there and in the loaded value, and its width.
        let mut parts = smallvec::SmallVec::<[(NodeId, u32, u32, u32); 2]>::new();
        for byte in 0..bytes {
            let (offset, to) = (self.bit_of_byte(byte, bytes) / 8, 8 * u32::from(byte));
            let Some(&(node, from)) = self.tape.in_memory.get(&address.wrapping_add(offset.into())) else {
                continue;
            };
            let from = u32::from(from);
            if node == NOTHING || self.tape.nodes[node].bits.field(from, 8) != loaded.field(to, 8) {
                continue;
            }
            match parts.last_mut() {
                Some(last) if (last.0, last.1 + last.3, last.2 + last.3) == (node, from, to) => last.3 += 8,
                _ => parts.push((node, from, to, 8)),
            }
        }
        let mut whole = None;
        for (node, from, to, width) in parts {
            let part = self.derive(moving(Kind::Field, from, width), [node, NOTHING]);
            if width == 8 * u32::from(bytes) {
                return part;
            }
            let rest = whole.unwrap_or_else(|| self.tape.constant(loaded));
            whole = Some(self.derive(moving(Kind::Insert, to, width), [rest, part]));
        }
        whole.unwrap_or(NOTHING)
    }
}
