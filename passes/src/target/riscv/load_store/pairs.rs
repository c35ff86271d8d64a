//! Brings two accesses to adjacent bytes together, and joins them if the extension has a form for them.

use rllc_mir::{Block, Instr, InstrId, MachineFunction, NewInstr, Place, RegFlags};
use rllc_targets::opcodes;

use super::{mips, xqcilsm};
use crate::analysis::liveness::{clear_kills, clear_kills_until};
use crate::transform::load_store::{
    Access, Change, Direction, Hazards, PAIRED, Reason, below, between, first_success, merged_mem_operands,
    next_real, prepare_store_move, same_base_below,
};
use crate::utils::budget::Budget;
use crate::{PassContext, Remark, RemarkKind};

opcodes!(riscv: LW, LD, SW, SD);

/// A step is one instruction between an access and a neighbour that is tried. An access that has moved down
/// and was not joined is tried again, so the scan limit alone does not bound the work.
const BASE_STEPS: usize = 1_000_000;
const STEPS_EACH: usize = 100;

const GROUPED: Change = Change {
    name: "Grouped",
    outcome: "is joined with the accesses that follow it",
    other: "this is the last of them",
    statistic: "runs of three or more words joined",
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extension {
    Xmipslsp,
    Xqcilsm,
}

struct Pairer<'a, 'c> {
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    hazards: Hazards,
    budget: Budget,
    extension: Extension,
    limit: u64,
}

pub(super) fn form(
    function: &mut MachineFunction,
    context: &mut PassContext<'_>,
    extension: Extension,
    limit: u64,
) {
    let blocks: Vec<_> = function.blocks().map(Block::id).collect();
    let (hazards, budget) = (Hazards::new(function, context), Budget::new(function, BASE_STEPS, STEPS_EACH));
    let mut pairer = Pairer { function, context, hazards, budget, extension, limit };
    for block in blocks {
        let mut cursor = pairer.function.block(block).first().map(Instr::id);
        while let Some(id) = cursor.filter(|_| !pairer.budget.has_run_out()) {
            cursor = pairer.visit(id);
        }
    }
    let Pairer { hazards, budget, .. } = pairer;
    hazards.hand_back(function, context);
    if budget.has_run_out() {
        context.report_cap(function, "pairing has used up its steps, and stops where it is");
    }
}

impl Pairer<'_, '_> {
    /// Does what can be done with one instruction, and returns the one to visit next.
    fn visit(&mut self, id: InstrId) -> Option<InstrId> {
        let instr = self.function.instr(id);
        if !matches!(instr.opcode(), LW | LD | SW | SD) {
            return self.after(id);
        }
        let reason = match self.candidate(instr) {
            Ok(first) => {
                if let Some(new) = self.join_run(first) {
                    return self.after(new);
                }
                match self.find_neighbour(first) {
                    Ok((second, direction)) => return self.pair(first, second, direction),
                    Err(reason) => reason,
                }
            }
            Err(reason) => reason,
        };
        reason.report(self.context, self.function.instr(id), "is not paired");
        self.after(id)
    }

    fn after(&self, id: InstrId) -> Option<InstrId> {
        next_real(self.function.instr(id)).map(Instr::id)
    }

    fn candidate(&self, instr: Instr<'_>) -> Result<Access, Reason> {
        self.hazards.check_mergeable(instr)?;
        let access = Access::of(instr).filter(|access| access.base_position == 1);
        let access = access.ok_or(Reason::NotBasePlusOffset)?;
        if instr.modifies_reg(access.base) { Err(Reason::OverwritesBase) } else { Ok(access) }
    }

    /// Joins three or more accesses that follow each other directly.
    fn join_run(&mut self, first: Access) -> Option<InstrId> {
        if self.extension != Extension::Xqcilsm {
            return None;
        }
        let instr = self.function.instr(first.id);
        let alike = below(instr).take_while(|other| other.opcode() == instr.opcode());
        let run =
            xqcilsm::longest_run(self.function, first, alike.map_while(|other| self.candidate(other).ok()));
        let &[_, _, .., last] = &run[..] else { return None };
        let new = self.replace(&run, xqcilsm::join(self.function, &run).ok()?);
        GROUPED.report(self.context, self.function, [first.id, last.id], Some(new));
        Some(new)
    }

    fn find_neighbour(&self, first: Access) -> Result<(Access, Direction), Reason> {
        let instr = self.function.instr(first.id);
        let alike =
            same_base_below(instr, first.base, self.limit).filter(|other| other.opcode() == instr.opcode());
        first_success(alike.filter_map(Access::of).filter(|second| second.is_next_to(first)).map(|second| {
            let other = self.function.instr(second.id);
            self.candidate(other)?;
            if first.loads && first.data == second.data {
                return Err(Reason::SameRegister(second.id));
            }
            // The search that uses up the steps may finish. No other starts after it.
            _ = self.budget.spend(between(instr, other).count());
            Ok((second, self.hazards.direction(self.function, first, second)?))
        }))
    }

    /// Returns the instruction to visit next.
    fn pair(&mut self, first: Access, second: Access, direction: Direction) -> Option<InstrId> {
        let next = below(self.function.instr(first.id)).map(Instr::id).find(|&id| id != second.id);
        let [low, high] = first.by_address(second);
        // LLC-QUIRK: llc moves the accesses together before it knows whether they can be joined.
        let has_moved = self.make_adjacent(first, second, direction);
        let joined = match self.extension {
            Extension::Xmipslsp => mips::join(self.function, low, high),
            Extension::Xqcilsm => xqcilsm::join(self.function, &[low, high]),
        };
        match joined {
            Ok(joined) => {
                let new = self.replace(&[low, high], joined);
                PAIRED.report(self.context, self.function, [first.id, second.id], Some(new));
                next
            }
            Err(reason) => {
                self.leave_adjacent(low, high);
                let instr = self.function.instr(first.id);
                reason.report(self.context, instr, "is not paired");
                if has_moved {
                    self.context.count("accesses moved and not paired", 1);
                    self.context.remark(RemarkKind::Passed, || {
                        let message =
                            format!("{} and its neighbour are put together in address order", instr.name());
                        Remark::new("Moved", instr.span(), message)
                            .with_related(self.function.instr(second.id).span(), "this is the neighbour")
                    });
                }
                // With Xqcilsm, the higher access may still start a pair of its own.
                if self.extension == Extension::Xqcilsm { self.after(first.id) } else { next }
            }
        }
    }

    /// Puts the two accesses side by side, the lower address first. Returns whether that changed the order of
    /// any instructions.
    fn make_adjacent(&mut self, first: Access, second: Access, direction: Direction) -> bool {
        let is_in_place = self.after(first.id) == Some(second.id) && first.offset < second.offset;
        let function = &mut *self.function;
        if !first.loads {
            prepare_store_move(function, [first, second], direction);
        }
        let (moves, stays) = match direction {
            Direction::Up => {
                function.set_reg_flags(second.id, second.base_position, RegFlags::KILL, false);
                (second, first)
            }
            Direction::Down => {
                if !first.loads {
                    clear_kills(function, second.id, first.data);
                }
                (first, second)
            }
        };
        let place =
            if moves.offset < stays.offset { Place::Before(stays.id) } else { Place::After(stays.id) };
        function.move_to(moves.id, place);
        !is_in_place
    }

    /// Where the two have changed places, the lower one no longer has the last use of what both read.
    fn leave_adjacent(&mut self, low: Access, high: Access) {
        clear_kills_until(self.function, low.id, high.id, high.base);
        if !high.loads {
            clear_kills_until(self.function, low.id, high.id, high.data);
        }
    }

    /// Puts `joined` in the place of a run of adjacent instructions.
    fn replace(&mut self, run: &[Access], joined: NewInstr) -> InstrId {
        let function = &mut *self.function;
        let (first, last) = (function.instr(run[0].id), function.instr(run[run.len() - 1].id));
        tracing::debug!(target: "riscv-load-store-opt", "joined {} × {} in {:?}", run.len(), first.name(), first.block());
        let joined = joined
            .origin(first)
            .debug_location(first.debug_location().or(last.debug_location()))
            .mem_operands(&merged_mem_operands(function, run));
        let new = function.insert(Place::Before(first.id()), joined);
        for access in run {
            function.erase(access.id);
        }
        new
    }
}

/// Whether an access has one memory operand, which states an alignment of at least `bytes`.
pub(super) fn is_aligned(instr: Instr<'_>, bytes: i64) -> bool {
    matches!(instr.mem_operands(), [only] if only.align() >= bytes.unsigned_abs())
}

/// Whether an offset fits the field of either extension: 7 bits without a sign, counting whole elements.
pub(super) fn is_encodable(access: Access) -> bool {
    (0..128).contains(&access.offset) && access.offset.checked_rem(access.width) == Some(0)
}
