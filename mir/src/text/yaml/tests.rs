use proptest::prelude::*;
use rstest::rstest;

use super::*;

/// The tree without its places, and with register rows spelled out.
fn shape(node: &Node<'_>) -> String {
    let row = |row: &RegisterRow<'_>| {
        format!(
            r#"{{"id":{:?},"class":{:?},"preferred-register":{:?},"flags":[]}}"#,
            row.id, row.class, row.hint
        )
    };
    match &node.value {
        Value::Scalar(text) => format!("{text:?}"),
        Value::List(items) => format!("[{}]", items.iter().map(shape).collect::<Vec<_>>().join(",")),
        Value::Registers(rows) => format!("[{}]", rows.iter().map(row).collect::<Vec<_>>().join(",")),
        Value::Map(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{}:{}", shape(key), shape(value))).collect();
            format!("{{{}}}", entries.join(","))
        }
    }
}

fn header(name: &str, words: &[String], rows: &[(u32, String, String)]) -> String {
    let mut text = String::new();
    let mut out = Writer::new(&mut text, false);
    out.field("name", name);
    out.list_of_flow_maps("registers", rows, |out, (id, class, hint)| {
        out.field("id", *id);
        out.field("class", class.as_str());
        out.field("preferred-register", hint.as_str());
        out.flow_list("flags", [0u8; 0]);
    });
    out.map("nested", |out| out.flow_list("words", words.iter().map(String::as_str)));
    out.list_of_maps("entries", words, |out, word| {
        out.field("value", word.as_str());
        out.field("size", word.len());
    });
    format!("{}\n", &text[1..])
}

const SEEDED: fn() -> ProptestConfig = || ProptestConfig {
    rng_seed: proptest::test_runner::RngSeed::Fixed(7),
    failure_persistence: None,
    ..ProptestConfig::default()
};

proptest! {
    #![proptest_config(SEEDED())]

    #[test]
    fn the_direct_path_reads_what_the_printer_writes_as_the_library_does(
        name in "[a-m][a-z0-9_.]{0,12}|double [0-9]\\.5e-03|0x[0-9]|[0-9]{1,3}|true",
        words in prop::collection::vec("[%$!][a-z0-9.: ]{0,20}", 0..12),
        rows in prop::collection::vec((any::<u32>(), "[a-m][a-z0-9_]{0,60}", "|[%$][a-z0-9]{1,9}"), 0..6),
    ) {
        let file = header(&name, &words, &rows);
        let text = FunctionText::new(&file);
        let direct = direct::read(&file, &text).expect("the direct path declined");
        prop_assert_eq!(shape(&direct), shape(&general::read(&file, &text).unwrap()));
    }

    #[test]
    fn what_the_direct_path_accepts_after_a_typo_is_read_as_the_library_does(
        at in any::<prop::sample::Index>(), typo in "[ \n:,'#{}\\[\\]a0-]?", cut in 0..2usize,
    ) {
        let mut file = header("f", &["%bb.1".into(), "x".into()], &[(0, "gpr".into(), "$x0".into())]);
        let at = at.index(file.len() - 1);
        file.replace_range(at..at + cut, &typo);
        let text = FunctionText::new(&file);
        if let Some(direct) = direct::read(&file, &text) {
            prop_assert_eq!(shape(&direct), shape(&general::read(&file, &text).unwrap()));
        }
    }

    #[test]
    fn any_text_survives_writing(name in "\\PC{0,8}|[ -~\t\n\u{1}]{0,6}") {
        let file = header(&name, &[], &[]);
        let node = read_header(&file, &FunctionText::new(&file)).unwrap();
        let Value::Map(entries) = &node.value else { panic!("not a mapping") };
        prop_assert_eq!(entries[0].1.text().unwrap(), name);
    }
}

#[rstest]
#[case::tab("name: f\nframeInfo:\n\thasCalls: true\n", "a tab for indentation", "\t")]
#[case::unclosed("name: f\nstack: [ { id: 0 ]\n", "invalid YAML", "]")]
fn errors_point_at_their_cause(#[case] file: &str, #[case] message: &str, #[case] culprit: &str) {
    let error = read_header(file, &FunctionText::new(file)).unwrap_err();
    assert!(error.message.contains(message), "{error}");
    assert_eq!(&file[error.span.range()], culprit);
}

#[test]
fn an_alias_bomb_is_refused() {
    let mut file = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..30 {
        file += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 8].join(", "));
    }
    assert!(
        read_header(&file, &FunctionText::new(&file)).unwrap_err().message.contains("aliases expand too far")
    );
}
