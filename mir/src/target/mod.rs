//! What a back end tells the reader, the printer and the passes.
//!
//! Every hook is total: it takes any instruction, however malformed, and answers without panicking.

mod boundary;
mod branch;
mod latency;
mod memory;
mod motion;
mod null_checks;
mod reg_set;
mod registers;
mod rewrite;
mod syntax;
mod values;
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
pub use null_checks::NullCheckHooks;
#[doc(hidden)]
pub use reg_set::PhysRegSet;
#[doc(hidden)]
pub use registers::TargetRegisterInfo;
#[doc(hidden)]
pub use rewrite::{Form, PointerOrigin, RewriteHooks};
#[doc(hidden)]
pub use syntax::TargetSyntax;
#[doc(hidden)]
pub use values::{Transfer, Unfolded, UpperBits, ValueHooks};
#[doc(hidden)]
pub use verify::{InstrFault, VerifyHooks};

use crate::facts::TargetFacts;
use crate::subtarget::{Processor, Subtarget, Triple};
use crate::text::yaml::{Fields, Writer};
use crate::{Diagnostic, Instr, MachineFunction, VReg};

/// A target's instruction hooks, as in LLVM's class of this name. It is the sum of one small trait for each
/// topic, of which the [memory queries](MemoryHooks) are public.
pub trait TargetInstrInfo:
    Sync
    + BoundaryHooks
    + BranchHooks
    + MotionHooks
    + RewriteHooks
    + TargetLatency
    + MemoryHooks
    + ValueHooks
    + VerifyHooks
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
        + ValueHooks
        + VerifyHooks
{
}

/// A back end. `rllc-targets` holds the implementations, which need the hidden items of this crate. In LLVM
/// this is `TargetMachine`.
#[doc(alias = "TargetMachine")]
pub trait Target: TargetInstrInfo + TargetRegisterInfo + TargetSyntax {
    /// The tables that were extracted from LLVM 22. A facts file may replace them, so anything about a function
    /// asks [`Subtarget::facts`] instead.
    #[doc(hidden)]
    fn built_in_facts(&self) -> &'static TargetFacts;

    /// Chooses the CPU, the features and the `HwMode`. An empty `cpu` or `tune_cpu` asks for the default. In
    /// LLVM this is `initializeSubtargetDependencies`.
    #[doc(alias = "initializeSubtargetDependencies")]
    #[doc(hidden)]
    fn processor(
        &self,
        facts: &TargetFacts,
        triple: &Triple,
        cpu: &str,
        tune_cpu: &str,
        features: &str,
    ) -> Processor;

    /// The size of a pointer into an address space. In LLVM this is `DataLayout::getPointerSizeInBits`.
    #[doc(alias = "getPointerSizeInBits")]
    fn pointer_bits(&self, subtarget: &Subtarget, address_space: u32) -> u32 {
        let _ = address_space;
        subtarget.triple().pointer_bits()
    }

    /// The alignment of the stack pointer at a call, in bytes. In LLVM this is
    /// `TargetFrameLowering::getStackAlign`.
    #[doc(alias = "getStackAlign")]
    fn stack_alignment(&self, function: &MachineFunction) -> u64;

    /// The alignment of a function that states none, in bytes. In LLVM this is `getMinFunctionAlignment` and
    /// `getPrefFunctionAlignment`.
    #[doc(alias("getMinFunctionAlignment", "getPrefFunctionAlignment"))]
    #[doc(hidden)]
    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        let _ = function;
        4
    }

    /// The names of the `flags` of a virtual register, from the lowest bit. In LLVM this is
    /// `TargetRegisterInfo::getVRegFlagValue`.
    #[doc(alias = "getVRegFlagValue")]
    #[doc(hidden)]
    fn vreg_flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether an instruction's results are uniform or divergent across the lanes of a wave. In LLVM this is
    /// `TargetInstrInfo::getInstructionUniformity`.
    #[doc(alias = "getInstructionUniformity")]
    #[doc(hidden)]
    fn lane_behaviour(&self, instr: Instr<'_>) -> LaneBehaviour {
        let _ = instr;
        LaneBehaviour::FollowsOperands
    }

    /// Whether a register is uniform whatever defines it, as an SGPR is. In LLVM this is
    /// `TargetRegisterInfo::isUniformReg`.
    #[doc(alias = "isUniformReg")]
    #[doc(hidden)]
    fn is_wave_register(&self, function: &MachineFunction, reg: VReg) -> bool {
        let _ = (function, reg);
        false
    }

    /// Reads `machineFunctionInfo`, which is `None` if the key is absent, and fills in the defaults. The rest
    /// of the function has been read. Keys that are not taken are reported as unknown. In LLVM this is
    /// `TargetMachine::parseMachineFunctionInfo`.
    #[doc(alias = "parseMachineFunctionInfo")]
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

/// Whether an instruction's results are uniform or divergent across the lanes of a wave. In LLVM this is
/// `InstructionUniformity`.
#[doc(alias = "InstructionUniformity")]
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneBehaviour {
    /// They are uniform if its operands are. LLVM calls this `Default`.
    FollowsOperands,
    /// They are always uniform. LLVM calls this `AlwaysUniform`.
    Uniform,
    /// They are a source of divergence. LLVM calls this `NeverUniform`.
    Divergent,
}

/// A target's typed `machineFunctionInfo`. In LLVM this is `MachineFunctionInfo`.
#[doc(alias = "MachineFunctionInfo")]
#[doc(hidden)]
pub trait FunctionInfo: Any + Send + Sync {
    /// Writes the keys below `machineFunctionInfo:`. In LLVM this is `TargetMachine::convertFuncInfoToYAML`.
    #[doc(alias = "convertFuncInfoToYAML")]
    fn write(&self, function: &MachineFunction, out: &mut Writer<'_>);

    /// The keys that only guide heuristics, and do not change what the function does.
    fn hint_keys(&self) -> &'static [&'static str] {
        &[]
    }
}
