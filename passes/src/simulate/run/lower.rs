//! Lowers a function: its blocks, its edges with their PHIs, and its segments.

use std::ops::Range;

use rllc_mir::{Block, BlockId, IdMap, Instr, MachineFunction, PhysReg, RegMask, SubRegIdx, VReg};
use rllc_targets::semantics::{Action, Meaning, NoSemantics, Semantics};
use rustc_hash::FxHashMap;

use super::calls::{RegisterSet, SetKind};
use super::code::{Kind, MicroOp, Segment, SegmentsByInstr, is_step};
use super::emit::Scratch;
use super::frames::FrameLayout;
use super::slots::{Slot, SlotKind};
use super::{Bits, Machine, StopKind, prune};

/// A function that is ready to run.
pub(super) struct Lowered {
    pub entry: usize,
    /// The slots of its virtual registers and of its objects' addresses, which a recursive call saves.
    pub slots: Range<Slot>,
    pub first_slots: IdMap<VReg, Slot>,
    /// The slots that may be read before they are written, each with its width.
    pub exposed: Vec<(Slot, u32)>,
    pub frame: FrameLayout,
    /// Its callee-saved registers, among the machine's sets.
    pub callee_saved: usize,
    /// Where an indirect jump from one block to another goes.
    pub indirect_edges: FxHashMap<(BlockId, BlockId), usize>,
    pub block_segments: IdMap<BlockId, Option<u32>>,
    pub instr_segments: SegmentsByInstr,
}

/// The lowering of one function. A block's label is its number.
pub(super) struct Lowering<'m, 'f> {
    pub machine: &'m mut Machine<'f>,
    pub function: &'f MachineFunction,
    /// The function's position among the machine's.
    pub index: usize,
    pub lowered: Lowered,
    pub ops: Vec<MicroOp>,
    pub meaning: Meaning,
    pub scratch: Scratch,
    /// Whether the block that is being lowered has an indirect jump.
    pub has_indirect_jump: bool,
    sources: Vec<Option<Instr<'f>>>,
    block: BlockId,
    instr: Option<Instr<'f>>,
    label_count: u32,
    /// The edges whose PHIs are still to be emitted, each with its label.
    stubs: Vec<(u32, BlockId, BlockId)>,
    clobber_sets: FxHashMap<(Option<RegMask>, Vec<PhysReg>), u32>,
}

impl<'f> Machine<'f> {
    pub(super) fn lower(&mut self, index: usize) -> Lowered {
        let function = self.functions[index];
        let start = self.slots.end();
        let (mut first_slots, mut exposed) = (IdMap::filled(function.vreg_count(), 0), Vec::new());
        for reg in function.vregs() {
            first_slots[reg] = self.slots.end();
            let is_exposed = may_be_read_unwritten(function, reg);
            for piece in self
                .registers
                .of_virtual(function, reg, SubRegIdx::NONE)
                .iter()
                .flat_map(|pieces| pieces.iter())
            {
                let slot = self.slots.add(SlotKind::Register, Bits::undefined(piece.slot_width));
                exposed.extend(is_exposed.then_some((slot, piece.slot_width)));
            }
        }
        let frame =
            FrameLayout::new(function, self.semantics.abi(), self.settings.frame_seed, &mut self.slots);
        self.sets.push(RegisterSet::new(function, SetKind::callee_saved(function, self.abi().per_frame)));
        let lowered = Lowered {
            entry: self.code.ops.len(),
            slots: start..self.slots.end(),
            first_slots,
            exposed,
            frame,
            callee_saved: self.sets.len() - 1,
            indirect_edges: FxHashMap::default(),
            block_segments: IdMap::default(),
            instr_segments: IdMap::filled(function.instr_count(), None),
        };
        let (ops, meaning, scratch, sources, stubs, clobber_sets) = Default::default();
        let lowering = Lowering {
            machine: self,
            function,
            index,
            lowered,
            ops,
            meaning,
            scratch,
            has_indirect_jump: false,
            sources,
            block: BlockId(0),
            instr: None,
            label_count: function.block_count() as u32,
            stubs,
            clobber_sets,
        };
        lowering.run()
    }
}

/// Whether a register may be read on a path that has not written it. If not, an earlier call's value may stay.
fn may_be_read_unwritten(function: &MachineFunction, reg: VReg) -> bool {
    let mut defs = function.defs_of(reg);
    let (Some(def), None) = (defs.next(), defs.next()) else { return function.uses_of(reg).next().is_some() };
    def.operand.sub_reg.is_part() || function.uses_of(reg).any(|used| !def.instr.comes_before(used.instr))
}

impl<'f> Lowering<'_, 'f> {
    fn run(mut self) -> Lowered {
        for block in self.function.blocks() {
            self.lower_block(block);
        }
        if self.function.entry().is_none() {
            let stop = self.stop(
                Kind::Stop,
                StopKind::NoSemantics,
                format!("`{}` has no blocks", self.function.name()),
            );
            self.push(stop);
        }
        while let Some((label, from, to)) = self.stubs.pop() {
            self.push(MicroOp::new(Kind::Label, label));
            self.copy_for_phis(from, to);
            self.push(MicroOp::new(Kind::Jump, to.0));
        }

        let is_kept = prune::needed(&self.ops, self.label_count, self.machine);
        let (code, mut positions) = (&mut self.machine.code, vec![0; self.label_count as usize]);
        for ((op, source), is_kept) in self.ops.into_iter().zip(self.sources).zip(is_kept) {
            if op.kind == Kind::Label {
                positions[op.to as usize] = code.ops.len();
            } else if is_kept {
                code.ops.push(op);
                code.sources.push(source);
            }
        }
        for op in &mut code.ops[self.lowered.entry..] {
            if matches!(op.kind, Kind::Jump | Kind::JumpIf | Kind::JumpUnless) {
                op.to = positions[op.to as usize] as u32;
            }
        }
        for target in self.lowered.indirect_edges.values_mut() {
            *target = positions[*target];
        }
        self.lowered
    }

    fn lower_block(&mut self, block: Block<'f>) {
        (self.block, self.instr, self.has_indirect_jump) = (block.id(), block.first().or(self.instr), false);
        self.push(MicroOp::new(Kind::Label, block.id().0));
        let mut segment = Some(self.start_segment());
        self.lowered.block_segments[block.id()] = segment;
        let mut falls_through = true;
        for instr in block.instrs().filter(|instr| !instr.is_debug()) {
            self.instr = Some(instr);
            let current = segment.unwrap_or_else(|| self.start_segment());
            self.lowered.instr_segments[instr.id()] = Some(current);
            self.machine.code.segments[current as usize].steps += u64::from(is_step(instr));
            self.lower_instr(instr);

            segment = Some(current);
            for effect in &self.meaning.effects {
                let returns = matches!(effect.action, Action::Call { is_tail: false, .. });
                if matches!(
                    effect.action,
                    Action::Branch(_) | Action::Jump(_) | Action::Call { .. } | Action::Return
                ) {
                    segment = None;
                    falls_through &= returns || effect.condition.is_some();
                }
            }
        }
        if self.has_indirect_jump {
            for &successor in block.successors() {
                let label = self.edge_label(successor);
                self.lowered.indirect_edges.insert((block.id(), successor), label as usize);
            }
        }
        if !falls_through {
            return;
        }
        match block.next().filter(|next| block.successors().contains(&next.id())) {
            Some(next) => self.copy_for_phis(block.id(), next.id()),
            None => {
                let cause = format!("control runs off the end of bb.{}", block.id().0);
                let stop = self.stop(Kind::Stop, StopKind::UndefinedBehaviour, cause);
                self.push(stop);
            }
        }
    }

    fn start_segment(&mut self) -> u32 {
        let segment = self.machine.code.segments.len() as u32;
        self.machine.code.segments.push(Segment::default());
        self.push(MicroOp::new(Kind::Count, segment));
        segment
    }

    fn lower_instr(&mut self, instr: Instr<'f>) {
        let (start, name) = (self.ops.len(), Semantics::rule_name(instr));
        let is_reported = self.machine.settings.reported.is_some_and(|is_reported| is_reported(instr));
        let emitted = match self.machine.semantics.expand(instr, &mut self.meaning) {
            Ok(()) => self.emit_meaning(is_reported).map_err(|cause| format!("{name} cannot run: {cause}")),
            Err(NoSemantics::NoRule) => Err(format!("{name} has no semantics")),
            Err(NoSemantics::NotCovered(what)) => Err(format!("{name} has no semantics for {what}")),
            Err(NoSemantics::Misfit(cause)) => {
                Err(format!("the operands of {name} do not fit its semantics: {cause}"))
            }
        };
        if let Err(cause) = emitted {
            self.ops.truncate(start);
            self.sources.truncate(start);
            self.meaning.effects.clear();
            let unknown = self.stop(Kind::Unknown, StopKind::NoSemantics, cause);
            self.push(unknown);
            if is_reported {
                self.push(MicroOp::new(Kind::Report, 0));
            }
        }
    }

    fn copy_for_phis(&mut self, from: BlockId, to: BlockId) {
        let to = self.function.block(to);
        let Some(first) = first_phi(to) else { return };
        self.instr = Some(first);
        self.machine.semantics.expand_phis(from, to, &mut self.meaning);
        if let Err(cause) = self.emit_meaning(false) {
            let stop = self.stop(Kind::Stop, StopKind::NoSemantics, format!("a PHI cannot run: {cause}"));
            self.push(stop);
        }
    }

    pub fn push(&mut self, op: MicroOp) {
        self.ops.push(op);
        self.sources.push(self.instr);
    }

    pub fn new_label(&mut self) -> u32 {
        self.label_count += 1;
        self.label_count - 1
    }

    /// Where to jump in order to leave the current block for another.
    pub fn edge_label(&mut self, to: BlockId) -> u32 {
        if first_phi(self.function.block(to)).is_none() {
            return to.0;
        }
        let label = self.new_label();
        self.stubs.push((label, self.block, to));
        label
    }

    pub fn stop(&mut self, kind: Kind, stop: StopKind, cause: String) -> MicroOp {
        self.machine.code.causes.push((stop, cause));
        MicroOp::new(kind, self.machine.code.causes.len() as u32 - 1)
    }

    /// Whether the current instruction, a call, reads flags, or has no regmask, as that of an outlined function.
    pub fn passes_flags(&self) -> bool {
        self.instr.is_none_or(|call| {
            self.machine.semantics.abi().flags.iter().any(|&(flags, _)| call.reads_reg(flags))
                || call.operands().iter().all(|operand| operand.reg_mask().is_none())
        })
    }

    /// The set of registers that the current instruction, a call, clobbers.
    pub fn clobbers(&mut self) -> u32 {
        let operands = self.instr.map_or(&[][..], Instr::operands);
        let mask = operands.iter().find_map(|operand| operand.reg_mask());
        let mut results: Vec<PhysReg> =
            self.instr.iter().flat_map(|call| call.defs()).filter_map(|def| def.reg.phys()).collect();
        results.extend(self.machine.abi().per_frame);
        *self.clobber_sets.entry((mask, results.clone())).or_insert_with(|| {
            self.machine.sets.push(RegisterSet::new(self.function, SetKind::Clobbered { mask, results }));
            self.machine.sets.len() as u32 - 1
        })
    }
}

fn first_phi(block: Block<'_>) -> Option<Instr<'_>> {
    block.instrs().find(|instr| !instr.is_debug()).filter(|instr| instr.is_phi())
}
