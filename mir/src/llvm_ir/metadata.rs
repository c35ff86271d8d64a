//! Numbered metadata nodes, read from their text.

use super::Module;
use super::lexer::{Tokens, inside};
use crate::Span;

/// The `N` of `!N`.
pub fn node_number(text: &str) -> Option<u32> {
    text.strip_prefix('!')?.parse().ok()
}

/// The `N` of `KIND !N` in an instruction or a header.
pub(super) fn attachment(text: &str, kind: &str) -> Option<u32> {
    node_number(Tokens::new(text).after(kind)?.next()?)
}

/// The operands of a tuple, or the `key: value` fields of a specialised node.
pub fn node_operands(node: &str) -> impl Iterator<Item = &str> + Clone {
    let list = Tokens::new(node).trees().find(|tree| tree.starts_with(['{', '(']));
    Tokens::new(inside(list.unwrap_or_default())).items()
}

/// The value of a field of a specialised node such as `!DILocation(line: 3, scope: !4)`.
pub fn node_field<'a>(node: &'a str, key: &str) -> Option<&'a str> {
    node_operands(node)
        .find_map(|field| Some(field.strip_prefix(key)?.trim_start().strip_prefix(':')?.trim()))
}

/// The number in an operand such as `i64 8`.
pub fn integer_operand(operand: &str) -> Option<u64> {
    Tokens::new(operand).nth(1)?.parse().ok()
}

impl Module {
    /// The text of node `!number`, from after its `=`.
    pub fn metadata(&self, number: u32) -> Option<&str> {
        let mut tokens = self.tokens_from(self.metadata_start(number)?);
        let start = tokens.rest();
        tokens.eat("distinct");
        tokens.next();
        tokens.tree();
        Some(tokens.since(start))
    }

    /// Whether there is a node `!number`.
    pub(crate) fn has_metadata(&self, number: u32) -> bool {
        self.metadata_start(number).is_some()
    }

    #[inline]
    fn metadata_start(&self, number: u32) -> Option<u32> {
        let nodes = &self.index.metadata;
        match nodes.get(number as usize) {
            Some(&(found, start)) if found == number => Some(start),
            _ => nodes.binary_search_by_key(&number, |&(found, _)| found).ok().map(|at| nodes[at].1),
        }
    }

    /// The value of a module flag, such as `!"lp64d"` for `target-abi`.
    pub fn module_flag(&self, name: &str) -> Option<&str> {
        let flag = |node| {
            let mut operands = node_operands(self.metadata(node_number(node)?)?).skip(1);
            let key = inside(operands.next()?.strip_prefix('!')?);
            Some((key.into(), Span::within(self.source.text(), operands.next()?)))
        };
        let list = self.index.module_flags?;
        let flags = self
            .module_flags
            .get_or_init(|| node_operands(self.tokens_from(list).rest()).filter_map(flag).collect());
        Some(self.source.slice(*flags.get(name)?))
    }

    /// The count in a node such as `!{!"function_entry_count", i64 5}`.
    pub(super) fn metadata_count(&self, number: u32) -> Option<u64> {
        integer_operand(node_operands(self.metadata(number)?).nth(1)?)
    }
}
