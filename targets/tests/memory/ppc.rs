use rllc_mir::Cluster;
use rstest::rstest;

const TARGET: &str = "powerpc64le pwr10";

#[rstest]
#[case::d_form("%v = LHZ 6, %p", "load [%p + 6], 2 bytes")]
#[case::ds_form("STD %v, -8, %stack.0", "store [%stack.0 - 8], 8 bytes")]
#[case::dq_form("%v = LXV 32, %p", "load [%p + 32], 16 bytes")]
#[case::x_form("STFSX %v, %p, %i", "store [%p + %i], 4 bytes")]
#[case::x_form_with_zero("%v = LXVD2X $zero8, %p", "load [%p], 16 bytes")]
#[case::x_form_spill("STXVD2X %v, 0, %stack.0", "store [%stack.0], 16 bytes")]
#[case::absolute("%v = LWZ 64, $zero8", "load [64], 4 bytes")]
#[case::aligned_vector("%v = LVX %p, %i", "load [%p + %i] aligned down, 16 bytes")]
#[case::update("%v, %q = LBZU 1, %p", "load [%p + 1], 1 byte, kept in %q")]
#[case::indexed_update("%q = STDUX %v, %p, %i", "store [%p + %i], 8 bytes, kept in %q")]
#[case::prefixed("%v = PLXVP 100000, %p", "load [%p + 100000], 32 bytes")]
#[case::pc_relative("%v = PLDpc target-flags(ppc-pcrel) @g, 0", "load [target-flags(ppc-pcrel) @g], 8 bytes")]
#[case::toc_relative(
    "%v = LD target-flags(ppc-toc-lo) @g, %p",
    "load [%p + target-flags(ppc-toc-lo) @g], 8 bytes"
)]
#[case::toc_entry("%v = LDtoc @g, $x2", "load derived from [$x2 + @g], 8 bytes")]
#[case::length_in_a_register("%v = LXVL %p, %n", "load [%p], unknown width")]
#[case::loop_counter("MTCTR8loop %n", "ordered as an access, but touches no data")]
#[case::atomic_store("STDAT %v, %p, 0", "load+store [%p], 8 bytes")]
#[case::store_to_twins("STWAT %v, %p, 24", "load+store [%p], up to 8 bytes")]
#[case::bounded_decrement("%v = LDAT %a, %p, 28", "load+store [%p - 8], up to 16 bytes")]
#[case::unlisted_load("%v = EVLWHSPLAT 8, %p", "load [%p + 8], 4 bytes")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::d_form("%v = LD 8, %p :: (load (s64))", "[2] + 8, 8 bytes")]
#[case::unknown_width("%v = LXV 16, %p :: (load unknown-size, align 16)", "[2] + 16, ?")]
#[case::x_form_spill("STXVD2X %v, 0, %stack.0 :: (store (s128))", "[2] + 0, 16 bytes")]
#[case::update("%v, %q = LDU 8, %p :: (load (s64))", "declined by LLVM")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::apart("STD %v, 24, %p :: (store (s64))", "%w = LD 32, %p :: (load (s64))", true)]
#[case::unknown_width(
    "STD %v, 24, %p :: (store (s64))",
    "%w = LXV 16, %p :: (load unknown-size, align 16)",
    false
)]
#[case::symbol("STD %v, 24, %p :: (store (s64))", "%w = LD @g, %p :: (load (s64))", false)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::adjacent_stores("STD %v, 0, %p :: (store (s64))", "STD %v, 8, %p :: (store (s64))", (2, 16), true)]
#[case::gap("STD %v, 0, %p :: (store (s64))", "STD %v, 16, %p :: (store (s64))", (2, 16), false)]
#[case::loads("%a = LD 0, %p :: (load (s64))", "%b = LD 8, %p :: (load (s64))", (2, 16), false)]
fn clusters(#[case] first: &str, #[case] second: &str, #[case] run: (u32, u64), #[case] expected: bool) {
    assert_eq!(crate::clusters(TARGET, first, second, Cluster::new(run.0, run.1)), expected);
}

#[rstest]
#[case::reload("%v = LFD 0, %stack.0", Some(("reload", 0, 8)))]
#[case::condition("SPILL_CR %v, 0, %stack.0", Some(("spill", 0, 4)))]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}
