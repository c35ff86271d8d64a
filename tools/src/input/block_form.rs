//! The commands that work on lines need each function as a block mapping with a literal `body: |`. YAML has
//! other ways to write the same, such as a quoted or folded body, or a whole function in braces.

use rllc_mir::syntax::{Body, Edits, StatementKind, entries, flow_tokens};
use rllc_mir::text::documents::{Document, FunctionText, documents, has_content, indentation};
use rllc_mir::text::yaml::{Node, Value, read_old_header};
use rllc_mir::{Diagnostic, Source};

use crate::input::language::Language;
use crate::support::failure::Failure;

/// The file with every function in block form. The rest of its text stays as it is, and so do its comments.
pub(crate) fn with_literal_bodies(source: Source) -> Result<Source, Failure> {
    Language::Mir.require(&source)?;
    Ok(rewritten(&source)?.unwrap_or(source))
}

/// As [`with_literal_bodies`] for any text, but nothing if the file is in that form already.
pub(crate) fn rewritten(source: &Source) -> Result<Option<Source>, Failure> {
    let mut edits = Edits::new(source.text());
    for document in documents(source.text()) {
        let Document::Function(whole) = document else { continue };
        let text = FunctionText::new(whole);
        if !text.key.is_empty() {
            continue;
        }
        // A header that is not YAML is reported by whoever reads it.
        let Ok(header) = read_old_header(source.text(), &text) else { continue };
        let Value::Map(fields) = &header.value else { continue };
        let body = header.entry("body").map(checked_body).transpose();
        let body = body.map_err(|error| Failure::located(source, &[error]))?.filter(|body| !body.is_empty());
        let written = entries(whole);
        let is_block_mapping = written.len() == fields.len()
            && written
                .iter()
                .zip(fields)
                .all(|(entry, (key, _))| key.text().is_ok_and(|key| key == entry.key));
        if is_block_mapping {
            if let Some((body, entry)) = body.zip(written.iter().find(|entry| entry.key == "body")) {
                let margin = &whole[..indentation(whole)];
                edits.replace(entry.text, comments(entry.value) + &literal_body(body, margin));
            }
        } else if header.entry("name").is_some() {
            // The document may start on the line of its `---`.
            let mut block = format!("\n{}", comments(whole));
            for (key, value) in fields.iter().filter(|(key, _)| key.text().ok() != Some("body")) {
                block += &format!("{}: {}\n", flow(key), flow(value));
            }
            if let Some(body) = body {
                block += &literal_body(body, "");
            }
            edits.replace(whole, block);
        }
    }
    Ok((!edits.is_empty()).then(|| Source::new(source.name(), edits.apply())))
}

/// A fault must be found now, while the body still has its place in the user's file.
fn checked_body<'n>(node: &'n Node<'_>) -> Result<&'n str, Diagnostic> {
    let text = node.text()?;
    for statement in Body::parse(text).statements {
        if let StatementKind::Unparsed(error) = statement.kind {
            return Err(node.error(format!("expected {} in `{}`", error.expected, statement.text)));
        }
    }
    Ok(text.trim_ascii())
}

fn literal_body(body: &str, margin: &str) -> String {
    let mut text = format!("{margin}body: |\n");
    for line in body.lines() {
        text.extend(if has_content(line) { [margin, "  ", line, "\n"] } else { ["", "", line, "\n"] });
    }
    text
}

fn comments(yaml: &str) -> String {
    flow_tokens(yaml).filter(|token| token.starts_with('#')).flat_map(|comment| [comment, "\n"]).collect()
}

/// A value on one line. The YAML readers bound its depth.
fn flow(node: &Node<'_>) -> String {
    match &node.value {
        Value::Scalar(text) => {
            let is_word = text.starts_with(char::is_alphanumeric)
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            // YAML reads a JSON string.
            if is_word { text.to_string() } else { serde_json::Value::from(&**text).to_string() }
        }
        Value::List(items) => format!("[ {} ]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Map(fields) => {
            let fields = fields.iter().map(|(key, value)| format!("{}: {}", flow(key), flow(value)));
            format!("{{ {} }}", Vec::from_iter(fields).join(", "))
        }
        Value::Registers(rows) => {
            let rows = rows.iter().map(|row| {
                format!("{{ id: {}, class: {}, preferred-register: '{}' }}", row.id, row.class, row.hint)
            });
            format!("[ {} ]", Vec::from_iter(rows).join(", "))
        }
    }
}
