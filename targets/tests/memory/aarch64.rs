use rllc_mir::Cluster;
use rstest::rstest;

const TARGET: &str = "aarch64 +sve,+mte";

#[rstest]
#[case::scaled("%v = LDRXui %p, 2", "load [%p + 16], 8 bytes")]
#[case::unscaled("STURHHi %v, %p, -3", "store [%p - 3], 2 bytes")]
#[case::sign_extending("%v = LDRSBXui %p, 5", "load [%p + 5], 1 byte")]
#[case::stack_object("STRQui %v, %stack.0, 1", "store [%stack.0 + 16], 16 bytes")]
#[case::pair("%a, %b = LDPSWi %p, -2", "load [%p - 8], 8 bytes")]
#[case::pre_index("%q = STPXpre %a, %b, %p, -2", "store [%p - 16], 16 bytes, kept in %q")]
#[case::post_index("%q, %v = LDRWpost %p, -4", "load [%p], 4 bytes, then %p -= 4")]
#[case::fixed_post_index("%q, %a, %b = LDIAPPXpost %p", "load [%p], 16 bytes, then %p += 16")]
#[case::register_offset("%v = LDRXroX %p, %i, 0, 1", "load [%p + 8*%i], 8 bytes")]
#[case::signed_register_offset("%v = LDRWroW %p, %i, 1, 0", "load [%p + sext(%i)], 4 bytes")]
#[case::unsigned_register_offset("STRHHroW %v, %p, %i, 0, 1", "store [%p + 2*zext(%i)], 2 bytes")]
#[case::literal("%v = LDRDl %const.0", "load [%const.0], 8 bytes")]
#[case::literal_without_symbol("%v = LDRXl 4", "address not in the operands")]
#[case::low_12_bits(
    "%v = LDRWui %p, target-flags(aarch64-pageoff) @g + 8",
    "load [%p + target-flags(aarch64-pageoff) @g + 8], 4 bytes"
)]
#[case::exclusive("%s = STLXPX %a, %b, %p", "load+store [%p], 16 bytes")]
#[case::atomic("%old = LDADDALH %v, %p", "load+store [%p], 2 bytes")]
#[case::compare_and_swap_pair("%old = CASPX %old, %new, %p", "load+store [%p], 16 bytes")]
#[case::structure("%v = LD3Threev4s %p", "load [%p], 48 bytes")]
#[case::structure_lane("ST2i16 %v, 1, %p", "store [%p], 4 bytes")]
#[case::structure_stepping_by_width("%q, %v = LD1Twov8b_POST %p, $xzr", "load [%p], 16 bytes, then %p += 16")]
#[case::structure_stepping_by_register("%q, %v = LD1Rv4s_POST %p, %n", "load [%p], 4 bytes, then %p += %n")]
#[case::vector_fill("%v = LDR_ZXI %p, -2", "load [%p - 32*vscale], 16*vscale bytes")]
#[case::predicated_vector("%v = LD1B_S_IMM %m, %p, 3", "load [%p + 12*vscale], up to 4*vscale bytes")]
#[case::indexed_vector("ST1W %v, %m, %p, %i", "store [%p + 4*%i], up to 16*vscale bytes")]
#[case::gather("%v = GLD1D_SXTW_SCALED %m, %p, %i", "load [%p + 8*sext(%i)] per lane, 8 bytes")]
#[case::tags("ST2Gi %t, %p, 3", "store [%p + 48], 32 bytes")]
#[case::tag_loop("%n, %q = STGloop 256, %stack.0", "store [%stack.0], 256 bytes")]
#[case::generic("%v:_(s16) = G_LOAD %p:_(p0) :: (load (s16))", "load [%p], 2 bytes as stated")]
#[case::fence("DMB 11", "ordered as an access, but touches no data")]
#[case::prefetch("PRFMui 0, %p, 0", "only side effects are listed")]
#[case::call("BL @g", "address not in the operands")]
#[case::arithmetic("%v = ADDXri %p, 1, 0", "not a memory access")]
#[case::missing_offset("%v = LDRXui %p", "malformed operand 2")]
#[case::immediate_base("%v = LDRXui 0, 0", "malformed operand 1")]
#[case::huge_offset("%v = LDRXui %p, 9223372036854775807", "offset overflows")]
#[case::eight_registers("%v = LD64B %p", "load [%p], 64 bytes")]
#[case::block_of_tags("STZGM %v, %p", "store derived from [%p], unknown width")]
#[case::tag("%v = LDG %v, %p, 1", "load [%p + 16] aligned down, 16 bytes")]
#[case::authenticated("%v = LDRAAindexed %p, 1", "load derived from [%p + 8], 8 bytes")]
#[case::row_of_za_outside_streaming_mode("LDR_ZA_PSEUDO %i, 0, %p", "load derived from [%p], unknown width")]
#[case::unlisted_atomic("%old = SWPTX %v, %p", "load+store [%p], 8 bytes")]
#[case::unlisted_load("%v = LD1W_2Z_IMM_PSEUDO %g, %p, 1", "load [%p + 32*vscale], up to 32*vscale bytes")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::scaled("%v = LDRXui %p, 2", "[1] + 16, 8 bytes")]
#[case::post_index("%q, %v = LDRWpost %p, 4", "[2] + 0, 4 bytes")]
#[case::scalable("%v = LDR_ZXI %p, 1", "[1] + 16*vscale, 16*vscale bytes")]
#[case::register_offset("%v = LDRXroX %p, %i, 0, 1", "not a base plus an offset")]
#[case::pair_with_write_back("%q = STPXpre %a, %b, %p, -2", "declined by LLVM")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::adjacent("STRXui %v, %p, 0 :: (store (s64))", "%w = LDRXui %p, 1 :: (load (s64))", true)]
#[case::second_half_of_pair(
    "STPXi %v, %v, %p, 0 :: (store (s128))",
    "%w = LDRXui %p, 1 :: (load (s64))",
    false
)]
#[case::other_base("STRXui %v, %p, 0 :: (store (s64))", "%w = LDRXui %q, 1 :: (load (s64))", false)]
#[case::volatile("STRXui %v, %p, 0 :: (volatile store (s64))", "%w = LDRXui %p, 1 :: (load (s64))", false)]
#[case::scalable_and_fixed("STR_ZXI %v, %p, 0 :: (store (s64))", "%w = LDRXui %p, 6 :: (load (s64))", false)]
#[case::equal_in_32_bits(
    "STURXi %v, %p, 4294967296 :: (store (s64))",
    "%w = LDURXi %p, 4294967300 :: (load (s64))",
    false
)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::neighbours("%a = LDRXui %p, 1 :: (load (s64))", "%b = LDURXi %p, 16 :: (load (s64))", (2, 16), true)]
#[case::third("%a = LDRXui %p, 1 :: (load (s64))", "%b = LDRXui %p, 2 :: (load (s64))", (3, 24), false)]
#[case::gap("%a = LDRXui %p, 1 :: (load (s64))", "%b = LDRXui %p, 3 :: (load (s64))", (2, 16), false)]
#[case::out_of_reach("%a = LDRXui %p, 64 :: (load (s64))", "%b = LDRXui %p, 65 :: (load (s64))", (2, 16), false)]
#[case::signed_with_unsigned("%a = LDRWui %p, 0 :: (load (s32))", "%b = LDRSWui %p, 1 :: (load (s32))", (2, 8), true)]
#[case::fixed_objects("%a = LDRXui %fixed-stack.0, 7 :: (load (s64))", "%b = LDRXui %fixed-stack.1, 0 :: (load (s64))", (2, 16), true)]
fn clusters(#[case] first: &str, #[case] second: &str, #[case] run: (u32, u64), #[case] expected: bool) {
    assert_eq!(crate::clusters(TARGET, first, second, Cluster::new(run.0, run.1)), expected);
}

#[rstest]
#[case::reload("%v = LDRXui %stack.0, 0", Some(("reload", 0, 8)))]
#[case::spill("STRQui %v, %stack.0, 0", Some(("spill", 0, 16)))]
#[case::inside_the_slot("%v = LDRXui %stack.0, 1", None)]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}
