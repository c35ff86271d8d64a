//! AMDGPU's spills, and the instructions that its structured control flow is lowered to.

use rllc_mir::{ExecChange, Form, Instr, Operand, PhysReg, Reg, Transfer, ValueHooks};

use super::Amdgpu;
use super::exec_mask::{self, is_exec};
use super::kinds::{self, DPP, SPILL};

opcodes!(amdgpu: S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ, SI_WATERFALL_LOOP, V_READFIRSTLANE_B32, WWM_COPY);
opcodes!(amdgpu: S_OR_B32, S_OR_B64, S_OR_B32_term, S_OR_B64_term, S_OR_SAVEEXEC_B32, S_OR_SAVEEXEC_B64);
opcodes!(amdgpu: S_XOR_B32, S_XOR_B64, S_XOR_B32_term, S_XOR_B64_term, S_ANDN2_SAVEEXEC_B32, S_ANDN2_SAVEEXEC_B64);
opcodes!(amdgpu: S_MOV_B32, S_MOV_B64, S_MOV_B32_term, S_MOV_B64_term);
opcodes!(amdgpu: SI_SPILL_WWM_V32_SAVE, SI_SPILL_WWM_V32_RESTORE, SI_SPILL_WWM_AV32_SAVE, SI_SPILL_WWM_AV32_RESTORE);
opcodes!(amdgpu: S_XOR_SAVEEXEC_B32, S_XOR_SAVEEXEC_B64, S_AND_SAVEEXEC_B32, S_AND_SAVEEXEC_B64);
opcodes!(amdgpu: ENTER_STRICT_WWM, EXIT_STRICT_WWM);
registers!(amdgpu: EXEC);

impl ValueHooks for Amdgpu {
    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        (kinds::is(instr, SPILL) && instr.may_load_or_store()).then_some(Transfer::of(0))
    }

    fn copied_operand(&self, form: &Form<'_>) -> Option<usize> {
        matches!(form.opcode, S_MOV_B32 | S_MOV_B64 | S_MOV_B32_term | S_MOV_B64_term).then_some(1)
    }

    fn structured_exec_change(&self, instr: Instr<'_>) -> Option<ExecChange> {
        let change = exec_mask::change(instr)?;
        // `SI_IF` becomes a copy of the mask that claims to define it, so that nothing moves across.
        if instr.is_copy() && !is_exec(instr, 0) {
            return None;
        }
        if instr.explicit_operands().iter().any(|operand| operand.imm().is_some()) {
            return Some(change);
        }
        if bounds_waterfall_loop(instr) {
            return Some(ExecChange::Reconverges);
        }
        let takes_lanes_off = match instr.opcode() {
            S_OR_B32 | S_OR_B64 | S_OR_B32_term | S_OR_B64_term if is_exec(instr, 1) || is_exec(instr, 2) => {
                return Some(ExecChange::Reconverges);
            }
            S_OR_SAVEEXEC_B32 | S_OR_SAVEEXEC_B64 => return Some(ExecChange::Reconverges),
            S_XOR_B32 | S_XOR_B64 | S_XOR_B32_term | S_XOR_B64_term => is_exec(instr, 1) || is_exec(instr, 2),
            S_MOV_B32 | S_MOV_B64 | S_MOV_B32_term | S_MOV_B64_term => true,
            S_ANDN2_SAVEEXEC_B32 | S_ANDN2_SAVEEXEC_B64 => true,
            _ => change == ExecChange::Narrows,
        };
        let tests_mask = |branch: Instr<'_>| {
            matches!(branch.opcode(), S_CBRANCH_EXECZ | S_CBRANCH_EXECNZ | SI_WATERFALL_LOOP)
        };
        Some(if takes_lanes_off && instr.block().terminators().any(tests_mask) {
            ExecChange::Diverges
        } else {
            change
        })
    }

    fn exec_mask_saved_in(&self, instr: Instr<'_>) -> Option<Reg> {
        let saves = matches!(
            instr.opcode(),
            S_OR_SAVEEXEC_B32
                | S_OR_SAVEEXEC_B64
                | S_XOR_SAVEEXEC_B32
                | S_XOR_SAVEEXEC_B64
                | S_AND_SAVEEXEC_B32
                | S_AND_SAVEEXEC_B64
                | ENTER_STRICT_WWM
        );
        instr.whole_reg(0).filter(|_| saves)
    }

    fn restored_exec_mask(&self, instr: Instr<'_>) -> Option<Reg> {
        let is_move = instr.is_copy()
            || instr.opcode() == EXIT_STRICT_WWM
            || self.copied_operand(&Form::of(instr)).is_some();
        instr.whole_reg(1).filter(|_| is_move && is_exec(instr, 0))
    }

    fn exec_mask(&self) -> Option<PhysReg> {
        Some(EXEC)
    }

    fn reads_inactive_lanes(&self, instr: Instr<'_>) -> bool {
        match instr.namesake() {
            WWM_COPY | SI_SPILL_WWM_V32_SAVE | SI_SPILL_WWM_AV32_SAVE => true,
            SI_SPILL_WWM_V32_RESTORE | SI_SPILL_WWM_AV32_RESTORE => true,
            V_READFIRSTLANE_B32 if instr.opcode() == V_READFIRSTLANE_B32 => false,
            _ => kinds::is(instr, DPP) || instr.is_convergent() && !instr.is_call() && !instr.is_return(),
        }
    }
}

/// Each lane runs the body of a waterfall loop once, and all come back after it. So the instruction that picks the
/// lanes for an iteration, and the one that restores the mask, each give the lanes whose path leads there.
fn bounds_waterfall_loop(instr: Instr<'_>) -> bool {
    let (block, function) = (instr.block(), instr.function());
    let mut branches = block.predecessors().iter().flat_map(|&from| function.block(from).terminators());
    let Some(latch) = branches.find(|branch| branch.opcode() == SI_WATERFALL_LOOP) else { return false };
    let is_header = latch.operand(0).and_then(Operand::block) == Some(block.id());
    let has_role = match instr.opcode() {
        S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => is_header,
        S_MOV_B32 | S_MOV_B64 => !is_header,
        _ => false,
    };
    has_role && block.instrs().find(|&other| exec_mask::change(other).is_some()) == Some(instr)
}
