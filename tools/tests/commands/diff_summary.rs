//! What makes a large diff short: the summary, repeated edits, and verdicts.

use rstest::rstest;

use crate::Sandbox;

/// Each function is a name and its lines, apart by `; `.
fn assembly(functions: &[(&str, &str)]) -> String {
    let function = |(name, code): &(&str, &str)| {
        format!("\t.globl {name}\n{name}:\n\t{}\n\tret\n", code.replace("; ", "\n\t"))
    };
    functions.iter().map(function).collect()
}

fn patch() -> Sandbox {
    let (copy, stores) = ("ldr x8, [x0]; str x8, [x1]", "str x2, [x0]; str x3, [x1]");
    let spills =
        "sub sp, sp, #32; str x0, [sp] // 8-byte Spill; ldr x0, [sp] // 8-byte Reload; add sp, sp, #32";
    let old = [
        ("same", copy),
        ("renamed", copy),
        ("moved", stores),
        ("better", "mul x0, x0, x1; nop"),
        ("worse", "nop"),
        ("gone", copy),
    ];
    let new = [
        ("same", copy),
        ("renamed", &*copy.replace("x8", "x9")),
        ("moved", "str x3, [x1]; str x2, [x0]"),
        ("better", "add x0, x0, x1"),
        ("worse", spills),
    ];
    Sandbox::with(&[("a.s", &assembly(&old)), ("b|.s", &assembly(&new))])
}

const SUMMARY: &str = "           instructions  spills  reloads  stack  function  file
changed              +3      +1       +1    +32  worse     b|.s
changed              -1       0        0      0  better    b|.s
reordered             0       0        0      0  moved     b|.s
renamed               0       0        0      0  renamed   b|.s
total: 1 file differs; functions: 1 unchanged, 1 renamed, 1 reordered, 2 changed, 1 removed; \
instructions +2, spills +1, reloads +1, stack bytes +32
";

#[test]
fn the_worst_regression_comes_first_and_the_totals_last() {
    assert_eq!(patch().rmir("diff --summary a.s b|.s").stdout, SUMMARY);
    assert!(patch().rmir("diff --stat a.s b|.s").stdout.ends_with(SUMMARY));
    let json = patch().rmir("diff --json a.s b|.s").json();
    assert_eq!(
        (&json["summary"]["changed"][0]["spills"], &json["summary"]["functions"]["renamed"]),
        (&1.into(), &1.into())
    );
}

#[rstest]
#[case("--markdown", "| changed | +3 | +1 | +1 | +32 | `worse` | `b\\|.s` |\n")]
#[case("--html", "<tr><td>changed</td><td>+3</td><td>+1</td><td>+1</td><td>+32</td><td>worse</td>")]
fn a_review_starts_with_the_summary(#[case] format: &str, #[case] row: &str) {
    let text = patch().rmir(&format!("diff {format} a.s b|.s")).stdout;
    assert!(text.contains(row) && text.find(row) < text.find("moved within"), "{text}");
}

#[test]
fn cycles_of_assembly_are_summed_up() {
    let ran = patch().rmir("diff --cycles -mcpu=cortex-a55 --json a.s b|.s").json();
    let cycles = |at: usize| ran["summary"]["changed"][at]["cycles"].as_i64().unwrap();
    assert!(cycles(0) > 0 && cycles(1) < 0, "{ran}");
    assert!(
        patch()
            .rmir("diff --cycles a.s b|.s")
            .stdout
            .contains("no cycle estimates: assembly does not tell its CPU")
    );
}

#[test]
fn spills_of_mir_are_the_accesses_to_spill_slots() {
    let file = |kind: &str, size: u32| {
        format!(
            "name: f\nframeInfo: {{ stackSize: {size} }}\nstack: [{{ id: 0, type: {kind}, size: 8 }}]\nbody: |\n  bb.0:\n    \
             STRXui $x0, %stack.0, 0 :: (store (s64) into %stack.0)\n"
        )
    };
    let sandbox = Sandbox::with(&[("a.mir", &file("default", 16)), ("b.mir", &file("spill-slot", 48))]);
    assert!(
        sandbox.rmir("diff --stat a.mir b.mir").stdout.ends_with("spills +1, reloads 0, stack bytes +32\n")
    );
    assert_eq!(sandbox.rmir("diff --ignore-header a.mir b.mir").status, 0);
}

/// The diff of functions that each had `old`, and now have one of `new`.
fn of_many(old: &str, new: &[&str], flags: &str) -> String {
    let names = ["f", "g", "h", "i"];
    let old = assembly(&Vec::from_iter(names.iter().zip(new).map(|(&name, _)| (name, old))));
    let new = assembly(&Vec::from_iter(names.into_iter().zip(new.iter().copied())));
    Sandbox::with(&[("a.s", &old), ("b.s", &new)]).rmir(&format!("diff {flags} a.s b.s")).stdout
}

#[test]
fn an_edit_in_many_places_is_shown_once() {
    let new = ["add x0, x0, #2", "add x0, x0, #2", "add x0, x0, #3", "add x0, x0, #2"];
    let folded = of_many("add x0, x0, #1", &new, "");
    assert!(folded.contains("; #1 → #2; the same edit in 3 places\n"), "{folded}");
    assert_eq!(
        Vec::from_iter(folded.lines().filter(|line| line.starts_with("@@"))),
        ["@@ f: 1 changed", "@@ h: 1 changed"]
    );
    assert_eq!(of_many("add x0, x0, #1", &new, "--every-place").matches("@@").count(), 4);
}

#[test]
fn functions_that_change_alike_are_shown_once() {
    let folded = of_many("str x2, [x0]; str x3, [x1]", &["str x3, [x1]; str x2, [x0]"; 2], "");
    assert!(
        folded.contains("@@ f: 1 moved\n  # the same in 1 other: g\n") && !folded.contains("@@ g"),
        "{folded}"
    );
}

#[test]
fn each_changed_function_gets_the_checker_s_verdict() {
    let file = |operations: [&str; 2]| {
        let function = |(name, operation)| {
            format!(
                "---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x0, $x1\n    \
                 $x0 = {operation}\n    RET_ReallyLR implicit $x0\n"
            )
        };
        String::from_iter(["f", "g"].into_iter().zip(operations).map(function))
    };
    let (old, new) =
        (file(["ADDXrr $x0, $x1", "SUBXrr $x0, $x1"]), file(["ADDXrr $x1, $x0", "SUBXrr $x1, $x0"]));
    let sandbox = Sandbox::with(&[("a.mir", &old), ("b.mir", &new)]);
    let text = sandbox.rmir("diff --check a.mir b.mir").stdout;
    assert!(
        text.contains("@@ f: 1 changed\n  # proven\n") && text.contains("@@ g: 1 changed\n  # refuted: "),
        "{text}"
    );
    let json = sandbox.rmir("diff --check --json a.mir b.mir").json();
    assert_eq!(
        (&json["summary"]["changed"][0]["name"], &json["files"][0]["sections"][0]["verdict"]),
        (&"g".into(), &"proven".into())
    );
}
