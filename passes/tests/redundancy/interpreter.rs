//! Runs the functions of [`programs`](crate::programs).

use rllc_mir::MachineFunction;
use rllc_passes::run::{Bits, Isolated, Machine, Settings, Value};
use rllc_targets::semantics::RegisterRef;

/// The result and the memory after each call. The two pointers are into the same eight words.
pub fn run(function: &MachineFunction, calls: &[[u32; 4]]) -> Vec<(u128, Vec<Bits>)> {
    let register = |name| RegisterRef::whole(function.facts().find_reg(name).unwrap());
    let mut machine = Machine::new(std::slice::from_ref(function), Settings::default());
    let call = |&[p, q, a, b]: &[u32; 4]| {
        machine.reset();
        let words =
            machine.add_buffer(&[11u32, 22, 33, 44, 55, 66, 77, 88].map(u32::to_le_bytes).concat()).unwrap();
        let word = |index: u32| words + u64::from(index % 4 * 4);
        for (name, value) in [("x0", word(p)), ("x1", word(q)), ("x2", a.into()), ("x3", b.into())] {
            machine.write(register(name), &Value::new(64, Bits::defined(value.into()))).unwrap();
        }
        machine.run(0, &mut Isolated).unwrap();
        let memory = (words..words + 32).map(|address| machine.peek(address).unwrap()).collect();
        (machine.read(register("w0")).unwrap().number().unwrap(), memory)
    };
    calls.iter().map(call).collect()
}
