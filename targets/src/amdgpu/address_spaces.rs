//! AMDGPU's address spaces: their numbers, their pointers, and which of them overlap.

use rllc_mir::{MachineFunction, PointerOrigin};

/// A flat pointer reaches global, LDS and private memory.
pub(super) const FLAT: u32 = 0;
/// GDS, the global data share.
pub(super) const REGION: u32 = 2;
const LOCAL: u32 = 3;
pub(super) const CONSTANT: u32 = 4;
pub(super) const PRIVATE: u32 = 5;
const CONSTANT_32_BIT: u32 = 6;
const BUFFER_FAT_POINTER: u32 = 7;
const BUFFER_RESOURCE: u32 = 8;
const BUFFER_STRIDED_POINTER: u32 = 9;

pub(super) fn pointer_bits(space: u32) -> u32 {
    match space {
        REGION | LOCAL | PRIVATE | CONSTANT_32_BIT => 32,
        BUFFER_FAT_POINTER => 160,
        BUFFER_RESOURCE => 128,
        BUFFER_STRIDED_POINTER => 192,
        _ => 64,
    }
}

/// Whether two pointers, each given by its address space and origin, never reach the same memory.
pub(super) fn exclude(function: &MachineFunction, mut pointers: [(u32, PointerOrigin); 2]) -> bool {
    pointers.sort_by_key(|&(space, _)| space);
    let is_separate = |space| matches!(space, REGION | LOCAL | PRIVATE);
    match pointers {
        [_, (unknown, _)] if unknown > BUFFER_STRIDED_POINTER => false,
        [(FLAT, origin), (LOCAL | PRIVATE, _)] => comes_from_host(function, origin),
        // Nothing writes constant memory, so no two accesses to it conflict.
        [(a, _), (b, _)] if a == b => matches!(a, CONSTANT | CONSTANT_32_BIT),
        [(a, _), (b, _)] => is_separate(a) || is_separate(b),
    }
}

/// Whether a flat pointer was made on the host, where it cannot point to LDS or private memory.
fn comes_from_host(function: &MachineFunction, origin: PointerOrigin) -> bool {
    match origin {
        PointerOrigin::Parameter => function.calling_convention() == "amdgpu_kernel",
        _ => origin == PointerOrigin::LoadedFrom(CONSTANT),
    }
}
