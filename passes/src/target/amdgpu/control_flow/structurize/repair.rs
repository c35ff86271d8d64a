//! Restores SSA form where a definition no longer dominates its uses.
//!
//! That happens when the exits of a loop are led through one latch. Each lane still passes the definition before the
//! use, so the value on any other path is undefined.

use rllc_mir::{BlockId, IdMap, InstrId, Operand, OperandRef, Place, Reg, SubRegIdx, VReg};
use rustc_hash::FxHashMap;

use super::values::ValueMaker;
use crate::utils::budget::{Budget, OutOfSteps};
use crate::utils::debug_values::point_at;
use crate::utils::phis::new_phi;

/// What holds a value within a block.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Definition,
    Nothing,
    PhiIn(BlockId),
}

pub(super) fn restore_dominance(
    maker: &mut ValueMaker<'_>,
    rank: &IdMap<BlockId, usize>,
    budget: &Budget,
) -> Result<(), OutOfSteps> {
    for value in maker.function.vregs() {
        let Some(home) = maker.function.def_of(value).map(|def| def.block_id()) else { continue };
        let place = |used: OperandRef<'_>| used.incoming_block().unwrap_or(used.instr.block_id());
        let (mut stranded, mut debug) = (Vec::new(), Vec::new());
        for used in maker.function.all_uses_of(value) {
            if !maker.dominators.dominates(home, place(used)) {
                let list = if used.instr.is_debug() { &mut debug } else { &mut stranded };
                list.push((used.instr.id(), used.index, place(used)));
            }
        }
        if stranded.is_empty() && debug.is_empty() {
            continue;
        }
        let holders = find_holders(maker, home, &stranded, rank, budget)?;
        let registers = make_phis(maker, value, &holders);
        for (user, index, block) in stranded {
            maker.function.set_reg(user, index, registers[&block]);
        }
        // Debug info must not change the code, so it gets no PHI of its own.
        for (user, index, block) in debug {
            match registers.get(&block) {
                Some(&register) => maker.function.set_reg(user, index, register),
                None => point_at(maker.function, user, index, Reg::NONE, SubRegIdx::NONE),
            }
        }
    }
    Ok(())
}

/// The holder in each block on the ways from `home` to the uses, and in their predecessors, by rank.
fn find_holders(
    maker: &ValueMaker<'_>,
    home: BlockId,
    uses: &[(InstrId, usize, BlockId)],
    rank: &IdMap<BlockId, usize>,
    budget: &Budget,
) -> Result<Vec<(BlockId, Holder)>, OutOfSteps> {
    let predecessors = |block: BlockId| maker.function.block(block).predecessors();
    let mut holders: FxHashMap<BlockId, Option<Holder>> = FxHashMap::default();
    let (mut pending, mut between): (Vec<_>, Vec<_>) =
        (uses.iter().map(|&(.., block)| block).collect(), Vec::new());
    while let Some(block) = pending.pop() {
        holders.entry(block).or_insert_with(|| {
            // A lane gets to an earlier block only in another iteration, where it will define the value anew.
            if rank[block] < rank[home] {
                return Some(Holder::Nothing);
            }
            if maker.dominators.dominates(home, block) {
                return Some(Holder::Definition);
            }
            between.push(block);
            pending.extend(predecessors(block));
            None
        });
    }
    between.sort_unstable_by_key(|&block| rank[block]);
    // A back edge is taken to bring what its loop began with, until a sweep shows otherwise.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &between {
            budget.spend(predecessors(block).len())?;
            let live = predecessors(block).iter().filter(|&&from| maker.dominators.is_reachable(from));
            let mut arriving = live.filter_map(|from| holders[from]);
            let (first, phi) = (arriving.next(), Some(Holder::PhiIn(block)));
            let holder = if holders[&block] != phi && arriving.all(|other| Some(other) == first) {
                first
            } else {
                phi
            };
            has_changed |= holders.insert(block, holder) != Some(holder);
        }
    }
    let mut found: Vec<_> =
        holders.into_iter().map(|(block, holder)| (block, holder.unwrap_or(Holder::Nothing))).collect();
    found.sort_unstable_by_key(|&(block, _)| (rank[block], block));
    Ok(found)
}

/// Returns the register that stands for `value` in each block.
fn make_phis(
    maker: &mut ValueMaker<'_>,
    value: VReg,
    holders: &[(BlockId, Holder)],
) -> FxHashMap<BlockId, VReg> {
    let mut registers = FxHashMap::default();
    let joins: Vec<BlockId> = holders
        .iter()
        .filter(|&&(block, holder)| holder == Holder::PhiIn(block))
        .map(|&(block, _)| block)
        .collect();
    for &join in &joins {
        registers.insert(join, new_phi(maker.function, Place::Start(join), value, std::iter::empty()));
    }
    for &(block, holder) in holders {
        let register = match holder {
            Holder::Definition => value,
            Holder::Nothing => maker.undefined_like(value),
            Holder::PhiIn(join) => registers[&join],
        };
        registers.insert(block, register);
    }
    for join in joins {
        let Some(phi) = maker.function.def_of(registers[&join]).map(|phi| phi.id()) else { continue };
        for from in maker.function.block(join).predecessors().to_vec() {
            maker.function.push_operand(phi, Operand::use_of(registers[&from]));
            maker.function.push_operand(phi, from);
        }
    }
    registers
}
