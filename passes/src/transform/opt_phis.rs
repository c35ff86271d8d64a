//! `opt-phis`: removes the PHIs that only pass one value around, and those that only feed each other.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{Diagnostic, ExtendedLives, Instr, InstrId, MachineFunction, Properties, ReplaceError, VReg};
use smallvec::{SmallVec, smallvec};

use crate::utils::budget::{Budget, OutOfSteps};
use crate::{Pass, PassContext, Remark, RemarkKind};

/// A search gives up on a group of more PHIs than this, as llc's does.
const MAX_PHIS: usize = 15;
/// A step is one input or use of a PHI. Without a cap, n PHIs that read one with n inputs take n² steps.
const BASE_STEPS: usize = 200_000;
const STEPS_EACH: usize = 100;

pub(crate) const PASS: Pass =
    Pass::new("opt-phis", "Remove PHIs that have a single value or feed only each other", run)
        .requires(Properties::IS_SSA);

/// Why a PHI cannot be replaced by one register.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
enum StayReason {
    SeveralValues,
    NoValue,
    TooManyPhis,
    SubRegister,
    NotDominated,
    Constraints(ReplaceError),
}

impl StayReason {
    fn remark(self, phi: Instr<'_>) -> Remark {
        let cause = match self {
            Self::SeveralValues => "it joins different values".into(),
            Self::NoValue => "an input has no definition".into(),
            Self::TooManyPhis => format!("its inputs pass through more than {MAX_PHIS} PHIs"),
            Self::SubRegister => "an input is only a part of a register".into(),
            Self::NotDominated => "its one value is not computed on every way to it".into(),
            Self::Constraints(error) => format!("its one value cannot stand for its result, since {error}"),
        };
        Remark::new(self.into(), phi.span(), format!("{} stays: {cause}", phi.name()))
    }

    /// Whether the search found a single value. llc then does not ask if the PHI is dead.
    fn has_single_value(self) -> bool {
        matches!(self, Self::SubRegister | Self::NotDominated | Self::Constraints(_))
    }
}

/// The PHIs that a search has reached, in that order.
struct Group(SmallVec<[InstrId; MAX_PHIS]>);

impl Group {
    /// Fails if the PHI is new and the group is full.
    fn add(&mut self, phi: Instr<'_>) -> Option<()> {
        if !self.0.contains(&phi.id()) {
            if self.0.len() == MAX_PHIS {
                return None;
            }
            self.0.push(phi.id());
        }
        Some(())
    }
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    if remove_phis(function, context).is_err() {
        context.report_cap(function, "the searches through PHIs have used up their steps, and stop");
    }
    Ok(())
}

fn remove_phis(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), OutOfSteps> {
    let phis: Vec<InstrId> = function.blocks().flat_map(|block| block.phis()).map(Instr::id).collect();
    if phis.is_empty() {
        return Ok(());
    }
    let budget = Budget::new(function, BASE_STEPS, STEPS_EACH);
    let edges = context.mid_block_edges(function);
    let mut lives = ExtendedLives::default();
    for id in phis {
        let phi = function.instr(id);
        let Some(result) = result_of(phi).filter(|_| !phi.is_erased()) else { continue };
        let mut steps = 0;
        let replaced = single_value(phi, &edges, &mut steps).and_then(|value| {
            function.constrain_like(value, result).map(|()| value).map_err(StayReason::Constraints)
        });
        let phi = function.instr(id);
        match replaced {
            Ok(value) => {
                context.count("PHIs replaced by their single value", 1);
                context.remark(RemarkKind::Passed, || {
                    let message = format!("{} is replaced by the one value that reaches it", phi.name());
                    let value = function.def_of(value).unwrap_or(phi);
                    Remark::new("SingleValue", phi.span(), message).with_related(value.span(), "the value")
                });
                lives.extend(function, value);
                function.erase(id);
                function.redirect_all_uses(result, value);
            }
            Err(reason) => match dead_group(phi, &mut steps).filter(|_| !reason.has_single_value()) {
                Some(group) => erase_group(function, context, &group),
                None => context.remark(RemarkKind::Missed, || reason.remark(phi)),
            },
        }
        budget.spend(steps)?;
    }
    Ok(())
}

fn result_of(phi: Instr<'_>) -> Option<VReg> {
    phi.reg(0)?.virt()
}

/// The register that `reg` is a whole copy of, or else `reg`, with its definition.
fn behind_copy(function: &MachineFunction, reg: VReg) -> Option<(VReg, Instr<'_>)> {
    let def = function.def_of(reg)?;
    let is_whole_copy = def.is_copy() && def.whole_reg(0).is_some();
    match def.whole_reg(1).and_then(|source| source.virt()).filter(|_| is_whole_copy) {
        Some(source) => Some((source, function.def_of(source)?)),
        None => Some((reg, def)),
    }
}

/// The only register that reaches a PHI, through other PHIs and one copy before each of them.
fn single_value(phi: Instr<'_>, edges: &MidBlockEdges, steps: &mut usize) -> Result<VReg, StayReason> {
    let function = phi.function();
    let (mut group, mut searched) = (Group(smallvec![phi.id()]), 0);
    let (mut found, mut reads_part) = (None, false);
    while let Some(&member) = group.0.get(searched) {
        searched += 1;
        for (_, input, _) in function.instr(member).phi_inputs() {
            *steps += 1;
            reads_part |= input.sub_reg.is_part();
            let source = input.reg.virt().and_then(|reg| behind_copy(function, reg));
            let (reg, def) = source.ok_or(StayReason::NoValue)?;
            if def.is_phi() {
                group.add(def).ok_or(StayReason::TooManyPhis)?;
            } else if found.get_or_insert((reg, def)).0 != reg {
                return Err(StayReason::SeveralValues);
            }
        }
    }
    let (value, def) = found.ok_or(StayReason::NoValue)?;
    if reads_part {
        return Err(StayReason::SubRegister);
    }
    // An `undef` input may name a register that is computed elsewhere, or later.
    let (dominators, block) = (function.dominators(), phi.block_id());
    if dominators.is_reachable(block) && !edges.dominates(dominators, def, block) {
        return Err(StayReason::NotDominated);
    }
    Ok(value)
}

/// A PHI and all that its result flows into, if those are only PHIs.
fn dead_group(phi: Instr<'_>, steps: &mut usize) -> Option<Group> {
    let function = phi.function();
    let (mut group, mut searched) = (Group(smallvec![phi.id()]), 0);
    while let Some(&member) = group.0.get(searched) {
        searched += 1;
        for used in function.uses_of(result_of(function.instr(member))?) {
            *steps += 1;
            group.add(Some(used.instr).filter(|user| user.is_phi())?)?;
        }
    }
    Some(group)
}

fn erase_group(function: &mut MachineFunction, context: &mut PassContext<'_>, group: &Group) {
    context.count("dead PHIs erased", group.0.len());
    for &id in &group.0 {
        let phi = function.instr(id);
        context.remark(RemarkKind::Passed, || {
            let message = format!("{} is erased: its result reaches nothing but PHIs", phi.name());
            Remark::new("Dead", phi.span(), message)
        });
        function.erase(id);
    }
}
