//! Why an instruction is hoisted, or stays.

use rllc_mir::{Instr, InstrId, PhysReg};

use crate::Remark;
use crate::utils::budget::OutOfSteps;

/// Why hoisting is worth a register throughout the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(super) enum Gain {
    #[strum(to_string = "it emits no code")]
    Free,
    #[strum(to_string = "its users may follow it")]
    FreesUser,
    #[strum(to_string = "the register allocator can repeat it if it must")]
    Rematerializable,
    #[strum(to_string = "its latency is high")]
    HighLatency,
    #[strum(to_string = "register pressure allows it")]
    LowPressure,
    #[strum(to_string = "nothing else in the loop needs its register")]
    OwnRegister,
}

/// The message follows "stays in its loop:". [`Stay::remark`] adds the register or instruction that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
pub(super) enum Stay {
    #[error("it does more than compute its results")]
    Effect,
    #[error("it is a bundle")]
    Bundle,
    #[error("it is convergent, and other threads may run the preheader")]
    Convergent,
    #[error("it reads memory that may change, and `-hoist-const-loads` is off")]
    LoadsDisabled,
    #[error("the loop may change the memory that it reads")]
    LoadBarrier(InstrId),
    #[error("it may trap, and the loop is not sure to run it")]
    MayTrap,
    #[error("it may trap, and would do so ahead of an effect of the loop")]
    TrapAfterEffect(InstrId),
    #[error("an operand is computed in the loop")]
    Variant(InstrId),
    #[error("it reads a physical register that may change")]
    ReadsPhysReg(PhysReg),
    #[error("it writes a physical register")]
    WritesPhysReg(PhysReg),
    #[error("it would overwrite a register that is live into the loop")]
    ClobbersLiveIn(PhysReg),
    #[error("it cannot come before a terminator of the preheader")]
    Terminator(InstrId),
    #[error("the loop has an opaque instruction")]
    Opaque(InstrId),
    #[error("the loop may turn on lanes that are off in the preheader")]
    MoreLanes(InstrId),
    #[error("a call in the loop may change the floating-point mode")]
    FpModeMayChange(InstrId),
    #[error("the preheader runs far more often than its block")]
    HotterPreheader,
    #[error("a PHI reads its result, and would need a copy in the loop")]
    FeedsPhi(InstrId),
    #[error("it is cheap, and would raise register pressure")]
    Cheap,
    #[error("the pressure set {0} would reach its limit")]
    Pressure(&'static str),
    #[error("it is not worth a register, since the loop may not run it")]
    Speculative,
    #[error("it has a virtual register")]
    Unallocated,
    #[error("it does not have exactly one live result")]
    NotOneResult,
    #[error("the loop has other values in a register that it writes")]
    SharedRegister(PhysReg),
    #[error("it names a stack object, and is not a reload")]
    StackObject,
    #[error("the loop may write its spill slot")]
    SlotWritten(InstrId),
    #[error("its loop starts with an EH pad")]
    EhLoop,
    #[error("it is a large switch, so the blocks that it dominates seldom run")]
    LargeSwitch,
    #[error("the pass has used up its steps")]
    OutOfSteps,
}

impl From<OutOfSteps> for Stay {
    fn from(_: OutOfSteps) -> Self {
        Self::OutOfSteps
    }
}

impl Stay {
    pub fn remark(self, instr: Instr<'_>) -> Remark {
        let mut message = format!("{} stays in its loop: {self}", instr.written_name());
        if let Self::ReadsPhysReg(reg)
        | Self::WritesPhysReg(reg)
        | Self::ClobbersLiveIn(reg)
        | Self::SharedRegister(reg) = self
        {
            message += &format!(", ${}", instr.facts().reg_name(reg));
        }
        let remark = Remark::new(self.into(), instr.span(), message);
        let (other, note) = match self {
            Self::Variant(def) => (def, "computed here"),
            Self::LoadBarrier(other) | Self::SlotWritten(other) => (other, "this may change it"),
            Self::FeedsPhi(phi) => (phi, "the PHI"),
            Self::TrapAfterEffect(other)
            | Self::Terminator(other)
            | Self::Opaque(other)
            | Self::MoreLanes(other)
            | Self::FpModeMayChange(other) => (other, "this one"),
            _ => return remark,
        };
        remark.with_related(instr.function().instr(other).span(), note)
    }
}
