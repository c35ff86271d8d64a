//! The interpreter.

mod aarch64;
mod calls;
mod faults;
mod generic;
mod globals;
mod hooks;
mod riscv;
mod totality;

use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Source};
use rllc_passes::run::{Argument, Outcome, Run, Step};
use rllc_targets::Subtargets;

/// Reads a file. A target is a triple, then features if they matter. Each function is its name and the other
/// keys of its header, then its body.
fn read(target: &str, ir: &str, functions: &[(&str, &str)]) -> Vec<MachineFunction> {
    let indented =
        |text: &str| text.lines().map(|line| format!("  {}\n", line.trim_start())).collect::<String>();
    let mut text = if ir.is_empty() { String::new() } else { format!("--- |\n{}...\n", indented(ir)) };
    for (header, body) in functions {
        let entry = if body.trim_start().starts_with("bb.") { "" } else { "  bb.0:\n" };
        text += &format!("---\nname: {header}\nbody: |\n{entry}{}...\n", indented(body));
    }
    let (triple, features) = target.split_once(' ').unwrap_or((target, ""));
    let subtargets = Subtargets::new(Triple::new(triple), "", features).unwrap();
    let file = MirFile::new(Source::new("test.mir", text.clone())).unwrap();
    file.read_functions(&subtargets).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"))
}

/// Calls the first function.
fn call<'f>(functions: &'f [MachineFunction], arguments: &[i128]) -> Outcome<'f> {
    let arguments = arguments.iter().map(|&number| Argument::Integer(number));
    Run::new(functions, functions[0].name()).arguments(arguments).execute().unwrap()
}

/// The result in decimal, or the opcode at which the run stopped with the message.
fn summary(outcome: &Outcome<'_>) -> String {
    match (&outcome.stop, outcome.result) {
        (Some(stop), _) => {
            format!("{}: {}", stop.stack.first().map_or("", |instr| instr.name()), stop.message)
        }
        (None, Some(result)) => result.to_string(),
        (None, None) => "returned".to_owned(),
    }
}

/// Runs instructions, and gives the results of the last one as a trace prints them, without leading zeros, and
/// then the bytes of any buffer.
fn results(target: &str, header: &str, registers: &str, lines: &str) -> String {
    let functions = read(target, "", &[(header, &lines.replace("; ", "\n"))]);
    let mut last = String::new();
    let mut trace = |step: Step<'_>| {
        let short = |text: String| match text.strip_prefix("0x").map(|digits| digits.trim_start_matches('0'))
        {
            Some("") => "0".to_owned(),
            digits => digits.unwrap_or(&text).to_owned(),
        };
        last = step.results.iter().map(|(_, value)| short(value.to_string())).collect::<Vec<_>>().join(" ");
        std::ops::ControlFlow::Continue(())
    };
    let mut run = Run::new(&functions, "f").trace(&mut trace);
    for (name, value) in registers.split_whitespace().map(|assignment| assignment.split_once('=').unwrap()) {
        let byte = |at| u8::from_str_radix(&value[at..at + 2], 16).unwrap();
        let value = match value.strip_prefix('@') {
            Some(_) => Argument::Bytes((1..value.len()).step_by(2).map(byte).collect()),
            None if value.starts_with('-') => Argument::Integer(value.parse().unwrap()),
            None => Argument::Integer(u128::from_str_radix(value, 16).unwrap().cast_signed()),
        };
        run = run.register(name, value);
    }
    let outcome = run.execute().unwrap();
    if !summary(&outcome).ends_with("control runs off the end of bb.0") {
        return summary(&outcome);
    }
    for bytes in outcome.buffers {
        last += " @";
        last.extend(bytes.iter().map(|byte| byte.map_or("??".to_owned(), |byte| format!("{byte:02x}"))));
    }
    last.trim().to_owned()
}

/// Checks rows of `registers | instructions | results`. A value is hexadecimal, or negative and decimal, and
/// `@` makes a pointer to bytes.
fn check_rows(target: &str, rows: &str) {
    let mut wrong = Vec::new();
    for row in rows.lines().filter(|row| !row.trim().is_empty()) {
        let [registers, lines, expected] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let found = results(target, "f", registers, lines);
        if found != expected {
            wrong.push(format!("{} gives {found}", row.trim()));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
