//! Telling the user what was changed.

use rllc_mir::{InstrId, MachineFunction};

use crate::{PassContext, Remark, RemarkKind};

/// A kind of rewrite, in the words of its remark and of `-stats`.
pub(crate) struct Change {
    /// The remark's name.
    pub name: &'static str,
    /// What happened to the access: "is paired".
    pub outcome: &'static str,
    /// The other instruction's part in it.
    pub other: &'static str,
    pub statistic: &'static str,
}

impl Change {
    /// Reports that `old`, together with `other`, has become `new`. The first two may be erased by now.
    pub fn report(
        &self,
        context: &mut PassContext<'_>,
        function: &MachineFunction,
        [old, other]: [InstrId; 2],
        new: Option<InstrId>,
    ) {
        context.count(self.statistic, 1);
        context.remark(RemarkKind::Passed, || {
            let (old, other) = (function.instr(old), function.instr(other));
            let result = match new {
                Some(new) => format!("becomes {}", function.instr(new).name()),
                None => "is erased".to_owned(),
            };
            let remark =
                Remark::new(self.name, old.span(), format!("{} {}, and {result}", old.name(), self.outcome));
            if other == old { remark } else { remark.with_related(other.span(), self.other) }
        });
    }
}

pub(crate) const PAIRED: Change =
    Change { name: "Paired", outcome: "is paired", other: "with this", statistic: "pairs formed" };
