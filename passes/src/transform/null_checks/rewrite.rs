//! Putting a `FAULTING_OP` in place of a null check.

use rllc_mir::facts::generic;
use rllc_mir::{
    BlockId, Branch, Instr, InstrId, MachineFunction, NewInstr, Operand, Place, Reg, RegFlags, SubRegIdx,
};
use smallvec::SmallVec;

use super::access::Found;
use super::guard::Guard;
use crate::utils::debug_values::point_at;

// The kinds of fault, as the fault map numbers them.
const FAULTING_LOAD: i64 = 1;
const FAULTING_LOAD_STORE: i64 = 2;
const FAULTING_STORE: i64 = 3;

pub(super) fn make_implicit(function: &mut MachineFunction, guard: Guard, found: Found) {
    let (target, end) = (function.target(), Place::End(guard.block));
    target.remove_branch(function, guard.block);
    if let Some(test) = guard.test {
        function.erase(test);
    }
    forget_overtaken_debug_values(function, found.access);
    if let Some(dependence) = found.dependence {
        forget_overtaken_debug_values(function, dependence);
        clear_overtaken_kills(function, dependence);
        function.move_to(dependence, end);
    }
    let faulting = faulting_op(function.instr(found.access), guard.if_null);
    let faulting = function.insert(end, faulting);
    function.erase(found.access);
    for moved in [faulting].into_iter().chain(found.dependence) {
        add_results_as_live_ins(function, moved, guard.if_not_null);
    }
    target.insert_branch(function, guard.block, &Branch::Jump(guard.if_not_null), None);
}

/// Its operands are the result, the kind of fault, the handler, and the opcode and other operands of the access.
fn faulting_op(access: Instr<'_>, handler: BlockId) -> NewInstr {
    let kind = match (access.may_load(), access.may_store()) {
        (true, true) => FAULTING_LOAD_STORE,
        (true, false) => FAULTING_LOAD,
        (false, _) => FAULTING_STORE,
    };
    let results = access.desc().num_defs();
    let result = access.reg(0).filter(|_| results == 1).unwrap_or(Reg::NONE);
    let operands = access.operands().iter().skip(results).map(|&operand| match operand {
        Operand::Reg(mut reg) => {
            reg.flags -= RegFlags::KILL | RegFlags::DEAD;
            reg.into()
        }
        other => other,
    });
    NewInstr::new(generic::FAULTING_OP)
        .written_at(access.span())
        .def(result)
        .operand(kind)
        .operand(handler)
        .operand(i64::from(access.opcode().0))
        .operands(operands)
        .mem_operands(access.mem_operands())
}

fn above(instr: Instr<'_>) -> impl Iterator<Item = Instr<'_>> {
    std::iter::successors(instr.prev(), |instr| instr.prev())
}

/// The debug instructions that `moved` overtakes would show its results in place of the old values.
fn forget_overtaken_debug_values(function: &mut MachineFunction, moved: InstrId) {
    let moved = function.instr(moved);
    let mut stale = Vec::new();
    for value in above(moved).filter(|instr| instr.is_debug()) {
        let operands = value.reg_operands().filter(|(_, operand)| moved.modifies_reg(operand.reg));
        stale.extend(operands.map(|(index, _)| (value.id(), index)));
    }
    for (value, index) in stale {
        point_at(function, value, index, Reg::NONE, SubRegIdx::NONE);
    }
}

/// An instruction that overtakes another reader of a register is no longer its last.
fn clear_overtaken_kills(function: &mut MachineFunction, id: InstrId) {
    let moved = function.instr(id);
    let is_read_above = |reg| above(moved).any(|other| !other.is_debug() && other.reads_reg(reg));
    let stale: SmallVec<[_; 2]> =
        moved.reg_operands().filter(|(_, operand)| operand.is_kill() && is_read_above(operand.reg)).collect();
    for (index, _) in stale {
        function.set_reg_flags(id, index, RegFlags::KILL, false);
    }
}

fn add_results_as_live_ins(function: &mut MachineFunction, id: InstrId, block: BlockId) {
    let results = function.instr(id).defs().filter(|def| !def.is_dead());
    for reg in results.filter_map(|def| def.reg.phys()).collect::<SmallVec<[_; 2]>>() {
        function.add_live_in(block, reg);
    }
}
