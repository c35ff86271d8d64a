//! Opening facts files: one of each format version, and cut, damaged and newer ones.

use proptest::prelude::*;
use rllc_mir::facts::generic;
use rllc_mir::sched_model::SchedModel;
use rstest::rstest;

use super::other_llvm::Fork;
use crate::{FactsError, FactsFile, lanai, x86};

/// Lanai in LLVM 19, from `rmir facts --target lanai`. It must never be made again.
const VERSION_1: &[u8] = include_bytes!("lanai-19.v1.facts");

fn open(bytes: &[u8]) -> Result<FactsFile, FactsError> {
    FactsFile::new(bytes.to_vec().leak())
}

fn current() -> Vec<u8> {
    open(VERSION_1).unwrap().text().unwrap().pack().unwrap().bytes
}

#[rstest]
#[case::as_it_was_written(VERSION_1.to_vec())]
#[case::packed_again(current())]
fn a_file_of_version_1_opens(#[case] bytes: Vec<u8>) {
    let file = open(&bytes).unwrap();
    let facts = file.facts_of(&lanai::Lanai).unwrap();
    assert_eq!((file.llvm_version(), facts.other_llvm()), ("19.1.7", Some("19.1.7")));
    assert_eq!((facts.find_opcode("COPY"), facts.find_opcode("FAKE_USE")), (Some(generic::COPY), None));
    let load = facts.find_opcode("LDW_RI").unwrap();
    assert_eq!(Some(load), lanai::BUILT_IN.find_opcode("LDW_RI"));
    let timing = SchedModel::of_cpu(facts, "v11").class_timing(facts.opcode(load).sched_class());
    assert_eq!(timing.unwrap().latency(), 2);
    let default =
        |name| facts.header_keys().find(|key| key.name == name).map(|key| (key.parent, key.default));
    assert_eq!(
        ["savePoint", "jumpTable", "isSSA"].map(default),
        [Some(("frameInfo", Some("''"))), Some(("", None)), None]
    );
    assert_eq!(file.facts_of(&x86::X86).unwrap_err().to_string(), "it has no facts of x86, only of lanai");
}

#[test]
fn a_topic_of_a_later_rllc_is_ignored_and_kept() {
    let mut text = Fork::of("lanai").text();
    text.targets.get_mut("lanai").unwrap().insert("of-the-future".into(), "[rows]\n".into());
    let file = open(&text.pack().unwrap().bytes).unwrap();
    assert!(file.facts_of(&lanai::Lanai).is_ok() && !file.is_packed_by_another());
    assert!(file.text().unwrap() == text);
}

#[rstest]
#[case(b"", "it is not a facts file")]
#[case(b"name: f\nbody: |\n  bb.0:\n    RET 0\n...\n", "it is not a facts file")]
#[case(&VERSION_1[..5], "it is cut short")]
#[case(&VERSION_1[..20], "it is cut short")]
#[case(&VERSION_1[..VERSION_1.len() - 1], "it is cut short")]
#[case(&[VERSION_1, b"\n"].concat(), "it is damaged")]
#[case(&[&VERSION_1[..8], &[2], &VERSION_1[9..]].concat(), "it has format version 2, and this rllc reads only up to 1")]
fn a_wrong_file_is_refused(#[case] bytes: &[u8], #[case] cause: &str) {
    let error = open(bytes).unwrap_err().to_string();
    assert!(error.starts_with(cause), "{error}");
}

#[test]
fn a_changed_byte_is_found_where_it_would_be_read() {
    let mut bytes = current();
    for at in (0..1024).chain((1024..bytes.len()).step_by(397)) {
        bytes[at] ^= 0x10;
        let outcome = open(&bytes).and_then(|file| file.facts_of(&lanai::Lanai).and(file.text()));
        bytes[at] ^= 0x10;
        // Nothing reads the zeros between two parts.
        assert!(outcome.is_err() || bytes[at] == 0 && at % 8 != 0, "byte {at}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn no_text_makes_the_packer_panic(
        topic in any::<prop::sample::Index>(),
        place in any::<prop::sample::Index>(),
        word in prop::sample::select(&["", "-", "0", "1", "65535", "99999999999", "-1", "0-9/0", "1:", "x", "\n", "\n[x]\n"][..]),
    ) {
        let mut text = Fork::of("lanai").text();
        let topics = text.targets.get_mut("lanai").unwrap();
        let topic = topic.index(topics.len());
        let edited = topics.values_mut().nth(topic).unwrap();
        let mut words: Vec<&str> = edited.split(' ').collect();
        let place = place.index(words.len());
        words[place] = word;
        *edited = words.join(" ");
        match text.pack() {
            Ok(packed) => prop_assert!(open(&packed.bytes).unwrap().facts_of(&lanai::Lanai).is_ok()),
            Err(error) => prop_assert!(error.to_string().starts_with("the facts of lanai are malformed")),
        }
    }
}
