//! Reading inputs and writing outputs, where `-` names a standard stream.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::str::Utf8Error;

use rllc_mir::{Diagnostic, Source, Span};

use crate::Streams;
use crate::failure::Failure;

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";
/// What messages call standard input.
pub(crate) const STANDARD_INPUT: &str = "<stdin>";

/// Whether a path names standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a file, or standard input for `-`.
pub(crate) fn read_source(path: &Path, streams: &mut Streams) -> Result<Source, Failure> {
    let (name, bytes) = read_input(path, streams)?;
    decode(name, bytes)
}

/// The name and the bytes of a file, or of standard input for `-`.
pub(crate) fn read_input(path: &Path, streams: &mut Streams) -> Result<(String, Vec<u8>), Failure> {
    if !is_standard(path) {
        return Ok((path.display().to_string(), read_bytes(path)?));
    }
    let mut bytes = Vec::new();
    match streams.stdin.read_to_end(&mut bytes) {
        Ok(_) => Ok((STANDARD_INPUT.to_owned(), bytes)),
        Err(error) => Err(Failure::Message(format!("cannot read standard input: {error}"))),
    }
}

/// Reads a file as UTF-8 text without a byte-order mark.
pub(crate) fn read_file(path: &Path) -> Result<Source, Failure> {
    decode(path.display().to_string(), read_bytes(path)?)
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::Message(format!("cannot read {}: {error}", path.display())))
}

pub(crate) fn decode(name: String, bytes: impl Into<Cow<'static, [u8]>>) -> Result<Source, Failure> {
    let mut bytes = bytes.into();
    if i32::try_from(bytes.len()).is_err() {
        return Err(Failure::Message(format!("{name} is larger than 2 GiB")));
    }
    if bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) {
        bytes.to_mut().drain(..BYTE_ORDER_MARK.len());
    }
    let refuse = |bytes: &[u8], error: Utf8Error| {
        let at = error.valid_up_to() as u32;
        let diagnostic = Diagnostic::error(Span { start: at, end: at }, "the input is not UTF-8 text")
            .with_help("save it as UTF-8; bitcode and object files are not MIR");
        Failure::located(&Source::new(&name, String::from_utf8_lossy(bytes)), &[diagnostic])
    };
    let text = match bytes {
        Cow::Borrowed(bytes) => str::from_utf8(bytes).map_err(|error| refuse(bytes, error))?.into(),
        Cow::Owned(bytes) => {
            String::from_utf8(bytes).map_err(|error| refuse(error.as_bytes(), error.utf8_error()))?.into()
        }
    };
    Ok(Source::without_copy(name, text))
}

/// Writes the parts, in order, to a file, or to standard output for `-`.
pub(crate) fn write_output<P: AsRef<[u8]>>(
    path: &Path,
    parts: impl IntoIterator<Item = P>,
    streams: &mut Streams,
) -> Result<(), Failure> {
    let standard = is_standard(path) || path == Path::new("/dev/stdout");
    if standard { Ok(write_parts(streams.stdout, parts)?) } else { write_file(path, parts) }
}

/// Writes the parts, in order, as a file. Whatever goes wrong, an existing file is either whole and
/// new, or untouched.
pub(crate) fn write_file<P: AsRef<[u8]>>(
    path: &Path,
    parts: impl IntoIterator<Item = P>,
) -> Result<(), Failure> {
    replace(path, parts).map_err(|error| match error.kind() {
        std::io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Message(format!("cannot write {}: {error}", path.display())),
    })
}

fn replace<P: AsRef<[u8]>>(path: &Path, parts: impl IntoIterator<Item = P>) -> std::io::Result<()> {
    // Opening without truncation refuses a read-only file, which a rename would replace.
    let permissions = match File::options().write(true).open(path) {
        Ok(file) => match file.metadata()? {
            metadata if metadata.is_file() => Some(metadata.permissions()),
            _ => return write_parts(&mut BufWriter::new(file), parts),
        },
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = behind_links(path);
    let folder = path.parent().unwrap_or(Path::new(""));
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    write_parts(&mut BufWriter::with_capacity(1 << 16, draft.as_file()), parts)?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}

/// The file that a chain of symbolic links ends at, which need not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(64).last().unwrap_or_default()
}

fn write_parts<P: AsRef<[u8]>>(
    out: &mut dyn Write,
    parts: impl IntoIterator<Item = P>,
) -> std::io::Result<()> {
    parts.into_iter().try_for_each(|part| out.write_all(part.as_ref()))?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_a_byte_order_mark() {
        assert_eq!(decode("a".into(), "\u{feff}name: f".as_bytes()).unwrap().text(), "name: f");
    }

    #[test]
    fn places_the_first_byte_that_is_not_text() {
        let failure = decode("a.bc".into(), b"ok\nBC\xc0\xde".to_vec()).unwrap_err();
        assert!(failure.render("rllc", false).starts_with("a.bc:2:3: error: the input is not UTF-8 text"));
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
