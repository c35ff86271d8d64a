//! The translation from LLVM IR, judged by running what it gives.

mod calls;
mod errors;
mod operations;
mod totality;

use rllc_mir::subtarget::Triple;
use rllc_mir::{Diagnostic, MachineFunction, MirFile, Source};
use rllc_passes::run::{Argument, Run};
use rllc_passes::translate::{Purpose, translate_for};
use rllc_targets::Subtargets;

/// A target is a triple, then features if they matter.
const CPUS: [&str; 3] = ["aarch64", "x86_64", "riscv64 +m,+a,+d"];

fn subtargets(target: &str) -> Subtargets {
    let (triple, features) = target.split_once(' ').unwrap_or((target, ""));
    Subtargets::new(Triple::new(triple), "", features).unwrap()
}

fn translated(target: &str, purpose: Purpose, ir: &str) -> Result<Vec<MachineFunction>, Diagnostic> {
    let (file, subtargets) = (MirFile::of_ir(Source::new("test.ll", ir).into())?, subtargets(target));
    let definitions = file.module().functions().filter(|function| function.is_compiled());
    definitions.map(|function| translate_for(purpose, file.module(), function.id(), &subtargets)).collect()
}

/// The result of `@f` in decimal, or why the run stopped.
fn run(target: &str, purpose: Purpose, ir: &str, arguments: &[i128]) -> String {
    let functions = translated(target, purpose, ir).unwrap_or_else(|error| panic!("{target}: {error}\n{ir}"));
    let outcome = Run::new(&functions, "f")
        .arguments(arguments.iter().map(|&number| Argument::Integer(number)))
        .execute()
        .unwrap();
    outcome.stop.map_or_else(|| outcome.result.unwrap().to_string(), |stop| stop.message)
}

#[track_caller]
fn assert_gives(targets: &[&str], ir: &str, arguments: &[i128], expected: u64) {
    for target in targets {
        for purpose in [Purpose::Meaning, Purpose::Selection] {
            assert_eq!(run(target, purpose, ir, arguments), expected.to_string(), "{target}, {purpose:?}");
        }
    }
}

/// A function of `%a` and `%b` that returns `%r`, all `i32`. Lines are separated by ` | `.
fn function_of(lines: &str) -> String {
    format!(
        "define i32 @f(i32 %a, i32 %b) {{\nentry:\n  {}\n  ret i32 %r\n}}\n",
        lines.replace(" | ", "\n  ")
    )
}
