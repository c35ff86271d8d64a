//! `LLVM-MCA-BEGIN` and `LLVM-MCA-END` in the inline assembly of MIR.

use rllc_mir::text::spelling::unquoted;
use rllc_mir::{Diagnostic, Instr, MachineFunction};

use super::regions::Region;

const BEGIN: &str = "LLVM-MCA-BEGIN";
const END: &str = "LLVM-MCA-END";
/// What starts a comment on any of the targets.
const COMMENT_MARKS: [char; 5] = ['#', '/', ';', '!', '*'];
/// An instruction is copied into each open region, so this keeps the work linear.
const MOST_OPEN: usize = 64;

/// Whether a file of MIR marks any region. Its other code is then left out, as llvm-mca leaves it.
pub(super) fn are_in(text: &str) -> bool {
    let marks =
        |line: &str| line.contains(BEGIN) && line.contains("INLINEASM") && !line.starts_with(['#', ';']);
    text.contains(BEGIN) && text.lines().map(str::trim_start).any(marks)
}

/// The lines of inline assembly that has a marker, but for empty ones. Any other instruction has none.
fn marked_lines(instr: Instr<'_>) -> Option<Vec<String>> {
    let string = instr.operand(0).filter(|_| instr.is_inline_asm())?.symbol()?.name()?;
    let text = unquoted(instr.function().text(string));
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.clone().any(|line| marker(line).is_some()).then(|| lines.map(str::to_owned).collect())
}

/// The marker in a line's comment, and the name after it.
fn marker(line: &str) -> Option<(&'static str, &str)> {
    [BEGIN, END].into_iter().find_map(|word| {
        let (before, name) = line.split_once(word)?;
        before.trim_end().ends_with(COMMENT_MARKS).then(|| (word, name.trim_end_matches("*/").trim()))
    })
}

/// Whether an instruction is inline assembly that marks a region and emits no code.
pub(super) fn is_marker(instr: Instr<'_>) -> bool {
    marked_lines(instr).is_some_and(|lines| lines.iter().all(|line| line.starts_with(COMMENT_MARKS)))
}

/// The regions that a function marks, in the order of its text. One that does not end runs to the function's
/// end. A compiler may have moved or copied the markers, so one that is out of place is only warned of.
pub(super) fn regions<'f>(function: &'f MachineFunction, warnings: &mut Vec<Diagnostic>) -> Vec<Region<'f>> {
    let (mut regions, mut open) = (Vec::<Region<'f>>::new(), Vec::<(String, usize)>::new());
    for instr in function.instrs() {
        let add = |regions: &mut [Region<'f>], open: &[(String, usize)]| {
            for &(_, index) in open {
                if regions[index].instrs.last().is_none_or(|last| last.id() != instr.id()) {
                    regions[index].instrs.push(instr);
                }
            }
        };
        let Some(lines) = marked_lines(instr) else {
            add(&mut regions, &open);
            continue;
        };
        for line in &lines {
            if !line.starts_with(COMMENT_MARKS) {
                add(&mut regions, &open);
            }
            let Some((word, name)) = marker(line) else { continue };
            let named = open.iter().position(|(other, _)| other == name);
            let fault = match (word, named) {
                (BEGIN, Some(_)) => "its region has begun already",
                (BEGIN, None) if open.len() == MOST_OPEN => "too many regions overlap here",
                (BEGIN, None) => {
                    open.push((name.to_owned(), regions.len()));
                    let label =
                        if name.is_empty() { format!("region {}", regions.len()) } else { name.into() };
                    let name = format!("{}:{label}", function.name());
                    regions.push(Region { name, instrs: Vec::new(), header: None });
                    continue;
                }
                (_, Some(position)) => {
                    open.remove(position);
                    continue;
                }
                (_, None) if name.is_empty() && open.len() == 1 => {
                    open.clear();
                    continue;
                }
                (_, None) => "no region of its name has begun above it in this function",
            };
            let message = format!("`{}` is ignored, since {fault}", format!("{word} {name}").trim_end());
            warnings.push(Diagnostic::warning(instr.span(), message));
        }
    }
    regions
}
