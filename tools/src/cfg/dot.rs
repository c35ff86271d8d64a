//! A graph in Graphviz's language, with a cluster for each loop.

use super::graph::{Graph, Node};
use crate::render::printable;

pub(super) fn write(name: &str, graph: &Graph) -> String {
    let name = escaped(name);
    let mut out = format!("digraph \"{name}\" {{\n  label=\"{name}\";\n  labelloc=t;\n");
    out += "  node [shape=box, fontname=monospace];\n";
    // What each loop holds; the last entry is the function itself.
    let mut members = vec![(Vec::new(), Vec::new()); graph.loops.len() + 1];
    for (index, node) in graph.nodes.iter().enumerate() {
        members[node.inner_loop.unwrap_or(graph.loops.len())].0.push(index);
    }
    for (index, found) in graph.loops.iter().enumerate() {
        members[found.parent.unwrap_or(graph.loops.len())].1.push(index);
    }
    let mut pending = vec![Some(graph.loops.len())];
    while let Some(next) = pending.pop() {
        let Some(index) = next else {
            out += "  }\n";
            continue;
        };
        if let Some(found) = graph.loops.get(index) {
            let (kind, header) = (found.kind(), escaped(&graph.nodes[found.header].label));
            out += &format!(
                "  subgraph cluster_{index} {{\n  label=\"{kind} at {header}, depth {}\";\n  color=purple;\n",
                found.depth
            );
            pending.push(None);
        }
        let (nodes, loops) = &members[index];
        out.extend(nodes.iter().map(|&node| format!("  n{node} [label={}];\n", label(&graph.nodes[node]))));
        pending.extend(loops.iter().rev().copied().map(Some));
    }
    for edge in &graph.edges {
        let label = edge.label().map(|label| format!("label=\"{label}\""));
        let style = [edge.is_back.then_some("color=purple"), edge.is_guess.then_some("style=dashed")];
        let attributes: Vec<&str> = [label.as_deref()].into_iter().chain(style).flatten().collect();
        let list =
            if attributes.is_empty() { String::new() } else { format!(" [{}]", attributes.join(", ")) };
        out += &format!("  n{} -> n{}{list};\n", edge.from, edge.to);
    }
    out + "}\n"
}

/// One string for each line, since Graphviz limits the length of a string but not of a sum of them.
fn label(node: &Node) -> String {
    let instructions = node.instructions.iter().map(|line| format!("\n    + \"  {}\\l\"", escaped(line)));
    format!("\"{}:\\l\"{}", escaped(&node.label), instructions.collect::<String>())
}

/// Graphviz reads backslashes and HTML entities in any label.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
