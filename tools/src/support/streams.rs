//! What a command talks through.

use std::ffi::OsString;
use std::io::{BufWriter, Read, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output::message::ErrorFormat;

/// The standard streams of one run of a command.
#[non_exhaustive]
pub struct Streams<'a> {
    /// What the file name `-` reads.
    pub stdin: &'a mut (dyn Read + Send),
    /// Results.
    pub stdout: &'a mut (dyn Write + Send),
    /// Errors, warnings and remarks.
    pub stderr: &'a mut (dyn Write + Send),
    /// Whether `stdout` takes colour.
    pub color_stdout: bool,
    /// Whether `stderr` takes colour.
    pub color_stderr: bool,
    /// Whether these are the process's own streams, so that its terminal and signals are the command's.
    pub(crate) owns_process: bool,
    /// How diagnostics are written.
    pub(crate) error_format: ErrorFormat,
    /// What warnings call the command.
    pub(crate) program: &'static str,
    /// The pass, target or flag for lack of which the command failed. A test that needs it is skipped.
    pub(crate) lacked: Option<String>,
}

impl<'a> Streams<'a> {
    /// Streams without colour.
    pub fn new(
        stdin: &'a mut (dyn Read + Send),
        stdout: &'a mut (dyn Write + Send),
        stderr: &'a mut (dyn Write + Send),
    ) -> Self {
        Self {
            stdin,
            stdout,
            stderr,
            color_stdout: false,
            color_stderr: false,
            owns_process: false,
            error_format: ErrorFormat::Human,
            program: "rllc",
            lacked: None,
        }
    }

    /// A progress bar, which shows only on the process's own terminal.
    pub(crate) fn progress_bar(&self, template: &str, length: usize) -> ProgressBar {
        let style = ProgressStyle::with_template(template).expect("our own templates are valid");
        if self.owns_process && self.error_format == ErrorFormat::Human {
            ProgressBar::new(length as u64).with_style(style)
        } else {
            ProgressBar::hidden()
        }
    }
}

/// Does some work whose warnings are of no use to the user.
pub(crate) fn quietly<T>(work: impl FnOnce(&mut Streams) -> T) -> T {
    work(&mut Streams::new(&mut std::io::empty(), &mut std::io::sink(), &mut std::io::sink()))
}

/// Runs a command on this process's arguments and streams, in colour on a terminal unless `NO_COLOR` is set.
pub fn run_as_process(command: fn(&[OsString], &mut Streams) -> u8) -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
    let mut streams = Streams {
        color_stdout: AutoStream::choice(&stdout) != ColorChoice::Never,
        color_stderr: AutoStream::choice(&stderr) != ColorChoice::Never,
        owns_process: true,
        error_format: ErrorFormat::Human,
        program: "rllc",
        lacked: None,
        stdin: &mut std::io::stdin(),
        stdout: &mut BufWriter::with_capacity(1 << 16, stdout),
        stderr: &mut stderr,
    };
    ExitCode::from(command(&args, &mut streams))
}
