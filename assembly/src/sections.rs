//! Where the sections of a target's syntax lie in its text. The build script uses this too.

use std::ops::Range;

pub const NAMES: [&str; 10] = [
    "dialects",
    "names",
    "synonyms",
    "tables",
    "slots",
    "options",
    "patterns",
    "mnemonics",
    "printed",
    "vector",
];

/// The rows of each section of [`NAMES`], without its heading and comment. An absent section is empty.
pub fn find(text: &str) -> [Range<usize>; NAMES.len()] {
    let mut ranges = [const { 0..0 }; NAMES.len()];
    let (mut section, mut end) = (None, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if line.starts_with('[') {
            section = NAMES.iter().position(|&name| name == line.trim_end().trim_matches(['[', ']']));
        } else if let Some(index) = section.filter(|_| !line.starts_with(['#', '\r', '\n'])) {
            let start = if ranges[index].end == 0 { end - line.len() } else { ranges[index].start };
            ranges[index] = start..end;
        }
    }
    ranges
}
