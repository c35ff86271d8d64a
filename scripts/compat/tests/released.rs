//! Today's code against the last release. A lost or changed public item fails this file's build, at the
//! line of `released/api.rs` that uses it.

use std::ffi::OsString;

use compat::{Printed, flags, json_keys};

#[rustfmt::skip]
#[path = "../released/api.rs"]
mod api;

const FLAGS: &str = include_str!("../released/flags.txt");
const JSON_KEYS: &str = include_str!("../released/json-keys.txt");

fn run(words: &[&str]) -> anyhow::Result<Printed> {
    let program = if words[0] == "rllc" { rllc::rllc } else { rllc::rmir };
    let args: Vec<OsString> = words[1..].iter().map(OsString::from).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    program(&args, &mut rllc::Streams::new(&mut std::io::empty(), &mut stdout, &mut stderr));
    Ok(Printed { stdout: String::from_utf8(stdout)?, stderr: String::from_utf8(stderr)? })
}

fn lost_flags(released: &str) -> Vec<&str> {
    released.lines().filter(|line| !flags::is_accepted(&run, line).unwrap()).collect()
}

fn lost_keys(released: &str) -> Vec<&str> {
    let printed = json_keys::record(&run).unwrap();
    released.lines().filter(|&key| !printed.contains(key)).collect()
}

#[test]
fn every_released_flag_is_accepted() {
    assert_eq!(lost_flags(FLAGS), [""; 0], "these flags of the last release are gone");
}

#[test]
fn every_released_json_key_is_printed() {
    assert_eq!(lost_keys(JSON_KEYS), [""; 0], "these JSON keys of the last release are gone");
}

/// A loss is recognised by its message, so this also fails if a message is reworded.
#[test]
fn a_lost_flag_is_noticed() {
    let mut gone = "rmir gone --json\nrmir mca --alias=gone\nrllc --run-pass=gone\nrllc -Z\n".to_owned();
    for command in FLAGS.lines().filter_map(|line| line.strip_suffix(" --help")) {
        gone += &format!("{command} --gone\n");
    }
    assert!(gone.contains("rmir diff --gone"));
    assert_eq!(lost_flags(&gone), Vec::from_iter(gone.lines()));
}

#[test]
fn a_lost_json_key_is_noticed() {
    assert_eq!(lost_keys("mem: gone\nmem: offset\ndag: offset"), ["mem: gone", "dag: offset"]);
}
