//! Understanding and rewriting the branches that end a block.

use smallvec::SmallVec;

use crate::{Block, BlockId, Instr, InstrId, MachineFunction, Name, NewInstr, Opcode, Operand, Place, Reg};

/// How control leaves a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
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
#[doc(hidden)]
pub struct UnknownBranch;

/// A conditional branch without its destination.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Condition {
    pub opcode: Opcode,
    /// The operands around the destination.
    pub operands: SmallVec<[Operand; 3]>,
    /// Where among them the destination goes.
    pub destination_index: usize,
}

impl Condition {
    /// Takes apart a branch that has all its explicit operands, one of which is a block.
    pub fn of(branch: Instr<'_>) -> Option<(Self, BlockId)> {
        let explicit = branch.operands().get(..branch.desc().num_operands())?;
        let destination_index = explicit.iter().position(|operand| operand.block().is_some())?;
        let mut operands: SmallVec<[Operand; 3]> = SmallVec::from_slice(explicit);
        let destination = operands.remove(destination_index).block()?;
        Some((Self { opcode: branch.opcode(), operands, destination_index }, destination))
    }

    /// The branch to a block.
    pub fn branch_to(&self, destination: BlockId) -> NewInstr {
        let (before, after) = self.operands.split_at(self.destination_index.min(self.operands.len()));
        NewInstr::new(self.opcode).operands(before.to_vec()).operand(destination).operands(after.to_vec())
    }

    /// The condition with the other opcode of its pair, if it is in one.
    pub fn with_paired_opcode(&self, pairs: &[(Opcode, Opcode)]) -> Option<Self> {
        let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let (_, opcode) = both_ways.find(|&(opcode, _)| opcode == self.opcode)?;
        Some(Self { opcode, ..self.clone() })
    }

    /// The condition with `bits` toggled in its code, which is the first operand.
    pub fn with_toggled_code(&self, bits: i64) -> Option<Self> {
        let mut toggled = self.clone();
        toggled.operands[0] = (self.operands.first()?.imm()? ^ bits).into();
        Some(toggled)
    }
}

/// The hooks for branches.
#[doc(hidden)]
pub trait BranchHooks {
    /// The unconditional branch, whose only operand is a block.
    fn jump_opcode(&self) -> Opcode;

    /// The parts of an instruction, if it is a conditional branch that the target can rebuild.
    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)>;

    /// The opposite condition, if the target has one.
    fn reverse_condition(&self, condition: &Condition) -> Option<Condition>;

    /// Where an instruction leads, if it is an unconditional branch to a block.
    fn jump_destination(&self, instr: Instr<'_>) -> Option<BlockId> {
        instr.operand(0).filter(|_| instr.opcode() == self.jump_opcode())?.block()
    }

    /// How control leaves a block.
    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        self.analyze_terminators(&mut block.terminators())
    }

    /// Describes at most a conditional branch and a jump. A second jump never runs, and is ignored.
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

    /// Erases the branches of a block that [`Self::analyze_branch`] understands. Edges stay.
    fn remove_branch(&self, function: &mut MachineFunction, block: BlockId) {
        let branches = function.block(block).terminators().filter(|instr| instr.is_branch());
        for branch in branches.map(Instr::id).collect::<SmallVec<[InstrId; 3]>>() {
            function.erase(branch);
        }
    }

    /// Appends branches to a block. Edges are the caller's to keep in step.
    fn insert_branch(
        &self,
        function: &mut MachineFunction,
        block: BlockId,
        branch: &Branch,
        location: Option<Name>,
    ) {
        let jump = match *branch {
            Branch::FallThrough => None,
            Branch::Jump(destination) => Some(destination),
            Branch::Conditional { ref condition, taken, otherwise } => {
                self.insert_conditional(function, block, condition, (taken, otherwise), location);
                otherwise
            }
        };
        if let Some(destination) = jump {
            let jump = NewInstr::new(self.jump_opcode()).operand(destination).debug_location(location);
            function.insert(Place::End(block), jump);
        }
    }

    /// Appends the conditional part of a branch, given its `taken` and `otherwise`.
    fn insert_conditional(
        &self,
        function: &mut MachineFunction,
        block: BlockId,
        condition: &Condition,
        (taken, _): (BlockId, Option<BlockId>),
        location: Option<Name>,
    ) {
        function.insert(Place::End(block), condition.branch_to(taken).debug_location(location));
    }

    /// Updates whatever else names the destination, once a block's branches lead to `new` instead of `old`.
    fn after_redirecting(
        &self,
        _function: &mut MachineFunction,
        _block: BlockId,
        _old: BlockId,
        _new: BlockId,
    ) {
    }

    /// The jump table through which a terminator branches, if rewriting the table redirects it.
    fn jump_table_of(&self, _terminator: Instr<'_>) -> Option<usize> {
        None
    }

    /// The register that a block's branch compares with zero, as a null check does.
    fn zero_tested_register(&self, _block: Block<'_>) -> Option<Reg> {
        None
    }
}
