//! Packs `commuting.txt` into the rows of `Swap`, in `src/common/commuting.rs`.

use super::{ABSENT, Blob, Bytes, Facts, Row, number};

const WORDS: [&str; 6] = ["distance", "subtargets", "if_equal", "immediate", "with", "changes_flags"];
/// A map has an entry for each value of a byte.
const MAP_LENGTH: usize = 256;
const FORBIDDEN: i16 = i16::MIN;
/// At most two pairs of immediates move with the exchanged operands.
const MOST_COMPANIONS: usize = 4;

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("commuting");
    blob.table("commuting-maps", text.numbered_rows("maps"), |row, out| {
        let mut values: Vec<i16> =
            row.map(|word| if word == "-" { FORBIDDEN } else { number(word) }).collect();
        values.resize(MAP_LENGTH, FORBIDDEN);
        for value in values {
            out.u16(value.cast_unsigned());
        }
    });
    blob.table("commuting-swaps", text.numbered_rows("swaps"), write_swap);

    let mut swaps = Vec::new();
    for mut row in text.rows("opcodes") {
        swaps.resize(row.number(), ABSENT);
        swaps.push(row.number());
    }
    blob.table("commuting-opcodes", swaps, |swap, out| _ = out.u16(swap));
}

fn write_swap(mut row: Row<'_>, out: &mut Bytes) {
    let (first, second): (u8, u8) = (row.number(), row.number());
    let words: Vec<(&str, &str)> = row.map(|word| word.split_once('=').unwrap_or((word, ""))).collect();
    for (word, _) in &words {
        assert!(WORDS.contains(word), "no swap has a word {word}");
    }
    let values = |name: &'static str| {
        words.iter().filter(move |(word, _)| *word == name).flat_map(|(_, values)| values.split(','))
    };

    out.u16(values("distance").next().map_or(0, number::<i16>).cast_unsigned());
    out.u16(values("subtargets").next().map_or(u16::MAX, number));
    out.u16(values("if_equal").next().map_or(ABSENT, number));
    out.u16(values("immediate").nth(1).map_or(ABSENT, number));
    out.u8(values("immediate").next().map_or(u8::MAX, number));
    out.u8(values("changes_flags").next().is_some().into());
    out.u8(first).u8(second);
    let mut companions: Vec<u8> = values("with").map(number).collect();
    assert!(companions.len() <= MOST_COMPANIONS, "a swap moves too many immediates");
    companions.resize(MOST_COMPANIONS, u8::MAX);
    for position in companions {
        out.u8(position);
    }
}
