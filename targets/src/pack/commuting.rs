//! Packs `commuting.txt` into the rows of `Swap`, in `common/commuting.rs`.

use std::collections::HashMap;

use super::{ABSENT, Blob, Facts, Result, Row, Text, at, ensure, number};

/// A map has an entry for each value of a byte.
const MAP_LENGTH: usize = 256;
const FORBIDDEN: i16 = i16::MIN;
/// At most two pairs of immediates move with the exchanged operands.
const MOST_COMPANIONS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Swap {
    distance: i32,
    subtargets: u16,
    if_equal: u16,
    map: u16,
    immediate: u8,
    changes_flags: bool,
    inputs: [u8; 2],
    companions: [u8; MOST_COMPANIONS],
}

fn swap(mut row: Row<'_>) -> Result<Swap> {
    let mut swap = Swap {
        distance: 0,
        subtargets: u16::MAX,
        if_equal: ABSENT,
        map: ABSENT,
        immediate: u8::MAX,
        changes_flags: false,
        inputs: [row.number()?, row.number()?],
        companions: [u8::MAX; MOST_COMPANIONS],
    };
    let mut free = swap.companions.as_chunks_mut::<2>().0.iter_mut();
    for word in row {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let (first, second) = value.split_once(',').unwrap_or((value, ""));
        match key {
            "distance" => swap.distance = number(value)?,
            "subtargets" => swap.subtargets = number(value)?,
            "if_equal" => swap.if_equal = number(value)?,
            "immediate" => (swap.immediate, swap.map) = (number(first)?, number(second)?),
            "with" => {
                *free.next().ok_or("a swap moves too many immediates")? = [number(first)?, number(second)?]
            }
            "changes_flags" => swap.changes_flags = true,
            _ => return Err(format!("no swap has the word `{word}`")),
        }
    }
    Ok(swap)
}

/// The swaps in terms of ids. The distance between two opcodes changes with their ids, so opcodes that shared
/// a swap may no longer do so.
#[derive(Default)]
struct Renumbered {
    swaps: Vec<Swap>,
    positions: HashMap<Swap, u16>,
}

impl Renumbered {
    fn add(&mut self, mut swap: Swap, opcode: usize, facts: &Facts<'_>) -> Result<u16> {
        let other = facts.opcodes.id(opcode.wrapping_add_signed(swap.distance as isize))?;
        swap.distance = other as i32 - facts.opcodes.id(opcode)? as i32;
        ensure!(self.swaps.len() < usize::from(ABSENT), "there are too many swaps");
        Ok(*self.positions.entry(swap).or_insert_with(|| {
            self.swaps.push(swap);
            self.swaps.len() as u16 - 1
        }))
    }
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let maps = text.read_numbered("maps", |row| {
        let values = row.map(|word| if word == "-" { Ok(FORBIDDEN) } else { number(word) });
        let mut values: Vec<i16> = values.collect::<Result<_>>()?;
        values.resize(MAP_LENGTH, FORBIDDEN);
        Ok(values)
    })?;
    blob.shorts("commuting-maps", maps.into_iter().flatten().map(i16::cast_unsigned))?;

    let listed = text.read_numbered("swaps", swap)?;
    let (mut renumbered, mut by_opcode) = (Renumbered::default(), vec![ABSENT; facts.opcodes.count]);
    for mut row in text.rows("opcodes") {
        let (opcode, mut swap): (usize, Swap) = (row.number()?, *at(&listed, row.number()?)?);
        if facts.fit.uncommuted.contains(&opcode) {
            continue;
        }
        if swap.if_equal != ABSENT {
            let other = Swap { if_equal: ABSENT, ..*at(&listed, swap.if_equal.into())? };
            swap.if_equal = renumbered.add(other, opcode, facts)?;
        }
        by_opcode[facts.opcodes.id(opcode)?] = renumbered.add(swap, opcode, facts)?;
    }
    blob.shorts("commuting-opcodes", by_opcode)?;
    blob.table("commuting-swaps", renumbered.swaps, |swap, out| {
        out.u32(swap.distance.cast_unsigned()).u16(swap.subtargets).u16(swap.if_equal).u16(swap.map);
        out.u8(swap.immediate).u8(swap.changes_flags.into());
        for position in swap.inputs.into_iter().chain(swap.companions) {
            out.u8(position);
        }
        // This pads the row to the alignment of its distance.
        out.u16(0);
        Ok(())
    })
}
