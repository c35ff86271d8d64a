//! `riscv-load-store-opt`: joins loads and stores of adjacent words after register allocation, on the
//! subtargets that have instructions for that.

mod mips;
mod pairs;
mod xqcilsm;
mod zilsd;

use rllc_mir::{Diagnostic, MachineFunction, Properties};
use rllc_targets::features;

use self::pairs::Extension;
use crate::{Pass, PassContext, PassOption};

features!(riscv: XMIPSLSP, XQCILSM, ZILSD);

const SCAN_LIMIT: PassOption = PassOption::number(
    "riscv-load-store-scan-limit",
    "How many instructions to search for the other half of a pair (128)",
);
const MIPS_PAIRS: PassOption =
    PassOption::flag("use-riscv-mips-load-store-pairs", "Form the pairs of Xmipslsp (off)");

pub(crate) const PASS: Pass =
    Pass::new("riscv-load-store-opt", "Pair loads and stores, where the subtarget has pairs", run)
        .only_for("riscv")
        .requires(Properties::NO_VREGS)
        .with_options(&[SCAN_LIMIT, MIPS_PAIRS]);

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let (subtarget, options) = (function.subtarget(), context.options());
    let is_32_bit = !subtarget.triple().is_64_bit();
    let has_zilsd = is_32_bit && subtarget.has(ZILSD);
    let limit = options.number(SCAN_LIMIT).unwrap_or(128);
    if is_32_bit && subtarget.has(XQCILSM) {
        pairs::form(function, context, Extension::Xqcilsm, limit);
    } else if subtarget.has(XMIPSLSP) && options.flag(MIPS_PAIRS) == Some(true) {
        pairs::form(function, context, Extension::Xmipslsp, limit);
    }
    if has_zilsd {
        zilsd::lower_pseudos(function, context);
    }
    Ok(())
}
