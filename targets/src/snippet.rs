//! From a few lines of MIR to instructions that can be asked about.

use std::collections::BTreeSet;
use std::fmt::Write;

use rllc_mir::subtarget::Triple;
use rllc_mir::text::grammar::lexemes::{digits, identifier, register_name};
use rllc_mir::{BlockId, Diagnostic, Instr, MachineFunction, MirFile, RegClassId, RegConstraint, Source};

use crate::Subtargets;

/// Instructions without a file around them, for tests and experiments.
///
/// The text is the inside of one block, an instruction a line. Whatever it mentions is declared for
/// it: stack objects of 64 bytes, constants, globals and `%ir.` pointers. A virtual register
/// without a class takes the one that its opcode asks for. Nothing is verified.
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
    first: rllc_mir::InstrId,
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

const INDENT: &str = "    ";

impl Snippet {
    /// Reads `text` for a target: a triple, then, if wanted, a CPU and features, with spaces between,
    /// as in `"amdgcn gfx900"` or `"aarch64 +sve,+mte"`.
    pub fn parse(target: &str, text: &str) -> Result<Self, SnippetError> {
        let subtargets = subtargets(target)?;
        let mentions = Mentions::of(text);
        let mut file = mentions.preamble();
        let preamble_lines = file.lines().count();
        text.lines().for_each(|line| _ = writeln!(file, "{INDENT}{line}"));
        // A block that is erased again gives the bare registers some class, as the reader demands.
        let some_class = subtargets
            .target()
            .facts()
            .classes()
            .find(|&class| subtargets.target().facts().class_is_allocatable(class));
        let class_name = subtargets.target().facts().class_name(some_class.unwrap_or(RegClassId(0)));
        file += "  bb.1:\n";
        mentions.bare_registers().for_each(|name| _ = writeln!(file, "{INDENT}KILL %{name}:{class_name}"));

        let source = std::sync::Arc::new(Source::new("", file));
        let invalid = |error: &Diagnostic| {
            let (line, column) = source.line_column(error.span.start);
            let message = error
                .help
                .as_ref()
                .map_or(error.message.clone(), |help| format!("{}; {help}", error.message));
            SnippetError::Invalid {
                line: line.saturating_sub(preamble_lines),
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
    let facts = subtargets.target().facts();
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

/// The names and numbers that follow each sigil.
struct Mentions<'a>(&'a str);

impl<'a> Mentions<'a> {
    fn of(text: &'a str) -> Self {
        Self(text)
    }

    fn after(&self, sigil: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.split(sigil).skip(1)
    }

    fn numbers(&self, sigil: &'a str) -> BTreeSet<u32> {
        self.after(sigil).filter_map(|rest| digits(rest).ok()?.1.parse().ok()).collect()
    }

    fn names(&self, sigil: &'a str) -> BTreeSet<&'a str> {
        self.after(sigil).filter_map(|rest| Some(identifier(rest).ok()?.1)).collect()
    }

    /// The virtual registers that have a class nowhere.
    fn bare_registers(&self) -> impl Iterator<Item = &'a str> {
        const NOT_REGISTERS: [&str; 8] =
            ["bb", "stack", "fixed-stack", "const", "jump-table", "subreg", "ir", "ir-block"];
        let (mut all, mut classed) = (BTreeSet::new(), BTreeSet::new());
        for (rest, name) in self.after("%").filter_map(|rest| register_name(rest).ok()) {
            let rest =
                rest.strip_prefix('.').and_then(|part| identifier(part).ok()).map_or(rest, |(rest, _)| rest);
            if rest.starts_with(':') && !rest.starts_with("::") { &mut classed } else { &mut all }
                .insert(name);
        }
        all.into_iter().filter(move |name| !classed.contains(name) && !NOT_REGISTERS.contains(name))
    }

    /// The file up to the block's label.
    fn preamble(&self) -> String {
        let mut file = String::from("--- |\n");
        self.names("@").iter().for_each(|name| _ = writeln!(file, "  @{name} = external global [64 x i8]"));
        let pointers: Vec<_> = self.names("%ir.").iter().map(|name| format!("ptr %{name}")).collect();
        _ = writeln!(
            file,
            "  define void @.snippet({}) {{ ret void }}\n...\n---\nname: .snippet",
            pointers.join(", ")
        );
        let mut list = |key: &str, sigil, fields: fn(u32) -> String| {
            let items: Vec<_> =
                self.numbers(sigil).into_iter().map(|id| format!("{{ id: {id}, {} }}", fields(id))).collect();
            _ = writeln!(file, "{key}: [{}]", items.join(", "));
        };
        list("fixedStack", "%fixed-stack.", |id| format!("offset: {}, size: 64", 64 * u64::from(id)));
        list("stack", "%stack.", |_| "size: 64, alignment: 16".to_owned());
        list("constants", "%const.", |_| "value: i64 0".to_owned());
        file + "body: |\n  bb.0:\n"
    }
}
