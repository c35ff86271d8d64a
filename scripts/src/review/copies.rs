//! Renumbered and damaged copies of what llc prints. They are made with regular expressions, so that
//! they share no mistake with the syntax layer.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// How many lines from its original a twin is inserted, at most.
const TWIN_DISTANCE: usize = 5;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The same file always gets the same copies.
pub struct Random(DefaultHasher);

impl Random {
    pub fn new(seed: &str) -> Self {
        let mut state = DefaultHasher::new();
        seed.hash(&mut state);
        Self(state)
    }

    fn below(&mut self, limit: usize) -> usize {
        limit.hash(&mut self.0);
        self.0.finish() as usize % limit
    }

    fn pick(&mut self, items: &[usize]) -> Option<usize> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }
}

/// Shuffles the numbers of registers, blocks, stack objects and metadata.
pub fn renumbered(text: &str, random: &mut Random) -> String {
    static METADATA: LazyLock<Regex> = LazyLock::new(|| regex(r#""[^"\n]*"|(!)(\d+)"#));
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?m)"[^"\n]*"|`[^`\n]*`|^(?:name|    value):.*|^(\w+):|(%|%?bb\.|%stack\.|\{ bb: |\{ id: )(\d+)"#,
        )
    });
    // A shift of the first so many numbers, in reverse, maps each onto another.
    let mut shuffle = |count: usize| {
        let shift = random.below(count);
        move |number: &str| {
            number
                .parse::<usize>()
                .map_or(0, |old| if old < count { (count - old + shift) % count } else { old })
        }
    };
    let metadata = shuffle(text.matches("\n  !").count() + 1);
    let text = METADATA.replace_all(text, |found: &Captures| match found.get(2) {
        Some(number) => format!("!{}", metadata(number.as_str())),
        None => found[0].to_owned(),
    });
    let mut documents = text.split_inclusive("\n---\n");
    let mut copy = documents.next().unwrap_or_default().to_owned();
    for document in documents {
        let count = |mark: &str| document.matches(mark).count() + 1;
        let counts = [("%", count(", class: ")), ("bb", count("\n  bb.")), ("stack", count("stack-id: "))];
        let shuffles: HashMap<_, _> = counts.map(|(kind, count)| (kind, shuffle(count))).into();
        let mut key = String::new();
        copy += &LOCAL.replace_all(document, |found: &Captures| {
            key = found.get(1).map_or(key.clone(), |name| name.as_str().to_owned());
            let kind = match (found.get(2).map(|lead| lead.as_str()), key.as_str()) {
                (Some("%"), _) | (Some("{ id: "), "registers") => "%",
                (Some("%stack."), _) | (Some("{ id: "), "stack") => "stack",
                (Some("bb." | "%bb." | "{ bb: "), _) => "bb",
                _ => return found[0].to_owned(),
            };
            format!("{}{}", &found[2], shuffles[kind](&found[3]))
        });
    }
    copy
}

/// The lines of a file, the positions of those in bodies that say something, and of the instructions.
fn body_lines(text: &str) -> (Vec<String>, Vec<usize>, Vec<usize>) {
    let lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let (mut in_body, mut body) = (false, Vec::new());
    for (index, line) in lines.iter().enumerate() {
        if !line.starts_with(' ') {
            in_body = line.starts_with("body:");
        } else if in_body && !line.trim().is_empty() && !line.trim().starts_with(';') {
            body.push(index);
        }
    }
    let is_instruction = |&index: &usize| {
        !["bb.", "successors:", "liveins:", "}"].iter().any(|start| lines[index].trim().starts_with(start))
    };
    let instructions = body.iter().copied().filter(is_instruction).collect();
    (lines, body, instructions)
}

pub fn with_other_opcode(text: &str, random: &mut Random) -> Option<(usize, String)> {
    static OPCODE: LazyLock<Regex> = LazyLock::new(|| regex(r"^([^=\x22]* = | +)((?:[a-z-]+ )*)(\w+)"));
    let (mut lines, _, instructions) = body_lines(text);
    let at = random.pick(&instructions)?;
    lines[at] = OPCODE.replace(&lines[at], "${1}${2}OTHER_${3}").into_owned();
    Some((at + 1, lines.concat()))
}

pub fn with_lost_line(text: &str, random: &mut Random) -> Option<(usize, String)> {
    let (mut lines, body, _) = body_lines(text);
    let at = random.pick(&body)?;
    lines.remove(at);
    Some((at + 1, lines.concat()))
}

/// The hardest kind to tell apart: a twin of an instruction close by, with new registers for its results.
pub fn with_insertion(text: &str, random: &mut Random) -> Option<(usize, String)> {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| regex(r"%(\d+)"));
    let (mut lines, _, mut instructions) = body_lines(text);
    instructions.retain(|&index| !lines[index].trim_end().ends_with('{'));
    let original = random.pick(&instructions)?;
    instructions.retain(|index| index.abs_diff(original) <= TWIN_DISTANCE);
    let at = random.pick(&instructions)?;
    let twin = match lines[original].split_once(" = ") {
        Some((results, rest)) => format!("{} = {rest}", RESULT.replace_all(results, "%9000000${1}")),
        None => lines[original].clone(),
    };
    lines.insert(at, twin);
    Some((at + 1, lines.concat()))
}
