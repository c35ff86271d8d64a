//! Choosing a dump of each function of a log.

use std::collections::BTreeSet;
use std::path::Path;

use rllc_mir::syntax::DUMP_START;
use rllc_mir::text::dialect::reference_pass_name;
use rllc_mir::{Source, did_you_mean};
use rustc_hash::FxHashMap;

use super::{Context, DumpTarget, Excerpt, Log, Loss, Reading, Snapshot};
use crate::Streams;
use crate::input::io::{self, BYTE_ORDER_MARK};
use crate::input::language::Language;
use crate::input::syntax_input::as_llc_wrote_it;
use crate::input::target_args::TargetArgs;
use crate::support::failure::Failure;

/// One run of a pass.
#[derive(Clone, Debug)]
struct Instance {
    pass: String,
    /// How many runs of the pass come before it.
    number: usize,
}

fn instance(text: &str) -> Result<Instance, String> {
    let (pass, number) = text.split_once(',').unwrap_or((text, "0"));
    let number =
        number.trim().parse().map_err(|_| "expected a number after the comma; the first run is 0")?;
    Ok(Instance { pass: pass.trim().to_owned(), number })
}

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "For a log of -print-after-all (by default, each function's last dump)")]
pub(crate) struct DumpArgs {
    /// Take the code as a pass got it; PASS,1 is its second run
    #[arg(long, value_name = "PASS[,N]", value_parser = instance, group = "dump")]
    before: Option<Instance>,
    /// Take the code as a pass left it
    #[arg(long, value_name = "PASS[,N]", value_parser = instance, group = "dump")]
    after: Option<Instance>,
    /// Take only the dump that has this line of the log
    #[arg(long, value_name = "LINE", group = "dump")]
    dump_at: Option<usize>,
}

/// Whether an input is a log or a pasted dump.
pub(crate) fn is_log(name: &str, bytes: &[u8]) -> bool {
    // Colour codes or no-break spaces may stand between the words of a title.
    let has_title = [DUMP_START, "\u{a0}", "\x1b"]
        .iter()
        .any(|mark| memchr::memmem::find(bytes, mark.as_bytes()).is_some());
    has_title && {
        let text = String::from_utf8_lossy(bytes);
        let text = as_llc_wrote_it(text.trim_start_matches(BYTE_ORDER_MARK));
        Language::of(&Source::new(name, text)) == Language::Log
    }
}

/// The dumps that were chosen from a log, one a function.
pub(crate) struct Chosen {
    log: String,
    context: Context,
    snapshots: Vec<Snapshot>,
}

impl Chosen {
    pub(crate) fn excerpt(&self) -> Excerpt<'_> {
        Excerpt::new(&self.log, &self.context, &self.snapshots)
    }
}

/// The search among the dumps of one function.
#[derive(Default)]
struct Search {
    latest: Option<Snapshot>,
    /// How many banners have named the pass: those on the other side of it, and those on the wanted side.
    counts: [usize; 2],
    /// The dump whose banner is the wanted one.
    named: Option<Snapshot>,
    /// The dump next to the pass's other banner, for a log that has only those.
    neighbour: Option<Snapshot>,
    wants_next: bool,
}

impl Search {
    fn visit(&mut self, snapshot: Snapshot, args: &DumpArgs) {
        if !snapshot.is_whole && self.latest.is_some() && args.dump_at.is_none() {
            return;
        }
        if std::mem::take(&mut self.wants_next) {
            self.neighbour = Some(snapshot.clone());
        }
        let lines = snapshot.first_line..=snapshot.first_line + snapshot.text.lines().count();
        if args.dump_at.is_some_and(|line| lines.contains(&line)) {
            self.named = Some(snapshot.clone());
        }
        if let (Some(wanted), Some(banner)) = (args.instance(), &snapshot.banner)
            && reference_pass_name(&wanted.pass) == reference_pass_name(&banner.pass)
        {
            let is_wanted_side = banner.is_before == args.before.is_some();
            let count = &mut self.counts[usize::from(is_wanted_side)];
            match (*count == wanted.number, is_wanted_side) {
                (false, _) => {}
                (true, true) => self.named = Some(snapshot.clone()),
                (true, false) if banner.is_before => self.wants_next = true,
                (true, false) => self.neighbour = self.latest.take(),
            }
            *count += 1;
        }
        self.latest = Some(snapshot);
    }
}

impl DumpArgs {
    fn instance(&self) -> Option<&Instance> {
        self.before.as_ref().or(self.after.as_ref())
    }

    /// These flags, for another of our commands.
    pub(crate) fn words(&self) -> Vec<String> {
        let named =
            [("before", &self.before), ("after", &self.after)].into_iter().filter_map(|(flag, value)| {
                value.as_ref().map(|Instance { pass, number }| format!("--{flag}={pass},{number}"))
            });
        named.chain(self.dump_at.map(|line| format!("--dump-at={line}"))).collect()
    }

    /// Reads a file, or standard input for `-`. A log comes back as MIR.
    pub(crate) fn read(
        &self,
        path: &Path,
        target: &TargetArgs,
        streams: &mut Streams,
    ) -> Result<Source, Failure> {
        let (name, bytes) = io::read_input(path, streams)?;
        if !is_log(&name, &bytes) {
            self.refuse_for(&name)?;
            return io::decode(name, bytes);
        }
        let chosen = self.choose(name, &bytes, &[])?;
        let excerpt = chosen.excerpt();
        let converted = excerpt.convert(&DumpTarget::of(&[&excerpt], target, streams)?, Reading::Plain);
        for (function, _) in converted.losses.iter().filter(|(_, lost)| lost.contains(&Loss::End)) {
            streams.warn(&format!("the dump of `{function}` in {} is cut off", chosen.log));
        }
        Ok(converted.source)
    }

    /// Fails if these flags are given for an input that is not a log.
    pub(crate) fn refuse_for(&self, name: &str) -> Result<(), Failure> {
        match self.words().first().and_then(|word| word.split('=').next()) {
            Some(flag) => Err(Failure::Message(format!("{flag} chooses a dump, but {name} is not a log"))),
            None => Ok(()),
        }
    }

    /// Chooses among the dumps of `functions`, or of all if that is empty.
    pub(crate) fn choose(&self, name: String, bytes: &[u8], functions: &[String]) -> Result<Chosen, Failure> {
        let mut log = Log::new(bytes, true);
        let (mut searches, mut passes) = (FxHashMap::<String, Search>::default(), BTreeSet::new());
        for snapshot in log.by_ref() {
            let snapshot = snapshot.map_err(Failure::message)?;
            let search = searches.entry(snapshot.function.clone()).or_default();
            if functions.is_empty() || functions.contains(&snapshot.function) {
                passes.extend(snapshot.banner.iter().map(|banner| banner.pass.clone()));
                search.visit(snapshot, self);
            }
        }
        if let Some(missing) = functions.iter().find(|function| !searches.contains_key(*function)) {
            return Err(Failure::no_function(&name, missing, searches.keys().map(String::as_str)));
        }
        let runs = searches.values().flat_map(|search| search.counts).max().unwrap_or(0);
        let takes_last = self.words().is_empty();
        let found = searches
            .into_values()
            .filter_map(|search| if takes_last { search.latest } else { search.named.or(search.neighbour) });
        let mut snapshots = Vec::from_iter(found.filter(Snapshot::has_code));
        snapshots.sort_by_key(|snapshot| snapshot.first_line);
        let lacks = |function: &&String| snapshots.iter().all(|snapshot| snapshot.function != **function);
        if let Some(function) = functions.iter().find(lacks) {
            return Err(self.not_found(&format!("{name} has no dump of `{function}`"), runs, &passes));
        }
        if snapshots.is_empty() {
            return Err(self.not_found(&format!("{name} has no dump"), runs, &passes));
        }
        Ok(Chosen { log: name, context: log.context, snapshots })
    }

    fn not_found(&self, start: &str, runs: usize, passes: &BTreeSet<String>) -> Failure {
        let side = if self.before.is_some() { "before" } else { "after" };
        Failure::Message(match (self.instance(), self.dump_at) {
            (Some(Instance { pass, .. }), _) if runs == 0 => {
                let advice = did_you_mean(pass, passes).unwrap_or_else(|| {
                    "`rmir trace --stat` lists the passes that changed something".to_owned()
                });
                format!("{start} that names a pass `{pass}`; {advice}")
            }
            (Some(Instance { pass, number }), _) if *number >= runs => {
                format!("{start} {side} `{pass},{number}`; its runs are numbered from 0 to {}", runs - 1)
            }
            (Some(Instance { pass, .. }), _) => {
                format!("{start} with code {side} `{pass}`; make the log with -print-{side}={pass}")
            }
            (None, Some(line)) => format!("{start} with code at line {line}"),
            (None, None) => format!("{start} with code"),
        })
    }
}
