//! Branch analysis: describing and rewriting the terminators of a block.

use smallvec::{SmallVec, smallvec};

use crate::{
    Block, BlockId, Instr, InstrId, MachineFunction, Name, NewInstr, NullCheckHooks, Opcode, Operand, Place,
    Reg,
};

/// How control leaves a block. It holds what LLVM's `analyzeBranch` returns in `TBB`, `FBB` and `Cond`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Branch {
    /// No branch: into the next block, or nowhere.
    FallThrough,
    /// Always to one block.
    Jump(BlockId),
    /// To `taken` if the condition holds, else to `otherwise`, which is the next block if it is absent.
    Conditional { condition: Condition, taken: BlockId, otherwise: Option<BlockId> },
}

/// A block ends in a return, an indirect branch or something else that a [`Branch`] cannot describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the target cannot describe the block's terminators")]
pub struct UnknownBranch;

/// A conditional branch without its destination, like the `Cond` operands of LLVM's `analyzeBranch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    #[doc(hidden)]
    pub opcode: Opcode,
    /// The branch's operands other than its destination.
    #[doc(hidden)]
    pub operands: SmallVec<[Operand; 3]>,
    /// Where among them the destination goes.
    #[doc(hidden)]
    pub destination_index: usize,
}

#[doc(hidden)]
impl Condition {
    /// Splits a branch into its condition and its destination. The branch must have all its explicit
    /// operands, and one of them must be a block.
    pub fn of(branch: Instr<'_>) -> Option<(Self, BlockId)> {
        let explicit = branch.operands().get(..branch.desc().num_operands())?;
        let destination_index = explicit.iter().position(|operand| operand.block().is_some())?;
        let mut operands: SmallVec<[Operand; 3]> = SmallVec::from_slice(explicit);
        let destination = operands.remove(destination_index).block()?;
        Some((Self { opcode: branch.opcode(), operands, destination_index }, destination))
    }

    /// Builds the branch to a block. If the condition has implicit operands, they replace those of the
    /// opcode's `MCInstrDesc`.
    pub fn branch_to(&self, destination: BlockId) -> NewInstr {
        let mut branch = NewInstr::new(self.opcode).operands(self.operands.iter().copied());
        branch.operands.insert(self.destination_index.min(self.operands.len()), destination.into());
        branch.add_implicit = !self.operands.iter().any(Operand::is_implicit);
        branch
    }

    /// The same operands under another opcode.
    pub fn with_opcode(&self, opcode: Opcode) -> Self {
        Self { opcode, ..self.clone() }
    }

    /// The condition code, which is the first operand if that is an immediate.
    pub fn code(&self) -> Option<i64> {
        self.operands.first()?.imm()
    }

    /// The condition with `bits` toggled in its code.
    pub fn with_toggled_code(&self, bits: i64) -> Option<Self> {
        let (mut toggled, code) = (self.clone(), self.code()?);
        toggled.operands[0] = (code ^ bits).into();
        Some(toggled)
    }
}

/// The part of `TargetInstrInfo` that analyses and rewrites branches.
#[doc(hidden)]
pub trait BranchHooks {
    /// The unconditional branch, whose only operand is a block.
    fn jump_opcode(&self) -> Opcode;

    /// The condition and the destination of a conditional branch that the target can rebuild. LLVM has no
    /// such hook: each target's `analyzeBranch` does this itself.
    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)>;

    /// The opposite condition, if the target has one. In LLVM this is
    /// `TargetInstrInfo::reverseBranchCondition`.
    #[doc(alias = "reverseBranchCondition")]
    fn reverse_condition(&self, condition: &Condition) -> Option<Condition>;

    /// Where an instruction leads, if it is an unconditional branch to a block.
    fn jump_destination(&self, instr: Instr<'_>) -> Option<BlockId> {
        instr.operand(0).filter(|_| instr.opcode() == self.jump_opcode())?.block()
    }

    /// How control leaves a block. It never modifies the block. In LLVM this is
    /// `TargetInstrInfo::analyzeBranch`.
    #[doc(alias = "analyzeBranch")]
    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        self.analyze_terminators(&mut block.terminators())
    }

    /// The common part of `analyze_branch`. It understands at most a conditional branch followed by an
    /// unconditional one. A second unconditional branch never runs, and is ignored.
    fn analyze_terminators(
        &self,
        terminators: &mut dyn Iterator<Item = Instr<'_>>,
    ) -> Result<Branch, UnknownBranch> {
        let mut terminators = terminators.filter(|instr| !instr.is_debug());
        let Some(first) = terminators.next() else { return Ok(Branch::FallThrough) };
        let otherwise = terminators.next().map(|jump| self.jump_destination(jump).ok_or(UnknownBranch));
        let otherwise = otherwise.transpose()?;
        if terminators.next().is_some() {
            return Err(UnknownBranch);
        }
        if let Some(destination) = self.jump_destination(first) {
            return Ok(Branch::Jump(destination));
        }
        let (condition, taken) = self.conditional_branch(first).ok_or(UnknownBranch)?;
        Ok(Branch::Conditional { condition, taken, otherwise })
    }

    /// Erases the branches of a block that [`Self::analyze_branch`] understands. The successor list does not
    /// change. In LLVM this is `TargetInstrInfo::removeBranch`.
    #[doc(alias = "removeBranch")]
    fn remove_branch(&self, function: &mut MachineFunction, block: BlockId) {
        let branches = function.block(block).terminators().filter(|instr| instr.is_branch());
        for branch in branches.map(Instr::id).collect::<SmallVec<[InstrId; 3]>>() {
            function.erase(branch);
        }
    }

    /// Appends branches to a block. The caller must update the successor list. In LLVM this is
    /// `TargetInstrInfo::insertBranch`.
    #[doc(alias = "insertBranch")]
    fn insert_branch(
        &self,
        function: &mut MachineFunction,
        block: BlockId,
        branch: &Branch,
        location: Option<Name>,
    ) {
        let (mut instrs, jump) = match *branch {
            Branch::FallThrough => return,
            Branch::Jump(destination) => (SmallVec::new(), Some(destination)),
            Branch::Conditional { ref condition, taken, otherwise } => {
                // The last block has no layout successor, so `taken` is then the only block to go to.
                let not_taken = otherwise.or(function.block(block).next().map(Block::id)).unwrap_or(taken);
                (self.conditional_instrs(condition, taken, not_taken), otherwise)
            }
        };
        if let Some(destination) = jump {
            instrs.push(NewInstr::new(self.jump_opcode()).operand(destination));
        }
        for instr in instrs {
            function.insert(Place::End(block), instr.debug_location(location));
        }
    }

    /// The instructions that go to `taken` if a condition holds. If not, they fall through or go to `not_taken`.
    fn conditional_instrs(
        &self,
        condition: &Condition,
        taken: BlockId,
        not_taken: BlockId,
    ) -> SmallVec<[NewInstr; 2]> {
        let _ = not_taken;
        smallvec![condition.branch_to(taken)]
    }

    /// Updates any other instruction that names the destination, such as the set-up of a hardware loop, after
    /// a block's branches were redirected from `old` to `new`.
    fn after_redirecting(
        &self,
        _function: &mut MachineFunction,
        _block: BlockId,
        _old: BlockId,
        _new: BlockId,
    ) {
    }

    /// The jump table through which a terminator branches, if rewriting the table redirects it. In LLVM this
    /// is `TargetInstrInfo::getJumpTableIndex`.
    #[doc(alias = "getJumpTableIndex")]
    fn jump_table_of(&self, _terminator: Instr<'_>) -> Option<usize> {
        None
    }

    /// The register that a block's branch compares with zero, as a null check does. LLVM finds it with
    /// `analyzeBranchPredicate`.
    #[doc(alias = "analyzeBranchPredicate")]
    fn zero_tested_register(&self, _block: Block<'_>) -> Option<Reg> {
        None
    }

    /// The hooks of implicit null checks, if the target has those.
    fn null_checks(&self) -> Option<&dyn NullCheckHooks> {
        None
    }
}
