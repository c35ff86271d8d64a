#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::io::Read;

/// The type of an ELF file that may be loaded at any address.
const ET_DYN: u16 = 3;

#[rstest::rstest]
#[case(env!("CARGO_BIN_EXE_rllc"))]
#[case(env!("CARGO_BIN_EXE_rmir"))]
fn is_position_independent(#[case] program: &str) {
    let mut header = [0; 18];
    std::fs::File::open(program).unwrap().read_exact(&mut header).unwrap();
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), ET_DYN);
}
