//! X86's scheduling plan: bottom-up, with macro-fusion of a branch and the instruction that sets its flags.

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::{classes, features, opcodes};

use crate::transform::sched::{DagMutation, Phase, Plan};

features!(x86: BRANCHFUSION, MACROFUSION);
opcodes!(x86: JCC_1);
classes!(x86: GR32, GR64);

pub(crate) fn adapt_plan(function: &MachineFunction, _phase: Phase, plan: &mut Plan) {
    let subtarget = function.subtarget();
    plan.compares_ir_pointers = false;
    plan.track_pressure_by(function, if subtarget.triple().is_64_bit() { GR64 } else { GR32 });
    if subtarget.has(BRANCHFUSION) || subtarget.has(MACROFUSION) {
        plan.mutations.push(DagMutation::MacroFusion(fuses));
    }
}

/// The mnemonic of an instruction whose form can fuse: one that writes no memory, and does not
/// have both memory and an immediate.
fn fusing_mnemonic(instr: Instr<'_>) -> Option<&'static str> {
    let (mnemonic, rest) = instr.name().split_at(instr.name().find(|it: char| it.is_ascii_digit())?);
    let form = rest.trim_matches(|it: char| it.is_ascii_digit());
    let fuses = matches!(form, "r" | "r_alt" | "i" | "ri" | "rr" | "rr_REV" | "rm")
        || form == "mr" && !instr.may_store();
    fuses.then_some(mnemonic)
}

fn fuses(first: Option<Instr<'_>>, second: Instr<'_>) -> bool {
    let Some(condition) = second.imm(1).filter(|_| second.opcode() == JCC_1) else { return false };
    let is_signed_or_equal = matches!(condition, 4 | 5 | 12..=15);
    let is_unsigned = matches!(condition, 2 | 3 | 6 | 7);
    first.is_none_or(|first| match fusing_mnemonic(first) {
        // AMD's processors fuse any branch, but only with a comparison.
        mnemonic if first.subtarget().has(BRANCHFUSION) => matches!(mnemonic, Some("CMP" | "TEST")),
        Some("TEST" | "AND") => true,
        Some("CMP" | "ADD" | "SUB") => is_signed_or_equal || is_unsigned,
        Some("INC" | "DEC") => is_signed_or_equal,
        _ => false,
    })
}
