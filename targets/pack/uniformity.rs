//! Packs `uniformity.txt`.

use super::{Blob, Facts, Row, bit_set};

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("uniformity");
    for section in ["divergent-opcodes", "uniform-opcodes", "private-opcodes"] {
        blob.table(section, bit_set(text.rows(section).flat_map(Row::runs)), |word, out| _ = out.u64(word));
    }
    for section in ["divergent-intrinsics", "uniform-intrinsics"] {
        blob.names(section, text.names(section));
    }
}
