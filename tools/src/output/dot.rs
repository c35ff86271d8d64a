//! Text as strings of Graphviz's language.

use crate::output::render::printable;

/// A longer line is broken: Graphviz refuses a string of over 16 KiB, though not a sum of strings.
const LONGEST_LINE: usize = 500;

/// A string that shows a few lines, centred.
pub(crate) fn centred(lines: &[&str]) -> String {
    let lines: Vec<String> = lines.iter().map(|line| pieces(line).join(r#"\n" + ""#)).collect();
    format!("\"{}\"", lines.join(r"\n"))
}

/// A string that shows any number of lines, flush left.
pub(crate) fn flush_left(lines: impl IntoIterator<Item = String>) -> String {
    let strings = lines.into_iter().flat_map(|line| pieces(&line)).map(|piece| format!("\"{piece}\\l\""));
    strings.collect::<Vec<_>>().join("\n    + ")
}

/// Graphviz reads backslashes and HTML entities in any label.
fn pieces(line: &str) -> Vec<String> {
    let characters: Vec<char> = printable(line).chars().collect();
    let escaped =
        |piece| String::from_iter(piece).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    characters.chunks(LONGEST_LINE).map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(centred(&["\"\\N&\n", "b"]), "\"\\\"\\\\N&amp;\u{fffd}\\nb\"");
    }

    #[test]
    fn no_string_is_too_long_for_graphviz() {
        let line = "&".repeat(20_000);
        for text in [centred(&[&line]), flush_left([line.clone()])] {
            assert_eq!(text.matches("&amp;").count(), 20_000);
            assert!(text.split('"').all(|string| string.len() < 16 << 10));
        }
    }
}
