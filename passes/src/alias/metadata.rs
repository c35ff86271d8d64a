//! What `!tbaa`, `!alias.scope` and `!noalias` promise about two accesses.

use rllc_mir::module::{Module, integer_operand, node_number, node_operands};
use smallvec::SmallVec;

/// A chain of type nodes longer than this is taken to be a cycle.
const MAX_TYPE_DEPTH: usize = 256;
/// How many of the scopes that an access excludes are read.
const MAX_EXCLUDED_SCOPES: usize = 256;

/// An access of a scalar type, at an offset in a value of a base type.
#[derive(Clone, Copy)]
struct Tag {
    base: u32,
    access: u32,
    offset: u64,
}

fn operands(module: &Module, node: u32) -> impl Iterator<Item = &str> + Clone {
    node_operands(module.metadata(node).unwrap_or_default())
}

fn tag(module: &Module, node: u32) -> Option<Tag> {
    let mut parts = operands(module, node);
    let (base, access) = (node_number(parts.next()?)?, node_number(parts.next()?)?);
    // A type that starts with a node is in the sized format, which is not read.
    let is_sized = operands(module, access).next().and_then(node_number).is_some();
    (!is_sized).then_some(Tag { base, access, offset: integer_operand(parts.next()?)? })
}

/// A scalar type, and the more general ones up to the root.
fn ancestors(module: &Module, node: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(node), |&node| node_number(operands(module, node).nth(1)?))
        .take(MAX_TYPE_DEPTH)
}

/// The member of a type that holds an offset, and the offset within it.
fn member_at(module: &Module, node: u32, offset: u64) -> Option<(u32, u64)> {
    let mut parts = operands(module, node).skip(1);
    let members = std::iter::from_fn(|| {
        let member = node_number(parts.next()?)?;
        Some((member, parts.next().map_or(Some(0), integer_operand)?))
    });
    members.take_while(|&(_, start)| start <= offset).last().map(|(member, start)| (member, offset - start))
}

/// If `inner`'s base type lies on the way to what `outer` accesses: whether both reach one member.
fn meets_within(module: &Module, outer: Tag, inner: Tag, common: u32) -> Option<bool> {
    if outer.access == outer.base && outer.access == common {
        return Some(true);
    }
    let path =
        std::iter::successors(Some((outer.base, outer.offset)), |&(node, at)| member_at(module, node, at));
    let (node, offset) = path.take(MAX_TYPE_DEPTH).find(|&(node, _)| node == inner.base)?;
    Some(offset == inner.offset || node == outer.access || inner.base == inner.access)
}

/// Whether the source language's types keep two accesses with these tags apart.
pub(super) fn types_differ(module: &Module, a: u32, b: u32) -> bool {
    let meet = || {
        let (a, b) = (tag(module, a)?, tag(module, b)?);
        let above_a: SmallVec<[u32; 8]> = ancestors(module, a.access).collect();
        let common = ancestors(module, b.access).find(|node| above_a.contains(node))?;
        Some(
            meets_within(module, a, b, common)
                .or_else(|| meets_within(module, b, a, common))
                .unwrap_or(false),
        )
    };
    a != b && meet() == Some(false)
}

/// Whether, in some domain, every scope of one access is among those that the other excludes.
pub(super) fn scopes_exclude(module: &Module, scopes: u32, excluded: u32) -> bool {
    let domain = |scope: u32| node_number(operands(module, scope).nth(1)?);
    let list = |node| operands(module, node).filter_map(node_number);
    let excluded: SmallVec<[u32; 8]> = list(excluded).take(MAX_EXCLUDED_SCOPES).collect();
    let scopes: SmallVec<[(Option<u32>, bool); 8]> =
        list(scopes).map(|scope| (domain(scope), excluded.contains(&scope))).collect();
    let covered =
        |domain: Option<u32>| scopes.iter().all(|&(other, is_excluded)| other != domain || is_excluded);
    scopes.iter().any(|&(domain, is_excluded)| is_excluded && domain.is_some() && covered(domain))
}
