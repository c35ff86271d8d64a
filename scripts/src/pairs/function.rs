//! Turns generated instructions into a function with true kill flags, live-ins and memory operands.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use fastrand::Rng;

/// A line that ends a block. It branches to the last block, or falls through.
pub const BRANCH: &str = "%bb.exit";

/// A register that holds an address.
pub struct Base {
    pub reg: &'static str,
    /// The IR pointer that it is derived from, and how many bytes it is past that, while that is known.
    pub points_at: Option<(&'static str, i64)>,
}

impl Base {
    /// A memory operand for `bytes` at `offset`, now and then volatile or without a pointer.
    pub fn mem_operand(&self, random: &mut Rng, loads: bool, bytes: i64, offset: i64) -> String {
        let volatile = if random.u8(..25) == 0 { "volatile " } else { "" };
        let (verb, preposition) = if loads { ("load", "from") } else { ("store", "into") };
        let place = match self.points_at.filter(|_| random.u8(..5) != 0) {
            Some((pointer, past)) if past + offset >= 0 => {
                format!(" {preposition} %ir.{pointer} + {}, basealign 32", past + offset)
            }
            _ => String::new(),
        };
        format!(":: ({volatile}{verb} (s{}){place})", 8 * bytes)
    }

    pub fn advance(&mut self, bytes: i64) {
        self.points_at = self.points_at.map(|(pointer, past)| (pointer, past + bytes));
    }
}

/// The blocks of a function. In the lines that it is made of, `<x1` is a use of an allocatable register, and
/// `>x1` a definition.
pub struct Function(String);

impl Function {
    /// `whole` gives the widest register that a name is a part of. `result` is the last block's only line.
    pub fn new(random: &mut Rng, lines: &[String], result: &str, whole: fn(&str) -> String) -> Self {
        let mut block = lines.iter().filter(|line| line.contains(BRANCH)).count() + 1;
        let (exit, mut live, mut reversed) = (format!("%bb.{block}"), BTreeSet::new(), Vec::new());
        let mut start_block = |reversed: &mut Vec<String>, live: &BTreeSet<String>| {
            let names: Vec<String> = live.iter().map(|reg| format!("${reg}")).collect();
            reversed.push(format!("  bb.{block}:\n    liveins: {}", names.join(", ")));
            block = block.saturating_sub(1);
        };
        reversed.push(spell(random, result, &mut live, whole));
        start_block(&mut reversed, &live);
        let live_at_exit = live.clone();
        for line in lines.iter().rev() {
            if line.contains(BRANCH) {
                start_block(&mut reversed, &live);
                live.extend(live_at_exit.iter().cloned());
            }
            reversed.push(spell(random, &line.replace(BRANCH, &exit), &mut live, whole));
        }
        start_block(&mut reversed, &live);
        reversed.reverse();
        Self(reversed.join("\n"))
    }
}

/// Writes a line's registers with their flags, and makes `live` the set that is live before it.
fn spell(random: &mut Rng, line: &str, live: &mut BTreeSet<String>, whole: fn(&str) -> String) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    let key = |name: &str| whole(name.trim_end_matches(','));
    for name in words.iter().filter_map(|word| word.strip_prefix('>')) {
        live.remove(&key(name));
    }
    let mut spelled = Vec::new();
    for (at, word) in words.iter().enumerate().rev() {
        let is_implicit = at > 0 && words[at - 1].starts_with("implicit");
        let renamable = if is_implicit || random.u8(..30) == 0 { "" } else { "renamable " };
        spelled.push(match (word.strip_prefix('<'), word.strip_prefix('>')) {
            (Some(name), _) => {
                let is_killed = live.insert(key(name)) && random.u8(..10) != 0;
                format!("{}{renamable}${name}", if is_killed { "killed " } else { "" })
            }
            (_, Some(name)) => format!("{renamable}${name}"),
            _ => (*word).to_owned(),
        });
    }
    spelled.reverse();
    format!("    {}", spelled.join(" "))
}

/// A file of functions that are named after their seeds.
pub fn file(functions: &[(u64, Function)]) -> String {
    let mut text = "--- |\n  declare void @callee()\n".to_owned();
    for (seed, _) in functions {
        let _ = writeln!(text, "  define void @f{seed}(ptr noalias %a, ptr noalias %b) {{ ret void }}");
    }
    text += "...\n";
    for (seed, Function(body)) in functions {
        let _ = writeln!(text, "---\nname: f{seed}\ntracksRegLiveness: true\nbody: |\n{body}\n...");
    }
    text
}
