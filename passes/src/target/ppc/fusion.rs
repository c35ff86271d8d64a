//! Macro-fusion: the pairs that POWER8 and later processors fuse, by the feature that announces each.

use rllc_mir::facts::Feature;
use rllc_mir::{Instr, Opcode};
use rllc_targets::{features, opcodes, registers};

features!(ppc: FUSE_ADDI_LOAD, FUSE_ADDIS_LOAD, FUSE_ARITH_ADD, FUSE_ADD_LOGICAL, FUSE_LOGICAL_ADD, FUSE_LOGICAL);
features!(ppc: FUSE_SHA3, FUSE_CMP, FUSE_WIDEIMM, FUSE_ZEROMOVE);
registers!(ppc: ZERO, ZERO8, CR0);
opcodes!(ppc: LD, CMPDI, MTSPR, MTSPR8);

/// The opcodes with these names.
macro_rules! set {
    ($($name:ident)*) => {{
        opcodes!(ppc: $($name),*);
        &[$($name),*]
    }};
}

const ADDS: &[Opcode] = set!(ADD4 ADD8 SUBF SUBF8);
const LOGIC: &[Opcode] = set!(AND ANDC EQV NAND NOR OR ORC XOR AND8 ANDC8 EQV8 NAND8 NOR8 OR8 ORC8 XOR8);
const VECTOR_LOGIC: &[Opcode] = set!(VAND VANDC VEQV VNAND VNOR VOR VORC VXOR);
const ADD_LOW: &[Opcode] = set!(ADDI ADDI8 ADDItocL ADDItocL8);
const ADD_HIGH: &[Opcode] = set!(ADDIS ADDIS8 ADDIStocHA8);
const UNSIGNED_LOADS: &[Opcode] = set!(
    LBZ LBZ8 LBZX LBZX8 LBZXTLS LBZXTLS_ LBZXTLS_32 LHZ LHZ8 LHZX LHZX8 LHZXTLS LHZXTLS_ LHZXTLS_32
    LWZ LWZ8 LWZX LWZX8 LWZXTLS LWZXTLS_ LWZXTLS_32
);

struct Rule {
    feature: Feature,
    first: &'static [Opcode],
    second: &'static [Opcode],
    /// The operand of the second that must be the first's result.
    link: Option<usize>,
    accepts: fn(Instr<'_>, Instr<'_>) -> bool,
}

const fn pair(feature: Feature, first: &'static [Opcode], second: &'static [Opcode]) -> Rule {
    Rule { feature, first, second, link: None, accepts: |_, _| true }
}

impl Rule {
    const fn linked_at(self, operand: usize) -> Self {
        Self { link: Some(operand), ..self }
    }

    const fn when(self, accepts: fn(Instr<'_>, Instr<'_>) -> bool) -> Self {
        Self { accepts, ..self }
    }
}

const RULES: &[Rule] = &[
    pair(FUSE_ADDI_LOAD, ADD_LOW, set!(LXVD2X LXVW4X LXVDSX LVEBX LVEHX LVEWX LVX LXSDX))
        .linked_at(2)
        .when(|_, load| !is_zero(load, 1)),
    pair(FUSE_ADDIS_LOAD, ADD_HIGH, set!(LD LBZ LBZ8 LHZ LHZ8 LWZ LWZ8))
        .linked_at(2)
        .when(is_short_displacement),
    pair(FUSE_ARITH_ADD, set!(ADD4 ADD8 MULLD), set!(ADD4 ADD8)),
    pair(FUSE_ADD_LOGICAL, ADDS, set!(AND AND8 OR OR8 NAND NAND8 NOR NOR8)),
    pair(FUSE_LOGICAL_ADD, LOGIC, ADDS),
    pair(FUSE_LOGICAL, LOGIC, LOGIC),
    pair(FUSE_ARITH_ADD, set!(VADDUDM), set!(VADDUDM)),
    pair(FUSE_LOGICAL, VECTOR_LOGIC, VECTOR_LOGIC),
    pair(FUSE_ARITH_ADD, set!(RLDICR RLDICR_32), ADDS)
        .when(|shift, _| rotates(shift, 3, 60) || rotates(shift, 6, 57)),
    pair(FUSE_SHA3, set!(RLDICL RLDICL_32 RLDICL_32_64), set!(XOR XOR8))
        .linked_at(1)
        .when(|it, _| rotates(it, 1, 0)),
    pair(FUSE_SHA3, set!(RLDICR RLDICR_32), set!(XOR XOR8)).linked_at(1).when(|it, _| rotates(it, 1, 63)),
    pair(FUSE_CMP, UNSIGNED_LOADS, set!(CMPDI CMPLDI CMPLWI))
        .linked_at(1)
        .when(|_, compare| compares_small(compare, compare.opcode() == CMPDI)),
    pair(FUSE_CMP, set!(LD LDX LDXTLS LDXTLS_), set!(CMPDI CMPLDI))
        .linked_at(1)
        .when(|_, compare| compares_small(compare, compare.opcode() == CMPDI)),
    pair(FUSE_CMP, set!(LHA LHA8 LHAX LHAX8 LWA LWA_32 LWAX LWAX_32), set!(CMPLDI CMPLWI))
        .linked_at(1)
        .when(|_, compare| compares_small(compare, true)),
    pair(FUSE_WIDEIMM, set!(ORI ORI8), set!(ORIS ORIS8)).linked_at(1),
    pair(FUSE_WIDEIMM, set!(LIS LIS8 ORIS ORIS8), set!(ORI ORI8)).linked_at(1),
    pair(FUSE_WIDEIMM, set!(XORI XORI8), set!(XORIS XORIS8)).linked_at(1),
    pair(FUSE_WIDEIMM, set!(XORIS XORIS8), set!(XORI XORI8)).linked_at(1),
    pair(FUSE_WIDEIMM, ADD_HIGH, ADD_LOW)
        .linked_at(1)
        .when(|high, low| !is_zero(high, 1) && halfword(low) >= Some(0)),
    pair(FUSE_WIDEIMM, ADD_LOW, ADD_HIGH)
        .linked_at(1)
        .when(|low, _| !is_zero(low, 1) && halfword(low) >= Some(2)),
    pair(
        FUSE_ZEROMOVE,
        set!(MTCTR MTCTRloop MTSPR8 MTSPR),
        set!(BCCTR BCCTRn BCCTR8 BCCTR8n BCCTRL BCCTRLn BCCTRL8 BCCTRL8n gBCCTR gBCCTRL),
    )
    .when(|first, _| writes_special(first, 9)),
    pair(FUSE_ZEROMOVE, set!(MTLR8 MTLR MTSPR8 MTSPR), set!(BCLR BCLRn gBCLR BCLRL BCLRLn gBCLRL))
        .when(|first, _| writes_special(first, 8)),
];

fn is_zero(instr: Instr<'_>, index: usize) -> bool {
    instr.reg(index).is_some_and(|reg| reg == ZERO || reg == ZERO8)
}

fn halfword(instr: Instr<'_>) -> Option<i16> {
    instr.imm(2).map(|value| value as i16)
}

fn rotates(instr: Instr<'_>, by: i64, mask_edge: i64) -> bool {
    instr.imm(2) == Some(by) && instr.imm(3) == Some(mask_edge)
}

fn writes_special(instr: Instr<'_>, number: i64) -> bool {
    !matches!(instr.opcode(), MTSPR | MTSPR8) || instr.imm(0) == Some(number)
}

/// A comparison with 0, 1 or perhaps -1, whose result can go to `$cr0`.
fn compares_small(compare: Instr<'_>, allows_minus_one: bool) -> bool {
    compare.reg(0).is_some_and(|reg| reg.is_virtual() || reg == CR0)
        && (matches!(compare.imm(2), Some(0 | 1)) || allows_minus_one && halfword(compare) == Some(-1))
}

/// The load must be able to overwrite its base, and the high part must be little more than a sign.
fn is_short_displacement(high: Instr<'_>, load: Instr<'_>) -> bool {
    let overwrites_base =
        load.reg(0).is_none_or(|reg| reg.is_virtual() || load.reg(2) == Some(reg) && !is_zero(load, 0));
    let sign_bit = if load.opcode() == LD { 13 } else { 15 };
    overwrites_base
        && match halfword(high) {
            None | Some(0..16) => true,
            Some(-16..0) => load.imm(1).is_none_or(|low| low >> sign_bit & 1 == 0),
            Some(_) => false,
        }
}

/// For each opcode, a bit for each rule in which it can be the second. Every instruction of a function is looked up.
static RULES_OF_SECOND: [u32; 4096] = {
    let (mut table, mut rule) = ([0; _], 0);
    while rule < RULES.len() {
        let mut rest = RULES[rule].second;
        while let [opcode, later @ ..] = rest {
            table[opcode.0 as usize] |= 1 << rule;
            rest = later;
        }
        rule += 1;
    }
    table
};

pub(super) fn fuses(first: Option<Instr<'_>>, second: Instr<'_>) -> bool {
    let bits = RULES_OF_SECOND.get(second.opcode().index()).copied().unwrap_or(0);
    let listed =
        (bits.trailing_zeros()..u32::BITS - bits.leading_zeros()).filter(|rule| bits >> rule & 1 != 0);
    let mut rules =
        listed.map(|rule| &RULES[rule as usize]).filter(|rule| second.subtarget().has(rule.feature));
    let Some(first) = first else { return rules.next().is_some() };
    rules.filter(|rule| rule.first.contains(&first.opcode())).any(|rule| {
        rule.link.is_none_or(|link| first.reg(0).is_some() && first.reg(0) == second.reg(link))
            && (rule.accepts)(first, second)
    })
}
