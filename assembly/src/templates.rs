//! How an opcode is written in assembly, when there is no instruction to print.

use std::fmt::Write;

use rllc_mir::Opcode;

use crate::forms::{Form, Pattern, Slot};
use crate::habits::{Habits, State, amdgpu};
use crate::syntax::Syntax;

impl Syntax {
    /// The forms that an opcode is printed in, the most general first. `<2>` stands for the operand at position 2,
    /// and `<1,2>` for text that sets two.
    pub fn templates(&self, opcode: Opcode, variant: u8) -> Vec<String> {
        let name = self.facts.opcode_name(opcode);
        let own = self.templates_named(name, variant);
        match self.twin(name) {
            Some(twin) if own.is_empty() => self.templates_named(twin, variant),
            _ => own,
        }
    }

    /// The opcodes that are read or printed with a mnemonic, in any variant of the syntax.
    pub fn opcodes_with_mnemonic(&self, mnemonic: &str) -> Vec<Opcode> {
        let mut encoded = Vec::new();
        for variant in 0..self.variant_count() {
            let dialect = self.dialect(&State { variant, ..self.initial_state });
            encoded.extend(self.forms(mnemonic, dialect).iter().map(|form| form.opcodes));
        }
        encoded.sort_unstable();
        encoded.dedup();
        let is_written_so = |name: &str| encoded.iter().any(|form| self.is_encoded_as(name, form));
        let mut found = Vec::new();
        for opcode in self.facts.opcodes().filter(|_| !encoded.is_empty()) {
            let name = self.facts.opcode_name(opcode);
            if is_written_so(name) || self.twin(name).is_some_and(is_written_so) {
                found.push(opcode);
            }
        }
        found
    }

    /// Whether a form of the opcode `encoded` serves for the opcode `name`.
    pub(crate) fn is_encoded_as(&self, name: &str, encoded: &str) -> bool {
        encoded == name || (self.habits == Habits::Amdgpu && amdgpu::encodes(encoded, name))
    }

    /// The opcode whose forms serve for one that has none of its own.
    pub(crate) fn twin(&self, name: &str) -> Option<&'static str> {
        self.text.printed.named(name)?.split(' ').find_map(|word| word.strip_prefix('='))
    }

    fn templates_named(&self, name: &str, variant: u8) -> Vec<String> {
        let dialect = self.dialect(&State { variant, ..self.initial_state });
        let mut ranked = Vec::new();
        for mnemonic in self.printed_mnemonics(name) {
            for form in
                self.forms(&mnemonic, dialect).iter().filter(|form| self.is_encoded_as(name, form.opcodes))
            {
                if let Some(pattern) = self.pattern(form).filter(|pattern| pattern.is_printed) {
                    let free_slots = pattern.slots.iter().filter(|slot| slot.operand_count() > 0).count();
                    ranked.push((std::cmp::Reverse(free_slots), self.template(form, pattern)));
                }
            }
        }
        ranked.sort();
        ranked.dedup();
        ranked.into_iter().map(|(_, text)| text).collect()
    }

    fn template(&self, form: &Form, pattern: &Pattern) -> String {
        let mut text = form.mnemonic.replace('~', " ");
        let mut slots = pattern.slots.iter();
        for letter in pattern.text.chars() {
            match letter {
                '~' | '^' => text.push(' '),
                '@' => text += &slots.next().map(|slot| self.placeholder(slot)).unwrap_or_default(),
                _ => text.push(letter),
            }
        }
        text
    }

    fn placeholder(&self, slot: &Slot) -> String {
        if let (Some(first), Some(_)) = (slot.targets.first(), slot.index_kind) {
            return format!("<{first}..{}>", first + 4);
        }
        let mut positions: Vec<usize> =
            slot.targets.iter().copied().chain(slot.steps.iter().map(|step| step.0)).collect();
        positions.sort_unstable();
        positions.dedup();
        if positions.is_empty() {
            // The slot sets nothing: it is fixed text, or the next register of a list.
            return match (slot.range, self.table(slot).entries().next()) {
                (Some(range), _) => range.low.to_string(),
                (None, Some((spelling, _))) if slot.leader.is_none() => spelling.to_owned(),
                _ => "<next>".to_owned(),
            };
        }
        let mut text = String::new();
        for position in positions {
            let _ = write!(text, "{}{position}", if text.is_empty() { '<' } else { ',' });
        }
        text + ">"
    }
}
