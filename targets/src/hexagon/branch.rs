//! Hexagon's branches, among them the ends of hardware loops.

use rllc_mir::facts::generic;
use rllc_mir::{
    Block, BlockId, Branch, BranchHooks, Condition, Instr, MachineFunction, Opcode, Operand, RegFlags,
    UnknownBranch,
};

use super::{BUILT_IN, Hexagon};
use crate::common::pairs::{partner, with_partner_part};

opcodes!(hexagon: J2_jump, ENDLOOP0, ENDLOOP1, J2_loop0i, J2_loop0r, J2_loop1i, J2_loop1r);
opcodes!(hexagon: J2_jumpt, J2_jumpf, J2_jumptpt, J2_jumpfpt, J2_jumptnew, J2_jumpfnew, J2_jumptnewpt, J2_jumpfnewpt);

const OPPOSITES: [(Opcode, Opcode); 4] = [
    (J2_jumpt, J2_jumpf),
    (J2_jumptpt, J2_jumpfpt),
    (J2_jumptnew, J2_jumpfnew),
    (J2_jumptnewpt, J2_jumpfnewpt),
];
/// A new-value jump has its sense, true or false, in its name.
const NEW_VALUE_SENSES: [(&str, &str); 1] = [("_t_jumpnv_", "_f_jumpnv_")];

impl BranchHooks for Hexagon {
    fn jump_opcode(&self) -> Opcode {
        J2_jump
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        let opcode = instr.opcode();
        let is_known = matches!(opcode, ENDLOOP0 | ENDLOOP1)
            || partner(&OPPOSITES, opcode).is_some()
            || instr.facts().is_built_in_opcode(opcode)
                && instr.name().contains("_jumpnv_")
                && instr.desc().num_operands() == 3;
        if !is_known {
            return None;
        }
        let (mut condition, destination) = Condition::of(instr)?;
        for operand in &mut condition.operands {
            if let Operand::Reg(operand) = operand {
                operand.flags &= RegFlags::UNDEF;
            }
        }
        Some((condition, destination))
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        // `conditional_branch` takes only built-in opcodes, so the built-in names serve for any facts.
        let by_name = || {
            BUILT_IN
                .find_opcode(&with_partner_part(&NEW_VALUE_SENSES, BUILT_IN.opcode_name(condition.opcode))?)
        };
        Some(condition.with_opcode(partner(&OPPOSITES, condition.opcode).or_else(by_name)?))
    }

    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        // A block with an `EH_LABEL` has an edge to an EH pad, which no branch shows.
        if block.instrs().any(|instr| instr.opcode() == generic::EH_LABEL) {
            return Err(UnknownBranch);
        }
        let packets = block.terminators().flat_map(Instr::bundle);
        self.analyze_terminators(&mut packets.filter(|instr| !instr.is_bundle() && instr.is_terminator()))
    }

    /// A hardware loop branches to the block that its `J2_loop` instruction names, not to the one that
    /// `ENDLOOP` names.
    fn after_redirecting(&self, function: &mut MachineFunction, block: BlockId, old: BlockId, new: BlockId) {
        let set_ups = function.block(block).terminators().find_map(|end| match end.opcode() {
            _ if end.operand(0)?.block()? != new => None,
            ENDLOOP0 => Some([J2_loop0i, J2_loop0r]),
            ENDLOOP1 => Some([J2_loop1i, J2_loop1r]),
            _ => None,
        });
        let Some(set_ups) = set_ups else { return };
        let starts_at_old = |instr: &Instr<'_>| {
            set_ups.contains(&instr.opcode()) && instr.operand(0).and_then(Operand::block) == Some(old)
        };
        for set_up in function.instrs().filter(starts_at_old).map(Instr::id).collect::<Vec<_>>() {
            function.set_operand(set_up, 0, new);
        }
    }
}
