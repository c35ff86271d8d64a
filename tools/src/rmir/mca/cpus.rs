//! Which CPU is simulated, and its scheduling model.

use rllc_mir::facts::TargetFacts;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Diagnostic, MachineFunction};

use crate::input::target_args::TargetArgs;

/// The CPU whose model stands for one that LLVM has dropped.
pub(crate) fn modelled_as(cpu: &str) -> &str {
    if matches!(cpu, "gfx940" | "gfx941") { "gfx942" } else { cpu }
}

/// The flags to read a file with, when `cpu` is to be simulated for every function.
pub(crate) fn target_for(flags: &TargetArgs, cpu: Option<&str>) -> TargetArgs {
    TargetArgs { mcpu: cpu.map(|cpu| modelled_as(cpu).to_owned()), keeps_quiet_on_cpu: true, ..flags.clone() }
}

/// The CPU that a function is tuned for.
pub(crate) fn own_cpu(function: &MachineFunction) -> &str {
    let subtarget = function.subtarget();
    if subtarget.tune_cpu().is_empty() { subtarget.cpu() } else { subtarget.tune_cpu() }
}

/// A CPU's model, if it has any data to simulate with.
pub(crate) fn model_of_cpu(facts: &'static TargetFacts, cpu: &str) -> Result<SchedModel, String> {
    let model = SchedModel::of_cpu(facts, modelled_as(cpu));
    if model.has_timings() || model.has_itineraries() {
        return Ok(model);
    }
    Err(format!("the CPU `{cpu}` has no scheduling model"))
}

/// [`model_of_cpu`], with an error that points at the function.
pub(crate) fn model_of(function: &MachineFunction, cpu: &str) -> Result<SchedModel, Diagnostic> {
    model_of_cpu(function.facts(), cpu)
        .map_err(|cause| Diagnostic::error(function.span(), cause).with_help("name another with -mcpu"))
}
