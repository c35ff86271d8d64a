//! Which registers one statement reads and writes, which of its words name them, and where it goes.

use std::ops::Range;

use rllc_mir::PhysReg;
use rllc_mir::facts::OpcodeFlags;

use crate::exits::{exit_of, first_symbol};
use crate::expression::Constants;
use crate::forms::Value;
use crate::habits::{Habits, State};
use crate::matcher::{Matched, split_mnemonic};
use crate::spellings::Setting;
use crate::syntax::Syntax;
use crate::words::words;

/// These use registers that LLVM's tables do not list for them.
const UNDESCRIBED: [&str; 28] = [
    "syscall",
    "sysenter",
    "int",
    "vmcall",
    "svc",
    "hvc",
    "smc",
    "brk",
    "ecall",
    "ebreak",
    "sc",
    "scv",
    "eret",
    "mret",
    "sret",
    "iretl",
    "iretq",
    "lmw",
    "stmw",
    "lswi",
    "lswx",
    "stswi",
    "stswx",
    "rep",
    "repne",
    "s_swappc_b64",
    "s_setpc_b64",
    "s_call_b64",
];
/// The starts of X86's mnemonics that give a constant if all their operands are one register.
const IDIOMS: [&str; 10] =
    ["xor", "pxor", "sub", "psub", "sbb", "pcmpeq", "pcmpgt", "kxor", "kxnor", "cmptrue"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Where the statement names it, if it does.
    pub word: Option<Range<usize>>,
    pub reg: PhysReg,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// With the callee, unless the call is indirect.
    Call(Option<String>),
    /// With the label or the function, unless the jump is indirect.
    Jump {
        target: Option<String>,
        falls_through: bool,
    },
    Return,
    /// A kernel ends, and leaves nothing in its registers.
    End,
}

#[derive(Debug)]
pub struct Effects {
    pub accesses: Vec<Access>,
    pub flow: Flow,
    pub may_load: bool,
    pub may_store: bool,
}

/// A register among the operands of a statement's instructions.
#[derive(Clone, PartialEq)]
struct Operand {
    access: Access,
    is_implicit: bool,
}

impl Syntax {
    /// Nothing if the statement is not understood, or if it may use registers that are not known.
    pub fn effects(&self, written: &str, variant: u8) -> Option<Effects> {
        // What stands in a delay slot runs before its branch has left.
        if self.habits == Habits::Lanai {
            return None;
        }
        let (prefixes, statement) = self.habits.split_prefixes(written);
        let matched = self.matches(statement, variant)?;
        let (mnemonic, operands_start) = split_mnemonic(&statement.to_ascii_lowercase());
        if UNDESCRIBED.contains(&mnemonic.as_str()) || prefixes.contains("rep") {
            return None;
        }
        let mut operands = self.register_operands(&matched);
        // It is described as writing whole registers, but it keeps their low halves.
        if mnemonic == "vzeroupper" {
            operands.clear();
        }
        let start = written.len() - statement.len() + operands_start;
        let mut accesses = match self.habits {
            Habits::PowerPc => self.attribute_by_trial(written, start, operands),
            _ => self.attribute_by_name(written, start, variant, operands)?,
        };
        if matches!(self.habits, Habits::X86 { .. }) && is_constant_idiom(&mnemonic, written, &accesses) {
            for access in accesses.iter_mut().filter(|access| access.word.is_some()) {
                (access.reads, access.writes) = (false, true);
            }
        }
        let last = matched.last()?;
        let opcode = *last.opcodes.last()?;
        let flags = self.facts.opcode(opcode).flags();
        let (may_load, may_store) =
            (flags.contains(OpcodeFlags::MAY_LOAD), flags.contains(OpcodeFlags::MAY_STORE));
        // The symbol of an indirect branch is the address of a table.
        let is_direct = !written.contains(['*', '[']);
        let target = first_symbol(&last.operands).filter(|_| is_direct).map(str::to_owned);
        let flow = match exit_of(self, opcode, &mnemonic, &last.operands) {
            _ if mnemonic == "s_endpgm" => Flow::End,
            Some(exit) if exit.is_return && target.is_none() && !exit.falls_through => Flow::Return,
            Some(exit) => Flow::Jump { target, falls_through: exit.falls_through },
            None if flags.contains(OpcodeFlags::CALL) || matches!(&*mnemonic, "jal" | "jalr") => {
                Flow::Call(target)
            }
            // The tables do not mark the branches to the link and count registers.
            None if self.habits == Habits::PowerPc && mnemonic.starts_with('b') => return None,
            None => Flow::Next,
        };
        Some(Effects { accesses, flow, may_load, may_store })
    }

    fn matches(&self, statement: &str, variant: u8) -> Option<Vec<Matched>> {
        // A compressed instruction ties operands that its statement keeps apart.
        let state = State { variant, compresses: false, ..self.initial_state };
        let setting = Setting { state, dialect: self.dialect(&state), constants: &Constants::default() };
        let mut found = Vec::new();
        self.match_any_spelling(statement, &setting, &mut found).ok().map(|()| found)
    }

    /// A tied pair is one operand that reads and writes. So is an implicit register that does both.
    fn register_operands(&self, matched: &[Matched]) -> Vec<Operand> {
        let mut found: Vec<Operand> = Vec::new();
        for statement in matched {
            for (opcode, range) in statement.instructions(self) {
                let (descs, earlier) = (self.facts.operands(opcode), found.len());
                let mut add = |reg, reads, writes, is_implicit| {
                    // The second half of `la` and the like goes on with what the first has made.
                    if !found[..earlier].iter().any(|it| it.access.reg == reg && it.access.writes) {
                        found
                            .push(Operand { access: Access { word: None, reg, reads, writes }, is_implicit });
                    }
                };
                for (index, value) in statement.operands[range].iter().enumerate() {
                    let Value::Reg(Some(reg)) = *value else { continue };
                    if index >= self.facts.opcode(opcode).num_defs() {
                        add(reg, true, descs.get(index).is_some_and(|it| it.tied_to().is_some()), false);
                    } else if descs.iter().all(|it| it.tied_to() != Some(index)) {
                        add(reg, false, true, false);
                    }
                }
                let (uses, defs) = (self.facts.implicit_uses(opcode), self.facts.implicit_defs(opcode));
                for &reg in uses {
                    add(reg, true, defs.contains(&reg), true);
                }
                for &reg in defs.iter().filter(|reg| !uses.contains(reg)) {
                    add(reg, false, true, true);
                }
            }
        }
        found
    }

    /// Where a register is named twice, the destination is the first, or in AT&T's syntax the last.
    fn attribute_by_name(
        &self,
        written: &str,
        start: usize,
        variant: u8,
        operands: Vec<Operand>,
    ) -> Option<Vec<Access>> {
        let is_att = matches!(self.habits, Habits::X86 { .. }) && variant == 0;
        let mut words = self.register_words(written);
        words.retain(|(word, _)| word.start >= start && (!is_att || written[..word.start].ends_with('%')));
        if is_att {
            words.reverse();
        }
        let mut accesses: Vec<Access> = Vec::new();
        let mut is_named = vec![false; operands.len()];
        for (word, reg) in words {
            let overlaps = |&index: &usize| self.facts.regs_overlap(operands[index].access.reg, reg);
            let mut own: Vec<usize> = (0..operands.len()).filter(overlaps).collect();
            // A word names an implicit register only in short forms such as X86's `addl $1000, %eax`.
            if own.iter().any(|&index| !operands[index].is_implicit) {
                own.retain(|&index| !operands[index].is_implicit);
            }
            if own.is_empty() {
                continue;
            }
            let is_written = accesses.iter().any(|it| it.writes && self.facts.regs_overlap(it.reg, reg));
            let destination = own.iter().find(|&&index| operands[index].access.writes && !is_written);
            let source = own.iter().find(|&&index| operands[index].access.reads);
            let Access { reads, writes, .. } = operands[*destination.or(source)?].access;
            accesses.push(Access { word: Some(word), reg, reads, writes });
            for index in own {
                is_named[index] = true;
            }
        }
        for (operand, is_named) in operands.into_iter().zip(is_named) {
            // One word may stand for two operands, and a range of registers does not name those in its middle.
            let is_covered = |unit| {
                let covers = |it: &&Access| {
                    self.facts
                        .unit_regs(unit)
                        .iter()
                        .any(|&part| part == it.reg || self.is_widened(it.reg, part))
                };
                let own = || accesses.iter().filter(|it| it.word.is_some()).filter(covers);
                (!operand.access.reads || own().any(|it| it.reads))
                    && (!operand.access.writes || own().any(|it| it.writes))
            };
            if !is_named || !self.facts.reg_units(operand.access.reg).all(is_covered) {
                accesses.push(operand.access);
            }
        }
        Some(accesses)
    }

    /// Whether `whole` is a wider view of the one register that a word names, as X8 is of `w8`.
    fn is_widened(&self, named: PhysReg, whole: PhysReg) -> bool {
        self.facts.is_sub_reg(whole, named) && !self.facts.reg_name(whole).contains('_')
    }

    /// PowerPC's registers are written as numbers, so a word names the operands that change with it.
    fn attribute_by_trial(&self, written: &str, start: usize, operands: Vec<Operand>) -> Vec<Access> {
        let mut accesses = Vec::new();
        let mut is_named = vec![false; operands.len()];
        for word in words(written).filter(|word| word.start >= start) {
            let text = &written[word.clone()];
            let Some(number) = text.parse().ok().or_else(|| self.habits.number_named(text)) else { continue };
            // Register 0 is special in many places, and so is the lack of a pair's partner.
            let other = if number == 2 { 6 } else { number ^ 2 };
            let trial = format!("{}{other}{}", &written[..word.start], &written[word.end..]);
            let Some(changed) = self.matches(&trial, 0).map(|it| self.register_operands(&it)) else {
                continue;
            };
            let own =
                Vec::from_iter((0..operands.len()).filter(|&at| changed.get(at) != Some(&operands[at])));
            let is_register = !text.starts_with(['l', 'g', 'e', 'u']) && text != "so";
            let Some(&first) = own.first().filter(|_| is_register && changed.len() == operands.len()) else {
                continue;
            };
            let reg = operands[first].access.reg;
            if own.iter().all(|&index| operands[index].access.reg == reg) {
                let reads = own.iter().any(|&index| operands[index].access.reads);
                let writes = own.iter().any(|&index| operands[index].access.writes);
                accesses.push(Access { word: Some(word), reg, reads, writes });
                for index in own {
                    is_named[index] = true;
                }
            }
        }
        accesses.extend(operands.into_iter().zip(is_named).filter(|it| !it.1).map(|it| it.0.access));
        accesses
    }
}

fn is_constant_idiom(mnemonic: &str, statement: &str, accesses: &[Access]) -> bool {
    let mnemonic = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
    // A subtraction of floats does not clear a NaN.
    let is_float = ["subs", "subp"].iter().any(|it| mnemonic.starts_with(it));
    let is_all_ones = mnemonic.starts_with("pternlog") && statement.contains("255");
    let named: Vec<&Access> = accesses.iter().filter(|access| access.word.is_some()).collect();
    (is_all_ones || (IDIOMS.iter().any(|idiom| mnemonic.starts_with(idiom)) && !is_float))
        && !statement.contains(['(', '[', '{'])
        && named.len() > 1
        && named.iter().all(|access| access.reg == named[0].reg)
}
