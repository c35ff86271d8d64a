//! Whether a physical register is live into a loop, where the live-in lists do not say. They leave out the
//! reserved registers, and mean nothing in a function without `tracksRegLiveness`.

use rllc_mir::{Block, BlockId, Instr, PhysReg, Properties, RegOperand};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::utils::budget::{Budget, OutOfSteps};

/// The answers so far, by header, register, and whether other functions may read it.
#[derive(Default)]
pub(super) struct UnlistedLives(FxHashMap<(BlockId, PhysReg, bool), bool>);

impl UnlistedLives {
    /// Whether `def`, if it came just before the header, would overwrite a value that is still to be read.
    pub fn is_overwritten_by(
        &mut self,
        def: RegOperand,
        header: Block<'_>,
        budget: &Budget,
    ) -> Result<bool, OutOfSteps> {
        let function = header.function();
        let Some(reg) = def.reg.phys().filter(|&reg| !function.facts().reg_is_constant(reg)) else {
            return Ok(false);
        };
        if !function.is_reserved(reg) && function.has(Properties::TRACKS_REG_LIVENESS) {
            return Ok(false);
        }
        // A reserved register that is set on purpose may be state that a callee or the caller reads.
        let is_shared =
            function.is_reserved(reg) && !def.is_dead() && !function.target().is_reserved_temporary(reg);
        let key = (header.id(), reg, is_shared);
        if let Some(&known) = self.0.get(&key) {
            return Ok(known);
        }
        let answer = is_read_before_written(header, reg, is_shared, budget)?;
        self.0.insert(key, answer);
        Ok(answer)
    }
}

fn is_read_before_written(
    start: Block<'_>,
    reg: PhysReg,
    is_shared: bool,
    budget: &Budget,
) -> Result<bool, OutOfSteps> {
    let (function, facts) = (start.function(), start.function().facts());
    let reads =
        |instr: Instr<'_>| instr.reads_reg(reg) || is_shared && (instr.is_call() || instr.is_return());
    let replaces = |instr: Instr<'_>| {
        instr.defs().filter_map(|def| def.reg.phys()).any(|def| def == reg || facts.is_sub_reg(def, reg))
    };
    let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start.id()]));
    while let Some(block) = pending.pop() {
        budget.spend(block.successors().len())?;
        let mut is_replaced = false;
        for instr in block.instrs().filter(|instr| !instr.is_debug()) {
            budget.spend(1)?;
            if reads(instr) {
                return Ok(true);
            }
            is_replaced = replaces(instr);
            if is_replaced {
                break;
            }
        }
        for to in block.successors().iter().map(|&to| function.block(to)) {
            // An edge from the middle of the block may start above the definition.
            if (!is_replaced || to.is_mid_block_edge_target()) && seen.insert(to.id()) {
                pending.push(to);
            }
        }
    }
    Ok(false)
}
