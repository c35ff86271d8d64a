//! RISC-V's registers and calling convention, as the interpreter needs them.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{MachineFunction, PhysReg};

use crate::semantics::{Abi, BooleanContents, Convention, Initial, Link, Rest, VaField};

registers!(riscv: X0, X0_W, X0_H, X1, X2, X4, X10, X11, X12, X13, X14, X15, X16, X17, FRM);
registers!(riscv: F10_D, F11_D, F12_D, F13_D, F14_D, F15_D, F16_D, F17_D);
classes!(riscv: GPR, FPR64);
features!(riscv: D, E, F);

pub(super) const INTEGERS: &[PhysReg] = &[X10, X11, X12, X13, X14, X15, X16, X17];
const FLOATS: &[PhysReg] = &[F10_D, F11_D, F12_D, F13_D, F14_D, F15_D, F16_D, F17_D];

/// The last letter of an ABI's name, as in `lp64d`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variant {
    SoftFloat,
    Single,
    Double,
    Embedded,
}

impl Variant {
    /// Without `-target-abi` it follows from the features. The E extension allows no other ABI than its own.
    #[doc(alias = "computeTargetABI")]
    pub(super) fn of(subtarget: &Subtarget) -> Self {
        match subtarget.options().abi {
            _ if subtarget.has(E) => Self::Embedded,
            Some("ilp32e" | "lp64e") => Self::Embedded,
            Some("ilp32d" | "lp64d") => Self::Double,
            Some("ilp32f" | "lp64f") => Self::Single,
            Some(_) => Self::SoftFloat,
            None if subtarget.has(D) => Self::Double,
            None if subtarget.has(F) => Self::Single,
            None => Self::SoftFloat,
        }
    }
}

pub(crate) fn abi(subtarget: &Subtarget) -> Abi {
    let variant = Variant::of(subtarget);
    let floats = if matches!(variant, Variant::Single | Variant::Double) { FLOATS } else { &[] };
    let convention = Convention {
        word_bits: subtarget.triple().pointer_bits(),
        integers: if variant == Variant::Embedded { &INTEGERS[..6] } else { INTEGERS },
        floats,
        integer_results: &[X10, X11],
        float_result: floats.first().copied(),
        widest_float: if variant == Variant::Double { 64 } else { 32 },
        floats_overflow_to_integers: true,
        ..Convention::default()
    };
    Abi {
        zero_registers: &[X0, X0_W, X0_H],
        initial: &[(X4, Initial::ThreadPointer), (FRM, Initial::Value(0))],
        // The NaN box around a narrow float is not modelled, so nothing may depend on it.
        rest: |_, _| Rest::Undefined,
        va_list,
        va_list_bytes: Some(convention.word_bits / 8),
        booleans: [BooleanContents::ZeroOrOne; 2],
        sign_extends_atomics: true,
        ..Abi::plain(&[GPR, FPR64], X2, Link::Register(X1), convention)
    }
}

/// The registers that no named parameter takes are saved just below the arguments on the stack.
fn va_list(function: &MachineFunction, convention: &Convention) -> Option<Vec<(u32, u32, VaField)>> {
    let named = convention.named_parameters(function)?;
    let saved_bytes =
        (convention.integers.len() - named.integers) as i64 * i64::from(convention.word_bits / 8);
    Some(vec![(0, convention.word_bits, VaField::Incoming(named.stack_bytes as i64 - saved_bytes))])
}
