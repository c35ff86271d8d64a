//! From a fault to a test: isolating it, shrinking it and writing it.

use std::path::Path;
use std::sync::atomic::Ordering;

use rllc_mir::syntax::File;

use super::recipe::{Recipe, isolate};
use super::shrink::Shrinker;
use super::walk::{Site, Symptom, Walk};
use super::{Args, Report, Session, report};
use crate::output::render::printable;
use crate::rmir::reduce::search::Search;
use crate::support::failure::Failure;
use crate::support::process;
use crate::{Streams, output};

/// What the commands in the report call a test that has no file.
const UNSAVED: &str = "test.mir";

pub(super) fn make(
    args: &Args,
    session: &Session,
    walk: &Walk,
    site: Site,
    symptom: &Symptom,
    out: Report,
    streams: &mut Streams,
) -> Result<(), Failure> {
    let Some(case) = isolate(session, walk, site, symptom)? else {
        let cause = match site {
            _ if process::interrupted() => "the search was interrupted",
            Site::Outset => "there is no MIR yet; llvm-reduce can shrink the IR",
            _ => {
                "the fault does not show when llc starts from the MIR before the pass, or llc cannot read that MIR"
            }
        };
        return out.print(&format!("No test is written: {cause}.\n\n"), streams);
    };
    let as_test = |text: &str| format!("{}\n{text}", case.recipe.run_lines(session, symptom));
    // A file can be replaced again and again; a pipe or a terminal gets only the end result.
    let file = args.output.as_deref().filter(|path| output::is_replaced(path));
    let save = |text: &str| file.map_or(Ok(()), |path| output::write_file(path, [as_test(text)]));
    save(&case.text)?;

    let (shrinker, start) = Shrinker::new(session, symptom, &case)?;
    // Longer tests may have been needed for the whole function. They would be too slow for every candidate.
    let first_effort = session.effort();
    session.set_effort(args.checking.effort);
    let progress = streams.progress_bar("{spinner} {elapsed} {pos} tries, {wide_msg}", 0);
    let mut search = Search::new(&start, &shrinker, process::job_pool(args.jobs)?, &save, &progress);
    let outcome = search.run();
    progress.finish_and_clear();
    outcome?;
    if search.best == start {
        session.set_effort(first_effort);
    }
    let text = shrinker.tidy(search.best)?;
    let test = as_test(&text);

    let mut said = String::new();
    match &args.output {
        Some(path) => output::write(path, [&test], streams)?,
        None => said = format!("{test}\n"),
    }
    let name = file.unwrap_or(Path::new(UNSAVED));
    said += &format!(
        "{} has {} lines of body, from {}, after {} runs of llc in all\n",
        file.map_or("The test".to_owned(), |path| printable(&path.to_string_lossy())),
        body_lines(&text),
        body_lines(&case.text),
        session.llc.runs.load(Ordering::Relaxed),
    );
    if matches!(symptom, Symptom::Refuted(_)) {
        said += &counterexample(session, &case.recipe, name, &test, out.color(streams))?;
    }
    if !case.is_faithful {
        said += "note: started from MIR, the pass gives other instructions than in the pipeline. \
                 Make sure that the test shows the same fault\n";
    }
    out.print(&(said + "\n"), streams)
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
