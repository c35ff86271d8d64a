//! Dependence graphs in Graphviz's language, with a cluster for each region.

use std::fmt::Write;

use super::{EdgeRow, NodeRow, RegionGraph};
use crate::output::dot::centred;

pub(crate) fn to_dot(graphs: &[RegionGraph]) -> Result<String, std::fmt::Error> {
    let mut out = String::from("digraph dag {\n  node [shape=box, fontname=monospace];\n");
    for (number, graph) in graphs.iter().enumerate() {
        let RegionGraph { function, block, region, critical_latency, implied_edges, .. } = graph;
        let mut title =
            format!("{function} bb.{block} region {region}: critical path of {critical_latency} cycles");
        if *implied_edges != 0 {
            write!(title, "; {implied_edges} implied edges left out")?;
        }
        writeln!(out, "  subgraph cluster_{number} {{\n    label={};", centred(&[&title]))?;
        for NodeRow { id, exit, instruction, latency, depth, height, .. } in &graph.nodes {
            let text = instruction.as_deref().unwrap_or("end of block");
            let timing = format!("latency {latency}, depth {depth}, height {height}");
            let label = centred(&[&format!("{id}: {text}"), &timing]);
            let style = if *exit { ", style=rounded" } else { "" };
            writeln!(out, "    r{number}n{id} [label={label}{style}];")?;
        }
        for EdgeRow { from, to, kind, latency, cause, detail, critical } in &graph.edges {
            let label = centred(&[&format!("{kind} {latency}: {}", detail.as_deref().unwrap_or(cause))]);
            let style = match *kind {
                "data" => "solid",
                "weak" | "cluster" => "dotted",
                _ => "dashed",
            };
            let mark = if *critical { ", color=red, penwidth=2" } else { "" };
            writeln!(out, "    r{number}n{from} -> r{number}n{to} [label={label}, style={style}{mark}];")?;
        }
        out += "  }\n";
    }
    Ok(out + "}\n")
}
