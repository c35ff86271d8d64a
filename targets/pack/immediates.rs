//! Packs `immediates.txt`.

use super::{Blob, Facts};

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("immediates");
    for mode in text.names("modes") {
        blob.table(&format!("immediates {mode}"), text.rows(mode), |row, out| {
            for field in row {
                out.u64(super::number::<i64>(field) as u64);
            }
        });
    }
}
