//! Unstructured AMDGPU functions that grow in one direction, for `structurizecfg`.

use std::fs::File;
use std::io::{BufWriter, Write as _};
use std::path::Path;

use super::workloads::Workload;

pub const PASS: &str = "structurizecfg";
pub const FLAGS: [&str; 2] = ["-mtriple=amdgcn", "-mcpu=gfx900"];

pub fn applies(workload: Workload) -> bool {
    matches!(workload, Workload::Blocks | Workload::Loops | Workload::JoinWidth)
}

/// Each of the `size` parts has two blocks, which both define a value.
pub fn write(path: &Path, workload: Workload, size: usize) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "---\nname: f\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    %0:_(s32) = COPY $vgpr0")?;
    writeln!(file, "    %lane:_(s1) = G_TRUNC %0")?;
    let end = 2 * size + 1;
    for first in (1..end).step_by(2) {
        let (second, next) = (first + 1, first + 2);
        let ending = match workload {
            // Early returns.
            Workload::Blocks => format!("$vgpr0 = COPY %{second}\n    SI_RETURN implicit $vgpr0"),
            // Loops with two exits.
            Workload::Loops => format!("G_BRCOND %lane, %bb.{first}"),
            // The comparisons of a switch.
            _ => format!("G_BR %bb.{end}"),
        };
        writeln!(file, "  bb.{first}:\n    %{first}:_(s32) = G_ADD %{}, %0", first.saturating_sub(2))?;
        writeln!(file, "    G_BRCOND %lane, %bb.{next}")?;
        writeln!(file, "  bb.{second}:\n    %{second}:_(s32) = G_MUL %{first}, %0\n    {ending}")?;
    }
    writeln!(file, "  bb.{end}:")?;
    if matches!(workload, Workload::JoinWidth) {
        let inputs: String = (2..end).step_by(2).map(|from| format!(", %{from}, %bb.{from}")).collect();
        writeln!(file, "    %result:_(s32) = G_PHI %0, %bb.{}{inputs}", end - 2)?;
    } else {
        writeln!(file, "    %result:_(s32) = COPY %0")?;
    }
    writeln!(file, "    $vgpr0 = COPY %result\n    SI_RETURN implicit $vgpr0\n...")?;
    file.flush()
}
