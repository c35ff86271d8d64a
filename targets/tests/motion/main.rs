//! The hooks for branches and for code motion, on every target.

mod branches;
mod folding;
mod motion;

use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Source};
use rllc_targets::Subtargets;

/// Reads a function of three blocks, given those instructions of the first that `;` separates.
/// The target is a triple, and perhaps features after a space.
fn read(target: &str, instrs: &str) -> MachineFunction {
    let (triple, features) = target.split_once(' ').unwrap_or((target, ""));
    let lines: String = instrs.split(';').map(|line| format!("    {}\n", line.trim())).collect();
    let text = format!(
        "---\nname: f\nbody: |\n  bb.0:\n    successors: %bb.1, %bb.2\n{lines}  bb.1:\n  bb.2:\n...\n"
    );
    let subtargets = Subtargets::new(Triple::new(triple), "", features).unwrap();
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap()
}

fn last(function: &MachineFunction) -> rllc_mir::Instr<'_> {
    function.entry().unwrap().last().unwrap()
}
