//! The part of the build script that checks the semantics tables: their syntax, their names, and that each
//! rule has as many operands as its opcodes. A test checks the widths, which depend on the subtarget.

#[allow(dead_code, unused_imports)]
#[path = "../src/semantics/language/mod.rs"]
mod language;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use language::{SHARED_FILES, Table};

/// Checks every table, and writes the list of files that the library includes.
pub fn check_and_list(targets: &[&str], list: &Path) {
    println!("cargo::rerun-if-changed=semantics");
    let mut all = SHARED_FILES.map(String::from).to_vec();
    for target in targets {
        let folder = std::fs::read_dir(Path::new("semantics").join(target)).expect("each target has a table");
        let stem =
            |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".sem")?.to_owned());
        let mut own: Vec<String> =
            folder.flatten().filter_map(stem).map(|stem| format!("{target}/{stem}")).collect();
        own.sort();
        check(target, SHARED_FILES.into_iter().chain(own.iter().map(String::as_str)));
        all.extend(own);
    }
    let entry = |name| {
        format!(r#"("{name}", include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/semantics/{name}.sem")))"#)
    };
    let entries: Vec<String> = all.iter().map(entry).collect();
    std::fs::write(list, format!("&[{}]", entries.join(","))).expect("OUT_DIR is writable");
}

fn check<'n>(target: &str, files: impl Iterator<Item = &'n str>) {
    let read =
        |topic| std::fs::read_to_string(format!("facts/{target}/{topic}.txt")).expect("the facts are there");
    let [opcodes, registers, symbols] = ["opcodes", "registers", "symbols"].map(read);
    let operand_counts = operand_counts(&opcodes);
    let names = |text, section| rows(text, section).map(|row| row[0]).collect::<HashSet<_>>();
    let (registers, intrinsics) = (names(&registers, "registers"), names(&symbols, "intrinsics"));
    let flags = &names(&symbols, "direct-flag") | &names(&symbols, "bitmask-flag");
    let exists = |name: &str| match name.strip_prefix('$') {
        Some(register) => registers.contains(register),
        None => operand_counts.contains_key(name) || intrinsics.contains(name),
    };

    let mut table = Table::default();
    for name in files {
        let path = format!("semantics/{name}.sem");
        let text = std::fs::read_to_string(&path).expect("a table is text");
        if let Err((line, cause)) = table.add(text.leak(), &exists) {
            println!("cargo::error=targets/{path}:{line}: {cause}");
            return;
        }
    }
    for (name, entry) in &table.rules {
        if let Some(&Some(count)) = operand_counts.get(name.as_str())
            && table.functions[entry.function].rest_of(count).is_none()
        {
            println!("cargo::error=the rule of {target}'s {name} does not have its {count} operands");
        }
    }
    for flag in table.relocations.keys().flat_map(|spelling| spelling.split(", ")) {
        if !flags.contains(flag) {
            println!("cargo::error={target} has no target flag `{flag}`");
        }
    }
}

/// Each opcode, with its number of explicit operands unless it is variadic.
fn operand_counts(facts: &str) -> HashMap<&str, Option<usize>> {
    let by_number = |section| rows(facts, section).map(|row| (row[0], row)).collect::<HashMap<_, _>>();
    let (flags, lists, forms) = (by_number("flags"), by_number("operand-lists"), by_number("forms"));
    let count = |form: &[&str]| (!flags[form[1]].contains(&"variadic")).then(|| lists[form[5]].len() - 1);
    rows(facts, "opcodes").map(|row| (row[0], count(&forms[row[1]]))).collect()
}

fn rows<'t>(text: &'t str, section: &str) -> impl Iterator<Item = Vec<&'t str>> + use<'t> {
    let (_, rest) = text.split_once(&format!("[{section}]\n")).unwrap_or_default();
    let lines = rest.lines().take_while(|line| !line.starts_with('['));
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| line.split(' ').collect())
}
