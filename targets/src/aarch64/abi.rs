//! AArch64's registers and AAPCS64, as the interpreter needs them.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{FrameIndex, MachineFunction};

use super::calls::{INTEGERS, VECTORS};
use crate::semantics::{Abi, Convention, Initial, Link, NanRule, Rest, VaField};

registers!(aarch64: X0, X1, Q0, SP, LR, XZR, WZR, NZCV, FPCR);
classes!(aarch64: GPR64ALL, FPR128);

pub(crate) fn abi(subtarget: &Subtarget) -> Abi {
    let triple = subtarget.triple();
    let convention = Convention {
        word_bits: 64,
        integers: INTEGERS,
        floats: VECTORS,
        integer_results: &[X0, X1],
        float_result: Some(Q0),
        aligns_pairs: !triple.is_darwin(),
        packs_stack: triple.is_darwin(),
        ..Convention::default()
    };
    Abi {
        flags: &[(NZCV, &[28, 29, 30, 31])],
        zero_registers: &[XZR, WZR],
        initial: &[(FPCR, Initial::Value(0))],
        rest: |_, _| Rest::Zero,
        va_list,
        va_list_bytes: (triple.pointer_bits() == 64)
            .then_some(if triple.is_darwin() || triple.is_windows() { 8 } else { 32 }),
        nans: NanRule::Arm,
        ..Abi::plain(&[GPR64ALL, FPR128], SP, Link::Register(LR), convention)
    }
}

fn va_list(function: &MachineFunction, convention: &Convention) -> Option<Vec<(u32, u32, VaField)>> {
    let (named, triple) = (convention.named_parameters(function)?, function.subtarget().triple());
    if triple.pointer_bits() != 64 || triple.is_windows() || function.calling_convention() == "win64cc" {
        return None;
    }
    let mut fields = vec![(0, 64, VaField::Incoming(named.stack_bytes.next_multiple_of(8) as i64))];
    if triple.is_darwin() {
        return Some(fields);
    }
    // The save areas are the first objects that the IRTranslator makes. One that would be empty is left out.
    let has_floats = function.subtarget().has_feature("fp-armv8");
    let sizes =
        [8 * (8 - named.integers as i64), if has_floats { 16 * (8 - named.floats as i64) } else { 0 }];
    let mut area = FrameIndex(0);
    for (size, (top, offset)) in sizes.into_iter().zip([(8, 24), (16, 28)]) {
        fields.push((offset, 32, VaField::Integer(-size)));
        if size == 0 {
            fields.push((top, 64, VaField::Integer(0)));
            continue;
        }
        function.stack_object(area).filter(|object| object.size == size as u64)?;
        fields.push((top, 64, VaField::Object(area, size)));
        area.0 += 1;
    }
    Some(fields)
}
