//! `print-machine-uniformity`: prints the result of the uniformity analysis, and changes nothing.

use rllc_mir::{Diagnostic, MachineFunction, Properties};

use crate::analysis::uniformity::Uniformity;
use crate::{Pass, PassContext};

pub(crate) const PASS: Pass = Pass::new(
    "print-machine-uniformity",
    "Print which values and branches differ between a GPU's lanes",
    run,
)
.requires(Properties::IS_SSA)
.mandatory();

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let cycles = context.cycles(function);
    let uniformity = Uniformity::new(function, &context.dominators(function), &cycles);
    if let Some(consequence) = uniformity.cap_reached() {
        context.report_cap(function, consequence);
    }
    context.print(&uniformity.listing(function, &cycles));
    Ok(())
}
