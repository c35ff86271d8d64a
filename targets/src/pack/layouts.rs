//! Packs `layouts.txt`.

use super::{Blob, Facts, Result, Row, Text, ensure};

pub fn pack(text: &Text<'_>, _: &Facts<'_>, blob: &mut Blob) -> Result {
    let mut combinations: usize = 1;
    for (section, packed) in [
        ("architectures", "triple-arch"),
        ("systems", "triple-os"),
        ("environments", "triple-env"),
        ("formats", "triple-format"),
    ] {
        let classes: Vec<Row<'_>> = text.read_numbered(section, Ok)?;
        combinations = combinations.saturating_mul(classes.len());
        let members: Vec<(&str, u16)> = classes
            .into_iter()
            .zip(0..=u16::MAX)
            .flat_map(|(names, class)| names.map(move |name| (name, class)))
            .collect();
        blob.names(&format!("{packed}-names"), members.iter().map(|member| member.0))?;
        blob.shorts(packed, members.iter().map(|member| member.1))?;
    }
    let (layouts, choices) = (text.read_numbered("layouts", |mut row| row.word())?, text.runs("choices")?);
    ensure!(
        combinations > 0
            && choices.len() == combinations
            && choices.iter().all(|&layout| usize::from(layout) < layouts.len()),
        "some triples have no data layout"
    );
    blob.names("layouts", layouts)?;
    blob.shorts("layout-choices", choices)
}
