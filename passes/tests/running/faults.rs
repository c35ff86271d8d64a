//! What is undefined, what cannot go on, and the limits.

use rllc_passes::run::{Limits, Run, StopKind};
use rstest::rstest;

use crate::{call, read, summary};

const IR: &str = "
    @word = global i32 7
    @fixed = constant i32 7
    @outside = external global i32
    define void @f() { ret void }
    define void @g() { ret void }
    declare void @puts()
    declare void @memcpy()";
const CALL: &str = "BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
const RETURN: &str = "RET_ReallyLR implicit $x0";
const SLOT: &str = "\nstack: [{ id: 0, size: 8, alignment: 8 }]";
const LAID_OUT: &str = "\nframeInfo: { isCalleeSavedInfoValid: true }";

/// Runs `f`, which may call `g`. Each has the keys of its header, and lines.
fn stop_of(f: (&str, &str), g: (&str, &str)) -> (StopKind, String) {
    let body = |lines: &str| {
        let address = |name| {
            format!("$x1 = MOVaddr target-flags(aarch64-page) @{name}, target-flags(aarch64-pageoff) @{name}")
        };
        let lines = ["word", "fixed", "outside"]
            .iter()
            .fold(lines.to_owned(), |lines, name| lines.replace(&name.to_uppercase(), &address(name)));
        lines.replace("CALL_G", CALL).replace("; ", "\n") + "\n" + RETURN
    };
    let functions =
        read("aarch64", IR, &[(&format!("f{}", f.0), &body(f.1)), (&format!("g{}", g.0), &body(g.1))]);
    let outcome = call(&functions, &[5]);
    // An address depends on the layout, which is nobody's business.
    let words: Vec<String> = summary(&outcome)
        .split(' ')
        .map(|word| if word.starts_with("0x") { "A" } else { word }.to_owned())
        .collect();
    (outcome.stop.expect("the run stops").kind, words.join(" "))
}

#[rstest]
#[case("$x0 = IMPLICIT_DEF", "RET_ReallyLR: undefined bits decide the result")]
#[case(
    "$x0 = COPY $x19",
    "RET_ReallyLR: undefined bits decide the result; they come from a register that nothing has set"
)]
#[case("$x0 = ADDXri undef $x0, 1, 0", "RET_ReallyLR: undefined bits decide the result")]
#[case(
    "LIFETIME_START %stack.0; STRXui $x0, %stack.0, 0; LIFETIME_START %stack.0; $x0 = LDRXui %stack.0, 0",
    "RET_ReallyLR: undefined bits decide the result"
)]
#[case("$x1 = LDRXui %stack.0, 0; CBZX $x1, %bb.0", "CBZX: undefined bits decide a branch")]
#[case("$x1 = IMPLICIT_DEF; $x0 = LDRXui $x1, 0", "LDRXui: undefined bits decide an address")]
#[case(
    "%0:_(s64) = COPY $x0; %1:_(s64) = exact G_UDIV %0, %0; %2:_(s64) = nuw G_SUB %1, %0; $x0 = COPY %2",
    "RET_ReallyLR: poison bits decide the result"
)]
fn undefined_bits(#[case] lines: &str, #[case] expected: &str) {
    assert_eq!(stop_of((SLOT, lines), ("", "")), (StopKind::UndefinedValue, expected.to_owned()));
}

#[test]
fn undefined_bits_that_decide_nothing_are_no_fault() {
    let body = "STRBBui $w0, %stack.0, 0
        $x1 = LDRXui %stack.0, 0
        $x1 = ADDXri $x1, 1, 0
        $xzr = SUBSXri $x1, 0, 0, implicit-def $nzcv
        $x1 = CSELXr $xzr, $x1, 0, implicit $nzcv
        $x0 = UBFMXri $x1, 0, 7
        RET_ReallyLR implicit $x0";
    assert_eq!(summary(&call(&read("aarch64", "", &[(&format!("f{SLOT}"), body)]), &[5])), "6");
}

#[rstest]
#[case("$x0 = LDRXui $xzr, 0", "LDRXui: a load of 8 bytes at A is outside every object")]
#[case("WORD; $x0 = LDRXui $x1, 0", "LDRXui: a load of 8 bytes at A goes beyond @word, which has 4 bytes")]
#[case("FIXED; STRBBui $w0, $x1, 0", "STRBBui: a store of 1 byte at A is to @fixed, which is read-only")]
#[case(
    "STURXi $x0, %stack.0, 1",
    "STURXi: a store of 8 bytes at A goes beyond %stack.0 of `f`, which has 8 bytes"
)]
#[case(
    "STRXui $x0, %stack.0, 0; LIFETIME_START %stack.0",
    "STRXui: a store of 8 bytes at A is outside the lifetime of %stack.0 of `f`"
)]
#[case(
    "LIFETIME_END %stack.0; STRXui $x0, %stack.0, 0",
    "STRXui: a store of 8 bytes at A is outside the lifetime of %stack.0 of `f`"
)]
#[case(
    "CALL_G, implicit-def $x0; $x0 = LDRXui $x0, 0",
    "LDRXui: a load of 8 bytes at A is in no stack object of a function that is still running"
)]
#[case(
    "STURXi $x0, $sp, -8",
    "STURXi: a store of 8 bytes at A is below the stack pointer, where no frame is alive"
)]
fn bad_accesses(#[case] lines: &str, #[case] expected: &str) {
    let dangling = (SLOT, "STRXui $x0, %stack.0, 0; $x0 = ADDXri %stack.0, 0, 0");
    assert_eq!(stop_of((SLOT, lines), dangling), (StopKind::BadAccess, expected.to_owned()));
}

#[test]
fn a_frame_that_is_laid_out_dies_with_its_function() {
    let dangling = (LAID_OUT, "$sp = STRXpre $x0, $sp, -16; $x0 = COPY $sp; $sp = ADDXri $sp, 16, 0");
    assert_eq!(
        stop_of(("", "CALL_G, implicit-def $x0; $x0 = LDRXui $x0, 0"), dangling).0,
        StopKind::BadAccess
    );
}

#[rstest]
#[case("$x9 = COPY $x0; CALL_G; $x0 = ADDXri $x9, 1, 0", "ADDXri: $x9 is read after a call clobbered it")]
#[case("$x9 = COPY $x0; CALL_G; STRXui $x9, %stack.0, 0", "STRXui: $x9 is read after a call clobbered it")]
#[case(
    "$xzr = SUBSXri $x0, 1, 0, implicit-def $nzcv; CALL_G; Bcc 0, %bb.0, implicit $nzcv",
    "Bcc: $nzcv is read after a call clobbered it"
)]
fn clobbered_registers(#[case] lines: &str, #[case] expected: &str) {
    assert_eq!(stop_of((SLOT, lines), ("", "")), (StopKind::ClobberedRegister, expected.to_owned()));
}

#[test]
fn a_call_keeps_only_the_low_half_of_a_callee_saved_vector() {
    let lines = |lane| format!("$q8 = DUPv2i64gpr $x0; CALL_G; $x0 = UMOVvi64 $q8, {lane}");
    assert_eq!(stop_of(("", &lines(1)), ("", "")).0, StopKind::UndefinedValue);
    assert_eq!(stop_of(("", &(lines(0) + "; CBZX $x0, %bb.0; BRK 1")), ("", "")).0, StopKind::Trap);
}

#[rstest]
#[case("$x19 = COPY $x0", "the callee-saved register $x19 is not restored")]
#[case(
    "$sp = STPXpre $x19, $x20, $sp, -2; $sp, $x20, $x19 = LDPXpost $sp, 2",
    "the callee-saved register $x19 is not restored"
)]
#[case("$d8 = FMOVD0", "the callee-saved register $d8 is not restored")]
#[case("$sp = SUBXri $sp, 16, 0", "the stack pointer is not restored: it is 16 bytes too low")]
#[case("$lr = COPY $x0", "the return address is not restored")]
fn what_an_epilogue_does_not_restore(#[case] lines: &str, #[case] expected: &str) {
    assert_eq!(
        stop_of(("", "CALL_G"), (LAID_OUT, lines)),
        (StopKind::NotRestored, format!("RET_ReallyLR: {expected}"))
    );
}

#[rstest]
#[case("BRK 1", StopKind::Trap, "BRK: a trap instruction")]
#[case("G_TRAP", StopKind::Trap, "G_TRAP: a trap instruction")]
#[case(
    "BR $x0",
    StopKind::UndefinedBehaviour,
    "BR: a branch goes to A which is not a successor of its block"
)]
#[case(
    "BLR $x0, csr_aarch64_aapcs, implicit-def $lr, implicit $sp",
    StopKind::UndefinedBehaviour,
    "BLR: a call goes to A which is not a function"
)]
#[case(
    "WORD; $x0 = ADDXri $x1, 1, 0; $x2 = MOVZXi 2, 0; BL @memcpy, implicit-def $lr, implicit $sp",
    StopKind::UndefinedBehaviour,
    "BL: memcpy's ranges of 2 bytes at A and A overlap"
)]
#[case(
    "BL @puts, implicit-def $lr, implicit $sp",
    StopKind::OutsideCall,
    "BL: `puts` is neither in this file nor built in"
)]
#[case(
    "OUTSIDE; $w0 = LDRWui $x1, 0",
    StopKind::OutsideData,
    "LDRWui: a load of 4 bytes at A is in @outside, whose contents the file does not give in a known form"
)]
#[case("SVC 0", StopKind::NoSemantics, "SVC: SVC has no semantics")]
#[case("INLINEASM &\"nop\", 1", StopKind::NoSemantics, "INLINEASM: INLINEASM has no semantics")]
fn other_stops(#[case] lines: &str, #[case] kind: StopKind, #[case] expected: &str) {
    assert_eq!(stop_of(("", lines), ("", "")), (kind, expected.to_owned()));
}

#[test]
fn a_stop_has_its_call_stack_and_the_origin_of_its_bits() {
    let g = "$x1 = IMPLICIT_DEF\n$x2 = EORXrr $x0, $x1\nCBZX $x2, %bb.0\nRET_ReallyLR";
    let functions = read("aarch64", IR, &[("f", &format!("{CALL}\n{RETURN}")), ("g", g)]);
    let outcome = call(&functions, &[5]);
    let stop = outcome.stop.unwrap();
    let places: Vec<_> = stop.stack.iter().map(|instr| (instr.function().name(), instr.name())).collect();
    assert_eq!(
        (places, stop.origin.map(|instr| instr.name())),
        (vec![("g", "CBZX"), ("f", "BL")], Some("IMPLICIT_DEF"))
    );
    assert_eq!(outcome.steps, 3);
}

#[rstest]
#[case("B %bb.0", "the program takes more than 1000 steps")]
#[case("BL @f, implicit-def $lr, implicit $sp", "calls are nested more than 20 deep")]
#[case(
    "$sp = SUBXri $sp, 1, 12\nSTRXui $xzr, $sp, 0\nB %bb.0",
    "the program needs more than 8192 bytes of memory"
)]
fn limits(#[case] body: &str, #[case] expected: &str) {
    let (functions, mut limits) = (read("aarch64", IR, &[("f", body)]), Limits::default());
    (limits.steps, limits.depth, limits.memory) = (1000, 20, 8192);
    let stop = Run::new(&functions, "f").limits(limits).execute().unwrap().stop.unwrap();
    assert_eq!((stop.kind, stop.message.as_str()), (StopKind::Limit, expected));
}

#[rstest]
#[case("powerpc-ibm-aix", -220, false)]
#[case("powerpc-ibm-aix", -224, true)]
#[case("powerpc-unknown-linux-gnu", -4, true)]
fn of_32_bit_powerpc_only_aix_has_a_red_zone(#[case] triple: &str, #[case] offset: i32, #[case] stops: bool) {
    let body = format!("STW $r3, {offset}, $r1\nBLR implicit $lr, implicit $rm");
    let functions = read(triple, "", &[(&format!("f{LAID_OUT}"), &body)]);
    let stop = call(&functions, &[5]).stop.map(|stop| stop.kind);
    assert_eq!(stop, stops.then_some(StopKind::BadAccess));
}
