use rllc_mir::{CseMap, InstrId, MachineFunction, ReplaceError, VReg};
use rstest::rstest;

use crate::read;

fn function(body: &str) -> MachineFunction {
    read(
        "aarch64",
        "",
        "",
        &format!("bb.0:\nliveins: $w0, $w1\n%0:gpr32 = COPY $w0\n%1:gpr32 = COPY $w1\n{body}"),
    )
}

/// The virtual registers that the definition of `%reg` reads.
fn inputs(function: &MachineFunction, reg: u32) -> Vec<u32> {
    function.def_of(VReg(reg)).unwrap().uses().filter_map(|used| used.reg.virt()).map(|reg| reg.0).collect()
}

#[test]
fn a_replacement_that_is_a_user_keeps_its_operand() {
    let mut function = function(
        "%2:gpr32 = EORWrr %0, %1
        %3:gpr32 = ANDWrr %2, %2
        %4:gpr32 = ANDWrr %2, %2
        %5:gpr32 = ADDWrr %4, %2",
    );
    let mut map = CseMap::new(&function);
    let done = map.replace_all_uses(&mut function, VReg(2), VReg(3)).unwrap();
    assert_eq!([3, 4, 5].map(|reg| inputs(&function, reg)), [[2, 2], [3, 3], [4, 3]]);
    assert_eq!(
        (done.changed, done.kept, done.merged),
        (vec![InstrId(4), InstrId(5)], vec![InstrId(3)], vec![])
    );
    assert_eq!(map, CseMap::new(&function));
}

#[test]
fn what_the_replacement_is_computed_from_keeps_its_operand() {
    let mut function =
        function("%2:gpr32 = EORWrr %0, %1\n%3:gpr32 = ANDWrr %2, %1\n%4:gpr32 = ADDWrr %3, %0");
    function.replace_all_uses(VReg(0), VReg(3)).unwrap();
    assert_eq!([2, 4].map(|reg| inputs(&function, reg)), [[0, 1], [3, 3]]);
}

#[test]
fn users_that_become_equal_merge_in_turn() {
    let mut function = function(
        "%2:gpr32 = nsw ADDWrr %1, %1
        %3:gpr32 = ADDWrr %0, %0
        %4:gpr32 = EORWrr killed %2, %0
        %5:gpr32 = EORWrr %3, %0
        %6:gpr32 = SUBWrr %5, %4",
    );
    let mut map = CseMap::new(&function);
    let done = map.replace_all_uses(&mut function, VReg(1), VReg(0)).unwrap();
    assert_eq!(done.merged, [(InstrId(3), InstrId(2)), (InstrId(5), InstrId(4))]);
    assert_eq!(inputs(&function, 6), [4, 4]);
    assert!(
        function.instrs().all(|instr| instr.flags().is_empty() && instr.uses().all(|used| !used.is_kill()))
    );
}

#[test]
fn classes_narrow_and_sub_registers_and_debug_uses_follow() {
    let mut function = function(
        "dead %2:gpr64 = MOVi64imm 1
        %3:gpr64sp = IMPLICIT_DEF
        DBG_VALUE %3, $noreg
        %4:gpr32 = COPY killed %3.sub_32",
    );
    function.replace_all_uses(VReg(3), VReg(2)).unwrap();
    assert_eq!(function.facts().class_name(function.class_of(VReg(2)).unwrap()), "gpr64common");
    let uses = function.all_uses_of(VReg(2)).map(|used| used.operand);
    let uses: Vec<_> = uses.map(|used| (used.is_debug(), used.sub_reg.is_part(), used.is_kill())).collect();
    assert_eq!(uses, [(true, false, false), (false, true, false)]);
    assert!(function.defs_of(VReg(2)).all(|def| !def.operand.is_dead()));
}

#[rstest]
#[case("%2:fpr32 = IMPLICIT_DEF\n%3:gpr32 = IMPLICIT_DEF", ReplaceError::Classes)]
#[case("%2:_(s64) = G_IMPLICIT_DEF\n%3:_(s32) = G_IMPLICIT_DEF", ReplaceError::Types)]
#[case("%2:fpr(s32) = G_IMPLICIT_DEF\n%3:gpr(s32) = G_IMPLICIT_DEF", ReplaceError::Banks)]
#[case("%2:gpr32 = IMPLICIT_DEF\n%2 = IMPLICIT_DEF\n%3:gpr32 = IMPLICIT_DEF", ReplaceError::NotSsa)]
fn refusals_change_nothing(#[case] definitions: &str, #[case] reason: ReplaceError) {
    let mut function = function(&format!("{definitions}\n$w0 = COPY %3"));
    assert_eq!(function.replace_all_uses(VReg(3), VReg(2)), Err(reason));
    assert_eq!(function.uses_of(VReg(3)).count(), 1);
}

#[rstest]
#[case("dead ", Some(InstrId(2)))]
#[case("", None)]
fn flags_that_are_read_must_be_computed_in_place(#[case] dead: &str, #[case] expected: Option<InstrId>) {
    let function = function(&format!(
        "%2:gpr32 = SUBSWrr %0, %1, implicit-def dead $nzcv\n%3:gpr32 = SUBSWrr %0, %1, implicit-def {dead}$nzcv"
    ));
    assert_eq!(CseMap::new(&function).dominating_equal(function.instr(InstrId(3))), expected);
}

#[test]
fn a_user_whose_flags_are_read_gains_no_equal() {
    let mut function = function(
        "%2:gpr32 = SUBSWrr %1, %1, implicit-def dead $nzcv
        %3:gpr32 = SUBSWrr %0, %1, implicit-def $nzcv
        %4:gpr32 = CSELWr %2, %3, 3, implicit $nzcv",
    );
    let mut map = CseMap::new(&function);
    let done = map.replace_all_uses(&mut function, VReg(0), VReg(1)).unwrap();
    assert_eq!((done.changed, done.merged), (vec![InstrId(3)], vec![]));
    assert_eq!(map.dominating_equal(function.instr(InstrId(3))), None);
}

#[test]
fn a_value_from_below_an_asm_goto_does_not_reach_its_target() {
    let body = "bb.0:\nsuccessors: %bb.1, %bb.2\n%0:gpr64 = MOVi64imm 1\nINLINEASM_BR &\"\", 1, 13, %bb.2\n\
                %1:gpr64 = MOVi64imm 1\nB %bb.1\nbb.1:\nRET_ReallyLR implicit %0\n\
                bb.2 (inlineasm-br-indirect-target):\n%2:gpr64 = PHI %0, %bb.0\nRET_ReallyLR implicit %0";
    let mut function = read("aarch64", "", "", body);
    let done = function.replace_all_uses(VReg(0), VReg(1)).unwrap();
    let blocks = |ids: &[_]| ids.iter().map(|&id| function.instr(id).block_id().0).collect::<Vec<_>>();
    assert_eq!((blocks(&done.changed), blocks(&done.kept)), (vec![1], vec![2, 2]));
}
