//! The direct path for the lines of a body that are laid out as the printer writes them.
//!
//! It declines any other line, and any line with an error, and then the grammar reads that line from its start. So
//! it reports nothing, and changes the function only in ways that reading the line again repeats.

mod instr;
mod memory;
mod tails;

pub use instr::instruction;
use smallvec::SmallVec;
pub use tails::Tails;

use super::Scope;
use crate::text::grammar::lexemes::{digits, printed_number};
use crate::{BlockId, Probability};

/// The slot number in a label such as `bb.1 (%ir-block.7):`.
#[inline]
pub fn label(line: &str) -> Option<&str> {
    let (rest, _) = digits(line.strip_prefix("bb.")?).ok()?;
    let (rest, slot) = digits(rest.strip_prefix(" (%ir-block.")?).ok()?;
    (rest == "):").then_some(slot)
}

/// The edges in what follows `successors: `.
#[inline]
pub fn successors(scope: &Scope<'_>, mut rest: &str) -> Option<SmallVec<[(BlockId, Probability); 4]>> {
    const WEIGHT_DIGITS: usize = 8;
    let mut edges = SmallVec::new();
    loop {
        let (after, successor, _) = block(scope, rest)?;
        let (digits, after) = after.strip_prefix("(0x")?.split_at_checked(WEIGHT_DIGITS)?;
        let mut weight = 0;
        for digit in digits.bytes() {
            weight = weight << 4 | char::from(digit).to_digit(16)?;
        }
        edges.push((successor, Probability(weight)));
        if after == ")" {
            return Some(edges);
        }
        rest = after.strip_prefix("), ")?;
    }
}

/// The block of a `%bb.N`, and whether it prints with that number.
#[inline(always)]
fn block<'a>(scope: &Scope<'_>, text: &'a str) -> Option<(&'a str, BlockId, bool)> {
    let (rest, number) = printed_number(text.strip_prefix("%bb.")?)?;
    let id = scope.blocks.get(number.try_into().ok()?)?;
    Some((rest, id, u64::from(id.0) == number))
}
