//! The set-ups of docs/reviewing.md, in a real repository.

use crate::Sandbox;
use crate::diff::{AFTER, BEFORE, SUMMARY};

/// Two commits, and the manual's set-up. The second changes `sub/-a b.mir`, breaks a file and adds one.
fn repository() -> Sandbox {
    let sandbox =
        Sandbox::with(&[("sub/-a b.mir", BEFORE), ("-broken.mir", "name: f\n"), ("notes.txt", "a\n")]);
    let commit = "git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm change";
    sandbox.shell(&format!("git init -q; {commit}"));
    for (name, text) in [
        ("sub/-a b.mir", AFTER),
        ("-broken.mir", "name: [\n"),
        ("new.mir", "name: g\n"),
        ("notes.txt", "b\n"),
    ] {
        sandbox.write(name, text);
    }
    sandbox.shell(commit);
    let manual = include_str!("../../../docs/reviewing.md").lines();
    let set_up: Vec<&str> =
        manual.filter(|line| line.starts_with("git config") || line.contains("diff=mir")).collect();
    sandbox.shell(&set_up.join("\n"));
    sandbox
}

#[test]
fn as_external_diff_and_difftool() {
    let sandbox = repository();
    for command in ["git diff HEAD~", "git show --ext-diff", "git difftool -y -t mir HEAD~"] {
        let output = sandbox.shell(command);
        for expected in [SUMMARY, "@@ g: added", "compared as plain lines", "name: ["] {
            assert!(output.contains(expected), "{command} lacks {expected}:\n{output}");
        }
    }
    assert!(sandbox.shell("git diff HEAD~").contains("--- sub/-a b.mir\n+++ sub/-a b.mir\n"));
}

#[test]
fn a_range_a_rename_and_the_working_tree() {
    let sandbox = repository();
    let range = sandbox.shell("cd sub; rmir diff --stat HEAD~..HEAD || echo status $?");
    assert!(
        range.contains(SUMMARY) && range.contains("/dev/null → new.mir") && range.ends_with("status 1\n"),
        "{range}"
    );
    assert!(range.contains("\nskipped: notes.txt\n"), "{range}");
    assert!(!sandbox.shell("rmir diff --git HEAD~..HEAD sub || true").contains("new.mir"));

    sandbox.shell("git mv 'sub/-a b.mir' sub/c.mir");
    sandbox.write("sub/c.mir", &AFTER.replace("%0, 1", "%0, 2"));
    for command in ["git diff HEAD", "cd sub; rmir diff --git HEAD || true"] {
        let output = sandbox.shell(command);
        assert!(output.starts_with("--- sub/-a b.mir\n+++ sub/c.mir\n@@ scaled: 1 changed\n"), "{output}");
    }
    assert!(sandbox.shell("rmir diff no..such 2>&1 || echo status $?").ends_with("status 2\n"));
}

#[rstest::rstest]
#[case("sed -i 's/^; RUN/; UNSUPPORTED: true\\n&/' t.ll", "the test may now be skipped or fail")]
#[case("sed -i 's/FileCheck %s/& || true/' t.ll", "the test may now be skipped or fail")]
#[case("git mv t.ll t.ll.off", "a RUN line is gone")]
#[case("git rm -q t.ll", "a RUN line is gone")]
fn a_commit_that_disables_a_test_of_ir(#[case] edit: &str, #[case] warning: &str) {
    let sandbox =
        Sandbox::with(&[("t.ll", "; RUN: llc < %s | FileCheck %s\n; CHECK: ret\ndeclare void @f()\n")]);
    let commit = "git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm change";
    let output =
        sandbox.shell(&format!("git init -q; {commit}; {edit}; {commit}; rmir diff HEAD~..HEAD || echo $?"));
    assert!(output.contains(&format!("! weaker test: {warning}")) && output.ends_with("\n1\n"), "{output}");
}
