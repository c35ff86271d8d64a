//! Packs `symbols.txt`.

use super::{Blob, Facts};

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("symbols");
    assert_eq!(text.rows("direct-flag-mask").count(), 1, "a target has one mask for its direct flags");
    blob.table("direct-flag-mask", text.rows("direct-flag-mask"), |mut row, out| _ = out.u32(row.number()));
    for section in ["direct-flag", "bitmask-flag", "memory-flag", "target-index"] {
        blob.names(&format!("{section}-names"), text.names(section));
        blob.table(section, text.rows(section), |mut row, out| {
            row.word();
            out.u32(row.number());
        });
    }
    blob.names("intrinsic-names", text.names("intrinsics"));
}
