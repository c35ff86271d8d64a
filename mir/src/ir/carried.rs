//! What a function of another LLVM brings along: its own spellings, and names that rllc does not know.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Instr, MachineFunction};
use crate::facts::OpcodeFlags;
use crate::text::dialect::keys::KeyPlan;
use crate::{BlockId, InstrId, Name, Opcode, Span};

/// The flags that stay true of a known opcode when its instruction becomes opaque.
const CONTROL_FLOW: OpcodeFlags = OpcodeFlags::TERMINATOR
    .union(OpcodeFlags::BRANCH)
    .union(OpcodeFlags::INDIRECT_BRANCH)
    .union(OpcodeFlags::BARRIER)
    .union(OpcodeFlags::RETURN)
    .union(OpcodeFlags::CALL);

const ANY_EFFECT: OpcodeFlags = OpcodeFlags::VARIADIC
    .union(OpcodeFlags::MAY_LOAD)
    .union(OpcodeFlags::MAY_STORE)
    .union(OpcodeFlags::UNMODELED_SIDE_EFFECTS)
    .union(OpcodeFlags::MAY_RAISE_FP_EXCEPTION)
    .union(OpcodeFlags::CONVERGENT)
    .union(OpcodeFlags::NOT_DUPLICABLE);

/// What only the printer needs of an opaque instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Opaque {
    pub name: Name,
    /// The opcode of that name, if the facts have one.
    pub known: Option<Opcode>,
    /// How many operands stand before the opcode. Some may be text.
    pub defs: usize,
    /// The text of all its memory operands.
    pub accesses: Option<Name>,
}

/// An operand of the input: where its instruction starts, and its position. A copy of an instruction
/// keeps the span, and so the spellings.
pub(crate) type WrittenOperand = (u32, usize);

/// A function of the reference has none of this, and pays nothing for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Carried {
    pub keys: Option<KeyPlan>,
    /// The text of immediates that are not spelled as the reference would, for as long as they keep their value.
    pub immediates: FxHashMap<(WrittenOperand, i64), Name>,
    pub operand_comments: FxHashMap<WrittenOperand, Name>,
    /// The text of float literals, by their text in the reference.
    pub floats: FxHashMap<Name, Name>,
    pub opcode_names: FxHashMap<Opcode, &'static str>,
    pub has_short_subreg_to_reg: bool,
    pub quotes_block_names: bool,
    /// Whether `elementwise-atomic` stands before `load` or `store`, and not after.
    pub leads_with_elementwise: bool,
    /// The names of the physical registers whose ids follow the target's own.
    pub registers: Vec<Name>,
    /// The live-ins and the like are read in many places, so they find a name's id here.
    pub register_ids: FxHashMap<Name, u16>,
    /// The opaque instructions of each block, in order.
    opaque: FxHashMap<BlockId, Vec<InstrId>>,
    /// The first opaque instruction of two blocks, so that one of them is outside any given block.
    opaque_samples: Vec<InstrId>,
    /// The blocks that end in an unknown opcode and list no successors.
    pub guessed_successors: FxHashSet<BlockId>,
    /// Where the function shows that its liveness or its control flow is unknown, and how.
    pub obscurity: Option<(Span, &'static str)>,
}

impl MachineFunction {
    #[inline]
    pub(crate) fn carried(&self) -> Option<&Carried> {
        self.carried.as_deref()
    }

    pub(crate) fn carried_mut(&mut self) -> &mut Carried {
        self.carried.get_or_insert_default()
    }

    /// The opcode of every opaque instruction. The facts have no entry for it, so no table or hook knows it.
    pub(crate) fn opaque_opcode(&self) -> Opcode {
        Opcode(self.facts().opcode_count() as u32)
    }

    /// Makes an instruction opaque. `accesses` is the text of its memory operands, which it loses.
    pub(crate) fn make_opaque(&mut self, id: InstrId, name: &str, defs: usize, accesses: &str) {
        let instr = self.instr(id);
        let (opcode, block, kept) =
            (self.opaque_opcode(), instr.block_id(), instr.opcode_flags() & CONTROL_FLOW);
        let known = Some(instr.opcode()).filter(|&known| known != opcode);
        let mut annotations = instr.annotations().copied().unwrap_or_default();
        let accesses = (!accesses.is_empty()).then(|| self.intern(accesses));
        annotations.opaque = Some(Opaque { name: self.intern(name), known, defs, accesses });
        self.set_annotations(id, annotations);
        let data = &mut self.instrs[id.index()];
        (data.opcode, data.opcode_flags, data.mem_count) = (opcode, kept | ANY_EFFECT, 0);
        self.carried_mut().opaque.entry(block).or_default().push(id);
    }

    /// Takes an opaque instruction for a branch.
    pub(crate) fn make_terminator(&mut self, id: InstrId) {
        self.instrs[id.index()].opcode_flags |= OpcodeFlags::TERMINATOR | OpcodeFlags::BRANCH;
    }

    /// Prepares the queries below, once all instructions are read. Their ids then rise along each block.
    pub(crate) fn index_opaque_instrs(&mut self) {
        let Some(carried) = &mut self.carried else { return };
        for ids in carried.opaque.values_mut() {
            ids.sort_unstable();
        }
        carried.opaque_samples = carried.opaque.values().map(|ids| ids[0]).collect();
        carried.opaque_samples.sort_unstable();
        carried.opaque_samples.truncate(2);
    }

    fn opaque_in(&self, block: BlockId) -> &[InstrId] {
        self.carried().and_then(|carried| carried.opaque.get(&block)).map_or(&[], Vec::as_slice)
    }

    /// The first [opaque](Instr::is_opaque) instruction that was read, if there is one.
    pub fn first_opaque(&self) -> Option<Instr<'_>> {
        Some(self.instr(*self.carried()?.opaque_samples.first()?))
    }

    /// Whether the function is from a release of LLVM before 22, as its file or its facts show.
    #[inline]
    #[doc(hidden)]
    pub fn is_of_older_release(&self) -> bool {
        self.carried().and_then(|carried| carried.keys.as_ref()).is_some_and(KeyPlan::is_older)
    }

    /// Whether the function is from LLVM 22, so that an [`Opcode`] is the number that its llc has for it.
    #[doc(hidden)]
    pub fn is_of_reference_release(&self) -> bool {
        self.facts().other_llvm().is_none() && self.carried().is_none_or(|carried| carried.keys.is_none())
    }

    /// Why the function's liveness or control flow is unknown, if it is, and where that shows. No analysis of
    /// such a function can be trusted.
    #[doc(hidden)]
    pub fn obscurity(&self) -> Option<(Span, &'static str)> {
        self.carried()?.obscurity
    }
}

impl<'f> Instr<'f> {
    #[inline]
    pub(crate) fn opaque(self) -> Option<&'f Opaque> {
        self.annotations()?.opaque.as_ref()
    }

    /// Whether rllc does not know the opcode or an operand. Such an instruction may have any effect, and
    /// nothing may move across it. Its operands are taken to show every register that it reads or writes.
    #[inline]
    pub fn is_opaque(self) -> bool {
        self.opaque().is_some()
    }

    /// The opcode's name as the input spells it, which [`name`](Self::name) cannot give for an opaque instruction.
    #[doc(hidden)]
    pub fn written_name(self) -> &'f str {
        let renamed = || self.function.carried()?.opcode_names.get(&self.opcode()).copied();
        match self.opaque() {
            Some(opaque) => self.function.text(opaque.name),
            None => renamed().unwrap_or(self.name()),
        }
    }

    /// The nearest opaque instruction below this one in its block.
    fn opaque_below(self) -> Option<InstrId> {
        let ids = self.function.opaque_in(self.block_id());
        ids.get(ids.partition_point(|&id| !self.comes_before(self.function.instr(id)))).copied()
    }

    /// An opaque instruction that may run between this one and the top of a block that it leads to.
    #[inline]
    #[doc(hidden)]
    pub fn opaque_before_block(self, to: BlockId) -> Option<InstrId> {
        let (function, carried) = (self.function, self.function.carried()?);
        let is_next = function.block(to).predecessors() == [self.block_id()];
        let is_elsewhere = |&id: &InstrId| !is_next && function.instr(id).block_id() != self.block_id();
        self.opaque_below().or_else(|| carried.opaque_samples.iter().copied().find(is_elsewhere))
    }

    /// An opaque instruction that may run between this one and a later one.
    #[inline]
    #[doc(hidden)]
    pub fn opaque_before(self, later: Self) -> Option<InstrId> {
        self.function.carried()?;
        let is_above = |&id: &InstrId| self.function.instr(id).comes_before(later);
        if self.comes_before(later) {
            return self.opaque_below().filter(is_above);
        }
        let first_there = self.function.opaque_in(later.block_id()).first().copied();
        self.opaque_before_block(later.block_id()).or(first_there.filter(is_above))
    }
}
