//! Comparing metadata by its content, since llc numbers the nodes anew each time that it prints them.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::MachineFunction;
use crate::llvm_ir::{Module, Tokens, node_number, node_operands};

/// The nodes that one side can name.
struct Nodes<'a> {
    module: &'a Module,
    /// Those of `machineMetadataNodes`.
    own: FxHashMap<u32, &'a str>,
}

impl<'a> Nodes<'a> {
    fn of(function: &'a MachineFunction) -> Self {
        let definition = |&node| {
            let (name, text) = function.text(node).split_once('=')?;
            Some((node_number(name.trim())?, text.trim()))
        };
        Self {
            module: function.module(),
            own: function.header.metadata_nodes.iter().filter_map(definition).collect(),
        }
    }

    /// The text of a node, which is either numbered or written in place.
    fn text(&self, reference: &'a str) -> Option<&'a str> {
        let Some(number) = node_number(reference) else { return Some(reference) };
        self.own.get(&number).copied().or_else(|| self.module.metadata(number))
    }
}

/// The nodes that have been found equal so far.
pub(super) struct NodePairs<'a> {
    before: Nodes<'a>,
    after: Nodes<'a>,
    equal: RefCell<FxHashSet<(u32, u32)>>,
    /// A `distinct` node, such as an alias scope, has an identity, and so one counterpart at most.
    counterparts: RefCell<[FxHashMap<u32, u32>; 2]>,
}

impl<'a> NodePairs<'a> {
    pub fn of_modules(before: &'a Module, after: &'a Module) -> Self {
        let nodes = |module| Nodes { module, own: FxHashMap::default() };
        Self::new(nodes(before), nodes(after))
    }

    pub fn of_functions(before: &'a MachineFunction, after: &'a MachineFunction) -> Self {
        Self::new(Nodes::of(before), Nodes::of(after))
    }

    fn new(before: Nodes<'a>, after: Nodes<'a>) -> Self {
        Self { before, after, equal: RefCell::default(), counterparts: Default::default() }
    }

    /// Nodes may refer to themselves, so a pair is assumed equal while its operands are compared.
    pub fn are_equal(&self, before: &'a str, after: &'a str) -> bool {
        let (mut pending, mut assumed) = (vec![(before, after)], Vec::new());
        while let Some((before, after)) = pending.pop() {
            let numbers = node_number(before).zip(node_number(after));
            if numbers.is_some_and(|numbers| !self.equal.borrow_mut().insert(numbers)) {
                continue;
            }
            assumed.extend(numbers);
            if self.compare_one(before, after, &mut pending) != Some(true) {
                for numbers in assumed {
                    self.equal.borrow_mut().remove(&numbers);
                }
                return false;
            }
        }
        true
    }

    fn compare_one(
        &self,
        before: &'a str,
        after: &'a str,
        pending: &mut Vec<(&'a str, &'a str)>,
    ) -> Option<bool> {
        let numbers = node_number(before).zip(node_number(after));
        let (mut before, mut after) =
            (Tokens::new(self.before.text(before)?), Tokens::new(self.after.text(after)?));
        let (was_distinct, is_distinct) = (before.eat("distinct"), after.eat("distinct"));
        if before.peek().starts_with("!DI") && after.peek().starts_with("!DI") {
            // Debug info.
            return Some(true);
        }
        if before.peek() != "!" || after.peek() != "!" {
            return Some(before.eq(after));
        }
        // llc prints `distinct` on a node that refers to itself, where people leave it out.
        if was_distinct && !is_distinct {
            return Some(false);
        }
        if let Some((old, new)) = numbers.filter(|_| is_distinct) {
            let [forward, backward] = &mut *self.counterparts.borrow_mut();
            if *forward.entry(old).or_insert(new) != new || *backward.entry(new).or_insert(old) != old {
                return Some(false);
            }
        }
        let (before, after) = (node_operands(before.rest()), node_operands(after.rest()));
        pending.extend(before.clone().zip(after.clone()));
        Some(before.count() == after.count())
    }
}
