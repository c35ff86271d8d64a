//! Variant scheduling classes and idioms. LLVM resolves them with `SchedPredicate`s, and the extractor turns
//! those into decision trees over an instruction's operands.

use zerocopy::{FromBytes, Immutable};

use super::tables::Tables;
use crate::ir::{Instr, SymbolKind};

/// A test of an operand, or a leaf with an answer. The subtree for a test that holds follows the test
/// directly.
#[derive(FromBytes, Immutable)]
#[repr(C)]
pub(super) struct Node {
    test: u16,
    operand: u16,
    /// A leaf's answer, or a test's second operand or set of numbers.
    argument: u16,
    /// Where the subtree for a test that fails starts.
    otherwise: u16,
}

// In the order of `TESTS` in the packer.
const SAME_REGISTER: u16 = 1;
const REGISTER_IN: u16 = 2;
const IMMEDIATE_IN: u16 = 3;
const REGISTER_KIND_IN: u16 = 4;
const IS_REGISTER: u16 = 5;
const IS_IMMEDIATE: u16 = 6;
const IS_GLOBAL: u16 = 7;

/// Runs the decision tree of the instruction's opcode, or gives 0 if it has none. `trees` holds sorted pairs
/// of an opcode and a tree.
pub(super) fn decide(tables: &Tables, trees: &[[u32; 2]], instr: Instr<'_>) -> u16 {
    let Ok(found) = trees.binary_search_by_key(&instr.opcode().0, |pair| pair[0]) else { return 0 };
    let tree = tables.trees.get(trees[found][1] as usize);
    let mut position = 0;
    while let Some(node) = tree.get(position) {
        let index = usize::from(node.operand);
        let in_set = |number: i64| {
            let ranges = tables.sets.get(node.argument.into());
            ranges.iter().any(|&[first, last]| (first.into()..=last.into()).contains(&number))
        };
        let reg = instr.reg(index);
        let holds = match node.test {
            SAME_REGISTER => reg.is_some() && reg == instr.reg(node.argument.into()),
            REGISTER_IN => {
                reg.is_some_and(|reg| !reg.is_virtual() && in_set(reg.phys().map_or(0, |it| it.0.into())))
            }
            IMMEDIATE_IN => instr.imm(index).is_some_and(in_set),
            REGISTER_KIND_IN => in_set(instr.function().target().register_kind(instr, index).into()),
            IS_REGISTER => reg.is_some(),
            IS_IMMEDIATE => instr.imm(index).is_some(),
            IS_GLOBAL => instr
                .operand(index)
                .and_then(|it| it.symbol())
                .is_some_and(|it| it.kind == SymbolKind::Global),
            _ => return node.argument,
        };
        // Going only forwards ends the walk, whatever a facts file holds.
        position = if holds { position + 1 } else { usize::from(node.otherwise).max(position + 1) };
    }
    0
}
