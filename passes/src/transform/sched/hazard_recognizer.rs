//! Hazard recognizers, which say when an instruction cannot issue although its dependences are met.

use std::collections::VecDeque;

use rllc_mir::Instr;
use rllc_mir::facts::generic;
use rllc_mir::sched_model::SchedModel;

use super::graph::Side;

/// The state of the pipeline at one SchedBoundary. Every hazard must clear after some number of cycles, or
/// scheduling would not end.
#[doc(alias = "ScheduleHazardRecognizer")]
pub trait HazardRecognizer {
    /// Starts on a region, with an empty pipeline.
    fn reset(&mut self);

    /// Whether the instruction would have to wait.
    fn has_hazard(&self, model: &SchedModel, instr: Instr<'_>) -> bool;

    /// Issues an instruction in this cycle.
    fn emit_instruction(&mut self, model: &SchedModel, instr: Instr<'_>);

    /// Goes to the next cycle, which from the bottom is the earlier one.
    fn advance_cycle(&mut self, function: &rllc_mir::MachineFunction);
}

/// The functional units that itineraries have taken, in this cycle and the later ones.
pub struct ScoreboardHazardRecognizer {
    side: Side,
    taken: VecDeque<u64>,
}

impl ScoreboardHazardRecognizer {
    /// A scoreboard for a model in which some itinerary lasts longer than a cycle.
    pub fn of(model: &SchedModel, side: Side) -> Option<Box<dyn HazardRecognizer>> {
        let longest = model
            .itineraries()
            .map(|itinerary| itinerary.stage_latency())
            .max()
            .filter(|&cycles| cycles > 1)?;
        Some(Box::new(Self { side, taken: VecDeque::from(vec![0; longest.next_power_of_two() as usize]) }))
    }
}

/// Each cycle of an instruction's itinerary, with the functional units of which it needs one.
fn needs(model: &SchedModel, instr: Instr<'_>) -> impl Iterator<Item = (usize, u64)> + use<> {
    let stages = model.itinerary(instr).into_iter().flat_map(|itinerary| itinerary.timed_stages());
    let cycles = stages
        .flat_map(|(start, stage)| (start..start + stage.cycles).map(|cycle| (cycle as usize, stage.units)));
    cycles.filter(|&(_, units)| units != 0)
}

impl HazardRecognizer for ScoreboardHazardRecognizer {
    fn reset(&mut self) {
        self.taken.make_contiguous().fill(0);
    }

    fn has_hazard(&self, model: &SchedModel, instr: Instr<'_>) -> bool {
        needs(model, instr).any(|(cycle, units)| units & !self.taken[cycle] == 0)
    }

    fn emit_instruction(&mut self, model: &SchedModel, instr: Instr<'_>) {
        // The generic opcodes up to `COPY` cost nothing.
        if instr.opcode() <= generic::COPY {
            return;
        }
        for (cycle, units) in needs(model, instr) {
            self.taken[cycle] |=
                (units & !self.taken[cycle]).checked_ilog2().map_or(0, |highest| 1 << highest);
        }
    }

    fn advance_cycle(&mut self, _function: &rllc_mir::MachineFunction) {
        if self.side == Side::Top {
            self.taken[0] = 0;
            self.taken.rotate_left(1);
        } else {
            self.taken.rotate_right(1);
            self.taken[0] = 0;
        }
    }
}
