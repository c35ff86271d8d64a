//! One spelling for the values that MIR lets people write in several ways, so that texts can be compared.

use crate::text::grammar::lexemes::is_identifier;
use crate::text::spelling;
use crate::text::yaml::{Node, Value, integer, truth};

/// Writes each integer and truth value below `key` as llc prints it. The YAML readers bound the depth.
pub fn respell_numbers(node: &mut Node<'_>, key: &str) {
    let is_text = matches!(key, "name" | "callee" | "class" | "value");
    let is_alignment = matches!(key, "alignment" | "maxKernArgAlign" | "dynLDSAlign");
    let canonical = match &node.value {
        Value::Scalar(text) if is_text || matches!(&**text, "0" | "true" | "false") => None,
        Value::Scalar(text) if text.starts_with('0') && is_alignment => {
            node.alignment().ok().map(|bytes| bytes.to_string())
        }
        Value::Scalar(text) if text.starts_with(['0', '-']) => integer(text).map(|value| value.to_string()),
        Value::Scalar(text) if text.starts_with(char::is_alphabetic) => {
            truth(text).map(|value| value.to_string())
        }
        _ => None,
    };
    match &mut node.value {
        Value::Scalar(text) => {
            if let Some(canonical) = canonical {
                *text = canonical.into();
            }
        }
        Value::List(items) => {
            for item in items {
                respell_numbers(item, key);
            }
        }
        Value::Map(entries) => {
            for (key, value) in entries {
                let key = if let Value::Scalar(key) = &key.value { key } else { "" };
                respell_numbers(value, key);
            }
        }
        Value::Registers(_) => {}
    }
}

/// A string in quotes, with each byte escaped as llc would.
pub fn canonical_string(string: &str) -> String {
    let name = spelling::name(string);
    if name.starts_with('"') { name.into_owned() } else { format!("\"{name}\"") }
}

/// A quoted name, without its quotes if it needs none.
pub fn canonical_name(string: &str) -> String {
    let string = canonical_string(string);
    let bare = &string[1..string.len() - 1];
    let is_bare = is_identifier(bare) && !bare.starts_with(|first: char| first.is_ascii_digit());
    if is_bare { bare.to_owned() } else { string }
}
