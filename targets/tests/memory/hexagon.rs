use rstest::rstest;

const TARGET: &str = "hexagon hexagonv68 +hvxv68,+hvx-length128b";

#[rstest]
#[case::base_and_offset("%v = L2_loadrh_io %p, 6", "load [%p + 6], 2 bytes")]
#[case::stack_object("S4_storeiri_io %stack.0, 4, 0", "store [%stack.0 + 4], 4 bytes")]
#[case::post_increment("%q = S2_storerd_pi %p, -8, %v", "store [%p], 8 bytes, then %p -= 8")]
#[case::post_increment_by_register("%v, %q = L2_loadri_pr %p, %m", "load [%p], 4 bytes, then %p += %m")]
#[case::absolute("%v = PS_loadrubabs 4096", "load [4096], 1 byte")]
#[case::absolute_set("%v, %q = L4_loadri_ap @g", "load [@g], 4 bytes, kept in %q")]
#[case::global_pointer("S2_storerigp @g + 4, %v", "store [@g + 4], 4 bytes")]
#[case::indexed("%v = L4_loadri_rr %p, %i, 2", "load [%p + 4*%i], 4 bytes")]
#[case::indexed_from_a_symbol("%v = L4_loadrd_ur %i, 3, @g", "load [8*%i + @g], 8 bytes")]
#[case::predicated("%v = L2_ploadrit_io %c, %p, 4", "load [%p + 4], up to 4 bytes")]
#[case::new_value("S2_storerbnew_io %p, 1, %v", "store [%p + 1], 1 byte")]
#[case::memop("L4_iadd_memoph_io %p, 2, 1", "load+store [%p + 2], 2 bytes")]
#[case::circular("%v, %q = L2_loadri_pci %p, 4, %m", "load [%p], 4 bytes, then %p moves")]
#[case::bit_reversed("%v, %q = L2_loadrh_pbr %p, %m", "load derived from [%p], 2 bytes, then %p += %m")]
#[case::vector("%v = V6_vL32b_ai %p, 128", "load [%p + 128] aligned down, 128 bytes")]
#[case::unaligned_vector("V6_vS32Ub_ai %p, 0, %v", "store [%p], 128 bytes")]
#[case::vector_pair("%v = PS_vloadrw_ai %stack.0, 0", "load [%stack.0], 256 bytes")]
#[case::frame_record("$r29 = S2_allocframe $r29, 16", "store [$r29 - 8], 8 bytes")]
#[case::circular_double("%q = PS_storerd_pci %p, 8, %m, %v, %s", "store [%p], 8 bytes, then %p moves")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::post_increment("%q = S2_storeri_pi %p, 12, %v", "[1] + 0, 4 bytes")]
#[case::vector("%v = V6_vL32b_ai %p, 128", "[1] + 128, 128 bytes")]
#[case::stack_object("%v = L2_loadri_io %stack.0, 0", "declined by LLVM")]
#[case::shift_is_no_offset("%v = L4_loadri_ur %i, 2, @g", "not a base plus an offset")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::inside_the_old_base(
    "%q = S2_storeri_pi %p, 12, %v :: (store (s32))",
    "%w = L2_loadruh_io %p, 2 :: (load (s16))",
    false
)]
#[case::at_the_new_base(
    "%q = S2_storeri_pi %p, 12, %v :: (store (s32))",
    "%w = L2_loadri_io %p, 12 :: (load (s32))",
    true
)]
#[case::two_loads("%v = L2_loadri_io %p, 0 :: (load (s32))", "%w = L2_loadri_io %p, 0 :: (load (s32))", true)]
#[case::shifts(
    "S4_storerb_ur %i, 0, @g, %v :: (store (s8))",
    "%w = L4_loadrb_ur %i, 2, @g :: (load (s8))",
    false
)]
#[case::circular_double(
    "%q = PS_storerd_pci %p, 8, %m, %v, %s :: (store (s64))",
    "%w = L2_loadri_io %p, 4 :: (load (s32))",
    false
)]
#[case::below_an_aligned_vector(
    "S2_storeri_io %p, -4, %v :: (store (s32))",
    "%w = V6_vL32b_ai %p, 0 :: (load (s512), align 128)",
    true
)]
#[case::below_a_rounded_vector(
    "S2_storeri_io %p, -4, %v :: (store (s32))",
    "%w = V6_vL32b_ai %p, 0 :: (load (s512), align 4)",
    false
)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::reload("%v = L2_loadrd_io %stack.0, 0", Some(("reload", 0, 8)))]
#[case::predicate("STriw_pred %stack.0, 0, %c", Some(("spill", 2, 4)))]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}
