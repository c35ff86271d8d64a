//! `killed` flags of physical registers.

use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, Operand, PhysReg, RegFlags};

/// A set of register units.
struct Units<'f> {
    function: &'f MachineFunction,
    live: Vec<bool>,
}

impl<'f> Units<'f> {
    fn new(function: &'f MachineFunction) -> Self {
        Self { function, live: vec![false; function.facts().unit_count()] }
    }

    fn set(&mut self, reg: PhysReg, is_live: bool) {
        self.function.facts().reg_units(reg).for_each(|unit| self.live[unit.index()] = is_live);
    }

    fn overlaps(&self, reg: PhysReg) -> bool {
        self.function.facts().reg_units(reg).any(|unit| self.live[unit.index()])
    }

    /// Starts at the end of a block. A register that an epilogue has restored belongs to the caller there.
    fn start(&mut self, block: BlockId) {
        let (function, block) = (self.function, self.function.block(block));
        self.live.fill(false);
        super::live_out_units(block).for_each(|unit| self.live[unit.index()] = true);
        if block.is_return_block() {
            let objects = function.frame.objects.iter().chain(&function.frame.fixed_objects);
            objects
                .filter_map(|object| object.callee_saved)
                .for_each(|(reg, is_restored)| self.set(reg, is_restored));
        }
    }

    fn remove_written(&mut self, instr: Instr<'_>) {
        for operand in instr.operands() {
            match *operand {
                Operand::Reg(def) if def.is_def() => {
                    def.reg.phys().into_iter().for_each(|reg| self.set(reg, false))
                }
                Operand::RegMask(mask) => {
                    let function = self.function;
                    for (unit, live) in self.live.iter_mut().enumerate().filter(|(_, live)| **live) {
                        let regs = function.facts().unit_regs(rllc_mir::RegUnit(unit as u16)).iter();
                        let smallest = regs.min_by_key(|&&reg| function.facts().reg_units(reg).len());
                        *live = !smallest.is_some_and(|&reg| function.mask_clobbers(mask, reg));
                    }
                }
                _ => {}
            }
        }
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
    let mut live = Units::new(function);
    let mut members = Vec::new();
    for block in function.blocks() {
        live.start(block.id());
        for head in block.bundles().rev().filter(|instr| !instr.is_debug_or_probe()) {
            members.clear();
            members.extend(head.bundle().filter(|instr| !instr.is_debug_or_probe()));
            members.iter().for_each(|&member| live.remove_written(member));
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
    let mut read_below = Units::new(function);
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
