//! Taking typed values out of the header's tree, with a message for each mistake.

use std::rc::Rc;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use strum::VariantNames;

use super::{Node, Value};
use crate::facts::TargetFacts;
use crate::text::{find_phys_reg, unknown_phys_reg};
use crate::{Diagnostic, PhysReg, Span};

/// An integer of a header, as llc reads it: `0x` is hexadecimal, `0b` binary, and `0o` or a leading zero octal.
#[inline]
pub fn integer(text: &str) -> Option<i128> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    let (radix, digits) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
        [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
        [b'0', b'o', ..] => (8, &magnitude[2..]),
        [b'0', _, ..] => (8, magnitude),
        _ => return text.parse().ok(),
    };
    let value = i128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['+', '-']))?;
    Some(if text.starts_with('-') { -value } else { value })
}

/// A truth value of a header, in any of the spellings that llc reads.
#[inline]
pub fn truth(text: &str) -> Option<bool> {
    match text {
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => Some(false),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => Some(true),
        _ => None,
    }
}

/// Whether a scalar is one of YAML's words for nothing. Where llc wants text, it takes the word itself.
pub fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

impl<'a> Node<'a> {
    /// An error at this value.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }

    /// Whether nothing, or `''`, is written.
    pub fn is_blank(&self) -> bool {
        matches!(&self.value, Value::Scalar(text) if text.is_empty())
    }

    /// Whether it stands for an empty list or mapping.
    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(text) if is_null(text))
    }

    #[inline]
    pub fn text(&self) -> Result<&str, Diagnostic> {
        match &self.value {
            Value::Scalar(text) => Ok(text),
            _ => Err(self.error("expected a single value, not a list or a mapping")),
        }
    }

    pub fn bool(&self) -> Result<bool, Diagnostic> {
        let text = self.text()?;
        truth(text).ok_or_else(|| self.error(format!("expected `true` or `false`, found `{text}`")))
    }

    /// An integer that fits `T`, in any of the spellings of [`integer`].
    pub fn int<T: TryFrom<i128>>(&self) -> Result<T, Diagnostic> {
        self.fitted(integer(self.text()?))
    }

    fn fitted<T: TryFrom<i128>>(&self, value: Option<i128>) -> Result<T, Diagnostic> {
        let text = self.text()?;
        let value = value.ok_or_else(|| self.error(format!("expected an integer, found `{text}`")))?;
        T::try_from(value).map_err(|_| self.error(format!("{text} is out of range here")))
    }

    /// An alignment, which is a power of two, or 0 for 1.
    pub fn alignment(&self) -> Result<u64, Diagnostic> {
        let text = self.text()?;
        // LLC-QUIRK: llc reads `016` as decimal in an alignment, and as octal in any other integer.
        self.power_of_two(self.fitted(text.parse().ok().or_else(|| integer(text)))?)
    }

    /// As [`Node::alignment`], for a key that llc reads as any other integer.
    pub fn integer_alignment(&self) -> Result<u64, Diagnostic> {
        self.power_of_two(self.int()?)
    }

    fn power_of_two(&self, bytes: u64) -> Result<u64, Diagnostic> {
        let bytes = bytes.max(1);
        bytes
            .is_power_of_two()
            .then_some(bytes)
            .ok_or_else(|| self.error("an alignment must be a power of two"))
    }

    /// One of the names of an enum.
    pub fn choice<T: FromStr + VariantNames>(&self) -> Result<T, Diagnostic> {
        let text = self.text()?;
        let choices = || format!("the choices are {}", T::VARIANTS.join(", "));
        text.parse().map_err(|_| self.error(format!("unknown value `{text}`")).with_help(choices()))
    }

    /// `$name`.
    pub fn phys_reg(&self, facts: &TargetFacts) -> Result<PhysReg, Diagnostic> {
        let text = self.text()?;
        find_phys_reg(facts, text).ok_or_else(|| unknown_phys_reg(facts, text, self.span))
    }

    /// The items of a list. Nothing at all is an empty list.
    pub fn items(&self) -> Result<&[Node<'a>], Diagnostic> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.error("expected a list")),
        }
    }

    /// The value of one key of a mapping.
    pub fn entry(&self, key: &str) -> Option<&Node<'a>> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| key_text(entry) == key).map(|(_, value)| value)
    }

    /// Reads a mapping with `read`, then refuses the keys that it did not ask for. Nothing at all is an empty mapping.
    pub fn fields<'n, T>(
        &'n self,
        read: impl FnOnce(&mut Fields<'n, 'a>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (value, unknown) = self.fields_and_rest(read)?;
        let Some(UnknownKey { key, known }) = unknown.first() else { return Ok(value) };
        let name = key.text().unwrap_or_default();
        Err(key.error(format!("unknown key `{name}`")).with_nearest(name, known.iter()))
    }

    /// Reads a mapping with `read`, and gives the keys that it did not ask for, here and in
    /// [nested](Fields::nested) mappings.
    pub fn fields_and_rest<'n, T>(
        &'n self,
        read: impl FnOnce(&mut Fields<'n, 'a>) -> Result<T, Diagnostic>,
    ) -> Result<(T, Vec<UnknownKey<'n, 'a>>), Diagnostic> {
        let entries = match &self.value {
            Value::Map(entries) => entries.as_slice(),
            _ if self.is_null() => &[],
            _ => return Err(self.error("expected keys with values")),
        };
        let mut fields = Fields {
            entries,
            span: self.span,
            asked: SmallVec::new(),
            found: 0,
            next: 0,
            unknown: Vec::new(),
        };
        let value = read(&mut fields)?;
        if fields.found != entries.len() {
            fields.find_unknown()?;
        }
        Ok((value, fields.unknown))
    }
}

/// A key that nothing has asked for.
pub struct UnknownKey<'n, 'a> {
    pub key: &'n Node<'a>,
    /// The keys that were asked of its mapping.
    pub known: Rc<[&'static str]>,
}

/// The keys of one mapping.
pub struct Fields<'n, 'a> {
    entries: &'n [(Node<'a>, Node<'a>)],
    span: Span,
    asked: SmallVec<[&'static str; 64]>,
    found: usize,
    /// Keys mostly come in the order in which they are asked for, so the search starts here.
    next: usize,
    unknown: Vec<UnknownKey<'n, 'a>>,
}

fn key_text<'n>(entry: &'n (Node<'_>, Node<'_>)) -> &'n str {
    if let Value::Scalar(text) = &entry.0.value { text } else { "" }
}

impl<'n, 'a> Fields<'n, 'a> {
    /// The place of the mapping.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The value of an optional key, for which `<none>` is as good as leaving it out. Ask for each key once.
    #[inline]
    pub fn get(&mut self, key: &'static str) -> Option<&'n Node<'a>> {
        self.find(key).filter(|node| !matches!(&node.value, Value::Scalar(text) if text == "<none>"))
    }

    #[inline]
    fn find(&mut self, key: &'static str) -> Option<&'n Node<'a>> {
        self.asked.push(key);
        let at = (self.next..self.entries.len())
            .chain(0..self.next)
            .find(|&at| key_text(&self.entries[at]) == key)?;
        (self.next, self.found) = (at + 1, self.found + 1);
        Some(&self.entries[at].1)
    }

    /// The value of a key, unless it is blank.
    pub fn filled(&mut self, key: &'static str) -> Option<&'n Node<'a>> {
        self.get(key).filter(|node| !node.is_blank())
    }

    pub fn required(&mut self, key: &'static str) -> Result<&'n Node<'a>, Diagnostic> {
        self.find(key).ok_or_else(|| {
            let mistyped =
                self.entries.iter().find(|entry| crate::did_you_mean(key_text(entry), [key]).is_some());
            Diagnostic::error(
                mistyped.map_or(self.span, |entry| entry.0.span),
                format!("the key `{key}` is missing"),
            )
        })
    }

    pub fn bool(&mut self, key: &'static str, default: bool) -> Result<bool, Diagnostic> {
        self.get(key).map_or(Ok(default), Node::bool)
    }

    pub fn int<T: TryFrom<i128>>(&mut self, key: &'static str, default: T) -> Result<T, Diagnostic> {
        self.get(key).map_or(Ok(default), Node::int)
    }

    pub fn alignment(&mut self, key: &'static str) -> Result<u64, Diagnostic> {
        self.get(key).map_or(Ok(1), Node::alignment)
    }

    pub fn choice<T: FromStr + VariantNames + Default>(
        &mut self,
        key: &'static str,
    ) -> Result<T, Diagnostic> {
        self.get(key).map_or_else(|| Ok(T::default()), Node::choice)
    }

    /// The items of a list, which is empty if the key is absent.
    pub fn list(&mut self, key: &'static str) -> Result<&'n [Node<'a>], Diagnostic> {
        self.get(key).map_or(Ok(&[]), Node::items)
    }

    /// Reads a mapping below this one. The keys that `read` does not ask for are carried, like this one's.
    pub fn nested<T>(
        &mut self,
        node: &'n Node<'a>,
        read: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (value, unknown) = node.fields_and_rest(read)?;
        self.unknown.extend(unknown);
        Ok(value)
    }

    #[cold]
    fn find_unknown(&mut self) -> Result<(), Diagnostic> {
        let known: Rc<[&'static str]> = self.asked[..].into();
        let mut seen = FxHashMap::default();
        for entry in self.entries {
            let (key, name) = (&entry.0, key_text(entry));
            if let Some(first) = seen.insert(name, key.span) {
                return Err(key
                    .error(format!("the key `{name}` is given twice"))
                    .with_related(first, "first here"));
            }
            if !known.contains(&name) {
                self.unknown.push(UnknownKey { key, known: known.clone() });
            }
        }
        Ok(())
    }
}
