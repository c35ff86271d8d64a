//! Functions on which a pass would take quadratic time: it says so, and leaves valid code.

use rllc_mir::{BlockId, MachineFunction};
use rllc_passes::{Pipeline, RemarkKind, Report, find_pass, verify};
use rstest::rstest;

use crate::{lines, read};

/// The remarks about caps, or the errors.
fn run(pass: &str, function: &mut MachineFunction) -> String {
    let (mut pipeline, mut report) = (Pipeline::new([*find_pass(pass).unwrap()]), Report::default());
    pipeline.steps[0].want_remarks(RemarkKind::Analysis);
    if let Err(errors) = pipeline.run(function, &mut report) {
        return errors.into_iter().map(|error| error.message).collect();
    }
    assert_eq!(verify(function), Ok(()));
    report.remarks.into_iter().map(|remark| remark.message).collect()
}

/// Each of the `count` tests leads to the next, or to a block after the last.
fn ladder(count: u32, top: &str, bottom: &str) -> MachineFunction {
    let tests = lines(count, |n| format!("CBZX $x0, %bb.{}\nbb.{}:\nliveins: $x0, $x2", count + 1, n + 1));
    read(
        "aarch64",
        "",
        "",
        &format!(
            "bb.0:\nliveins: $x0, $x2\n{top}{tests}{bottom}RET_ReallyLR\nbb.{}:\nRET_ReallyLR",
            count + 1
        ),
    )
}

fn assert_sinks_unless_capped(pass: &str, mut function: MachineFunction, count: u32, is_capped: bool) {
    let remarks = run(pass, &mut function);
    assert_eq!(remarks.contains("sinking has used up its steps"), is_capped, "{remarks}");
    let mut moving = function.instrs().filter(|instr| instr.defs().next().is_some());
    assert_eq!(moving.all(|instr| instr.block_id() == BlockId(count)), !is_capped);
}

#[rstest]
#[case(100, false)]
#[case(600, true)]
fn many_values_sink_through_many_blocks(#[case] count: u32, #[case] is_capped: bool) {
    let values = lines(count, |n| format!("%{n}:gpr64 = MOVi64imm {n}"));
    let stores = lines(count, |n| format!("STRXui %{n}, $x0, 0 :: (store (s64))"));
    assert_sinks_unless_capped("machine-sink", ladder(count, &values, &stores), count, is_capped);
}

#[rstest]
#[case(100, false)]
#[case(300, true)]
fn many_copies_sink_through_many_blocks(#[case] count: u32, #[case] is_capped: bool) {
    let copies = lines(count, |_| "renamable $x3 = COPY $x2\nrenamable $x2 = COPY $x3".to_owned());
    assert_sinks_unless_capped("postra-machine-sink", ladder(count, &copies, ""), count, is_capped);
}

/// Nested loops, whose branches all test a lane's own value, or of which only one before them does.
#[rstest]
#[case(10, "%lane", "print-machine-uniformity", "")]
#[case(10, "%lane", "si-annotate-control-flow", "")]
#[case(4000, "%lane", "print-machine-uniformity", "lanes are taken to part at every branch")]
#[case(6000, "%shared", "si-annotate-control-flow", "nest too deeply to annotate")]
fn deep_loops_on_a_gpu(#[case] depth: u32, #[case] test: &str, #[case] pass: &str, #[case] expected: &str) {
    let headers = lines(depth, |n| format!("bb.{}:", n + 3));
    let latches = lines(depth, |n| format!("G_BRCOND {test}, %bb.{}\nbb.{}:", depth + 2 - n, depth + 3 + n));
    let body = format!(
        "bb.0:\nliveins: $vgpr0\n%id:_(s32) = COPY $vgpr0\n%lane:_(s1) = G_TRUNC %id\n%shared:_(s1) = G_IMPLICIT_DEF\n\
         G_BRCOND %lane, %bb.2\nbb.1:\nbb.2:\n{headers}{latches}S_ENDPGM 0"
    );
    let said = run(pass, &mut read("amdgcn", "", "", &body));
    assert!(said.ends_with(expected) && said.is_empty() == expected.is_empty(), "{said}");
}

/// Lanes are sent to as many blocks in a row, so each flow block must say for all the later ones who is bound there.
#[rstest]
#[case(20, "")]
#[case(3000, "too tangled to structurize")]
fn many_destinations_across_many_flow_blocks(#[case] count: u32, #[case] expected: &str) {
    let branches = lines(count, |n| format!("G_BRCOND %lane, %bb.{}\nbb.{}:", count + 1 + n, n + 1));
    let row = lines(count, |n| format!("bb.{}:", count + 1 + n));
    let body = format!(
        "bb.0:\nliveins: $vgpr0\n%id:_(s32) = COPY $vgpr0\n%lane:_(s1) = G_TRUNC %id\n{branches}{row}S_ENDPGM 0"
    );
    let said = run("structurizecfg", &mut read("amdgcn", "", "", &body));
    assert!(said.ends_with(expected) && said.is_empty() == expected.is_empty(), "{said}");
}

/// Structuring each part makes the PHI at its end divergent, and the next part branches on that.
#[rstest]
#[case(3, false)]
#[case(8, true)]
fn divergence_that_spreads_a_round_at_a_time(#[case] count: u32, #[case] is_capped: bool) {
    let parts = lines(count, |n| {
        let [start, split, inner, other, join] = [1, 2, 3, 4, 5].map(|offset| 5 * n + offset);
        format!(
            "bb.{start}:\nG_BRCOND %wave, %bb.{join}\nbb.{split}:\nG_BRCOND %test{n}, %bb.{}\n\
             bb.{inner}:\nG_BRCOND %wave, %bb.{join}\nbb.{other}:\nbb.{join}:\n\
             %test{}:_(s1) = G_PHI %wave, %bb.{start}, %wave, %bb.{inner}, %true, %bb.{other}",
            5 * count + 1,
            n + 1
        )
    });
    let body = format!(
        "bb.0:\nliveins: $vgpr0, $sgpr0\n%id:_(s32) = COPY $vgpr0\n%test0:_(s1) = G_TRUNC %id\n\
         %n:_(s32) = COPY $sgpr0\n%wave:_(s1) = G_TRUNC %n\n%true:_(s1) = G_CONSTANT i1 true\n\
         {parts}bb.{}:\nS_ENDPGM 0",
        5 * count + 1
    );
    let mut function = read("amdgcn", "", "", &body);
    let said = run("structurizecfg", &mut function);
    assert_eq!(said.contains("so all are structured"), is_capped, "{said}");
    assert_eq!(run("si-annotate-control-flow", &mut function), "");
}

#[rstest]
#[case(100, false)]
#[case(1500, true)]
fn many_regions_end_in_one_block(#[case] count: u32, #[case] is_capped: bool) {
    let ends = lines(count, |n| {
        format!(
            "%{n}:sreg_64 = COPY $exec\nSI_END_CF %{n}, implicit-def $exec, implicit-def $scc, implicit $exec"
        )
    });
    let mut function = read("amdgcn", "", "", &format!("bb.0:\n{ends}S_ENDPGM 0"));
    let remarks = run("si-lower-control-flow", &mut function);
    assert_eq!(remarks.contains("splitting has used up its steps"), is_capped, "{remarks}");
    assert_eq!(function.blocks().count() == count as usize + 1, !is_capped);
    let restores = function.instrs().filter(|instr| instr.name().starts_with("S_OR_B64"));
    let follows_its_copy = restores.filter(|end| end.prev().is_some_and(|copy| copy.reg(0) == end.reg(2)));
    assert_eq!(follows_its_copy.count(), count as usize);
}

/// No load can leave, so each is tried against every loop around it.
#[rstest]
#[case(50, false)]
#[case(1000, true)]
fn many_loops_are_nested(#[case] depth: u32, #[case] is_capped: bool) {
    let headers =
        lines(depth, |n| format!("bb.{}:\n%{}:gpr64common = LDRXui %{n}, 0 :: (load (s64))", n + 1, n + 1));
    let latches = lines(depth, |n| format!("CBZX %0, %bb.{}\nbb.{}:", depth - n, depth + n + 1));
    let store = "STRXui %0, %0, 0 :: (store (s64))\n";
    let body =
        format!("bb.0:\nliveins: $x0\n%0:gpr64common = COPY $x0\n{headers}{store}{latches}RET_ReallyLR");
    let remarks = run("early-machinelicm", &mut read("aarch64", "", "", &body));
    assert_eq!(remarks.contains("hoisting has used up its steps"), is_capped, "{remarks}");
}
