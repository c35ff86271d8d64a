//! The dumps of machine functions in a log, one at a time.

use std::io::BufRead;

use rllc_mir::syntax::{DUMP_END, DUMP_START, dumps, without_slot_indexes};
use rustc_hash::FxHashMap;

use super::clues::{Clues, Stage};
use super::logged_ir::LoggedIr;
use crate::input::io::BYTE_ORDER_MARK;
use crate::input::syntax_input::as_llc_wrote_it;

/// The banner above a dump.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Banner {
    pub(crate) is_before: bool,
    /// The name that `-run-pass` takes, or the only one that the log gives.
    pub(crate) pass: String,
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

    /// Whether the pass makes a machine function from IR, as `x86-isel` or `IRTranslatorPass` does.
    pub(crate) fn selects_instructions(pass: &str) -> bool {
        let pass = pass.to_ascii_lowercase();
        let only_has_the_name = ["finalize", "expand", "lowering"].iter().any(|word| pass.contains(word));
        pass.contains("irtranslator") || pass.contains("isel") && !only_has_the_name
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Snapshot {
    pub(crate) function: String,
    pub(crate) banner: Option<Banner>,
    /// The line of the log that `text` starts at.
    pub(crate) first_line: usize,
    /// One dump, without its slot indexes.
    pub(crate) text: String,
    /// Whether it has its last line.
    pub(crate) is_whole: bool,
    /// Only a log that keeps its context fills this in.
    pub(super) stage: Stage,
}

impl Snapshot {
    /// Whether it has code to work on. GlobalISel leaves anything behind when it gives up.
    pub(crate) fn has_code(&self) -> bool {
        dumps(&self.text)
            .first()
            .is_some_and(|dump| !dump.body.is_empty() && !dump.properties.contains("FailedISel"))
    }
}

/// What a log has said so far, beside its dumps.
#[derive(Default)]
pub(crate) struct Context {
    pub(super) ir: LoggedIr,
    pub(super) clues: FxHashMap<String, Clues>,
}

impl Context {
    pub(crate) fn triple(&self) -> Option<&str> {
        self.ir.triple()
    }

    fn learn(&mut self, snapshot: &mut Snapshot) {
        let clues = self.clues.entry(snapshot.function.clone()).or_default();
        let selects = |banner: &Banner| Banner::selects_instructions(&banner.pass);
        if snapshot.banner.as_ref().is_some_and(selects) {
            *clues = Clues::default();
        }
        snapshot.stage = clues.learn(snapshot);
    }
}

pub(crate) struct Log<R> {
    reader: R,
    line_number: usize,
    line: Vec<u8>,
    banner: Option<Banner>,
    open: Option<Snapshot>,
    pub(crate) context: Context,
    keeps_context: bool,
}

impl<R: BufRead> Log<R> {
    /// Only converting dumps to MIR needs the context, which holds the log's IR in memory.
    pub(crate) fn new(reader: R, keeps_context: bool) -> Self {
        let context = Context::default();
        Self { reader, line_number: 0, line: Vec::new(), banner: None, open: None, context, keeps_context }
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
            let ended = if line.trim_ascii_start().starts_with(DUMP_START) {
                self.context.ir.end(None);
                self.open.replace(Snapshot {
                    function: dumps(line).first().map_or("", |dump| dump.name).to_owned(),
                    banner: self.banner.take(),
                    first_line: self.line_number,
                    text: line.to_owned(),
                    is_whole: false,
                    stage: Stage::default(),
                })
            } else if let Some(name) = line.trim_ascii_start().strip_prefix(DUMP_END) {
                // Threads that share a log mix their dumps.
                self.open.take().map(|snapshot| Snapshot {
                    is_whole: name.trim_ascii_start().starts_with(&snapshot.function),
                    ..snapshot
                })
            } else if line.trim_start_matches(['#', ';', ' ']).starts_with("*** IR Dump ") {
                self.banner = Banner::parse(line);
                self.context.ir.end(self.banner.as_ref());
                self.open.take()
            } else {
                match &mut self.open {
                    Some(snapshot) => snapshot.text += &without_slot_indexes(line),
                    None => {
                        // The banner was above IR, and says nothing of a later dump that has none.
                        self.banner.take_if(|_| !line.trim_ascii().is_empty());
                        if self.keeps_context {
                            self.context.ir.add_line(line);
                        }
                    }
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
        let mut next = self.next_snapshot().transpose();
        if let Some(Ok(snapshot)) = next.as_mut().filter(|_| self.keeps_context) {
            self.context.learn(snapshot);
        }
        next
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
