use proptest::prelude::*;
use rllc_targets::semantics::{NanRule, Op, Shape, evaluate, mask};

use super::bits::{self, Bits};
use super::code::{Code, Kind, MicroOp};
use super::fast;
use super::memory::Memory;
use super::slots::{SlotKind, Slots};

/// Values with long runs of equal bits, which reach the edges of comparisons, carries and shifts.
fn pattern() -> impl Strategy<Value = u128> {
    prop_oneof![
        any::<u128>(),
        0..130u128,
        (any::<u128>(), 0..128u32).prop_map(|(bits, shift)| !(bits >> shift)),
        (0..128u32).prop_map(|bit| 1 << bit)
    ]
}

fn integer_ops() -> impl Iterator<Item = Op> {
    Op::ALL.iter().map(|entry| entry.0).filter(|op| !op.is_float())
}

fn result_width(op: Op, width: u32) -> u32 {
    match op.shape() {
        Shape::Test => 1,
        Shape::Conversion => (width + 7).min(128),
        _ => width,
    }
}

proptest! {
    /// A bit that counts as defined has that value whatever the undefined ones are.
    #[test]
    fn defined_bits_do_not_depend_on_undefined_ones(
        values in [pattern(), pattern(), pattern()],
        holes in [pattern(), pattern(), pattern()],
        are_whole in any::<[bool; 3]>(),
        width in prop::sample::select(vec![1, 3, 8, 32, 64, 65, 128]),
    ) {
        for op in integer_ops().filter(|op| !matches!(op, Op::Freeze | Op::PoisonIf)) {
            let used = |position| match position {
                _ if position >= op.shape().arity() => 0,
                0 if op == Op::Select => 1,
                _ => mask(width),
            };
            let actual = [0, 1, 2].map(|position| values[position] & used(position));
            let hidden = [0, 1, 2].map(|position| {
                let undefined = if are_whole[position] { 0 } else { holes[position] & used(position) };
                Bits { value: actual[position] & !undefined, undefined }
            });
            let result = bits::apply(op, width, result_width(op, width), hidden, false, NanRule::Canonical);
            let expected = evaluate(op, width, result_width(op, width), actual, NanRule::Canonical);
            prop_assert_eq!(result.value, expected & !result.undefined, "{:?} of {:?}", op, hidden);
        }
    }

    #[test]
    fn the_fast_loop_agrees_with_the_general_case(values in [pattern(), pattern(), pattern()], junk in pattern(), width in 1..=64u32, offset in 0..=64u8) {
        let moves = [Kind::Move, Kind::Field, Kind::Insert].map(|kind| MicroOp { width: width as u8, extra: offset, ..MicroOp::new(kind, 0) });
        let applied = integer_ops().map(|op| MicroOp::applying(op, width, result_width(op, width)));
        for op in moves.into_iter().chain(applied.filter(|op| op.kind != Kind::Apply)) {
            let mut slots = Slots::new();
            let is_move = matches!(op.kind, Kind::Move | Kind::Field | Kind::Insert);
            let operands = values.map(|value| Bits { value, undefined: if is_move { junk } else { junk & !mask(width) } });
            let [a, b, c, to] = [operands[0], operands[1], operands[2], Bits::default()].map(|bits| slots.add(SlotKind::Register, bits));
            let mut code = Code { ops: vec![MicroOp { a, b, c, to, ..op }, MicroOp::new(Kind::Return, 0)], ..Code::default() };
            let has_run = fast::run(&mut code, &mut slots, &mut Memory::new(), &mut 0, 0) == 1;
            prop_assert!(has_run || op.op == Op::PoisonIf);
            prop_assert!(!has_run || slots.get(to) == op.compute(op.used(operands), NanRule::Canonical), "{:?}", op);
        }
    }
}
