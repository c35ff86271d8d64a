//! `-sink-insts-to-avoid-spills`: repeats invariant instructions in the blocks of a cycle that use them,
//! so that their results need not stay in registers throughout.

use rllc_mir::analysis::CycleId;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{
    BlockId, Instr, InstrId, MachineFunction, MemOperand, MemPointer, NewInstr, Reg, RegOperand, VReg,
};
use rustc_hash::FxHashMap;

use super::legality::{check_effects, clobbered_live_in, reads_changing_memory};
use super::{Sinker, pressure};
use crate::analysis::constant_regs::ConstantRegs;
use crate::utils::debug_values::point_at;

/// Each stage runs only if the one before left some preheader short of registers.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Copies,
    LowLatency,
    Everything,
}

impl Stage {
    fn takes(self, instr: Instr<'_>, model: &SchedModel) -> bool {
        match self {
            Self::Copies => instr.is_copy(),
            Self::LowLatency => instr.function().target().has_low_latency(instr, 0, model),
            Self::Everything => true,
        }
    }
}

impl Sinker<'_, '_> {
    pub(super) fn sink_into_cycles(&mut self, function: &mut MachineFunction) {
        let cycles = self.cfg.cycles(function);
        let outermost = cycles.iter().filter(|&cycle| cycles.parent(cycle).is_none());
        let entered = outermost.filter_map(|cycle| Some((cycle, cycles.predecessor(function, cycle)?)));
        let preheaders: Vec<_> =
            entered.filter(|&(_, block)| function.block(block).successors().len() == 1).collect();
        let model = SchedModel::of(function.subtarget());
        for stage in [Stage::Copies, Stage::LowLatency, Stage::Everything] {
            let mut is_crowded = false;
            for &(cycle, preheader) in &preheaders {
                let limit = if stage == Stage::Copies { self.settings.cycle_limit } else { usize::MAX };
                let candidates = function
                    .block(preheader)
                    .bundles()
                    .rev()
                    .filter_map(|instr| Some((instr, invariant_result(instr, &self.constants)?)));
                let chosen = candidates.take(limit).filter(|&(instr, _)| stage.takes(instr, &model));
                for (id, result) in chosen.map(|(instr, result)| (instr.id(), result)).collect::<Vec<_>>() {
                    self.repeat_in_cycle(function, id, result, cycle);
                }
                let peaks = pressure::measure(function.block(preheader));
                is_crowded |= peaks
                    .iter()
                    .enumerate()
                    .any(|(set, &peak)| peak >= function.target().pressure_set_limit(function, set));
            }
            if !is_crowded {
                break;
            }
        }
    }

    fn repeat_in_cycle(&mut self, function: &mut MachineFunction, id: InstrId, result: VReg, cycle: CycleId) {
        let users: Vec<_> = function.uses_of(result).map(|used| (used.instr.id(), used.index)).collect();
        let mut repeats: FxHashMap<BlockId, VReg> = FxHashMap::default();
        for (user, index) in users {
            let (instr, block) = (function.instr(id), function.instr(user).block());
            if !self.cfg.cycles(function).contains(cycle, block.id())
                || !self.can_precede(instr, function.instr(user))
            {
                continue;
            }
            let block = block.id();
            let repeat =
                *repeats.entry(block).or_insert_with(|| self.repeat_at_top(function, id, result, block));
            function.set_reg(user, index, repeat);
        }
        if function.uses_of(result).next().is_some() {
            return;
        }
        let readers =
            function.all_uses_of(result).map(|used| (used.instr.id(), used.index, used.operand.sub_reg));
        for (reader, index, part) in readers.collect::<Vec<_>>() {
            let repeat = repeats.get(&function.instr(reader).block_id());
            point_at(function, reader, index, repeat.map_or(Reg::NONE, |&reg| reg.into()), part);
        }
        function.erase(id);
    }

    /// Whether a repeat of `instr` at the top of the user's block would come before the user, and do no harm.
    fn can_precede(&mut self, instr: Instr<'_>, user: Instr<'_>) -> bool {
        let block = user.block();
        self.heads.first_after(block).is_some_and(|first| !user.comes_before(first))
            && instr.opaque_before_block(block.id()).is_none()
            && clobbered_live_in(instr, block).is_none()
            && self
                .heads
                .conflict(block, instr, |index, reg| self.constants.is_harmless_use(instr, index, reg))
                .is_none()
    }

    fn repeat_at_top(
        &mut self,
        function: &mut MachineFunction,
        id: InstrId,
        result: VReg,
        block: BlockId,
    ) -> VReg {
        let instr = function.instr(id);
        self.decisions.repeated(instr, block);
        self.stale_kills.add_inputs(instr);
        let place = function.block(block).before(self.heads.first_after(function.block(block)));
        let new = function.insert(place, NewInstr::copy_of(instr).debug_location(None));
        let repeat = function.new_vreg_like(result);
        function.set_reg(new, 0, repeat);
        repeat
    }
}

/// The one result of an instruction of a preheader that computes the same in every iteration.
fn invariant_result(instr: Instr<'_>, constants: &ConstantRegs) -> Option<VReg> {
    let result = instr.first_result()?;
    let is_table = |access: &MemOperand| matches!(access.pointer, MemPointer::Got | MemPointer::ConstantPool);
    let is_harmless = |(index, operand): (usize, RegOperand)| match operand.reg.phys() {
        Some(reg) if operand.is_use() => {
            constants.is_harmless_use(instr, index, reg)
                || instr.function().target().is_caller_preserved(instr.function(), reg)
        }
        Some(_) => operand.is_dead(),
        None => operand.is_use() || index == 0,
    };
    let is_invariant = check_effects(instr).is_ok()
        && !instr.is_meta()
        && !instr.heads_bundle()
        && (!instr.may_load() || !reads_changing_memory(instr) && instr.mem_operands().iter().any(is_table))
        && instr.reg_operands().all(is_harmless);
    is_invariant.then_some(result)
}
