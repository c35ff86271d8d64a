//! Folding an instruction into all its users, when each is an address or a copy to a physical register.

use rllc_mir::facts::generic;
use rllc_mir::{
    FoldedAccess, Instr, InstrId, LiteralKind, MachineFunction, NewInstr, Operand, OperandRef, PhysReg,
    Place, Reg, RegClassId, RegConstraint, RegFlags, RegOperand, VReg,
};
use smallvec::{SmallVec, smallvec};

use super::legality::check_effects;
use super::{Sinker, UNSETTLED};
use crate::analysis::constant_regs::ConstantRegs;
use crate::utils::debug_values::forget_debug_uses;

/// Folding keeps an instruction's inputs alive in place of its result, so it may have only this many.
const MAX_INPUTS: usize = 2;

/// What takes the place of one user.
enum Replacement {
    /// The folded instruction itself, writing the register that the copy did.
    Recompute(PhysReg),
    Access(FoldedAccess),
}

struct Plan {
    /// The result, and the virtual registers that copy it.
    values: SmallVec<[VReg; 2]>,
    replacements: Vec<(InstrId, Replacement)>,
}

impl Sinker<'_, '_> {
    /// Says whether the instruction was folded, and is gone.
    pub(super) fn fold(&mut self, function: &mut MachineFunction, id: InstrId) -> bool {
        let Some(plan) = self.plan_fold(function.instr(id)) else { return false };
        self.decisions.folded(function.instr(id), plan.replacements.iter().map(|&(user, _)| user));
        for (user, replacement) in plan.replacements {
            if function.instr(user).may_store() {
                self.crossings.forget_stores();
            }
            let new = match replacement {
                Replacement::Recompute(reg) => self.recompute(function, id, user, reg),
                Replacement::Access(access) => self.rebuild_access(function, user, access),
            };
            self.pressures.changed(function.instr(new).block_id());
            function.erase(user);
        }
        for value in plan.values {
            forget_debug_uses(function, value);
            if let Some((def, block)) = function.def_of(value).map(|def| (def.id(), def.block_id())) {
                self.pressures.changed(block);
                function.erase(def);
            }
        }
        true
    }

    fn plan_fold(&mut self, instr: Instr<'_>) -> Option<Plan> {
        if instr.is_copy() || instr.may_load_or_store() {
            return None;
        }
        let (function, result) = (instr.function(), instr.first_result()?);
        let may_take_it = |used: OperandRef<'_>| used.instr.is_copy() || used.instr.may_load_or_store();
        if !function.uses_of(result).next().is_some_and(may_take_it) {
            return None;
        }
        let mut extended = input_classes(instr, &self.constants)?;
        let mut plan = Plan { values: smallvec![result], replacements: Vec::new() };
        let mut pending: SmallVec<[(VReg, bool); 2]> = smallvec![(result, true)];
        while let Some((value, is_whole)) = pending.pop() {
            for OperandRef { instr: user, index, operand, .. } in function.uses_of(value) {
                let is_whole = is_whole && !operand.sub_reg.is_part();
                let copy = user.reg(0).filter(|_| user.is_copy() && index == 1);
                if let Some(copy) = copy.and_then(Reg::virt) {
                    function.def_of(copy).filter(|&def| def == user)?;
                    plan.values.push(copy);
                    pending.push((copy, is_whole));
                    continue;
                }
                let replacement = replacement_for(instr, user, value, copy).filter(|_| is_whole)?;
                if user.block_id() != instr.block_id() && !self.has_room(user, value, &mut extended) {
                    self.settled_in[instr.block_id()] = UNSETTLED;
                    return None;
                }
                plan.replacements.push((user.id(), replacement));
            }
        }
        (!plan.replacements.is_empty() && function.def_of(result) == Some(instr)).then_some(plan)
    }

    /// Whether the user's block can hold the inputs whose live ranges grow. Each use takes one input out
    /// of `extended` if it fits in the register that `value` frees.
    fn has_room(&mut self, user: Instr<'_>, value: VReg, extended: &mut SmallVec<[RegClassId; 2]>) -> bool {
        let freed = user.function().class_of(value);
        let fits = |&class: &RegClassId| freed.is_some_and(|freed| user.facts().is_subclass(class, freed));
        if let Some(position) = extended.iter().position(fits) {
            extended.remove(position);
        }
        let count = extended.iter().filter(|&class| Some(class) == extended.first()).count();
        extended.dedup();
        extended.iter().all(|&class| self.pressures.full_set(user.block(), class, count as u32).is_none())
    }

    fn recompute(
        &mut self,
        function: &mut MachineFunction,
        id: InstrId,
        copy: InstrId,
        reg: PhysReg,
    ) -> InstrId {
        let instr = function.instr(id);
        for used in instr.uses().filter(|used| used.reg.is_virtual()) {
            self.stale_kills.add(used.reg);
        }
        let location = instr.debug_location().or(function.instr(copy).debug_location());
        let new = function.insert(Place::Before(copy), NewInstr::copy_of(instr).debug_location(location));
        function.set_reg(new, 0, reg);
        new
    }

    fn rebuild_access(
        &mut self,
        function: &mut MachineFunction,
        old: InstrId,
        access: FoldedAccess,
    ) -> InstrId {
        for reg in [Some(access.base), access.index].into_iter().flatten().filter(|reg| reg.is_virtual()) {
            self.stale_kills.add(reg);
        }
        if let Some((base, class)) = access.base.virt().zip(access.base_class) {
            function.constrain_class(base, class);
        }
        let mut index = access.index;
        if let Some((whole, (part, class))) = index.zip(access.index_part) {
            let narrow = function.new_vreg(RegConstraint::Class(class), None);
            let copy = NewInstr::new(generic::COPY).origin(function.instr(old)).def(narrow);
            function.insert(
                Place::Before(old),
                copy.operand(RegOperand::new(whole, RegFlags::empty()).with_sub_reg(part)),
            );
            index = Some(narrow.into());
        }
        let instr = function.instr(old);
        let data = instr.operand(0).and_then(Operand::as_reg).map(|data| {
            RegOperand::new(data.reg, data.flags & (RegFlags::DEF | RegFlags::UNDEF))
                .with_sub_reg(data.sub_reg)
                .into()
        });
        let new = NewInstr::new(access.opcode)
            .origin(instr)
            .flags(instr.flags())
            .mem_operands(instr.mem_operands())
            .operands(data)
            .reg(access.base)
            .operands(index.map(Operand::use_of))
            .operands(access.immediates.into_iter().map(Operand::from));
        function.insert(Place::Before(old), new)
    }
}

/// The classes of an instruction's virtual inputs, if it is simple enough to repeat anywhere.
fn input_classes(instr: Instr<'_>, constants: &ConstantRegs) -> Option<SmallVec<[RegClassId; 2]>> {
    if instr.opcode() == generic::REG_SEQUENCE || instr.heads_bundle() {
        return None;
    }
    check_effects(instr).ok()?;
    let mut classes = SmallVec::new();
    for (index, operand) in instr.operands().iter().enumerate().skip(1) {
        match *operand {
            Operand::Reg(operand) if operand.is_def() => return None,
            Operand::Reg(operand) => match (operand.reg.virt(), operand.reg.phys()) {
                (Some(reg), _) if classes.len() < MAX_INPUTS => classes.push(instr.function().class_of(reg)?),
                (None, reg) if reg.is_none_or(|reg| constants.is_harmless_use(instr, index, reg)) => {}
                _ => return None,
            },
            Operand::Imm(..) | Operand::Literal(LiteralKind::Metadata, _) => {}
            _ => return None,
        }
    }
    Some(classes)
}

/// How `user` can do without `value`. `copy` is its result, if it is a copy.
fn replacement_for(instr: Instr<'_>, user: Instr<'_>, value: VReg, copy: Option<Reg>) -> Option<Replacement> {
    let (function, target) = (instr.function(), instr.function().target());
    if user.is_inside_bundle() || user.heads_bundle() || instr.opaque_before(user).is_some() {
        return None;
    }
    let Some(copy) = copy else {
        let is_only_mention = user.uses().filter(|used| used.reg == value).count() == 1;
        return target.fold_address(user, value, instr).filter(|_| is_only_mention).map(Replacement::Access);
    };
    let (reg, result) = (copy.phys()?, instr.operand(0)?.as_reg()?);
    let fits = instr.facts().class_contains(function.class_of(result.reg.virt()?)?, reg)
        && result.tied_to().is_none();
    (fits && target.is_as_cheap_as_a_move(instr)).then_some(Replacement::Recompute(reg))
}
