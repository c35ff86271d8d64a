//! The dumps of machine functions in a log, one at a time.

use std::io::BufRead;

use rllc_mir::syntax::{DUMP_END, DUMP_START, without_slot_indexes};

/// The banner above a dump.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Banner {
    pub(super) is_before: bool,
    /// The name that `-run-pass` takes, or the only one that the log gives.
    pub(super) pass: String,
}

impl Banner {
    /// `*** IR Dump After Machine code sinking (machine-sink) ***`, or `… After PASS on FUNCTION ***`.
    fn parse(line: &str) -> Option<Self> {
        let title = line.split_once("*** IR Dump ")?.1.rsplit_once(" ***")?.0;
        let (when, title) = title.split_once(' ')?;
        let title = title.split_once(") on ").map_or(title, |(pass, _)| &title[..=pass.len()]);
        let pass = match title.strip_suffix(')').and_then(|title| title.rsplit_once('(')) {
            Some((_, name)) => name,
            None => title.split(" on ").next().unwrap_or(title),
        };
        Some(Self { is_before: when == "Before", pass: pass.to_owned() })
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Snapshot {
    pub(super) banner: Option<Banner>,
    /// The line of the log that `text` starts at.
    pub(super) first_line: usize,
    /// One dump, without its slot indexes.
    pub(super) text: String,
    /// Whether it has its last line.
    pub(super) is_whole: bool,
}

pub(super) struct Log<R> {
    reader: R,
    line_number: usize,
    line: Vec<u8>,
    banner: Option<Banner>,
    open: Option<Snapshot>,
}

impl<R: BufRead> Log<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, line_number: 0, line: Vec::new(), banner: None, open: None }
    }

    pub(super) fn next_snapshot(&mut self) -> std::io::Result<Option<Snapshot>> {
        loop {
            self.line.clear();
            if self.reader.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(self.open.take());
            }
            self.line_number += 1;
            let line = String::from_utf8_lossy(&self.line);
            let line = line.trim_start_matches('\u{feff}');
            let ended = if line.starts_with(DUMP_START) {
                let (banner, text) = (self.banner.take(), line.to_owned());
                self.open.replace(Snapshot { banner, first_line: self.line_number, text, is_whole: false })
            } else if line.starts_with(DUMP_END) {
                self.open.take().map(|snapshot| Snapshot { is_whole: true, ..snapshot })
            } else if line.trim_start_matches(['#', ';', ' ']).starts_with("*** IR Dump ") {
                self.banner = Banner::parse(line);
                self.open.take()
            } else {
                self.open.iter_mut().for_each(|snapshot| snapshot.text += &without_slot_indexes(line));
                None
            };
            if ended.is_some() {
                return Ok(ended);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case("# *** IR Dump After Load Value (LVI) Hardening (x86-lvi-load) ***:", false, "x86-lvi-load")]
    #[case("# *** IR Dump Before Work on loops (loops) ***:", true, "loops")]
    #[case("*** IR Dump After Merge slots (stack-coloring) on f(int) ***", false, "stack-coloring")]
    #[case("; *** IR Dump After MachineSinkingPass on f ***", false, "MachineSinkingPass")]
    fn a_banner_names_its_pass(#[case] line: &str, #[case] is_before: bool, #[case] pass: &str) {
        assert_eq!(Banner::parse(line), Some(Banner { is_before, pass: pass.to_owned() }));
    }
}
