//! Runs each `.mir`, `.ll` and `.s` file below this folder as a test of its own, through the code of `rmir test`.

use std::path::PathBuf;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use rllc::lit::{Runner, Verdict, find_tests};

fn main() -> Result<ExitCode, String> {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap_or(&path).display().to_string();
        Trial::test(name, move || match Runner::default().run(&path) {
            Verdict::Passed | Verdict::ExpectedFailure => Ok(()),
            Verdict::Failed(report) => Err(report.into()),
            // Everything here is meant to run, so a skip would hide a mistyped pass or flag.
            Verdict::Unsupported(cause) => Err(format!("unsupported: {cause}").into()),
        })
    };
    let trials = find_tests(std::slice::from_ref(&root))?.into_iter().map(trial).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}
