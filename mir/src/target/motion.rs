//! What a target says about moving an instruction, or folding it into another.

use smallvec::SmallVec;

use crate::facts::OpcodeFlags;
use crate::sched_model::SchedModel;
use crate::{
    Instr, InstrId, MachineFunction, NewInstr, Opcode, PhysReg, Reg, RegClassId, RegOperand, SubRegIdx, VReg,
};

/// A load or store with a new addressing mode, like LLVM's `ExtAddrMode`. Its operands are its data, then
/// `base`, `index` and `immediates`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
#[doc(alias = "ExtAddrMode")]
pub struct FoldedAccess {
    pub opcode: Opcode,
    pub base: Reg,
    /// The register class to which a virtual base must be constrained.
    pub base_class: Option<RegClassId>,
    pub index: Option<Reg>,
    /// The subregister of the index that the access reads, and the class to copy it into first.
    pub index_part: Option<(SubRegIdx, RegClassId)>,
    pub immediates: SmallVec<[i64; 2]>,
}

impl FoldedAccess {
    /// An access at a base and an immediate.
    pub fn with_offset(opcode: Opcode, base: Reg, immediate: i64) -> Self {
        let immediates = SmallVec::from_elem(immediate, 1);
        Self { opcode, base, base_class: None, index: None, index_part: None, immediates }
    }
}

/// What an instruction does to the exec mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ExecChange {
    /// A terminator such as `SI_IF` gives each successor the lanes that branch to it.
    Diverges,
    /// `SI_END_CF` turns the lanes that took the other path on again.
    Reconverges,
    /// Some lanes are turned off, and none on.
    Narrows,
    /// Any lanes may be on afterwards.
    Sets,
}

impl Instr<'_> {
    /// Whether this writes the stack pointer. That allocates or frees stack memory, so accesses must not
    /// cross it.
    #[doc(hidden)]
    pub fn writes_stack_pointer(self) -> bool {
        let (function, pointer) = (self.function(), self.function().target().stack_pointer());
        self.defs().any(|def| function.regs_overlap(def.reg, pointer.into()))
    }

    /// Whether the opcode has the `CheapAsAMove` flag. For a bundle, every member must have it. In LLVM this
    /// is `MachineInstr::isAsCheapAsAMove`.
    #[doc(alias = "isAsCheapAsAMove")]
    #[doc(hidden)]
    pub fn has_cheap_as_a_move_flag(self) -> bool {
        let mut members = self.bundle().filter(|member| !member.is_bundle());
        members.all(|member| member.opcode_flags().contains(OpcodeFlags::CHEAP_AS_A_MOVE))
    }

    /// The register at a position, unless the operand has a subregister index.
    #[doc(hidden)]
    pub fn whole_reg(self, index: usize) -> Option<Reg> {
        self.operand(index)?.as_reg().filter(|operand| !operand.sub_reg.is_part()).map(|operand| operand.reg)
    }
}

/// The part of `TargetInstrInfo` that says what may move, and what moving it costs.
#[doc(hidden)]
pub trait MotionHooks {
    /// The stack pointer, or a subregister of it that every mode has. In LLVM this is
    /// `TargetLowering::getStackPointerRegisterToSaveRestore`.
    #[doc(alias = "getStackPointerRegisterToSaveRestore")]
    fn stack_pointer(&self) -> PhysReg;

    /// Whether running the instruction costs no more than a copy. In LLVM this is
    /// `TargetInstrInfo::isAsCheapAsAMove`.
    #[doc(alias = "isAsCheapAsAMove")]
    fn is_as_cheap_as_a_move(&self, instr: Instr<'_>) -> bool {
        instr.has_cheap_as_a_move_flag()
    }

    /// Whether the instruction, though as cheap as a move, costs enough that paths which do not need its
    /// result should not run it. In LLVM this is `TargetInstrInfo::shouldBreakCriticalEdgeToSink`.
    #[doc(alias = "shouldBreakCriticalEdgeToSink")]
    fn is_costly_to_speculate(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether an itinerary has the result at `index` ready within a cycle. In LLVM this is
    /// `TargetInstrInfo::hasLowDefLatency`.
    #[doc(alias = "hasLowDefLatency")]
    fn has_low_latency(&self, instr: Instr<'_>, index: usize, model: &SchedModel) -> bool {
        model
            .itinerary(instr)
            .and_then(|itinerary| itinerary.operand_cycle(index))
            .is_some_and(|cycle| cycle <= 1)
    }

    /// Whether the result takes so long that it is worth hoisting whatever the register pressure. In LLVM
    /// this is `TargetInstrInfo::hasHighOperandLatency`.
    #[doc(alias = "hasHighOperandLatency")]
    fn has_high_latency(&self, _instr: Instr<'_>, _model: &SchedModel) -> bool {
        false
    }

    /// For an opcode with the `Rematerializable` flag, whether the register allocator can repeat the
    /// instruction at a use. Without an answer, the rule for all targets decides. In LLVM this is
    /// `TargetInstrInfo::isReMaterializableImpl`.
    #[doc(alias = "isReMaterializableImpl")]
    fn can_rematerialize(&self, _instr: Instr<'_>) -> Option<bool> {
        None
    }

    /// Whether a reserved register is invariant in each loop that does not define it. In LLVM this is
    /// `TargetRegisterInfo::shouldAnalyzePhysregInMachineLoopInfo`.
    #[doc(alias = "shouldAnalyzePhysregInMachineLoopInfo")]
    fn changes_only_where_defined(&self, _reg: PhysReg) -> bool {
        false
    }

    /// Whether a reserved register only carries operands to instructions, so that no callee or caller reads it.
    fn is_reserved_temporary(&self, _reg: PhysReg) -> bool {
        false
    }

    /// Whether this stores a value that never changes to a slot that holds nothing else, so that it may run
    /// earlier and less often wherever its operands are the same. MachineLICM calls that an invariant store.
    #[doc(alias = "isInvariantStore")]
    fn is_invariant_store(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Inserts, before an instruction that has a load folded into it, that load and the register form that
    /// reads its result. The caller erases either those two or the original. In LLVM this is
    /// `TargetInstrInfo::unfoldMemoryOperand`.
    #[doc(alias("unfoldMemoryOperand", "getOpcodeAfterMemoryUnfold"))]
    fn insert_unfolded_load(&self, _function: &mut MachineFunction, _id: InstrId) -> Option<[InstrId; 2]> {
        None
    }

    /// Whether the instruction does the same in a later block. It does not if it changes state that its
    /// operands do not show. In LLVM this is `TargetInstrInfo::shouldSink`.
    #[doc(alias = "shouldSink")]
    fn may_sink(&self, _instr: Instr<'_>) -> bool {
        true
    }

    /// Whether definitions of a class's registers may move. In LLVM this is
    /// `TargetInstrInfo::isSafeToMoveRegClassDefs`.
    #[doc(alias = "isSafeToMoveRegClassDefs")]
    fn may_move_defs_of(&self, _class: RegClassId) -> bool {
        true
    }

    /// Whether the instruction orders memory accesses although its `MCInstrDesc` makes it neither a store nor
    /// an ordered load. LLVM has no such hook.
    fn is_fence(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether the result is the same whatever the physical register at `index` holds. In LLVM this is
    /// `TargetInstrInfo::isIgnorableUse`.
    #[doc(alias = "isIgnorableUse")]
    fn is_ignorable_use(&self, _instr: Instr<'_>, _index: usize) -> bool {
        false
    }

    /// Whether an exec mask says which lanes of a wave an instruction runs for.
    fn has_exec_mask(&self) -> bool {
        false
    }

    /// What the instruction does to the exec mask, if anything.
    fn exec_change(&self, _instr: Instr<'_>) -> Option<ExecChange> {
        None
    }

    /// If the instruction sets the execution mask to a copy of it, the instruction that made that copy.
    fn saved_exec_mask<'f>(&self, _restore: Instr<'f>) -> Option<Instr<'f>> {
        None
    }

    /// Whether a result is a lane mask: a bit for each lane in a scalar register, with 0 for the inactive ones.
    fn writes_lane_mask(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether the instruction, at the top of a block, must run before anything that is inserted there. In
    /// LLVM this is `TargetInstrInfo::isBasicBlockPrologue`.
    #[doc(alias = "isBasicBlockPrologue")]
    fn is_block_prologue(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// A terminator that copies `source`, which an earlier terminator defines, to `result`. LLVM makes it in
    /// `TargetInstrInfo::createPHISourceCopy`.
    #[doc(alias = "createPHISourceCopy")]
    fn terminator_copy(
        &self,
        _function: &MachineFunction,
        _result: VReg,
        _source: RegOperand,
    ) -> Option<NewInstr> {
        None
    }

    /// Whether the copy that replaces a block's last PHI goes before its first reader, and not to the top of the
    /// block. That is a side effect of AMDGPU's `createPHIDestinationCopy`.
    #[doc(alias = "createPHIDestinationCopy")]
    fn delays_last_phi_copy(&self) -> bool {
        false
    }

    /// Whether the lanes of a wave may go to different successors at this terminator. In LLVM this is
    /// `SIInstrInfo::hasDivergentBranch`.
    #[doc(alias = "hasDivergentBranch")]
    fn is_divergent_branch(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether the instruction needs `reg` to be uniform. A value that is defined in a cycle is not uniform
    /// after it if lanes leave in different iterations, which LLVM calls temporal divergence and tests in
    /// `isSafeToSink`.
    #[doc(alias = "isSafeToSink")]
    fn needs_uniform_value(&self, _instr: Instr<'_>, _reg: VReg) -> bool {
        false
    }

    /// The position of the source, if this target instruction only copies a register to its first operand. In
    /// LLVM this is `TargetInstrInfo::isCopyInstrImpl`.
    #[doc(alias = "isCopyInstrImpl")]
    fn moved_operand(&self, _instr: Instr<'_>) -> Option<usize> {
        None
    }

    /// Folds the instruction `address` into the addressing mode of `access`, which reads a copy of its result
    /// in `reg`. In LLVM this is `canFoldIntoAddrMode` and `emitLdStWithAddr`.
    #[doc(alias("canFoldIntoAddrMode", "emitLdStWithAddr"))]
    fn fold_address(&self, _access: Instr<'_>, _reg: VReg, _address: Instr<'_>) -> Option<FoldedAccess> {
        None
    }
}
