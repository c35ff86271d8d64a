//! The whole grammar of an instruction or a constant expression. Unlike the look-ups of this module, it
//! refuses a text of which any part is not understood.

use smallvec::SmallVec;

use super::body::is_call;
use super::lexer::{Tokens, inside};
use super::metadata::node_number;
use super::operand::IrOperand;
use super::{IrCall, Module};
use crate::text::documents::offset_in;
use crate::{AtomicOrdering, Diagnostic, Span};

/// An instruction or a constant expression, in slices of its text.
#[derive(Clone, Debug, Default)]
pub struct IrInstruction<'a> {
    pub text: &'a str,
    /// Every kind of call but `invoke` and `callbr` is `call`.
    pub opcode: &'a str,
    /// The words after the opcode: flags, then a predicate or the operation of an `atomicrmw`.
    pub words: SmallVec<[&'a str; 2]>,
    /// The type that stands without a value: what is loaded, allocated, indexed or cast to, or that of a PHI.
    pub ty: &'a str,
    pub operands: SmallVec<[IrOperand<'a>; 3]>,
    /// The labels, with their `%`. Those of a PHI match its operands, and so do those of a `switch`, whose default
    /// goes with its condition.
    pub blocks: SmallVec<[&'a str; 2]>,
    /// Those of `extractvalue` and `insertvalue`.
    pub indices: SmallVec<[u64; 2]>,
    pub alignment: Option<u64>,
    pub address_space: Option<u32>,
    /// Without its quotes.
    pub sync_scope: Option<&'a str>,
    /// The second is that of a `cmpxchg` that fails.
    pub orderings: [AtomicOrdering; 2],
    pub call: Option<IrCall<'a>>,
    attachments: SmallVec<[(&'a str, &'a str); 2]>,
}

impl<'a> IrInstruction<'a> {
    /// Reads an instruction from its opcode on.
    pub fn parse(module: &'a Module, text: &'a str) -> Result<Self, Diagnostic> {
        let mut parser = Parser::new(module, text);
        parser.operation()?;
        parser.trailer()?;
        Ok(parser.read)
    }

    /// Reads a constant expression such as `add nuw (i32 1, i32 2)`.
    pub fn parse_constant(module: &'a Module, text: &'a str) -> Result<Self, Diagnostic> {
        let mut parser = Parser::new(module, text);
        let list = parser.tokens.trees().last().filter(|list| list.starts_with('('));
        let list = parser.expect(list, "a constant")?;
        parser.read.words.extend(parser.tokens.trees().filter(|tree| !tree.starts_with('(')));
        (parser.tokens, parser.is_constant) = (Tokens::new(inside(list)), true);
        parser.operation()?;
        parser.end()?;
        Ok(parser.read)
    }

    /// Whether it has a flag such as `nsw` or `volatile`.
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    /// The node that is attached under a name such as `!tbaa`, as written.
    pub fn attachment(&self, name: &str) -> Option<&'a str> {
        self.attachments.iter().find(|(key, _)| *key == name).map(|&(_, node)| node)
    }

    /// The same, if the node is given by its number.
    pub fn numbered_attachment(&self, name: &str) -> Option<&'a str> {
        self.attachment(name).filter(|node| node_number(node).is_some())
    }
}

const FAST_MATH: &[&str] = &["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];

/// The flags that an opcode may have.
fn flags_of(opcode: &str) -> &'static [&'static str] {
    match opcode {
        "add" | "sub" | "mul" | "shl" | "trunc" => &["nuw", "nsw"],
        "udiv" | "sdiv" | "lshr" | "ashr" => &["exact"],
        "or" => &["disjoint"],
        "zext" | "uitofp" => &["nneg"],
        "icmp" => &["samesign"],
        "getelementptr" => &["inbounds", "nusw", "nuw"],
        "load" | "store" => &["atomic", "volatile"],
        "cmpxchg" => &["weak", "volatile"],
        "atomicrmw" => &["volatile"],
        "alloca" => &["inalloca", "swifterror"],
        "fneg" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "fcmp" | "fpext" | "fptrunc" | "phi"
        | "select" | "call" => FAST_MATH,
        _ => &[],
    }
}

struct Parser<'a> {
    module: &'a Module,
    tokens: Tokens<'a>,
    /// A constant expression repeats the type before its second operand.
    is_constant: bool,
    read: IrInstruction<'a>,
}

type Parsed<T = ()> = Result<T, Diagnostic>;

impl<'a> Parser<'a> {
    fn new(module: &'a Module, text: &'a str) -> Self {
        let mut tokens = Tokens::new(text);
        let mut read = IrInstruction { text, opcode: tokens.next().unwrap_or(text), ..Default::default() };
        if is_call(read.opcode) && read.opcode.ends_with("tail") && tokens.peek() == "call" {
            read.words.push(read.opcode);
            read.opcode = tokens.next().unwrap_or_default();
        }
        Self { module, tokens, is_constant: false, read }
    }

    fn expected<T>(&self, mut at: Tokens<'a>, what: &str) -> Parsed<T> {
        let whole = self.module.source.text();
        Err(match at.next() {
            Some(token) => {
                Diagnostic::error(Span::within(whole, token), format!("expected {what}, found `{token}`"))
            }
            None => {
                let last = Tokens::new(self.read.text).last().unwrap_or(self.read.text);
                Diagnostic::error(Span::within(whole, last), format!("expected {what} after this"))
            }
        })
    }

    fn expect<T>(&self, found: Option<T>, what: &str) -> Parsed<T> {
        found.map_or_else(|| self.expected(self.tokens, what), Ok)
    }

    /// Takes what `part` reads, or fails where it started.
    fn take<T>(&mut self, what: &str, part: impl FnOnce(&mut Tokens<'a>) -> Option<T>) -> Parsed<T> {
        let start = self.tokens;
        part(&mut self.tokens).map_or_else(|| self.expected(start, what), Ok)
    }

    fn word(&mut self, word: &str) -> Parsed {
        if self.tokens.eat(word) { Ok(()) } else { self.expected(self.tokens, &format!("`{word}`")) }
    }

    fn end(&mut self) -> Parsed {
        if self.tokens.rest().is_empty() { Ok(()) } else { self.expected(self.tokens, "nothing more") }
    }

    fn ty(&mut self) -> Parsed {
        self.read.ty = self.take("a type", Tokens::take_type)?;
        Ok(())
    }

    fn value(&mut self, ty: &'a str) -> Parsed {
        let value = self.take("a value", Tokens::take_value)?;
        self.read.operands.push(IrOperand { ty, value });
        Ok(())
    }

    /// So many operands with their types, between commas.
    fn operands(&mut self, count: usize) -> Parsed {
        for position in 0..count {
            if position > 0 {
                self.word(",")?;
            }
            let ty = self.take("a type", Tokens::take_type)?;
            self.value(ty)?;
        }
        Ok(())
    }

    fn pair(&mut self) -> Parsed {
        if self.is_constant {
            return self.operands(2);
        }
        self.operands(1)?;
        self.word(",")?;
        self.value(self.read.operands[0].ty)
    }

    fn block(&mut self) -> Parsed {
        let name = self.take("a label", |tokens| tokens.next().filter(|name| name.starts_with('%')))?;
        self.read.blocks.push(name);
        Ok(())
    }

    fn label(&mut self) -> Parsed {
        self.word("label")?;
        self.block()
    }

    fn label_list(&mut self) -> Parsed {
        self.word("[")?;
        while !self.tokens.eat("]") {
            self.label()?;
            self.tokens.eat(",");
        }
        Ok(())
    }

    /// Takes a comma, unless an alignment, an address space or an attachment follows it.
    fn has_more(&mut self) -> bool {
        let mut after = self.tokens;
        let has_more = after.eat(",")
            && !matches!(after.peek(), "align" | "addrspace")
            && !after.peek().starts_with('!');
        has_more && self.tokens.eat(",")
    }

    fn orderings(&mut self, count: usize) -> Parsed {
        if self.tokens.eat("syncscope") {
            let scope = self.take("a scope in parentheses", Tokens::parenthesized)?;
            self.read.sync_scope = Some(inside(scope.trim_ascii())).filter(|name| !name.is_empty());
        }
        for position in 0..count {
            self.read.orderings[position] = self.take("an atomic ordering", |tokens| {
                tokens.next()?.parse().ok().filter(|&ordering| ordering != AtomicOrdering::NotAtomic)
            })?;
        }
        Ok(())
    }

    fn operation(&mut self) -> Parsed {
        let opcode = self.read.opcode;
        while flags_of(opcode).contains(&self.tokens.peek()) {
            self.read.words.extend(self.tokens.next());
        }
        if matches!(opcode, "icmp" | "fcmp" | "atomicrmw") {
            self.read.words.extend(self.tokens.next());
        }
        match opcode {
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and"
            | "or" | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp" | "fcmp" => self.pair(),
            "fneg" | "freeze" => self.operands(1),
            "extractelement" => self.operands(2),
            "select" | "insertelement" | "shufflevector" => self.operands(3),
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp"
            | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" | "addrspacecast" | "va_arg" => {
                self.operands(1)?;
                self.word(if opcode == "va_arg" { "," } else { "to" })?;
                self.ty()
            }
            "extractvalue" | "insertvalue" => {
                self.operands(if opcode == "insertvalue" { 2 } else { 1 })?;
                while self.has_more() {
                    let index = self.take("an index", |tokens| tokens.next()?.parse().ok())?;
                    self.read.indices.push(index);
                }
                self.expect(self.read.indices.first().map(drop), "an index")
            }
            "phi" => self.phi(),
            "call" | "invoke" | "callbr" => self.call(),
            "alloca" | "getelementptr" | "load" | "store" | "cmpxchg" | "atomicrmw" | "fence" => {
                self.memory()
            }
            "ret" | "br" | "switch" | "indirectbr" | "unreachable" => self.terminator(),
            // Nothing reads the operands of exception handling.
            "landingpad" | "resume" | "catchswitch" | "catchpad" | "catchret" | "cleanuppad"
            | "cleanupret" => {
                self.tokens = Tokens::new("");
                Ok(())
            }
            _ => self.expected(Tokens::new(self.read.text), "an opcode"),
        }
    }

    fn phi(&mut self) -> Parsed {
        self.ty()?;
        while self.tokens.peek() == "[" || self.has_more() {
            self.word("[")?;
            self.value(self.read.ty)?;
            self.word(",")?;
            self.block()?;
            self.word("]")?;
        }
        Ok(())
    }

    fn memory(&mut self) -> Parsed {
        let atomic_orderings = usize::from(self.read.has("atomic"));
        let (operands, orderings) = match self.read.opcode {
            "load" => {
                self.ty()?;
                self.word(",")?;
                (1, atomic_orderings)
            }
            "store" => (2, atomic_orderings),
            "cmpxchg" => (3, 2),
            "atomicrmw" => (2, 1),
            "fence" => (0, 1),
            opcode => {
                self.ty()?;
                while self.has_more() {
                    self.operands(1)?;
                }
                return self.expect(
                    (opcode == "alloca" || !self.read.operands.is_empty()).then_some(()),
                    "a pointer",
                );
            }
        };
        self.operands(operands)?;
        self.orderings(orderings)
    }

    fn terminator(&mut self) -> Parsed {
        match self.read.opcode {
            "unreachable" => Ok(()),
            "ret" if self.tokens.eat("void") => Ok(()),
            "ret" => self.operands(1),
            "br" if self.tokens.peek() == "label" => self.label(),
            opcode => {
                self.operands(1)?;
                self.word(",")?;
                if opcode == "indirectbr" {
                    return self.label_list();
                }
                self.label()?;
                if opcode == "br" {
                    self.word(",")?;
                    return self.label();
                }
                self.word("[")?;
                while !self.tokens.eat("]") {
                    self.operands(1)?;
                    self.word(",")?;
                    self.label()?;
                }
                Ok(())
            }
        }
    }

    fn call(&mut self) -> Parsed {
        let call =
            self.expect(IrCall::parse(self.module, self.read.text), "a type, a callee and its arguments")?;
        if let Some(argument) = call.malformed_argument() {
            return self.expected(Tokens::new(argument), "an argument with its type");
        }
        self.read.operands.extend(call.arguments().filter_map(|argument| argument.operand()));
        (self.read.ty, self.read.call, self.tokens) =
            (call.result_type(), Some(call), Tokens::new(call.suffix));
        // The attributes are not checked, but a line that has been joined to the call is no attribute.
        while !matches!(self.tokens.peek(), "" | "," | "to") {
            let before = self.tokens;
            let tree = self.take("an attribute", Tokens::tree)?;
            let earlier = &self.read.text[..offset_in(self.read.text, tree)];
            let starts_line = earlier.trim_end_matches([' ', '\t']).ends_with('\n');
            if tree.starts_with(['%', '@']) || starts_line && !tree.starts_with(['#', '[']) {
                return self.expected(before, "an instruction");
            }
        }
        if self.read.opcode != "call" {
            self.word("to")?;
            self.label()?;
        }
        match self.read.opcode {
            "invoke" => self.word("unwind").and_then(|()| self.label()),
            "callbr" => self.label_list(),
            _ => Ok(()),
        }
    }

    /// The alignment, the address space and the attachments.
    fn trailer(&mut self) -> Parsed {
        while self.tokens.eat(",") {
            if self.tokens.eat("align") {
                let bytes =
                    |tokens: &mut Tokens| tokens.next()?.parse().ok().filter(|n: &u64| n.is_power_of_two());
                self.read.alignment = Some(self.take("a power of two", bytes)?);
            } else if self.tokens.eat("addrspace") {
                let number = |tokens: &mut Tokens| tokens.parenthesized()?.trim().parse().ok();
                self.read.address_space = Some(self.take("a number in parentheses", number)?);
            } else {
                let is_metadata = |token: &&str| token.starts_with('!');
                let name =
                    self.take("`align` or an attachment", |tokens| tokens.next().filter(is_metadata))?;
                let start = self.tokens.rest();
                self.take("a metadata node", |tokens| tokens.next().filter(is_metadata))?;
                if matches!(self.tokens.peek(), "(" | "{") {
                    self.take("a closed bracket", Tokens::tree)?;
                }
                self.read.attachments.push((name, self.tokens.since(start)));
            }
        }
        self.end()
    }
}
