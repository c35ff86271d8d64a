//! The dumps of machine functions that llc writes for `-print-after` and the like.
//!
//! A dump has free text in place of the YAML header. Its body is MIR, once the slot indexes are gone.

use crate::text::documents::{lines, offset_in};

/// How the first line of a dump starts.
pub const DUMP_START: &str = "# Machine code for function ";
/// How its last line starts.
pub const DUMP_END: &str = "# End machine code for function ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dump<'a> {
    pub name: &'a str,
    /// Such as `IsSSA, TracksLiveness`.
    pub properties: &'a str,
    /// The lines before the first block: frame objects, jump tables, constants and live-ins.
    pub header: &'a str,
    pub body: &'a str,
}

/// The text with blanks in place of the slot indexes (`16B`) that start its lines, so that positions hold.
pub fn without_slot_indexes(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let indented = line.trim_start_matches(' ');
        let after_digits = indented.trim_start_matches(|c: char| c.is_ascii_digit());
        let rest = after_digits.strip_prefix('B').filter(|_| after_digits.len() < indented.len());
        let rest = rest.filter(|rest| rest.starts_with(['\t', ' '])).unwrap_or(line);
        masked.extend(std::iter::repeat_n(' ', line.len() - rest.len()));
        masked.push_str(rest);
    }
    masked
}

/// The dumps in a text that has been through [`without_slot_indexes`]. The last line of one may be missing.
pub fn dumps(text: &str) -> Vec<Dump<'_>> {
    let mut dumps = Vec::new();
    let mut lines = lines(text).peekable();
    while let Some(line) = lines.next() {
        let Some(title) = line.trim_ascii_start().strip_prefix(DUMP_START) else { continue };
        let (name, properties) = title.rsplit_once(':').unwrap_or((title, &title[title.len()..]));
        let start_of = |line: Option<&&str>| line.map_or(text.len(), |line| offset_in(text, line));
        let goes_on = |line: &&str| !line.trim_ascii_start().starts_with('#');
        let header = start_of(lines.peek());
        while lines.next_if(|line| goes_on(line) && !line.trim_ascii_start().starts_with("bb.")).is_some() {}
        let body = start_of(lines.peek());
        while lines.next_if(goes_on).is_some() {}
        let (header, body) = (&text[header..body], &text[body..start_of(lines.peek())]);
        dumps.push(Dump { name: name.trim_ascii(), properties: properties.trim_ascii(), header, body });
    }
    dumps
}
