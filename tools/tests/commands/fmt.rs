use crate::Sandbox;

const UNTIDY: &str = "name: f\nbody: |\n bb.0:\n  A 1,2\n";
const TIDY: &str = "name:            f\nbody:             |\n  bb.0:\n    A 1, 2\n";

#[test]
fn check_lists_what_write_mends() {
    let sandbox = Sandbox::with(&[("t/a.mir", UNTIDY), ("t/b.mir", TIDY)]);
    assert_eq!(sandbox.rmir("fmt t/a.mir").stdout, TIDY);
    let check = sandbox.rmir("fmt --check t");
    assert_eq!((check.status, &*check.stdout), (1, "not formatted: t/a.mir\n"));
    assert_eq!(sandbox.rmir("fmt --write t").status, 0);
    assert_eq!((sandbox.read("t/a.mir"), sandbox.rmir("fmt --check t").status), (TIDY.to_owned(), 0));
}

#[test]
fn a_bad_file_stays_and_the_others_are_written() {
    let bad = UNTIDY.replace("A 1", "%0 A");
    let sandbox = Sandbox::with(&[("a.mir", &bad), ("b.mir", UNTIDY)]);
    let ran = sandbox.rmir("fmt -w a.mir b.mir");
    assert!(ran.status == 2 && ran.stderr.starts_with("a.mir:4:6: error:"), "{ran:?}");
    assert_eq!((sandbox.read("a.mir"), sandbox.read("b.mir")), (bad, TIDY.to_owned()));
}

#[test]
fn a_test_that_counts_its_lines_stays() {
    let text = format!("# CHECK: [[@LINE+4]]:3: error\n{UNTIDY}");
    let ran = Sandbox::with(&[("a.mir", &text)]).rmir("fmt a.mir");
    assert_eq!((ran.status, ran.stdout), (0, text));
    assert!(ran.stderr.starts_with("a.mir:1:12: warning:"));
}

// The printer compares typed values with their defaults, and the syntax layer compares text.
#[rstest::rstest]
fn what_the_printer_leaves_out_is_a_default_of_the_syntax_layer(
    #[values("aarch64", "amdgcn", "hexagon", "lanai", "powerpc64", "riscv64", "x86_64")] triple: &str,
) {
    let text =
        "name: f\nfixedStack:\n  - { id: 0 }\nstack:\n  - { id: 0, size: 4 }\nbody: |\n  bb.0:\n    KILL\n";
    let sandbox = Sandbox::with(&[("a.mir", text)]);
    for flags in ["-o full.mir", "-o simple.mir -simplify-mir"] {
        sandbox.shell(&format!("rllc -mtriple={triple} -run-pass=none a.mir {flags}"));
    }
    assert_ne!(sandbox.read("full.mir"), sandbox.read("simple.mir"));
    let ran = sandbox.rmir("diff full.mir simple.mir");
    assert_eq!(ran.status, 0, "{ran:?}");
}
