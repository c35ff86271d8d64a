//! Lanai's memory queries. An ALU operand says how the base and the offset combine, and whether
//! the base keeps the result.

use rllc_mir::{
    BaseOffsetWidth, Footprint, Instr, MemAccess, MemoryHooks, NoAnswer, StackSlotAccess, Step, WriteBack,
};

use super::Lanai;
use crate::common::memory::{self, AccessFlags, MemAccessDesc, OperandIdx};

opcodes!(lanai: STB_RI);
registers!(lanai: R0, R2, PC);

const ADD: i64 = 0;
const SUBTRACT: i64 = 2;
/// Carries, logic and the three shifts.
const OTHER_OPERATIONS: [i64; 8] = [1, 3, 4, 5, 6, 0x17, 0x27, 0x37];
const PRE_MODIFY: i64 = 0x40;
const POST_MODIFY: i64 = 0x80;

/// Adjusts the description by the ALU operand at `position`, and says whether the operation is an addition.
fn with_operation(
    instr: Instr<'_>,
    mut desc: MemAccessDesc,
    position: usize,
) -> Result<(MemAccessDesc, bool), NoAnswer> {
    let code = memory::immediate(instr, position)?;
    let (operation, modify) = (code & !(PRE_MODIFY | POST_MODIFY), code & (PRE_MODIFY | POST_MODIFY));
    // An immediate offset is always added. Only a register offset can have another operation.
    let is_known = operation == ADD
        || desc.index != OperandIdx::NONE && (operation == SUBTRACT || OTHER_OPERATIONS.contains(&operation));
    if !is_known || modify == PRE_MODIFY | POST_MODIFY {
        return Err(NoAnswer::MalformedOperand { position });
    }
    if modify == POST_MODIFY {
        (desc.update_offset, desc.update_factor, desc.update_register) = (desc.offset, 1, desc.index);
        (desc.offset, desc.index) = (OperandIdx::NONE, OperandIdx::NONE);
    } else if operation == SUBTRACT {
        desc.index_factor = -1;
    } else if operation != ADD {
        desc.flags |= AccessFlags::DERIVED.bits();
    }
    if modify == PRE_MODIFY {
        desc.flags |= AccessFlags::UPDATE_BEFORE.bits();
    }
    Ok((desc, operation == ADD))
}

/// Whether the operand is the program counter, which has a different value at each instruction.
fn is_program_counter(instr: Instr<'_>, position: usize) -> bool {
    instr.reg(position).is_some_and(|reg| reg == PC || reg == R2)
}

/// LLVM answers only for a register plus an immediate that leaves the register as it is.
fn view(instr: Instr<'_>, desc: &MemAccessDesc) -> Option<BaseOffsetWidth> {
    instr.reg(1)?;
    memory::base_offset_width(instr, desc)
        .filter(|_| instr.imm(3) == Some(ADD) && instr.operands().len() == 4)
}

impl MemoryHooks for Lanai {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let &desc = MemAccessDesc::of(instr)?;
        let (desc, adds) =
            desc.selector.get().map_or(Ok((desc, true)), |at| with_operation(instr, desc, at))?;
        let mut access = memory::describe(instr, &desc, &[R0])?;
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
        view(instr, MemAccessDesc::find(instr)?)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        memory::offsets_do_not_overlap(a, b, |instr| match MemAccessDesc::find(instr)? {
            _ if is_program_counter(instr, 1) => None,
            // LLC-QUIRK: `areMemAccessesTriviallyDisjoint` handles `STB_RI`, although
            // `getMemOperandsWithOffsetWidth` does not.
            desc if instr.opcode() == STB_RI => view(instr, &MemAccessDesc { in_llvm_view: 1, ..*desc }),
            desc => view(instr, desc),
        })
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
