//! Itineraries, LLVM's older kind of model: an instruction's pipeline stages, and the cycle of each operand.

use zerocopy::{FromBytes, Immutable};

use super::tables::Tables;

/// A number of cycles spent in any one of a set of functional units. In LLVM this is `InstrStage`.
#[doc(alias = "InstrStage")]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct Stage {
    /// A bit for each unit that would serve.
    pub units: u64,
    pub cycles: u32,
    /// The cycles from the start of this stage to the start of the next.
    pub next_cycles: u32,
}

#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub(super) struct OperandCycle {
    cycle: u16,
    /// Operands with the same number, other than 0, are joined by a forwarding path.
    bypass: u16,
}

#[derive(FromBytes, Immutable)]
#[repr(C)]
pub(super) struct ItineraryRow {
    micro_ops: u16,
    stages: u16,
    operand_cycles: u16,
}

/// The pipeline stages and operand cycles of one scheduling class. In LLVM this is `InstrItinerary`.
#[doc(alias = "InstrItinerary")]
#[derive(Clone, Copy, Debug)]
pub struct Itinerary {
    pub micro_ops: u32,
    pub stages: &'static [Stage],
    operands: &'static [OperandCycle],
}

impl Itinerary {
    #[inline]
    pub(super) fn new(tables: &Tables, row: &ItineraryRow) -> Self {
        Self {
            micro_ops: row.micro_ops.into(),
            stages: tables.stages.get(row.stages.into()),
            operands: tables.operand_cycles.get(row.operand_cycles.into()),
        }
    }

    /// Each stage, with the cycle after issue in which it starts.
    pub fn timed_stages(&self) -> impl Iterator<Item = (u32, &'static Stage)> + Clone + use<> {
        self.stages
            .iter()
            .scan(0, |start, stage| Some((std::mem::replace(start, *start + stage.next_cycles), stage)))
    }

    /// The cycles until its last stage ends. In LLVM this is `InstrItineraryData::getStageLatency`.
    #[doc(alias = "getStageLatency")]
    pub fn stage_latency(&self) -> u32 {
        self.timed_stages().map(|(start, stage)| start + stage.cycles).max().unwrap_or(0)
    }

    /// The cycle in which the operand at a position is read or written. In LLVM this is
    /// `InstrItineraryData::getOperandCycle`.
    #[doc(alias = "getOperandCycle")]
    #[inline]
    pub fn operand_cycle(&self, index: usize) -> Option<u32> {
        self.operands.get(index).map(|operand| operand.cycle.into())
    }

    /// How long after this instruction one that reads its result can issue. In LLVM this is
    /// `InstrItineraryData::getOperandLatency`.
    #[doc(alias = "getOperandLatency")]
    pub fn latency_to(&self, def_index: usize, user: &Self, use_index: usize) -> Option<u32> {
        let (def, used) = (self.operands.get(def_index)?, user.operands.get(use_index)?);
        let latency = (u32::from(def.cycle) + 1).checked_sub(used.cycle.into())?;
        Some(latency.saturating_sub(u32::from(def.bypass != 0 && def.bypass == used.bypass)))
    }
}
