//! Accesses that share a byte though their bases or offsets differ.

use rllc_mir::{AccessRelation, Overlap};
use rstest::rstest;

#[rstest]
#[case::neighbouring_objects("riscv64", "SD %v, %stack.0, 0", "SD %v, %stack.1, 0", Overlap::Disjoint)]
#[case::cache_block_around_an_object("riscv64", "CBO_ZERO %stack.0", "SD %v, %stack.1, 0", Overlap::Possible)]
#[case::low_bits_nearby(
    "riscv64",
    "SW %v, %p, target-flags(riscv-lo) @g",
    "SW %v, %p, target-flags(riscv-lo) @g + 4",
    Overlap::Disjoint
)]
#[case::low_bits_a_page_apart(
    "riscv64",
    "SW %v, %p, target-flags(riscv-lo) @g",
    "SW %v, %p, target-flags(riscv-lo) @g + 4096",
    Overlap::Possible
)]
#[case::generic_buffer_with_and_without_index(
    "amdgcn gfx900",
    "G_AMDGPU_BUFFER_STORE %v, %r, %i, %o, %s, 0, 0, 0 :: (store (s32))",
    "G_AMDGPU_BUFFER_STORE %v, %r, %i, %o, %s, 4, 0, -1 :: (store (s32))",
    Overlap::Possible
)]
fn relates(#[case] target: &str, #[case] first: &str, #[case] second: &str, #[case] expected: Overlap) {
    let snippet = crate::parse(target, &format!("{first}\n{second}"));
    assert_eq!(AccessRelation::between(snippet.first(), snippet.last(), |_, _| true).overlap, expected);
}
