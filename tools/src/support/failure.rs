//! Why a command stopped, and how that reaches the user.

use std::io::ErrorKind;

use rllc_mir::{Diagnostic, Source, did_you_mean};

use crate::Streams;
use crate::output::message::{ErrorFormat, Message};
use crate::output::render::Heading;

/// A command's exit status, or why it stopped.
pub(crate) type Outcome = Result<u8, Failure>;

/// What ends a command early. `?` on a write to standard output makes one.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A cause that has no place in an input.
    Message(String),
    /// Faults in an input.
    Located(Vec<Message>),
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
        Self::Located(diagnostics.iter().map(|diagnostic| Message::of(source, diagnostic)).collect())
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
            Self::Message(cause) | Self::Unsupported(cause) => {
                Message::new(program, Heading::Error, cause).render(color)
            }
            Self::Located(messages) => messages.iter().map(|message| message.render(color)).collect(),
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
            streams.show_failure_of(program, &failure);
            if let Failure::Unsupported(cause) = failure {
                streams.lacked = cause.lines().next().map(str::to_owned);
            }
            trouble
        }
    }
}

impl Streams<'_> {
    /// Writes text that is no diagnostic to standard error. If that fails there is nowhere left to say so.
    pub(crate) fn say(&mut self, text: &str) {
        if self.error_format == ErrorFormat::Human {
            let _ = self.stderr.write_all(text.as_bytes());
        } else if !text.is_empty() {
            self.show(&Message::info(text));
        }
    }

    /// Writes a diagnostic to standard error, in the format that the user asked for.
    pub(crate) fn show(&mut self, message: &Message) {
        let text = match self.error_format {
            ErrorFormat::Human => message.render(self.color_stderr),
            ErrorFormat::Json => format!("{}\n", message.to_json()),
        };
        let _ = self.stderr.write_all(text.as_bytes());
    }

    /// Shows a failure that does not end the run.
    pub(crate) fn show_failure(&mut self, failure: &Failure) {
        self.show_failure_of(self.program, failure);
    }

    fn show_failure_of(&mut self, program: &str, failure: &Failure) {
        match failure {
            Failure::Message(cause) | Failure::Unsupported(cause) => {
                self.show(&Message::new(program, Heading::Error, cause));
            }
            Failure::Located(messages) => {
                for message in messages {
                    self.show(message);
                }
            }
            Failure::ClosedPipe => {}
        }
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
        self.show(&Message::new(self.program, Heading::Warning, cause));
    }

    /// Shows diagnostics that do not end the run.
    pub(crate) fn report(&mut self, source: &Source, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.show(&Message::of(source, diagnostic));
        }
    }
}
