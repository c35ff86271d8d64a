//! The contents of a register.

use std::fmt;

use smallvec::SmallVec;

use super::Bits;

/// The bits of a register, of any width. It prints in hexadecimal, with `?` for a digit that has an undefined
/// or a poison bit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    width: u32,
    /// 128 bits each, from the lowest.
    chunks: SmallVec<[Bits; 1]>,
}

impl Value {
    /// How many bits there are.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned number, if every bit is defined and there are at most 128.
    pub fn number(&self) -> Option<u128> {
        if let [only] = self.chunks[..] { only.known() } else { None }
    }

    /// A value whose bits above the first 128 are undefined.
    #[doc(hidden)]
    pub fn new(width: u32, low: Bits) -> Self {
        let chunk = |start| Bits::undefined(128.min(width - start));
        let mut value = Self { width, chunks: (0..width).step_by(128).map(chunk).collect() };
        value.set_field(0, width.min(128), low);
        value
    }

    /// From 1 to 128 bits. Those beyond the width are undefined.
    #[doc(hidden)]
    pub fn field(&self, offset: u32, width: u32) -> Bits {
        let mut field = Bits::undefined(width);
        for (chunk, in_chunk, in_field, length) in self.overlaps(offset, width) {
            field = field.with_field(in_field, length, self.chunks[chunk].field(in_chunk, length));
        }
        field
    }

    /// Changes up to 128 bits. Those beyond the width are dropped.
    #[doc(hidden)]
    pub fn set_field(&mut self, offset: u32, width: u32, field: Bits) {
        for (chunk, in_chunk, in_field, length) in self.overlaps(offset, width) {
            self.chunks[chunk] =
                self.chunks[chunk].with_field(in_chunk, length, field.field(in_field, length));
        }
    }

    /// Each chunk that a field touches, with the start in the chunk, that in the field, and the length.
    fn overlaps(&self, offset: u32, width: u32) -> impl Iterator<Item = (usize, u32, u32, u32)> + use<> {
        let end = self.width.min(offset + width);
        (offset / 128..end.div_ceil(128)).filter_map(move |chunk| {
            let (start, stop) = (offset.max(chunk * 128), end.min(chunk * 128 + 128));
            (start < stop).then(|| (chunk as usize, start % 128, start - offset, stop - start))
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self
            .chunks
            .iter()
            .zip((0..self.width).step_by(128))
            .all(|(chunk, start)| *chunk == Bits::poison(128.min(self.width - start)))
        {
            return out.write_str("poison");
        }
        out.write_str("0x")?;
        for offset in (0..self.width.div_ceil(4)).rev().map(|digit| digit * 4) {
            match self.field(offset, 4.min(self.width - offset)).known() {
                Some(digit) => write!(out, "{digit:x}")?,
                None => out.write_str("?")?,
            }
        }
        Ok(())
    }
}
