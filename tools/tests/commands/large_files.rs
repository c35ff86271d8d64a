//! A large file is mapped, and its functions go to several threads, the largest first.

use crate::Sandbox;

/// Functions of many sizes, then comments up to 5 MiB.
fn large_file() -> String {
    let function = |number: usize| {
        let lines: String =
            (0..number * 7 % 60).map(|at| format!("    %{at}:gpr = ADDI $x0, {at}\n")).collect();
        format!("---\nname: f{number}\nbody: |\n  bb.0:\n{lines}    PseudoRET\n...\n")
    };
    (0..40).map(function).collect::<String>() + &format!("# {}\n", "padding ".repeat(128)).repeat(5 << 10)
}

#[test]
fn the_result_is_that_of_a_pipe_and_one_thread() {
    let text = large_file();
    let sandbox = Sandbox::with(&[("in.mir", &text), ("marked.mir", &format!("\u{feff}{text}"))]);
    let rllc = |rest: &str| sandbox.shell(&format!("rllc -mtriple=riscv64 -run-pass=none {rest}"));
    let expected = rllc("-j1 < in.mir");
    let names: Vec<&str> =
        expected.lines().filter_map(|line| line.strip_prefix("name:")).map(str::trim).collect();
    assert_eq!(names, Vec::from_iter((0..40).map(|number| format!("f{number}"))));
    assert_eq!(rllc("-j3 in.mir"), expected);
    assert_eq!(rllc("marked.mir"), expected);
    assert_eq!(rllc("in.mir -o in.mir && cat in.mir"), expected);
}

#[test]
fn a_byte_that_is_not_text_is_placed() {
    let sandbox = Sandbox::with(&[("tail", &large_file())]);
    let said =
        sandbox.shell(r"printf '#\n# \377\n' | cat - tail > in.mir; ! rllc -run-pass=none in.mir 2>&1");
    assert!(said.starts_with("in.mir:2:3: error: the input is not UTF-8 text"), "{said}");
}
