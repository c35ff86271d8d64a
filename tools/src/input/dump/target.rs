//! The target of a log: from the flags, else its IR, else its opcodes.

use std::cell::RefCell;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::Triple;
use rllc_mir::{MirFile, Source};
use rustc_hash::FxHashMap;

use super::text::{instructions, pattern};
use super::{Excerpt, operands};
use crate::Streams;
use crate::input::target_args::TargetArgs;
use crate::support::failure::Failure;

pub(crate) struct DumpTarget {
    pub(crate) triple: Triple,
    pub(crate) facts: &'static TargetFacts,
    pub(super) is_guessed: bool,
    /// Finding a mask walks the registers, and a log repeats the same few.
    masks: RefCell<FxHashMap<String, (String, bool)>>,
}

impl DumpTarget {
    /// A target that only the opcodes name gets a warning.
    pub(crate) fn of(
        excerpts: &[&Excerpt<'_>],
        args: &TargetArgs,
        streams: &mut Streams,
    ) -> Result<Self, Failure> {
        let log = excerpts.first().map_or("", |excerpt| excerpt.log);
        let stated = excerpts.iter().find_map(|excerpt| excerpt.ir.triple());
        let mtriple = args.mtriple.clone().or(stated.map(str::to_owned));
        let is_guessed = mtriple.is_none() && args.march.is_none();
        let mut sample = "name: f\nbody: |\n".to_owned();
        for subject in excerpts.iter().flat_map(|excerpt| &excerpt.subjects).filter(|_| is_guessed) {
            sample.extend(instructions(&subject.snapshot.text).map(|it| format!("  {}\n", it.code)));
        }
        // The CPU and the features are checked when the converted text is read.
        let args = TargetArgs { mtriple, mcpu: None, mattr: Vec::new(), force_cpu: false, ..args.clone() };
        let file = MirFile::new(Source::new(log, &sample)).map_err(Failure::message)?;
        let subtargets = args.resolve(&file, streams)?;
        let (facts, mut triple) = (subtargets.facts(), subtargets.base().triple().clone());
        if is_guessed {
            let name = of_width(facts.name(), triple.as_str(), &sample).map_err(|choices| {
                Failure::Message(format!(
                    "{log} has no triple, and its code may be for {choices}; name the target with -mtriple"
                ))
            })?;
            streams.warn(&format!("{log} has no triple, so it is read as {name}; -mtriple names another"));
            triple = Triple::new(name);
        }
        Ok(Self { triple, facts, is_guessed, masks: RefCell::default() })
    }

    pub(super) fn regmask(&self, list: &str) -> (String, bool) {
        let mut masks = self.masks.borrow_mut();
        masks.entry(list.to_owned()).or_insert_with(|| operands::regmask(list, self.facts)).clone()
    }
}

/// The triple of the width that the code shows, or the choices if it shows none.
fn of_width<'t>(target: &str, usual: &'t str, code: &str) -> Result<&'t str, &'static str> {
    let (wide, narrow, choices) = match target {
        "x86" => (
            pattern!(r"\$r([a-d]x|[sd]i|[sbi]p|\d)|:gr64|RET64|= COPY (killed )?\$e[sd]i\b"),
            (pattern!(r"\$esp\b|RET32|%fixed-stack"), "i686"),
            "x86_64 or i686",
        ),
        "ppc" => (
            pattern!(r"\$x\d|:g8rc|\$lr8"),
            (pattern!(r"\$lr\b|\$r1\b"), "powerpc"),
            "powerpc64le, powerpc64 or powerpc",
        ),
        "riscv" => (
            pattern!(r"\b(LD|SD|LWU|(ADD|SUB|MUL|DIV|REM|S[LR][LA])[IU]?W|\w+_UW|FMV_X_D|FMV_D_X)\b"),
            (pattern!(r"SW (killed )?\$x1, \$x2"), "riscv32"),
            "riscv64 or riscv32",
        ),
        _ => return Ok(usual),
    };
    match narrow {
        _ if wide.is_match(code) => Ok(usual),
        (narrow, triple) if narrow.is_match(code) => Ok(triple),
        _ => Err(choices),
    }
}
