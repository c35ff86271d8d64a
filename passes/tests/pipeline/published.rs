//! What a pass from outside the toolkit can do with the published API alone.

use std::sync::Arc;

use rllc_mir::{
    BlockId, Branch, Diagnostic, MachineFunction, NewInstr, Operand, Place, Probability, Properties,
    RegConstraint, StackObjectKind, opcodes,
};
use rllc_passes::{Pass, PassContext, PassFn, Pipeline, Report, verify};
use rllc_targets::Snippet;

const LOOP: &str = "%0:gpr = COPY $x10\nbb.1:\n%1:gpr = LD %0, 0 :: (load (s64))\n\
                    SD %1, %0, 8 :: (store (s64))\nSD %1, %1, 0 :: (store (s64))\nBNE %1, $x0, %bb.1\nbb.2:\nPseudoRET";

fn run(target: &str, body: &str, passes: impl IntoIterator<Item = Pass>) -> MachineFunction {
    let mut function = Snippet::parse(target, body).unwrap().function().clone();
    Pipeline::new(passes).run(&mut function, &mut Report::default()).unwrap();
    function
}

fn pass(work: PassFn) -> Pass {
    Pass::new("test", "", work)
}

fn block(function: &MachineFunction, position: usize) -> BlockId {
    function.blocks().nth(position).unwrap().id()
}

#[test]
fn analyses_are_kept_until_an_edit_can_change_them() {
    fn work(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let (entry, body) = (block(function, 0), block(function, 1));
        let (dominators, cycles) = (context.dominators(function), context.cycles(function));
        let (frequencies, liveness) =
            (context.block_frequencies(function), context.liveness(function).unwrap());
        assert!(cycles.is_header(body) && frequencies.of(body) > frequencies.of(entry));
        assert!(context.post_dominators(function).dominates(body, entry));
        assert_eq!(liveness.live_out(entry).count(), 1);
        assert!(Arc::ptr_eq(&liveness, &context.liveness(function).unwrap()));

        for id in function.block(body).instrs().map(|instr| instr.id()).collect::<Vec<_>>() {
            function.erase(id);
        }
        assert_eq!(context.liveness(function).unwrap().live_out(entry).count(), 0);
        assert!(Arc::ptr_eq(&cycles, &context.cycles(function)));
        assert!(Arc::ptr_eq(&dominators, &context.dominators(function)));

        function.remove_successor(body, body);
        assert!(!context.cycles(function).is_header(body));
        function.add_successor(entry, block(function, 2), Probability::ZERO);
        assert!(!context.dominators(function).dominates(body, block(function, 2)));
        Ok(())
    }
    run("riscv64", LOOP, [pass(work)]);
}

#[test]
fn a_copy_of_the_function_gets_analyses_of_its_own() {
    fn work(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let (body, mut copy) = (block(function, 1), function.clone());
        copy.remove_successor(body, body);
        assert!(context.cycles(function).is_header(body) && !context.cycles(&copy).is_header(body));
        Ok(())
    }
    run("riscv64", LOOP, [pass(work)]);
}

#[test]
fn asks_whether_accesses_alias() {
    fn work(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let accesses: Vec<_> = function.instrs().filter(|instr| instr.may_load_or_store()).collect();
        assert!(!context.may_alias(accesses[0], accesses[1]) && context.may_alias(accesses[0], accesses[2]));
        Ok(())
    }
    run("riscv64", LOOP, [pass(work)]);
}

#[test]
fn a_pass_sets_and_clears_properties() {
    let function =
        run("riscv64", LOOP, [pass(|_, _| Ok(())).sets(Properties::SELECTED).clears(Properties::IS_SSA)]);
    assert!(function.has(Properties::SELECTED) && !function.is_ssa());
}

#[test]
fn reserved_registers_follow_the_frame() {
    let mut function = run("x86_64", "RET 0", []);
    let frame_pointer = function.subtarget().find_reg("rbp").unwrap();
    assert!(!function.is_reserved(frame_pointer));
    function.new_stack_object(StackObjectKind::VariableSized, 0, 1);
    assert!(function.is_reserved(frame_pointer));
}

#[test]
fn builds_a_spill_by_names() {
    let mut function = run("riscv64", "liveins: $x10\nPseudoRET", []);
    let subtarget = function.subtarget();
    let (store, class) = (subtarget.find_opcode("SD").unwrap(), subtarget.find_class("gpr").unwrap());
    let argument = subtarget.find_reg("x10").unwrap();
    assert!(subtarget.class_contains(class, argument) && subtarget.find_opcode("SDX").is_none());

    let value = function.new_vreg(RegConstraint::Class(class), None);
    let slot = function.new_stack_object(StackObjectKind::SpillSlot, 8, 8);
    function.set_properties(Properties::NO_VREGS, false);
    let copy = function
        .insert(Place::Start(block(&function, 0)), NewInstr::new(opcodes::COPY).def(value).reg(argument));
    function.insert(
        Place::After(copy),
        NewInstr::new(store).reg(value).operand(Operand::FrameIndex(slot, 0)).operand(0),
    );
    assert_eq!(verify(&function), Ok(()));
    assert!(function.to_string().contains("%0:gpr = COPY $x10\n    SD %0, %stack.0, 0\n"), "{function}");
    assert_eq!(
        function.stack_objects().map(|(index, object)| (index, object.size)).collect::<Vec<_>>(),
        [(slot, 8)]
    );
}

#[test]
fn inverts_a_branch() {
    let mut function = run("riscv64", LOOP, []);
    let (body, exit) = (block(&function, 1), block(&function, 2));
    let Ok(Branch::Conditional { condition, taken, .. }) = function.block(body).analyze_branch() else {
        panic!()
    };
    let condition = function.reverse_condition(&condition).unwrap();
    function
        .set_branch(body, &Branch::Conditional { condition, taken: exit, otherwise: Some(taken) })
        .unwrap();
    assert!(function.to_string().contains("BEQ %1, $x0, %bb.2\n    PseudoBR %bb.1\n"), "{function}");
    assert!(function.set_branch(exit, &Branch::FallThrough).is_err());
}
