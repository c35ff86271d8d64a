//! Flags, each recorded as a command line: `rmir mca --json`, or `rmir mca --alias=never` for a fixed choice.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::Run;

const REFUSALS: [&str; 4] =
    ["unexpected argument", "unrecognized subcommand", "unknown pass", "and rllc does not"];

/// Whether the program knows the subcommand, the flag and any choice in a recorded line.
pub fn is_accepted(run: Run<'_>, line: &str) -> Result<bool> {
    let mut words: Vec<&str> = line.split(' ').collect();
    if words[0] == "rmir" {
        // Help keeps the subcommand from doing any work. The flag may take the first one as its value.
        words.extend(["--help", "--help"]);
    }
    let stderr = run(&words)?.stderr;
    let refuses_choice =
        line.contains('=') && stderr.starts_with("error:") && !stderr.contains("required arguments");
    Ok(!refuses_choice && !REFUSALS.iter().any(|refusal| stderr.contains(refusal)))
}

/// Every flag of both programs. Their completion scripts list all but the hidden aliases, which are in `source`.
pub fn record(run: Run<'_>, source: &Path) -> Result<BTreeSet<String>> {
    let (mut lines, mut commands) = (BTreeSet::new(), BTreeSet::new());
    for program in ["rllc", "rmir"] {
        let script = run(&["rmir", "completions", "fish", program])?.stdout;
        ensure!(script.contains("complete -c "), "there is no completion script for {program}");
        for rule in script.split("complete -c ").skip(1) {
            let command = match rule.split_once("_using_subcommand ") {
                Some((_, rest)) => format!("{program} {}", first_word(rest)),
                None => program.to_owned(),
            };
            for flag in flags_of(rule) {
                lines.insert(format!("{command} {flag}"));
                commands.insert(command.clone());
            }
        }
    }
    for line in &lines {
        ensure!(is_accepted(run, line)?, "the release itself refuses `{line}`");
    }
    for alias in aliases(source)? {
        for command in &commands {
            let line = format!("{command} --{alias}");
            if is_accepted(run, &line)? {
                lines.insert(line);
            }
        }
    }
    Ok(lines)
}

fn first_word(text: &str) -> &str {
    text.find([' ', '"', ';', '\\']).map_or(text, |end| &text[..end])
}

/// The spellings in one rule of a fish script: `-s o -l out -d 'help' -r -f -a "a\t'help'⏎b\t'help'"`.
fn flags_of(rule: &str) -> Vec<String> {
    let before_help = rule.split_once(" -d '").map_or(rule, |(head, _)| head);
    let words: Vec<&str> = before_help.split_whitespace().collect();
    let mut flags = Vec::new();
    for pair in words.windows(2) {
        let flag = match pair[0] {
            "-s" => format!("-{}", pair[1]),
            "-l" => format!("--{}", pair[1]),
            _ => continue,
        };
        if let Some((_, choices)) = rule.split_once(" -f -a \"") {
            flags.extend(choices.lines().map(|choice| format!("{flag}={}", first_word(choice))));
        }
        flags.push(flag);
    }
    flags
}

/// The strings on each line of an `#[arg(…)]` that mentions an alias.
fn aliases(source: &Path) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for entry in walkdir::WalkDir::new(source) {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        for line in std::fs::read_to_string(path)?.lines() {
            if line.contains("#[arg(") && line.contains("alias") {
                found.extend(line.split('"').skip(1).step_by(2).map(str::to_owned));
            }
        }
    }
    Ok(found)
}
