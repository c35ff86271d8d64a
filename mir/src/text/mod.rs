//! MIR as text: the documents of a file, their YAML headers and the grammar of their bodies.

pub mod documents;
mod file;
pub mod grammar;
mod keys;
mod operand_spans;
pub mod print;
mod read;
pub mod spelling;
pub mod yaml;

pub use file::{MirFile, SubtargetSource};

use crate::facts::TargetFacts;
use crate::{Diagnostic, PhysReg, Span};

/// The physical register that is written `text`, with its `$`.
#[inline]
pub fn find_phys_reg(facts: &TargetFacts, text: &str, span: Span) -> Result<PhysReg, Diagnostic> {
    match text.strip_prefix('$') {
        Some("noreg") => Ok(PhysReg::NONE),
        name => name.and_then(|name| facts.find_reg(name)).ok_or_else(|| unknown_phys_reg(facts, text, span)),
    }
}

#[cold]
fn unknown_phys_reg(facts: &TargetFacts, text: &str, span: Span) -> Diagnostic {
    let names = (1..facts.reg_count()).map(|reg| format!("${}", facts.reg_name(PhysReg(reg as u16))));
    let message = if text.starts_with('$') {
        format!("{} has no register `{text}`", facts.name())
    } else {
        format!("expected a physical register, which starts with `$`, found `{text}`")
    };
    Diagnostic::error(span, message).with_nearest(text, names)
}
