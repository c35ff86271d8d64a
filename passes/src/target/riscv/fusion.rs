//! Macro-fusion: the pairs that RISC-V processors fuse.
//! In each, the second instruction overwrites the first's result.

use rllc_mir::facts::Feature;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, Opcode};
use rllc_targets::{features, opcodes};

features!(riscv: LUI_ADDI_FUSION, AUIPC_ADDI_FUSION, ZEXTH_FUSION, ZEXTW_FUSION, SHIFTED_ZEXTW_FUSION, BFEXT_FUSION);
features!(riscv: LD_ADD_FUSION, ADD_LOAD_FUSION, ADDI_LOAD_FUSION, AUIPC_LOAD_FUSION, LUI_LOAD_FUSION, SHXADD_LOAD_FUSION);
opcodes!(riscv: LUI, AUIPC, ADDI, ADDIW, SLLI, SRLI, ADD, ADD_UW, LB, LH, LW, LD, LBU, LHU, LWU);
opcodes!(riscv: SH1ADD, SH2ADD, SH3ADD, SH1ADD_UW, SH2ADD_UW, SH3ADD_UW);

const LOADS: &[Opcode] = &[LB, LH, LW, LD, LBU, LHU, LWU];

/// A feature, the first opcodes, the second, and a test of the immediates of the two.
type Rule = (Feature, &'static [Opcode], &'static [Opcode], fn([Option<i64>; 2]) -> bool);

const RULES: &[Rule] = &[
    (LUI_ADDI_FUSION, &[LUI], &[ADDI, ADDIW], |_| true),
    (AUIPC_ADDI_FUSION, &[AUIPC], &[ADDI], |_| true),
    (ZEXTH_FUSION, &[SLLI], &[SRLI], |shifts| shifts == [Some(48); 2]),
    (ZEXTW_FUSION, &[SLLI], &[SRLI], |shifts| shifts == [Some(32); 2]),
    (SHIFTED_ZEXTW_FUSION, &[SLLI], &[SRLI], |shifts| matches!(shifts, [Some(32), Some(0..32)])),
    (BFEXT_FUSION, &[SLLI], &[SRLI], |_| true),
    (LD_ADD_FUSION, &[ADD], &[LD], |[_, offset]| offset == Some(0)),
    (ADD_LOAD_FUSION, &[ADD, ADD_UW], LOADS, |_| true),
    (ADDI_LOAD_FUSION, &[ADDI], LOADS, |_| true),
    (AUIPC_LOAD_FUSION, &[AUIPC], LOADS, |_| true),
    (LUI_LOAD_FUSION, &[LUI], LOADS, |_| true),
    (SHXADD_LOAD_FUSION, &[SH1ADD, SH2ADD, SH3ADD, SH1ADD_UW, SH2ADD_UW, SH3ADD_UW], LOADS, |_| true),
];

pub(super) fn is_wanted(subtarget: &Subtarget) -> bool {
    RULES.iter().any(|rule| subtarget.has(rule.0))
}

/// Whether the second reads the first's result, and can be given the same register.
fn can_share_register(first: Instr<'_>, second: Instr<'_>) -> bool {
    let Some(result) = first.reg(0).filter(|&result| second.reg(1) == Some(result)) else { return false };
    second.reg(0).is_some_and(|reg| reg.is_virtual() || reg == result)
        && result.virt().is_none_or(|reg| first.function().only_use_of(reg).is_some())
}

pub(super) fn fuses(first: Option<Instr<'_>>, second: Instr<'_>) -> bool {
    let mut rules =
        RULES.iter().filter(|rule| second.subtarget().has(rule.0) && rule.2.contains(&second.opcode()));
    rules.any(|(_, starts, _, accepts)| {
        first.is_none_or(|first| {
            starts.contains(&first.opcode())
                && accepts([first.imm(2), second.imm(2)])
                && can_share_register(first, second)
        })
    })
}
