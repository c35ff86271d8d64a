//! What a back end tells the reader, the printer and the passes.
//!
//! Every hook is total: it takes any instruction, however malformed, and answers without panicking.

mod boundary;
mod branch;
mod latency;
mod memory;
mod motion;
mod reg_set;
mod registers;
mod rewrite;
mod syntax;
mod verify;

use std::any::Any;
use std::sync::Arc;

#[doc(hidden)]
pub use boundary::BoundaryHooks;
#[doc(hidden)]
pub use branch::BranchHooks;
pub use branch::{Branch, Condition, UnknownBranch};
#[doc(hidden)]
pub use latency::{SimulationHints, TargetLatency};
pub use memory::*;
#[doc(hidden)]
pub use motion::{ExecChange, FoldedAccess, MotionHooks};
#[doc(hidden)]
pub use reg_set::PhysRegSet;
#[doc(hidden)]
pub use registers::TargetRegisterInfo;
#[doc(hidden)]
pub use rewrite::{Form, PointerOrigin, RewriteHooks};
#[doc(hidden)]
pub use syntax::TargetSyntax;
#[doc(hidden)]
pub use verify::{InstrFault, VerifyHooks};

use crate::facts::TargetFacts;
use crate::subtarget::{Processor, Subtarget, Triple};
use crate::text::yaml::{Fields, Writer};
use crate::{Diagnostic, Instr, MachineFunction, VReg};

/// All that a target knows of its instructions: the sum of one small trait a topic. Of those, the
/// [memory queries](MemoryHooks) are public.
pub trait TargetInstrInfo:
    Sync + BoundaryHooks + BranchHooks + MotionHooks + RewriteHooks + TargetLatency + MemoryHooks + VerifyHooks
{
}

impl<T> TargetInstrInfo for T where
    T: Sync
        + BoundaryHooks
        + BranchHooks
        + MotionHooks
        + RewriteHooks
        + TargetLatency
        + MemoryHooks
        + VerifyHooks
{
}

/// A back end. `rllc-targets` holds the implementations, which need the hidden items of this crate.
pub trait Target: TargetInstrInfo + TargetRegisterInfo + TargetSyntax {
    /// The tables that were extracted from LLVM.
    #[doc(hidden)]
    fn facts(&self) -> &'static TargetFacts;

    /// Settles the CPU, features and mode. An empty `cpu` or `tune_cpu` asks for the default.
    #[doc(hidden)]
    fn processor(&self, triple: &Triple, cpu: &str, tune_cpu: &str, features: &str) -> Processor;

    /// The size of a pointer into an address space.
    fn pointer_bits(&self, subtarget: &Subtarget, address_space: u32) -> u32 {
        let _ = address_space;
        subtarget.triple().pointer_bits()
    }

    /// The alignment of the stack pointer at a call, in bytes.
    fn stack_alignment(&self, function: &MachineFunction) -> u64;

    /// The alignment of a function that states none, in bytes.
    #[doc(hidden)]
    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        let _ = function;
        4
    }

    /// The names of the `flags` of a virtual register, from the lowest bit.
    #[doc(hidden)]
    fn vreg_flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// How an instruction's results compare between the lanes of a wave.
    #[doc(hidden)]
    fn lane_behaviour(&self, instr: Instr<'_>) -> LaneBehaviour {
        let _ = instr;
        LaneBehaviour::FollowsOperands
    }

    /// Whether a register holds one value for a whole wave, whatever defines it.
    #[doc(hidden)]
    fn is_wave_register(&self, function: &MachineFunction, reg: VReg) -> bool {
        let _ = (function, reg);
        false
    }

    /// Reads `machineFunctionInfo`, which is `None` if the key is absent, and fills in the defaults.
    /// The rest of the function has been read. Keys that are not taken are reported as unknown.
    #[doc(hidden)]
    fn read_function_info(
        &self,
        function: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        let _ = (function, fields);
        Ok(None)
    }
}

/// How an instruction's results compare between the lanes of a wave.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneBehaviour {
    /// They are the same in all lanes if its operands are.
    FollowsOperands,
    /// They are always the same.
    Uniform,
    /// They may always differ.
    Divergent,
}

/// A target's typed `machineFunctionInfo`.
#[doc(hidden)]
pub trait FunctionInfo: Any + Send + Sync {
    /// Writes the keys below `machineFunctionInfo:`.
    fn write(&self, function: &MachineFunction, out: &mut Writer<'_>);

    /// The keys that only guide heuristics, and do not change what the function does.
    fn hint_keys(&self) -> &'static [&'static str] {
        &[]
    }
}
