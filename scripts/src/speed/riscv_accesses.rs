//! RISC-V functions that grow in one direction, for `riscv-load-store-opt`.

use std::fs::File;
use std::io::{BufWriter, Write as _};
use std::path::Path;

use super::workloads::Workload;

pub const PASS: &str = "riscv-load-store-opt";
pub const FLAGS: [&str; 3] = ["-mtriple=riscv32", "-mattr=+xmipslsp", "-use-riscv-mips-load-store-pairs"];

pub fn applies(workload: Workload) -> bool {
    matches!(workload, Workload::Blocks | Workload::Instructions | Workload::Stores)
}

pub fn write(path: &Path, workload: Workload, size: usize) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "---\nname: f\nbody: |\n  bb.0:")?;
    for at in 0..size {
        let (reg, offset) = (11 + at % 8, 4 * (at % 2));
        match workload {
            // Every other store is a neighbour, and a store that may alias keeps it away.
            Workload::Stores => {
                writeln!(file, "    SW $x{reg}, $x10, {offset} :: (store (s32))")?;
                writeln!(file, "    SW $x{reg}, $x9, {} :: (store (s32))", 8 * (at % 200))?;
            }
            _ => writeln!(file, "    $x{reg} = LW $x10, {offset} :: (load (s32), align 8)")?,
        }
        if matches!(workload, Workload::Blocks) && at % 2 == 1 {
            writeln!(file, "  bb.{}:", at / 2 + 1)?;
        }
    }
    writeln!(file, "    PseudoRET\n...")?;
    file.flush()
}
