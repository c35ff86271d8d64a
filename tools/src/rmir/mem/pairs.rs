//! A verdict on each two accesses of a block.

use std::fmt::Write;

use rllc_mir::{Instr, MachineFunction, Operand, Overlap};
use rllc_passes::alias::{AliasAnalysis, AliasFacts};

use super::{Access, accesses};
use crate::input::as_written::{access_words, block_number};
use crate::output::render::printable;

/// Each access is compared with this many later ones at most, so that the output stays linear.
const WINDOW: usize = 200;

pub(crate) fn pairs(function: &MachineFunction) -> String {
    let alias = AliasAnalysis::new(AliasFacts::All);
    let mut text = format!("function {}\n", printable(function.name()));
    for block in function.blocks() {
        let label = format!("bb.{}", block_number(block));
        let all: Vec<_> = accesses(block).map(|access| (access.instr, name(&access))).collect();
        for (position, (first, first_name)) in all.iter().enumerate() {
            let mut tracker = Tracker::new(*first);
            for (second, second_name) in all[position + 1..].iter().take(WINDOW) {
                tracker.advance_to(*second);
                let relation =
                    alias.relate(*first, *second, |at, other| tracker.same_value(at, *second, other));
                let verdict = match relation.overlap {
                    Overlap::Disjoint => "disjoint",
                    Overlap::Certain => "overlap",
                    Overlap::Possible => "may alias",
                };
                _ = writeln!(text, "  {label}: {first_name} and {second_name}: {verdict}: {}", relation.why);
            }
        }
        if all.len() > WINDOW + 1 {
            _ = writeln!(text, "  {label}: accesses more than {WINDOW} apart are not compared");
        }
    }
    text
}

/// `#2 LDRXui [%0 + 8]`
fn name(Access { instr, index, answer }: &Access<'_>) -> String {
    let address = answer.as_ref().map(|access| format!(" {}", access_words(*instr, access).address()));
    format!("#{index} {}{}", printable(instr.written_name()), printable(&address.unwrap_or_default()))
}

/// Which of an access's registers have been written since it read them.
struct Tracker<'f> {
    first: Instr<'f>,
    next: Option<Instr<'f>>,
    /// The positions of the registers of the address that still hold their value.
    intact: Vec<usize>,
}

impl<'f> Tracker<'f> {
    fn new(first: Instr<'f>) -> Self {
        let access = first.mem_access().unwrap_or_default();
        let mut intact: Vec<usize> =
            access.bases.iter().copied().chain(access.index.map(|index| index.operand)).collect();
        intact.retain(|&at| first.operand(at).and_then(Operand::as_reg).is_some_and(|reg| !reg.is_undef()));
        Self { first, next: Some(first), intact }
    }

    fn advance_to(&mut self, end: Instr<'f>) {
        while let Some(instr) = self.next.filter(|&instr| instr != end) {
            // Lanai writes a base back without an operand that says so.
            let access = instr
                .mem_access()
                .ok()
                .filter(|access| access.write_back.is_some_and(|update| update.result.is_none()));
            let updated = access.and_then(|access| instr.reg(*access.bases.first()?));
            let is_written = |reg| instr.modifies_reg(reg) || updated == Some(reg);
            self.intact.retain(|&at| !self.first.reg(at).is_some_and(is_written));
            self.next = instr.next();
        }
    }

    fn same_value(&self, at: usize, second: Instr<'_>, other: usize) -> bool {
        let operands = self.first.operand(at).zip(second.operand(other));
        self.intact.contains(&at) && operands.is_some_and(|(one, other)| one.is_identical(other))
    }
}
