//! What differs between two pieces of MIR, renumbering aside.
//!
//! [`read`] turns the text of a pair of files into lines that can be compared,
//! [`compare`] makes a [`report`] of them, and [`show`] displays that.

mod command;
pub(crate) mod compare;
mod cycles;
pub(crate) mod read;
pub(crate) mod report;
pub(crate) mod show;
#[cfg(test)]
mod tests;
mod view;

pub(super) use command::{Args, run};
use rllc_mir::Source;
pub(crate) use view::View;

use self::compare::Options;
use self::report::FileDiff;
use crate::input::io;
use crate::input::pairs::FilePair;
use crate::input::syntax_input::SyntaxInput;
use crate::input::target_args::TargetArgs;
use crate::support::failure::Failure;

/// With `falls_back`, a file that is not MIR, or cannot be simulated, gets a notice and is no failure.
pub(crate) fn compare_pair(
    pair: FilePair,
    options: &Options,
    falls_back: bool,
    cycles_on: Option<&TargetArgs>,
) -> Result<FileDiff, Failure> {
    let ([old_name, new_name], [old, new]) = pair.load()?;
    let mut diff = FileDiff { old: old_name, new: new_name, notice: None, sections: Vec::new() };
    if falls_back && old == new {
        return Ok(diff);
    }
    let lossy = |name: &String, bytes: &[u8]| Source::new(name, String::from_utf8_lossy(bytes));
    let plain = falls_back.then(|| [lossy(&diff.old, &old), lossy(&diff.new, &new)]);
    let decode = |name: &String, bytes| io::decode(name.clone(), bytes).and_then(SyntaxInput::new);
    let (old, new) = rayon::join(|| decode(&diff.old, old), || decode(&diff.new, new));
    let compared = old.and_then(|old| {
        let inputs = [old, new?];
        diff.sections = compare::compare_files(inputs.each_ref(), options)?;
        Ok(inputs.map(|input| input.source))
    });
    match (compared, plain) {
        (Ok(sources), _) => match cycles_on.map(|target| cycles::add(&mut diff.sections, sources, target)) {
            Some(Err(failure)) if falls_back => diff.notice = Some(notice("no cycle estimates", &failure)),
            Some(Err(failure)) => return Err(failure),
            Some(Ok(())) | None => {}
        },
        (Err(failure), Some(plain)) => {
            diff.notice = Some(notice("compared as plain lines", &failure));
            if let Some(section) = compare::compare_plain_lines(plain.each_ref(), options) {
                diff.sections.push(section);
            }
        }
        (Err(failure), None) => return Err(failure),
    }
    Ok(diff)
}

fn notice(consequence: &str, cause: &Failure) -> String {
    format!("{consequence}: {}", cause.render("rmir", false).lines().next().unwrap_or_default())
}
