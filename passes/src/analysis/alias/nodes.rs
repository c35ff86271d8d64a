//! Metadata tuples, uniqued as in LLVM: two with equal operands are one node, whatever their numbers.

use std::sync::Arc;

use rllc_mir::llvm_ir::{Module, Tokens, inside, node_number};
use rustc_hash::FxHashMap;

/// Nodes nested deeper than this are not read.
const MAX_DEPTH: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Node(Node),
    /// The node that has this operand, which makes it distinct.
    Itself,
    Text(Vec<u8>),
    Integer {
        bits: u32,
        value: u64,
    },
}

impl Operand {
    pub fn node(&self) -> Option<Node> {
        if let Self::Node(node) = *self { Some(node) } else { None }
    }

    pub fn integer(&self) -> Option<u64> {
        if let Self::Integer { value, .. } = *self { Some(value) } else { None }
    }
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    operands: Vec<Arc<[Operand]>>,
    uniqued: FxHashMap<Arc<[Operand]>, Node>,
    /// None for a node that is not understood, or is still being read and so lies on a cycle.
    numbered: FxHashMap<u32, Option<Node>>,
}

impl Nodes {
    /// Node `!number`, if it and all that it refers to are tuples of nodes, strings and integers.
    pub fn read(&mut self, module: &Module, number: u32) -> Option<Node> {
        self.read_numbered(module, number, MAX_DEPTH)
    }

    pub fn operands(&self, node: Node) -> &[Operand] {
        &self.operands[node.0]
    }

    fn read_numbered(&mut self, module: &Module, number: u32, depth: u32) -> Option<Node> {
        if let Some(&known) = self.numbered.get(&number) {
            return known;
        }
        self.numbered.insert(number, None);
        let node = self.read_tuple(module, module.metadata(number)?, Some(number), depth);
        self.numbered.insert(number, node);
        node
    }

    fn read_tuple(&mut self, module: &Module, text: &str, number: Option<u32>, depth: u32) -> Option<Node> {
        let depth = depth.checked_sub(1)?;
        let mut tokens = Tokens::new(text);
        let is_distinct = tokens.eat("distinct");
        if !tokens.eat("!") {
            return None;
        }
        let list = inside(tokens.tree().filter(|tree| tree.starts_with('{'))?);
        let operands = Tokens::new(list).items().map(|item| self.read_operand(module, item, number, depth));
        let operands: Arc<[Operand]> = operands.collect::<Option<_>>()?;
        let fresh = Node(self.operands.len());
        let node = if is_distinct || operands.contains(&Operand::Itself) {
            fresh
        } else {
            *self.uniqued.entry(Arc::clone(&operands)).or_insert(fresh)
        };
        if node == fresh {
            self.operands.push(operands);
        }
        Some(node)
    }

    fn read_operand(
        &mut self,
        module: &Module,
        text: &str,
        owner: Option<u32>,
        depth: u32,
    ) -> Option<Operand> {
        if let Some(number) = node_number(text) {
            if Some(number) == owner {
                return Some(Operand::Itself);
            }
            return self.read_numbered(module, number, depth).map(Operand::Node);
        }
        if let Some(quoted) = text.strip_prefix("!\"") {
            return unescaped(quoted.strip_suffix('"')?).map(Operand::Text);
        }
        if let Some((bits, value)) = text.strip_prefix('i').and_then(|rest| rest.split_once(' ')) {
            let (bits, value): (u32, u64) = (bits.parse().ok()?, value.trim_start().parse().ok()?);
            return (value.unbounded_shr(bits) == 0).then_some(Operand::Integer { bits, value });
        }
        self.read_tuple(module, text, None, depth).map(Operand::Node)
    }
}

/// The bytes of a string, which need not be UTF-8.
fn unescaped(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        if let Some(after) = escaped.strip_prefix('\\') {
            bytes.push(b'\\');
            rest = after;
        } else {
            let (digits, after) = escaped.split_at_checked(2).filter(|_| !escaped.starts_with('+'))?;
            bytes.push(u8::from_str_radix(digits, 16).ok()?);
            rest = after;
        }
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
