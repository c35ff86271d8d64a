//! Packs `layouts.txt`.

use super::{Blob, Facts, Row};

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("layouts");
    for (section, packed) in [
        ("architectures", "triple-arch"),
        ("systems", "triple-os"),
        ("environments", "triple-env"),
        ("formats", "triple-format"),
    ] {
        let classes = text.numbered_rows(section).zip(0u16..);
        let members: Vec<(&str, u16)> =
            classes.flat_map(|(names, class)| names.map(move |name| (name, class))).collect();
        blob.names(&format!("{packed}-names"), members.iter().map(|&(name, _)| name));
        blob.table(packed, members, |(_, class), out| _ = out.u16(class));
    }
    blob.names("layouts", text.numbered_rows("layouts").map(|mut row| row.word()));
    blob.table("layout-choices", text.rows("choices").flat_map(Row::runs), |layout, out| _ = out.u16(layout));
}
