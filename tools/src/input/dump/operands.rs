//! The operands that a dump spells in its own way: regmasks and those of inline assembly.

use std::collections::BTreeSet;

use rllc_mir::facts::{TargetFacts, mask_has};
use rllc_mir::llvm_ir::Tokens;
use rllc_mir::text::dialect::asm_words;

use super::text::{Instruction, body_lines, pattern};

/// The mask for what follows `<regmask`: its first registers, and perhaps `and 3 more...`. The flag says whether no
/// other mask fits.
pub(super) fn regmask(list: &str, facts: &TargetFacts) -> (String, bool) {
    let (listed, more) = list.split_once(" and ").unwrap_or((list, "0"));
    let listed = Vec::from_iter(listed.split_ascii_whitespace().map(|name| name.trim_start_matches('$')));
    let more: usize = more.split(' ').next().and_then(|count| count.parse().ok()).unwrap_or(0);
    let mut fitting = Vec::new();
    for (name, mask) in facts.mask_names().filter_map(|name| Some((name, facts.find_mask(name)?))) {
        let words = facts.mask_words(mask);
        let kept = facts.regs().filter(|&reg| mask_has(words, reg)).map(|reg| facts.reg_name(reg));
        if kept.take(listed.len()).eq(listed.iter().copied()) {
            let count: usize = words.iter().map(|word| word.count_ones() as usize).sum();
            fitting.push(((count - listed.len()).abs_diff(more), name, words));
        }
    }
    fitting.sort_by_key(|&(distance, ..)| distance);
    match fitting[..] {
        [(0, name, words), ..] => {
            (name.to_owned(), fitting.iter().all(|other| other.0 > 0 || other.2 == words))
        }
        // Another LLVM has other registers, so its count differs a little.
        [(_, name, _), ..] if more > 0 => (name.to_owned(), false),
        _ => {
            let registers = Vec::from_iter(listed.iter().map(|name| format!("${name}")));
            (format!("CustomRegMask({})", registers.join(",")), more == 0)
        }
    }
}

/// `INLINEASM &"…" [sideeffect], $0:[reguse:GR32], %0, !4` with integers for its words, and without its `!srcloc`.
pub(super) fn inline_asm(code: &str, facts: &TargetFacts) -> Option<String> {
    let found = pattern!(r#"^(.*?&{NAME}?)((?: \[\w+\])+)(?:, (.*))?$"#).captures(code)?;
    let flags = asm_words::flags(&found[2].replace(['[', ']'], "")).ok()?;
    let mut out = format!("{}, {}", &found[1], flags.bits());
    let items = Vec::from_iter(Tokens::new(found.get(3).map_or("", |rest| rest.as_str())).items());
    let group_words = |item| Some(pattern!(r"^\$\d+:\[(.*)\]$").captures(item)?.get(1)?.as_str());
    for (at, &item) in items.iter().enumerate().filter(|(_, item)| !item.starts_with(['!', '<'])) {
        let Some(words) = group_words(item) else {
            out.extend([", ", item]);
            continue;
        };
        let rest = &items[at + 1..];
        // Implicit operands that belong to no group may follow the last one.
        let count = rest
            .iter()
            .position(|item| group_words(item).is_some() || item.starts_with(['!', '<']))
            .unwrap_or_else(|| rest.iter().take_while(|item| !item.starts_with("implicit")).count().max(1));
        let find_class = |name: &str| facts.find_class(name).map(|class| facts.class_number(class));
        let group = asm_words::group(&format!("{words} ops:{count}"), find_class).ok()?;
        out += &format!(", {}", group.0);
    }
    Some(out)
}

/// An access's pointer of the IR, with its offset.
pub(super) fn pointer_key(access: &str) -> Option<&str> {
    let pointer = pattern!(r"(?:from|into|on) ((?:%ir\.{NAME}|@{NAME}|`[^`]*`)(?: [-+] \d+)?)");
    Some(pointer.captures(access)?.get(1)?.as_str())
}

/// The pointers of two dumps, if their accesses are not in the same blocks and order.
pub(super) fn moved_pointers(dumps: [&str; 2]) -> Vec<String> {
    let orders = dumps.map(|dump| {
        let (mut block, mut order) = ("", Vec::new());
        for line in body_lines(dump) {
            if line.starts_with("bb.") {
                block = line.split([' ', ':']).next().unwrap_or(line);
            }
            let accesses = Instruction::parse(line).map_or("", |instruction| instruction.accesses);
            order.extend(Tokens::new(accesses).items().filter_map(pointer_key).map(|key| (block, key)));
        }
        order
    });
    let keys: BTreeSet<&str> = orders.iter().flatten().map(|&(_, key)| key).collect();
    if orders[0] == orders[1] { Vec::new() } else { keys.into_iter().map(str::to_owned).collect() }
}
