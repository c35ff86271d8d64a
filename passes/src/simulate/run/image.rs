//! The address space: where code, globals and constants lie, and what they hold when a run starts.
//!
//! Everything is below 2³¹, so that it suits every pointer size and code model. The addresses of globals and
//! functions depend only on the IR, and so are the same before and after a pass.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use rllc_mir::llvm_ir::{ConstantBytes, ConstantSymbol, Module, Tokens, stated_alignment};
use rllc_mir::text::spelling::unquoted;
use rllc_mir::{BlockId, Instr, IrGlobalId, JumpTableKind, MachineFunction, SymbolKind, SymbolOperand};
use rllc_targets::semantics::Term;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::memory::{PAGE_BYTES, Page, rights};

const FUNCTIONS: u64 = 0x0001_0000;
const FUNCTION_BYTES: u64 = 64;
/// The functions that the IR does not mention.
const EXTERNALS: u64 = 0x0200_0000;
/// The addresses of blocks, and those that calls return to.
const LABELS: u64 = 0x0300_0000;
pub(super) const THREAD_POINTER: u64 = 0x0800_0000;
/// Constant pools, jump tables and the GOT.
const POOLS: u64 = 0x0900_0000;
const GLOBALS: u64 = 0x2000_0000;
pub(super) const BUFFERS: u64 = 0x5000_0000;
/// The stack objects of frames that are not laid out yet.
pub(super) const LOCALS: u64 = 0x6000_0000;
pub(super) const STACK: Range<u64> = 0x7000_0000..0x7fff_1000;
/// The stack pointer before the first call. The arguments on the stack are above it.
pub(super) const FIRST_STACK_POINTER: u64 = 0x7fff_0000;
/// From here up no address is ours, and the environment may supply memory.
pub const OPEN_MEMORY: u64 = 0x8000_0000;

/// The bytes around the thread pointer that belong to the system. The stack protector's value is among them.
pub(super) const THREAD_BLOCK: Range<u64> = THREAD_POINTER - 0x8000..THREAD_POINTER + PAGE_BYTES;
/// Where two versions of a function may have the same thing at different addresses. Only very large functions
/// and frames reach beyond these.
pub(super) const UNSTABLE: [Range<u64>; 4] = [
    LABELS + 4..LABELS + REACH,
    POOLS..POOLS + REACH,
    LOCALS + 1..LOCALS + REACH,
    STACK.end - REACH..STACK.end,
];
const REACH: u64 = 1 << 24;

/// Where the objects of a file and of its frames lie.
pub(super) const OBJECTS: Range<u64> = POOLS..STACK.end;

/// An alias of an alias is followed only so far.
const MAX_ALIASES: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ObjectKind {
    Global(IrGlobalId),
    /// Of a function, by position.
    Constant(usize, u32),
    JumpTable(usize, u32),
    GotEntry(u64),
}

/// An object starts on a page of its own, and an empty page follows it.
pub(super) struct Object {
    pub kind: ObjectKind,
    pub size: u64,
    /// The size up to the next multiple of the alignment, to which llc may widen a load.
    readable: u64,
    pub is_constant: bool,
    /// Once they have been asked for: the bytes, or none if the file does not give them in a form that we read.
    contents: Option<Option<ConstantBytes>>,
}

pub(super) struct Image<'f> {
    functions: Vec<&'f MachineFunction>,
    pub module: &'f Module,
    /// Whether the environment supplies the contents of the variables that are not constant.
    has_open_globals: bool,
    limit: u64,
    variables: Vec<Option<u64>>,
    /// The name at each address of a function.
    names: FxHashMap<u64, String>,
    definitions: FxHashMap<u64, usize>,
    objects: BTreeMap<u64, Object>,
    pooled: FxHashMap<ObjectKind, u64>,
    pool_end: u64,
    /// Each function's first label.
    labels: Vec<u64>,
}

impl<'f> Image<'f> {
    pub fn new(
        functions: &[&'f MachineFunction],
        module: &'f Module,
        has_open_globals: bool,
        limit: u64,
    ) -> Self {
        let (variables, names, definitions, objects, pooled, labels) = Default::default();
        let mut image = Self {
            functions: functions.to_vec(),
            module,
            has_open_globals,
            limit,
            variables,
            names,
            definitions,
            objects,
            pooled,
            pool_end: POOLS,
            labels,
        };
        let (mut thread_end, mut global_end) = (THREAD_POINTER + PAGE_BYTES, GLOBALS);
        for global in module.globals() {
            let address = match module.global_function(global) {
                Some(function) => {
                    let address =
                        Some(FUNCTIONS + FUNCTION_BYTES * global.index() as u64).filter(|&at| at < EXTERNALS);
                    image.names.extend(address.map(|at| (at, module.function(function).name().into_owned())));
                    address
                }
                None => image.place_variable(global, &mut thread_end, &mut global_end),
            };
            image.variables.push(address);
        }
        let mut label = LABELS;
        for (index, function) in functions.iter().enumerate() {
            let name = function.ir().map_or(function.name().into(), |ir| ir.name());
            let in_ir =
                if function.name().is_empty() { module.global(&name) } else { image.global_named(&name) };
            let address = in_ir
                .and_then(|global| image.variables[global.index()])
                .unwrap_or_else(|| image.external(&name));
            image.definitions.insert(address, index);
            image.labels.push(label);
            label += 4 * (function.block_count() + function.instr_count()) as u64;
        }
        image
    }

    fn global_named(&self, name: &str) -> Option<IrGlobalId> {
        self.module.global(&format!("\"{}\"", name.replace('\\', "\\\\")))
    }

    fn place_variable(
        &mut self,
        global: IrGlobalId,
        thread_end: &mut u64,
        global_end: &mut u64,
    ) -> Option<u64> {
        let mut text =
            self.module.global_text(global).filter(|text| matches!(text.keyword, "global" | "constant"))?;
        let is_thread_local = Tokens::new(text.prefix).any(|word| word == "thread_local");
        let (end, limit) = if is_thread_local { (thread_end, POOLS) } else { (global_end, BUFFERS) };
        let rest = text.rest.rest();
        let layout = self.module.type_layout(rest);
        let alignment = stated_alignment(rest).max(layout.map_or(1, |layout| layout.abi_alignment));
        let size = layout.map_or(0, |layout| layout.size);
        self.place(ObjectKind::Global(global), size, alignment, text.keyword == "constant", end, limit)
    }

    fn place(
        &mut self,
        kind: ObjectKind,
        size: u64,
        alignment: u64,
        is_constant: bool,
        end: &mut u64,
        limit: u64,
    ) -> Option<u64> {
        let start = end.checked_next_multiple_of(alignment.max(PAGE_BYTES))?;
        let readable = size.checked_next_multiple_of(alignment.clamp(1, 64))?;
        *end = start.checked_add(readable)?.checked_add(PAGE_BYTES).filter(|&end| end <= limit)?;
        self.objects.insert(start, Object { kind, size, readable, is_constant, contents: None });
        Some(start)
    }

    fn pool(&mut self, kind: ObjectKind, size: u64, alignment: u64) -> Option<u64> {
        if let Some(&address) = self.pooled.get(&kind) {
            return Some(address);
        }
        let mut end = self.pool_end;
        let address = self.place(kind, size, alignment, true, &mut end, GLOBALS)?;
        self.pool_end = end;
        self.pooled.insert(kind, address);
        Some(address)
    }

    /// The address of a function that the IR lacks. It follows from the name, not from the order of the calls.
    fn external(&mut self, name: &str) -> u64 {
        let mut address = EXTERNALS + FxBuildHasher.hash_one(name) % (1 << 16) * FUNCTION_BYTES;
        while self.names.entry(address).or_insert_with(|| name.to_owned()) != name {
            address += FUNCTION_BYTES;
        }
        address
    }

    /// The address of `@name` or `&name`, as written after the sigil.
    pub fn symbol(&mut self, written: &str) -> Option<u64> {
        self.symbol_within(written, MAX_ALIASES)
    }

    fn symbol_within(&mut self, written: &str, aliases: u32) -> Option<u64> {
        // The file's thread-local variables are all that there are, so its block starts at the thread pointer.
        if written == "_TLS_MODULE_BASE_" {
            return Some(THREAD_POINTER);
        }
        let module = self.module;
        let Some(global) = module.global(written) else { return Some(self.external(&unquoted(written))) };
        self.variables[global.index()].or_else(|| {
            let aliases = aliases.checked_sub(1)?;
            // An expression may name several aliases, so the answer is kept.
            let address = module.aliasee(global, &mut |symbol| match symbol {
                ConstantSymbol::Global(name) => self.symbol_within(name, aliases),
                ConstantSymbol::Block { .. } => None,
            });
            self.variables[global.index()] = address;
            address
        })
    }

    fn constant_symbol(&mut self, symbol: ConstantSymbol<'_>) -> Option<u64> {
        let (function, block) = match symbol {
            ConstantSymbol::Global(name) => return self.symbol(name),
            ConstantSymbol::Block { function, block } => (self.symbol(function)?, block),
        };
        let index = self.definition_at(function)?;
        let (function, ir) = (self.functions[index], self.functions[index].ir()?);
        let is_meant = |taken| ir.block(function.text(taken)) == ir.block(block);
        let block =
            function.blocks().find(|block| block.attributes().ir_address_taken.is_some_and(is_meant))?;
        Some(self.block_address(index, block.id()))
    }

    /// The value of a leaf that is an address, in the function at a position.
    pub fn address_of(&mut self, index: usize, leaf: Term) -> Result<u64, String> {
        let symbol = match leaf {
            Term::Symbol(symbol) => symbol,
            Term::Block(block) => return Ok(self.block_address(index, block)),
            _ => return Ok(THREAD_POINTER),
        };
        let address = self.base_of(index, symbol).ok_or("a symbol has no address here")?;
        Ok(address.wrapping_add_signed(symbol.offset))
    }

    fn base_of(&mut self, index: usize, symbol: SymbolOperand) -> Option<u64> {
        let function = self.functions[index];
        let text = symbol.name().map_or("", |name| function.text(name));
        match symbol.kind {
            SymbolKind::Global | SymbolKind::External => self.symbol(text),
            SymbolKind::BlockAddress => {
                let (function, block) = text.strip_prefix('@')?.rsplit_once(", %ir-block.")?;
                self.constant_symbol(ConstantSymbol::Block { function, block })
            }
            SymbolKind::ConstantPool => {
                let constant = function
                    .header
                    .constants
                    .get(symbol.id as usize)
                    .filter(|constant| !constant.target_specific)?;
                let size = self.module.type_layout(function.text(constant.value))?.size;
                self.pool(ObjectKind::Constant(index, symbol.id), size, constant.alignment)
            }
            SymbolKind::JumpTable => {
                let tables = &function.header.jump_tables;
                let bytes = u64::from(tables.kind.entry_bits(self.pointer_bits()) / 8);
                self.pool(
                    ObjectKind::JumpTable(index, symbol.id),
                    tables.tables.get(symbol.id as usize)?.len() as u64 * bytes,
                    bytes,
                )
            }
            _ => None,
        }
    }

    fn pointer_bits(&self) -> u32 {
        self.functions[0].subtarget().triple().pointer_bits()
    }

    pub fn got_entry(&mut self, target: u64) -> Option<u64> {
        self.pool(ObjectKind::GotEntry(target), u64::from(self.pointer_bits() / 8), 1)
    }

    pub fn block_address(&self, index: usize, block: BlockId) -> u64 {
        self.labels[index] + 4 * u64::from(block.0)
    }

    /// The block of a function that an address would be.
    pub fn block_at(&self, index: usize, address: u64) -> Option<BlockId> {
        let offset = address.checked_sub(self.labels[index]).filter(|offset| offset % 4 == 0)?;
        u32::try_from(offset / 4).ok().map(BlockId)
    }

    pub fn return_address(&self, index: usize, call: Instr<'_>) -> u64 {
        self.labels[index] + 4 * (call.function().block_count() + call.id().index()) as u64
    }

    pub fn definition_at(&self, address: u64) -> Option<usize> {
        self.definitions.get(&address).copied()
    }

    /// Whether an address is that of a symbol which the IR does not mention.
    pub fn is_external(&self, address: u64) -> bool {
        (EXTERNALS..LABELS).contains(&address)
    }

    pub fn function_name(&self, address: u64) -> Option<&str> {
        self.names.get(&address).map(String::as_str)
    }

    /// The object that has an address or ends less than a page before it, with its start.
    pub fn object_near(&self, address: u64) -> Option<(u64, &Object)> {
        let (&start, object) = self.objects.range(..=address).next_back()?;
        (address - start < object.readable + PAGE_BYTES).then_some((start, object))
    }

    /// Whether the file leaves the contents at an address to the world outside.
    pub fn is_open(&self, address: u64) -> bool {
        // A declaration such as `[0 x i8]` does not tell the size.
        self.object_near(address).is_some_and(|(start, object)| {
            object.contents == Some(None) && (address - start < object.readable || object.size == 0)
        })
    }

    /// Gives a new page the bytes of the object that lies on it.
    pub fn fill(&mut self, page: &mut Page, address: u64) {
        let Some((start, object)) = self.object_near(address) else { return };
        if object.contents.is_none() {
            let contents = self.contents(start, object.kind, object.is_constant);
            self.objects.entry(start).and_modify(|object| object.contents = Some(contents));
        }
        let object = &self.objects[&start];
        let Some(Some(contents)) = &object.contents else { return };
        let offset = (address - start) as usize;
        let within = |end: usize| end.saturating_sub(offset).min(PAGE_BYTES as usize);
        let (size, readable, given) =
            (within(object.size as usize), within(object.readable as usize), within(contents.bytes.len()));
        page.values[..given].copy_from_slice(&contents.bytes[offset.min(contents.bytes.len())..][..given]);
        page.rights[..size].fill(if object.is_constant { rights::READ } else { rights::BOTH });
        page.rights[size..readable].fill(rights::READ);
        page.undefined[size..readable].fill(0xff);
        let runs = &contents.undefined[contents.undefined.partition_point(|run| run.end <= offset)..];
        for run in runs.iter().take_while(|run| run.start < offset + PAGE_BYTES as usize) {
            page.undefined[within(run.start)..within(run.end)].fill(0xff);
        }
    }

    /// An object's first bytes. The others are 0.
    fn contents(&mut self, start: u64, kind: ObjectKind, is_constant: bool) -> Option<ConstantBytes> {
        let (module, functions) = (self.module, &self.functions);
        let text = match kind {
            ObjectKind::Global(_) if self.has_open_globals && !is_constant => return None,
            ObjectKind::Global(global) => module.initializer(global)?,
            ObjectKind::Constant(index, id) => {
                let function = functions[index];
                function.text(function.header.constants[id as usize].value)
            }
            ObjectKind::GotEntry(target) => {
                return Some(self.numbers([target].into_iter(), self.pointer_bits()));
            }
            ObjectKind::JumpTable(index, id) => {
                let tables = &functions[index].header.jump_tables;
                let is_relative = matches!(
                    tables.kind,
                    JumpTableKind::LabelDifference32 | JumpTableKind::LabelDifference64
                );
                let base = if is_relative { start } else { 0 };
                let entries = tables.tables[id as usize]
                    .iter()
                    .map(|&block| self.block_address(index, block).wrapping_sub(base));
                return Some(self.numbers(entries, tables.kind.entry_bits(self.pointer_bits())));
            }
        };
        let mut tokens = Tokens::new(text);
        if tokens.take_type().is_some() && tokens.eat("zeroinitializer") {
            return Some(ConstantBytes::default());
        }
        module.constant_bytes(text, self.limit, &mut |symbol| self.constant_symbol(symbol))
    }

    fn numbers(&self, numbers: impl Iterator<Item = u64>, bits: u32) -> ConstantBytes {
        let (mut bytes, length) = (Vec::new(), bits as usize / 8);
        for number in numbers {
            if self.functions[0].subtarget().triple().is_big_endian() {
                bytes.extend(&number.to_be_bytes()[8 - length..]);
            } else {
                bytes.extend(&number.to_le_bytes()[..length]);
            }
        }
        ConstantBytes { bytes, undefined: Vec::new() }
    }
}
