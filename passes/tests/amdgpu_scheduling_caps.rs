//! Each cap of AMDGPU's scheduler is met by a large enough function, and by no small one.

use rllc_mir::subtarget::Triple;
use rllc_mir::{MirFile, Source};
use rllc_passes::{Pipeline, RemarkKind, Report, find_pass};
use rllc_targets::Subtargets;
use rstest::rstest;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| format!("    {}\n", line(at))).collect()
}

/// Constants that are live through many regions.
fn constants(count: usize) -> String {
    lines(count, |at| format!("%{at}:vgpr_32 = V_MOV_B32_e32 {at}, implicit $exec"))
        + "  bb.1:\n"
        + &lines(count, |at| format!("S_NOP 0, implicit %{at}\n    SCHED_BARRIER 0"))
}

fn barriers(count: usize) -> String {
    lines(count, |at| format!("$sgpr0 = S_MOV_B32 {at}\n    SCHED_BARRIER 2"))
}

/// Two groups of independent instructions, so that each pair needs an edge.
fn groups(count: usize) -> String {
    lines(count, |at| {
        format!("%{at}:sgpr_32 = S_MOV_B32 0\n    %{}:vgpr_32 = V_MOV_B32_e32 0, implicit $exec", count + at)
    }) + &lines(2, |at| format!("SCHED_GROUP_BARRIER {}, {count}, 0", 2 << at))
}

/// Moves whose results all have one parity.
fn unpaired_moves(count: usize) -> String {
    lines(count, |at| format!("$vgpr0 = V_MOV_B32_e32 {at}, implicit $exec"))
}

#[rstest]
#[case("RematCap", "machine-scheduler", constants, 1_400)]
#[case("BarrierCap", "postmisched", barriers, 400)]
#[case("PipelineCap", "machine-scheduler", groups, 260)]
#[case("VopdCap", "postmisched", unpaired_moves, 520)]
fn cap_is_reported(
    #[case] cap: &str,
    #[case] pass: &str,
    #[case] body: fn(usize) -> String,
    #[case] count: usize,
) {
    let meets_cap = |count: usize| {
        let text = format!(
            "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{}    S_ENDPGM 0\n",
            body(count)
        );
        let subtargets = Subtargets::new(Triple::new("amdgcn"), "gfx1100", "").unwrap();
        let mut function =
            MirFile::new(Source::new("test.mir", &text)).unwrap().read_function(0, &subtargets).unwrap();
        let (mut pipeline, mut report) = (Pipeline::new([*find_pass(pass).unwrap()]), Report::default());
        pipeline.steps[0].want_remarks(RemarkKind::Analysis);
        pipeline.run(&mut function, &mut report).unwrap();
        rllc_passes::verify(&function).unwrap();
        report.remarks.iter().any(|remark| remark.name == cap)
    };
    assert!(meets_cap(count));
    assert!(!meets_cap(count / 4));
}
