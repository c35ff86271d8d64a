//! What a target says about moving an instruction, or folding it into another.

use smallvec::SmallVec;

use crate::facts::OpcodeFlags;
use crate::sched_model::SchedModel;
use crate::{Instr, Opcode, PhysReg, Reg, RegClassId, SubRegIdx, VReg};

/// A load or store with a new address: its data operand, then `base`, `index` and `immediates`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct FoldedAccess {
    pub opcode: Opcode,
    pub base: Reg,
    /// The class to which a virtual base must be narrowed.
    pub base_class: Option<RegClassId>,
    pub index: Option<Reg>,
    /// The part of the index that the access takes, and the class to copy that part into first.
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

/// What an instruction does to the execution mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ExecChange {
    /// A terminator of structured control flow gives each successor the lanes that go there.
    Diverges,
    /// Structured control flow turns the lanes on again that took the other way.
    Reconverges,
    /// Some lanes are turned off, and none on.
    Narrows,
    /// Any lanes may be on afterwards.
    Sets,
}

impl Instr<'_> {
    /// Whether this writes the stack pointer, after which the memory below it belongs to anyone.
    #[doc(hidden)]
    pub fn writes_stack_pointer(self) -> bool {
        let (function, pointer) = (self.function(), self.function().target().stack_pointer());
        self.defs().any(|def| function.regs_overlap(def.reg, pointer.into()))
    }

    /// Whether the tables call the opcode, and those of its whole bundle, as cheap as a move.
    #[doc(hidden)]
    pub fn has_cheap_as_a_move_flag(self) -> bool {
        let mut members = self.bundle().filter(|member| !member.is_bundle());
        members.all(|member| member.opcode_flags().contains(OpcodeFlags::CHEAP_AS_A_MOVE))
    }

    /// The register at a position, unless the operand names only a part of it.
    #[doc(hidden)]
    pub fn whole_reg(self, index: usize) -> Option<Reg> {
        self.operand(index)?.as_reg().filter(|operand| !operand.sub_reg.is_part()).map(|operand| operand.reg)
    }
}

/// The hooks for code motion.
#[doc(hidden)]
pub trait MotionHooks {
    /// The stack pointer, or a part of it that every mode has.
    fn stack_pointer(&self) -> PhysReg;

    /// Whether running the instruction costs no more than a copy.
    fn is_as_cheap_as_a_move(&self, instr: Instr<'_>) -> bool {
        instr.has_cheap_as_a_move_flag()
    }

    /// Whether a cheap instruction deserves a block of its own on an edge all the same.
    fn is_worth_an_edge_split(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether an itinerary has the first result ready within a cycle.
    fn has_low_latency(&self, instr: Instr<'_>, model: &SchedModel) -> bool {
        model
            .itinerary(instr)
            .and_then(|itinerary| itinerary.operand_cycle(0))
            .is_some_and(|cycle| cycle <= 1)
    }

    /// Whether the target lets the instruction sink.
    fn may_sink(&self, _instr: Instr<'_>) -> bool {
        true
    }

    /// Whether definitions of a class's registers may move.
    fn may_move_defs_of(&self, _class: RegClassId) -> bool {
        true
    }

    /// Whether the instruction orders memory accesses although the tables list no access for it.
    fn is_fence(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether the result is the same whatever the physical register at `index` holds.
    fn is_ignorable_use(&self, _instr: Instr<'_>, _index: usize) -> bool {
        false
    }

    /// Whether an execution mask says which lanes of a wave an instruction runs for.
    fn has_exec_mask(&self) -> bool {
        false
    }

    /// What the instruction does to the execution mask, if anything.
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

    /// Whether the instruction, at the top of a block, must run before anything that is put there.
    fn is_block_prologue(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether threads that run together may take different ways at this terminator.
    fn is_divergent_branch(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether the instruction needs one value of `reg` for all threads, which those that leave a cycle
    /// in different iterations would not have.
    fn needs_uniform_value(&self, _instr: Instr<'_>, _reg: VReg) -> bool {
        false
    }

    /// If an instruction of the target only copies a register to its first operand, the position of that.
    fn moved_operand(&self, _instr: Instr<'_>) -> Option<usize> {
        None
    }

    /// `access`, computing its address itself instead of taking `reg`, a copy of the result of `address`.
    fn fold_address(&self, _access: Instr<'_>, _reg: VReg, _address: Instr<'_>) -> Option<FoldedAccess> {
        None
    }
}
