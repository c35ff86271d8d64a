//! Reads the fact files: `[sections]` of rows, each a line of fields with a space between them.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The topics that only some targets have a file for.
const OPTIONAL_TOPICS: [&str; 2] = ["immediates", "uniformity"];

/// The folder of one target's facts.
pub struct Facts {
    folder: PathBuf,
    registers: OnceCell<Numbering>,
    classes: OnceCell<Numbering>,
}

impl Facts {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), registers: OnceCell::new(), classes: OnceCell::new() }
    }

    /// A topic's file. An optional topic that the target lacks has no sections.
    pub fn topic(&self, name: &str) -> Text {
        let path = self.folder.join(name).with_extension("txt");
        if OPTIONAL_TOPICS.contains(&name) && !path.exists() {
            return Text(String::new());
        }
        Text(std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    pub fn registers(&self) -> &Numbering {
        self.registers.get_or_init(|| {
            Numbering::new(self.topic("registers").rows("registers").map(|mut row| tuple_name(row.word())))
        })
    }

    pub fn classes(&self) -> &Numbering {
        self.classes.get_or_init(|| Numbering::new(self.topic("classes").names("classes")))
    }
}

/// Spells `r4..6` out as `r4_r5_r6`.
fn tuple_name(short: &str) -> String {
    let Some((first, last)) = short.split_once("..") else { return short.to_owned() };
    let stem = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let numbers = number::<u16>(&first[stem.len()..])..=number(last);
    numbers.map(|number| format!("{stem}{number}")).collect::<Vec<_>>().join("_")
}

/// Names, each numbered by its position.
pub struct Numbering {
    pub names: Vec<String>,
    numbers: HashMap<String, u16>,
}

impl Numbering {
    pub fn new<Name: Into<String>>(names: impl Iterator<Item = Name>) -> Self {
        let names: Vec<String> = names.map(Name::into).collect();
        assert!(names.len() < usize::from(super::ABSENT), "too many names for 16 bits");
        Self { numbers: names.iter().cloned().zip(0..).collect(), names }
    }

    /// The number of a name, or `ABSENT` for `-`.
    pub fn of(&self, name: &str) -> u16 {
        match self.numbers.get(name) {
            Some(&number) => number,
            None if name == "-" => super::ABSENT,
            None => panic!("the facts mention {name}, but do not define it"),
        }
    }
}

pub struct Text(String);

impl Text {
    /// The rows of a section; none if it is absent.
    pub fn rows<'a>(&'a self, section: &str) -> impl Iterator<Item = Row<'a>> + Clone + use<'a> {
        let rest = self.0.find(&format!("[{section}]")).map_or("", |start| &self.0[start..]);
        let lines = rest.lines().skip(1).take_while(|line| !line.starts_with('['));
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| Row(line.split_ascii_whitespace()))
    }

    /// The rows of a section whose first field is the row's own number, without that field.
    pub fn numbered_rows<'a>(&'a self, section: &str) -> impl Iterator<Item = Row<'a>> + Clone + use<'a> {
        self.rows(section).enumerate().map(|(position, mut row)| {
            assert_eq!(row.number::<usize>(), position, "a row is out of order");
            row
        })
    }

    /// The first field of each row.
    pub fn names<'a>(&'a self, section: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rows(section).map(|mut row| row.word())
    }
}

/// The fields of a row that are still to be read.
#[derive(Clone)]
pub struct Row<'a>(std::str::SplitAsciiWhitespace<'a>);

impl<'a> Iterator for Row<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        self.0.next()
    }
}

impl<'a> Row<'a> {
    pub fn word(&mut self) -> &'a str {
        self.next().expect("a row of the facts ends early")
    }

    pub fn number<T: TryFrom<i128>>(&mut self) -> T {
        number(self.word())
    }

    /// A field of letters as bits: the first of `letters` is bit 0.
    pub fn flags(&mut self, letters: &str) -> u16 {
        let mut bits = 0;
        for letter in self.word().chars().filter(|&letter| letter != '-') {
            let bit =
                letters.find(letter).unwrap_or_else(|| panic!("the facts have an unknown flag {letter}"));
            bits |= 1 << bit;
        }
        bits
    }

    /// The remaining fields, each a number, `first-last` or `first-last/stride`.
    pub fn runs(self) -> impl Iterator<Item = u16> + use<'a> {
        self.flat_map(|run| {
            let (range, stride) = run.split_once('/').unwrap_or((run, "1"));
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            (number::<u16>(first)..=number(last)).step_by(number(stride))
        })
    }

    /// The remaining fields, each `a:b`.
    pub fn pairs<A: TryFrom<i128>, B: TryFrom<i128>>(self) -> impl Iterator<Item = (A, B)> + use<'a, A, B> {
        self.map(|pair| {
            pair.split_once(':').map(|(a, b)| (number(a), number(b))).expect("a pair has a colon")
        })
    }
}

/// A decimal number, or a hexadecimal one after `0x`.
pub fn number<T: TryFrom<i128>>(text: &str) -> T {
    let value = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let fitting = value.ok().and_then(|value| T::try_from(value).ok());
    fitting.unwrap_or_else(|| panic!("the facts have {text} for a {}", std::any::type_name::<T>()))
}
