//! The accesses of a function as an aligned table.

use std::fmt::Write;

use rllc_mir::{MachineFunction, Source};

use super::spelling::{label, words};
use super::{Access, accesses, printable};

/// One long cell does not push a whole column aside.
const WIDEST_COLUMN: usize = 60;

pub(crate) fn table(function: &MachineFunction, source: &Source) -> String {
    let mut rows = vec![["line", "block", "kind", "access", "instruction"].map(str::to_owned)];
    for block in function.blocks() {
        rows.extend(accesses(block).map(|Access { instr, answer, .. }| {
            let (kind, access) = match &answer {
                Ok(access) => {
                    let words = words(instr, access, source);
                    (words.direction(), printable(&words.extent()))
                }
                Err(reason) => ("-", format!("no answer: {reason}")),
            };
            let line = source.line_column(instr.span().start).0.to_string();
            [line, label(block, source), kind.to_owned(), access, printable(source.slice(instr.span()))]
        }));
    }

    let mut text = format!("function {}", printable(function.name()));
    if rows.len() == 1 {
        return text + ": no memory accesses\n";
    }
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let [lines, blocks, kinds, descriptions] = [0, 1, 2, 3].map(width);
    for [line, block, kind, access, instruction] in &rows {
        _ = write!(
            text,
            "\n  {line:>lines$}  {block:blocks$}  {kind:kinds$}  {access:descriptions$}  {instruction}"
        );
    }
    text + "\n"
}
