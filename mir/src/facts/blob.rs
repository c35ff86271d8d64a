//! The packed form of the facts: named sections of plain numbers, viewed in place.
//!
//! A blob is a section count, a directory of (name, offset, length, header) entries, and the sections, each
//! aligned to 8 bytes and in the byte order of the machine that runs it. `targets/src/pack/blob.rs` writes it.
//! A blob may come from a file, so every view checks its bounds, and gives nothing where they are wrong.

use zerocopy::{FromBytes, Immutable};

const HEADER_BYTES: usize = 8;
const NAME_BYTES: usize = 24;
const ENTRY_BYTES: usize = NAME_BYTES + 8 + HEADER_BYTES;

/// Gives included bytes the alignment that their sections need.
#[repr(C, align(8))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// One target's packed tables.
#[derive(Clone, Copy)]
pub struct Blob {
    bytes: &'static [u8],
    /// Whether the build script wrote it, so that its names need no check.
    is_built_in: bool,
}

const fn word(bytes: &[u8], at: usize) -> usize {
    match part(bytes, at, 4).first_chunk() {
        Some(word) => u32::from_ne_bytes(*word) as usize,
        None => 0,
    }
}

/// A run of bytes, or none if it is not all there.
#[inline(always)]
const fn part(bytes: &[u8], start: usize, length: usize) -> &[u8] {
    match bytes.split_at_checked(start) {
        Some((_, rest)) if length <= rest.len() => rest.split_at(length).0,
        _ => &[],
    }
}

const fn has_at(bytes: &[u8], at: usize, expected: &[u8]) -> bool {
    let mut index = 0;
    while index < expected.len() {
        if bytes[at + index] != expected[index] {
            return false;
        }
        index += 1;
    }
    true
}

impl Blob {
    /// Wraps what the build script wrote.
    ///
    /// # Safety
    /// Every name in the bytes must be UTF-8.
    pub const unsafe fn new(bytes: &'static Aligned<[u8]>) -> Self {
        Self { bytes: &bytes.0, is_built_in: true }
    }

    /// Wraps bytes of any origin. `None` unless the directory and every section lie within them, aligned.
    pub fn from_file(bytes: &'static [u8]) -> Option<Self> {
        let directory = bytes.get(HEADER_BYTES..)?.get(..word(bytes, 0).checked_mul(ENTRY_BYTES)?)?;
        let is_inside = |entry: &[u8; ENTRY_BYTES]| {
            let section =
                bytes.get(word(entry, NAME_BYTES)..).and_then(|rest| rest.get(..word(entry, NAME_BYTES + 4)));
            section.is_some_and(|section| section.as_ptr().cast::<u64>().is_aligned())
        };
        directory.as_chunks().0.iter().all(is_inside).then_some(Self { bytes, is_built_in: false })
    }

    /// The mask of a field of `TSFlags`, for a constant. `names` and `masks` are the sections of the fields.
    pub const fn field_mask(self, names: &str, masks: &str, field: &str) -> Option<u64> {
        let Some(index) = self.names(names).find_const(field) else { return None };
        match part(self.section(masks).1, index * 8, 8).first_chunk() {
            Some(mask) => Some(u64::from_ne_bytes(*mask)),
            None => None,
        }
    }

    /// Finds a section, and gives the directory's copy of its header with it. A section that this target
    /// lacks is empty. Because of the copy, opening a target touches no page of a table that the run does not
    /// use.
    const fn section(self, name: &str) -> (&'static [u8], &'static [u8]) {
        let mut entry = HEADER_BYTES;
        let end = HEADER_BYTES + word(self.bytes, 0) * ENTRY_BYTES;
        while entry < end && name.len() < NAME_BYTES {
            if self.bytes[entry + name.len()] == 0 && has_at(self.bytes, entry, name.as_bytes()) {
                let (start, length) =
                    (word(self.bytes, entry + NAME_BYTES), word(self.bytes, entry + NAME_BYTES + 4));
                return (
                    part(self.bytes, entry + NAME_BYTES + 8, HEADER_BYTES),
                    part(self.bytes, start, length),
                );
            }
            entry += ENTRY_BYTES;
        }
        (&[], &[])
    }

    /// A section of fixed-size rows. This searches the directory, so keep the result.
    pub fn table<Row: FromBytes + Immutable>(self, name: &str) -> &'static [Row] {
        self.rows(self.section(name).1)
    }

    /// A section that holds a list for each of a run of ids.
    pub fn lists<Item: FromBytes + Immutable>(self, name: &str) -> Lists<Item> {
        let (header, section) = self.section(name);
        let span_bytes = word(header, 0).saturating_mul(size_of::<[u32; 2]>());
        let rest = section.get(HEADER_BYTES..).and_then(|rest| rest.split_at_checked(span_bytes));
        let (spans, items) = rest.unwrap_or_default();
        Lists { spans: self.rows(spans), items: self.rows(items) }
    }

    /// A section of names.
    pub const fn names(self, name: &str) -> Names {
        let (header, section) = self.section(name);
        let Some((_, rest)) = section.split_at_checked(HEADER_BYTES) else { return Names::NONE };
        let start_bytes = word(header, 0).saturating_add(1).saturating_mul(4);
        let Some((starts, rest)) = rest.split_at_checked(start_bytes) else { return Names::NONE };
        let Some((slots, text)) = rest.split_at_checked(word(header, 4).saturating_mul(4)) else {
            return Names::NONE;
        };
        if !self.is_built_in && !text.is_ascii() {
            return Names::NONE;
        }
        Names { starts: starts.as_chunks().0, slots: slots.as_chunks().0, text }
    }

    fn rows<Row: FromBytes + Immutable>(self, bytes: &'static [u8]) -> &'static [Row] {
        let rows = <[Row]>::ref_from_bytes(bytes);
        debug_assert!(
            rows.is_ok() || bytes.is_empty() || !self.is_built_in,
            "the build script packs another {}",
            std::any::type_name::<Row>()
        );
        rows.unwrap_or(&[])
    }
}

/// A list for each id. Equal lists are stored once.
pub struct Lists<Item: 'static> {
    spans: &'static [[u32; 2]],
    items: &'static [Item],
}

impl<Item> Lists<Item> {
    /// The list of an id, which is empty if the id is out of range.
    #[inline]
    pub fn get(&self, index: usize) -> &'static [Item] {
        let Some(&[start, end]) = self.spans.get(index) else { return &[] };
        self.items.get(start as usize..end as usize).unwrap_or(&[])
    }
}

// A derived one would ask for `Item: Clone`.
impl<Item> Clone for Lists<Item> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

/// A name for each id, with an open-addressed hash table from name to id.
#[derive(Clone, Copy)]
pub struct Names {
    starts: &'static [[u8; 4]],
    /// A power of two of slots, at most half full. Each holds an id plus one, or zero.
    slots: &'static [[u8; 4]],
    text: &'static [u8],
}

/// A word that tells apart any two names of one length, up to 8 bytes. Its loads overlap, so it needs no loop.
#[inline]
const fn last_word(name: &[u8]) -> u64 {
    match (name.last_chunk(), name.first_chunk(), name.last_chunk(), name) {
        (Some(word), ..) => u64::from_le_bytes(*word),
        (_, Some(low), Some(high), _) => {
            u32::from_le_bytes(*low) as u64 | (u32::from_le_bytes(*high) as u64) << 32
        }
        (.., []) => 0,
        _ => name[0] as u64 | (name[name.len() / 2] as u64) << 8 | (name[name.len() - 1] as u64) << 16,
    }
}

/// The packer has the same function.
#[inline]
const fn hash(name: &[u8]) -> usize {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let (mut state, mut rest) = (name.len() as u64, name);
    while let Some((chunk, more @ [_, ..])) = rest.split_first_chunk() {
        state = (state ^ u64::from_le_bytes(*chunk)).wrapping_mul(MULTIPLIER).rotate_left(29);
        rest = more;
    }
    state = (state.rotate_left(32) ^ last_word(name)).wrapping_mul(MULTIPLIER);
    ((state ^ state >> 32).wrapping_mul(MULTIPLIER) >> 32) as usize
}

impl Names {
    pub(super) const NONE: Self = Self { starts: &[], slots: &[], text: &[] };

    /// How many names there are.
    #[inline]
    pub const fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline(always)]
    const fn bytes(&self, index: usize) -> &'static [u8] {
        if index >= self.count() {
            return &[];
        }
        let start = u32::from_ne_bytes(self.starts[index]) as usize;
        let end = u32::from_ne_bytes(self.starts[index + 1]) as usize;
        part(self.text, start, end.wrapping_sub(start))
    }

    /// The name of an id, which is empty if the id is out of range.
    #[inline]
    pub fn get(&self, index: usize) -> &'static str {
        // SAFETY: the build script has promised it, or `Blob::names` has found all of the text to be ASCII. A
        // check for every name that is printed shows in profiles.
        unsafe { str::from_utf8_unchecked(self.bytes(index)) }
    }

    /// Every name, in the order of the ids.
    pub fn iter(self) -> impl Iterator<Item = &'static str> + Clone {
        (0..self.count()).map(move |index| self.get(index))
    }

    #[inline]
    const fn candidate(&self, probe: usize) -> Option<usize> {
        if self.slots.is_empty() {
            return None;
        }
        (u32::from_ne_bytes(self.slots[probe & (self.slots.len() - 1)]) as usize).checked_sub(1)
    }

    /// Whether an id has this name. Most names are short enough to need no call of `memcmp`.
    #[inline(always)]
    pub fn is(&self, index: usize, name: &str) -> bool {
        let (known, name) = (self.bytes(index), name.as_bytes());
        known.len() == name.len()
            && last_word(known) == last_word(name)
            && (name.len() <= size_of::<u64>() || known == name)
    }

    /// The first id with this name.
    #[inline(always)]
    pub fn find(&self, name: &str) -> Option<usize> {
        let first = hash(name.as_bytes());
        for step in 0..self.slots.len() {
            let index = self.candidate(first.wrapping_add(step))?;
            if self.is(index, name) {
                return Some(index);
            }
        }
        None
    }

    /// [`find`](Self::find) for constants, in which slices cannot be compared with `==`.
    pub const fn find_const(&self, name: &str) -> Option<usize> {
        let mut probe = hash(name.as_bytes());
        while let Some(index) = self.candidate(probe) {
            let known = self.bytes(index);
            if known.len() == name.len() && has_at(known, 0, name.as_bytes()) {
                return Some(index);
            }
            probe = probe.wrapping_add(1);
        }
        None
    }
}

/// Whether a bit of a packed set is on.
#[inline]
pub fn has_bit(words: &[u64], bit: usize) -> bool {
    words.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 != 0)
}

/// The positions of the bits that are on, in rising order.
pub(crate) fn set_bits(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(index, word)| {
        let nonzero = |rest: u64| (rest != 0).then_some(rest);
        std::iter::successors(nonzero(word), move |rest| nonzero(rest & (rest - 1)))
            .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}
