//! From a fault to a test: isolating it, shrinking it and writing it.

use std::path::Path;
use std::sync::atomic::Ordering;

use rllc_mir::Source;
use rllc_mir::syntax::File;

use super::recipe::{Recipe, isolate};
use super::selection::{self, IrShrinker};
use super::shrink::Shrinker;
use super::walk::{Site, Symptom, Walk};
use super::{Args, Report, Session, report};
use crate::output::render::printable;
use crate::rmir::reduce::search::{Goal, Search};
use crate::support::failure::Failure;
use crate::support::process;
use crate::{Streams, output};

/// What the commands in the report call a test that has no file.
const UNSAVED: [&str; 2] = ["test.mir", "test.ll"];

pub(super) fn make(
    args: &Args,
    session: &Session,
    walk: &Walk,
    site: Site,
    symptom: &Symptom,
    out: Report,
    streams: &mut Streams,
) -> Result<(), Failure> {
    // A file can be replaced again and again; a pipe or a terminal gets only the end result.
    let file = args.output.as_deref().filter(|path| output::is_replaced(path));
    let name = file.unwrap_or(Path::new(UNSAVED[usize::from(site == Site::Outset)]));
    let writer = Writer { args, session, symptom, file, name, color: out.color(streams) };
    let (said, obstacle) = match site {
        Site::Outset => (writer.of_ir(streams)?, "the fault does not show again on the text of the IR"),
        _ => (
            writer.of_mir(walk, site, streams)?,
            "the fault does not show when llc starts from the MIR before the pass, or llc cannot read that MIR",
        ),
    };
    let cause = if process::interrupted() { "the search was interrupted" } else { obstacle };
    out.print(&(said.unwrap_or_else(|| format!("No test is written: {cause}.\n")) + "\n"), streams)
}

struct Writer<'a> {
    args: &'a Args,
    session: &'a Session,
    symptom: &'a Symptom,
    file: Option<&'a Path>,
    /// What commands call the test.
    name: &'a Path,
    color: bool,
}

impl Writer<'_> {
    /// Writes the test of a machine pass, if there is one, and gives the report on it.
    fn of_mir(&self, walk: &Walk, site: Site, streams: &mut Streams) -> Result<Option<String>, Failure> {
        let Self { session, symptom, .. } = *self;
        let Some(case) = isolate(session, walk, site, symptom)? else { return Ok(None) };
        let as_test = |text: &str| format!("{}\n{text}", case.recipe.run_lines(session, symptom));
        self.save(as_test(&case.text))?;
        let (shrinker, start) = Shrinker::new(session, symptom, &case)?;
        let text = shrinker.tidy(self.shrink(&start, &shrinker, &as_test, streams)?)?;
        let test = as_test(&text);

        let mut said = self.hand_over(&test, [&text, &case.text].map(|text| body_lines(text)), streams)?;
        if matches!(symptom, Symptom::Refuted(_)) {
            said += &counterexample(session, &case.recipe, self.name, &test, self.color)?;
        }
        if !case.is_faithful {
            said += "note: started from MIR, the pass gives other instructions than in the pipeline. \
                     Make sure that the test shows the same fault\n";
        }
        Ok(Some(said))
    }

    /// The same for a fault in or before instruction selection.
    fn of_ir(&self, streams: &mut Streams) -> Result<Option<String>, Failure> {
        let Self { session, symptom, name, .. } = *self;
        let shrinker = IrShrinker::new(session, symptom);
        let Some(start) = shrinker.isolate()? else { return Ok(None) };
        let as_test = |text: &str| format!("{}\n{}\n", shrinker.run_line(name), text.trim());
        self.save(as_test(&start))?;
        let text = self.shrink(&start, &shrinker, &as_test, streams)?;
        let test = as_test(&text);

        let mut said =
            self.hand_over(&test, [&text, &start].map(|text| selection::body_lines(text)), streams)?;
        if let (Symptom::Refuted(_), Ok(mir)) = (symptom, shrinker.select(&test)?) {
            let mut found =
                session.check_selection(Some(Source::new(name.display().to_string(), test)), &mir)?;
            let command = session.llc.command(name, &shrinker.flags_for(name));
            found.runners[1] = format!("{command} | {}", session.runner("-"));
            said += &report::counterexample(&mut found, self.color);
        }
        Ok(Some(said))
    }

    fn save(&self, test: String) -> Result<(), Failure> {
        self.file.map_or(Ok(()), |path| output::write_file(path, [test]))
    }

    fn shrink(
        &self,
        start: &str,
        goal: &dyn Goal,
        as_test: &dyn Fn(&str) -> String,
        streams: &mut Streams,
    ) -> Result<String, Failure> {
        // Longer tests may have been needed for the whole function. They would be too slow for every candidate.
        let first_effort = self.session.effort();
        self.session.set_effort(self.args.checking.effort);
        let progress = streams.progress_bar("{spinner} {elapsed} {pos} tries, {wide_msg}", 0);
        let save = |text: &str| self.save(as_test(text));
        let mut search = Search::new(start, goal, process::job_pool(self.args.jobs)?, &save, &progress);
        let outcome = search.run();
        progress.finish_and_clear();
        outcome?;
        if search.best == start {
            self.session.set_effort(first_effort);
        }
        Ok(search.best)
    }

    /// Writes the test, and gives the start of the report on it.
    fn hand_over(
        &self,
        test: &str,
        [lines, first_lines]: [usize; 2],
        streams: &mut Streams,
    ) -> Result<String, Failure> {
        let mut said = String::new();
        match &self.args.output {
            Some(path) => output::write(path, [test], streams)?,
            None => said = format!("{test}\n"),
        }
        Ok(said
            + &format!(
                "{} has {lines} lines of body, from {first_lines}, after {} runs of llc in all\n",
                self.file.map_or("The test".to_owned(), |path| printable(&path.to_string_lossy())),
                self.session.llc.runs.load(Ordering::Relaxed),
            ))
    }
}

/// The checker's report on the test, which is easier to follow than that on the whole function.
fn counterexample(
    session: &Session,
    recipe: &Recipe,
    name: &Path,
    test: &str,
    color: bool,
) -> Result<String, Failure> {
    let Ok(output) = session.llc.on_mir(test, &recipe.flags)? else { return Ok(String::new()) };
    let (mut found, _) =
        session.compare([name.display().to_string(), "<llc's output>".to_owned()], [test, &output])?;
    found.runners = [
        session.runner(name),
        format!("{} | {}", session.llc.command(name, &recipe.flags), session.runner("-")),
    ];
    Ok(report::counterexample(&mut found, color))
}

fn body_lines(text: &str) -> usize {
    File::parse(text).functions().map(|function| function.text.body.trim().lines().count()).sum()
}
