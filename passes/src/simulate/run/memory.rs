//! The program's memory: pages that know of each byte whether it is defined, and whether it may be touched.

use rustc_hash::FxHashMap;

use super::Bits;

pub(super) const PAGE_BYTES: u64 = 1024;
/// No byte of the padding may be touched, so a plain access that crosses pages fails its check.
const PADDED: usize = PAGE_BYTES as usize + 8;
const CACHED_PAGES: usize = 1024;

/// What may be done to a byte.
pub(super) mod rights {
    pub const NONE: u8 = 0;
    pub const READ: u8 = 1;
    pub const WRITE: u8 = 2;
    pub const BOTH: u8 = READ | WRITE;
}

pub(super) struct Page {
    pub values: [u8; PADDED],
    pub undefined: [u8; PADDED],
    pub rights: [u8; PADDED],
}

pub(super) struct Memory {
    pub pages: Vec<Page>,
    by_number: FxHashMap<u64, usize>,
    /// A direct-mapped cache of `by_number`.
    cache: Box<[(u64, usize); CACHED_PAGES]>,
}

const NOT_CACHED: (u64, usize) = (u64::MAX, 0);

#[inline(always)]
fn cache_line(number: u64) -> usize {
    // The regions of the address space start at multiples of the cache's reach.
    (number ^ number >> 10) as usize % CACHED_PAGES
}

#[inline(always)]
fn word_at(bytes: &[u8; PADDED], offset: usize) -> u64 {
    u64::from_le_bytes(*bytes[offset..].first_chunk().expect("a page is padded"))
}

impl Memory {
    pub fn new() -> Self {
        Self {
            pages: Vec::new(),
            by_number: FxHashMap::default(),
            cache: Box::new([NOT_CACHED; CACHED_PAGES]),
        }
    }

    pub fn clear(&mut self) {
        for (number, _) in self.by_number.drain() {
            self.cache[cache_line(number)] = NOT_CACHED;
        }
        self.pages.clear();
    }

    /// The first address of each page.
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.by_number.keys().map(|number| number * PAGE_BYTES)
    }

    /// The position of the page that has an address, if it exists.
    #[inline]
    pub fn find(&mut self, address: u64) -> Option<usize> {
        let number = address / PAGE_BYTES;
        let line = &mut self.cache[cache_line(number)];
        if line.0 != number {
            *line = (number, *self.by_number.get(&number)?);
        }
        Some(line.1)
    }

    /// Adds the page that has an address. None of its bytes may be touched.
    pub fn add(&mut self, address: u64) -> usize {
        self.pages.push(Page { values: [0; PADDED], undefined: [0; PADDED], rights: [rights::NONE; PADDED] });
        self.by_number.insert(address / PAGE_BYTES, self.pages.len() - 1);
        self.pages.len() - 1
    }

    /// The page and the offset of 1 to 8 bytes, if the page is in the cache and each byte has a right.
    #[inline(always)]
    fn plain(&mut self, address: u64, bytes: u8, right: u8) -> Option<(&mut Page, usize, u64)> {
        let (number, offset) = (address / PAGE_BYTES, (address % PAGE_BYTES) as usize);
        let (cached, position) = self.cache[cache_line(number)];
        let page = self.pages.get_mut(position).filter(|_| cached == number)?;
        let mask = u64::MAX.wrapping_shr(64u32.wrapping_sub(8 * u32::from(bytes)));
        let wanted = u64::from_le_bytes([right; 8]) & mask;
        (word_at(&page.rights, offset) & wanted == wanted && bytes != 0).then_some((page, offset, mask))
    }

    /// Loads in little-endian order, unless that needs the slow path.
    #[inline(always)]
    pub fn load_plain(&mut self, address: u64, bytes: u8) -> Option<Bits> {
        let (page, offset, mask) = self.plain(address, bytes, rights::READ)?;
        let (value, undefined) =
            (word_at(&page.values, offset) & mask, word_at(&page.undefined, offset) & mask);
        Some(Bits { value: value.into(), undefined: undefined.into() })
    }

    /// Stores 1, 2, 4 or 8 bytes in little-endian order, unless that needs the slow path.
    #[inline(always)]
    pub fn store_plain(&mut self, address: u64, bytes: u8, bits: Bits) -> bool {
        let Some((page, offset, _)) = self.plain(address, bytes, rights::WRITE) else { return false };
        let (value, undefined) = ((bits.value as u64).to_le_bytes(), (bits.undefined as u64).to_le_bytes());
        macro_rules! put {
            ($count:literal) => {{
                page.values[offset..offset + $count].copy_from_slice(&value[..$count]);
                page.undefined[offset..offset + $count].copy_from_slice(&undefined[..$count]);
            }};
        }
        match bytes {
            1 => put!(1),
            2 => put!(2),
            4 => put!(4),
            _ => put!(8),
        }
        true
    }
}

/// The parts of a range that lie in one page each: the address, and the offsets in the page.
pub(super) fn by_pages(
    mut address: u64,
    mut length: u64,
) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
    std::iter::from_fn(move || {
        let (start, offset) = (address, address % PAGE_BYTES);
        let taken = length.min(PAGE_BYTES - offset);
        (address, length) = (address.wrapping_add(taken), length - taken);
        (taken > 0).then(|| (start, offset as usize..(offset + taken) as usize))
    })
}
