//! Chooses the instructions to rematerialise: from the top of the function, each that saves registers in a
//! region which is over its limit, until none is.

use std::ops::Range;

use rllc_mir::{BlockId, Instr, InstrFlags, InstrId, LaneMask, MachineFunction, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::pressure::{GCNRegPressure, RegisterLimits};
use super::super::stages::RegionState;
use super::legality::{Obstacle, Obstacles, rematerializable_result, virtual_inputs};
use super::live_range::LiveRange;
use crate::analysis::constant_regs::ConstantRegs;
use crate::analysis::liveness::{Grain, VirtRegOrUnit};
use crate::transform::sched::{Region, ScheduleDAGMI};
use crate::utils::budget::Budget;
use crate::{PassContext, Remark, RemarkKind};

/// The blocks, regions and definitions that are looked at in any function, and for each instruction.
const BASE_STEPS: usize = 1_000_000;
const STEPS_PER_INSTR: usize = 64;

/// An instruction whose result has one user, outside its region.
#[derive(Clone)]
pub(super) struct Remat {
    pub def: InstrId,
    pub user: InstrId,
    pub result: VReg,
    /// The lanes of the result that are live.
    pub lanes: LaneMask,
    inputs_are_live: bool,
    /// The number of its region.
    pub home: usize,
    /// The regions that its result is live into.
    pub crossed: Vec<usize>,
    /// LLC-QUIRK: the search stops at the region in which it has saved enough. The later ones that the result
    /// is live into are taken to keep it.
    pub overlooked: Vec<usize>,
}

pub(super) struct Choice {
    pub remats: Vec<Remat>,
    /// Whether they are expected to bring every region within the limits.
    pub suffices: bool,
}

/// Whether an instruction lies between the boundaries of a region.
pub(super) fn is_inside(instr: Instr<'_>, region: Region) -> bool {
    let function = instr.function();
    instr.block_id() == region.block
        && region.above.is_none_or(|above| function.instr(above).comes_before(instr))
        && region.boundary.is_none_or(|boundary| instr.comes_before(function.instr(boundary)))
}

fn candidate(def: Instr<'_>, home: usize, region: Region, constants: &ConstantRegs) -> Option<Remat> {
    let (function, result) = (def.function(), rematerializable_result(def, constants)?);
    let user = function.uses_of(result).next()?.instr;
    let mut read = LaneMask::NONE;
    for used in function.uses_of(result) {
        if used.instr != user {
            return None;
        } else if used.operand.reads() {
            read |= Grain::Lanes.lanes(function, result, used.operand);
        }
    }
    let lanes = read & Grain::Lanes.lanes(function, result, def.defs().next()?);
    let has_room = !user.is_phi() && !user.flags().intersects(InstrFlags::BUNDLED);
    (lanes.any() && has_room && !is_inside(user, region)).then(|| Remat {
        def: def.id(),
        user: user.id(),
        result,
        lanes,
        inputs_are_live: true,
        home,
        crossed: Vec::new(),
        overlooked: Vec::new(),
    })
}

/// Finds out whose inputs are live at their users anyway, in one walk up each block.
fn find_live_inputs(function: &MachineFunction, scheduler: &mut ScheduleDAGMI, candidates: &mut [Remat]) {
    let mut readers: Vec<&mut Remat> =
        candidates.iter_mut().filter(|it| virtual_inputs(function.instr(it.def)).next().is_some()).collect();
    readers.sort_by_key(|it| (function.instr(it.user).block_id(), !function.instr(it.user).order()));
    for remat in readers {
        let user = function.instr(remat.user);
        let above_user = Region {
            block: user.block_id(),
            above: None,
            boundary: Some(remat.user),
            size: 0,
            is_piece: false,
        };
        let Some(live) = scheduler.live_after(function, above_user) else { return };
        remat.inputs_are_live = function.instr(remat.def).uses().filter(|it| it.reads()).all(|input| {
            let Some(reg) = input.reg.virt() else { return true };
            let mut lanes = live.lanes(VirtRegOrUnit::Virtual(reg));
            for def in user.defs().filter(|def| def.reg == input.reg) {
                lanes &= !Grain::Lanes.ended_by(function, def);
            }
            for used in user.uses().filter(|used| used.reg == input.reg && used.reads()) {
                lanes |= Grain::Lanes.lanes(function, reg, used);
            }
            !(Grain::Lanes.lanes(function, reg, input) & live.blocks().written(reg) & !lanes).any()
        });
    }
}

/// The numbers of each block's regions.
pub(super) fn regions_by_block(regions: &[RegionState]) -> FxHashMap<BlockId, Range<usize>> {
    let mut by_block: FxHashMap<BlockId, Range<usize>> = FxHashMap::default();
    for (number, state) in regions.iter().enumerate() {
        by_block.entry(state.region.block).or_insert(number..number).end = number + 1;
    }
    by_block
}

#[doc(alias = "canIncreaseOccupancyOrReduceSpill")]
pub(super) fn choose(
    function: &MachineFunction,
    scheduler: &mut ScheduleDAGMI,
    regions: &[RegionState],
    limits: RegisterLimits,
    context: &mut PassContext<'_>,
) -> Choice {
    let constants = ConstantRegs::default();
    let mut candidates = Vec::new();
    for (home, state) in regions.iter().enumerate() {
        let defs = state.region.instrs(function);
        candidates.extend(defs.filter_map(|def| candidate(def, home, state.region, &constants)));
    }
    find_live_inputs(function, scheduler, &mut candidates);

    let (edges, obstacles) =
        (context.mid_block_edges(function), Obstacles::of(function, context.cycles(function)));
    let (budget, by_block) = (Budget::new(function, BASE_STEPS, STEPS_PER_INSTR), regions_by_block(regions));
    let mut pressures: Vec<GCNRegPressure> = regions.iter().map(|state| state.pressure).collect();
    let mut too_high = pressures.iter().filter(|pressure| !limits.allow(pressure)).count();
    let (mut remats, mut results, mut moved) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for mut remat in candidates {
        let (def, user) = (function.instr(remat.def), function.instr(remat.user));
        if too_high == 0 || budget.has_run_out() {
            break;
        }
        // Of an instruction and its user, only one moves.
        if moved.contains(&remat.user) || virtual_inputs(def).any(|input| results.contains(&input)) {
            continue;
        }
        let Some(range) = LiveRange::of(def, user, &edges, &budget) else { continue };
        for number in range.blocks().filter_map(|block| by_block.get(&block)).cloned().flatten() {
            if budget.spend(1).is_ok() && range.is_live_into(regions[number].region) {
                remat.crossed.push(number);
            }
        }
        remat.crossed.sort_unstable();
        let helps = |pressure: &GCNRegPressure| limits.is_worth_saving(function, pressure, remat.result);
        if !remat.crossed.iter().chain([&remat.home]).any(|&number| helps(&pressures[number])) {
            continue;
        }
        let verdict =
            if remat.inputs_are_live { obstacles.check(&range, &budget) } else { Err(Obstacle::InputIsDead) };
        if let Err(why) = verdict {
            let message = || format!("{} is not rematerialised because {why}", def.name());
            context.remark(RemarkKind::Missed, || Remark::new("NotRematerialized", def.span(), message()));
            continue;
        }
        // The saving is taken for granted, even where the peak lies above the definition or below the user.
        for (reached, &number) in [remat.home].iter().chain(&remat.crossed).enumerate() {
            if helps(&pressures[number]) {
                pressures[number].release(function, remat.result, remat.lanes);
                too_high -= usize::from(limits.allow(&pressures[number]));
            }
            if too_high == 0 {
                remat.overlooked = remat.crossed.split_off(reached);
                break;
            }
        }
        results.insert(remat.result);
        moved.insert(remat.def);
        remats.push(remat);
    }
    if budget.has_run_out() {
        let message = "the search for instructions to rematerialise has met its cap";
        context.remark(RemarkKind::Analysis, || Remark::new("RematCap", function.span(), message.to_owned()));
    }
    Choice { remats, suffices: too_high == 0 }
}
