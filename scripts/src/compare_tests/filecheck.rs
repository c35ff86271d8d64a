//! Giving both FileChecks the same inputs: what llc printed, and damaged copies of it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Options;
use crate::shares::report;

type Damage = fn(&mut Vec<String>, usize);

/// Each changes the line at an index, which is not the first.
const DAMAGES: [(&str, Damage); 6] = [
    ("deleted", |lines, at| drop(lines.remove(at))),
    ("doubled", |lines, at| lines.insert(at, lines[at].clone())),
    ("swapped", |lines, at| lines.swap(at - 1, at)),
    ("spaced", |lines, at| lines[at] = format!("\n{}", lines[at].replace(' ', " \t"))),
    ("renumbered", |lines, at| lines[at] = lines[at].replace('1', "10").replace('2', "3")),
    ("joined", |lines, at| lines[at - 1] = format!("{} {}", lines[at - 1].clone(), lines.remove(at))),
];

/// Whether the two agree on every input.
pub fn compare(options: &Options, calls: &Path) -> Result<bool> {
    let (mut real, mut damaged, mut noticed) = (Vec::new(), Vec::new(), 0);
    for call in fs::read_dir(calls)? {
        let call = call?.path();
        let args = fs::read_to_string(call.join("args"))?;
        let args: Vec<&str> = args.split_terminator('\0').collect();
        let input = call.join("input");
        let statuses = || -> Result<(Option<i32>, Option<i32>)> {
            let status = |command: &mut Command| -> Result<_> {
                Ok(command
                    .args(&args)
                    .arg("--dump-input=never")
                    .stdin(File::open(&input)?)
                    .output()?
                    .status
                    .code())
            };
            let theirs = status(&mut Command::new(options.programs.llvm.join("FileCheck")))?;
            Ok((theirs, status(Command::new(&options.programs.rmir).arg("filecheck"))?))
        };
        let (theirs, ours) = statuses()?;
        real.push((args.join(" "), theirs == ours));
        let lines: Vec<String> =
            String::from_utf8_lossy(&fs::read(&input)?).lines().map(str::to_owned).collect();
        // Most of a MIR file is headers, which few tests check.
        let mut targets: Vec<usize> = (1..lines.len()).filter(|&at| is_instruction(&lines[at])).collect();
        if targets.is_empty() {
            targets.extend(1..lines.len());
        }
        if theirs != Some(0) || targets.is_empty() {
            continue;
        }
        for (name, damage) in DAMAGES {
            let mut hasher = DefaultHasher::new();
            (name, lines.len()).hash(&mut hasher);
            let (at, mut copy) = (targets[hasher.finish() as usize % targets.len()], lines.clone());
            damage(&mut copy, at);
            fs::write(&input, copy.join("\n") + "\n")?;
            let (theirs, ours) = statuses()?;
            noticed += usize::from(theirs != Some(0));
            damaged.push((format!("line {} {name}: {}", at + 1, args.join(" ")), theirs == ours));
        }
    }
    let on_real = report("rmir filecheck agrees on llc's output", real);
    let on_damaged = report(
        &format!("rmir filecheck agrees on damaged output, of which FileCheck refuses {noticed}"),
        damaged,
    );
    Ok(on_real && on_damaged)
}

fn is_instruction(line: &str) -> bool {
    line.strip_prefix("    ")
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase() || "%$".contains(c)))
}
