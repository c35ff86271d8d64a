//! The one pass over the IR's lines that finds where each top-level entity starts.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::function::FunctionEntry;
use super::lexer::{Key, Tokens, inside};
use super::{IrFunctionId, IrGlobalId};
use crate::Span;
use crate::text::documents::offset_in;
use crate::text::scan;

/// A variable, alias or function.
#[derive(Debug)]
pub(super) struct GlobalEntry {
    /// The line after the `=`; empty for a function.
    pub text: Span,
    pub function: Option<IrFunctionId>,
    /// Kept for all functions, since a variable's type and value can fill megabytes.
    pub size: OnceLock<Option<u64>>,
}

/// An `attributes #N = { … }`, which many functions share.
#[derive(Debug)]
pub(super) struct AttributeGroup {
    /// Where the text after the `=` starts.
    pub start: u32,
    /// Each name and value.
    pub attributes: OnceLock<Vec<(Span, Span)>>,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub triple: Option<Span>,
    pub data_layout: Option<Span>,
    pub functions: Vec<FunctionEntry>,
    pub globals: Vec<GlobalEntry>,
    pub named_globals: FxHashMap<Box<str>, IrGlobalId>,
    pub numbered_globals: FxHashMap<u32, IrGlobalId>,
    pub attribute_groups: FxHashMap<u32, AttributeGroup>,
    /// Each node's number and where the text after its `=` starts, sorted by number.
    pub metadata: Vec<(u32, u32)>,
    /// The lines that start with `;` or `#`, each with its indentation and line feed.
    pub possible_comments: Vec<Span>,
    /// Where the text after the `=` of `!llvm.module.flags` starts.
    pub module_flags: Option<u32>,
    /// Where a global, attribute group or node is defined again. Only one definition is kept.
    pub redefinition: Option<u32>,
}

/// Whether a line may start an entity or a comment. Most start an instruction, and a table tells so without a branch.
#[inline(always)]
fn may_matter(line: &str) -> bool {
    const FIRST_BYTES: [bool; 256] = {
        let (mut table, mut rest): (_, &[u8]) = ([false; 256], b"d@!a}t;#");
        while let [first, more @ ..] = rest {
            (table[*first as usize], rest) = (true, more);
        }
        table
    };
    FIRST_BYTES[usize::from(*line.as_bytes().first().unwrap_or(&0))]
}

impl Index {
    pub fn new(whole: &str, ir: Span) -> Self {
        let mut index = Self::default();
        let text = &whole[ir.range()];
        scan::for_each_line(text, |start, line| {
            if may_matter(line) {
                index.line(whole, &text[start..], line);
            }
        });
        index.metadata.sort_by_key(|&(number, _)| number);
        let repeated = index.metadata.windows(2).find(|pair| pair[0].0 == pair[1].0);
        index.redefinition = index.redefinition.or(repeated.map(|pair| pair[1].1));
        index
    }

    /// Reads the first line of `text`, which is `line` after its indentation.
    #[inline(never)]
    fn line(&mut self, whole: &str, text: &str, line: &str) {
        let end = offset_in(text, line) + line.len();
        if matches!(line.as_bytes(), [b'd' | b'@' | b'!' | b'a' | b'}', ..] | [b't', b'a', b'r', ..]) {
            let mut at = Some(end - line.len());
            while let Some(from) = at {
                at = self.entity(whole, &text[from..], end.saturating_sub(from)).map(|taken| from + taken);
            }
        } else if line.starts_with([';', '#']) {
            self.possible_comments.push(Span::within(whole, &text[..text.len().min(end + 1)]));
        }
    }

    /// Records the entity, if any, that `text` starts with. Gives the place of another on the same line.
    fn entity(&mut self, whole: &str, text: &str, line_length: usize) -> Option<usize> {
        let line = text.get(..line_length)?;
        let span = Span::within(whole, text);
        let position = |mut tokens: Tokens| Span::within(whole, tokens.rest()).start;
        let mut tokens = Tokens::new(line);
        let first = tokens.next()?;
        let mut shares_line = false;
        match (first, first.split_at_checked(1)?) {
            ("define" | "declare", _) if tokens.peek() != ":" => {
                // The name may be on a later line, but never beyond the next function's keyword.
                let name = Tokens::new(text)
                    .skip(1)
                    .take_while(|token| !matches!(*token, "define" | "declare"))
                    .find_map(|token| token.strip_prefix('@'))?;
                self.end_function(span.start);
                let function = IrFunctionId(self.functions.len() as u32);
                self.add_global(name, span.start, Span::default(), Some(function));
                self.functions.push(FunctionEntry {
                    extent: span,
                    name: Span::within(whole, name),
                    is_definition: first == "define",
                    header: OnceLock::new(),
                    body: OnceLock::new(),
                });
                shares_line = first == "define" && !line.trim_ascii_end().ends_with('{');
            }
            ("}", _) => shares_line = true,
            ("target", _) => {
                let key = tokens.next()?;
                let value = tokens.eat("=").then(|| Span::within(whole, inside(tokens.peek())))?;
                match key {
                    "triple" => self.triple = Some(value),
                    "datalayout" => self.data_layout = Some(value),
                    _ => {}
                }
            }
            ("attributes", _) => {
                let number = tokens.next()?.strip_prefix('#')?.parse().ok()?;
                let start = tokens.eat("=").then(|| position(tokens))?;
                let group = AttributeGroup { start, attributes: OnceLock::new() };
                if self.attribute_groups.insert(number, group).is_some() {
                    self.redefinition.get_or_insert(span.start);
                }
                self.end_function(span.start);
            }
            (_, ("@", name)) if tokens.eat("=") => {
                self.end_function(span.start);
                self.add_global(name, span.start, Span::within(whole, tokens.rest()), None);
            }
            (_, ("!", name)) if tokens.eat("=") => {
                self.end_function(span.start);
                if name == "llvm.module.flags" {
                    self.module_flags = Some(position(tokens));
                }
                self.metadata.push((name.parse().ok()?, position(tokens)));
            }
            _ => {}
        }
        let starts_entity = |token: &&str| matches!(*token, "define" | "declare" | "attributes");
        let next = if shares_line { tokens.find(starts_entity)? } else { return None };
        Some(Span::within(text, next).start as usize)
    }

    /// A function's text reaches at most to the next entity.
    fn end_function(&mut self, at: u32) {
        if let Some(last) = self.functions.last_mut() {
            last.extent.end = last.extent.end.min(at);
        }
    }

    fn add_global(&mut self, name: &str, start: u32, text: Span, function: Option<IrFunctionId>) {
        let id = IrGlobalId(self.globals.len() as u32);
        self.globals.push(GlobalEntry { text, function, size: OnceLock::new() });
        let kept = *match Key::of(name) {
            Key::Number(number) => self.numbered_globals.entry(number).or_insert(id),
            Key::Text(text) => self.named_globals.entry(text.into()).or_insert(id),
        };
        if kept != id {
            self.redefinition.get_or_insert(start);
        }
    }
}
