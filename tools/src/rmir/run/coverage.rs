//! `rmir run --coverage`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use rllc_passes::run::lacking_semantics;
use serde_json::json;

use crate::Streams;
use crate::input::Input;
use crate::input::dump::DumpArgs;
use crate::input::target_args::TargetArgs;
use crate::support::failure::Outcome;

pub(super) fn run(
    files: &[PathBuf],
    dump: &DumpArgs,
    target: &TargetArgs,
    is_json: bool,
    streams: &mut Streams,
) -> Outcome {
    let (mut total, mut counts) = (0, BTreeMap::<(&str, String), usize>::new());
    let mut status = 0;
    for file in files {
        let input = Input::new(dump.read(file, target, streams)?, target, streams)?;
        let target = input.subtargets.facts().name();
        let (functions, partial) = input.report_on_functions(streams, |function| {
            let names: Vec<String> =
                lacking_semantics(&function).into_iter().map(|(_, name)| name.to_owned()).collect();
            Ok((function.instrs().filter(|instr| !instr.is_debug()).count(), names))
        })?;
        if let Err(failure) = partial.status(Ok(0)) {
            streams.show_failure(&failure);
            status = crate::rmir::TROUBLE;
        }
        for (instrs, names) in functions {
            total += instrs;
            for name in names {
                *counts.entry((target, name)).or_default() += 1;
            }
        }
    }
    let covered = total - counts.values().sum::<usize>();
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));

    let mut out = String::new();
    if is_json {
        let lacking = counts
            .iter()
            .map(|((target, opcode), count)| json!({"target": target, "opcode": opcode, "count": count}));
        let _ = writeln!(
            out,
            "{}",
            json!({"instructions": total, "with_semantics": covered, "lacking": Vec::from_iter(lacking)})
        );
    } else {
        for ((target, opcode), count) in counts {
            let _ = writeln!(out, "{count:>8}  {target}  {opcode}");
        }
        // Rounded down, so that 100% means all.
        let share = (covered * 10_000).checked_div(total).unwrap_or(10_000);
        let _ = writeln!(
            out,
            "{covered} of {total} instructions have semantics ({}.{:02}%)",
            share / 100,
            share % 100
        );
    }
    streams.stdout.write_all(out.as_bytes())?;
    Ok(status)
}
