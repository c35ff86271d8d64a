//! A directive's pattern: text, `{{regexes}}` and `[[variables]]`.

use rustc_hash::FxHashMap;

use super::numeric::{self, Format, NumericBlock};
use super::posix;
use super::search::{Part, Regexes};

/// What a variable holds.
pub(super) enum Value {
    Text(Vec<u8>),
    Number(i128, Format),
}

pub(super) type Variables = FxHashMap<String, Value>;

enum Piece {
    Text(String),
    /// A regular expression, already translated, and the variable that it defines.
    Regex(String, Option<String>),
    Use(String),
    Numeric(NumericBlock),
}

pub(super) struct Pattern {
    pieces: Vec<Piece>,
}

/// A pattern with the current values of its variables put in.
pub(super) struct Resolved<'p> {
    pub(super) parts: Vec<Part>,
    /// The part that each variable captures, with the format of a numeric one.
    pub(super) captures: Vec<(&'p str, usize, Option<Format>)>,
    /// `NAME is "value"` for each value put in.
    pub(super) values: Vec<String>,
}

impl Pattern {
    pub(super) fn literal(text: &str) -> Self {
        Self { pieces: vec![Piece::Text(text.to_owned())] }
    }

    /// `line` is the value of `@LINE`.
    pub(super) fn parse(text: &str, line: Option<usize>, regexes: &mut Regexes) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the pattern is empty".to_owned());
        }
        let (mut pieces, mut rest) = (Vec::new(), text);
        let mut numbers_defined: Vec<String> = Vec::new();
        while !rest.is_empty() {
            let piece;
            if let Some(inner) = rest.strip_prefix("{{") {
                let (regex, tail) = inner.split_once("}}").ok_or("a `{{` has no `}}`")?;
                (piece, rest) = (regex_piece(regex, None, regexes)?, tail);
            } else if starts_variable(rest.as_bytes()) {
                let (block, tail) = split_variable(&rest[2..]).ok_or("a `[[` has no `]]`")?;
                (piece, rest) = (variable_piece(block, line, regexes)?, tail);
            } else {
                let bytes = rest.as_bytes();
                let special = |at: &usize| bytes[*at..].starts_with(b"{{") || starts_variable(&bytes[*at..]);
                let (text, tail) = rest.split_at((1..rest.len()).find(special).unwrap_or(rest.len()));
                (piece, rest) = (Piece::Text(text.to_owned()), tail);
            }
            if let Piece::Numeric(block) = &piece {
                if let Some(name) =
                    block.used_variables().find(|name| numbers_defined.iter().any(|n| n == name))
                {
                    return Err(format!("the number `{name}` is used in the directive that defines it"));
                }
                if let Some(name) = &block.defines {
                    numbers_defined.push(name.clone());
                }
            }
            pieces.push(piece);
        }
        Ok(Self { pieces })
    }

    /// The pattern for `--match-full-lines`.
    pub(super) fn filling_a_line(mut self, strict_whitespace: bool) -> Self {
        let (start, end) = if strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
        self.pieces.insert(0, Piece::Regex(start.to_owned(), None));
        self.pieces.push(Piece::Regex(end.to_owned(), None));
        self
    }

    pub(super) fn has_variables(&self) -> bool {
        self.pieces.iter().any(|piece| match piece {
            Piece::Text(_) | Piece::Regex(_, None) => false,
            Piece::Numeric(block) => block.has_expression(),
            Piece::Regex(_, Some(_)) | Piece::Use(_) => true,
        })
    }

    /// Whether a match may set a variable that the pattern uses, so that the next search is for something else.
    pub(super) fn feeds_itself(&self) -> bool {
        let is_defined_from = |index: usize, name: &str| {
            self.pieces[index..].iter().any(|piece| match piece {
                Piece::Regex(_, defines) => defines.as_deref() == Some(name),
                Piece::Numeric(block) => block.defines.as_deref() == Some(name),
                Piece::Text(_) | Piece::Use(_) => false,
            })
        };
        self.pieces.iter().enumerate().any(|(index, piece)| match piece {
            Piece::Use(name) => is_defined_from(index, name),
            Piece::Numeric(block) => block.used_variables().any(|name| is_defined_from(index, name)),
            Piece::Text(_) | Piece::Regex(..) => false,
        })
    }

    pub(super) fn resolve(
        &self,
        variables: &Variables,
        regexes: &mut Regexes,
    ) -> Result<Resolved<'_>, String> {
        let mut resolved = Resolved { parts: Vec::new(), captures: Vec::new(), values: Vec::new() };
        for (index, piece) in self.pieces.iter().enumerate() {
            let part = match piece {
                Piece::Text(text) => regexes.text(text.as_bytes())?,
                Piece::Regex(regex, defines) => {
                    if let Some(name) = defines {
                        resolved.captures.push((name, index, None));
                    }
                    regexes.regex(regex)?
                }
                Piece::Use(name) => {
                    let here = resolved.captures.iter().rfind(|(defined, ..)| defined == name);
                    match (here, variables.get(name)) {
                        (Some(&(_, part, None)), _) => Part::SameAs(part),
                        (_, Some(Value::Text(text))) => {
                            resolved.values.push(format!("{name} is \"{}\"", String::from_utf8_lossy(text)));
                            regexes.text(text)?
                        }
                        (_, Some(Value::Number(..))) => {
                            return Err(format!("`{name}` is a number: write [[#{name}]]"));
                        }
                        (_, None) => return Err(undefined(name)),
                    }
                }
                Piece::Numeric(block) => {
                    let (value, format) = block.evaluate(|name| number(variables, name))?;
                    if let Some(name) = &block.defines {
                        resolved.captures.push((name, index, Some(format)));
                    }
                    match value.map(|value| format.spell(value)).transpose()? {
                        Some(text) => {
                            resolved.values.push(format!("the number is {text}"));
                            regexes.text(text.as_bytes())?
                        }
                        None => regexes.regex(&format.regex())?,
                    }
                }
            };
            resolved.parts.push(part);
        }
        Ok(resolved)
    }

    /// The fixed text of the pattern, to compare lines with.
    pub(super) fn sample(&self) -> String {
        self.pieces.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "" }).collect()
    }
}

pub(super) fn number(variables: &Variables, name: &str) -> Result<(i128, Format), String> {
    match variables.get(name) {
        Some(Value::Number(value, format)) => Ok((*value, *format)),
        Some(Value::Text(_)) => Err(format!("`{name}` is text: write [[{name}]]")),
        None => Err(undefined(name)),
    }
}

fn undefined(name: &str) -> String {
    format!("the variable `{name}` is not defined")
}

/// LLC-QUIRK: in `[[[X]]]`, FileCheck takes the first bracket as text.
pub(crate) fn starts_variable(text: &[u8]) -> bool {
    text.starts_with(b"[[") && !text.starts_with(b"[[[")
}

/// Splits at the `]]` that closes a variable, which is not one inside its regular expression.
pub(crate) fn split_variable(text: &str) -> Option<(&str, &str)> {
    let (mut depth, mut bytes) = (0_usize, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b']' if depth == 0 => return Some((&text[..at], text[at..].strip_prefix("]]")?)),
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    None
}

fn regex_piece(regex: &str, defines: Option<&str>, regexes: &mut Regexes) -> Result<Piece, String> {
    let invalid = |cause| format!("the regular expression `{regex}` is not valid: {cause}");
    if regex.is_empty() && defines.is_none() {
        return Err(invalid("it is empty".to_owned()));
    }
    let translated = posix::translate(regex).map_err(invalid)?;
    regexes.regex(&translated).map_err(invalid)?;
    Ok(Piece::Regex(translated, defines.map(str::to_owned)))
}

fn variable_piece(block: &str, line: Option<usize>, regexes: &mut Regexes) -> Result<Piece, String> {
    let bare_line = (block.starts_with("@LINE") && !block.contains(' ')).then_some(block);
    if let Some(expression) = block.strip_prefix('#').or(bare_line) {
        return NumericBlock::parse(expression, line).map(Piece::Numeric);
    }
    match numeric::name(block) {
        Ok(("", name)) => Ok(Piece::Use(name.to_owned())),
        Ok((rest, name)) if rest.starts_with(':') => regex_piece(&rest[1..], Some(name), regexes),
        _ => Err(format!(
            "`[[{block}]]` is not a variable; for the text itself, add {{LITERAL}} to the directive"
        )),
    }
}
