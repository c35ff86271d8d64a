//! Alias analysis, the replacement of uses, and the passes that remove redundant instructions.

mod alias;
mod alias_limits;
mod caps;
mod commute;
mod equivalence;
mod fail_closed;
mod interpreter;
mod motion;
mod programs;
mod properties;
mod replace;
mod sinking;
mod testing;

use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Source};
use rllc_targets::Subtargets;

/// Reads the function `f`, given the IR beside it and its body.
fn read(triple: &str, features: &str, ir: &str, body: &str) -> MachineFunction {
    let indented =
        |text: &str| text.lines().map(|line| format!("  {}\n", line.trim_start())).collect::<String>();
    let module = if ir.is_empty() { String::new() } else { format!("--- |\n{}...\n", indented(ir)) };
    let text = format!("{module}---\nname: f\ntracksRegLiveness: true\nbody: |\n{}...\n", indented(body));
    let subtargets = Subtargets::new(Triple::new(triple), "", features).unwrap();
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap()
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}
