//! What a target says about rewriting an instruction as an equal one.

use smallvec::SmallVec;

use crate::facts::OpcodeDesc;
use crate::{Instr, MachineFunction, Opcode, Operand, PhysReg};

/// An opcode with its operands, apart from any instruction, so that a rewrite can be tried out.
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

    /// What the target says of the opcode.
    pub fn desc(&self) -> &'static OpcodeDesc {
        self.function.facts().opcode(self.opcode)
    }

    /// The position of the last operand that the opcode declares.
    pub fn last_declared(&self) -> Option<usize> {
        self.desc().num_operands().checked_sub(1)
    }

    /// The same operands under the opcode of this name, if there is one.
    pub fn renamed(self, name: &str) -> Option<Self> {
        Some(Self { opcode: self.function.facts().find_opcode(name)?, ..self })
    }

    /// Changes the integer at a position, if an integer is there.
    pub fn map_imm(mut self, index: usize, change: impl FnOnce(i64) -> Option<i64>) -> Option<Self> {
        self.operands[index] = change(self.imm(index)?)?.into();
        Some(self)
    }

    /// Exchanges two inputs. One that is tied to the same register as a result must stay.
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

    /// Exchanges the first two inputs, if both are registers.
    pub fn swapped_first_inputs(self) -> Option<Self> {
        let first = self.desc().num_defs();
        self.swapped_regs(first, first + 1)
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

/// The hooks for eliminating redundant instructions.
#[doc(hidden)]
pub trait RewriteHooks {
    /// The equal form with two inputs exchanged, of an opcode that the tables call commutable.
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        form.swapped_first_inputs()
    }

    /// Over how many instructions a physical register's value is followed.
    fn cse_look_ahead(&self) -> usize {
        5
    }

    /// Whether a register holds one value throughout a function, since whatever changes it restores it.
    fn is_caller_preserved(&self, _function: &MachineFunction, _reg: PhysReg) -> bool {
        false
    }

    /// Whether two pointers, each given by its address space and origin, never reach the same memory.
    fn address_spaces_exclude(
        &self,
        _function: &MachineFunction,
        _pointers: [(u32, PointerOrigin); 2],
    ) -> bool {
        false
    }
}
