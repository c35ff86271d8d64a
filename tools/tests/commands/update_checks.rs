use rstest::rstest;

use crate::Sandbox;
use crate::test_runner::SINKABLE;

/// Updates a test, and checks that it then passes and is up to date.
fn updated(test: &str) -> String {
    let sandbox = Sandbox::with(&[("t.mir", test)]);
    assert_eq!(sandbox.rmir("update-checks --check t.mir").status, 1);
    assert_eq!(sandbox.read("t.mir"), test);
    assert_eq!(sandbox.rmir("update-checks t.mir").stdout, "updated: t.mir\n");
    sandbox.rmir("test t.mir").assert_one_passed();
    assert_eq!(sandbox.rmir("update-checks --check t.mir").status, 0);
    sandbox.read("t.mir")
}

fn run_line(pass: &str, prefixes: &str) -> String {
    format!(
        "# RUN: llc -mtriple=riscv64 -run-pass={pass} %s -o - | FileCheck %s --check-prefixes={prefixes}\n"
    )
}

fn one_block(name: &str) -> String {
    format!(
        "---\nname: {name}\nbody: |\n  bb.0:\n    ; a note\n    %0:gpr = ADDI $x0, 1\n    $x10 = COPY %0\n...\n"
    )
}

#[test]
fn replaces_old_checks_and_touches_nothing_else() {
    let old = one_block("f").replace(", 1\n", ", 1 ; CHECK: old\n  ; OTHER: stays  \n");
    let expected = "---
name: f
body: |
  bb.0:
    ; a note
    ; CHECK-LABEL: name: f
    ; CHECK: [[ADDI:%[0-9]+]]:gpr = ADDI $x0, 1
    ; CHECK-NEXT: $x10 = COPY [[ADDI]]
    %0:gpr = ADDI $x0, 1
  ; OTHER: stays  \n    $x10 = COPY %0
...
";
    let run = run_line("none", "CHECK");
    assert_eq!(updated(&format!("{run}# CHECK-NOT: older\n{old}")), format!("{run}{expected}"));
}

#[test]
fn run_lines_share_a_prefix_where_they_agree() {
    let runs = run_line("none", "BEFORE,BOTH") + &run_line("machine-sink", "AFTER,BOTH,SPARE");
    let text = updated(&format!("{runs}{SINKABLE}{}", one_block("g").replace("ADDI", "SLLI")));
    let labels: Vec<_> = text.lines().filter(|line| line.contains("-LABEL")).collect();
    assert_eq!(
        labels,
        ["  ; BEFORE-LABEL: name: f", "  ; AFTER-LABEL: name: f", "    ; BOTH-LABEL: name: g"]
    );
    assert!(text.ends_with("...\n# SPARE: {{.*}}\n"));
}

#[test]
fn keeps_a_byte_order_mark_and_windows_line_ends() {
    let text = updated(&format!("\u{feff}{}{SINKABLE}", run_line("none", "CHECK")).replace('\n', "\r\n"));
    assert!(text.starts_with('\u{feff}') && text.contains("; CHECK-NEXT: {{  $}}\r\n"));
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
}

#[test]
fn a_label_is_not_fooled_by_a_longer_name() {
    let ir = "--- |\n  ; name: f_too\n  define void @f() { ret void }\n...\n";
    assert!(
        updated(&format!("{}{ir}{}", run_line("none", "CHECK"), one_block("f")))
            .contains("LABEL: {{^}}name: f{{$}}")
    );
}

#[test]
fn checks_of_anything_but_mir_stay() {
    let other = "# RUN: echo hello | FileCheck %s --check-prefix=ECHO\n# ECHO: hello\n";
    assert!(updated(&format!("{other}{}{SINKABLE}", run_line("none", "CHECK"))).starts_with(other));
}

#[rstest]
#[case(run_line("none", "CHECK") + &run_line("machine-sink", "CHECK"), "print `f` differently")]
#[case(run_line("greedy", "CHECK"), "greedy")]
#[case(run_line("none", "CHECK --implicit-check-not=tracksRegLiveness"), "would fail with new CHECK lines")]
#[case("# RUN: true\n".to_owned(), "no RUN line sends MIR")]
fn a_file_that_cannot_be_updated_is_left_alone(#[case] runs: String, #[case] cause: &str) {
    let test = format!("{runs}# CHECK: mine\n{SINKABLE}");
    let sandbox = Sandbox::with(&[("t.mir", &test)]);
    let ran = sandbox.rmir("update-checks t.mir");
    assert!(ran.status == 2 && ran.stderr.contains(cause), "{ran:?}");
    assert_eq!(sandbox.read("t.mir"), test);
}

#[test]
fn says_that_a_check_of_something_else_still_fails() {
    let test = format!(
        "# RUN: echo a | FileCheck %s --check-prefix=ECHO\n# ECHO: b\n{}{SINKABLE}",
        run_line("none", "CHECK")
    );
    let ran = Sandbox::with(&[("t.mir", &test)]).rmir("update-checks t.mir");
    assert!(
        ran.stdout == "updated: t.mir\n" && ran.stderr.starts_with("t.mir: warning: ECHO fails"),
        "{ran:?}"
    );
}

#[test]
fn functions_that_print_in_another_order_are_checked_at_the_end() {
    let sandbox = Sandbox::with(&[("out", &(one_block("g") + &one_block("f")))]);
    let test = format!("# RUN: FileCheck %s < %S/out\n{}{}", one_block("f"), one_block("g"));
    sandbox.write("t.mir", &test);
    sandbox.rmir("update-checks t.mir");
    assert!(sandbox.read("t.mir").starts_with(&format!("{test}# CHECK-LABEL: name: g\n# CHECK: bb.0:\n")));
    assert_eq!(sandbox.rmir("test t.mir").status, 0);
}
