//! Removing a copy that is the only use of its source, which would otherwise sink alone.

use rllc_mir::{Instr, InstrId, MachineFunction, VReg};

use super::Sinker;
use super::decisions::Cap;

/// A chain of copies loses one a round. After this many rounds it goes at once, to keep time linear.
const PATIENT_ROUNDS: u32 = 32;

impl Sinker<'_, '_> {
    /// Says whether the instruction was such a copy, and is gone.
    pub(super) fn coalesce(&mut self, function: &mut MachineFunction, id: InstrId) -> bool {
        let Some(mut source) = self.remove_copy(function, id) else { return false };
        while self.rounds > PATIENT_ROUNDS
            && let Some(next) =
                function.only_use_of(source).filter(|used| used.instr.block().successors().len() > 1)
            && let Some(next_source) = self.remove_copy(function, next.instr.id())
        {
            self.decisions.reached(Cap::CopyChain);
            source = next_source;
        }
        true
    }

    /// Returns the source, which takes over the copy's uses.
    fn remove_copy(&mut self, function: &mut MachineFunction, id: InstrId) -> Option<VReg> {
        let (result, source) = trivial_copy(function.instr(id))?;
        self.decisions.coalesced(function.instr(id));
        self.pressures.changed(function.instr(id).block_id());
        function.erase(id);
        for used in function.uses_of(result) {
            self.pressures.changed(used.instr.block_id());
        }
        function.redirect_all_uses(result, source);
        self.stale_kills.add(source.into());
        Some(source)
    }
}

fn trivial_copy(instr: Instr<'_>) -> Option<(VReg, VReg)> {
    if !instr.is_copy() || instr.heads_bundle() {
        return None;
    }
    let function = instr.function();
    let (result, source) = (instr.whole_reg(0)?.virt()?, instr.whole_reg(1)?.virt()?);
    let kind = |reg| (function.vreg(reg).constraint, function.vreg(reg).ty);
    let is_trivial = kind(result) == kind(source)
        && function.only_use_of(source).is_some()
        && !function.def_of(source)?.is_copy_like()
        && function.def_of(result) == Some(instr);
    is_trivial.then_some((result, source))
}
