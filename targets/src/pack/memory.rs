//! Packs `memory.txt` into the rows of `MemAccessDesc`, in `common/memory/shape.rs`.

use super::{ABSENT, Blob, Bytes, Facts, Result, Row, Text, ensure, number};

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

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let shapes: Vec<Row<'_>> = text.read_numbered("shapes", Ok)?;
    let mut by_opcode = vec![ABSENT; facts.opcodes.count];
    for mut row in text.rows("runs") {
        let (first, count, shape): (usize, usize, u16) = (row.number()?, row.number()?, row.number()?);
        ensure!(usize::from(shape) < shapes.len(), "there is no shape {shape}");
        for opcode in
            (first..first.saturating_add(count)).filter(|opcode| !facts.fit.undescribed.contains(opcode))
        {
            by_opcode[facts.opcodes.id(opcode)?] = shape;
        }
    }
    blob.table("memory-shapes", shapes, write_access_desc)?;
    blob.shorts("memory-opcodes", by_opcode)
}

fn write_access_desc(row: Row<'_>, out: &mut Bytes) -> Result {
    let words: Vec<(&str, &str)> = row.map(|word| word.split_once('=').unwrap_or((word, ""))).collect();
    for &(word, _) in &words {
        let mut known =
            FLAGS.split(' ').chain(OPERAND_INDICES.split(' ')).chain(NUMBERS.map(|(name, ..)| name));
        ensure!(word == "base" || known.any(|name| name == word), "no shape has the word `{word}`");
    }
    let value = |name, nth| words.iter().find(|(word, _)| *word == name)?.1.split(',').nth(nth);

    out.u32(
        FLAGS
            .split(' ')
            .zip(0..)
            .filter(|&(name, _)| value(name, 0).is_some())
            .map(|(_, bit)| 1 << bit)
            .sum(),
    );
    for (name, nth, absent) in NUMBERS {
        out.u16(value(name, nth).map_or(Ok(absent), number::<i16>)?.cast_unsigned());
    }
    let bases = words.iter().filter(|(word, _)| *word == "base").map(|(_, at)| number(at));
    let mut bases: Vec<u8> = bases.collect::<Result<_>>()?;
    ensure!(bases.len() <= MOST_BASES, "a shape has too many bases");
    bases.resize(MOST_BASES, u8::MAX);
    for base in bases {
        out.u8(base);
    }
    for name in OPERAND_INDICES.split(' ') {
        out.u8(value(name, 0).map_or(Ok(u8::MAX), number)?);
    }
    // This pads the row to the alignment of its `u32` flags.
    out.u16(0);
    Ok(())
}
