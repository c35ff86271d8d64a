//! Running a program, or one of our own commands, under a time limit.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use crate::Streams;

/// The longest pause between two looks at a running program.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// The status of a command that a signal or a panic ended, as a shell reports an abort.
const CRASHED: i32 = 134;
/// The exit status after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

static INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C end the programs that we started, which are in process groups of their own, and
/// set [`interrupted`]. A library's caller keeps its own signal handling.
pub(crate) fn catch_interrupts(streams: &Streams) {
    if streams.owns_process {
        for &signal in signal_hook::consts::TERM_SIGNALS {
            let _ = signal_hook::flag::register(signal, Arc::clone(&INTERRUPT));
        }
    }
}

pub(crate) fn interrupted() -> bool {
    INTERRUPT.load(Ordering::Relaxed)
}

/// When a run must be over.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    pub(crate) fn after(limit: Duration) -> Self {
        Self { start: Instant::now(), limit }
    }

    fn check(self) -> Result<(), Stopped> {
        match self.start.elapsed() {
            _ if interrupted() => Err(Stopped::Interrupted),
            elapsed if elapsed > self.limit => Err(Stopped::TimedOut(self.limit.as_secs_f64())),
            _ => Ok(()),
        }
    }
}

/// Reads a time limit in seconds, where 0 means none.
pub(crate) fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit
        .map(|limit| if limit.is_zero() { Duration::MAX } else { limit })
        .ok_or("expected a number of seconds")
}

/// What a command left behind.
#[derive(Default)]
pub(crate) struct Finished {
    pub(crate) status: i32,
    pub(crate) crashed: bool,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    /// The pass, target or flag for lack of which our own command failed.
    pub(crate) lacked: Option<String>,
}

/// Why a command did not finish.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Stopped {
    #[error("the time limit of {0} s ran out")]
    TimedOut(f64),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// What a command reads, and whether its standard error joins its standard output.
#[derive(Default)]
pub(crate) struct Plumbing {
    pub(crate) stdin: Vec<u8>,
    pub(crate) merge_stderr: bool,
}

/// Runs a program. Its streams are unnamed files, so no pipe can fill up and block it.
pub(crate) fn run_program(
    command: &mut Command,
    plumbing: Plumbing,
    deadline: Deadline,
) -> Result<Finished, Stopped> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(&plumbing.stdin)?;
    stdin.rewind()?;
    let errors = if plumbing.merge_stderr { &stdout } else { &stderr };
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(errors.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (mut child, started) = (command.spawn()?, Instant::now());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status.code();
        }
        deadline.check().inspect_err(|_| kill(&mut child))?;
        std::thread::sleep((started.elapsed() / 16).clamp(Duration::from_micros(100), LONGEST_PAUSE));
    };
    let (stdout, stderr) = (contents(stdout)?, contents(stderr)?);
    Ok(Finished {
        status: status.unwrap_or(CRASHED),
        crashed: status.is_none(),
        stdout,
        stderr,
        lacked: None,
    })
}

/// Ends a program and whatever it started.
fn kill(child: &mut Child) {
    // SAFETY: `killpg` touches no memory, and the group is ours, since its leader is not yet reaped.
    #[cfg(unix)]
    unsafe {
        libc::killpg(child.id() as libc::pid_t, libc::SIGKILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

fn contents(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

/// Runs `rllc` or `rmir` on a thread, which is abandoned if the time runs out.
pub(crate) fn run_in_process(
    command: fn(&[OsString], &mut Streams) -> u8,
    args: Vec<OsString>,
    plumbing: Plumbing,
    deadline: Deadline,
) -> Result<Finished, Stopped> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
        let (stdout, stderr) = (Mutex::default(), Mutex::default());
        let errors = if plumbing.merge_stderr { &stdout } else { &stderr };
        let (mut input, mut output, mut errors) = (&plumbing.stdin[..], Shared(&stdout), Shared(errors));
        let mut streams = Streams::new(&mut input, &mut output, &mut errors);
        let status = command(&args, &mut streams).into();
        let lacked = streams.lacked;
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| bytes.into_inner().unwrap_or_else(PoisonError::into_inner));
        sender.send(Finished { status, crashed: false, stdout, stderr, lacked }).ok()
    })?;
    loop {
        match receiver.recv_timeout(LONGEST_PAUSE) {
            Ok(finished) => return Ok(finished),
            Err(mpsc::RecvTimeoutError::Timeout) => deadline.check()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                let stderr = b"the command panicked\n".to_vec();
                return Ok(Finished { status: CRASHED, crashed: true, stderr, ..Finished::default() });
            }
        }
    }
}

/// A buffer that two streams may write to.
struct Shared<'a>(&'a Mutex<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Threads that wait for commands. They cannot be rayon's global ones, which the commands need.
pub(crate) fn job_pool(
    jobs: Option<std::num::NonZeroUsize>,
) -> Result<rayon::ThreadPool, crate::support::failure::Failure> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, |jobs| jobs.get().min(1024)));
    builder.build().map_err(crate::support::failure::Failure::message)
}

/// A word as a POSIX shell must be given it.
pub(crate) fn shell_quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+,./:@%".contains(c));
    if is_plain { word.into_owned() } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
}
