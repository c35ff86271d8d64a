use rllc_mir::Cluster;
use rstest::rstest;

const TARGET: &str = "riscv64 +v";

#[rstest]
#[case::integer("%v = LHU %p, -2", "load [%p - 2], 2 bytes")]
#[case::floating_point("FSD %v, %stack.0, 8", "store [%stack.0 + 8], 8 bytes")]
#[case::compressed("%v = C_LWSP $x2, 12", "load [$x2 + 12], 4 bytes")]
#[case::low_part(
    "SW %v, %p, target-flags(riscv-lo) @g + 4",
    "store [%p + target-flags(riscv-lo) @g + 4], 4 bytes"
)]
#[case::zero_base("%v = LB $x0, 100", "load [100], 1 byte")]
#[case::table_entry("%v = PseudoLGA @g", "load derived from [@g], 8 bytes")]
#[case::atomic("%old = AMOADD_W_AQ %v, %p", "load+store [%p], 4 bytes")]
#[case::conditional_store("%s = SC_D %v, %p", "store [%p], up to 8 bytes")]
#[case::whole_vectors("%v = VL2RE8_V %p", "load [%p], 16*vscale bytes")]
#[case::unit_stride("PseudoVSE32_V_M1 %v, %p, %n, 5", "store [%p], unknown width")]
#[case::strided("%v = PseudoVLSE16_V_M1 %old, %p, %s, %n, 4, 0", "load [%p], 2 bytes every %s")]
#[case::indexed("PseudoVSUXEI8_V_M1_M1 %v, %p, %i, %n, 3", "store [%p + %i] per lane, unknown width")]
#[case::vendor_post_increment("%v, %q = TH_LWIA %p, 3, 2", "load [%p], 4 bytes, then %p += 12")]
#[case::guest_address("%v = HLV_W %p", "load derived from [%p], 4 bytes")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::stated("%v = LW %p, 4 :: (load (s32))", "[1] + 4, 4 bytes")]
#[case::unstated("%v = LW %p, 4", "declined by LLVM")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::last_byte("SD %v, %p, -8 :: (store (s64))", "%w = LBU %p, -1 :: (load (s8))", false)]
#[case::next_byte("SD %v, %p, -8 :: (store (s64))", "%w = LBU %p, 0 :: (load (s8))", true)]
#[case::compressed("C_SW %v, %p, 0 :: (store (s32))", "%w = C_LW %p, 4 :: (load (s32))", true)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::one_line("%a = LW %p, 0 :: (load (s32))", "%b = LW %p, 60 :: (load (s32))", (4, 16), true)]
#[case::next_line("%a = LW %p, 0 :: (load (s32))", "%b = LW %p, 64 :: (load (s32))", (2, 8), false)]
#[case::fifth("%a = LW %p, 0 :: (load (s32))", "%b = LW %p, 4 :: (load (s32))", (5, 20), false)]
fn clusters(#[case] first: &str, #[case] second: &str, #[case] run: (u32, u64), #[case] expected: bool) {
    assert_eq!(crate::clusters(TARGET, first, second, Cluster::new(run.0, run.1)), expected);
}

#[rstest]
#[case::reload("%v = LD %stack.0, 0", Some(("reload", 0, 8)))]
#[case::vector("VS1R_V %v, %stack.0", Some(("spill", 0, 8)))]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}
