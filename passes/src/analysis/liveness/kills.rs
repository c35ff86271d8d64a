//! `killed` flags of physical registers.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{Instr, InstrId, MachineFunction, PhysReg, Reg, RegFlags};

use super::LiveRegUnits;

/// The physical registers that an instruction reads: each one's position, and whether it is flagged.
fn reads(instr: Instr<'_>) -> impl Iterator<Item = (usize, PhysReg, bool)> + '_ {
    let operands = instr.reg_operands().filter(|(_, operand)| operand.is_use() && operand.reads());
    operands.filter_map(|(index, operand)| Some((index, operand.reg.phys()?, operand.is_kill())))
}

/// Sets `killed` on exactly the last uses in each block, judging by its live-outs.
#[doc(alias = "fixupKills")]
pub fn recompute_kills(function: &mut MachineFunction) {
    let mut changes: Vec<(InstrId, usize, bool)> = Vec::new();
    let mut liveness = LiveRegUnits::new(function.facts());
    let mut members = Vec::new();
    let edges = MidBlockEdges::new(function);
    for block in function.blocks() {
        liveness.clear();
        liveness.add_live_outs(block);
        for head in block.bundles().rev().filter(|instr| !instr.is_debug_or_probe()) {
            members.clear();
            members.extend(head.bundle().filter(|instr| !instr.is_debug_or_probe()));
            liveness.step_over_defs(&edges, head);
            // A BUNDLE header's uses stand for the whole bundle, so they must not make a register live for
            // its members.
            let (header, rest) = members.split_at(usize::from(head.is_bundle()));
            for &instr in header.iter().chain(rest.iter().rev()) {
                for (index, reg, is_flagged) in reads(instr) {
                    let is_last = !liveness.live().overlaps(reg) && !function.is_reserved(reg);
                    if is_last != is_flagged {
                        changes.push((instr.id(), index, is_last));
                    }
                    if !instr.is_bundle() {
                        liveness.add_reg(reg);
                    }
                }
            }
        }
    }
    for (instr, index, is_last) in changes {
        function.set_reg_flags(instr, index, RegFlags::KILL, is_last);
    }
}

/// Removes the kill flags that reordering a run of instructions may have made wrong: those on instructions
/// that moved, and those of a register that is now read again below.
pub fn clear_stale_kills(function: &mut MachineFunction, run: impl Iterator<Item = (InstrId, bool)>) {
    let members =
        run.flat_map(|(head, moved)| function.instr(head).bundle().map(move |member| (member, moved)));
    let run: Vec<(Instr<'_>, bool)> = members.collect();
    if !run.iter().any(|&(instr, _)| reads(instr).any(|(.., is_flagged)| is_flagged)) {
        return;
    }
    let mut read_below = LiveRegUnits::new(function.facts());
    let mut stale = Vec::new();
    for &(instr, moved) in run.iter().rev() {
        read_below.remove_defs(instr);
        let flagged = reads(instr)
            .filter(|&(_, reg, is_flagged)| is_flagged && (moved || read_below.live().overlaps(reg)));
        stale.extend(flagged.map(|(index, ..)| (instr.id(), index)));
        read_below.add_uses(instr);
    }
    for (instr, index) in stale {
        function.set_reg_flags(instr, index, RegFlags::KILL, false);
    }
}

/// Removes `killed` from the operands of one instruction that overlap `reg`.
pub(crate) fn clear_kills(function: &mut MachineFunction, id: InstrId, reg: Reg) {
    for index in 0..function.instr(id).operands().len() {
        let operand = function.instr(id).operands()[index].as_reg();
        if operand.is_some_and(|operand| operand.is_kill() && function.regs_overlap(operand.reg, reg)) {
            function.set_reg_flags(id, index, RegFlags::KILL, false);
        }
    }
}

/// [`clear_kills`] on each instruction from `from` up to `until`, which is left out.
pub(crate) fn clear_kills_until(function: &mut MachineFunction, from: InstrId, until: InstrId, reg: Reg) {
    let mut next = Some(from);
    while let Some(id) = next
        && id != until
    {
        clear_kills(function, id, reg);
        next = function.instr(id).next().map(Instr::id);
    }
}
