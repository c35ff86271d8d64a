use rllc_passes::{Pipeline, RemarkKind, Report, find_pass};

use crate::{file, read};

/// Whether the two loads of a second block are paired, and the names of the analysis remarks, when the first
/// block has a load with `neighbours` others that it cannot reach.
fn pair_after(neighbours: usize) -> (bool, Vec<&'static str>) {
    let load = |reg, offset| format!("$x{reg} = LW $x10, {offset} :: (load (s32), align 8)\n");
    let body = format!(
        "bb.0:\nliveins: $x10\n{}FENCE 3, 3\n{}bb.1:\nliveins: $x10\n{}{}PseudoRET",
        load(11, 0),
        load(12, 4).repeat(neighbours),
        load(11, 0),
        load(12, 4),
    );
    let ir = "--- |\n  define void @f() \"target-features\"=\"+xqcilsm\" { ret void }\n...\n";
    let mut function = read("riscv32", &(ir.to_owned() + &file("", &body))).unwrap().remove(0);
    let pass = *find_pass("riscv-load-store-opt").unwrap();
    let scan_limit = *pass.options().iter().find(|option| option.name.ends_with("scan-limit")).unwrap();
    let (mut pipeline, mut report) = (Pipeline::new([pass]), Report::default());
    pipeline.options.set(scan_limit, "10000").unwrap();
    pipeline.steps[0].want_remarks(RemarkKind::Analysis);
    pipeline.run(&mut function, &mut report).unwrap();
    (function.to_string().contains("QC_LWMI"), report.remarks.iter().map(|remark| remark.name).collect())
}

#[test]
fn pairing_on_riscv_stops_with_a_remark_when_its_steps_run_out() {
    assert_eq!(pair_after(10), (true, vec![]));
    assert_eq!(pair_after(1700), (false, vec!["CapReached"]));
}
