//! Lines in the form in which they are compared.
//!
//! A line is a list of fields, such as operands. A field has a *form*: its text with even spacing and
//! with a hole for each thing that may be renumbered. What fills the holes are its *mentions*. Two
//! fields are equal if their forms are, and their mentions correspond.

use std::borrow::Cow;
use std::ops::Range;

use rllc_mir::syntax::Entity;
use rllc_mir::{RegFlags, Source};
use rustc_hash::FxHashMap;

use crate::rmir::diff::registers::Web;
use crate::rmir::diff::report::Aspect;

/// The block whose lines have no order: header values, or metadata nodes. The next block holds the
/// lines before the first label, and each later one starts with its label.
pub(crate) const HEADER: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Header,
    Label,
    Successors,
    LiveIns,
    /// An instruction, or other text that may be found moved.
    Instruction,
    /// Text that is only ever inserted, deleted or changed in place.
    Fixed,
}

pub(crate) struct Line<'a> {
    pub(crate) kind: Kind,
    pub(crate) aspect: Aspect,
    pub(crate) text: Cow<'a, str>,
    /// Its place in the source.
    pub(crate) offset: u32,
    pub(crate) block: usize,
    /// A header value that equals its default.
    pub(crate) is_default: bool,
    /// A hash of the fields' forms, without flags and debug info.
    pub(crate) shape: u64,
    /// A hash of what a changed line still has: its opcode or its key.
    pub(crate) head: u64,
    /// As `shape`, without the opcode.
    pub(crate) operands: u64,
    pub(super) fields: Range<u32>,
}

pub(crate) struct Field {
    pub(crate) aspect: Aspect,
    /// Those of a register's flags that are not part of its form.
    pub(crate) flags: RegFlags,
    /// A hash of the physical registers that its webs are in.
    pub(crate) registers: u64,
    pub(super) span: Range<u32>,
    pub(super) form: Range<u32>,
    pub(super) mentions: Range<u32>,
}

impl Field {
    /// Its bytes in the text of its line.
    pub(crate) fn span(&self) -> Range<usize> {
        widened(&self.span)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Mention {
    /// An index into [`Listing::names`].
    pub(crate) name: usize,
    pub(crate) is_def: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Number(u64),
    Word(String),
}

impl Id {
    pub(super) fn new(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Word(text.to_owned()), Self::Number)
    }
}

/// A register, block, stack object or the like.
pub(crate) struct Name<'a> {
    pub(crate) entity: Entity,
    pub(crate) id: Id,
    /// A register's class or bank, and its type. They may be written at any mention, or in the header.
    pub(crate) class_and_type: [Option<Cow<'a, str>>; 2],
    pub(crate) def_count: usize,
    /// The line of its last definition.
    pub(crate) def: usize,
    /// If it is a value in a physical register, its web and how that register is written.
    pub(crate) web: Option<(Web, &'a str)>,
}

impl Name<'_> {
    pub(crate) fn number(&self) -> Option<u64> {
        if let Id::Number(number) = self.id { Some(number) } else { None }
    }

    pub(crate) fn only_def(&self) -> Option<usize> {
        (self.def_count == 1).then_some(self.def)
    }
}

pub(crate) struct Listing<'a> {
    pub(crate) source: &'a Source,
    pub(crate) is_assembly: bool,
    pub(crate) lines: Vec<Line<'a>>,
    /// The lines of each block.
    pub(crate) blocks: Vec<Range<usize>>,
    pub(crate) names: Vec<Name<'a>>,
    pub(super) name_indexes: FxHashMap<(Entity, Id), usize>,
    pub(super) fields: Vec<Field>,
    pub(super) forms: Vec<u8>,
    pub(super) mentions: Vec<Mention>,
}

impl<'a> Listing<'a> {
    pub(crate) fn empty(source: &'a Source) -> Self {
        Self {
            source,
            is_assembly: false,
            lines: Vec::new(),
            blocks: vec![0..0, 0..0],
            names: Vec::new(),
            name_indexes: FxHashMap::default(),
            fields: Vec::new(),
            forms: Vec::new(),
            mentions: Vec::new(),
        }
    }

    pub(crate) fn fields(&self, line: usize) -> &[Field] {
        &self.fields[widened(&self.lines[line].fields)]
    }

    pub(crate) fn form(&self, field: &Field) -> &[u8] {
        &self.forms[widened(&field.form)]
    }

    pub(crate) fn mentions(&self, field: &Field) -> &[Mention] {
        &self.mentions[widened(&field.mentions)]
    }

    /// The mentions in the fields that a line's `shape` covers. Live-ins have no order that would pair theirs.
    pub(crate) fn shape_mentions(&self, line: usize) -> impl Iterator<Item = Mention> {
        let fields = if self.lines[line].kind == Kind::LiveIns { &[] } else { self.fields(line) };
        let code = fields.iter().filter(|field| field.aspect == Aspect::Code);
        code.flat_map(|field| self.mentions(field)).copied()
    }

    /// The name that is written like one of another listing.
    pub(crate) fn namesake(&self, other: &Name<'_>) -> Option<usize> {
        self.name_indexes.get(&(other.entity, other.id.clone())).copied()
    }

    pub(crate) fn labelled_blocks(&self) -> Range<usize> {
        HEADER + 2..self.blocks.len()
    }

    /// The name that a block's label defines.
    pub(crate) fn label(&self, block: usize) -> Option<usize> {
        let line = self.labelled_blocks().contains(&block).then(|| self.blocks[block].start)?;
        self.shape_mentions(line).next().map(|mention| mention.name)
    }

    /// `bb.N`, or in assembly the label, for a block that has one.
    pub(crate) fn block_name(&self, block: usize) -> Option<String> {
        match &self.names[self.label(block)?].id {
            Id::Word(word) if self.is_assembly => Some(word.clone()),
            Id::Number(number) if self.is_assembly => Some(number.to_string()),
            Id::Word(word) => Some(format!("bb.{word}")),
            Id::Number(number) => Some(format!("bb.{number}")),
        }
    }

    pub(crate) fn line_number(&self, line: usize) -> usize {
        self.source.line_column(self.lines[line].offset).0
    }
}

pub(super) fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
