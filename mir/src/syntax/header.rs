//! A header cut by lines into its keys, which keeps the comments and spelling that YAML values lose.

use std::fmt;

use crate::text::documents::{has_content, offset_in};
use crate::text::yaml::quoted_length;

/// One key of a block mapping, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Without quotes. Empty for text that is not a key.
    pub key: &'a str,
    /// The whole lines from the key to the end of its value.
    pub text: &'a str,
    /// The end of `text`, from after the key's colon.
    pub value: &'a str,
    /// The comments and blank lines up to the next key.
    pub tail: &'a str,
}

/// The keys of the block mapping that `text` holds, at the indentation of the first.
pub fn entries(text: &str) -> Vec<Entry<'_>> {
    let runs = runs(text, |line| !is_item(line) && !line.trim_ascii_start().starts_with([']', '}']));
    let entry = |(text, tail)| {
        let (key, value) = split_key(text).unwrap_or(("", text));
        Entry { key, text, value, tail }
    };
    runs.into_iter().map(entry).collect()
}

/// The tokens of YAML's flow style: brackets, commas, quoted scalars, words and comments.
pub fn flow_tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let length = match *rest.as_bytes().first()? {
            b'{' | b'[' | b'}' | b']' | b',' => Some(1),
            b'#' => rest.find('\n'),
            b'\'' | b'"' => quoted_length(rest),
            _ => rest.find(|c: char| c.is_ascii_whitespace() || "{[}],".contains(c)),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    })
}

fn is_item(line: &str) -> bool {
    line.trim_ascii_start().strip_prefix('-').is_some_and(|rest| rest.starts_with([' ', '\t', '\r', '\n']))
}

/// Older versions of LLVM let a tab indent as a space does.
fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(':').filter(|(key, _)| !key.contains('\n') && has_content(key))?;
    Some((unquoted(key.trim_ascii()), value))
}

fn unquoted(text: &str) -> &str {
    ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// Cuts before each outermost line that `starts_run`: the lines up to the last with content, and the rest.
fn runs(text: &str, starts_run: impl Fn(&str) -> bool) -> Vec<(&str, &str)> {
    let (mut runs, mut start, mut content_end, mut indent) = (Vec::new(), 0, 0, None);
    for line in text.split_inclusive('\n').filter(|line| has_content(line)) {
        let at = offset_in(text, line);
        if indentation(line) <= *indent.get_or_insert(indentation(line)) && starts_run(line) && at > 0 {
            runs.push((&text[start..content_end], &text[content_end..at]));
            start = at;
        }
        content_end = at + line.len();
    }
    if !text.is_empty() {
        runs.push((&text[start..content_end], &text[content_end..]));
    }
    runs
}

impl<'a> Entry<'a> {
    /// The value, read as one scalar without its quotes and any comment.
    pub fn scalar(&self) -> &'a str {
        let value = self.value.trim_ascii();
        let end = match value.bytes().next() {
            Some(quote @ (b'\'' | b'"')) => {
                let closes = |&at: &usize| !has_content(&value[at + 1..]);
                memchr::memchr_iter(quote, value.as_bytes()).skip(1).find(closes).map(|at| at + 1)
            }
            _ => value.find(" #"),
        };
        unquoted(value[..end.unwrap_or(value.len())].trim_ascii_end())
    }

    /// The lines below the key, if its value starts there.
    fn nested(&self) -> Option<&'a str> {
        self.value.split_once('\n').filter(|(inline, _)| !has_content(inline)).map(|(_, below)| below)
    }

    fn is_list(&self) -> bool {
        self.nested()
            .and_then(|text| text.split_inclusive('\n').find(|line| has_content(line)))
            .is_some_and(is_item)
    }

    /// The whole lines of each `- item`, if the value is a block list.
    pub fn items(&self) -> Vec<&'a str> {
        let list = self.nested().filter(|_| self.is_list()).unwrap_or_default();
        runs(list, is_item).into_iter().map(|(item, _)| item).filter(|item| !item.is_empty()).collect()
    }

    /// The keys below, if the value is a block mapping.
    pub fn entries(&self) -> Vec<Entry<'a>> {
        entries(self.nested().filter(|_| !self.is_list()).unwrap_or_default())
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.text, self.tail)
    }
}
