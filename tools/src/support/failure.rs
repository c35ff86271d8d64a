//! Why a command stopped, and how that reaches the user.

use std::io::ErrorKind;

use rllc_mir::{Diagnostic, Source, did_you_mean};

use crate::Streams;
use crate::output::render::{render_diagnostics, render_message, render_warning};

/// A command's exit status, or why it stopped.
pub(crate) type Outcome = Result<u8, Failure>;

/// What ends a command early. `?` on a write to standard output makes one.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A cause that has no place in an input.
    Message(String),
    /// Faults in an input, already rendered with colour.
    Located(String),
    /// A pass, target or mode that llc has and we lack. `rmir test` skips a test that needs it.
    Unsupported(String),
    /// The reader of standard output has gone, which is not worth a message.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn message(cause: impl std::fmt::Display) -> Self {
        Self::Message(cause.to_string())
    }

    pub(crate) fn located(source: &Source, diagnostics: &[Diagnostic]) -> Self {
        Self::Located(render_diagnostics(source, diagnostics, true))
    }

    /// `--function` names none of the functions of a file.
    pub(crate) fn no_function<'n>(
        file: &str,
        wanted: &str,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Self {
        let advice = did_you_mean(wanted, names).map(|advice| format!("; {advice}")).unwrap_or_default();
        Self::Message(format!("{file} has no function `{wanted}`{advice}"))
    }

    /// The text to show, ending in a newline unless it is empty.
    pub(crate) fn render(&self, program: &str, color: bool) -> String {
        match self {
            Self::Message(cause) | Self::Unsupported(cause) => render_message(program, cause, color),
            Self::Located(text) if color => text.clone(),
            Self::Located(text) => anstream::adapter::strip_str(text).to_string(),
            Self::ClosedPipe => String::new(),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(format!("cannot write the output: {error}")),
        }
    }
}

/// Flushes the output, reports a failure, and gives the exit status: `trouble` for a failure.
pub(crate) fn finish(program: &str, outcome: Outcome, trouble: u8, streams: &mut Streams) -> u8 {
    let flushed = streams.stdout.flush().map_err(Failure::from);
    match (outcome, flushed) {
        (Ok(status), Ok(()) | Err(Failure::ClosedPipe)) => status,
        (Err(Failure::ClosedPipe), _) => 0,
        (Err(failure), _) | (_, Err(failure)) => {
            streams.say(&failure.render(program, streams.color_stderr));
            if let Failure::Unsupported(cause) = failure {
                streams.lacked = cause.lines().next().map(str::to_owned);
            }
            trouble
        }
    }
}

impl Streams<'_> {
    /// Writes to standard error. If that fails there is nowhere left to say so.
    pub(crate) fn say(&mut self, text: &str) {
        let _ = self.stderr.write_all(text.as_bytes());
    }

    /// Writes to standard output, where a closed pipe must not turn the exit status into success.
    pub(crate) fn print_verdict(&mut self, text: &str) -> Result<(), Failure> {
        match self.stdout.write_all(text.as_bytes()).map_err(Failure::from) {
            Err(Failure::ClosedPipe) => Ok(()),
            written => written,
        }
    }

    /// Warns of something that has no place in an input.
    pub(crate) fn warn(&mut self, cause: &str) {
        self.say(&render_warning(self.program, cause, self.color_stderr));
    }

    /// Shows diagnostics that do not end the run.
    pub(crate) fn report(&mut self, source: &Source, diagnostics: &[Diagnostic]) {
        self.say(&render_diagnostics(source, diagnostics, self.color_stderr));
    }
}
