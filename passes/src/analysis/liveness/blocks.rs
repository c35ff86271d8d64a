//! The virtual registers that are live at the end of each block, in or out of SSA form.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{BlockId, LaneMask, MachineFunction, RegOperand, VReg};

/// Whether sub-register liveness is tracked, so that the lanes of a virtual register live and die on their
/// own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grain {
    /// A register is live as a whole, and a sub-register definition reads the other lanes.
    #[default]
    Whole,
    /// Each lane is live on its own.
    Lanes,
}

impl Grain {
    /// The lanes that an operand of `reg` names.
    #[inline]
    pub fn lanes(self, function: &MachineFunction, reg: VReg, operand: RegOperand) -> LaneMask {
        match self {
            Self::Whole => LaneMask::ALL,
            Self::Lanes if operand.sub_reg.is_part() => function.facts().sub_reg_lane_mask(operand.sub_reg),
            Self::Lanes => function.lanes_of(reg),
        }
    }

    /// Whether the operand needs an earlier value of its lanes.
    #[inline]
    pub fn reads(self, operand: RegOperand) -> bool {
        operand.reads() && (self == Self::Whole || operand.is_use())
    }

    /// The lanes whose earlier value is gone after a definition.
    #[inline]
    pub fn ended_by(self, function: &MachineFunction, def: RegOperand) -> LaneMask {
        let keeps_rest = self == Self::Lanes && def.sub_reg.is_part() && !def.is_undef();
        if keeps_rest { function.facts().sub_reg_lane_mask(def.sub_reg) } else { LaneMask::ALL }
    }
}

/// How many pairs of a block and a register that is live at its end are worth finding: a million, and
/// this many for each instruction. Without a cap they could be as many as blocks times registers.
const PAIRS_PER_INSTR: usize = 64;
const PAIRS_IN_ANY_FUNCTION: usize = 1_000_000;

/// A function has too many registers live across too many blocks.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("more registers are live across more blocks than the cap allows")]
pub struct TooManyLiveRanges;

/// The virtual registers that are live out of each block. Reordering within blocks leaves it valid.
#[doc(alias = "LiveVariables")]
pub struct BlockLiveness {
    grain: Grain,
    live_out: RegsByBlock,
    /// The same for what is live on the edges that leave a block before its end.
    live_on_exits: RegsByBlock,
    edges: MidBlockEdges,
    /// The lanes of each register that are defined anywhere. The others are never live, even if they are
    /// read.
    written: Vec<LaneMask>,
}

/// What one register does in one block.
#[derive(Clone, Copy, Default)]
struct BlockState {
    reg: Option<VReg>,
    ended: LaneMask,
    /// The lanes that are ended even on an edge that leaves in mid-block.
    ended_early: LaneMask,
    live_in: LaneMask,
    live_out: LaneMask,
}

impl BlockState {
    /// The state for `reg`. The entries are shared by all registers, so this resets one that another has
    /// used.
    fn of(&mut self, reg: VReg) -> &mut Self {
        if self.reg != Some(reg) {
            *self = Self { reg: Some(reg), ..Self::default() };
        }
        self
    }
}

impl BlockLiveness {
    /// Follows each register up from the blocks that read it before writing it.
    pub fn compute(function: &MachineFunction, grain: Grain) -> Result<Self, TooManyLiveRanges> {
        let mut written = vec![LaneMask::NONE; function.vreg_count()];
        let mut exposed = exposed_reads(function, grain, &mut written);
        exposed.sort_unstable_by_key(|&(reg, ..)| reg);

        let edges = MidBlockEdges::new(function);
        let (mut live_out, mut live_on_exits) = (Vec::with_capacity(2 * exposed.len()), Vec::new());
        let mut states = vec![BlockState::default(); function.block_count()];
        let mut work: Vec<(BlockId, LaneMask)> = Vec::new();
        for reads in exposed.chunk_by(|a, b| a.0 == b.0) {
            let reg = reads[0].0;
            for def in function.defs_of(reg) {
                let state = states[def.instr.block_id().index()].of(reg);
                state.ended |= grain.ended_by(function, def.operand);
                if edges.exit_before(def.instr).is_none() {
                    state.ended_early |= grain.ended_by(function, def.operand);
                }
            }
            let first_entry = live_out.len();
            work.extend(reads.iter().map(|&(_, block, lanes)| (block, lanes & written[reg.index()])));
            while let Some((block, lanes)) = work.pop() {
                let state = states[block.index()].of(reg);
                let lanes = lanes & !state.live_in;
                if !lanes.any() {
                    continue;
                }
                state.live_in |= lanes;
                let is_entered_from_exits = function.block(block).is_mid_block_edge_target();
                for &pred in function.block(block).predecessors() {
                    let state = states[pred.index()].of(reg);
                    if is_entered_from_exits {
                        live_on_exits.push((pred, reg, lanes));
                        work.push((pred, lanes & !state.ended_early));
                    }
                    if (lanes & !state.live_out).any() {
                        if !state.live_out.any() {
                            live_out.push((pred, reg, lanes));
                        }
                        state.live_out |= lanes;
                        work.push((pred, lanes & !state.ended));
                    }
                }
            }
            for (block, _, lanes) in &mut live_out[first_entry..] {
                *lanes = states[block.index()].live_out;
            }
            if live_out.len() + live_on_exits.len()
                > PAIRS_IN_ANY_FUNCTION + PAIRS_PER_INSTR * function.instr_count()
            {
                return Err(TooManyLiveRanges);
            }
        }
        let [live_out, live_on_exits] = [live_out, live_on_exits].map(|it| RegsByBlock::new(function, &it));
        Ok(Self { grain, live_out, live_on_exits, edges, written })
    }

    pub fn mid_block_edges(&self) -> &MidBlockEdges {
        &self.edges
    }

    /// The registers that are live where control may leave a block before its end.
    pub fn live_on_exits(&self, block: BlockId) -> impl Iterator<Item = (VReg, LaneMask)> {
        self.live_on_exits.of(block)
    }

    pub fn grain(&self) -> Grain {
        self.grain
    }

    /// The registers that are live at the end of a block.
    pub fn live_out(&self, block: BlockId) -> impl Iterator<Item = (VReg, LaneMask)> {
        self.live_out.of(block)
    }

    /// The lanes of a register that some instruction defines.
    #[inline]
    pub fn written(&self, reg: VReg) -> LaneMask {
        self.written[reg.index()]
    }
}

/// A list of registers for each block.
struct RegsByBlock {
    /// Where each block's list starts, and then where the last one ends.
    starts: Vec<usize>,
    regs: Vec<(VReg, LaneMask)>,
}

impl RegsByBlock {
    /// A counting sort, which keeps the order of each block's entries.
    fn new(function: &MachineFunction, entries: &[(BlockId, VReg, LaneMask)]) -> Self {
        let mut starts = vec![0; function.block_count() + 1];
        for (block, ..) in entries {
            starts[block.index()] += 1;
        }
        for block in 1..starts.len() {
            starts[block] += starts[block - 1];
        }
        let mut regs = vec![(VReg(0), LaneMask::NONE); entries.len()];
        for &(block, reg, lanes) in entries.iter().rev() {
            starts[block.index()] -= 1;
            regs[starts[block.index()]] = (reg, lanes);
        }
        Self { starts, regs }
    }

    /// A block that was made later has none.
    fn of(&self, block: BlockId) -> impl Iterator<Item = (VReg, LaneMask)> {
        let ends = self.starts.get(block.index()..block.index() + 2);
        self.regs[ends.map_or(0..0, |ends| ends[0]..ends[1])].iter().copied()
    }
}

/// The upward-exposed uses: those of values from outside their block. A PHI counts as reading on every
/// edge.
fn exposed_reads(
    function: &MachineFunction,
    grain: Grain,
    written: &mut [LaneMask],
) -> Vec<(VReg, BlockId, LaneMask)> {
    let mut exposed = Vec::with_capacity(function.instr_count());
    let mut settled: Vec<(Option<BlockId>, LaneMask)> = vec![(None, LaneMask::NONE); function.vreg_count()];
    for block in function.blocks() {
        let here = Some(block.id());
        for instr in block.instrs().filter(|instr| !instr.is_debug()) {
            let mut settle = |reg: VReg, lanes: LaneMask| {
                let (owner, known) = settled[reg.index()];
                let known = if owner == here { known } else { LaneMask::NONE };
                settled[reg.index()] = (here, known | lanes);
                lanes & !known
            };
            for (_, operand) in instr.reg_operands().filter(|&(_, operand)| grain.reads(operand)) {
                let Some(reg) = operand.reg.virt() else { continue };
                let lanes = grain.lanes(function, reg, operand);
                let lanes = if instr.is_phi() { lanes } else { settle(reg, lanes) };
                if lanes.any() {
                    exposed.push((reg, block.id(), lanes));
                }
            }
            for def in instr.defs() {
                let Some(reg) = def.reg.virt() else { continue };
                settle(reg, grain.ended_by(function, def));
                written[reg.index()] |= grain.lanes(function, reg, def);
            }
        }
    }
    exposed
}
