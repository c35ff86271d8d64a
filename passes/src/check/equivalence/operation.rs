//! An instruction as an operation on its operands, without the operands that only keep liveness right.

use rllc_mir::facts::generic;
use rllc_mir::{Form, Instr, Operand, RegClassId, RegOperand, VReg};
use smallvec::SmallVec;

use super::slots::SlotAccess;

/// In an unfolded operation, this register stands for the bits that are loaded or stored.
pub(super) const MEMORY: VReg = VReg(u32::MAX >> 1);

#[derive(Clone)]
pub(super) struct Operation<'a> {
    pub form: Form<'a>,
    /// Implicit uses of a tuple around another operand. Most only say that the tuple dies, but an indexed move
    /// does read it.
    pub tuple_uses: SmallVec<[RegOperand; 1]>,
}

impl<'a> Operation<'a> {
    /// An access that is folded into an operation is unfolded if it is to a private slot.
    pub fn of(instr: Instr<'a>, slot: Option<SlotAccess>) -> Self {
        let is_folded = slot.is_some_and(|access| access.register.is_none());
        is_folded
            .then(|| Self::unfolded(instr))
            .flatten()
            .unwrap_or_else(|| Self::with_form(instr, Form::of(instr)))
    }

    pub fn unfolded(instr: Instr<'a>) -> Option<Self> {
        Some(Self::with_form(instr, instr.function().target().unfold(instr, MEMORY.into())?.form))
    }

    pub fn with_form(instr: Instr<'a>, mut form: Form<'a>) -> Self {
        let mut tuple_uses = SmallVec::new();
        // A `BUNDLE` only repeats the operands of its members.
        if instr.is_bundle() {
            form.operands.clear();
        }
        let lists_what_it_needs = instr.is_call() || instr.is_return() || instr.is_inline_asm();
        if !lists_what_it_needs && form.operands.iter().any(Operand::is_implicit) {
            let all = form.operands.clone();
            let mut position = 0;
            form.operands.retain(|_| {
                position += 1;
                match role(instr, &all, position - 1) {
                    Role::Real => return true,
                    Role::TupleUse(operand) => tuple_uses.push(operand),
                    Role::Liveness => {}
                }
                false
            });
        }
        Self { form, tuple_uses }
    }

    /// The register operands that are written, each with its position.
    pub fn defs(&self) -> impl Iterator<Item = (usize, RegOperand)> {
        let operands = self.form.operands.iter().enumerate();
        operands
            .filter_map(|(position, operand)| Some((position, operand.as_reg().filter(|it| it.is_def())?)))
    }

    pub fn class_at(&self, position: usize) -> Option<RegClassId> {
        let is_explicit = !self.form.operands.get(position)?.is_implicit();
        self.form.function.subtarget().operand_class(self.form.opcode, position).filter(|_| is_explicit)
    }
}

enum Role {
    Real,
    Liveness,
    TupleUse(RegOperand),
}

/// When a pass puts a subregister in an operand, it adds implicit operands for the register around it. The
/// machine does not see those.
fn role(instr: Instr<'_>, operands: &[Operand], position: usize) -> Role {
    let (function, facts) = (instr.function(), instr.facts());
    let Some(operand) = operands[position].as_reg().filter(|operand| operand.is_implicit()) else {
        return Role::Real;
    };
    let declared = if operand.is_def() {
        facts.implicit_defs(instr.opcode())
    } else {
        facts.implicit_uses(instr.opcode())
    };
    if declared.iter().any(|&reg| operand.reg == reg) {
        return Role::Real;
    }
    let explicit = operands.iter().filter_map(Operand::as_reg).filter(|other| !other.is_implicit());
    let mut overlapping = explicit.filter(|other| function.regs_overlap(other.reg, operand.reg));
    if matches!(instr.opcode(), generic::COPY | generic::KILL | generic::SUBREG_TO_REG) {
        return if operand.is_use() || overlapping.next().is_some() { Role::Liveness } else { Role::Real };
    }
    if operand.is_def() {
        return if overlapping.any(RegOperand::is_def) { Role::Liveness } else { Role::Real };
    }
    let Some(outer) = operand.reg.phys() else { return Role::Real };
    let Some(inner) =
        overlapping.filter_map(|other| other.reg.phys()).find(|&reg| facts.is_sub_reg(outer, reg))
    else {
        return Role::Real;
    };
    let is_element = |(index, part)| {
        !facts.regs_overlap(part, inner)
            && !facts.reg_is_artificial(part)
            && facts.sub_reg_size(index).is_none_or(|size| size >= 32)
    };
    if facts.indexed_sub_regs(outer).any(is_element) { Role::TupleUse(operand) } else { Role::Liveness }
}
