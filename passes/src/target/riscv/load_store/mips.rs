//! The pairs of Xmipslsp, which take any two registers and an address aligned to the whole pair.

use rllc_mir::{MachineFunction, NewInstr};
use rllc_targets::opcodes;

use super::pairs::{is_aligned, is_encodable};
use crate::transform::load_store::{Access, Reason};

opcodes!(riscv: MIPS_LWP, MIPS_LDP, MIPS_SWP, MIPS_SDP);

pub(super) fn join(function: &MachineFunction, low: Access, high: Access) -> Result<NewInstr, Reason> {
    let (first, second) = (function.instr(low.id), function.instr(high.id));
    if !is_aligned(first, 2 * low.width) {
        return Err(Reason::Underaligned);
    } else if !is_encodable(low) {
        return Err(Reason::Offset(low.id));
    }
    let opcode = match (low.loads, low.width) {
        (true, 4) => MIPS_LWP,
        (true, _) => MIPS_LDP,
        (false, 4) => MIPS_SWP,
        (false, _) => MIPS_SDP,
    };
    let registers = [first.operand(0), second.operand(0), first.operand(1)];
    Ok(NewInstr::new(opcode).operands(registers.into_iter().flatten().copied()).operand(low.offset))
}
