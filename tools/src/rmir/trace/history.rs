//! The latest dump of each function. Only one is in memory: passes over a whole module come back to
//! earlier functions, so the others wait in a temporary file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use rustc_hash::FxHashMap;

use crate::input::dump::Snapshot;

#[derive(Default)]
pub(crate) struct History {
    current: Option<Snapshot>,
    shelf: Option<File>,
    /// The start and the length of each function's snapshot in `shelf`.
    places: FxHashMap<String, (u64, usize)>,
}

impl History {
    /// Takes a function's latest snapshot out.
    pub(crate) fn take(&mut self, name: &str) -> std::io::Result<Option<Snapshot>> {
        match self.current.take() {
            Some(current) if current.function == name => return Ok(Some(current)),
            Some(other) => self.shelve(other)?,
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
    pub(crate) fn put(&mut self, snapshot: Snapshot) {
        self.current = Some(snapshot);
    }

    fn shelve(&mut self, snapshot: Snapshot) -> std::io::Result<()> {
        let shelf = match &mut self.shelf {
            Some(shelf) => shelf,
            empty => empty.insert(tempfile::tempfile()?),
        };
        let bytes = serde_json::to_vec(&snapshot)?;
        self.places.insert(snapshot.function, (shelf.seek(SeekFrom::End(0))?, bytes.len()));
        shelf.write_all(&bytes)
    }
}
