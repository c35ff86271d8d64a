//! Generic opcodes.

use rstest::rstest;

use crate::{call, read, results, summary};

/// Checks rows of `types = instruction => results`, in which an operand `s8:-1` is a constant, `2x8:0x0201` a
/// vector, and `s8:undef` undefined.
fn check(target: &str, rows: &str) {
    let ty = |short: &str| {
        short.split_once('x').map_or(short.to_owned(), |(count, bits)| format!("<{count} x s{bits}>"))
    };
    let mut wrong = Vec::new();
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let (instr, expected) = row.split_once(" => ").unwrap();
        let (types, instr) = instr.split_once(" = ").unwrap();
        let (mut lines, mut words) = (String::new(), Vec::new());
        for (number, word) in instr.split(' ').enumerate() {
            let Some((short, value)) = word.trim_end_matches(',').split_once(':') else {
                words.push(word.to_owned());
                continue;
            };
            let bits: u32 = short
                .trim_start_matches('s')
                .split('x')
                .map(|factor| factor.parse::<u32>().unwrap())
                .product();
            let value = value
                .strip_prefix("0x")
                .map_or(value.to_owned(), |digits| u128::from_str_radix(digits, 16).unwrap().to_string());
            lines += &match value.as_str() {
                "undef" => format!("%a{number}:_({}) = G_IMPLICIT_DEF; ", ty(short)),
                "poison" => format!(
                    "%c{number}:_({short}) = G_CONSTANT i{bits} -1; %a{number}:_({short}) = G_SHL %c{number}, %c{number}; "
                ),
                _ => format!(
                    "%c{number}:_(s{bits}) = G_CONSTANT i{bits} {value}; %a{number}:_({}) = G_BITCAST %c{number}; ",
                    ty(short)
                ),
            };
            words.push(format!("%a{number}{}", if word.ends_with(',') { "," } else { "" }));
        }
        let defs: Vec<String> = types
            .split(", ")
            .enumerate()
            .map(|(number, short)| format!("%d{number}:_({})", ty(short)))
            .collect();
        let found = results(target, "f", "", &format!("{lines}{} = {}", defs.join(", "), words.join(" ")));
        if found != expected {
            wrong.push(format!("{row}, not {found}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn integers() {
    check(
        "aarch64",
        "
        s8 = G_ADD s8:127, s8:1 => 80
        2x8 = G_SUB 2x8:0x0100, 2x8:0x0101 => ff
        s128 = G_MUL s128:0xffffffffffffffff, s128:0x10 => ffffffffffffffff0
        s128 = G_SMULH s128:-2, s128:3 => ffffffffffffffffffffffffffffffff
        s8 = G_SDIV s8:-7, s8:2 => fd
        s8, s8 = G_SDIVREM s8:-7, s8:2 => fd ff
        s8 = G_UREM s8:-7, s8:2 => 1
        s8 = G_ABDS s8:-7, s8:2 => 9
        s8 = G_SAVGCEIL s8:-7, s8:2 => fe
        s8 = G_SSUBSAT s8:-128, s8:1 => 80
        s8 = G_ABS s8:-128 => 80
        s16 = G_BSWAP s16:0x1234 => 3412
        s8 = G_CTLZ s32:1 => 1f
        s8 = G_ASHR s8:-128, s64:7 => ff
        s64 = G_SHL s64:1, s8:63 => 8000000000000000
        s8 = G_SSHLSAT s8:64, s8:1 => 7f
        s8 = G_USHLSAT s8:64, s8:2 => ff
        s24 = G_ROTL s24:0x800000, s8:25 => 1
        s8 = G_FSHL s8:0x12, s8:0x34, s8:12 => 23
        s8 = G_FSHR s8:0x12, s8:0x34, s8:8 => 34
        s8 = G_SBFX s8:0x38, s8:3, s8:3 => ff
        s8, s1 = G_SMULO s8:16, s8:8 => 80 1
        s8, s32 = G_UADDE s8:255, s8:0, s32:1 => 0 1
        s8, s1 = G_SSUBE s8:-128, s8:0, s1:1 => 7f 1
        s8 = G_SMULFIX s8:-24, s8:32, 4 => d0
        s8 = G_SCMP s32:-1, s32:1 => ff
        2x8 = G_ICMP intpred(slt), 2x8:0xff01, 2x8:0 => ff00
        2x8 = G_SELECT 2x1:1, 2x8:0x1122, 2x8:0x3344 => 3322
        2x8 = G_SELECT s1:0, 2x8:0x1122, 2x8:0x3344 => 3344
        s16 = G_SEXT_INREG s16:0x80, 8 => ff80
        s8 = G_TRUNC_SSAT_U s16:-1 => 0
    ",
    );
    check("riscv64", "2x8 = G_ICMP intpred(slt), 2x8:0xff01, 2x8:0 => 100");
    check("hexagon", "s8 = G_ICMP intpred(eq), s8:1, s8:1 => ??");
}

#[test]
fn integers_of_more_than_128_bits() {
    check(
        "aarch64",
        "
        s136 = G_ADD s136:0xffffffffffffffffffffffffffffffff, s136:1 => 100000000000000000000000000000000
        s136 = G_SUB s136:0, s136:1 => ffffffffffffffffffffffffffffffffff
        s168 = G_SHL s168:3, s168:130 => c00000000000000000000000000000000
        s136 = G_ASHR s136:-256, s32:7 => fffffffffffffffffffffffffffffffffe
        s1 = G_ICMP intpred(slt), s256:-1, s256:0 => 1
        s1 = G_ICMP intpred(ult), s256:-1, s256:0 => 0
        s136 = G_SEXT s8:-2 => fffffffffffffffffffffffffffffffffe
        s136 = G_MUL s136:1, s136:1 => G_MUL: G_MUL has no semantics for values of this width
    ",
    );
}

#[test]
fn parts_and_vectors() {
    check(
        "aarch64",
        "
        s16 = G_MERGE_VALUES s8:1, s8:2 => 201
        s8, s8 = G_UNMERGE_VALUES s16:0x201 => 1 2
        2x8 = G_BUILD_VECTOR_TRUNC s16:0x101, s16:0x202 => 201
        s16 = G_INSERT s16:0, s4:15, 4 => f0
        s4 = G_EXTRACT s16:0x1234, 8 => 2
        2x8 = G_EXTRACT_SUBVECTOR 4x8:0x04030201, 2 => 403
        4x8 = G_INSERT_SUBVECTOR 4x8:0, 2x8:0x201, 2 => 2010000
        s8 = G_EXTRACT_VECTOR_ELT 2x8:0x201, s64:1 => 2
        2x8 = G_INSERT_VECTOR_ELT 2x8:0x201, s8:9, s64:1 => 901
        3x8 = G_SHUFFLE_VECTOR 2x8:0x201, 2x8:0x403, shufflemask(3, undef, 0) => 1??04
        2x8 = G_SPLAT_VECTOR s32:0x107 => 707
        s8 = G_VECREDUCE_SMIN 4x8:0x01ff0302 => ff
    ",
    );
    check("aarch64_be", "s8 = G_EXTRACT_VECTOR_ELT 2x8:0x201, s64:1 => 1");
}

#[test]
fn floats() {
    check(
        "aarch64",
        "
        s32 = G_FCONSTANT float 1.5 => 3fc00000
        s128 = G_FCONSTANT fp128 0xL00000000000000013FFF000000000000 => 3fff0000000000000000000000000001
        s16 = G_FADD s16:0x3c00, s16:0x3c00 => 4000
        s32 = G_FREM s32:0x40a00000, s32:0x40400000 => 40000000
        s32 = G_FMINNUM s32:0x7fc00000, s32:0x40400000 => 40400000
        s32 = G_FMINIMUM s32:0x7fc00000, s32:0x40400000 => 7fc00000
        s32 = G_FMA s32:0x3f800001, s32:0x3f800001, s32:0xbf800002 => 28800000
        s32 = G_FMAD s32:0x3f800001, s32:0x3f800001, s32:0xbf800002 => 0
        s32 = G_INTRINSIC_ROUND s32:0x40200000 => 40400000
        s32 = G_FCOPYSIGN s32:0x40200000, s64:-1 => c0200000
        s1 = G_FCMP floatpred(ueq), s32:0x7fc00000, s32:0 => 1
        s1 = G_IS_FPCLASS s32:0x80000000, 32 => 1
        s128 = G_FPEXT s32:0x3f800000 => 3fff0000000000000000000000000000
        s32 = G_UITOFP s8:-1 => 437f0000
        s8 = G_FPTOSI s32:0xc3008000 => 80
        s8 = G_FPTOUI s32:0xbf000000 => 0
        s8 = G_FPTOSI_SAT s32:0x43480000 => 7f
        s32 = G_LROUND s32:0xc0200000 => fffffffd
        s32 = G_VECREDUCE_SEQ_FADD s32:0x3f800000, 2x32:0x400000003f800000 => 40800000
        s32 = G_FPEXT s16:0x3c00 => 3f800000
        s32 = G_FSIN s32:0 => G_FSIN: G_FSIN has no semantics
    ",
    );
}

#[test]
fn a_bfloat_is_not_taken_for_a_half() {
    let lines = "%0:_(bf16) = COPY $h0; %1:_(f32) = G_FPEXT %0";
    assert_eq!(
        results("aarch64", "f", "h0=3c00", lines),
        "G_FPEXT: G_FPEXT has no semantics for this floating-point format"
    );
}

#[test]
fn a_broken_promise_gives_poison() {
    check(
        "aarch64",
        "
        s8 = nsw G_ADD s8:127, s8:1 => poison
        s8 = nuw G_ADD s8:127, s8:1 => 80
        s8 = nuw G_SUB s8:0, s8:1 => poison
        s8 = nsw G_MUL s8:64, s8:2 => poison
        s8 = nuw G_SHL s8:128, s8:1 => poison
        s8 = exact G_LSHR s8:1, s8:1 => poison
        s8 = exact G_UDIV s8:3, s8:2 => poison
        s8 = disjoint G_OR s8:3, s8:2 => poison
        s16 = nneg G_ZEXT s8:-1 => poison
        s8 = nsw G_TRUNC s16:128 => poison
        s1 = samesign G_ICMP intpred(ult), s8:-1, s8:1 => poison
        s8 = G_LSHR s8:1, s64:256 => poison
        s8 = G_CTTZ_ZERO_UNDEF s8:0 => poison
        s8 = G_FPTOSI s32:0x43000000 => poison
        s128 = G_FPTOSI s32:0x7f000000 => poison
        s32 = nnan G_FADD s32:0x7f800000, s32:0xff800000 => poison
        s8 = G_EXTRACT_VECTOR_ELT 2x8:0, s64:2 => poison
        2x8 = nuw G_ADD 2x8:0xff01, 2x8:0x0101 => ??02
    ",
    );
}

#[test]
fn undefined_bits_stay_where_they_are_and_poison_spreads() {
    check(
        "aarch64",
        "
        s16 = G_ANYEXT s8:1 => ??01
        s8 = G_AND s8:undef, s8:0x0f => ?
        s8 = G_AND s8:poison, s8:1 => poison
        s8 = G_AND s8:poison, s8:0 => 0
        s8 = G_OR s8:-1, s8:poison => ff
        s16 = G_ZEXT s8:undef => ??
        s16 = G_ZEXT s8:poison => poison
        s8 = G_SELECT s1:1, s8:5, s8:poison => 5
        s8 = G_SELECT s1:undef, s8:0x15, s8:0x25 => ?5
        s8 = G_FREEZE s8:poison => 0
        s8 = G_SDIV s8:poison, s8:2 => poison
        s8 = G_UDIV s8:1, s8:0 => G_UDIV: a division by zero
        s8 = G_SREM s8:-128, s8:-1 => G_SREM: a division that overflows
        s8 = G_UDIV s8:1, s8:undef => G_UDIV: undefined bits decide what an instruction does
    ",
    );
}

#[rstest]
#[case("%v:_(s16) = G_LOAD %p :: (load (s8))", "??80 @8001")]
#[case("%v:_(s32) = G_SEXTLOAD %p :: (load (s8))", "ffffff80 @8001")]
#[case("%v:_(<2 x s16>) = G_ZEXTLOAD %p :: (load (<2 x s8>))", "10080 @8001")]
#[case("G_STORE %two, %p :: (store (s8))", "@0201")]
#[case("%v:_(s32) = G_ATOMICRMW_MAX %p, %two :: (load store (s8))", "80 @0201")]
#[case(
    "%v:_(s32), %ok:_(s1) = G_ATOMIC_CMPXCHG_WITH_SUCCESS %p, %two, %two :: (load store (s8))",
    "80 0 @8001"
)]
#[case("%b:_(s8) = G_TRUNC %two; G_MEMSET %p, %b, %two, 0", "@0202")]
fn memory(#[case] line: &str, #[case] expected: &str) {
    let lines = format!("%p:_(p0) = COPY $x0; %two:_(s32) = G_CONSTANT i32 2; {line}");
    assert_eq!(results("aarch64", "f", "x0=@8001", &lines), expected);
}

#[rstest]
#[case("aarch64", "$w0", "$w0", "RET_ReallyLR implicit $w0")]
#[case("riscv32", "$x10", "$x10", "PseudoRET implicit $x10")]
#[case("x86_64", "$edi", "$eax", "RET 0, implicit $eax")]
#[case("powerpc", "$r3", "$r3", "BLR implicit $lr, implicit $rm, implicit $r3")]
#[case("amdgcn", "$vgpr0", "$vgpr0", "SI_RETURN implicit $vgpr0")]
#[case("hexagon", "$r0", "$r0", "PS_jmpret $r31, implicit-def $pc, implicit $r0")]
#[case("lanai", "$r6", "$rv", "RET implicit $rca, implicit $rv")]
fn every_target_runs_a_loop(
    #[case] target: &str,
    #[case] input: &str,
    #[case] output: &str,
    #[case] exit: &str,
) {
    // The two PHIs of the Fibonacci numbers read each other.
    let body = format!(
        "bb.0:
        %n:_(s32) = COPY {input}
        %one:_(s32) = G_CONSTANT i32 1
        bb.1:
        %i:_(s32) = G_PHI %n, %bb.0, %left, %bb.1
        %b:_(s32) = G_PHI %one, %bb.0, %sum, %bb.1
        %a:_(s32) = G_PHI %one, %bb.0, %b, %bb.1
        %sum:_(s32) = G_ADD %a, %b
        %left:_(s32) = G_SUB %i, %one
        %more:_(s1) = G_ICMP intpred(ugt), %i, %one
        G_BRCOND %more, %bb.1
        bb.2:
        {output} = COPY %a
        {exit}"
    );
    assert_eq!(summary(&call(&read(target, "", &[("f", &body)]), &[10])), "55");
}
