//! The accesses of a function as an aligned table.

use std::fmt::Write;

use rllc_mir::{Instr, MachineFunction, MemAccess, NoAnswer};

use super::{Access, accesses};
use crate::input::as_written::{access_words, block_number, instr_text};
use crate::output::render::printable;

/// One long cell does not push a whole column aside.
const WIDEST_COLUMN: usize = 60;

pub(crate) fn table(function: &MachineFunction) -> String {
    let source = function.module().source();
    let mut rows = vec![["line", "block", "kind", "access", "instruction"].map(str::to_owned)];
    for block in function.blocks() {
        let label = format!("bb.{}", block_number(block));
        rows.extend(accesses(block).map(|Access { instr, answer, .. }| {
            let (kind, access) = kind_and_access(instr, &answer);
            let line = source.line_column(instr.span().start).0.to_string();
            [line, label.clone(), kind.to_owned(), access, printable(instr_text(instr))]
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

pub(super) fn kind_and_access(
    instr: Instr<'_>,
    answer: &Result<MemAccess, NoAnswer>,
) -> (&'static str, String) {
    match answer {
        Ok(access) => {
            let words = access_words(instr, access);
            (words.direction(), printable(&words.extent()))
        }
        Err(reason) => ("-", format!("no answer: {reason}")),
    }
}
