//! Every opcode that has a rule runs or is refused, with operands that are missing, of the wrong kind and extreme.
//! Tests are built with overflow checks.

use rllc_mir::facts::generic::{G_CONSTANT, G_UBFX};
use rllc_mir::{LowLevelType, MachineFunction, NewInstr, Operand, Place, Reg, RegConstraint};
use rllc_passes::run::{Bits, Isolated, Limits, Machine, Settings, StopKind, Value};
use rllc_targets::Snippet;
use rllc_targets::semantics::{RegisterRef, Semantics};
use rstest::rstest;

const SAMPLES: &str = "KILL 0, 1, 2, 7, -1, 63, 64, 255, 4096, 9223372036854775807, -9223372036854775808, $noreg, %stack.0, \
    %fixed-stack.0, @g + 9223372036854775807, %const.0, %bb.0, i8 1, i200 -1, float 1.0, intpred(slt), floatpred(one), shufflemask(1, 9) \
    :: (load (s32)), (store (s1)), (load (s1048576)), (load unknown-size, align 1), (store (<vscale x 1 x s64>))";

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn ty(&mut self) -> LowLevelType {
        let element = LowLevelType::scalar(self.of(&[1, 8, 16, 24, 32, 32, 64, 64, 128, 129, 300, 5000]));
        element.vector(self.of(&[0, 0, 0, 0, 2, 3, 300]), self.below(20) == 0)
    }
}

#[rstest]
fn no_instruction_panics(
    #[values("aarch64", "aarch64_be", "riscv32", "riscv64", "x86_64", "i686", "powerpc64le", "amdgcn")]
    target: &str,
) {
    let snippet = Snippet::parse(target, SAMPLES).unwrap();
    let (samples, stated, block) =
        (snippet.first().operands(), snippet.first().mem_operands(), snippet.first().block_id());
    let (facts, subtarget) = (snippet.function().facts(), snippet.function().subtarget());
    let (rules, mut random, mut functions) =
        (Semantics::new(subtarget), Random(0x5eed), Vec::<MachineFunction>::new());
    for opcode in facts.opcodes().filter(|&opcode| rules.has_rule(facts.opcode_name(opcode))) {
        for _ in 0..if opcode <= G_UBFX { 6 } else { 1 } {
            let (mut function, mut operands, usual) = (snippet.function().clone(), Vec::new(), random.ty());
            function.erase(snippet.first().id());
            for (position, declared) in facts.operands(opcode).iter().enumerate() {
                let reg = match subtarget.operand_class(opcode, position) {
                    _ if random.below(12) == 0 => None,
                    Some(class) => facts.class_members(class).first().map(|&reg| reg.into()),
                    None if declared.generic_type_index().is_some()
                        || position < facts.opcode(opcode).num_defs() =>
                    {
                        let ty = if random.below(3) == 0 { random.ty() } else { usual };
                        let reg = function.new_vreg(RegConstraint::None, Some(ty));
                        let constant = [Operand::def_of(reg), random.of(&samples[17..19])];
                        function.insert(Place::End(block), NewInstr::new(G_CONSTANT).operands(constant));
                        Some(Reg::from(reg))
                    }
                    None => None,
                };
                let is_def = position < facts.opcode(opcode).num_defs();
                let other = if random.below(3) == 0 { random.of(samples) } else { random.of(&samples[..11]) };
                operands.push(
                    reg.map_or(other, |reg| if is_def { Operand::def_of(reg) } else { Operand::use_of(reg) }),
                );
            }
            operands.truncate(operands.len().saturating_sub(usize::from(random.below(20) == 0)));
            function.insert(
                Place::End(block),
                NewInstr::new(opcode).operands(operands).mem_operands(&[random.of(stated)]),
            );
            functions.push(function);
        }
    }

    let mut limits = Limits::default();
    (limits.steps, limits.depth) = (20, 3);
    let (mut machine, mut ran) = (Machine::new(&functions, Settings { limits, ..Settings::default() }), 0);
    for (index, function) in functions.iter().enumerate() {
        machine.reset();
        for used in function.instrs().flat_map(|instr| instr.uses()).filter(|used| used.reg.is_physical()) {
            machine.write(
                RegisterRef::from(used),
                &Value::new(128, Bits::defined(random.of(&[0, 1, 1 << 63, u128::MAX]))),
            );
        }
        ran += usize::from(
            machine.run(index, &mut Isolated).err().is_none_or(|stop| stop.kind != StopKind::NoSemantics),
        );
    }
    assert!(4 * ran > functions.len(), "only {ran} of {} instructions had semantics", functions.len());
}
