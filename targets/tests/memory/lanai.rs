use rstest::rstest;

const TARGET: &str = "lanai";

#[rstest]
#[case::immediate("%v = LDHs_RI %p, -2, 0", "load [%p - 2], 2 bytes")]
#[case::stack_object("SW_RI %v, %stack.0, 4, 0", "store [%stack.0 + 4], 4 bytes")]
#[case::register("%v = LDBz_RR %p, %i, 0", "load [%p + %i], 1 byte")]
#[case::subtracted_register("STH_RR %v, %p, %i, 2", "store [%p - %i], 2 bytes")]
#[case::masked_by_a_register("%v = LDW_RR %p, %i, 4", "load derived from [%p + %i], 4 bytes")]
#[case::absolute("%v = LDADDR @g", "load [@g], 4 bytes")]
#[case::from_zero("%v = LDW_RI $r0, 64, 0", "load [64], 4 bytes")]
#[case::pre_modify("SW_RI %v, $sp, -4, 64", "store [$sp - 4], 4 bytes, kept in $sp")]
#[case::post_modify("%v = LDW_RI %p, 4, 128", "load [%p], 4 bytes, then %p += 4")]
#[case::post_modify_by_register("STB_RR %v, %p, %i, 128", "store [%p], 1 byte, then %p += %i")]
#[case::unknown_operation("%v = LDW_RI %p, 4, 9", "malformed operand 3")]
#[case::program_counter("%v = LDW_RI $pc, 4, 0", "load derived from [$pc + 4], 4 bytes")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::immediate("%v = LDHs_RI %p, -2, 0", "[1] + -2, 2 bytes")]
#[case::byte_store("STB_RI %v, %p, 0, 0", "declined by LLVM")]
#[case::post_modify("%v = LDW_RI %p, 4, 128", "declined by LLVM")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::byte_store("STB_RI %v, %p, 3, 0 :: (store (s8))", "%w = LDW_RI %p, 4, 0 :: (load (s32))", true)]
#[case::overlapping("STB_RI %v, %p, 7, 0 :: (store (s8))", "%w = LDW_RI %p, 4, 0 :: (load (s32))", false)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::reload("%v = LDW_RI %stack.0, 0, 0", Some(("reload", 0, 4)))]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}
