//! POSIX extended regular expressions, which CHECK lines use, respelled for `regex-automata`.
//!
//! LLC-QUIRK: FileCheck's dialect differs from that of the crates.
//! Here `\d` is the letter d, a backslash in brackets is itself, and
//! `[^a]` stops at a line's end.

use std::fmt::Write;

/// The same expression in the syntax of the `regex` crates, for matching bytes.
pub(super) fn translate(posix: &str) -> Result<String, String> {
    let mut out = String::new();
    let mut rest = posix.as_bytes();
    let (mut repeatable, mut previous) = (false, b'(');
    while let Some((&byte, tail)) = rest.split_first() {
        rest = tail;
        let is_bound = byte == b'{' && rest.first().is_some_and(u8::is_ascii_digit);
        let is_repeat = is_bound || matches!(byte, b'*' | b'+' | b'?');
        if is_repeat && !repeatable {
            return Err(format!("`{}` has nothing to repeat", byte as char));
        }
        if matches!((previous, byte), (b'(' | b'|', b'|') | (b'|', b')')) || (byte == b'|' && rest.is_empty())
        {
            return Err("an alternative is empty".to_owned());
        }
        match byte {
            _ if is_bound => {
                let end = memchr::memchr(b'}', rest).ok_or("a `{` is not closed")?;
                let _ = write!(out, "{{{}", String::from_utf8_lossy(&rest[..=end]));
                rest = &rest[end + 1..];
            }
            b'(' => out.push_str("(?:"),
            b')' | b'|' | b'*' | b'+' | b'?' | b'.' | b'^' | b'$' => out.push(byte as char),
            b'[' => rest = bracket(rest, &mut out)?,
            b'\\' => {
                let (&escaped, tail) = rest.split_first().ok_or("it ends in a backslash")?;
                if matches!(escaped, b'1'..=b'9') {
                    return Err("refer back with a variable: `[[X:…]]`, then `[[X]]`".to_owned());
                }
                push_byte(&mut out, escaped);
                rest = tail;
            }
            _ => push_byte(&mut out, byte),
        }
        repeatable = !is_repeat && !matches!(byte, b'(' | b'|' | b'^');
        previous = byte;
    }
    Ok(out)
}

/// An expression that matches exactly these bytes.
pub(super) fn escape(text: &[u8]) -> String {
    let mut out = String::new();
    for &byte in text.iter() {
        push_byte(&mut out, byte);
    }
    out
}

fn push_byte(out: &mut String, byte: u8) {
    let _ = write!(out, "\\x{byte:02x}");
}

/// Translates a bracket expression, from after its `[`, and returns what follows it.
fn bracket<'t>(mut rest: &'t [u8], out: &mut String) -> Result<&'t [u8], String> {
    for (posix, boundary) in [(b"[:<:]]", r"\b{start}"), (b"[:>:]]", r"\b{end}")] {
        if let Some(tail) = rest.strip_prefix(posix) {
            out.push_str(boundary);
            return Ok(tail);
        }
    }
    out.push('[');
    if let Some(tail) = rest.strip_prefix(b"^") {
        out.push_str("^\\n");
        rest = tail;
    }
    let length = rest.len();
    loop {
        rest = match rest {
            [] => return Err("a `[` is not closed".to_owned()),
            [b']', tail @ ..] if rest.len() < length => {
                out.push(']');
                return Ok(tail);
            }
            [b'[', b':', ..] => {
                let end = memchr::memmem::find(rest, b":]").ok_or("a `[:` is not closed")? + 2;
                out.push_str(&String::from_utf8_lossy(&rest[..end]));
                &rest[end..]
            }
            [low, b'-', high, tail @ ..] if *high != b']' => {
                let _ = write!(out, "\\x{low:02x}-\\x{high:02x}");
                tail
            }
            [byte, tail @ ..] => {
                push_byte(out, *byte);
                tail
            }
        };
    }
}
