//! From the flags to a pipeline.

use rllc_mir::did_you_mean;
use rllc_passes::{Options, Pass, Pipeline, find_pass, passes};

use super::args::Args;
use crate::support::failure::Failure;

/// The pass with a name, or an error with the nearest names.
pub(crate) fn named_pass(name: &str) -> Result<Pass, Failure> {
    find_pass(name).copied().ok_or_else(|| {
        let names = || passes().iter().map(Pass::name).chain(["none"]);
        let advice = did_you_mean(name, names())
            .unwrap_or_else(|| format!("the passes are {}", names().collect::<Vec<_>>().join(", ")));
        Failure::Unsupported(format!("unknown pass `{name}`; {advice}"))
    })
}

/// The passes of `-passes=`, such as `machine-function(machine-cse,machine-sink<enable-sink-fold>)`.
fn new_manager_passes(text: &str, options: &mut Options) -> Result<Vec<Pass>, Failure> {
    const NO_WORK: [&str; 9] = [
        "",
        "none",
        "module",
        "function",
        "cgscc",
        "machine-function",
        "no-op-machine-function",
        "require",
        "invalidate",
    ];
    let mut found = Vec::new();
    for element in text.split([',', '(', ')']).map(str::trim) {
        let (name, parameters) =
            element.strip_suffix('>').and_then(|rest| rest.split_once('<')).unwrap_or((element, ""));
        match name {
            _ if NO_WORK.contains(&name) => {}
            "print" if !parameters.is_empty() => found.push(named_pass(&format!("print-{parameters}"))?),
            "verify" if parameters.is_empty() => found.push(named_pass("machineverifier")?),
            _ => {
                let pass = named_pass(name)?;
                for parameter in parameters.split(';').filter(|parameter| !parameter.is_empty()) {
                    let (key, value) = parameter.split_once('=').unwrap_or((parameter, "true"));
                    // A parameter stands for the option of that name, or for each target's: `aarch64-KEY`.
                    let mut meant = pass
                        .options()
                        .iter()
                        .filter(|option| {
                            option.name == key
                                || option.name.split_once('-').is_some_and(|(_, rest)| rest == key)
                        })
                        .peekable();
                    meant
                        .peek()
                        .ok_or_else(|| Failure::Message(format!("{name} has no parameter `{key}`")))?;
                    meant.try_for_each(|&option| options.set(option, value)).map_err(Failure::message)?;
                }
                found.push(pass);
            }
        }
    }
    Ok(found)
}

pub(super) fn build(args: &Args) -> Result<Pipeline, Failure> {
    let mut options = args.pass_options.0.clone();
    options.opt_level = args.opt_level;
    options.alias_metadata = args.passes.is_some();
    let passes = match &args.passes {
        Some(text) => new_manager_passes(text, &mut options)?,
        None if args.run_pass.is_empty() => {
            return Err(Failure::Unsupported(
                "name the passes to run with -run-pass, or give -run-pass=none; rllc emits no assembly"
                    .into(),
            ));
        }
        None => args
            .run_pass
            .iter()
            .filter(|name| *name != "none")
            .map(|name| named_pass(name))
            .collect::<Result<_, _>>()?,
    };
    let explain = &args.explain;
    let mut pipeline = Pipeline::new(passes);
    pipeline.options = options;
    pipeline.verify_each = args.verify_machineinstrs;
    pipeline.verify_motion = args.verify_motion;
    pipeline.printed_functions = explain.filter_print_funcs.clone();
    pipeline.print_options.simplify = args.simplify_mir;
    pipeline.print_options.hide_locations = args.mir_debug_loc == Some(false);
    for name in [&explain.print_before, &explain.print_after, &explain.debug_only].into_iter().flatten() {
        named_pass(name)?;
    }
    for step in &mut pipeline.steps {
        let is_among = |names: &[String]| names.iter().any(|name| name == step.pass.name());
        step.print_before = explain.print_before_all || is_among(&explain.print_before);
        step.print_after = explain.print_after_all || is_among(&explain.print_after);
    }
    Ok(pipeline)
}
