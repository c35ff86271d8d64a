//! JSON keys, each recorded with its subcommand and its path: `diff: files[].sections[].kind`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::Run;

/// Together these print every key, the optional ones too. A `.mir` file is in `inputs/`.
const COMMANDS: [&str; 13] = [
    "mem --json aarch64.mir",
    "mem --json amdgpu.mir",
    "mem --json riscv.mir",
    "mem --json x86.mir",
    "dag --json x86.mir",
    "mca --json --all-views -mcpu=skylake x86.mir",
    "diff --json --cycles -mcpu=skylake x86.mir x86-changed.mir",
    "diff --json --fallback x86.mir malformed.mir",
    "run --json --profile --args zeros:8 trap.mir",
    "run --json --open function --input $x0=0x100000000 trap.mir",
    "check --json x86.mir x86-changed.mir",
    "run --json --coverage amdgpu.mir",
    "opcode --json -mtriple=x86_64 -mcpu=skylake ADD32rm",
];

/// The keys of the objects in this list are the names of a CPU's resources, which follow the facts.
const KEYED_BY_DATA: &str = "BottleneckAnalysis.ResourcePressure";

/// The keys that the programs print.
pub fn record(run: Run<'_>) -> Result<BTreeSet<String>> {
    let mut keys = BTreeSet::new();
    for command in COMMANDS {
        let mut words = vec!["rmir".to_owned()];
        for word in command.split(' ') {
            let folder =
                if word.ends_with(".mir") { concat!(env!("CARGO_MANIFEST_DIR"), "/inputs/") } else { "" };
            words.push(format!("{folder}{word}"));
        }
        let printed = run(&Vec::from_iter(words.iter().map(String::as_str)))?;
        ensure!(!printed.stdout.is_empty(), "`rmir {command}` printed no JSON: {}", printed.stderr);
        for value in serde_json::Deserializer::from_str(&printed.stdout).into_iter() {
            let value = value.with_context(|| format!("`rmir {command}` printed bad JSON"))?;
            add_keys(&value, &format!("{}: ", words[1]), &mut keys);
        }
    }
    Ok(keys)
}

fn add_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let path = format!("{path}{}{key}", if path.ends_with(' ') { "" } else { "." });
                add_keys(field, &path, keys);
                keys.insert(path);
            }
        }
        Value::Array(items) if !path.ends_with(KEYED_BY_DATA) => {
            for item in items {
                add_keys(item, &format!("{path}[]"), keys);
            }
        }
        _ => {}
    }
}
