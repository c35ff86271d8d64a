//! Tokens of LLVM IR, as slices of its text.

use std::borrow::Cow;

use wide::u8x16;

use crate::text::scan::{self, equal};
use crate::text::spelling::unquoted;

/// The tokens of a text. A token is a word, a string, a name with its sigil, or one other character.
#[derive(Clone, Copy, Debug)]
pub struct Tokens<'a> {
    rest: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Word,
    Open,
    Close,
    /// It may start a string or a comment, in which brackets do not count.
    Hiding,
    Other,
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class::Other; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' | b'$' | b'-' | b'+' | b'\\' | 0x80.. => {
                Class::Word
            }
            b'(' | b'[' | b'{' | b'<' => Class::Open,
            b')' | b']' | b'}' | b'>' => Class::Close,
            b'"' | b';' | b'/' => Class::Hiding,
            _ => Class::Other,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn class_of(byte: u8) -> Class {
    CLASSES[usize::from(byte)]
}

/// The lanes whose class is neither `Word` nor `Other`. The brackets of a pair, or of two kinds, differ in one bit.
#[inline(always)]
fn brackets_and_hiding(lanes: u8x16) -> u8x16 {
    let either = |a: u8, b: u8| equal(lanes | u8x16::splat(a ^ b), a | b);
    let brackets = either(b'(', b')') | either(b'<', b'>') | either(b'[', b'{') | either(b']', b'}');
    brackets | equal(lanes, b'"') | equal(lanes, b';') | equal(lanes, b'/')
}

#[inline]
fn depth_change(class: Class) -> isize {
    isize::from(class == Class::Open) - isize::from(class == Class::Close)
}

/// How a token changes the depth of brackets.
pub(super) fn nesting(token: &str) -> isize {
    if let [byte] = token.as_bytes() { depth_change(class_of(*byte)) } else { 0 }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.token()
    }
}

impl<'a> Tokens<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Self { rest: text }
    }

    #[inline(always)]
    fn token(&mut self) -> Option<&'a str> {
        let text = self.rest();
        let bytes = text.as_bytes();
        let start = usize::from(matches!(bytes.first()?, b'%' | b'@' | b'!' | b'#'));
        let mut end = start;
        while end < bytes.len() && class_of(bytes[end]) == Class::Word {
            end += 1;
        }
        if end == start && bytes.get(start) == Some(&b'"') {
            end = memchr::memchr(b'"', &bytes[start + 1..]).map_or(bytes.len(), |at| start + at + 2);
        }
        let (token, rest) = text.split_at_checked(end.max(1))?;
        self.rest = rest;
        Some(token)
    }

    /// The text from the next token on.
    #[inline]
    pub fn rest(&mut self) -> &'a str {
        self.rest = self.rest.trim_ascii_start();
        if matches!(self.rest.as_bytes(), [b';' | b'/', ..]) {
            self.skip_comments();
        }
        self.rest
    }

    #[inline(never)]
    fn skip_comments(&mut self) {
        loop {
            let after = match self.rest.as_bytes() {
                [b';', ..] => self.rest.split_once('\n'),
                [b'/', b'*', ..] => self.rest.split_once("*/"),
                _ => return,
            };
            self.rest = after.map_or("", |(_, rest)| rest.trim_ascii_start());
        }
    }

    /// The next token, which stays; empty at the end.
    pub fn peek(mut self) -> &'a str {
        self.next().unwrap_or_default()
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        let mut after = *self;
        let found = after.next() == Some(token);
        if found {
            *self = after;
        }
        found
    }

    /// The text taken since `start`, an earlier [`rest`](Self::rest).
    pub fn since(&self, start: &'a str) -> &'a str {
        start.get(..start.len().saturating_sub(self.rest.len())).unwrap_or_default()
    }

    /// Takes a token, or a bracket with all that it encloses.
    pub fn tree(&mut self) -> Option<&'a str> {
        self.inlined_tree()
    }

    /// [`tree`](Self::tree), for a loop over a whole body.
    #[inline(always)]
    pub(super) fn inlined_tree(&mut self) -> Option<&'a str> {
        let before = self.rest;
        let token = self.token()?;
        if class_of(token.as_bytes()[0]) != Class::Open {
            return Some(token);
        }
        self.close_bracket()?;
        Some(self.since(Self::new(before).rest()))
    }

    /// Passes the bracket that closes the one just taken.
    #[inline(never)]
    fn close_bracket(&mut self) -> Option<()> {
        let mut depth = 1;
        while depth > 0 {
            // A type can fill a megabyte, so what lies within is passed by its brackets, not as tokens.
            let stop = scan::find(self.rest, brackets_and_hiding, |byte| {
                let class = class_of(byte);
                let stays_within = class != Class::Hiding && depth + depth_change(class) > 0;
                depth += if stays_within { depth_change(class) } else { 0 };
                !stays_within
            });
            self.rest = &self.rest[stop.unwrap_or(self.rest.len())..];
            depth += nesting(self.next()?);
        }
        Some(())
    }

    /// Takes `(…)` if it comes next, and gives what is inside.
    pub fn parenthesized(&mut self) -> Option<&'a str> {
        if self.rest().starts_with('(') { self.tree().map(inside) } else { None }
    }

    /// The remaining tokens, with bracketed ones taken together.
    pub fn trees(mut self) -> impl Iterator<Item = &'a str> + Clone {
        std::iter::from_fn(move || self.tree())
    }

    /// The tokens after the first `word` that is outside all brackets.
    pub fn after(mut self, word: &str) -> Option<Self> {
        while self.tree()? != word {}
        Some(self)
    }

    /// The remaining text, cut at the commas that are outside all brackets.
    pub fn items(mut self) -> impl Iterator<Item = &'a str> + Clone {
        std::iter::from_fn(move || {
            let start = Some(self.rest()).filter(|start| !start.is_empty())?;
            let mut item = "";
            while self.tree().is_some_and(|tree| tree != ",") {
                item = self.since(start);
            }
            Some(item)
        })
    }

    /// Takes a type.
    pub fn take_type(&mut self) -> Option<&'a str> {
        let start = self.rest();
        if !starts_type(self.peek()) {
            return None;
        }
        self.tree()?;
        loop {
            let mut after = *self;
            match after.tree() {
                Some("*" | "addrspace") => {}
                Some(tree) if tree.starts_with('(') => {}
                _ => return Some(self.since(start)),
            }
            *self = after;
        }
    }

    /// Skips flags and attributes, and takes the type after them.
    pub fn find_type(&mut self) -> Option<&'a str> {
        while !starts_type(self.peek()) {
            self.tree()?;
        }
        self.take_type()
    }
}

fn starts_type(token: &str) -> bool {
    match token.as_bytes() {
        [b'%' | b'[' | b'{' | b'<', ..] => true,
        [b'i', digit, ..] => digit.is_ascii_digit(),
        b"ptr" | b"void" | b"half" | b"bfloat" | b"float" | b"double" | b"fp128" | b"x86_fp80"
        | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"label" | b"token" | b"metadata" | b"target" => true,
        _ => false,
    }
}

/// A bracketed or quoted text without its first and last character.
pub fn inside(tree: &str) -> &str {
    tree.get(1..tree.len().saturating_sub(1)).unwrap_or_default()
}

/// What a name, as written after its sigil, stands for.
pub(super) enum Key<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl<'a> Key<'a> {
    #[inline]
    pub(super) fn of(written: &'a str) -> Self {
        match written.as_bytes().first() {
            Some(b'"') => Self::Text(unquoted(written)),
            Some(b'0'..=b'9') => written.parse().map_or(Self::Text(written.into()), Self::Number),
            _ => Self::Text(written.into()),
        }
    }
}

#[test]
fn the_vector_test_agrees_with_the_classes() {
    for byte in 0..=u8::MAX {
        let is_plain = matches!(class_of(byte), Class::Word | Class::Other);
        assert_eq!(brackets_and_hiding(u8x16::splat(byte)).to_bitmask() == 0, is_plain, "{byte}");
    }
}
