use rllc_mir::VReg;
use rstest::rstest;

use crate::{last, read};

/// `%2` is the address, computed from `%0` and `%1`.
#[rstest]
#[case("aarch64", "ADDXri %0, 255, 0", "$w0 = LDRBBui %2, 0", Some(("LDURBBi", &[255][..])))]
#[case("aarch64", "ADDXri %0, 255, 0", "$w0 = LDRBBui %2, 1", Some(("LDRBBui", &[256][..])))]
#[case("aarch64", "ADDXri %0, 1, 12", "$w0 = LDRBBui %2, 0", None)]
#[case("aarch64", "ADDXri %0, 1, 12", "$w0 = LDRHHui %2, 0", Some(("LDRHHui", &[2048][..])))]
#[case("aarch64", "ADDXri %0, 301, 0", "$w0 = LDRHHui %2, 0", None)]
#[case("aarch64", "SUBXri %0, 257, 0", "$w0 = LDRBBui %2, 0", None)]
#[case("aarch64", "ADDXri %0, 504, 0", "$x0 = LDRXui %2, 0", Some(("LDRXui", &[63][..])))]
#[case("aarch64", "ADDXri %0, 512, 0", "$x0 = LDRXui %2, 0", None)]
#[case("aarch64", "ADDXri %0, 8, 0", "$x0 = LDRXui %2, 9223372036854775807", None)]
#[case("aarch64", "ADDXri %0, 8, 0", "$x0 = LDRXui %2, target-flags(aarch64-pageoff) &table", None)]
#[case("aarch64", "ADDXrr %0, %1", "$x0 = LDRXui %2, 0", Some(("LDRXroX", &[0, 0][..])))]
#[case("aarch64", "ADDXrr %0, %1", "$x0 = LDRXui %2, 1", None)]
#[case("aarch64", "ADDXrr $xzr, %1", "$x0 = LDRXui %2, 0", None)]
#[case("aarch64", "ADDXrs %0, %1, 1", "$w0 = LDRHHui %2, 0", Some(("LDRHHroX", &[0, 1][..])))]
#[case("aarch64 +addr-lsl-slow-14", "ADDXrs %0, %1, 1", "$w0 = LDRHHui %2, 0", None)]
#[case("aarch64 +slow-strqro-store", "ADDXrr %0, %1", "STRQui $q0, %2, 0", None)]
#[case("aarch64", "ADDXrs %0, %1, 64", "$x0 = LDRXui %2, 0", None)]
#[case("aarch64", "SBFMXri %1, 0, 31", "$x0 = LDRXroX %0, %2, 0, 1", Some(("LDRXroW", &[1, 1][..])))]
#[case("aarch64", "SBFMXri %1, 0, 31", "$x0 = LDRXroX %2, %0, 0, 1", None)]
#[case("riscv64", "ADDI %0, -2040", "$x10 = LD %2, -8", Some(("LD", &[-2048][..])))]
#[case("riscv64", "ADDI %0, -2040", "$x10 = LD %2, -9", None)]
#[case("riscv64", "ADDI %0, 8", "SD %2, %0, 0", None)]
#[case("riscv64", "ADD %0, %1", "$x10 = LD %2, 0", None)]
fn addresses(
    #[case] target: &str,
    #[case] address: &str,
    #[case] access: &str,
    #[case] expected: Option<(&str, &[i64])>,
) {
    let class = if target == "riscv64" { "gpr" } else { "gpr64common" };
    let function = read(
        target,
        &format!("%0:{class} = IMPLICIT_DEF; %1:{class} = IMPLICIT_DEF; %2:{class} = {address}; {access}"),
    );
    let folded = function.target().fold_address(last(&function), VReg(2), function.def_of(VReg(2)).unwrap());
    assert!(folded.as_ref().is_none_or(|folded| folded.base == VReg(0)));
    let found =
        folded.as_ref().map(|folded| (function.facts().opcode_name(folded.opcode), &folded.immediates[..]));
    assert_eq!(found, expected);
}
