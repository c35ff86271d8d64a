//! What may move on AMDGPU, where the exec mask says which lanes of a wave an instruction runs for.

use rllc_mir::facts::generic;
use rllc_mir::{
    ExecChange, Instr, MachineFunction, MemFlags, MotionHooks, NewInstr, PhysReg, RegFlags, RegOperand, VReg,
};

use super::kinds::{self, SALU, SDWA, SMRD, SPILL, VALU, VOP1_OR_2, VOP3, is_scalar_class};
use super::{Amdgpu, exec_mask};

opcodes!(amdgpu: ATOMIC_FENCE, SI_IF, SI_ELSE, SI_LOOP, SI_IF_BREAK, V_READFIRSTLANE_B32, WWM_COPY);
opcodes!(amdgpu: SI_SPILL_S32_TO_VGPR, SI_RESTORE_S32_FROM_VGPR);
opcodes!(amdgpu: SI_SPILL_WWM_V32_SAVE, SI_SPILL_WWM_V32_RESTORE, SI_SPILL_WWM_AV32_SAVE, SI_SPILL_WWM_AV32_RESTORE);
opcodes!(amdgpu: S_MOV_B32_term, S_MOV_B64_term);
registers!(amdgpu: EXEC, M0, SGPR32);

/// `WWM_REG`, among the flags of a virtual register.
const WWM_REG: u8 = 1;

impl MotionHooks for Amdgpu {
    fn stack_pointer(&self) -> PhysReg {
        SGPR32
    }

    /// The opcode's own implicit uses, `$exec` and `$mode`, are no obstacle.
    fn can_rematerialize(&self, instr: Instr<'_>) -> Option<bool> {
        let accesses = instr.mem_operands();
        let loads_constant = kinds::is(instr, SMRD)
            && !accesses.is_empty()
            && accesses.iter().all(|access| access.flags.contains(MemFlags::LOAD | MemFlags::INVARIANT));
        let implicit = instr.operands().iter().filter(|operand| operand.is_implicit()).count();
        let is_plain = implicit == instr.facts().implicit_uses(instr.opcode()).len()
            && !instr.defs().any(|def| def.is_implicit())
            && !instr.may_raise_fp_exception();
        (is_plain && (kinds::is(instr, VOP1_OR_2 | VOP3 | SDWA | SALU) || loads_constant)).then_some(true)
    }

    fn is_reserved_temporary(&self, reg: PhysReg) -> bool {
        reg == M0
    }

    fn is_fence(&self, instr: Instr<'_>) -> bool {
        instr.namesake() == ATOMIC_FENCE
    }

    /// A VALU instruction's use of `$exec` only says which lanes of a VGPR are written. It cannot be ignored
    /// if the instruction also has an SGPR result that depends on it.
    fn is_ignorable_use(&self, instr: Instr<'_>, index: usize) -> bool {
        instr.operand(index).is_some_and(|used| used.is_implicit() && used.reg() == Some(EXEC.into()))
            && kinds::is(instr, VALU)
            && instr.namesake() != V_READFIRSTLANE_B32
            && exec_mask::hides_inactive_lanes(instr)
    }

    fn has_exec_mask(&self) -> bool {
        true
    }

    fn exec_change(&self, instr: Instr<'_>) -> Option<ExecChange> {
        exec_mask::change(instr)
    }

    fn saved_exec_mask<'f>(&self, restore: Instr<'f>) -> Option<Instr<'f>> {
        exec_mask::save_of(restore)
    }

    fn writes_lane_mask(&self, instr: Instr<'_>) -> bool {
        exec_mask::lane_masks(instr).next().is_some()
    }

    fn is_block_prologue(&self, instr: Instr<'_>) -> bool {
        match instr.namesake() {
            SI_SPILL_S32_TO_VGPR | SI_RESTORE_S32_FROM_VGPR => true,
            SI_SPILL_WWM_V32_SAVE | SI_SPILL_WWM_V32_RESTORE => true,
            SI_SPILL_WWM_AV32_SAVE | SI_SPILL_WWM_AV32_RESTORE => true,
            generic::IMPLICIT_DEF if defines_wwm_register(instr) => true,
            generic::COPY => false,
            _ => {
                kinds::is(instr, SPILL) && kinds::is(instr, SALU)
                    || !instr.is_terminator() && instr.modifies_reg(EXEC)
            }
        }
    }

    fn terminator_copy(
        &self,
        function: &MachineFunction,
        result: VReg,
        source: RegOperand,
    ) -> Option<NewInstr> {
        let class = function.class_of(result).filter(|&class| is_scalar_class(function.facts(), class))?;
        let opcode = match function.subtarget().class_size_bits(class) {
            32 => S_MOV_B32_term,
            64 => S_MOV_B64_term,
            _ => return None,
        };
        Some(
            NewInstr::new(opcode)
                .def(result)
                .operand(source)
                .operand(RegOperand::new(EXEC, RegFlags::IMPLICIT)),
        )
    }

    fn delays_last_phi_copy(&self) -> bool {
        true
    }

    fn is_divergent_branch(&self, instr: Instr<'_>) -> bool {
        matches!(instr.namesake(), SI_IF | SI_ELSE | SI_LOOP)
    }

    fn needs_uniform_value(&self, instr: Instr<'_>, reg: VReg) -> bool {
        // The SGPR operands of `SI_IF_BREAK` are lane masks, with a bit for each lane.
        instr.opcode() != SI_IF_BREAK
            && instr.function().class_of(reg).is_some_and(|class| is_scalar_class(instr.facts(), class))
    }

    fn moved_operand(&self, instr: Instr<'_>) -> Option<usize> {
        (instr.opcode() == WWM_COPY && instr.reg(1).is_some()).then_some(1)
    }
}

fn defines_wwm_register(instr: Instr<'_>) -> bool {
    let flags = |reg| instr.function().vreg(reg).flags;
    instr.reg(0).and_then(|reg| reg.virt()).is_some_and(|reg| flags(reg) & WWM_REG != 0)
}
