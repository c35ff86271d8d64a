//! Running the checker on two files, and showing what it finds.

use rllc_mir::{MachineFunction, ModuleComparison, Span};
use rllc_passes::motion_check::{Finding, Note, Side, Verdict, check_motion_within};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Streams;
use crate::input::{Input, Partial};
use crate::output::render::{Heading, render_place};
use crate::support::failure::Outcome;

const REFUTED: u8 = 1;
const UNDECIDED: u8 = 3;

pub(crate) fn compare_files(before: &Input, after: &Input, streams: &mut Streams) -> Outcome {
    let (earlier, unread_before) = before.report_on_functions(streams, Ok)?;
    // Unnamed functions differ only by their place in the IR.
    let place =
        |function: &MachineFunction| function.ir().filter(|_| function.name().is_empty()).map(|ir| ir.id());
    let by_name: FxHashMap<_, &MachineFunction> =
        earlier.iter().map(|function| ((function.name(), place(function)), function)).collect();
    let modules = ModuleComparison::new(before.file.module(), after.file.module());
    let (mut verdicts, unread_after) = after.report_on_functions(streams, |function| {
        let verdict = match by_name.get(&(function.name(), place(&function))) {
            Some(original) => Some(check_motion_within(&modules, original, &function)),
            // llc prints an empty function for each definition of the IR that had no body.
            None => function.entry().map(|_| only_in(Side::After, function.span(), &unread_before)),
        };
        Ok(((function.name().to_owned(), place(&function)), function.span(), verdict))
    })?;
    let kept: FxHashSet<_> = verdicts.iter().map(|(identity, ..)| identity.clone()).collect();
    for function in &earlier {
        let identity = (function.name().to_owned(), place(function));
        if !kept.contains(&identity) {
            verdicts.push((
                identity,
                function.span(),
                Some(only_in(Side::Before, function.span(), &unread_after)),
            ));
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
        (0, 0) if unread_before.is_whole() && unread_after.is_whole() => ("proven", 0),
        (0, _) => ("undecided", UNDECIDED),
        _ => ("refuted", REFUTED),
    };
    text += &format!("{word}: {proven} proven, {refuted} refuted, {undecided} undecided, by function\n");
    unread_before.status(unread_after.status(streams.print_verdict(&text).map(|()| status)))
}

fn only_in(side: Side, span: Span, other: &Partial) -> Verdict {
    let message = if other.is_whole() {
        "the other file has no such function"
    } else {
        "it is not among the functions of the other file that can be read"
    };
    let notes = vec![Note { side, span, text: "" }];
    Verdict::Undecided(Finding { message: message.to_owned(), notes })
}
