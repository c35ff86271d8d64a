//! Replacing the uses of one virtual register by another.
//!
//! A use is replaced only where the new register's definition strictly dominates it. A replacement
//! that is computed from the old value, directly or not, therefore keeps the uses that it needs,
//! and no instruction comes to depend on itself except around a loop, through a PHI.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Instr, MachineFunction, OperandRef, RegConstraint, RegFlags, VRegInfo};
use crate::analysis::{DominatorTree, MidBlockEdges};
use crate::{BlockId, InstrId, VReg};

/// Why a register cannot stand in for another. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplaceError {
    /// A register has no definition, or several.
    #[error("a register does not have exactly one definition")]
    NotSsa,
    /// No register is in both classes.
    #[error("their register classes have no register in common")]
    Classes,
    /// The banks differ, or only one register has a class.
    #[error("they are not in the same register bank")]
    Banks,
    /// The low-level types differ.
    #[error("their types differ")]
    Types,
}

/// What a replacement did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replacement {
    /// The instructions whose operands changed, each once.
    pub changed: Vec<InstrId>,
    /// The instructions that still use the old register, since the new one has no value there.
    pub kept: Vec<InstrId>,
    /// The instructions that a [`CseMap`](super::CseMap) erased, each with the equal one that stays.
    pub merged: Vec<(InstrId, InstrId)>,
}

/// The registers whose flags no longer say where their lives end. An edit that adds no such flags
/// keeps one of these, so that it walks each register's uses once.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct ExtendedLives(FxHashSet<VReg>);

impl ExtendedLives {
    /// Removes a register's `killed` and `dead` flags, before it gains uses.
    pub fn extend(&mut self, function: &mut MachineFunction, reg: VReg) {
        if self.0.insert(reg) {
            function.clear_kill_flags(reg);
            let defs: Uses = function.defs_of(reg).map(|def| (def.instr.id(), def.index)).collect();
            for (instr, index) in defs {
                function.set_reg_flags(instr, index, RegFlags::DEAD, false);
            }
        }
    }
}

/// Operands, each as its instruction and position.
pub(super) type Uses = SmallVec<[(InstrId, usize); 8]>;

/// Which instructions have always run before which.
#[derive(Clone, Debug)]
pub(super) struct Dominance {
    pub blocks: Arc<DominatorTree>,
    mid_block_edges: MidBlockEdges,
}

impl Dominance {
    pub fn new(function: &MachineFunction) -> Self {
        Self { blocks: function.dominators().clone(), mid_block_edges: MidBlockEdges::new(function) }
    }

    /// Enough to ask what one definition precedes, without a look at any other block.
    fn of(def: Instr<'_>) -> Self {
        Self {
            blocks: def.function().dominators().clone(),
            mid_block_edges: MidBlockEdges::leaving(def.block()),
        }
    }

    /// Whether `earlier` has run whenever `later` does. Nothing is known of code that never runs.
    pub fn precedes(&self, earlier: Instr<'_>, later: Instr<'_>) -> bool {
        self.blocks.is_reachable(earlier.block_id())
            && (earlier.comes_before(later)
                || self.mid_block_edges.dominates(&self.blocks, earlier, later.block_id()))
    }

    /// Whether the result of `def` is there to be read at a use.
    fn reaches(&self, def: Instr<'_>, used: OperandRef<'_>) -> bool {
        let Some(from) = used.incoming_block() else { return self.precedes(def, used.instr) };
        let is_on_edge = if from == def.block_id() {
            !used.instr.block().is_mid_block_edge_target() || self.mid_block_edges.exit_before(def).is_none()
        } else {
            self.mid_block_edges.dominates(&self.blocks, def, from)
        };
        used.instr != def && self.blocks.is_reachable(def.block_id()) && is_on_edge
    }
}

impl OperandRef<'_> {
    /// For an input of a PHI, the predecessor at whose end it is read.
    #[inline]
    #[doc(hidden)]
    pub fn incoming_block(self) -> Option<BlockId> {
        if self.instr.is_phi() { self.instr.operand(self.index + 1)?.block() } else { None }
    }
}

pub(super) fn users(uses: &Uses) -> Vec<InstrId> {
    let mut users: Vec<InstrId> = uses.iter().map(|&(user, _)| user).collect();
    users.sort_unstable();
    users.dedup();
    users
}

impl MachineFunction {
    /// Makes the uses of `old`, debug uses too, read `new` wherever `new` has been computed by then.
    /// `new` is narrowed to the class of `old`, sub-register indices stay, and kill flags are removed.
    #[doc(alias("replaceRegWith", "replaceAllUsesWith"))]
    pub fn replace_all_uses(&mut self, old: VReg, new: VReg) -> Result<Replacement, ReplaceError> {
        let dominance = Dominance::of(self.def_of(new).ok_or(ReplaceError::NotSsa)?);
        let (reached, kept) = self.prepare_replacement(old, new, &dominance)?;
        self.redirect(&reached, new);
        Ok(Replacement { changed: users(&reached), kept: users(&kept), merged: Vec::new() })
    }

    /// Readies `new` for more uses, and divides those of `old` into the ones it can take and the rest.
    pub(super) fn prepare_replacement(
        &mut self,
        old: VReg,
        new: VReg,
        dominance: &Dominance,
    ) -> Result<(Uses, Uses), ReplaceError> {
        let def = self.def_of(old).and(self.def_of(new)).ok_or(ReplaceError::NotSsa)?;
        let (mut reached, mut kept) = (Uses::new(), Uses::new());
        for used in self.all_uses_of(old).filter(|_| old != new) {
            let side = if dominance.reaches(def, used) { &mut reached } else { &mut kept };
            side.push((used.instr.id(), used.index));
        }
        self.constrain_like(new, old)?;
        if !reached.is_empty() {
            ExtendedLives::default().extend(self, new);
        }
        Ok((reached, kept))
    }

    pub(super) fn redirect(&mut self, uses: &Uses, new: VReg) {
        for &(user, index) in uses {
            self.update_reg(user, index, |operand| {
                operand.reg = new.into();
                operand.flags -= RegFlags::KILL;
            });
        }
    }

    /// Makes every use of `old` read `new`, which the caller knows to dominate the definition of
    /// `old`, and has [constrained](Self::constrain_like) and [extended](ExtendedLives::extend).
    #[doc(hidden)]
    pub fn redirect_all_uses(&mut self, old: VReg, new: VReg) {
        let uses = self.all_uses_of(old).map(|used| (used.instr.id(), used.index)).collect();
        self.redirect(&uses, new);
    }

    /// What would be known of `reg` once it can stand wherever `model` does.
    #[doc(hidden)]
    pub fn constrained_like(&self, reg: VReg, model: VReg) -> Result<VRegInfo, ReplaceError> {
        let (own, wanted) = (*self.vreg(reg), self.vreg(model));
        if own.ty.zip(wanted.ty).is_some_and(|(own, wanted)| own != wanted) {
            return Err(ReplaceError::Types);
        }
        let constraint = match (own.constraint, wanted.constraint) {
            (RegConstraint::None, other) | (other, RegConstraint::None) => other,
            (own, wanted) if own == wanted => own,
            (RegConstraint::Class(own), RegConstraint::Class(wanted)) => {
                RegConstraint::Class(self.facts().common_subclass(own, wanted).ok_or(ReplaceError::Classes)?)
            }
            _ => return Err(ReplaceError::Banks),
        };
        Ok(VRegInfo { constraint, ty: own.ty.or(wanted.ty), ..own })
    }

    /// Narrows the class, bank and type of `reg` so that it can stand wherever `model` does.
    #[doc(hidden)]
    pub fn constrain_like(&mut self, reg: VReg, model: VReg) -> Result<(), ReplaceError> {
        *self.vreg_mut(reg) = self.constrained_like(reg, model)?;
        Ok(())
    }

    /// Drops the promises of `kept`, such as `nsw`, that `other` does not make, so that it can stand for both.
    #[doc(hidden)]
    pub fn keep_common_promises(&mut self, kept: InstrId, other: InstrId) {
        let unshared = super::InstrFlags::PROMISES - self.instr(other).flags();
        self.set_flags(kept, self.instr(kept).flags() - unshared);
    }
}
