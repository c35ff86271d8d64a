//! Reading and rewriting the branches that end a block, on any target.

use super::{Block, MachineFunction};
use crate::{BlockId, Branch, Condition, UnknownBranch};

impl Block<'_> {
    /// How control leaves the block's end.
    #[doc(alias = "analyzeBranch")]
    pub fn analyze_branch(self) -> Result<Branch, UnknownBranch> {
        self.function().target().analyze_branch(self)
    }
}

impl MachineFunction {
    /// The opposite of a condition, if the target has a branch for that.
    #[doc(alias = "reverseBranchCondition")]
    pub fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        self.target().reverse_condition(condition)
    }

    /// Replaces the branches of a block, unless [`Block::analyze_branch`] cannot describe them. The
    /// successors are the caller's to keep in step.
    #[doc(alias("removeBranch", "insertBranch"))]
    pub fn set_branch(&mut self, block: BlockId, branch: &Branch) -> Result<(), UnknownBranch> {
        self.block(block).analyze_branch()?;
        let location = self.block(block).first_terminator().and_then(|first| first.debug_location());
        self.target().remove_branch(self, block);
        self.target().insert_branch(self, block, branch, location);
        Ok(())
    }
}
