//! A MIR file: its embedded IR, and its functions, which are read one at a time.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Surroundings;
use super::dialect::Release;
use super::dialect::keys::{may_be_full, may_be_older, older_release};
use super::documents::{Document, FunctionText, check_line_ends, documents, has_content, lines};
use super::yaml::read_header;
use crate::llvm_ir::{IrFunction, IrFunctionId, Module, without_block_comments};
use crate::subtarget::Subtarget;
use crate::{Diagnostic, MachineFunction, Source, Span};

/// Positions are 32-bit, and a function's arenas must leave room to grow.
const MAX_FILE_BYTES: usize = 1 << 31;

/// Chooses the subtarget of each function. In LLVM this is `TargetMachine::getSubtargetImpl`.
#[doc(alias = "getSubtargetImpl")]
pub trait SubtargetSource: Sync {
    /// The subtarget for a function with these attributes.
    #[doc(hidden)]
    fn for_function(&self, ir: Option<IrFunction<'_>>) -> Arc<Subtarget>;
}

/// A file, cut into its documents. Its functions are independent, so they can be read in parallel. In LLVM
/// this is `MIRParser`.
#[doc(alias = "MIRParser")]
pub struct MirFile {
    source: Arc<Source>,
    module: Arc<Module>,
    documents: Vec<Span>,
    names: OnceLock<Arc<FxHashSet<String>>>,
    /// Where each document with an empty name starts, and its function of the IR.
    unnamed: OnceLock<FxHashMap<u32, IrFunctionId>>,
    release: OnceLock<Option<Release>>,
    allows_unknown: bool,
    /// The first warning with each message.
    warnings: Mutex<FxHashMap<String, Diagnostic>>,
}

impl MirFile {
    /// Cuts a file into its documents, and indexes the embedded IR.
    pub fn new(source: impl Into<Arc<Source>>) -> Result<Self, Diagnostic> {
        let source = source.into();
        let text = source.text();
        check_text(text)?;
        let (mut ir, mut functions) = (None, Vec::new());
        for document in documents(text) {
            match document {
                Document::Ir(block) if ir.is_none() && functions.is_empty() => {
                    ir = Some(Span::within(text, block))
                }
                Document::Ir(block) => {
                    let place = Span::within(text, &block[..0]);
                    return Err(Diagnostic::error(
                        place,
                        "only the first document of a file may hold LLVM IR",
                    ));
                }
                Document::Function(document) => {
                    refuse_other_formats(text, document)?;
                    functions.push(Span::within(text, document));
                }
            }
        }
        Ok(Self::of_parts(Arc::new(Module::new(source, ir)), functions))
    }

    /// A `.ll` file, as a file that has IR and no machine function.
    #[doc(hidden)]
    pub fn of_ir(mut source: Arc<Source>) -> Result<Self, Diagnostic> {
        check_text(source.text())?;
        if let Some(blanked) = without_block_comments(source.text()) {
            source = Arc::new(Source::new(source.name(), blanked));
        }
        let whole = Span::within(source.text(), source.text());
        let module = Module::new(source, Some(whole));
        module.check_outline()?;
        Ok(Self::of_parts(Arc::new(module), Vec::new()))
    }

    /// This file without its machine functions.
    #[doc(hidden)]
    pub fn only_ir(&self) -> Self {
        Self::of_parts(self.module.clone(), Vec::new())
    }

    fn of_parts(module: Arc<Module>, documents: Vec<Span>) -> Self {
        Self {
            source: module.source().clone(),
            module,
            documents,
            names: OnceLock::new(),
            unnamed: OnceLock::new(),
            release: OnceLock::new(),
            allows_unknown: false,
            warnings: Mutex::default(),
        }
    }

    /// Whether an opcode, class or register that the target lacks makes its instruction
    /// [opaque](crate::Instr::is_opaque), with a warning. By default it is an error.
    pub fn allowing_unknown(self, allows_unknown: bool) -> Self {
        Self { allows_unknown, ..self }
    }

    /// This text of one function, as a part of a larger file.
    pub(super) fn surrounded_by(&self, around: &Surroundings) -> Self {
        let (rank, count) = around.unnamed_rank;
        let definitions = if count == 0 { Vec::new() } else { unnamed_definitions(&around.module) };
        let own = definitions.get(rank).copied().filter(|_| definitions.len() == count);
        Self {
            source: self.source.clone(),
            module: around.module.clone(),
            documents: self.documents.clone(),
            names: around.names.clone().into(),
            unnamed: FxHashMap::from_iter(self.documents.iter().map(|span| span.start).zip(own)).into(),
            release: OnceLock::new(),
            allows_unknown: around.allows_unknown,
            warnings: Mutex::default(),
        }
    }

    /// The text, if the embedded IR lies in another.
    pub(super) fn own_source(&self) -> Option<Arc<Source>> {
        (!Arc::ptr_eq(&self.source, self.module.source())).then(|| self.source.clone())
    }

    #[inline]
    pub(super) fn allows_unknown(&self) -> bool {
        self.allows_unknown
    }

    /// Takes the warnings about the functions read so far: one for each unknown name, in the order of the text.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        let mut by_message = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        let mut warnings: Vec<Diagnostic> = by_message.drain().map(|(_, warning)| warning).collect();
        warnings.sort_by(|a, b| (a.span.start, &a.message).cmp(&(b.span.start, &b.message)));
        warnings
    }

    pub(super) fn warn(&self, warning: Diagnostic) {
        let mut by_message = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if by_message.get(&warning.message).is_none_or(|known| warning.span.start < known.span.start) {
            by_message.insert(warning.message.clone(), warning);
        }
    }

    /// The release that wrote the file, if its headers show one that is older than the reference. Then
    /// every function prints for that release.
    pub(super) fn older_release(&self) -> Option<Release> {
        *self.release.get_or_init(|| {
            let mut release = None;
            for index in 0..self.function_count() {
                let text = FunctionText::new(self.document(index));
                if may_be_older(text.before) || may_be_older(text.after) {
                    let header = read_header(self.source.text(), &text).ok();
                    release = release.max(header.and_then(|header| older_release(&header)));
                }
                if may_be_full(text.before) {
                    break;
                }
            }
            release
        })
    }

    /// The text.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The embedded IR, which may be empty.
    #[doc(hidden)]
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// How many functions the file has.
    pub fn function_count(&self) -> usize {
        self.documents.len()
    }

    /// The document of the function at a position.
    #[doc(hidden)]
    pub fn document(&self, index: usize) -> &str {
        self.documents.get(index).map_or("", |&span| self.source.slice(span))
    }

    /// The span of the last document that starts at or before a place.
    #[doc(hidden)]
    pub fn document_at(&self, place: Span) -> Option<Span> {
        Some(
            self.documents
                [self.documents.partition_point(|span| span.start <= place.start).checked_sub(1)?],
        )
    }

    /// Reads the function at a position. It is not verified.
    pub fn read_function(
        &self,
        index: usize,
        subtargets: &dyn SubtargetSource,
    ) -> Result<MachineFunction, Vec<Diagnostic>> {
        super::read::read_function(self, &FunctionText::new(self.document(index)), subtargets)
    }

    /// Reads every function, or gives the errors of all. In LLVM this is `MIRParser::parseMachineFunctions`.
    #[doc(alias = "parseMachineFunctions")]
    pub fn read_functions(
        &self,
        subtargets: &dyn SubtargetSource,
    ) -> Result<Vec<MachineFunction>, Vec<Diagnostic>> {
        let (mut functions, mut errors) = (Vec::new(), Vec::new());
        for index in 0..self.function_count() {
            match self.read_function(index, subtargets) {
                Ok(function) => functions.push(function),
                Err(found) => errors.extend(found),
            }
        }
        if errors.is_empty() { Ok(functions) } else { Err(errors) }
    }

    /// The function without blocks that llc prints for a definition of the IR that has no document.
    #[doc(hidden)]
    pub fn empty_function(&self, ir: IrFunctionId, subtargets: &dyn SubtargetSource) -> MachineFunction {
        let mut function = MachineFunction::of_definition(&self.module, ir, subtargets);
        function.span = self.module.function(ir).span();
        if let Some(release) = self.older_release() {
            function.print_for(release);
        }
        function
    }

    /// Whether a function of the file has this name. Without embedded IR, those functions are the only
    /// globals.
    pub(super) fn has_document(&self, name: &str) -> bool {
        let names =
            || FxHashSet::from_iter((0..self.function_count()).filter_map(|index| self.document_name(index)));
        self.names.get_or_init(|| Arc::new(names())).contains(name)
    }

    fn document_name(&self, index: usize) -> Option<String> {
        let header = read_header(self.source.text(), &FunctionText::new(self.document(index))).ok()?;
        Some(header.entry("name")?.text().ok()?.to_owned())
    }

    /// The function of the IR for the document with an empty name in which `place` lies. llc prints
    /// unnamed functions in the order of the IR, so they pair up only if every one has its document.
    pub(super) fn unnamed_function(&self, place: Span) -> Option<IrFunctionId> {
        let pairs = self.unnamed.get_or_init(|| {
            let is_unnamed = |&index: &usize| self.document_name(index).is_some_and(|name| name.is_empty());
            let documents: Vec<usize> = (0..self.function_count()).filter(is_unnamed).collect();
            let functions = unnamed_definitions(&self.module);
            if documents.len() != functions.len() {
                return FxHashMap::default();
            }
            documents.into_iter().map(|index| self.documents[index].start).zip(functions).collect()
        });
        pairs.get(&self.document_at(place)?.start).copied()
    }
}

fn unnamed_definitions(module: &Module) -> Vec<IrFunctionId> {
    let unnamed = module.functions().filter(|ir| ir.machine_name().is_empty());
    unnamed.filter(|ir| ir.is_compiled()).map(IrFunction::id).collect()
}

fn check_text(text: &str) -> Result<(), Diagnostic> {
    if text.len() >= MAX_FILE_BYTES {
        return Err(Diagnostic::error(Span::default(), "the file is larger than 2 GiB"));
    }
    check_line_ends(text)
}

/// Says what a file is, if its first line shows that it is not MIR.
fn refuse_other_formats(file: &str, document: &str) -> Result<(), Diagnostic> {
    const IR_STARTS: [&str; 8] =
        [";", "define ", "declare ", "target ", "source_filename", "@", "%", "attributes #"];
    let Some(first) = lines(document).find(|line| has_content(line)) else { return Ok(()) };
    let (cause, advice) = if first.starts_with("bb.")
        || first.starts_with("Function Live Ins")
        || first.starts_with("Frame Objects")
    {
        (
            "this is a function's body or a dump, not a MIR file",
            "a file has `name: NAME`, then `body: |` with the blocks indented below it; `rmir trace` reads llc's dumps",
        )
    } else if first.trim_start().starts_with('>') {
        ("YAML folds these lines, so a comment of the IR hides the line after it", "write `--- |`")
    } else if IR_STARTS.iter().any(|start| first.trim_start().starts_with(start)) {
        (
            "this is LLVM IR, not MIR",
            "make MIR from it with `rllc -run-pass=irtranslator` or `llc -stop-before=PASS`; IR inside a MIR file is indented below `--- |`, and comments outside it start with `#`",
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(Span::within(file, first), cause).with_help(advice))
}
