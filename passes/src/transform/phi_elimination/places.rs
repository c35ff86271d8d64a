//! Where the copies of a PHI go.

use std::sync::Arc;

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{Block, BlockId, ExecChange, IdMap, Instr, InstrId, Place, VReg};

use crate::utils::block_heads::Heads;

/// Where a predecessor copies an input.
pub(super) enum InputPlace {
    Body(Place),
    /// A terminator defines the input, so the copy must be one too.
    AmongTerminators(Place),
    /// The input is defined by the exit that takes the edge.
    Nowhere,
}

pub(super) struct Places {
    edges: Arc<MidBlockEdges>,
    heads: Heads,
    before_terminators: IdMap<BlockId, Option<Place>>,
}

impl Places {
    pub fn new(edges: Arc<MidBlockEdges>) -> Self {
        Self { edges, heads: Heads::default(), before_terminators: IdMap::default() }
    }

    /// The first instruction after the PHIs, labels and prologue of a block.
    pub fn after_head(&mut self, block: Block<'_>) -> Option<InstrId> {
        self.heads.first_after(block).map(Instr::id)
    }

    /// The last place in `from` that is on the way to `to`, and where `value` has been computed.
    pub fn for_input(&mut self, from: Block<'_>, to: Block<'_>, value: Option<VReg>) -> InputPlace {
        let function = from.function();
        let def = value.and_then(|reg| function.def_of(reg)).filter(|def| def.block_id() == from.id());
        let def = def.map(head_of_bundle);
        let exits = if to.is_mid_block_edge_target() { self.edges.exits(from.id()) } else { &[] };
        let passed =
            exits.partition_point(|&exit| def.is_some_and(|def| !def.comes_before(function.instr(exit))));
        if let Some(&exit) = exits.get(passed) {
            return InputPlace::Body(Place::Before(exit));
        }
        match def {
            Some(def) if self.edges.destinations(def).any(|reached| reached.id() == to.id()) => {
                InputPlace::Nowhere
            }
            Some(def) if def.is_terminator() => InputPlace::AmongTerminators(from.before(def.next_bundle())),
            _ => InputPlace::Body(
                *self.before_terminators[from.id()]
                    .get_or_insert_with(|| from.before(from.first_terminator())),
            ),
        }
    }
}

fn head_of_bundle(instr: Instr<'_>) -> Instr<'_> {
    if instr.is_inside_bundle() { instr.prev_bundle().unwrap_or(instr) } else { instr }
}

/// Where a PHI's block copies `incoming` to `result`, once the PHI is erased. That is after the head, unless
/// the prologue reads the result.
pub(super) fn for_result(
    block: Block<'_>,
    after_head: Option<Instr<'_>>,
    result: VReg,
    incoming: VReg,
) -> Place {
    let function = block.function();
    let readers = function.uses_of(result).map(|used| used.instr);
    let first_reader = readers
        .filter(|reader| reader.block_id() == block.id() && !reader.is_phi())
        .min_by_key(|reader| reader.order())
        .map(head_of_bundle);
    let Some(reader) = first_reader else { return block.before(after_head) };
    let is_in_head = after_head.is_none_or(|first| reader.comes_before(first));
    // LLC-QUIRK: with nothing left of the head, AMDGPU searches the whole block for the first reader.
    let is_delayed = || {
        function.target().delays_last_phi_copy()
            && block.first() == after_head
            && can_wait_for(reader, incoming)
    };
    block.before(if is_in_head || is_delayed() { Some(reader) } else { after_head })
}

/// Whether a copy of `incoming` does the same just before `reader` as at the top of its block.
fn can_wait_for(reader: Instr<'_>, incoming: VReg) -> bool {
    let target = reader.function().target();
    std::iter::successors(reader.prev(), |instr| instr.prev()).all(|above| {
        !above.is_terminator()
            && !above.is_opaque()
            && !above.modifies_reg(incoming)
            && matches!(target.exec_change(above), None | Some(ExecChange::Reconverges))
    })
}
