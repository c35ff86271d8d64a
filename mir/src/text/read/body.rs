//! The builder that turns the lines of a body into blocks and instructions.

use super::scope::IrKind;
use super::{Read, Scope};
use crate::facts::generic;
use crate::text::documents;
use crate::text::grammar::{self, Builder, MemSyntax, Numbered, OperandSyntax, SyntaxError};
use crate::text::{keys, spelling};
use crate::{BlockId, InstrFlags, InstrId, LaneMask, LiveIn, NewInstr, Operand, Place, Probability};

/// Ties are 16-bit positions.
const MAX_TIED_POSITION: usize = u16::MAX as usize - 1;

/// The lines of a body that are not blank, without their indentation.
pub fn lines(body: &str) -> Vec<&str> {
    const USUAL_LINE_BYTES: usize = 40;
    let mut lines = Vec::with_capacity(body.len() / USUAL_LINE_BYTES);
    lines.extend(documents::lines(body).map(str::trim_ascii_start).filter(|line| !line.is_empty()));
    lines
}

/// Makes the blocks, since the header and earlier lines may refer to later ones.
pub fn declare_blocks(scope: &mut Scope<'_>, lines: &[&str]) {
    for line in lines.iter().filter(|line| line.starts_with("bb.")) {
        let Ok((rest, label)) = grammar::label_head(line) else { continue };
        let text = grammar::lexemes::consumed(line, rest);
        let id = scope.function.new_block(None);
        scope.function.set_block_span(id, scope.span(text));
        let outcome = declare_block(scope, id, text, label);
        scope.record(outcome);
    }
}

fn declare_block(scope: &mut Scope<'_>, id: BlockId, text: &str, label: Numbered<'_>) -> Read<()> {
    let number = scope.number(label.number)?;
    if let Some(earlier) = scope.blocks.insert(number, id) {
        let error = scope.error(text, format!("there are two blocks `bb.{number}`"));
        return Err(error.with_related(scope.function.block(earlier).span(), "the first").into());
    }
    if let Some(name) = label.name {
        // After `bb.N.` a name stands bare, even one that an operand would have to quote.
        let quoted = spelling::quoted_if_needed(spelling::unquoted(name).as_bytes());
        scope.scalar_span = scope.span(name);
        scope.function.block_attributes_mut(id).ir_block = Some(scope.ir_name(IrKind::Block, &quoted)?);
    }
    Ok(())
}

pub fn read<'a>(scope: &mut Scope<'a>, lines: &[&'a str]) {
    let instr = NewInstr::new(generic::PHI);
    let mut builder = BodyBuilder {
        scope,
        block: None,
        instr,
        has_error: false,
        ties: Vec::new(),
        last: None,
        bundle: None,
        has_successors: false,
    };
    for line in lines {
        if let Err(error) = grammar::line(line, &mut builder) {
            let error = builder.scope.syntax_error(error);
            builder.keep(Err::<(), _>(error.into()));
            builder.start_instruction();
        }
        if builder.scope.is_full() {
            return;
        }
    }
    builder.finish_block();
}

struct BodyBuilder<'s, 'a> {
    scope: &'s mut Scope<'a>,
    block: Option<BlockId>,
    /// The instruction being read; its buffers serve every line.
    instr: NewInstr,
    /// Whether that instruction has an error, so that it is dropped.
    has_error: bool,
    /// The position of each use that has a `tied-def`, with the digits of the definition's position.
    ties: Vec<(usize, &'a str)>,
    /// The block's last instruction so far.
    last: Option<InstrId>,
    /// The `{` that is open.
    bundle: Option<&'a str>,
    has_successors: bool,
}

impl<'a> BodyBuilder<'_, 'a> {
    #[inline]
    fn keep<T>(&mut self, outcome: Read<T>) -> Option<T> {
        self.has_error |= outcome.is_err();
        self.scope.record(outcome)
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
        let Some(block) = self.block else { return };
        let function = &mut self.scope.function;
        if !self.has_successors {
            for successor in function.block(block).implied_successors() {
                function.add_successor(block, successor, Probability::UNKNOWN);
            }
        }
        function.normalize_probabilities(block);
    }

    fn set_block_attribute(&mut self, block: BlockId, key: &str, value: &str) -> Read<()> {
        const OTHERS: [&str; 6] = [
            "machine-block-address-taken",
            "ir-block-address-taken",
            "align",
            "bbsections",
            "bb_id",
            "call-frame-size",
        ];
        let scope = &mut *self.scope;
        let mut attributes = scope.function.block(block).attributes().clone();
        match (key, value) {
            ("%ir-block.", _) => attributes.ir_block = Some(scope.ir_name(IrKind::Block, value)?),
            ("machine-block-address-taken", "") => attributes.machine_address_taken = true,
            ("ir-block-address-taken", _) => match value.strip_prefix("%ir-block.") {
                Some(name) => attributes.ir_address_taken = Some(scope.ir_name(IrKind::Block, name)?),
                None => return scope.fail(key, "expected `%ir-block.` and a block after this"),
            },
            ("align", _) => attributes.align_log2 = scope.alignment_log2(value)?,
            ("bbsections", "0") => {}
            ("bbsections", "Exception" | "Cold") => attributes.section = Some(scope.function.intern(value)),
            ("bbsections", _) => {
                attributes.section = scope.number::<u32>(value).map(|_| Some(scope.function.intern(value)))?
            }
            ("bb_id", _) => {
                let (base, clone) = value.split_once([' ', '.']).unwrap_or((value, "0"));
                attributes.id = Some((scope.number(base)?, scope.number(clone.trim_ascii())?));
            }
            ("call-frame-size", _) => attributes.call_frame_size = scope.number(value)?,
            ("address-taken", _) => {
                let error = scope.error(key, "`address-taken` is the syntax of LLVM 15 and older");
                return Err(error
                    .with_help(
                        "write `machine-block-address-taken` or `ir-block-address-taken %ir-block.NAME`",
                    )
                    .into());
            }
            _ => {
                let flags = keys::block_flags(&mut attributes);
                let names: Vec<_> = flags.iter().map(|(name, _)| *name).chain(OTHERS).collect();
                let flag = flags.into_iter().find(|(name, _)| *name == key && value.is_empty());
                *flag
                    .ok_or_else(|| {
                        scope.error(key, format!("unknown block attribute `{key}`")).with_nearest(key, names)
                    })?
                    .1 = true;
            }
        }
        *scope.function.block_attributes_mut(block) = attributes;
        Ok(())
    }

    fn set_annotation(&mut self, key: &str, value: &str) -> Read<()> {
        let scope = &mut *self.scope;
        if key == "debug-location" {
            self.instr.debug_location = Some(scope.ir_name(IrKind::Location, value)?);
            return Ok(());
        }
        let all = self.instr.annotations.get_or_insert_default();
        match key {
            "debug-instr-number" => {
                all.debug_instr_number = Some(scope.number(value)?).filter(|&number| number != 0)
            }
            "pre-instr-symbol" => all.pre_instr_symbol = Some(scope.function.intern(value)),
            "post-instr-symbol" => all.post_instr_symbol = Some(scope.function.intern(value)),
            "cfi-type" => {
                all.cfi_type = scope.number::<u32>(value).map(|_| Some(scope.function.intern(value)))?
            }
            "deactivation-symbol" => all.deactivation_symbol = Some(scope.function.intern(value)),
            "heap-alloc-marker" => all.heap_alloc_marker = Some(scope.ir_name(IrKind::Metadata, value)?),
            "pcsections" => all.pc_sections = Some(scope.ir_name(IrKind::Metadata, value)?),
            "mmra" => all.mmra = Some(scope.ir_name(IrKind::Metadata, value)?),
            _ => return scope.fail(key, format!("unknown annotation `{key}`")),
        }
        Ok(())
    }

    fn apply_ties(&mut self) -> Read<()> {
        for &(used, digits) in &self.ties {
            let (def, operands) = (self.scope.number::<usize>(digits)?, &mut self.instr.operands);
            let fault = match operands.get(def).map(Operand::as_reg) {
                _ if operands[used].as_reg().is_some_and(|operand| operand.is_def()) => {
                    "only a use can be tied to a definition"
                }
                None => "the instruction has no operand at this position",
                Some(Some(operand)) if operand.tied_to().is_some() => {
                    "the operand at this position is tied already"
                }
                Some(Some(operand)) if operand.is_def() && def.max(used) <= MAX_TIED_POSITION => "",
                Some(_) => "the operand at this position is not a register definition",
            };
            if !fault.is_empty() {
                return self.scope.fail(digits, fault);
            }
            crate::ir::tie(operands, def, used);
        }
        Ok(())
    }
}

impl<'a> Builder<'a> for BodyBuilder<'_, 'a> {
    fn label(&mut self, _: &'a str, _: Numbered<'a>) {
        self.finish_block();
        self.block = Some(BlockId(self.block.map_or(0, |block| block.0 + 1)))
            .filter(|id| id.index() < self.scope.function.block_count());
        (self.last, self.has_successors) = (None, false);
    }

    fn block_attribute(&mut self, key: &'a str, value: &'a str) {
        let outcome = self.block.map_or(Ok(()), |block| self.set_block_attribute(block, key, value));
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
        let live = scope.phys_reg(reg).and_then(|reg| {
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
            (Ok(syntax), _) => self.scope.operand(self.instr.opcode, text, target_flags, syntax),
            (Err(error), _) => Err(self.scope.syntax_error(error).into()),
        };
        let Some(operand) = self.keep(operand) else { return };
        if let Ok(OperandSyntax::Reg(grammar::operand::RegSyntax { tied_def: Some(digits), .. })) = syntax {
            self.ties.push((self.instr.operands.len(), digits));
        }
        self.instr.operands.push(operand);
    }

    #[inline]
    fn opcode(&mut self, flags: InstrFlags, name: &'a str) {
        let facts = self.scope.facts;
        let opcode = facts.find_opcode(name).ok_or_else(|| {
            let error = self.scope.error(name, format!("{} has no opcode `{name}`", facts.name()));
            let flags = grammar::MI_FLAGS.iter().map(|(name, _)| *name).chain(["successors", "liveins"]);
            error
                .with_nearest(name, facts.opcodes().map(|opcode| facts.opcode_name(opcode)).chain(flags))
                .into()
        });
        // After an error the instruction is dropped, so any opcode serves for reading the rest of its line.
        self.instr.opcode = self.keep(opcode).unwrap_or(generic::PHI);
        self.instr.flags = flags;
    }

    fn annotation(&mut self, key: &'a str, value: &'a str) {
        let outcome = self.set_annotation(key, value);
        self.keep(outcome);
    }

    fn mem_operand(&mut self, _: &'a str, syntax: Result<&MemSyntax<'a>, SyntaxError<'a>>) {
        let access = match syntax {
            Ok(syntax) => self.scope.mem_operand(syntax),
            Err(error) => Err(self.scope.syntax_error(error).into()),
        };
        if let Some(access) = self.keep(access) {
            self.instr.mem_operands.push(access);
        }
    }

    #[inline]
    fn instruction(&mut self, text: &'a str) {
        let is_asm = matches!(self.instr.opcode, generic::INLINEASM | generic::INLINEASM_BR);
        if !self.ties.is_empty() && !self.has_error {
            let outcome = self.apply_ties();
            self.keep(outcome);
        } else if !is_asm && !self.instr.operands.is_sorted_by_key(Operand::is_implicit) {
            self.instr.operands.sort_by_key(Operand::is_implicit);
        }
        if let Some(block) = self.current_block(text).filter(|_| !self.has_error) {
            self.instr.span = self.scope.span(text);
            let id = self.scope.function.insert_verbatim(Place::End(block), &self.instr);
            if self.bundle.is_some() {
                self.scope.function.bundle_with_previous(id);
            }
            self.last = Some(id);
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
