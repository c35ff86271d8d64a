//! Searching text for a class of bytes, many bytes at a time.
//!
//! `memchr` suits a rare byte. What is sought here comes every few dozen bytes, where its call costs more than the search.

use wide::u8x16;

const LANES: usize = 16;
const BLOCK: usize = u64::BITS as usize;
/// Line feeds are found in so many bytes before their lines are visited.
const WINDOW: usize = 32 * BLOCK;
/// Few blocks have more line feeds.
const USUAL_FEEDS: usize = 3;

/// The lanes that hold `byte`.
#[inline(always)]
pub(crate) fn equal(lanes: u8x16, byte: u8) -> u8x16 {
    lanes.simd_eq(u8x16::splat(byte))
}

/// A bit for each of the first [`BLOCK`] bytes that is in the class, which must not hold 0.
#[inline(always)]
fn members(bytes: &[u8], class: impl Fn(u8x16) -> u8x16) -> u64 {
    let mut padded = [0; BLOCK];
    let block = bytes.first_chunk().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let mut bits = 0;
    for (index, &lanes) in block.as_chunks::<LANES>().0.iter().enumerate() {
        bits |= u64::from(class(u8x16::from_array(lanes)).to_bitmask()) << (index * LANES);
    }
    bits
}

/// The offset of the first byte that is in the class and that `stops` accepts. It is asked about them in order.
#[inline(always)]
pub(crate) fn find(
    text: &str,
    class: impl Fn(u8x16) -> u8x16 + Copy,
    mut stops: impl FnMut(u8) -> bool,
) -> Option<usize> {
    let bytes = text.as_bytes();
    for start in (0..bytes.len()).step_by(BLOCK) {
        let mut bits = members(&bytes[start..], class);
        while bits != 0 {
            let at = start + bits.trailing_zeros() as usize;
            if stops(bytes[at]) {
                return Some(at);
            }
            bits &= bits - 1;
        }
    }
    None
}

/// Visits each line, without its line feed and its indentation, with the offset at which that indentation starts.
/// What follows the last line feed counts as a line.
#[inline(always)]
pub(crate) fn for_each_line<'a>(text: &'a str, mut visit: impl FnMut(usize, &'a str)) {
    let (bytes, mut feeds, mut start) = (text.as_bytes(), [0; WINDOW + USUAL_FEEDS], 0);
    for from in (0..=bytes.len()).step_by(WINDOW) {
        let window = &bytes[from..bytes.len().min(from + WINDOW)];
        let mut count = find_feeds(window, &mut feeds);
        if window.len() < WINDOW {
            feeds[count] = window.len() as u16;
            count += 1;
        }
        for &feed in &feeds[..count] {
            let end = from + usize::from(feed);
            visit(start, text[start + few_spaces(&bytes[start..])..end].trim_ascii_start());
            start = end + 1;
        }
    }
}

/// Lists the offsets of the line feeds, and says how many there are.
fn find_feeds(window: &[u8], feeds: &mut [u16; WINDOW + USUAL_FEEDS]) -> usize {
    let mut count = 0;
    for start in (0..window.len()).step_by(BLOCK) {
        let mut bits = members(&window[start..], |lanes| equal(lanes, b'\n'));
        loop {
            // Writing a fixed number and counting only the real ones needs no unpredictable branch.
            for feed in &mut feeds[count..count + USUAL_FEEDS] {
                *feed = start as u16 + bits.trailing_zeros() as u16;
                count += usize::from(bits != 0);
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }
    count
}

/// The offsets of the lines, other than the first, whose first byte is in the class. It suits a rare class.
#[inline]
pub(crate) fn lines_starting(
    text: &str,
    class: impl Fn(u8x16) -> u8x16 + Copy,
) -> impl Iterator<Item = usize> {
    let (bytes, mut from) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        from = next_line_starting(bytes, from, class)?;
        Some(from)
    })
}

#[inline(never)]
fn next_line_starting(bytes: &[u8], mut from: usize, class: impl Fn(u8x16) -> u8x16 + Copy) -> Option<usize> {
    // Each byte is taken with the one that follows it.
    let starts = |pairs: &[u8]| {
        let lanes = |bytes: &[u8]| u8x16::from_array(*bytes.first_chunk().unwrap_or(&[0; LANES]));
        equal(lanes(pairs), b'\n') & class(lanes(&pairs[1..]))
    };
    while let Some(block) = bytes[from..].first_chunk::<{ BLOCK + 1 }>() {
        let any =
            (0..BLOCK / LANES).fold(u8x16::splat(0), |any, index| any | starts(&block[index * LANES..]));
        if any.to_bitmask() != 0 {
            break;
        }
        from += BLOCK;
    }
    let is_start = |at: usize| bytes[at - 1] == b'\n' && class(u8x16::splat(bytes[at])).to_bitmask() != 0;
    (from + 1..bytes.len()).find(|&at| is_start(at))
}

/// How many spaces the bytes start with, up to 8.
#[inline(always)]
pub(crate) fn few_spaces(bytes: &[u8]) -> usize {
    const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    match bytes.first_chunk() {
        Some(&word) => (u64::from_le_bytes(word) ^ SPACES).trailing_zeros() as usize / 8,
        None => bytes.iter().take_while(|&&byte| byte == b' ').count(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_is_found_wherever_the_blocks_are_cut() {
        for length in 0..300 {
            let text = format!("{}\n-\n \n-", "-".repeat(length));
            assert_eq!(
                Vec::from_iter(lines_starting(&text, |first| equal(first, b'-'))),
                [length + 1, length + 5]
            );
        }
    }

    #[test]
    fn the_last_line_is_visited_wherever_the_windows_are_cut() {
        for length in WINDOW - 2..WINDOW + 2 {
            let mut count = 0;
            for_each_line(&"\n".repeat(length), |_, _| count += 1);
            assert_eq!(count, length + 1);
        }
    }

    proptest! {
        #[test]
        fn each_search_agrees_with_a_loop_over_the_bytes(text in "( {0,9}[\n\nxé\t]){0,900}", skipped in 0..20usize) {
            let feeds = Vec::from_iter((0..text.len()).filter(|&at| text.as_bytes()[at] == b'\n'));
            let starts = feeds.iter().map(|at| at + 1);
            let mut lines = Vec::new();
            for_each_line(&text, |start, line| lines.push((start, line)));
            let trimmed = text.split('\n').map(str::trim_ascii_start);
            prop_assert_eq!(lines, Vec::from_iter([0].into_iter().chain(starts.clone()).zip(trimmed)));

            let wanted = Vec::from_iter(starts.filter(|&at| text[at..].starts_with('x')));
            prop_assert_eq!(Vec::from_iter(lines_starting(&text, |first| equal(first, b'x'))), wanted);

            let mut seen = 0..;
            let found = find(&text, |lanes| equal(lanes, b'\n'), |_| seen.next() == Some(skipped));
            prop_assert_eq!(found, feeds.get(skipped).copied());
        }
    }
}
