use crate::Sandbox;

#[rstest::rstest]
#[case("rmir", "up", "update-checks")]
#[case("rmir", "diff --ignore-f", "--ignore-flags")]
#[case("rllc", "--mtr", "--mtriple")]
#[case("rllc", "--run-pass machine-si", "machine-sink")]
fn bash_completes(#[case] program: &str, #[case] typed: &str, #[case] expected: &str) {
    let script = format!(
        r#"eval "$(rmir completions bash {program})"
        COMP_WORDS=({program} {typed}) COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _{program} {program} "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
        printf %s "${{COMPREPLY[*]}}""#
    );
    assert_eq!(Sandbox::with(&[("press-tab", &script)]).shell("bash press-tab"), expected);
}
