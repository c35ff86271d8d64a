//! The tables, and what each back end makes of a triple and a function. Expected values are llc-22's.

mod facts;
mod facts_file;
mod function_info;
mod models;
mod other_llvm;
mod subtargets;

use rllc_mir::subtarget::Triple;
use rllc_mir::{Diagnostic, MachineFunction, MirFile, Source};

use crate::Subtargets;

/// From a triple, then a CPU and features if wanted, with spaces between.
fn subtargets(target: &str) -> Subtargets {
    let mut words = target.split(' ');
    let mut next = || words.next().unwrap_or("");
    Subtargets::new(Triple::new(next()), next(), next()).unwrap()
}

/// An empty function with header keys, whose IR is `define CONVENTION void @f() ATTRIBUTES`.
fn function(
    target: &str,
    convention: &str,
    attributes: &str,
    keys: &str,
) -> Result<MachineFunction, Vec<Diagnostic>> {
    let text = format!(
        "--- |\n  define {convention} void @f() {attributes} {{ ret void }}\n...\n---\nname: f\n{keys}\nbody: |\n  bb.0:\n...\n"
    );
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets(target))
}
