//! Errors and warnings that point into the input.

use crate::Span;

/// Whether a [`Diagnostic`] stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The run goes on.
    Warning,
}

/// Something wrong with the input, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether this stops the run.
    pub severity: Severity,
    /// The text at fault.
    pub span: Span,
    /// The cause.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Other places that bear on it.
    pub related: Vec<(Span, String)>,
    /// Whether the text at fault may be right for another LLVM, and can be carried as opaque.
    pub(crate) may_be_carried: bool,
}

impl Diagnostic {
    /// An error at `span`.
    #[cold]
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let (severity, message) = (Severity::Error, message.into());
        Self { severity, span, message, help: None, related: Vec::new(), may_be_carried: false }
    }

    /// A warning at `span`.
    #[cold]
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    /// Adds advice.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Points at a second place.
    pub fn with_related(mut self, span: Span, note: impl Into<String>) -> Self {
        self.related.push((span, note.into()));
        self
    }

    /// Advises the candidates that are nearest to a mistyped name, if any is near.
    pub fn with_nearest<S: AsRef<str>>(
        mut self,
        typed: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        self.help = did_you_mean(typed, candidates).or(self.help);
        self
    }
}

/// "did you mean …?" with up to three of the candidates nearest to `typed`, if any is near.
#[doc(hidden)]
pub fn did_you_mean<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    let limit = (typed.len() / 3).clamp(1, 6);
    let folded = typed.to_ascii_lowercase();
    // One edit adds a letter to a name's set and takes one away at most, which rules out most candidates cheaply.
    let letters =
        |name: &str| name.bytes().fold(0u64, |set, byte| set | 1 << (byte.to_ascii_uppercase() % 64));
    let typed_letters = letters(typed);
    let mut near: Vec<(usize, S)> = candidates
        .into_iter()
        // A fuzzer mistypes on nearly every input, and would spend its time among 50,000 opcodes.
        .take(if cfg!(fuzzing) { 100 } else { usize::MAX })
        .filter(|name| name.as_ref().len().abs_diff(typed.len()) <= limit)
        .filter(|name| (letters(name.as_ref()) ^ typed_letters).count_ones() as usize <= 2 * limit)
        .map(|name| (strsim::osa_distance(&folded, &name.as_ref().to_ascii_lowercase()), name))
        .filter(|(distance, _)| *distance <= limit)
        .collect();
    near.sort_by_key(|(distance, name)| (*distance, name.as_ref().len().abs_diff(typed.len())));
    let best = near.first()?.0;
    let names = near.iter().take_while(|(distance, _)| *distance == best).take(3);
    let quoted: Vec<String> = names.map(|(_, name)| format!("`{}`", name.as_ref())).collect();
    Some(format!("did you mean {}?", quoted.join(" or ")))
}

/// The names that [`did_you_mean`] has offered in a text.
#[doc(hidden)]
pub fn suggested_names(advice: &str) -> Vec<&str> {
    let list = advice.split_once("did you mean `").and_then(|(_, rest)| rest.split_once("`?"));
    list.map_or(Vec::new(), |(names, _)| names.split("` or `").collect())
}
