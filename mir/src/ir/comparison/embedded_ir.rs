//! Comparing the LLVM IR of two files. It gives the symbols their meaning, steers the passes that are still
//! to run, and is their source of alias facts.
//!
//! Ignored are debug info, the names of the source file and of the compiler, the data layout, which llc
//! replaces, and declarations that only one file has or that are of intrinsics.

use std::collections::BTreeMap;

use super::ir_tokens::{AttributeGroups, header_tokens, same_tokens, significant_tokens};
use super::metadata::NodePairs;
use crate::MachineFunction;
use crate::llvm_ir::{Module, Tokens, entities, inside, node_number};
use crate::subtarget::Triple;
use crate::text::documents::offset_in;

/// A function, variable, type, comdat or list of named metadata.
#[derive(Clone, Copy)]
struct Entity<'a> {
    /// All of it but a function's body.
    text: &'a str,
    body: &'a str,
}

impl<'a> Entity<'a> {
    fn is_function(self) -> bool {
        matches!(Tokens::new(self.text).peek(), "define" | "declare")
    }

    /// Whether it adds nothing to the program unless something refers to it.
    fn is_declaration(self) -> bool {
        let mut tokens = Tokens::new(self.text);
        tokens.next() == Some("declare") || matches!(tokens.nth(1), Some("external" | "type"))
    }

    fn tokens(self, groups: &AttributeGroups<'a>) -> Vec<&'a str> {
        if self.is_function() {
            header_tokens(self.text, groups)
        } else {
            significant_tokens(self.text, groups)
        }
    }
}

#[derive(Default)]
struct Outline<'a> {
    /// By their names, with the sigil.
    entities: BTreeMap<&'a str, Entity<'a>>,
    groups: AttributeGroups<'a>,
    /// Module-level assembly, and anything that is not understood.
    other: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    fn of(module: &'a Module) -> Self {
        let mut outline = Self::default();
        for text in entities(module.text()) {
            let (entity, mut words) = (Entity { text, body: "" }, Tokens::new(text));
            let (first, last) = (words.peek(), words.trees().last().unwrap_or(text));
            match first {
                "source_filename" | "target" | "!llvm.ident" | "!llvm.dbg.cu" => {}
                "attributes" => outline.groups.extend(words.nth(1).map(|name| (name, inside(last)))),
                "define" | "declare" => {
                    let name = words.find(|word| word.starts_with('@')).unwrap_or(first);
                    let defined = Entity { text: text[..offset_in(text, last)].trim_ascii_end(), body: last };
                    outline.add(name, if first == "define" { defined } else { entity });
                }
                _ if node_number(first).is_some() => {}
                _ if words.nth(1) == Some("=") => outline.add(first, entity),
                _ => outline.other.extend(Tokens::new(entity.text)),
            }
        }
        outline
    }

    fn add(&mut self, name: &'a str, entity: Entity<'a>) {
        if !(name.starts_with("@llvm.") && entity.is_function())
            && let Some(namesake) = self.entities.insert(name, entity)
        {
            self.other.extend(Tokens::new(namesake.text));
        }
    }
}

/// The part of a comparison that all functions of two files share.
pub struct ModuleComparison<'a> {
    /// None if the two texts are the same.
    outlines: Option<(Outline<'a>, Outline<'a>)>,
    /// What differs outside the functions' bodies.
    difference: Option<&'a str>,
}

impl<'a> ModuleComparison<'a> {
    pub fn new(before: &'a Module, after: &'a Module) -> Self {
        if std::ptr::eq(before, after) || before.text() == after.text() {
            return Self { outlines: None, difference: None };
        }
        let (old, new) = (Outline::of(before), Outline::of(after));
        let difference = first_difference(&old, &new, &NodePairs::of_modules(before, after));
        Self { outlines: Some((old, new)), difference }
    }

    pub(super) fn is_same_text(&self) -> bool {
        self.outlines.is_none()
    }

    /// Says what differs outside the bodies of the IR's functions.
    pub(super) fn compare_globals(
        &self,
        before: &MachineFunction,
        after: &MachineFunction,
    ) -> Result<(), String> {
        if let Some(name) = self.difference {
            return Err(format!("the embedded IR differs in {name}"));
        }
        // Both functions were read for one target, whatever the later file states.
        if let Some(stated) =
            after.module().triple().filter(|&stated| Some(stated) != before.module().triple())
            && !Triple::new(stated).names_same_target(before.subtarget().triple())
        {
            return Err("the embedded IR names another triple".to_owned());
        }
        Ok(())
    }

    /// Says what differs, of all that two functions rest on.
    pub(super) fn compare_for<'f>(
        &'f self,
        before: &'f MachineFunction,
        after: &'f MachineFunction,
        needs_body: bool,
        nodes: &NodePairs<'f>,
    ) -> Result<(), String> {
        let Some((old, new)) = &self.outlines else { return Ok(()) };
        self.compare_globals(before, after)?;
        let is_same = match (definition_of(old, before), definition_of(new, after)) {
            (Some(earlier), Some(later)) => {
                let bodies = || {
                    (
                        significant_tokens(earlier.body, &old.groups),
                        significant_tokens(later.body, &new.groups),
                    )
                };
                !needs_body || {
                    let (earlier, later) = bodies();
                    same_tokens(&earlier, &later, true, nodes)
                }
            }
            // llc makes up such a function for a file without IR.
            (None, Some(later)) => matches!(later.tokens(&new.groups)[..], ["void", _]),
            (earlier, None) => earlier.is_none() && before.ir().is_none() && after.ir().is_none(),
        };
        if is_same { Ok(()) } else { Err("the function's embedded IR differs".to_owned()) }
    }
}

fn definition_of<'a>(outline: &Outline<'a>, function: &MachineFunction) -> Option<Entity<'a>> {
    let header = function.module().source().slice(function.ir()?.span());
    outline.entities.get(Tokens::new(header).find(|word| word.starts_with('@'))?).copied()
}

fn first_difference<'a>(old: &Outline<'a>, new: &Outline<'a>, nodes: &NodePairs<'a>) -> Option<&'a str> {
    for (&name, &earlier) in &old.entities {
        let is_kept = match new.entities.get(name) {
            Some(&later) => {
                earlier.body.is_empty() == later.body.is_empty()
                    && same_tokens(&earlier.tokens(&old.groups), &later.tokens(&new.groups), false, nodes)
            }
            None => earlier.is_declaration(),
        };
        if !is_kept {
            return Some(name);
        }
    }
    // A new function has a machine function of its own, which gets a verdict.
    let is_added = |(name, later): &(&&str, &Entity<'_>)| {
        !old.entities.contains_key(**name) && !later.is_declaration() && !later.is_function()
    };
    if let Some((&name, _)) = new.entities.iter().find(is_added) {
        return Some(name);
    }
    (old.other != new.other).then_some("its module-level assembly")
}
