//! The webs of MIR, from its text: a body, a dump, or CHECK lines.

use std::ops::Range;

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::llvm_ir::IrFunction;
use rllc_mir::syntax::{self, Entity, Statement, StatementKind, references};
use rllc_mir::text::grammar::OperandSyntax;
use rllc_mir::{Opcode, PhysReg, RegFlags};

use super::action::{Access, Action, Clobber, Role};
use super::conventions::is_usual;
use super::machine::{Machine, Root};
use super::walk::{Frame, find_webs};
use super::webs::Webs;

/// Where a slice of a statement stands in the source.
type Locate<'l> = &'l dyn Fn(&str) -> Range<u32>;

pub(crate) struct MirFlow<'m> {
    machine: &'m Machine,
    actions: Vec<Action>,
    /// Those of the open block, if it lists them.
    successors: Option<Vec<String>>,
    is_in_bundle: bool,
}

impl<'m> MirFlow<'m> {
    pub(crate) fn new(machine: &'m Machine) -> Self {
        Self { machine, actions: Vec::new(), successors: None, is_in_bundle: false }
    }

    /// Any code may stand here.
    pub(crate) fn gap(&mut self) {
        self.actions.push(Action::unknown());
    }

    pub(crate) fn statement(&mut self, statement: &Statement<'_>, locate: Locate<'_>) {
        match statement.kind {
            StatementKind::Label(block) => {
                self.close_block();
                let is_pad =
                    ["landing-pad", "inlineasm-br", "ehfunclet"].iter().any(|it| statement.text.contains(it));
                self.actions.push(Action {
                    label: Some(block.number.to_owned()),
                    is_pad,
                    ..Action::default()
                });
            }
            StatementKind::Successors => {
                self.successors
                    .get_or_insert_default()
                    .extend(statement.successors().map(|it| it.number.to_owned()));
            }
            StatementKind::LiveIns => {
                let live_ins = statement.parts_with(syntax::Role::LiveIn);
                let accesses =
                    live_ins.filter_map(|part| self.access(part.text, Role::Mention, locate)).collect();
                self.actions.push(Action { accesses, ..Action::default() });
            }
            StatementKind::Instruction => {
                let action = self.instruction(statement, locate);
                self.actions.push(action);
            }
            StatementKind::OpenBundle => self.is_in_bundle = true,
            StatementKind::CloseBundle => self.is_in_bundle = false,
            StatementKind::Comment => self.is_in_bundle |= statement.text.ends_with(" {"),
            StatementKind::Unparsed(_) => self.gap(),
        }
    }

    fn close_block(&mut self) {
        if let Some((targets, last)) = self.successors.take().zip(self.actions.last_mut()) {
            // The list is complete, so it has the cases of a jump table, and the next block if control falls into it.
            (last.is_barrier, last.is_indirect) = (true, false);
            last.targets.extend(targets);
        }
    }

    fn access(&self, name: &str, role: Role, locate: Locate<'_>) -> Option<Access> {
        let reg = self.machine.facts().find_reg(name.strip_prefix('$')?)?;
        Some(Access { word: Some(locate(name)), reg, role, is_fixed: false })
    }

    fn instruction(&self, statement: &Statement<'_>, locate: Locate<'_>) -> Action {
        let (facts, name) = (self.machine.facts(), statement.opcode().unwrap_or_default());
        let opcode = facts.find_opcode(name);
        let flags = opcode.map_or(OpcodeFlags::empty(), |opcode| facts.opcode(opcode).flags());
        let blocks =
            references(statement.text).filter(|it| it.entity == Entity::Block && !statement.is_phi());
        let mut action = Action {
            may_return: flags.contains(OpcodeFlags::RETURN),
            is_call: flags.contains(OpcodeFlags::CALL) || name == "INLINEASM_BR",
            targets: blocks.map(|block| block.id.to_owned()).collect(),
            is_indirect: flags.contains(OpcodeFlags::INDIRECT_BRANCH),
            is_barrier: flags.contains(OpcodeFlags::BARRIER),
            reads_everything: opcode.is_none(),
            ..Action::default()
        };
        // It is described as writing whole registers, but it keeps their low halves.
        if name == "VZEROUPPER" {
            return action;
        }
        let mut implicit = Vec::new();
        let operands =
            statement.parts.iter().filter(|it| matches!(it.role, syntax::Role::Def | syntax::Role::Operand));
        for (index, part) in operands.enumerate() {
            match part.operand() {
                Some(OperandSyntax::Reg(reg)) if reg.name.starts_with('$') => {
                    let role = if statement.is_debug() {
                        Role::Mention
                    } else if reg.flags.contains(RegFlags::DEF) {
                        if is_tied(facts, opcode, index) { Role::TiedWrite } else { Role::Write }
                    } else if reg.flags.contains(RegFlags::UNDEF) {
                        Role::Nothing
                    } else {
                        Role::Read
                    };
                    let Some(mut access) = self.access(reg.name, role, locate) else {
                        action.reads_everything = true;
                        continue;
                    };
                    let is_implicit = reg.flags.contains(RegFlags::IMPLICIT);
                    access.is_fixed = !statement.is_debug() && self.is_fixed(opcode, &access, is_implicit);
                    implicit.extend((is_implicit || name == "KILL").then_some(access.reg));
                    action.accesses.push(access);
                }
                _ if name == "CFI_INSTRUCTION" => {
                    action.accesses.extend(self.unwind_accesses(part.text, locate))
                }
                Some(OperandSyntax::Word(word)) if let Some(mask) = facts.find_mask(word) => {
                    action.clobber = Clobber::Mask(facts.mask_words(mask));
                }
                _ if part.text.starts_with("CustomRegMask") || part.text.starts_with("<regmask") => {
                    (action.reads_everything, action.clobber) = (true, Clobber::Everything);
                }
                _ => {}
            }
        }
        // An implicit operand beside a write says that the rest of the register stays.
        for access in action.accesses.iter_mut().filter(|access| access.role == Role::Write) {
            if implicit.iter().any(|&reg| facts.regs_overlap(reg, access.reg)) {
                access.role = Role::TiedWrite;
            }
        }
        if let Some(opcode) = opcode {
            // A file written by hand may leave out what the opcode implies.
            action
                .accesses
                .extend(facts.implicit_uses(opcode).iter().map(|&it| Access::hidden(it, Role::Read)));
            action
                .accesses
                .extend(facts.implicit_defs(opcode).iter().map(|&it| Access::hidden(it, Role::Write)));
        }
        self.machine.mark_frame_accesses(
            &mut action,
            flags.contains(OpcodeFlags::MAY_LOAD),
            flags.contains(OpcodeFlags::MAY_STORE),
        );
        action
    }

    /// The operands of a bundle are read before any is written, so they are not followed through it.
    fn is_fixed(&self, opcode: Option<Opcode>, access: &Access, is_implicit: bool) -> bool {
        let facts = self.machine.facts();
        let Some(opcode) = opcode.filter(|_| !self.is_in_bundle) else { return true };
        let flags = facts.opcode(opcode).flags();
        let is_callee = !is_implicit && access.role == Role::Read;
        (flags.contains(OpcodeFlags::VARIADIC) && facts.opcode_name(opcode) != "KILL")
            || (flags.intersects(OpcodeFlags::CALL | OpcodeFlags::RETURN) && !is_callee)
    }

    fn unwind_accesses(&self, text: &str, locate: Locate<'_>) -> Vec<Access> {
        let is_of_a_save = text.starts_with("offset ") || text.starts_with("restore ");
        let access = |word| self.access(word, if is_of_a_save { Role::Unwind } else { Role::Read }, locate);
        let accesses = text.split([' ', ',']).filter_map(access);
        accesses.map(|access| Access { is_fixed: !is_of_a_save, ..access }).collect()
    }

    pub(crate) fn finish(mut self, ir: Option<IrFunction<'_>>) -> Option<Webs> {
        self.close_block();
        let machine = self.machine;
        if self.actions.last().is_none_or(|last| !last.is_barrier && !last.is_call) {
            self.gap();
        }
        // Which registers another convention preserves is not known here.
        let is_kernel = ir.is_some_and(|ir| ir.calling_convention().starts_with("amdgpu_"));
        if ir.is_some_and(|ir| !is_usual(ir) && ir.calling_convention() != "fastcc") && !is_kernel {
            for action in self.actions.iter_mut().filter(|action| action.may_return) {
                action.reads_everything = true;
            }
        }
        let touches_callee_saved = |role: Role| {
            let accesses =
                self.actions.iter().flat_map(|action| &action.accesses).filter(|it| it.role == role);
            let mut units =
                accesses.flat_map(|access| machine.shares(access.reg)).flat_map(|share| share.units);
            units.any(|unit| machine.preserves(machine.callee_saved, unit))
        };
        let lacks_prologue = touches_callee_saved(Role::Write) && !touches_callee_saved(Role::Save);
        let callee_saved = if is_kernel { &[] } else { machine.callee_saved_around(&self.actions) };
        // A masked write reads a VGPR that no operand reads, so there the live-ins must tell what an argument is.
        let at_start = self.actions.iter().take(2).flat_map(|action| &action.accesses);
        let live_ins: Vec<PhysReg> =
            at_start.filter(|it| it.role == Role::Mention).map(|it| it.reg).collect();
        let is_undefined = |root: Root| {
            machine.subtarget.target().has_exec_mask()
                && root.class > 0
                && !live_ins.is_empty()
                && !live_ins.iter().any(|&reg| machine.facts().regs_overlap(reg, root.reg))
        };
        let callee_saved = (is_kernel || !lacks_prologue).then_some(callee_saved);
        find_webs(
            machine,
            &self.actions,
            &Frame { is_undefined: &is_undefined, callee_saved, may_pass_on: &|_| false },
        )
    }
}

fn is_tied(facts: &rllc_mir::facts::TargetFacts, opcode: Option<Opcode>, def: usize) -> bool {
    opcode.is_some_and(|opcode| facts.operands(opcode).iter().any(|operand| operand.tied_to() == Some(def)))
}
