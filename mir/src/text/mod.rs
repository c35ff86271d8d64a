//! MIR as text: the documents of a file, their YAML headers and the grammar of their bodies.

pub mod dialect;
pub mod documents;
mod file;
pub mod grammar;
pub(crate) mod keys;
mod operand_spans;
pub mod print;
mod read;
pub(crate) mod scan;
pub mod spelling;
pub mod yaml;

pub use file::{MirFile, SubtargetSource};
pub use read::alone::{Reading, Surroundings, read_alone};

use crate::facts::{TargetFacts, generic};
use crate::{Diagnostic, Opcode, PhysReg, Span};

/// The predicates of `icmp` and `fcmp`, which MIR spells as the IR does.
pub const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule"];
pub const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

/// The physical register that is written `text`, with its `$`.
#[inline]
fn find_phys_reg(facts: &TargetFacts, text: &str) -> Option<PhysReg> {
    match text.strip_prefix('$')? {
        "noreg" => Some(PhysReg::NONE),
        name => facts.find_reg(name),
    }
}

/// Whether an immediate at this position is a subregister index.
#[inline(always)]
fn holds_sub_reg_index(opcode: Opcode, position: usize) -> bool {
    match opcode {
        generic::EXTRACT_SUBREG => position == 2,
        generic::INSERT_SUBREG | generic::SUBREG_TO_REG => position == 3,
        generic::REG_SEQUENCE => position >= 2 && position.is_multiple_of(2),
        _ => false,
    }
}

fn phys_reg_names(facts: &TargetFacts) -> impl Iterator<Item = String> {
    facts.regs().map(|reg| format!("${}", facts.reg_name(reg)))
}

#[cold]
fn unknown_phys_reg(facts: &TargetFacts, text: &str, span: Span) -> Diagnostic {
    let message = if text.starts_with('$') {
        format!("{} has no register `{text}`", facts.name())
    } else {
        format!("expected a physical register, which starts with `$`, found `{text}`")
    };
    Diagnostic::error(span, message).with_nearest(text, phys_reg_names(facts))
}
