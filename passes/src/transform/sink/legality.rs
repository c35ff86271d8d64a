//! Whether an instruction may move, and to where.

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{Block, BlockId, Instr, InstrId, PhysReg};

use super::Sinker;
use super::reason::{EdgeNeed, Effect, Stay};
use crate::transform::null_checks::is_marked_implicit;

impl Sinker<'_, '_> {
    /// The block to move an instruction to. `barrier` is the nearest instruction below that loads may not
    /// pass, and becomes this one if it is such.
    pub(super) fn decide(
        &mut self,
        instr: Instr<'_>,
        barrier: &mut Option<InstrId>,
    ) -> Result<BlockId, Stay> {
        let below = *barrier;
        if instr.acts_as_store() || is_fence(instr) {
            *barrier = Some(instr.id());
        } else if barrier.is_none() {
            self.stack_changes.add(instr);
        }
        check_effects(instr)?;
        if let Some(barrier) = below.filter(|_| reads_changing_memory(instr)) {
            return Err(Stay::BarrierBelow(barrier));
        }
        let (to, feeds_phi) = self.find_destination(instr)?;
        if let Some(change) = self.stack_changes.obstacle_to(instr, &self.crossings.aliases) {
            return Err(Stay::StackFreedBelow(change));
        }
        let to = instr.function().block(to);
        self.check_arrival(instr, to)?;
        let need = self.obstacle_at_join(instr, to).or(feeds_phi.then_some(EdgeNeed::PhiInput));
        if let Some(need) = need {
            let refusal = self.request_split(instr, to, feeds_phi).err();
            return Err(Stay::NeedsEdge { to: to.id(), need, refusal });
        }
        match self.heads.conflict(to, instr, |index, reg| self.constants.is_harmless_use(instr, index, reg)) {
            Some(prologue) => Err(Stay::Prologue(prologue)),
            None => Ok(to.id()),
        }
    }

    /// The block that the first result calls for and the others allow, and whether any of them is needed
    /// only on the edge to it.
    fn find_destination(&mut self, instr: Instr<'_>) -> Result<(BlockId, bool), Stay> {
        let (function, from) = (instr.function(), instr.block());
        let (mut chosen, mut feeds_phi) = (None, false);
        for (index, operand) in instr.reg_operands() {
            if let Some(reg) = operand.reg.phys() {
                if operand.is_use() && !self.constants.is_harmless_use(instr, index, reg) {
                    return Err(Stay::ReadsPhysReg(reg));
                } else if operand.is_def() && !operand.is_dead() {
                    return Err(Stay::WritesPhysReg(reg));
                }
            }
            let Some(result) = operand.reg.virt().filter(|_| operand.is_def()) else { continue };
            let uses = self
                .uses
                .outside(function, &self.cfg.dominators, result, from.id())
                .map_err(Stay::UsedHere)?;
            if function.class_of(result).is_some_and(|class| !function.target().may_move_defs_of(class)) {
                return Err(Stay::PinnedClass);
            }
            let apart = || Stay::UsesApart(uses.extremes.map(|(first, last)| (first.user, last.user)));
            let to = chosen.or_else(|| self.choose_destination(from, &uses)).ok_or_else(apart)?;
            if uses.phi_edge == Some((from.id(), to)) {
                feeds_phi = true;
            } else if !uses.are_dominated_by(to, &self.cfg.dominators) {
                return Err(apart());
            }
            if to == from.id() {
                return Err(Stay::OwnBlockIsColdest);
            } else if chosen.replace(to).is_none() {
                self.check_profit(instr, to, &uses)?;
            }
        }
        Ok((chosen.ok_or(Stay::NoResult)?, feeds_phi))
    }

    /// Whether the instruction would do the same, and no harm, at the top of `to`.
    fn check_arrival(&mut self, instr: Instr<'_>, to: Block<'_>) -> Result<(), Stay> {
        if let Some(opaque) = instr.opaque_before_block(to.id()) {
            return Err(Stay::OpaqueBetween(opaque));
        }
        if to.is_mid_block_edge_target() {
            return Err(Stay::EnteredMidBlock(to.id()));
        }
        // Only an unused result can be sent to a join that the path from an exit leads to as well.
        let is_unused = || {
            instr
                .defs()
                .filter_map(|def| def.reg.virt())
                .all(|reg| instr.function().uses_of(reg).next().is_none())
        };
        if let Some(exit) = self.mid_block_edges.exit_before(instr)
            && to.predecessors().len() > 1
            && is_unused()
        {
            return Err(Stay::AfterExit(to.id(), exit));
        }
        self.check_lanes(instr, to)?;
        if let Some(reg) = clobbered_live_in(instr, to) {
            return Err(Stay::ClobbersLiveIn(reg, to.id()));
        }
        if can_be_null_check(instr) { Err(Stay::NullCheck) } else { Ok(()) }
    }

    /// Why the instruction cannot go straight into a block that has other ways in.
    fn obstacle_at_join(&mut self, instr: Instr<'_>, to: Block<'_>) -> Option<EdgeNeed> {
        let function = instr.function();
        if !self.cfg.dominators.dominates(instr.block_id(), to.id()) {
            return Some(EdgeNeed::OtherPaths);
        }
        if to.predecessors().len() < 2 {
            return None;
        }
        let cycles = self.cfg.cycles(function);
        if cycles
            .cycle_of(to.id())
            .is_some_and(|cycle| cycles.is_header(to.id()) || !cycles.is_reducible(cycle))
        {
            return Some(EdgeNeed::CycleEntry);
        }
        let crossing = reads_changing_memory(instr).then(|| self.check_crossing(instr, to.id()).err());
        crossing.flatten().map(EdgeNeed::Memory)
    }
}

/// Whether the instruction does nothing but compute its results, wherever it is.
pub(super) fn check_effects(instr: Instr<'_>) -> Result<(), Stay> {
    if !instr.is_movable() {
        Err(Stay::Effect(Effect::of(instr)))
    } else if instr.is_convergent() {
        Err(Stay::Effect(Effect::Convergent))
    } else if !instr.function().target().may_sink(instr) {
        Err(Stay::Effect(Effect::TargetState))
    } else {
        Ok(())
    }
}

pub(super) fn reads_changing_memory(instr: Instr<'_>) -> bool {
    instr.may_load() && !instr.is_invariant_load()
}

fn is_fence(instr: Instr<'_>) -> bool {
    let target = instr.function().target();
    instr.has_side_effects()
        && instr.bundle().any(|part| {
            matches!(part.opcode(), generic::MEMBARRIER | generic::G_FENCE) || target.is_fence(part)
        })
}

/// A physical register that the instruction defines, even as `dead`, and that is live into the block.
pub(super) fn clobbered_live_in(instr: Instr<'_>, block: Block<'_>) -> Option<PhysReg> {
    instr.defs().filter_map(|def| def.reg.phys()).find(|&reg| block.has_live_in_overlapping(reg))
}

/// Whether this loads through a pointer that was just tested by a branch marked `!make.implicit`.
fn can_be_null_check(instr: Instr<'_>) -> bool {
    let function = instr.function();
    let &[guard] = instr.block().predecessors() else { return false };
    let guard = function.block(guard);
    instr.may_load()
        && !instr.has(OpcodeFlags::PREDICABLE)
        && is_marked_implicit(guard)
        && function.target().zero_tested_register(guard).is_some_and(|tested| {
            let access = instr.base_offset_width();
            access.is_ok_and(|access| matches!(*access.bases, [base] if instr.reg(base) == Some(tested)))
        })
}
