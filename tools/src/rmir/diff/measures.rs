//! The figures of one version of a function that a summary compares.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::read::{Kind, Listing};
use super::report::Aspect;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Measures {
    pub(crate) instructions: i64,
    pub(crate) spills: i64,
    pub(crate) reloads: i64,
    /// In bytes.
    pub(crate) stack: i64,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("our own patterns are valid")
}

/// The instructions by which each target's prologue makes room on the stack, and AMDGPU's comment.
static ALLOCATION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x) \bsub[lq]\s+\$([0-9]+),\s*%[er]sp | \bsub\s+[er]?sp,\s*(?:sp,\s*)?\#?([0-9]+)(,\s*lsl\s*\#12)?
        | \[sp,\s*\#-([0-9]+)\]! | \baddi\s+sp,\s*sp,\s*-([0-9]+) | \bst[dw]u\s+r?1,\s*-([0-9]+)
        | \.amdhsa_private_segment_fixed_size\s+([0-9]+)",
    )
});
/// A memory operand on a stack object without a name, which llc gives only to what the IR has.
static SLOT_ACCESS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(into|from) (?:%stack\.([0-9]+)|%fixed-stack\.([0-9]+))[ ,)]"));

impl Measures {
    pub(super) fn of(listing: &Listing<'_>) -> Self {
        let is_meta = |text: &str| {
            ["CFI_INSTRUCTION", "KILL ", "IMPLICIT_DEF", "_LABEL "].iter().any(|it| text.contains(it))
        };
        let code =
            listing.lines.iter().filter(|line| line.kind == Kind::Instruction && line.aspect == Aspect::Code);
        let instructions = code.filter(|line| !is_meta(&line.text)).count() as i64;
        let rest = if listing.is_assembly { Self::of_assembly(listing) } else { Self::of_mir(listing) };
        Self { instructions, ..rest }
    }

    fn of_assembly(listing: &Listing<'_>) -> Self {
        let count = |word| listing.lines.iter().filter(|line| line.text.ends_with(word)).count() as i64;
        let bytes = |text: &str| {
            let mnemonic = text.split_ascii_whitespace().find(|word| word.starts_with("push"));
            let pushed =
                mnemonic.map(|mnemonic| if mnemonic == "pushl" || text.contains("push\te") { 4 } else { 8 });
            pushed.or_else(|| {
                let found = ALLOCATION.captures(text)?;
                let number = found.iter().skip(1).flatten().next()?.as_str().parse::<u32>().ok()?;
                Some(i64::from(number) << if found.get(3).is_some() { 12 } else { 0 })
            })
        };
        // With shrink-wrapping, the prologue is not in the first block.
        let of_block = |lines: &std::ops::Range<usize>| {
            listing.lines[lines.clone()].iter().filter_map(|it| bytes(&it.text)).sum()
        };
        let stack = listing.blocks.iter().map(of_block).find(|&bytes| bytes > 0).unwrap_or(0);
        Self { instructions: 0, spills: count(" Spill"), reloads: count(" Reload"), stack }
    }

    fn of_mir(listing: &Listing<'_>) -> Self {
        let number_after = |text: &str, key: &str| {
            text.split_once(key)?
                .1
                .split(|it: char| !it.is_ascii_digit())
                .next()?
                .parse::<u32>()
                .ok()
                .map(i64::from)
        };
        let (mut measures, mut objects, mut other_slots) = (Self::default(), 0, FxHashSet::default());
        for text in listing.lines.iter().filter(|line| line.kind == Kind::Header).map(|line| &*line.text) {
            measures.stack += number_after(text, "frameInfo.stackSize: ").unwrap_or(0);
            let is_fixed = text.starts_with("fixedStack: {");
            if text.starts_with("stack: {") {
                objects += number_after(text, " size: ").unwrap_or(0);
            }
            if (is_fixed || text.starts_with("stack: {")) && !text.contains("spill-slot") {
                other_slots.extend(number_after(text, " id: ").map(|id| (is_fixed, id)));
            }
        }
        let has_header = listing.lines.first().is_some_and(|line| line.kind == Kind::Header);
        for line in listing.lines.iter().filter(|line| line.text.contains("stack.")) {
            for access in SLOT_ACCESS.captures_iter(&line.text) {
                let (is_fixed, id) = (access.get(3).is_some(), access.get(2).or(access.get(3)));
                let is_other = id
                    .and_then(|id| id.as_str().parse().ok())
                    .is_some_and(|id| other_slots.contains(&(is_fixed, id)));
                // Without a header, a fixed object is taken for an argument.
                if !is_other && (has_header || !is_fixed) {
                    if &access[1] == "into" {
                        measures.spills += 1;
                    } else {
                        measures.reloads += 1;
                    }
                }
            }
        }
        // Until the frame is laid out, its size is not stated.
        Self { stack: if measures.stack == 0 { objects } else { measures.stack }, ..measures }
    }

    pub(super) fn combined(self, other: Self, operation: fn(i64, i64) -> i64) -> Self {
        Self {
            instructions: operation(self.instructions, other.instructions),
            spills: operation(self.spills, other.spills),
            reloads: operation(self.reloads, other.reloads),
            stack: operation(self.stack, other.stack),
        }
    }
}
