use rstest::rstest;

use crate::Sandbox;

pub const BEFORE: &str = include_str!("../../../examples/diff-before.mir");
pub const AFTER: &str = include_str!("../../../examples/diff-after.mir");
pub const SUMMARY: &str = "scaled: 1 moved, 1 changed; 1 in flags only";

fn example() -> Sandbox {
    let returns = AFTER.replace('\n', "\r");
    Sandbox::with(&[("a.mir", BEFORE), ("b.mir", AFTER), ("c.txt", "int main() {}\n"), ("cr.mir", &returns)])
}

#[test]
fn the_manual_shows_the_real_output() {
    let sandbox = Sandbox::with(&[("examples/diff-before.mir", BEFORE), ("examples/diff-after.mir", AFTER)]);
    let ran = sandbox.rmir("diff examples/diff-before.mir examples/diff-after.mir");
    assert!(ran.status == 1 && ran.stdout.contains(SUMMARY), "{ran:?}");
    assert!(include_str!("../../../docs/reviewing.md").contains(&ran.stdout), "{}", ran.stdout);
}

#[rstest]
#[case("a.mir a.mir", 0, "")]
#[case("a.mir c.txt", 2, "c.txt:1:1: error: expected a machine function")]
#[case("c.txt c.txt", 2, "c.txt:1:1: error:")]
#[case("a.mir missing.mir", 2, "rmir: error: cannot read missing.mir")]
#[case("a.mir cr.mir", 2, "cr.mir:1:87: error: this line ends in CR alone")]
#[case("a.mir", 2, "rmir: error: give two files")]
#[case("- -", 2, "rmir: error: only one")]
fn status_and_message(#[case] paths: &str, #[case] status: i32, #[case] message: &str) {
    let ran = example().rmir(&format!("diff {paths}"));
    assert!(ran.status == status && ran.stderr.starts_with(message) && ran.stdout.is_empty(), "{ran:?}");
}

#[rstest]
#[case("--stat", "a.mir → b.mir\n  scaled: 1 moved, 1 changed; 1 in flags only\n")]
#[case("-y --width 120", "│ + 13   %2:gpr64 = LDRXui %0, 1 :: (load (s64))  ; 0 → 1\n")]
#[case("--color always", "\x1b[7m\x1b[32m1\x1b[0m")]
#[case(
    "--markdown -U0",
    "```diff\n@@ … in bb.0 @@\n<   %2:gpr64 = MADDXrrr %1, %1, $xzr  ; moved from bb.0 to bb.1\n"
)]
#[case("--html", r##"<a class="note" href="#s3-old0">moved from bb.0 to bb.1</a>"##)]
#[case("--html", r#"<tr class="moved-away" id="s3-old0">"#)]
#[case("--html", r#"<g class="node changed">"#)]
fn formats(#[case] flags: &str, #[case] expected: &str) {
    let ran = example().rmir(&format!("diff {flags} a.mir b.mir"));
    assert!(ran.status == 1 && ran.stdout.contains(expected), "{}", ran.stdout);
}

#[test]
fn json_gives_places_and_operands() {
    let report = example().rmir("diff --json a.mir b.mir").json();
    let expected = serde_json::json!({
        "kind": "changed", "aspect": "code", "note": "0 → 1", "operands": [{ "old": "0", "new": "1" }],
        "old": { "line": 13, "block": "bb.0", "text": "%3:gpr64 = LDRXui %0, 0 :: (load (s64))" },
        "new": { "line": 13, "block": "bb.0", "text": "%2:gpr64 = LDRXui %0, 1 :: (load (s64))" },
    });
    assert_eq!(
        (&report["equivalent"], &report["files"][0]["sections"][0]["changes"][1]),
        (&false.into(), &expected)
    );
}

#[test]
fn text_stays_text() {
    let named = |text: &str| text.replace("name: scaled", "name: '<b>`x`'");
    let after = named(AFTER).replace("LDRXui %0, 1", "LDRXui %0, &\"<script>```\x1b[2J\"");
    let sandbox = Sandbox::with(&[("a.mir", &named(BEFORE)), ("<i>.mir", &after)]);
    let output = |flag: &str| sandbox.rmir(&format!("diff {flag} a.mir '<i>.mir'")).stdout;
    let page = output("--html");
    assert!(
        page.contains("&#60;script&#62;") && ["<script", "<b>", "<i>"].iter().all(|tag| !page.contains(tag))
    );
    let comment = output("--markdown");
    assert!(comment.contains("`` <b>`x` ``: ") && comment.contains("\n````diff\n"), "{comment}");
    assert!(output("").contains("```\u{fffd}[2J"));
}

#[test]
fn folders_pair_files_and_fall_back_to_lines() {
    let sandbox = Sandbox::with(&[
        ("old/x/same.mir", BEFORE),
        ("new/x/same.mir", &BEFORE.replace("%3", "%9")),
        ("old/changed.mir", BEFORE),
        ("new/changed.mir", AFTER),
        ("old/gone.mir", BEFORE),
        ("old/broken.mir", "one\ntwo\n"),
        ("new/broken.mir", "one\n2\n"),
    ]);
    let ran = sandbox.rmir("diff --stat old new");
    let expected = [
        "old/broken.mir → new/broken.mir",
        "  ! compared as plain lines: old/broken.mir:1:1: error: expected a machine function, which is a YAML mapping with a `name`",
        "  lines: 1 inserted, 1 deleted",
        "old/changed.mir → new/changed.mir",
        &format!("  {SUMMARY}"),
        "old/gone.mir → /dev/null",
        "  scaled: removed",
        "         instructions  spills  reloads  stack  function  file",
        "changed             0       0        0      0  scaled    new/changed.mir",
        "total: 3 files differ; functions: 1 unchanged, 0 renamed, 0 reordered, 1 changed, 1 removed; instructions 0, spills 0, reloads 0, stack bytes 0",
    ];
    assert_eq!((ran.status, ran.stdout.lines().collect::<Vec<_>>()), (1, expected.to_vec()));
}
