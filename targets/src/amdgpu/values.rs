//! AMDGPU's spills, and the instructions that its structured control flow is lowered to.

use rllc_mir::{Block, BlockId, ExecChange, Form, Instr, PhysReg, Reg, Transfer, ValueHooks};

use super::Amdgpu;
use super::exec_mask::{self, is_exec};
use super::kinds::{self, DPP, SPILL};

opcodes!(amdgpu: S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ, SI_WATERFALL_LOOP, V_READFIRSTLANE_B32, WWM_COPY);
opcodes!(amdgpu: S_OR_B32, S_OR_B64, S_OR_B32_term, S_OR_B64_term, S_OR_SAVEEXEC_B32, S_OR_SAVEEXEC_B64);
opcodes!(amdgpu: S_XOR_B32, S_XOR_B64, S_XOR_B32_term, S_XOR_B64_term, S_ANDN2_SAVEEXEC_B32, S_ANDN2_SAVEEXEC_B64);
opcodes!(amdgpu: S_MOV_B32, S_MOV_B64, S_MOV_B32_term, S_MOV_B64_term);
opcodes!(amdgpu: SI_SPILL_WWM_V32_SAVE, SI_SPILL_WWM_V32_RESTORE, SI_SPILL_WWM_AV32_SAVE, SI_SPILL_WWM_AV32_RESTORE);
opcodes!(amdgpu: S_XOR_SAVEEXEC_B32, S_XOR_SAVEEXEC_B64, S_AND_SAVEEXEC_B32, S_AND_SAVEEXEC_B64);
opcodes!(amdgpu: S_AND_B32, S_AND_B64, ENTER_STRICT_WWM, EXIT_STRICT_WWM);
registers!(amdgpu: EXEC);

impl ValueHooks for Amdgpu {
    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        (kinds::is(instr, SPILL) && instr.may_load_or_store()).then_some(Transfer::of(0))
    }

    fn copied_operand(&self, form: &Form<'_>) -> Option<usize> {
        matches!(form.opcode, S_MOV_B32 | S_MOV_B64 | S_MOV_B32_term | S_MOV_B64_term).then_some(1)
    }

    /// `SI_ELSE` becomes an `S_OR_SAVEEXEC` and an AND of its result with the mask, which has only gained lanes.
    fn unchanged_operand(&self, instr: Instr<'_>) -> Option<usize> {
        if !matches!(instr.opcode(), S_AND_B32 | S_AND_B64) || !is_exec(instr, 1) {
            return None;
        }
        let saved = instr.whole_reg(2)?;
        let mut above = std::iter::successors(instr.prev(), |other| other.prev());
        let last = above.find(|other| other.modifies_reg(EXEC) || other.modifies_reg(saved))?;
        (matches!(last.opcode(), S_OR_SAVEEXEC_B32 | S_OR_SAVEEXEC_B64) && last.whole_reg(0) == Some(saved))
            .then_some(2)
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
    let first_change =
        |block: BlockId| function.block(block).instrs().find(|&other| exec_mask::change(other).is_some());
    // The latch turns off the lanes that the header has picked.
    let header_of = |latch: Block<'_>| {
        let last = latch.instrs().rfind(|&other| exec_mask::change(other).is_some())?;
        let is_xor = matches!(last.opcode(), S_XOR_B32 | S_XOR_B64 | S_XOR_B32_term | S_XOR_B64_term);
        let picks = |pick: Instr<'_>| {
            matches!(pick.opcode(), S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64)
                && pick.reg(0).is_some_and(|saved| last.reads_reg(saved))
        };
        latch.successors().iter().copied().find(|&next| is_xor && first_change(next).is_some_and(picks))
    };
    let is_pick = match instr.opcode() {
        S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => true,
        S_MOV_B32 | S_MOV_B64 => false,
        _ => return false,
    };
    let mut headers = block.predecessors().iter().filter_map(|&from| header_of(function.block(from)));
    first_change(block.id()) == Some(instr) && headers.any(|header| (header == block.id()) == is_pick)
}
