//! Building a [`Listing`], a field at a time.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use rllc_mir::syntax::{Entity, Reference, canonical_name, canonical_string, references};
use rllc_mir::text::grammar::lexemes::quoted;

use rllc_mir::{RegFlags, Source, Span};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::Ignored;
use super::listing::{Field, Id, Kind, Line, Listing, Mention, Name, widened};
use crate::rmir::diff::registers::{Webs, Word};
use crate::rmir::diff::report::Aspect;

/// These bytes are not UTF-8, so no text can be mistaken for them.
const HOLE: u8 = 0xff;
const SHARED_METADATA: u8 = 0xfe;
pub(super) const WEB: u8 = 0xfd;

/// For each metadata node of a file's IR, a number that the corresponding node of the other file has too.
pub(crate) type MetadataIds = FxHashMap<u64, usize>;

/// A line's text, twice, with equal offsets. They differ in a CHECK line, whose patterns are masked as
/// MIR: structure comes from `masked`, and content from `written`.
#[derive(Clone, Copy)]
pub(super) struct Text<'m, 'w> {
    pub(super) masked: &'m str,
    pub(super) written: &'w str,
}

impl<'t> Text<'t, 't> {
    pub(super) fn plain(text: &'t str) -> Self {
        Self { masked: text, written: text }
    }
}

impl<'w> Text<'_, 'w> {
    /// Whether it is a CHECK line, where the spelling of a string decides what matches.
    pub(super) fn is_pattern(&self) -> bool {
        !std::ptr::eq(self.masked, self.written)
    }

    /// The slice of `written` at the same offsets as a slice of `masked`.
    pub(super) fn of(&self, part: &str) -> &'w str {
        self.written.get(self.span(part)).unwrap_or_default()
    }

    pub(super) fn span(&self, part: &str) -> Range<usize> {
        Span::within(self.masked, part).range()
    }
}

/// Which references in a piece of text may be renumbered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holes {
    /// Registers, blocks and whatever is declared.
    All,
    /// As `All`, in text where `%x` is an IR type or value.
    NoRegisters,
    /// FileCheck variables alone.
    Variables,
}

pub(super) struct Writer<'a, 'o> {
    pub(super) listing: Listing<'a>,
    pub(super) ignored: Ignored,
    pub(super) metadata: Option<&'o MetadataIds>,
    /// Without these, physical registers are text.
    pub(super) webs: Option<&'o Webs>,
    /// A hash of the open field's physical registers.
    registers: u64,
    /// The FileCheck variables that the listing defines. Others keep their names.
    pub(super) variables: FxHashSet<&'a str>,
    /// Where the open line's fields, and the open field's form and mentions, start.
    first_field: usize,
    form_start: usize,
    first_mention: usize,
}

impl<'a, 'o> Writer<'a, 'o> {
    pub(super) fn new(source: &'a Source, ignored: Ignored) -> Self {
        let (listing, variables) = (Listing::empty(source), FxHashSet::default());
        Self {
            listing,
            ignored,
            metadata: None,
            webs: None,
            registers: 0,
            variables,
            first_field: 0,
            form_start: 0,
            first_mention: 0,
        }
    }

    /// The index of a name, which from now on may be renumbered.
    pub(super) fn declare(&mut self, entity: Entity, id: &str) -> usize {
        let Listing { names, name_indexes, .. } = &mut self.listing;
        *name_indexes.entry((entity, Id::new(id))).or_insert_with_key(|(_, id)| {
            names.push(Name {
                entity,
                id: id.clone(),
                class_and_type: [None, None],
                def_count: 0,
                def: 0,
                web: None,
            });
            names.len() - 1
        })
    }

    pub(super) fn mention(&mut self, name: usize, is_def: bool) {
        self.listing.forms.extend([HOLE, self.listing.names[name].entity as u8]);
        self.listing.mentions.push(Mention { name, is_def });
    }

    pub(super) fn exactly(&mut self, bytes: impl AsRef<[u8]>) {
        self.listing.forms.extend_from_slice(bytes.as_ref());
    }

    /// Adds a web to the open field. `written` is the name of its register.
    pub(super) fn mention_web(&mut self, webs: &Webs, number: usize, written: &'a str, is_def: bool) {
        let (name, web) = (self.declare(Entity::VirtReg, &format!("${number}")), webs.web(number));
        self.listing.names[name].web = Some((web, written));
        self.note_register(web.root);
        self.mention(name, is_def);
    }

    /// A change of this is only one of registers.
    pub(super) fn note_register(&mut self, register: impl Hash) {
        self.registers = FxBuildHasher.hash_one((self.registers, register));
    }

    /// The registers that are followed in a text, if that is a slice of the source.
    fn words_in(&self, webs: &'o Webs, written: &str) -> &'o [Word] {
        let source = self.listing.source.text();
        if !source.as_bytes().as_ptr_range().contains(&written.as_ptr()) {
            return &[];
        }
        let Span { start, end } = Span::within(source, written);
        webs.words_within(start..end)
    }

    /// Adds a slice of a line to the open field, with holes for references and webs, and with even spacing.
    pub(super) fn spell(&mut self, text: Text<'_, '_>, part: &str, holes: Holes) {
        let (written, mut done) = (text.of(part), 0);
        let Some(webs) = self.webs else { return self.spell_references(text, part, holes) };
        for word in self.words_in(webs, written) {
            let start = (word.span.start - self.offset(written)) as usize;
            self.spell_references(text, &part[done..start], holes);
            self.exactly([WEB]);
            self.exactly(word.shape.map(u32::to_le_bytes).as_flattened());
            let name = &self.listing.source.text()[widened(&word.span)];
            for &number in &word.webs {
                self.mention_web(webs, number, name, word.is_def);
            }
            done = start + name.len();
        }
        self.spell_references(text, &part[done..], holes);
    }

    fn spell_references(&mut self, text: Text<'_, '_>, part: &str, holes: Holes) {
        let mut done = 0;
        for reference in references(part) {
            let span = Span::within(part, reference.text).range();
            self.evenly_spaced(text, &part[done..span.start]);
            self.reference(text, reference, holes, false);
            done = span.end;
        }
        self.evenly_spaced(text, &part[done..]);
    }

    /// Adds a reference to the open field. Returns its name, if it may be renumbered.
    pub(super) fn reference(
        &mut self,
        text: Text<'_, '_>,
        Reference { entity, id, text: masked }: Reference<'_>,
        holes: Holes,
        is_def: bool,
    ) -> Option<usize> {
        let written = text.of(masked);
        let mut rest = "";
        let name = match (entity, holes) {
            _ if written.starts_with("[[") => {
                let end = written.find([':', ']']).unwrap_or(written.len());
                rest = &written[end..];
                self.variables.contains(&written[2..end]).then(|| self.declare(entity, &written[..end]))
            }
            (_, Holes::Variables) | (Entity::VirtReg, Holes::NoRegisters) => None,
            _ if written != masked => None,
            (Entity::VirtReg | Entity::Block, _) => Some(self.declare(entity, id)),
            (Entity::IrValue | Entity::IrBlock | Entity::Global, _) => None,
            _ => self.listing.name_indexes.get(&(entity, Id::new(id))).copied(),
        };
        let shared = || self.metadata.filter(|_| entity == Entity::Metadata)?.get(&id.parse().ok()?).copied();
        if let Some(name) = name {
            self.mention(name, is_def);
            self.exactly(rest);
        } else if let Some(number) = shared() {
            self.exactly([SHARED_METADATA]);
            self.exactly(number.to_le_bytes());
            self.exactly([SHARED_METADATA]);
        } else if !text.is_pattern() && id.starts_with('"') {
            self.exactly(entity.prefix());
            self.exactly(canonical_name(id));
        } else {
            self.exactly(written);
        }
        name
    }

    /// Outside strings, drops `/* */` comments, and blanks but for one between words.
    fn evenly_spaced(&mut self, text: Text<'_, '_>, part: &str) {
        let is_separator = |byte: u8| b" ,()[]{}<>=:".contains(&byte);
        let (forms, written) = (&mut self.listing.forms, text.of(part).as_bytes());
        let (mut in_string, mut comment_end, mut comments_close) = (false, 0, true);
        let mut respelled_end = 0;
        for (at, (byte, &as_written)) in part.bytes().zip(written).enumerate() {
            if at < respelled_end {
                continue;
            }
            if comments_close && !in_string && at >= comment_end && part.as_bytes()[at..].starts_with(b"/*") {
                let length = part[at + 2..].find("*/");
                (comment_end, comments_close) = length.map_or((0, false), |length| (at + length + 4, true));
            }
            let last = forms[self.form_start..].last().copied();
            if !in_string && (at < comment_end || byte.is_ascii_whitespace()) {
                if last.is_some_and(|last| !is_separator(last)) {
                    forms.push(b' ');
                }
                continue;
            }
            if !in_string && last == Some(b' ') && is_separator(byte) {
                forms.pop();
            }
            if !in_string
                && byte == b'"'
                && let Ok((_, string)) = quoted(&part[at..])
                && !text.is_pattern()
            {
                let is_name = part[..at].ends_with('&') || part[..at].ends_with("<mcsymbol ");
                forms.extend(if is_name { canonical_name(string) } else { canonical_string(string) }.bytes());
                respelled_end = at + string.len();
                continue;
            }
            in_string ^= byte == b'"';
            forms.push(as_written);
        }
    }

    /// Closes the open field, which stands at `span` in its line.
    pub(super) fn end_field(&mut self, span: Range<usize>, aspect: Aspect, flags: RegFlags) {
        let (listing, registers) = (&mut self.listing, std::mem::take(&mut self.registers));
        if self.ignored.covers(aspect) {
            listing.forms.truncate(self.form_start);
            listing.mentions.truncate(self.first_mention);
            return;
        }
        listing.fields.push(Field {
            aspect,
            flags: if self.ignored.flags { RegFlags::empty() } else { flags },
            registers,
            span: narrowed(span),
            form: narrowed(self.form_start..listing.forms.len()),
            mentions: narrowed(self.first_mention..listing.mentions.len()),
        });
        (self.form_start, self.first_mention) = (listing.forms.len(), listing.mentions.len());
    }

    /// A whole field from one slice of a line.
    pub(super) fn field(&mut self, text: Text<'_, '_>, part: &str, holes: Holes, aspect: Aspect) {
        self.spell(text, part, holes);
        self.end_field(text.span(part), aspect, RegFlags::empty());
    }

    /// Puts the open line's last `count` fields in a fixed order, because theirs means nothing.
    pub(super) fn sort_last_fields(&mut self, count: usize) {
        let Listing { fields, forms, .. } = &mut self.listing;
        let start = fields.len().saturating_sub(count).max(self.first_field);
        fields[start..].sort_by_key(|field| &forms[widened(&field.form)]);
    }

    /// Closes the open line. `head` is its opcode or key. Header lines come before all others.
    pub(super) fn end_line(
        &mut self,
        (kind, aspect): (Kind, Aspect),
        head: &str,
        text: impl Into<Cow<'a, str>>,
        offset: u32,
    ) -> Option<&mut Line<'a>> {
        let listing = &mut self.listing;
        if self.ignored.covers(aspect) {
            listing.fields.truncate(self.first_field);
            return None;
        }
        let index = listing.lines.len();
        match kind {
            Kind::Header => listing.blocks = vec![0..index + 1, index + 1..index + 1],
            Kind::Label => listing.blocks.push(index..index + 1),
            _ => listing.blocks.last_mut()?.end = index + 1,
        }
        let (mut shape, mut operands) = (FxHasher::default(), FxHasher::default());
        kind.hash(&mut shape);
        for field in listing.fields[self.first_field..].iter().filter(|field| field.aspect == Aspect::Code) {
            let form = &listing.forms[widened(&field.form)];
            form.hash(&mut shape);
            if form != head.as_bytes() {
                form.hash(&mut operands);
            }
            for mention in listing.mentions[widened(&field.mentions)].iter().filter(|mention| mention.is_def)
            {
                let name = &mut listing.names[mention.name];
                (name.def_count, name.def) = (name.def_count + 1, index);
            }
        }
        listing.lines.push(Line {
            kind,
            aspect,
            text: text.into(),
            offset,
            block: if kind == Kind::Header { super::HEADER } else { listing.blocks.len() - 1 },
            is_default: false,
            shape: shape.finish(),
            head: FxBuildHasher.hash_one((kind, head)),
            operands: operands.finish(),
            fields: narrowed(self.first_field..listing.fields.len()),
        });
        self.first_field = listing.fields.len();
        listing.lines.last_mut()
    }

    /// Where a slice of the source starts.
    pub(super) fn offset(&self, text: &str) -> u32 {
        Span::within(self.listing.source.text(), text).start
    }
}

fn narrowed(range: Range<usize>) -> Range<u32> {
    range.start as u32..range.end as u32
}
