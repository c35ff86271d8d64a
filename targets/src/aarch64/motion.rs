//! What is cheap on AArch64, and what is a copy.

use rllc_mir::facts::generic;
use rllc_mir::{FoldedAccess, Instr, MotionHooks, PhysReg, VReg};

use super::shifts::{Extend, SHIFT_AMOUNT};
use super::{AArch64, fold, immediates};

opcodes!(aarch64: ADDWrs, ADDXrs, SUBWrs, SUBXrs, MOVi32imm, MOVi64imm, ORRWrs, ORRXrs);
registers!(aarch64: WZR, XZR, SP, VG);
features!(aarch64: ALU_LSL_FAST, EXYNOS_CHEAP_AS_MOVE);

// The longest left shifts that cost nothing.
const FAST_SHIFT: i64 = 4;
const FAST_EXYNOS_SHIFT: i64 = 3;

impl MotionHooks for AArch64 {
    fn stack_pointer(&self) -> PhysReg {
        SP
    }

    fn is_as_cheap_as_a_move(&self, instr: Instr<'_>) -> bool {
        if instr.subtarget().has(EXYNOS_CHEAP_AS_MOVE) {
            return is_cheap_on_exynos(instr) || instr.has_cheap_as_a_move_flag();
        }
        match instr.opcode() {
            generic::COPY => !crosses_register_files(instr),
            ADDWrs | ADDXrs | SUBWrs | SUBXrs => {
                instr.subtarget().has(ALU_LSL_FAST) && matches!(instr.imm(3), Some(..=FAST_SHIFT))
            }
            MOVi32imm => true,
            MOVi64imm => {
                instr.imm(1).is_some_and(|value| immediates::takes_two_instructions_at_most(value as u64))
            }
            _ => instr.has_cheap_as_a_move_flag(),
        }
    }

    /// The vector length changes only with the streaming mode.
    fn changes_only_where_defined(&self, reg: PhysReg) -> bool {
        reg == VG
    }

    fn moved_operand(&self, instr: Instr<'_>) -> Option<usize> {
        let unshifted_with = |zero| instr.reg(1).is_some_and(|reg| reg == zero) && instr.imm(3) == Some(0);
        let is_move = match instr.opcode() {
            // With a further definition, or one of a subregister, this is a zero extension and not a copy.
            ORRWrs => unshifted_with(WZR) && instr.whole_reg(0).is_some() && instr.defs().count() == 1,
            ORRXrs => unshifted_with(XZR),
            _ => false,
        };
        (is_move && instr.reg(2).is_some()).then_some(2)
    }

    fn fold_address(&self, access: Instr<'_>, reg: VReg, address: Instr<'_>) -> Option<FoldedAccess> {
        fold::fold_address(access, reg, address)
    }
}

fn crosses_register_files(copy: Instr<'_>) -> bool {
    let class = |index| copy.function().reg_class(copy.reg(index)?);
    class(0).zip(class(1)).is_some_and(|(to, from)| copy.facts().common_subclass(to, from).is_none())
}

/// Exynos runs integer arithmetic and logic at full speed unless an operand is shifted far.
fn is_cheap_on_exynos(instr: Instr<'_>) -> bool {
    let Some((operation, form)) = instr.name().split_at_checked(3) else { return false };
    if !matches!(operation, "ADD" | "SUB" | "AND" | "BIC" | "EON" | "EOR" | "ORN" | "ORR") {
        return false;
    }
    match form.trim_start_matches('S').strip_prefix(['W', 'X']) {
        Some("ri" | "rr") => true,
        Some("rs") => {
            instr.imm(3).is_some_and(|shift| shift & SHIFT_AMOUNT == 0 || shift <= FAST_EXYNOS_SHIFT)
        }
        Some("rx" | "rx64") => Extend::of(instr).is_some_and(|extend| {
            extend.shift == 0 || extend.is_wide_and_unsigned() && extend.shift <= FAST_EXYNOS_SHIFT
        }),
        _ => false,
    }
}
