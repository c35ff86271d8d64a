//! Cuts a block into scheduling regions.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::facts::generic;
use rllc_mir::{Block, BlockId, Instr, InstrId, MachineFunction};

/// The most instructions that are scheduled as one region.
pub(super) const LARGEST_REGION: usize = 4096;
/// A longer run is cut into pieces of this size, which makes the work linear in its length.
pub(super) const PIECE: usize = 128;

/// The instructions between two scheduling boundaries, which stay in place.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "SchedRegion")]
pub struct Region {
    pub block: BlockId,
    /// The instruction before the region, unless the region starts the block.
    pub above: Option<InstrId>,
    /// The instruction after the region, unless the region ends the block.
    pub boundary: Option<InstrId>,
    /// How many instructions it has, a bundle as one and debug instructions aside.
    pub size: usize,
    /// Whether it is cut from a run that is too long for one region.
    pub is_piece: bool,
}

impl Region {
    /// The instructions in their present order, debug ones too, a bundle as one.
    pub fn instrs(self, function: &MachineFunction) -> impl Iterator<Item = Instr<'_>> + Clone {
        let first = self
            .above
            .map_or(function.block(self.block).first(), |above| function.instr(above).next_bundle());
        std::iter::successors(first, |instr| instr.next_bundle())
            .take_while(move |it| Some(it.id()) != self.boundary)
    }
}

#[doc(alias = "isSchedBoundary")]
fn is_boundary(instr: Instr<'_>) -> bool {
    // Without a header, nothing sums up the registers of a bundle.
    let is_bare_bundle = instr.heads_bundle() && !instr.is_bundle();
    instr.is_call()
        || instr.is_phi()
        || instr.bundle().any(Instr::is_opaque)
        || instr.opcode() == generic::FAKE_USE
        || is_bare_bundle
        || instr.function().target().is_scheduling_boundary(instr)
}

/// Appends the regions of a block, from the last to the first.
pub fn find_regions(block: Block<'_>, edges: &MidBlockEdges, regions: &mut Vec<Region>) {
    let mut open = Region { block: block.id(), above: None, boundary: None, size: 0, is_piece: false };
    for instr in block.bundles().rev().filter(|instr| !instr.is_debug_or_probe()) {
        if is_boundary(instr) || edges.is_exit(instr) {
            close(block.function(), Region { above: Some(instr.id()), ..open }, regions);
            open = Region { boundary: Some(instr.id()), size: 0, ..open };
        } else {
            open.size += 1;
        }
    }
    close(block.function(), open, regions);
}

fn close(function: &MachineFunction, region: Region, regions: &mut Vec<Region>) {
    if region.size <= LARGEST_REGION {
        if region.size > 0 {
            regions.push(region);
        }
        return;
    }
    let instrs: Vec<InstrId> =
        region.instrs(function).filter(|it| !it.is_debug_or_probe()).map(Instr::id).collect();
    let mut boundary = region.boundary;
    for piece in instrs.rchunks(PIECE + 1) {
        let above = if piece.len() > PIECE { Some(piece[0]) } else { region.above };
        regions.push(Region { above, boundary, size: piece.len().min(PIECE), is_piece: true, ..region });
        boundary = above;
    }
}
