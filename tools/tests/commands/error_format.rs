//! `--error-format=json`.

use rstest::rstest;
use serde_json::{Value, json};

use crate::Sandbox;

const GOOD: &str = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o - | FileCheck %s
# CHECK: absent
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0
    %0:gpr64 = COPY $x0
    %1:gpr64 = /* é */ MADDXrrr %0, %0, $xzr
    CBZX %0, %bb.2
  bb.1:
    $x0 = COPY %1
    RET_ReallyLR implicit $x0
  bb.2:
    RET_ReallyLR
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("good.mir", GOOD),
        ("typo.mir", &GOOD.replace("MADDXrrr", "MADDXrrrr")),
        ("broken.mir", &GOOD.replace("%0, $xzr", "(")),
    ])
}

/// The exit status, and the lines of standard error, each of which must be JSON.
fn run(line: &str) -> (i32, Vec<Value>) {
    let (sandbox, words) = (sandbox(), shlex::split(line).unwrap());
    let program = if words[0] == "rllc" { env!("CARGO_BIN_EXE_rllc") } else { env!("CARGO_BIN_EXE_rmir") };
    let mut command = std::process::Command::new(program);
    let output =
        command.args(&words[1..]).current_dir(sandbox.path("")).env("CLICOLOR_FORCE", "1").output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(!errors.contains("\\u001b"), "{errors}");
    (
        output.status.code().unwrap(),
        errors.lines().map(|line| serde_json::from_str(line).expect(line)).collect(),
    )
}

#[test]
fn a_diagnostic_has_its_place_its_advice_and_its_text() {
    let (status, mut lines) = run("rmir mem --error-format=json typo.mir");
    assert_eq!(lines[0]["rendered"].take(), sandbox().rmir("mem typo.mir").stderr);
    assert!(lines[0]["help"].take().as_str().unwrap().starts_with("did you mean"));
    let expected = json!({
        "severity": "error", "message": "aarch64 has no opcode `MADDXrrrr`", "suggestions": ["MADDXrrr"], "file": "typo.mir",
        "line": 9, "column": 24, "end_line": 9, "end_column": 33, "related": [], "help": null, "rendered": null,
    });
    assert_eq!((status, lines), (2, vec![expected]));
}

#[rstest]
#[case("rllc -error-format json -run-pass=none typo.mir", "error", Some(9))]
#[case("rllc --error-format=json -run-pass=nonesuch good.mir", "error", None)]
#[case("rllc --error-format=json --nonesuch", "error", None)]
#[case("rllc --error-format=json -run-pass=none -mtriple=aarch64 -mattr=+x good.mir", "warning", None)]
#[case("rllc --error-format=json -run-pass=machine-sink -pass-remarks=. good.mir", "remark", Some(9))]
#[case(
    "rllc --error-format=json -run-pass=machine-sink -stats -print-after-all -debug good.mir",
    "info",
    None
)]
#[case("rmir --error-format=json mem typo.mir", "error", Some(9))]
#[case("rmir --error-format=json nonesuch", "error", None)]
#[case("rmir fmt --check broken.mir good.mir -error-format=json", "error", Some(9))]
#[case("rmir check --error-format=json good.mir typo.mir", "error", Some(9))]
#[case("rmir update-checks --error-format=json typo.mir", "error", Some(1))]
#[case("rmir filecheck --error-format=json good.mir --input-file /dev/null --allow-empty", "error", Some(2))]
fn every_line_of_standard_error_is_json(
    #[case] line: &str,
    #[case] severity: &str,
    #[case] place: Option<u32>,
) {
    let (_, lines) = run(line);
    assert_eq!([&lines[0]["severity"], &lines[0]["line"]], [&json!(severity), &json!(place)], "{lines:?}");
}

#[test]
fn every_command_takes_the_flag() {
    let help = sandbox().rmir("--help").stdout;
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(listed.filter(|&name| name != "help"));
    assert!(commands.contains(&"lsp"));
    for command in commands {
        let (status, lines) = run(&format!("rmir {command} --error-format=json --nonesuch"));
        assert!(
            status == 2 && lines[0]["message"].as_str().unwrap().contains("--nonesuch"),
            "{command}: {lines:?}"
        );
    }
}

#[test]
fn the_last_flag_counts() {
    let ran = sandbox().rmir("mem --error-format=json --error-format human typo.mir");
    ran.assert_trouble("typo.mir:9:24: error");
}
