//! Reading inputs, where `-` names a standard stream.

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::str::Utf8Error;

use rllc_mir::{Diagnostic, Source, Span};

use crate::Streams;
use crate::support::failure::Failure;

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
}
