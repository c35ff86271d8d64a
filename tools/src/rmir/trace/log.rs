//! The dumps of machine functions in a log, one at a time.

use std::io::BufRead;

use rllc_mir::syntax::{DUMP_END, DUMP_START, dumps, without_slot_indexes};

use crate::input::io::BYTE_ORDER_MARK;
use crate::input::syntax_input::as_llc_wrote_it;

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
pub(crate) struct Snapshot {
    pub(crate) function: String,
    pub(super) banner: Option<Banner>,
    /// The line of the log that `text` starts at.
    pub(crate) first_line: usize,
    /// One dump, without its slot indexes.
    pub(super) text: String,
    /// Whether it has its last line.
    pub(crate) is_whole: bool,
}

pub(crate) struct Log<R> {
    reader: R,
    line_number: usize,
    line: Vec<u8>,
    banner: Option<Banner>,
    open: Option<Snapshot>,
}

impl<R: BufRead> Log<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, line_number: 0, line: Vec::new(), banner: None, open: None }
    }

    fn next_snapshot(&mut self) -> std::io::Result<Option<Snapshot>> {
        loop {
            self.line.clear();
            if self.reader.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(self.open.take());
            }
            self.line_number += 1;
            let line = String::from_utf8_lossy(&self.line);
            let line = &*as_llc_wrote_it(line.trim_start_matches(BYTE_ORDER_MARK));
            let ended = if line.starts_with(DUMP_START) {
                self.open.replace(Snapshot {
                    function: dumps(line).first().map_or("", |dump| dump.name).to_owned(),
                    banner: self.banner.take(),
                    first_line: self.line_number,
                    text: line.to_owned(),
                    is_whole: false,
                })
            } else if line.starts_with(DUMP_END) {
                self.open.take().map(|snapshot| Snapshot { is_whole: true, ..snapshot })
            } else if line.trim_start_matches(['#', ';', ' ']).starts_with("*** IR Dump ") {
                self.banner = Banner::parse(line);
                self.open.take()
            } else {
                match &mut self.open {
                    Some(snapshot) => snapshot.text += &without_slot_indexes(line),
                    // The banner was above IR, and says nothing of a later dump that has none.
                    None => _ = self.banner.take_if(|_| !line.trim_ascii().is_empty()),
                }
                None
            };
            if ended.is_some() {
                return Ok(ended);
            }
        }
    }
}

impl<R: BufRead> Iterator for Log<R> {
    type Item = std::io::Result<Snapshot>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_snapshot().transpose()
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
