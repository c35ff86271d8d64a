//! Copy propagation and commuting, which may turn an instruction into one that is already available.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Form, InstrId, MachineFunction, RegFlags, VReg};
use rustc_hash::FxHashMap;

use super::Cse;

/// Operands that read a copy's result when last listed, so that its debug uses are not passed over again
/// for each use that it loses.
#[derive(Default)]
pub(super) struct KnownUses(FxHashMap<VReg, Vec<(InstrId, usize)>>);

impl KnownUses {
    fn is_used(&mut self, function: &MachineFunction, reg: VReg) -> bool {
        let Some(first) = function.all_uses_of(reg).next() else { return false };
        if !first.operand.is_debug() {
            return true;
        }
        let known = self.0.entry(reg).or_default();
        let is_gone = |&mut (id, index): &mut (InstrId, usize)| {
            function.instr(id).is_erased() || function.instr(id).reg(index) != Some(reg.into())
        };
        while known.pop_if(is_gone).is_some() {}
        if known.is_empty() {
            known.extend(function.uses_of(reg).map(|used| (used.instr.id(), used.index)));
        }
        !known.is_empty()
    }
}

impl Cse<'_, '_> {
    /// Lets an instruction read the sources of the copies that it reads, and says whether it changed.
    pub(super) fn propagate_copies(&mut self, id: InstrId) -> bool {
        let mut changed = false;
        for index in 0..self.function.instr(id).operands().len() {
            changed |= self.propagate_copy(id, index).is_some();
        }
        changed
    }

    fn propagate_copy(&mut self, id: InstrId, index: usize) -> Option<()> {
        let operand = self.function.instr(id).operand(index)?.as_reg()?;
        let used = operand.reg.virt().filter(|_| operand.is_use())?;
        let copy = self.function.def_of(used).filter(|def| def.is_copy() && def.whole_reg(0).is_some())?;
        let source = copy.whole_reg(1)?.virt().filter(|&source| source != used)?;
        let undefined = copy.uses().next()?.flags & RegFlags::UNDEF;
        let (is_bundled, copy) = (copy.heads_bundle() || copy.is_inside_bundle(), copy.id());
        self.function.constrain_like(source, used).ok()?;
        self.lives.extend(self.function, source);
        self.function.update_reg(id, index, |operand| {
            operand.reg = source.into();
            operand.flags = (operand.flags - RegFlags::KILL) | undefined;
        });
        if !is_bundled && !self.known_uses.is_used(self.function, used) {
            self.function.redirect_all_uses(used, source);
            self.function.erase(copy);
            self.context.count("copies coalesced", 1);
        }
        Some(())
    }

    /// Leaves the instruction commuted if that gives it an equal. Otherwise it is commuted back.
    /// LLC-QUIRK: for a few opcodes, commuting twice gives another form than the original, and that stays.
    pub(super) fn equal_when_commuted(&mut self, id: InstrId) -> Option<InstrId> {
        let instr = Some(self.function.instr(id)).filter(|instr| instr.has(OpcodeFlags::COMMUTABLE))?;
        let target = self.function.target();
        let mut form = target.commute(Form::of(instr))?;
        let equal = self.equal_to(form.opcode, &form.operands);
        if equal.is_none() {
            form = target.commute(form.clone()).unwrap_or(form);
        }
        let (count, Form { opcode, operands, .. }) = (instr.operands().len(), form);
        if opcode != instr.opcode() || operands[..] != *instr.operands() {
            self.function.set_opcode(id, opcode);
            for index in (operands.len()..count).rev() {
                self.function.remove_operand(id, index);
            }
            for (index, &operand) in operands.iter().enumerate() {
                if index < count {
                    self.function.set_operand(id, index, operand)
                } else {
                    self.function.push_operand(id, operand)
                }
            }
        }
        equal
    }
}
