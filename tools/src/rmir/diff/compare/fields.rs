//! Comparing two paired lines field by field. This is where equality is decided.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::matching::Matching;
use super::{NEW, OLD};
use crate::rmir::diff::read::{Field, Kind, Mention};
use crate::rmir::diff::report::Aspect;
use rllc_passes::sequence::align;

/// Fields that differ, or one that the other line lacks.
pub(super) struct FieldChange<'m> {
    pub(super) fields: [Option<&'m Field>; 2],
    pub(super) aspect: Aspect,
}

impl<'m> Matching<'m> {
    /// The fields of two lines that have the same form, in order.
    pub(super) fn alike_fields(&self, old: usize, new: usize) -> Vec<(&'m Field, &'m Field)> {
        let fields = [self.sides[OLD].fields(old), self.sides[NEW].fields(new)];
        let forms = |side: usize| fields[side].iter().map(move |field| self.sides[side].form(field));
        if forms(OLD).eq(forms(NEW)) {
            return fields[OLD].iter().zip(fields[NEW]).collect();
        }
        let hashes =
            [OLD, NEW].map(|side| forms(side).map(|form| FxBuildHasher.hash_one(form)).collect::<Vec<_>>());
        align(&hashes[OLD], &hashes[NEW])
            .into_iter()
            .map(|(old, new)| (&fields[OLD][old], &fields[NEW][new]))
            .collect()
    }

    pub(super) fn field_changes(&self, old: usize, new: usize) -> Vec<FieldChange<'m>> {
        let fields = [self.sides[OLD].fields(old), self.sides[NEW].fields(new)];
        let is_equal = |(old, new): (&Field, &Field)| self.difference(old, new).is_none();
        if fields[OLD].len() == fields[NEW].len() && fields[OLD].iter().zip(fields[NEW]).all(is_equal) {
            return Vec::new();
        }
        let mut changes = Vec::new();
        for aspect in [Aspect::Directive, Aspect::Code, Aspect::Flags, Aspect::Debug, Aspect::Comment] {
            let mut fields: [Vec<&Field>; 2] =
                fields.map(|fields| fields.iter().filter(|field| field.aspect == aspect).collect());
            if self.sides[OLD].lines[old].kind == Kind::LiveIns {
                for (side, fields) in fields.iter_mut().enumerate() {
                    let listing = self.sides[side];
                    let roots = |field| {
                        Vec::from_iter(listing.mentions(field).iter().map(|it| self.old_root(side, it.name)))
                    };
                    fields.sort_by_cached_key(|&field| roots(field));
                }
            }
            self.add_changes(&fields, &mut changes);
        }
        // A comment that gives an instruction's encoding or its operands changes with its registers.
        if changes.iter().any(|change| change.aspect == Aspect::Registers) {
            let is_echo = |field: &Field| {
                let comment = &self.sides[NEW].lines[new].text[field.span()];
                comment.contains("encoding:") || comment.contains(" = ")
            };
            changes.retain(|it| {
                it.aspect != Aspect::Comment
                    || it.fields[OLD].is_none()
                    || !it.fields[NEW].is_some_and(is_echo)
            });
        }
        changes
    }

    fn add_changes(&self, fields: &[Vec<&'m Field>; 2], changes: &mut Vec<FieldChange<'m>>) {
        let mut add = |old: Option<&'m Field>, new: Option<&'m Field>| {
            let aspect = match (old, new) {
                (Some(old), Some(new)) => self.difference(old, new),
                _ => old.or(new).map(|field| field.aspect),
            };
            if let Some(aspect) = aspect {
                changes.push(FieldChange { fields: [old, new], aspect });
            }
        };
        let hashes = [OLD, NEW].map(|side| {
            let listing = self.sides[side];
            let hash = |field: &&Field| {
                self.hash_with_names(side, listing.form(field), listing.mentions(field).iter().copied())
            };
            fields[side].iter().map(hash).collect::<Vec<_>>()
        });
        // Operands are known by their position, unless there are more or fewer of them.
        let anchors = if fields[OLD].len() == fields[NEW].len() {
            Vec::new()
        } else {
            align(&hashes[OLD], &hashes[NEW])
        };
        let mut next = (0, 0);
        for (old, new) in anchors.into_iter().chain([(fields[OLD].len(), fields[NEW].len())]) {
            let between = [&fields[OLD][next.0..old], &fields[NEW][next.1..new]];
            for at in 0..between[OLD].len().max(between[NEW].len()) {
                add(between[OLD].get(at).copied(), between[NEW].get(at).copied());
            }
            add(fields[OLD].get(old).copied(), fields[NEW].get(new).copied());
            next = (old + 1, new + 1);
        }
    }

    fn difference(&self, old: &Field, new: &Field) -> Option<Aspect> {
        let mentions = [self.sides[OLD].mentions(old), self.sides[NEW].mentions(new)];
        let is_same = old.aspect == new.aspect
            && self.sides[OLD].form(old) == self.sides[NEW].form(new)
            && mentions[OLD].len() == mentions[NEW].len()
            && mentions[OLD].iter().zip(mentions[NEW]).all(|(&old, &new)| self.is_same_name(old, new));
        if is_same {
            let in_registers = (old.registers != new.registers).then_some(Aspect::Registers);
            (old.flags != new.flags).then_some(Aspect::Flags).or(in_registers)
        } else {
            Some(old.aspect.min(new.aspect))
        }
    }

    /// The partner of a web, if that is in another register and may be.
    pub(super) fn renamed(&self, side: usize, name: usize) -> Option<usize> {
        let partner = self.names.partner(side, name)?;
        let ((own, _), (other, _)) =
            (self.sides[side].names[name].web?, self.sides[1 - side].names[partner].web?);
        (own.root != other.root && !own.is_fixed && !other.is_fixed && own.duty == other.duty)
            .then_some(partner)
    }

    /// The register that a web has, or had before it was renamed.
    fn old_root(&self, side: usize, name: usize) -> Option<usize> {
        let (side, name) =
            self.renamed(side, name).filter(|_| side == NEW).map_or((side, name), |old| (OLD, old));
        self.sides[side].names[name].web.map(|(web, _)| web.root.index())
    }

    /// A register's class counts where it is defined or, if it never is, everywhere.
    fn is_same_name(&self, old: Mention, new: Mention) -> bool {
        let (old_name, new_name) = (&self.sides[OLD].names[old.name], &self.sides[NEW].names[new.name]);
        if let (Some((old_web, _)), Some((new_web, _))) = (old_name.web, new_name.web) {
            // Where neither is renamed, the same register has the same definitions unless some other line differs.
            let stays = old_web.root == new_web.root
                && self.renamed(OLD, old.name).or(self.renamed(NEW, new.name)).is_none();
            return old_web.duty == new_web.duty && (stays || self.renamed(OLD, old.name) == Some(new.name));
        }
        let class_counts = old.is_def || old_name.def_count == 0;
        self.names.partner(OLD, old.name) == Some(new.name)
            && (!class_counts || old_name.class_and_type == new_name.class_and_type)
    }
}
