//! Packs `symbols.txt`.

use super::{Blob, Facts, Result, Text, ensure};

pub fn pack(text: &Text<'_>, _: &Facts<'_>, blob: &mut Blob) -> Result {
    let masks: Vec<u32> = text.read("direct-flag-mask", |mut row| row.number())?;
    ensure!(masks.len() == 1, "a target must have one mask for its direct flags");
    blob.words("direct-flag-mask", masks)?;
    for section in ["direct-flag", "bitmask-flag", "memory-flag", "target-index"] {
        blob.names(&format!("{section}-names"), text.names(section))?;
        blob.words(section, text.read(section, |row| row.after_name().number())?)?;
    }
    blob.names("intrinsic-names", text.names("intrinsics"))?;
    // The section is optional, and without it the table stays empty.
    let (mut kinds, count) = (Vec::new(), text.names("intrinsics").count());
    for mut row in text.rows("intrinsic-kinds") {
        kinds.resize(count, 0);
        let kind: u64 = row.number()?;
        for intrinsic in row.runs::<usize>()? {
            ensure!(intrinsic < count, "there is no intrinsic in row {intrinsic}");
            kinds[intrinsic] = kind;
        }
    }
    blob.long_words("intrinsic-kinds", kinds)
}
