//! The verdict on a claim that has failed.

use rllc_mir::{Instr, InstrId};

use super::{Need, Prover};
use crate::check::equivalence::effects::is_state;
use crate::check::equivalence::permutation::Permutation;
use crate::check::equivalence::{Both, Finding, Side, Verdict};

impl Prover<'_> {
    /// Whether the instruction's operation is as frequent on both sides, as it is if it has only moved.
    pub(super) fn survives(&self, side: Side, instr: Instr<'_>) -> bool {
        let key = self.programs.on(side).key(instr);
        self.programs.map(|program| program.count(key)).agree()
    }

    /// Whether the readers are one instruction of a function in which nothing has happened but motion.
    fn has_only_moved(&self, readers: Both<Instr<'_>>) -> bool {
        let permutation = self.permutation.get_or_init(|| Permutation::find(self.programs));
        permutation.as_ref().is_some_and(|permutation| permutation.relates(readers))
    }

    /// A use sees another definition.
    pub(super) fn different_origins(&self, definitions: Both<Option<InstrId>>, need: Need<'_>) -> Verdict {
        let reader = need.readers.after;
        // A callee mostly leaves a reserved register as it found it, whatever its mask says.
        let reads_state = reader.uses().filter_map(|used| used.reg.phys()).any(|reg| is_state(reader, reg));
        let mut is_certain = self.has_only_moved(need.readers);
        let mut notes = Finding::new("").at_both(need.readers, "this use", "is now this use");
        for (side, text) in [(Side::Before, "it saw this definition"), (Side::After, "it now sees this one")]
        {
            if let Some(definition) = definitions.on(side).map(|id| self.programs.on(side).function.instr(id))
            {
                notes = notes.at(side, definition.span(), text);
                is_certain &= !(reads_state && definition.is_call() || definition.is_meta());
            }
        }
        let message = if is_certain {
            format!("{} does not see the value that it saw before", reader.name())
        } else {
            format!("an operand of {} is now computed in another way", reader.name())
        };
        Finding { message, ..notes }.refuted_if(is_certain)
    }

    /// A use has no definition on some path, or says that it needs none.
    pub(super) fn lost_definition(&self, definition: Option<InstrId>, need: Need<'_>) -> Verdict {
        let reader = need.readers.after;
        let message = format!("{} uses a register that is not defined on every path to it", reader.name());
        let mut finding =
            Finding::new(message).at_both(need.readers, "this use had a value", "this one may have none");
        let definition = definition.map(|id| self.programs.before.function.instr(id));
        if let Some(definition) = definition {
            finding = finding.at(Side::Before, definition.span(), "the value came from here");
        }
        // Passes put `undef` where they know that a value, or a lane of it, does not matter.
        let discards = |reg| reader.function().defs_of(reg).any(|def| def.operand.is_undef());
        let has_undef =
            reader.reg_operands().any(|(_, it)| it.is_undef() || it.reg.virt().is_some_and(discards));
        finding.refuted_if(
            !has_undef && !definition.is_some_and(Instr::is_meta) && self.has_only_moved(need.readers),
        )
    }
}
