//! The last step of the proof: nothing runs that did not before.

use rllc_mir::Instr;

use super::{Claim, Need, Prover};
use crate::check::equivalence::effects::is_state;
use crate::check::equivalence::likeness::spelling_key;
use crate::check::equivalence::pinned::pair_by_key;
use crate::check::equivalence::{Finding, Proof, Side};

impl<'a> Prover<'a> {
    /// An instruction whose result nothing needs may still trap, so it too must have a counterpart.
    pub(super) fn account_for_unused(&mut self) -> Proof {
        let is_harmless = |instr: Instr<'_>| {
            let changes_state = instr.defs().filter_map(|def| def.reg.phys()).any(|reg| is_state(instr, reg));
            (instr.is_transient() || instr.function().target().as_sum(instr).is_some()) && !changes_state
        };
        let unused = self.programs.zip(self.used.as_ref()).map(|(program, used)| {
            let instrs = program.instrs.iter().copied();
            instrs.filter(|&instr| !used[instr.id()] && !is_harmless(instr)).collect::<Vec<_>>()
        });
        // Names say most, but mean nothing once registers are renumbered.
        let programs = self.programs;
        let segment = |side, instr| u64::from(programs.on(side).place(instr).segment.0);
        let keys: [&dyn Fn(Side, Instr<'a>) -> u64; 4] = [
            &|side, instr| spelling_key(instr) ^ segment(side, instr),
            &|_, instr| spelling_key(instr),
            &|side, instr| programs.on(side).key(instr) ^ segment(side, instr),
            &|side, instr| programs.on(side).key(instr),
        ];
        let (mut pairs, mut left) = (Vec::new(), unused);
        for key in keys {
            let (found, rest) = pair_by_key(left.as_ref().map(Vec::as_slice), key);
            pairs.extend(found);
            left = rest;
        }
        for pair in pairs {
            self.claim(Claim::Instrs(pair.map(Instr::id)), Need { readers: pair, is_firm: false });
            self.settle()?;
        }

        let instrs = self.programs.after.instrs.iter().copied();
        let Some(new) =
            instrs.filter(|&instr| !is_harmless(instr)).find(|instr| !self.not_hoisted[instr.id()])
        else {
            return Ok(());
        };
        let finding =
            Finding::new(format!("{} may now run where it did not before, and it may trap", new.name()));
        self.note(
            Err(finding.at(Side::After, new.span(), "nothing like it ran on every path to here").undecided()),
            false,
        )
    }
}
