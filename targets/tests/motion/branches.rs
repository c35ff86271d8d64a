use rllc_mir::{BlockId, Branch, MachineFunction, NewInstr, Operand, Place, UnknownBranch};
use rstest::rstest;

use crate::read;

fn analyze(function: &MachineFunction) -> Result<Branch, UnknownBranch> {
    function.target().analyze_branch(function.entry().unwrap())
}

fn instrs(function: &MachineFunction) -> Vec<(&'static str, Vec<Operand>)> {
    function.instrs().map(|instr| (instr.name(), instr.operands().to_vec())).collect()
}

#[rstest]
#[case("aarch64", "Bcc 11, %bb.2, implicit $nzcv", "Bcc 10, %bb.1, implicit $nzcv; B %bb.2")]
#[case("aarch64", "TBZW killed $w0, 3, %bb.2; B %bb.1", "TBNZW killed $w0, 3, %bb.1; B %bb.2")]
#[case("aarch64", "CBWPri 0, $w0, 5, %bb.2", "CBWPri 1, $w0, 5, %bb.1; B %bb.2")]
#[case(
    "amdgcn",
    "S_CBRANCH_SCC1 %bb.2, implicit undef $scc",
    "S_CBRANCH_SCC0 %bb.1, implicit undef $scc; S_BRANCH %bb.2"
)]
#[case(
    "amdgcn",
    "$exec = S_MOV_B64_term 0; S_CBRANCH_EXECZ %bb.2, implicit $exec",
    "$exec = S_MOV_B64_term 0; S_CBRANCH_EXECNZ %bb.1, implicit $exec; S_BRANCH %bb.2"
)]
#[case("x86_64", "JCC_1 %bb.2, 12, implicit $eflags", "JCC_1 %bb.1, 13, implicit $eflags; JMP_1 %bb.2")]
#[case(
    "x86_64",
    "JCC_1 %bb.2, 5, implicit $eflags; JCC_1 %bb.2, 10, implicit $eflags",
    "JCC_1 %bb.2, 5, implicit $eflags; JCC_1 %bb.1, 11, implicit $eflags; JMP_1 %bb.2"
)]
#[case(
    "x86_64",
    "JCC_1 %bb.1, 10, implicit $eflags; JCC_1 %bb.2, 4, implicit $eflags",
    "JCC_1 %bb.1, 5, implicit $eflags; JCC_1 %bb.1, 10, implicit $eflags; JMP_1 %bb.2"
)]
#[case("riscv64", "BLTU $x10, $x11, %bb.2", "BGEU $x10, $x11, %bb.1; PseudoBR %bb.2")]
#[case("powerpc64le", "BCC 12, $cr0, %bb.2", "BCC 4, $cr0, %bb.1; B %bb.2")]
#[case("powerpc64le", "BCC 15, $cr0, %bb.2", "BCC 6, $cr0, %bb.1; B %bb.2")]
#[case(
    "powerpc64le",
    "BDNZ8 %bb.2, implicit-def $ctr8, implicit $ctr8",
    "BDZ8 %bb.1, implicit-def $ctr8, implicit $ctr8; B %bb.2"
)]
#[case(
    "hexagon",
    "J2_jumpt killed $p0, %bb.2, implicit-def dead $pc",
    "J2_jumpf $p0, %bb.1, implicit-def $pc; J2_jump %bb.2, implicit-def $pc"
)]
#[case(
    "hexagon",
    "J4_cmpeqi_t_jumpnv_t $r0, 1, %bb.2, implicit-def $pc",
    "J4_cmpeqi_f_jumpnv_t $r0, 1, %bb.1, implicit-def $pc; J2_jump %bb.2, implicit-def $pc"
)]
#[case("lanai", "BRCC %bb.2, 7, implicit $sr; BT %bb.1", "BRCC %bb.1, 6, implicit $sr; BT %bb.2")]
fn a_branch_is_rebuilt_reversed(#[case] target: &str, #[case] before: &str, #[case] after: &str) {
    let mut function = read(target, before);
    let Ok(Branch::Conditional { condition, taken: BlockId(2), .. }) = analyze(&function) else { panic!() };
    let hooks = function.target();
    let condition = hooks.reverse_condition(&condition).unwrap();
    let reversed = Branch::Conditional { condition, taken: BlockId(1), otherwise: Some(BlockId(2)) };
    hooks.remove_branch(&mut function, BlockId(0));
    hooks.insert_branch(&mut function, BlockId(0), &reversed, None);
    assert_eq!(instrs(&function), instrs(&read(target, after)));
    assert_eq!(analyze(&function), Ok(reversed));
}

#[rstest]
#[case("aarch64", "Bcc 14, %bb.2, implicit $nzcv")]
#[case("hexagon", "ENDLOOP0 %bb.2, implicit-def $pc, implicit-def $lc0, implicit $sa0, implicit $lc0")]
fn some_conditions_have_no_opposite(#[case] target: &str, #[case] branch: &str) {
    let function = read(target, branch);
    let Ok(Branch::Conditional { condition, .. }) = analyze(&function) else { panic!() };
    assert_eq!(function.target().reverse_condition(&condition), None);
}

#[rstest]
#[case("aarch64", "$x0 = COPY $x1", Ok(Branch::FallThrough))]
#[case("aarch64", "B %bb.2; B %bb.1", Ok(Branch::Jump(BlockId(2))))]
#[case("aarch64", "BR $x0", Err(UnknownBranch))]
#[case("aarch64", "CBZX $x0, %bb.1; CBZX $x1, %bb.2; B %bb.1", Err(UnknownBranch))]
#[case(
    "amdgcn",
    "SI_LOOP $vcc, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec",
    Err(UnknownBranch)
)]
#[case("x86_64", "JCC_1 %bb.2, 4, implicit undef $eflags", Err(UnknownBranch))]
#[case("x86_64", "JCC_1 %bb.1, 4, implicit $eflags; JCC_1 %bb.2, 12, implicit $eflags", Err(UnknownBranch))]
#[case("riscv64", "PseudoRET", Err(UnknownBranch))]
#[case("powerpc64le", "B &far", Err(UnknownBranch))]
#[case("hexagon", "EH_LABEL <mcsymbol a>; J2_jump %bb.1, implicit-def $pc", Err(UnknownBranch))]
#[case("lanai", "BT %bb.2", Ok(Branch::Jump(BlockId(2))))]
fn other_endings(
    #[case] target: &str,
    #[case] ending: &str,
    #[case] expected: Result<Branch, UnknownBranch>,
) {
    assert_eq!(analyze(&read(target, ending)), expected);
}

#[rstest]
#[case("aarch64", "CBZX $x3, %bb.2; B %bb.1", Some("x3"))]
#[case("aarch64", "TBZX $x3, 40, %bb.2", None)]
#[case("x86_64", "TEST64rr $rdi, $rdi, implicit-def $eflags; JCC_1 %bb.2, 5, implicit $eflags", Some("rdi"))]
#[case("x86_64", "TEST64rr $rdi, $rsi, implicit-def $eflags; JCC_1 %bb.2, 5, implicit $eflags", None)]
#[case("x86_64", "TEST64rr $rdi, $rdi, implicit-def $eflags; JCC_1 %bb.2, 8, implicit $eflags", None)]
fn null_checks(#[case] target: &str, #[case] ending: &str, #[case] expected: Option<&str>) {
    let function = read(target, ending);
    let tested = function.target().zero_tested_register(function.entry().unwrap());
    assert_eq!(tested.map(|reg| function.facts().reg_name(reg.phys().unwrap())), expected);
}

#[rstest]
fn an_instruction_without_its_operands_is_no_branch_and_no_address(
    #[values("aarch64", "amdgcn", "x86_64", "riscv64", "powerpc64le", "hexagon", "lanai")] target: &str,
) {
    let mut function = read(target, "");
    let hooks = function.target();
    for opcode in function.facts().opcodes() {
        let id = function.insert(Place::End(BlockId(0)), NewInstr::new(opcode));
        let instr = function.instr(id);
        assert!(matches!(analyze(&function), Ok(Branch::FallThrough) | Err(_)), "{instr:?}");
        assert_eq!(hooks.jump_table_of(instr), None);
        assert_eq!(hooks.fold_address(instr, rllc_mir::VReg(0), instr), None);
        function.erase(id);
    }
}
