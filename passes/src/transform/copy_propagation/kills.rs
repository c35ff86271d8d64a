//! The `killed` flags that a forward walk has passed, so that it can take them back without a search.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{IdMap, Instr, InstrId, MachineFunction, PhysReg, RegUnit};

use crate::analysis::liveness::clear_kills;

#[derive(Clone, Copy)]
struct Kill {
    instr: InstrId,
    /// When the walk was there.
    time: u32,
    /// The kill of the same unit before this one.
    earlier: Option<u32>,
}

pub(super) struct Kills {
    all: Vec<Kill>,
    latest: IdMap<RegUnit, Option<u32>>,
}

impl Kills {
    pub fn new(facts: &TargetFacts) -> Self {
        Self { all: Vec::new(), latest: IdMap::filled(facts.unit_count(), None) }
    }

    /// Notes that an operand of `instr` kills `reg`.
    #[inline]
    pub fn add(&mut self, instr: Instr<'_>, reg: PhysReg, time: u32) {
        for unit in instr.facts().reg_units(reg) {
            let earlier = self.latest[unit].replace(self.all.len() as u32);
            self.all.push(Kill { instr: instr.id(), time, earlier });
        }
    }

    /// Removes the flags that end the life of any part of `reg`, from the time `since` on.
    pub fn revive(&mut self, function: &mut MachineFunction, reg: PhysReg, since: u32) {
        for unit in function.facts().reg_units(reg) {
            while let Some(kill) =
                self.latest[unit].map(|at| self.all[at as usize]).filter(|kill| kill.time >= since)
            {
                self.latest[unit] = kill.earlier;
                clear_kills(function, kill.instr, reg.into());
            }
        }
    }
}
