//! The passes that one run of `rllc` knows: the built-in ones, and any that the caller adds.

use clap::Command;
use rllc_mir::did_you_mean;
use rllc_mir::text::dialect::reference_pass_name;
use rllc_passes::{Pass, PassOption};
use rustc_hash::FxHashSet;

use super::args::own_flags;
use super::lacking;
use super::pipeline::TRANSLATOR;
use crate::support::failure::Failure;

/// The words of `-passes=` that run nothing: pass manager adaptors, and requests about analyses.
pub(super) const NO_OP_WORDS: [&str; 8] = [
    "none",
    "module",
    "function",
    "cgscc",
    "machine-function",
    "no-op-machine-function",
    "require",
    "invalidate",
];
/// The words of `-passes=` that stand for a built-in pass of another name.
const ALIASES: [&str; 2] = ["print", "verify"];
/// No added pass may have the name of one of these. Any other built-in pass gives way to an added one, so that a
/// program keeps working when rllc gains a pass.
const RESERVED: [&str; 11] = [
    "dead-mi-elimination",
    "machine-cse",
    "machine-gvn-sink",
    "machine-scheduler",
    "machine-sink",
    "machineverifier",
    "postmisched",
    "postra-machine-sink",
    "print-machine-uniformity",
    "si-annotate-control-flow",
    "si-lower-control-flow",
];

pub(crate) struct Catalog {
    passes: Vec<Pass>,
}

impl Catalog {
    pub(crate) fn built_in() -> Self {
        Self { passes: rllc_passes::passes().to_vec() }
    }

    /// The built-in passes and then `extra`. Fails if the command line could not tell two names apart.
    pub(super) fn with(extra: &[Pass]) -> Result<Self, Failure> {
        let mut catalog = Self::built_in();
        catalog
            .passes
            .retain(|own| RESERVED.contains(&own.name()) || !extra.iter().any(|added| clash(own, added)));
        for pass in extra {
            let refusal = |cause| Failure::Message(format!("cannot add the pass `{}`: {cause}", pass.name()));
            catalog.check_name(pass.name()).map_err(refusal)?;
            catalog.passes.push(*pass);
            for option in pass.options() {
                catalog.check_option(option).map_err(refusal)?;
            }
        }
        Ok(catalog)
    }

    fn check_name(&self, name: &str) -> Result<(), String> {
        let cause = if !is_word(name) {
            WORD_RULE
        } else if RESERVED.contains(&name) {
            "a built-in pass has that name"
        } else if NO_OP_WORDS.contains(&name) || ALIASES.contains(&name) {
            "that name has a meaning of its own in -passes"
        } else if self.passes.iter().any(|known| known.name() == name) {
            "another added pass has that name"
        } else {
            return Ok(());
        };
        Err(cause.to_owned())
    }

    /// Passes may share an option by declaring the same one.
    fn check_option(&self, option: &PassOption) -> Result<(), String> {
        let name = option.name;
        if !is_word(name) {
            return Err(format!("its option `{name}` cannot be typed; {WORD_RULE}"));
        }
        if has_flag(own_flags(), name) {
            return Err(format!("its option `-{name}` is one of rllc's own flags"));
        }
        for pass in &self.passes {
            if let Some(first) = pass.options().iter().find(|known| known.name == name) {
                if first != option {
                    return Err(format!("`{}` has a different option named `-{name}`", pass.name()));
                }
                break;
            }
        }
        Ok(())
    }

    pub(super) fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// What `-run-pass` takes.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.passes.iter().map(Pass::name).chain(["none", TRANSLATOR])
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.passes.iter().any(|pass| pass.name() == name)
    }

    /// The options of all passes, each once.
    pub(super) fn options(&self) -> impl Iterator<Item = PassOption> {
        let mut seen = FxHashSet::default();
        self.passes.iter().flat_map(Pass::options).copied().filter(move |option| seen.insert(option.name))
    }

    /// The pass with a name, or an error with the nearest names.
    pub(super) fn find(&self, name: &str) -> Result<Pass, Failure> {
        let find = |name| self.passes.iter().find(|pass| pass.name() == name).copied();
        find(name).or_else(|| find(reference_pass_name(name))).ok_or_else(|| {
            if name == TRANSLATOR {
                return Failure::Message(format!("`{name}` can only be the first pass of -run-pass"));
            }
            if let Some(refusal) = lacking::pass(name) {
                return refusal;
            }
            let advice = did_you_mean(name, self.names())
                .unwrap_or_else(|| format!("the passes are {}", Vec::from_iter(self.names()).join(", ")));
            Failure::Unsupported(format!("unknown pass `{name}`; {advice}"))
        })
    }
}

/// Whether two passes have one name, or different options of one name.
fn clash(a: &Pass, b: &Pass) -> bool {
    let is_contested =
        |option: &PassOption| b.options().iter().any(|other| other.name == option.name && other != option);
    a.name() == b.name() || a.options().iter().any(is_contested)
}

const WORD_RULE: &str = "a name is letters, digits, `-`, `_` and `.`, and does not start with `-`";

fn is_word(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
}

/// Short flags count, since a long flag may be typed with one dash too.
fn has_flag(mut command: Command, name: &str) -> bool {
    // Building adds -help and -version.
    command.build();
    command.get_arguments().any(|flag| {
        flag.get_long() == Some(name) || flag.get_short().is_some_and(|short| name.chars().eq([short]))
    })
}
