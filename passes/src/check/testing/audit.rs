//! Whether a run of the earlier function keeps the promises of its IR, its flags and its memory operands, and whether
//! it meets an operation whose result LLVM leaves open. In doubt a promise counts as broken.

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::llvm_ir::{Tokens, node_number, node_operands};
use rllc_mir::{Instr, InstrFlags, InstrId, MachineFunction, MemFlags, MemOperand};
use rllc_targets::semantics::{NanRule, Op, Shape, evaluate, mask, signed};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::changes::Changed;
use super::inputs::Input;
use super::record::extent;
use super::selection::promises;
use super::signature::Domain;
use crate::analysis::alias::{AliasAnalysis, AliasFacts, Disjoint};
use crate::simulate::run::{Access, Computed, Machine};

const FAST_MATH: InstrFlags = InstrFlags::NO_NANS
    .union(InstrFlags::NO_INFS)
    .union(InstrFlags::NO_SIGNED_ZEROS)
    .union(InstrFlags::ALLOW_RECIPROCAL)
    .union(InstrFlags::CONTRACT)
    .union(InstrFlags::APPROXIMATE)
    .union(InstrFlags::REASSOCIATE);
const FAST_MATH_ATTRIBUTES: [&str; 6] = [
    "unsafe-fp-math",
    "no-nans-fp-math",
    "no-infs-fp-math",
    "no-signed-zeros-fp-math",
    "approx-func-fp-math",
    "less-precise-fpmad",
];

/// So many bytes can be followed through one call of the function.
const MOST_BYTES: usize = 1 << 21;

/// One instruction's access to a byte, or a callee's write.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Touch {
    instr: Option<InstrId>,
    is_store: bool,
    /// The `noalias` input that its address follows from.
    restricted: Option<usize>,
}

pub(super) struct Audit<'a, 'f> {
    function: &'f MachineFunction,
    position: usize,
    changed: &'a Changed,
    alias: AliasAnalysis,
    exclusions: FxHashMap<(InstrId, InstrId), bool>,
    /// The touches of each byte since the function was last entered.
    touches: FxHashMap<u64, SmallVec<[Touch; 2]>>,
    entries: u64,
    has_fast_math_attribute: bool,
    pub is_broken: bool,
    /// A changed instruction that may give another result than it did, and why.
    pub latitude: Option<(Instr<'f>, &'static str)>,
}

pub(super) fn is_assertion(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), generic::G_ASSERT_ZEXT | generic::G_ASSERT_SEXT | generic::G_ASSERT_ALIGN)
}

impl<'a, 'f> Audit<'a, 'f> {
    pub fn new(function: &'f MachineFunction, position: usize, changed: &'a Changed) -> Self {
        let is_set = |name: &&str| function.ir().is_some_and(|ir| ir.attribute(name) == Some("true"));
        Self {
            function,
            position,
            changed,
            alias: AliasAnalysis::new(AliasFacts::All),
            exclusions: FxHashMap::default(),
            touches: FxHashMap::default(),
            entries: 0,
            has_fast_math_attribute: FAST_MATH_ATTRIBUTES.iter().any(is_set),
            is_broken: false,
            latitude: None,
        }
    }

    pub fn written_by_callee(&mut self, address: u64, bytes: u8) {
        for offset in 0..bytes {
            self.touch(
                address.wrapping_add(offset.into()),
                Touch { instr: None, is_store: true, restricted: None },
            );
        }
    }

    pub fn accessed(&mut self, machine: &Machine<'f>, access: &Access<'f>, taped: &[(Input, Domain)]) {
        let entries = self.function.entry().map_or(0, |entry| machine.block_runs(self.position, entry.id()));
        if std::mem::replace(&mut self.entries, entries) != entries {
            self.touches.clear();
        }
        let mut restricted = None;
        if taped.iter().any(|(_, domain)| domain.is_noalias)
            && let Some(address) = machine.tape.last_operand(access.address)
        {
            let mut inputs = machine.tape.inputs_of(address).into_iter();
            restricted = inputs
                .find(|&(_, number, is_added)| is_added && taped[number].1.is_noalias)
                .map(|input| input.1);
        }
        for address in extent(access) {
            self.touch(
                address,
                Touch { instr: Some(access.instr.id()), is_store: access.is_store, restricted },
            );
        }
        if self.changed.is_by_selection {
            self.is_broken |= promises::is_broken_by(access);
            if promises::has_open_padding(access) {
                self.latitude.get_or_insert((access.instr, "the bits beyond a stored value are open"));
            }
        }
        if let ([stated], Some(bits), false) = (access.instr.mem_operands(), access.value, access.is_store) {
            self.is_broken |= !self.is_in_range(stated, bits.value, 8 * access.bytes as u32).unwrap_or(true);
        }
    }

    /// Whether a value is in one of the intervals of a `!range`, if there is one.
    fn is_in_range(&self, stated: &MemOperand, value: u128, width: u32) -> Option<bool> {
        let node =
            self.function.module().metadata(node_number(self.function.text(stated.metadata.range?))?)?;
        let bound = |operand| Tokens::new(operand).nth(1)?.parse::<i128>().ok().map(i128::cast_unsigned);
        let bounds: Vec<u128> = node_operands(node).map_while(bound).collect();
        let from = |first: u128, value: u128| value.wrapping_sub(first) & mask(width);
        Some(bounds.chunks_exact(2).any(|pair| from(pair[0], value) < from(pair[0], pair[1])))
    }

    fn touch(&mut self, address: u64, new: Touch) {
        if self.touches.len() > MOST_BYTES {
            self.is_broken = true;
            return;
        }
        let earlier = self.touches.entry(address).or_default();
        if !earlier.contains(&new) {
            let conflicting = SmallVec::<[Touch; 4]>::from_iter(earlier.iter().copied());
            earlier.push(new);
            for old in conflicting.into_iter().filter(|old| old.is_store || new.is_store) {
                self.is_broken |= self.excludes(old, new);
            }
        }
    }

    /// Whether the file promises that two touches, of which one writes, never meet.
    fn excludes(&mut self, a: Touch, b: Touch) -> bool {
        let instrs = [a, b].map(|touch| touch.instr.map(|id| self.function.instr(id)));
        let is_invariant = |instr: &Instr<'_>| {
            instr.mem_operands().iter().any(|stated| stated.flags.contains(MemFlags::INVARIANT))
        };
        if a.restricted != b.restricted || instrs.iter().flatten().any(is_invariant) {
            return true;
        }
        let [Some(a), Some(b)] = instrs else { return false };
        // Offsets part two accesses only within one turn of a loop, and promise nothing.
        let is_promised = |x, y| {
            let relation = self.alias.compare_operands(self.function, x, y, true);
            !matches!(relation, Err(_) | Ok(Disjoint::Offsets))
        };
        *self.exclusions.entry((a.id(), b.id())).or_insert_with(|| {
            let (xs, ys) = (a.mem_operands(), b.mem_operands());
            !xs.is_empty() && !ys.is_empty() && xs.iter().any(|x| ys.iter().any(|y| is_promised(x, y)))
        })
    }

    pub fn computed(&mut self, computed: &Computed<'f>) {
        let Computed { instr, op, width, operands, result_width, result } = *computed;
        // A pass leans on a flag only in order to change its instruction, or one near it.
        if !self.changed.blocks.contains(&instr.block_id()) {
            return;
        }
        if self.changed.is_by_selection {
            self.is_broken |= promises::wraps(computed);
            // A `select` and an `fneg` may have such flags too.
            if instr.flags().intersects(FAST_MATH) {
                self.latitude.get_or_insert((instr, "fast-math allows other results"));
            } else if promises::has_open_choice(computed) {
                self.latitude.get_or_insert((instr, "either operand may be the minimum or the maximum"));
            }
        }
        if op.is_float() && self.changed.instrs.contains(&instr.id()) {
            let gives_float = op.shape() != Shape::Test && !matches!(op, Op::ToSigned | Op::ToUnsigned);
            let is_nan =
                || evaluate(Op::Unordered, result_width, 1, [result.value; 3], NanRule::Canonical) == 1;
            if instr.flags().intersects(FAST_MATH) || self.has_fast_math_attribute {
                self.latitude.get_or_insert((instr, "fast-math allows other results"));
            } else if gives_float && is_nan() && instr.has(OpcodeFlags::PRE_ISEL) {
                self.latitude.get_or_insert((instr, "the bits of a NaN are open"));
            }
        }
        // A generic instruction gives poison instead.
        if !instr.has(OpcodeFlags::PRE_ISEL) {
            // On PowerPC a register of words has 64 bits.
            let stated = instr.defs().next().and_then(|def| self.function.operand_bits(def));
            let width = stated.filter(|&bits| bits >= 32).map_or(width, |bits| bits.min(width));
            self.is_broken |= breaks_flags(instr, op, width, [operands[0].value, operands[1].value]);
        }
    }

    pub fn executed(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) {
        let value =
            instr.defs().next().and_then(|def| machine.read(def.into())).filter(|_| is_assertion(instr));
        let (Some(value), Some(number)) = (value, instr.imm(2)) else { return };
        let (width, bits) = (value.width().min(128), number.clamp(1, 128) as u32);
        let value = value.field(0, width).value;
        self.is_broken |= match instr.opcode() {
            generic::G_ASSERT_ZEXT => value & !mask(bits) != 0,
            generic::G_ASSERT_SEXT => signed(value & mask(bits), bits) != signed(value, width),
            _ => value % u128::from(number.max(1).unsigned_abs()) != 0,
        };
    }
}

fn breaks_flags(instr: Instr<'_>, op: Op, width: u32, operands: [u128; 2]) -> bool {
    let [a, b] = operands.map(|operand| operand & mask(width));
    let (x, y, has) = (signed(a, width), signed(b, width), |flag| instr.flags().contains(flag));
    let power = 1u128.checked_shl(b.min(128) as u32);
    let (unsigned, with_sign) = match op {
        Op::Add => (a.checked_add(b), x.checked_add(y)),
        Op::Sub => (a.checked_sub(b), x.checked_sub(y)),
        Op::Mul => (a.checked_mul(b), x.checked_mul(y)),
        Op::Shl => (
            power.and_then(|power| a.checked_mul(power)),
            power.and_then(|power| x.checked_mul(power.cast_signed())),
        ),
        // X86 has an `or` that may become an addition.
        Op::Or => {
            return a & b != 0
                && (has(InstrFlags::DISJOINT) || instr.has(OpcodeFlags::CONVERTIBLE_TO_3_ADDR));
        }
        Op::LShr | Op::AShr => return has(InstrFlags::EXACT) && power.is_none_or(|power| a % power != 0),
        Op::UDiv => return has(InstrFlags::EXACT) && a.checked_rem(b) != Some(0),
        Op::SDiv => return has(InstrFlags::EXACT) && x.checked_rem(y) != Some(0),
        _ => return false,
    };
    // Selection keeps `nuw` where it turns `x + 128` into `x - -128`.
    let is_negated =
        op == Op::Sub && instr.operands().iter().any(|operand| operand.imm().is_some_and(|imm| imm < 0));
    has(InstrFlags::NO_UNSIGNED_WRAP) && !is_negated && unsigned.is_none_or(|exact| exact > mask(width))
        || has(InstrFlags::NO_SIGNED_WRAP)
            && with_sign.is_none_or(|exact| signed(exact.cast_unsigned() & mask(width), width) != exact)
}
