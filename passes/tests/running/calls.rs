//! Calls, frames, arguments and the built-in functions.

use rllc_passes::run::{Argument, Run};
use rstest::rstest;

use crate::{call, check_rows, read, summary};

const CALLS: &str = "csr_aarch64_aapcs, implicit-def $lr, implicit $sp";

#[test]
fn each_recursive_call_has_its_own_registers_and_objects() {
    let body = format!(
        "bb.0:
        %0:gpr64common = COPY $x0
        STRXui %0, %stack.0, 0
        CBZX %0, %bb.2
        bb.1:
        $x0 = SUBXri %0, 1, 0
        BL @f, {CALLS}, implicit $x0, implicit-def $x0
        %1:gpr64 = LDRXui %stack.0, 0
        $x0 = MADDXrrr %0, %1, $x0
        bb.2:
        RET_ReallyLR implicit $x0"
    );
    let functions = read("aarch64", "", &[("f\nstack: [{ id: 0, size: 8 }]", &body)]);
    assert_eq!(summary(&call(&functions, &[4])), "30");
}

#[test]
fn a_function_without_a_prologue_gets_its_callee_saved_registers_restored() {
    let f = format!("$x19 = COPY $x0\nBL @g, {CALLS}\n$x0 = COPY $x19\nRET_ReallyLR implicit $x0");
    assert_eq!(
        summary(&call(&read("aarch64", "", &[("f", &f), ("g", "$x19 = COPY $xzr\nRET_ReallyLR")]), &[4])),
        "4"
    );
}

#[test]
fn an_indirect_tail_call_takes_no_depth() {
    let body = "bb.0:
        $x0 = SUBXri $x0, 1, 0
        CBZX $x0, %bb.2
        bb.1:
        $x1 = LOADgot target-flags(aarch64-got) @f
        TCRETURNri $x1, 0, csr_aarch64_aapcs, implicit $sp, implicit $x0
        bb.2:
        RET_ReallyLR implicit $x0";
    assert_eq!(summary(&call(&read("aarch64", "", &[("f", body)]), &[20_000])), "0");
}

#[rstest]
#[case(
    "aarch64",
    "ADJCALLSTACKDOWN 8, 0, implicit-def $sp, implicit $sp",
    "$sp",
    "$x0",
    "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp",
    "ADJCALLSTACKUP 8, 0, implicit-def $sp, implicit $sp",
    "RET_ReallyLR"
)]
#[case(
    "riscv64",
    "ADJCALLSTACKDOWN 8, 0, implicit-def $x2, implicit $x2",
    "$x2",
    "$x10",
    "PseudoCALL @g, csr_ilp32_lp64, implicit-def $x1",
    "ADJCALLSTACKUP 8, 0, implicit-def $x2, implicit $x2",
    "PseudoRET"
)]
#[case(
    "x86_64",
    "ADJCALLSTACKDOWN64 8, 0, 0, implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp",
    "$rsp",
    "$rax",
    "CALL64pcrel32 @g, csr_64, implicit $rsp, implicit $ssp",
    "ADJCALLSTACKUP64 8, 0, implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp",
    "RET 0,"
)]
fn an_argument_on_the_stack_is_a_fixed_object(
    #[case] target: &str,
    #[case] down: &str,
    #[case] sp: &str,
    #[case] result: &str,
    #[case] calls: &str,
    #[case] up: &str,
    #[case] exit: &str,
) {
    let f = format!(
        "{down}\n%0:_(p0) = COPY {sp}\n%1:_(s64) = G_CONSTANT i64 9\nG_STORE %1, %0 :: (store (s64))
        {calls}, implicit-def {result}\n{up}\n{exit} implicit {result}"
    );
    let g = format!(
        "%0:_(p0) = G_FRAME_INDEX %fixed-stack.0\n%1:_(s64) = G_LOAD %0 :: (load (s64))\n{result} = COPY %1\n{exit} implicit {result}"
    );
    assert_eq!(
        summary(&call(&read(target, "", &[("f", &f), ("g\nfixedStack: [{ id: 0, size: 8 }]", &g)]), &[])),
        "9"
    );
}

#[rstest]
#[case(0, "10")]
#[case(1, "20")]
fn a_jump_table_reaches_the_phis_of_its_blocks(
    #[case] index: i128,
    #[case] expected: &str,
    #[values("label-difference32", "block-address", "custom32")] kind: &str,
) {
    let body = "bb.0:
        successors: %bb.1, %bb.2
        %0:_(s64) = COPY $x10
        %1:_(p0) = G_JUMP_TABLE %jump-table.0
        %2:_(s64) = G_CONSTANT i64 10
        G_BRJT %1, %jump-table.0, %0
        bb.1:
        %3:_(s64) = G_CONSTANT i64 20
        bb.2:
        %4:_(s64) = G_PHI %2, %bb.0, %3, %bb.1
        $x10 = COPY %4
        PseudoRET implicit $x10";
    let header =
        format!("f\njumpTable: {{ kind: {kind}, entries: [{{ id: 0, blocks: ['%bb.2', '%bb.1'] }}] }}");
    assert_eq!(summary(&call(&read("riscv64", "", &[(&header, body)]), &[index])), expected);
}

#[test]
fn subregisters_of_a_virtual_tuple_do_not_overlap() {
    let body = "%0:fpr64 = COPY $x0
        %1:fpr64 = COPY $x1
        %2:dd = REG_SEQUENCE %0, %subreg.dsub0, %1, %subreg.dsub1
        %3:dd = INSERT_SUBREG %2, %0, %subreg.dsub0
        $x0 = COPY %3.dsub1
        RET_ReallyLR implicit $x0";
    assert_eq!(summary(&call(&read("aarch64", "", &[("f", body)]), &[1, 2])), "2");
}

/// llc selects `ctpop` so.
#[test]
fn a_scalar_in_an_undefined_vector_has_zeros_above_it() {
    let body = "%0:fpr64 = COPY $x0
        %1:fpr8 = ADDVv8i8v %0
        %2:fpr128 = IMPLICIT_DEF
        %3:fpr128 = INSERT_SUBREG %2, %1, %subreg.bsub
        $w0 = COPY %3.ssub
        RET_ReallyLR implicit $w0";
    assert_eq!(summary(&call(&read("aarch64", "", &[("f", body)]), &[0x0102])), "3");
}

#[test]
fn aarch64_finds_its_save_areas_from_the_ir() {
    let header = "f\nstack: [{ id: 0, size: 48, alignment: 8 }, { id: 1, size: 112, alignment: 16 }, { id: 2, size: 32, alignment: 8 }]";
    let body = "%area:_(p0) = G_FRAME_INDEX %stack.0
        %first:_(s64) = COPY $x2
        G_STORE %first, %area :: (store (s64))
        %list:_(p0) = G_FRAME_INDEX %stack.2
        G_VASTART %list :: (store (s256))
        $x1 = LDRXui %stack.2, 1
        $x2 = LDRSWui %stack.2, 6
        $x0 = LDRXroX $x1, $x2, 0, 0
        $x2 = LDRSWui %stack.2, 7
        $x0 = SUBXrr $x0, $x2
        RET_ReallyLR implicit $x0";
    let functions =
        read("aarch64", "define i64 @f(i32 %a, double %b, ptr %c, ...) { ret i64 0 }", &[(header, body)]);
    assert_eq!(summary(&call(&functions, &[1, 2, 3, 1000])), "1112");
}

#[test]
fn riscv_has_its_saved_arguments_just_below_the_others() {
    let header = "f\nfixedStack: [{ id: 0, offset: -8, size: 8 }]\nstack: [{ id: 0, size: 8, alignment: 8 }]";
    let body = "SD $x17, %fixed-stack.0, 0
        %list:_(p0) = G_FRAME_INDEX %stack.0
        G_VASTART %list :: (store (s64))
        %a:_(s32) = G_VAARG %list, 4
        %b:_(s32) = G_VAARG %list, 4
        %difference:_(s32) = G_SUB %b, %a
        %wide:_(s64) = G_SEXT %difference
        $x10 = COPY %wide
        PseudoRET implicit $x10";
    let functions = read(
        "riscv64",
        "define i64 @f(i64, i64, i64, i64, i64, i64, i64, ...) { ret i64 0 }",
        &[(header, body)],
    );
    assert_eq!(summary(&call(&functions, &[0, 0, 0, 0, 0, 0, 0, 3, 10])), "7");
}

#[rstest]
#[case("i8 signext %a", "$x0 = COPY $x0", "18446744073709551614")]
#[case("i8 zeroext %a", "$x0 = COPY $x0", "254")]
#[case("i8 %a", "$x0 = UBFMXri $x0, 0, 7", "254")]
#[case(
    "i8 %a",
    "$x0 = COPY $x0",
    "RET_ReallyLR: undefined bits decide the result; they come from a register that nothing has set"
)]
#[case("i128 %a", "$x0 = COPY $x1", "18446744073709551615")]
#[case("float %a", "$w0 = COPY $s0", "3221225472")]
fn an_argument_has_its_parameters_type(#[case] parameter: &str, #[case] line: &str, #[case] expected: &str) {
    let ir = format!("define i64 @f({parameter}) {{ ret i64 0 }}");
    assert_eq!(
        summary(&call(&read("aarch64", &ir, &[("f", &format!("{line}\nRET_ReallyLR implicit $x0"))]), &[-2])),
        expected
    );
}

#[rstest]
#[case("i8 %a", &[], "`f` takes 1 argument, not 0")]
#[case("i8 %a", &[Argument::Integer(256)], "argument 1 does not fit in 8 bits")]
#[case("i8 %a", &[Argument::Float(1.5)], "argument 1 must be an integer")]
#[case("<2 x i32> %a", &[Argument::Integer(1)], "argument 1 of `f` is not passed as a plain scalar, so set its register")]
fn an_argument_that_does_not_fit_is_refused(
    #[case] parameter: &str,
    #[case] arguments: &[Argument],
    #[case] expected: &str,
) {
    let functions =
        read("aarch64", &format!("define void @f({parameter}) {{ ret void }}"), &[("f", "RET_ReallyLR")]);
    assert_eq!(
        Run::new(&functions, "f").arguments(arguments.to_vec()).execute().unwrap_err().to_string(),
        expected
    );
}

#[test]
fn built_in_functions() {
    let rows = "
        x0=@000000 x1=@0102 x2=2  | memcpy; $w0 = LDRBBui $x0, 1 | 2 @010200 @0102
        x1=@010203 x2=2           | $x0 = ADDXri $x1, 1, 0; memmove | @010102
        x0=@000000 x1=107 x2=2    | memset | @070700
        x0=@0101 x1=@0102 x2=2    | memcmp; $w0 = UBFMWri $w0, 31, 31 | 1 @0101 @0102
        x0=@0101 x1=@0102 x2=1    | bcmp; $w0 = COPY $w0 | 0 @0101 @0102
        x0=@616200                | strlen; $x0 = COPY $x0 | 2 @616200
        d0=4010000000000000       | sqrt; $d0 = COPY $d0 | 4000000000000000
        x0=0 x1=6 x2=3 x3=0       | __udivti3; $x0_x1 = COPY $x0_x1 | 20000000000000000
        x0=-7 x1=2                | __moddi3; $x0 = COPY $x0 | ffffffffffffffff
        x0=1 x1=0 x2=41           | __ashlti3; $x1 = COPY $x1 | 2
        x0=ff                     | __popcountdi2; $w0 = COPY $w0 | 8
        x0=3 x1=@05000000         | __aarch64_ldadd4_acq_rel; $w0 = COPY $w0 | 5 @08000000
        x0=1 x1=@05               | __aarch64_ldclr1_relax; $w0 = COPY $w0 | 5 @04
        x0=5 x1=9 x2=@0500        | __aarch64_cas2_acq; $w0 = COPY $w0 | 5 @0900
    ";
    let with_call = |word: &str| match word.trim_end_matches(';') {
        name if name.starts_with(['m', 'b', 's', '_']) => {
            format!(
                "BL &{name}, {CALLS}, implicit-def $x0, implicit-def $x1, implicit-def $d0{}",
                &word[name.len()..]
            )
        }
        _ => word.to_owned(),
    };
    check_rows("aarch64", &rows.split(' ').map(with_call).collect::<Vec<_>>().join(" "));
}
