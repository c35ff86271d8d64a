//! `killed` flags of physical registers.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{Block, Instr, InstrId, MachineFunction, PhysReg, RegFlags};

use super::LiveUnits;
use crate::analysis::callee_saved::saves;

/// Starts at the end of a block. A register that an epilogue has restored belongs to the caller there.
fn start_below(live: &mut LiveUnits, block: Block<'_>) {
    live.clear();
    live.add_live_out(block);
    if block.is_return_block() {
        saves(block.function()).for_each(|(reg, is_restored)| live.set(reg, is_restored));
    }
}

/// The physical registers that an instruction reads: each one's position, and whether it is flagged.
fn reads(instr: Instr<'_>) -> impl Iterator<Item = (usize, PhysReg, bool)> + '_ {
    let operands = instr.reg_operands().filter(|(_, operand)| operand.is_use() && operand.reads());
    operands.filter_map(|(index, operand)| Some((index, operand.reg.phys()?, operand.is_kill())))
}

/// Flags exactly the last reads in each block, judging by the live-ins of its successors.
pub fn recompute_kills(function: &mut MachineFunction) {
    let mut changes: Vec<(InstrId, usize, bool)> = Vec::new();
    let mut live = LiveUnits::new(function.facts());
    let mut members = Vec::new();
    let edges = MidBlockEdges::new(function);
    for block in function.blocks() {
        start_below(&mut live, block);
        for head in block.bundles().rev().filter(|instr| !instr.is_debug_or_probe()) {
            members.clear();
            members.extend(head.bundle().filter(|instr| !instr.is_debug_or_probe()));
            live.add_live_on_exit(&edges, head, false);
            members.iter().for_each(|&member| live.remove_written(member));
            live.add_live_on_exit(&edges, head, true);
            // A header speaks for the whole bundle, and hides nothing from its members.
            let (header, rest) = members.split_at(usize::from(head.is_bundle()));
            for &instr in header.iter().chain(rest.iter().rev()) {
                for (index, reg, is_flagged) in reads(instr) {
                    let is_last = !live.overlaps(reg) && !function.is_reserved(reg);
                    changes.extend((is_last != is_flagged).then_some((instr.id(), index, is_last)));
                    if !instr.is_bundle() {
                        live.set(reg, true);
                    }
                }
            }
        }
    }
    for (instr, index, is_last) in changes {
        function.set_reg_flags(instr, index, RegFlags::KILL, is_last);
    }
}

/// Removes the flags that reordering a run of instructions may have made untrue: those of the ones
/// that moved, and those of a register that is now read again below.
pub fn clear_stale_kills(function: &mut MachineFunction, run: impl Iterator<Item = (InstrId, bool)>) {
    let members =
        run.flat_map(|(head, moved)| function.instr(head).bundle().map(move |member| (member, moved)));
    let run: Vec<(Instr<'_>, bool)> = members.collect();
    if !run.iter().any(|&(instr, _)| reads(instr).any(|(.., is_flagged)| is_flagged)) {
        return;
    }
    let mut read_below = LiveUnits::new(function.facts());
    let mut stale = Vec::new();
    for &(instr, moved) in run.iter().rev() {
        read_below.remove_written(instr);
        let flagged =
            reads(instr).filter(|&(_, reg, is_flagged)| is_flagged && (moved || read_below.overlaps(reg)));
        stale.extend(flagged.map(|(index, ..)| (instr.id(), index)));
        reads(instr).for_each(|(_, reg, _)| read_below.set(reg, true));
    }
    for (instr, index) in stale {
        function.set_reg_flags(instr, index, RegFlags::KILL, false);
    }
}
