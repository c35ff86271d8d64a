//! Inline assembly's flags and operand groups in words, such as `sideeffect attdialect` and `regdef:GR32`.

use crate::inline_asm::{AsmFlags, Group, GroupKind};

/// The words of the flags, in the order in which they print. `attdialect` is the absence of the last.
pub const FLAG_WORDS: [(AsmFlags, &str); 7] = [
    (AsmFlags::SIDE_EFFECTS, "sideeffect"),
    (AsmFlags::MAY_LOAD, "mayload"),
    (AsmFlags::MAY_STORE, "maystore"),
    (AsmFlags::CONVERGENT, "isconvergent"),
    (AsmFlags::ALIGN_STACK, "alignstack"),
    (AsmFlags::MAY_UNWIND, "unwind"),
    (AsmFlags::INTEL_DIALECT, "inteldialect"),
];

/// Why words are not flags or a group.
pub enum Fault<'a> {
    /// This word has no place here.
    Word(&'a str),
    /// The target has no class of this name.
    Class(&'a str),
}

pub fn flags(text: &str) -> Result<AsmFlags, Fault<'_>> {
    let mut flags = AsmFlags::empty();
    for word in text.split_ascii_whitespace().filter(|word| *word != "attdialect") {
        flags |= FLAG_WORDS.iter().find(|(_, known)| *known == word).ok_or(Fault::Word(word))?.0;
    }
    Ok(flags)
}

/// The kind of group that a text starts with, if it starts with one.
pub fn group_kind(text: &str) -> Option<GroupKind> {
    let word = text.split([':', ' ', '\t']).next()?;
    (1..=GroupKind::Mem as usize).filter_map(GroupKind::from_repr).find(|&kind| <&str>::from(kind) == word)
}

/// The group that a text describes. `find_class` gives LLVM's number for a name in lower case.
pub fn group(text: &str, find_class: impl Fn(&str) -> Option<usize>) -> Result<Group, Fault<'_>> {
    let kind = group_kind(text).ok_or(Fault::Word(text))?;
    let mut group = Group::new(kind);
    for (position, word) in text.split_ascii_whitespace().enumerate() {
        let changed = match (position, word.split_once(':')) {
            (0, None) => Some(group),
            (0, Some((_, constraint))) if kind == GroupKind::Mem => group.with_memory_constraint(constraint),
            (0, Some((_, class))) if kind != GroupKind::Imm => {
                group.with_class_number(find_class(&class.to_ascii_lowercase()).ok_or(Fault::Class(class))?)
            }
            (_, Some(("tiedto", number))) => {
                number.strip_prefix('$').and_then(|number| group.tied_to(number.parse().ok()?))
            }
            (_, Some(("ops", count))) => count.parse().ok().and_then(|count| group.with_operand_count(count)),
            (_, None) if word == "foldable" => Some(group.foldable()),
            _ => None,
        };
        group = changed.ok_or(Fault::Word(word))?;
    }
    Ok(group)
}

/// The class has the number 3.
#[cfg(test)]
#[rstest::rstest]
#[case("regdef:GR32", Some(262154))]
#[case("regdef-ec:GR32", Some(262155))]
#[case("reguse", Some(9))]
#[case("reguse tiedto:$0", Some(2147483657))]
#[case("reguse:GR32 foldable", Some(1074003977))]
#[case("clobber", Some(12))]
#[case("imm", Some(13))]
#[case("mem:m ops:5", Some(262190))]
#[case("mem:nowhere", None)]
#[case("reguse:GR99", None)]
#[case("reguse ops:8192", None)]
fn a_group_in_words_is_the_reference_s_number(#[case] text: &str, #[case] number: Option<u32>) {
    let find_class = |name: &str| (name == "gr32").then_some(3);
    assert_eq!(group(text, find_class).ok().map(|group| group.0), number);
}
