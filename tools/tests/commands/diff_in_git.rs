//! The set-ups of docs/reviewing.md, in a real repository.

use std::process::Command;

use crate::Sandbox;
use crate::diff::{AFTER, BEFORE, SUMMARY};

/// Runs shell commands with `rmir` on the path, and with no git configuration but the repository's.
fn shell(sandbox: &Sandbox, script: &str) -> String {
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_rmir")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(sandbox.path("")).env_clear().env("PATH", path);
    let output = command.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Two commits, and the manual's set-up. The second changes `sub/-a b.mir`, breaks a file and adds one.
fn repository() -> Sandbox {
    let sandbox =
        Sandbox::with(&[("sub/-a b.mir", BEFORE), ("-broken.mir", "name: f\n"), ("notes.txt", "a\n")]);
    let commit = "git add -A; git -c user.name=test -c user.email=test@example.invalid commit -qm change";
    shell(&sandbox, &format!("git init -q; {commit}"));
    for (name, text) in [
        ("sub/-a b.mir", AFTER),
        ("-broken.mir", "name: [\n"),
        ("new.mir", "name: g\n"),
        ("notes.txt", "b\n"),
    ] {
        sandbox.write(name, text);
    }
    shell(&sandbox, commit);
    let manual = include_str!("../../../docs/reviewing.md").lines();
    let set_up: Vec<&str> =
        manual.filter(|line| line.starts_with("git config") || line.contains("diff=mir")).collect();
    shell(&sandbox, &set_up.join("\n"));
    sandbox
}

#[test]
fn as_external_diff_and_difftool() {
    let sandbox = repository();
    for command in ["git diff HEAD~", "git show --ext-diff", "git difftool -y -t mir HEAD~"] {
        let output = shell(&sandbox, command);
        for expected in [SUMMARY, "@@ g: added", "compared as plain lines", "name: ["] {
            assert!(output.contains(expected), "{command} lacks {expected}:\n{output}");
        }
    }
    assert!(shell(&sandbox, "git diff HEAD~").contains("--- sub/-a b.mir\n+++ sub/-a b.mir\n"));
}

#[test]
fn a_range_a_rename_and_the_working_tree() {
    let sandbox = repository();
    let range = shell(&sandbox, "cd sub; rmir diff --stat HEAD~..HEAD || echo status $?");
    assert!(
        range.contains(SUMMARY) && range.contains("/dev/null → new.mir") && range.ends_with("status 1\n"),
        "{range}"
    );
    assert!(!range.contains("notes.txt"));
    assert!(!shell(&sandbox, "rmir diff --git HEAD~..HEAD sub || true").contains("new.mir"));

    shell(&sandbox, "git mv 'sub/-a b.mir' sub/c.mir");
    sandbox.write("sub/c.mir", &AFTER.replace("%0, 1", "%0, 2"));
    for command in ["git diff HEAD", "cd sub; rmir diff --git HEAD || true"] {
        let output = shell(&sandbox, command);
        assert!(output.starts_with("--- sub/-a b.mir\n+++ sub/c.mir\n@@ scaled: 1 changed\n"), "{output}");
    }
    assert!(shell(&sandbox, "rmir diff no..such 2>&1 || echo status $?").ends_with("status 2\n"));
}
