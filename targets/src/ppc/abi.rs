//! PowerPC's registers and ELF calling conventions, as the interpreter needs them.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, MachineFunction, PhysReg, RegClassId, RegOperand};

use crate::semantics::{Abi, Convention, Initial, Link, NanRule, Rest};

opcodes!(ppc: ADJCALLSTACKDOWN);
registers!(ppc: R1, R3, R4, R5, R6, R7, R8, R9, R10, X1, X3, X4, X5, X6, X7, X8, X9, X10, LR, LR8, ZERO, ZERO8);
registers!(ppc: F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13);
registers!(ppc: X2, X13, BP8, CARRY, CR0, CR1, CR2, CR3, CR4, CR5, CR6, CR7);
classes!(ppc: G8RC, GPRC, GPRC_NOR0, GPRC_AND_GPRC_NOR0, VSRC, VSFRC, VSSRC, F4RC, CRRC, CRBITRC);
sub_regs!(ppc: SUB_32, SUB_64, SUB_64_HI_PHONY, SUB_LT, SUB_GT, SUB_EQ, SUB_UN);

/// A register holds a `float` as a `double`. The last three classes count only in 64-bit mode, where an
/// instruction on words writes the whole of its register, and llc removes extensions because of that.
const CLASS_WIDTHS: &[(RegClassId, u32)] = &[
    (CRRC, 4),
    (CRBITRC, 1),
    (F4RC, 64),
    (VSSRC, 64),
    (GPRC, 64),
    (GPRC_NOR0, 64),
    (GPRC_AND_GPRC_NOR0, 64),
];

const FIELD: &[u32] = &[0, 1, 2, 3];
/// CA has the place that it has in XER.
const FLAGS: &[(PhysReg, &[u32])] = &[
    (CARRY, &[29]),
    (CR0, FIELD),
    (CR1, FIELD),
    (CR2, FIELD),
    (CR3, FIELD),
    (CR4, FIELD),
    (CR5, FIELD),
    (CR6, FIELD),
    (CR7, FIELD),
];

pub(crate) fn abi(subtarget: &Subtarget) -> Abi {
    let triple = subtarget.triple();
    let shared =
        Convention { float_result: Some(F1), holds_floats_as_doubles: true, ..Convention::default() };
    let plain = if triple.is_64_bit() {
        let convention = Convention {
            word_bits: 64,
            integers: &[X3, X4, X5, X6, X7, X8, X9, X10],
            floats: &[F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13],
            integer_results: &[X3, X4],
            // The linkage area, then a slot for each argument register.
            first_stack_offset: if triple.is_big_endian() { 48 + 64 } else { 32 + 64 },
            floats_shadow_integers: true,
            ..shared
        };
        Abi {
            class_widths: CLASS_WIDTHS,
            sub_reg_widths: &[(SUB_32, 64)],
            // With the TOC base at 0, an offset from it is an address.
            initial: &[(X2, Initial::Value(0)), (X13, Initial::ThreadPointer)],
            red_zone: 288,
            ..Abi::plain(&[G8RC, VSRC, CRRC], X1, Link::Register(LR8), convention)
        }
    } else {
        let convention = Convention {
            word_bits: 32,
            integers: &[R3, R4, R5, R6, R7, R8, R9, R10],
            floats: &[F1, F2, F3, F4, F5, F6, F7, F8],
            integer_results: &[R3, R4],
            first_stack_offset: 8,
            aligns_pairs: true,
            ..shared
        };
        Abi {
            class_widths: &CLASS_WIDTHS[..4],
            red_zone: if triple.is_aix() { 220 } else { 0 },
            ..Abi::plain(&[G8RC, VSRC, CRRC], R1, Link::Register(LR), convention)
        }
    };
    Abi {
        // The ISA numbers bits and doublewords from the top.
        sub_reg_offsets: &[
            (SUB_64, 64),
            (SUB_64_HI_PHONY, 0),
            (SUB_LT, 3),
            (SUB_GT, 2),
            (SUB_EQ, 1),
            (SUB_UN, 0),
        ],
        flags: FLAGS,
        // The table keeps the count of a hardware loop in BP8. MIR does not record whether X2 is reserved.
        per_frame: &[BP8, X2],
        reserved_call_frame,
        zero_registers: &[ZERO, ZERO8],
        rest,
        nans: NanRule::PowerPc,
        ..plain
    }
}

/// Before ISA 3.1, writing a scalar leaves the other doubleword of its VSR undefined.
fn rest(instr: Instr<'_>, operand: RegOperand) -> Rest {
    let is_scalar = match operand.reg.phys() {
        Some(reg) => instr.facts().class_contains(VSFRC, reg),
        None => operand.sub_reg == SUB_64,
    };
    if is_scalar { Rest::Undefined } else { Rest::Kept }
}

/// llc copies a `byval` argument into place before its call sequence starts, so the stack pointer must not move.
fn reserved_call_frame(function: &MachineFunction) -> u64 {
    let setups = function.instrs().filter(|instr| instr.opcode() == ADJCALLSTACKDOWN);
    let largest = setups.filter_map(|setup| u32::try_from(setup.imm(0)?).ok()).max();
    u64::from(largest.unwrap_or(0)).next_multiple_of(16)
}
