//! The webs of assembly, from a file or from CHECK lines.

use std::ops::Range;

use rllc_assembly::{Effects, Flow, Syntax};
use rllc_mir::llvm_ir::Module;
use rustc_hash::FxHashSet;

use super::action::{Access, Action, Role};
use super::calls::Calls;
use super::example::example;
use super::machine::Machine;
use super::walk::{Frame, find_webs};
use super::webs::Webs;

/// What `update_llc_test_checks.py` writes in place of the operands of an X86 shuffle, before its comment.
const HIDDEN_OPERANDS: &str = "{{.*#+}}";

pub(crate) struct AssemblyFlow<'m> {
    machine: &'m Machine,
    syntax: &'m Syntax,
    variant: u8,
    actions: Vec<(Action, Flow)>,
    /// How many actions there are up to the last instruction.
    code_end: usize,
    has_pads: bool,
    /// Whether a check leaves out the registers of an address.
    hides_addresses: bool,
    /// Whether a register is chosen by an index, as under AMDGPU's `s_set_gpr_idx_on`.
    is_indexed: bool,
}

impl<'m> AssemblyFlow<'m> {
    pub(crate) fn new(machine: &'m Machine, syntax: &'m Syntax, variant: u8) -> Self {
        Self {
            machine,
            syntax,
            variant,
            actions: Vec::new(),
            code_end: 0,
            has_pads: false,
            hides_addresses: false,
            is_indexed: false,
        }
    }

    /// Any code may stand here.
    pub(crate) fn gap(&mut self) {
        self.push(Action::unknown(), Flow::Next);
    }

    fn push(&mut self, action: Action, flow: Flow) {
        self.actions.push((action, flow));
        self.code_end = self.actions.len();
    }

    pub(crate) fn label(&mut self, name: &str) {
        let is_pad =
            self.has_pads && self.actions[..self.code_end].last().is_some_and(|last| last.1 != Flow::Next);
        self.actions
            .push((Action { label: Some(example(name, false).0), is_pad, ..Action::default() }, Flow::Next));
    }

    /// `start` is the place of the text in the source.
    pub(crate) fn directive(&mut self, text: &str, start: u32) {
        let name = text.split([' ', '\t']).next().unwrap_or_default();
        self.has_pads |= matches!(name, ".cfi_lsda" | ".seh_handler");
        let is_of_a_save = matches!(name, ".cfi_offset" | ".cfi_restore");
        if matches!(name, ".inst" | ".insn" | ".byte" | ".word" | ".long") && self.falls_through() {
            return self.gap();
        }
        if name.starts_with(".cfi_") || name.starts_with(".seh_") {
            let access = |(word, reg)| Access {
                word: Some(moved(word, start)),
                reg,
                role: Role::Unwind,
                is_fixed: !is_of_a_save,
            };
            let accesses = self.syntax.register_words(text).into_iter().map(access).collect();
            self.actions.push((Action { accesses, ..Action::default() }, Flow::Next));
        }
    }

    fn falls_through(&self) -> bool {
        self.actions[..self.code_end].last().is_some_and(|(_, flow)| match flow {
            Flow::Next => true,
            Flow::Jump { falls_through, .. } => *falls_through,
            // A call at the end of a function does not return.
            Flow::Call(_) | Flow::Return | Flow::End => false,
        })
    }

    pub(crate) fn instruction(&mut self, text: &str, start: u32) {
        self.is_indexed |= text.contains("movrel") || text.contains("gpr_idx");
        if let Some((_, shown)) = text.split_once(HIDDEN_OPERANDS) {
            let action = self.shuffle(shown, start + (text.len() - shown.len()) as u32);
            return self.push(action, Flow::Next);
        }
        let understood = [false, true].into_iter().find_map(|takes_last| {
            let (statement, places) = example(text, takes_last);
            Some((self.syntax.effects(&statement, self.variant)?, places))
        });
        let Some((Effects { accesses, flow, may_load, may_store }, places)) = understood else {
            let targets = text.split([' ', '\t', ',']).map(str::to_owned).collect();
            return self.push(Action { targets, ..Action::unknown() }, Flow::Next);
        };
        let mut action = Action { is_call: matches!(flow, Flow::Call(_)), ..Action::default() };
        for access in accesses {
            // A register that a regular expression has given is not written anywhere.
            let word = access.word.and_then(|word| {
                let first = places[word.start]?;
                (places[word.end - 1] == Some(first + word.len() - 1))
                    .then(|| moved(first..first + word.len(), start))
            });
            let write = if access.reads { Role::TiedWrite } else { Role::Write };
            let roles = [access.reads.then_some(Role::Read), access.writes.then_some(write)];
            for role in roles.into_iter().flatten() {
                let is_fixed = action.is_call && access.writes;
                action.accesses.push(Access { word: word.clone(), reg: access.reg, role, is_fixed });
            }
        }
        self.machine.mark_frame_accesses(&mut action, may_load, may_store);
        self.push(action, flow);
    }

    /// The comment of a shuffle or a load, such as `xmm1 {%k1} = xmm0[0],mem[1]`.
    fn shuffle(&mut self, shown: &str, start: u32) -> Action {
        let (words, equals) = (self.syntax.register_words(shown), shown.find('='));
        if words.first().zip(equals).is_none_or(|((first, _), equals)| equals < first.end) {
            return Action::unknown();
        }
        self.hides_addresses |= shown.contains("mem");
        let merges = shown.contains("{%k") && !shown.contains("{z}");
        let mut accesses = Vec::new();
        for (index, (word, reg)) in words.into_iter().enumerate() {
            let roles: &[Role] = match index {
                0 if merges => &[Role::Read, Role::TiedWrite],
                0 => &[Role::Write],
                _ => &[Role::Read],
            };
            let word = Some(moved(word, start));
            accesses.extend(roles.iter().map(|&role| Access {
                word: word.clone(),
                reg,
                role,
                is_fixed: false,
            }));
        }
        Action { accesses, ..Action::default() }
    }

    /// `module` is the IR that the code was made from, if that is at hand.
    pub(crate) fn finish(mut self, name: &str, module: Option<&Module>) -> Option<Webs> {
        if self.falls_through() {
            self.gap();
        }
        let (machine, actions) = (self.machine, std::mem::take(&mut self.actions));
        let labels: FxHashSet<String> =
            actions.iter().filter_map(|(action, _)| action.label.clone()).collect();
        let mut calls = Calls::new(machine, module, name, &actions);
        let has_indirect_jump =
            actions.iter().any(|(_, flow)| matches!(flow, Flow::Jump { target: None, .. }));
        let has_indirect_tail_calls =
            has_indirect_jump && (calls.is_unusual || calls.has_indirect_tail_calls());
        let mut resolved = Vec::new();
        for (mut action, flow) in actions {
            action.targets.retain(|target| labels.contains(target));
            match flow {
                Flow::Next => {}
                Flow::End => action.is_barrier = true,
                Flow::Call(callee) => calls.call(&mut action, callee.as_deref()),
                Flow::Return => calls.return_from(&mut action),
                Flow::Jump { target: Some(target), falls_through } if labels.contains(&target) => {
                    (action.targets, action.is_barrier) = (vec![target], !falls_through);
                }
                // It goes to a numeric label, or to a place without one.
                Flow::Jump { target: Some(target), .. } if is_relative(&target) => return None,
                Flow::Jump { target: None, falls_through: false } if !has_indirect_tail_calls => {
                    (action.is_indirect, action.is_barrier) = (true, true);
                }
                Flow::Jump { target, falls_through } => {
                    action.is_indirect = target.as_deref().is_none_or(|it| it.starts_with(['.', 'L']));
                    calls.pass_arguments(&mut action, target.as_deref());
                    action.reads_everything |= calls.is_unusual || (action.is_indirect && target.is_some());
                    (action.may_return, action.is_barrier) = (true, !falls_through);
                }
            }
            resolved.push(action);
        }
        if self.is_indexed {
            return None;
        }
        let frame = Frame {
            is_undefined: &|root| calls.is_undefined(root),
            callee_saved: Some(machine.callee_saved_around(&resolved)),
            may_pass_on: &|root| calls.has_guessed && !(self.hides_addresses && root.class == 0),
        };
        find_webs(machine, &resolved, &frame)
    }
}

fn moved(range: Range<usize>, start: u32) -> Range<u32> {
    start + range.start as u32..start + range.end as u32
}

fn is_relative(target: &str) -> bool {
    target.contains(['+', '-']) || target == "." || target.starts_with(|first: char| first.is_ascii_digit())
}
