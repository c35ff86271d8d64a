//! Making opaque the instructions that have a part which rllc does not know.

use crate::{Instr, InstrId, MachineFunction, Operand, RegConstraint};

/// A register's class may be given after its first use, so this waits for the whole body. A PHI and a debug
/// instruction only name a value, whatever its class.
pub fn make_users_of_unknown_classes_opaque(function: &mut MachineFunction) {
    let is_unknown = |reg| matches!(function.vreg(reg).constraint, RegConstraint::Unknown(_));
    let users = function.instrs().filter(|instr| {
        !(instr.is_phi() || instr.is_debug() || instr.is_opaque())
            && instr.operands().iter().filter_map(Operand::vreg).any(is_unknown)
    });
    for id in users.map(Instr::id).collect::<Vec<_>>() {
        make_opaque(function, id, Unusual::default());
    }
}

pub fn make_opaque(function: &mut MachineFunction, id: InstrId, unusual: Unusual<'_>) {
    let instr = function.instr(id);
    let mut accesses: Vec<String> =
        instr.mem_operands().iter().map(|access| function.mem_operand_text(access)).collect();
    for (position, text) in unusual.accesses {
        accesses.insert(position, text);
    }
    let name = unusual.opcode.unwrap_or(instr.written_name()).to_owned();
    let defs = unusual.defs.max(instr.explicit_def_count());
    function.make_opaque(id, &name, defs, &accesses.join(", "));
}

/// What the instruction being read has that the reference would not write.
#[derive(Default)]
pub struct Unusual<'a> {
    pub is_opaque: bool,
    /// An opcode that the facts lack.
    pub opcode: Option<&'a str>,
    /// How many operands stand before the opcode, if one of them is unknown.
    pub defs: usize,
    /// The memory operands that stay text, each with its position among all.
    pub accesses: Vec<(usize, String)>,
    /// The immediates that are written in words, each with its position.
    pub words: Vec<(usize, &'a str)>,
}
