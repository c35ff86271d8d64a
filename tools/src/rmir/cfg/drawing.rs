//! A graph as an SVG figure for a page.

use askama::Template;

use super::graph::{Edge, Graph, Node, Presence};
use super::layout::{Point, layout};
use crate::output::render::printable;

const CHARACTER_WIDTH: f64 = 7.25;
const LINE_HEIGHT: f64 = 16.0;
const PADDING: f64 = 8.0;
/// A longer line is cut, and shown whole under the pointer.
const LONGEST_LINE: usize = 52;
/// A wider drawing may be shrunk to fit, so it gets a switch for its actual size.
const NARROW: f64 = 360.0;
/// The room that an edge with a probability needs beside the next.
const LABEL_WIDTH: f64 = 44.0;
/// A block with more successors shows their probabilities only under the pointer.
const MOST_LABELS: usize = 8;
const LABEL_HEIGHT: f64 = 8.0;
/// From a probability to its edge and its block.
const LABEL_GAP: f64 = 4.0;
/// SVG paths of arrowheads, from their tips.
const ARROW_DOWN: &str = "l-4 -7h8z";
const ARROW_UP: &str = "l-4 7h8z";
const ARROW_LEFT: &str = "l7 -5v8z";
/// The path of an edge from a block to itself, from its lower end, and the room that it takes.
const SELF_LOOP: &str = "c26 8 26 -22 0 -14";
const SELF_LOOP_WIDTH: f64 = 22.0;
const SELF_LOOP_HEIGHT: f64 = 14.0;

#[derive(Template)]
#[template(path = "graph.html")]
pub(crate) struct Drawing {
    width: i64,
    height: i64,
    is_wide: bool,
    nodes: Vec<DrawnNode>,
    edges: Vec<DrawnEdge>,
    caption: String,
}

struct DrawnNode {
    class: &'static str,
    frame: Frame,
    lines: Vec<Label>,
    link: Option<String>,
}

#[derive(Clone, Copy)]
struct Frame {
    x: i64,
    y: i64,
    width: i64,
    height: i64,
}

struct DrawnEdge {
    class: String,
    path: String,
    arrow: String,
    tooltip: String,
    label: Option<Label>,
}

#[derive(Default)]
struct Label {
    class: &'static str,
    x: i64,
    y: i64,
    text: String,
    whole: Option<String>,
}

impl Label {
    fn new(class: &'static str, text: &str) -> Self {
        let whole = printable(text);
        match whole.char_indices().nth(LONGEST_LINE) {
            Some((cut, _)) => {
                Self { class, text: format!("{}…", &whole[..cut]), whole: Some(whole), ..Self::default() }
            }
            None => Self { class, text: whole, ..Self::default() },
        }
    }
}

impl Drawing {
    /// `link` gives the id of the element that shows a change.
    pub(crate) fn new(graph: &Graph, link: impl Fn(usize) -> Option<String>) -> Self {
        let mut choices = vec![0; graph.nodes.len()];
        for edge in &graph.edges {
            choices[edge.from] += 1;
        }
        let texts: Vec<Vec<Label>> = (0..graph.nodes.len()).map(|node| lines_of(graph, node)).collect();
        let size = |(lines, &choices): (&Vec<Label>, &usize)| {
            let longest = lines.iter().map(|line| line.text.chars().count()).max().unwrap_or(0);
            let width = (longest as f64 * CHARACTER_WIDTH + 2.0 * PADDING)
                .max(choices.min(MOST_LABELS) as f64 * LABEL_WIDTH);
            (width, lines.len() as f64 * LINE_HEIGHT + PADDING)
        };
        let sizes: Vec<Point> = texts.iter().zip(&choices).map(size).collect();
        let ends: Vec<(usize, usize)> = graph.edges.iter().map(|edge| (edge.from, edge.to)).collect();
        let layout = layout(&sizes, &ends, &graph.top_down_order());

        let mut nodes = Vec::new();
        for (index, (node, mut lines)) in graph.nodes.iter().zip(texts).enumerate() {
            let ((x, y), (width, height)) = (layout.corners[index], sizes[index]);
            for (row, line) in lines.iter_mut().enumerate() {
                (line.x, line.y) = ((x + PADDING) as i64, (y + (row + 1) as f64 * LINE_HEIGHT) as i64);
            }
            let frame = Frame { x: x as i64, y: y as i64, width: width as i64, height: height as i64 };
            nodes.push(DrawnNode {
                class: class_of(node),
                frame,
                lines,
                link: node.change.first.and_then(&link),
            });
        }
        let draw = |(edge, route): (&Edge, &Vec<[Point; 2]>)| {
            let mut drawn = draw_edge(graph, edge, route, [nodes[edge.from].frame, nodes[edge.to].frame]);
            drawn.label.take_if(|_| choices[edge.from] > MOST_LABELS);
            drawn
        };
        let edges = graph.edges.iter().zip(&layout.routes).map(draw).collect();
        let omissions = [
            (graph.hidden, "more blocks are away from the changes"),
            (layout.straight_edges, "edges run straight across blocks, since there are too many to route"),
        ];
        let omissions = omissions.iter().filter(|(count, _)| *count > 0);
        let caption = omissions.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join("; ");
        // The loop of a block to itself, with its label, hangs out on the right.
        let overhang = if ends.iter().any(|(from, to)| from == to) { LABEL_WIDTH } else { 0.0 };
        let (width, height) = (layout.size.0 + overhang, layout.size.1);
        Self { width: width as i64, height: height as i64, is_wide: width > NARROW, nodes, edges, caption }
    }
}

fn lines_of(graph: &Graph, index: usize) -> Vec<Label> {
    let node = &graph.nodes[index];
    let headed = node.inner_loop.map(|found| &graph.loops[found]).filter(|found| found.header == index);
    let change = match (node.presence, node.change.count) {
        (Presence::Added, _) => Some("added".to_owned()),
        (Presence::Removed, _) => Some("removed".to_owned()),
        (_, 0) => None,
        (_, 1) => Some("1 change".to_owned()),
        (_, count) => Some(format!("{count} changes")),
    };
    let remarks = [headed.map(|found| format!("{}, depth {}", found.kind(), found.depth)), change];
    let mut lines = vec![Label::new("title", &node.label)];
    lines.extend(remarks.iter().flatten().map(|remark| Label::new("remark", remark)));
    lines.extend(node.instructions.iter().map(|instruction| Label::new("code", instruction)));
    lines
}

fn class_of(node: &Node) -> &'static str {
    match node.presence {
        Presence::Added => "added",
        Presence::Removed => "removed",
        Presence::Kept if node.change.count > 0 => "changed",
        Presence::Kept if node.inner_loop.is_some() => "in-loop",
        Presence::Kept => "plain",
    }
}

fn draw_edge(graph: &Graph, edge: &Edge, route: &[[Point; 2]], [from, to]: [Frame; 2]) -> DrawnEdge {
    let (path, arrow, (x, y)) = match (route.first(), route.last()) {
        (Some(&[(x, top), _]), Some(&[_, tip])) if from.y < to.y => {
            (curve(route), shape_at(tip, ARROW_DOWN), (x + LABEL_GAP, top + LABEL_GAP + LABEL_HEIGHT))
        }
        (Some(&[tip, _]), Some(&[_, (x, bottom)])) => {
            (curve(route), shape_at(tip, ARROW_UP), (x + LABEL_GAP, bottom - LABEL_GAP))
        }
        _ => {
            let (x, y) = ((from.x + from.width) as f64, (from.y + from.height / 2) as f64);
            let (start, tip) = ((x, y + SELF_LOOP_HEIGHT / 2.0), (x, y - SELF_LOOP_HEIGHT / 2.0));
            (
                shape_at(start, SELF_LOOP),
                shape_at(tip, ARROW_LEFT),
                (x + SELF_LOOP_WIDTH, y + LABEL_HEIGHT / 2.0),
            )
        }
    };
    let classes = [
        (edge.is_back, "back"),
        (edge.is_guess, "guess"),
        (edge.presence == Presence::Added, "added"),
        (edge.presence == Presence::Removed, "removed"),
    ];
    let class =
        classes.iter().filter(|(holds, _)| *holds).map(|(_, class)| *class).collect::<Vec<_>>().join(" ");
    let detail = if edge.is_guess { Some("if it falls through".to_owned()) } else { edge.label() };
    let tooltip = format!(
        "{} → {} {}",
        graph.nodes[edge.from].label,
        graph.nodes[edge.to].label,
        detail.unwrap_or_default()
    );
    let label = edge.label().map(|text| Label { x: x as i64, y: y as i64, text, ..Label::default() });
    DrawnEdge { class, path, arrow, tooltip, label }
}

fn shape_at((x, y): Point, shape: &str) -> String {
    format!("M{x:.0} {y:.0}{shape}")
}

/// Straight down along each stretch, and an S-curve from one to the next.
fn curve(route: &[[Point; 2]]) -> String {
    let mut path = String::new();
    for (index, &[(x, top), (_, bottom)]) in route.iter().enumerate() {
        path += &match index.checked_sub(1).map(|previous| route[previous][1]) {
            None => format!("M{x:.0} {top:.0}V{bottom:.0}"),
            Some((last_x, last_y)) => {
                let middle = f64::midpoint(last_y, top);
                format!("C{last_x:.0} {middle:.0} {x:.0} {middle:.0} {x:.0} {top:.0}V{bottom:.0}")
            }
        };
    }
    path
}
