//! The conditions, besides its mask, on which a group of a ready-made pipeline takes an instruction.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::{DS, is};
use rllc_targets::opcodes;

use super::super::operands::bits_of;
use super::closure::Closure;
use super::pipeline::SchedGroup;
use crate::transform::sched::{Dag, NodeId, SDep, Side};

opcodes!(amdgpu: V_PERM_B32_e64);

/// The loads of one group fetch no more than this together.
const LOAD_GROUP_BITS: u32 = 128;

#[derive(Clone)]
#[doc(alias = "InstructionRule")]
pub(super) enum Rule {
    /// One of these nodes depends on it.
    Enables(Vec<NodeId>),
    /// It is a `V_PERM_B32` for the same LDS store as the group's first member.
    PermutesForStore,
    /// It has an edge from the group before, unless that is empty.
    FollowsPreviousGroup,
    /// It depends on a `V_PERM_B32` that feeds the group so many places before, unless that is empty.
    FollowsPermutesOf(usize),
    /// It keeps the group within [`LOAD_GROUP_BITS`].
    FitsLoadGroup,
}

pub(super) fn is_permute(instr: Instr<'_>) -> bool {
    instr.opcode() == V_PERM_B32_e64
}

/// The nodes at the other end of a node's edges towards one side, if their instructions are `wanted`.
pub(super) fn neighbours(
    dag: &Dag<'_>,
    node: NodeId,
    side: Side,
    wanted: impl Fn(Instr<'_>) -> bool,
) -> Vec<NodeId> {
    let ends = dag.graph.edges(node, side).iter().map(SDep::node);
    ends.filter(|&end| dag.instr(end).is_some_and(&wanted)).collect()
}

impl Rule {
    /// Whether `node` may join the group at position `at` of a pipeline.
    pub fn allows(
        &self,
        dag: &Dag<'_>,
        closure: &Closure,
        groups: &[SchedGroup],
        at: usize,
        node: NodeId,
    ) -> bool {
        let (instr, members) = (dag.instr_of(node), &groups[at].members);
        let group_before = |distance: usize| at.checked_sub(distance).map(|at| &groups[at].members);
        match self {
            Self::Enables(targets) => targets.iter().any(|&target| closure.reaches(node, target)),
            Self::PermutesForStore => {
                let stores = |node| neighbours(dag, node, Side::Bottom, |it| is(it, DS) && it.may_store());
                let is_shared =
                    |store: &NodeId| members.first().is_none_or(|&first| stores(first).contains(store));
                is_permute(instr) && stores(node).iter().any(is_shared)
            }
            Self::FollowsPreviousGroup => group_before(1).is_some_and(|earlier| {
                earlier.is_empty()
                    || earlier.iter().any(|&it| dag.graph.edges_between(it, node).next().is_some())
            }),
            Self::FollowsPermutesOf(distance) => group_before(*distance).is_some_and(|earlier| {
                // The permutes of still earlier groups count too, by the edges of the pipeline.
                let linked = groups[..at - distance].iter().flat_map(|group| &group.members).copied();
                let linked = linked.filter(|&it| {
                    is_permute(dag.instr_of(it)) && earlier.iter().any(|&member| closure.reaches(it, member))
                });
                let feeding = earlier.iter().flat_map(|&it| neighbours(dag, it, Side::Top, is_permute));
                earlier.is_empty() || feeding.chain(linked).any(|permute| closure.reaches(permute, node))
            }),
            Self::FitsLoadGroup => {
                let bits = |load: Instr<'_>| load.reg(0).map_or(0, |reg| bits_of(load, reg));
                let taken: u32 = members.iter().map(|&member| bits(dag.instr_of(member))).sum();
                !instr.is_bundle() && (members.is_empty() || taken + bits(instr) <= LOAD_GROUP_BITS)
            }
        }
    }
}
