//! What an access does to liveness, as the pressure sees it.

use rllc_mir::{Instr, MachineFunction};
use rllc_mir::{LaneMask, RegUnit};

use super::gauge::Weight;
use crate::analysis::liveness::{Access, Grain, Holder, Intervals, LiveCursor, allocatable_units};

/// The lanes that an access makes live, on either side of it or for a moment.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub read: LaneMask,
    pub written: LaneMask,
    pub is_discarded: bool,
}

/// The intervals of a region, and the weights of its registers.
///
/// llc knows the intervals of a physical register only if it is live into the function or an
/// instruction with it has moved. Until then the register never dies at a use and is never found
/// to be unread. Its schedules depend on that, so the same registers are hidden here.
#[derive(Default)]
pub(super) struct Effects {
    pub intervals: Intervals,
    pub weights: Vec<Weight>,
    known_units: Vec<bool>,
}

impl Effects {
    pub fn new(function: &MachineFunction) -> Self {
        let mut effects = Self { known_units: vec![false; function.facts().unit_count()], ..Self::default() };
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
        let facts = function.facts();
        self.intervals.reset(function, nodes, live);
        self.weights.clear();
        self.weights.extend(self.intervals.registers().iter().map(|register| match register.holder {
            Holder::Unit(unit) => {
                Weight { units: facts.unit_weight(unit) as i32, sets: facts.unit_pressure_sets(unit) }
            }
            Holder::Virtual(reg) => function.class_of(reg).map_or_else(Weight::default, |class| Weight {
                units: facts.class_weight(class) as i32,
                sets: facts.class_pressure_sets(class),
            }),
        }));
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
