//! DPP: instructions that take their first source from another lane, which `dpp_ctrl` chooses.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, InstrFault};

use super::Checked;
use crate::amdgpu::limits::generation;
use crate::amdgpu::operands::{named, named_imm};

opcodes!(amdgpu: V_MOV_B64_DPP_PSEUDO);
features!(amdgpu: GFX90A_INSTS, DPP_64BIT);
operand_names!(amdgpu: DPP_CTRL, VDST, SRC0, SRC1, SRC2);

#[derive(Clone, Copy, PartialEq)]
enum DppCtrl {
    /// `quad_perm`, `row_shl`, `row_shr`, `row_ror`, `row_mirror` and `row_half_mirror`.
    WithinRows,
    /// `wave_shl`, `wave_rol`, `wave_shr`, `wave_ror` and `row_bcast`.
    AcrossRows,
    /// `row_share`, which gfx90a calls `row_newbcast`.
    RowShare,
    /// `row_xmask`.
    RowXor,
}

impl DppCtrl {
    fn of(control: i64) -> Option<Self> {
        Some(match control {
            0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => Self::WithinRows,
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => Self::AcrossRows,
            0x150..=0x15f => Self::RowShare,
            0x160..=0x16f => Self::RowXor,
            _ => return None,
        })
    }

    fn exists_on(self, subtarget: &Subtarget) -> bool {
        match self {
            Self::WithinRows => true,
            Self::AcrossRows => generation(subtarget) < 10,
            Self::RowShare => generation(subtarget) >= 10 || subtarget.has(GFX90A_INSTS),
            Self::RowXor => generation(subtarget) >= 10,
        }
    }
}

pub(super) fn check(instr: Instr<'_>) -> Checked {
    let Some((index, control)) = named_imm(instr, DPP_CTRL) else { return Ok(()) };
    match DppCtrl::of(control) {
        None => InstrFault::at(index, "this value names no pattern of lanes"),
        Some(pattern) if !pattern.exists_on(instr.subtarget()) => {
            InstrFault::at(index, "this CPU does not have this pattern of lanes")
        }
        Some(pattern)
            if pattern != DppCtrl::RowShare && instr.subtarget().has(DPP_64BIT) && is_64_bit(instr) =>
        {
            InstrFault::at(
                index,
                "a 64-bit operation can only share one lane with its row, which is 336 to 351",
            )
        }
        Some(_) => Ok(()),
    }
}

/// Whether this is a DP ALU operation. `V_MOV_B64_DPP_PSEUDO` is not, because it can expand to two 32-bit
/// moves.
fn is_64_bit(instr: Instr<'_>) -> bool {
    let is_wide = |name| {
        let class = named(instr, name).and_then(|(index, _)| instr.operand_class(index));
        class.is_some_and(|class| instr.subtarget().class_size_bits(class) == 64)
    };
    instr.opcode() != V_MOV_B64_DPP_PSEUDO && [VDST, SRC0, SRC1, SRC2].into_iter().any(is_wide)
}
