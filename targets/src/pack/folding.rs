//! Packs `folding.txt` into the rows of `Fold`, in `x86/folding.rs`, and of `UnfoldedLoad`, in `x86/unfolding.rs`.

use super::{Blob, Facts, Result, Text};

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let mut folds = text.read("folds", |mut row| {
        let opcodes = [facts.opcodes.id(row.number()?)?, facts.opcodes.id(row.number()?)?];
        Ok((opcodes, row.number::<u8>()?, row.number::<u8>()?, row.number::<u16>()?))
    })?;
    folds.sort_unstable();
    blob.table("folds", folds, |([opcode, register_form], position, replaced, alignment), out| {
        out.u32(opcode as u32).u32(register_form as u32).u8(position).u8(replaced).u16(alignment);
        Ok(())
    })?;
    let mut loads = text.read("unfolded-loads", |mut row| {
        let opcodes = [facts.opcodes.id(row.number()?)?, facts.opcodes.id(row.number()?)?];
        Ok((opcodes, row.number::<u32>()?, facts.opcodes.id(row.number()?)?))
    })?;
    loads.sort_unstable();
    blob.table("unfolded-loads", loads, |([opcode, register_form], position, broadcast), out| {
        out.u32(opcode as u32).u32(register_form as u32).u32(position).u32(broadcast as u32);
        Ok(())
    })
}
