//! Why a copy stays, as the deciding code returns it, and the same in words.

use rllc_mir::{BlockId, Instr, InstrId, PhysReg};

use crate::Remark;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(super) enum StayReason {
    FixedRegister,
    CallBelow(InstrId),
    OpaqueBelow(InstrId),
    ReadBelow(PhysReg, InstrId),
    WrittenBelow(PhysReg, InstrId),
    NotLiveOut(PhysReg),
    Unsaved(PhysReg),
    NeededTwice(BlockId, BlockId),
    Join(BlockId),
    EhPad(BlockId),
    AfterExit(BlockId, InstrId),
    Prologue(InstrId),
}

impl StayReason {
    pub fn remark(self, copy: Instr<'_>) -> Remark {
        let function = copy.function();
        let name = |reg| function.facts().reg_name(reg);
        let (cause, culprit) = match self {
            Self::FixedRegister => ("its result is not renamable, or it is in a bundle".into(), None),
            Self::CallBelow(call) => {
                ("a call follows, and the pass moves nothing past one".into(), Some(call))
            }
            Self::OpaqueBelow(opaque) => ("an opaque instruction follows".into(), Some(opaque)),
            Self::ReadBelow(reg, reader) => {
                (format!("${} is read later in the block", name(reg)), Some(reader))
            }
            Self::WrittenBelow(reg, writer) => {
                (format!("${} is written later in the block", name(reg)), Some(writer))
            }
            Self::NotLiveOut(reg) => (format!("no successor lists ${} as live-in", name(reg)), None),
            Self::Unsaved(reg) => (
                format!(
                    "${} is callee-saved and has no stack slot, so it counts as live everywhere",
                    name(reg)
                ),
                None,
            ),
            Self::NeededTwice(BlockId(a), BlockId(b)) => {
                (format!("both bb.{a} and bb.{b} need its result"), None)
            }
            Self::Join(BlockId(to)) => (format!("bb.{to}, which needs its result, has other ways in"), None),
            Self::EhPad(BlockId(to)) => (
                format!("bb.{to}, which needs its result, is an EH pad, and unwinding may lose its source"),
                None,
            ),
            Self::AfterExit(BlockId(to), exit) => (
                format!("it does not run on the way to bb.{to}, which an asm goto above it leads to"),
                Some(exit),
            ),
            Self::Prologue(id) => {
                (format!("it cannot follow the prologue of {:?}", function.instr(id).block()), Some(id))
            }
        };
        let remark =
            Remark::new(self.into(), copy.span(), format!("COPY stays in {:?}: {cause}", copy.block()));
        match culprit {
            Some(id) => remark.with_related(function.instr(id).span(), "it would have to pass this"),
            None => remark,
        }
    }
}
