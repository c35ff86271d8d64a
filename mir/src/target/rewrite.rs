//! What a target says about rewriting an instruction as an equal one.

use smallvec::SmallVec;

use crate::facts::OpcodeDesc;
use crate::{Instr, MachineFunction, Opcode, Operand, PhysReg};

/// An opcode with its operands, detached from any instruction, so that a rewrite can be tried without editing
/// the function.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Form<'f> {
    pub function: &'f MachineFunction,
    pub opcode: Opcode,
    pub operands: SmallVec<[Operand; 10]>,
}

impl<'f> Form<'f> {
    /// The form that an instruction has now.
    pub fn of(instr: Instr<'f>) -> Self {
        Self { function: instr.function(), opcode: instr.opcode(), operands: instr.operands().into() }
    }

    /// The opcode's name.
    pub fn name(&self) -> &'static str {
        self.function.facts().opcode_name(self.opcode)
    }

    /// The integer at a position, if an integer is there.
    pub fn imm(&self, index: usize) -> Option<i64> {
        self.operands.get(index)?.imm()
    }

    /// The opcode's `MCInstrDesc`.
    pub fn desc(&self) -> &'static OpcodeDesc {
        self.function.facts().opcode(self.opcode)
    }

    /// Whether an implicit definition, such as that of the flags register, is not marked dead.
    pub fn has_live_implicit_def(&self) -> bool {
        let mut regs = self.operands.iter().filter_map(Operand::as_reg);
        regs.any(|operand| operand.is_implicit() && operand.is_def() && !operand.is_dead())
    }

    /// Changes the integer at a position, if an integer is there.
    pub fn map_imm(mut self, index: usize, change: impl FnOnce(i64) -> Option<i64>) -> Option<Self> {
        self.operands[index] = change(self.imm(index)?)?.into();
        Some(self)
    }

    /// Exchanges two source operands. It fails if either is tied to a definition of the same register.
    pub fn swapped(mut self, a: usize, b: usize) -> Option<Self> {
        let is_pinned = |index: usize| {
            let operand = self.operands.get(index)?.as_reg();
            let result = operand.and_then(|operand| self.operands.get(operand.tied_to()?)?.reg());
            Some(operand.is_some_and(|operand| {
                operand.is_def() || operand.is_implicit() || result == Some(operand.reg)
            }))
        };
        if is_pinned(a)? || is_pinned(b)? {
            return None;
        }
        self.operands.swap(a, b);
        if let Ok([Operand::Reg(a), Operand::Reg(b)]) = self.operands.get_disjoint_mut([a, b]) {
            std::mem::swap(&mut a.tied, &mut b.tied);
        }
        Some(self)
    }

    /// Exchanges two inputs, if both are registers.
    pub fn swapped_regs(self, a: usize, b: usize) -> Option<Self> {
        self.operands.get(a)?.reg().and(self.operands.get(b)?.reg())?;
        self.swapped(a, b)
    }
}

/// Where a pointer of the IR comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum PointerOrigin {
    Parameter,
    /// A load from this address space.
    LoadedFrom(u32),
    Other,
}

/// The hooks that say when two instructions or two register values are equal, and when two pointers cannot
/// alias.
#[doc(hidden)]
pub trait RewriteHooks {
    /// The form with two source operands exchanged. Every result that is not dead keeps its value. In LLVM
    /// this is `TargetInstrInfo::commuteInstruction` and `findCommutedOpIndices`.
    #[doc(alias("commuteInstruction", "findCommutedOpIndices"))]
    fn commute<'f>(&self, _form: Form<'f>) -> Option<Form<'f>> {
        None
    }

    /// A plainer instruction with the same effect, once registers are allocated. In LLVM this is
    /// `TargetInstrInfo::simplifyInstruction`.
    #[doc(alias = "simplifyInstruction")]
    fn simplify<'f>(&self, _instr: Instr<'f>) -> Option<Form<'f>> {
        None
    }

    /// Whether `machine-cp` shortens chains of spills to registers unless it is told otherwise. In LLVM this is
    /// `TargetSubtargetInfo::enableSpillageCopyElimination`.
    #[doc(alias = "enableSpillageCopyElimination")]
    fn folds_spill_chains(&self) -> bool {
        false
    }

    /// Over how many instructions a physical register usually keeps its value, which bounds a search for its
    /// next definition. In LLVM this is `TargetInstrInfo::getMachineCSELookAheadLimit`.
    #[doc(alias = "getMachineCSELookAheadLimit")]
    fn phys_reg_look_ahead(&self) -> usize {
        5
    }

    /// Whether a register holds one value throughout a function, since whatever changes it restores it. In
    /// LLVM this is `TargetRegisterInfo::isCallerPreservedPhysReg`.
    #[doc(alias = "isCallerPreservedPhysReg")]
    fn is_caller_preserved(&self, _function: &MachineFunction, _reg: PhysReg) -> bool {
        false
    }

    /// Whether two pointers, each given by its address space and origin, never alias. LLVM asks the target's
    /// own alias analysis, such as `AMDGPUAAResult`.
    #[doc(alias = "AMDGPUAAResult")]
    fn address_spaces_exclude(
        &self,
        _function: &MachineFunction,
        _pointers: [(u32, PointerOrigin); 2],
    ) -> bool {
        false
    }
}
