//! The prover on random functions with random edits, with runs as the judge.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rllc_passes::motion_check::{Verdict, check_motion};
use rllc_passes::semantic_check::{Effort, Judgement, test_function};
use rstest::rstest;

use crate::functions::{DIALECTS, Dialect, Form, bodies};
use crate::{file, read};

/// Makes a slip of the kind that a pass makes. It need not change what the function does.
fn edit(lines: &mut Vec<String>, dialect: &Dialect, (kind, at, a, b): (usize, usize, usize, usize)) {
    let is_code =
        |line: &String| !line.starts_with("bb.") && !line.starts_with("liveins") && !line.contains("PHI");
    let code: Vec<usize> = (0..lines.len()).filter(|&at| is_code(&lines[at])).collect();
    let at = code[at % code.len()];
    let registers = |text: &str| -> Vec<String> {
        let is_register =
            |word: &&str| dialect.registers.contains(word) || word.starts_with('%') && !word.contains("bb");
        text.split([' ', ',', ':', '\n']).filter(is_register).map(str::to_owned).collect()
    };
    let (own, near) = (registers(&lines[at]), registers(&lines[at.saturating_sub(6)..=at].join("\n")));
    let (Some(old), Some(new)) = (own.get(a % own.len().max(1)), near.get(b % near.len().max(1))) else {
        return;
    };
    let is_plain = |line: &String| is_code(line) && (line.contains(" = ") || line.contains("store"));
    match kind % 7 {
        0 | 6 => lines[at] = lines[at].replacen(old, new, 1),
        1 if is_plain(&lines[at]) => _ = lines.remove(at),
        2 if is_plain(&lines[at]) && lines.get(at + 1).is_some_and(is_plain) => lines.swap(at, at + 1),
        3 if is_plain(&lines[at]) => lines.insert(code[a % code.len()], lines[at].clone()),
        4 => lines[at] = lines[at].replace(&format!("%bb.{}", 1 + a % 3), &format!("%bb.{}", 1 + b % 3)),
        _ => lines.insert(at, format!("{new} = COPY {old}")),
    }
}

#[rstest]
fn nothing_is_proven_that_a_run_tells_apart(
    #[values("aarch64", "powerpc64le", "riscv64", "x86_64")] target: &str,
    #[values([Form::Ssa, Form::Ssa], [Form::Variables, Form::Variables], [Form::Variables, Form::Allocated])]
    forms: [Form; 2],
) {
    let dialect = DIALECTS.iter().find(|dialect| dialect.target.starts_with(target)).unwrap();
    let cases = (bodies(dialect, forms), prop::collection::vec(any::<(usize, usize, usize, usize)>(), 1..3));
    let (mut runner, mut agreed, mut refuted) = (TestRunner::deterministic(), 0, 0);
    for _ in 0..100 {
        let ([old, new], edits) = cases.new_tree(&mut runner).unwrap().current();
        let mut lines: Vec<String> = new.lines().map(str::to_owned).collect();
        for choice in edits {
            edit(&mut lines, dialect, choice);
        }
        let before = read(dialect.target, &file("", &old)).unwrap().remove(0);
        let Ok(after) = read(dialect.target, &file("", &lines.join("\n"))) else { continue };
        let is_proven = check_motion(&before, &after[0]) == Verdict::Proven;
        match test_function(&before, &after[0], Effort::BRIEF) {
            Judgement::Refuted(finding, _) => {
                assert!(!is_proven, "{}\n{before}{}", finding.message, after[0]);
                refuted += 1;
            }
            Judgement::Tested { .. } => agreed += usize::from(is_proven),
            _ => {}
        }
    }
    assert!(agreed >= 3 && refuted >= 3, "{agreed} proven and tested, {refuted} refuted");
}
