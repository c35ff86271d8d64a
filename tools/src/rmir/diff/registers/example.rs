//! Making up a line that a FileCheck pattern matches, so that the assembler can read it.

use regex_syntax::hir::{Class, Hir, HirKind};

/// A text that a pattern matches, and where each of its bytes stands in the pattern. Of the letters and digits of a
/// class it takes the first, or else the last.
pub(crate) fn example(pattern: &str, takes_last: bool) -> (String, Vec<Option<usize>>) {
    let (mut text, mut places, mut rest) = (String::new(), Vec::new(), pattern);
    loop {
        let (literal, regex) =
            match rest.split_once("{{").map(|(before, after)| (before, after.split_once("}}"))) {
                Some((before, Some(regex))) => (before, Some(regex)),
                _ => (rest, None),
            };
        text += literal;
        places.extend((pattern.len() - rest.len()..).take(literal.len()).map(Some));
        let Some((regex, after)) = regex else { return (text, places) };
        match regex_syntax::parse(regex) {
            Ok(hir) => add_example(&hir, takes_last, &mut text),
            Err(_) => text.push('?'),
        }
        places.resize(text.len(), None);
        rest = after;
    }
}

/// The parser bounds the depth of an expression.
fn add_example(hir: &Hir, takes_last: bool, text: &mut String) {
    match hir.kind() {
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let is_in = |it: &char| class.iter().any(|range| (range.start()..=range.end()).contains(it));
            let mut members = ('0'..='9').chain('a'..='z').filter(is_in);
            text.push(if takes_last { members.next_back() } else { members.next() }.unwrap_or(' '));
        }
        HirKind::Repetition(repetition) => add_example(&repetition.sub, takes_last, text),
        HirKind::Capture(capture) => add_example(&capture.sub, takes_last, text),
        HirKind::Alternation(choices) => {
            add_example(&choices[if takes_last { choices.len() - 1 } else { 0 }], takes_last, text)
        }
        HirKind::Concat(parts) => {
            for part in parts {
                add_example(part, takes_last, text);
            }
        }
        _ => {}
    }
}
