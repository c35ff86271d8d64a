//! AMDGPU's scalar branches.

use rllc_mir::{
    Block, BlockId, Branch, BranchHooks, Condition, Instr, MachineFunction, Name, Opcode, Operand, Place,
    RegFlags, UnknownBranch,
};

use super::Amdgpu;

opcodes!(amdgpu: S_BRANCH, S_CBRANCH_SCC0, S_CBRANCH_SCC1, S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ);
opcodes!(amdgpu: S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ);
registers!(amdgpu: VCC, VCC_LO);
features!(amdgpu: WAVEFRONTSIZE32);

const OPPOSITES: [(Opcode, Opcode); 3] = [
    (S_CBRANCH_SCC0, S_CBRANCH_SCC1),
    (S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ),
    (S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ),
];

impl BranchHooks for Amdgpu {
    fn jump_opcode(&self) -> Opcode {
        S_BRANCH
    }

    /// The condition's one operand is the implicit use of the tested register.
    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        let is_known = OPPOSITES.iter().any(|&(a, b)| instr.opcode() == a || instr.opcode() == b);
        let (mut condition, destination) = Condition::of(is_known.then_some(instr)?)?;
        condition.operands.extend(instr.operand(1).copied());
        Some((condition, destination))
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        condition.with_paired_opcode(&OPPOSITES)
    }

    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        // Changes of the execution mask are terminators only so that nothing is put after them.
        let changes_mask =
            |instr: &Instr<'_>| instr.is_debug() || !instr.is_branch() && instr.name().ends_with("_term");
        self.analyze_terminators(&mut block.terminators().skip_while(changes_mask))
    }

    fn insert_conditional(
        &self,
        function: &mut MachineFunction,
        block: BlockId,
        condition: &Condition,
        (taken, _): (BlockId, Option<BlockId>),
        location: Option<Name>,
    ) {
        let bare = rllc_mir::NewInstr::new(condition.opcode).operand(taken).debug_location(location);
        let branch = function.insert(Place::End(block), bare);
        let liveness = condition.operands.first().and_then(Operand::as_reg).map(|tested| tested.flags);
        let is_wave32 = function.subtarget().has(WAVEFRONTSIZE32);
        function.update_reg(branch, 1, |tested| {
            tested.flags |= liveness.unwrap_or_default() & (RegFlags::UNDEF | RegFlags::KILL);
            if is_wave32 && tested.reg == VCC {
                tested.reg = VCC_LO.into();
            }
        });
    }
}
