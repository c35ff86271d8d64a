//! The rarer flags of llc that we honour, or accept because they cannot change a result.
//!
//! Each argument of clap costs start-up time, so one of these is declared only on a command line that has it.

use std::ffi::OsString;

use clap::builder::{BoolishValueParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command};
use rllc_mir::subtarget::{Arch, TargetOptions, Triple};
use rllc_targets::RISCV_ABIS;

use crate::Streams;
use crate::support::cli;
use crate::support::failure::Failure;

#[derive(Clone, Copy)]
enum Value {
    Switch,
    Number,
    Word,
    OneOf(&'static [&'static str]),
}
use Value::{Number, OneOf, Switch, Word};

pub(crate) struct LlcFlag(&'static str, Value);

const FRAME_POINTERS: &[&str] = &["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"];

/// The flags that describe the target.
pub(crate) const OF_THE_TARGET: &[LlcFlag] = &[
    LlcFlag("code-model", OneOf(&["tiny", "small", "kernel", "medium", "large"])),
    LlcFlag("frame-pointer", OneOf(FRAME_POINTERS)),
    LlcFlag("relocation-model", OneOf(&["static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"])),
    LlcFlag("target-abi", Word),
];

/// The flags that only `rllc` takes.
pub(crate) const OF_A_RUN: &[LlcFlag] = &[
    // rllc reads these.
    LlcFlag("debug", Switch),
    LlcFlag("debugify-and-strip-all-safe", Switch),
    LlcFlag("enable-subreg-liveness", Switch),
    // What these ask for is always done, stated in the MIR, or not read by any of our passes.
    LlcFlag("aarch64-enable-subreg-liveness-tracking", Switch),
    LlcFlag("debug-entry-values", Switch),
    LlcFlag("experimental-debug-variable-locations", Switch),
    // `phi-node-elimination` splits edges only after llc's `livevars`, which rllc lacks.
    LlcFlag("disable-phi-elim-edge-splitting", Switch),
    LlcFlag("no-phi-elim-live-out-early-exit", Switch),
    LlcFlag("phi-elim-split-all-critical-edges", Switch),
    // These add or remove a pass of the whole pipeline, and do not affect `-run-pass`.
    LlcFlag("disable-copyprop", Switch),
    LlcFlag("enable-implicit-null-checks", Switch),
    // These choose or tune passes of the whole pipeline that rllc lacks.
    LlcFlag("amdgpu-atomic-optimizer-strategy", OneOf(&["DPP", "Iterative", "None"])),
    LlcFlag("amdgpu-dce-in-ra", Switch),
    LlcFlag("amdgpu-enable-delay-alu", Switch),
    LlcFlag("disable-block-placement", Switch),
    LlcFlag("disable-branch-fold", Switch),
    LlcFlag("disable-peephole", Switch),
    LlcFlag("disable-strictnode-mutation", Switch),
    LlcFlag("fast-isel", Switch),
    LlcFlag("global-isel", Switch),
    LlcFlag("global-isel-abort", OneOf(&["0", "1", "2"])),
    LlcFlag("new-reg-bank-select", Switch),
    LlcFlag("regalloc", OneOf(&["default", "basic", "fast", "greedy", "pbqp"])),
    // These take a pass out of the whole pipeline. As in llc, `-run-pass` still runs it.
    LlcFlag("disable-machine-licm", Switch),
    LlcFlag("disable-postra-machine-licm", Switch),
    // These make llc check its own analyses and other passes.
    LlcFlag("verify-cfiinstrs", Switch),
    LlcFlag("verify-coalescing", Switch),
    LlcFlag("verify-dom-info", Switch),
    LlcFlag("verify-loop-info", Switch),
    LlcFlag("verify-machine-dom-info", Switch),
    LlcFlag("verify-regalloc", Switch),
    // These shape assembly and object files.
    LlcFlag("aarch64-neon-syntax", OneOf(&["generic", "apple"])),
    LlcFlag("asm-verbose", Switch),
    LlcFlag("data-sections", Switch),
    LlcFlag("debugger-tune", OneOf(&["gdb", "lldb", "dbx", "sce"])),
    LlcFlag("dwarf-version", Number),
    LlcFlag("function-sections", Switch),
    LlcFlag("ppc-asm-full-reg-names", Switch),
    LlcFlag("ppc-vsr-nums-as-vr", Switch),
    LlcFlag("riscv-no-aliases", Switch),
    LlcFlag("show-mc-encoding", Switch),
    LlcFlag("x86-asm-syntax", OneOf(&["att", "intel"])),
];

/// Keeps these apart from a command's own arguments.
const ID_PREFIX: &str = "llc ";

impl LlcFlag {
    fn is_among(&self, args: &[OsString]) -> bool {
        cli::mentions(args, self.0)
    }

    fn argument(&self) -> Arg {
        let id = format!("{ID_PREFIX}{}", self.0);
        let arg = Arg::new(&id).long(self.0).overrides_with(id).hide(true);
        match self.1 {
            Switch => {
                let optional = arg.value_name("BOOL").num_args(0..=1).require_equals(true);
                let parser = BoolishValueParser::new().map(|is_on| is_on.to_string());
                optional.default_missing_value("true").value_parser(parser)
            }
            Number => arg.value_name("N").value_parser(clap::value_parser!(u32).map(|it| it.to_string())),
            Word => arg.value_name("NAME"),
            OneOf(words) => arg.value_name("WORD").value_parser(words.to_vec()),
        }
    }
}

/// Adds those of `flags` that `args` mention, unless the command has a flag of that name.
pub(crate) fn declare(mut command: Command, flags: &[LlcFlag], args: &[OsString]) -> Command {
    for flag in flags.iter().filter(|flag| flag.is_among(args)) {
        if command.get_arguments().all(|own| own.get_long() != Some(flag.0)) {
            command = command.arg(flag.argument());
        }
    }
    command
}

/// Gives the flags of the target to the subcommand of `rmir` that runs, if it takes a target.
pub(crate) fn declare_for_subcommand(command: Command, args: &[OsString]) -> Command {
    if !OF_THE_TARGET.iter().any(|flag| flag.is_among(args)) {
        return command;
    }
    command.mut_subcommands(|subcommand| {
        let takes_a_target = subcommand.get_arguments().any(|arg| arg.get_id() == "force_cpu");
        if takes_a_target { declare(subcommand, OF_THE_TARGET, args) } else { subcommand }
    })
}

/// The names and values that were given.
#[derive(Clone, Debug, Default)]
pub(crate) struct LlcFlags(Vec<(String, String)>);

impl clap::FromArgMatches for LlcFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = matches.ids().filter_map(|id| {
            let name = id.as_str().strip_prefix(ID_PREFIX)?;
            Some((name.to_owned(), matches.get_one::<String>(id.as_str())?.clone()))
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}

/// [`declare`] adds the arguments.
impl clap::Args for LlcFlags {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl LlcFlags {
    fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn switch(&self, name: &str) -> Option<bool> {
        self.value(name).map(|value| value == "true")
    }

    /// The flags of the target, for another of our commands or for llc.
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        OF_THE_TARGET.iter().filter_map(|LlcFlag(name, _)| Some(format!("-{name}={}", self.value(name)?)))
    }

    /// These flags, with a RUN line's in place of those that are absent. Only values that we honour are taken,
    /// since a file must stay readable whatever its RUN line says.
    pub(super) fn with_run_line(
        &self,
        is_riscv: bool,
        stated: impl Fn(&'static str) -> Option<String>,
    ) -> Self {
        let abis = if is_riscv { RISCV_ABIS } else { &[] };
        let honoured =
            [("frame-pointer", FRAME_POINTERS), ("relocation-model", &["pic"]), ("target-abi", abis)];
        let taken = honoured.into_iter().filter_map(|(name, values)| {
            Some((name.to_owned(), stated(name).filter(|value| values.contains(&value.as_str()))?))
        });
        Self(taken.chain(self.0.iter().cloned()).collect())
    }

    /// What the flags mean for a triple. A model that its back end lacks is an error, as in llc.
    pub(super) fn target_options(
        &self,
        triple: &Triple,
        streams: &mut Streams,
    ) -> Result<TargetOptions, Failure> {
        let lacking =
            |what: &str, model| Failure::Message(format!("{} has no {what} `{model}`", triple.as_str()));
        if let Some(model) = self.value("code-model").filter(|model| !has_code_model(triple, model)) {
            return Err(lacking("code model", model));
        }
        let relocation = self.value("relocation-model");
        if let Some(model) = relocation.filter(|&model| triple.is_aix() && model != "pic") {
            return Err(lacking("relocation model", model));
        }
        Ok(TargetOptions {
            abi: self.abi(triple, streams)?,
            frame_pointer: FRAME_POINTERS
                .iter()
                .copied()
                .find(|&kind| self.value("frame-pointer") == Some(kind)),
            is_pic: relocation == Some("pic"),
        })
    }

    fn abi(&self, triple: &Triple, streams: &mut Streams) -> Result<Option<&'static str>, Failure> {
        let Some(name) = self.value("target-abi").filter(|name| !name.is_empty()) else { return Ok(None) };
        let modelled: &[&str] = match triple.arch() {
            Arch::Riscv32 | Arch::Riscv64 => return riscv_abi(name, triple, streams),
            Arch::Ppc64 if triple.is_big_endian() => &["elfv1"],
            Arch::Ppc64 => &["elfv2"],
            Arch::AArch64 if triple.is_darwin() => &["darwinpcs"],
            Arch::AArch64 => &["aapcs"],
            _ => &[],
        };
        if modelled.contains(&name) {
            return Ok(None);
        }
        Err(Failure::Unsupported(format!(
            "rllc has only the default ABI of {}, and not `{name}`",
            triple.as_str()
        )))
    }
}

fn riscv_abi(name: &str, triple: &Triple, streams: &mut Streams) -> Result<Option<&'static str>, Failure> {
    let Some(&abi) = RISCV_ABIS.iter().find(|&&abi| abi == name) else {
        return Err(Failure::Message(format!(
            "RISC-V has no ABI `{name}`; the ABIs are {}",
            RISCV_ABIS.join(", ")
        )));
    };
    let fits = abi.starts_with("lp64") == triple.is_64_bit();
    if !fits {
        streams.warn(&format!("{} cannot have the ABI `{abi}`, so it is ignored", triple.arch_name()));
    }
    Ok(fits.then_some(abi))
}

fn has_code_model(triple: &Triple, model: &str) -> bool {
    match model {
        "tiny" => triple.arch() == Arch::AArch64,
        "kernel" => matches!(triple.arch(), Arch::X86 | Arch::X86_64),
        "medium" => triple.arch() != Arch::AArch64,
        _ => true,
    }
}
