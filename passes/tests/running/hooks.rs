//! What a tester needs: a world outside the file, a record of the run, and repeated runs.

use rllc_mir::Instr;
use rllc_passes::run::{
    Access, Answer, Bits, Call, Environment, Isolated, Machine, OPEN_MEMORY, Place, Settings, StopKind, Value,
};
use rllc_targets::semantics::RegisterRef;

use crate::read;

const IR: &str = "@g = global i8 1\ndeclare void @outside()\ndefine void @f() { ret void }";
const BODY: &str = "bb.0:
    %0:gpr32 = LDRBBui $x0, 1 :: (volatile load (s8))
    %1:gpr64sp = LOADgot target-flags(aarch64-got) @g
    %2:gpr32 = LDRBBui %1, 0
    STRBBui %0, %1, 0
    $w0 = ADDWrr %0, %2
    BL @outside, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $w0, implicit-def $x0
    %3:gpr64 = PACGA $x0, $x0
    CBZX %3, %bb.2
    bb.1:
    $x0 = COPY %3
    bb.2:
    RET_ReallyLR implicit $x0";

#[derive(Default)]
struct World(Vec<String>);

fn number(value: u128) -> Value {
    Value::new(64, Bits::defined(value))
}

impl<'f> Environment<'f> for World {
    fn missing_byte(&mut self, address: u64) -> Option<u8> {
        Some(if address >= OPEN_MEMORY { address as u8 } else { 100 })
    }

    fn call(&mut self, machine: &mut Machine<'f>, call: Call<'f>) -> Answer {
        let argument = machine.read(call.instr.uses().last().unwrap().into()).unwrap().number().unwrap();
        self.0.push(format!("{:?} {argument}", machine.place_of(call.target)));
        machine.write(call.instr.defs().last().unwrap().into(), &number(argument * 2)).unwrap();
        Answer::Given
    }

    fn unknown(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> bool {
        let input = machine.read(instr.uses().next().unwrap().into()).unwrap().number().unwrap();
        machine.write(instr.defs().next().unwrap().into(), &number(input + 1)).is_some()
    }

    fn accessed(&mut self, machine: &Machine<'f>, access: Access<'f>) {
        let is_global = matches!(machine.place_of(access.address), Place::Global(_, 0));
        self.0.push(format!("{} {is_global} {}", access.instr.name(), access.value.unwrap().value));
    }
}

#[test]
fn the_environment_answers_and_each_run_starts_afresh() {
    let functions = read("aarch64", IR, &[("f", BODY)]);
    let x0 = RegisterRef::whole(functions[0].facts().find_reg("x0").unwrap());
    for (has_open_globals, initial) in [(false, 1), (true, 100)] {
        let mut machine = Machine::new(&functions, Settings { has_open_globals, ..Settings::default() });
        machine.watch(Some(0));
        for low in [4, 6] {
            let mut world = World::default();
            machine.reset();
            machine.write(x0, &number((1 << 40) + low)).unwrap();
            machine.run(0, &mut world).unwrap();
            let (byte, sum) = (low + 1, low + 1 + initial);
            let expected = format!(
                "LDRBBui false {byte}, LDRBBui true {initial}, STRBBui true {byte}, Function(\"outside\") {sum}"
            );
            assert_eq!(world.0.join(", "), expected);
            assert_eq!(machine.read(x0), Some(number(2 * sum + 1)));
            assert!(functions[0].instrs().all(|instr| machine.instr_runs(0, instr) == 1));
        }
    }
}

#[test]
fn what_follows_a_stop_has_not_run() {
    let functions = read("aarch64", IR, &[("f", BODY)]);
    let mut machine = Machine::new(&functions, Settings::default());
    assert_eq!(machine.run(0, &mut Isolated).unwrap_err().kind, StopKind::UndefinedValue);
    let runs: Vec<u64> = functions[0].instrs().map(|instr| machine.instr_runs(0, instr)).collect();
    assert_eq!((runs[0], runs.iter().sum::<u64>(), machine.steps()), (1, 1, 1));
}

#[test]
fn a_run_tells_whether_it_chose_a_value() {
    let functions =
        read("aarch64", "", &[("f", "%0:_(s64) = COPY $x0\n%1:_(s64) = G_FREEZE %0\nRET_ReallyLR")]);
    let mut machine = Machine::new(&functions, Settings::default());
    machine.run(0, &mut Isolated).unwrap();
    assert!(machine.has_chosen());
    machine.reset();
    machine.write(RegisterRef::whole(functions[0].facts().find_reg("x0").unwrap()), &number(1)).unwrap();
    machine.run(0, &mut Isolated).unwrap();
    assert!(!machine.has_chosen());
}
