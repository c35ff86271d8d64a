//! Memory for a large file. Copying it in, and faulting in pages of 4 KiB, would take a third of the run.

use std::fs::{self, File};
use std::path::Path;

/// Below this size none of it pays.
const LARGE_BYTES: u64 = 4 << 20;

/// The bytes of a large file, mapped until the process ends.
pub(crate) fn map_if_large(path: &Path) -> Option<&'static [u8]> {
    // Windows cannot replace a mapped file, and the output may be the input.
    fs::metadata(path).ok().filter(|data| cfg!(unix) && data.is_file() && data.len() >= LARGE_BYTES)?;
    // SAFETY: we replace files by renaming, never in place. As with llc, nobody else may write to it meanwhile.
    let map = unsafe { memmap2::MmapOptions::new().populate().map(&File::open(path).ok()?) }.ok()?;
    Some(Box::leak(Box::new(map)))
}

/// Has the allocator take memory from the system in large steps, and keep it for the next function.
pub(crate) fn keep_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for setting in [libc::M_TOP_PAD, libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: these settings only tune `malloc`.
        unsafe { libc::mallopt(setting, 4 * LARGE_BYTES as i32) };
    }
}

/// Asks for huge pages under the next part of this thread's heap, if the input is large. It has an effect only
/// after [`keep_heap`]. A thread that needs less than one such page gets none.
pub(crate) fn prefer_huge_pages(input_bytes: usize) {
    #[cfg(target_os = "linux")]
    if input_bytes as u64 >= LARGE_BYTES {
        const HUGE_PAGE: usize = 2 << 20;
        let mut room = Vec::<u8>::with_capacity(3 * LARGE_BYTES as usize);
        let unaligned = room.as_ptr().align_offset(HUGE_PAGE);
        let start = room.as_mut_ptr().wrapping_add(unaligned).cast();
        // SAFETY: the range lies in the buffer, and this advice changes only how it is backed.
        unsafe { libc::madvise(start, room.capacity() - unaligned, libc::MADV_HUGEPAGE) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = input_bytes;
}
