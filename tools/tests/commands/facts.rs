//! `--facts` and `rmir facts`, with the facts of a fork that adds an instruction. No test here needs an LLVM.

use std::collections::BTreeMap;

use rllc_targets::FactsText;
use rstest::rstest;

use crate::Sandbox;

/// `XDOT` is slow, and only the second block needs its result. `XLOAD` is a load that no rule knows.
const SINKS: &str = "# RUN: llc -mtriple=riscv64 -run-pass=machine-sink %s -o - | FileCheck %s
# CHECK: bb.1:
# CHECK-NEXT: XDOT
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = XDOT %0, %1
    %3:gpr = XLOAD %0, 8
    BEQ %3, $x0, %bb.2
  bb.1:
    $x10 = COPY %2
    PseudoRET implicit $x10
  bb.2:
    PseudoRET
...
";

const SCHEDULES: &str = "name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11
    %0:gpr = COPY $x10
    %1:gpr = COPY $x11
    %2:gpr = XOR %0, %1
    %3:gpr = SUB %2, %1
    %4:gpr = XDOT %0, %1
    %5:gpr = ADD %3, %4
    $x10 = COPY %5
    PseudoRET implicit $x10
";

/// RISC-V with `XLOAD`, and with an `XDOT` that has the operands and the scheduling class of `like`.
pub fn fork(like: &str) -> Vec<u8> {
    let mut topics = BTreeMap::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../targets/facts/riscv")).unwrap() {
        let path = file.unwrap().path();
        topics.insert(
            path.file_stem().unwrap().to_str().unwrap().to_owned(),
            std::fs::read_to_string(path).unwrap(),
        );
    }
    let opcodes = topics.get_mut("opcodes").unwrap();
    for (name, like) in [("XDOT", like), ("XLOAD", "LD")] {
        let row = opcodes.lines().find_map(|line| line.strip_prefix(&format!("{like} "))).unwrap().to_owned();
        *opcodes += &format!("{name} {row}\n");
    }
    FactsText { llvm_version: "22.1.0-fork".into(), targets: [("riscv".into(), topics)].into() }
        .pack()
        .unwrap()
        .bytes
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[("sinks.mir", SINKS), ("schedules.mir", SCHEDULES)]);
    std::fs::write(sandbox.path("fork.facts"), fork("DIV")).unwrap();
    sandbox
}

#[test]
fn the_instruction_of_a_fork_is_sunk_and_the_move_is_proven() {
    let sandbox = sandbox();
    let sunk = sandbox.shell(
        "rllc -facts fork.facts -run-pass=machine-sink -verify-machineinstrs sinks.mir -o - | tee sunk.mir",
    );
    assert!(sunk.contains("  bb.1:\n    %2:gpr = XDOT %0, %1\n"), "{sunk}");
    let verdict = sandbox.shell("RLLC_FACTS=fork.facts rmir check sinks.mir sunk.mir");
    assert!(verdict.starts_with("proven: 1 proven"), "{verdict}");
    sandbox.shell("! rllc -run-pass=machine-sink sinks.mir -o -");
}

#[test]
fn the_instruction_of_a_fork_is_scheduled_by_its_own_latency() {
    let sandbox = sandbox();
    std::fs::write(sandbox.path("fast.facts"), fork("ADD")).unwrap();
    let starts_with_it = |facts: &str| {
        let flags = "-mtriple=riscv64 -mcpu=sifive-u74 -run-pass=machine-scheduler -verify-machineinstrs";
        let scheduled = sandbox.shell(&format!("RLLC_FACTS={facts} rllc {flags} schedules.mir -o -"));
        scheduled.find("XDOT").unwrap() < scheduled.find("XOR").unwrap()
    };
    assert_eq!(["fork.facts", "fast.facts"].map(starts_with_it), [true, false]);
}

#[test]
fn a_memory_opcode_without_a_rule_gets_no_answer() {
    let ran = sandbox().rmir("mem --facts fork.facts sinks.mir");
    assert!(ran.stdout.contains("no rule knows the opcode"), "{ran:?}");
}

#[test]
fn every_command_takes_the_flag_and_tests_hand_it_on() {
    let sandbox = sandbox();
    sandbox.rmir("test --facts fork.facts sinks.mir").assert_one_passed();
    sandbox.rmir("--facts fork.facts test sinks.mir").assert_one_passed();
    assert_eq!(sandbox.rmir("test sinks.mir").status, 1);
    sandbox.write("own.mir", &SINKS.replace("RUN: llc", "RUN: env RLLC_FACTS=fork.facts llc"));
    sandbox.rmir("test own.mir").assert_one_passed();
    for command in [
        "fmt -",
        "cfg sinks.mir",
        "dag sinks.mir",
        "mca -mcpu=sifive-u74 sinks.mir",
        "diff sinks.mir sinks.mir",
    ] {
        let ran = sandbox.rmir(&format!("{command} --facts fork.facts"));
        assert_eq!(ran.status, 0, "{command}: {ran:?}");
    }
}

#[test]
fn an_unusable_file_is_named_with_the_cause() {
    let sandbox = sandbox();
    let mut bytes = fork("DIV");
    std::fs::write(sandbox.path("cut.facts"), &bytes[..5000]).unwrap();
    bytes[5000] ^= 1;
    std::fs::write(sandbox.path("damaged.facts"), bytes).unwrap();
    for (flags, message) in [
        ("--facts cut.facts", "cannot use the facts file cut.facts: it is cut short"),
        ("--facts damaged.facts", "cannot use the facts file damaged.facts: it is damaged"),
        ("--facts sinks.mir", "cannot use the facts file sinks.mir: it is not a facts file"),
        ("--facts absent", "cannot read absent, which --facts names"),
        (
            "--facts fork.facts -mtriple=x86_64",
            "cannot use the facts file fork.facts: it has no facts of x86, only of riscv",
        ),
    ] {
        sandbox.rmir(&format!("mem {flags} sinks.mir")).assert_trouble(&format!("rmir: error: {message}"));
    }
    // The text is whole, so the tables can be packed again.
    assert_eq!(sandbox.rmir("facts --update damaged.facts").status, 0);
    assert_eq!(sandbox.rmir("mem --facts damaged.facts sinks.mir").status, 0);
}

const LLVM_CONFIG: &str = "#!/bin/sh
case $1 in --version) echo 23.0.0git;; --targets-built) echo ARM Lanai;; esac";

/// A stand-in for the compiler, which writes a stand-in for the extractor.
fn compiler(compiling: &str, linking: &str, extracting: &str) -> String {
    format!(
        "#!/bin/sh
case \" $* \" in *' -c '*) {compiling}; exit;; esac
{linking}
while [ \"$1\" != -o ]; do shift; done
cat > \"$2\" <<'END'
#!/bin/sh
cd '{}/../targets/facts'
[ $# = 0 ] && exec sh -c 'ls lanai | cut -d. -f1'
{extracting}
cat $1/$2.txt
END
chmod +x \"$2\"",
        env!("CARGO_MANIFEST_DIR")
    )
}

const FAILS: &str = "{ echo 'error: it has moved' >&2; exit 1; }";

#[rstest]
#[case(compiler(FAILS, ":", ":"), "compiling the extractor against LLVM 23.0.0git failed")]
#[case(compiler(":", FAILS, ":"), "linking the extractor against LLVM 23.0.0git failed")]
#[case(compiler(":", ":", &format!("[ $2 = models ] && {FAILS}")), "extracting the topic `models` of lanai failed")]
fn the_step_that_fails_is_named_and_the_old_file_stays(#[case] compiler: String, #[case] step: &str) {
    let sandbox = Sandbox::with(&[("llvm-config", LLVM_CONFIG), ("cxx", &compiler), ("old.facts", "old")]);
    let ran = sandbox.rmir("facts --llvm-config ./llvm-config --compiler ./cxx -o old.facts");
    assert!(
        ran.status == 2 && ran.stderr.contains(step) && ran.stderr.contains("error: it has moved"),
        "{ran:?}"
    );
    assert_eq!(sandbox.read("old.facts"), "old");
}

#[test]
fn extracts_the_targets_that_are_built_and_passes_warnings_on() {
    let compiler = compiler(":", ":", "[ $2 = memory ] && echo 'warning: XLOAD gets no answer' >&2");
    let sandbox = Sandbox::with(&[("llvm-config", LLVM_CONFIG), ("cxx", &compiler)]);
    let command = "facts --llvm-config ./llvm-config --compiler ./cxx -o new.facts";
    let ran = sandbox.rmir(&format!("{command} --extractor sources"));
    for said in [
        "written for LLVM 19 to 22",
        "warning: lanai: XLOAD gets no answer",
        "wrote new.facts: LLVM 23.0.0git, with lanai\n",
    ] {
        assert!(ran.status == 0 && ran.stderr.contains(said), "{ran:?}");
    }
    assert_eq!(sandbox.read("sources/memory/shape.h"), include_str!("../../extractor/memory/shape.h"));
    sandbox
        .rmir(&format!("{command} --target x86"))
        .assert_trouble("rmir: error: this LLVM 23.0.0git was built without x86");
}
