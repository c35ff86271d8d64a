//! Finding the target of a pair of files. Only following registers and reading assembly need one.

use std::collections::BTreeSet;
use std::io::{empty, sink};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rllc_assembly::Piece;
use rllc_mir::llvm_ir::Module;
use rllc_mir::{MirFile, Source, Span};
use rustc_hash::FxHashMap;

use super::compare::Options;
use super::read::Assembler;
use super::registers::Machine;
use crate::Streams;
use crate::input::target_args::TargetArgs;

/// How many lines of instructions are looked at to recognise a target.
const SAMPLED_LINES: usize = 100;
/// Of two that fit a text equally well, the earlier is taken.
const ARCHITECTURES: [&str; 6] = ["x86_64", "i686", "aarch64", "riscv64", "powerpc64le", "amdgcn"];

/// Runs something that would warn of flags, which are no concern of a diff.
pub(super) fn quietly<T>(work: impl FnOnce(&mut Streams) -> T) -> T {
    work(&mut Streams::new(&mut empty(), &mut sink(), &mut sink()))
}

/// The target flags of a run, and the machines that it has needed so far.
pub(crate) struct Targets<'f> {
    pub(super) flags: &'f TargetArgs,
    machines: Mutex<FxHashMap<Vec<String>, Option<Arc<Machine>>>>,
}

impl<'f> Targets<'f> {
    pub(crate) fn new(flags: &'f TargetArgs) -> Self {
        Self { flags, machines: Mutex::default() }
    }

    /// Only AMDGPU's syntax depends on the CPU.
    fn machine(
        &self,
        mtriple: Option<String>,
        march: Option<String>,
        cpu: Option<&str>,
    ) -> Option<Arc<Machine>> {
        let is_gpu = mtriple.iter().chain(&march).any(|name| name.starts_with("amdg"));
        let mcpu = cpu.filter(|_| is_gpu).map(str::to_owned);
        let flags =
            TargetArgs { mtriple, march, mcpu, facts: self.flags.facts.clone(), ..TargetArgs::default() };
        let mut machines = self.machines.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || quietly(|streams| Machine::new(&flags, streams)).map(Arc::new);
        machines.entry(flags.words()).or_insert_with(make).clone()
    }
}

/// How a piece of assembly is to be read.
pub(super) struct AssemblyTarget {
    machine: Option<Arc<Machine>>,
    is_intel: bool,
    pub(super) cpu: Option<String>,
}

impl AssemblyTarget {
    pub(super) fn assembler(&self) -> Assembler {
        let known = self.machine.clone().and_then(|machine| Some((machine.syntax()?, machine)));
        let is_intel =
            self.is_intel && known.as_ref().is_some_and(|it| it.1.subtarget.facts().name() == "x86");
        let variant =
            if is_intel { 1 } else { known.as_ref().map_or(0, |(syntax, _)| syntax.usual_variant()) };
        Assembler { known: known.map(|(syntax, machine)| (machine, syntax)), variant }
    }
}

/// What the functions of a pair of files share. Each part is made when it is first needed.
pub(super) struct Surroundings<'a> {
    targets: &'a Targets<'a>,
    pub(super) sources: [&'a Source; 2],
    ir: [Option<&'a str>; 2],
    modules: [OnceLock<Module>; 2],
    machine_of_mir: OnceLock<Option<Arc<Machine>>>,
    lacks_target: AtomicBool,
    notices: Mutex<BTreeSet<String>>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(targets: &'a Targets<'a>, sources: [&'a Source; 2], ir: [Option<&'a str>; 2]) -> Self {
        let (modules, machine_of_mir, lacks_target, notices) = Default::default();
        Self { targets, sources, ir, modules, machine_of_mir, lacks_target, notices }
    }

    pub(super) fn module(&self, side: usize) -> &Module {
        self.modules[side].get_or_init(|| {
            let text = self.ir[side].unwrap_or_default();
            Module::new(Arc::new(Source::new("", text)), self.ir[side].map(|_| Span::within(text, text)))
        })
    }

    /// The flags, or else those of a RUN line: the one given, or the first of either file.
    fn flags(&self, run: Option<&str>) -> TargetArgs {
        let flags = self.targets.flags;
        let texts = run
            .into_iter()
            .chain(self.sources.iter().rev().map(|source| source.text()).filter(|_| run.is_none()));
        let mut candidates = [flags.clone()].into_iter().chain(texts.map(|text| flags.with_run_line(text)));
        let named = candidates.find(|flags| flags.mtriple.is_some() || flags.march.is_some());
        named.unwrap_or_else(|| flags.with_run_line(run.unwrap_or(self.sources[1].text())))
    }

    /// The machine that the flags, a RUN line or the IR names.
    pub(super) fn stated_machine(&self, run: Option<&str>) -> Option<Arc<Machine>> {
        let TargetArgs { mtriple, march, mcpu, .. } = self.flags(run);
        let mtriple = mtriple.or_else(|| self.stated_triple());
        mtriple.as_ref().or(march.as_ref())?;
        self.targets.machine(mtriple, march, mcpu.as_deref())
    }

    fn stated_triple(&self) -> Option<String> {
        [1, 0]
            .into_iter()
            .find_map(|side| self.module(side).triple().filter(|it| !it.is_empty()))
            .map(str::to_owned)
    }

    pub(super) fn machine_of_mir(&self) -> Option<&Machine> {
        let recognised = || {
            let file = MirFile::new(Source::new("", self.sources[1].text())).ok()?;
            let subtargets = quietly(|streams| self.targets.flags.resolve(&file, streams)).ok()?;
            self.targets.machine(Some(subtargets.base().triple().as_str().to_owned()), None, None)
        };
        let machine = self.machine_of_mir.get_or_init(|| self.stated_machine(None).or_else(recognised));
        if machine.is_none() {
            self.lacks_target();
        }
        machine.as_deref()
    }

    /// `text` is the assembly, which tells its target if nothing else does.
    pub(super) fn target_of_assembly(&self, run: Option<&str>, text: &str) -> AssemblyTarget {
        let flags = self.flags(run);
        let gpu = text
            .split_once(".amdgcn_target")
            .and_then(|(_, rest)| rest.split(['-', ':', '"']).find(|it| it.starts_with("gfx")));
        let is_stated = flags.mtriple.is_some() || flags.march.is_some() || self.stated_triple().is_some();
        let cpu = flags.mcpu.or(gpu.map(str::to_owned));
        let is_intel = text.contains(".intel_syntax") || run.is_some_and(|run| run.contains("=intel"));
        let on = |machine| AssemblyTarget { machine, is_intel, cpu: cpu.clone() };
        if is_stated {
            return on(self.stated_machine(run));
        }
        let system = if text.contains("__TEXT,") {
            "apple-macosx"
        } else if text.contains(".seh_proc") || text.contains(".scl") {
            "pc-windows-msvc"
        } else {
            "unknown-linux-gnu"
        };
        let is_code =
            |line: &&str| line.starts_with([' ', '\t']) && line.trim_start().starts_with(char::is_alphabetic);
        let indented = Vec::from_iter(text.lines().filter(is_code).take(SAMPLED_LINES));
        let sample = if indented.is_empty() { text.lines().take(SAMPLED_LINES).collect() } else { indented }
            .join("\n");
        let candidates = ARCHITECTURES
            .map(|arch| on(self.targets.machine(Some(format!("{arch}-{system}")), None, cpu.as_deref())));
        let scored =
            candidates.into_iter().rev().filter_map(|target| Some((understood(&target, &sample)?, target)));
        scored.max_by_key(|(count, _)| *count).map_or_else(|| on(None), |(_, target)| target)
    }

    pub(super) fn lacks_target(&self) {
        self.lacks_target.store(true, Ordering::Relaxed);
    }

    pub(super) fn notice(&self, text: String) {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).insert(text);
    }

    pub(super) fn notices(&self, options: &Options) -> Vec<String> {
        if options.ignore_registers && self.lacks_target.load(Ordering::Relaxed) {
            self.notice(
                "registers are compared as text, since the target is not known; try -mtriple".to_owned(),
            );
        }
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

/// How many instructions a target reads in a text, if that is most of them.
fn understood(target: &AssemblyTarget, text: &str) -> Option<usize> {
    let Assembler { known, variant } = target.assembler();
    let (_, syntax) = known?;
    let (mut known, mut all) = (0, 0);
    for piece in syntax.pieces(text) {
        if let Piece::Statement(statement) = piece
            && !statement.starts_with('.')
            && !statement.contains("{{")
        {
            known += usize::from(syntax.effects(statement, variant).is_some());
            all += 1;
        }
    }
    (known * 3 > all * 2).then_some(known)
}
