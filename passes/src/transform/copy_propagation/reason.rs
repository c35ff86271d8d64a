//! Why an operand keeps its register, as the deciding code returns it, and the same in words.

use rllc_mir::{Instr, InstrId, PhysReg};

use super::RegCopy;
use crate::Remark;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(super) enum StayReason {
    NotRenamable,
    Tied,
    NoSuchPart,
    ReservedSource,
    RegisterClass(PhysReg),
    ImplicitOverlap,
    OverwritesSource,
    OtherResult,
    Reader(InstrId),
}

impl StayReason {
    /// `reg` is the register of `instr` that `copy` offered to replace.
    pub fn remark(self, instr: Instr<'_>, reg: PhysReg, copy: RegCopy) -> Remark {
        let function = instr.function();
        let name = |reg| function.facts().reg_name(reg);
        let cause = match self {
            Self::NotRenamable => "the operand is not renamable".into(),
            Self::Tied => "the operand is tied to another".into(),
            Self::NoSuchPart => format!("${} has no matching sub-register", name(copy.source)),
            Self::ReservedSource => format!("${} is reserved, and may change unseen", name(copy.source)),
            Self::RegisterClass(wanted) => format!("the operand is not known to take ${}", name(wanted)),
            Self::ImplicitOverlap => "an implicit operand overlaps it".into(),
            Self::OverwritesSource => {
                format!("it would overwrite a part of its source ${}", name(copy.source))
            }
            Self::OtherResult => format!("another result overlaps ${}", name(copy.dest)),
            Self::Reader(_) => format!("an instruction in between cannot read ${} instead", name(copy.dest)),
        };
        let remark =
            Remark::new(self.into(), instr.span(), format!("{} keeps ${}: {cause}", instr.name(), name(reg)))
                .with_related(function.instr(copy.id).span(), "the copy");
        match self {
            Self::Reader(reader) => remark.with_related(function.instr(reader).span(), "the reader"),
            _ => remark,
        }
    }
}
