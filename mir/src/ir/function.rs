//! The machine function, and reading it.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use super::as_written::AsWritten;
use super::block::BlockData;
use super::instr::InstrData;
use super::names::Names;
use super::revision::Stamps;
use super::vregs::{UseLink, VRegData};
use super::{
    Block, Carried, Frame, Header, Instr, InstrAnnotations, MemOperand, NIL, Operand, Properties, RegMask,
};
use crate::analysis::DominatorTree;
use crate::facts::{TargetFacts, mask_has};
use crate::llvm_ir::{IrFunction, IrFunctionId, Module};
use crate::subtarget::Subtarget;
use crate::target::{FunctionInfo, PhysRegSet, Target};
use crate::text::dialect::keys::KeyPlan;
use crate::text::dialect::{REFERENCE, Release};
use crate::{BlockId, InstrId, Name, PhysReg, Source, Span, SubtargetSource};

/// One function of a MIR file, resolved against its target.
///
/// Ids of one function mean nothing in another, and a method given such an id may panic.
#[derive(Clone)]
#[doc(alias = "MachineRegisterInfo")]
pub struct MachineFunction {
    pub(super) name: String,
    pub(crate) span: Span,
    /// The text that it was read from, if that is not the one with the embedded IR.
    pub(crate) own_source: Option<Arc<Source>>,
    pub(super) subtarget: Arc<Subtarget>,
    pub(super) facts: &'static TargetFacts,
    pub(super) module: Arc<Module>,
    pub(super) ir: Option<IrFunctionId>,
    /// The function's keys, other than its registers and its frame.
    #[doc(hidden)]
    pub header: Header,
    /// The stack frame.
    #[doc(hidden)]
    pub frame: Frame,
    pub(crate) info: Option<Arc<dyn FunctionInfo>>,
    pub(super) carried: Option<Box<Carried>>,
    pub(super) reserved: OnceLock<PhysRegSet>,
    pub(super) dominators: OnceLock<Arc<DominatorTree>>,
    pub(super) stamps: Stamps,
    pub(super) as_written: AsWritten,
    pub(super) names: Names,
    pub(super) custom_masks: Vec<Box<[u32]>>,
    pub(super) blocks: Vec<BlockData>,
    pub(super) first_block: u32,
    pub(super) last_block: u32,
    pub(super) instrs: Vec<InstrData>,
    pub(super) operands: Vec<Operand>,
    /// Parallel to `operands`: the chains of each virtual register's definitions and uses.
    pub(super) links: Vec<UseLink>,
    pub(super) mem_operands: Vec<MemOperand>,
    pub(super) annotations: Vec<InstrAnnotations>,
    pub(super) vregs: Vec<VRegData>,
}

impl MachineFunction {
    /// A function with no blocks.
    #[doc(hidden)]
    pub fn new(name: String, subtarget: Arc<Subtarget>, module: Arc<Module>) -> Self {
        let ir = module.find_function(&name);
        Self::for_ir(name, ir, subtarget, &module)
    }

    /// A function with no blocks, for a function of the IR that may have no name to find it by.
    pub(crate) fn for_ir(
        name: String,
        ir: Option<IrFunctionId>,
        subtarget: Arc<Subtarget>,
        module: &Arc<Module>,
    ) -> Self {
        let module = module.with_layout(subtarget.data_layout()).clone();
        Self {
            ir,
            name,
            span: Span::default(),
            own_source: None,
            facts: subtarget.facts(),
            subtarget,
            module,
            header: Header { alignment: 1, ..Header::default() },
            frame: Frame::default(),
            info: None,
            carried: None,
            reserved: OnceLock::new(),
            dominators: OnceLock::new(),
            stamps: Stamps::default(),
            as_written: AsWritten::default(),
            names: Names::default(),
            custom_masks: Vec::new(),
            blocks: Vec::new(),
            first_block: NIL,
            last_block: NIL,
            instrs: Vec::new(),
            operands: Vec::new(),
            links: Vec::new(),
            mem_operands: Vec::new(),
            annotations: Vec::new(),
            vregs: Vec::new(),
        }
    }

    /// The function without blocks that llc starts with for a definition of the IR.
    #[doc(hidden)]
    pub fn of_definition(module: &Arc<Module>, ir: IrFunctionId, subtargets: &dyn SubtargetSource) -> Self {
        let ir = module.function(ir);
        let subtarget = subtargets.for_function(Some(ir));
        let mut function = Self::for_ir(ir.machine_name().into_owned(), Some(ir.id()), subtarget, module);
        function.span = ir.name_span();
        function.header.properties = Properties::TRACKS_REG_LIVENESS | Properties::IS_SSA;
        function.header.alignment = function.target().function_alignment(&function);
        function.frame.info.max_alignment = 1;
        let defaults = function.target().read_function_info(&function, None);
        debug_assert!(
            defaults.is_ok(),
            "only a key of `machineFunctionInfo` can be at fault, and there is none"
        );
        function.info = defaults.ok().flatten();
        if function.facts.other_llvm().is_some() {
            function.print_for(REFERENCE);
        }
        function
    }

    /// Makes the header print with the keys of a release, and those of the facts.
    pub(crate) fn print_for(&mut self, release: Release) {
        let mut keys = KeyPlan::for_release(release);
        keys.follow(self.facts);
        self.carried_mut().keys = Some(keys);
    }

    /// Makes room for a body of about `bytes` bytes of text.
    pub(crate) fn reserve_for_text(&mut self, bytes: usize) {
        self.blocks.reserve(bytes / 400);
        self.instrs.reserve(bytes / 40);
        self.as_written.instrs.reserve(bytes / 40);
        self.operands.reserve(bytes / 12);
        self.links.reserve(bytes / 12);
        self.mem_operands.reserve(bytes / 200);
        self.names.reserve(bytes / 200);
    }

    pub(crate) fn reserve_vregs(&mut self, count: usize) {
        self.vregs.reserve(count);
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that its spans count from.
    #[doc(hidden)]
    pub fn source(&self) -> &Source {
        self.own_source.as_ref().unwrap_or(self.module.source())
    }

    /// Where the input names the function.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The triple, CPU and features that the function is for.
    #[inline]
    pub fn subtarget(&self) -> &Subtarget {
        &self.subtarget
    }

    /// The target's hooks.
    #[inline]
    pub fn target(&self) -> &'static dyn Target {
        self.subtarget.target()
    }

    /// The target's tables.
    #[inline]
    #[doc(hidden)]
    pub fn facts(&self) -> &'static TargetFacts {
        self.facts
    }

    /// The embedded IR, which may be empty.
    #[inline]
    #[doc(hidden)]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The same, to keep while the function is edited.
    #[doc(hidden)]
    pub fn shared_module(&self) -> &Arc<Module> {
        &self.module
    }

    /// The function of the embedded IR that this one was compiled from.
    #[inline]
    #[doc(hidden)]
    pub fn ir(&self) -> Option<IrFunction<'_>> {
        Some(self.module.function(self.ir?))
    }

    /// Whether the IR function has an attribute, such as `optsize`.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.ir().is_some_and(|ir| ir.has_attribute(name))
    }

    /// Whether the IR function is marked `optsize` or `minsize`.
    pub fn optimizes_for_size(&self) -> bool {
        self.has_attribute("optsize") || self.has_attribute("minsize")
    }

    /// Another name for [`optimizes_for_size`](Self::optimizes_for_size).
    pub fn is_optimized_for_size(&self) -> bool {
        self.optimizes_for_size()
    }

    /// Whether the function has all of `properties`.
    #[inline]
    pub fn has(&self, properties: Properties) -> bool {
        self.header.properties.contains(properties)
    }

    /// Sets or clears properties. A pass that always does so declares it with `Pass::sets` or `Pass::clears`.
    pub fn set_properties(&mut self, properties: Properties, on: bool) {
        if self.header.properties & properties != if on { properties } else { Properties::empty() } {
            self.header.properties.set(properties, on);
            self.reserved.take();
        }
    }

    /// Whether every virtual register has one definition.
    #[inline]
    pub fn is_ssa(&self) -> bool {
        self.has(Properties::IS_SSA)
    }

    /// The target's `machineFunctionInfo`, if it is a `T`.
    #[doc(hidden)]
    pub fn info<T: FunctionInfo>(&self) -> Option<&T> {
        (self.info.as_deref()? as &dyn Any).downcast_ref()
    }

    /// Replaces the target's `machineFunctionInfo`.
    #[doc(hidden)]
    pub fn set_info(&mut self, info: Arc<dyn FunctionInfo>) {
        self.info = Some(info);
        self.reserved.take();
    }

    /// The physical registers that are never allocated here, and whose liveness is not tracked. They follow
    /// the properties, the frame and the target's info.
    #[inline]
    #[doc(hidden)]
    pub fn reserved(&self) -> &PhysRegSet {
        self.reserved.get_or_init(|| {
            let mut reserved = self.target().reserved_registers(self);
            reserved.extend(self.facts.added_reserved_regs());
            reserved
        })
    }

    /// Whether a register is never allocated here.
    #[inline]
    pub fn is_reserved(&self, reg: PhysReg) -> bool {
        self.reserved().contains(reg)
    }

    /// The id of a text, which is the same for equal texts.
    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        self.names.intern(text)
    }

    /// The text of a name.
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        self.names.get(name)
    }

    /// A mask of `words`, in which register N is bit N.
    #[doc(hidden)]
    pub fn custom_mask(&mut self, words: &[u32]) -> RegMask {
        // Equal masks should compare equal; the cap keeps a function of all-different masks linear.
        let known = self.custom_masks.iter().take(64).position(|mask| **mask == *words);
        RegMask::Custom(known.unwrap_or_else(|| {
            self.custom_masks.push(words.into());
            self.custom_masks.len() - 1
        }) as u32)
    }

    /// The bits of a mask, in which register N is bit N. Bits past the end are clear.
    #[inline]
    #[doc(hidden)]
    pub fn mask_words(&self, mask: RegMask) -> &[u32] {
        match mask {
            RegMask::Named(id) => self.facts.mask_words(id),
            RegMask::Custom(index) => self.custom_masks.get(index as usize).map_or(&[], |words| words),
            RegMask::Unnamed => &[],
        }
    }

    /// Whether a call with this mask may change `reg`.
    #[inline]
    pub fn mask_clobbers(&self, mask: RegMask, reg: PhysReg) -> bool {
        !mask_has(self.mask_words(mask), reg)
    }

    /// A block.
    #[inline]
    pub fn block(&self, id: BlockId) -> Block<'_> {
        Block { function: self, id, data: &self.blocks[id.index()] }
    }

    #[inline]
    pub(super) fn linked_block(&self, link: u32) -> Option<Block<'_>> {
        Some(Block { function: self, id: BlockId(link), data: self.blocks.get(link as usize)? })
    }

    /// The first block, unless there is none.
    #[inline]
    pub fn entry(&self) -> Option<Block<'_>> {
        self.linked_block(self.first_block)
    }

    /// The blocks, in the order of the text.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> + Clone {
        std::iter::successors(self.entry(), |block| block.next())
    }

    /// One more than the highest [`BlockId`].
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// An instruction.
    #[inline]
    pub fn instr(&self, id: InstrId) -> Instr<'_> {
        Instr { function: self, id, data: &self.instrs[id.index()] }
    }

    #[inline]
    pub(super) fn linked_instr(&self, link: u32) -> Option<Instr<'_>> {
        Some(Instr { function: self, id: InstrId(link), data: self.instrs.get(link as usize)? })
    }

    /// Every instruction, in the order of the text.
    pub fn instrs(&self) -> impl Iterator<Item = Instr<'_>> {
        self.blocks().flat_map(Block::instrs)
    }

    /// One more than the highest [`InstrId`].
    #[inline]
    pub fn instr_count(&self) -> usize {
        self.instrs.len()
    }
}

impl std::fmt::Debug for MachineFunction {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("MachineFunction").field("name", &self.name).finish_non_exhaustive()
    }
}
