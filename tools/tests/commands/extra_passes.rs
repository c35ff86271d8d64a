//! `rllc_with_passes`.

use std::ffi::OsString;

use rllc::{Streams, rllc_with_passes};
use rllc_mir::{Diagnostic, MachineFunction};
use rllc_passes::{Pass, PassContext, PassFn, PassOption, Remark, RemarkKind};
use rstest::rstest;

use crate::Ran;

const INPUT: &str = "\
# RUN: llc -mtriple=riscv64
---
name: f
body: |
  bb.0:
    %0:gpr = ADDI $x0, 11
    %1:gpr = ADDI $x0, 22
    %2:gpr = ADDI $x0, 33
...
";

// rllc's own -j is stored under the name `jobs`, which must not get in the way.
const HOW_MANY: PassOption = PassOption::number("jobs", "How many instructions to erase");
const ERASE: Pass = Pass::new("erase-first", "Erase the first instructions", erase).with_options(&[HOW_MANY]);
const NOTHING: PassFn = |_, _| Ok(());

fn erase(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    for _ in 0..context.options().number(HOW_MANY).unwrap_or(1) {
        let first = function.instrs().next().unwrap();
        context.remark(RemarkKind::Passed, || Remark::new("Erased", first.span(), "erased this"));
        function.erase(first.id());
        context.count("instructions erased", 1);
    }
    Ok(())
}

fn run(passes: &[Pass], line: &str) -> Ran {
    run_on(INPUT, passes, line)
}

pub fn run_on(input: &str, passes: &[Pass], line: &str) -> Ran {
    let args: Vec<OsString> = line.split(' ').map(OsString::from).collect();
    let (mut stdin, mut stdout, mut stderr) = (input.as_bytes(), Vec::new(), Vec::new());
    let status = rllc_with_passes(passes, &args, &mut Streams::new(&mut stdin, &mut stdout, &mut stderr));
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: status.into(), stdout, stderr }
}

#[rstest]
#[case("-run-pass=none", 3)]
#[case("-run-pass=erase-first", 2)]
#[case("-run-pass erase-first -jobs 2 -j 1", 1)]
#[case("-run-pass=erase-first,dead-mi-elimination", 0)]
#[case("-passes=machine-function(erase-first)", 2)]
#[case("-passes=erase-first<jobs=2>", 1)]
fn an_added_pass_runs_with_its_options(#[case] line: &str, #[case] left: usize) {
    let ran = run(&[ERASE], line);
    assert_eq!((ran.status, ran.stdout.matches("ADDI").count()), (0, left), "{ran:?}");
}

#[rstest]
#[case("-pass-remarks=erase", "6:5: remark: erased this [erase-first]")]
#[case("-stats", "1 erase-first - instructions erased")]
#[case("-print-after=erase-first", "(erase-first)")]
#[case("-run-pass=erase-frist", "`erase-first`")]
#[case("-jobs=many", "`-jobs` takes a number")]
fn an_added_pass_is_explained(#[case] flag: &str, #[case] expected: &str) {
    let ran = run(&[ERASE], &format!("-run-pass=erase-first {flag}"));
    assert!(ran.stderr.contains(expected), "{ran:?}");
}

#[test]
fn help_lists_a_pass_only_where_it_is_added() {
    for text in
        ["erase-first", "Erase the first instructions", "--jobs <N>", "How many instructions to erase"]
    {
        assert!(run(&[ERASE], "--help").stdout.contains(text), "{text}");
        assert!(!run(&[], "--help").stdout.contains(text), "{text}");
    }
}

#[rstest]
#[case("opt-phis", "x1")]
#[case("p", "hoist-const-loads")]
fn a_built_in_pass_that_is_not_reserved_gives_way(#[case] name: &'static str, #[case] option: &'static str) {
    let pass = Pass::new(name, "", erase).with_options(vec![HOW_MANY, PassOption::flag(option, "")].leak());
    let ran = run(&[pass], &format!("-run-pass={name} -jobs=2 -{option}"));
    assert_eq!((ran.status, ran.stdout.matches("ADDI").count()), (0, 1), "{ran:?}");
}

#[test]
fn passes_may_share_an_option() {
    let built_in = rllc_passes::find_pass("machine-sink").unwrap().options();
    let twin = Pass::new("twin", "", erase).with_options(&[HOW_MANY]);
    let borrower = Pass::new("borrower", "", NOTHING).with_options(built_in);
    let ran = run(&[ERASE, twin, borrower], "-run-pass=twin -jobs=2");
    assert_eq!((ran.status, ran.stdout.matches("ADDI").count()), (0, 1), "{ran:?}");
}

#[rstest]
#[case("machine-sink", "x1", "a built-in pass has that name")]
#[case("erase-first", "x1", "another added pass has that name")]
#[case("none", "x1", "a meaning of its own")]
#[case("verify", "x1", "a meaning of its own")]
#[case("a,b", "x1", "a name is letters")]
#[case("p", "-dash", "cannot be typed")]
#[case("p", "stats", "`-stats` is one of rllc's own flags")]
#[case("p", "help", "`-help` is one of rllc's own flags")]
#[case("p", "o", "`-o` is one of rllc's own flags")]
#[case("p", "jobs", "`erase-first` has a different option named `-jobs`")]
#[case("p", "machine-sink-split", "`machine-sink` has a different option")]
fn a_clash_is_an_error(#[case] name: &'static str, #[case] option: &'static str, #[case] cause: &str) {
    let pass = Pass::new(name, "", NOTHING).with_options(vec![PassOption::flag(option, "")].leak());
    let ran = run(&[ERASE, pass], "-run-pass=none");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
    assert!(ran.stderr.starts_with(&format!("rllc: error: cannot add the pass `{name}`: ")), "{ran:?}");
    assert!(ran.stderr.contains(cause), "{ran:?}");
}
