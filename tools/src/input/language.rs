//! Telling MIR from the other texts that a back-end engineer has at hand.

use std::path::Path;

use rllc_mir::Source;
use rllc_mir::syntax::DUMP_START;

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
            return Self::Log;
        }
        let named = Self::of_path(Path::new(source.name())).filter(|&language| language != Self::Mir);
        named.or_else(|| lines().find_map(Self::shown_by)).unwrap_or(Self::Mir)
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
