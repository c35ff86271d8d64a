//! A block's successors, as far as its text tells without a target's `analyzeBranch`.

use rustc_hash::FxHashSet;

use super::{Block, Entity, Role, Statement, StatementKind, references};

/// A block that another block's text says it may go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor<'a> {
    /// `%bb.N` or `%bb.N.name`.
    pub text: &'a str,
    /// The `N`.
    pub number: &'a str,
    /// The branch weight, if a `successors:` line gives one.
    pub weight: Option<&'a str>,
}

impl<'a> Statement<'a> {
    /// The entries of a `successors:` line. Any other statement has none.
    pub fn successors(&self) -> impl Iterator<Item = Successor<'a>> {
        let parts = if self.kind == StatementKind::Successors { &self.parts[..] } else { &[] };
        parts.iter().enumerate().filter(|(_, part)| part.role == Role::Successor).filter_map(|(at, part)| {
            let weight = parts.get(at + 1).filter(|next| next.role == Role::Weight).map(|next| next.text);
            Some(Successor { text: part.text, number: references(part.text).next()?.id, weight })
        })
    }

    /// Whether this is a `successors:` line that gives every block the same weight. `value` reads a weight.
    pub fn has_even_weights<T: PartialEq>(&self, value: impl Fn(&'a str) -> Option<T>) -> bool {
        let mut weights = self.successors().map(|successor| successor.weight.and_then(&value));
        let Some(first @ Some(_)) = weights.next() else { return false };
        weights.all(|weight| weight == first)
    }
}

impl<'a> Block<'_, 'a> {
    /// The entries of the block's `successors:` lines, or `None` if it has no such line.
    pub fn listed_successors(&self) -> Option<Vec<Successor<'a>>> {
        let has_list = self.statements.iter().any(|statement| statement.kind == StatementKind::Successors);
        has_list.then(|| self.statements.iter().flat_map(Statement::successors).collect())
    }

    /// The blocks that its instructions name, each once. A PHI names predecessors, so it does not count.
    pub fn branch_targets(&self) -> Vec<Successor<'a>> {
        let (mut targets, mut seen) = (Vec::new(), FxHashSet::default());
        for statement in self.statements {
            if statement.opcode().is_none() || statement.is_phi() {
                continue;
            }
            for found in references(statement.text) {
                if found.entity == Entity::Block && seen.insert(found.id) {
                    targets.push(Successor { text: found.text, number: found.id, weight: None });
                }
            }
        }
        targets
    }
}

#[cfg(test)]
mod tests {
    use super::super::Body;

    #[test]
    fn lists_and_branches_are_read_apart() {
        let body = Body::parse(
            "bb.0:\n successors: %bb.1.a(4), %bb.2\n %0 = PHI %1, %bb.7\n B %bb.3\n B %bb.3\nbb.1:\n successors:\nbb.2:\n",
        );
        let blocks: Vec<_> = body.blocks().collect();
        let listed = blocks[0].listed_successors().unwrap();
        let listed: Vec<_> = listed.iter().map(|to| (to.text, to.number, to.weight)).collect();
        assert_eq!(listed, [("%bb.1.a", "1", Some("4")), ("%bb.2", "2", None)]);
        assert_eq!(Vec::from_iter(blocks[0].branch_targets().iter().map(|to| to.number)), ["3"]);
        assert_eq!((blocks[1].listed_successors(), blocks[2].listed_successors()), (Some(Vec::new()), None));
    }
}
