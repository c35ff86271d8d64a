//! The pieces of a dump's lines, and the lines that are made of them.

use rllc_mir::{LineOrigin, Source};

/// A pattern for a name after its sigil.
pub(super) const NAME: &str = r#"(?:"[^"]*"|[-A-Za-z0-9_.$]+)"#;

/// A regular expression that is compiled once. `{NAME}` in it stands for [`NAME`].
macro_rules! pattern {
    ($text:literal) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            let text = $text.replace("{NAME}", $crate::input::dump::text::NAME);
            regex::Regex::new(&text).expect("our own patterns are valid")
        });
        &*COMPILED
    }};
}
pub(super) use pattern;

/// The text before and after the first `mark` that is not in quotes.
fn split_outside_quotes<'t>(text: &'t str, mark: &str) -> Option<(&'t str, &'t str)> {
    let (mut quotes, mut counted) = (0, 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), mark) {
        quotes += memchr::memchr_iter(b'"', &text.as_bytes()[counted..at]).count();
        counted = at;
        if quotes % 2 == 0 {
            return Some((&text[..at], &text[at + mark.len()..]));
        }
    }
    None
}

/// A line that holds an instruction.
pub(crate) struct Instruction<'t> {
    /// From its definitions to its last operand.
    pub(crate) code: &'t str,
    /// Its memory operands.
    pub(crate) accesses: &'t str,
    pub(super) has_debug_info: bool,
    pub(super) opens_bundle: bool,
}

impl<'t> Instruction<'t> {
    /// Nothing for a label, a list, a comment or the end of a bundle.
    pub(super) fn parse(line: &'t str) -> Option<Self> {
        let line = line.trim_ascii();
        let others = [";", "}", "bb.", "successors:", "liveins:", "Irreducible loop header"];
        if line.is_empty() || others.iter().any(|start| line.starts_with(start)) {
            return None;
        }
        let unbraced = line.strip_suffix(" {");
        let whole = unbraced.unwrap_or(line);
        let whole = split_outside_quotes(whole, ";").map_or(whole, |(whole, _)| whole);
        let (code, accesses) = split_outside_quotes(whole, " :: ").unwrap_or((whole, ""));
        let debugless = [" debug-instr-number ", " debug-location "]
            .into_iter()
            .find_map(|mark| Some(split_outside_quotes(code, mark)?.0.trim_end_matches(',')));
        Some(Self {
            code: debugless.unwrap_or(code),
            accesses,
            has_debug_info: debugless.is_some(),
            opens_bundle: unbraced.is_some(),
        })
    }

    /// The first word after the definitions that is not a flag. Flags have no capitals, and opcodes have.
    pub(crate) fn opcode(&self) -> &'t str {
        let rest = split_outside_quotes(self.code, " = ").map_or(self.code, |(_, rest)| rest);
        let mut words = rest.split(' ');
        words.find(|word| word.contains(|c: char| c.is_ascii_uppercase())).unwrap_or(rest)
    }

    pub(super) fn is_debug(&self) -> bool {
        self.code.starts_with("DBG_") || self.code.contains(" DBG_") && self.opcode().starts_with("DBG_")
    }
}

/// The lines of a dump from its first block on.
pub(super) fn body_lines(dump: &str) -> impl Iterator<Item = &str> {
    dump.lines().map(str::trim_ascii).skip_while(|line| !line.starts_with("bb."))
}

/// The instructions of a dump, without debug instructions.
pub(crate) fn instructions(dump: &str) -> impl Iterator<Item = Instruction<'_>> {
    body_lines(dump).filter_map(Instruction::parse).filter(|instruction| !instruction.is_debug())
}

/// Lines of MIR, each with its place in the log.
#[derive(Default)]
pub(super) struct Lines {
    text: String,
    origins: Vec<LineOrigin>,
}

impl Lines {
    pub(super) fn add(&mut self, log_line: usize, text: &str) {
        self.add_shifted(log_line, 0, text);
    }

    /// `shift` is how much further to the right the text stands in the log.
    pub(super) fn add_shifted(&mut self, log_line: usize, shift: isize, text: &str) {
        self.text.extend([text, "\n"]);
        self.origins.push(LineOrigin { line: log_line, shift });
    }

    pub(super) fn append(&mut self, other: Self) {
        self.text += &other.text;
        self.origins.extend(other.origins);
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn into_source(self, name: &str) -> Source {
        Source::new(name, self.text).with_origins(self.origins)
    }
}

/// A YAML scalar for any text.
pub(super) fn scalar(text: &str) -> String {
    if pattern!("^[A-Za-z_][A-Za-z0-9_.$]*$").is_match(text) {
        text.to_owned()
    } else if text.contains(char::is_control) {
        serde_json::Value::from(text).to_string()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}
