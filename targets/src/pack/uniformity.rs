//! Packs `uniformity.txt`.

use super::{Blob, Facts, Result, Row, Text, bit_set};

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    for section in ["divergent-opcodes", "uniform-opcodes", "private-opcodes"] {
        let mut numbers: Vec<usize> = text.read(section, Row::runs)?.concat();
        if section == "divergent-opcodes" {
            numbers.extend(&facts.fit.divergent);
        }
        let ids: Vec<usize> =
            numbers.into_iter().map(|number| facts.opcodes.id(number)).collect::<Result<_>>()?;
        blob.long_words(section, bit_set(ids))?;
    }
    for section in ["divergent-intrinsics", "uniform-intrinsics"] {
        blob.names(section, text.names(section))?;
    }
    Ok(())
}
