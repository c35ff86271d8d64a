//! The parts of an instruction that other releases spell otherwise. Each is read as the reference's, and its
//! text is remembered for the printer.

use super::{Read, Scope};
use crate::facts::generic;
use crate::inline_asm::groups;
use crate::text::dialect::asm_words::{self, Fault};
use crate::text::dialect::{CHANGES, Change, listed};
use crate::text::documents::offset_in;
use crate::text::grammar::MI_FLAGS;
use crate::text::holds_sub_reg_index;
use crate::text::operand_spans::written_operands;
use crate::{InstrId, NewInstr, Opcode, Operand};

/// The words that start a line of a body and are no opcode.
pub const KEYWORDS: [&str; 2] = ["successors", "liveins"];

fn kept_comments() -> impl Iterator<Item = &'static str> + Clone {
    listed(|row| if let Change::OperandComment(start) = row { Some(start) } else { None })
}

/// Whether a line has a comment on an operand that the reference would not write again.
pub fn has_kept_comments(line: &str) -> bool {
    let after_slashes = memchr::memchr_iter(b'/', line.as_bytes()).map(|at| &line[at + 1..]);
    let mut comments = after_slashes.filter_map(|rest| rest.strip_prefix("* "));
    comments.any(|comment| kept_comments().any(|start| comment.starts_with(start)))
}

/// The `/* … */` that follows an operand in its line, and the text inside it.
fn comment_after<'a>(line: &'a str, operand: &str) -> Option<(&'a str, &'a str)> {
    let rest = line.get(offset_in(line, operand) + operand.len()..)?.trim_ascii_start();
    let (inside, _) = rest.strip_prefix("/*")?.split_once("*/")?;
    Some((&rest[..inside.len() + "/**/".len()], inside.trim_ascii_start()))
}

impl Scope<'_> {
    /// An opcode that the facts lack: the reference's twin, or `None` for one that is opaque without a flag.
    #[cold]
    pub(super) fn other_opcode(&mut self, name: &str) -> Read<Option<Opcode>> {
        let facts = self.facts;
        for &(_, change) in CHANGES {
            match change {
                Change::GenericOpcode(generic) if generic == name => return Ok(None),
                Change::RenamedOpcode(old, new) if new == name => {
                    let Some(twin) = facts.find_opcode(old) else { break };
                    self.function.carried_mut().opcode_names.insert(twin, new);
                    return Ok(Some(twin));
                }
                _ => {}
            }
        }
        let known = facts.opcodes().map(|opcode| facts.opcode_name(opcode));
        let words = MI_FLAGS.iter().map(|(name, _)| *name).chain(KEYWORDS);
        Err(self.unknown(name, format!("{} has no opcode `{name}`", facts.name()), known.chain(words)))
    }

    /// Adds a flag that has no bit to those of the instruction being read.
    #[cold]
    pub(super) fn carry_flag(&mut self, instr: &mut NewInstr, word: &str) -> Read<()> {
        let listed = listed(|row| if let Change::InstrFlag(name) = row { Some(name) } else { None });
        self.carry_word(word, "instruction flag", MI_FLAGS.map(|(name, _)| name), listed)?;
        let flags = &mut instr.annotations.get_or_insert_default().carried_flags;
        let text = flags.map_or(word.to_owned(), |earlier| format!("{} {word}", self.function.text(earlier)));
        *flags = Some(self.function.intern(&text));
        Ok(())
    }

    /// The number for inline assembly's flags or for a group, if the operand at a position is one in words.
    #[cold]
    pub(super) fn asm_words(&self, position: usize, text: &str) -> Option<Read<Operand>> {
        let facts = self.facts;
        let number = if position == 1 && text.starts_with(|first: char| first.is_ascii_lowercase()) {
            asm_words::flags(text).map(|flags| flags.bits().into())
        } else {
            asm_words::group_kind(text)?;
            asm_words::group(text, |name| Some(facts.class_number(facts.find_class(name)?)))
                .map(|group| i64::from(group.0))
        };
        Some(number.map(Operand::from).map_err(|fault| match fault {
            Fault::Word(word) => {
                let known = asm_words::FLAG_WORDS.map(|(_, word)| word);
                self.unknown(word, format!("inline assembly has no `{word}` here"), known)
            }
            Fault::Class(class) => {
                let known = facts.classes().map(|class| facts.class_title(class));
                self.unknown(class, format!("{} has no register class `{class}`", facts.name()), known)
            }
        }))
    }

    /// Gives a `SUBREG_TO_REG` the number that later releases leave out.
    pub(super) fn lengthen_subreg_to_reg(&mut self, instr: &mut NewInstr) {
        debug_assert_eq!(instr.opcode, generic::SUBREG_TO_REG);
        if let [_, Operand::Reg(_), Operand::Imm(..), rest @ ..] = &instr.operands[..]
            && rest.iter().all(Operand::is_implicit)
        {
            instr.operands.insert(1, 0.into());
            self.function.carried_mut().has_short_subreg_to_reg = true;
        }
    }

    /// Turns LLVM's numbers for subregister indices into ids, which differ from them in a facts file.
    pub(super) fn identify_sub_reg_indices(&self, instr: &mut NewInstr) {
        let ids = 0..self.facts.sub_reg_index_count() as i64;
        for (position, operand) in instr.operands.iter_mut().enumerate() {
            if let Operand::Imm(value, _) = operand
                && holds_sub_reg_index(instr.opcode, position)
                && ids.contains(value)
            {
                // A number that names nothing must not become the id of something.
                *value = self
                    .facts
                    .sub_reg_index_with_number(*value as usize)
                    .map_or(ids.end, |index| index.0.into());
            }
        }
    }

    /// Remembers how an immediate is spelled, unless the target will spell it.
    pub(super) fn keep_spelling(&mut self, id: InstrId, position: usize, text: &str) {
        let instr = self.function.instr(id);
        let Some(value) = instr.imm(position) else { return };
        if self.function.target().print_immediate(instr, position, value).is_none() {
            let key = ((instr.span().start, position), value);
            let text = self.function.intern(text);
            self.function.carried_mut().immediates.insert(key, text);
        }
    }

    /// Keeps the groups of inline assembly as written. Their numbers hold class ids of another release, from
    /// which the printer would make a wrong comment.
    pub(super) fn keep_asm_groups(&mut self, id: InstrId, line: &str, text: &str) {
        let written = written_operands(text).map_or(Vec::new(), |(_, operands)| operands);
        let positions: Vec<usize> = groups(self.function.instr(id).operands()).map(|(at, _)| at).collect();
        for position in positions {
            let Some(&number) = written.get(position) else { break };
            let comment = comment_after(line, number).map(|(comment, _)| format!(" {comment}"));
            self.keep_spelling(id, position, &format!("{number}{}", comment.unwrap_or_default()));
        }
    }

    pub(super) fn keep_operand_comments(&mut self, id: InstrId, line: &str, text: &str) {
        let start = self.function.instr(id).span().start;
        let written = written_operands(text).map_or(Vec::new(), |(_, operands)| operands);
        for (position, operand) in written.into_iter().enumerate() {
            if let Some((comment, inside)) = comment_after(line, operand)
                && kept_comments().any(|start| inside.starts_with(start))
            {
                let comment = self.function.intern(comment);
                self.function.carried_mut().operand_comments.insert((start, position), comment);
            }
        }
    }
}
