//! X86's branches. A floating-point test for equality takes two `JCC_1`s, which count as one condition.

use rllc_mir::{
    Block, BlockId, Branch, BranchHooks, Condition, Instr, NewInstr, NullCheckHooks, Opcode, Reg, SymbolKind,
    UnknownBranch,
};
use smallvec::{SmallVec, smallvec};

use super::X86;

opcodes!(x86: JMP_1, JCC_1, JMP32m, JMP64m, JMP32r, JMP64r, ADD32rr, ADD64rr, LEA32r, LEA64r, TEST32rr, TEST64rr);
registers!(x86: EFLAGS);

// Opposite codes differ in their lowest bit. The last two exist only in a `Condition`.
pub(super) const COND_E: i64 = 4;
const COND_NE: i64 = 5;
const COND_P: i64 = 10;
const COND_NP: i64 = 11;
const COND_NE_OR_P: i64 = 16;
const COND_E_AND_NP: i64 = 17;

fn with_code(code: i64) -> Condition {
    Condition { opcode: JCC_1, operands: smallvec![code.into()], destination_index: 0 }
}

/// The block that control falls through to: the one successor that is neither `taken` nor an EH pad. If there
/// is none, it is `taken`.
fn other_successor(block: Block<'_>, taken: BlockId) -> Option<BlockId> {
    let is_eh_pad = |&id: &BlockId| block.function().block(id).attributes().landing_pad;
    let mut others = block.successors().iter().copied().filter(|id| *id != taken && !is_eh_pad(id));
    let first = others.next().unwrap_or(taken);
    others.next().is_none().then_some(first)
}

/// The jump table that is the displacement of an instruction's address, which follows its results.
fn table_in_address(instr: Instr<'_>) -> Option<usize> {
    const DISPLACEMENT: usize = 3;
    let symbol = instr.operand(instr.desc().num_defs() + DISPLACEMENT)?.symbol()?;
    (symbol.kind == SymbolKind::JumpTable).then_some(symbol.id as usize)
}

impl BranchHooks for X86 {
    fn jump_opcode(&self) -> Opcode {
        JMP_1
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        // A rebuilt branch would lose the `undef` of its flags.
        let is_known = instr.opcode() == JCC_1 && !instr.uses().any(|flags| flags.is_undef());
        if !is_known {
            return None;
        }
        Condition::of(instr).filter(|(condition, _)| matches!(condition.code(), Some(0..COND_NE_OR_P)))
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        condition.with_toggled_code(1)
    }

    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        let mut branch = Branch::FallThrough;
        for instr in
            block.bundles().rev().filter(|instr| !instr.is_debug()).take_while(|instr| instr.is_terminator())
        {
            if let Some(destination) = self.jump_destination(instr) {
                branch = Branch::Jump(destination);
                continue;
            }
            let (earlier, destination) = self.conditional_branch(instr).ok_or(UnknownBranch)?;
            let (condition, taken, otherwise) = match branch {
                Branch::FallThrough => (earlier, destination, None),
                Branch::Jump(otherwise) => (earlier, destination, Some(otherwise)),
                Branch::Conditional { condition: later, taken, otherwise } => {
                    let skips_later =
                        || Some(destination) == otherwise.or_else(|| other_successor(block, taken));
                    let code = match earlier.code().zip(later.code()).ok_or(UnknownBranch)? {
                        (first, second) if first == second && destination == taken => first,
                        (COND_NE, COND_P) | (COND_P, COND_NE) if destination == taken => COND_NE_OR_P,
                        (COND_NE, COND_NP) | (COND_P, COND_E) if skips_later() => COND_E_AND_NP,
                        _ => return Err(UnknownBranch),
                    };
                    (with_code(code), taken, otherwise)
                }
            };
            branch = Branch::Conditional { condition, taken, otherwise };
        }
        Ok(branch)
    }

    fn conditional_instrs(
        &self,
        condition: &Condition,
        taken: BlockId,
        not_taken: BlockId,
    ) -> SmallVec<[NewInstr; 2]> {
        let jump_if = |code, destination| with_code(code).branch_to(destination);
        match condition.code() {
            Some(COND_NE_OR_P) => smallvec![jump_if(COND_NE, taken), jump_if(COND_P, taken)],
            Some(COND_E_AND_NP) => smallvec![jump_if(COND_NE, not_taken), jump_if(COND_NP, taken)],
            _ => smallvec![condition.branch_to(taken)],
        }
    }

    fn jump_table_of(&self, terminator: Instr<'_>) -> Option<usize> {
        let producer = |instr: Instr<'_>, index, opcodes: [Opcode; 2]| {
            let def = terminator.function().def_of(instr.reg(index)?.virt()?)?;
            opcodes.contains(&def.opcode()).then_some(def)
        };
        match terminator.opcode() {
            JMP32m | JMP64m => table_in_address(terminator),
            // Position-independent code adds an entry to the table's own address.
            JMP32r | JMP64r => {
                let sum = producer(terminator, 0, [ADD32rr, ADD64rr])?;
                (1..=2).find_map(|index| table_in_address(producer(sum, index, [LEA32r, LEA64r])?))
            }
            _ => None,
        }
    }

    fn null_checks(&self) -> Option<&dyn NullCheckHooks> {
        Some(self)
    }

    fn zero_tested_register(&self, block: Block<'_>) -> Option<Reg> {
        let Branch::Conditional { condition, .. } = self.analyze_branch(block).ok()? else { return None };
        let test = block.bundles().rev().find(|instr| instr.modifies_reg(EFLAGS))?;
        let pointer_test =
            if block.function().subtarget().triple().is_64_bit() { TEST64rr } else { TEST32rr };
        let is_null_check = test.opcode() == pointer_test
            && test.operand(0)?.is_identical(test.operand(1)?)
            && matches!(condition.code()?, COND_E | COND_NE);
        test.reg(0).filter(|_| is_null_check)
    }
}
