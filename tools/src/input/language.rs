//! Telling MIR from the other texts that a back-end engineer has at hand.

use std::path::Path;

use rllc_mir::syntax::DUMP_START;
use rllc_mir::text::documents::{has_content, lines};
use rllc_mir::{Diagnostic, Source, Span};

use crate::support::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Mir,
    /// What llc writes for `-print-after` and the like, or one dump pasted from that.
    Log,
    Ir,
    Assembly,
}

impl Language {
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "mir" => Some(Self::Mir),
            "ll" => Some(Self::Ir),
            "s" | "S" | "asm" => Some(Self::Assembly),
            _ => None,
        }
    }

    /// Goes by the text, and where that is not clear by the name. Whatever is left counts as MIR.
    pub(crate) fn of(source: &Source) -> Self {
        let lines = || source.text().lines();
        // The IR of a MIR file is indented, and a comment may quote a dump.
        if lines().any(|line| line.starts_with("body:") && line.contains('|')) {
            return Self::Mir;
        }
        if lines().any(|line| line.trim_start().starts_with(DUMP_START)) {
            return if lines().find(|line| has_content(line)).is_some_and(opens_mir) {
                Self::Mir
            } else {
                Self::Log
            };
        }
        let named = Self::of_path(Path::new(source.name())).filter(|&language| language != Self::Mir);
        named.or_else(|| lines().find_map(Self::shown_by)).unwrap_or(Self::Mir)
    }

    /// Whether a file is LLVM IR. Of a usual MIR file, only the lines up to the first that is no comment are read.
    pub(crate) fn is_ir(source: &Source) -> bool {
        !lines(source.text()).find(|line| has_content(line)).is_some_and(opens_mir)
            && Self::of(source) == Self::Ir
    }

    /// Fails if the file is in another language, and says which commands take it. Of a usual MIR file, only the
    /// lines up to the first that is no comment are read.
    pub(crate) fn require(self, source: &Source) -> Result<(), Failure> {
        let text = source.text();
        let Some(first) = lines(text).find(|line| has_content(line)) else { return Ok(()) };
        let found = if opens_mir(first) { Self::Mir } else { Self::of(source) };
        let found = if found == Self::Mir && is_bare_assembly(text, first) { Self::Assembly } else { found };
        let is_a_guess = found == Self::Mir && !opens_mir(first);
        if found == self || is_a_guess {
            return Ok(());
        }
        let evidence = lines(text).find(|line| match found {
            Self::Log => line.trim_start().starts_with(DUMP_START),
            _ => Self::shown_by(line) == Some(found),
        });
        let place = Span::within(text, evidence.unwrap_or(first).trim());
        let error = Diagnostic::error(place, format!("this is {}, not {}", found.name(), self.name()));
        Err(Failure::located(source, &[error.with_help(found.advice())]))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mir => "MIR",
            Self::Log => "a log of llc's dumps",
            Self::Ir => "LLVM IR",
            Self::Assembly => "assembly",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Mir => {
                "`rmir diff` compares two MIR files, and `rllc -print-after-all` writes a log of its passes"
            }
            Self::Log => {
                "`rmir trace LOG` shows what each pass changed, and \
                 `rmir extract LOG --function F --before PASS` makes MIR of one dump"
            }
            Self::Ir => {
                "`rllc -run-pass=irtranslator` or `llc -stop-after=PASS` makes MIR of it, and `rmir bisect --llc LLC` finds a pass that miscompiles \
                 it; in a MIR file, the IR is indented below `--- |`"
            }
            Self::Assembly => "`rmir mca` counts its cycles, and `rmir diff` compares two such files",
        }
    }

    fn shown_by(line: &str) -> Option<Self> {
        let directive = line.trim_start().split([' ', '\t']).next().unwrap_or_default();
        if line.starts_with("---") || line.starts_with("name:") {
            Some(Self::Mir)
        } else if ["define ", "declare ", "target triple ", "; ModuleID "]
            .iter()
            .any(|it| line.starts_with(it))
        {
            Some(Self::Ir)
        } else if [".text", ".file", ".section", ".globl", ".p2align", ".intel_syntax"].contains(&directive) {
            Some(Self::Assembly)
        } else {
            None
        }
    }
}

/// Whether the first line that is no comment is that of a YAML document with a function or IR.
fn opens_mir(first: &str) -> bool {
    let key = first.trim_start_matches([' ', '\t', '{', '"', '\'']);
    ["---", "...", "%YAML", "%TAG", "name:", "name\"", "name'"].iter().any(|start| key.starts_with(start))
}

/// Whether a text without directives is instructions as an assembler takes them, such as `add x0, x1, x2`.
fn is_bare_assembly(text: &str, first: &str) -> bool {
    let is_instruction = |line: &str| {
        line.trim().split_once([' ', '\t']).is_some_and(|(mnemonic, operands)| {
            mnemonic.starts_with(|letter: char| letter.is_ascii_lowercase())
                && mnemonic.chars().all(|letter| letter.is_ascii_alphanumeric() || "._".contains(letter))
                && operands.contains(',')
                && !operands.contains('=')
        })
    };
    let is_of_mir =
        |line: &str| opens_mir(line) || ["bb.", "body"].iter().any(|it| line.trim_start().starts_with(it));
    !opens_mir(first)
        && !lines(text).any(is_of_mir)
        && lines(text).filter(|it| has_content(it)).take(4).any(is_instruction)
}

#[cfg(test)]
#[rstest::rstest]
#[case("a", "--- |\n  define void @f() {\n", Language::Mir)]
#[case("a.s", "# Machine code for function f\nname: f\nbody: |\n", Language::Mir)]
#[case("a.mir", "define void @f() {\n# Machine code for function f: IsSSA\n", Language::Log)]
#[case("a", "; RUN: llc\ndefine void @f() {\n", Language::Ir)]
#[case("a.ll", "@g = global i8 0\n", Language::Ir)]
#[case("a.mir", "\t.text\nf:\n\t.amdgpu_metadata\n---\n", Language::Assembly)]
#[case("a.s", "ret\n", Language::Assembly)]
#[case("a", "", Language::Mir)]
fn tells_the_language(#[case] name: &str, #[case] text: &str, #[case] expected: Language) {
    assert_eq!(Language::of(&Source::new(name, text)), expected);
}
