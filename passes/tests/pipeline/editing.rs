//! The editing API keeps order and the chains of definitions and uses right.

use proptest::prelude::*;
use rllc_mir::{BlockId, InstrId, MachineFunction, NewInstr, Operand, Place, VReg};

use crate::functions::{DIALECTS, Form, body};
use crate::{file, read, seeded};

fn check(function: &MachineFunction) {
    for block in function.blocks() {
        let instrs: Vec<_> = block.instrs().collect();
        assert!(instrs.windows(2).all(|pair| pair[0].comes_before(pair[1])));
        assert!(instrs.iter().rev().copied().eq(block.instrs().rev()));
        assert!(instrs.iter().all(|instr| instr.block_id() == block.id() && !instr.is_erased()));
    }
    for reg in function.vregs() {
        let all = function
            .instrs()
            .flat_map(|instr| instr.reg_operands().map(move |(index, operand)| (instr.id(), index, operand)));
        let mut scanned: Vec<_> = all
            .filter(|(.., operand)| operand.reg == reg)
            .map(|(id, index, operand)| (operand.is_def(), id, index))
            .collect();
        let defs = function.defs_of(reg).map(|found| (true, found.instr.id(), found.index));
        let mut chained: Vec<_> = function
            .all_uses_of(reg)
            .map(|found| (false, found.instr.id(), found.index))
            .chain(defs)
            .collect();
        scanned.sort();
        chained.sort();
        assert_eq!(chained, scanned);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_edits(text in body(&DIALECTS[0], Form::Ssa), edits in prop::collection::vec((0..6, any::<[usize; 3]>()), 1..40)) {
        let mut function = read("aarch64", &file("", &text)).unwrap().remove(0);
        for (edit, [a, b, c]) in edits {
            let ids: Vec<InstrId> = function.instrs().map(|instr| instr.id()).collect();
            let Some(&id) = ids.get(a % ids.len().max(1)) else { break };
            let (place, reg) = (Place::Before(ids[b % ids.len()]), VReg((c % function.vreg_count()) as u32));
            match edit {
                0 => function.move_to(id, place),
                1 => function.erase(id),
                2 => drop(function.insert(place, NewInstr::copy_of(function.instr(id)))),
                3 => function.push_operand(id, Operand::use_of(reg)),
                4 => function.remove_operand(id, b % 4),
                _ => function.set_operand(id, b % 4, Operand::def_of(reg)),
            }
            check(&function);
        }
    }
}

#[test]
fn order_survives_many_insertions_at_one_place() {
    let mut function = read("aarch64", &file("", "bb.0: / NOP / NOP / RET_ReallyLR")).unwrap().remove(0);
    let first = function.block(BlockId(0)).first().unwrap();
    let (id, nop) = (first.id(), NewInstr::copy_of(first));
    for _ in 0..2000 {
        function.insert(Place::After(id), nop.clone());
        function.insert(Place::Start(BlockId(0)), nop.clone());
    }
    assert_eq!(function.instrs().count(), 4003);
    check(&function);
}
