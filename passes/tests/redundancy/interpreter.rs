//! Runs the functions of [`programs`](crate::programs).

use std::collections::HashMap;

use rllc_mir::{MachineFunction, Reg};

/// The result and the memory after a call. The two pointers are into the same eight words.
pub fn run(function: &MachineFunction, arguments: [u32; 4]) -> (u32, [u32; 8]) {
    let physical = |name: &str| Reg::from(function.facts().find_reg(name).unwrap());
    let mut values: HashMap<Reg, u32> =
        ["x0", "x1", "w2", "w3"].map(physical).into_iter().zip(arguments).collect();
    let mut memory = [11, 22, 33, 44, 55, 66, 77, 88];
    let (mut block, mut is_lower) = (function.entry().unwrap(), false);
    loop {
        let mut next = block.next();
        for instr in block.instrs().filter(|instr| !instr.is_phi()) {
            let input =
                |index| instr.imm(index).map_or_else(|| values[&instr.reg(index).unwrap()], |imm| imm as u32);
            let address = || (input(1) % 4 + input(2)) as usize;
            let result = match instr.name() {
                "COPY" | "MOVi32imm" => input(1),
                "ADDWrr" | "ADDWri" => input(1).wrapping_add(input(2)),
                "SUBWrr" | "SUBWri" => input(1).wrapping_sub(input(2)),
                "SUBSWrr" => {
                    is_lower = input(1) < input(2);
                    input(1).wrapping_sub(input(2))
                }
                "EORWrr" => input(1) ^ input(2),
                "CSELWr" => input(if is_lower { 1 } else { 2 }),
                "LDRWui" => memory[address()],
                "STRWui" => {
                    memory[address()] = input(0);
                    continue;
                }
                "RET_ReallyLR" => return (input(0), memory),
                "CBNZW" if input(0) == 0 => continue,
                "TBZW" if input(0) >> input(1) & 1 != 0 => continue,
                "CBZW" if input(0) != 0 => continue,
                "TBNZW" if input(0) >> input(1) & 1 == 0 => continue,
                "B" | "CBNZW" | "CBZW" | "TBZW" | "TBNZW" => {
                    next = instr.operands().last().unwrap().block().map(|id| function.block(id));
                    break;
                }
                other => panic!("no program has {other}"),
            };
            values.insert(instr.reg(0).unwrap(), result);
        }
        let from = std::mem::replace(&mut block, next.unwrap()).id();
        let chosen = block.phis().map(|phi| {
            let (_, input, _) = phi.phi_inputs().find(|input| input.2 == from).unwrap();
            (phi.reg(0).unwrap(), values[&input.reg])
        });
        let chosen: Vec<_> = chosen.collect();
        values.extend(chosen);
    }
}
