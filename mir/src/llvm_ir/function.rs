//! A function's header: its attributes, calling convention and parameters.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::body::Body;
use super::lexer::{Key, Tokens, inside};
use super::{IrFunctionId, Module};
use crate::{Diagnostic, Span};

#[derive(Debug)]
pub(super) struct FunctionEntry {
    /// From the keyword to the next entity.
    pub extent: Span,
    /// As written after the `@`.
    pub name: Span,
    pub is_definition: bool,
    pub header: OnceLock<Header>,
    pub body: OnceLock<Body>,
}

#[derive(Debug, Default)]
pub(super) struct Header {
    /// Linkage, calling convention and the attributes of the result.
    prefix: Span,
    return_type: Span,
    parameters: Span,
    /// Everything between the parameters and the body.
    suffix: Span,
    /// The text after the opening brace.
    pub body: Span,
    /// Each attribute's name and value, those of groups included.
    attributes: Vec<(Span, Span)>,
}

/// A function that the IR defines or declares. In LLVM this is `llvm::Function`.
#[doc(alias = "Function")]
#[derive(Clone, Copy, Debug)]
pub struct IrFunction<'a> {
    pub(super) module: &'a Module,
    pub(super) id: IrFunctionId,
    pub(super) entry: &'a FunctionEntry,
}

/// A parameter of a function, or an argument of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IrParameter<'a> {
    /// Its type.
    pub type_text: &'a str,
    /// Its attributes, then its name or value if it has one.
    pub attributes: &'a str,
}

impl<'a> IrParameter<'a> {
    /// The parameters in a list, without the `...` of a variadic one.
    pub fn list(text: &'a str) -> impl Iterator<Item = Self> + Clone {
        Tokens::new(text).items().filter_map(|item| {
            let mut tokens = Tokens::new(item);
            Some(Self { type_text: tokens.take_type()?, attributes: tokens.rest() })
        })
    }

    /// Whether it has an attribute such as `inreg` or `byval`.
    pub fn has_attribute(self, name: &str) -> bool {
        Tokens::new(self.attributes).after(name).is_some()
    }

    /// The value of an attribute such as `byval(i32)` or `align 4`.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let mut tokens = Tokens::new(self.attributes).after(name)?;
        tokens.parenthesized().or_else(|| tokens.next())
    }
}

impl<'a> IrFunction<'a> {
    /// Its id in the module.
    pub fn id(self) -> IrFunctionId {
        self.id
    }

    /// The module that it belongs to.
    pub fn module(self) -> &'a Module {
        self.module
    }

    /// Its name, unescaped. An unnamed function gives its number.
    pub fn name(self) -> Cow<'a, str> {
        let written = self.text(self.entry.name);
        match Key::of(written) {
            Key::Text(text) => text,
            Key::Number(_) => written.into(),
        }
    }

    /// The name of its machine function, which is empty for an unnamed function such as `@0`.
    pub fn machine_name(self) -> Cow<'a, str> {
        match Key::of(self.text(self.entry.name)) {
            Key::Text(text) => text,
            Key::Number(_) => "".into(),
        }
    }

    /// Its text, from the keyword to the closing brace or the end of the declaration.
    pub fn span(self) -> Span {
        let end = if self.is_definition() { self.body().end } else { self.header().suffix.end };
        Span { start: self.entry.extent.start, end: end.max(self.entry.name.end) }
    }

    /// Whether it has a body.
    pub fn is_definition(self) -> bool {
        self.entry.is_definition
    }

    /// Whether llc makes a machine function of it.
    pub fn is_compiled(self) -> bool {
        self.is_definition() && !self.has_prefix_word("available_externally")
    }

    /// Its name as written, which is what messages point at.
    pub fn name_span(self) -> Span {
        self.entry.name
    }

    /// The value of an attribute such as `"target-cpu"` or `vscale_range(1,16)`, without quotes or
    /// parentheses. It is empty for an attribute that has none.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let is_it = |key: Span| key.range().len() == name.len() && self.text(key) == name;
        self.header().attributes.iter().rfind(|(key, _)| is_it(*key)).map(|&(_, value)| self.text(value))
    }

    /// Whether it has an attribute, of its own or through a group.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(name).is_some()
    }

    /// Every attribute's name and value.
    pub fn attributes(self) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
        self.header().attributes.iter().map(move |&(key, value)| (self.text(key), self.text(value)))
    }

    /// Its calling convention as written: `ccc` if none is, and `cc 10` or `cc10` for a number.
    pub fn calling_convention(self) -> &'a str {
        convention_in(self.prefix())
    }

    /// Whether a word such as `internal` or `noalias` stands before its result's type.
    pub fn has_prefix_word(self, word: &str) -> bool {
        Tokens::new(self.prefix()).after(word).is_some()
    }

    /// Its alignment in bytes, if it states one.
    pub fn align(self) -> Option<u64> {
        self.attribute("align")?.parse().ok()
    }

    /// Its parameters.
    pub fn parameters(self) -> impl Iterator<Item = IrParameter<'a>> + Clone {
        IrParameter::list(self.text(self.header().parameters))
    }

    /// Whether its parameters end with `...`.
    pub fn is_variadic(self) -> bool {
        Tokens::new(self.text(self.header().parameters)).items().last() == Some("...")
    }

    /// The type of its result.
    pub fn return_type(self) -> &'a str {
        self.text(self.header().return_type)
    }

    /// Whether it has no result.
    pub fn returns_void(self) -> bool {
        self.return_type() == "void"
    }

    /// The number of its `DISubprogram`.
    pub fn subprogram(self) -> Option<u32> {
        self.attachment("!dbg")
    }

    /// The number of the node attached under a name such as `!prof`.
    pub fn attachment(self, name: &str) -> Option<u32> {
        super::metadata::attachment(self.text(self.header().suffix), name)
    }

    /// Fails if some part of a definition's header could not be read.
    pub(super) fn check_header(self) -> Result<(), Diagnostic> {
        if self.header().body == Span::default() {
            return Err(Diagnostic::error(
                self.entry.name,
                "expected a result's type, a name, parameters and a body",
            ));
        }
        let mut items = Tokens::new(self.text(self.header().parameters)).items();
        match items.find(|item| *item != "..." && Tokens::new(item).take_type().is_none()) {
            Some(item) => Err(Diagnostic::error(
                Span::within(self.module.source.text(), item),
                "expected a parameter with its type",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn text(self, span: Span) -> &'a str {
        self.module.source.slice(span)
    }

    fn prefix(self) -> &'a str {
        self.text(self.header().prefix)
    }

    pub(super) fn header(self) -> &'a Header {
        self.entry.header.get_or_init(|| self.read_header().unwrap_or_default())
    }

    fn read_header(self) -> Option<Header> {
        let span = |part: &str| Span::within(self.module.source.text(), part);
        let mut tokens = Tokens::new(self.text(self.entry.extent));
        tokens.next();
        let prefix = tokens.rest();
        let return_type = span(tokens.find_type()?);
        tokens.next();
        let parameters = span(tokens.parenthesized()?);
        let start = tokens.since(prefix).len();
        let mut suffix = "";
        // A declaration has no closing mark: it ends with its line.
        let after = prefix.get(start..)?;
        let after = if self.is_definition() { after } else { after.lines().next().unwrap_or(after) };
        let mut tokens = Tokens::new(after);
        while tokens.peek() != "{" {
            match tokens.tree() {
                Some("prefix" | "prologue" | "personality") => {
                    _ = tokens.take_type().and_then(|_| tokens.tree())
                }
                Some("!") => _ = tokens.tree(),
                Some(_) => {}
                None => break,
            }
            suffix = tokens.since(after);
        }
        tokens.next();
        Some(Header {
            prefix: Span { start: span(prefix).start, end: return_type.start },
            return_type,
            parameters,
            suffix: span(after.get(..suffix.len())?),
            body: span(tokens.rest()),
            attributes: self.module.attributes_in(suffix),
        })
    }
}

/// The calling convention among the words before the type of a result.
pub(super) fn convention_in(prefix: &str) -> &str {
    const FAMILIES: [&str; 7] = ["amdgpu_", "aarch64_", "riscv_", "ptx_", "spir_", "intel_", "cc"];
    let mut tokens = Tokens::new(prefix);
    loop {
        let start = tokens.rest();
        match tokens.tree() {
            None => return "ccc",
            Some("cc") => return tokens.next().map_or("ccc", |_| tokens.since(start)),
            Some(word) if word.ends_with("cc") || FAMILIES.iter().any(|name| word.starts_with(name)) => {
                return word;
            }
            Some(_) => {}
        }
    }
}

impl Module {
    /// The names and values of the attributes in `text`, with each `#N` expanded.
    pub(super) fn attributes_in(&self, text: &str) -> Vec<(Span, Span)> {
        let mut found = Vec::new();
        for (key, value) in attribute_list(text) {
            match key.strip_prefix('#').and_then(|number| self.attribute_group(number.parse().ok()?)) {
                Some(group) => found.extend_from_slice(group),
                None => found.push(self.spans_of((key, value))),
            }
        }
        found
    }

    fn attribute_group(&self, number: u32) -> Option<&[(Span, Span)]> {
        let group = self.index.attribute_groups.get(&number)?;
        Some(group.attributes.get_or_init(|| {
            let list = self.tokens_from(group.start).tree().map_or("", inside);
            attribute_list(list).map(|attribute| self.spans_of(attribute)).collect()
        }))
    }

    fn spans_of(&self, (key, value): (&str, &str)) -> (Span, Span) {
        (Span::within(self.source.text(), key), Span::within(self.source.text(), value))
    }
}

fn attribute_list(text: &str) -> impl Iterator<Item = (&str, &str)> {
    fn unquoted(token: &str) -> &str {
        if token.starts_with('"') { inside(token) } else { token }
    }
    let mut tokens = Tokens::new(text);
    std::iter::from_fn(move || {
        let key = tokens.tree()?;
        let has_value = tokens.eat("=") || matches!(key, "align" | "section" | "gc" | "partition");
        let value = if has_value { tokens.next().map(unquoted) } else { tokens.parenthesized() };
        Some((unquoted(key), value.unwrap_or_default()))
    })
}
