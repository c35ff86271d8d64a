//! Instructions as expressions: which ones only compute, and finding those that compute the same.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::{Instr, MachineFunction, Operand};
use crate::facts::generic;
use crate::{InstrId, Opcode, VReg};

fn is_virtual_def(operand: &Operand) -> bool {
    operand.as_reg().is_some_and(|operand| operand.is_def() && operand.reg.is_virtual())
}

/// An opcode and its operands, whatever virtual registers take the results.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
#[doc(alias = "MachineInstrExpressionTrait")]
pub struct Expression<'a> {
    opcode: Opcode,
    operands: &'a [Operand],
    hash: u64,
}

impl<'a> Expression<'a> {
    pub fn new(opcode: Opcode, operands: &'a [Operand]) -> Self {
        let mut hasher = FxHasher::default();
        opcode.hash(&mut hasher);
        for operand in operands.iter().filter(|operand| !is_virtual_def(operand)) {
            match operand {
                Operand::Reg(operand) => (operand.reg, operand.sub_reg).hash(&mut hasher),
                other => other.hash(&mut hasher),
            }
        }
        Self { opcode, operands, hash: hasher.finish() }
    }

    pub fn of(instr: Instr<'a>) -> Self {
        Self::new(instr.opcode(), instr.operands())
    }

    /// Whether `instr` computes this.
    pub fn matches(self, instr: Instr<'_>) -> bool {
        let same = |(a, b): (&Operand, &Operand)| a.is_identical(b) || is_virtual_def(a) && is_virtual_def(b);
        self.opcode == instr.opcode()
            && self.operands.len() == instr.operands().len()
            && self.operands.iter().zip(instr.operands()).all(same)
    }
}

impl Instr<'_> {
    /// The virtual register that the first operand defines.
    #[inline]
    #[doc(hidden)]
    pub fn first_result(self) -> Option<VReg> {
        self.operand(0)?.as_reg().filter(|operand| operand.is_def())?.reg.virt()
    }

    /// Each virtual result, with its counterpart in an equal instruction.
    #[doc(hidden)]
    pub fn results_paired_with(self, equal: Self) -> SmallVec<[(VReg, VReg); 2]> {
        self.defs()
            .zip(equal.defs())
            .filter_map(|(own, other)| own.reg.virt().zip(other.reg.virt()))
            .collect()
    }

    /// Whether the results depend only on the operands, and nothing else happens. Copies and PHIs
    /// only name values, and do not count.
    #[doc(hidden)]
    pub fn is_expression(self) -> bool {
        // A shared stack guard could be spilled, where an overflow would reach it.
        let excluded = matches!(
            self.opcode(),
            generic::IMPLICIT_DEF | generic::KILL | generic::FAKE_USE | generic::LOAD_STACK_GUARD
        );
        !(excluded || self.is_copy_like() || self.is_inline_asm())
            && self.is_movable()
            && (!self.may_load() || self.is_invariant_load())
            && !(self.heads_bundle() || self.is_inside_bundle() || self.has_symbol_or_unknown_flag())
    }

    /// Whether something beyond its operands sets the instruction apart from an equal one. A flag that we do
    /// not know may be a promise that the other does not make.
    #[doc(hidden)]
    pub fn has_symbol_or_unknown_flag(self) -> bool {
        self.annotations().is_some_and(|items| {
            items.pre_instr_symbol.or(items.post_instr_symbol).or(items.carried_flags).is_some()
        })
    }
}

/// Instructions by their expression. One must be taken out before its operands change.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct ExpressionTable {
    buckets: FxHashMap<u64, SmallVec<[InstrId; 4]>>,
}

impl ExpressionTable {
    pub fn insert(&mut self, instr: Instr<'_>) {
        self.buckets.entry(Expression::of(instr).hash).or_default().push(instr.id());
    }

    /// Takes an instruction out, and says whether it was there.
    pub fn remove(&mut self, instr: Instr<'_>) -> bool {
        let Some(bucket) = self.buckets.get_mut(&Expression::of(instr).hash) else { return false };
        bucket.iter().rposition(|&id| id == instr.id()).map(|at| bucket.remove(at)).is_some()
    }

    /// The instructions that compute an expression, the last to be inserted first.
    pub fn equals<'f>(
        &self,
        function: &'f MachineFunction,
        expression: Expression<'_>,
    ) -> impl Iterator<Item = Instr<'f>> {
        let bucket = self.buckets.get(&expression.hash).into_iter().flatten();
        bucket.rev().map(|&id| function.instr(id)).filter(move |&instr| expression.matches(instr))
    }

    /// Every entry, sorted.
    pub(super) fn entries(&self) -> Vec<(InstrId, u64)> {
        let all = self.buckets.iter().flat_map(|(&hash, bucket)| bucket.iter().map(move |&id| (id, hash)));
        let mut all: Vec<_> = all.collect();
        all.sort_unstable();
        all
    }
}
