//! Puts an `ldp` or `stp` in the place of two accesses.

use rllc_mir::facts::generic;
use rllc_mir::{Instr, InstrId, MachineFunction, NewInstr, Operand, Place, Reg, RegFlags, RegOperand};
use rllc_targets::{opcodes, sub_regs};
use smallvec::SmallVec;

use super::super::opcodes::{LDPWi, LDR_ZXI, STR_ZXI, sign_extends};
use super::{Optimizer, Pair};
use crate::transform::load_store::{Access, Direction, PAIRED, merged_mem_operands, prepare_store_move};

opcodes!(aarch64: SBFMXri);
sub_regs!(aarch64: SUB_32, ZSUB);

pub(super) fn replace(optimizer: &mut Optimizer<'_, '_>, mut pair: Pair) {
    optimizer.live.advance_past(optimizer.function.instr(pair.first.id));
    if let Some(renaming) = pair.renaming {
        renaming.apply(optimizer);
        let renamed = optimizer.function.instr(pair.first.id).reg(pair.first.data_position());
        pair.first.data = renamed.unwrap_or(pair.first.data);
    }
    let (function, Pair { first, second, .. }) = (&mut *optimizer.function, &pair);
    if !first.loads {
        prepare_store_move(function, [*first, *second], pair.direction);
    }
    let stays = match pair.direction {
        Direction::Up => first.id,
        Direction::Down => {
            optimizer.live.revive_kills(function.instr(first.id));
            second.id
        }
    };
    let above = function.instr(first.id).prev().map(Instr::id);
    let new = function.insert(Place::Before(stays), pair_instr(function, &pair));
    let mut extension = None;
    for half in [first, second] {
        if pair.opcode == LDPWi && sign_extends(function.instr(half.id).opcode()) {
            extension = Some((half.id, sign_extend(function, *half, first.id, Place::Before(stays))));
        }
    }
    for half in [first, second] {
        let heir = extension.filter(|&(extended, _)| extended == half.id).map_or(new, |(_, heir)| heir);
        optimizer.debug_numbers.hand_over(function, half.id, heir);
    }
    function.erase(first.id);
    function.erase(second.id);
    optimizer.live.resume_after(above);
    PAIRED.report(optimizer.context, function, [first.id, second.id], Some(new));
}

fn pair_instr(function: &MachineFunction, pair: &Pair) -> NewInstr {
    let (first, second) = (function.instr(pair.first.id), function.instr(pair.second.id));
    let halves =
        if pair.is_pre_indexed { [pair.first, pair.second] } else { pair.first.by_address(pair.second) };
    // The base has the flags of the access that stays, which are true at that place.
    let base = match pair.direction {
        Direction::Up => first.operand(pair.first.base_position),
        Direction::Down => second.operand(pair.second.base_position),
    };
    let mut implicit_defs = SmallVec::<[Reg; 2]>::new();
    for def in first.defs().chain(second.defs()) {
        if def.is_implicit() && !implicit_defs.contains(&def.reg) {
            implicit_defs.push(def.reg);
        }
    }
    let implicit_def = |reg| RegOperand::new(reg, RegFlags::DEF | RegFlags::IMPLICIT).into();
    NewInstr::new(pair.opcode)
        .origin(first)
        .flags(first.flags() | second.flags())
        .operands(pair.is_pre_indexed.then(|| Operand::def_of(pair.first.base)))
        .operands(halves.into_iter().filter_map(|half| data_operand(function.instr(half.id), half, pair)))
        .operands(base.copied())
        .operand(pair.offset)
        .operands(implicit_defs.into_iter().map(implicit_def))
        .mem_operands(&merged_mem_operands(function, &[pair.first, pair.second]))
}

/// The register of one half, narrowed where the pair moves only a part of it.
fn data_operand(instr: Instr<'_>, half: Access, pair: &Pair) -> Option<Operand> {
    let operand = instr.operand(half.data_position())?.as_reg()?;
    let (part, lost_flags) = match instr.opcode() {
        LDR_ZXI | STR_ZXI => (ZSUB, RegFlags::RENAMABLE),
        opcode if sign_extends(opcode) && pair.opcode == LDPWi => {
            (SUB_32, RegFlags::RENAMABLE | RegFlags::DEAD)
        }
        _ => return Some(operand.into()),
    };
    let narrow = instr.facts().sub_reg(operand.reg.phys()?, part)?;
    Some(RegOperand::new(narrow, operand.flags - lost_flags).into())
}

/// Extends the word that a pair has loaded for an `ldrsw`, and returns the instruction with the result.
fn sign_extend(function: &mut MachineFunction, half: Access, origin: InstrId, place: Place) -> InstrId {
    let whole = half.data;
    let word =
        whole.phys().and_then(|whole| function.facts().sub_reg(whole, SUB_32)).map_or(whole, Reg::from);
    let new = |opcode| NewInstr::new(opcode).origin(function.instr(origin));
    // The KILL gives the X register a definition, which the extension reads.
    let defines_whole = RegOperand::new(whole, RegFlags::DEF | RegFlags::IMPLICIT);
    let kill = new(generic::KILL).def(word).reg(word).operand(defines_whole);
    let extension = new(SBFMXri).def(whole).reg(whole).operand(0).operand(31);
    function.insert(place, kill);
    function.insert(place, extension)
}
