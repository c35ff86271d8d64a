//! Keeping debug values and locations true as code moves or goes.

use rllc_mir::{
    BlockId, Instr, InstrId, MachineFunction, NewInstr, Place, Reg, RegFlags, RegOperand, SubRegIdx, VReg,
};
use smallvec::SmallVec;

use crate::utils::debug_location::merged_location;

/// A debug value that is to be repeated after a moved instruction, with the registers that tie it to that.
pub(crate) type Follower = (InstrId, SmallVec<[Reg; 2]>);

/// The register operands that give a variable's value, with their positions.
pub(crate) fn debug_regs(value: Instr<'_>) -> impl Iterator<Item = (usize, RegOperand)> {
    let range = value.debug_operand_range();
    value.reg_operands().filter(move |(index, _)| range.contains(index))
}

/// Moves an instruction into a block, before another or to the end, and repeats its followers after it.
pub(crate) fn move_with(
    function: &mut MachineFunction,
    id: InstrId,
    (block, before): (BlockId, Option<InstrId>),
    followers: &[Follower],
) {
    // The old line, shown among the new neighbours, would make a debugger jump back.
    if let Some(location) = function.instr(id).debug_location() {
        let mut rest =
            std::iter::successors(before.map(|id| function.instr(id)), |instr| instr.next_bundle());
        let neighbour = rest.find(|instr| !instr.is_debug()).and_then(Instr::debug_location);
        let merged = merged_location(function, Some(location), neighbour);
        function.set_debug_location(id, merged);
    }
    let place = before.map_or(Place::End(block), Place::Before);
    function.move_to(id, place);
    for (value, regs) in followers {
        function.insert(place, NewInstr::copy_of(function.instr(*value)));
        leave_behind(function, id, *value, regs);
    }
}

/// Makes a value that stays above `moved` stop reading that instruction's results, `regs`.
pub(crate) fn leave_behind(function: &mut MachineFunction, moved: InstrId, value: InstrId, regs: &[Reg]) {
    let readers: SmallVec<[_; 2]> = debug_regs(function.instr(value)).collect();
    let affected = readers.iter().filter(|(_, operand)| regs.contains(&operand.reg));
    let sources: Option<SmallVec<[_; 2]>> = affected
        .map(|&(index, operand)| Some((index, copy_source(function.instr(moved), operand)?)))
        .collect();
    if let Some(sources) = sources {
        for (index, source) in sources {
            point_at(function, value, index, source.reg, source.sub_reg);
        }
    } else {
        for (index, _) in readers {
            point_at(function, value, index, Reg::NONE, SubRegIdx::NONE);
        }
    }
}

/// What `read` equals before `instr` runs, if that is a plain copy to it.
fn copy_source(instr: Instr<'_>, read: RegOperand) -> Option<RegOperand> {
    let function = instr.function();
    let position = if instr.is_copy() { 1 } else { function.target().moved_operand(instr)? };
    let (result, source) = (instr.operand(0)?.as_reg()?, instr.operand(position)?.as_reg()?);
    // Before allocation, nothing says how long a physical register keeps its value.
    let is_lasting = if function.vreg_count() == 0 {
        source.reg.is_physical()
    } else {
        source.reg.is_virtual() && read.reg.is_virtual()
    };
    let is_same = read.reg == result.reg && read.sub_reg == result.sub_reg && read.sub_reg == source.sub_reg;
    (is_lasting && is_same).then_some(source)
}

/// Makes an operand of a debug instruction read another register.
pub(crate) fn point_at(
    function: &mut MachineFunction,
    value: InstrId,
    index: usize,
    reg: Reg,
    sub_reg: SubRegIdx,
) {
    function.update_reg(value, index, |operand| {
        if operand.reg != reg {
            operand.flags -= RegFlags::RENAMABLE;
        }
        (operand.reg, operand.sub_reg) = (reg, sub_reg);
    });
}

/// Leaves the variables that `reg` holds without a location, since it is no longer computed there.
pub(crate) fn forget_debug_uses(function: &mut MachineFunction, reg: VReg) {
    let readers = function.all_uses_of(reg).filter(|used| used.instr.is_debug());
    for (reader, index) in readers.map(|used| (used.instr.id(), used.index)).collect::<Vec<_>>() {
        point_at(function, reader, index, Reg::NONE, SubRegIdx::NONE);
    }
}
