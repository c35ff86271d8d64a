//! The ready-made pipelines of `IGLP_OPT`.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::{DS, VMEM, is};
use rustc_hash::FxHashMap;

use super::super::matrix::multiplies_matrices;
use super::mask::SchedGroupMask as Mask;
use super::pipeline::{Pipelines, SchedGroup};
use super::rules::{Rule, is_permute, neighbours};
use crate::transform::sched::{Dag, NodeId, Side};

const SMALL_GEMM: i64 = 0;
const SMALL_GEMM_SINGLE_WAVE: i64 = 1;
const EXP_SIMPLE_INTERLEAVE: i64 = 3;

/// The LDS loads that come before the first MFMA of a single wave, and the MFMAs that they are to feed.
const PREFETCHED: usize = 4;

fn nodes_where(dag: &Dag<'_>, wanted: impl Fn(Instr<'_>) -> bool) -> Vec<NodeId> {
    dag.instrs().filter(|&(_, instr)| wanted(instr)).map(|(node, _)| node).collect()
}

fn mfma() -> SchedGroup {
    SchedGroup::new(Mask::MFMA, 1)
}

#[doc(alias = "IGLPStrategy")]
pub(super) fn add_groups(dag: &Dag<'_>, strategy: Option<i64>, pipelines: &mut Pipelines) {
    let mfmas = nodes_where(dag, multiplies_matrices);
    let (filler, size) = match strategy {
        Some(SMALL_GEMM) => (Mask::DS, 2),
        Some(EXP_SIMPLE_INTERLEAVE) => (Mask::TRANS, 1),
        Some(SMALL_GEMM_SINGLE_WAVE) => return single_wave(dag, &mfmas, pipelines),
        _ => return,
    };
    // From the bottom up. The spare groups take what depends on the last MFMAs.
    for _ in 0..3 * mfmas.len() {
        pipelines.push(0, SchedGroup::new(filler, size));
        pipelines.push(0, mfma());
    }
}

/// The LDS stores of a GEMM's loop, by where their data comes from. Each stores what an earlier iteration
/// loaded, so the next load can start as soon as it is done.
#[derive(Default)]
struct Stores {
    plain: usize,
    /// The data goes through `V_PERM_B32`.
    permuted: usize,
    /// Those of the permuted ones that share all their loads with another.
    paired: usize,
}

impl Stores {
    fn of(dag: &Dag<'_>) -> Self {
        let mut counts = Self::default();
        // The store whose permutes first read what each load then overwrites.
        let mut owners: FxHashMap<NodeId, NodeId> = FxHashMap::default();
        let mut paired = Vec::new();
        for store in nodes_where(dag, |it| is(it, DS) && it.may_store() && !it.may_load()) {
            let permutes = neighbours(dag, store, Side::Top, is_permute);
            if permutes.is_empty() {
                counts.plain += 1;
                continue;
            }
            counts.permuted += 1;
            let loads = permutes.iter().flat_map(|&permute| {
                neighbours(dag, permute, Side::Bottom, |it| is(it, VMEM) && it.may_load())
            });
            let (mut partner, mut shares_all) = (None, true);
            for load in loads {
                match owners.get(&load) {
                    Some(&owner) if shares_all && paired.contains(&owner) => {
                        shares_all = false;
                        break;
                    }
                    Some(&owner) if shares_all => partner = Some(owner),
                    _ => {
                        shares_all = false;
                        owners.insert(load, store);
                    }
                }
            }
            if let Some(partner) = partner.filter(|_| shares_all) {
                paired.extend([partner, store]);
            }
        }
        Self { paired: paired.len(), ..counts }
    }
}

/// Keeps the matrix unit busy without the help of other waves: LDS loads go between the first MFMAs, and
/// then each LDS store with the loads that refill its registers.
fn single_wave(dag: &Dag<'_>, mfmas: &[NodeId], pipelines: &mut Pipelines) {
    // LLC-QUIRK: llc counts the stores only before allocation.
    let stores = if dag.function.vreg_count() > 0 { Stores::of(dag) } else { Stores::default() };
    pipelines.is_top_down = true;
    if stores.permuted > 0 {
        for _ in mfmas {
            pipelines.push(0, mfma());
            pipelines.push(0, SchedGroup::new(Mask::VALU, 2));
        }
    }

    let permutes = || SchedGroup::new(Mask::VALU, 4).with(Rule::PermutesForStore);
    let store = || SchedGroup::new(Mask::DS_WRITE, 1);
    let permuted_store = || store().with(Rule::FollowsPreviousGroup);
    let loads = || SchedGroup::new(Mask::VMEM_READ, 4).with(Rule::FitsLoadGroup);
    let refill = |distance: usize| loads().with(Rule::FollowsPermutesOf(distance));
    let first_mfmas = mfmas.iter().copied().take(PREFETCHED).collect();
    let mut groups =
        vec![SchedGroup::new(Mask::DS_READ, PREFETCHED).with(Rule::Enables(first_mfmas)), mfma()];
    for _ in PREFETCHED..nodes_where(dag, |it| is(it, DS) && it.may_load()).len() {
        groups.extend([SchedGroup::new(Mask::DS_READ, 1), mfma()]);
    }
    for _ in stores.paired..stores.permuted {
        groups.extend([permutes(), permuted_store(), refill(1), mfma(), refill(3), mfma()]);
    }
    for _ in 0..stores.plain {
        groups.extend([store(), loads(), mfma()]);
    }
    for _ in 0..stores.paired {
        groups.extend([permutes(), permuted_store(), mfma(), permutes(), permuted_store(), mfma()]);
        groups.extend([refill(2), mfma(), refill(4), mfma()]);
    }
    for group in groups {
        pipelines.push(1, group);
    }
}
