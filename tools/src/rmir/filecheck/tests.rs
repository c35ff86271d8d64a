use rllc_mir::Source;
use rstest::rstest;

use crate::rmir::filecheck::command::Args;
use crate::support::cli::try_parse;

/// FileCheck's exit status. In the tables, ` / ` separates lines.
fn status(flags: &str, checks: &str, input: &str) -> u8 {
    let words: Vec<_> = flags.split_whitespace().chain(["checks"]).map(Into::into).collect();
    let source = |name, text: &str| Source::new(name, text.replace(" / ", "\n"));
    match try_parse::<Args>(&words)
        .unwrap()
        .options()
        .check(&source("checks", checks), &source("input", input))
    {
        Ok(()) => 0,
        Err(error) => 2 - u8::from(error.is_mismatch()),
    }
}

#[rstest]
#[case::equal_dags("", "CHECK-DAG: a / CHECK-DAG: a / CHECK-DAG: a", "a a a", "a a")]
#[case::equal_dags_define(
    "",
    "CHECK-DAG: r[[A:.]] / CHECK-DAG: r[[B:.]] / CHECK-DAG: r[[C:.]] / CHECK: [[C]][[A]]",
    "r1 r2 r3 31",
    "r1 r2 r3 21"
)]
#[case::dag_finds_a_gap_later(
    "",
    "CHECK-DAG: z / CHECK-DAG: {{xyz|y|w}} / CHECK-DAG: x / CHECK-DAG: {{xyz|y|w}}",
    "xyz w",
    "xz w"
)]
#[case::order("", "CHECK: a / CHECK: b", "a b", "b a")]
#[case::blanks("", "CHECK: a  \t b", "a\t\tb", "ab")]
#[case::crlf("", "CHECK: a{{$}}\r / CHECK-NEXT: b\r", "a\r / b\r", "a\r / \r / b")]
#[case::next("", "CHECK: a / CHECK-NEXT: b", "a / b", "a b / b")]
#[case::same("", "CHECK: a / CHECK-SAME: b", "a b", "a / b")]
#[case::empty("", "CHECK: a / CHECK-EMPTY: / CHECK-NEXT: b", "a\n\nb", "a\n \nb")]
#[case::not_between("", "CHECK: a / CHECK-NOT: x / CHECK: b", "x a b x", "a x b")]
#[case::not_at_end("", "CHECK: a / CHECK-NOT: x", "x a", "a / x")]
#[case::not_sees_later_definition("", "CHECK-NOT: [[X]] / CHECK: ={{ }}[[X:.]]", "b = a", "a = a")]
#[case::count("", "CHECK-COUNT-3: a / CHECK-NOT: a", "a a / a", "a a")]
#[case::dag("", "CHECK-DAG: a / CHECK-DAG: b / CHECK: c", "b a c", "b c a")]
#[case::dag_no_overlap("", "CHECK-DAG: ab / CHECK-DAG: b", "ab b", "ab")]
#[case::dag_overlap("-allow-deprecated-dag-overlap", "CHECK-DAG: ab / CHECK-DAG: b", "ab", "b")]
#[case::dag_not_dag("", "CHECK-DAG: a / CHECK-NOT: x / CHECK-DAG: b / CHECK-DAG: c", "a c x b", "a x c b")]
#[case::label("", "CHECK-LABEL: f: / CHECK: x / CHECK-LABEL: g:", "f: x g:", "f: g: x g:")]
#[case::comment("", "COM: CHECK: x / RUN: CHECK: x / MY-CHECK: x / COM-X: CHECK: a", "a", "x")]
#[case::literal("", "CHECK{LITERAL}: [[a]] {{b}}", "[[a]] {{b}}", "a b")]
#[case::bracket_before_variable("", "CHECK: [[X:x.]] [[[X]]]", "x1 [x1]", "x1 [x2]")]
#[case::blank_line("", "CHECK: a / CHECK-NEXT: {{^$}}", "a b\n\nc", "a b\nc")]
#[case::backslash_letter("", r"CHECK: {{a\d[\w]}}", r"ad\", "a1b")]
#[case::negated_class_stays_in_line("", "CHECK: a{{[^x]*}}b", "a-b", "a / b")]
#[case::space_class_crosses_lines("", "CHECK: a{{[[:space:]]+}}b", "a /  b", "ab")]
#[case::longest_alternative("", "CHECK: [[X:1|10]] / CHECK: =[[X]];", "10 =10;", "10 =1;")]
#[case::back_reference("", "CHECK: [[R:r[0-9]+]], [[R]]{{$}}", "r1, r12 / r12, r12", "r1, r12")]
#[case::redefinition(
    "",
    "CHECK: [[X:a.]] / CHECK: [[X]] [[X:b.]] / CHECK: [[X]]",
    "a1 a1 b2 b2",
    "a1 a1 b2 a1"
)]
#[case::numbers("", "CHECK: r[[#N:]] / CHECK: r[[#N+1]] [[#mul(N, 2) - (1)]]", "r5 r6 9", "r5 r6 8")]
#[case::hexadecimal(
    "",
    "CHECK: [[#%#.4x,A:]] / CHECK: [[#A+0x10]] [[#%d,0-A]]",
    "0x00ff 0x010f -255",
    "0x00ff 0x10f -255"
)]
#[case::line("", " / CHECK: :[[@LINE+1]]:[[#@LINE-1]]", ":3:1", ":2:1")]
#[case::defines("-DX=a.b -D#%X,N=10", "CHECK: [[X]] [[#N+1]]", "a.b B", "axb B")]
#[case::prefixes(
    "-check-prefix A --check-prefixes=B,A-B",
    "A: 1 / CHECK: x / B: 2 / A-B-NEXT: 3",
    "1 2 / 3",
    "1 2 3"
)]
#[case::unused_prefix("--check-prefixes=A,B --allow-unused-prefixes", "A: a", "a", "b")]
#[case::implicit_not("--implicit-check-not=x", "CHECK: ax / CHECK: b", "ax b", "ax b x")]
#[case::only_implicit_not("--implicit-check-not=x --allow-empty", "", "", "x")]
#[case::full_lines("--match-full-lines", "CHECK: a b", "  a  b ", "a b c")]
#[case::strict("--strict-whitespace", "CHECK: a  b", "a  b", "a b")]
#[case::exact_lines("--strict-whitespace --match-full-lines", "CHECK: a", " a", "a")]
#[case::ignore_case("--ignore-case", "CHECK: add {{R[0-9]}}", "ADD r1", "sub r1")]
#[case::scope("--enable-var-scope", "CHECK: [[$G:.]] / CHECK-LABEL: f / CHECK: [[$G]]", "a f a", "a f b")]
fn passes_one_input_and_fails_the_other(
    #[case] flags: &str,
    #[case] checks: &str,
    #[case] good: &str,
    #[case] bad: &str,
) {
    assert_eq!((status(flags, checks, good), status(flags, checks, bad)), (0, 1));
}

#[rstest]
#[case("", "CHECK-NOT: [[UNDEFINED]]")]
#[case("--enable-var-scope", "CHECK: [[X:a]] / CHECK-LABEL: f / CHECK: [[X]]")]
#[case("", "CHECK: [[#div(1,0)]]")]
#[case("", "CHECK: [[#0-1]]")]
fn a_value_that_cannot_be_had_fails(#[case] flags: &str, #[case] checks: &str) {
    assert_eq!(status(flags, checks, "a f a -1"), 1);
}

#[rstest]
#[case("", "no directive")]
#[case("--check-prefixes=A,B", "A: a")]
#[case("--check-prefixes=A,A", "A: a")]
#[case("-D1=a", "CHECK: a")]
#[case("", "CHECK:")]
#[case("", "CHECK: a\rCHECK: never read\r")]
#[case("", "CHECK-NEXT: a")]
#[case("", "CHECK: a / CHECK-EMPTY: a")]
#[case("", "CHECK: a / CHECK_NEXT: a")]
#[case("", "CHECK-DAG-NOT: a")]
#[case("", "CHECK-COUNT-0: a")]
#[case("", "CHECK-LABEL: [[X:a]]")]
#[case("", "CHECK: {{a")]
#[case("", "CHECK: {{(a}}")]
#[case("", "CHECK: {{a|}}")]
#[case("", "CHECK: {{a+?}}")]
#[case("", "CHECK: [[a b]]")]
#[case("", "CHECK: [[#N:]] [[#N]]")]
#[case("", &format!("CHECK: [[#{}1]]", "(".repeat(100_000)))]
#[case("", &format!("CHECK: {{{{{0}a{1}}}}}", "(".repeat(100_000), ")".repeat(100_000)))]
fn faulty_directives_are_refused(#[case] flags: &str, #[case] checks: &str) {
    assert_eq!(status(flags, checks, "a"), 2);
}

#[test]
fn wildcards_do_not_rescan_a_long_line() {
    assert_eq!(status("", "CHECK: {{.*}}a{{.*}}a{{.*}}b", &"a".repeat(20_000)), 1);
}

#[test]
fn a_failure_shows_the_directive_the_start_and_the_nearest_line() {
    let checks = Source::new("t.mir", "; CHECK: [[R:%[0-9]]] = LOAD\n; CHECK: STORE [[R]], 8\n");
    let input = Source::new("out", "    %1   = LOAD\n    NOP\n    STORE %2, 8\n");
    let report = super::FileCheck::default().check(&checks, &input).unwrap_err().to_string();
    let headings: Vec<_> = report.lines().filter(|line| !line.contains('|')).collect();
    let expected = [
        "t.mir:2:10: error: CHECK: no match in the input",
        "  = help: R is \"%1\"",
        "out:1:16: note: the search began here",
        "out:3:5: note: the nearest line",
    ];
    assert_eq!(headings, expected);
}
