//! No command puts its output in the place of other work.

use rstest::rstest;

use crate::Sandbox;

const TEST: &str = "# RUN: rllc -mtriple=riscv64 -run-pass=none %s -o - | FileCheck %s
# CHECK: name: f
---
name: f
body: |
  bb.0:
      PseudoRET
...
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("d/a.mir", TEST), ("e/a.mir", TEST), ("b.mir", TEST), ("c.test", TEST)])
}

#[rstest]
fn a_report_does_not_replace_an_input(
    #[values(
        "rmir cfg d/a.mir -o",
        "rmir cfg < d/a.mir -o",
        "rmir diff d/a.mir b.mir -o",
        "rmir diff b.mir - < d/a.mir -o",
        "rmir diff e d -o",
        "rmir test d --junit",
        "rmir test b.mir --junit",
        "rmir reduce b.mir --test d/a.mir -o",
        "rllc -run-pass=none d/a.mir -pass-remarks-output",
        "rllc -run-pass=none b.mir -pass-remarks-output"
    )]
    command: &str,
) {
    let sandbox = sandbox();
    sandbox.shell("ln -s d/a.mir soft; ln d/a.mir hard");
    for name in ["d/a.mir", "./e/../d/a.mir", "soft", "hard"] {
        let said = sandbox.shell(&format!("! {command} {name} 2>&1"));
        assert!(said.contains(&format!("{name} would replace")), "{said}");
        assert_eq!([sandbox.read("d/a.mir"), sandbox.read(name)], [TEST, TEST]);
    }
}

#[test]
fn a_report_replaces_an_earlier_report_but_no_test() {
    let sandbox = sandbox();
    sandbox.write("failing.mir", &TEST.replace("CHECK: name: f", "CHECK: absent"));
    for _ in 0..2 {
        assert_eq!(sandbox.rmir("test --junit out.xml failing.mir").status, 1);
    }
    sandbox.rmir("test --junit c.test b.mir").assert_trouble("rmir: error: --junit c.test would replace");
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let said = sandbox().shell("! rllc -run-pass=none b.mir -o out -pass-remarks-output=./out 2>&1");
    assert!(said.contains("-pass-remarks-output and -o both name ./out"), "{said}");
}

#[test]
fn mir_may_replace_the_mir_that_it_came_from() {
    let sandbox = sandbox();
    sandbox.shell("rmir extract b.mir -o b.mir; rllc -run-pass=none b.mir -o ./b.mir");
    assert!(sandbox.read("b.mir").contains("frameInfo:"));
}

#[rstest]
#[case("/dev/stderr", 2)]
#[case("/dev/fd/1", 1)]
#[case("/dev/fd/3", 3)]
#[case("link", 1)]
fn the_file_behind_a_stream_is_added_to(#[case] path: &str, #[case] descriptor: u8) {
    let sandbox = sandbox();
    sandbox.shell(&format!(
        "ln -s /dev/stdout link
         {{ echo before >&{descriptor}; rmir cfg b.mir -o {path}; rmir reduce --test true b.mir -o {path}
            echo after >&{descriptor}; }} {descriptor}> log"
    ));
    let log = sandbox.read("log");
    assert!(log.starts_with("before\ndigraph") && log.ends_with("after\n"), "{log}");
    assert_eq!(log.matches("name: f\n").count(), 1, "only the reducer's last result: {log}");
}

#[test]
fn a_run_line_that_redirects_to_a_stream_leaves_the_runners_log() {
    let sandbox = Sandbox::with(&[("a.mir", "# RUN: echo text > /dev/stderr\n")]);
    sandbox.shell("echo before > log; rmir test a.mir 2>> log");
    assert_eq!(sandbox.read("log"), "before\n");
}

#[test]
fn update_checks_leaves_a_file_that_changed_while_it_ran() {
    let script = "#!/bin/sh\necho '# an edit' >> a.mir\n";
    let sandbox = Sandbox::with(&[("a.mir", &format!("# RUN: ./edit\n{TEST}")), ("edit", script)]);
    let ran = sandbox.rmir("update-checks a.mir");
    ran.assert_trouble("rmir: error: cannot write a.mir: it changed after it was read");
    assert!(sandbox.read("a.mir").ends_with(&format!("{TEST}# an edit\n")));
}
