//! Whether hoisting pays. The result then occupies a register throughout the loop, and if a PHI reads it,
//! the loop gains a copy.

use rllc_mir::analysis::CycleId;
use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{Instr, InstrId, VReg};
use smallvec::{SmallVec, smallvec};

use super::early::Hoister;
use super::reason::{Gain, Stay};
use crate::utils::budget::OutOfSteps;

impl Hoister<'_, '_, '_> {
    #[doc(alias = "IsProfitableToHoist")]
    pub(super) fn check_profit(&mut self, instr: Instr<'_>, cycle: CycleId) -> Result<Gain, Stay> {
        if instr.opcode() == generic::IMPLICIT_DEF {
            return Ok(Gain::Free);
        } else if self.feeds_invariant_store(instr)? {
            return Ok(Gain::FreesUser);
        }
        let is_cheap = self.is_cheap(instr);
        if is_cheap && let Some(phi) = self.phi_user(instr, cycle)? {
            return Err(Stay::FeedsPhi(phi));
        } else if self.is_rematerializable(instr) {
            return Ok(Gain::Rematerializable);
        } else if self.delays_user(instr, cycle)? {
            return Ok(Gain::HighLatency);
        }
        let (rises, full_set) = self.state.pressure.effect_of_hoisting(instr);
        let cost = match full_set {
            Some(set) => Stay::Pressure(instr.facts().pressure_set_name(set)),
            None if rises && is_cheap && !self.licm.settings.hoists_cheap => Stay::Cheap,
            None => return Ok(Gain::LowPressure),
        };
        if !is_cheap && let Some(phi) = self.phi_user(instr, cycle)? {
            Err(Stay::FeedsPhi(phi))
        } else if self.licm.settings.avoids_speculation
            && !self.licm.runs_before_exit(instr, cycle)?
            && self.find_equal(instr).is_none()
        {
            Err(Stay::Speculative)
        } else if self.frees_user(instr, cycle, full_set.is_some())? {
            Ok(Gain::FreesUser)
        } else if instr.is_invariant_load() {
            Ok(Gain::Rematerializable)
        } else {
            Err(cost)
        }
    }

    /// The first user of a register that passes a test.
    fn find_user<'f>(
        &self,
        def: Instr<'f>,
        reg: VReg,
        mut is_wanted: impl FnMut(Instr<'f>) -> Result<bool, OutOfSteps>,
    ) -> Result<Option<InstrId>, OutOfSteps> {
        for used in def.function().uses_of(reg) {
            self.licm.budget.spend(1)?;
            if is_wanted(used.instr)? {
                return Ok(Some(used.instr.id()));
            }
        }
        Ok(None)
    }

    fn is_inside(&self, instr: Instr<'_>, cycle: CycleId) -> bool {
        self.licm.loops.nest.contains(cycle, instr.block_id())
    }

    fn feeds_invariant_store(&self, instr: Instr<'_>) -> Result<bool, OutOfSteps> {
        let copies_phys_reg = instr.is_copy() && instr.reg(1).is_some_and(|source| source.is_physical());
        let Some(result) =
            instr.first_result().filter(|_| copies_phys_reg && self.licm.settings.hoists_stores)
        else {
            return Ok(false);
        };
        let target = instr.function().target();
        Ok(self.find_user(instr, result, |user| Ok(target.is_invariant_store(user)))?.is_some())
    }

    /// Whether it is as cheap as a move, or has all its results ready within a cycle.
    fn is_cheap(&self, instr: Instr<'_>) -> bool {
        let target = instr.function().target();
        let defs = instr.reg_operands().filter(|(_, operand)| operand.is_def()).take(instr.desc().num_defs());
        let mut results = defs.filter(|(_, def)| !def.reg.is_physical()).peekable();
        target.is_as_cheap_as_a_move(instr)
            || instr.opcode() == generic::SUBREG_TO_REG
            || results.peek().is_some()
                && results.all(|(index, _)| target.has_low_latency(instr, index, &self.state.model))
    }

    /// A PHI in the loop or at an exit that reads a result, directly or through copies in the loop.
    fn phi_user(&self, instr: Instr<'_>, cycle: CycleId) -> Result<Option<InstrId>, OutOfSteps> {
        let (function, licm) = (instr.function(), &*self.licm);
        let mut pending: SmallVec<[Instr<'_>; 4]> = smallvec![instr];
        while let Some(def) = pending.pop() {
            for result in def.defs().filter_map(|def| def.reg.virt()) {
                let found = self.find_user(def, result, |user| {
                    if user.is_copy() && self.is_inside(user, cycle) {
                        pending.push(user);
                    }
                    Ok(user.is_phi()
                        && (self.is_inside(user, cycle)
                            || licm.loops.is_exit(function, cycle, user.block_id(), &licm.budget)?))
                })?;
                if found.is_some() {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    /// Whether the register allocator can repeat the instruction anywhere, if it runs short of registers.
    #[doc(alias = "isTriviallyReMaterializable")]
    fn is_rematerializable(&self, instr: Instr<'_>) -> bool {
        let function = instr.function();
        if !instr.has(OpcodeFlags::REMATERIALIZABLE) || instr.uses().any(|used| used.reg.is_virtual()) {
            return false;
        }
        function.target().can_rematerialize(instr).unwrap_or_else(|| {
            let has_only_constants = instr.reg_operands().all(|(index, operand)| match operand.reg.phys() {
                Some(reg) => operand.is_use() && self.licm.constants.contains(function, reg),
                None => index == 0 || operand.is_use(),
            });
            instr.stack_slot_load().is_some_and(|load| function.frame.is_immutable(load.slot))
                || has_only_constants
                    && !instr.has(OpcodeFlags::NOT_DUPLICABLE)
                    && (!instr.may_load() || instr.is_invariant_load())
        })
    }

    /// Whether the instruction is slow, and something in the loop waits for it.
    fn delays_user(&self, instr: Instr<'_>, cycle: CycleId) -> Result<bool, OutOfSteps> {
        let is_slow = instr.function().target().has_high_latency(instr, &self.state.model);
        let Some(result) = instr.first_result().filter(|_| is_slow) else { return Ok(false) };
        let waits = |user: Instr<'_>| Ok(!user.is_copy_like() && self.is_inside(user, cycle));
        Ok(self.find_user(instr, result, waits)?.is_some())
    }

    /// Whether this is a copy or `REG_SEQUENCE` with a user in the loop, which may follow it out. If registers
    /// are short, that user must have no other operand that varies.
    fn frees_user(&self, instr: Instr<'_>, cycle: CycleId, is_crowded: bool) -> Result<bool, OutOfSteps> {
        let is_constant = |reg| self.licm.constants.contains(instr.function(), reg);
        let only_renames = matches!(instr.opcode(), generic::COPY | generic::REG_SEQUENCE)
            && instr.reg_operands().filter_map(|(_, operand)| operand.reg.phys()).all(is_constant);
        let Some(result) = instr.first_result().filter(|_| only_renames) else { return Ok(false) };
        let may_follow = |user: Instr<'_>| {
            if !self.is_inside(user, cycle) {
                return Ok(false);
            }
            if !is_crowded {
                return Ok(true);
            }
            self.licm.budget.spend(user.operands().len())?;
            Ok(self.licm.check_operands(user, cycle, Some(result)).is_ok())
        };
        Ok(self.find_user(instr, result, may_follow)?.is_some())
    }
}
