//! Packs `memory.txt` into the rows of `MemAccessDesc`, in `src/common/memory/shape.rs`.

use super::{ABSENT, Blob, Bytes, Facts, Row, number};

/// The names of the `AccessFlags`, in the order of their bits.
const FLAGS: &str = "no_access hidden relative scalable_offset scalable_width pointer_width index_signed \
    index_unsigned update_before update_circular update_directed part aligned_down per_lane derived only_loads \
    only_stores touches_more loads stores";

/// For each numeric field: its key in the facts, its position among that key's values, and its default.
const NUMBERS: [(&str, usize, i16); 10] = [
    ("index", 1, 1),
    ("offset", 1, 1),
    ("update_offset", 1, 1),
    ("fixed_offset", 0, 0),
    ("update_fixed", 0, 0),
    ("width", 0, 0),
    ("vectors", 0, 0),
    ("address_space", 0, -1),
    ("in_llvm_view", 0, -1),
    ("buffer_mode", 0, 0),
];

const MOST_BASES: usize = 16;

/// The keys whose first value is an operand index.
const OPERAND_INDICES: &str = "implicit_base addend index index_shift index_scale index_scaled_if \
    index_signed_if offset second_offset immediate_shift stride width_operand update_offset \
    update_register indexed_mode result selector spills";

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("memory");
    blob.table("memory-shapes", text.numbered_rows("shapes"), write_access_desc);

    let mut shapes = Vec::new();
    for mut row in text.rows("runs") {
        let (first, count, shape): (usize, usize, u16) = (row.number(), row.number(), row.number());
        shapes.resize(first, ABSENT);
        shapes.resize(first + count, shape);
    }
    blob.table("memory-opcodes", shapes, |shape, out| _ = out.u16(shape));
}

fn write_access_desc(row: Row<'_>, out: &mut Bytes) {
    let words: Vec<(&str, &str)> = row.map(|word| word.split_once('=').unwrap_or((word, ""))).collect();
    for &(word, _) in &words {
        let mut known =
            FLAGS.split(' ').chain(OPERAND_INDICES.split(' ')).chain(NUMBERS.map(|(name, ..)| name));
        assert!(word == "base" || known.any(|name| name == word), "no shape has a word {word}");
    }
    let values = |name| words.iter().find(|(word, _)| *word == name).map(|(_, values)| values.split(','));

    out.u32(
        FLAGS.split(' ').zip(0..).filter(|&(name, _)| values(name).is_some()).map(|(_, bit)| 1 << bit).sum(),
    );
    for (name, nth, absent) in NUMBERS {
        out.u16(
            values(name).and_then(|mut values| values.nth(nth)).map_or(absent, number::<i16>).cast_unsigned(),
        );
    }
    let mut bases: Vec<u8> =
        words.iter().filter(|(word, _)| *word == "base").map(|(_, at)| number(at)).collect();
    assert!(bases.len() <= MOST_BASES, "a shape has too many bases");
    bases.resize(MOST_BASES, u8::MAX);
    for base in bases {
        out.u8(base);
    }
    for name in OPERAND_INDICES.split(' ') {
        out.u8(values(name).and_then(|mut values| values.next()).map_or(u8::MAX, number));
    }
    // This pads the row to the alignment of its `u32` flags.
    out.u16(0);
}
