//! X86's registers and C calling conventions, as the interpreter needs them.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::subtarget::{Arch, Subtarget};
use rllc_mir::{Instr, RegOperand};

use super::calls::{INTEGERS, VECTORS, WINDOWS_INTEGERS};
use super::encoding::is_vex_or_later;
use crate::semantics::{Abi, Convention, Link, NanRule, Rest};

registers!(x86: RAX, RDX, RSP, RIP, EAX, EDX, ESP, EFLAGS, FS, XMM0);
classes!(x86: GR32, GR64, VR128X, VR256X, VR512);
features!(x86: AVX);

pub(crate) fn abi(subtarget: &Subtarget) -> Abi {
    let is_64_bit = subtarget.triple().arch() == Arch::X86_64;
    let convention = if !is_64_bit {
        Convention { word_bits: 32, integer_results: &[EAX, EDX], ..Convention::default() }
    } else if subtarget.triple().is_windows() {
        // Its floats take the register of their position, which a `Convention` cannot say.
        Convention {
            word_bits: 64,
            integers: WINDOWS_INTEGERS,
            integer_results: &[RAX],
            float_result: Some(XMM0),
            first_stack_offset: 32,
            ..Convention::default()
        }
    } else {
        Convention {
            word_bits: 64,
            integers: INTEGERS,
            floats: VECTORS,
            integer_results: &[RAX, RDX],
            float_result: Some(XMM0),
            ..Convention::default()
        }
    };
    Abi {
        // CF, PF, AF, ZF, SF and OF.
        flags: &[(EFLAGS, &[0, 2, 4, 6, 7, 11])],
        // A symbol beside `$rip` stands for its whole address.
        zero_registers: &[RIP],
        rest,
        red_zone: if is_64_bit { 128 } else { 0 },
        thread_segment: is_64_bit.then_some(FS),
        nans: NanRule::X86,
        ..Abi::plain(&[GR64, VR512], if is_64_bit { RSP } else { ESP }, Link::Stack, convention)
    }
}

/// Writing 32 bits of a general register clears the upper half. A VEX or EVEX instruction clears the rest of a
/// vector register, and so does a pseudo that will become one.
fn rest(instr: Instr<'_>, operand: RegOperand) -> Rest {
    let (function, facts) = (instr.function(), instr.facts());
    let (is_doubleword, is_vector) = match operand.reg.phys() {
        Some(reg) => (
            facts.class_contains(GR32, reg),
            [VR128X, VR256X].iter().any(|&class| facts.class_contains(class, reg)),
        ),
        None if operand.sub_reg.is_part() => {
            let bits = function.operand_bits(operand);
            (bits == Some(32), matches!(bits, Some(128 | 256)))
        }
        None => (false, false),
    };
    let will_be_vex = instr.opcode_flags().contains(OpcodeFlags::PSEUDO) && instr.subtarget().has(AVX);
    let clears = is_doubleword || is_vector && (is_vex_or_later(instr.desc()) || will_be_vex);
    if clears { Rest::Zero } else { Rest::Kept }
}
