//! Whether the later function has exactly the instructions of the earlier, in other places.
//!
//! Only then does a use that sees another definition refute. After any rewrite, two different
//! definitions may well hold one value, and the checker does not know what opcodes compute.

use std::hash::{BuildHasher, Hash, Hasher};

use rllc_mir::{IdMap, Instr, InstrId, MachineFunction, VReg};
use rustc_hash::{FxBuildHasher, FxHasher};

use super::effects::is_ignored;
use super::likeness::exact_operation_key;
use super::operation::Operation;
use super::{Both, Side};

/// How many definitions back a virtual register is told from others.
const ROUNDS: usize = 16;

pub(super) struct Permutation {
    labels: Both<IdMap<InstrId, u64>>,
}

impl Permutation {
    pub fn find(functions: Both<&MachineFunction>) -> Option<Self> {
        let labels = functions.map(label_instrs);
        let sorted = functions.zip(labels.as_ref()).map(|(function, labels)| {
            let mut all: Vec<u64> = code(function).map(|instr| labels[instr.id()]).collect();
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
fn label_instrs(function: &MachineFunction) -> IdMap<InstrId, u64> {
    let (mut labels, mut registers) = (IdMap::<InstrId, u64>::default(), IdMap::<VReg, u64>::default());
    for instr in code(function) {
        // A branch may have been inverted.
        labels[instr.id()] =
            if instr.is_branch() { 0 } else { exact_operation_key(&Operation::of(instr, None).form) };
    }
    for _ in 0..ROUNDS {
        let mut next = IdMap::<VReg, u64>::default();
        for instr in code(function) {
            let mut hasher = FxHasher::default();
            labels[instr.id()].hash(&mut hasher);
            for (_, operand) in instr.reg_operands() {
                // A copy through another class or type may keep other bits.
                let label =
                    |reg| (registers[reg], function.class_of(reg), function.vreg(reg).ty.map(|ty| ty.bits()));
                let virtual_label = operand.reg.virt().map(label);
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

fn code(function: &MachineFunction) -> impl Iterator<Item = Instr<'_>> {
    function.instrs().filter(|&instr| !is_ignored(instr))
}
