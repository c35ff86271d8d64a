//! What an access does to liveness, as the pressure sees it.

use rllc_mir::{Instr, MachineFunction};
use rllc_mir::{LaneMask, RegUnit};

use super::Weight;
use crate::analysis::liveness::{Access, Grain, Holder, Intervals, LiveCursor, allocatable_units};

/// The lanes that an access makes live, on either side of it or for a moment.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub read: LaneMask,
    pub written: LaneMask,
    pub is_discarded: bool,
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
pub(super) struct Effects {
    pub intervals: Intervals,
    pub weights: Vec<Weight>,
    known_units: Vec<bool>,
}

impl Effects {
    pub fn new(function: &MachineFunction, known: PhysRegIntervals) -> Self {
        let known_units = vec![known == PhysRegIntervals::All; function.facts().unit_count()];
        let mut effects = Self { known_units, ..Self::default() };
        let entries =
            function.blocks().filter(|block| block.prev().is_none() || block.attributes().landing_pad);
        for live in entries.flat_map(|block| block.live_ins()) {
            effects.learn_units(function.facts().reg_units(live.reg));
        }
        effects
    }

    pub fn reset<'f>(
        &mut self,
        function: &MachineFunction,
        nodes: impl Iterator<Item = Option<Instr<'f>>>,
        live: &LiveCursor,
    ) {
        self.intervals.reset(function, nodes, live);
        self.weights.clear();
        self.weights
            .extend(self.intervals.registers().iter().map(|register| Weight::of(function, register.holder)));
    }

    /// Takes note that an instruction has moved.
    pub fn learn_from(&mut self, instr: Instr<'_>) {
        let operands = instr.reg_operands().filter(|(_, operand)| operand.is_def() || operand.reads());
        for reg in operands.filter_map(|(_, operand)| operand.reg.phys()) {
            self.learn_units(allocatable_units(instr.function(), reg));
        }
    }

    fn learn_units(&mut self, units: impl Iterator<Item = RegUnit>) {
        units.for_each(|unit| self.known_units[unit.index()] = true);
    }

    #[inline]
    pub fn is_virtual(&self, register: usize) -> bool {
        matches!(self.intervals.registers()[register].holder, Holder::Virtual(_))
    }

    #[inline]
    pub fn is_known(&self, access: &Access) -> bool {
        match self.intervals.registers()[access.register].holder {
            Holder::Virtual(_) => true,
            Holder::Unit(unit) => self.known_units[unit.index()],
        }
    }

    /// The effect by the operands' flags, and for lanes by the intervals too.
    #[inline]
    pub fn stated(&self, access: &Access) -> Effect {
        let is_discarded = (access.discarded & !access.written).any();
        let mut effect = Effect { read: access.read, written: access.written, is_discarded };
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

    /// The effect, with a result that nothing reads as discarded even where no flag says so.
    #[inline]
    pub fn actual(&self, access: &Access) -> Effect {
        let effect = self.stated(access);
        let is_unread = effect.written.any() && !access.is_needed && self.is_known(access);
        if is_unread { Effect { written: LaneMask::NONE, is_discarded: true, ..effect } } else { effect }
    }
}
