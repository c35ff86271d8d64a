//! The message for a statement that no form accepts.

use rllc_mir::{Diagnostic, Span};

use crate::forms::{Form, Slot};
use crate::habits::Habits;
use crate::matcher::Mismatch;
use crate::syntax::{Dialect, Syntax};

const SHOWN_FORMS: usize = 4;

/// Advice takes a search of all mnemonics or spellings, so the caller asks for it only for the first errors.
pub(super) fn explain(
    syntax: &Syntax,
    mismatch: &Mismatch,
    span: Span,
    dialect: Dialect,
    advises: bool,
) -> Diagnostic {
    match mismatch {
        Mismatch::Mnemonic(name) if name.is_empty() => {
            Diagnostic::error(span, "expected an instruction, a label or a directive")
        }
        Mismatch::Mnemonic(name) => {
            let place = if syntax.habits == Habits::Amdgpu { &syntax.cpu } else { syntax.facts.name() };
            let error =
                Diagnostic::error(span, format!("{place} has no instruction `{}`", name.replace('~', " ")));
            if advises { error.with_nearest(name, syntax.mnemonics(dialect)) } else { error }
        }
        Mismatch::AmbiguousSize => Diagnostic::error(span, "the size of this memory operand is not clear")
            .with_help("write it before the address, as in `dword ptr [rax]`"),
        Mismatch::Operands { forms, nearest, offset } => {
            let nearest = if advises { &nearest[..] } else { &[] };
            let mut shown: Vec<String> = Vec::new();
            // Those that LLVM prints are the ones that people know.
            for is_printed in [true, false] {
                let chosen = nearest.iter().map(|&index| &forms[index]);
                let chosen =
                    chosen.filter(|form| syntax.pattern(form).is_some_and(|it| it.is_printed == is_printed));
                for text in chosen.filter_map(|form| outline(syntax, form)) {
                    if shown.len() < SHOWN_FORMS && !shown.contains(&text) {
                        shown.push(text);
                    }
                }
            }
            let mnemonic = forms[0].mnemonic.replace('~', " ");
            let start = span.end.min(span.start + *offset as u32);
            let error = Diagnostic::error(
                Span { start, ..span },
                format!("no form of `{mnemonic}` has these operands"),
            );
            match &shown[..] {
                [] => error,
                [only] => error.with_help(format!("the nearest form is `{only}`")),
                _ => error.with_help(format!("the nearest forms are `{}`", shown.join("`, `"))),
            }
        }
    }
}

/// A form with an example for each register, and the range of each number.
fn outline(syntax: &Syntax, form: &Form) -> Option<String> {
    let pattern = syntax.pattern(form)?;
    let mut pieces = pattern.text.split('@');
    let mut text = form.mnemonic.to_owned() + pieces.next()?;
    let mut examples: Vec<String> = Vec::new();
    for (slot, piece) in pattern.slots.iter().zip(pieces) {
        let example = match slot.leader {
            Some((leader, distance)) => crate::forms::register_after(examples.get(leader)?, distance)?,
            None => example(syntax, slot),
        };
        text += &example;
        text += piece;
        examples.push(example);
    }
    for rule in pattern.option_rules().filter(|rule| rule.is_required) {
        text += &format!(" {}", rule.name);
    }
    Some(text.replace(['~', '^'], " "))
}

fn example(syntax: &Syntax, slot: &Slot) -> String {
    let table = syntax.table(slot);
    let register =
        table.words.keys().min_by_key(|name| (!name.ends_with('0') || name.len() > 4, name.len(), **name));
    let numbers: Vec<i64> = table.entries().filter_map(|(spelling, _)| spelling.parse().ok()).collect();
    match (register, slot.range) {
        _ if slot.index_kind.is_some() => "<address>".to_owned(),
        (Some(name), _) => (*name).to_owned(),
        (_, Some(range)) if range.low == range.high => range.low.to_string(),
        (_, Some(range)) if range.high > i32::MAX.into() && range.stride == 1 => "<number>".to_owned(),
        (_, Some(range)) if range.stride == 1 => format!("<{} to {}>", range.low, range.high),
        (_, Some(range)) => format!("<{} to {} by {}>", range.low, range.high, range.stride),
        _ if !table.floats.is_empty() => "<float>".to_owned(),
        _ if numbers.len() > 64 => "<bit mask>".to_owned(),
        _ => match (numbers.iter().min(), numbers.iter().max()) {
            (Some(low), Some(high)) => format!("<{low} to {high}>"),
            _ => "<symbol>".to_owned(),
        },
    }
}
