//! The loop in which a run spends its time. It does the common cases of the micro-operations, and leaves every
//! other to `execute`, which can do them all.

use super::Bits;
use super::code::{Code, Kind};
use super::memory::Memory;
use super::slots::{Origin, Slots};

/// Runs from `pc`, and gives the position of the first micro-operation that it does not do.
#[inline(never)]
pub(super) fn run(
    code: &mut Code<'_>,
    slots: &mut Slots,
    memory: &mut Memory,
    fuel: &mut u64,
    mut pc: usize,
) -> usize {
    let (ops, segments) = (&code.ops[..], &mut code.segments[..]);
    let values = &mut slots.values[..];
    let origins = &mut slots.origins[..values.len()];
    loop {
        let op = &ops[pc];
        let (a, b, to) = (op.a as usize, op.b as usize, op.to as usize);
        // The bits above the operands' width.
        let spare = 64u32.wrapping_sub(op.width.into());

        // The low bits of a slot, which must be defined.
        macro_rules! low {
            ($slot:expr, $mask:expr) => {{
                let bits = &values[$slot];
                if bits.undefined as u64 & $mask != 0 {
                    return pc;
                }
                bits.value as u64 & $mask
            }};
        }
        macro_rules! binary {
            (|$x:ident, $y:ident, $mask:pat_param| $result:expr) => {{
                let mask = u64::MAX.wrapping_shr(spare);
                let ($x, $y, $mask) = (low!(a, mask), low!(b, mask), mask);
                values[to] = Bits::defined($result.into());
            }};
        }
        // A result whose undefined bits are those of the slot `$from`.
        macro_rules! moved {
            ($result:expr, $from:expr) => {{
                let result: Bits = $result;
                if result.undefined != 0 {
                    let origin = origins[$from];
                    if origin.is_clobbered() {
                        return pc;
                    }
                    origins[to] = origin.passed_on(pc);
                }
                values[to] = result;
            }};
        }
        // With its sign in the top bit, a value compares and overflows as it does at its own width.
        let top = |value: u64| value.wrapping_shl(spare).cast_signed();

        match op.kind {
            Kind::Move => moved!(values[a].masked(MASKS[usize::from(op.width)]), a),
            Kind::Field => moved!(values[a].field(op.extra.into(), op.width.into()), a),
            Kind::Insert => {
                let is_new_undefined = values[b].undefined & MASKS[usize::from(op.width)] != 0;
                moved!(
                    values[a].with_field(op.extra.into(), op.width.into(), values[b]),
                    if is_new_undefined { b } else { a }
                );
            }
            Kind::Add => binary!(|x, y, mask| x.wrapping_add(y) & mask),
            Kind::Sub => binary!(|x, y, mask| x.wrapping_sub(y) & mask),
            Kind::Mul => binary!(|x, y, mask| x.wrapping_mul(y) & mask),
            Kind::And => binary!(|x, y, _| x & y),
            Kind::Or => binary!(|x, y, _| x | y),
            Kind::Xor => binary!(|x, y, _| x ^ y),
            Kind::Shl => binary!(|x, y, mask| if y < 64 { x << y & mask } else { 0 }),
            Kind::LShr => binary!(|x, y, _| if y < 64 { x >> y } else { 0 }),
            Kind::AShr => {
                binary!(|x, y, mask| (top(x).wrapping_shr(spare) >> y.min(63)).cast_unsigned() & mask)
            }
            Kind::Eq => binary!(|x, y, _| x == y),
            Kind::Ne => binary!(|x, y, _| x != y),
            Kind::Ult => binary!(|x, y, _| x < y),
            Kind::Ule => binary!(|x, y, _| x <= y),
            Kind::Slt => binary!(|x, y, _| top(x) < top(y)),
            Kind::Sle => binary!(|x, y, _| top(x) <= top(y)),
            Kind::AddOverflows => binary!(|x, y, _| top(x).overflowing_add(top(y)).1),
            Kind::SubOverflows => binary!(|x, y, _| top(x).overflowing_sub(top(y)).1),
            Kind::ZExt => binary!(|x, _y, _| x),
            Kind::SExt => {
                binary!(|x, _y, _| top(x).wrapping_shr(spare).cast_unsigned()
                    & MASKS[usize::from(op.extra)] as u64)
            }
            Kind::Select => {
                let chosen = if low!(a, 1) == 1 { b } else { op.c as usize };
                moved!(values[chosen].masked(MASKS[usize::from(op.width)]), chosen);
            }
            Kind::PoisonIf if low!(a, 1) == 0 => moved!(values[b].masked(MASKS[usize::from(op.width)]), b),
            Kind::Load => {
                let address = low!(a, u64::MAX).wrapping_add(low!(b, u64::MAX));
                let Some(loaded) = memory.load_plain(address, op.extra) else { return pc };
                values[to] = loaded;
                if loaded.undefined != 0 {
                    origins[to] = Origin::at(pc);
                }
            }
            Kind::Store => {
                let (address, stored) =
                    (low!(a, u64::MAX).wrapping_add(low!(b, u64::MAX)), values[op.c as usize]);
                let may_be_clobbered = stored.undefined != 0 && origins[op.c as usize].is_clobbered();
                if may_be_clobbered || !memory.store_plain(address, op.extra, stored) {
                    return pc;
                }
            }
            Kind::Count => {
                let segment = &mut segments[to];
                let Some(left) = fuel.checked_sub(segment.steps) else { return pc };
                *fuel = left;
                segment.runs += 1;
            }
            Kind::Jump => pc = to.wrapping_sub(1),
            Kind::JumpIf => {
                if low!(a, 1) == 1 {
                    pc = to;
                    continue;
                }
            }
            Kind::JumpUnless => {
                if low!(a, 1) == 0 {
                    pc = to;
                    continue;
                }
            }
            _ => return pc,
        }
        pc = pc.wrapping_add(1);
    }
}

/// The low bits, for every width that a byte can hold.
static MASKS: [u128; 256] = {
    let (mut masks, mut width) = ([u128::MAX; 256], 0);
    while width < 128 {
        masks[width] = (1 << width) - 1;
        width += 1;
    }
    masks
};
