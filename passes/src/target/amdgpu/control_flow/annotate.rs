//! `si-annotate-control-flow`: marks where each divergent region opens and closes, in generic MIR.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::facts::generic::{G_BR, G_CONSTANT, G_INTRINSIC, G_INTRINSIC_W_SIDE_EFFECTS, G_PHI, G_XOR};
use rllc_mir::{
    Block, BlockId, Diagnostic, IdMap, Instr, LiteralKind, LowLevelType, MachineFunction, NewInstr, Operand,
    Place, Probability, Properties, RegConstraint, VReg,
};
use rllc_targets::amdgpu::uniformity::intrinsic_of;
use rustc_hash::{FxHashMap, FxHashSet};

use super::loop_exits::route_through_exit_phis;
use super::masks::LaneMaskConstants;
use super::regions::{self, Region, RegionKind};
use crate::analysis::uniformity::Uniformity;
use crate::utils::budget::Budget;
use crate::utils::edges;
use crate::utils::phis::split_phis;
use crate::{Pass, PassContext};

pub(crate) const ANNOTATE_CONTROL_FLOW: Pass = Pass::new(
    "si-annotate-control-flow",
    "Mark divergent ifs and loops with the control-flow intrinsics",
    run,
)
.only_for("amdgpu")
.requires(Properties::IS_SSA)
.mandatory();

/// A step is one block, edge or value looked at for a region. Without a cap, n nested ones take n² steps.
const BASE_STEPS: usize = 20_000_000;
const STEPS_EACH: usize = 100;

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let dominators = context.dominators(function);
    let uniformity = Uniformity::new(function, &dominators, &context.cycles(function));
    if let Some(consequence) = uniformity.cap_reached() {
        context.report_cap(function, consequence);
    }
    let budget = Budget::new(function, BASE_STEPS, STEPS_EACH);
    let mut regions = Vec::new();
    for region in regions::find(function, &dominators, &uniformity) {
        let region = region?;
        budget.spend(region.steps(function)).map_err(|_| too_deep(function))?;
        tracing::debug!(target: "si-annotate-control-flow", "bb.{} of `{}` ends in a divergent branch", region.block.0, function.name());
        regions.push(region);
    }
    context.count("divergent branches annotated", regions.len());
    if !regions.is_empty() {
        annotate(function, &dominators, regions);
        route_through_exit_phis(function, &budget).map_err(|_| too_deep(function))?;
    }
    Ok(())
}

fn too_deep(function: &MachineFunction) -> Diagnostic {
    let message = format!("the branches and loops of `{}` nest too deeply to annotate", function.name());
    Diagnostic::error(function.span(), message)
}

fn annotate(function: &mut MachineFunction, dominators: &DominatorTree, mut regions: Vec<Region>) {
    regions.sort_by_key(|region| dominators.position(region.block));
    let mut annotator = Annotator {
        mask_bits: LaneMaskConstants::of(function.subtarget()).lanes,
        region_at: regions.iter().map(|region| (region.block, region)).collect(),
        dominators,
        made_for: IdMap::default(),
        no_lanes: None,
        function,
    };
    // Outer regions open first, so that an else finds the mask of its if.
    let mut masks: FxHashMap<BlockId, VReg> = FxHashMap::default();
    let mut continued = FxHashSet::default();
    for region in &regions {
        let first_half = annotator.first_half_of(region);
        if let Some(block) = first_half {
            continued.insert(block);
        }
        masks.insert(region.block, annotator.open(region, first_half.map(|block| masks[&block])));
    }
    // Inner regions close first, so that each gets a block of its own before a shared join.
    for region in regions.iter().rev().filter(|region| !continued.contains(&region.block)) {
        annotator.close(region, masks[&region.block]);
    }
}

struct Annotator<'a> {
    function: &'a mut MachineFunction,
    /// The dominator tree of the function before annotation.
    dominators: &'a DominatorTree,
    region_at: FxHashMap<BlockId, &'a Region>,
    /// For each new block, the branch whose region it closes.
    made_for: IdMap<BlockId, Option<BlockId>>,
    mask_bits: u32,
    no_lanes: Option<VReg>,
}

impl Annotator<'_> {
    fn scalar(&mut self, bits: u32) -> VReg {
        self.function.new_vreg(RegConstraint::None, Some(LowLevelType::scalar(bits)))
    }

    fn constant(&mut self, place: Place, bits: u32, value: &str) -> VReg {
        let (result, text) = (self.scalar(bits), self.function.intern(&format!("i{bits} {value}")));
        self.function.insert(
            place,
            NewInstr::new(G_CONSTANT).def(result).operand(Operand::Literal(LiteralKind::TypedInt, text)),
        );
        result
    }

    fn call(&mut self, region: &Region, place: Place, name: &str, results: &[VReg], inputs: &[VReg]) {
        let callee = self.function.intern(&format!("intrinsic(@llvm.amdgcn.{name})"));
        let call = NewInstr::new(if name == "if.break" { G_INTRINSIC } else { G_INTRINSIC_W_SIDE_EFFECTS })
            .operands(results.iter().copied().map(Operand::def_of))
            .operand(Operand::Literal(LiteralKind::Intrinsic, callee))
            .operands(inputs.iter().copied().map(Operand::use_of));
        self.function.insert(place, call.origin(self.function.instr(region.branch)));
    }

    fn after_phis(&self, block: BlockId) -> Place {
        let block = self.function.block(block);
        block.before(block.instrs().find(|instr| !instr.is_phi() && !instr.is_label()))
    }

    fn before_terminators(&self, block: BlockId) -> Place {
        let block = self.function.block(block);
        block.before(block.first_terminator())
    }

    /// Whether an edge from `from` to the region's join belongs to the region.
    fn leaves_by(&self, region: &Region, from: BlockId) -> bool {
        let original = self.made_for[from].unwrap_or(from);
        from == region.block
            || matches!(region.kind, RegionKind::If { first } if self.dominators.dominates(first, original))
    }

    fn owns_join(&self, region: &Region) -> bool {
        let is_live = |&&from: &&BlockId| self.dominators.is_reachable(self.made_for[from].unwrap_or(from));
        self.function
            .block(region.join)
            .predecessors()
            .iter()
            .filter(is_live)
            .all(|&from| self.leaves_by(region, from))
    }

    /// If this region is the `else` of an earlier `if`, the block of that `if`. It is an `else` when
    /// exactly the lanes that skipped the `if` enter it.
    fn first_half_of(&self, region: &Region) -> Option<BlockId> {
        let function = &*self.function;
        let first = *self.region_at.get(&self.dominators.parent(region.block)?)?;
        let phi =
            function.def_of(region.condition).filter(|phi| phi.is_phi() && phi.block_id() == region.block)?;
        let tells_paths_apart = phi.phi_inputs().all(|(_, input, from)| {
            input.reg.virt().and_then(|input| truth_of(function.def_of(input)?)) == Some(from == first.block)
        });
        // An else would bring back lanes that were killed in between.
        let kills = phi.block().instrs().any(|instr| intrinsic_of(instr) == Some("llvm.amdgcn.kill"));
        let are_ifs = matches!((&first.kind, &region.kind), (RegionKind::If { .. }, RegionKind::If { .. }));
        (are_ifs
            && first.join == region.block
            && !region.is_inverted
            && tells_paths_apart
            && !kills
            && self.owns_join(first))
        .then_some(first.block)
    }

    /// Makes the branch test an intrinsic's result, and returns the mask that closes the region.
    fn open(&mut self, region: &Region, waiting: Option<VReg>) -> VReg {
        let condition = if region.is_inverted { self.invert(region) } else { region.condition };
        let here = Place::Before(region.branch);
        let (verdict, mask);
        if let RegionKind::Loop { header, body } = &region.kind {
            mask = self.collect_break_mask(region, condition, *header, body);
            verdict = self.scalar(1);
            self.call(region, here, "loop", &[verdict], &[mask]);
        } else {
            (verdict, mask) = (self.scalar(1), self.scalar(self.mask_bits));
            let name = if waiting.is_some() { "else" } else { "if" };
            self.call(region, here, name, &[verdict, mask], &[waiting.unwrap_or(condition)]);
        }
        self.function.set_reg(region.branch, 0, verdict);
        // An else reads the waiting lanes, and not the PHI that stood for them.
        if waiting.is_some()
            && self.function.all_uses_of(condition).next().is_none()
            && let Some(phi) = self.function.def_of(condition).map(Instr::id)
        {
            self.function.erase(phi);
        }
        mask
    }

    /// Swaps the branch's targets, and returns the opposite of its condition.
    fn invert(&mut self, region: &Region) -> VReg {
        let here = Place::Before(region.branch);
        let (all_ones, opposite) = (self.constant(here, 1, "true"), self.scalar(1));
        self.function.insert(here, NewInstr::new(G_XOR).def(opposite).reg(region.condition).reg(all_ones));
        let (taken, otherwise) = match region.kind {
            RegionKind::If { first } => (first, region.join),
            RegionKind::Loop { header, .. } => (region.join, header),
        };
        let jumps = self.function.block(region.block).terminators().filter(|jump| jump.opcode() == G_BR);
        for jump in jumps.map(Instr::id).collect::<Vec<_>>() {
            self.function.erase(jump);
        }
        self.function.set_operand(region.branch, 1, taken);
        self.function.insert(Place::End(region.block), NewInstr::new(G_BR).operand(otherwise));
        opposite
    }

    /// Inserts `if.break`, and returns the mask of the lanes that have left the loop so far. A PHI in the
    /// header carries that mask between iterations.
    fn collect_break_mask(
        &mut self,
        region: &Region,
        condition: VReg,
        header: BlockId,
        body: &FxHashSet<BlockId>,
    ) -> VReg {
        let (before, after) = (self.scalar(self.mask_bits), self.scalar(self.mask_bits));
        let entry = self.dominators.pre_order()[0];
        let no_lanes = self
            .no_lanes
            .unwrap_or_else(|| self.constant(self.before_terminators(entry), self.mask_bits, "0"));
        self.no_lanes = Some(no_lanes);
        let inputs = self.function.block(header).predecessors().iter().flat_map(|&from| {
            // A loop within this one may share its header, and must not lose what is collected.
            let carried = if from == region.block {
                after
            } else if body.contains(&from) {
                before
            } else {
                no_lanes
            };
            [Operand::use_of(carried), from.into()]
        });
        let phi = NewInstr::new(G_PHI).def(before).operands(inputs);
        self.function.insert(Place::Start(header), phi);
        self.function.set_properties(Properties::NO_PHIS, false);

        // Placing `if.break` early shortens the condition's live range, but all of the latch's lanes must
        // be active there.
        let source =
            self.function.def_of(condition).map(Instr::block_id).filter(|block| body.contains(block));
        let earliest = source.unwrap_or(header);
        let has_fewer_lanes = body.iter().filter_map(|block| self.region_at.get(block)).any(|inner| {
            inner.block != region.block
                && matches!(&inner.kind, RegionKind::Loop { body, .. } if body.contains(&earliest))
        });
        let place = match source {
            _ if has_fewer_lanes => Place::Before(region.branch),
            Some(block) => self.before_terminators(block),
            None => self.after_phis(header),
        };
        self.call(region, place, "if.break", &[after], &[condition, before]);
        after
    }

    fn close(&mut self, region: &Region, mask: VReg) {
        let block = if self.owns_join(region) { region.join } else { self.new_join(region) };
        self.call(region, self.after_phis(block), "end.cf", &[], &[mask]);
    }

    /// Redirects the region's edges to a new block before its join, because other paths reach the join too.
    fn new_join(&mut self, region: &Region) -> BlockId {
        let join = self.function.block(region.join);
        let sources: Vec<BlockId> =
            join.predecessors().iter().copied().filter(|&from| self.leaves_by(region, from)).collect();
        let (above, live_ins) = (join.prev().map(Block::id), join.live_ins().to_vec());
        if let Some(above) = above.filter(|_| edges::is_fallen_into(join)) {
            self.function.insert(Place::End(above), NewInstr::new(G_BR).operand(region.join));
        }
        let block = self.function.new_block(above);
        self.made_for[block] = Some(region.block);
        *self.function.live_ins_mut(block) = live_ins;
        for &from in &sources {
            edges::redirect(self.function, from, region.join, block);
        }
        self.function.add_successor(block, region.join, Probability::ONE);
        split_phis(self.function, region.join, &sources.into_iter().collect(), block);
        block
    }
}

fn truth_of(def: Instr<'_>) -> Option<bool> {
    match (def.opcode(), def.operand(1)?) {
        (G_CONSTANT, &Operand::Literal(_, text)) => match def.function().text(text) {
            "i1 true" => Some(true),
            "i1 false" => Some(false),
            _ => None,
        },
        _ => None,
    }
}
