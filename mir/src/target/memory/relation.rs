//! Whether two accesses share a byte, as far as their whole addresses show.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Footprint, MemAccess};
use crate::{FrameIndex, Instr, Operand, SymbolOperand, TargetFlags};

/// Whether two accesses share a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Overlap {
    Disjoint,
    Certain,
    Possible,
}

/// A verdict on two accesses, with its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct AccessRelation {
    pub overlap: Overlap,
    pub why: &'static str,
}

fn possible(why: &'static str) -> AccessRelation {
    AccessRelation { overlap: Overlap::Possible, why }
}

/// Addresses have at least 32 bits, so only offsets that are further apart than this can wrap onto each
/// other.
const ADDRESS_RANGE: i128 = 1 << 32;
/// The same for a symbol with target flags, which may keep only the low 12 bits of its address.
const RELOCATION_RANGE: i128 = 1 << 12;

impl AccessRelation {
    /// Compares two accesses of one function. `same_value` says whether a register operand of `a`
    /// and one of `b`, each given by its position, hold one value.
    pub fn between(a: Instr<'_>, b: Instr<'_>, same_value: impl Fn(usize, usize) -> bool) -> Self {
        let (Ok(x), Ok(y)) = (a.mem_access(), b.mem_access()) else {
            return possible("an address is unknown");
        };
        if x.touches_more || y.touches_more {
            return possible("one touches other memory too");
        }
        if let (Some(one), Some(other)) = (stack_object(a, &x), stack_object(b, &y))
            && one != other
            && !(one.is_fixed() && other.is_fixed())
        {
            return Self { overlap: Overlap::Disjoint, why: "different stack objects" };
        }

        let same = |(&at, &other): (&usize, &usize)| match (a.operand(at), b.operand(other)) {
            (Some(Operand::Reg(_)), Some(Operand::Reg(_))) => same_value(at, other),
            (one, other) => one == other,
        };
        let same_segment = x.segment.and_then(|at| a.reg(at)) == y.segment.and_then(|at| b.reg(at));
        if !same_segment || x.address_space.zip(y.address_space).is_some_and(|(one, other)| one != other) {
            return possible("different address spaces");
        }
        // The bases of one opcode have different roles, such as a descriptor and an offset. Their register
        // classes mostly tell the roles apart.
        let same_role = |(&at, &other): (&usize, &usize)| a.operand_class(at) == b.operand_class(other);
        let pairs = || x.bases.iter().zip(y.bases.iter());
        let same_roles = || pairs().all(same_role) && a.function().target().combine_bases_alike(a, b);
        if x.bases.len() != y.bases.len() || !pairs().all(same) || x.bases.len() > 1 && !same_roles() {
            return possible("different bases");
        }
        let same_index = match (x.index, y.index) {
            (Some(i), Some(j)) => {
                (i.scale, i.extension) == (j.scale, j.extension) && same((&i.operand, &j.operand))
            }
            (i, j) => i == j,
        };
        if !same_index {
            return possible("different indices");
        }
        if symbol(a, &x) != symbol(b, &y) {
            return possible("different symbols");
        }
        let is_relocated =
            matches!(symbol(a, &x), Some(Operand::Symbol(symbol)) if symbol.flags != TargetFlags::default());
        compare_offsets(&x, &y, if is_relocated { RELOCATION_RANGE } else { ADDRESS_RANGE })
    }
}

/// The one stack object that an access stays in. A cache line, or a block that is rounded down, may
/// reach into its neighbours.
fn stack_object(instr: Instr<'_>, access: &MemAccess) -> Option<FrameIndex> {
    let index = access.bases.iter().find_map(|&at| instr.operand(at)?.frame_index())?;
    let stays_inside = match access.footprint {
        Footprint::Derived => false,
        Footprint::AlignedDown => instr.function().frame.object(index)?.alignment >= access.width?.bytes,
        _ => true,
    };
    stays_inside.then_some(index)
}

fn symbol(instr: Instr<'_>, access: &MemAccess) -> Option<Operand> {
    Some(match *instr.operand(access.symbol?)? {
        Operand::Symbol(symbol) => Operand::Symbol(SymbolOperand { offset: 0, ..symbol }),
        other => other,
    })
}

fn compare_offsets(x: &MemAccess, y: &MemAccess, range: i128) -> AccessRelation {
    let (Some(x_width), Some(y_width)) = (x.width, y.width) else {
        return possible("a width is unknown");
    };
    // The offsets and widths must be all scalable or all fixed. An offset of 0 counts as either.
    let scalable = x_width.scalable;
    let fits = |access: &MemAccess| access.scalable == scalable || access.offset == 0;
    if y_width.scalable != scalable || !fits(x) || !fits(y) {
        return possible("scalable against fixed");
    }
    // Two addresses that are a multiple of the width apart are rounded down alike.
    let rounded_alike = x.footprint == y.footprint
        && x_width == y_width
        && (i128::from(x.offset) - i128::from(y.offset)).checked_rem(x_width.bytes.into()) == Some(0);
    let (Some(xs), Some(ys)) =
        (ranges(x, x_width.bytes, rounded_alike), ranges(y, y_width.bytes, rounded_alike))
    else {
        return possible("an address is not a plain sum");
    };
    let pairs = || xs.iter().flat_map(|one| ys.iter().map(move |other| (one, other)));
    if pairs().any(|(one, other)| one.end.max(other.end) - one.start.min(other.start) > range) {
        return possible("the offsets may wrap around");
    }
    if !pairs().any(|(one, other)| one.start < other.end && other.start < one.end) {
        return AccessRelation { overlap: Overlap::Disjoint, why: "same base, separate bytes" };
    }
    let is_exact =
        |access: &MemAccess| matches!(access.footprint, Footprint::Whole | Footprint::Halves { .. });
    if is_exact(x) && is_exact(y) {
        return AccessRelation { overlap: Overlap::Certain, why: "same base, shared bytes" };
    }
    possible("same base, and a mask or a rounding decides")
}

/// Offsets that cover every byte of an access.
fn ranges(access: &MemAccess, width: u64, rounded_alike: bool) -> Option<SmallVec<[Range<i128>; 2]>> {
    let (start, width) = (i128::from(access.offset), i128::from(width));
    let from = |start: i128, length: i128| start..start + length;
    Some(match access.footprint {
        Footprint::AlignedDown if !rounded_alike => smallvec![from(start - width + 1, 2 * width - 1)],
        Footprint::Whole | Footprint::Part | Footprint::AlignedDown => smallvec![from(start, width)],
        Footprint::Halves { second_offset } => {
            smallvec![from(start, width / 2), from(second_offset.into(), width / 2)]
        }
        _ => return None,
    })
}
