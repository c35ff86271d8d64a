//! Cutting a value into the pieces that a calling convention asks for, and putting it together again.

use rllc_mir::facts::generic::*;
use rllc_mir::{Builder, LowLevelType, NewInstr, VReg};
use rllc_targets::lowering::{Extension, Pieces};

/// Scalar pieces come in the order of memory.
fn in_memory_order(builder: &Builder, mut words: Vec<VReg>) -> Vec<VReg> {
    if builder.function.subtarget().triple().is_big_endian() {
        words.reverse();
    }
    words
}

/// The share of the pieces that one lane has.
fn of_lane(pieces: Pieces, lanes: u16) -> Pieces {
    let count = pieces.count / usize::from(lanes);
    Pieces { count, extension: (Extension::Any, pieces.ty.bits() * count as u64), ..pieces }
}

/// A vector with so many lanes: the first of another's, or all of them and then undefined ones.
fn with_lanes(builder: &mut Builder, value: VReg, count: usize) -> VReg {
    let ty = builder.ty(value);
    if usize::from(ty.elements().unwrap_or(1)) == count {
        return value;
    }
    let mut lanes = builder.lanes(value);
    if lanes.len() < count {
        lanes.resize(count, builder.undefined(ty.element()));
    }
    builder.merge(ty.vector(count as u16, false).in_register(), &lanes[..count])
}

pub(super) fn split(builder: &mut Builder, value: VReg, pieces: Pieces) -> Vec<VReg> {
    let ty = builder.ty(value);
    if ty == pieces.ty {
        return vec![value];
    }
    if let Some(lanes) = ty.elements().filter(|_| !pieces.ty.is_vector()) {
        let each = of_lane(pieces, lanes);
        return builder.lanes(value).into_iter().flat_map(|lane| split(builder, lane, each)).collect();
    }
    let value = builder.cast(value, ty.without_pointers());
    if let Some(lanes) = pieces.ty.elements() {
        let value = builder.resize(value, pieces.ty.element().bits(), G_ANYEXT);
        let value = with_lanes(builder, value, usize::from(lanes) * pieces.count);
        return builder.unmerge(value, pieces.ty);
    }
    let value = match pieces.extension {
        (Extension::Any, _) => value,
        (Extension::Zero, bits) => builder.resize(value, bits, G_ZEXT),
        (Extension::Sign, bits) => builder.resize(value, bits, G_SEXT),
    };
    let value = builder.resize(value, pieces.ty.bits() * pieces.count as u64, G_ANYEXT);
    let words = builder.unmerge(value, pieces.ty);
    in_memory_order(builder, words)
}

pub(super) fn join(builder: &mut Builder, parts: Vec<VReg>, pieces: Pieces, ty: LowLevelType) -> VReg {
    if ty == pieces.ty {
        return parts[0];
    }
    if let Some(lanes) = ty.elements().filter(|_| !pieces.ty.is_vector()) {
        let each = of_lane(pieces, lanes);
        let lanes: Vec<VReg> =
            parts.chunks(each.count).map(|parts| join(builder, parts.to_vec(), each, ty.element())).collect();
        return builder.merge(ty, &lanes);
    }
    let value = if let Some(lanes) = pieces.ty.elements() {
        let whole = builder.merge(pieces.ty.vector(lanes * pieces.count as u16, false), &parts);
        with_lanes(builder, whole, ty.elements().unwrap_or(1).into())
    } else {
        let words = in_memory_order(builder, parts);
        let whole =
            builder.merge(LowLevelType::scalar((pieces.ty.bits() * pieces.count as u64) as u32), &words);
        match pieces.extension {
            (kind, bits) if kind != Extension::Any && bits > ty.bits() => {
                let opcode = if kind == Extension::Zero { G_ASSERT_ZEXT } else { G_ASSERT_SEXT };
                let extended = builder.resize(whole, bits, G_ANYEXT);
                builder.define(
                    builder.ty(extended),
                    NewInstr::new(opcode).reg(extended).operand(ty.bits() as i64),
                )
            }
            _ => whole,
        }
    };
    let value = builder.resize(value, ty.element().bits(), G_ANYEXT);
    builder.cast(value, ty)
}
