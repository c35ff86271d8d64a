//! The verdict on a claim that has failed.

use rllc_mir::{Instr, InstrId};

use super::{Need, Prover};
use crate::motion_check::{Both, Finding, Side, Verdict};

impl Prover<'_> {
    /// Whether the instruction's operation is as frequent on both sides, as it is if it has only moved.
    pub(super) fn survives(&self, side: Side, instr: Instr<'_>) -> bool {
        let key = self.programs.on(side).key(instr);
        self.programs.map(|program| program.count(key)).agree()
    }

    /// A use sees another definition. That refutes unless one of the two is itself a rewrite.
    pub(super) fn different_origins(&self, definitions: Both<Option<InstrId>>, need: Need<'_>) -> Verdict {
        let mut finding =
            Finding::new(format!("{} does not see the value that it saw before", need.readers.after.name()));
        finding = finding.at_both(need.readers, "this use", "is now this use");
        let mut is_rewrite = false;
        for (side, text) in [(Side::Before, "it saw this definition"), (Side::After, "it now sees this one")]
        {
            if let Some(definition) = definitions.on(side).map(|id| self.programs.on(side).function.instr(id))
            {
                finding = finding.at(side, definition.span(), text);
                // PHIs all look alike, so a new one can make up the count for one that a rewrite removed.
                is_rewrite |= !self.survives(side, definition) || definition.is_phi() && self.has_rewrites;
            }
        }
        if is_rewrite {
            finding.message =
                format!("an operand of {} is now computed in another way", need.readers.after.name());
        }
        finding.refuted_if(!is_rewrite)
    }

    pub(super) fn lost_definition(&self, definition: Option<InstrId>, need: Need<'_>) -> Verdict {
        let message =
            format!("{} uses a register that is not defined on every path to it", need.readers.after.name());
        let mut finding =
            Finding::new(message).at_both(need.readers, "this use had a value", "this one may have none");
        if let Some(definition) = definition {
            let span = self.programs.before.function.instr(definition).span();
            finding = finding.at(Side::Before, span, "the value came from here");
        }
        Verdict::Refuted(finding)
    }
}
