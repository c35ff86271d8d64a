//! Packs `registers.txt`.

use super::{ABSENT, Blob, Facts, bit_set, number};

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("registers");
    let names = &facts.registers().names;
    blob.names("register-names", names);
    blob.names("index-names", text.names("indices"));
    blob.names("mask-names", text.names("masks"));

    blob.lists("sub-registers", 4, text.numbered_rows("parts"), |row, out| {
        for (index, distance) in row.pairs::<u16, i32>() {
            out.u16(index).u16(distance as u16);
        }
    });
    let unit_lists: Vec<Vec<(u16, u64)>> =
        text.numbered_rows("units").map(|row| row.pairs().collect()).collect();
    blob.lists("units", 16, &unit_lists, |list, out| {
        for &(distance, lanes) in list {
            out.u64(lanes).u64(distance.into());
        }
    });

    let mut owners: Vec<Vec<u16>> = Vec::new();
    blob.table("registers", text.rows("registers").zip(0..), |(mut row, reg), out| {
        let (_name, encoding, flags) = (row.word(), row.number(), row.flags("cax"));
        let class = Some(row.word()).filter(|&class| class != "-").map_or(ABSENT, number);
        let (parts, units, first_unit): (u16, u16, u16) = (row.number(), row.number(), row.number());
        out.u16(parts).u16(units).u16(first_unit).u16(encoding).u16(class).u16(flags);
        for (distance, _) in &unit_lists[usize::from(units)] {
            let unit = usize::from(first_unit + distance);
            if owners.len() <= unit {
                owners.resize(unit + 1, Vec::new());
            }
            owners[unit].push(reg);
        }
    });
    blob.short_lists("unit-owners", owners);

    let mut compositions = Vec::new();
    blob.table("indices", text.rows("indices"), |mut row, out| {
        row.word();
        out.u64(row.number()).u32(row.number()).u32(row.number());
        compositions.push(row);
    });
    blob.lists("compositions", 4, compositions, |row, out| {
        for (inner, result) in row.pairs() {
            out.u16(inner).u16(result);
        }
    });

    blob.lists("masks", 4, text.rows("masks"), |mut row, out| {
        row.word();
        let halves = bit_set(row.runs()).into_iter().flat_map(|word| [word as u32, (word >> 32) as u32]);
        for word in halves.chain(std::iter::repeat(0)).take(names.len().div_ceil(32)) {
            out.u32(word);
        }
    });
}
