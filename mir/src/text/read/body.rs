//! The builder that turns the lines of a body into blocks and instructions.

use super::opaque::{Unusual, make_opaque, make_users_of_unknown_classes_opaque};
use super::{Read, Scope, blocks, direct, respelled};
use crate::facts::generic;
use crate::text::grammar::{self, Builder, MemSyntax, Numbered, OperandSyntax, SyntaxError};
use crate::text::scan;
use crate::{
    BlockId, Diagnostic, InstrFlags, InstrId, LaneMask, LiveIn, NewInstr, Opcode, Operand, Place,
    Probability, Span,
};

/// The lines of a body that are not blank, without their indentation.
pub fn lines(body: &str) -> Vec<&str> {
    const USUAL_LINE_BYTES: usize = 32;
    let mut lines = Vec::with_capacity(body.len() / USUAL_LINE_BYTES);
    scan::for_each_line(body, |_, line| {
        if !line.is_empty() {
            lines.push(line);
        }
    });
    lines
}

pub fn read(scope: &mut Scope<'_>, body: &str, lines: &[&str]) {
    // A quoted or folded body is a copy, and the facts of another LLVM number things their own way.
    let is_in_file = Span::within(scope.text, body) != Span::default();
    let may_go_direct = is_in_file && scope.facts.other_llvm().is_none();
    let mut builder = BodyBuilder {
        scope,
        line: "",
        block: None,
        instr: NewInstr::new(generic::PHI),
        has_error: false,
        ties: Vec::new(),
        tails: direct::Tails::default(),
        last: None,
        bundle: None,
        has_successors: false,
        unusual: None,
    };
    for line in lines {
        if may_go_direct && builder.direct_line(line.trim_ascii_end()).is_some() {
            continue;
        }
        builder.line = line;
        if let Err(error) = grammar::line(line, &mut builder) {
            let error = builder.scope.syntax_error(error);
            builder.scope.record(Err::<(), _>(error.into()));
            builder.start_instruction();
        }
        if builder.scope.is_full() {
            return;
        }
    }
    builder.finish_block();
    if scope.file.allows_unknown() {
        make_users_of_unknown_classes_opaque(&mut scope.function);
    }
    scope.function.index_opaque_instrs();
}

struct BodyBuilder<'s, 'f, 'a> {
    scope: &'s mut Scope<'f>,
    line: &'a str,
    block: Option<BlockId>,
    /// The instruction being read; its buffers serve every line.
    instr: NewInstr,
    /// Whether that instruction has an error, so that it is dropped.
    has_error: bool,
    /// The position of each use that has a `tied-def`, with the digits of the definition's position.
    ties: Vec<(usize, &'a str)>,
    tails: direct::Tails<'a>,
    /// The block's last instruction so far.
    last: Option<InstrId>,
    /// The `{` that is open.
    bundle: Option<&'a str>,
    has_successors: bool,
    unusual: Option<Unusual<'a>>,
}

impl<'a> BodyBuilder<'_, '_, 'a> {
    /// Reads a line by the direct path, unless that declines it.
    #[inline]
    fn direct_line(&mut self, line: &'a str) -> Option<()> {
        if let Some(slot) = direct::label(line) {
            self.start_block();
            self.block_attribute("%ir-block.", slot);
            return Some(());
        }
        let block = self.block?;
        if let Some(list) = line.strip_prefix("successors: ") {
            let edges = direct::successors(self.scope, list)?;
            self.successors(&line[.."successors".len()]);
            for &(to, probability) in &edges {
                self.scope.function.add_successor(block, to, probability);
            }
            return Some(());
        }
        let read = direct::instruction(self.scope, &mut self.tails, line, &mut self.instr);
        if let Some(is_as_printed) = read {
            let id = self.append(block, line);
            if is_as_printed {
                self.scope.function.mark_instr_as_written(id);
            }
        }
        self.start_instruction();
        read.map(drop)
    }

    /// Adds the instruction that has been read to its block.
    #[inline(always)]
    fn append(&mut self, block: BlockId, text: &str) -> InstrId {
        self.instr.span = self.scope.span(text);
        let id = self.scope.function.insert_verbatim(Place::End(block), &self.instr);
        if self.bundle.is_some() {
            self.scope.function.bundle_with_previous(id);
        }
        *self.last.insert(id)
    }

    fn start_block(&mut self) {
        self.finish_block();
        self.block = Some(BlockId(self.block.map_or(0, |block| block.0 + 1)))
            .filter(|id| id.index() < self.scope.function.block_count());
        (self.last, self.has_successors) = (None, false);
    }

    #[inline]
    fn keep<T>(&mut self, outcome: Read<T>) -> Option<T> {
        self.has_error |= outcome.is_err();
        self.scope.record(outcome)
    }

    /// Says whether an error only makes the instruction opaque. Otherwise it is kept, and the instruction is dropped.
    #[cold]
    fn survives(&mut self, error: Box<Diagnostic>) -> bool {
        let is_excused = self.scope.excuses(&error);
        if is_excused {
            self.unusual.get_or_insert_default().is_opaque = true;
        } else {
            self.keep(Err::<(), _>(error));
        }
        is_excused
    }

    #[cold]
    fn unknown_operand(&mut self, text: &str, error: Box<Diagnostic>) {
        if self.survives(error) {
            self.instr.operands.push(self.scope.opaque_operand(text));
        }
    }

    #[cold]
    fn unknown_opcode(&mut self, name: &'a str) -> Opcode {
        match self.scope.other_opcode(name) {
            Ok(Some(twin)) => return twin,
            Ok(None) => self.unusual.get_or_insert_default().is_opaque = true,
            Err(error) => _ = self.survives(error),
        }
        self.unusual.get_or_insert_default().opcode = Some(name);
        self.scope.function.opaque_opcode()
    }

    /// Any operand but a plain register or integer.
    fn other_operand(
        &mut self,
        text: &'a str,
        target_flags: Option<&'a str>,
        syntax: Result<&OperandSyntax<'a>, SyntaxError<'a>>,
    ) -> Read<Operand> {
        let (opcode, position) = (self.instr.opcode, self.instr.operands.len());
        let is_asm = matches!(opcode, generic::INLINEASM | generic::INLINEASM_BR);
        let asm_words = if is_asm { self.scope.asm_words(position, text) } else { None };
        let operand = match (asm_words, syntax) {
            (Some(number), _) => number?,
            (None, Ok(syntax)) => self.scope.operand(opcode, text, target_flags, syntax)?,
            (None, Err(error)) => return Err(self.scope.syntax_error(error).into()),
        };
        // The printer spells a sub-register index for the opcodes that it knows.
        let is_in_words = match syntax {
            Ok(OperandSyntax::Word(_)) | Err(_) => true,
            Ok(OperandSyntax::SubRegIndex(_)) => opcode == self.scope.function.opaque_opcode(),
            Ok(_) => false,
        };
        if is_in_words && operand.imm().is_some() {
            self.unusual.get_or_insert_default().words.push((position, text));
        }
        Ok(operand)
    }

    /// Remembers what the printer needs to write an instruction back in its dialect.
    #[cold]
    fn keep_dialect(&mut self, id: InstrId, text: &str) {
        if self.scope.is_older_release && self.scope.function.instr(id).is_inline_asm() {
            self.scope.keep_asm_groups(id, self.line, text);
        }
        if respelled::has_kept_comments(self.line) {
            self.scope.keep_operand_comments(id, self.line, text);
        }
        let Some(unusual) = self.unusual.take() else { return };
        for &(position, words) in &unusual.words {
            self.scope.keep_spelling(id, position, words);
        }
        if unusual.is_opaque {
            make_opaque(&mut self.scope.function, id, unusual);
        }
    }

    fn complain(&mut self, text: &str, message: &str) {
        let outcome = self.scope.fail::<()>(text, message);
        self.scope.record(outcome);
    }

    #[inline]
    fn start_instruction(&mut self) {
        self.instr.operands.clear();
        self.instr.mem_operands.clear();
        (self.instr.debug_location, self.instr.annotations, self.has_error) = (None, None, false);
        self.ties.clear();
        self.unusual = None;
    }

    /// The block that a line belongs to.
    #[inline]
    fn current_block(&mut self, text: &str) -> Option<BlockId> {
        if self.block.is_none() && self.scope.errors.is_empty() {
            self.complain(text, "expected a block's label, such as `bb.0:`, before this line");
        }
        self.block
    }

    fn start_list(&mut self, keyword: &str) {
        if self.current_block(keyword).is_some() && self.last.is_some() {
            self.complain(keyword, &format!("`{keyword}` must come before the block's instructions"));
        }
    }

    fn finish_block(&mut self) {
        if let Some(brace) = self.bundle.take() {
            self.complain(brace, "this bundle has no `}`");
        }
        if let Some(block) = self.block {
            blocks::finish(self.scope, block, self.has_successors);
        }
    }
}

impl<'a> Builder<'a> for BodyBuilder<'_, '_, 'a> {
    fn label(&mut self, _: &'a str, _: Numbered<'a>) {
        self.start_block();
    }

    fn block_attribute(&mut self, key: &'a str, value: &'a str) {
        let outcome = self.block.map_or(Ok(()), |block| blocks::set_attribute(self.scope, block, key, value));
        self.scope.record(outcome);
    }

    fn successors(&mut self, keyword: &'a str) {
        self.start_list(keyword);
        self.has_successors = true;
        // LLC-QUIRK: llc normalises the probabilities after each `successors:` line, so an earlier line
        // without weights takes all the probability.
        if let Some(block) = self.block {
            self.scope.function.normalize_probabilities(block);
        }
    }

    fn successor(&mut self, block: Numbered<'a>, weight: Option<&'a str>) {
        let scope = &mut *self.scope;
        let edge = scope
            .block(block)
            .and_then(|to| Ok((to, weight.map_or(Ok(0), |weight| scope.unsigned(weight))?)));
        if let Some((from, (to, weight))) = self.block.zip(scope.record(edge)) {
            scope.function.add_successor(from, to, Probability(weight));
        }
    }

    fn live_ins(&mut self, keyword: &'a str) {
        self.start_list(keyword);
    }

    fn live_in(&mut self, reg: &'a str, lanes: Option<&'a str>) {
        let scope = &mut *self.scope;
        let live = scope.listed_reg(reg).and_then(|reg| {
            Ok(LiveIn {
                reg,
                lanes: lanes.map_or(Ok(LaneMask::ALL), |mask| scope.unsigned(mask).map(LaneMask))?,
            })
        });
        if let Some((block, live)) = self.block.zip(scope.record(live)) {
            scope.function.live_ins_mut(block).push(live);
        }
    }

    /// Inlined, so that where the grammar knows the kind of operand, only the code for that kind is left.
    #[inline(always)]
    fn operand(
        &mut self,
        text: &'a str,
        target_flags: Option<&'a str>,
        syntax: Result<&OperandSyntax<'a>, SyntaxError<'a>>,
    ) {
        let operand = match (syntax, target_flags) {
            (Ok(OperandSyntax::Reg(reg)), None) => self.scope.reg_operand(text, reg).map(Operand::Reg),
            (Ok(OperandSyntax::Int(digits)), None) => self.scope.immediate(digits).map(Operand::from),
            _ => self.other_operand(text, target_flags, syntax),
        };
        let operand = match operand {
            Ok(operand) => operand,
            Err(error) => return self.unknown_operand(text, error),
        };
        if let Ok(OperandSyntax::Reg(grammar::operand::RegSyntax { tied_def: Some(digits), .. })) = syntax {
            self.ties.push((self.instr.operands.len(), digits));
        }
        self.instr.operands.push(operand);
    }

    fn other_flag(&mut self, word: &'a str) {
        let outcome = self.scope.carry_flag(&mut self.instr, word);
        self.keep(outcome);
    }

    #[inline]
    fn opcode(&mut self, flags: InstrFlags, name: &'a str) {
        self.instr.opcode = self.scope.facts.find_opcode(name).unwrap_or_else(|| self.unknown_opcode(name));
        self.instr.flags = flags;
        if let Some(unusual) = &mut self.unusual {
            unusual.defs = self.instr.operands.len();
        }
    }

    fn annotation(&mut self, key: &'a str, value: &'a str) {
        let outcome = self.scope.set_annotation(&mut self.instr, key, value);
        self.keep(outcome);
    }

    fn mem_operand(&mut self, text: &'a str, syntax: Result<&MemSyntax<'a>, SyntaxError<'a>>) {
        let access = match syntax {
            Ok(syntax) => self.scope.mem_operand(text, syntax),
            Err(error) => Err(self.scope.syntax_error(error).into()),
        };
        match access.map_err(|error| self.survives(error)) {
            Ok(access) => self.instr.mem_operands.push(access),
            Err(true) => {
                let unknown = &mut self.unusual.get_or_insert_default().accesses;
                unknown.push((self.instr.mem_operands.len() + unknown.len(), self.scope.renumbered(text)));
            }
            Err(false) => {}
        }
    }

    #[inline]
    fn instruction(&mut self, text: &'a str) {
        let is_asm = matches!(self.instr.opcode, generic::INLINEASM | generic::INLINEASM_BR);
        if self.instr.opcode == generic::SUBREG_TO_REG && self.ties.is_empty() {
            self.scope.lengthen_subreg_to_reg(&mut self.instr);
        }
        if !self.ties.is_empty() && !self.has_error {
            let outcome = self.scope.apply_ties(&mut self.instr.operands, &self.ties);
            self.keep(outcome);
        } else if !is_asm
            && self.unusual.is_none()
            && !self.instr.operands.is_sorted_by_key(Operand::is_implicit)
        {
            self.instr.operands.sort_by_key(Operand::is_implicit);
        }
        if let Some(block) = self.current_block(text).filter(|_| !self.has_error) {
            if self.scope.facts.other_llvm().is_some() {
                self.scope.identify_sub_reg_indices(&mut self.instr);
            }
            let id = self.append(block, text);
            if self.unusual.is_some() || is_asm || respelled::has_kept_comments(self.line) {
                self.keep_dialect(id, text);
            }
        }
        self.start_instruction();
    }

    fn open_bundle(&mut self, brace: &'a str) {
        if self.bundle.replace(brace).is_some() {
            self.complain(brace, "a bundle cannot hold another");
        }
    }

    fn close_bundle(&mut self, brace: &'a str) {
        // After an error, the line with the `{` may have been dropped.
        if self.bundle.take().is_none() && self.scope.errors.is_empty() {
            self.complain(brace, "this `}` closes no bundle");
        }
    }

    fn comment(&mut self, _: &'a str) {}
}
