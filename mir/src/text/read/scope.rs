//! The names that one function's text can refer to, like LLVM's `PerFunctionMIParsingState`.

use std::hash::Hash;
use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::{MAX_ERRORS, Read, or_span};
use crate::facts::TargetFacts;
use crate::text::grammar::lexemes::{self, Offset, TypeSyntax};
use crate::text::grammar::{Numbered, SyntaxError};
use crate::text::{MirFile, find_phys_reg, phys_reg_names, spelling, unknown_phys_reg};
use crate::{
    BlockId, Diagnostic, FrameIndex, IdMap, LowLevelType, MachineFunction, Name, PhysReg, Reg, RegConstraint,
    Span, VReg,
};

/// A map from the numbers that the text uses. Numbers that are small for the text's size index an array, and
/// the rest go to a hash map.
pub struct Numbers<T> {
    dense: Vec<Option<T>>,
    dense_limit: usize,
    sparse: FxHashMap<u32, T>,
}

impl<T: Copy> Numbers<T> {
    fn new(dense_limit: usize) -> Self {
        Self { dense: Vec::new(), dense_limit, sparse: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<T> {
        self.dense.get(number as usize).map_or_else(|| self.get_sparse(number), |found| *found)
    }

    #[inline(never)]
    fn get_sparse(&self, number: u32) -> Option<T> {
        self.sparse.get(&number).copied()
    }

    /// Returns what the number stood for before.
    #[inline]
    pub fn insert(&mut self, number: u32, value: T) -> Option<T> {
        let index = number as usize;
        if index >= self.dense_limit {
            return self.sparse.insert(number, value);
        }
        if index >= self.dense.len() {
            self.dense.resize((index + 1).next_power_of_two().min(self.dense_limit), None);
        }
        self.dense[index].replace(value)
    }
}

/// What the text has said of a virtual register so far.
#[derive(Clone, Copy, Default)]
pub struct Mention {
    pub first: Span,
    /// Whether a class, a bank or `_` has been given.
    pub constrained: bool,
}

/// The kinds of names that the embedded IR defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum IrKind {
    Value = 1,
    Block = 2,
    Global = 4,
    Metadata = 8,
    Location = 16,
}

pub struct Scope<'a> {
    pub file: &'a MirFile,
    /// The file's text.
    pub text: &'a str,
    pub facts: &'static TargetFacts,
    pub function: MachineFunction,
    pub errors: Vec<Diagnostic>,
    /// The places, in order, where an error is only the echo of one in the header.
    pub ignored: &'a [Span],
    /// Where errors in a header's scalar point, since its text may be a copy.
    pub scalar_span: Span,
    /// Whether the headers show a release before the reference.
    pub is_older_release: bool,
    pub vregs: Numbers<VReg>,
    named_vregs: FxHashMap<Name, VReg>,
    pub mentions: Vec<Mention>,
    pub blocks: Numbers<BlockId>,
    pub stack: Numbers<FrameIndex>,
    pub fixed_stack: Numbers<FrameIndex>,
    pub constants: Numbers<u32>,
    pub jump_tables: Numbers<u32>,
    pub machine_metadata: Numbers<()>,
    /// Room for the text of one operand.
    pub scratch: String,
    /// A bit of [`IrKind`] for each kind that a name has been found to be.
    checked: IdMap<Name, u8>,
}

impl<'a> Scope<'a> {
    pub fn new(file: &'a MirFile, function: MachineFunction, text_bytes: usize) -> Self {
        let limit = text_bytes / 4;
        Self {
            file,
            text: file.source().text(),
            facts: function.facts(),
            scalar_span: function.span(),
            function,
            errors: Vec::new(),
            ignored: &[],
            is_older_release: false,
            vregs: Numbers::new(limit),
            named_vregs: FxHashMap::default(),
            mentions: Vec::new(),
            blocks: Numbers::new(limit),
            stack: Numbers::new(limit),
            fixed_stack: Numbers::new(limit),
            constants: Numbers::new(limit),
            jump_tables: Numbers::new(limit),
            machine_metadata: Numbers::new(0),
            scratch: String::new(),
            checked: IdMap::filled(text_bytes / 256, 0),
        }
    }

    #[inline]
    pub fn span(&self, text: &str) -> Span {
        or_span(Span::within(self.text, text), self.scalar_span)
    }

    #[cold]
    pub fn error(&self, text: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(text), message)
    }

    #[cold]
    pub fn fail<T>(&self, text: &str, message: impl Into<String>) -> Read<T> {
        Err(self.error(text, message).into())
    }

    #[cold]
    pub fn syntax_error(&self, error: SyntaxError<'_>) -> Diagnostic {
        let at = error.at.trim_ascii_end();
        let word = lexemes::identifier(at).map_or(&at[..at.ceil_char_boundary(1)], |(_, word)| word);
        let found = if word.is_empty() { "the end of the line".to_owned() } else { format!("`{word}`") };
        let mut error = self.error(word, format!("expected {}, found {found}", error.expected));
        // It may be the syntax of another LLVM.
        error.may_be_carried = true;
        error
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= MAX_ERRORS
    }

    /// Keeps an error, and goes on.
    #[inline]
    pub fn record<T>(&mut self, outcome: Read<T>) -> Option<T> {
        outcome.map_err(|error| self.add_error(*error)).ok()
    }

    #[cold]
    fn add_error(&mut self, error: Diagnostic) {
        if !self.is_full() && !error.span.starts_in_one_of(self.ignored) {
            self.errors.push(error);
        }
    }

    /// Parses the whole of `text` with one of the grammar's parsers.
    pub fn parse_all<'t, T>(
        &self,
        text: &'t str,
        parser: impl FnOnce(&'t str) -> lexemes::Parsed<'t, T>,
    ) -> Read<T> {
        match parser(text) {
            Ok(("", value)) => Ok(value),
            Ok((at, _)) => Err(self.syntax_error(SyntaxError { at, expected: "nothing more" }).into()),
            Err(error) => Err(self.syntax_error(error.into()).into()),
        }
    }

    #[inline]
    pub fn number<T: FromStr>(&self, digits: &str) -> Read<T> {
        digits.parse().or_else(|_| self.bad_number(digits))
    }

    #[cold]
    fn bad_number<T>(&self, text: &str) -> Read<T> {
        match lexemes::integer(text) {
            Ok(("", _)) => self.fail(text, format!("{text} is out of range here")),
            _ => self.fail(text, format!("expected a number, found `{text}`")),
        }
    }

    /// A decimal or hexadecimal number.
    pub fn unsigned<T: TryFrom<u64>>(&self, text: &str) -> Read<T> {
        crate::text::grammar::lexemes::unsigned_value(text)
            .and_then(|value| value.try_into().ok())
            .map_or_else(|| self.fail(text, format!("{text} is out of range here")), Ok)
    }

    pub fn alignment_log2(&self, digits: &str) -> Read<u8> {
        let bytes: u64 = self.number(digits)?;
        if bytes.is_power_of_two() {
            Ok(bytes.ilog2() as u8)
        } else {
            self.fail(digits, "an alignment must be a power of two")
        }
    }

    #[inline]
    pub fn offset(&self, offset: Option<Offset<'_>>) -> Read<i64> {
        let Some(Offset { negative, digits }) = offset else { return Ok(0) };
        let magnitude = i128::from(self.number::<u64>(digits)?);
        i64::try_from(if negative { -magnitude } else { magnitude }).or_else(|_| self.bad_number(digits))
    }

    /// The register that is written `name`, with its sigil. The first mention of a virtual register makes it.
    #[inline(always)]
    pub fn reg(&mut self, name: &str) -> Read<Reg> {
        match name.as_bytes() {
            [b'%', b'0'..=b'9', ..] => Ok(self.numbered_vreg(self.number(&name[1..])?, name).into()),
            [b'%', ..] => Ok(self.named_vreg(name).into()),
            b"_" => Ok(Reg::NONE),
            _ => self.phys_reg(name).map(Reg::from),
        }
    }

    #[inline]
    pub fn phys_reg(&self, name: &str) -> Read<PhysReg> {
        find_phys_reg(self.facts, name).ok_or_else(|| self.no_phys_reg(name))
    }

    #[cold]
    fn no_phys_reg(&self, name: &str) -> Box<Diagnostic> {
        let facts = self.facts;
        if name.strip_prefix('$').is_none_or(|name| !lexemes::is_identifier(name)) {
            return unknown_phys_reg(facts, name, self.span(name)).into();
        }
        self.unknown(name, format!("{} has no register `{name}`", facts.name()), phys_reg_names(facts))
    }

    fn named_vreg(&mut self, name: &str) -> VReg {
        let key = self.function.intern(&name[1..]);
        let reg = self.named_vregs.get(&key).copied().unwrap_or_else(|| self.new_vreg(name));
        self.named_vregs.insert(key, reg);
        self.function.vreg_mut(reg).name = Some(key);
        reg
    }

    #[inline(always)]
    pub fn numbered_vreg(&mut self, number: u32, text: &str) -> VReg {
        self.vregs.get(number).unwrap_or_else(|| self.new_numbered_vreg(number, text))
    }

    #[inline(never)]
    fn new_numbered_vreg(&mut self, number: u32, text: &str) -> VReg {
        let reg = self.new_vreg(text);
        self.vregs.insert(number, reg);
        reg
    }

    /// Makes room for so many virtual registers.
    pub fn reserve_vregs(&mut self, count: usize) {
        self.vregs.dense.resize(count.min(self.vregs.dense_limit).max(self.vregs.dense.len()), None);
        self.mentions.reserve(count);
        self.function.reserve_vregs(count);
    }

    fn new_vreg(&mut self, text: &str) -> VReg {
        self.mentions.push(Mention { first: self.span(text), constrained: false });
        self.function.new_vreg(RegConstraint::None, None)
    }

    pub fn low_level_type(&self, ty: TypeSyntax<'_>) -> Read<LowLevelType> {
        let number: u32 = self.number(ty.number)?;
        if number >= 1 << 24 {
            return self.bad_number(ty.number);
        }
        let element = match ty.kind {
            Some(kind) => LowLevelType::scalar_of_kind(kind, number),
            None => {
                let bits = self.function.target().pointer_bits(self.function.subtarget(), number);
                LowLevelType::pointer(number, bits)
            }
        };
        match ty.elements.map(|count| self.number(count)).transpose()? {
            None => Ok(element),
            Some(count) if count == 0 || element.bits() == 0 => {
                self.fail(ty.text, "a vector may not be empty")
            }
            Some(count) => Ok(element.vector(count, ty.scalable)),
        }
    }

    #[inline]
    pub fn block(&self, block: Numbered<'_>) -> Read<BlockId> {
        let Some(id) = self.blocks.get(self.number(block.number)?) else {
            let labels = self.function.blocks().filter_map(|block| {
                let label = self.file.source().slice(block.span());
                Some(format!("%bb.{}", lexemes::digits(label.get(3..)?).ok()?.1))
            });
            let typed = format!("%bb.{}", block.number);
            return Err(self
                .error(block.number, format!("there is no block `{typed}`"))
                .with_nearest(&typed, labels)
                .into());
        };
        let actual = self.function.block(id).attributes().ir_block;
        self.check_name(block, actual, "block").map(|()| id)
    }

    pub fn stack_object(&self, object: Numbered<'_>) -> Read<FrameIndex> {
        let index = self.listed(&self.stack, object.number, "stack")?;
        let actual = self.function.frame.object(index).and_then(|object| object.name);
        self.check_name(object, actual, "stack object").map(|()| index)
    }

    /// What a number stands for, among the entries below a key of the header.
    pub fn listed<T: Copy>(&self, table: &Numbers<T>, digits: &str, key: &str) -> Read<T> {
        table
            .get(self.number(digits)?)
            .map_or_else(|| self.fail(digits, format!("`{key}` has no entry with the id {digits}")), Ok)
    }

    #[inline]
    fn check_name(
        &self,
        Numbered { number, name }: Numbered<'_>,
        actual: Option<Name>,
        what: &str,
    ) -> Read<()> {
        let Some(name) = name else { return Ok(()) };
        if actual
            .is_some_and(|actual| spelling::unquoted(self.function.text(actual)) == spelling::unquoted(name))
        {
            return Ok(());
        }
        self.fail(name, format!("{what} {number} is not named `{name}`"))
    }

    /// Interns a name that the embedded IR must define. Each is looked up once.
    #[inline]
    pub fn ir_name(&mut self, kind: IrKind, written: &str) -> Read<Name> {
        let name = match kind {
            IrKind::Metadata | IrKind::Location => self.function.intern(written),
            _ => self.function.intern(&spelling::name(written)),
        };
        if self.checked[name] & kind as u8 == 0 {
            self.check_defined(kind, self.function.text(name), written)?;
            self.checked[name] |= kind as u8;
        }
        Ok(name)
    }

    fn check_defined(&self, kind: IrKind, name: &str, written: &str) -> Read<()> {
        let (module, ir) = (self.function.module(), self.function.ir());
        let (defined, what) = match kind {
            IrKind::Value => (ir.is_some_and(|ir| ir.has_value(name)) || written == "<badref>", "value `%"),
            // With no IR, llc makes up a function that has one block.
            IrKind::Block => (ir.map_or(name == "entry", |ir| ir.has_block(name)), "block `%"),
            IrKind::Global if ir.is_none() => {
                (self.file.has_document(&spelling::unquoted(name)), "global `@")
            }
            IrKind::Global => (module.has_global(name), "global `@"),
            IrKind::Metadata | IrKind::Location => return self.check_metadata(kind, written),
        };
        match (defined, ir) {
            (true, _) => Ok(()),
            (false, Some(_)) => self.fail(written, format!("the embedded IR has no {what}{name}`")),
            (false, None) => {
                self.fail(written, format!("the {what}{name}` needs embedded IR, and the file has none"))
            }
        }
    }

    fn check_metadata(&self, kind: IrKind, written: &str) -> Read<()> {
        let module = self.function.module();
        let node = match crate::llvm_ir::node_number(written) {
            Some(number) if self.machine_metadata.get(number).is_some() => return Ok(()),
            Some(number) if kind == IrKind::Metadata && module.has_metadata(number) => return Ok(()),
            Some(number) => match module.metadata(number) {
                Some(node) => node,
                None => return self.fail(written, format!("the metadata `{written}` is not defined")),
            },
            None => written,
        };
        let node = node.strip_prefix("distinct ").unwrap_or(node).trim_ascii_start();
        if kind == IrKind::Location && !node.starts_with("!DILocation") && !node.starts_with("<0x") {
            return self.fail(written, format!("`{written}` is not a `!DILocation`"));
        }
        Ok(())
    }
}
