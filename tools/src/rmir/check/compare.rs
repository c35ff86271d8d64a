//! Running the motion checker on two files, and showing what it finds.

use rllc_mir::{MachineFunction, ModuleComparison, Span};
use rllc_passes::motion_check::{Finding, Note, Side, Verdict, check_motion_within};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Streams;
use crate::input::Input;
use crate::output::render::{Heading, render_place};
use crate::support::failure::Outcome;

const REFUTED: u8 = 1;
const UNDECIDED: u8 = 3;

pub(crate) fn compare_files(before: &Input, after: &Input, streams: &mut Streams) -> Outcome {
    let earlier = before.functions()?;
    // Unnamed functions differ only by their place in the IR.
    let place =
        |function: &MachineFunction| function.ir().filter(|_| function.name().is_empty()).map(|ir| ir.id());
    let by_name: FxHashMap<_, &MachineFunction> =
        earlier.iter().map(|function| ((function.name(), place(function)), function)).collect();
    let modules = ModuleComparison::new(before.file.module(), after.file.module());
    let mut verdicts = after.map_functions(|function| {
        let verdict = match by_name.get(&(function.name(), place(&function))) {
            Some(original) => Some(check_motion_within(&modules, original, &function)),
            // llc prints an empty function for each definition of the IR that had no body.
            None => function.entry().map(|_| only_in(Side::After, function.span())),
        };
        Ok(((function.name().to_owned(), place(&function)), function.span(), verdict))
    })?;
    let kept: FxHashSet<_> = verdicts.iter().map(|(identity, ..)| identity.clone()).collect();
    for function in &earlier {
        let identity = (function.name().to_owned(), place(function));
        if !kept.contains(&identity) {
            verdicts.push((identity, function.span(), Some(only_in(Side::Before, function.span()))));
        }
    }

    let (mut text, mut proven, mut refuted, mut undecided) = (String::new(), 0, 0, 0);
    for ((name, _), span, verdict) in &verdicts {
        let (count, level, word, finding) = match verdict {
            None => continue,
            Some(Verdict::Refuted(finding)) => (&mut refuted, Heading::Error, "refuted", finding),
            Some(Verdict::Undecided(finding)) => (&mut undecided, Heading::Warning, "undecided", finding),
            Some(_) => {
                proven += 1;
                continue;
            }
        };
        *count += 1;
        let show = |side, span, level, message: &str| {
            let input = if side == Side::Before { before } else { after };
            render_place(input.source(), span, level, message, None, streams.color_stdout)
        };
        // The headline stands at the first note's place, or else at the function.
        let mut notes = finding.notes.iter();
        let (side, span) = notes.next().map_or((Side::After, *span), |note| (note.side, note.span));
        text += &show(side, span, level, &format!("{word} in `{name}`: {}", finding.message));
        text.extend(notes.map(|note| show(note.side, note.span, Heading::Note, note.text)));
    }

    let (word, status) = match (refuted, undecided) {
        (0, 0) => ("proven", 0),
        (0, _) => ("undecided", UNDECIDED),
        _ => ("refuted", REFUTED),
    };
    text += &format!("{word}: {proven} proven, {refuted} refuted, {undecided} undecided, by function\n");
    streams.print_verdict(&text).map(|()| status)
}

fn only_in(side: Side, span: Span) -> Verdict {
    let notes = vec![Note { side, span, text: "" }];
    Verdict::Undecided(Finding { message: "the other file has no such function".to_owned(), notes })
}
