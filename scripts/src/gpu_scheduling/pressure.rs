//! A chain of blocks, some of them loops, with so many values live through it that rematerialising a few
//! may gain a wave or save a spill.

use fastrand::Rng;

use super::is_among;
use crate::generating::pick;

/// One value of a function.
struct Value {
    class: &'static str,
    /// The block of its last use, and whether that is its only one.
    last_block: usize,
    is_used_once: bool,
}

fn definition(rng: &mut Rng, values: &[Value], block: usize, scalar_share: u8) -> (&'static str, String) {
    let is_input =
        |value: &Value| value.class == "vgpr_32" && value.last_block >= block && !value.is_used_once;
    let inputs: Vec<usize> = (0..values.len()).filter(|&number| is_input(&values[number])).collect();
    let constant = rng.u8(..);
    match rng.u8(..10) {
        _ if rng.u8(..10) < scalar_share => ("sgpr_32", format!("S_MOV_B32 {constant}")),
        0 | 1 if !inputs.is_empty() => {
            ("vgpr_32", format!("V_NOT_B32_e32 %{}, implicit $exec", pick(rng, &inputs)))
        }
        2 => (
            "vreg_64_align2",
            format!("nofpexcept V_CVT_F64_I32_e32 {constant}, implicit $mode, implicit $exec"),
        ),
        3 | 4 => ("vgpr_32", format!("V_MOV_B32_e32 {constant}, implicit $exec")),
        5 => ("vgpr_32", "IMPLICIT_DEF".to_owned()),
        _ => ("vgpr_32", format!("V_CVT_F32_I32_e32 {constant}, implicit $mode, implicit $exec")),
    }
}

pub fn function(rng: &mut Rng, cpu: &str, number: usize) -> String {
    let blocks = rng.usize(2..6);
    let steps: &[usize] = match is_among(cpu, "gfx900-gfx908") {
        true => &[24, 28, 32, 40, 64],
        false => &[64, 72, 80, 96, 120],
    };
    let scalar_share = pick(rng, &[0, 0, 1, 7]);
    let count = pick(rng, steps) * pick(rng, &[1, 1, 1, 2]) + rng.usize(..12);
    let once_share = pick(rng, &[1, 3, 8]);
    let mut values: Vec<Value> = Vec::new();
    let mut text = format!("---\nname: f{number}\ntracksRegLiveness: true\n");
    text += "machineFunctionInfo:\n  isEntryFunction: true\nbody: |\n";
    for block in 0..=blocks {
        text += &format!("  bb.{block}:\n");
        let new_values = match block {
            0 => count,
            _ if block == blocks => 0,
            _ => rng.usize(..6),
        };
        for _ in 0..new_values {
            let (class, instruction) = definition(rng, &values, block, scalar_share);
            text += &format!("    %{}:{class} = {instruction}\n", values.len());
            let last_block = if rng.u8(..4) == 0 { rng.usize(block..=blocks) } else { blocks };
            values.push(Value { class, last_block, is_used_once: rng.u8(..10) < once_share });
            if rng.u8(..60) == 0 {
                text += "    SCHED_BARRIER 0\n";
            }
        }
        let mut used: Vec<usize> = (0..values.len()).filter(|&it| values[it].last_block == block).collect();
        let shared =
            (0..values.len()).filter(|&it| !values[it].is_used_once && values[it].last_block > block);
        used.extend(shared.filter(|_| block + 1 == blocks));
        rng.shuffle(&mut used);
        for group in used.chunks(rng.usize(1..5)) {
            let operands: String = group.iter().map(|number| format!(", implicit %{number}")).collect();
            text += &format!("    S_NOP 0{operands}\n");
        }
        if block > 0 && block < blocks && rng.u8(..3) == 0 {
            text += &format!("    S_CBRANCH_SCC1 %bb.{block}, implicit undef $scc\n");
        }
    }
    text + "    S_ENDPGM 0\n...\n"
}
