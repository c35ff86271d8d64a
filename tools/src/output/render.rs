//! Diagnostics as text: `FILE:LINE:COL: error: cause`, then the source line, a caret and advice.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use rllc_mir::{Source, Span};

pub(crate) const NO_BREAK_SPACE: char = '\u{a0}';
/// It starts a terminal's colour codes.
pub(crate) const ESCAPE: char = '\x1b';

/// How many bytes of a long line are shown before a span, and after its start.
const BYTES_BEFORE: usize = 100;
const BYTES_AFTER: usize = 160;
/// Wider than any excerpt, so that the renderer trims nothing more.
const RENDERED_WIDTH: usize = 400;
/// How many bytes of a message are shown, since it may quote a huge token.
const LONGEST_MESSAGE: usize = 1000;

/// One line of the input, without the control characters that would drive a terminal or break the line.
pub(crate) fn printable(text: &str) -> String {
    text.replace('\t', " ").replace(char::is_control, "\u{fffd}")
}

/// The word after a place.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Heading {
    Error,
    Warning,
    Note,
    Remark,
    /// Text that is no diagnostic. Only JSON shows this word.
    Info,
}

/// One message with the source line that it is about.
pub(crate) fn render_place(
    source: &Source,
    span: Span,
    level: Heading,
    message: &str,
    help: Option<&str>,
    color: bool,
) -> String {
    let start = source.text().floor_char_boundary(span.start as usize);
    let (line, column) = source.line_column(start as u32);
    let (shown, marked) = excerpt(source.text(), start, span.end as usize);
    let unseen = unseen_characters(&shown).filter(|_| matches!(level, Heading::Error));
    let snippet = Snippet::source(shown).line_start(line).annotation(AnnotationKind::Primary.span(marked));
    let group = Group::with_level(match level {
        Heading::Error => Level::ERROR,
        Heading::Warning => Level::WARNING,
        Heading::Note | Heading::Remark | Heading::Info => Level::NOTE,
    });
    let group =
        group.element(snippet).elements(help.into_iter().chain(unseen).map(|help| Level::HELP.message(help)));
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    let place = format!("{}:{line}:{column}", source.name());
    format!(
        "{}{}\n",
        heading(&place, level, message, color),
        renderer.term_width(RENDERED_WIDTH).render(&[group])
    )
}

/// One message with its place, but without the source line.
pub(crate) fn render_line(source: &Source, span: Span, level: Heading, message: &str, color: bool) -> String {
    let (line, column) = source.line_column(source.text().floor_char_boundary(span.start as usize) as u32);
    heading(&format!("{}:{line}:{column}", source.name()), level, message, color)
}

/// Advice for a line that looks right and is not.
fn unseen_characters(line: &str) -> Option<&'static str> {
    if line.contains(NO_BREAK_SPACE) {
        Some("this line has no-break spaces, as text from a web page may; replace them with plain ones")
    } else {
        line.contains(ESCAPE).then_some("this line has a terminal's colour codes; remove them")
    }
}

pub(super) fn heading(place: &str, level: Heading, message: &str, color: bool) -> String {
    let hue = match level {
        Heading::Error => AnsiColor::BrightRed,
        Heading::Warning => AnsiColor::Yellow,
        Heading::Note => AnsiColor::BrightGreen,
        Heading::Remark | Heading::Info => AnsiColor::BrightBlue,
    };
    let (bold, tint) =
        if color { (Style::new().bold(), hue.on_default().bold()) } else { Default::default() };
    // A message may quote the input, whose control characters must not drive the terminal.
    let kept = clipped(message).replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
    format!("{bold}{place}:{bold:#} {tint}{level}:{tint:#} {bold}{kept}{bold:#}\n")
}

pub(crate) fn clipped(message: &str) -> String {
    let kept = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
    [kept, if kept.len() < message.len() { "..." } else { "" }].concat()
}

/// The line around `start`, trimmed if it is long, and the part of it to mark.
fn excerpt(text: &str, start: usize, end: usize) -> (String, std::ops::Range<usize>) {
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    let line_end = start + text[start..].split('\n').next().unwrap_or_default().trim_end_matches('\r').len();
    let from = text.floor_char_boundary(line_start.max(start.saturating_sub(BYTES_BEFORE)));
    let to = text.floor_char_boundary(line_end.min(start + BYTES_AFTER));
    let lead = if from > line_start { "..." } else { "" };
    let tail = if to < line_end { "..." } else { "" };
    let end = text.floor_char_boundary(end.clamp(start, to));
    (format!("{lead}{}{tail}\n", &text[from..to]), start - from + lead.len()..end - from + lead.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(text: &str, start: u32, end: u32) -> String {
        render_place(
            &Source::new("a.mir", text),
            Span { start, end },
            Heading::Error,
            "bad",
            Some("mend it"),
            false,
        )
    }

    #[test]
    fn shows_place_line_caret_and_help() {
        let expected = "a.mir:2:3: error: bad\n  |\n2 | é two\n  |   ^^^\n  |\n  = help: mend it\n";
        assert_eq!(rendered("one\r\né two\r\n", 8, 11), expected);
    }

    #[rstest::rstest]
    #[case("A\u{a0}1", "no-break spaces")]
    #[case("\x1b[1mA 1", "colour codes")]
    fn names_what_cannot_be_seen(#[case] line: &str, #[case] advice: &str) {
        assert!(rendered(line, 0, 1).contains(advice));
    }

    #[test]
    fn trims_a_long_line_around_the_fault() {
        let text = rendered(&format!("{0}here{0}", "x".repeat(100_000)), 100_000, 100_004);
        assert!(text.starts_with("a.mir:1:100001: error: bad\n") && text.contains("xherex"));
        assert!(text.len() < 600);
    }

    #[rstest::rstest]
    #[case("", 0, 0, "a.mir:1:1:")]
    #[case("ab\n", 3, 3, "a.mir:2:1:")]
    #[case("ab", 90, 2, "a.mir:1:3:")]
    #[case("é\nb", 1, 4, "a.mir:1:1:")]
    fn any_span_renders(#[case] text: &str, #[case] start: u32, #[case] end: u32, #[case] place: &str) {
        assert!(rendered(text, start, end).starts_with(place));
    }
}
