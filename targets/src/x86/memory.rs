//! X86's memory queries. LLVM finds no X86 accesses disjoint by their operands, and clusters none.

use rllc_mir::{
    BaseOffsetWidth, Footprint, Instr, MemAccess, MemoryHooks, NoAnswer, PhysReg, RegisterSum,
    StackSlotAccess,
};

use super::X86;
use crate::common::memory::{self, MemAccessDesc};

opcodes!(x86: POP16rmm, POP32rmm, POP64rmm, VASTART_SAVE_XMM_REGS);
registers!(x86: RSP, ESP, RIP, EIP, RIZ, EIZ, GS, FS, SS);

/// The address space that the IR gives to each segment.
const SEGMENT_SPACES: [(PhysReg, u32); 3] = [(GS, 256), (FS, 257), (SS, 258)];

/// A pop to memory computes its address after it has raised the stack pointer.
fn popped_bytes(instr: Instr<'_>, desc: &MemAccessDesc) -> i64 {
    let is_pop = matches!(instr.namesake(), POP16rmm | POP32rmm | POP64rmm);
    if is_pop && instr.reg(0).is_some_and(|base| base == RSP || base == ESP) { desc.width.into() } else { 0 }
}

/// The position of the register, if the opcode is one that spills or reloads.
pub(super) fn spilled_register(instr: Instr<'_>) -> Option<usize> {
    MemAccessDesc::find(instr)?.spills.get()
}

/// Whether the address is written as X86's five operands, and not implied as that of a push or a string move is.
pub(super) fn has_address_operands(instr: Instr<'_>) -> bool {
    MemAccessDesc::find(instr).is_some_and(|desc| desc.index_scale.get().is_some())
}

impl MemoryHooks for X86 {
    fn as_sum(&self, instr: Instr<'_>) -> Option<RegisterSum> {
        super::values::as_sum(instr)
    }

    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let desc = MemAccessDesc::of(instr)?;
        let mut access = memory::describe(instr, desc, &[PhysReg::NONE, RIZ, EIZ])?;
        access.offset =
            access.offset.checked_add(popped_bytes(instr, desc)).ok_or(NoAnswer::OffsetOverflow)?;
        if instr.opcode() == VASTART_SAVE_XMM_REGS {
            // The address is that of the register save area, and the next operand says where the vectors start.
            let within = memory::immediate(instr, 6)?;
            access.offset = access.offset.checked_add(within).ok_or(NoAnswer::OffsetOverflow)?;
        }
        if let Some(position) = desc.selector.get() {
            let segment = instr.reg(position).ok_or(NoAnswer::MalformedOperand { position })?;
            access.segment = (!segment.is_none()).then_some(position);
            let space = SEGMENT_SPACES.into_iter().find(|&(reg, _)| segment == reg);
            access.address_space = space.map(|(_, space)| space).or(access.address_space);
        }
        // `$rip` differs at each instruction, so a RIP-relative address is known only if it has a symbol.
        let base = access.bases.first().and_then(|&position| instr.reg(position)?.phys());
        if matches!(base, Some(RIP | EIP)) && access.symbol.is_none() {
            access.footprint = Footprint::Derived;
        }
        Ok(access)
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        let desc = MemAccessDesc::find(instr)?;
        let mut view = memory::base_offset_width(instr, desc)?;
        let is_plain = instr.reg(*view.bases.first()?).is_some()
            && instr.imm(desc.index_scale.get()?)? == 1
            && instr.reg(desc.index.get()?)?.is_none();
        view.offset = view.offset.checked_add(popped_bytes(instr, desc))?;
        view.width = instr.mem_operands().first().and_then(|mmo| mmo.size());
        is_plain.then_some(view)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
