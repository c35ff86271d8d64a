//! Packs `immediates.txt`.

use super::{Blob, Facts, Result, Text, ensure};

pub fn pack(text: &Text<'_>, _: &Facts<'_>, blob: &mut Blob) -> Result {
    for mode in text.names("modes") {
        blob.table(&format!("immediates {mode}"), text.rows(mode), |mut row, out| {
            let run: [i64; 4] = [row.number()?, row.number()?, row.number()?, row.number()?];
            ensure!(run[3] > 0, "a run of immediates has no step");
            for field in run {
                out.u64(field.cast_unsigned());
            }
            Ok(())
        })?;
    }
    Ok(())
}
