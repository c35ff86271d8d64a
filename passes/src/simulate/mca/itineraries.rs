//! The functional units of a model that has only itineraries.

use std::collections::VecDeque;

use rllc_mir::Instr;
use rllc_mir::sched_model::{Itinerary, Packet, SchedModel};

#[derive(Default)]
pub(super) struct ItineraryScoreboard {
    /// The busy units of this cycle and of each one after it.
    busy: VecDeque<u64>,
    /// On a target that issues packets, all of an instruction's stages are in its packet's cycle.
    packet: Packet,
}

fn itinerary_of(model: &SchedModel, instr: Instr<'_>) -> Option<Itinerary> {
    if model.has_timings() { None } else { model.itinerary(instr) }
}

/// Each cycle after issue in which an instruction needs a unit, with the units that would do.
fn needs(itinerary: &Itinerary) -> impl Iterator<Item = (usize, u64)> {
    let stages = itinerary.timed_stages().filter(|(_, stage)| stage.units != 0);
    stages.flat_map(|(start, stage)| (start..start + stage.cycles).map(|cycle| (cycle as usize, stage.units)))
}

impl ItineraryScoreboard {
    #[inline]
    pub fn advance_by(&mut self, cycles: u64) {
        if !self.busy.is_empty() {
            self.busy.drain(..cycles.min(self.busy.len() as u64) as usize);
        }
        self.packet.clear();
    }

    #[inline]
    pub fn has_room(&self, model: &SchedModel, instr: Instr<'_>) -> bool {
        let Some(itinerary) = itinerary_of(model, instr) else { return true };
        if instr.function().target().issues_packets() {
            return self.packet.is_empty() || self.packet.has_room(instr, &itinerary);
        }
        needs(&itinerary).all(|(cycle, units)| self.busy.get(cycle).is_none_or(|busy| units & !busy != 0))
    }

    #[inline]
    pub fn book(&mut self, model: &SchedModel, instr: Instr<'_>) {
        let Some(itinerary) = itinerary_of(model, instr) else { return };
        if instr.function().target().issues_packets() {
            return self.packet.add(instr, &itinerary);
        }
        for (cycle, units) in needs(&itinerary) {
            self.busy.resize(self.busy.len().max(cycle + 1), 0);
            let free = units & !self.busy[cycle];
            self.busy[cycle] |= free & free.wrapping_neg();
        }
    }
}
