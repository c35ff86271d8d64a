//! GCNHazardRecognizer: the wait states that hardware before gfx10 needs between certain instructions. A
//! later pass would fill them with `S_NOP`, so the scheduler looks for useful work first.

use std::collections::VecDeque;

use rllc_mir::facts::OperandName;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, InstrId, MachineFunction, Operand, Reg};
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::amdgpu::limits::generation;
use rllc_targets::{features, opcodes, operand_names, registers};

use crate::transform::sched::HazardRecognizer;

features!(amdgpu: GFX940_INSTS, XNACK, NO_DATA_DEP_HAZARD);
opcodes!(amdgpu: V_DIV_FMAS_F32_e64, V_DIV_FMAS_F64_e64, V_READLANE_B32, V_WRITELANE_B32, V_READFIRSTLANE_B32);
opcodes!(amdgpu: S_NOP, S_SENDMSG, S_SENDMSGHALT, S_TTRACEDATA, DS_WRITE_ADDTID_B32, DS_READ_ADDTID_B32);
registers!(amdgpu: EXEC, VCC, M0);
operand_names!(amdgpu: SRC0, SRC1, VDATA, SOFFSET, GDS, SIMM16, DST_SEL, VDST);

/// No hazard here lasts longer.
const MAX_WAIT_STATES: usize = 5;
const VMEM: u64 = BUFFER | IMAGE | FLAT;
/// The `dst_sel` that writes all of a register.
const WHOLE_DWORD: i64 = 6;

pub(super) struct GCNHazardRecognizer {
    generation: u32,
    is_interlocked: bool,
    is_gfx940: bool,
    /// Whether XNACK is on, so that a page fault may replay a soft clause of memory instructions.
    may_replay: bool,
    issuing: Option<InstrId>,
    /// What issued in each earlier cycle, from the latest.
    history: VecDeque<Option<InstrId>>,
}

fn named(instr: Instr<'_>, name: OperandName) -> Option<&Operand> {
    instr.operand(instr.facts().named_operand(instr.opcode(), name)?)
}

fn is_vector_register(instr: Instr<'_>, reg: Reg) -> bool {
    reg.phys().is_some_and(|reg| matches!(instr.facts().reg_name(reg).get(..4), Some("vgpr" | "agpr")))
}

/// The register of a store of more than two dwords, which the store goes on reading after it issues.
fn wide_store_data(instr: Instr<'_>) -> Option<Reg> {
    let has_offset_register = named(instr, SOFFSET).is_some_and(|offset| offset.reg().is_some());
    let data = named(instr, VDATA)
        .filter(|_| instr.may_store() && is(instr, BUFFER | FLAT) && !has_offset_register)?
        .reg()?;
    let class = instr.facts().minimal_class(data.phys()?)?;
    (instr.subtarget().class_size_bits(class) > 64).then_some(data)
}

/// The number of the hardware register that an `S_GETREG` or `S_SETREG` names.
fn hardware_register(instr: Instr<'_>, mnemonic: &str) -> Option<i64> {
    Some(named(instr, SIMM16).filter(|_| instr.name().starts_with(mnemonic))?.imm()? & 0x3f)
}

impl GCNHazardRecognizer {
    pub fn new(function: &MachineFunction) -> Self {
        let subtarget = function.subtarget();
        Self {
            generation: generation(subtarget),
            is_interlocked: subtarget.has(NO_DATA_DEP_HAZARD),
            is_gfx940: subtarget.has(GFX940_INSTS),
            may_replay: subtarget.has(XNACK),
            issuing: None,
            history: VecDeque::new(),
        }
    }

    /// Whether an instruction that `causes` a hazard is fewer than `states` wait states before `instr`.
    fn within(&self, states: usize, instr: Instr<'_>, causes: impl Fn(Instr<'_>) -> bool) -> bool {
        let earlier = self.history.iter().map(|id| id.map(|id| instr.function().instr(id)));
        earlier.filter(|it| !it.is_some_and(Instr::is_inline_asm)).take(states).flatten().any(causes)
    }

    fn written_within(
        &self,
        states: usize,
        instr: Instr<'_>,
        by_kinds: u64,
        reg: impl Into<Reg> + Copy,
    ) -> bool {
        self.within(states, instr, |earlier| is(earlier, by_kinds) && earlier.modifies_reg(reg))
    }

    /// A soft clause that is replayed must find its inputs unchanged, and must not repeat a store.
    fn has_soft_clause_hazard(&self, instr: Instr<'_>, kinds: u64) -> bool {
        let earlier = self.history.iter().map_while(|id| id.map(|id| instr.function().instr(id)));
        let clause = earlier.take_while(|&earlier| is(earlier, kinds));
        let members = clause.clone().chain([instr]);
        let overwrites_input = || {
            members
                .clone()
                .flat_map(Instr::defs)
                .any(|def| members.clone().any(|member| member.reads_reg(def.reg)))
        };
        self.may_replay
            && clause.flat_map(Instr::defs).next().is_some()
            && (instr.may_store() || overwrites_input())
    }

    fn has_smem_hazard(&self, instr: Instr<'_>) -> bool {
        let writers = if instr.name().starts_with("S_BUFFER_") { VALU | SALU } else { VALU };
        self.has_soft_clause_hazard(instr, SMRD)
            || self.generation == 6
                && instr.uses().any(|used| self.written_within(4, instr, writers, used.reg))
    }

    fn has_vmem_hazard(&self, instr: Instr<'_>) -> bool {
        let mut scalars = instr.uses().filter(|used| !is_vector_register(instr, used.reg));
        self.generation >= 8
            && (self.has_soft_clause_hazard(instr, VMEM)
                || scalars.any(|used| self.written_within(5, instr, VALU, used.reg)))
    }

    fn overwrites_store_data(&self, instr: Instr<'_>) -> bool {
        let is_overwritten = |data: Reg| instr.defs().any(|def| instr.function().regs_overlap(def.reg, data));
        let states = if self.is_gfx940 { 2 } else { 1 };
        self.generation > 6
            && self.within(states, instr, |store| wide_store_data(store).is_some_and(is_overwritten))
    }

    fn has_valu_hazard(&self, instr: Instr<'_>) -> bool {
        let after_vector_write = |states: usize, reg: Reg| self.written_within(states, instr, VALU, reg);
        let is_just_written =
            |reg: Reg| is_vector_register(instr, reg) && self.within(2, instr, |it| it.modifies_reg(reg));
        let lane = || named(instr, SRC1).and_then(Operand::reg);
        self.overwrites_store_data(instr)
            || is(instr, DPP)
                && (after_vector_write(5, EXEC.into()) || instr.uses().any(|it| is_just_written(it.reg)))
            || matches!(instr.opcode(), V_DIV_FMAS_F32_e64 | V_DIV_FMAS_F64_e64)
                && after_vector_write(4, VCC.into())
            || matches!(instr.opcode(), V_READLANE_B32 | V_WRITELANE_B32)
                && lane().is_some_and(|it| after_vector_write(4, it))
            || self.is_gfx940 && self.has_forwarding_hazard(instr)
    }

    /// From gfx940 on, some VALU results are not forwarded.
    fn has_forwarding_hazard(&self, instr: Instr<'_>) -> bool {
        let after_vector_write = |states: usize, reg: Reg| self.written_within(states, instr, VALU, reg);
        let is_slow = |earlier: Instr<'_>| {
            let writes_part = named(earlier, DST_SEL).is_some_and(|part| part.imm() != Some(WHOLE_DWORD));
            let result = named(earlier, VDST).and_then(Operand::reg);
            (is(earlier, TRANS) && !is(instr, TRANS) || is(earlier, SDWA) && writes_part)
                && result.is_some_and(|reg| instr.reads_reg(reg))
        };
        let inputs = instr
            .uses()
            .filter(|used| !used.is_implicit() || instr.function().regs_overlap(used.reg, VCC.into()));
        let reads_lane = matches!(instr.opcode(), V_READLANE_B32 | V_READFIRSTLANE_B32);
        self.within(1, instr, is_slow)
            || inputs
                .filter(|used| !is_vector_register(instr, used.reg))
                .any(|used| after_vector_write(2, used.reg))
            || reads_lane
                && named(instr, SRC0).and_then(Operand::reg).is_some_and(|reg| after_vector_write(1, reg))
            || (reads_lane || instr.opcode() == V_WRITELANE_B32) && after_vector_write(4, EXEC.into())
    }

    fn has_setreg_hazard(&self, instr: Instr<'_>) -> bool {
        let waits = |states: usize, mnemonic: &str| {
            let number = hardware_register(instr, mnemonic);
            number.is_some()
                && self.within(states, instr, |earlier| hardware_register(earlier, "S_SETREG") == number)
        };
        waits(2, "S_GETREG") || waits(if self.generation <= 7 { 1 } else { 2 }, "S_SETREG")
    }

    fn has_m0_hazard(&self, instr: Instr<'_>) -> bool {
        let indexes = is(instr, VINTRP)
            || instr.name().starts_with("S_MOVREL")
            || matches!(instr.opcode(), DS_WRITE_ADDTID_B32 | DS_READ_ADDTID_B32)
            || is(instr, VALU) && is(instr, BUFFER | FLAT);
        let sends = matches!(instr.opcode(), S_SENDMSG | S_SENDMSGHALT | S_TTRACEDATA)
            || is(instr, DS)
                && named(instr, GDS).is_none_or(|gds| gds.imm() != Some(0))
                && instr.reads_reg(M0);
        (self.generation == 9 && indexes || self.generation >= 8 && sends)
            && self.written_within(1, instr, SALU, M0)
    }
}

impl HazardRecognizer for GCNHazardRecognizer {
    fn reset(&mut self) {
        self.issuing = None;
        self.history.clear();
    }

    fn has_hazard(&self, _model: &SchedModel, instr: Instr<'_>) -> bool {
        if is(instr, SMRD) {
            return self.has_smem_hazard(instr);
        }
        !self.is_interlocked
            && (is(instr, VMEM) && self.has_vmem_hazard(instr)
                || is(instr, VALU) && self.has_valu_hazard(instr)
                || instr.is_inline_asm() && self.overwrites_store_data(instr)
                || self.has_setreg_hazard(instr)
                || self.has_m0_hazard(instr))
    }

    fn emit_instruction(&mut self, _model: &SchedModel, instr: Instr<'_>) {
        self.issuing = Some(instr.id());
    }

    fn advance_cycle(&mut self, function: &MachineFunction) {
        let Some(head) = self.issuing.take().map(|id| function.instr(id)) else {
            self.history.push_front(None);
            return self.history.truncate(MAX_WAIT_STATES);
        };
        for instr in head.bundle().filter(|instr| !instr.is_bundle() && !instr.is_meta()) {
            let idle = if instr.opcode() == S_NOP { instr.imm(0).unwrap_or(0) } else { 0 };
            self.history.push_front(Some(instr.id()));
            for _ in 0..idle.min(MAX_WAIT_STATES as i64) {
                self.history.push_front(None);
            }
        }
        self.history.truncate(MAX_WAIT_STATES);
    }
}
