//! Lanai's memory queries. An ALU operand says how the base and the offset combine, and whether
//! the base keeps the result.

use std::sync::LazyLock;

use rllc_mir::{
    BaseOffsetWidth, Footprint, Instr, MemAccess, MemoryHooks, NoAnswer, StackSlotAccess, Step, WriteBack,
};

use super::{BLOB, Lanai};
use crate::common::memory::{self, Shape, Shapes, Slot, Traits};

opcodes!(lanai: STB_RI);
registers!(lanai: R0, R2, PC);

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::new(BLOB));

const ADD: i64 = 0;
const SUBTRACT: i64 = 2;
/// Carries, logic and the three shifts.
const OTHER_OPERATIONS: [i64; 8] = [1, 3, 4, 5, 6, 0x17, 0x27, 0x37];
const PRE_MODIFY: i64 = 0x40;
const POST_MODIFY: i64 = 0x80;

/// Rewrites the shape by the ALU operand at `position`, and says whether the operation is an addition.
fn with_operation(instr: Instr<'_>, mut shape: Shape, position: usize) -> Result<(Shape, bool), NoAnswer> {
    let code = memory::immediate(instr, position)?;
    let (operation, modify) = (code & !(PRE_MODIFY | POST_MODIFY), code & (PRE_MODIFY | POST_MODIFY));
    // Only a register is combined otherwise than by adding.
    let is_known = operation == ADD
        || shape.index != Slot::NONE && (operation == SUBTRACT || OTHER_OPERATIONS.contains(&operation));
    if !is_known || modify == PRE_MODIFY | POST_MODIFY {
        return Err(NoAnswer::MalformedOperand { position });
    }
    if modify == POST_MODIFY {
        (shape.update_offset, shape.update_factor, shape.update_register) = (shape.offset, 1, shape.index);
        (shape.offset, shape.index) = (Slot::NONE, Slot::NONE);
    } else if operation == SUBTRACT {
        shape.index_factor = -1;
    } else if operation != ADD {
        shape.traits |= Traits::DERIVED.bits();
    }
    if modify == PRE_MODIFY {
        shape.traits |= Traits::UPDATE_BEFORE.bits();
    }
    Ok((shape, operation == ADD))
}

/// It holds another value at each instruction.
fn is_program_counter(instr: Instr<'_>, position: usize) -> bool {
    instr.reg(position).is_some_and(|reg| reg == PC || reg == R2)
}

/// LLVM answers only for a register plus an immediate that leaves the register as it is.
fn view(instr: Instr<'_>, shape: &Shape) -> Option<BaseOffsetWidth> {
    instr.reg(1)?;
    memory::llvm_view(instr, shape).filter(|_| instr.imm(3) == Some(ADD) && instr.operands().len() == 4)
}

impl MemoryHooks for Lanai {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let &shape = SHAPES.of(instr)?;
        let (shape, adds) =
            shape.selector.get().map_or(Ok((shape, true)), |at| with_operation(instr, shape, at))?;
        let mut access = memory::describe(instr, &shape, &[R0])?;
        let mut terms = access.bases.iter().copied().chain(access.index.map(|index| index.operand));
        if terms.any(|position| is_program_counter(instr, position)) {
            access.footprint = Footprint::Derived;
        }
        if !adds {
            access.write_back =
                access.write_back.map(|update| WriteBack::new(update.before, Step::Other, None));
        }
        Ok(access)
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        view(instr, SHAPES.find(instr)?)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        memory::views_are_apart(a, b, |instr| match SHAPES.find(instr)? {
            _ if is_program_counter(instr, 1) => None,
            // LLVM's view leaves out the byte store, and its disjointness does not.
            shape if instr.opcode() == STB_RI => view(instr, &Shape { in_llvm_view: 1, ..*shape }),
            shape => view(instr, shape),
        })
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, SHAPES.find(instr)?)
    }
}
