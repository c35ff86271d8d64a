//! Keeps `dbg-instr-ref`s pointing at their values when numbered instructions merge.

use rllc_mir::facts::generic;
use rllc_mir::{Instr, InstrId, MachineFunction, Operand, Substitution};

#[derive(Default)]
pub(super) struct DebugNumbers {
    /// The highest `debug-instr-number` so far, which is looked for when the first new one is needed.
    highest: Option<u32>,
}

fn number_of(instr: Instr<'_>) -> Option<u32> {
    instr.annotations()?.debug_instr_number
}

/// The highest number that an instruction has, or that anything refers to.
fn highest_number(function: &MachineFunction) -> u32 {
    let referred = |operand: &Operand| match *operand {
        Operand::DebugInstrRef(number, _) => Some(number),
        _ => None,
    };
    let in_body = function.instrs().flat_map(|instr| {
        let of_phi = instr.imm(1).filter(|_| instr.opcode() == generic::DBG_PHI);
        let own = number_of(instr).or(of_phi.and_then(|number| u32::try_from(number).ok()));
        instr.operands().iter().filter_map(referred).chain(own)
    });
    let substituted = function.header.substitutions.iter().flat_map(|entry| [entry.from.0, entry.to.0]);
    in_body.chain(substituted).max().unwrap_or(0)
}

impl DebugNumbers {
    /// Redirects references to the first operand of `old` to the operand of `heir` that has its register.
    pub fn hand_over(&mut self, function: &mut MachineFunction, old: InstrId, heir: InstrId) -> Option<()> {
        let (old, new) = (function.instr(old), function.instr(heir));
        let (from, reg) = (number_of(old)?, old.reg(0)?);
        let (position, _) = new.reg_operands().find(|(_, operand)| operand.reg == reg)?;
        let to = match number_of(new) {
            Some(number) => number,
            None => {
                let number = self.highest.unwrap_or_else(|| highest_number(function)).checked_add(1)?;
                self.highest = Some(number);
                number
            }
        };
        let mut annotations = new.annotations().copied().unwrap_or_default();
        annotations.debug_instr_number = Some(to);
        function.set_annotations(heir, annotations);
        function.header.substitutions.push(Substitution {
            from: (from, 0),
            to: (to, position as u32),
            sub_reg: 0,
        });
        Some(())
    }
}
