//! Reading a basic block.

use smallvec::SmallVec;

use super::{Instr, MachineFunction, NIL, Place, Probability};
use crate::{BlockId, LaneMask, Name, PhysReg, Span};

/// A physical register that holds a value on entry to a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveIn {
    /// The register.
    pub reg: PhysReg,
    /// The lanes of it that are live.
    pub lanes: LaneMask,
}

/// A block of the embedded IR, by its name or slot number as written after `%ir-block.`.
pub type IrBlockRef = Name;

/// A block's attributes, which MIR writes in brackets after its label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct BlockAttributes {
    /// The block of the embedded IR that this one comes from.
    pub ir_block: Option<IrBlockRef>,
    pub machine_address_taken: bool,
    pub ir_address_taken: Option<IrBlockRef>,
    pub landing_pad: bool,
    pub inline_asm_br_target: bool,
    pub eh_funclet_entry: bool,
    pub eh_scope_entry: bool,
    pub align_log2: u8,
    /// The word after `bbsections`.
    pub section: Option<Name>,
    /// `bb_id`, and the number of the clone.
    pub id: Option<(u32, u32)>,
    /// The size of the call frame that is being set up on entry.
    pub call_frame_size: u32,
    /// The attributes that rllc gives no meaning, as written.
    pub(crate) carried: Option<Name>,
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    pub first: u32,
    pub last: u32,
    pub prev: u32,
    pub next: u32,
    pub successors: SmallVec<[BlockId; 4]>,
    pub probabilities: SmallVec<[Probability; 4]>,
    pub predecessors: SmallVec<[BlockId; 4]>,
    pub live_ins: Vec<LiveIn>,
    pub attributes: BlockAttributes,
    pub span: Span,
}

impl BlockData {
    pub fn new(span: Span) -> Self {
        Self {
            first: NIL,
            last: NIL,
            prev: NIL,
            next: NIL,
            successors: SmallVec::new(),
            probabilities: SmallVec::new(),
            predecessors: SmallVec::new(),
            live_ins: Vec::new(),
            attributes: BlockAttributes::default(),
            span,
        }
    }
}

/// A view of one block.
#[derive(Clone, Copy)]
#[doc(alias = "MachineBasicBlock")]
pub struct Block<'f> {
    pub(super) function: &'f MachineFunction,
    pub(super) id: BlockId,
    pub(super) data: &'f BlockData,
}

impl<'f> Block<'f> {
    /// The block's id, which is its number.
    #[inline]
    pub fn id(self) -> BlockId {
        self.id
    }

    /// The function that holds it.
    #[inline]
    pub fn function(self) -> &'f MachineFunction {
        self.function
    }

    /// Its label in the input. A block that a pass made has the span of a neighbour.
    pub fn span(self) -> Span {
        self.data.span
    }

    /// The attributes after its label.
    #[inline]
    pub fn attributes(self) -> &'f BlockAttributes {
        &self.data.attributes
    }

    /// The block that follows in the text.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.function.linked_block(self.data.next)
    }

    /// The block that precedes in the text.
    #[inline]
    pub fn prev(self) -> Option<Self> {
        self.function.linked_block(self.data.prev)
    }

    /// The blocks that control may reach from here, in order.
    #[inline]
    pub fn successors(self) -> &'f [BlockId] {
        &self.data.successors
    }

    /// The probability of each of the [successors](Self::successors).
    #[inline]
    pub fn probabilities(self) -> &'f [Probability] {
        &self.data.probabilities
    }

    /// The probability of the edge to `successor`, if there is one.
    pub fn probability_to(self, successor: BlockId) -> Option<Probability> {
        Some(self.probabilities()[self.successors().iter().position(|&block| block == successor)?])
    }

    /// The blocks that control may come from.
    #[inline]
    pub fn predecessors(self) -> &'f [BlockId] {
        &self.data.predecessors
    }

    /// The physical registers that are live on entry.
    #[inline]
    pub fn live_ins(self) -> &'f [LiveIn] {
        &self.data.live_ins
    }

    /// Whether exactly this register is listed as live on entry.
    pub fn is_live_in(self, reg: PhysReg) -> bool {
        self.live_ins().iter().any(|live| live.reg == reg && live.lanes.any())
    }

    /// Whether a register that overlaps `reg` is listed as live on entry, whatever its lanes.
    #[doc(hidden)]
    pub fn has_live_in_overlapping(self, reg: PhysReg) -> bool {
        self.live_ins().iter().any(|live| self.function.facts().regs_overlap(live.reg, reg))
    }

    /// The first instruction.
    #[inline]
    pub fn first(self) -> Option<Instr<'f>> {
        self.function.linked_instr(self.data.first)
    }

    /// The last instruction, which may be inside a bundle.
    #[inline]
    pub fn last(self) -> Option<Instr<'f>> {
        self.function.linked_instr(self.data.last)
    }

    /// Every instruction, those inside bundles too.
    #[inline]
    pub fn instrs(self) -> impl DoubleEndedIterator<Item = Instr<'f>> + Clone {
        Instrs { function: self.function, front: self.data.first, back: self.data.last }
    }

    /// The instructions that are not inside a bundle; a bundle's first stands for it.
    #[inline]
    pub fn bundles(self) -> impl DoubleEndedIterator<Item = Instr<'f>> + Clone {
        self.instrs().filter(|instr| !instr.is_inside_bundle())
    }

    /// The PHIs at the top.
    pub fn phis(self) -> impl Iterator<Item = Instr<'f>> + Clone {
        self.instrs().take_while(|instr| instr.is_phi())
    }

    /// The first of the terminators at the end, among which debug instructions may stand.
    #[doc(alias = "getFirstTerminator")]
    pub fn first_terminator(self) -> Option<Instr<'f>> {
        let (mut first, mut above) = (None, self.last());
        while let Some(instr) = above {
            if !instr.is_inside_bundle() {
                if instr.is_terminator() {
                    first = Some(instr);
                } else if !instr.is_debug() {
                    break;
                }
            }
            above = instr.prev();
        }
        first
    }

    /// The first terminator and everything after it, a bundle as one.
    pub fn terminators(self) -> impl Iterator<Item = Instr<'f>> + Clone {
        std::iter::successors(self.first_terminator(), |instr| instr.next_bundle())
    }

    /// The last instruction or bundle that is not for debugging.
    pub fn last_non_debug(self) -> Option<Instr<'f>> {
        self.bundles().rev().find(|instr| !instr.is_debug_or_probe())
    }

    /// The place before `instr`, or the block's end if there is none.
    #[inline]
    pub fn before(self, instr: Option<Instr<'_>>) -> Place {
        instr.map_or(Place::End(self.id), |instr| Place::Before(instr.id()))
    }

    /// Whether this is an EH pad or an indirect target of an `asm goto`, which control enters from the middle
    /// of a predecessor.
    #[inline]
    #[doc(alias("isEHPad", "isInlineAsmBrIndirectTarget"))]
    pub fn is_mid_block_edge_target(self) -> bool {
        self.attributes().landing_pad || self.attributes().inline_asm_br_target
    }

    /// Whether the block ends in a return.
    pub fn is_return_block(self) -> bool {
        self.bundles().next_back().is_some_and(Instr::is_return)
    }

    /// The successors that the instructions imply: the blocks that they name, then the next block
    /// unless a barrier ends this one.
    #[doc(hidden)]
    pub fn implied_successors(self) -> Vec<BlockId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let named = self
            .bundles()
            .filter(|instr| !instr.is_phi())
            .flat_map(Instr::operands)
            .filter_map(|op| op.block());
        let falls_through = !self.last_non_debug().is_some_and(Instr::is_barrier);
        named
            .chain(self.next().filter(|_| falls_through).map(Self::id))
            .filter(|&block| seen.insert(block))
            .collect()
    }
}

impl std::fmt::Debug for Block<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "bb.{}", self.id.0)
    }
}

#[derive(Clone)]
struct Instrs<'f> {
    function: &'f MachineFunction,
    front: u32,
    back: u32,
}

impl<'f> Iterator for Instrs<'f> {
    type Item = Instr<'f>;

    #[inline]
    fn next(&mut self) -> Option<Instr<'f>> {
        let instr = self.function.linked_instr(self.front)?;
        (self.front, self.back) =
            if self.front == self.back { (NIL, NIL) } else { (instr.data.next, self.back) };
        Some(instr)
    }
}

impl DoubleEndedIterator for Instrs<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let instr = self.function.linked_instr(self.back)?;
        (self.front, self.back) =
            if self.front == self.back { (NIL, NIL) } else { (self.front, instr.data.prev) };
        Some(instr)
    }
}
