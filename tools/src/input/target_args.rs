//! Choosing the target: from the flags, else the embedded IR, else the first RUN line, else the opcodes.

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::Triple;
use rllc_mir::text::documents::{FunctionText, lines};
use rllc_mir::{Diagnostic, MirFile, did_you_mean};
use rllc_targets::{ARCH_NAMES, Subtargets, TARGETS, triple_for_arch};

use crate::Streams;
use crate::input::facts::{self, Facts, FactsArgs};
use crate::input::llc_flags::LlcFlags;
use crate::input::run_lines;
use crate::support::failure::Failure;

/// How many lines of bodies are looked at to recognise a target.
const SAMPLED_LINES: usize = 5000;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Target")]
pub(crate) struct TargetArgs {
    /// The target triple; by default that of the embedded IR, else of the first RUN line, else the one target
    /// that knows the file's opcodes
    #[arg(long, value_name = "TRIPLE", overrides_with = "mtriple")]
    pub(crate) mtriple: Option<String>,
    /// The architecture, in place of the triple's
    #[arg(long, value_name = "ARCH", overrides_with = "march")]
    pub(crate) march: Option<String>,
    /// The CPU of the functions that name none
    #[arg(long, value_name = "CPU", overrides_with = "mcpu")]
    pub(crate) mcpu: Option<String>,
    /// Let -mcpu win over each function's target-cpu and tune-cpu
    #[arg(long, requires = "mcpu")]
    pub(crate) force_cpu: bool,
    /// The command applies -mcpu to every function by itself, so none overrides it.
    #[arg(skip)]
    pub(crate) keeps_quiet_on_cpu: bool,
    /// Features to turn on or off, such as +sve,-neon
    #[arg(long, value_name = "FEATURES")]
    pub(crate) mattr: Vec<String>,
    /// Carry an instruction with an unknown opcode, class or register as opaque, with a warning
    #[arg(long)]
    pub(crate) allow_unknown: bool,
    #[command(flatten)]
    pub(crate) facts: FactsArgs,
    #[command(flatten)]
    pub(crate) llc_flags: LlcFlags,
}

/// What a file tells of its target.
pub(crate) struct TargetClues<'a> {
    pub(crate) file_name: &'a str,
    pub(crate) ir_triple: Option<&'a str>,
    /// A text with the first RUN line, if there is one.
    pub(crate) run_lines: &'a str,
    /// The document of each function.
    pub(crate) documents: Vec<&'a str>,
}

impl<'a> TargetClues<'a> {
    fn of(file: &'a MirFile) -> Self {
        Self {
            file_name: file.source().name(),
            ir_triple: file.module().triple(),
            run_lines: file.source().text(),
            documents: (0..file.function_count()).map(|index| file.document(index)).collect(),
        }
    }
}

impl TargetArgs {
    /// The subtargets for a file. Unknown features are warned of.
    pub(crate) fn resolve(&self, file: &MirFile, streams: &mut Streams) -> Result<Subtargets, Failure> {
        let subtargets = self.resolve_by(&TargetClues::of(file), streams)?;
        if let Some(cpu) = self.mcpu.as_ref().filter(|_| !self.force_cpu && !self.keeps_quiet_on_cpu) {
            warn_if_overridden(file, cpu, streams);
        }
        Ok(subtargets)
    }

    /// The same for a `.ll` file, which has no opcodes to go by.
    pub(crate) fn resolve_for_ir(
        &self,
        file: &MirFile,
        streams: &mut Streams,
    ) -> Result<Subtargets, Failure> {
        let clues = TargetClues::of(file);
        let args = self.for_clues(&clues);
        if clues.ir_triple.is_none() && args.mtriple.is_none() && args.march.is_none() {
            let name = clues.file_name;
            return Err(Failure::Message(format!(
                "{name} has no `target triple`; name the target with -mtriple"
            )));
        }
        self.resolve(file, streams)
    }

    /// As [`Self::resolve`], for a file that is not in one text.
    pub(crate) fn resolve_by(
        &self,
        clues: &TargetClues<'_>,
        streams: &mut Streams,
    ) -> Result<Subtargets, Failure> {
        let facts = self.facts.open(streams)?;
        let recognised = || recognise(clues, facts.as_ref()).map(Triple::new);
        let subtargets =
            self.for_clues(clues).subtargets(clues.ir_triple, recognised, facts.as_ref(), streams)?;
        Ok(if self.force_cpu { subtargets.forcing_cpu() } else { subtargets })
    }

    /// The subtargets for an input that says nothing of its target.
    pub(crate) fn resolve_named(&self, streams: &mut Streams) -> Result<Subtargets, Failure> {
        let facts = self.facts.open(streams)?;
        self.subtargets(
            None,
            || Err(Failure::message("name the target with -mtriple")),
            facts.as_ref(),
            streams,
        )
    }

    fn subtargets(
        &self,
        from_ir: Option<&str>,
        otherwise: impl FnOnce() -> Result<Triple, Failure>,
        facts: Option<&Facts>,
        streams: &mut Streams,
    ) -> Result<Subtargets, Failure> {
        let stated = self.mtriple.as_deref().or(from_ir).map(Triple::new);
        let triple = match (&self.march, stated) {
            (Some(arch), stated) => {
                let base = stated.unwrap_or_else(|| Triple::new("x86_64-unknown-linux-gnu"));
                triple_for_arch(arch, Some(&base)).ok_or_else(|| unknown_target(arch))?
            }
            (None, Some(stated)) => stated,
            (None, None) => otherwise()?,
        };
        let cpu = self.mcpu.clone().or_else(|| triple.implied_cpu()).unwrap_or_default();
        let features = self.mattr.join(",");
        let subtargets = Subtargets::new(triple.clone(), &cpu, &features);
        let mut subtargets = subtargets.ok_or_else(|| unknown_target(triple.arch_name()))?;
        if let Some(facts) = facts {
            subtargets = facts.apply_to(subtargets)?;
        }
        check_processor(subtargets.facts(), &cpu, &features, streams)?;
        Ok(subtargets.with_options(self.llc_flags.target_options(&triple, streams)?))
    }

    /// Flags that give another file the target that these gave `file`.
    /// A pass's output has lost
    /// the RUN line that may have named its target.
    pub(crate) fn as_resolved(&self, file: &MirFile, chosen: &Subtargets) -> Self {
        let mtriple = Some(chosen.base().triple().as_str().to_owned());
        Self { mtriple, march: None, ..self.for_clues(&TargetClues::of(file)) }
    }

    /// These flags, for another of our commands.
    pub(crate) fn words(&self) -> Vec<String> {
        let facts = self.facts.facts.as_ref().map(|path| path.display().to_string());
        let named = [
            ("-mtriple", &self.mtriple),
            ("-march", &self.march),
            ("-mcpu", &self.mcpu),
            ("--facts", &facts),
        ];
        let given = named.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?)));
        let mut words: Vec<String> =
            given.chain(self.mattr.iter().map(|features| format!("-mattr={features}"))).collect();
        words.extend(self.llc_flags.words());
        words.extend(self.force_cpu.then(|| "-force-cpu".to_owned()));
        words.extend(self.allow_unknown.then(|| "--allow-unknown".to_owned()));
        words
    }

    /// These flags, with the first RUN line's if nothing else names the target.
    pub(crate) fn for_clues(&self, clues: &TargetClues<'_>) -> Self {
        let is_named = self.mtriple.is_some() || self.march.is_some();
        if is_named || clues.ir_triple.is_some() { self.clone() } else { self.with_run_line(clues.run_lines) }
    }

    /// These flags, with the first RUN line's in place of those that are absent.
    pub(crate) fn with_run_line(&self, text: &str) -> Self {
        let words = run_lines::first_command(text);
        let values = |flag: &'static str| {
            let words = &words;
            words.iter().enumerate().filter_map(move |(at, word)| {
                match word.trim_start_matches('-').strip_prefix(flag)? {
                    "" => words.get(at + 1).cloned(),
                    rest => rest.strip_prefix('=').map(str::to_owned),
                }
            })
        };
        let (mtriple, march) = (values("mtriple").next_back(), values("march").next_back());
        let is_riscv = march.as_ref().or(mtriple.as_ref()).is_some_and(|name| name.starts_with("riscv"));
        Self {
            mtriple,
            march,
            llc_flags: self.llc_flags.with_run_line(is_riscv, |flag| values(flag).next_back()),
            mcpu: self.mcpu.clone().or_else(|| values("mcpu").next_back()),
            mattr: values("mattr").chain(self.mattr.iter().cloned()).collect(),
            ..self.clone()
        }
    }
}

/// Names the first function whose own CPU takes the place of `-mcpu`.
fn warn_if_overridden(file: &MirFile, cpu: &str, streams: &mut Streams) {
    let definitions = file.module().functions().filter(|function| function.is_definition());
    let mut overrides = definitions.filter_map(|function| {
        let mut stated =
            ["target-cpu", "tune-cpu"].into_iter().filter_map(|key| Some((key, function.attribute(key)?)));
        Some((function, stated.find(|&(_, own)| own != cpu)?))
    });
    if let Some((function, (key, own))) = overrides.next() {
        let message = format!("`{}` has \"{key}\"=\"{own}\", which overrides -mcpu={cpu}", function.name());
        let warning = Diagnostic::warning(function.span(), message);
        streams.report(file.source(), &[warning.with_help("add -force-cpu to use -mcpu for every function")]);
    }
}

fn unknown_target(arch: &str) -> Failure {
    let spellings = ARCH_NAMES.into_iter().chain(TARGETS.map(|(_, triple)| triple)).chain([
        "i686",
        "powerpc",
        "powerpc64",
    ]);
    let nearest = did_you_mean(arch, spellings.collect::<std::collections::BTreeSet<_>>())
        .map(|advice| format!("{advice} "));
    let known = TARGETS.map(|(_, triple)| triple).join(", ");
    Failure::Unsupported(format!(
        "unknown target `{arch}`; {}rllc has {known} and their variants",
        nearest.unwrap_or_default()
    ))
}

fn check_processor(
    facts: &TargetFacts,
    cpu: &str,
    features: &str,
    streams: &mut Streams,
) -> Result<(), Failure> {
    for feature in features.split(',').map(|change| change.trim_start_matches(['+', '-'])) {
        if !feature.is_empty() && facts.find_feature(feature).is_none() {
            let advice = did_you_mean(feature, facts.feature_names()).map(|advice| format!("; {advice}"));
            streams.warn(&format!(
                "{} has no feature `{feature}`, so it is ignored{}",
                facts.name(),
                advice.unwrap_or_default()
            ));
        }
    }
    check_cpu(facts, cpu)
}

pub(crate) fn check_cpu(facts: &TargetFacts, cpu: &str) -> Result<(), Failure> {
    if cpu.is_empty() || facts.has_cpu(cpu) {
        return Ok(());
    }
    let all = || format!("the CPUs are {}", facts.cpu_names().collect::<Vec<_>>().join(", "));
    Err(Failure::Message(format!(
        "{} has no CPU `{cpu}`; {}",
        facts.name(),
        did_you_mean(cpu, facts.cpu_names()).unwrap_or_else(all)
    )))
}

/// The usual triple of the target that knows more of the file's opcodes and registers than any other.
fn recognise(clues: &TargetClues<'_>, named: Option<&Facts>) -> Result<&'static str, Failure> {
    let bodies = clues.documents.iter().flat_map(|document| lines(FunctionText::new(document).body));
    let code = bodies.take(SAMPLED_LINES).map(|line| line.split([';', '#']).next().unwrap_or_default());
    let words: Vec<&str> = code
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !"_$%@&.".contains(c)))
        .collect();
    let score = |facts: &TargetFacts| {
        let opcodes = words.iter().filter(|word| facts.find_opcode(word).is_some()).count();
        (opcodes, words.iter().filter_map(|word| facts.find_reg(word.strip_prefix('$')?)).count())
    };
    let mut scores = Vec::new();
    for (target, triple) in TARGETS {
        scores.push((score(facts::best_known(named, target)?), triple));
    }
    scores.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    match scores[..] {
        [(best, triple), (second, _), ..] if best > second || clues.documents.is_empty() => Ok(triple),
        _ => Err(Failure::Message(format!(
            "cannot tell the target of {} from its IR, RUN lines or opcodes; name it with -mtriple",
            clues.file_name
        ))),
    }
}
