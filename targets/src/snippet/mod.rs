//! From a few lines of MIR to instructions that can be asked about.

mod mentions;

use std::sync::Arc;

use rllc_mir::subtarget::Triple;
use rllc_mir::{BlockId, Diagnostic, Instr, InstrId, MachineFunction, MirFile, RegConstraint, Source};

use crate::Subtargets;
use mentions::{INDENT, Mentions, lines};

/// Instructions without a file around them, for tests and experiments.
///
/// The text is the inside of one block, an instruction a line. Whatever it mentions is declared for
/// it: stack objects of 64 bytes, constants, globals, `%ir.` pointers and empty blocks. A virtual
/// register without a class takes the one that its opcode asks for. Nothing is verified.
///
/// ```
/// use rllc_targets::Snippet;
///
/// let snippet = Snippet::parse("aarch64", "%1 = LDRXui %0, 2")?;
/// let access = snippet.first().mem_access()?;
/// assert_eq!(access.bases, [1]);
/// assert_eq!((access.offset, access.width.map(|width| width.bytes)), (16, Some(8)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Snippet {
    function: MachineFunction,
    first: InstrId,
}

/// Why a [`Snippet`] could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SnippetError {
    /// No back end has this triple, or it has no such CPU or feature.
    #[error("unknown triple, CPU or feature `{0}`")]
    UnknownTarget(String),
    /// The text is not MIR for the target.
    #[error("{line}:{column}: {message}")]
    #[non_exhaustive]
    Invalid {
        /// The line of the text, from 1.
        line: usize,
        /// The column, from 1.
        column: usize,
        /// The cause.
        message: String,
    },
    /// The text has no instruction.
    #[error("there is no instruction")]
    Empty,
}

impl Snippet {
    /// Reads `text` for a target: a triple, then, if wanted, a CPU and features, with spaces between,
    /// as in `"amdgcn gfx900"` or `"aarch64 +sve,+mte"`.
    pub fn parse(target: &str, text: &str) -> Result<Self, SnippetError> {
        let subtargets = subtargets(target)?;
        // The reader demands a class for every register. A last block, erased again, gives the bare ones any.
        let facts = subtargets.facts();
        let any_class = facts
            .classes()
            .find(|&class| facts.class_is_allocatable(class))
            .expect("every target has an allocatable class");
        let before = Mentions(text).before_lines();
        let after = Mentions(text).after_lines(facts.class_name(any_class));
        let source = Arc::new(Source::new("", format!("{before}{}{after}", lines(INDENT, text.lines()))));

        let invalid = |error: &Diagnostic| {
            let (line, column) = source.line_column(error.span.start);
            let message = error
                .help
                .as_ref()
                .map_or(error.message.clone(), |help| format!("{}; {help}", error.message));
            SnippetError::Invalid {
                line: line.saturating_sub(before.lines().count()),
                column: column.saturating_sub(INDENT.len()),
                message,
            }
        };
        let file = MirFile::new(source.clone()).map_err(|error| invalid(&error))?;
        let read = file.read_function(0, &subtargets);
        let mut function = read.map_err(|errors| errors.first().map_or(SnippetError::Empty, invalid))?;
        if let Some(declarations) = function.blocks().last().map(|block| block.id()) {
            infer_classes(&mut function, declarations);
        }
        let first = function.instrs().next().ok_or(SnippetError::Empty)?.id();
        Ok(Self { function, first })
    }

    /// The first instruction.
    pub fn first(&self) -> Instr<'_> {
        self.function.instr(self.first)
    }

    /// The last instruction.
    pub fn last(&self) -> Instr<'_> {
        self.function.instrs().last().unwrap_or(self.first())
    }

    /// The function that holds the instructions.
    pub fn function(&self) -> &MachineFunction {
        &self.function
    }
}

fn subtargets(target: &str) -> Result<Subtargets, SnippetError> {
    let unknown = |word: &str| SnippetError::UnknownTarget(word.to_owned());
    let mut words = target.split_whitespace();
    let triple = words.next().unwrap_or_default();
    let (features, cpus): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with(['+', '-']));
    let features = features.join(",");
    let subtargets = Subtargets::new(Triple::new(triple), cpus.last().unwrap_or(&""), &features)
        .ok_or_else(|| unknown(triple))?;
    let facts = subtargets.facts();
    let is_feature = |change: &&str| {
        change.is_empty() || facts.find_feature(change.trim_start_matches(['+', '-'])).is_some()
    };
    let wrong = cpus
        .into_iter()
        .find(|cpu| !facts.has_cpu(cpu))
        .or(features.split(',').find(|change| !is_feature(change)));
    wrong.map_or(Ok(subtargets), |word| Err(unknown(word)))
}

fn infer_classes(function: &mut MachineFunction, declarations: BlockId) {
    let bare: Vec<_> =
        function.block(declarations).instrs().filter_map(|instr| instr.reg(0)?.virt()).collect();
    function.erase_block(declarations);
    for reg in bare {
        let whole = function
            .defs_of(reg)
            .chain(function.uses_of(reg))
            .filter(|mention| !mention.operand.sub_reg.is_part());
        if let Some(class) = whole.filter_map(|mention| mention.instr.operand_class(mention.index)).last() {
            function.vreg_mut(reg).constraint = RegConstraint::Class(class);
        }
    }
}
