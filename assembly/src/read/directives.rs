//! The directives that decide which instructions a file has, or how they are read. All others are passed over.

use rllc_mir::Diagnostic;

use super::Reader;
use super::statements::{Item, without_comments};
use crate::expression::is_symbol_byte;
use crate::habits::{Habits, riscv};

/// `.rept` may add this many items to a file.
const MOST_REPEATED: usize = 1 << 20;

/// A directive's name in lower case, and its arguments.
fn split(statement: &str) -> (String, &str) {
    let length = statement.bytes().position(|byte| !is_symbol_byte(byte)).unwrap_or(statement.len());
    (statement[..length].to_ascii_lowercase(), statement[length..].trim())
}

impl<'t> Reader<'t> {
    pub(super) fn follow_items(&mut self, items: &[Item<'t>]) {
        // For each open `.rept`: the position of its body, and how often that is still to be read.
        let mut repeats: Vec<(usize, i64)> = Vec::new();
        let (mut at, mut budget) = (0, items.len() + MOST_REPEATED);
        while let Some(&item) = items.get(at) {
            (at, budget) = (at + 1, budget.saturating_sub(1));
            let statement = match item {
                Item::Statement(statement) if statement.starts_with('.') => statement,
                _ => "",
            };
            let (name, arguments) = split(statement);
            let fault = match name.as_str() {
                ".end" => return,
                ".rept" => match self.number(&without_comments(arguments)) {
                    Some(count @ 1..) => {
                        repeats.push((at, count));
                        continue;
                    }
                    _ => "`.rept` needs a number of 1 or more".to_owned(),
                },
                ".endr" => match repeats.pop() {
                    None => "this `.endr` ends no `.rept`".to_owned(),
                    Some(_) if budget == 0 => format!("`.rept` may add {MOST_REPEATED} statements at most"),
                    Some((body, count)) => {
                        // One round is enough to show an error.
                        if count > 1 && self.unread.is_empty() && self.diagnostics.is_empty() {
                            repeats.push((body, count - 1));
                            at = body;
                        }
                        continue;
                    }
                },
                _ if [".macro", ".irp", ".irpc", ".include"].contains(&&*name) || name.starts_with(".if") => {
                    format!("`{name}` is not supported; llvm-mc can expand it first")
                }
                _ => {
                    self.follow(item);
                    continue;
                }
            };
            self.diagnostics.push(Diagnostic::error(self.span(statement), fault));
            return;
        }
        if let Some(&(body, _)) = repeats.last()
            && let Item::Statement(statement) = items[body - 1]
        {
            self.diagnostics.push(Diagnostic::error(self.span(statement), "this `.rept` has no `.endr`"));
        }
    }

    /// Whether a statement is a directive or an assignment.
    pub(super) fn follow_directive(&mut self, statement: &'t str) -> bool {
        if let Some((name, value)) = statement.split_once('=')
            && name.trim_end().bytes().all(is_symbol_byte)
            && !name.is_empty()
        {
            self.assign(name, value);
            return true;
        }
        if !statement.starts_with('.') {
            return false;
        }
        let (name, arguments) = split(statement);
        let (first, others) = arguments.split_once(',').unwrap_or((arguments, ""));
        let before = self.state;
        match (name.as_str(), self.syntax.habits) {
            (".set" | ".equ" | ".equiv", _) => self.assign(first, others),
            (".globl" | ".global" | ".weak", _) => _ = self.function_names.insert(first.trim()),
            (".type", _) if others.contains("function") => _ = self.function_names.insert(first.trim()),
            (".inst" | ".insn", _) => {
                let message = format!("`{name}` gives an instruction by its encoding, which is not decoded");
                self.diagnostics
                    .push(Diagnostic::warning(self.span(statement), message + ", so it is left out"));
            }
            (".intel_syntax", Habits::X86 { .. }) => self.state.variant = 1,
            (".att_syntax", Habits::X86 { .. }) => self.state.variant = 0,
            (".code16" | ".code32" | ".code64", Habits::X86 { .. }) => {
                self.state.is_64_bit = name == ".code64"
            }
            (_, Habits::RiscV { .. }) => {
                riscv::follow_directive(&name, arguments, &mut self.state, &mut self.saved_states)
            }
            _ => {}
        }
        if self.state != before {
            self.dialect = self.syntax.dialect(&self.state);
        }
        true
    }

    fn assign(&mut self, name: &str, value: &str) {
        match self.number(&without_comments(value)) {
            Some(number) => self.constants.insert(name.trim().to_owned(), number),
            None => self.constants.remove(name.trim()),
        };
    }
}
