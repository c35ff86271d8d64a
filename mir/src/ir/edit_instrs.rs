//! Making, moving and erasing instructions.

use smallvec::SmallVec;

use super::instr::InstrData;
use super::vregs::{UseLink, chain_of};
use super::{
    Instr, InstrAnnotations, InstrFlags, MachineFunction, MemOperand, NIL, Operand, Reg, RegFlags, RegOperand,
};
use crate::facts::OperandDesc;
use crate::{BlockId, InstrId, Name, Opcode, Span};

/// Where an instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Before everything in a block.
    Start(BlockId),
    /// After everything in a block.
    End(BlockId),
    /// Just before an instruction.
    Before(InstrId),
    /// Just after an instruction.
    After(InstrId),
}

/// An instruction that is not yet in a function.
#[derive(Clone, Debug)]
#[doc(alias("BuildMI", "MachineInstrBuilder"))]
pub struct NewInstr {
    pub(crate) opcode: Opcode,
    pub(crate) flags: InstrFlags,
    pub(crate) operands: Vec<Operand>,
    pub(crate) mem_operands: Vec<MemOperand>,
    pub(crate) debug_location: Option<Name>,
    pub(crate) annotations: Option<InstrAnnotations>,
    pub(crate) span: Span,
    /// Whether the implicit operands that the opcode declares are still to be added.
    pub(crate) add_implicit: bool,
}

impl NewInstr {
    /// An instruction with no operands yet. The opcode's implicit operands and ties are added on insertion.
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            flags: InstrFlags::empty(),
            operands: Vec::new(),
            mem_operands: Vec::new(),
            debug_location: None,
            annotations: None,
            span: Span::default(),
            add_implicit: true,
        }
    }

    /// A copy of an instruction, outside any bundle and without its debug number.
    pub fn copy_of(instr: Instr<'_>) -> Self {
        let annotations =
            instr.annotations().map(|all| InstrAnnotations { debug_instr_number: None, ..*all });
        Self {
            flags: instr.flags() - InstrFlags::BUNDLED,
            operands: instr.operands().to_vec(),
            mem_operands: instr.mem_operands().to_vec(),
            annotations: annotations.filter(|rest| *rest != InstrAnnotations::default()),
            add_implicit: false,
            ..Self::new(instr.opcode()).origin(instr)
        }
    }

    /// Adds an operand.
    pub fn operand(mut self, operand: impl Into<Operand>) -> Self {
        self.operands.push(operand.into());
        self
    }

    /// Adds operands.
    pub fn operands(mut self, operands: impl IntoIterator<Item = Operand>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Adds a definition.
    pub fn def(self, reg: impl Into<Reg>) -> Self {
        self.operand(Operand::def_of(reg))
    }

    /// Adds a use.
    pub fn reg(self, reg: impl Into<Reg>) -> Self {
        self.operand(Operand::use_of(reg))
    }

    /// Sets the flags.
    pub fn flags(self, flags: InstrFlags) -> Self {
        Self { flags: flags - InstrFlags::BUNDLED, ..self }
    }

    /// Sets the memory operands.
    pub fn mem_operands(self, accesses: &[MemOperand]) -> Self {
        Self { mem_operands: accesses.to_vec(), ..self }
    }

    /// Sets the source location.
    pub fn debug_location(self, debug_location: Option<Name>) -> Self {
        Self { debug_location, ..self }
    }

    /// Takes the source location, and the place in the input that messages point at, from `instr`.
    pub fn origin(self, instr: Instr<'_>) -> Self {
        Self { debug_location: instr.debug_location(), span: instr.span(), ..self }
    }

    /// Sets the place in the input that messages point at.
    #[doc(hidden)]
    pub fn written_at(self, span: Span) -> Self {
        Self { span, ..self }
    }
}

#[inline]
fn is_constrained(desc: &OperandDesc) -> bool {
    desc.is_early_clobber() || desc.tied_to().is_some()
}

impl MachineFunction {
    /// Inserts an instruction.
    pub fn insert(&mut self, place: Place, mut instr: NewInstr) -> InstrId {
        if instr.add_implicit {
            self.complete_operands(&mut instr);
        }
        self.insert_verbatim(place, &instr)
    }

    /// Puts the opcode's implicit operands after the explicit ones, and forgets ties that came from elsewhere.
    fn complete_operands(&self, instr: &mut NewInstr) {
        for operand in &mut instr.operands {
            if let Operand::Reg(operand) = operand {
                operand.tied = 0;
            }
        }
        let facts = self.facts();
        let defs =
            facts.implicit_defs(instr.opcode).iter().map(|&reg| (reg, RegFlags::IMPLICIT | RegFlags::DEF));
        let uses = facts.implicit_uses(instr.opcode).iter().map(|&reg| (reg, RegFlags::IMPLICIT));
        let at = instr.operands.iter().position(Operand::is_implicit).unwrap_or(instr.operands.len());
        instr
            .operands
            .splice(at..at, defs.chain(uses).map(|(reg, flags)| RegOperand::new(reg, flags).into()));
    }

    #[inline(always)]
    pub(crate) fn insert_verbatim(&mut self, place: Place, instr: &NewInstr) -> InstrId {
        let id = InstrId(self.instrs.len() as u32);
        let first = self.operands.len();
        self.instrs.push(InstrData {
            order: 0,
            opcode: instr.opcode,
            opcode_flags: self.facts().opcode(instr.opcode).flags(),
            flags: instr.flags,
            first_operand: first as u32,
            operand_count: instr.operands.len() as u32,
            operand_capacity: instr.operands.len() as u32,
            first_mem: self.mem_operands.len() as u32,
            mem_count: instr.mem_operands.len() as u32,
            block: NIL,
            prev: NIL,
            next: NIL,
            debug_location: instr.debug_location.map_or(NIL, |name| name.0),
            annotations: NIL,
            span: instr.span,
        });
        for (slot, operand) in (first..).zip(&instr.operands) {
            self.operands.push(*operand);
            self.links.push(UseLink::of(id));
            if let Some((reg, chain)) = chain_of(operand) {
                self.link_to_chain(slot, reg, chain);
            }
        }
        for &access in &instr.mem_operands {
            self.mem_operands.push(access);
        }
        if let Some(annotations) = instr.annotations {
            self.set_annotations(id, annotations);
        }
        let declared = self.facts().operands(instr.opcode);
        if declared.iter().any(is_constrained) || self.instr(id).is_debug() {
            self.apply_declared_constraints(id);
        }
        self.link_instr(id, place);
        id
    }

    /// Sets the ties and early clobbers that the opcode declares, and marks a debug instruction's uses.
    fn apply_declared_constraints(&mut self, id: InstrId) {
        let instr = self.instr(id);
        let (declared, is_debug, slots) =
            (self.facts().operands(instr.opcode()), instr.is_debug(), instr.data.slots());
        let operands = &mut self.operands[slots];
        if is_debug {
            for operand in operands.iter_mut() {
                if let Operand::Reg(operand) = operand {
                    operand.flags.set(RegFlags::DEBUG, operand.is_use());
                }
            }
        }
        for (index, desc) in declared.iter().enumerate().filter(|(_, desc)| is_constrained(desc)) {
            let Some(Operand::Reg(operand)) = operands.get_mut(index) else { continue };
            if operand.is_implicit() {
                continue;
            }
            if desc.is_early_clobber() && operand.is_def() {
                operand.flags |= RegFlags::EARLY_CLOBBER;
            }
            if let Some(def) = desc.tied_to().filter(|_| operand.is_use() && operand.tied == 0) {
                super::edit_operands::tie(operands, def, index);
            }
        }
    }

    /// The ids of an instruction and, if it heads a bundle, of the members.
    fn bundle_ids(&self, id: InstrId) -> SmallVec<[InstrId; 4]> {
        self.instr(id).bundle().map(Instr::id).collect()
    }

    /// Takes one instruction out of the middle or the end of a bundle.
    fn leave_bundle(&mut self, id: InstrId) {
        let data = &self.instrs[id.index()];
        if data.flags.contains(InstrFlags::BUNDLED_PRED) {
            let (prev, was_last) = (data.prev, !data.flags.contains(InstrFlags::BUNDLED_SUCC));
            if let Some(prev) = self.instrs.get_mut(prev as usize).filter(|_| was_last) {
                prev.flags -= InstrFlags::BUNDLED_SUCC;
            }
            self.instrs[id.index()].flags -= InstrFlags::BUNDLED;
        }
    }

    /// Erases an instruction, or the whole bundle that it heads. Its id stays valid for
    /// [`Instr::is_erased`], and its operands can still be read.
    #[doc(alias = "eraseFromParent")]
    pub fn erase(&mut self, id: InstrId) {
        if self.instr(id).is_erased() {
            return;
        }
        self.leave_bundle(id);
        for member in self.bundle_ids(id) {
            for slot in self.instrs[member.index()].slots() {
                self.unlink_slot(slot);
            }
            self.unlink_instr(member);
        }
    }

    /// Moves an instruction, or the whole bundle that it heads, to a place in any block.
    pub fn move_to(&mut self, id: InstrId, mut place: Place) {
        let members = self.bundle_ids(id);
        if self.instr(id).is_erased()
            || matches!(place, Place::Before(at) | Place::After(at) if members.contains(&at))
        {
            return;
        }
        self.leave_bundle(id);
        for member in members {
            self.unlink_instr(member);
            self.link_instr(member, place);
            place = Place::After(member);
        }
    }

    /// Puts an instruction in one bundle with the one before it.
    pub fn bundle_with_previous(&mut self, id: InstrId) {
        self.code_changed();
        let prev = self.instrs[id.index()].prev;
        if let Some(prev) = self.instrs.get_mut(prev as usize) {
            prev.flags |= InstrFlags::BUNDLED_SUCC;
            self.instrs[id.index()].flags |= InstrFlags::BUNDLED_PRED;
        }
    }

    /// Changes the opcode, and leaves the operands as they are.
    pub fn set_opcode(&mut self, id: InstrId, opcode: Opcode) {
        self.code_changed();
        self.unmark_instr(id);
        let opcode_flags = self.facts().opcode(opcode).flags();
        let data = &mut self.instrs[id.index()];
        (data.opcode, data.opcode_flags) = (opcode, opcode_flags);
    }

    /// Replaces the MI flags, such as `nsw` and `frame-setup`. The flags that form bundles stay as they are.
    pub fn set_flags(&mut self, id: InstrId, flags: InstrFlags) {
        self.code_changed();
        self.unmark_instr(id);
        let data = &mut self.instrs[id.index()];
        data.flags = (data.flags & InstrFlags::BUNDLED) | (flags - InstrFlags::BUNDLED);
    }

    /// Changes the source location.
    pub fn set_debug_location(&mut self, id: InstrId, location: Option<Name>) {
        self.unmark_instr(id);
        self.instrs[id.index()].debug_location = location.map_or(NIL, |name| name.0);
    }

    /// Changes the stated memory accesses.
    pub fn set_mem_operands(&mut self, id: InstrId, accesses: &[MemOperand]) {
        self.code_changed();
        self.unmark_instr(id);
        let data = &mut self.instrs[id.index()];
        (data.first_mem, data.mem_count) = (self.mem_operands.len() as u32, accesses.len() as u32);
        self.mem_operands.extend_from_slice(accesses);
    }

    /// Changes the rare items after the operands.
    pub fn set_annotations(&mut self, id: InstrId, annotations: InstrAnnotations) {
        self.unmark_instr(id);
        self.instrs[id.index()].annotations = self.annotations.len() as u32;
        self.annotations.push(annotations);
    }
}
