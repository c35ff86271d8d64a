//! Which runs of instructions to simulate.

use rllc_mir::analysis::Cycles;
use rllc_mir::{Block, BlockId, Diagnostic, Instr, MachineFunction};

use super::inline_markers;
use crate::input::as_written::block_number;

/// The part of each function that was asked for. Blocks are known by the numbers in their labels.
#[derive(Clone, Copy)]
pub(super) enum Selection {
    EachBlock,
    /// What the markers in inline assembly enclose.
    Marked,
    Block(u32),
    /// Each loop that has no other inside it.
    InnerLoops,
    /// The innermost loop around a block.
    Loop(u32),
}

pub(super) struct Region<'f> {
    pub name: String,
    pub instrs: Vec<Instr<'f>>,
    /// If it is a loop.
    pub header: Option<BlockId>,
}

/// The regions of a function that have any code. A loop runs all its blocks, in the order of the text.
pub(super) fn select<'f>(
    function: &'f MachineFunction,
    selection: Selection,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Region<'f>> {
    let region = |label: String, blocks: &[Block<'_>]| {
        let instrs = blocks.iter().flat_map(|block| function.block(block.id()).instrs());
        let instrs = instrs.filter(|&instr| !inline_markers::is_marker(instr)).collect();
        Region { name: format!("{}:{label}", function.name()), instrs, header: None }
    };
    let of_block = |block: Block<'_>| region(format!("bb.{}", block_number(block)), &[block]);
    let mut regions: Vec<Region<'_>> = match selection {
        Selection::EachBlock => function.blocks().map(of_block).collect(),
        Selection::Marked => inline_markers::regions(function, warnings),
        Selection::Block(number) => {
            function.blocks().filter(|&block| block_number(block) == number).map(of_block).collect()
        }
        Selection::InnerLoops | Selection::Loop(_) => {
            let loops = loops(function, selection).into_iter();
            let of_loop = |((number, header), blocks): (_, Vec<_>)| Region {
                header: Some(header),
                ..region(format!("loop bb.{number}"), &blocks)
            };
            loops.map(of_loop).collect()
        }
    };
    regions.retain(|region| region.instrs.iter().any(|instr| !instr.is_meta()));
    regions
}

/// Each selected loop's header with its number, and its blocks.
fn loops(function: &MachineFunction, selection: Selection) -> Vec<((u32, BlockId), Vec<Block<'_>>)> {
    let cycles = Cycles::new(function);
    let header = |cycle| (block_number(function.block(cycles.header(cycle))), cycles.header(cycle));
    if let Selection::Loop(number) = selection {
        let named = function.blocks().find(|&block| block_number(block) == number);
        let around = named.and_then(|block| cycles.cycle_of(block.id())).into_iter();
        let blocks = |cycle| function.blocks().filter(|block| cycles.contains(cycle, block.id())).collect();
        return around.map(|cycle| (header(cycle), blocks(cycle))).collect();
    }
    let mut by_header = std::collections::BTreeMap::<_, Vec<Block<'_>>>::new();
    for block in function.blocks() {
        if let Some(cycle) = cycles.cycle_of(block.id()) {
            by_header.entry(header(cycle)).or_default().push(block);
        }
    }
    for outer in cycles.iter().filter_map(|cycle| cycles.parent(cycle)) {
        by_header.remove(&header(outer));
    }
    by_header.into_iter().collect()
}
