//! The latest dump of each function. Only one is in memory: passes over a whole module come back to
//! earlier functions, so the others wait in a temporary file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use rustc_hash::FxHashMap;

use super::log::Snapshot;

#[derive(Default)]
pub(super) struct History {
    current: Option<(String, Snapshot)>,
    shelf: Option<File>,
    /// The start and the length of each function's snapshot in `shelf`.
    places: FxHashMap<String, (u64, usize)>,
}

impl History {
    /// Takes a function's latest snapshot out.
    pub(super) fn take(&mut self, name: &str) -> std::io::Result<Option<Snapshot>> {
        match self.current.take() {
            Some((current, snapshot)) if current == name => return Ok(Some(snapshot)),
            Some((other, snapshot)) => self.shelve(other, &snapshot)?,
            None => {}
        }
        let (Some(shelf), Some(&(start, length))) = (&mut self.shelf, self.places.get(name)) else {
            return Ok(None);
        };
        let mut bytes = vec![0; length];
        shelf.seek(SeekFrom::Start(start))?;
        shelf.read_exact(&mut bytes)?;
        Ok(Some(serde_json::from_slice(&bytes)?))
    }

    /// Follows [`History::take`].
    pub(super) fn put(&mut self, name: String, snapshot: Snapshot) {
        self.current = Some((name, snapshot));
    }

    fn shelve(&mut self, name: String, snapshot: &Snapshot) -> std::io::Result<()> {
        let shelf = match &mut self.shelf {
            Some(shelf) => shelf,
            empty => empty.insert(tempfile::tempfile()?),
        };
        let bytes = serde_json::to_vec(snapshot)?;
        self.places.insert(name, (shelf.seek(SeekFrom::End(0))?, bytes.len()));
        shelf.write_all(&bytes)
    }
}
