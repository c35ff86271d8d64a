//! The registers of a region, and which of their lanes each instruction uses and defines.

use rllc_mir::{Instr, MachineFunction};
use rllc_mir::{LaneMask, RegUnit};

use super::Weight;
use crate::analysis::liveness::{Access, Grain, LiveCursor, LiveIntervals, VirtRegOrUnit, allocatable_units};

/// The lanes that an access makes live above it or below it, and whether it has a dead definition.
#[derive(Clone, Copy)]
pub(super) struct LaneEffect {
    pub read: LaneMask,
    pub written: LaneMask,
    pub is_dead_def: bool,
}

/// Which physical registers the tracker has live intervals for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PhysRegIntervals {
    #[default]
    All,
    /// LLC-QUIRK: only those that are live into the function or an EH pad, or that an instruction which
    /// has moved names. Any other never dies at a use, and its definitions are never found to be dead.
    OnlyOnceMoved,
}

/// The live intervals of a region, and the weights of its registers.
#[derive(Default)]
pub(super) struct RegionRegisters {
    pub intervals: LiveIntervals,
    pub weights: Vec<Weight>,
    known_units: Vec<bool>,
}

impl RegionRegisters {
    pub fn new(function: &MachineFunction, known: PhysRegIntervals) -> Self {
        let known_units = vec![known == PhysRegIntervals::All; function.facts().unit_count()];
        let mut regs = Self { known_units, ..Self::default() };
        let entries =
            function.blocks().filter(|block| block.prev().is_none() || block.attributes().landing_pad);
        for live in entries.flat_map(|block| block.live_ins()) {
            regs.learn_units(function.facts().reg_units(live.reg));
        }
        regs
    }

    pub fn reset<'f>(
        &mut self,
        function: &MachineFunction,
        nodes: impl Iterator<Item = Option<Instr<'f>>>,
        live: &LiveCursor,
    ) {
        self.intervals.reset(function, nodes, live);
        self.weights.clear();
        self.weights.extend(
            self.intervals.registers().iter().map(|register| Weight::of(function, register.reg_or_unit)),
        );
    }

    /// Records that an instruction has moved, so that its physical registers now have intervals.
    pub fn learn_from(&mut self, instr: Instr<'_>) {
        let operands = instr.reg_operands().filter(|(_, operand)| operand.is_def() || operand.reads());
        for reg in operands.filter_map(|(_, operand)| operand.reg.phys()) {
            self.learn_units(allocatable_units(instr.function(), reg));
        }
    }

    fn learn_units(&mut self, units: impl Iterator<Item = RegUnit>) {
        for unit in units {
            self.known_units[unit.index()] = true;
        }
    }

    #[inline]
    pub fn is_virtual(&self, register: usize) -> bool {
        matches!(self.intervals.registers()[register].reg_or_unit, VirtRegOrUnit::Virtual(_))
    }

    #[inline]
    pub fn is_known(&self, access: &Access) -> bool {
        match self.intervals.registers()[access.register].reg_or_unit {
            VirtRegOrUnit::Virtual(_) => true,
            VirtRegOrUnit::Unit(unit) => self.known_units[unit.index()],
        }
    }

    /// The effect by the operands' flags, and for lanes by the intervals too.
    #[inline]
    pub fn stated(&self, access: &Access) -> LaneEffect {
        let is_dead_def = (access.dead_defs & !access.written).any();
        let mut effect = LaneEffect { read: access.read, written: access.written, is_dead_def };
        if self.intervals.grain() == Grain::Lanes && self.is_known(access) {
            if effect.read.any() {
                effect.read = self.intervals.live_before(access);
            }
            if effect.written.any() {
                effect.written &= self.intervals.live_after(access);
            }
        }
        effect
    }

    /// The effect, in which a definition that nothing reads is dead even without the flag.
    #[inline]
    pub fn actual(&self, access: &Access) -> LaneEffect {
        let effect = self.stated(access);
        let is_unread = effect.written.any() && !access.is_needed && self.is_known(access);
        if is_unread { LaneEffect { written: LaneMask::NONE, is_dead_def: true, ..effect } } else { effect }
    }
}
