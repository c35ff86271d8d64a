//! Runs each command of the README and the manual that needs no LLVM. It must not end in trouble, and where the page
//! shows its output, those lines must come in that order. A line that is only `…` stands for what is left out.

use std::fs;
use std::path::{Path, PathBuf};

use super::Sandbox;

/// A command with one of these words needs LLVM, what only LLVM can make, or an editor.
const OUTSIDE: [&str; 9] =
    ["llc", "llc-22", "--llc", "$L", "clang", "rustc", "--llvm-config", "my.facts", "lsp"];
const PROGRAMS: [&str; 6] = ["rllc", "rmir", "sed", "cp", "git", "printf"];

/// The files that stand for the reader's own, and a repository with a change since `main`.
const SET_UP: &str = r#"
    cp -R "$ROOT/examples" .
    ln -s "$ROOT/mir-tests" .
    sed 's/name: scaled/name: f/' examples/sink.mir > foo.mir
    rllc -run-pass=machine-cse,machine-sink,machine-scheduler -print-before-all -print-after-all foo.mir -o /dev/null 2> foo.log
    sed -n '/^# Machine code/,/^# End machine code/{p;/^# End/q;}' foo.log | tee before.txt > after.txt
    cp foo.mir new.mir
    cp "$ROOT/mir-tests/x86/mca-kernel.mir" before.mir
    sed 's/IMUL64rr/ADD64rr/' before.mir > after.mir
    printf '#!/bin/sh\ngrep -q MADDXrrr "$1"\n' > crashes.sh
    chmod +x crashes.sh
    mkdir -p old new test/CodeGen
    cp foo.mir old
    cp foo.mir test/CodeGen
    rllc -run-pass=machine-sink foo.mir -o new/foo.mir
    git init -q -b main
    commit() { git add test; git -c user.name=test -c user.email=test@invalid commit -q -m "$1"; }
    commit first
    git checkout -q -b change
    sed 's/CBZX %x/CBZX killed %x/' foo.mir > test/CodeGen/foo.mir
    commit second
"#;

struct Example<'a> {
    command: &'a str,
    output: Vec<&'a str>,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The commands in `sh` and `console` blocks, and on indented lines. Those within a list continue from one that needs LLVM.
fn examples(page: &str) -> Vec<Example<'_>> {
    let (mut found, mut fence) = (Vec::<Example>::new(), None);
    for line in page.lines() {
        let command = match (line.strip_prefix("```"), fence) {
            (Some(language), _) => {
                fence = fence.xor(Some(language));
                continue;
            }
            (_, Some("console")) if !line.starts_with("$ ") => {
                found.last_mut().unwrap().output.push(line);
                continue;
            }
            (_, Some("console")) => &line[2..],
            (_, Some("sh")) => line.trim_start(),
            (_, None) if line.starts_with("    ") => &line[4..],
            _ => continue,
        };
        found.push(Example { command, output: Vec::new() });
    }
    found.retain(|example| {
        let words = Vec::from_iter(example.command.split(" # ").next().unwrap().split(' '));
        PROGRAMS.contains(&words[0]) && !words.iter().any(|word| OUTSIDE.contains(word))
    });
    found
}

/// Gives how many commands ran.
fn run_page(path: &Path) -> usize {
    let page = fs::read_to_string(path).unwrap();
    let (examples, sandbox) = (examples(&page), Sandbox::with(&[]));
    if !examples.is_empty() {
        sandbox.shell(&format!("ROOT={}\n{SET_UP}", shlex::try_quote(root().to_str().unwrap()).unwrap()));
    }
    for Example { command, output } in &examples {
        // Graphviz need not be installed, and a pipe would hide the status.
        let command = command.split(" | dot ").next().unwrap();
        let printed = sandbox.shell(&format!("{{ {command}\n}} 2>&1 || echo status $?"));
        let is_verdict = command.starts_with("rmir")
            && printed.ends_with("status 1\n")
            && !command.starts_with("rmir test");
        assert!(
            is_verdict || !printed.lines().last().is_some_and(|last| last.starts_with("status ")),
            "{command}\n{printed}"
        );
        let mut lines = printed.lines();
        for shown in output.iter().filter(|line| line.trim() != "…") {
            assert!(
                lines.any(|line| line.trim_end() == shown.trim_end()),
                "{command}\ndoes not print\n{shown}\nbut\n{printed}"
            );
        }
    }
    examples.len()
}

#[test]
fn the_commands_of_the_readme_work() {
    assert!(run_page(&root().join("README.md")) >= 5);
}

#[test]
fn the_commands_of_the_manual_work() {
    let files = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect();
    assert!(pages.iter().map(|page| run_page(page)).sum::<usize>() >= 50);
}
