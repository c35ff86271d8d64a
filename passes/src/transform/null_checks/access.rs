//! The search for an access that faults exactly when a tested pointer is null, and that can move up to the test.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{
    Extension, Footprint, Instr, InstrAnnotations, InstrId, MachineFunction, MemAccess, MemOperand,
    NullCheckHooks, Properties, Reg,
};
use smallvec::SmallVec;

use super::guard::Guard;
use super::reason::{StayReason, Unfit};
use crate::analysis::alias::AliasAnalysis;

/// The largest `vscale`, by which a scalable offset may be multiplied.
const MAX_VSCALE: i64 = 16;

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub access: InstrId,
    /// The one instruction that must move up with it.
    pub dependence: Option<InstrId>,
}

pub(super) struct Search<'a> {
    pub function: &'a MachineFunction,
    pub hooks: &'a dyn NullCheckHooks,
    pub alias: &'a AliasAnalysis,
    pub guard: Guard,
    pub page_size: u64,
    pub max_instrs: usize,
}

impl<'a> Search<'a> {
    /// Takes the first access that fits, and tells `reject` of those before it.
    pub fn run(&self, reject: &mut impl FnMut(Instr<'_>, Unfit)) -> Result<Found, StayReason> {
        let mut above = SmallVec::<[Instr<'a>; 8]>::new();
        for instr in self.function.block(self.guard.if_not_null).bundles().filter(|instr| !instr.is_debug()) {
            if is_barrier(instr) {
                return Err(StayReason::Barrier(instr.id()));
            }
            if above.len() == self.max_instrs {
                return Err(StayReason::TooFar(self.max_instrs));
            }
            if instr.may_load_or_store() {
                match self.try_access(instr, &above) {
                    Ok(found) => return Ok(found),
                    Err(reason) => reject(instr, reason),
                }
            }
            if !self.hooks.preserves_zero(instr, self.guard.pointer.into()) {
                return Err(StayReason::PointerChanged(instr.id()));
            }
            above.push(instr);
        }
        Err(StayReason::NoAccess(self.guard.if_not_null))
    }

    fn try_access(&self, instr: Instr<'_>, above: &[Instr<'_>]) -> Result<Found, Unfit> {
        let access = instr.mem_access().map_err(Unfit::NoAddress)?;
        if !can_be_wrapped(instr) || !self.hooks.has_addr_mode(instr) {
            return Err(Unfit::CannotBeWrapped);
        }
        // A masked access may touch nothing, and a fault of a second access would pass for a null pointer.
        if access.footprint != Footprint::Whole || access.touches_more {
            return Err(Unfit::MayNotFault);
        }
        if self.address_if_null(instr, &access, above)?.unsigned_abs() >= self.page_size {
            return Err(Unfit::OutsidePage);
        }
        if let Some(earlier) = above.iter().find(|&&earlier| self.must_keep_order(earlier, instr)) {
            return Err(Unfit::MayAlias(earlier.id()));
        }
        let mut dependences = (0..above.len()).filter(|&at| shares_register(above[at], instr));
        let Some(at) = dependences.next() else { return Ok(Found { access: instr.id(), dependence: None }) };
        let dependence = above[at];
        let second = dependences.next().map(|at| above[at]);
        if let Some(second) =
            second.or(above[..at].iter().copied().find(|&it| shares_register(it, dependence)))
        {
            return Err(Unfit::TwoDependences(second.id()));
        }
        if !self.may_run_if_null(dependence) {
            return Err(Unfit::FixedDependence(dependence.id()));
        }
        Ok(Found { access: instr.id(), dependence: Some(dependence.id()) })
    }

    /// The address of an access when the pointer is null; for a scalable offset, the farthest that it can be.
    fn address_if_null(
        &self,
        instr: Instr<'_>,
        access: &MemAccess,
        above: &[Instr<'_>],
    ) -> Result<i64, Unfit> {
        let pointer = Reg::from(self.guard.pointer);
        let bases = access.bases.iter().map(|&position| (position, 1));
        let terms = bases.chain(access.index.map(|index| (index.operand, index.scale)));
        let is_flat = access.symbol.is_none()
            && access.segment.is_none()
            && access.index.is_none_or(|index| index.extension == Extension::None);
        if !is_flat || !terms.clone().any(|(position, _)| instr.reg(position) == Some(pointer)) {
            return Err(Unfit::OtherAddress);
        }
        let mut address = access.offset.checked_mul(if access.scalable { MAX_VSCALE } else { 1 });
        for (position, scale) in terms.filter(|&(position, _)| instr.reg(position) != Some(pointer)) {
            let constant = instr.reg(position).and_then(|reg| self.constant_in(reg, above));
            let term = constant.ok_or(Unfit::OtherAddress)?.checked_mul(scale);
            address = address.zip(term).and_then(|(sum, term)| sum.checked_add(term));
        }
        address.ok_or(Unfit::OutsidePage)
    }

    /// The constant that the instructions `above` leave in a register as wide as the pointer.
    fn constant_in(&self, reg: Reg, above: &[Instr<'_>]) -> Option<i64> {
        let bits = |reg| Some(self.function.subtarget().class_size_bits(self.function.reg_class(reg)?));
        let def = above.iter().rfind(|instr| instr.modifies_reg(reg))?;
        let is_whole = def.reg(0) == Some(reg) && bits(reg) == bits(self.guard.pointer.into());
        self.hooks.defined_constant(*def).filter(|_| is_whole)
    }

    fn must_keep_order(&self, earlier: Instr<'_>, access: Instr<'_>) -> bool {
        if !earlier.may_load_or_store() {
            return false;
        }
        if earlier.has_ordered_memory_ref() || access.has_ordered_memory_ref() {
            return true;
        }
        if !earlier.may_store() && !access.may_store() {
            return false;
        }
        // LLC-QUIRK: the accesses must be to different objects, and different bytes of one are not enough.
        let anywhere = |stated: &MemOperand| {
            let mut whole = *stated;
            whole.ty = None;
            whole
        };
        let may_share_object = |a: &MemOperand| {
            let mut others = earlier.mem_operands().iter();
            others.any(|b| {
                self.alias.compare_operands(self.function, &anywhere(a), &anywhere(b), true).is_err()
            })
        };
        self.alias.may_alias(earlier, access, true) || access.mem_operands().iter().any(may_share_object)
    }

    /// Whether the null successor cannot tell that an instruction has run.
    fn may_run_if_null(&self, instr: Instr<'_>) -> bool {
        let (function, if_null) = (self.function, self.function.block(self.guard.if_null));
        let is_shared = |reg| function.is_reserved(reg) && !function.facts().reg_is_constant(reg);
        // LLC-QUIRK: an input that is live into the null successor counts too.
        let mut regs = instr.reg_operands().filter_map(|(_, operand)| operand.reg.phys());
        function.has(Properties::TRACKS_REG_LIVENESS)
            && !instr.may_load_or_store()
            && !instr.may_trap()
            && !instr.is_inline_asm()
            && !instr.defs().filter_map(|def| def.reg.phys()).any(is_shared)
            && !regs.any(|reg| if_null.has_live_in_overlapping(reg))
    }
}

/// Whether an instruction can neither become the check nor be passed by the access that does.
fn is_barrier(instr: Instr<'_>) -> bool {
    instr.is_call()
        || instr.has_side_effects()
        || instr.may_raise_fp_exception()
        || instr.is_label()
        || instr.is_terminator()
        || instr.heads_bundle()
        || instr.opcode() == rllc_mir::facts::generic::INLINEASM_BR
        || instr.operands().iter().any(|operand| operand.reg_mask().is_some())
        || !instr.mem_operands().iter().all(MemOperand::is_unordered)
}

/// A `FAULTING_OP` has at most one result, and keeps no symbol or section of the instruction that it holds.
fn can_be_wrapped(instr: Instr<'_>) -> bool {
    let is_unannotated = |all: &InstrAnnotations| {
        all.pre_instr_symbol.is_none() && all.post_instr_symbol.is_none() && all.pc_sections.is_none()
    };
    instr.desc().num_defs() <= 1
        && !instr.has(OpcodeFlags::PREDICABLE)
        && instr.annotations().is_none_or(is_unannotated)
}

/// Whether one of two instructions writes a register that the other names.
fn shares_register(a: Instr<'_>, b: Instr<'_>) -> bool {
    let writes_into = |writer: Instr<'_>, other: Instr<'_>| {
        other.reg_operands().any(|(_, operand)| writer.modifies_reg(operand.reg))
    };
    writes_into(a, b) || writes_into(b, a)
}
