//! Macro-fusion: the pairs that AArch64 processors fuse, by the feature that announces each.

use rllc_mir::Instr;
use rllc_mir::facts::Feature;
use rllc_mir::subtarget::Subtarget;
use rllc_targets::{features, opcodes, registers};

features!(aarch64: ARITH_BCC_FUSION, CMP_BCC_FUSION, ARITH_CBZ_FUSION, FUSE_AES, FUSE_CRYPTO_EOR, FUSE_ADRP_ADD);
features!(aarch64: FUSE_LITERALS, FUSE_ADDRESS, FUSE_CSEL, FUSE_CSET, FUSE_ARITH_LOGIC, FUSE_ADDSUB_2REG_CONST1);
opcodes!(aarch64: Bcc, CBZW, CBZX, CBNZW, CBNZX, CSELWr, CSELXr, CSINCWr, CSINCXr, ADR, ADRP, ADDXri);
opcodes!(aarch64: AESErr, AESDrr, AESMCrr, AESMCrrTied, AESIMCrr, AESIMCrrTied, EORv16i8);
opcodes!(aarch64: PMULLv16i8, PMULLv8i8, PMULLv1i64, PMULLv2i64, MOVZWi, MOVZXi, MOVKWi, MOVKXi);
registers!(aarch64: WZR, XZR);

/// How an arithmetic or logical instruction gets its second input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Immediate,
    Register,
    /// A register that the opcode could shift, but does not.
    Unshifted,
    /// A register that the opcode could extend, but does not.
    Unextended,
}

/// The operation and the second input of an instruction such as `ADDSWrs`, if that input is plain.
fn operation(instr: Instr<'_>) -> Option<(&'static str, Input)> {
    let name = instr.name();
    let (name, form) = name.strip_suffix("64").unwrap_or(name).rsplit_once(['W', 'X'])?;
    let input = match form {
        "ri" => Input::Immediate,
        "rr" => Input::Register,
        "rs" if instr.imm(3) == Some(0) => Input::Unshifted,
        "rx" if instr.imm(3) == Some(0) => Input::Unextended,
        _ => return None,
    };
    Some((name, input))
}

/// The operation of an instruction on two plain registers.
fn on_registers(instr: Instr<'_>) -> &'static str {
    operation(instr).filter(|it| matches!(it.1, Input::Register | Input::Unshifted)).map_or("", |it| it.0)
}

fn is_zero(instr: Instr<'_>, index: usize) -> bool {
    instr.reg(index).is_some_and(|reg| reg == WZR || reg == XZR)
}

fn sets_flags(instr: Instr<'_>) -> bool {
    operation(instr)
        .is_some_and(|it| matches!(it.0, "ADDS" | "SUBS" | "ANDS" | "BICS") && it.1 != Input::Unextended)
}

fn compares(instr: Instr<'_>) -> bool {
    is_zero(instr, 0) && operation(instr).is_some_and(|it| it.0 == "SUBS")
}

fn is_unsigned_offset_access(instr: Instr<'_>) -> bool {
    instr.name().ends_with("ui") && (instr.name().starts_with("LDR") || instr.name().starts_with("STR"))
}

/// A feature, a test of the second instruction, and a test of the pair.
type Rule = (Feature, fn(Instr<'_>) -> bool, fn(Instr<'_>, Instr<'_>) -> bool);

const RULES: &[Rule] = &[
    (FUSE_ADRP_ADD, |second| second.opcode() == ADDXri, |first, _| first.opcode() == ADRP),
    (
        FUSE_AES,
        |second| matches!(second.opcode(), AESMCrr | AESMCrrTied),
        |first, _| first.opcode() == AESErr,
    ),
    (
        FUSE_AES,
        |second| matches!(second.opcode(), AESIMCrr | AESIMCrrTied),
        |first, _| first.opcode() == AESDrr,
    ),
    (
        FUSE_CRYPTO_EOR,
        |second| second.opcode() == EORv16i8,
        |first, _| {
            matches!(first.opcode(), AESErr | AESDrr | PMULLv16i8 | PMULLv8i8 | PMULLv1i64 | PMULLv2i64)
        },
    ),
    (ARITH_BCC_FUSION, |second| second.opcode() == Bcc, |first, _| sets_flags(first)),
    (CMP_BCC_FUSION, |second| second.opcode() == Bcc, |first, _| sets_flags(first) && is_zero(first, 0)),
    (
        ARITH_CBZ_FUSION,
        |second| matches!(second.opcode(), CBZW | CBZX | CBNZW | CBNZX),
        |first, _| {
            matches!(
                operation(first),
                Some(
                    ("ADD" | "SUB" | "AND" | "EOR" | "ORR", Input::Immediate | Input::Register)
                        | ("ADD" | "SUB" | "AND" | "BIC", Input::Unshifted)
                )
            )
        },
    ),
    (
        FUSE_LITERALS,
        |second| matches!((second.opcode(), second.imm(3)), (MOVKWi, Some(16)) | (MOVKXi, Some(16 | 48))),
        |first, second| match (first.opcode(), second.opcode(), second.imm(3)) {
            (MOVZWi, MOVKWi, _) | (MOVZXi, MOVKXi, Some(16)) => true,
            (MOVKXi, MOVKXi, Some(48)) => first.imm(3) == Some(32),
            _ => false,
        },
    ),
    (FUSE_ADDRESS, is_unsigned_offset_access, |first, second| {
        first.opcode() == ADRP || first.opcode() == ADR && second.imm(2) == Some(0)
    }),
    (
        FUSE_CSEL,
        |second| matches!(second.opcode(), CSELWr | CSELXr),
        |first, second| compares(first) && (first.reg(0) == Some(WZR.into())) == (second.opcode() == CSELWr),
    ),
    (
        FUSE_CSET,
        |second| matches!(second.opcode(), CSINCWr | CSINCXr) && is_zero(second, 1) && is_zero(second, 2),
        |first, _| compares(first),
    ),
    (
        FUSE_ARITH_LOGIC,
        |second| {
            matches!(on_registers(second), "ADD" | "SUB" | "AND" | "BIC" | "EON" | "EOR" | "ORN" | "ORR")
        },
        |first, _| matches!(on_registers(first), "ADD" | "SUB" | "ADDS" | "SUBS"),
    ),
    (
        FUSE_ARITH_LOGIC,
        |second| matches!(on_registers(second), "ADDS" | "SUBS"),
        |first, _| matches!(on_registers(first), "ADD" | "SUB"),
    ),
    (
        FUSE_ADDSUB_2REG_CONST1,
        |second| {
            matches!(operation(second), Some(("ADD" | "SUB", Input::Immediate))) && second.imm(2) == Some(1)
        },
        |first, second| operation(second).is_some_and(|it| it.0 == on_registers(first)),
    ),
];

/// Whether the macro-fusion mutation runs at all.
///
/// LLC-QUIRK: a fusion feature that is not in this list has effect only beside one that is.
pub(super) fn is_wanted(subtarget: &Subtarget) -> bool {
    [
        ARITH_BCC_FUSION,
        ARITH_CBZ_FUSION,
        FUSE_AES,
        FUSE_ARITH_LOGIC,
        FUSE_CSEL,
        FUSE_CSET,
        FUSE_ADRP_ADD,
        FUSE_LITERALS,
    ]
    .into_iter()
    .any(|feature| subtarget.has(feature))
}

pub(super) fn fuses(first: Option<Instr<'_>>, second: Instr<'_>) -> bool {
    let mut rules =
        RULES.iter().filter(|(feature, ends, _)| second.subtarget().has(*feature) && ends(second));
    rules.any(|(.., starts)| first.is_none_or(|first| starts(first, second)))
}
