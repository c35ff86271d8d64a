//! What a command talks through.

use std::ffi::OsString;
use std::io::{BufWriter, IsTerminal, Read, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};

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
    /// Whether a progress bar may be drawn on the process's terminal.
    pub(crate) show_progress: bool,
}

impl<'a> Streams<'a> {
    /// Streams without colour.
    pub fn new(
        stdin: &'a mut (dyn Read + Send),
        stdout: &'a mut (dyn Write + Send),
        stderr: &'a mut (dyn Write + Send),
    ) -> Self {
        Self { stdin, stdout, stderr, color_stdout: false, color_stderr: false, show_progress: false }
    }
}

/// Runs a command on this process's arguments and streams, in colour on a terminal unless `NO_COLOR` is set.
pub fn run_as_process(command: fn(&[OsString], &mut Streams) -> u8) -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
    let mut streams = Streams {
        color_stdout: AutoStream::choice(&stdout) != ColorChoice::Never,
        color_stderr: AutoStream::choice(&stderr) != ColorChoice::Never,
        show_progress: stderr.is_terminal(),
        stdin: &mut std::io::stdin(),
        stdout: &mut BufWriter::with_capacity(1 << 16, stdout),
        stderr: &mut stderr,
    };
    ExitCode::from(command(&args, &mut streams))
}
