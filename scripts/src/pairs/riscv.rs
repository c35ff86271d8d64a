//! RISC-V functions that are dense with accesses to neighbouring addresses.

use fastrand::Rng;

use super::function::{BRANCH, Base, Function};
use crate::generating::pick;

const WORD: (&str, &str, i64) = ("LW", "SW", 4);
const DOUBLEWORD: (&str, &str, i64) = ("LD", "SD", 8);

pub fn words(random: &mut Rng) -> Function {
    function(random, &[WORD, WORD, WORD, ("LH", "SH", 2)], false)
}

pub fn doublewords(random: &mut Rng) -> Function {
    function(random, &[WORD, DOUBLEWORD], false)
}

pub fn zilsd(random: &mut Rng) -> Function {
    function(random, &[WORD], true)
}

/// A register of data to read or write, by its distance from the first. The last is `$x0`.
fn data(mark: char, number: i64) -> String {
    match number.rem_euclid(7) {
        6 => "$x0".to_owned(),
        number => format!("{mark}x{}", 12 + number),
    }
}

fn function(random: &mut Rng, kinds: &[(&str, &str, i64)], has_zilsd: bool) -> Function {
    let mut bases =
        [Base { reg: "x10", points_at: Some(("a", 0)) }, Base { reg: "x11", points_at: Some(("b", 0)) }];
    let mut lines: Vec<String> = Vec::new();
    for _ in 0..random.usize(2..7) {
        let (base, loads) = (&mut bases[random.usize(..2)], random.bool());
        let (mark, reg, first) = (if loads { '>' } else { '<' }, base.reg, random.i64(..).rem_euclid(7));
        match random.u8(..20) {
            0 => {
                lines.push(format!(">{reg} = ADDI <{reg}, 32"));
                base.advance(32);
            }
            1 => lines.push(format!("BEQ <x12, $x0, {BRANCH}")),
            2 => lines.push("PseudoCALL target-flags(riscv-call) @callee, implicit-def $x1".to_owned()),
            3..=8 if has_zilsd => {
                let offset = 8 * random.i64(0..4);
                let (low, high) = (data(mark, first), data(mark, first + pick(random, &[1, 1, 2, 6])));
                let memory = base.mem_operand(random, loads, 8, offset);
                lines.push(match loads {
                    true => format!("{low}, {high} = PseudoLD_RV32_OPT <{reg}, {offset} {memory}"),
                    false => format!("PseudoSD_RV32_OPT {low}, {high}, <{reg}, {offset} {memory}"),
                });
            }
            _ => {
                let (load, store, bytes) = pick(random, kinds);
                let (start, direction) =
                    (pick(random, &[-1, 0, 0, 0, 1, 2, 2, 15, 30]), pick(random, &[1, 1, -1]));
                let stride = pick(random, &[1, 1, 1, 0, 2]);
                // Mixing the run into the last few lines makes obstacles.
                let floor = lines.iter().rposition(|line| line.contains("ADDI")).map_or(0, |at| at + 1);
                let mut at = if random.bool() { lines.len() } else { random.usize(floor..=lines.len()) };
                for step in (0..random.i64(1..6)).map(|step| step * direction) {
                    let (offset, data) = ((start + step) * bytes, data(mark, first + step * stride));
                    let memory = base.mem_operand(random, loads, bytes, offset);
                    lines.insert(
                        at,
                        match loads {
                            true => format!("{data} = {load} <{reg}, {offset} {memory}"),
                            false => format!("{store} {data}, <{reg}, {offset} {memory}"),
                        },
                    );
                    at = random.usize(at + 1..=lines.len().min(at + 3));
                    if random.u8(..4) == 0 {
                        let [to, from] = ['>', '<'].map(|mark| self::data(mark, random.i64(0..6)));
                        lines.insert(at, format!("{to} = XORI {from}, 1"));
                        at += 1;
                    }
                }
            }
        }
    }
    Function::new(random, &lines, "PseudoRET implicit <x12, implicit <x13, implicit <x15", str::to_owned)
}
