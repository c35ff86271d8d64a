//! Folding additions and extensions into AArch64's addressing modes.

use std::ops::Range;

use rllc_mir::facts::generic;
use rllc_mir::{Extension, FoldedAccess, Instr, Opcode, Reg, VReg};

use super::memory_pairs::PAIR_OFFSETS;
use super::shifts::{Extend, shifted_constant};

opcodes!(aarch64: ADDXri, SUBXri, ADDXrr, ADDXrs, ADDXrx, SBFMXri, ORRWrs);
registers!(aarch64: WZR);
classes!(aarch64: GPR32, GPR64, GPR64sp);
sub_regs!(aarch64: SUB_32);
features!(aarch64: ADDR_LSL_SLOW_14, SLOW_STRQRO_STORE);

/// In bytes.
const UNSCALED_OFFSETS: Range<i64> = -256..256;
/// In units of the width.
const SCALED_OFFSETS: Range<i64> = 0..4096;

/// One load or store in its four addressing modes, such as `LDRXui`, `LDURXi`, `LDRXroX` and `LDRXroW`.
struct Family {
    bytes: i64,
    scaled: Opcode,
    unscaled: Opcode,
    ro_x: Opcode,
    ro_w: Opcode,
}

macro_rules! families {
    ($($bytes:literal: $scaled:ident $unscaled:ident $wide:ident $narrow:ident;)*) => {
        opcodes!(aarch64: $($scaled, $unscaled, $wide, $narrow),*);

        fn family_of(opcode: Opcode) -> Option<Family> {
            match opcode {
                $($scaled | $unscaled | $wide => Some(Family {
                    bytes: $bytes, scaled: $scaled, unscaled: $unscaled, ro_x: $wide, ro_w: $narrow
                }),)*
                _ => None,
            }
        }
    };
}

// LLC-QUIRK: llc folds into no single-precision access, so `LDRSui` and `STRSui` are not listed.
families! {
    16: LDRQui LDURQi LDRQroX LDRQroW;
    16: STRQui STURQi STRQroX STRQroW;
    8: LDRDui LDURDi LDRDroX LDRDroW;
    8: STRDui STURDi STRDroX STRDroW;
    8: LDRXui LDURXi LDRXroX LDRXroW;
    8: STRXui STURXi STRXroX STRXroW;
    4: LDRWui LDURWi LDRWroX LDRWroW;
    4: LDRSWui LDURSWi LDRSWroX LDRSWroW;
    4: STRWui STURWi STRWroX STRWroW;
    2: LDRHui LDURHi LDRHroX LDRHroW;
    2: STRHui STURHi STRHroX STRHroW;
    2: LDRHHui LDURHHi LDRHHroX LDRHHroW;
    2: STRHHui STURHHi STRHHroX STRHHroW;
    2: LDRSHXui LDURSHXi LDRSHXroX LDRSHXroW;
    2: LDRSHWui LDURSHWi LDRSHWroX LDRSHWroW;
    1: LDRBui LDURBi LDRBroX LDRBroW;
    1: STRBui STURBi STRBroX STRBroW;
    1: LDRBBui LDURBBi LDRBBroX LDRBBroW;
    1: STRBBui STURBBi STRBBroX STRBBroW;
    1: LDRSBXui LDURSBXi LDRSBXroX LDRSBXroW;
    1: LDRSBWui LDURSBWi LDRSBWroX LDRSBWroW;
}

/// An operand of some instruction that is to become the index of an access.
struct Index<'f> {
    holder: Instr<'f>,
    position: usize,
    extend: Extension,
    shift: i64,
}

pub(super) fn fold_address(access: Instr<'_>, reg: VReg, address: Instr<'_>) -> Option<FoldedAccess> {
    let family = family_of(access.opcode())?;
    if access.reg(0)? == reg {
        return None;
    }
    if access.opcode() == family.ro_x {
        return fold_extension(&family, access, reg, address);
    }
    let unit = if access.opcode() == family.scaled { family.bytes } else { 1 };
    let offset = access.imm(2)?.checked_mul(unit)?;
    let base = address.whole_reg(1)?;
    let index = |extend, shift| Index { holder: address, position: 2, extend, shift };
    let index = match (address.opcode(), address.imm(3)) {
        (ADDXri, _) => {
            return with_offset(&family, base, offset, offset.checked_add(shifted_constant(address)?)?);
        }
        (SUBXri, _) => {
            return with_offset(&family, base, offset, offset.checked_sub(shifted_constant(address)?)?);
        }
        (ADDXrr, _) => index(Extension::None, 0),
        (ADDXrs, Some(shift)) => index(Extension::None, shift),
        (ADDXrx, _) => {
            let extend = Extend::of(address)?;
            index(extend.of_word()?, extend.shift)
        }
        _ => return None,
    };
    let is_slow = family.scaled == STRQui && access.subtarget().has(SLOW_STRQRO_STORE)
        || address.opcode() == ADDXrs
            && !matches!(index.shift, 2 | 3)
            && access.subtarget().has(ADDR_LSL_SLOW_14);
    if offset != 0 || is_slow && !access.function().optimizes_for_size() {
        return None;
    }
    with_index(&family, base, &index)
}

/// Turns `[base, extended]` into `[base, narrow, sxtw]` or `uxtw`.
fn fold_extension(
    family: &Family,
    access: Instr<'_>,
    reg: VReg,
    extension: Instr<'_>,
) -> Option<FoldedAccess> {
    let shift = if access.imm(4)? == 0 { 0 } else { family.bytes.ilog2().into() };
    let base = match (access.whole_reg(1)?, access.whole_reg(2)?) {
        _ if access.imm(3)? != 0 => return None,
        (base, index) if base != reg && index == reg => base,
        // Without a shift the two may change places.
        (base, index) if base == reg && index != reg && shift == 0 => index,
        _ => return None,
    };
    let index = match extension.opcode() {
        SBFMXri if (extension.imm(2)?, extension.imm(3)?) == (0, 31) => {
            Index { holder: extension, position: 1, extend: Extension::Signed32, shift }
        }
        generic::SUBREG_TO_REG if (extension.imm(1)?, extension.imm(3)?) == (0, SUB_32.0.into()) => {
            let (function, narrow) = (extension.function(), extension.reg(2)?.virt()?);
            let mov = function.only_use_of(narrow).and(function.def_of(narrow))?;
            if mov.opcode() != ORRWrs || mov.reg(1)? != WZR || mov.imm(3)? != 0 {
                return None;
            }
            Index { holder: mov, position: 2, extend: Extension::Unsigned32, shift }
        }
        _ => return None,
    };
    with_index(family, base, &index)
}

fn with_offset(family: &Family, base: Reg, old: i64, new: i64) -> Option<FoldedAccess> {
    // An access that could become half of an `ldp` or `stp` must keep an offset that a pair can encode.
    let pair_reach = PAIR_OFFSETS.start() * family.bytes..=PAIR_OFFSETS.end() * family.bytes;
    if family.bytes >= 4 && pair_reach.contains(&old) && !pair_reach.contains(&new) {
        return None;
    }
    if UNSCALED_OFFSETS.contains(&new) {
        return Some(FoldedAccess::with_offset(family.unscaled, base, new));
    }
    let fits = new % family.bytes == 0 && SCALED_OFFSETS.contains(&(new / family.bytes));
    fits.then(|| FoldedAccess::with_offset(family.scaled, base, new / family.bytes))
}

fn with_index(family: &Family, base: Reg, index: &Index<'_>) -> Option<FoldedAccess> {
    let (function, facts) = (index.holder.function(), index.holder.facts());
    let operand = index.holder.operand(index.position)?.as_reg()?;
    let class = function.class_of(operand.reg.virt()?)?;
    let takes_low_half = index.extend != Extension::None && facts.is_subclass(class, GPR64);
    let fits = (index.shift == 0 || index.shift == family.bytes.ilog2().into())
        && (!operand.sub_reg.is_part() || takes_low_half && operand.sub_reg == SUB_32)
        && facts.common_subclass(function.class_of(base.virt()?)?, GPR64sp).is_some();
    fits.then(|| FoldedAccess {
        opcode: if index.extend == Extension::None { family.ro_x } else { family.ro_w },
        base,
        base_class: Some(GPR64sp),
        index: Some(operand.reg),
        index_part: takes_low_half.then_some((SUB_32, GPR32)),
        immediates: [(index.extend == Extension::Signed32).into(), (index.shift != 0).into()].into(),
    })
}
