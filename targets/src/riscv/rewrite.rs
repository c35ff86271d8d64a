//! RISC-V's commuted forms.

use rllc_mir::{Form, RewriteHooks};

use super::RiscV;
use super::syntax::TAIL_AGNOSTIC;
use crate::pairs::with_partner_part;

opcodes!(riscv: PseudoCCMOVGPR, PseudoCCMOVGPRNoX0, TH_MVEQZ, TH_MVNEZ);

/// Multiply-adds that overwrite their addend, each with the one that overwrites a factor.
const MULTIPLY_ADDS: [(&str, &str); 6] = [
    ("VMACC_", "VMADD_"),
    ("VNMSAC_", "VNMSUB_"),
    ("VFMACC_", "VFMADD_"),
    ("VFMSAC_", "VFMSUB_"),
    ("VFNMACC_", "VFNMADD_"),
    ("VFNMSAC_", "VFNMSUB_"),
];
/// The conditions of the base instruction set, of which each is next to its opposite.
const BASE_CONDITIONS: std::ops::Range<i64> = 0..6;
const OPPOSITE_MOVES: [(&str, &str); 2] = [("QC_MVEQ", "QC_MVNE"), ("QC_MVLT", "QC_MVGE")];

fn commute_multiply_add<'f>(form: Form<'f>, counterpart: &str) -> Option<Form<'f>> {
    // With the tail undisturbed, the tied input also supplies elements of the result.
    let is_tail_agnostic = form.imm(form.last_declared()?)? & TAIL_AGNOSTIC != 0;
    if !is_tail_agnostic {
        return None;
    }
    let overwrites_factor = MULTIPLY_ADDS.iter().any(|(_, kind)| form.name().contains(kind));
    if overwrites_factor
        && form.name().contains("_VV_")
        && form.operands.get(1)?.reg() != form.operands.get(2)?.reg()
    {
        return form.swapped_regs(1, 2);
    }
    form.swapped_regs(1, 3)?.renamed(counterpart)
}

impl RewriteHooks for RiscV {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let name = form.name();
        match form.opcode {
            PseudoCCMOVGPR | PseudoCCMOVGPRNoX0 => form
                .swapped_regs(4, 5)?
                .map_imm(3, |condition| BASE_CONDITIONS.contains(&condition).then_some(condition ^ 1)),
            TH_MVEQZ | TH_MVNEZ => {
                let opcode = if form.opcode == TH_MVEQZ { TH_MVNEZ } else { TH_MVEQZ };
                Some(Form { opcode, ..form.swapped_regs(1, 2)? })
            }
            _ if name.starts_with("QC_MV") => {
                form.swapped_regs(1, 4)?.renamed(&with_partner_part(&OPPOSITE_MOVES, name)?)
            }
            _ if name.starts_with("PseudoV") || name.starts_with("TH_MUL") => {
                let has_tied_input = form.operands.get(1)?.as_reg()?.tied_to().is_some();
                match with_partner_part(&MULTIPLY_ADDS, name) {
                    Some(counterpart) => commute_multiply_add(form, &counterpart),
                    None if has_tied_input || name.ends_with("_MASK") => form.swapped_regs(2, 3),
                    None => form.swapped_first_inputs(),
                }
            }
            _ => form.swapped_first_inputs(),
        }
    }
}
