//! Names that rllc does not know: which are mistakes, which are carried, and what that costs.

use std::fmt::Write;

use super::{Read, Scope};
use crate::syntax::{Entity, Reference, references};
use crate::text::documents::offset_in;
use crate::text::grammar::operand::register;
use crate::text::yaml::Node;
use crate::{Diagnostic, LiteralKind, Operand, PhysReg, Reg, RegFlags, did_you_mean};

const WAYS_ON: &str = "if it is from another LLVM, give that build's tables with --facts, or carry it as opaque \
                       with --allow-unknown";

impl Scope<'_> {
    /// The error for a name that the target's facts lack. `--allow-unknown` makes its instruction opaque.
    #[cold]
    pub(super) fn unknown<S: AsRef<str>>(
        &self,
        name: &str,
        message: String,
        known: impl IntoIterator<Item = S>,
    ) -> Box<Diagnostic> {
        let mut error = self.error(name, message);
        error.may_be_carried = true;
        // Advice is costly, and nobody would see it.
        if !self.file.allows_unknown() {
            let nearest = did_you_mean(name, known);
            error.help = Some(nearest.map_or(WAYS_ON.to_owned(), |nearest| format!("{nearest}\n{WAYS_ON}")));
        }
        error.into()
    }

    /// Whether the user has asked to go on despite this error. If so, it becomes a warning.
    #[cold]
    pub(super) fn excuses(&self, error: &Diagnostic) -> bool {
        let is_excused = error.may_be_carried && self.file.allows_unknown();
        if is_excused {
            let message = format!("{}; what has it is carried as opaque", error.message);
            self.file.warn(Diagnostic::warning(error.span, message));
        }
        is_excused
    }

    /// Decides on a word that is kept as written, such as a key or a flag. A word that the table of dialects
    /// lists is kept in silence, a near miss of a known one is an error, and any other gets a warning.
    #[cold]
    pub(super) fn carry_word<'k>(
        &self,
        word: &str,
        what: &str,
        known: impl IntoIterator<Item = &'k str>,
        listed: impl Iterator<Item = &'static str> + Clone,
    ) -> Read<()> {
        if listed.clone().any(|listed| listed == word) {
            return Ok(());
        }
        let unknown = self.error(word, format!("unknown {what} `{word}`"));
        let mut candidates: Vec<&str> = known.into_iter().collect();
        for name in listed {
            candidates.push(name);
        }
        match did_you_mean(word, candidates).filter(|_| !self.file.allows_unknown()) {
            Some(advice) => Err(unknown.with_help(advice).into()),
            None => {
                self.file
                    .warn(Diagnostic::warning(unknown.span, unknown.message + "; it is kept as written"));
                Ok(())
            }
        }
    }

    /// Records that no analysis of the function can be trusted.
    pub(super) fn obscure(&mut self, text: &str, cause: &'static str) {
        let span = self.span(text);
        self.function.carried_mut().obscurity.get_or_insert((span, cause));
    }

    /// An operand of an opaque instruction that stays text.
    #[cold]
    pub(super) fn opaque_operand(&mut self, text: &str) -> Operand {
        let mut hides_register = text.contains('$');
        for reference in references(text) {
            if reference.entity == Entity::VirtReg {
                hides_register = true;
                self.note_hidden_vreg(&text[offset_in(text, reference.text)..], reference.text);
            } else if reference.entity == Entity::Block {
                self.obscure(text, "an unknown operand names a block");
            }
        }
        if hides_register {
            self.obscure(text, "an unknown operand may overlap any register");
        }
        let renumbered = self.renumbered(text);
        Operand::Literal(LiteralKind::Opaque, self.function.intern(&renumbered))
    }

    /// Makes a register that `text` starts with, which gives it its number. The header must list the class that
    /// the text gives it.
    fn note_hidden_vreg(&mut self, text: &str, name: &str) {
        let class = register(text, RegFlags::empty()).ok().and_then(|(_, reg)| reg.class);
        if let Some((reg, class)) = self.reg(name).ok().and_then(Reg::virt).zip(class) {
            let outcome = self.constrain(reg, class);
            self.record(outcome);
        }
    }

    /// A physical register outside an instruction. One that is unknown and excused gets an id after the target's.
    pub(super) fn listed_reg(&mut self, name: &str) -> Read<PhysReg> {
        self.phys_reg(name).or_else(|error| {
            if !self.excuses(&error) {
                return Err(error);
            }
            self.obscure(name, "an unknown register may overlap any other");
            let (first, name) = (self.facts.reg_count(), self.function.intern(&name[1..]));
            let carried = self.function.carried_mut();
            if !carried.register_ids.contains_key(&name) {
                let id = u16::try_from(first + carried.registers.len()).map_err(|_| error)?;
                carried.register_ids.insert(name, id);
                carried.registers.push(name);
            }
            Ok(PhysReg(carried.register_ids[&name]))
        })
    }

    /// A physical register in the header.
    pub(super) fn header_reg(&mut self, node: &Node<'_>) -> Result<PhysReg, Diagnostic> {
        self.in_scalar(node, Self::listed_reg)
    }

    /// A text with the numbers that its registers, blocks and table entries print with.
    pub(super) fn renumbered(&self, text: &str) -> String {
        let (mut renumbered, mut done) = (String::new(), 0);
        for reference in references(text) {
            if let Some(number) = self.printed_number(reference) {
                let start = offset_in(text, reference.id);
                let _ = write!(renumbered, "{}{number}", &text[done..start]);
                done = start + reference.id.len();
            }
        }
        renumbered + &text[done..]
    }

    fn printed_number(&self, reference: Reference<'_>) -> Option<usize> {
        let (written, frame) = (reference.id.parse().ok()?, &self.function.frame);
        Some(match reference.entity {
            Entity::VirtReg => self.vregs.get(written)?.index(),
            Entity::Block => self.blocks.get(written)?.index(),
            Entity::Stack => frame.printed_id(self.stack.get(written)?) as usize,
            Entity::FixedStack => frame.printed_id(self.fixed_stack.get(written)?) as usize,
            Entity::Constant => self.constants.get(written)? as usize,
            Entity::JumpTable => self.jump_tables.get(written)? as usize,
            _ => return None,
        })
    }
}
