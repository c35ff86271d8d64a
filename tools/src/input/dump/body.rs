//! The body of a dump as the body of MIR.

use std::collections::BTreeSet;

use regex::Captures;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::llvm_ir::Tokens;
use rllc_mir::text::spelling::{quoted_if_needed, unquoted};

use super::module::{FunctionIr, Module};
use super::text::{Instruction, Lines, pattern};
use super::{DumpTarget, Loss, Reading, Subject, for_llc, operands};

pub(super) struct BodyWriter<'w, 'a> {
    pub(super) subject: &'w Subject<'w>,
    pub(super) target: &'w DumpTarget,
    pub(super) reading: Reading,
    pub(super) ir: &'w FunctionIr<'a>,
    pub(super) module: &'w mut Module<'a>,
    pub(super) losses: &'w mut BTreeSet<Loss>,
    /// As `%stack.1`.
    pub(super) dead_objects: BTreeSet<String>,
    /// The blocks of the IR whose addresses are taken.
    pub(super) taken_blocks: BTreeSet<String>,
    pub(super) labels: usize,
}

impl BodyWriter<'_, '_> {
    /// `first_line` is the log's line of the first label.
    pub(super) fn write(&mut self, body: &str, first_line: usize) -> Lines {
        let (mut out, mut is_in_bundle, mut ends_in_barrier) = (Lines::default(), false, false);
        let mut lines = body.lines().zip(first_line..).peekable();
        while let Some((written, number)) = lines.next() {
            let line = written.trim_ascii();
            let mut add = |indent: usize, text: &str| {
                let shift = (written.len() - written.trim_ascii_start().len()) as isize - indent as isize;
                out.add_shifted(number, shift, &format!("{:indent$}{text}", ""));
            };
            if line.starts_with("bb.") {
                add(2, &self.label(line));
                while lines.next_if(|(next, _)| next.trim_ascii_start().starts_with(';')).is_some() {}
                // Without a list, a reader would let the block fall through.
                if !lines.peek().is_some_and(|(next, _)| next.trim_ascii_start().starts_with("successors:")) {
                    add(4, "successors:");
                }
                ends_in_barrier = false;
            } else if let Some(instruction) = Instruction::parse(line) {
                let opcode = self.target.facts.find_opcode(instruction.opcode());
                let flags = opcode.map(|opcode| self.target.facts.opcode(opcode).flags());
                ends_in_barrier |=
                    flags.is_some_and(|it| it.intersects(OpcodeFlags::BARRIER | OpcodeFlags::RETURN));
                if let Some(text) = self.instruction(&instruction) {
                    add(if is_in_bundle { 6 } else { 4 }, &text);
                    is_in_bundle |= instruction.opens_bundle;
                }
            } else if line == "}" {
                if std::mem::take(&mut is_in_bundle) {
                    add(4, line);
                }
            } else if line.starts_with("successors:") || line.starts_with("liveins:") {
                add(4, line.split(';').next().unwrap_or(line));
            } else if line.is_empty() && lines.peek().is_some() {
                add(0, "");
            }
        }
        if !self.subject.snapshot.is_whole && !ends_in_barrier {
            self.losses.insert(Loss::End);
        }
        out
    }

    /// `bb.1.name (%ir-block.4, align 16):`. A dump does not quote the name.
    fn label(&mut self, line: &str) -> String {
        let Some(found) = pattern!(r"^(bb\.\d+)(?:\.(.*?))??(?: \((.*)\))?:$").captures(line) else {
            return line.to_owned();
        };
        let (mut label, mut attributes) = (found[1].to_owned(), Vec::new());
        match found.get(2).map(|name| name.as_str()).filter(|_| self.ir.has_body()) {
            Some(name) if pattern!(r"^[-A-Za-z0-9_.$]+$").is_match(name) => label += &format!(".{name}"),
            Some(name) => attributes.push(format!("%ir-block.{}", quoted_if_needed(name.as_bytes()))),
            None => {}
        }
        for attribute in Tokens::new(found.get(3).map_or("", |list| list.as_str())).items() {
            if !attribute.starts_with("%ir-block.") {
                attributes.push(self.operands(attribute, true));
            } else if self.ir.has_body() {
                attributes.push(attribute.to_owned());
            }
        }
        if attributes.is_empty() {
            format!("{label}:")
        } else {
            format!("{label} ({}):", attributes.join(", "))
        }
    }

    /// Nothing for an instruction that only a debugger needs, and that a dump does not print in full.
    fn instruction(&mut self, instruction: &Instruction<'_>) -> Option<String> {
        let opcode = instruction.opcode();
        let is_dropped =
            instruction.is_debug() || opcode == "CFI_INSTRUCTION" && instruction.code.contains('<');
        if is_dropped || instruction.has_debug_info {
            self.losses.insert(Loss::DebugInfo);
        }
        if is_dropped {
            return None;
        }
        let facts = self.target.facts;
        let assembly = opcode.starts_with("INLINEASM").then(|| operands::inline_asm(instruction.code, facts));
        let code = assembly.flatten().unwrap_or_else(|| instruction.code.to_owned());
        // A reader makes the ties that the opcode has, and llc may not be told them again.
        let known = facts.find_opcode(opcode);
        let own_ties = known.map(|opcode| {
            facts.operands(opcode).iter().filter(|operand| operand.tied_to().is_some()).count()
        });
        let mut text = self.operands(&code, own_ties != Some(code.matches("(tied-def ").count()));
        if let Some(opcode) = known
            && self.reading == Reading::ForLlc
        {
            text = for_llc::with_implicit_operands(text, opcode, facts);
        }
        if self.losses.contains(&Loss::TocPointer) {
            text = for_llc::with_undefined_toc_pointer(&text);
        }
        if opcode == "EH_LABEL" && self.reading == Reading::ForLlc {
            self.labels += 1;
            let name = format!(".Leh{}_{}", self.subject.snapshot.first_line, self.labels);
            text = text.replace("<mcsymbol >", &format!("<mcsymbol {name}>"));
        }
        let accesses = Vec::from_iter(Tokens::new(instruction.accesses).items().map(|it| self.access(it)));
        if !accesses.is_empty() {
            text += &format!(" :: {}", accesses.join(", "));
        }
        Some(if instruction.opens_bundle { text + " {" } else { text })
    }

    pub(super) fn operands(&mut self, code: &str, keeps_ties: bool) -> String {
        let special = pattern!(
            r#"(?x) "[^"]*" | (?<global>@{NAME}) | <regmask(?<mask>[^>]*)> | (?<object>%stack\.\d+)\.[^\s,)]+
                | %ir-block\.(?<block>{NAME}) | (?<tie>\(tied-def\ \d+\)) | (?<node>!\d+)
                | (?<attachment>,?\ (?:pcsections|heap-alloc-marker|mmra)\ (?:!\d+|<0x\w+>))"#
        );
        let respelled = |found: &Captures<'_>| {
            if let Some(name) = found.name("global").or(found.name("node")).map(|name| name.as_str()) {
                let is_own = unquoted(&name[1..]) == self.subject.snapshot.function;
                let is_known = self.module.want(name, self.subject.clues.callees.contains(name));
                if !is_known && !is_own && !name.starts_with("@llvm.") {
                    self.losses.insert(Loss::Globals);
                }
            } else if let Some(list) = found.name("mask") {
                let (mask, is_sure) = self.target.regmask(list.as_str());
                if !is_sure {
                    self.losses.insert(Loss::RegMask);
                }
                return mask;
            } else if let Some(object) = found.name("object") {
                return object.as_str().to_owned();
            } else if let Some(block) = found.name("block").map(|block| block.as_str()) {
                let name = if self.ir.has_body() {
                    block.to_owned()
                } else {
                    quoted_if_needed(format!("block.{}", unquoted(block)).as_bytes())
                };
                self.taken_blocks.insert(name.clone());
                return format!("%ir-block.{name}");
            } else if found.name("attachment").is_some() || found.name("tie").is_some() && !keeps_ties {
                return String::new();
            }
            found[0].to_owned()
        };
        special.replace_all(code, respelled).into_owned()
    }

    /// One memory operand, without what the embedded IR cannot back.
    fn access(&mut self, access: &str) -> String {
        // Two globals never alias, so a global of its own keeps a pointer apart from all others.
        let separated =
            operands::pointer_key(access).filter(|_| self.reading == Reading::Lenient).and_then(|key| {
                let position = self.subject.separated.binary_search_by(|it| it.as_str().cmp(key)).ok()?;
                Some(access.replacen(key, &format!("@apart.{position}"), 1))
            });
        let access = separated.as_deref().unwrap_or(access);
        let has_values = self.ir.has_body() && !self.subject.stage.has_merged_allocas;
        let special = pattern!(
            r#"(?x) (?<value>%ir\.(?:{NAME}|<badref>)|`[^`]*`) | (?<custom>custom\ "[^"]*") | "[^"]*"
                | (?<object>%(?:fixed-)?stack\.\d+)(?:\.[^\s,)]+)? | ,\ (?<tag>!(?<kind>[\w.]+)\ (?:!\d+|<0x\w+>))"#
        );
        let kept = |found: &Captures<'_>| {
            if let Some(tag) = found.name("tag").map(|tag| tag.as_str()) {
                let kind = &found["kind"];
                // Stack coloring drops the metadata that it has made wrong, so what is left holds.
                if !self.ir.has_tag(tag) {
                    self.losses.insert(if kind == "range" { Loss::Ranges } else { Loss::AliasFacts });
                    return String::new();
                }
            } else if let Some(object) = found.name("object").map(|object| object.as_str()) {
                return (if self.dead_objects.contains(object) { "unknown-address" } else { object })
                    .to_owned();
            } else if found.name("custom").is_some()
                || found.name("value").is_some_and(|value| !has_values || value.as_str().ends_with('>'))
            {
                self.losses.insert(Loss::AliasFacts);
                return "unknown-address".to_owned();
            }
            found[0].to_owned()
        };
        let text = special.replace_all(access, kept);
        let text = pattern!(r" (?:from|into|on) unknown-address([,)])").replace(&text, "$1");
        self.operands(&text, true)
    }
}
