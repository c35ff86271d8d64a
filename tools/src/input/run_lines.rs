//! The one parser of lit's directives: RUN, REQUIRES, UNSUPPORTED, XFAIL, DEFINE and REDEFINE lines.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rllc_mir::text::documents::offset_in;
use rllc_mir::{Diagnostic, Span};

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Keyword {
    Run,
    Requires,
    Unsupported,
    Xfail,
    Define,
    Redefine,
}

/// A line with a keyword, joined with the lines that continue it.
pub(crate) struct Directive {
    pub(crate) keyword: Keyword,
    pub(crate) text: String,
    /// The place of the first line's text.
    pub(crate) span: Span,
}

impl Directive {
    fn is_unfinished(&self) -> bool {
        self.text.ends_with('\\')
    }
}

/// A quick test, which spares a large file without RUN lines from being parsed.
pub(crate) fn has_run_line(text: &str) -> bool {
    text.contains("RUN:")
}

/// The directives up to `END.`, as lit reads them, or the first fault.
pub(crate) fn directives(text: &str) -> Result<Vec<Directive>, Diagnostic> {
    read_directives(text, as_written)
}

/// As [`directives`], with `%(line)`, `%(line+N)` and `%(line-N)` expanded. Each line of a continued directive has
/// its own number.
pub(crate) fn numbered_directives(text: &str) -> Result<Vec<Directive>, Diagnostic> {
    read_directives(text, with_line_numbers)
}

/// What becomes of the text of a line, given its number.
type Expand = fn(&str, usize) -> Cow<'_, str>;

fn as_written(text: &str, _: usize) -> Cow<'_, str> {
    text.into()
}

fn with_line_numbers(text: &str, number: usize) -> Cow<'_, str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%\(line(?: *([+-]) *([0-9]+))?\)").expect("the pattern is valid"));
    if !text.contains("%(line") {
        return text.into();
    }
    PATTERN.replace_all(text, |found: &Captures<'_>| {
        let offset = found.get(1).map_or(Ok(0), |sign| [sign.as_str(), &found[2]].concat().parse::<i64>());
        offset.map_or(found[0].to_owned(), |offset| (number as i128 + i128::from(offset)).to_string())
    })
}

fn read_directives(text: &str, expand: Expand) -> Result<Vec<Directive>, Diagnostic> {
    // LLC-QUIRK: lit stops at any line that ends in `END.`, even in a sentence.
    let end = text.lines().find(|line| line.trim_end().ends_with("END."));
    let text = end.map_or(text, |line| &text[..offset_in(text, line)]);
    for (_, rest, _) in keyword_lines(text) {
        if let Some(at) = rest.find('\r') {
            let cause = "this line ends in a carriage return alone; save the file with LF or CRLF line ends";
            return Err(Diagnostic::error(Span::within(text, &rest[at..=at]), cause));
        }
    }
    let found: Vec<Directive> = joined(text, expand).collect();
    match found.iter().find(|directive| directive.is_unfinished()) {
        Some(Directive { keyword, span, .. }) => {
            Err(Diagnostic::error(*span, format!("this ends in `\\`, but no {keyword} line continues it")))
        }
        None => Ok(found),
    }
}

/// The text of each RUN line as a slice of the file, with continuations apart.
pub(crate) fn run_line_texts(text: &str) -> impl Iterator<Item = &str> {
    keyword_lines(text).filter(|(keyword, ..)| *keyword == Keyword::Run).map(|(_, rest, _)| rest)
}

/// The words of the first RUN line, up to its first pipe. A command that only wants the target from them
/// must still read a broken test, so this gives the words before any fault, which `rmir test` reports.
pub(crate) fn first_command(text: &str) -> Vec<String> {
    if !has_run_line(text) {
        return Vec::new();
    }
    match joined(text, as_written).find(|directive| directive.keyword == Keyword::Run) {
        Some(run) => shlex::Shlex::new(before_pipe(run.text.trim_end_matches('\\'))).collect(),
        None => Vec::new(),
    }
}

/// A `|` in quotes, as in a regular expression, is no pipe.
fn before_pipe(command: &str) -> &str {
    let mut open_quote = None;
    for (at, character) in command.char_indices() {
        match (open_quote, character) {
            (None, '|') => return &command[..at],
            (None, '"' | '\'') => open_quote = Some(character),
            (Some(quote), _) if quote == character => open_quote = None,
            _ => {}
        }
    }
    command
}

/// A line that ends in a backslash continues in the next directive, if that has the same keyword.
fn joined(text: &str, expand: Expand) -> impl Iterator<Item = Directive> {
    let mut lines = keyword_lines(text).peekable();
    std::iter::from_fn(move || {
        let (keyword, first, number) = lines.next()?;
        let mut directive =
            Directive { keyword, text: expand(first, number).into_owned(), span: Span::within(text, first) };
        while directive.is_unfinished()
            && let Some((_, more, number)) = lines.next_if(|(next, ..)| *next == keyword)
        {
            directive.text.pop();
            directive.text.extend([" ", &expand(more, number)]);
        }
        Some(directive)
    })
}

/// The first keyword of each line that has one, the text after its colon, and the line's number.
fn keyword_lines(text: &str) -> impl Iterator<Item = (Keyword, &str, usize)> {
    text.lines().zip(1..).filter_map(|(line, number)| {
        let (keyword, rest) = line.match_indices(':').find_map(|(colon, _)| keyword_before(line, colon))?;
        Some((keyword, rest, number))
    })
}

/// LLC-QUIRK: lit finds a keyword anywhere in a line, even at the end of a longer word.
fn keyword_before(line: &str, colon: usize) -> Option<(Keyword, &str)> {
    let longest = "UNSUPPORTED".len();
    let keyword =
        (colon.saturating_sub(longest)..colon).find_map(|start| line.get(start..colon)?.parse().ok())?;
    Some((keyword, line[colon + 1..].trim()))
}

#[cfg(test)]
#[rstest::rstest]
#[case("name: f", "")]
#[case("# REQUIRES: a\n# RUN: llc -a | FileCheck\n# RUN: llc -b", "llc -a")]
#[case("# RUN: llc \\\r\n# RUN: -a\r\n", "llc -a")]
#[case("# RUN: llc -r='a|b' -c | FileCheck", "llc -r=a|b -c")]
#[case("# RUN: llc -a \\", "llc -a")]
#[case("# RUN: llc -a 'b", "llc -a")]
fn finds_the_first_command(#[case] text: &str, #[case] words: &str) {
    assert_eq!(first_command(text).join(" "), words);
}

#[test]
fn each_line_of_a_directive_has_its_own_number() {
    let text =
        "\n# RUN: %(line) %(line+10) \\\n\n# RUN: %(line) %(line - 5) %(line*2)\n# DEFINE: %{a} = %(line)";
    let texts =
        Vec::from_iter(numbered_directives(text).unwrap().into_iter().map(|directive| directive.text));
    assert_eq!(texts, ["2 12  4 -1 %(line*2)", "%{a} = 5"]);
    assert_eq!(directives(text).unwrap()[1].text, "%{a} = %(line)");
}
