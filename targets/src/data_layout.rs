//! The parts of a data layout that several back ends share.

use rllc_mir::subtarget::Triple;

/// The address spaces of Microsoft's `__ptr32`, signed and unsigned, and of `__ptr64`.
pub(crate) const SIZED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";

/// The size of a pointer on a target that has [`SIZED_POINTERS`].
pub(crate) fn sized_pointer_bits(triple: &Triple, address_space: u32) -> u32 {
    match address_space {
        270 | 271 => 32,
        272 => 64,
        _ => triple.pointer_bits(),
    }
}

/// The start of a layout: the byte order, and the size of pointers unless it is the default of 64 bits.
pub(crate) fn order_and_pointers(triple: &Triple) -> String {
    let order = if triple.is_big_endian() { "E" } else { "e" };
    let pointers = if triple.pointer_bits() == 32 { "-p:32:32" } else { "" };
    format!("{order}{pointers}")
}
