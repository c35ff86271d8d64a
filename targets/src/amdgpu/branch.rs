//! AMDGPU's scalar branches.

use rllc_mir::{Block, BlockId, Branch, BranchHooks, Condition, Instr, Opcode, RegFlags, UnknownBranch};

use super::Amdgpu;
use crate::common::pairs::partner;

opcodes!(amdgpu: S_BRANCH, S_CBRANCH_SCC0, S_CBRANCH_SCC1, S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ);
opcodes!(amdgpu: S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ);

const OPPOSITES: [(Opcode, Opcode); 3] = [
    (S_CBRANCH_SCC0, S_CBRANCH_SCC1),
    (S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ),
    (S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ),
];

impl BranchHooks for Amdgpu {
    fn jump_opcode(&self) -> Opcode {
        S_BRANCH
    }

    /// The condition's one operand is the implicit use of the tested register, so that its flags survive.
    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        partner(&OPPOSITES, instr.opcode())?;
        let (mut condition, destination) = Condition::of(instr)?;
        let &declared = instr.facts().implicit_uses(instr.opcode()).first()?;
        if let Some(mut tested) =
            instr.uses().find(|used| instr.function().regs_overlap(used.reg, declared.into()))
        {
            tested.flags = RegFlags::IMPLICIT | tested.flags & (RegFlags::UNDEF | RegFlags::KILL);
            condition.operands.push(tested.into());
        }
        Some((condition, destination))
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        Some(condition.with_opcode(partner(&OPPOSITES, condition.opcode)?))
    }

    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        // The `_term` pseudos that write `$exec` are terminators only so that no spill or copy is put after
        // them.
        let changes_mask =
            |instr: &Instr<'_>| instr.is_debug() || !instr.is_branch() && instr.name().ends_with("_term");
        self.analyze_terminators(&mut block.terminators().skip_while(changes_mask))
    }
}
