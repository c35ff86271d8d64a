//! The commands that take a log in place of MIR.

use rstest::rstest;

use crate::Sandbox;

const SSA: &str = "IsSSA, TracksLiveness";
const ALLOCATED: &str = "NoPHIs, TracksLiveness, NoVRegs";
const SUM: &str = "liveins: $w0, $x1\n%0:gpr32 = COPY $w0\n%1:gpr64common = COPY $x1\n\
    %2:gpr32 = LDRWui %1:gpr64common, 0 :: (load (s32) from %ir.p)\n%9:gpr32 = MOVi32imm 9\n\
    %3:gpr32 = ADDWrr %0:gpr32, %0:gpr32, debug-location !7; a.c:1:2\n$w0 = COPY %3:gpr32\nRET_ReallyLR implicit $w0";

fn dump_of(function: &str, pass: &str, properties: &str, body: &str) -> String {
    format!(
        "# *** IR Dump After Some Pass ({pass}) ***:\n# Machine code for function {function}: {properties}\n\n\
         bb.0 (%ir-block.2):\n  {}\n\n# End machine code for function {function}.\n\n",
        body.replace('\n', "\n  ")
    )
}

fn dump(pass: &str, body: &str) -> String {
    dump_of("f", pass, SSA, body)
}

fn without(body: &str, opcode: &str) -> String {
    Vec::from_iter(body.lines().filter(|line| !line.contains(opcode))).join("\n")
}

/// `dce` runs twice, and `fold` is wrong.
fn log() -> String {
    let tidy = without(SUM, "MOVi32imm");
    let wrong = tidy.replace("ADDWrr", "SUBWrr");
    let dumps = [
        ("isel", SUM),
        ("dce", &tidy),
        ("idle", &tidy),
        ("fold", &wrong),
        ("dce", &without(&wrong, "LDRWui")),
    ];
    String::from_iter(dumps.map(|(pass, body)| dump(pass, body)))
}

fn sandbox() -> Sandbox {
    Sandbox::with(&[("log", &log()), ("one", &dump("isel", SUM))])
}

#[rstest]
#[case("", 0)]
#[case("--before fold", 10)]
#[case("--after dce", 10)]
#[case("--before dce,1", 0)]
#[case("--dump-at 6", 10)]
fn runs_the_dump_that_is_chosen(#[case] flags: &str, #[case] result: u64) {
    let ran = sandbox().rmir(&format!("run log --json --set '$w0=5' --set '$x1=zeros:4' {flags}"));
    assert_eq!(ran.json()["result"], result, "{ran:?}");
    assert!(ran.stderr.contains("log has no triple, so it is read as aarch64"), "{ran:?}");
}

#[rstest]
#[case("mem log --after dc", "rmir: error: log has no dump that names a pass `dc`; did you mean `dce`?")]
#[case(
    "mem log --after dce,2",
    "rmir: error: log has no dump after `dce,2`; its runs are numbered from 0 to 1"
)]
#[case("mem log --before isel", "rmir: error: log has no dump with code before `isel`")]
#[case("extract log --function g", "rmir: error: log has no function `g`")]
#[case("mem a.mir --after dce", "rmir: error: --after chooses a dump, but a.mir is not a log")]
#[case("check log a.mir", "rmir: error: a dump can only be checked against a dump")]
#[case("mem bad -mtriple=aarch64", "bad:10:18: error: aarch64 has no opcode `ADDWxx`")]
#[case("mem rv", "rmir: error: rv has no triple, and its code may be for riscv64 or riscv32")]
#[case("trace --check one", "rmir: error: one has no step to check")]
fn names_the_cause(#[case] line: &str, #[case] message: &str) {
    let sandbox = sandbox();
    sandbox.write("a.mir", "name: f\nbody: |\n  bb.0:\n");
    sandbox.write("bad", &dump("isel", SUM).replace("  %3:gpr32 = ADDWrr", "16B\t  %3:gpr32 = ADDWxx"));
    sandbox.write("rv", &dump("isel", "$x10 = ADDI $x0, 1\nPseudoRET implicit $x10"));
    sandbox.rmir(line).assert_trouble(message);
}

#[rstest]
#[case::plain(|text: &str| text.to_owned())]
#[case::windows(|text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")))]
#[case::coloured(|text: &str| text.replace("# ", "\x1b[1m# \x1b[0m"))]
#[case::web_page(|text: &str| text.replace(' ', "\u{a0}"))]
#[case::indented(|text: &str| text.replace('\n', "\n    "))]
fn lines_are_those_of_the_log(#[case] saved: fn(&str) -> String) {
    let ran = Sandbox::with(&[("log", &saved(&log()))]).rmir("mem log --after idle --json");
    let expected =
        log().lines().enumerate().filter(|(_, line)| line.contains("LDRWui")).nth(2).unwrap().0 + 1;
    assert_eq!(ran.json()["line"], expected, "{ran:?}");
}

#[rstest]
#[case("mca one -mcpu=cortex-a55", "ADDWrr")]
#[case("dag one", "digraph")]
#[case("run --coverage one", "instructions")]
fn other_commands_take_a_dump(#[case] line: &str, #[case] part: &str) {
    let ran = sandbox().rmir(line);
    assert!(ran.status == 0 && ran.stdout.contains(part), "{ran:?}");
}

#[test]
fn extract_writes_mir_and_says_what_is_lost() {
    let sandbox = sandbox();
    let ran = sandbox.rmir("extract log --function f --before fold -o f.mir");
    let text = sandbox.read("f.mir");
    assert!(
        text.starts_with("# `f` is the dump after idle at line 31.\n# A dump does not tell:\n"),
        "{text}"
    );
    for said in [&text, &ran.stderr] {
        assert!(
            said.contains("signature") && said.contains("debug info") && said.contains("!tbaa"),
            "{said}"
        );
    }
    assert_eq!(sandbox.rmir("run f.mir --json --set '$w0=5' --set '$x1=zeros:4'").json()["result"], 10);
}

#[test]
fn trace_gives_each_pass_its_verdict_and_commands_that_replay() {
    let sandbox = sandbox();
    let ran = sandbox.rmir("trace --check log");
    assert!(
        ran.stdout.starts_with("function f\n  dce: proven\n  fold: refuted\nlog:54:3: error: refuted"),
        "{ran:?}"
    );
    let end = "  dce: proven\nthe first refuted pass is fold in `f`\n\
        refuted: 2 proven, 1 refuted, 0 undecided, 0 tested, by step\n";
    assert!(ran.status == 1 && ran.stdout.ends_with(end), "{ran:?}");
    let [before, after] = ["  before: rmir ", "  after:  rmir "]
        .map(|start| sandbox.rmir(ran.stdout.lines().find_map(|line| line.strip_prefix(start)).unwrap()));
    assert!(
        before.stdout.contains("$w0 is 0x00000002") && after.stdout.contains("$w0 is 0x00000000"),
        "{before:?}"
    );
    assert_eq!(sandbox.rmir("trace --check log --pass dce").status, 0);
}

#[test]
fn trace_writes_markdown() {
    let ran = sandbox().rmir("trace log --pass fold --markdown");
    assert!(ran.stdout.starts_with("### `f`\n\n`fold`: ") && ran.stdout.contains("```diff\n"), "{ran:?}");
}

/// What `rmir check` prints for two pasted dumps.
fn check(triple: &str, dumps: [&str; 2]) -> String {
    let ran =
        Sandbox::with(&[("a", dumps[0]), ("b", dumps[1])]).rmir(&format!("check a b -mtriple={triple}"));
    ran.stdout + &ran.stderr
}

#[track_caller]
fn assert_verdict(output: &str, verdict: &str, reason: &str) {
    assert!(output.lines().last().unwrap().starts_with(verdict) && output.contains(reason), "{output}");
}

#[rstest]
#[case("%ir.q", "ADDWrr", "undecided", "a dump does not tell what was known of aliasing")]
#[case("%ir.q", "SUBWrr", "refuted", "b:9:3: note: this has changed")]
#[case("%ir.p", "ADDWrr", "refuted", "")]
fn lost_alias_facts_excuse_only_a_reordering(
    #[case] pointer: &str,
    #[case] opcode: &str,
    #[case] verdict: &str,
    #[case] reason: &str,
) {
    let store = "STRWui $w2, $x0, 0 :: (store (s32) into %ir.p, !tbaa !4)";
    let load = format!("$w3 = LDRWui $x1, 0 :: (load (s32) from {pointer}, !tbaa !8)");
    let code = |first: &str, second: &str, opcode: &str| {
        let body = format!(
            "liveins: $x0, $x1, $w2\n{first}\n{second}\n$w4 = MOVi32imm 1\n$w0 = {opcode} $w3, $w4\nRET_ReallyLR implicit $w0"
        );
        dump_of("f", "p", ALLOCATED, &body)
    };
    assert_verdict(
        &check("aarch64", [&code(store, &load, "ADDWrr"), &code(&load, store, opcode)]),
        verdict,
        reason,
    );
}

#[rstest]
#[case("COPY %0:gpr", "undecided", "signext or zeroext")]
#[case("ADDI %0:gpr, 1", "refuted", "")]
fn a_lost_signature_excuses_only_a_lost_extension(
    #[case] code: &str,
    #[case] verdict: &str,
    #[case] reason: &str,
) {
    let function = |code: &str| {
        let body = "%0:gpr = COPY $x10\n%1:gpr = CODE\n%2:gpr = SLT %1:gpr, $x0\n%3:gpr = ADD %1:gpr, %2:gpr";
        dump(
            "p",
            &format!(
                "liveins: $x10\n{}\n$x10 = COPY %2:gpr\n$x11 = ANDI %3:gpr, 1\nPseudoRET implicit $x10, implicit $x11",
                body.replace("CODE", code)
            ),
        )
    };
    assert_verdict(&check("riscv64", [&function("ADDIW %0:gpr, 0"), &function(code)]), verdict, reason);
}

#[test]
fn with_the_ir_in_the_log_a_wrong_reordering_is_refuted() {
    let ir = "*** IR Dump After Verifier (verify) ***\n; ModuleID = 'a'\ntarget triple = \"aarch64\"\n\
        define i32 @f(ptr %0, ptr %1) {\n  ret i32 0\n}\n";
    let [store, load] =
        ["STRWui $wzr, $x0, 0 :: (store (s32) into %ir.0)", "$w3 = LDRWui $x1, 0 :: (load (s32) from %ir.1)"];
    let code = |first: &str, second: &str| {
        let body = format!("liveins: $x0, $x1\n{first}\n{second}\n$w0 = COPY $w3\nRET_ReallyLR implicit $w0");
        ir.to_owned() + &dump_of("f", "p", ALLOCATED, &body)
    };
    assert_verdict(&check("aarch64", [&code(store, load), &code(load, store)]), "refuted", "");
}

#[test]
fn two_masks_that_are_cut_short_do_not_pass_for_one() {
    let call = |more| {
        dump(
            "p",
            &format!("BL @g, <regmask $fp $lr and {more} more...>, implicit-def dead $lr\nRET_ReallyLR"),
        )
    };
    assert_verdict(&check("aarch64", [&call(7000), &call(7001)]), "undecided", "all of a regmask");
    assert_verdict(&check("aarch64", [&call(7000), &call(7000)]), "proven", "");
}

#[test]
fn two_constants_do_not_pass_for_one() {
    let body = "$xmm0 = MOVSDrm_alt $rip, 1, $noreg, %const.0, $noreg :: (load (s64) from constant-pool)\nRET 0, $xmm0";
    let function =
        |value| dump_of("f", "p", &format!("{ALLOCATED}\nConstant Pool:\n  cp#0: {value}, align=8"), body);
    assert_verdict(
        &check("x86_64", [&function("1.500000e+00"), &function("2.500000e+00")]),
        "refuted",
        "$xmm0",
    );
}

#[test]
fn a_wrong_store_to_a_global_that_is_only_declared_is_refuted() {
    let function = |value| {
        dump(
            "p",
            &format!("MOV32mi $rip, 1, $noreg, @g + 8, $noreg, {value} :: (store (s32) into @g + 8)\nRET 0"),
        )
    };
    assert_verdict(&check("x86_64", [&function(1), &function(2)]), "refuted", "");
}

#[rstest]
#[case::before_lowering("shrink-wrap", "proven")]
#[case::after_lowering("prologepilog", "refuted")]
#[case::either("machine-cp", "undecided")]
fn only_a_lowered_frame_must_keep_callee_saved_registers(#[case] pass: &str, #[case] verdict: &str) {
    let function = |reg| {
        dump_of(
            "f",
            pass,
            ALLOCATED,
            &format!("{reg} = MOVi32imm 1\n$w0 = COPY {reg}\nRET_ReallyLR implicit $w0"),
        )
    };
    assert_verdict(&check("aarch64", [&function("$w8"), &function("$w19")]), verdict, "");
}

#[test]
fn a_lost_calling_convention_excuses_a_prologue_that_saves_nothing() {
    let function = |pass| {
        dump_of("f", pass, ALLOCATED, "$w19 = MOVi32imm 1\n$w0 = COPY $w19\nRET_ReallyLR implicit $w0")
    };
    assert_verdict(
        &check("aarch64", [&function("shrink-wrap"), &function("prologepilog")]),
        "undecided",
        "calling convention",
    );
}

#[test]
fn a_base_register_may_reach_another_object() {
    let objects = "\nFrame Objects:\n  fi#0: size=4, align=4, at location [SP]\n  fi#1: size=4, align=4, at location [SP]";
    let function = |load: &str| {
        let body = format!(
            "STRWui $wzr, %stack.1, 0 :: (store (s32) into %stack.1)\n{load} :: (load (s32) from %stack.1)\nRET_ReallyLR implicit $w0"
        );
        dump_of("f", "p", &format!("{SSA}{objects}"), &body)
    };
    let through_base = function("%0:gpr64sp = ADDXri %stack.0, 0, 0\n$w0 = LDRWui %0:gpr64sp, 1");
    assert_verdict(
        &check("aarch64", [&function("$w0 = LDRWui %stack.1, 0"), &through_base]),
        "undecided",
        "local frame block",
    );
}

#[test]
fn a_dump_that_is_cut_off_gets_no_verdict() {
    let whole = dump("p", SUM);
    assert_verdict(
        &check("aarch64", [&whole, &whole[..whole.find("  $w0 = COPY").unwrap()]]),
        "undecided",
        "",
    );
    assert_verdict(&check("aarch64", [&whole, &whole[..whole.find("# End").unwrap()]]), "proven", "");
}

#[rstest]
#[case::same_pipeline(log().replace("SUBWrr", "ADDWrr"), 1, "  first differs after fold: ")]
#[case::lone_pass(log().replace("(fold)", "(other)").replace("SUBWrr", "ORRWrr"), 1, "after fold (only in log), other (only in b): ")]
#[case::renamed_pass(log().replace("(fold)", "(other)"), 0, "0 differ, 1 the same, 0 in one log only")]
#[case::renumbered(log().replace("%3", "%7"), 0, "0 differ, 1 the same")]
#[case::passing(log().replace("MOVi32imm 9", "MOVi32imm 8"), 1, "already after isel, the first pass of both logs, but ends the same")]
#[case::lone_function(log() + &dump_of("g", "isel", SSA, SUM), 1, "function g\n  only in: b\n")]
fn two_logs_part_at_one_pass(#[case] other: String, #[case] status: i32, #[case] part: &str) {
    let ran = Sandbox::with(&[("log", &log()), ("b", &other)]).rmir("trace log b --stat");
    assert!(ran.status == status && ran.stdout.contains(part) && ran.stdout.lines().count() <= 3, "{ran:?}");
}
