//! `si-lower-control-flow`: the control-flow pseudos become operations on the exec mask.

use rllc_mir::facts::generic;
use rllc_mir::{
    BlockId, Diagnostic, Instr, InstrId, MachineFunction, NewInstr, Opcode, Operand, Place, Reg,
    RegConstraint, RegFlags, RegOperand, VReg,
};
use rllc_targets::amdgpu::kinds;
use rustc_hash::FxHashSet;

use super::masks::LaneMaskConstants;
use super::pseudo::Pseudo;
use super::simplify;
use super::split::split_after;
use crate::utils::budget::{Budget, OutOfSteps};
use crate::{Pass, PassContext, PassOption};

rllc_targets::opcodes!(amdgpu: SI_END_CF, S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ, S_BRANCH);
rllc_targets::opcodes!(amdgpu: SI_KILL_F32_COND_IMM_TERMINATOR, SI_KILL_I1_TERMINATOR, SI_DEMOTE_I1);
rllc_targets::registers!(amdgpu: SCC);

/// A step is one block or instruction searched for the sake of a simplification.
const BASE_STEPS: usize = 5_000_000;
const STEPS_EACH: usize = 100;
/// A step is one instruction that a split moves, or that the search for a mask's definition passes.
const BASE_SPLIT_STEPS: usize = 1_000_000;
const SPLIT_STEPS_EACH: usize = 10;

const REMOVE_REDUNDANT_ENDS: PassOption = PassOption::flag(
    "amdgpu-remove-redundant-endcf",
    "Drop the end of a region that runs straight into an outer end (on)",
);

pub(crate) const LOWER_CONTROL_FLOW: Pass = Pass::new(
    "si-lower-control-flow",
    "Turn SI_IF, SI_LOOP and their kin into operations on the execution mask",
    run,
)
.only_for("amdgpu")
.with_options(&[REMOVE_REDUNDANT_ENDS])
.mandatory();

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let mut pseudos = Vec::new();
    for instr in function.instrs() {
        if Pseudo::of(instr)?.is_some() {
            pseudos.push(instr.id());
        }
    }
    let kills = |instr: &Instr<'_>| match instr.opcode() {
        SI_KILL_F32_COND_IMM_TERMINATOR | SI_KILL_I1_TERMINATOR => true,
        SI_DEMOTE_I1 => function.calling_convention() == "amdgpu_ps",
        _ => false,
    };
    let mut lowering = Lowering {
        masks: LaneMaskConstants::of(function.subtarget()),
        killing_blocks: function.instrs().filter(kills).map(Instr::block_id).collect(),
        whole_masks: FxHashSet::default(),
        ends: Vec::new(),
        budget: Budget::new(function, BASE_STEPS, STEPS_EACH),
        split_budget: Budget::new(function, BASE_SPLIT_STEPS, SPLIT_STEPS_EACH),
        function,
    };
    context.count("control-flow pseudos lowered", pseudos.len());
    for id in pseudos {
        lowering.lower(id)?;
    }
    if context.options().flag(REMOVE_REDUNDANT_ENDS).unwrap_or(true) && context.options().opt_level != Some(0)
    {
        let removed = simplify::remove_redundant_ends(
            lowering.function,
            &lowering.ends,
            &lowering.whole_masks,
            &lowering.budget,
        );
        context.count("redundant ends of regions removed", removed);
    }
    let caps = [
        (lowering.budget, "the searches have used up their steps, and later regions are not simplified"),
        (lowering.split_budget, "splitting has used up its steps, and later regions end inside their blocks"),
    ];
    for (_, consequence) in caps.iter().filter(|(budget, _)| budget.has_run_out()) {
        context.report_cap(function, consequence);
    }
    Ok(())
}

struct Lowering<'f> {
    function: &'f mut MachineFunction,
    masks: &'static LaneMaskConstants,
    /// The blocks that kill or demote lanes.
    killing_blocks: FxHashSet<BlockId>,
    /// The registers in which an `SI_IF` saves the whole exec mask, and not only the lanes that skip its
    /// body.
    whole_masks: FxHashSet<Reg>,
    /// What each `SI_END_CF` became.
    ends: Vec<InstrId>,
    budget: Budget,
    split_budget: Budget,
}

impl Lowering<'_> {
    fn lower(&mut self, id: InstrId) -> Result<(), Diagnostic> {
        let instr = self.function.instr(id);
        let Some(pseudo) = Pseudo::of(instr)? else { return Ok(()) };
        tracing::debug!(target: "si-lower-control-flow", "lowering {instr}");
        let (block, before, masks) = (instr.block_id(), instr.prev().map(Instr::id), self.masks);
        let (here, exec) = (Place::Before(id), Operand::use_of(masks.exec));
        match pseudo {
            Pseudo::If { saved, condition, skip_to } => {
                self.lower_if(id, saved, condition);
                self.branch(id, S_CBRANCH_EXECZ, skip_to);
            }
            Pseudo::Else { saved, waiting, skip_to } => {
                // The copies that replace this block's PHIs must run with the lanes of both arms active.
                let first_arm = self.new_mask();
                self.emit(id, Place::Start(block), masks.or_save_exec, first_arm, &[waiting]);
                self.emit(id, here, masks.and, saved, &[exec, Operand::use_of(first_arm)]);
                self.emit(id, here, masks.xor_term, masks.exec, &[exec, Operand::use_of(saved)]);
                self.branch(id, S_CBRANCH_EXECZ, skip_to);
            }
            Pseudo::IfBreak { done, mut condition, done_before } => {
                // A VALU comparison already gives 0 for inactive lanes.
                let def = condition.vreg().and_then(|reg| self.function.def_of(reg));
                if !def.is_some_and(|def| def.block_id() == block && kinds::is(def, kinds::VALU)) {
                    let leaving = self.new_mask();
                    self.emit(id, here, masks.and, leaving, &[exec, condition]);
                    condition = Operand::use_of(leaving);
                }
                self.emit(id, here, masks.or, done, &[condition, done_before]);
            }
            Pseudo::Loop { done, header } => {
                self.emit(id, here, masks.andn2_term, masks.exec, &[exec, done]);
                self.branch(id, S_CBRANCH_EXECNZ, header);
            }
            Pseudo::End { saved } => self.lower_end(id, saved),
            Pseudo::Waterfall => self.function.set_opcode(id, S_CBRANCH_EXECNZ),
        }
        if !matches!(pseudo, Pseudo::Waterfall) {
            self.function.erase(id);
        }
        let first =
            before.map_or(self.function.block(block).first(), |before| self.function.instr(before).next());
        let up_to_next_pseudo = std::iter::successors(first, |instr| instr.next())
            .take_while(|&instr| matches!(Pseudo::of(instr), Ok(None)));
        for id in up_to_next_pseudo.map(Instr::id).collect::<Vec<_>>() {
            simplify::merge_repeated_operand(self.function, id);
        }
        Ok(())
    }

    fn new_mask(&mut self) -> VReg {
        self.function.new_vreg(RegConstraint::Class(self.masks.class), None)
    }

    fn emit(
        &mut self,
        pseudo: InstrId,
        place: Place,
        opcode: Opcode,
        result: impl Into<Reg>,
        inputs: &[Operand],
    ) -> InstrId {
        let instr = NewInstr::new(opcode).def(result).operands(inputs.iter().copied());
        self.function.insert(place, instr.origin(self.function.instr(pseudo)))
    }

    fn set_scc_dead(&mut self, id: InstrId, is_dead: bool) {
        let scc = self.function.instr(id).reg_operands().find(|(_, operand)| operand.reg == SCC);
        if let Some((index, _)) = scc {
            self.function.set_reg_flags(id, index, RegFlags::DEAD, is_dead);
        }
    }

    /// Adds a conditional branch after any other terminators that change the exec mask.
    fn branch(&mut self, pseudo: InstrId, opcode: Opcode, to: BlockId) {
        let instr = self.function.instr(pseudo);
        let jump =
            std::iter::successors(Some(instr), |instr| instr.next()).find(|instr| instr.opcode() == S_BRANCH);
        let place = instr.block().before(jump);
        self.function.insert(place, NewInstr::new(opcode).operand(to).origin(instr));
    }

    /// Whether the `SI_END_CF` of an `SI_IF` may restore the whole exec mask, which saves the XOR that
    /// finds the lanes that skip.
    fn may_restore_whole_mask(&self, block: BlockId, saved: Reg) -> bool {
        let user = saved.virt().and_then(|saved| self.function.only_use_of(saved));
        let Some(end) = user.filter(|user| user.instr.opcode() == SI_END_CF) else { return false };
        if self.killing_blocks.is_empty() {
            return true;
        }
        // Restoring the whole mask would reactivate the lanes that were killed on the way.
        let mut seen = FxHashSet::from_iter([end.instr.block_id()]);
        let mut pending = self.function.block(block).successors().to_vec();
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                if self.killing_blocks.contains(&next) || self.budget.spend(1).is_err() {
                    return false;
                }
                pending.extend(self.function.block(next).successors());
            }
        }
        true
    }

    fn lower_if(&mut self, id: InstrId, saved: Reg, condition: Operand) {
        let (instr, masks, here) = (self.function.instr(id), self.masks, Place::Before(id));
        let is_scc_dead = instr.defs().any(|def| def.reg == SCC && def.is_dead());
        let is_whole = self.may_restore_whole_mask(instr.block_id(), saved);
        let whole = if is_whole { saved } else { self.new_mask().into() };
        self.whole_masks.insert(whole);
        // The implicit definition of exec keeps VALU instructions from being scheduled inside this
        // sequence.
        let pin = RegOperand::new(masks.exec, RegFlags::DEF | RegFlags::IMPLICIT);
        self.emit(id, here, generic::COPY, whole, &[Operand::use_of(masks.exec), pin.into()]);
        let taking = self.new_mask();
        let and = self.emit(id, here, masks.and, taking, &[Operand::use_of(whole), condition]);
        self.set_scc_dead(and, true);
        if !is_whole {
            let xor =
                self.emit(id, here, masks.xor, saved, &[Operand::use_of(taking), Operand::use_of(whole)]);
            self.set_scc_dead(xor, is_scc_dead);
        }
        self.emit(id, here, masks.mov_term, masks.exec, &[RegOperand::new(taking, RegFlags::KILL).into()]);
    }

    /// Whether the block of an `SI_END_CF` defines the mask that it restores.
    fn is_defined_above(&self, end: Instr<'_>, saved: Reg) -> Result<bool, OutOfSteps> {
        let is_paid = |_: &Instr<'_>| self.split_budget.spend(1).is_ok();
        let is_found = match saved.virt() {
            Some(reg) => (self.function.defs_of(reg).map(|def| def.instr).take_while(is_paid))
                .any(|def| def.block_id() == end.block_id() && def.comes_before(end)),
            None => std::iter::successors(end.prev(), |instr| instr.prev())
                .filter(|instr| !instr.is_debug())
                .take_while(is_paid)
                .any(|earlier| earlier.modifies_reg(saved)),
        };
        self.split_budget.spend(0).map(|()| is_found)
    }

    fn lower_end(&mut self, id: InstrId, saved: RegOperand) {
        let (instr, masks) = (self.function.instr(id), self.masks);
        // The exec mask is restored at the start of a block, or else by a terminator, so that spill code
        // around it runs with the right lanes.
        let (opcode, place) = match self.is_defined_above(instr, saved.reg) {
            Ok(true) => {
                let below = std::iter::successors(instr.next(), |instr| instr.next());
                _ = self.split_budget.spend(below.filter(|instr| !instr.is_debug()).count());
                let may_kill = self.killing_blocks.contains(&instr.block_id());
                if let Some(bottom) = split_after(self.function, id)
                    && may_kill
                {
                    self.killing_blocks.insert(bottom);
                }
                (masks.or_term, Place::Before(id))
            }
            Ok(false) => (masks.or, Place::Start(instr.block_id())),
            Err(OutOfSteps) => (masks.or, Place::Before(id)),
        };
        let end = self.emit(id, place, opcode, masks.exec, &[Operand::use_of(masks.exec), saved.into()]);
        self.ends.push(end);
    }
}
