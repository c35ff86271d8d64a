//! The sizes of pointers that several back ends share.

use rllc_mir::subtarget::Triple;

/// The size of a pointer on a target with address spaces for Microsoft's `__ptr32`, signed and unsigned,
/// and `__ptr64`.
pub(crate) fn sized_pointer_bits(triple: &Triple, address_space: u32) -> u32 {
    match address_space {
        270 | 271 => 32,
        272 => 64,
        _ => triple.pointer_bits(),
    }
}
