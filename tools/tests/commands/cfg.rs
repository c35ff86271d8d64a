use crate::Sandbox;

const LOOP: &str = r#"name: 'a"b'
body: |
  bb.0:
    successors: %bb.4(1), %bb.2(3)
    CALL &"\5C<i>"
  bb.4.loop:
    TBZW $w0, 0, %bb.4
  bb.2:
    RET_ReallyLR
  bb.3:
    UNHEARD_OF
  bb.5:
"#;

#[test]
fn dot_has_loops_probabilities_and_implied_edges() {
    let ran = Sandbox::with(&[("a.mir", LOOP)]).rmir("cfg a.mir");
    let edges: Vec<&str> = ran.stdout.lines().filter(|line| line.contains(" -> ")).map(str::trim).collect();
    let expected = [
        r#"n0 -> n1 [label="25%"];"#,
        r#"n0 -> n2 [label="75%"];"#,
        "n1 -> n1 [color=purple];",
        "n1 -> n2;",
        "n3 -> n4 [style=dashed];",
    ];
    assert_eq!(edges, expected);
    assert!(
        ran.stdout.starts_with(r#"digraph "a\"b" {"#) && ran.stdout.contains(r#"CALL &amp;\"\\5C<i>\"\l"#)
    );
    assert!(ran.stdout.contains("subgraph cluster_0 {\n  label=\"loop at bb.4.loop, depth 1\";"));
}

#[test]
fn the_page_draws_every_block_and_escapes_it() {
    let page = Sandbox::with(&[("a.mir", LOOP)]).rmir("cfg --html a.mir").stdout;
    assert_eq!((page.matches("<rect ").count(), page.matches("<g class=\"edge").count()), (5, 5));
    assert!(
        page.contains("5 blocks, 5 edges, 1 loop") && page.contains("&#60;i&#62;") && !page.contains("<i>")
    );
}

#[rstest::rstest]
#[case("bad.mir", "bad.mir:4:27: error: no block is labelled `bb.9`")]
#[case("a.mir --function ab", "rmir: error: a.mir has no function `ab`; did you mean `a\"b`?")]
fn trouble_names_its_cause(#[case] arguments: &str, #[case] message: &str) {
    let sandbox = Sandbox::with(&[("a.mir", LOOP), ("bad.mir", &LOOP.replace("%bb.2", "%bb.9"))]);
    let ran = sandbox.rmir(&format!("cfg {arguments}"));
    ran.assert_trouble(message);
}
