//! The memory queries, a table of forms for each target.

mod aarch64;
mod amdgpu;
mod hexagon;
mod lanai;
mod ppc;
mod relation;
mod riscv;
mod snippet;
mod x86;

use rllc_mir::Cluster;
use rllc_targets::Snippet;

fn parse(target: &str, text: &str) -> Snippet {
    Snippet::parse(target, text).unwrap_or_else(|error| panic!("{error}"))
}

/// The general query's answer or reason.
fn access(target: &str, line: &str) -> String {
    let snippet = parse(target, line);
    let instr = snippet.first();
    instr.mem_access().map_or_else(|reason| reason.to_string(), |access| access.describe(instr))
}

/// LLVM's view: bases, offset and width.
fn view(target: &str, line: &str) -> String {
    match parse(target, line).first().base_offset_width() {
        Ok(view) => {
            let width = view.width.map_or("?".into(), |width| width.to_string());
            format!(
                "{:?} + {}{}, {width}",
                view.bases,
                view.offset,
                if view.scalable { "*vscale" } else { "" }
            )
        }
        Err(reason) => reason.to_string(),
    }
}

fn disjoint(target: &str, first: &str, second: &str) -> bool {
    let snippet = parse(target, &format!("{first}\n{second}"));
    snippet.first().is_trivially_disjoint(snippet.last())
}

fn clusters(target: &str, first: &str, second: &str, cluster: Cluster) -> bool {
    let snippet = parse(target, &format!("{first}\n{second}"));
    snippet.first().should_cluster(snippet.last(), cluster)
}

/// `reload` or `spill`, with the register's position and the width.
fn slot(target: &str, line: &str) -> Option<(&'static str, usize, u64)> {
    let snippet = parse(target, line);
    let instr = snippet.first();
    let (kind, found) = instr
        .stack_slot_load()
        .map(|found| ("reload", found))
        .or(instr.stack_slot_store().map(|found| ("spill", found)))?;
    Some((kind, found.register, found.width?.bytes))
}
