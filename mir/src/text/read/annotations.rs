//! What an instruction states beside its operands: annotations and ties.

use super::scope::IrKind;
use super::{Read, Scope};
use crate::{NewInstr, Operand};

/// Ties are 16-bit positions.
const MAX_TIED_POSITION: usize = u16::MAX as usize - 1;

impl Scope<'_> {
    pub(super) fn set_annotation(&mut self, instr: &mut NewInstr, key: &str, value: &str) -> Read<()> {
        if key == "debug-location" {
            instr.debug_location = Some(self.ir_name(IrKind::Location, value)?);
            return Ok(());
        }
        let all = instr.annotations.get_or_insert_default();
        match key {
            "debug-instr-number" => {
                all.debug_instr_number = Some(self.number(value)?).filter(|&number| number != 0)
            }
            "pre-instr-symbol" => all.pre_instr_symbol = Some(self.function.intern(value)),
            "post-instr-symbol" => all.post_instr_symbol = Some(self.function.intern(value)),
            "cfi-type" => {
                all.cfi_type = self.number::<u32>(value).map(|_| Some(self.function.intern(value)))?
            }
            "deactivation-symbol" => all.deactivation_symbol = Some(self.function.intern(value)),
            "heap-alloc-marker" => all.heap_alloc_marker = Some(self.ir_name(IrKind::Metadata, value)?),
            "pcsections" => all.pc_sections = Some(self.ir_name(IrKind::Metadata, value)?),
            "mmra" => all.mmra = Some(self.ir_name(IrKind::Metadata, value)?),
            _ => return self.fail(key, format!("unknown annotation `{key}`")),
        }
        Ok(())
    }

    /// `ties` has the position of each use with a `tied-def`, and the digits of the definition's position.
    pub(super) fn apply_ties(&self, operands: &mut [Operand], ties: &[(usize, &str)]) -> Read<()> {
        for &(used, digits) in ties {
            let def = self.number::<usize>(digits)?;
            let fault = match operands.get(def).map(Operand::as_reg) {
                _ if operands[used].as_reg().is_some_and(|operand| operand.is_def()) => {
                    "only a use can be tied to a definition"
                }
                None => "the instruction has no operand at this position",
                Some(Some(operand)) if operand.tied_to().is_some() => {
                    "the operand at this position is tied already"
                }
                Some(Some(operand)) if operand.is_def() && def.max(used) <= MAX_TIED_POSITION => "",
                Some(_) => "the operand at this position is not a register definition",
            };
            if !fault.is_empty() {
                return self.fail(digits, fault);
            }
            crate::ir::tie(operands, def, used);
        }
        Ok(())
    }
}
