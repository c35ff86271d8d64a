//! A graph in Graphviz's language, with a cluster for each loop.

use super::graph::{Edge, Graph, Node};
use crate::output::dot::{centred, flush_left};

/// What a loop, or the function itself, holds directly.
#[derive(Clone, Default)]
struct Members {
    nodes: Vec<usize>,
    loops: Vec<usize>,
}

/// Loops nest to any depth, so clusters are written from a stack of these.
enum Task {
    Open(usize),
    Close,
}

pub(crate) fn to_dot(name: &str, graph: &Graph) -> String {
    let name = centred(&[name]);
    let mut out = format!("digraph {name} {{\n  label={name};\n  labelloc=t;\n");
    out += "  node [shape=box, fontname=monospace];\n";
    let function = graph.loops.len();
    let mut members = vec![Members::default(); function + 1];
    for (index, node) in graph.nodes.iter().enumerate() {
        members[node.inner_loop.unwrap_or(function)].nodes.push(index);
    }
    for (index, found) in graph.loops.iter().enumerate() {
        members[found.parent.unwrap_or(function)].loops.push(index);
    }
    let mut tasks = vec![Task::Open(function)];
    while let Some(task) = tasks.pop() {
        let Task::Open(index) = task else {
            out += "  }\n";
            continue;
        };
        if let Some(found) = graph.loops.get(index) {
            let title =
                format!("{} at {}, depth {}", found.kind(), graph.nodes[found.header].label, found.depth);
            out +=
                &format!("  subgraph cluster_{index} {{\n  label={};\n  color=purple;\n", centred(&[&title]));
            tasks.push(Task::Close);
        }
        let Members { nodes, loops } = &members[index];
        out.extend(nodes.iter().map(|&node| format!("  n{node} [label={}];\n", label(&graph.nodes[node]))));
        tasks.extend(loops.iter().rev().copied().map(Task::Open));
    }
    out.extend(graph.edges.iter().map(edge));
    out + "}\n"
}

fn label(node: &Node) -> String {
    let instructions = node.instructions.iter().map(|line| format!("  {line}"));
    flush_left([format!("{}:", node.label)].into_iter().chain(instructions))
}

fn edge(edge: &Edge) -> String {
    let label = edge.label().map(|label| format!("label=\"{label}\""));
    let style = [edge.is_back.then_some("color=purple"), edge.is_guess.then_some("style=dashed")];
    let attributes: Vec<&str> = [label.as_deref()].into_iter().chain(style).flatten().collect();
    let list = if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
    format!("  n{} -> n{}{list};\n", edge.from, edge.to)
}
