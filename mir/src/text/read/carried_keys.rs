//! Keeping the keys of a header that nothing has asked for, so that they print back in their places.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scope;
use crate::Diagnostic;
use crate::text::dialect::keys::CarriedKey;
use crate::text::dialect::{Change, listed};
use crate::text::yaml::{Node, Scalar, UnknownKey, Value};

/// The unknown keys of a header, by the path of their mapping. A key that must be a mistake becomes an error
/// of the scope.
pub fn collect(
    scope: &mut Scope<'_>,
    header: &Node<'_>,
    unknown: &[UnknownKey<'_, '_>],
) -> FxHashMap<String, Vec<CarriedKey>> {
    let unknown =
        unknown.iter().map(|entry| (std::ptr::from_ref(entry.key).addr(), &entry.known[..])).collect();
    let mut collector =
        Collector { scope, unknown, judged: FxHashSet::default(), carried: FxHashMap::default() };
    collector.visit(header, "", "");
    collector.carried
}

struct Collector<'c, 'a> {
    scope: &'c mut Scope<'a>,
    /// The address of each unknown key's node, and the keys that its mapping knows.
    unknown: FxHashMap<usize, &'c [&'static str]>,
    /// Each row of a list may repeat a key, which is judged once.
    judged: FxHashSet<(String, String)>,
    carried: FxHashMap<String, Vec<CarriedKey>>,
}

impl Collector<'_, '_> {
    /// The YAML readers bound the depth.
    fn visit(&mut self, node: &Node<'_>, parent: &str, path: &str) {
        if let Value::List(rows) = &node.value {
            for (position, row) in rows.iter().enumerate() {
                let number = self.row_number(parent, row).unwrap_or(position);
                self.visit(row, parent, &format!("{path}/{number}"));
            }
        }
        let Value::Map(entries) = &node.value else { return };
        let mut waiting: Vec<CarriedKey> = Vec::new();
        for (key, value) in entries {
            let name = key.text().unwrap_or_default();
            if let Some(&known) = self.unknown.get(&std::ptr::from_ref(key).addr()) {
                if self.judged.insert((parent.to_owned(), name.to_owned())) {
                    let outcome = self.judge(key, parent, known);
                    self.scope.record(outcome.map_err(Box::new));
                }
                let (inline, lines) = (self.inline(value), self.lines_below(key, value));
                waiting.push(CarriedKey { key: name.to_owned(), before: String::new(), inline, lines });
            } else {
                self.place(path, &mut waiting, name);
                self.visit(value, name, &format!("{path}/{name}"));
            }
        }
        self.place(path, &mut waiting, "");
    }

    fn place(&mut self, path: &str, waiting: &mut Vec<CarriedKey>, before: &str) {
        for key in waiting.drain(..) {
            self.carried
                .entry(path.to_owned())
                .or_default()
                .push(CarriedKey { before: before.to_owned(), ..key });
        }
    }

    /// The number under which a row prints, where reading has changed it.
    fn row_number(&self, list: &str, row: &Node<'_>) -> Option<usize> {
        let id = row.entry("id")?.int().ok()?;
        match list {
            "registers" => Some(self.scope.vregs.get(id)?.index()),
            "constants" => Some(self.scope.constants.get(id)? as usize),
            _ => None,
        }
    }

    fn judge(&mut self, key: &Node<'_>, parent: &str, known: &[&'static str]) -> Result<(), Diagnostic> {
        let name = key.text()?;
        // A line of the body that is indented too little reads as a key, such as `bb.0`.
        let is_word = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            && name != "successors";
        if !is_word {
            return Err(key.error(format!("unknown key `{name}`")).with_nearest(name, known));
        }
        if self.scope.facts.other_llvm().is_some() && self.scope.facts.accepts_key(parent, name) == Some(true)
        {
            return Ok(());
        }
        let listed = listed(|change| match change {
            Change::Key(under, key) if under == parent && !known.contains(&key) => Some(key),
            _ => None,
        });
        self.scope.in_scalar(key, |scope, name| scope.carry_word(name, "key", known.iter().copied(), listed))
    }

    fn text_before(&self, node: &Node<'_>) -> &str {
        self.scope.file.source().text().get(..node.span.start as usize).unwrap_or_default()
    }

    fn inline(&self, node: &Node<'_>) -> String {
        let bracketed = |open, items: Vec<String>, close| match items.is_empty() {
            true => format!("{open}{close}"),
            false => format!("{open} {} {close}", items.join(", ")),
        };
        match &node.value {
            Value::Scalar(text) => self.scalar(node, &self.scope.renumbered(text)),
            Value::List(items) => bracketed('[', items.iter().map(|item| self.inline(item)).collect(), ']'),
            Value::Map(entries) => {
                let entry =
                    |(key, value): &(Node, Node)| format!("{}: {}", self.inline(key), self.inline(value));
                bracketed('{', entries.iter().map(entry).collect(), '}')
            }
            // Only the known key `registers` has such rows.
            Value::Registers(_) => "[]".to_owned(),
        }
    }

    fn scalar(&self, node: &Node<'_>, text: &str) -> String {
        let is_plain = !self.text_before(node).ends_with(['\'', '"'])
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+./$~".contains(&byte));
        if is_plain && !matches!(text, "" | "-") {
            return text.to_owned();
        }
        let mut written = String::new();
        text.write(&mut written);
        if written.starts_with(['\'', '"']) { written } else { format!("'{written}'") }
    }

    /// The lines of a value that stands below its key, or none if it stands beside it.
    fn lines_below(&self, key: &Node<'_>, value: &Node<'_>) -> Vec<String> {
        let after_key = self.scope.file.source().text().get(key.span.end as usize..).unwrap_or_default();
        let is_beside = after_key.trim_start_matches(['\'', '"', ':', ' ', '\t']).starts_with(['[', '{']);
        if is_beside { Vec::new() } else { self.lines(value) }
    }

    fn lines(&self, node: &Node<'_>) -> Vec<String> {
        let mut lines = Vec::new();
        match &node.value {
            Value::Map(entries) => {
                for (key, value) in entries {
                    let below = self.lines_below(key, value);
                    let beside =
                        if below.is_empty() { format!(" {}", self.inline(value)) } else { String::new() };
                    lines.push(format!("{}:{beside}", self.inline(key)));
                    lines.extend(below.iter().map(|line| format!("  {line}")));
                }
            }
            Value::List(items) => {
                for item in items {
                    let is_block = matches!(&item.value, Value::Map(entries)
                        if entries.first().is_some_and(|(key, _)| self.text_before(key).trim_end().ends_with('-')));
                    let own = if is_block { self.lines(item) } else { vec![self.inline(item)] };
                    for (index, line) in own.iter().enumerate() {
                        lines.push(format!("{} {line}", if index == 0 { '-' } else { ' ' }));
                    }
                }
            }
            _ => {}
        }
        lines
    }
}
