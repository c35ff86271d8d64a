//! Which instructions change the exec mask, and which results depend on it.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{ExecChange, Instr, OperandRef, RegOperand};

use super::kinds::{self, VALU, is_scalar_class};
use super::operands::named;

opcodes!(amdgpu: SI_IF, SI_ELSE, SI_LOOP, SI_END_CF, SI_IF_BREAK);
opcodes!(amdgpu: SI_KILL_I1_TERMINATOR, SI_KILL_F32_COND_IMM_TERMINATOR, SI_DEMOTE_I1);
opcodes!(amdgpu: SI_KILL_I1_PSEUDO, SI_KILL_F32_COND_IMM_PSEUDO);
opcodes!(amdgpu: S_AND_B32, S_AND_B64, S_AND_B32_term, S_AND_B64_term);
opcodes!(amdgpu: S_ANDN2_B32, S_ANDN2_B64, S_ANDN2_B32_term, S_ANDN2_B64_term);
opcodes!(amdgpu: S_AND_SAVEEXEC_B32, S_AND_SAVEEXEC_B64, S_AND_SAVEEXEC_B32_term, S_AND_SAVEEXEC_B64_term);
opcodes!(amdgpu: S_MOV_B32, S_MOV_B64, S_MOV_B32_term, S_MOV_B64_term);
registers!(amdgpu: EXEC, EXEC_LO);
operand_names!(amdgpu: SRC2);

/// How many uses of a carry, and of the values made from it, are looked at.
const MAX_CARRY_USES: usize = 64;

pub(super) fn is_exec(instr: Instr<'_>, index: usize) -> bool {
    instr.reg(index).is_some_and(|reg| reg == EXEC || reg == EXEC_LO)
}

pub(super) fn change(instr: Instr<'_>) -> Option<ExecChange> {
    if !instr.defs().any(|def| instr.function().regs_overlap(def.reg, EXEC.into())) {
        return None;
    }
    Some(match instr.opcode() {
        SI_IF | SI_ELSE | SI_LOOP => ExecChange::Diverges,
        SI_END_CF => ExecChange::Reconverges,
        SI_KILL_I1_TERMINATOR | SI_KILL_F32_COND_IMM_TERMINATOR | SI_DEMOTE_I1 => ExecChange::Narrows,
        SI_KILL_I1_PSEUDO | SI_KILL_F32_COND_IMM_PSEUDO => ExecChange::Narrows,
        S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => ExecChange::Narrows,
        S_AND_SAVEEXEC_B32_term | S_AND_SAVEEXEC_B64_term => ExecChange::Narrows,
        S_AND_B32 | S_AND_B64 | S_AND_B32_term | S_AND_B64_term if is_exec(instr, 1) || is_exec(instr, 2) => {
            ExecChange::Narrows
        }
        S_ANDN2_B32 | S_ANDN2_B64 | S_ANDN2_B32_term | S_ANDN2_B64_term if is_exec(instr, 1) => {
            ExecChange::Narrows
        }
        _ if instr.has(OpcodeFlags::COMPARE) && kinds::is(instr, VALU) => ExecChange::Narrows,
        _ => ExecChange::Sets,
    })
}

/// For `$exec = S_MOV_B64 %saved`, the `%saved = S_MOV_B64 $exec` above it, as around a waterfall loop.
pub(super) fn save_of(restore: Instr<'_>) -> Option<Instr<'_>> {
    let is_move = |instr: Instr<'_>| {
        instr.is_copy() || matches!(instr.opcode(), S_MOV_B32 | S_MOV_B64 | S_MOV_B32_term | S_MOV_B64_term)
    };
    let save = restore.function().def_of(restore.whole_reg(1)?.virt()?)?;
    let is_pair = is_move(restore) && is_move(save) && is_exec(restore, 0) && save.reg(1) == restore.reg(0);
    (is_pair && save.whole_reg(0).is_some()).then_some(save)
}

/// The SGPR results of a VALU instruction that have a use, such as a comparison's result or a carry-out.
pub(super) fn lane_masks(instr: Instr<'_>) -> impl Iterator<Item = RegOperand> {
    let function = instr.function();
    let is_masked = kinds::is(instr, VALU) && instr.reads_reg(EXEC);
    instr.defs().filter(move |def| {
        let is_read = || def.reg.virt().map_or(!def.is_dead(), |reg| function.uses_of(reg).next().is_some());
        is_masked
            && function.reg_class(def.reg).is_some_and(|class| is_scalar_class(function.facts(), class))
            && is_read()
    })
}

/// Whether no use of a VALU instruction's results can tell which lanes were inactive when it ran.
pub(super) fn hides_inactive_lanes(instr: Instr<'_>) -> bool {
    let function = instr.function();
    if instr.has(OpcodeFlags::COMPARE) {
        let result = instr.first_result();
        return result.is_some_and(|result| function.uses_of(result).all(|used| is_masked(used.instr)));
    }
    let mut pending = Vec::from_iter(lane_masks(instr));
    let mut budget = MAX_CARRY_USES;
    while let Some(carry) = pending.pop() {
        let Some(carry) = carry.reg.virt() else { return false };
        for used in function.uses_of(carry) {
            let Some(left) = budget.checked_sub(1) else { return false };
            budget = left;
            if used.instr.is_copy() {
                pending.extend(used.instr.defs());
            } else if !is_masked(used.instr) && !reads_own_bit(used) {
                return false;
            }
        }
    }
    true
}

/// Whether a SALU instruction ANDs its input with the exec mask.
fn is_masked(user: Instr<'_>) -> bool {
    match user.opcode() {
        S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => true,
        S_AND_B32 | S_AND_B64 => user.uses().any(|operand| operand.reg == EXEC),
        _ => false,
    }
}

/// Whether each active lane reads only its own bit, as of a carry-in or of a select's condition.
fn reads_own_bit(used: OperandRef<'_>) -> bool {
    let takes_only_scalars =
        used.instr.operand_class(used.index).is_some_and(|class| is_scalar_class(used.instr.facts(), class));
    let is_third_source = named(used.instr, SRC2).is_some_and(|(index, _)| index == used.index);
    kinds::is(used.instr, VALU) && is_third_source && takes_only_scalars
        || matches!(used.instr.opcode(), SI_IF | SI_IF_BREAK) && used.index == 1
}
