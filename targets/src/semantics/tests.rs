use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{NewInstr, Operand, Place, RegConstraint};
use rstest::rstest;

use super::language::Table;
use super::{Action, Meaning, NanRule, NoSemantics, Op, Rest, Semantics, Term, evaluate};
use crate::Snippet;

/// The build script cannot check widths. Here each of a target's own opcodes must expand for some immediates.
#[rstest]
fn every_rule_fits_its_opcodes(#[values("aarch64", "riscv64", "x86_64", "powerpc64le")] target: &str) {
    let snippet =
        Snippet::parse(target, "KILL 0, 1, 2, 7, 8, 16, 55824, %bb.0, @g, %stack.0, 12, 24").unwrap();
    let (samples, block) = (snippet.first().operands(), snippet.first().block_id());
    let (facts, subtarget) = (snippet.function().facts(), snippet.function().subtarget());
    let rules = Semantics::new(subtarget);
    let is_own = |opcode| {
        !facts.opcode(opcode).flags().contains(OpcodeFlags::PRE_ISEL)
            && opcode > rllc_mir::facts::generic::G_UBFX
    };
    let (mut misfits, mut checked) = (Vec::new(), 0);
    for opcode in
        facts.opcodes().filter(|&opcode| is_own(opcode) && rules.has_rule(facts.opcode_name(opcode)))
    {
        let mut function = snippet.function().clone();
        let mut made = Vec::new();
        // The first or the last operand may be of another kind than the others, as a branch's target is.
        let variants =
            |same| [[same; 3], [same, same, samples[0]], [same, same, samples[7]], [samples[8], same, same]];
        for [first, sample, last] in samples.iter().copied().flat_map(variants) {
            let mut operands = Vec::new();
            for position in 0..facts.operands(opcode).len() {
                let reg = subtarget
                    .operand_class(opcode, position)
                    .map(|class| function.new_vreg(RegConstraint::Class(class), None));
                let other = match position {
                    _ if position + 1 == facts.operands(opcode).len() => last,
                    0 => first,
                    _ => sample,
                };
                let is_def = position < facts.opcode(opcode).num_defs();
                operands.push(
                    reg.map_or(other, |reg| if is_def { Operand::def_of(reg) } else { Operand::use_of(reg) }),
                );
            }
            made.push(function.insert(Place::End(block), NewInstr::new(opcode).operands(operands)));
        }
        let (mut semantics, mut meaning) = (Semantics::new(subtarget), Meaning::default());
        let results: Vec<_> =
            made.iter().map(|&id| semantics.expand(function.instr(id), &mut meaning)).collect();
        // A rule may need a certain register, or an address that is not made up so easily.
        let is_left_out = |result| {
            matches!(
                result,
                Err(NoSemantics::NotCovered("these operands" | "this form of address")
                    | NoSemantics::CALLEE_POPS)
            )
        };
        if !results.iter().any(Result::is_ok) && !results.iter().copied().all(is_left_out) {
            misfits.push(format!("{}: {}", facts.opcode_name(opcode), results[4].unwrap_err()));
        }
        checked += 1;
    }
    assert!(checked > 0 && misfits.is_empty(), "{misfits:#?}");
}

#[rstest]
#[case("def f(a) = a + b", "`b` is not defined")]
#[case("def f(a) = f(a)", "`f` is not defined")]
#[case("def f(a) = add(a)", "a function is given 1 arguments, which it does not take")]
#[case("def f(a) = (a", "expected `;`, found ``")]
#[case("def add(a) = a", "`add` is defined twice")]
#[case("ADD{W,Q} (d): d = 0", "the target has no `ADDQ`")]
#[case("SUB{W,Q}? (d): d = 0", "a pattern matches no opcode")]
#[case("ADD{W,X} ADDW (d): d = 0", "`ADDW` is defined twice")]
#[case("ADD{n: W=32} ADDX (d): d = n", "`ADDX` gives no `n`")]
#[case("ADD<SIZES> (d): d = 0", "there is no set `SIZES`")]
#[case("ADDW (d): d = $nowhere", "`$nowhere` is not defined")]
fn a_fault_in_a_table_is_named(#[case] text: &'static str, #[case] cause: &str) {
    let added = Table::default().add(text, &|name| matches!(name, "ADDW" | "ADDX"));
    assert_eq!(added, Err((1, cause.to_owned())));
}

fn meaning_of(target: &str, line: &str) -> Result<Meaning, NoSemantics> {
    let (snippet, mut meaning) = (Snippet::parse(target, line).unwrap(), Meaning::default());
    Semantics::new(snippet.function().subtarget()).expand(snippet.first(), &mut meaning).map(|()| meaning)
}

#[test]
fn immediates_are_resolved_when_a_rule_is_expanded() {
    let Meaning { terms, effects } = meaning_of("aarch64", "$w0 = ORRWrs $wzr, $w1, 0").unwrap();
    let [effect] = effects[..] else { panic!("{effects:?}") };
    let Action::Write { value, rest: Rest::Zero, .. } = effect.action else { panic!("{effect:?}") };
    assert!(matches!(terms.get(value), Term::Read(_)) && terms.width(value) == 32);
}

#[test]
fn a_copy_does_not_promise_to_clear_the_upper_half() {
    let Meaning { effects, .. } = meaning_of("aarch64", "$w0 = COPY $w1").unwrap();
    assert!(matches!(effects[0].action, Action::Write { rest: Rest::PresumedZero, .. }));
}

#[rstest]
#[case("riscv64 +d", "$f0_d = FADD_D $f1_d, $f2_d, 1", NoSemantics::NotCovered("these operands"))]
#[case(
    "riscv64",
    "$x5 = ADDI $x5, target-flags(riscv-tlsdesc-add-lo) @g",
    NoSemantics::NotCovered("these target flags")
)]
#[case("aarch64", "$x0 = MRS 55840, implicit-def $nzcv", NoSemantics::NotCovered("this immediate"))]
#[case("aarch64 +aes", "$q0 = AESErr $q0, $q1", NoSemantics::NoRule)]
fn nothing_is_guessed(#[case] target: &str, #[case] line: &str, #[case] expected: NoSemantics) {
    assert_eq!(meaning_of(target, line).unwrap_err(), expected);
}

const QUIET: u128 = 0x7fc0_0001;
const SIGNALLING: u128 = 0xff80_0002;
const INFINITY: u128 = 0x7f80_0000;

#[rstest]
#[case(Op::FAdd, [QUIET, SIGNALLING, 0], [0x7fc0_0000, 0xffc0_0002, QUIET, QUIET])]
#[case(Op::FSub, [INFINITY, INFINITY, 0], [0x7fc0_0000, 0x7fc0_0000, 0xffc0_0000, 0x7fc0_0000])]
#[case(Op::Fma, [0, 0x7fc0_0003, QUIET], [0x7fc0_0000, QUIET, 0x7fc0_0003, QUIET])]
#[case(Op::Fma, [0, INFINITY, QUIET], [0x7fc0_0000, 0x7fc0_0000, QUIET, QUIET])]
fn each_target_has_its_nan(#[case] op: Op, #[case] operands: [u128; 3], #[case] expected: [u128; 4]) {
    let rules = [NanRule::Canonical, NanRule::Arm, NanRule::X86, NanRule::PowerPc];
    assert_eq!(rules.map(|rule| evaluate(op, 32, 32, operands, rule)), expected);
}

proptest::proptest! {
    #[test]
    fn software_floats_agree_with_the_host(bits: [u64; 3], shrink in 0..12u32) {
        // Exponents near the bias, or nothing interesting is ever rounded.
        let [a, b, c] = bits.map(|bits| f64::from_bits(if shrink < 11 { bits & !(0x7c0 << 52) | 0x400 << 52 } else { bits }));
        let operands = [a, b, c].map(|number| u128::from(number.to_bits()));
        let ours = |op, width| evaluate(op, 64, width, operands, NanRule::Canonical);
        let canonical = |number: f64| u128::from(if number.is_nan() { 0x7ff8 << 48 } else { number.to_bits() });
        for (op, expected) in [
            (Op::Fma, a.mul_add(b, c)),
            (Op::FRem, a % b),
            (Op::FFloor, a.floor()),
            (Op::FCeil, a.ceil()),
            (Op::FTrunc, a.trunc()),
            (Op::FRoundAway, a.round()),
            (Op::FRoundEven, a.round_ties_even()),
            (Op::FromSigned, a.to_bits().cast_signed() as f64),
        ] {
            assert_eq!(ours(op, 64), canonical(expected), "{op:?}");
        }
        assert_eq!(ours(Op::ToSigned, 32), u128::from((a as i32).cast_unsigned()));
        assert_eq!(ours(Op::ToUnsigned, 64), u128::from(a as u64));
        assert_eq!(ours(Op::FLt, 1), u128::from(a < b));
        assert!(a.is_nan() || ours(Op::FConvert, 32) == u128::from((a as f32).to_bits()));
    }
}
