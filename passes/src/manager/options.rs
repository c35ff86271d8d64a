//! The command-line options of passes.

use crate::analysis::alias::AliasFacts;

/// What an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionKind {
    /// Nothing, or `=true`, `=false`, `=1` or `=0`.
    Flag,
    /// A number that is not negative.
    Number,
    /// One of these words.
    Choice(&'static [&'static str]),
}

/// An option that a pass declares. The pass holds its default, which may depend on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassOption {
    /// The name, without its dash.
    pub name: &'static str,
    /// What it does, for `--help`.
    pub help: &'static str,
    /// What it takes.
    pub kind: OptionKind,
}

impl PassOption {
    /// An option that is on or off.
    pub const fn flag(name: &'static str, help: &'static str) -> Self {
        Self { name, help, kind: OptionKind::Flag }
    }

    /// An option that takes a number.
    pub const fn number(name: &'static str, help: &'static str) -> Self {
        Self { name, help, kind: OptionKind::Number }
    }

    /// An option that takes one of some words.
    pub const fn choice(name: &'static str, choices: &'static [&'static str], help: &'static str) -> Self {
        Self { name, help, kind: OptionKind::Choice(choices) }
    }
}

/// A value that an option does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`-{option}` takes {wanted}, not `{given}`")]
pub struct OptionError {
    option: &'static str,
    wanted: String,
    given: String,
}

/// The options that were given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Whether `!tbaa` and alias scopes count, as they do under `-passes=` and in a real compile.
    pub alias_metadata: bool,
    /// The level after `-O`, if one was given.
    pub opt_level: Option<u8>,
    /// A truth value, a number or the position of a choice.
    values: Vec<(&'static str, u64)>,
}

impl Options {
    /// What a pass may use of the embedded IR under these options.
    pub(crate) fn alias_facts(&self) -> AliasFacts {
        if self.alias_metadata { AliasFacts::All } else { AliasFacts::Pointers }
    }

    /// Gives an option a value, as written on a command line.
    pub fn set(&mut self, option: PassOption, text: &str) -> Result<(), OptionError> {
        let (value, wanted) = match option.kind {
            OptionKind::Flag => {
                let words = ["0", "1", "false", "true"];
                let position = words.iter().position(|word| word.eq_ignore_ascii_case(text));
                (position.map(|at| at as u64 % 2), "`true` or `false`".to_owned())
            }
            OptionKind::Number => (text.parse().ok(), "a number".to_owned()),
            OptionKind::Choice(words) => (
                words.iter().position(|word| *word == text).map(|at| at as u64),
                format!("one of {}", words.join(", ")),
            ),
        };
        let value =
            value.ok_or_else(|| OptionError { option: option.name, wanted, given: text.to_owned() })?;
        self.values.push((option.name, value));
        Ok(())
    }

    /// The value of an option that takes a number, if it was given.
    #[inline]
    pub fn number(&self, option: PassOption) -> Option<u64> {
        self.values.iter().rev().find(|(name, _)| *name == option.name).map(|&(_, value)| value)
    }

    /// The value of an option that is on or off, if it was given.
    #[inline]
    pub fn flag(&self, option: PassOption) -> Option<bool> {
        self.number(option).map(|value| value != 0)
    }

    /// The word of an option that takes one, if it was given.
    pub fn choice(&self, option: PassOption) -> Option<&'static str> {
        let OptionKind::Choice(words) = option.kind else { return None };
        words.get(self.number(option)? as usize).copied()
    }
}
