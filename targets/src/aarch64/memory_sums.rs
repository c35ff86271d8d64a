//! What AArch64's additions and extensions compute, in the terms of an address.

use rllc_mir::{Extension, IndexRegister, Instr, RegisterSum};
use smallvec::smallvec;

use super::shifts::{Extend, shifted_constant};

opcodes!(aarch64: ADDXri, SUBXri, ADDXrr, ADDXrs, ADDXrx, SBFMXri);

/// Whether an opcode loads, and the part of its name that gives the data type: `SW` in `LDRSWui`, `LDURSWi`
/// and `LDRSWroX`.
pub(super) fn family(name: &'static str) -> Option<(bool, &'static str)> {
    let (direction, rest) = name.split_at_checked(2)?;
    let data = match rest.strip_prefix("UR") {
        Some(unscaled) => unscaled.strip_suffix('i')?,
        None => ["ui", "roX", "roW"].iter().find_map(|mode| rest.strip_prefix('R')?.strip_suffix(mode))?,
    };
    Some((direction == "LD", data))
}

pub(super) fn as_sum(instr: Instr<'_>) -> Option<RegisterSum> {
    let term = |position, shift: i64, extension| {
        instr.reg(position).filter(|_| (0..32).contains(&shift))?;
        Some(IndexRegister::new(position, 1 << shift, extension))
    };
    let whole = |position| term(position, 0, Extension::None);
    let (terms, constant) = match instr.opcode() {
        ADDXri => (smallvec![whole(1)?], shifted_constant(instr)?),
        SUBXri => (smallvec![whole(1)?], shifted_constant(instr)?.checked_neg()?),
        ADDXrr => (smallvec![whole(1)?, whole(2)?], 0),
        // The codes below 64 are left shifts.
        ADDXrs => (smallvec![whole(1)?, term(2, instr.imm(3)?, Extension::None)?], 0),
        ADDXrx => {
            let extend = Extend::of(instr)?;
            (smallvec![whole(1)?, term(2, extend.shift, extend.of_word()?)?], 0)
        }
        SBFMXri if (instr.imm(2)?, instr.imm(3)?) == (0, 31) => {
            (smallvec![term(1, 0, Extension::Signed32)?], 0)
        }
        _ => return None,
    };
    Some(RegisterSum { terms, constant, needs_promise: false })
}
