//! What `!tbaa`, `!alias.scope` and `!noalias` promise about two accesses. A node that is not in
//! the expected form promises nothing.

use rllc_mir::llvm_ir::Module;
use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::{Node, Nodes, Operand};

/// A chain of type nodes longer than this is not followed.
const MAX_TYPE_DEPTH: usize = 256;

/// An access of a scalar type, at an offset in a value of a base type.
#[derive(Clone, Copy)]
struct Tag {
    base: Node,
    access: Node,
    offset: u64,
}

/// The nodes that have been read, and the answers for pairs of their numbers.
#[derive(Debug, Default)]
pub(super) struct Promises {
    nodes: Nodes,
    types_differ: FxHashMap<(u32, u32), bool>,
    scopes_exclude: FxHashMap<(u32, u32), bool>,
}

impl Promises {
    /// Whether the source language's types keep two accesses with these tags apart.
    pub fn types_differ(&mut self, module: &Module, a: u32, b: u32) -> bool {
        *self.types_differ.entry((a, b)).or_insert_with(|| {
            let tags = self.nodes.read(module, a).zip(self.nodes.read(module, b));
            tags.and_then(|(a, b)| types_meet(&self.nodes, a, b)) == Some(false)
        })
    }

    /// Whether, in some domain, every scope of one access is among those that the other excludes.
    pub fn scopes_exclude(&mut self, module: &Module, scopes: u32, excluded: u32) -> bool {
        *self.scopes_exclude.entry((scopes, excluded)).or_insert_with(|| {
            let lists = self.nodes.read(module, scopes).zip(self.nodes.read(module, excluded));
            lists.and_then(|(scopes, excluded)| covers_a_domain(&self.nodes, scopes, excluded)) == Some(true)
        })
    }
}

fn tag(nodes: &Nodes, node: Node) -> Option<Tag> {
    let [base, access, offset, ..] = nodes.operands(node) else { return None };
    let tag = Tag { base: base.node()?, access: access.node()?, offset: offset.integer()? };
    // A type that starts with a node is in the sized format, which is not read.
    let is_sized = |node| matches!(nodes.operands(node), [Operand::Node(_), ..]);
    (!is_sized(tag.base) && !is_sized(tag.access)).then_some(tag)
}

/// A scalar type, and the more general ones up to the root.
fn ancestors(nodes: &Nodes, node: Node) -> Option<Vec<Node>> {
    let parent = |&node: &Node| nodes.operands(node).get(1)?.node();
    let chain: Vec<Node> = std::iter::successors(Some(node), parent).take(MAX_TYPE_DEPTH).collect();
    (chain.len() < MAX_TYPE_DEPTH).then_some(chain)
}

/// The types that enclose an access, from its base type down to the root, each with the offset in it.
fn access_path(nodes: &Nodes, tag: Tag) -> Option<Vec<(Node, u64)>> {
    let (mut node, mut offset) = (tag.base, tag.offset);
    let mut path = Vec::new();
    while path.len() < MAX_TYPE_DEPTH {
        path.push((node, offset));
        let members = match nodes.operands(node) {
            [] | [_] | [Operand::Itself, Operand::Text(_)] => return Some(path),
            [_, members @ ..] => members,
        };
        let mut holder = None;
        for member in members.chunks(2) {
            let start = member.get(1).map_or(Some(0), Operand::integer)?;
            if start > offset {
                break;
            }
            holder = Some((member[0].node()?, offset - start));
        }
        (node, offset) = holder?;
    }
    None
}

/// Whether accesses with two tags may be to one member.
fn types_meet(nodes: &Nodes, a: Node, b: Node) -> Option<bool> {
    let (a, b) = (tag(nodes, a)?, tag(nodes, b)?);
    let above_a = ancestors(nodes, a.access)?;
    let common = ancestors(nodes, b.access)?.into_iter().find(|node| above_a.contains(node))?;
    for (outer, inner) in [(a, b), (b, a)] {
        if outer.access == outer.base && outer.access == common {
            return Some(true);
        }
        if let Some((node, offset)) = access_path(nodes, outer)?.into_iter().find(|step| step.0 == inner.base)
        {
            return Some(offset == inner.offset || node == outer.access || inner.base == inner.access);
        }
    }
    Some(false)
}

fn covers_a_domain(nodes: &Nodes, scopes: Node, excluded: Node) -> Option<bool> {
    let excluded: FxHashSet<Node> = nodes.operands(excluded).iter().filter_map(Operand::node).collect();
    let mut is_covered = FxHashMap::<Node, bool>::default();
    for scope in nodes.operands(scopes) {
        let scope = scope.node()?;
        let domain = nodes.operands(scope).get(1)?.node()?;
        *is_covered.entry(domain).or_insert(true) &= excluded.contains(&scope);
    }
    Some(is_covered.into_values().any(|covered| covered))
}
