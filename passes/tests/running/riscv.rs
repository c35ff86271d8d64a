//! RISC-V's opcodes, a row for each kind of rule.

use crate::check_rows;

#[test]
fn integers() {
    check_rows(
        "riscv64 +m,+zba,+zbb,+zbs,+zbc,+zicond",
        "
        x5=7fffffff     | $x6 = ADDIW $x5, 1 | ffffffff80000000
        x5=1            | $x0 = ADDI $x5, 1; $x6 = ADD $x0, $x5 | 1
        x5=5            | $x6 = SLTIU $x5, -1 | 1
        x5=80000000 x7=21 | $x6 = SRAW $x5, $x7 | ffffffffc0000000
                        | $x6 = LUI 524288 | ffffffff80000000
        x5=-1 x7=-1     | $x6 = MULHSU $x5, $x7 | ffffffffffffffff
        x5=7            | $x6 = DIVUW $x5, $x0 | ffffffffffffffff
        x5=-7           | $x6 = REM $x5, $x0 | fffffffffffffff9
        x5=-1 x7=1      | $x6 = SH2ADD_UW $x5, $x7 | 3fffffffd
        x5=100000000    | $x6 = CTZW $x5 | 20
        x5=100020       | $x6 = ORC_B $x5 | ff00ff
        x5=0            | $x6 = BINVI $x5, 63 | 8000000000000000
        x5=3 x7=3       | $x6 = CLMUL $x5, $x7 | 5
        x5=3 x7=1       | $x6 = CZERO_NEZ $x5, $x7 | 0
        x5=3 x6=1 x7=-1 | $x6 = PseudoCCADDI $x7, $x5, 2, $x6, $x5, 4 | 7
    ",
    );
    check_rows(
        "riscv32 +m",
        "
        x5=1 x7=21      | $x6 = SLL $x5, $x7 | 2
        x5=-1           | $x6 = MULHU $x5, $x5 | fffffffe
    ",
    );
}

#[test]
fn memory() {
    check_rows("riscv64 +a", "
        x5=@0180        | $x6 = LB $x5, 1 | ffffffffffffff80 @0180
        x5=@ffffffff x7=1 | $x6 = AMOMAX_W $x7, $x5 | ffffffffffffffff @01000000
        x5=@00000000 x7=1 | $x6 = SC_W $x7, $x5 | 0 @01000000
        x5=@11ff2233 x7=100 x8=ff00 | $x6, $x9 = PseudoMaskedAtomicLoadAdd32 $x5, $x7, $x8, 7; $x6 = COPY $x6 | 3322ff11 @11002233
        x5=@01000000 x7=1 x8=2 | $x6, $x9 = PseudoCmpXchg32 $x5, $x7, $x8, 7 | 1 ???????????????? @02000000
    ");
}

#[test]
fn floats() {
    check_rows(
        "riscv64 +d",
        "
        f1_f=7fc00001 f2_f=0 | $f0_f = FADD_S $f1_f, $f2_f, 7, implicit $frm | 7fc00000
        f1_f=7f800001 f2_f=1 | $f0_f = FMIN_S $f1_f, $f2_f | 1
        f1_f=bf800000   | $f0_f = FSGNJX_S $f1_f, $f1_f | 3f800000
        f1_f=80000001   | $x5 = FCLASS_S $f1_f | 4
        f1_f=ffc00000   | $x5 = FCVT_W_S $f1_f, 1 | 7fffffff
        f1_f=4f7fffff   | $x5 = FCVT_WU_S $f1_f, 1 | ffffffffffffff00
        f1_f=bfc00000   | $x5 = FCVT_L_S $f1_f, 2 | fffffffffffffffe
        x5=1000001      | $f0_f = FCVT_S_W $x5, 0 | 4b800000
        x5=1000001      | $f0_f = FCVT_S_W $x5, 3 | 4b800001
        x5=1000001      | $f0_f = FCVT_S_W $x5, 4 | 4b800001
        x5=1000003      | $f0_f = FCVT_S_W $x5, 1 | 4b800001
        x5=-16777217    | $f0_f = FCVT_S_W $x5, 2 | cb800001
        x5=1            | $f0_f = FMV_W_X $x5; $x5 = FMV_X_D $f0_d | ????????00000001
    ",
    );
}
