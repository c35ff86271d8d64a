//! Where a writer stands in a header whose keys are not the reference's.

use crate::text::dialect::keys::{CarriedKey, KeyPlan};

pub(super) struct KeyCursor<'p> {
    pub plan: &'p KeyPlan,
    /// The key that the mapping stands under.
    pub parent: String,
    /// The path of the mapping, or for a row that of its list.
    path: String,
    /// The carried keys of the mapping that are still to be written.
    pub waiting: Vec<&'p CarriedKey>,
    row: Option<usize>,
    /// The key of the list that is being written below the mapping, and how many rows it has so far.
    pub list: Option<(String, usize)>,
}

impl<'p> KeyCursor<'p> {
    pub fn top(plan: &'p KeyPlan) -> Self {
        Self::new(plan, "", String::new(), None)
    }

    fn new(plan: &'p KeyPlan, parent: &str, path: String, row: Option<usize>) -> Self {
        let mut cursor = Self { plan, parent: parent.to_owned(), path, waiting: Vec::new(), row, list: None };
        cursor.move_to_row(row);
        cursor
    }

    fn own_path(&self) -> String {
        self.row.map_or(self.path.clone(), |row| format!("{}/{row}", self.path))
    }

    pub fn move_to_row(&mut self, row: Option<usize>) {
        self.row = row;
        self.waiting = self.plan.carried.get(&self.own_path()).into_iter().flatten().collect();
    }

    /// The cursor for the mapping below `key`, or without a key for the next row of the open list.
    pub fn child(&mut self, key: Option<&str>) -> Self {
        let path = self.own_path();
        let (key, row) = match (key, &mut self.list) {
            (None, Some((list, rows))) => (list.as_str(), Some(std::mem::replace(rows, *rows + 1))),
            _ => (key.unwrap_or_default(), None),
        };
        Self::new(self.plan, key, format!("{path}/{key}"), row)
    }
}
