//! The words of one line of a body. The grammar refuses a half-typed line as a whole, and that is the line which the
//! user is on. So this labels its lexemes one by one, and nothing fails.

use rllc_mir::RegFlags;
use rllc_mir::syntax::{Entity, references};
use rllc_mir::text::grammar::lexemes::{identifier, low_level_type, quoted, register_name};
use rllc_mir::text::grammar::operand::REGISTER_FLAGS;
use rllc_mir::text::grammar::{MI_FLAGS, label_head};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `%3`, `%bb.1`, `@f` and the like, and the label of a block.
    Reference(Entity),
    PhysReg,
    Class,
    SubRegIndex,
    Type,
    Opcode,
    Keyword,
    Number,
    String,
    Comment,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    /// The number or the name, without the prefix.
    pub(super) id: &'a str,
    pub(super) is_definition: bool,
}

/// Which part of a statement the text has reached.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    /// The definitions and flags of an instruction, or the start of any statement.
    #[default]
    BeforeOpcode,
    Operands,
    MemOperands,
    Label,
    Successors,
    LiveIns,
}

/// The tokens of a text, and the state at its end.
#[derive(Default)]
pub(super) struct Line<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) stage: Stage,
    pub(super) opcode: Option<&'a str>,
    /// The position of the operand, definitions included.
    pub(super) position: usize,
    /// The register flags that the operand has so far.
    pub(super) flags: RegFlags,
    pub(super) open_brackets: usize,
    /// The first token of the statement.
    statement: usize,
}

impl<'a> Line<'a> {
    pub(super) fn scan(text: &'a str) -> Self {
        let (mut line, mut rest) = (Self::default(), text.trim_ascii_start());
        if rest.starts_with('#') {
            rest = line.take(Kind::Comment, rest, rest.len());
        } else if let Ok((after, label)) = label_head(rest) {
            let text = &rest[..rest.len() - after.len()];
            line.tokens.push(Token {
                kind: Kind::Reference(Entity::Block),
                text,
                id: label.number,
                is_definition: true,
            });
            (line.stage, rest) = (Stage::Label, after);
        }
        while !rest.is_empty() {
            rest = line.next(rest).trim_ascii_start();
        }
        line
    }

    /// Reads what a text starts with, and gives the rest.
    fn next(&mut self, text: &'a str) -> &'a str {
        match text.as_bytes() {
            [b';', ..] => self.take(Kind::Comment, text, text.len()),
            [b'/', b'*', ..] => {
                self.take(Kind::Comment, text, text[2..].find("*/").map_or(text.len(), |at| at + 4))
            }
            [b'"', ..] => self.take(Kind::String, text, quoted(text).map_or(text.len(), |(_, it)| it.len())),
            [b'&', ..] => self.take(Kind::String, text, name_length(text)),
            [b'!', b'{', ..] => {
                self.open_brackets += 1;
                &text[2..]
            }
            [b'%' | b'@' | b'!', ..] => self.reference(text),
            [b'$', ..] => {
                let rest =
                    self.take(Kind::PhysReg, text, register_name(text).map_or(1, |(_, name)| name.len()));
                self.after_register(rest)
            }
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => self.take(Kind::Number, text, word_length(text)),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word(text),
            [b':', b':', ..] => {
                self.stage = Stage::MemOperands;
                &text[2..]
            }
            _ => {
                self.punctuation(text.as_bytes()[0]);
                &text[text.ceil_char_boundary(1)..]
            }
        }
    }

    fn take(&mut self, kind: Kind, text: &'a str, length: usize) -> &'a str {
        let (text, rest) = text.split_at(length);
        let id = if kind == Kind::PhysReg { &text[1..] } else { text };
        self.tokens.push(Token {
            kind,
            text,
            id,
            is_definition: kind == Kind::PhysReg && self.flags.contains(RegFlags::DEF),
        });
        rest
    }

    fn reference(&mut self, text: &'a str) -> &'a str {
        let word = &text[..name_length(text)];
        if let Some(index) = word.strip_prefix("%subreg.") {
            self.tokens.push(Token { kind: Kind::SubRegIndex, text: word, id: index, is_definition: false });
            return &text[word.len()..];
        }
        let Some(found) = references(word).next().filter(|found| found.text.as_ptr() == word.as_ptr()) else {
            return self.take(Kind::Keyword, text, word.len());
        };
        let is_register = found.entity == Entity::VirtReg;
        let is_definition = is_register && self.flags.contains(RegFlags::DEF);
        self.tokens.push(Token {
            kind: Kind::Reference(found.entity),
            text: found.text,
            id: found.id,
            is_definition,
        });
        let rest = &text[found.text.len()..];
        if is_register { self.after_register(rest) } else { rest }
    }

    fn after_register(&mut self, mut rest: &'a str) -> &'a str {
        for (mark, kind) in [('.', Kind::SubRegIndex), (':', Kind::Class)] {
            if let Some(name) =
                rest.strip_prefix(mark).filter(|name| word_length(name) > 0 && self.stage != Stage::LiveIns)
            {
                rest = self.take(kind, name, word_length(name));
            }
        }
        match rest.strip_prefix('(').map(|inside| (inside, low_level_type(inside))) {
            Some((inside, Ok((_, found)))) => {
                self.open_brackets += 1;
                self.take(Kind::Type, inside, found.text.len())
            }
            _ => rest,
        }
    }

    fn word(&mut self, text: &'a str) -> &'a str {
        let (word, rest) = text.split_at(word_length(text));
        let mut kind = Kind::Keyword;
        if self.open_brackets > 0 {
            kind = if matches!(low_level_type(word), Ok(("", _))) { Kind::Type } else { Kind::Keyword };
        } else if let Some((_, flags)) = REGISTER_FLAGS.iter().find(|(name, _)| *name == word) {
            self.flags |= *flags;
        } else if self.stage == Stage::BeforeOpcode {
            // As in the grammar, a word in lower case before another word is a flag, even one that we do not know.
            let is_lower_case = !word.bytes().any(|byte| byte.is_ascii_uppercase());
            let is_flag = MI_FLAGS.iter().any(|(name, _)| *name == word)
                || is_lower_case
                    && rest.trim_ascii_start().starts_with(|next: char| next.is_ascii_alphabetic());
            match word {
                "successors" => self.stage = Stage::Successors,
                "liveins" => self.stage = Stage::LiveIns,
                _ if is_flag || word == "_" => {}
                _ => (kind, self.stage, self.opcode) = (Kind::Opcode, Stage::Operands, Some(word)),
            }
        }
        self.take(kind, text, word.len())
    }

    fn punctuation(&mut self, mark: u8) {
        match (mark, self.stage) {
            (b'(' | b'<' | b'[', _) => self.open_brackets += 1,
            (b')' | b'>' | b']' | b'}', _) if self.open_brackets > 0 => self.open_brackets -= 1,
            _ if self.open_brackets > 0 => {}
            (b',', _) => self.end_operand(),
            (b'=', Stage::BeforeOpcode) => {
                for token in &mut self.tokens[self.statement..] {
                    token.is_definition =
                        matches!(token.kind, Kind::PhysReg | Kind::Reference(Entity::VirtReg));
                }
                self.statement = self.tokens.len();
                self.end_operand();
            }
            (b'{' | b'}', _) | (b':', Stage::Label) => {
                *self = Self {
                    statement: self.tokens.len(),
                    tokens: std::mem::take(&mut self.tokens),
                    ..Self::default()
                };
            }
            _ => {}
        }
    }

    fn end_operand(&mut self) {
        self.position += usize::from(!self.flags.contains(RegFlags::IMPLICIT));
        self.flags = RegFlags::empty();
    }
}

fn word_length(text: &str) -> usize {
    identifier(text).map_or(0, |(_, word)| word.len())
}

/// The length of a sigil and what follows it, which may end in a quoted name.
fn name_length(text: &str) -> usize {
    let length = 1 + word_length(&text[1..]);
    let may_quote = length == 1 || text[..length].ends_with('.');
    length + quoted(&text[length..]).ok().filter(|_| may_quote).map_or(0, |(_, name)| name.len())
}
