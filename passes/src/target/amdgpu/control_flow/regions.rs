//! Finds the region that each divergent branch opens, from dominance and back edges alone.
//!
//! A wave runs one path at a time, so lanes that stay behind must wait at a block which the others
//! are sure to reach, if they ever get anywhere. Two shapes give that:
//!
//! - an *if*, whose body is all that one successor dominates, and can be left only for the other;
//! - a *loop*, whose branch goes back to a header, and is the only way out of the blocks in between.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::facts::generic;
use rllc_mir::{Block, BlockId, Diagnostic, IdMap, Instr, InstrId, MachineFunction, VReg};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::uniformity::Uniformity;

pub(super) enum RegionKind {
    If { first: BlockId },
    Loop { header: BlockId, body: FxHashSet<BlockId> },
}

pub(super) struct Region {
    /// The block that ends in the branch.
    pub block: BlockId,
    pub branch: InstrId,
    pub condition: VReg,
    pub kind: RegionKind,
    /// The block in which its lanes reconverge.
    pub join: BlockId,
    /// Whether the branch has its targets the other way round: the intrinsics enter an if, and
    /// leave a loop, on true.
    pub is_inverted: bool,
}

impl Region {
    /// About what it costs to find the region, open it and close it.
    pub fn steps(&self, function: &MachineFunction) -> usize {
        let join = function.block(self.join);
        let at_join = join.predecessors().len() * (1 + join.phis().count()) / EDGES_PER_STEP;
        match &self.kind {
            RegionKind::If { .. } => at_join,
            RegionKind::Loop { body, .. } => at_join + body.len(),
        }
    }
}

/// Scanning this many edges into a join costs about as much as a step.
const EDGES_PER_STEP: usize = 8;
/// Keeping this many targets is enough to tell one exit from two, even if one target is the block itself.
const TELLING_TARGETS: usize = 3;

/// The edges that leave the blocks which one block dominates.
#[derive(Clone, Default)]
struct Escapes {
    /// The targets that are highest in the dominator tree.
    targets: SmallVec<[BlockId; 4]>,
    /// A block among them that leaves the function.
    exit: Option<BlockId>,
}

struct Finder<'a> {
    function: &'a MachineFunction,
    dominators: &'a DominatorTree,
    escapes: IdMap<BlockId, Escapes>,
}

/// A block that makes a branch unstructured, and the reason.
type Flaw = (BlockId, &'static str);

/// The regions of all reachable divergent branches, in the order of the text.
pub(super) fn find<'a>(
    function: &'a MachineFunction,
    dominators: &'a DominatorTree,
    uniformity: &'a Uniformity,
) -> impl Iterator<Item = Result<Region, Diagnostic>> {
    let finder = Finder { function, dominators, escapes: escapes(function, dominators) };
    function
        .blocks()
        .filter(|block| dominators.is_reachable(block.id()) && uniformity.has_divergent_branch(block.id()))
        .filter(|block| block.successors().windows(2).any(|pair| pair[0] != pair[1]))
        .filter_map(move |block| finder.region(block).transpose())
}

fn escapes(function: &MachineFunction, dominators: &DominatorTree) -> IdMap<BlockId, Escapes> {
    let mut all: IdMap<BlockId, Escapes> = IdMap::default();
    for &id in dominators.pre_order().iter().rev() {
        let (block, children) = (function.block(id), dominators.children(id));
        let mut targets = SmallVec::from_slice(block.successors());
        targets.extend(children.iter().flat_map(|&child| all[child].targets.iter().copied()));
        targets.retain(|&mut target| !dominators.strictly_dominates(id, target));
        targets.sort_unstable_by_key(|&target| (dominators.depth(target), target));
        targets.dedup();
        targets.truncate(TELLING_TARGETS);
        let exit = block
            .is_return_block()
            .then_some(id)
            .or_else(|| children.iter().find_map(|&child| all[child].exit));
        all[id] = Escapes { targets, exit };
    }
    all
}

impl Finder<'_> {
    /// `None` if the branch is annotated already.
    fn region(&self, block: Block<'_>) -> Result<Option<Region>, Diagnostic> {
        let Some(branch) = block.first_terminator() else { return Ok(None) };
        let Some((condition, taken, otherwise)) = two_way(branch) else {
            let message = format!(
                "the divergent `{}` of %bb.{} is not a two-way generic branch",
                branch.name(),
                block.id().0
            );
            return Err(
                Diagnostic::error(branch.span(), message).with_help("only `G_BRCOND` can be annotated")
            );
        };
        let source = self.function.def_of(condition).and_then(rllc_targets::amdgpu::uniformity::intrinsic_of);
        if source.is_some_and(is_annotation) {
            return Ok(None);
        }
        let id = block.id();
        let goes_back = |to| self.dominators.dominates(to, id);
        let attempt = |taken, otherwise, is_inverted| {
            let (kind, join) = if goes_back(otherwise) {
                (RegionKind::Loop { header: otherwise, body: self.loop_body(id, otherwise, taken)? }, taken)
            } else {
                self.check_if(id, taken, otherwise)?;
                (RegionKind::If { first: taken }, otherwise)
            };
            Ok(Some(Region { block: id, branch: branch.id(), condition, kind, join, is_inverted }))
        };
        attempt(taken, otherwise, false).or_else(|flaw: Flaw| {
            attempt(otherwise, taken, true).map_err(|other: Flaw| {
                let (culprit, why) = if goes_back(taken) { other } else { flaw };
                let message = format!("the divergent branch of %bb.{} is not structured", id.0);
                Diagnostic::error(branch.span(), message)
                    .with_related(self.function.block(culprit).span(), format!("%bb.{} {why}", culprit.0))
                    .with_help(
                        "one target must lead only to the other, or the branch must be its loop's only exit",
                    )
            })
        })
    }

    fn check_if(&self, block: BlockId, first: BlockId, join: BlockId) -> Result<(), Flaw> {
        let enters = |&&from: &&BlockId| {
            from != block && self.dominators.is_reachable(from) && !self.dominators.dominates(first, from)
        };
        if self.dominators.dominates(first, block) {
            return Err((first, "is the header of a loop around the branch"));
        }
        if let Some(&other) = self.function.block(first).predecessors().iter().find(enters) {
            return Err((other, "also leads into the branch's body"));
        }
        let escapes = &self.escapes[first];
        if let Some(&other) = escapes.targets.iter().find(|&&target| target != first && target != join) {
            return Err((other, "is reached from the body without passing the branch's other target"));
        }
        escapes.exit.map_or(Ok(()), |exit| Err((exit, "returns while other lanes wait")))
    }

    /// The blocks from `header` to `latch`. Finding them takes time in proportion to their number.
    fn loop_body(&self, latch: BlockId, header: BlockId, exit: BlockId) -> Result<FxHashSet<BlockId>, Flaw> {
        if self.dominators.parent(header).is_none() {
            return Err((header, "is the entry, which cannot be a loop's header"));
        }
        let mut body = FxHashSet::from_iter([header]);
        let (mut pending, mut order) = (vec![latch], vec![header]);
        while let Some(block) = pending.pop() {
            if self.dominators.is_reachable(block) && body.insert(block) {
                order.push(block);
                pending.extend(self.function.block(block).predecessors());
            }
        }
        if body.contains(&exit) {
            return Err((exit, "is in the same loop as the branch's other target"));
        }
        let stays = |to: &BlockId| body.contains(to) || self.is_dead_end(*to, header);
        let leaves =
            |&block: &BlockId| block != latch && !self.function.block(block).successors().iter().all(stays);
        order.into_iter().find(leaves).map_or(Ok(body), |other| Err((other, "is a second exit of the loop")))
    }

    /// Whether lanes that reach a block below `header` never come out again.
    fn is_dead_end(&self, block: BlockId, header: BlockId) -> bool {
        let escapes = &self.escapes[block];
        self.dominators.dominates(header, block)
            && escapes.exit.is_none()
            && escapes.targets.iter().all(|&target| target == block)
    }
}

/// Whether an intrinsic gives an annotated branch its condition.
pub(super) fn is_annotation(intrinsic: &str) -> bool {
    matches!(intrinsic, "llvm.amdgcn.if" | "llvm.amdgcn.else" | "llvm.amdgcn.loop")
}

/// The condition of a `G_BRCOND`, with its targets for true and for false.
fn two_way(branch: Instr<'_>) -> Option<(VReg, BlockId, BlockId)> {
    let (condition, taken) = (branch.operand(0)?.vreg()?, branch.operand(1)?.block()?);
    let otherwise = match (branch.opcode(), branch.block().successors()) {
        (generic::G_BRCOND, &[first, second]) if first == taken => second,
        (generic::G_BRCOND, &[first, second]) if second == taken => first,
        _ => return None,
    };
    branch
        .block()
        .terminators()
        .skip(1)
        .all(|rest| rest.opcode() == generic::G_BR || rest.is_debug())
        .then_some((condition, taken, otherwise))
}
