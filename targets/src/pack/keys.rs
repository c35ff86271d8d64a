//! Packs `keys.txt`.

use super::{Blob, Facts, Result, Text};

pub fn pack(text: &Text<'_>, _: &Facts<'_>, blob: &mut Blob) -> Result {
    let keys = text.read("keys", |mut row| {
        let (parent, key) = (row.word()?, row.word()?);
        let default = row.collect::<Vec<_>>().join(" ");
        Ok((
            if parent == "-" { "" } else { parent },
            key,
            if default == "-" { String::new() } else { default },
        ))
    })?;
    blob.names("key-parents", keys.iter().map(|key| key.0))?;
    blob.names("key-names", keys.iter().map(|key| key.1))?;
    blob.names("key-defaults", keys.iter().map(|key| &key.2))
}
