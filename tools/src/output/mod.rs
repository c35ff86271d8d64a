//! Writing outputs without losing anything: a file is replaced whole, and never in place of other work.

pub(crate) mod dot;
pub(crate) mod lines;
pub(crate) mod message;
pub(crate) mod page;
pub(crate) mod render;

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, IoSlice, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::Streams;
use crate::input::io::is_standard;
use crate::support::failure::Failure;

const MOST_LINKS: usize = 64;
pub(crate) const STDOUT: i32 = 1;
pub(crate) const STDERR: i32 = 2;

/// Writes the parts, in order, to a file, to standard output for `-`, or to the stream that a path such as
/// `/dev/stderr` names.
pub(crate) fn write<P: AsRef<[u8]>>(
    path: &Path,
    parts: impl IntoIterator<Item = P>,
    streams: &mut Streams,
) -> Result<(), Failure> {
    match descriptor(path) {
        Some(STDOUT) => Ok(write_parts(streams.stdout, parts)?),
        Some(STDERR) => Ok(write_parts(streams.stderr, parts)?),
        #[cfg(unix)]
        Some(number) if path.exists() => {
            // SAFETY: the descriptor has an entry in the file system, so it is open, and it is only duplicated.
            let copy = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) }.try_clone_to_owned();
            copy.and_then(|copy| write_parts(&mut BufWriter::new(File::from(copy)), parts))
                .map_err(|error| cannot_write(path, error))
        }
        _ => write_file(path, parts),
    }
}

/// Writes the parts, in order, as a file. Whatever goes wrong, an existing file is either whole and
/// new, or untouched.
pub(crate) fn write_file<P: AsRef<[u8]>>(
    path: &Path,
    parts: impl IntoIterator<Item = P>,
) -> Result<(), Failure> {
    replace(path, parts, || Ok(())).map_err(|error| cannot_write(path, error))
}

/// As [`write_file`], for a new text that was made from the file's `old` bytes. It fails if they have changed.
pub(crate) fn rewrite_file(path: &Path, old: &[u8], new: &str) -> Result<(), Failure> {
    let is_unchanged = || match fs::read(path)? {
        // A file that is named twice may have been rewritten already.
        now if now == old || now == new.as_bytes() => Ok(()),
        _ => Err(std::io::Error::other("it changed after it was read, so it is left as it is")),
    };
    replace(path, [new], is_unchanged).map_err(|error| cannot_write(path, error))
}

/// Refuses an output that would replace one of the inputs, under whatever name. `flag` gave its path.
pub(crate) fn protect_inputs<'p>(
    flag: &str,
    report: &Path,
    inputs: impl IntoIterator<Item = &'p Path>,
    streams: &Streams,
) -> Result<(), Failure> {
    // Opening anything but a regular file, such as a named pipe, could block.
    let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(replaced) = is_replaced(report).then(|| open(report)).flatten() else { return Ok(()) };
    for input in inputs {
        let (handle, name) = match is_standard(input) {
            true => (Handle::stdin().ok().filter(|_| streams.owns_process), "standard input".to_owned()),
            false => (open(input), format!("the input {}", input.display())),
        };
        if handle.as_ref() == Some(&replaced) {
            return Err(refusal(flag, report, &name));
        }
    }
    Ok(())
}

/// Refuses a report that would replace MIR, IR or a test. A flag that is mistaken for a switch takes the first
/// input for its value, and then that file is not among the inputs.
pub(crate) fn protect_sources(flag: &str, report: &Path) -> Result<(), Failure> {
    if !is_replaced(report) {
        return Ok(());
    }
    let old = match fs::read(report) {
        Ok(old) => old,
        Err(error) if report.exists() => {
            return Err(Failure::Message(format!(
                "cannot read {}, which {flag} would replace: {error}",
                report.display()
            )));
        }
        Err(_) => Vec::new(),
    };
    let has_source_name =
        links(report).any(|name| name.extension().is_some_and(|ending| ending == "mir" || ending == "ll"));
    let has = |text: &str| memchr::memmem::find(&old, text.as_bytes()).is_some();
    // An earlier report may quote its sources.
    let is_report = old.is_empty() || old.starts_with(b"<?xml") || old.starts_with(b"--- !");
    if !is_report && (has_source_name || has("RUN:") || has("\nbody:")) {
        return Err(refusal(flag, report, "a file of MIR, IR or tests"));
    }
    Ok(())
}

fn refusal(flag: &str, report: &Path, victim: &str) -> Failure {
    Failure::Message(format!("{flag} {} would replace {victim}; name another file", report.display()))
}

/// Whether the second of two outputs would replace the first.
pub(crate) fn collide(first: &Path, second: &Path) -> bool {
    let place = |path: &Path| {
        let path = behind_links(path);
        Some(folder_of(&path).canonicalize().ok()?.join(path.file_name()?))
    };
    is_replaced(first) && is_replaced(second) && place(first).is_some_and(|it| Some(it) == place(second))
}

/// Whether writing to a path makes or replaces a file. Streams and devices are only added to.
pub(crate) fn is_replaced(path: &Path) -> bool {
    descriptor(path).is_none() && path.metadata().ok().is_none_or(|data| data.is_file())
}

/// The descriptor of this process that an output's path names, as `-`, `/dev/stderr` and `/dev/fd/1` do.
pub(crate) fn descriptor(path: &Path) -> Option<i32> {
    if is_standard(path) {
        return Some(STDOUT);
    }
    links(path).find_map(|link| {
        let number = link.file_name()?.to_str()?.parse().ok()?;
        let folder = folder_of(&link).canonicalize().ok()?;
        let is_it = |known: &&str| Path::new(known).canonicalize().is_ok_and(|known| known == folder);
        ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"].iter().any(is_it).then_some(number)
    })
}

fn cannot_write(path: &Path, error: std::io::Error) -> Failure {
    match error.kind() {
        ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Message(format!("cannot write {}: {error}", path.display())),
    }
}

/// `last_check` runs when the new file is complete, just before it takes the old one's place.
fn replace<P: AsRef<[u8]>>(
    path: &Path,
    parts: impl IntoIterator<Item = P>,
    last_check: impl FnOnce() -> std::io::Result<()>,
) -> std::io::Result<()> {
    // Opening without truncation refuses a read-only file, which a rename would replace.
    let permissions = match File::options().write(true).open(path) {
        Ok(file) => match file.metadata()? {
            metadata if metadata.is_file() => Some(metadata.permissions()),
            _ => return write_parts(&mut BufWriter::new(file), parts),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = behind_links(path);
    let draft = tempfile::Builder::new().make_in(folder_of(&path), |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    write_parts(&mut BufWriter::with_capacity(1 << 16, draft.as_file()), parts)?;
    last_check()?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path, and each that its chain of symbolic links leads to.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

/// The file that a chain of symbolic links ends at, which need not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}

fn write_parts<P: AsRef<[u8]>>(
    out: &mut dyn Write,
    parts: impl IntoIterator<Item = P>,
) -> std::io::Result<()> {
    // Many parts in one call go past a buffer, and so are not copied into it.
    let parts = Vec::from_iter(parts.into_iter().filter(|part| !part.as_ref().is_empty()));
    let mut rest = &mut Vec::from_iter(parts.iter().map(|part| IoSlice::new(part.as_ref())))[..];
    while !rest.is_empty() {
        match out.write_vectored(rest) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => IoSlice::advance_slices(&mut rest, written),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_or_went_is_not_rewritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.mir");
        fs::write(&path, "edited").unwrap();
        let failure = rewrite_file(&path, b"old", "new").unwrap_err();
        assert!(failure.render("rmir", false).contains("it changed after it was read"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "edited");
        fs::remove_file(&path).unwrap();
        rewrite_file(&path, b"old", "new").unwrap_err();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn writes_through_links_and_keeps_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        symlink("real", &link).unwrap();
        write_file(&link, ["old"]).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        write_file(&link, ["n", "ew"]).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "new");
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn writes_to_devices_in_place() {
        write_file(Path::new("/dev/null"), ["text"]).unwrap();
        let failure = write_file(Path::new("/dev/full"), ["text"]).unwrap_err();
        assert!(failure.render("rllc", false).starts_with("rllc: error: cannot write /dev/full"));
    }
}
