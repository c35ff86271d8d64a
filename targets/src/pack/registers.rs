//! Packs `registers.txt` and `reserved.txt`.

use std::collections::HashMap;

use super::{ABSENT, Blob, Facts, Result, Row, Text, at, bit_set, ensure, number};

const LONGEST_TUPLE: u16 = 64;

/// Spells `r4..6` out as `r4_r5_r6`.
pub fn tuple_name(short: &str) -> Result<String> {
    let Some((first, last)) = short.split_once("..") else { return Ok(short.to_owned()) };
    let stem = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let (first, last): (u16, u16) = (number(&first[stem.len()..])?, number(last)?);
    ensure!(first < last && last - first < LONGEST_TUPLE, "`{short}` is not a tuple of registers");
    Ok((first..=last).map(|number| format!("{stem}{number}")).collect::<Vec<_>>().join("_"))
}

/// Pairs of a subregister index and the subregister's distance from its register, sorted by index.
type Parts = Vec<(u16, u16)>;

#[derive(Clone, Copy)]
struct Register {
    parts: u16,
    units: u16,
    first_unit: u16,
    encoding: u16,
    class: u16,
    flags: u16,
}

const GAP: Register =
    Register { parts: ABSENT, units: ABSENT, first_unit: 0, encoding: 0, class: ABSENT, flags: 0 };

fn register(mut row: Row<'_>, facts: &Facts<'_>) -> Result<Register> {
    let (_name, encoding, flags) = (row.word()?, row.number()?, row.flags("cax")?);
    let class = match row.word()? {
        "-" => ABSENT,
        class => facts.classes.short(number::<usize>(class)?)?,
    };
    Ok(Register {
        parts: row.number()?,
        units: row.number()?,
        first_unit: row.number()?,
        encoding,
        class,
        flags,
    })
}

/// Gives each register a list of parts in terms of ids. Distances change with the ids, so registers that
/// shared a list may no longer do so.
fn renumber_parts(lists: &[Parts], registers: &mut [Register], facts: &Facts<'_>) -> Result<Vec<Parts>> {
    let (mut renumbered, mut positions) = (Vec::new(), HashMap::new());
    for (register, number) in registers.iter_mut().zip(0u16..) {
        let id = facts.registers.short(number)?;
        let mut parts = Parts::new();
        for &(index, distance) in at(lists, register.parts.into())? {
            let part = facts.registers.short(number.wrapping_add(distance))?;
            parts.push((facts.indices.short(index)?, part.wrapping_sub(id)));
        }
        parts.sort_unstable();
        register.parts = *positions.entry(parts).or_insert_with_key(|parts| {
            renumbered.push(parts.clone());
            renumbered.len() as u16 - 1
        });
    }
    Ok(renumbered)
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    ensure!(facts.registers.number_of("noreg") == Ok(0), "the first register is not `noreg`");
    let mut registers = text.read("registers", |row| register(row, facts))?;
    let mut parts: Vec<Parts> = text.read_numbered("parts", |row| {
        Ok(row.pairs::<u16, i32>()?.into_iter().map(|(index, distance)| (index, distance as u16)).collect())
    })?;
    if facts.registers.first_added.is_some() {
        parts = renumber_parts(&parts, &mut registers, facts)?;
    }
    blob.pair_lists("sub-registers", &parts)?;

    let unit_lists: Vec<Vec<(u16, u64)>> = text.read_numbered("units", Row::pairs)?;
    blob.lists("units", 16, &unit_lists, |list, out| {
        for &(distance, lanes) in list {
            out.u64(lanes).u64(distance.into());
        }
        Ok(())
    })?;
    let mut owners: Vec<Vec<u16>> = vec![Vec::new(); facts.unit_count.min(ABSENT.into())];
    blob.table(
        "registers",
        facts.registers.by_id(registers)?.into_iter().zip(0..),
        |(register, id), out| {
            let Register { parts, units, first_unit, encoding, class, flags } = register.unwrap_or(GAP);
            out.u16(parts).u16(units).u16(first_unit).u16(encoding).u16(class).u16(flags);
            if register.is_some() {
                let units = at(&unit_lists, units.into())?;
                ensure!(
                    units.is_empty() == (id == 0),
                    "every register but `noreg` must have a register unit"
                );
                for &(distance, _) in units {
                    let unit = usize::from(first_unit) + usize::from(distance);
                    owners.get_mut(unit).ok_or_else(|| format!("there is no register unit {unit}"))?.push(id);
                }
            }
            Ok(())
        },
    )?;
    blob.short_lists("unit-owners", &owners)?;
    pack_indices(text, facts, blob)?;
    pack_masks(text, facts, blob)
}

fn pack_indices(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    ensure!(facts.indices.number_of("-") == Ok(0), "the first subregister index is not `-`");
    let mut compositions = Vec::new();
    blob.table("indices", facts.indices.by_id(text.rows("indices").map(Row::after_name))?, |row, out| {
        let mut pairs = Vec::new();
        if let Some(mut row) = row {
            out.u64(row.number()?).u32(row.number()?).u32(row.number()?);
            for (inner, result) in row.pairs::<u16, u16>()? {
                pairs.push((facts.indices.short(inner)?, facts.indices.short(result)?));
            }
        } else {
            out.u64(0).u32(ABSENT.into()).u32(ABSENT.into());
        }
        pairs.sort_unstable();
        compositions.push(pairs);
        Ok(())
    })?;
    blob.pair_lists("compositions", &compositions)
}

fn pack_masks(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let masks = facts.masks.by_id(text.rows("masks").map(Row::after_name))?;
    blob.lists("masks", 4, masks.into_iter().enumerate(), |(id, row), out| {
        let mut words: Vec<u32> = match row {
            Some(row) => {
                let preserved = bit_set(facts.registers.shorts(&row.runs()?)?);
                preserved.into_iter().flat_map(|word| [word as u32, (word >> 32) as u32]).collect()
            }
            None => at(&facts.fit.masks, id)?.to_vec(),
        };
        words.resize(facts.registers.count.div_ceil(32), 0);
        for word in words {
            out.u32(word);
        }
        Ok(())
    })
}

pub fn pack_reserved(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    blob.shorts("reserved", facts.registers.shorts(&text.runs("reserved")?)?)
}
