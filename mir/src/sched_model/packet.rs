//! Whether instructions fit one packet of a VLIW processor.

use smallvec::SmallVec;

use super::Itinerary;
use crate::Instr;
use crate::facts::set_bits;

type Assignments = SmallVec<[u64; 8]>;

/// The functional units that a packet's instructions may be using. An instruction that could take several
/// slots is not bound to one, so the order in which instructions join does not matter. In LLVM this is
/// `DFAPacketizer`.
#[doc(alias = "DFAPacketizer")]
#[derive(Clone, Debug, Default)]
pub struct Packet {
    /// Each way of giving every stage a unit; none while the packet is empty.
    assignments: Assignments,
}

impl Packet {
    /// Whether nothing has been added.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.assignments.is_empty()
    }

    /// Starts the next packet.
    #[inline]
    pub fn clear(&mut self) {
        self.assignments.clear();
    }

    /// Whether there is a unit for each stage of one more instruction. In LLVM this is
    /// `DFAPacketizer::canReserveResources`.
    #[doc(alias = "canReserveResources")]
    pub fn has_room(&self, instr: Instr<'_>, itinerary: &Itinerary) -> bool {
        !self.with(instr, itinerary).is_empty()
    }

    /// Adds an instruction. One that does not fit takes nothing. In LLVM this is
    /// `DFAPacketizer::reserveResources`.
    #[doc(alias = "reserveResources")]
    pub fn add(&mut self, instr: Instr<'_>, itinerary: &Itinerary) {
        let assignments = self.with(instr, itinerary);
        if !assignments.is_empty() {
            self.assignments = assignments;
        }
    }

    fn with(&self, instr: Instr<'_>, itinerary: &Itinerary) -> Assignments {
        let target = instr.function().target();
        let mut assignments =
            if self.is_empty() { SmallVec::from_slice(&[0]) } else { self.assignments.clone() };
        for stage in itinerary.stages {
            let mut longer = Assignments::new();
            for choice in set_bits(std::iter::once(stage.units)) {
                let units = target.units_of_choice(1 << choice);
                longer
                    .extend(assignments.iter().filter(|&&used| used & units == 0).map(|&used| used | units));
            }
            longer.sort_unstable();
            longer.dedup();
            assignments = longer;
        }
        assignments
    }
}
