//! From successive dumps to steps: a pass, and what it did to a function.

use rllc_mir::Source;
use rllc_mir::syntax::dumps;

use super::log::{Banner, Snapshot};
use crate::diff::compare::{Options, compare_functions};
use crate::diff::report::{Row, Section};
use crate::failure::Failure;
use crate::syntax_input::FunctionText;

pub(super) struct Step {
    /// The pass, or where the step lies if the log names none.
    pub(super) title: String,
    /// Against nothing for a function's first dump. Its line numbers are the log's.
    pub(super) section: Section,
}

/// Nothing if the function is as it was.
pub(super) fn step(
    old: Option<&Snapshot>,
    new: &Snapshot,
    options: &Options,
) -> Result<Option<Step>, Failure> {
    if old.is_some_and(|old| old.text == new.text) {
        return Ok(None);
    }
    let sources =
        [old, Some(new)].map(|snapshot| Source::new("", snapshot.map_or("", |snapshot| &snapshot.text)));
    let functions = sources.each_ref().map(|source| dumps(source.text()).pop().map(FunctionText::Dump));
    let Some(mut section) = compare_functions(sources.each_ref(), functions, [None, None], options)? else {
        return Ok(None);
    };
    let skipped = [old.map_or(0, |old| old.first_line - 1), new.first_line - 1];
    for change in &mut section.changes {
        change.old.iter_mut().for_each(|place| place.line += skipped[0]);
        change.new.iter_mut().for_each(|place| place.line += skipped[1]);
    }
    for row in &mut section.rows {
        if let Row::Same(places) = row {
            places.iter_mut().zip(skipped).for_each(|(place, skipped)| place.line += skipped);
        }
    }
    Ok(Some(Step { title: title(old.and_then(|old| old.banner.as_ref()), new), section }))
}

fn title(old: Option<&Banner>, new: &Snapshot) -> String {
    match (old, &new.banner) {
        (_, Some(Banner { is_before: false, pass })) | (Some(Banner { is_before: true, pass }), _) => {
            pass.clone()
        }
        (_, Some(Banner { pass, .. })) => format!("before {pass}"),
        (_, None) => format!("dump at line {}", new.first_line),
    }
}
