//! Why an access stays as it is, as the deciding code returns it, and the same in words.

use rllc_mir::{Instr, InstrId, Reg};

use crate::{PassContext, Remark, RemarkKind};

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(crate) enum Reason {
    // What an instruction is.
    Ordered(InstrId),
    Pinned(InstrId),
    Suppressed(InstrId),
    NotBasePlusOffset,
    OverwritesBase,
    BaseIsData,
    DiscardedResult,
    // What the subtarget or the function allows.
    Subtarget,
    Underaligned,
    BigEndian,
    WindowsUnwindInfo,
    TaggedStack,
    // What the new instruction could express.
    NoNeighbour,
    Offset(InstrId),
    SameRegister(InstrId),
    RegistersNotConsecutive(InstrId),
    // What lies between two instructions.
    Read(Reg, InstrId),
    Written(Reg, InstrId),
    MayAlias(InstrId),
    Barrier(InstrId),
    StackChange(InstrId),
    BelowStackPointer(InstrId),
    CfiOrder(InstrId),
    Exit(InstrId),
    Opaque(InstrId),
    // Why a register is not renamed.
    NotRenamable(Reg, InstrId),
    UnknownLiveRange(Reg),
    NoFreeRegister(Reg),
}

/// The first attempt that succeeds, or else why the first one failed.
pub(crate) fn first_success<T>(attempts: impl Iterator<Item = Result<T, Reason>>) -> Result<T, Reason> {
    let mut first_failure = None;
    for attempt in attempts {
        match attempt {
            Ok(found) => return Ok(found),
            Err(reason) => _ = first_failure.get_or_insert(reason),
        }
    }
    Err(first_failure.unwrap_or(Reason::NoNeighbour))
}

impl Reason {
    /// Tells `-pass-remarks-missed` the outcome, such as "is not paired", and its cause.
    #[inline]
    pub fn report(self, context: &mut PassContext<'_>, instr: Instr<'_>, outcome: &str) {
        context.remark(RemarkKind::Missed, || {
            let (cause, culprit) = self.cause(instr);
            let remark =
                Remark::new(self.into(), instr.span(), format!("{} {outcome}: {cause}", instr.name()));
            match culprit.filter(|&id| id != instr.id()) {
                Some(id) => remark.with_related(instr.function().instr(id).span(), "because of this"),
                None => remark,
            }
        });
    }

    fn cause(self, instr: Instr<'_>) -> (String, Option<InstrId>) {
        let name = |reg: Reg| reg.phys().map_or("noreg", |reg| instr.facts().reg_name(reg));
        let subject = |id| if id == instr.id() { "it" } else { "the other instruction" };
        let alone = |text: &str| (text.to_owned(), None);
        let at = |id, text: &str| (text.to_owned(), Some(id));
        match self {
            Self::Ordered(id) => {
                at(id, &format!("{} is volatile or atomic, or has no memory operand", subject(id)))
            }
            Self::Pinned(id) => at(
                id,
                &format!("{} is bundled, opaque, marked with a symbol or an exit to an EH pad", subject(id)),
            ),
            Self::Suppressed(id) => at(
                id,
                &format!("{} is marked `aarch64-suppress-pair`, or has its own SEH unwind code", subject(id)),
            ),
            Self::NotBasePlusOffset => alone("its address is not a register plus a constant"),
            Self::OverwritesBase => alone("it overwrites its own base"),
            Self::BaseIsData => alone("its base is also one of its other registers"),
            Self::DiscardedResult => alone("its result is the zero register"),
            Self::Subtarget => alone("the subtarget lacks such pairs, or avoids them"),
            Self::Underaligned => alone("its memory operand does not state the alignment that is needed"),
            Self::BigEndian => alone("parts of a stored value are forwarded only on little-endian targets"),
            Self::WindowsUnwindInfo => alone("the Windows unwind codes would no longer match"),
            Self::TaggedStack => alone("with write-back, an access through $sp would have its tag checked"),
            Self::NoNeighbour => alone(
                "no like access to the adjacent bytes follows within the scan limit, before a call or a \
                 change of the base",
            ),
            Self::Offset(id) => at(id, "the new instruction could not encode the offset"),
            Self::SameRegister(id) => at(id, "both loads write the same register"),
            Self::RegistersNotConsecutive(id) => at(id, "the registers are not consecutive"),
            Self::Read(reg, id) => at(id, &format!("${} is read in between", name(reg))),
            Self::Written(reg, id) => at(id, &format!("${} is written in between", name(reg))),
            Self::MayAlias(id) => at(id, "an access in between may alias"),
            Self::Barrier(id) => at(id, "an instruction in between orders memory or may trap"),
            Self::StackChange(id) => at(id, "the frame is set up or torn down in between"),
            Self::BelowStackPointer(id) => {
                at(id, "an access in between might end up below the stack pointer")
            }
            Self::CfiOrder(id) => at(id, "two CFI directives would change their order"),
            Self::Exit(id) => at(id, "control may leave in between, for an EH pad or by an asm goto"),
            Self::Opaque(id) => at(id, "an opaque instruction lies in between"),
            Self::NotRenamable(reg, id) => {
                at(id, &format!("${} is reused, and cannot be renamed", name(reg)))
            }
            Self::UnknownLiveRange(reg) => alone(&format!(
                "${} is reused, and its value is not known to begin and end nearby in this block",
                name(reg)
            )),
            Self::NoFreeRegister(reg) => {
                alone(&format!("${} is reused, and no register is free to take its place", name(reg)))
            }
        }
    }
}
