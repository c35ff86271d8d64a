//! Why a null check stays explicit, and why an access cannot stand for it, as the deciding code returns it and
//! in words.

use rllc_mir::{Block, BlockId, Instr, InstrId, NoAnswer};

use crate::Remark;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(super) enum StayReason {
    NotANullCheck,
    NoFallThrough,
    Join(BlockId),
    NoLiveIns,
    FlagsLiveOut,
    FlagsRead(InstrId),
    PointerChanged(InstrId),
    Barrier(InstrId),
    TooFar(usize),
    NoAccess(BlockId),
}

impl StayReason {
    pub fn remark(self, block: Block<'_>) -> Remark {
        let (cause, culprit) = match self {
            Self::NotANullCheck => ("it does not end in a test of a pointer against 0".into(), None),
            Self::NoFallThrough => ("its branch is followed by another".into(), None),
            Self::Join(BlockId(to)) => {
                (format!("bb.{to}, where the pointer is not null, has other ways in"), None)
            }
            Self::NoLiveIns => {
                ("without live-in lists, the flags of the test may be read later".into(), None)
            }
            Self::FlagsLiveOut => ("a successor reads the flags of the test".into(), None),
            Self::FlagsRead(id) => ("another instruction may read the flags of the test".into(), Some(id)),
            Self::PointerChanged(id) => {
                ("the pointer is not known to stay null up to a fitting access".into(), Some(id))
            }
            Self::Barrier(id) => {
                ("no fitting access comes before an instruction that none may pass".into(), Some(id))
            }
            Self::TooFar(count) => {
                (format!("none of the first {count} instructions is a fitting access"), None)
            }
            Self::NoAccess(BlockId(to)) => (format!("bb.{to} has no fitting access"), None),
        };
        let span = block.first_terminator().map_or(block.span(), Instr::span);
        let remark = Remark::new(self.into(), span, format!("the null check of {block:?} stays: {cause}"));
        match culprit {
            Some(id) => remark.with_related(block.function().instr(id).span(), "because of this"),
            None => remark,
        }
    }
}

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(super) enum Unfit {
    NoAddress(NoAnswer),
    CannotBeWrapped,
    MayNotFault,
    OtherAddress,
    OutsidePage,
    MayAlias(InstrId),
    TwoDependences(InstrId),
    FixedDependence(InstrId),
}

impl Unfit {
    pub fn remark(self, access: Instr<'_>) -> Remark {
        let (cause, culprit) = match self {
            Self::NoAddress(why) => (format!("its address is unknown ({why})"), None),
            Self::CannotBeWrapped => ("a FAULTING_OP cannot hold it".into(), None),
            Self::MayNotFault => ("it need not touch the byte at its address".into(), None),
            Self::OtherAddress => ("its address is not the pointer plus a constant".into(), None),
            Self::OutsidePage => ("its address may lie outside the page that faults".into(), None),
            Self::MayAlias(id) => ("it must stay below an earlier access".into(), Some(id)),
            Self::TwoDependences(id) => ("it depends on more than one earlier instruction".into(), Some(id)),
            Self::FixedDependence(id) => {
                ("it depends on an instruction that must not run when the pointer is null".into(), Some(id))
            }
        };
        let message = format!("{} cannot be the null check: {cause}", access.name());
        let remark = Remark::new(self.into(), access.span(), message);
        match culprit {
            Some(id) => remark.with_related(access.function().instr(id).span(), "because of this"),
            None => remark,
        }
    }
}
