//! The registers that are live at a point which moves up a block.

use rllc_mir::{BlockId, InstrId, LaneMask, RegUnit, VReg};
use rllc_mir::{Instr, InstrFlags, MachineFunction, RegFlags};

use super::{BlockLiveness, Grain, LiveRegUnits, LivenessQuirks, TooManyLiveRanges};

/// A register with more definitions than this is taken to be written in parts.
const DEFS_SEARCHED: usize = 64;

/// A virtual register, or a register unit of a physical one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VirtRegOrUnit {
    Virtual(VReg),
    Unit(RegUnit),
}

impl VirtRegOrUnit {
    /// A position in a table of [`VirtRegOrUnit::count`] entries.
    #[inline]
    pub fn index(self, function: &MachineFunction) -> usize {
        match self {
            Self::Virtual(reg) => reg.index(),
            Self::Unit(unit) => function.vreg_count() + unit.index(),
        }
    }

    pub fn count(function: &MachineFunction) -> usize {
        function.vreg_count() + function.facts().unit_count()
    }
}

/// A point in a block, and what is live there.
pub struct LiveCursor {
    blocks: BlockLiveness,
    /// The live lanes of each virtual register.
    lanes: Vec<LaneMask>,
    units: LiveRegUnits,
    /// The entries of `lanes` that were set in this block.
    touched: Vec<u32>,
    is_touched: Vec<bool>,
    block: Option<BlockId>,
    /// The point is after this instruction.
    after: Option<InstrId>,
}

impl LiveCursor {
    pub fn new(
        function: &MachineFunction,
        grain: Grain,
        quirks: LivenessQuirks,
    ) -> Result<Self, TooManyLiveRanges> {
        let count = function.vreg_count();
        Ok(Self {
            blocks: BlockLiveness::compute(function, grain)?,
            lanes: vec![LaneMask::NONE; count],
            units: LiveRegUnits::with_quirks(function.facts(), quirks),
            touched: Vec::with_capacity(count),
            is_touched: vec![false; count],
            block: None,
            after: None,
        })
    }

    pub fn blocks(&self) -> &BlockLiveness {
        &self.blocks
    }

    /// The live lanes of a register or unit.
    #[inline]
    pub fn lanes(&self, reg_or_unit: VirtRegOrUnit) -> LaneMask {
        match reg_or_unit {
            VirtRegOrUnit::Virtual(reg) => self.lanes[reg.index()],
            VirtRegOrUnit::Unit(unit) if self.units.live().contains(unit) => LaneMask::ALL,
            VirtRegOrUnit::Unit(_) => LaneMask::NONE,
        }
    }

    /// Every live virtual register.
    pub fn virtual_regs(&self) -> impl Iterator<Item = (VReg, LaneMask)> {
        self.touched
            .iter()
            .map(|&index| (VReg(index), self.lanes[index as usize]))
            .filter(|(_, lanes)| lanes.any())
    }

    /// Goes to just after an instruction or bundle, or to the end of the block. Going up a block
    /// takes one step for each instruction passed; going elsewhere starts from the block's end.
    pub fn seek(&mut self, function: &MachineFunction, block: BlockId, after: Option<InstrId>) {
        let wanted = after.and_then(|instr| function.instr(instr).bundle().last());
        let current = self.after.filter(|_| self.block == Some(block)).map(|instr| function.instr(instr));
        if wanted.zip(current).is_none_or(|(wanted, current)| current.comes_before(wanted)) {
            self.start(function, block);
        }
        while let Some(instr) = self.after.map(|instr| function.instr(instr))
            && wanted.is_some_and(|wanted| wanted != instr)
        {
            self.units.remove_defs(instr);
            self.units.add_uses(instr);
            self.step(instr);
        }
        // Scheduling may move the last instruction of a block, so a later seek cannot resume from it.
        self.after = wanted.map(Instr::id);
    }

    fn start(&mut self, function: &MachineFunction, block: BlockId) {
        for index in self.touched.drain(..) {
            (self.lanes[index as usize], self.is_touched[index as usize]) = (LaneMask::NONE, false);
        }
        for (reg, lanes) in self.blocks.live_out(block) {
            (self.lanes[reg.index()], self.is_touched[reg.index()]) = (lanes, true);
            self.touched.push(reg.0);
        }
        let block = function.block(block);
        self.units.clear();
        self.units.add_live_outs(block);
        (self.block, self.after) = (Some(block.id()), block.last().map(Instr::id));
    }

    /// Adds what is live on the edges that leave the block at an exit.
    fn add_live_on_exit(&mut self, exit: Instr<'_>) {
        for (reg, lanes) in Vec::from_iter(self.blocks.live_on_exits(exit.block_id())) {
            self.add(reg.index(), lanes);
        }
        self.units.add_live_on_exit(self.blocks.mid_block_edges(), exit);
    }

    #[inline]
    fn add(&mut self, index: usize, lanes: LaneMask) {
        self.lanes[index] |= lanes;
        if !std::mem::replace(&mut self.is_touched[index], true) {
            self.touched.push(index as u32);
        }
    }

    /// Moves the point from after an instruction to before it. A caller that needs physical registers
    /// takes `units` over the instruction's operands first.
    fn step(&mut self, instr: Instr<'_>) {
        self.after = instr.prev().map(Instr::id);
        if !instr.is_debug() {
            self.step_virtual_regs(instr);
        }
        // The point is now after the instruction above, and before this one.
        let edges = self.blocks.mid_block_edges();
        if edges.exits(instr.block_id()).is_empty() {
            return;
        }
        let below = Some(instr).filter(|&exit| edges.is_exit(exit) && exit.leaves_before_it_completes());
        let above =
            instr.prev_bundle().filter(|&exit| edges.is_exit(exit) && !exit.leaves_before_it_completes());
        for exit in below.into_iter().chain(above) {
            self.add_live_on_exit(exit);
        }
    }

    fn step_virtual_regs(&mut self, instr: Instr<'_>) {
        let (function, grain) = (instr.function(), self.blocks.grain());
        for def in instr.defs() {
            if let Some(reg) = def.reg.virt() {
                self.lanes[reg.index()] &= !grain.ended_by(function, def);
            }
        }
        for (_, operand) in instr.reg_operands().filter(|&(_, operand)| grain.reads(operand)) {
            if let Some(reg) = operand.reg.virt() {
                self.add(reg.index(), grain.lanes(function, reg, operand) & self.blocks.written(reg));
            }
        }
    }

    /// Updates the flags of a block's virtual registers: `dead` goes on each definition that nothing reads,
    /// and every `killed` is removed, since reordering would make it wrong.
    pub fn refresh_flags(&mut self, function: &mut MachineFunction, block: BlockId) {
        self.start(function, block);
        let mut changes: Vec<(InstrId, usize, RegFlags, bool)> = Vec::new();
        for instr in function.block(block).instrs().rev() {
            for (index, operand) in instr.reg_operands() {
                let Some(reg) = operand.reg.virt() else { continue };
                if operand.is_use() {
                    if operand.is_kill() {
                        changes.push((instr.id(), index, RegFlags::KILL, false));
                    }
                    continue;
                }
                // A bundle may read a value that is not live, and writing one part of a register
                // counts as reading the others even where their lanes are dead.
                let is_certain = || {
                    let mut defs = function.defs_of(reg).enumerate();
                    let mut written_in_parts =
                        || defs.any(|(count, def)| count == DEFS_SEARCHED || def.operand.reads());
                    !instr.flags().intersects(InstrFlags::BUNDLED)
                        && (self.blocks.grain() == Grain::Whole || !written_in_parts())
                };
                let is_dead = !self.lanes[reg.index()].any();
                if is_dead != operand.is_dead() && (!is_dead || is_certain()) {
                    changes.push((instr.id(), index, RegFlags::DEAD, is_dead));
                }
            }
            self.step(instr);
        }
        for (instr, index, flags, on) in changes {
            function.set_reg_flags(instr, index, flags, on);
        }
    }
}
