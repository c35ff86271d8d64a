use rllc_mir::{AccessRelation, Cluster, Overlap};
use rstest::rstest;

const TARGET: &str = "amdgcn gfx900";

#[rstest]
#[case::data_share("%v = DS_READ_U8_gfx9 %p, 3, 0", "load [%p + 3], 1 byte, addrspace 3")]
#[case::global_data_share("DS_WRITE_B64 %p, %v, 8, 1", "store [%p + 8], 8 bytes, addrspace 2")]
#[case::adjacent_pair("%v = DS_READ2_B32 %p, 2, 3, 0", "load [%p + 8], 8 bytes, addrspace 3")]
#[case::split_pair(
    "DS_WRITE2_B64 %p, %a, %b, 1, 4, 0",
    "store [%p + 8] and [%p + 32], 16 bytes in all, addrspace 3"
)]
#[case::stride_64(
    "DS_WRITE2ST64_B32 %p, %a, %b, 0, 1, 0",
    "store [%p] and [%p + 256], 8 bytes in all, addrspace 3"
)]
#[case::pair_slot_too_large("%v = DS_READ2_B32 %p, 256, 257, 0", "malformed operand 2")]
#[case::through_m0(
    "%v = DS_APPEND 4, 0, implicit $m0, implicit $exec",
    "load+store [$m0 + 4], 4 bytes, addrspace 3"
)]
#[case::buffer("%v = BUFFER_LOAD_USHORT_OFFEN %p, %r, %s, 6, 0, 0", "load [%r + %p + %s + 6], 2 bytes")]
#[case::buffer_with_constant_offset(
    "BUFFER_STORE_DWORDX2_OFFSET %v, %r, 16, 4, 0, 0",
    "store [%r + 20], 8 bytes"
)]
#[case::buffer_on_the_stack(
    "BUFFER_STORE_BYTE_OFFEN %v, %stack.0, %r, 0, 1, 0, 0",
    "store [%r + %stack.0 + 1], 1 byte"
)]
#[case::typed_buffer(
    "%v = TBUFFER_LOAD_FORMAT_XY_OFFSET %r, 0, 8, 22, 0, 0",
    "load derived from [%r + 8], unknown width"
)]
#[case::scalar("%v = S_LOAD_DWORDX4_IMM %p, 16, 0", "load [%p + 16], 16 bytes")]
#[case::scalar_with_register("%v = S_LOAD_DWORD_SGPR_IMM %p, %i, 4, 0", "load [%p + %i + 4], 4 bytes")]
#[case::flat("FLAT_STORE_SHORT %p, %v, 2, 0", "store [%p + 2], 2 bytes")]
#[case::flat_compare_and_swap("FLAT_ATOMIC_CMPSWAP %p, %v, 0, 0", "load+store [%p], 4 bytes")]
#[case::global("%v = GLOBAL_LOAD_DWORDX3 %p, -8, 0", "load [%p - 8], 12 bytes, addrspace 1")]
#[case::global_with_scalar_base(
    "%v = GLOBAL_LOAD_DWORD_SADDR %s, %p, 4, 0",
    "load [%p + %s + 4], 4 bytes, addrspace 1"
)]
#[case::scratch("SCRATCH_STORE_DWORD_SADDR %v, %stack.0, 4, 0", "store [%stack.0 + 4], 4 bytes, addrspace 5")]
#[case::scratch_without_base("%v = SCRATCH_LOAD_DWORD_ST 12, 0", "load [12], 4 bytes, addrspace 5")]
#[case::image(
    "%v = IMAGE_LOAD_V4_V2 %p, %r, 15, 0, 0, 0, 0, 0, 0, 0 :: (load (s128))",
    "load derived from [%r + %p], 16 bytes as stated"
)]
#[case::into_data_share(
    "GLOBAL_LOAD_LDS_USHORT %p, 2, 0",
    "load [%p + 2], 2 bytes, addrspace 1, and other memory"
)]
#[case::vector_spill("SI_SPILL_V96_SAVE %v, %stack.0, $sgpr32, 0", "store [%stack.0], 12 bytes, addrspace 5")]
#[case::scalar_spill("%v = SI_SPILL_S64_RESTORE %stack.0", "load [%stack.0], 8 bytes, addrspace 5")]
#[case::control_flow("SI_END_CF %m:sreg_64", "ordered as an access, but touches no data")]
#[case::scaled_offset(
    "%v = GLOBAL_LOAD_DWORD_SADDR %s, %p, 4, 2048",
    "load derived from [%p + %s + 4], 4 bytes, addrspace 1"
)]
#[case::scaled_scalar_offset(
    "%v = S_LOAD_DWORD_SGPR_IMM %p, %i, 4, 2048",
    "load derived from [%p + %i + 4], 4 bytes"
)]
#[case::swizzled("%v = BUFFER_LOAD_DWORD_OFFSET %r, 0, 4, 0, 1", "load derived from [%r + 4], 4 bytes")]
#[case::transposed("%v = GLOBAL_LOAD_TR_B128_w64 %p, 0, 0", "load [%p], up to 16 bytes, addrspace 1")]
fn describes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::access(TARGET, line), expected);
}

#[rstest]
#[case::width_of_the_register("%v = DS_READ_U8_gfx9 %p, 3, 0", "[1] + 3, 4 bytes")]
#[case::adjacent_pair("%v = DS_READ2_B64 %p, 2, 3, 0", "[1] + 16, 16 bytes")]
#[case::split_pair("%v = DS_READ2_B64 %p, 2, 4, 0", "declined by LLVM")]
#[case::buffer_on_the_stack("BUFFER_STORE_DWORD_OFFEN %v, %stack.0, %r, 0, 4, 0, 0", "[2] + 4, 4 bytes")]
fn views_as_llvm_does(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(crate::view(TARGET, line), expected);
}

#[rstest]
#[case::offsets(
    "DS_WRITE_B32 %p, %v, 0, 0 :: (store (s32))",
    "%w = DS_READ_B32 %p, 4, 0 :: (load (s32))",
    true
)]
#[case::far_half_of_stride_64(
    "DS_WRITE2ST64_B32 %p, %v, %v, 0, 1, 0 :: (store (s64))",
    "%w = DS_READ_B32 %p, 256, 0 :: (load (s32))",
    false
)]
#[case::beyond_stride_64(
    "DS_WRITE2ST64_B32 %p, %v, %v, 0, 1, 0 :: (store (s64))",
    "%w = DS_READ_B32 %p, 1024, 0 :: (load (s32))",
    true
)]
#[case::data_share_and_global(
    "DS_WRITE_B32 %p, %v, 0, 0 :: (store (s32))",
    "%w = GLOBAL_LOAD_DWORD %q, 0, 0 :: (load (s32))",
    true
)]
#[case::data_share_and_flat(
    "DS_WRITE_B32 %p, %v, 0, 0 :: (store (s32))",
    "%w = FLAT_LOAD_DWORD %q, 0, 0 :: (load (s32))",
    false
)]
#[case::scratch_and_global(
    "SCRATCH_STORE_DWORD %v, %p, 0, 0 :: (store (s32))",
    "%w = GLOBAL_LOAD_DWORD %q, 0, 0 :: (load (s32))",
    true
)]
#[case::one_scaled(
    "GLOBAL_STORE_DWORD_SADDR %p, %v, %s, 0, 2048 :: (store (s32))",
    "%w = GLOBAL_LOAD_DWORD_SADDR %s, %p, 12, 0 :: (load (s32))",
    false
)]
#[case::both_scaled(
    "GLOBAL_STORE_DWORD_SADDR %p, %v, %s, 0, 2048 :: (store (s32))",
    "%w = GLOBAL_LOAD_DWORD_SADDR %s, %p, 12, 2048 :: (load (s32))",
    true
)]
#[case::scaled_by_other_widths(
    "GLOBAL_STORE_BYTE_SADDR %p, %v, %s, 0, 2048 :: (store (s8))",
    "%w = GLOBAL_LOAD_DWORD_SADDR %s, %p, 12, 2048 :: (load (s32))",
    false
)]
#[case::offsets_of_a_lane_and_of_a_wave(
    "BUFFER_STORE_DWORD_OFFSET %v, %r, 256, 0, 0, 0 :: (store (s32), addrspace 5)",
    "%w = BUFFER_LOAD_DWORD_OFFSET %r, 0, 4, 0, 0 :: (load (s32), addrspace 5)",
    false
)]
#[case::within_the_widest_format(
    "BUFFER_STORE_FORMAT_X_OFFSET_exact %v, %r, 0, 0, 0, 0 :: (store (s32))",
    "%w = BUFFER_LOAD_DWORD_OFFSET %r, 0, 4, 0, 0 :: (load (s32))",
    false
)]
#[case::beyond_the_widest_format(
    "BUFFER_STORE_FORMAT_X_OFFSET_exact %v, %r, 0, 0, 0, 0 :: (store (s32))",
    "%w = BUFFER_LOAD_DWORD_OFFSET %r, 0, 16, 0, 0 :: (load (s32))",
    true
)]
#[case::private_buffer_and_scratch(
    "BUFFER_STORE_DWORD_OFFSET %v, %r, 0, 0, 0, 0 :: (store (s32), addrspace 5)",
    "%w = SCRATCH_LOAD_DWORD_ST 0, 0 :: (load (s32), addrspace 5)",
    false
)]
#[case::data_share_and_generic(
    "DS_WRITE_B32 %p, %v, 0, 0 :: (store (s32), addrspace 3)",
    "%w:_(s32) = G_LOAD %q:_(p3) :: (load (s32), addrspace 3)",
    false
)]
fn tells_apart(#[case] first: &str, #[case] second: &str, #[case] expected: bool) {
    assert_eq!(crate::disjoint(TARGET, first, second), expected);
}

#[rstest]
#[case::eight_dwords("%a = GLOBAL_LOAD_DWORDX4 %p, 0, 0", "%b = GLOBAL_LOAD_DWORDX4 %p, 64, 0", (2, 32), true)]
#[case::twelve_dwords("%a = GLOBAL_LOAD_DWORDX4 %p, 0, 0", "%b = GLOBAL_LOAD_DWORDX4 %p, 64, 0", (3, 48), false)]
#[case::other_base("%a = GLOBAL_LOAD_DWORD %p, 0, 0", "%b = GLOBAL_LOAD_DWORD %q, 4, 0", (2, 8), false)]
fn clusters(#[case] first: &str, #[case] second: &str, #[case] run: (u32, u64), #[case] expected: bool) {
    assert_eq!(crate::clusters(TARGET, first, second, Cluster::new(run.0, run.1)), expected);
}

#[rstest]
#[case::spill("SI_SPILL_V64_SAVE %v, %stack.0, $sgpr32, 0", Some(("spill", 0, 8)))]
#[case::buffer("%v = BUFFER_LOAD_DWORD_OFFEN %stack.0, %r, 0, 0, 0, 0", Some(("reload", 0, 4)))]
fn finds_spills(#[case] line: &str, #[case] expected: Option<(&str, usize, u64)>) {
    assert_eq!(crate::slot(TARGET, line), expected);
}

#[test]
fn scalar_offsets_count_dwords_before_gfx8() {
    assert_eq!(crate::access("amdgcn tahiti", "%v = S_LOAD_DWORD_IMM %p, 9, 0"), "load [%p + 36], 4 bytes");
    assert_eq!(crate::access("amdgcn fiji", "%v = S_LOAD_DWORD_IMM %p, 9, 0"), "load [%p + 9], 4 bytes");
}

#[rstest]
#[case("IDXEN", true)]
#[case("OFFEN", false)]
fn an_index_into_a_buffer_is_not_an_offset(#[case] mode: &str, #[case] are_apart: bool) {
    let store = |mode, offset| {
        format!(
            "BUFFER_STORE_DWORD_{mode} %v, %i, %r:sgpr_128, 0, {offset}, 0, 0, implicit $exec :: (store (s32))"
        )
    };
    let snippet = crate::parse("amdgcn gfx900", &format!("{}\n{}", store("IDXEN", 0), store(mode, 16)));
    let (a, b) = (snippet.first(), snippet.last());
    assert_eq!(a.is_trivially_disjoint(b), are_apart);
    assert_eq!(AccessRelation::between(a, b, |_, _| true).overlap == Overlap::Disjoint, are_apart);
}
