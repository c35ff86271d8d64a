//! Comparing one pair of files, in whichever language they are.

use rllc_mir::Source;

use super::compare::{self, Compared, Options};
use super::report::FileDiff;
use super::targets::Targets;
use super::{cycles, verdicts};
use crate::input::io;
use crate::input::language::Language;
use crate::input::pairs::FilePair;
use crate::input::syntax_input::{SyntaxInput, check_line_ends};
use crate::support::failure::Failure;

pub(super) struct Comparison<'c> {
    pub(super) options: Options,
    pub(super) targets: Targets<'c>,
    /// Whether a file that cannot be read, or cannot be simulated, gets a notice and is no failure.
    pub(super) falls_back: bool,
    pub(super) gives_verdicts: bool,
}

impl Comparison<'_> {
    pub(super) fn of_pair(&self, pair: FilePair) -> Result<FileDiff, Failure> {
        let ([old_name, new_name], [old, new]) = pair.load()?;
        let mut diff =
            FileDiff { old: old_name, new: new_name, notice: None, sections: Vec::new(), functions: 0 };
        if self.falls_back && old == new {
            return Ok(diff);
        }
        let lossy = |name: &String, bytes: &[u8]| Source::new(name, String::from_utf8_lossy(bytes));
        let plain = self.falls_back.then(|| [lossy(&diff.old, &old), lossy(&diff.new, &new)]);
        let (old, new) =
            rayon::join(|| io::decode(diff.old.clone(), old), || io::decode(diff.new.clone(), new));
        let compared = match (old.and_then(|old| self.of_sources([old, new?])), plain) {
            (Ok(compared), _) => compared,
            (Err(failure), Some(plain)) => Compared {
                sections: Vec::from_iter(compare::compare_plain_lines(plain.each_ref(), &self.options)),
                functions: 0,
                notices: vec![notice("compared as plain lines", &failure)],
            },
            (Err(failure), None) => return Err(failure),
        };
        diff.notice = Some(compared.notices.join("; ")).filter(|text| !text.is_empty());
        Ok(FileDiff { sections: compared.sections, functions: compared.functions, ..diff })
    }

    fn of_sources(&self, sources: [Source; 2]) -> Result<Compared, Failure> {
        let present = sources.iter().filter(|source| !source.text().trim().is_empty());
        let languages: Vec<Language> = present
            .map(Language::of)
            .map(|it| if it == Language::Log { Language::Mir } else { it })
            .collect();
        let compare = match languages[..] {
            [first, second] if first != second => {
                let [old, new] = sources.each_ref().map(Source::name);
                return Err(Failure::Message(format!(
                    "{old} is {}, and {new} is {}",
                    first.name(),
                    second.name()
                )));
            }
            [Language::Ir, ..] => compare::compare_ir_files,
            [Language::Assembly, ..] => compare::compare_assembly_files,
            _ => return self.of_mir(sources),
        };
        sources.iter().try_for_each(check_line_ends)?;
        compare(sources.each_ref(), &self.options, &self.targets)
    }

    fn of_mir(&self, [old, new]: [Source; 2]) -> Result<Compared, Failure> {
        let (old, new) = rayon::join(|| SyntaxInput::new(old), || SyntaxInput::new(new));
        let inputs = [old?, new?];
        inputs.iter().try_for_each(SyntaxInput::require_functions)?;
        let mut compared = compare::compare_files(inputs.each_ref(), &self.options, &self.targets)?;
        let sources = inputs.map(|input| input.source);
        if self.gives_verdicts
            && let Err(failure) =
                verdicts::add(&mut compared.sections, sources.each_ref(), self.targets.flags)
        {
            compared.notices.push(notice("some functions have no verdict", &failure));
        }
        match self.options.cycles.then(|| cycles::add(&mut compared.sections, sources, self.targets.flags)) {
            Some(Err(failure)) if self.falls_back => {
                compared.notices.push(notice("no cycle estimates", &failure))
            }
            Some(Err(failure)) => return Err(failure),
            Some(Ok(())) | None => {}
        }
        Ok(compared)
    }
}

fn notice(consequence: &str, cause: &Failure) -> String {
    format!("{consequence}: {}", cause.render("rmir", false).lines().next().unwrap_or_default())
}
