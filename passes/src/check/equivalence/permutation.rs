//! Whether the later function has exactly the instructions of the earlier, in other places.
//!
//! Only then does a use that sees another definition refute. After any rewrite, two different
//! definitions may well hold one value, and the checker does not know what opcodes compute.

use std::hash::{BuildHasher, Hash, Hasher};

use rllc_mir::{IdMap, Instr, InstrId, VReg};
use rustc_hash::{FxBuildHasher, FxHasher};

use super::likeness::exact_operation_key;
use super::program::Program;
use super::{Both, Side};

/// How many definitions back a virtual register is told from others.
const ROUNDS: usize = 16;

pub(super) struct Permutation {
    labels: Both<IdMap<InstrId, u64>>,
}

impl Permutation {
    pub fn find(programs: Both<&Program<'_>>) -> Option<Self> {
        let labels = programs.map(label_instrs);
        let sorted = programs.zip(labels.as_ref()).map(|(program, labels)| {
            let mut all: Vec<u64> = program.instrs.iter().map(|instr| labels[instr.id()]).collect();
            all.sort_unstable();
            all
        });
        sorted.agree().then_some(Self { labels })
    }

    /// Equal for instructions that are written alike, apart from the numbers of virtual registers.
    pub fn label(&self, side: Side, instr: Instr<'_>) -> u64 {
        self.labels.on(side)[instr.id()]
    }

    pub fn relates(&self, instrs: Both<Instr<'_>>) -> bool {
        self.label(Side::Before, instrs.before) == self.label(Side::After, instrs.after)
    }
}

/// The numbers of virtual registers differ between files, so each goes by the labels of its definitions.
fn label_instrs(program: &Program<'_>) -> IdMap<InstrId, u64> {
    let (mut labels, mut registers) = (IdMap::<InstrId, u64>::default(), IdMap::<VReg, u64>::default());
    for &instr in &program.instrs {
        // A branch may have been inverted.
        labels[instr.id()] = if instr.is_branch() { 0 } else { exact_operation_key(instr) };
    }
    for _ in 0..ROUNDS {
        let mut next = IdMap::<VReg, u64>::default();
        for &instr in &program.instrs {
            let mut hasher = FxHasher::default();
            labels[instr.id()].hash(&mut hasher);
            for (_, operand) in instr.reg_operands() {
                let virtual_label = operand.reg.virt().map(|reg| registers[reg]);
                (operand.reg.phys(), virtual_label, operand.sub_reg).hash(&mut hasher);
            }
            labels[instr.id()] = hasher.finish();
            for (index, def) in instr.reg_operands().filter(|(_, operand)| operand.is_def()) {
                if let Some(reg) = def.reg.virt() {
                    next[reg] = next[reg].wrapping_add(FxBuildHasher.hash_one((labels[instr.id()], index)));
                }
            }
        }
        registers = next;
    }
    labels
}
