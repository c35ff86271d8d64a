//! A header as lines without order: one for each value, and one for each row of a list.

use std::borrow::Cow;

use rllc_mir::syntax::{Entity, HeaderDefaults, references};
use rllc_mir::text::yaml::{Node, Value};
use rllc_mir::{RegFlags, Span};

use super::listing::Kind;
use super::writer::{Holes, Text, Writer};

use crate::rmir::diff::report::Aspect;

/// The lists in which the order of rows means nothing, and what the rows declare.
const TABLES: [(&str, Option<Entity>); 11] = [
    ("registers", Some(Entity::VirtReg)),
    ("stack", Some(Entity::Stack)),
    ("fixedStack", Some(Entity::FixedStack)),
    ("constants", Some(Entity::Constant)),
    ("jumpTable.entries", Some(Entity::JumpTable)),
    ("machineMetadataNodes", Some(Entity::Metadata)),
    ("liveins", None),
    ("callSites", None),
    ("calledGlobals", None),
    ("debugValueSubstitutions", None),
    ("entry_values", None),
];

/// A value that is not a mapping, with the keys that lead to it.
struct Leaf<'n, 'a> {
    path: String,
    parent: &'n str,
    key: &'n str,
    offset: u32,
    node: &'n Node<'a>,
}

impl<'n, 'a> Leaf<'n, 'a> {
    /// What its rows declare, and the rows, if it is one of the [`TABLES`].
    fn table(&self) -> Option<(Option<Entity>, &'n [Node<'a>])> {
        let (_, entity) = TABLES.iter().find(|(path, _)| *path == self.path)?;
        if let Value::List(rows) = &self.node.value { Some((*entity, rows)) } else { None }
    }
}

impl<'a> Writer<'a, '_> {
    pub(super) fn header(&mut self, header: &Node<'a>, defaults: &HeaderDefaults) {
        let leaves = leaves(header);
        for (entity, rows) in leaves.iter().filter_map(Leaf::table) {
            for (entity, id) in rows.iter().filter_map(|row| entity.zip(declared_id(row))) {
                self.declare(entity, id);
            }
        }
        for leaf in &leaves {
            if let Value::Registers(rows) = &leaf.node.value {
                for row in rows {
                    let hint =
                        Some(("preferred-register", quoted(row.hint))).filter(|_| !row.hint.is_empty());
                    let fields = hint.into_iter().collect();
                    self.register_row(
                        leaf,
                        (row.id, Some(Cow::Borrowed(row.class))),
                        fields,
                        self.offset(row.id),
                    );
                }
            } else if let Some((entity, rows)) = leaf.table() {
                for row in rows.iter() {
                    self.table_row(leaf, entity, row, defaults);
                }
            } else {
                let text = format!("{}: {}", leaf.path, shown(leaf.node));
                self.value(&text, &text[leaf.path.len()..], leaf.key);
                self.exactly(&leaf.path);
                self.end_field(leaf.path.len() + 2..text.len(), Aspect::Code, RegFlags::empty());
                if let Some(line) =
                    self.end_line((Kind::Header, aspect_of(leaf.key)), &leaf.path, text, leaf.offset)
                {
                    line.is_default = is_default(defaults, leaf.parent, leaf.key, leaf.node);
                }
            }
        }
    }

    fn table_row(
        &mut self,
        leaf: &Leaf<'_, 'a>,
        entity: Option<Entity>,
        row: &Node<'a>,
        defaults: &HeaderDefaults,
    ) {
        let Value::Map(entries) = &row.value else {
            let text = format!("{}: {}", leaf.path, shown(row));
            if let Some((entity, id)) = entity.zip(declared_id(row)) {
                let name = self.declare(entity, id);
                self.mention(name, true);
            }
            self.value(&text, &text, leaf.key);
            self.end_field(0..text.len(), Aspect::Code, RegFlags::empty());
            self.end_line((Kind::Header, aspect_of(leaf.key)), &leaf.path, text, row.span.start);
            return;
        };
        let id = entity.zip(declared_id(row));
        let (mut class, mut fields) = (None, Vec::new());
        for (key, value) in entries {
            match (scalar(key), &value.value, id) {
                ("id", _, Some(_)) => {}
                ("class", Value::Scalar(name), Some((Entity::VirtReg, _))) => class = Some(name.clone()),
                (key, ..) if is_default(defaults, leaf.key, key, value) => {}
                (key, ..) => fields.push((key, shown(value))),
            }
        }
        match id {
            Some((Entity::VirtReg, id)) => self.register_row(leaf, (id, class), fields, row.span.start),
            _ => self.row(leaf, id, &fields, row.span.start),
        }
    }

    /// A class is compared where its register is defined, so a row that gives no more is left out.
    fn register_row(
        &mut self,
        leaf: &Leaf<'_, 'a>,
        (id, class): (&str, Option<Cow<'a, str>>),
        fields: Vec<(&str, String)>,
        offset: u32,
    ) {
        let name = self.declare(Entity::VirtReg, id);
        self.listing.names[name].class_and_type[0] = class;
        if !fields.is_empty() {
            self.row(leaf, Some((Entity::VirtReg, id)), &fields, offset);
        }
    }

    fn row(
        &mut self,
        leaf: &Leaf<'_, 'a>,
        id: Option<(Entity, &str)>,
        fields: &[(&str, String)],
        offset: u32,
    ) {
        let mut text = format!("{}: {{", leaf.path);
        self.exactly(&text);
        if let Some((entity, id)) = id {
            let name = self.declare(entity, id);
            self.mention(name, entity != Entity::VirtReg);
            text += &format!(" id: {id},");
        }
        self.end_field(0..text.trim_end_matches(',').len(), Aspect::Code, RegFlags::empty());
        let count_before = self.listing.fields.len();
        for (key, value) in fields {
            let start = text.len() + 1;
            text += &format!(" {key}: {value},");
            self.exactly([key, ":"].concat());
            if *key == "bb" {
                let block = self.declare(Entity::Block, value);
                self.mention(block, false);
            } else if *key == "callee-saved-register"
                && let Some(webs) = self.webs
                && let Some((name, number)) = webs.on_entry(value.trim_matches(['\'', '$']))
            {
                self.mention_web(webs, number, name, false);
            } else {
                self.value(value, value, key);
            }
            let aspect = if aspect_of(key) == Aspect::Debug { Aspect::Debug } else { Aspect::Code };
            self.end_field(start..text.len() - 1, aspect, RegFlags::empty());
        }
        self.sort_last_fields(self.listing.fields.len() - count_before);
        let text = format!("{} }}", text.trim_end_matches(','));
        self.end_line((Kind::Header, aspect_of(leaf.key)), &leaf.path, text, offset);
    }

    /// Adds a slice of `text` to the open field, blanks and all.
    fn value(&mut self, text: &str, value: &str, key: &str) {
        let holes = match key {
            "name" | "value" => Holes::Variables,
            "machineMetadataNodes" => Holes::NoRegisters,
            _ => Holes::All,
        };
        let mut done = 0;
        for reference in references(value) {
            let span = Span::within(value, reference.text).range();
            self.exactly(&value[done..span.start]);
            self.reference(Text::plain(text), reference, holes, false);
            done = span.end;
        }
        self.exactly(&value[done..]);
    }
}

fn leaves<'n, 'a>(header: &'n Node<'a>) -> Vec<Leaf<'n, 'a>> {
    let mut pending = vec![Leaf { path: String::new(), parent: "", key: "", offset: 0, node: header }];
    let mut leaves = Vec::new();
    while let Some(leaf) = pending.pop() {
        let Value::Map(entries) = &leaf.node.value else {
            leaves.push(leaf);
            continue;
        };
        pending.extend(entries.iter().rev().map(|(key_node, node)| {
            let key = scalar(key_node);
            let path = if leaf.path.is_empty() { key.to_owned() } else { format!("{}.{key}", leaf.path) };
            Leaf { path, parent: leaf.key, key, offset: key_node.span.start, node }
        }));
    }
    leaves
}

fn scalar<'n>(node: &'n Node<'_>) -> &'n str {
    if let Value::Scalar(text) = &node.value { text } else { "" }
}

/// The `id` of a row, or the number that a metadata node starts with.
fn declared_id<'n>(row: &'n Node<'_>) -> Option<&'n str> {
    match &row.value {
        Value::Map(entries) => entries.iter().find(|(key, _)| scalar(key) == "id").map(|(_, id)| scalar(id)),
        _ => references(scalar(row)).next().map(|reference| reference.id),
    }
}

fn is_default(defaults: &HeaderDefaults, parent: &str, key: &str, node: &Node<'_>) -> bool {
    let is_simple = match &node.value {
        Value::Scalar(_) => true,
        Value::List(items) => items.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        Value::Registers(rows) => rows.is_empty(),
    };
    is_simple && defaults.is_default(parent, key, scalar(node))
}

fn aspect_of(key: &str) -> Aspect {
    let is_debug =
        key.starts_with("debug") || matches!(key, "tracksDebugUserValues" | "entry_values" | "callSites");
    if is_debug { Aspect::Debug } else { Aspect::Header }
}

/// A value on one line. The YAML readers bound its depth.
fn shown(node: &Node<'_>) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match &node.value {
        Value::Scalar(text) => quoted(text),
        Value::List(items) if items.is_empty() => "[]".to_owned(),
        Value::List(items) => format!("[ {} ]", joined(items.iter().map(shown).collect())),
        Value::Map(entries) => {
            let fields = entries.iter().map(|(key, value)| format!("{}: {}", shown(key), shown(value)));
            format!("{{ {} }}", joined(fields.collect()))
        }
        Value::Registers(rows) => format!("{rows:?}"),
    }
}

fn quoted(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', "''")) }
}
