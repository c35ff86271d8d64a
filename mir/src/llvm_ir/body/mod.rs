//! A function's blocks and values: their names, slot numbers and texts.

mod plain_lines;

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lexer::{Key, Tokens, nesting};
use super::{IrBlockId, IrFunction, IrInstruction, IrValueId};
use crate::text::documents::lines;
use crate::text::spelling;
use crate::{Diagnostic, IdMap, Span};

const USUAL_LINE_BYTES: usize = 48;

#[derive(Clone, Copy, Debug)]
enum Local {
    Value(IrValueId),
    Block(IrBlockId),
}

/// A parameter or an instruction, with or without a result.
#[derive(Clone, Copy, Debug)]
pub(super) struct ValueEntry {
    /// A parameter's type and attributes, or an instruction from its opcode on.
    pub text: Span,
    /// None for a parameter.
    pub block: Option<IrBlockId>,
}

#[derive(Debug, Default)]
pub(super) struct Body {
    pub values: Vec<ValueEntry>,
    /// Each block's last instruction.
    pub terminators: Vec<Option<IrValueId>>,
    pub successors: OnceLock<Vec<SmallVec<[IrBlockId; 4]>>>,
    named: FxHashMap<Box<str>, Local>,
    /// The unnamed locals in order, as LLVM's `ModuleSlotTracker` numbers them for MIR. Each has the number
    /// that the IR text gives it, which may skip some.
    slots: Vec<(u32, Local)>,
    pub end: u32,
    /// Whether the IR reuses a slot number that this reader had already assigned. Then the reader has counted
    /// an instruction that has no result.
    pub is_misnumbered: bool,
    /// The first name or number that is defined again.
    redefinition: Option<Span>,
    /// The first line that is no instruction, and has none before it to continue.
    stray_line: Option<Span>,
    pub is_read_exactly: OnceLock<bool>,
}

/// Collects a [`Body`] from lines.
struct Reader<'a> {
    whole: &'a str,
    body: Body,
    /// The block that has no terminator yet.
    open_block: Option<IrBlockId>,
}

#[inline]
fn is_terminator(opcode: &str) -> bool {
    matches!(
        opcode,
        "br" | "ret"
            | "switch"
            | "unreachable"
            | "invoke"
            | "callbr"
            | "indirectbr"
            | "resume"
            | "catchswitch"
            | "catchret"
            | "cleanupret"
    )
}

pub(super) fn is_call(opcode: &str) -> bool {
    matches!(opcode, "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr")
}

/// Whether a word starts an instruction wherever it stands: no constant expression has it.
fn is_statement_word(word: &str) -> bool {
    is_terminator(word) || is_call(word) || matches!(word, "store" | "fence")
}

/// Whether a word at the start of a line is the opcode of an instruction with a result.
fn is_value_opcode(word: &str) -> bool {
    #[rustfmt::skip]
    return matches!(
        word,
        "load" | "alloca" | "getelementptr" | "atomicrmw" | "cmpxchg" | "add" | "sub" | "mul" | "udiv" | "sdiv"
        | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and" | "or" | "xor" | "fneg" | "fadd" | "fsub" | "fmul"
        | "fdiv" | "frem" | "icmp" | "fcmp" | "phi" | "select" | "freeze" | "trunc" | "zext" | "sext" | "fptrunc"
        | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast"
        | "addrspacecast" | "extractelement" | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue"
        | "va_arg" | "landingpad" | "catchpad" | "cleanuppad"
    );
}

pub(super) fn is_opcode(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && (is_statement_word(word) || is_value_opcode(word))
}

/// The length of the first instruction of a text that may hold several.
fn first_statement_length(text: &str) -> usize {
    let mut tokens = Tokens::new(text);
    if tokens.next().is_some_and(|word| word.ends_with("tail")) {
        tokens.next();
    }
    let mut depth = 0;
    loop {
        let rest = tokens.rest();
        let Some(token) = tokens.next() else { return text.len() };
        depth += nesting(token);
        let defines = matches!((token.starts_with('%'), tokens.peek()), (true, "=") | (_, ":"));
        if depth < 0 || depth == 0 && (defines || is_statement_word(token)) {
            return text.len() - rest.len();
        }
    }
}

impl<'a> Reader<'a> {
    fn define(&mut self, name: Option<&str>, local: Local) {
        let next = self.body.slots.last().map_or(0, |(number, _)| number.saturating_add(1));
        match name.map(Key::of) {
            Some(Key::Text(text)) if !text.is_empty() => {
                let count = self.body.named.len();
                self.body.named.entry(text.into()).or_insert(local);
                if self.body.named.len() == count {
                    self.redefine(name);
                }
            }
            Some(Key::Number(number)) => {
                if number < next {
                    self.body.is_misnumbered = true;
                    self.redefine(name);
                }
                self.body.slots.push((number.max(next), local));
            }
            _ => self.body.slots.push((next, local)),
        }
    }

    #[cold]
    fn redefine(&mut self, name: Option<&str>) {
        self.body.redefinition = self.body.redefinition.or(name.map(|name| Span::within(self.whole, name)));
    }

    fn new_block(&mut self) -> IrBlockId {
        let block = IrBlockId(self.body.terminators.len() as u32);
        self.body.terminators.push(None);
        *self.open_block.insert(block)
    }

    fn start_block(&mut self, name: Option<&str>) -> IrBlockId {
        let block = self.new_block();
        self.define(name, Local::Block(block));
        block
    }

    #[inline]
    fn push_value(&mut self, text: &str, block: Option<IrBlockId>) -> IrValueId {
        self.body.values.push(ValueEntry { text: Span::within(self.whole, text), block });
        IrValueId(self.body.values.len() as u32 - 1)
    }

    fn instruction(&mut self, name: Option<&str>, opcode: &str, text: &str) {
        let block = self.open_block.unwrap_or_else(|| self.start_block(None));
        let value = self.push_value(text, Some(block));
        if name.is_some() || if is_call(opcode) { has_result(text) } else { !is_statement_word(opcode) } {
            self.define(name, Local::Value(value));
        }
        if is_terminator(opcode) {
            self.body.terminators[block.index()] = Some(value);
            self.open_block = None;
        }
    }

    /// Reads the lines of a body, and gives its closing brace.
    fn lines(&mut self, mut rest: &'a str, mut crowded: bool) -> Option<&'a str> {
        loop {
            while !crowded && let Some(after) = self.plain_line(rest) {
                rest = after;
            }
            let line = lines(rest).next()?;
            if let Some(brace) = self.line(line, std::mem::take(&mut crowded)) {
                return Some(brace);
            }
            rest = rest.get(line.len() + 1..)?;
        }
    }

    /// Reads one line, and gives the closing brace if the function ends on it. The line is searched for a
    /// second instruction only if it may hold several (`crowded`), which keeps compiler output cheap to read.
    fn line(&mut self, line: &'a str, mut crowded: bool) -> Option<&'a str> {
        let mut tokens = Tokens::new(line);
        loop {
            let mut text = tokens.rest();
            let mut word = tokens.next()?;
            let mut name = None;
            match (word.as_bytes()[0], tokens.rest().as_bytes().first()) {
                (b'}', _) => return Some(word),
                (b'#', _) if word.starts_with("#dbg_") => return None,
                (_, Some(b':')) => {
                    self.start_block(Some(word));
                    tokens.next();
                    crowded = true;
                    continue;
                }
                (b'%', Some(b'=')) => {
                    name = word.get(1..);
                    tokens.next();
                    text = tokens.rest();
                    word = tokens.peek();
                }
                _ if is_opcode(word) => {}
                _ => {
                    match self.body.values.last_mut().filter(|last| last.block.is_some()) {
                        Some(last) => last.text.end = Span::within(self.whole, line).end,
                        None => _ = self.body.stray_line.get_or_insert(Span::within(self.whole, word)),
                    }
                    return None;
                }
            }
            crowded |=
                text.trim_ascii_end().ends_with('}') || memchr::memchr(b'=', text.as_bytes()).is_some();
            let (text, rest) = text.split_at(if crowded { first_statement_length(text) } else { text.len() });
            self.instruction(name, word, text);
            tokens = Tokens::new(rest);
        }
    }
}

/// Whether a call has a result. The type that it names is the result's or the function's.
fn has_result(call: &str) -> bool {
    let is_void = |ty: &str| ty.starts_with("void") && !ty.ends_with('*');
    let is_usual = call.strip_prefix("tail ").unwrap_or(call).starts_with("call void @");
    !is_usual && Tokens::new(call).find_type().is_some_and(|ty| !is_void(ty))
}

impl<'a> IrFunction<'a> {
    pub(super) fn body(self) -> &'a Body {
        self.entry.body.get_or_init(|| {
            let whole = self.module.source.text();
            let mut reader = Reader { whole, body: Body::default(), open_block: None };
            for parameter in self.parameters() {
                let (start, rest) = (Span::within(whole, parameter.type_text), parameter.attributes);
                let end = start.end.max(Span::within(whole, rest).end);
                let value = reader.push_value(self.text(Span { start: start.start, end }), None);
                let name = Tokens::new(rest).trees().last().and_then(|last| last.strip_prefix('%'));
                reader.define(name, Local::Value(value));
            }
            let text = self.text(self.header().body);
            reader.body.values.reserve(text.len() / USUAL_LINE_BYTES);
            reader.body.slots.reserve(text.len() / USUAL_LINE_BYTES);
            let first_is_crowded =
                !whole[..self.header().body.start as usize].trim_end_matches(' ').ends_with('\n');
            let brace = reader.lines(text, first_is_crowded);
            reader.body.end = Span::within(whole, brace.unwrap_or(text.trim_end())).end;
            reader.body
        })
    }

    /// A local as MIR names it.
    fn local(self, name: &str) -> Option<Local> {
        match Key::of(name) {
            Key::Number(slot) => self.body().slots.get(slot as usize).map(|&(_, local)| local),
            Key::Text(text) => self.body().named.get(&*text).copied(),
        }
    }

    /// A local as the IR names it, with its `%`.
    fn operand(self, token: &str) -> Option<Local> {
        let name = token.strip_prefix('%')?;
        let Key::Number(number) = Key::of(name) else { return self.local(name) };
        let slots = &self.body().slots;
        let in_place = slots.get(number as usize).filter(|(written, _)| *written == number);
        let search = || slots.binary_search_by_key(&number, |&(number, _)| number).ok().map(|at| &slots[at]);
        in_place.or_else(search).map(|&(_, local)| local)
    }

    /// What stands after `%ir.` or `%ir-block.` for an operand such as `%5`.
    pub fn name_in_mir(self, token: &str) -> Option<Cow<'_, str>> {
        self.operand(token)?;
        let Key::Number(number) = Key::of(&token[1..]) else { return Some(spelling::name(&token[1..])) };
        Some(self.body().slots.partition_point(|&(earlier, _)| earlier < number).to_string().into())
    }

    /// What stands after `%ir-block.` for each block, and the name of each `alloca` that has one.
    pub fn local_names(self) -> (IdMap<IrBlockId, String>, IdMap<IrValueId, Option<&'a str>>) {
        let (mut blocks, mut values) = (IdMap::default(), IdMap::default());
        for (slot, &(_, local)) in self.body().slots.iter().enumerate() {
            if let Local::Block(block) = local {
                blocks[block] = slot.to_string();
            }
        }
        for (name, &local) in &self.body().named {
            match local {
                Local::Block(block) => blocks[block] = spelling::quoted_if_needed(name.as_bytes()),
                Local::Value(value) => values[value] = Some(&**name),
            }
        }
        (blocks, values)
    }

    /// The instructions of each block, or the first fault in the function's text. A block's id is its position.
    pub fn blocks(self) -> Result<Vec<Vec<(IrValueId, IrInstruction<'a>)>>, Diagnostic> {
        let (body, fail) = (self.body(), |span, message: &str| Err(Diagnostic::error(span, message)));
        self.check_header()?;
        let mut blocks = vec![Vec::new(); body.terminators.len()];
        for (value, entry) in self.values().zip(&body.values) {
            if let Some(block) = entry.block {
                blocks[block.index()]
                    .push((value, IrInstruction::parse(self.module, self.text(entry.text))?));
            }
        }
        if let Some(line) = body.stray_line {
            return fail(line, "expected an instruction or a label");
        }
        if let Some(name) = body.redefinition {
            return fail(name, "this name is taken, or this number is lower than the next that is free");
        }
        let unfinished = body.terminators.iter().position(Option::is_none);
        if blocks.is_empty() || unfinished.is_some() {
            let last = unfinished.and_then(|block| blocks[block].last());
            let span = last.map_or(self.entry.name, |(value, _)| body.values[value.index()].text);
            return fail(span, "a block must end with a terminator, such as `br` or `ret`");
        }
        if !self.is_read_exactly() {
            let error = Diagnostic::error(
                self.entry.name,
                "this function is laid out in a way that rllc cannot read",
            );
            return Err(error
                .with_help("`opt -S` writes it with one instruction a line, and numbered address spaces"));
        }
        Ok(blocks)
    }

    /// The value that `%ir.NAME` names.
    pub fn value(self, name: &str) -> Option<IrValueId> {
        self.local(name)?.value()
    }

    /// The block that `%ir-block.NAME` names.
    pub fn block(self, name: &str) -> Option<IrBlockId> {
        self.local(name)?.block()
    }

    /// Whether `%ir.NAME` names a value.
    pub fn has_value(self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// Whether `%ir-block.NAME` names a block.
    pub fn has_block(self, name: &str) -> bool {
        self.block(name).is_some()
    }

    /// The value that an operand such as `%5` names.
    pub fn operand_value(self, token: &str) -> Option<IrValueId> {
        self.operand(token)?.value()
    }

    /// The block that an operand such as `%entry` names.
    pub fn operand_block(self, token: &str) -> Option<IrBlockId> {
        self.operand(token)?.block()
    }
}

impl Local {
    fn value(self) -> Option<IrValueId> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    fn block(self) -> Option<IrBlockId> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }
}
