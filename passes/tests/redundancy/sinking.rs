//! `machine-sink` on functions that are too large to write out.

use rllc_mir::{BlockId, MachineFunction, VReg};
use rllc_passes::{Pipeline, Report, find_pass, verify};
use rstest::rstest;

use crate::{lines, read};

const ENTRY: &str = "bb.0:\nliveins: $x0, $x1\n%0:gpr64common = COPY $x0\n%1:gpr64common = COPY $x1\n";

fn sink(ir: &str, body: &str) -> MachineFunction {
    let mut function = read("aarch64", "", ir, body);
    Pipeline::new([*find_pass("machine-sink").unwrap()]).run(&mut function, &mut Report::default()).unwrap();
    function
}

/// The stores write every other word through `%0`, into `%p`.
#[rstest]
#[case::in_a_gap("LDRXui %0, 101 :: (load (s64))", true)]
#[case::overwritten("LDRXui %0, 100 :: (load (s64))", false)]
#[case::reaching_up("LDURXi %0, 812 :: (load (s64))", false)]
#[case::reached_from_below("LDURXi %0, 804 :: (load (s64))", false)]
#[case::past_the_last("LDRXui %0, 400 :: (load (s64))", true)]
#[case::another_object("LDRXui %1, 0 :: (load (s64) from %ir.q)", true)]
#[case::the_same_object("LDRXui %1, 0 :: (load (s64) from %ir.p + 1584)", false)]
#[case::unknown("LDRXui %1, 101 :: (load (s64))", false)]
fn a_load_among_many_stores(#[case] load: &str, #[case] sinks: bool) {
    let stores =
        lines(100, |n| format!("STRXui $xzr, %0, {} :: (store (s64) into %ir.p + {})", 2 * n, 16 * n));
    let body = format!(
        "{ENTRY}%2:gpr64 = {load}\nCBZX %0, %bb.2\nbb.1:\n{stores}bb.2:\nCBZX %0, %bb.4\n\
         bb.3:\nRET_ReallyLR implicit %2\nbb.4:\nRET_ReallyLR"
    );
    let function = sink("define void @f(ptr noalias %p, ptr noalias %q) { ret void }", &body);
    assert_eq!(function.def_of(VReg(2)).unwrap().block_id(), BlockId(if sinks { 3 } else { 0 }));
}

#[test]
fn a_long_chain_of_copies_goes() {
    let copies = lines(1000, |n| format!("%{}:gpr64 = COPY %{}", n + 3, n + 2));
    let body = format!(
        "{ENTRY}%2:gpr64 = MADDXrrr %0, %1, $xzr\n{copies}CBZX %1002, %bb.2\nbb.1:\nbb.2:\nRET_ReallyLR"
    );
    assert_eq!(sink("", &body).only_use_of(VReg(2)).unwrap().instr.name(), "CBZX");
}

#[test]
fn every_input_of_a_wide_phi_gets_its_edge() {
    let tests = lines(1000, |n| {
        format!("%{}:gpr64 = MADDXrrr %0, %1, $xzr\nCBZX %0, %bb.1001\nbb.{}:", n + 2, n + 1)
    });
    let inputs: String = (0..1000).map(|n| format!("%{}, %bb.{n}, ", n + 2)).collect();
    let function =
        sink("", &format!("{ENTRY}{tests}bb.1001:\n%1002:gpr64 = PHI {inputs}%0, %bb.1000\nRET_ReallyLR"));
    assert_eq!(verify(&function), Ok(()));
    for (_, input, from) in function.def_of(VReg(1002)).unwrap().phi_inputs().take(1000) {
        assert_eq!(function.def_of(input.reg.virt().unwrap()).unwrap().block_id(), from);
        assert_eq!(function.block(from).successors().len(), 1);
    }
}
