use rstest::rstest;

use crate::Sandbox;

const FIRST: &str = "bb.0:\n  successors: %bb.1(0x80000000); %bb.1(100.00%)\n  %0:r = ONE <regmask $a $b>; a.c:1:2\n  %1:r = TWO\n\
    bb.1:\n; predecessors: %bb.0\n  RET %0:r\n";
const SUNK: &str = "0B\tbb.0:\n\t  successors: %bb.1(0x80000000); %bb.1(100.00%)\n16B\t  %1:r = TWO\n\
    32B\tbb.1:\n48B\t  %0:r = ONE <regmask $a $b>; a.c:1:2\n64B\t  RET %0:r\n";

fn dump(when: &str, pass: &str, function: &str, body: &str) -> String {
    format!(
        "# *** IR Dump {when} Some Pass ({pass}) ***:\n# Machine code for function {function}: IsSSA\n\
         Frame Objects:\n  fi#0: size=4, align=4\n\n{body}\n# End machine code for function {function}.\n\n"
    )
}

/// The last pass comes back to `f`, as a pass over the module does.
fn sandbox() -> Sandbox {
    let log = [
        "*** IR Dump After Verifier (verify) ***\ndefine void @f() {\n}\n".to_owned(),
        dump("After", "isel", "f", FIRST),
        dump("After", "idle", "f", FIRST),
        dump("After", "sink", "f", SUNK),
        dump("After", "isel", "g", "bb.0:\n  RET\n"),
        dump("After", "dce", "f", &SUNK.replace("16B\t  %1:r = TWO\n", "")),
    ];
    let before = dump("Before", "sink", "f", FIRST) + &dump("Before", "dce", "f", SUNK);
    let cut = &before[..before.len() - 60];
    Sandbox::with(&[
        ("log", &log.concat()),
        ("before", &before),
        ("cut", cut),
        ("late", &log[3]),
        ("unnamed", &format!("{}{}", log[0], log[1].split_once('\n').unwrap().1)),
        ("a", &log[1]),
        ("b", &log[3]),
    ])
}

#[rstest]
#[case(
    "--stat log",
    0,
    "function f\n  isel: added\n  sink: 1 moved\nfunction g\n  isel: added\nfunction f\n  dce: 1 deleted\n"
)]
#[case("--stat --function f --pass dce,idle log", 0, "function f\n  dce: 1 deleted\n")]
#[case("--stat before", 0, "function f\n  before sink: added\n  sink: 1 moved\n")]
#[case(
    "--find TWO log",
    0,
    "function f\n  isel: made %1:r = TWO  ; bb.0, line 12\n  dce: removed %1:r = TWO  ; bb.0, line 41\n"
)]
#[case("--find TWO late", 0, "function f\n  sink: has %1:r = TWO  ; bb.0, line 8\n")]
#[case("--stat unnamed", 0, "function f\n  dump at line 4: added\n")]
#[case("--find THREE log", 1, "")]
fn lists_the_passes(#[case] arguments: &str, #[case] status: i32, #[case] expected: &str) {
    let ran = sandbox().rmir(&format!("trace {arguments}"));
    assert_eq!((ran.status, &*ran.stdout), (status, expected));
}

#[test]
fn shows_each_step_with_the_lines_of_the_log() {
    let sandbox = sandbox();
    assert!(
        sandbox
            .rmir("trace log")
            .stdout
            .contains(">    43    %0:r = ONE <regmask $a $b>  ; moved from bb.0 to bb.1\n")
    );
    let page = sandbox.rmir("trace --html log").stdout;
    assert!(
        page.split_once("<nav>").unwrap().1.contains("sink<small>1 moved</small>")
            && !page.contains("<regmask")
    );
}

#[test]
fn a_cut_log_gets_a_warning_and_another_file_an_error() {
    let sandbox = sandbox();
    let cut = sandbox.rmir("trace --stat cut");
    assert!(cut.stdout.ends_with("added\n") && cut.stderr.starts_with("cut:17:1: warning:"), "{cut:?}");
    sandbox.write("other", "words\n");
    let other = sandbox.rmir("trace other");
    assert!(other.status == 2 && other.stderr.contains("holds no dump"));
}

#[rstest]
#[case("--function h", "log: warning: no dump is of a function `h`\n")]
#[case("--pass idle,snik", "log: warning: no dump follows a pass `snik`\n")]
fn a_name_that_the_log_lacks_is_pointed_out(#[case] flags: &str, #[case] warning: &str) {
    let ran = sandbox().rmir(&format!("trace log {flags}"));
    assert_eq!((ran.status, &*ran.stderr), (1, warning));
}

#[test]
fn diff_and_cfg_take_a_pasted_dump() {
    let sandbox = sandbox();
    assert!(sandbox.rmir("diff --stat a b").stdout.starts_with("a → b\n  f: 1 moved\n"));
    assert!(sandbox.rmir("cfg b").stdout.contains("n0 -> n1;"));
}

#[rstest]
#[case::from_a_web_page(" ", "\u{a0}")]
#[case::from_a_terminal("\n", "\x1b[0m\n\x1b[1;32m")]
#[case::from_windows("\n", "\r\n")]
fn a_copied_log_reads_as_the_original(#[case] old: &str, #[case] new: &str) {
    let (original, copy) = (sandbox(), sandbox());
    for name in ["log", "a", "b"] {
        copy.write(name, &original.read(name).replace(old, new));
    }
    for command in ["trace log", "diff a b", "cfg b"] {
        assert_eq!(copy.rmir(command).stdout, original.rmir(command).stdout, "{command}");
    }
}
