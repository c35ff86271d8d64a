//! `rmir check`, on a file in which llc has sunk, folded, coalesced, split an edge and inverted a branch.

use rstest::rstest;

use crate::{Ran, Sandbox};

const BEFORE: &str = include_str!("check/before.mir");
const SUNK: &str = include_str!("check/sunk.mir");

fn check(before: &str, after: &str) -> Ran {
    Sandbox::with(&[("a.mir", before), ("b.mir", after)]).rmir("check a.mir b.mir")
}

/// The first load, moved on from before the loop to after it.
fn past_the_loop() -> String {
    let load = "    %13:gpr64 = LDRXui %7, 0 :: (load (s64) from %ir.p)\n";
    SUNK.replace(load, "").replace("  bb.3.after:\n", &format!("  bb.3.after:\n{load}"))
}

#[test]
fn proves_the_work_of_llc() {
    let ran = check(BEFORE, SUNK);
    assert_eq!(
        (ran.status, ran.stdout.as_str()),
        (0, "proven: 1 proven, 0 refuted, 0 undecided, 0 tested, by function\n")
    );
}

#[test]
fn takes_alias_facts_from_the_earlier_file() {
    assert_eq!(check(BEFORE, &past_the_loop()).status, 0);
    let ran = check(&BEFORE.replace(" noalias", ""), &past_the_loop());
    assert_eq!(ran.status, 1, "{ran:?}");
    let line = |text: &str, part| 1 + text.lines().position(|line| line.contains(part)).unwrap();
    for expected in [
        format!(
            "a.mir:{}:5: error: refuted in `pick`: LDRXui has moved across STRXroX, and the two may alias",
            line(BEFORE, "= LDRXui %7")
        ),
        format!("b.mir:{}:5: note: and now stands here", line(&past_the_loop(), "= LDRXui %7")),
        format!("a.mir:{}:5: note: on the other side of this", line(BEFORE, "STRXroX")),
    ] {
        assert!(ran.stdout.contains(&expected), "no {expected} in {}", ran.stdout);
    }
}

#[rstest]
#[case::branch_not_inverted("CBNZX", "CBZX", 1)]
#[case::wrong_fold("LDRXroW %7, %9, 1, 1", "LDRXroW %7, %9, 0, 1", 1)]
#[case::wrong_coalescing("STRXroX %14", "STRXroX %13", 1)]
#[case::not_mir("CBNZX", "CBNZY", 2)]
fn refutes_a_spoiled_copy(#[case] old: &str, #[case] new: &str, #[case] status: i32) {
    let ran = check(BEFORE, &SUNK.replace(old, new));
    assert_eq!(ran.status, status, "{ran:?}");
}

#[test]
fn a_lost_function_is_undecided() {
    let ran = check(BEFORE, &SUNK[..SUNK.find("---\nname").unwrap()]);
    assert!(ran.status == 3 && ran.stdout.contains("the other file has no such function"), "{ran:?}");
}

/// A function of one argument, which returns what `body` leaves in `$w0`.
fn function(name: &str, body: &str) -> String {
    let body = body.replace("; ", "\n    ");
    format!(
        "---\nname: {name}\nbody: |\n  bb.0:\n    liveins: $w0\n    {body}\n    RET_ReallyLR implicit $w0\n...\n"
    )
}

const DOUBLED: &str = "$w0 = ADDWrr $w0, $w0";
const REVERSED_TWICE: &str = "$w0 = RBITWr $w0; $w0 = UBFMWri $w0, 1, 31; $w0 = RBITWr $w0";
const TRIPLED: &str = "$w0 = ADDWrs $w0, $w0, 1";

#[test]
fn a_tested_function_passes_only_if_that_is_accepted() {
    let sandbox =
        Sandbox::with(&[("a.mir", &function("f", DOUBLED)), ("b.mir", &function("f", REVERSED_TWICE))]);
    let ran = sandbox.rmir("check a.mir b.mir");
    assert!(ran.stdout.starts_with("b.mir:2:7: note: tested in `f`: no difference in "), "{ran:?}");
    assert!(
        ran.stdout.ends_with("tested: 0 proven, 0 refuted, 0 undecided, 1 tested, by function\n"),
        "{ran:?}"
    );
    assert_eq!((ran.status, sandbox.rmir("check --accept tested a.mir b.mir").status), (3, 0));
}

#[test]
fn the_commands_of_a_counterexample_replay_it() {
    let name = "'it''s $f'";
    let sandbox =
        Sandbox::with(&[("a b.mir", &function(name, DOUBLED)), ("$b.mir", &function(name, TRIPLED))]);
    let ran = sandbox.rmir("check --accept tested 'a b.mir' '$b.mir'");
    assert_eq!(ran.status, 1);
    assert!(ran.stdout.contains("on return, $w0 is 0x00000003 and was 0x00000002"), "{ran:?}");
    assert!(ran.stdout.contains("  input:  $w0=1\n"), "{ran:?}");
    let replayed = ["  before: ", "  after:  "]
        .map(|label| sandbox.shell(ran.stdout.lines().find_map(|line| line.strip_prefix(label)).unwrap()));
    assert_eq!(replayed, [2, 3].map(|result| format!("line 7 returns\n  $w0 is 0x0000000{result}\n")));
}

#[test]
fn json_has_each_function_with_its_verdict() {
    let unreached = "CBZW $wzr, %bb.2\n  bb.1:; $w0 = MOVi32imm 1\n  bb.2:";
    let file = |bodies: [&str; 4]| {
        ["same", "tested", "wrong", "unrun"]
            .iter()
            .zip(bodies)
            .map(|(name, body)| function(name, body))
            .collect::<String>()
    };
    let before = file([DOUBLED, DOUBLED, DOUBLED, unreached]);
    let after = file([DOUBLED, REVERSED_TWICE, TRIPLED, &unreached.replace("imm 1", "imm 2")]);
    let json =
        Sandbox::with(&[("a.mir", &before), ("b.mir", &after)]).rmir("check --json a.mir b.mir").json();
    assert_eq!(json["verdict"], "refuted");
    let functions = &json["files"][0]["functions"];
    for (position, verdict) in ["proven", "tested", "refuted", "undecided"].into_iter().enumerate() {
        assert_eq!((&functions[position]["verdict"], &json[verdict]), (&verdict.into(), &1.into()));
    }
    assert!(functions[1]["runs"].as_u64() >= Some(100));
    assert_eq!(functions[2]["counterexample"]["inputs"], serde_json::json!(["$w0=1"]));
    let line = 1 + after.lines().position(|line| line.contains("imm 2")).unwrap();
    assert_eq!(functions[3]["never_ran"][1], serde_json::json!({"side": "after", "line": line}));
}

#[test]
fn checks_two_folders_and_goes_on_past_a_bad_file() {
    let (doubled, tripled) = (function("f", DOUBLED), function("f", TRIPLED));
    let sandbox = Sandbox::with(&[
        ("old/same.mir", "not MIR"),
        ("new/same.mir", "not MIR"),
        ("old/wrong.mir", &doubled),
        ("new/wrong.mir", &tripled),
        ("new/added.mir", &doubled),
    ]);
    let ran = sandbox.rmir("check old new");
    assert!(ran.status == 1 && ran.stdout.contains("only one side has this file"), "{ran:?}");
    assert!(ran.stdout.ends_with("refuted: 0 proven, 1 refuted, 1 undecided, 0 tested, by function\n"));
    sandbox.write("old/added.mir", &doubled.replace("ADDWrr", "ADDWrx7"));
    let ran = sandbox.rmir("check old new");
    assert!(
        ran.status == 2 && ran.stderr.starts_with("old/added.mir:6:") && ran.stdout.contains("1 refuted"),
        "{ran:?}"
    );
}

#[test]
fn checks_a_git_range_and_replays_its_blobs() {
    let sandbox = Sandbox::with(&[("a.mir", &function("f", DOUBLED))]);
    let commit = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    sandbox.shell(&format!("git init -q && {commit}"));
    sandbox.write("a.mir", &function("f", TRIPLED));
    assert_eq!(sandbox.rmir("check --git HEAD").status, 1);
    sandbox.shell(commit);
    let json = sandbox.rmir("check --json HEAD~..HEAD").json();
    let command = json["files"][0]["functions"][0]["counterexample"]["before"].as_str().unwrap();
    assert!(sandbox.shell(command).ends_with("$w0 is 0x00000002\n"));
}

#[test]
fn a_whole_program_blames_only_the_wrong_function() {
    // Only a caller knows the argument on which `hash` goes wrong.
    let file = |result: u32, half: &str| {
        let ir = "--- |\n  define i32 @main() { ret i32 0 }\n  define i32 @hash(i32 %x) { ret i32 0 }\n  define i32 @twice(i32 %x) { ret i32 0 }\n...\n";
        let call =
            |name| format!("BL @{name}, csr_aarch64_aapcs, implicit-def $lr, implicit $w0, implicit-def $w0");
        let main = format!("$w0 = MOVi32imm 12345; {}; {}", call("twice"), call("hash"));
        let hash = format!(
            "$w0 = MADDWrrr $w0, $w0, $wzr; $w0 = MADDWrrr $w0, $w0, $wzr; $w1 = MOVi32imm {}; \
             $wzr = SUBSWrr $w0, $w1, implicit-def $nzcv; $w1 = MOVi32imm {result}; $w0 = CSELWr $w1, $wzr, 0, implicit $nzcv",
            24690u32.wrapping_pow(4)
        );
        [ir.to_owned(), function("main", &main), function("hash", &hash), function("twice", half)].concat()
    };
    let sandbox = Sandbox::with(&[("a.mir", &file(1, DOUBLED)), ("b.mir", &file(2, REVERSED_TWICE))]);
    let ran = sandbox.rmir("check a.mir b.mir");
    assert!(
        ran.stdout.contains("refuted in `hash`") && ran.stdout.contains("the whole file, from `main`"),
        "{ran:?}"
    );
    assert!(ran.stdout.ends_with("1 proven, 1 refuted, 0 undecided, 1 tested, by function\n"), "{ran:?}");
    let after = ran.stdout.lines().find_map(|line| line.strip_prefix("  after:  ")).unwrap();
    assert!(sandbox.shell(after).contains("$w0 is 0x00000002"));
}

#[rstest]
#[case("$q99=1", "aarch64 has no register $q99")]
#[case("i12@0=1", "the width must be whole bytes")]
#[case("call0:$w0=1", "calls count from 1")]
#[case("$w0=x", "`x` is not an integer")]
#[case("w0", "expected '$REGISTER=VALUE'")]
fn a_bad_input_of_a_replay_is_named(#[case] input: &str, #[case] cause: &str) {
    let ran = Sandbox::with(&[("a.mir", &function("f", DOUBLED))])
        .rmir(&format!("run a.mir --open function --input '{input}'"));
    ran.assert_trouble(&format!("rmir: error: in `{input}`, {cause}"));
}
