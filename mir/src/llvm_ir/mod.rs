//! The one reader of LLVM IR, in a MIR file or a `.ll` file. The IR is kept as text and parsed lazily: one pass
//! finds where functions, globals and metadata start, and the rest is parsed when it is first asked for. A look-up in
//! malformed IR gives no answer, never a failure. Only [`IrInstruction`] and [`IrFunction::blocks`], on which the
//! translation rests, refuse it.

mod body;
mod call;
mod constants;
mod entities;
mod flow;
mod function;
mod index;
mod instruction;
mod layout;
mod leaves;
mod lexer;
mod metadata;
mod operand;
mod standalone;
#[cfg(test)]
mod tests;
mod trust;
mod types;
mod value;

use std::sync::{Arc, OnceLock};

pub use call::{IrArgument, IrCall};
pub use constants::{ConstantBytes, ConstantSymbol, SymbolAddresses};
pub use entities::entities;
pub use function::{IrFunction, IrParameter};
use index::Index;
pub use instruction::IrInstruction;
use layout::DataLayout;
pub use leaves::Leaf;
use lexer::Key;
pub use lexer::{Tokens, inside};
pub use metadata::{integer_operand, node_field, node_number, node_operands};
pub use operand::IrOperand;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use standalone::without_block_comments;
use types::{NamedType, address_space_in};
pub use types::{TypeLayout, TypeShape, stated_alignment};

pub use crate::ids::{IrBlockId, IrFunctionId, IrGlobalId, IrValueId};
use crate::{Source, Span};

/// The embedded LLVM IR of one file.
#[derive(Debug)]
pub struct Module {
    source: Arc<Source>,
    ir: Option<Span>,
    index: Index,
    layout: OnceLock<DataLayout>,
    /// The same IR under another layout, for a file that is read for several targets.
    sibling: OnceLock<Arc<Module>>,
    named_types: OnceLock<FxHashMap<Box<str>, NamedType>>,
    uses_address_spaces: OnceLock<bool>,
    has_semantic_interposition: OnceLock<bool>,
    is_read_exactly: OnceLock<bool>,
    module_flags: OnceLock<FxHashMap<Box<str>, Span>>,
    sync_scopes: OnceLock<FxHashMap<Box<str>, usize>>,
    address_taken: OnceLock<FxHashSet<(IrFunctionId, IrBlockId)>>,
}

/// What follows the `=` of a variable or alias.
#[derive(Clone, Copy, Debug)]
pub struct GlobalText<'a> {
    /// The linkage and the like, up to and with the keyword.
    pub prefix: &'a str,
    /// `global`, `constant`, `alias` or `ifunc`.
    pub keyword: &'a str,
    pub rest: Tokens<'a>,
}

impl GlobalText<'_> {
    fn is_variable(&self) -> bool {
        matches!(self.keyword, "global" | "constant")
    }
}

impl Module {
    /// Indexes the IR that lies at `ir` in `source`. Without IR the module is empty.
    pub fn new(source: Arc<Source>, ir: Option<Span>) -> Self {
        let index = Index::new(source.text(), ir.unwrap_or_default());
        Self {
            source,
            ir,
            index,
            layout: OnceLock::new(),
            sibling: OnceLock::new(),
            named_types: OnceLock::new(),
            uses_address_spaces: OnceLock::new(),
            has_semantic_interposition: OnceLock::new(),
            is_read_exactly: OnceLock::new(),
            module_flags: OnceLock::new(),
            sync_scopes: OnceLock::new(),
            address_taken: OnceLock::new(),
        }
    }

    /// The file that holds the IR.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// Where the IR lies in its file, if the file has any.
    pub fn span(&self) -> Option<Span> {
        self.ir
    }

    /// The IR as written.
    pub fn text(&self) -> &str {
        self.source.slice(self.ir.unwrap_or_default())
    }

    /// The lines that start with `;` or `#`, each with its indentation and line feed.
    pub(crate) fn possible_comments(&self) -> impl Iterator<Item = &str> {
        self.index.possible_comments.iter().map(|&span| self.source.slice(span))
    }

    /// Its `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.index.triple.map(|span| self.source.slice(span)).filter(|text| !text.is_empty())
    }

    /// Its `target datalayout`.
    pub fn data_layout(&self) -> Option<&str> {
        self.index.data_layout.map(|span| self.source.slice(span)).filter(|text| !text.is_empty())
    }

    /// This IR under a target's data layout, which overrides the IR's own as it does in llc. The result is
    /// this module, unless this module already has another layout. Ids are the same in both.
    pub(crate) fn with_layout<'a>(self: &'a Arc<Self>, layout: &str) -> &'a Arc<Self> {
        let mut module = self;
        while module.layout.get_or_init(|| DataLayout::parse(layout)).text != layout {
            module = module.sibling.get_or_init(|| Arc::new(Self::new(self.source.clone(), self.ir)));
        }
        module
    }

    fn layout(&self) -> &DataLayout {
        self.layout.get_or_init(|| DataLayout::parse(self.data_layout().unwrap_or_default()))
    }

    /// The width of a pointer, if the IR or the target gave a data layout.
    pub fn pointer_bits(&self, address_space: u32) -> Option<u32> {
        let known = self.layout.get().is_some() || self.data_layout().is_some();
        known.then(|| self.layout().pointer(address_space).bits)
    }

    /// The width in which offsets from a pointer are computed. In LLVM this is
    /// `DataLayout::getIndexSizeInBits`.
    #[doc(alias = "getIndexSizeInBits")]
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.layout().pointer(address_space).index_bits
    }

    /// Whether any pointer can be outside address space 0.
    pub fn uses_address_spaces(&self) -> bool {
        let search = || memchr::memmem::find(self.text().as_bytes(), b"addrspace").is_some();
        *self.uses_address_spaces.get_or_init(search)
    }

    /// Whether a definition that is not `dso_local` may be replaced when the program is loaded. A
    /// mention of the module flag is taken to set it.
    pub fn has_semantic_interposition(&self) -> bool {
        let search = || memchr::memmem::find(self.text().as_bytes(), b"SemanticInterposition").is_some();
        *self.has_semantic_interposition.get_or_init(search)
    }

    /// The function and the block that the operands of a `blockaddress` name.
    pub fn block_of_address(&self, operands: &str) -> Option<(IrFunction<'_>, IrBlockId)> {
        let mut names = Tokens::new(operands).items();
        let function = self.function(self.global_function(self.global(names.next()?.strip_prefix('@')?)?)?);
        Some((function, function.operand_block(names.next()?)?))
    }

    /// Whether a `blockaddress` anywhere names a block.
    pub fn is_address_taken(&self, function: IrFunctionId, block: IrBlockId) -> bool {
        let search = || {
            let starts = memchr::memmem::find_iter(self.text().as_bytes(), "blockaddress");
            let named = starts.filter_map(|start| {
                let mut tokens = Tokens::new(&self.text()[start + "blockaddress".len()..]);
                // Only the few tokens of the operands are read, whatever follows the word.
                let operands = tokens.eat("(").then(|| tokens.rest())?;
                tokens.nth(2)?;
                self.block_of_address(tokens.since(operands))
            });
            named.map(|(function, block)| (function.id(), block)).collect()
        };
        self.address_taken.get_or_init(search).contains(&(function, block))
    }

    /// How many synchronisation scopes, other than LLVM's own two, the IR names before it first names this one.
    pub fn sync_scope_position(&self, name: &str) -> usize {
        let search = || {
            let (mut positions, mut tokens) = (FxHashMap::default(), Tokens::new(self.text()));
            while tokens.any(|token| token == "syncscope") {
                let scope = inside(tokens.nth(1).unwrap_or_default());
                if !matches!(scope, "" | "singlethread") && !positions.contains_key(scope) {
                    positions.insert(scope.into(), positions.len());
                }
            }
            positions
        };
        self.sync_scopes.get_or_init(search).get(name).copied().unwrap_or(0)
    }

    /// The function of an unescaped name.
    pub fn find_function(&self, name: &str) -> Option<IrFunctionId> {
        self.global_function(*self.index.named_globals.get(name)?)
    }

    /// A function of this module.
    ///
    /// # Panics
    /// If the id is another module's.
    pub fn function(&self, id: IrFunctionId) -> IrFunction<'_> {
        IrFunction { module: self, id, entry: &self.index.functions[id.index()] }
    }

    /// Every definition and declaration, in order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = IrFunction<'_>> {
        (0..self.index.functions.len() as u32).map(|id| self.function(IrFunctionId(id)))
    }

    /// The variable, alias or function that `@NAME` names.
    pub fn global(&self, name: &str) -> Option<IrGlobalId> {
        match Key::of(name) {
            Key::Number(number) => self.index.numbered_globals.get(&number).copied(),
            Key::Text(text) => self.index.named_globals.get(&*text).copied(),
        }
    }

    /// Whether `@NAME` names anything.
    pub fn has_global(&self, name: &str) -> bool {
        self.global(name).is_some()
    }

    /// Every variable, alias and function, in order.
    pub fn globals(&self) -> impl ExactSizeIterator<Item = IrGlobalId> + use<> {
        (0..self.index.globals.len() as u32).map(IrGlobalId)
    }

    /// A global's name, unescaped. It takes a search, so it is for messages.
    pub fn global_name(&self, global: IrGlobalId) -> String {
        let named = self.index.named_globals.iter().find(|entry| *entry.1 == global);
        let numbered = || self.index.numbered_globals.iter().find(|entry| *entry.1 == global);
        named.map(|entry| entry.0.to_string()).or_else(|| Some(numbered()?.0.to_string())).unwrap_or_default()
    }

    /// Every global in order, with a name that [`global`](Self::global) takes.
    #[doc(hidden)]
    pub fn written_global_names(&self) -> Vec<(IrGlobalId, String)> {
        let quoted = |name: &str| format!("\"{}\"", name.replace('\\', "\\\\"));
        let named = self.index.named_globals.iter().map(|(name, &global)| (global, quoted(name)));
        let numbered =
            self.index.numbered_globals.iter().map(|(number, &global)| (global, number.to_string()));
        let mut names = Vec::from_iter(named.chain(numbered));
        names.sort_unstable();
        names
    }

    /// The function that a global is.
    pub fn global_function(&self, global: IrGlobalId) -> Option<IrFunctionId> {
        self.index.globals.get(global.index())?.function
    }

    /// The first line of a variable or alias, cut at its keyword.
    pub fn global_text(&self, global: IrGlobalId) -> Option<GlobalText<'_>> {
        let text = self.source.slice(self.index.globals.get(global.index())?.text);
        let mut rest = Tokens::new(text);
        let keyword = rest.find(|word| matches!(*word, "global" | "constant" | "alias" | "ifunc"))?;
        Some(GlobalText { prefix: rest.since(text), keyword, rest })
    }

    /// The bytes that a variable takes, rounded up to the alignment that it states.
    pub fn variable_size(&self, global: IrGlobalId) -> Option<u64> {
        *self.index.globals.get(global.index())?.size.get_or_init(|| {
            let text = self.global_text(global).filter(GlobalText::is_variable)?.rest.rest();
            let layout = self.type_layout(text).filter(|layout| !layout.scalable)?;
            // The alignment may stand on a later line, which is not read.
            let line_end = self.index.globals[global.index()].text.end;
            if text.trim_ascii_end().ends_with(',') || self.tokens_from(line_end).peek() == "," {
                return None;
            }
            layout.size.checked_next_multiple_of(stated_alignment(text))
        })
    }

    /// The address space that `@NAME` lies in.
    pub fn global_address_space(&self, name: &str) -> Option<u32> {
        self.global(name).map(|global| self.address_space_of_global(global))
    }

    /// The address space that a global lies in.
    pub fn address_space_of_global(&self, global: IrGlobalId) -> u32 {
        if let Some(function) = self.global_function(global) {
            let stated = self.function(function).attribute("addrspace").and_then(|space| space.parse().ok());
            return stated.unwrap_or_else(|| self.layout().program_address_space);
        }
        let stated = self.global_text(global).and_then(|text| match text.is_variable() {
            true => Some(text.prefix),
            false => text.rest.after(",")?.take_type(),
        });
        stated.and_then(address_space_in).unwrap_or(0)
    }

    fn tokens_from(&self, start: u32) -> Tokens<'_> {
        Tokens::new(self.source.slice(Span { start, end: self.ir.unwrap_or_default().end }))
    }
}
