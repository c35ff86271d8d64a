//! Building the pass pipeline from the flags.

use rllc_mir::subtarget::{Arch, Triple};
use rllc_passes::{Options, Pass, Pipeline};

use super::args::Args;
use super::catalog::{Catalog, NO_OP_WORDS};
use super::lacking;
use crate::support::failure::Failure;

/// What turns LLVM IR into machine functions. It stands among the passes, but has no function to work on.
pub(super) const TRANSLATOR: &str = "irtranslator";

/// Whether the flags ask for the translation of LLVM IR.
pub(super) fn translates(args: &Args, catalog: &Catalog) -> Result<bool, Failure> {
    match &args.stop_after {
        Some(name) if name == TRANSLATOR => Ok(true),
        Some(name) => Err(Failure::Unsupported(format!(
            "llc can stop after `{name}` and rllc only after `{TRANSLATOR}`; name the passes to run with -run-pass"
        ))),
        None => Ok(args.run_pass.first().is_some_and(|first| first == TRANSLATOR && !catalog.has(first))),
    }
}

/// The passes of `-passes=`, such as `machine-function(machine-cse,machine-sink<enable-sink-fold>)`.
fn new_manager_passes(text: &str, catalog: &Catalog, options: &mut Options) -> Result<Vec<Pass>, Failure> {
    let mut found = Vec::new();
    for element in text.split([',', '(', ')']).map(str::trim) {
        let (name, parameters) =
            element.strip_suffix('>').and_then(|rest| rest.split_once('<')).unwrap_or((element, ""));
        match name {
            _ if name.is_empty() || NO_OP_WORDS.contains(&name) => {}
            "print" if !parameters.is_empty() => {
                let printer = catalog.find(&format!("print-{parameters}"));
                found.push(printer.map_err(|unknown| lacking::pass(element).unwrap_or(unknown))?);
            }
            "verify" if parameters.is_empty() => found.push(catalog.find("machineverifier")?),
            "verify" => found.push(catalog.find(element)?),
            _ => {
                let pass = catalog.find(name)?;
                for parameter in parameters.split(';').filter(|parameter| !parameter.is_empty()) {
                    let (key, value) = parameter.split_once('=').unwrap_or((parameter, "true"));
                    set_parameter(&pass, key, value, options)?;
                }
                found.push(pass);
            }
        }
    }
    Ok(found)
}

/// A parameter stands for the pass's option of that name, or for each target's option, as in `aarch64-KEY`.
fn set_parameter(pass: &Pass, key: &str, value: &str, options: &mut Options) -> Result<(), Failure> {
    let mut is_known = false;
    for &option in pass.options() {
        if option.name == key || option.name.split_once('-').is_some_and(|(_, rest)| rest == key) {
            options.set(option, value).map_err(Failure::message)?;
            is_known = true;
        }
    }
    if is_known { Ok(()) } else { Err(Failure::Message(format!("{} has no parameter `{key}`", pass.name()))) }
}

/// Refuses the values of llc's flags under which llc would give another result than we do.
pub(super) fn check_flags(args: &Args, pipeline: &Pipeline, triple: &Triple) -> Result<(), Failure> {
    let flags = &args.target.llc_flags;
    if flags.switch("debugify-and-strip-all-safe") == Some(true) {
        return Err(Failure::Unsupported("llc has -debugify-and-strip-all-safe and rllc does not".into()));
    }
    // On the other targets the scheduler follows whole registers, whether or not their lanes are tracked.
    let schedules = pipeline.steps.iter().any(|step| step.pass.name() == "machine-scheduler");
    if flags.switch("enable-subreg-liveness") == Some(false) && schedules && triple.arch() == Arch::Amdgcn {
        let cause = "llc can schedule for AMDGPU under -enable-subreg-liveness=false and rllc cannot";
        return Err(Failure::Unsupported(cause.into()));
    }
    Ok(())
}

pub(super) fn build(args: &Args, catalog: &Catalog) -> Result<Pipeline, Failure> {
    let mut options = args.pass_options.clone();
    options.opt_level = args.opt_level;
    // LLC-QUIRK: under -run-pass, llc ignores !tbaa and alias scopes; under -passes it uses them.
    options.alias_metadata = args.passes.is_some();
    let passes = match &args.passes {
        Some(text) => new_manager_passes(text, catalog, &mut options)?,
        None if args.run_pass.is_empty() && args.stop_after.is_none() => {
            return Err(Failure::Unsupported(
                "name the passes to run with -run-pass, or give -run-pass=none; rllc emits no assembly"
                    .into(),
            ));
        }
        None => args
            .run_pass
            .iter()
            .skip(translates(args, catalog)?.into())
            .filter(|name| *name != "none")
            .map(|name| catalog.find(name))
            .collect::<Result<_, _>>()?,
    };
    let explain = &args.explain;
    let mut pipeline = Pipeline::new(passes);
    pipeline.options = options;
    pipeline.verify_each = args.verify_machineinstrs;
    pipeline.verify_motion = args.verify_motion;
    pipeline.verify_semantics = args.verify_semantics;
    pipeline.printed_functions = explain.filter_print_funcs.clone();
    pipeline.print_options.simplify = args.simplify_mir;
    pipeline.print_options.hide_locations = args.mir_debug_loc == Some(false);
    for name in explain.print_before.iter().chain(&explain.print_after) {
        catalog.find(name)?;
    }
    for step in &mut pipeline.steps {
        let is_among = |names: &[String]| names.iter().any(|name| name == step.pass.name());
        step.print_before = explain.print_before_all || is_among(&explain.print_before);
        step.print_after = explain.print_after_all || is_among(&explain.print_after);
    }
    Ok(pipeline)
}
