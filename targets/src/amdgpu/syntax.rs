//! AMDGPU's spellings and defaults: the immediate of `S_DELAY_ALU`, `$vcc` in wave32, and address spaces.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, MachineFunction, MemPointer, Opcode, TargetSyntax};

use super::address_spaces::{CONSTANT, FLAT, PRIVATE};
use super::{Amdgpu, wait_masks};

opcodes!(amdgpu: S_DELAY_ALU);
registers!(amdgpu: VCC, VCC_LO);
features!(amdgpu: WAVEFRONTSIZE32);

const DEPENDENCES: [&str; 12] = [
    "NONE",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "SALU_CYCLE_0",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 8] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4", "SKIP_5", "SKIP_6"];

// From its lowest bit, the immediate has a dependence, a count of instructions to skip, and a second dependence.
const SKIP_SHIFT: u32 = 4;
const SECOND_SHIFT: u32 = 7;

impl TargetSyntax for Amdgpu {
    fn print_immediate(&self, instr: Instr<'_>, _: usize, value: i64) -> Option<String> {
        let bits = usize::try_from(value).ok().filter(|_| instr.opcode() == S_DELAY_ALU)?;
        let first = format!(".id0_{}", DEPENDENCES.get(bits % (1 << SKIP_SHIFT))?);
        if bits >> SKIP_SHIFT == 0 {
            return Some(first);
        }
        let skip = SKIPS[(bits >> SKIP_SHIFT) % SKIPS.len()];
        Some(format!("{first}_skip_{skip}_id1_{}", DEPENDENCES.get(bits >> SECOND_SHIFT)?))
    }

    fn read_immediate(&self, subtarget: &Subtarget, opcode: Opcode, text: &str) -> Option<i64> {
        if opcode != S_DELAY_ALU {
            return wait_masks::read(subtarget, opcode, text);
        }
        let text = text.strip_prefix(".id0_")?;
        let (first, rest) = text.split_once("_skip_").unwrap_or((text, "SAME_id1_NONE"));
        let (skip, second) = rest.split_once("_id1_")?;
        let code = |names: &[&str], name| names.iter().position(|known| *known == name);
        let (first, skip, second) =
            (code(&DEPENDENCES, first)?, code(&SKIPS, skip)?, code(&DEPENDENCES, second)?);
        (first | skip << SKIP_SHIFT | second << SECOND_SHIFT).try_into().ok()
    }

    /// In wave32 an implicit `$vcc` becomes `$vcc_lo`, as in LLVM's `fixImplicitOperands`.
    fn after_reading(&self, function: &mut MachineFunction) {
        if !function.subtarget().has(WAVEFRONTSIZE32) {
            return;
        }
        let operands = function.instrs().filter(|instr| !instr.is_inline_asm()).flat_map(|instr| {
            let whole =
                instr.reg_operands().filter(|(_, operand)| operand.is_implicit() && operand.reg == VCC);
            whole.map(move |(index, _)| (instr.id(), index))
        });
        for (id, index) in operands.collect::<Vec<_>>() {
            function.set_reg(id, index, VCC_LO);
        }
    }

    fn pseudo_address_space(&self, pointer: MemPointer) -> u32 {
        match pointer {
            MemPointer::Stack | MemPointer::FrameIndex(_) => PRIVATE,
            MemPointer::Custom(_) => FLAT,
            _ => CONSTANT,
        }
    }
}
