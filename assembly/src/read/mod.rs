//! Reads a file of assembly.

mod advice;
mod directives;
mod functions;
mod markers;
pub(crate) mod statements;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub use markers::MarkedRegion;
use markers::Markers;
use rllc_mir::llvm_ir::Module;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Diagnostic, Instr, InstrId, MachineFunction, Opcode, Source, Span};
use rustc_hash::FxHashSet;
use statements::Item;

use crate::expression::Constants;
use crate::forms::Value;
use crate::habits::riscv::VectorType;
use crate::habits::{Habits, State};
use crate::matcher::{Matched, split_mnemonic};
use crate::spellings::Setting;
use crate::syntax::{Dialect, Syntax};

/// Later errors get no advice, which is costly.
const ADVISED_ERRORS: usize = 20;

/// A file of assembly as machine functions. Code before the first function's label is one without a name.
pub struct Program {
    pub functions: Vec<MachineFunction>,
    /// Empty if the file has no markers.
    pub regions: Vec<MarkedRegion>,
    /// The statements that are not understood, and were left out.
    pub unread: Vec<Diagnostic>,
    /// Faults in markers and directives, and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// The variant of the syntax in which the file ends.
    pub variant: u8,
    instrs: Vec<ReadInstr>,
    /// Each instruction's function and id.
    places: Vec<(usize, InstrId)>,
    /// The position of each function's first instruction.
    starts: Vec<usize>,
}

struct ReadInstr {
    opcode: Opcode,
    matched: Rc<Matched>,
    /// Its own among the operands of the statement.
    operand_range: Range<usize>,
    span: Span,
    state: State,
    /// X86's `lock` and the like, as they are printed.
    prefixes: String,
    timed_as: Option<Opcode>,
}

impl ReadInstr {
    fn operands(&self) -> &[Value] {
        &self.matched.operands[self.operand_range.clone()]
    }
}

struct Label<'t> {
    name: &'t str,
    span: Span,
    /// How many instructions stand before it.
    position: usize,
}

struct Reader<'t> {
    syntax: &'t Syntax,
    text: &'t str,
    state: State,
    dialect: Dialect,
    saved_states: Vec<State>,
    constants: Constants,
    /// The symbols that a directive has made global, or called functions.
    function_names: FxHashSet<&'t str>,
    vector_type: VectorType,
    markers: Markers,
    instrs: Vec<ReadInstr>,
    labels: Vec<Label<'t>>,
    unread: Vec<Diagnostic>,
    diagnostics: Vec<Diagnostic>,
}

/// Reads a file that starts in a variant of the syntax. What is wrong with it is part of the result.
pub fn read(syntax: &Syntax, subtarget: &Arc<Subtarget>, source: &Arc<Source>, variant: u8) -> Program {
    let state = State { variant, ..syntax.initial_state };
    let mut reader = Reader {
        syntax,
        text: source.text(),
        state,
        dialect: syntax.dialect(&state),
        saved_states: Vec::new(),
        constants: Constants::default(),
        function_names: FxHashSet::default(),
        vector_type: VectorType::default(),
        markers: Markers::default(),
        instrs: Vec::new(),
        labels: Vec::new(),
        unread: Vec::new(),
        diagnostics: Vec::new(),
    };
    reader.follow_items(&statements::items(source.text(), syntax.habits));
    reader.finish(subtarget, source)
}

impl<'t> Reader<'t> {
    fn span(&self, part: &str) -> Span {
        Span::within(self.text, part)
    }

    fn follow(&mut self, item: Item<'t>) {
        match item {
            Item::Label(name) => {
                self.labels.push(Label { name, span: self.span(name), position: self.instrs.len() })
            }
            Item::Marker(comment) => {
                let span = self.span(comment);
                self.diagnostics.extend(self.markers.follow(comment, span, self.instrs.len()).err());
                let fault = self.vector_type.follow_comment(comment).err();
                self.diagnostics.extend(fault.map(|message| Diagnostic::error(span, message)));
            }
            Item::Statement(statement) if self.follow_directive(statement) => {}
            Item::Statement(statement) => self.instruction(statement),
        }
    }

    fn number(&self, text: &str) -> Option<i64> {
        self.syntax.number(text, &self.constants)
    }

    fn setting(&self) -> Setting<'_> {
        Setting { state: self.state, dialect: self.dialect, constants: &self.constants }
    }

    fn instruction(&mut self, written: &'t str) {
        let (span, statement) = (self.span(written), statements::without_comments(written));
        let (prefixes, statement) = self.syntax.habits.split_prefixes(&statement);
        let mut found = Vec::new();
        if let Err(mismatch) = self.syntax.match_any_spelling(statement, &self.setting(), &mut found) {
            let span = Span { start: span.end - statement.len() as u32, ..span };
            let advises = self.unread.len() < ADVISED_ERRORS;
            self.unread.push(advice::explain(self.syntax, &mismatch, span, self.dialect, advises));
            return;
        }
        for matched in found.into_iter().map(Rc::new) {
            for (opcode, operand_range) in matched.instructions(self.syntax) {
                let timed_as =
                    self.vector_type.follow(self.syntax, opcode, &matched.operands[operand_range.clone()]);
                let (matched, state, prefixes) = (matched.clone(), self.state, prefixes.clone());
                self.instrs.push(ReadInstr {
                    opcode,
                    matched,
                    operand_range,
                    span,
                    state,
                    prefixes,
                    timed_as,
                });
            }
        }
    }

    fn finish(self, subtarget: &Arc<Subtarget>, source: &Arc<Source>) -> Program {
        let Self { syntax, instrs, labels, function_names, .. } = self;
        let module = Arc::new(Module::new(source.clone(), None));
        let mut heads = vec![("", 0, 0)];
        let named = labels.iter().enumerate().filter(|(_, label)| function_names.contains(label.name));
        heads.extend(named.map(|(index, label)| (label.name.trim_matches('"'), label.position, index)));
        heads.push(("", instrs.len(), labels.len()));

        let (mut functions, mut places, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for pair in heads.windows(2).filter(|pair| pair[0].1 < pair[1].1) {
            let ((name, start, first_label), (_, end, end_label)) = (pair[0], pair[1]);
            let code = (&instrs[start..end], start);
            let mut function = MachineFunction::new(name.to_owned(), subtarget.clone(), module.clone());
            let ids = functions::fill(&mut function, syntax, code, &labels[first_label..end_label]);
            places.extend(ids.into_iter().map(|id| (functions.len(), id)));
            functions.push(function);
            starts.push(start);
        }
        let regions = self.markers.finish(instrs.len());
        let (unread, diagnostics, variant) = (self.unread, self.diagnostics, self.state.variant);
        Program { functions, regions, unread, diagnostics, variant, instrs, places, starts }
    }
}

impl Program {
    /// All instructions, in the order of the file.
    pub fn instrs(&self) -> Vec<Instr<'_>> {
        self.places.iter().map(|&(function, id)| self.functions[function].instr(id)).collect()
    }

    /// One of this program's instructions as LLVM prints it. Failing that, as it was written.
    pub fn text_of(&self, syntax: &Syntax, instr: Instr<'_>, variant: u8) -> String {
        let written = instr.function().module().source().slice(instr.span());
        let start = self.functions.element_offset(instr.function()).map(|index| self.starts[index]);
        let Some(read) = start.and_then(|start| self.instrs.get(start + instr.id().index())) else {
            return written.to_owned();
        };
        let (form, state) = (read.matched.form(), State { variant, ..read.state });
        if syntax.habits == Habits::Amdgpu {
            return amdgpu_text(syntax, read, written);
        }
        let printed = syntax.print_operands(read.opcode, read.operands(), &state);
        let printed = printed.or_else(|| syntax.print_in_form(form, read.operands(), &read.state));
        printed.map_or_else(|| written.to_owned(), |text| read.prefixes.clone() + &text)
    }
}

/// Not all of AMDGPU's modifiers are decoded, so only the mnemonic is printed anew, with its encoding's suffix.
fn amdgpu_text(syntax: &Syntax, read: &ReadInstr, written: &str) -> String {
    let (own, dialect) = (read.matched.form(), syntax.dialect(&read.state));
    let is_printed = |mnemonic: &String| {
        let forms = syntax.forms(mnemonic, dialect);
        forms
            .iter()
            .any(|form| form.opcodes == own.opcodes && syntax.pattern(form).is_some_and(|it| it.is_printed))
    };
    let mnemonic = syntax.printed_mnemonics(own.opcodes).into_iter().find(is_printed);
    let written = statements::without_comments(written);
    let mut text = mnemonic.unwrap_or_else(|| own.mnemonic.to_owned());
    for word in written[split_mnemonic(&written).1..].split_whitespace() {
        text += " ";
        text += word;
    }
    text
}
