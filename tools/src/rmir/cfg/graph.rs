//! The control-flow graph of a body, read without a target.

use rllc_mir::BlockId;
use rllc_mir::analysis::{ControlFlow, Cycles, reverse_post_order};
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::syntax::{Block, Body, StatementKind, Successor};
use rllc_mir::text::grammar::lexemes::unsigned_value;
use rustc_hash::{FxHashMap, FxHashSet};

/// The nodes are the labelled blocks, in layout order.
#[derive(Default)]
pub(crate) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    pub(super) loops: Vec<Loop>,
    /// How many more blocks the function has.
    pub(super) hidden: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Presence {
    #[default]
    Kept,
    Added,
    Removed,
}

#[derive(Default)]
pub(super) struct Node {
    /// `bb.N` or `bb.N.name`.
    pub(super) label: String,
    pub(super) instructions: Vec<String>,
    /// The innermost loop that holds it.
    pub(super) inner_loop: Option<usize>,
    pub(super) presence: Presence,
    pub(super) change: super::BlockChange,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    /// Known if weights are written and there is a choice.
    pub(super) probability: Option<f64>,
    /// Whether it is the back edge of a loop.
    pub(super) is_back: bool,
    /// It falls through after an opcode that none of our targets has.
    pub(super) is_guess: bool,
    pub(super) presence: Presence,
}

impl Edge {
    pub(super) fn label(&self) -> Option<String> {
        // Decimals keep a rare edge from reading as 0%, and its sibling as 100%.
        self.probability.map(|probability| match 100.0 * probability {
            percent if (0.95..99.5).contains(&percent) || percent == 0.0 || percent == 100.0 => {
                format!("{percent:.0}%")
            }
            percent => format!("{percent:.2}%"),
        })
    }
}

pub(super) struct Loop {
    pub(super) header: usize,
    pub(super) parent: Option<usize>,
    pub(super) depth: u32,
    pub(super) is_reducible: bool,
}

impl Loop {
    pub(super) fn kind(&self) -> &'static str {
        if self.is_reducible { "loop" } else { "irreducible loop" }
    }
}

impl Graph {
    /// Also returns the first reference to a block that does not exist.
    /// A dump lists all successors; in a
    /// file, a block without the list goes to the blocks that it names, and may fall through.
    pub(crate) fn read<'a>(body: &Body<'a>, is_dump: bool) -> (Self, Option<&'a str>) {
        let blocks: Vec<Block<'_, 'a>> = body.blocks().filter(|block| block.label.is_some()).collect();
        let number = |text: &str| text.parse::<u64>().ok();
        let positions: FxHashMap<Option<u64>, usize> = blocks
            .iter()
            .filter_map(|block| block.label)
            .map(|label| number(label.number))
            .zip(0..)
            .collect();
        let (mut graph, mut undefined) = (Self::default(), None);
        for (from, block) in blocks.iter().enumerate() {
            let label = block.statements[0].parts[0].text.to_owned();
            graph.nodes.push(Node { label, ..Node::default() });
            let written = block.listed_successors().or(is_dump.then(Vec::new));
            let may_fall = written.is_none() && from + 1 < blocks.len();
            let ending = if may_fall { ending_of(block) } else { Ending::Stops };
            let targets = written.unwrap_or_else(|| block.branch_targets());
            let weight_of =
                |target: &Successor| target.weight.and_then(unsigned_value).map(|value| value as f64);
            let total: f64 = targets.iter().filter_map(weight_of).sum();
            let edge = Edge {
                from,
                to: from + 1,
                probability: None,
                is_back: false,
                is_guess: false,
                presence: Presence::Kept,
            };
            let mut falls_already = false;
            for target in &targets {
                let Some(&to) = positions.get(&number(target.number)) else {
                    undefined = undefined.or(Some(target.text));
                    continue;
                };
                let probability = weight_of(target)
                    .filter(|_| targets.len() > 1 && total > 0.0)
                    .map(|weight| weight / total);
                graph.edges.push(Edge { to, probability, ..edge });
                falls_already |= to == edge.to;
            }
            if ending != Ending::Stops && !falls_already {
                graph.edges.push(Edge { is_guess: ending == Ending::Unknown, ..edge });
            }
        }
        graph.find_loops();
        (graph, undefined)
    }

    pub(crate) fn add_instructions(&mut self, body: &Body<'_>) {
        for (node, block) in self.nodes.iter_mut().zip(body.blocks().filter(|block| block.label.is_some())) {
            let code = block.statements.iter().filter(|statement| {
                matches!(statement.kind, StatementKind::Instruction | StatementKind::Unparsed(_))
                    && !statement.is_debug()
            });
            node.instructions = code.map(|statement| statement.text.to_owned()).collect();
        }
    }

    pub(crate) fn summary(&self) -> String {
        let counted =
            |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let counts = [(self.nodes.len(), "block"), (self.edges.len(), "edge"), (self.loops.len(), "loop")];
        counts.map(|(count, noun)| counted(count, noun)).join(", ")
    }

    fn find_loops(&mut self) {
        let cycles = Cycles::new(&Adjacency::of(self));
        let block = |node: usize| BlockId(node as u32);
        let found = cycles.iter().map(|cycle| Loop {
            header: cycles.header(cycle).index(),
            parent: cycles.parent(cycle).map(|parent| parent.index()),
            depth: cycles.depth(cycle),
            is_reducible: cycles.is_reducible(cycle),
        });
        self.loops = found.collect();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.inner_loop = cycles.cycle_of(block(index)).map(|cycle| cycle.index());
        }
        for edge in &mut self.edges {
            let headed = cycles.cycle_of(block(edge.to)).filter(|_| cycles.is_header(block(edge.to)));
            edge.is_back = headed.is_some_and(|cycle| cycles.contains(cycle, block(edge.from)));
        }
    }

    /// The reachable nodes in reverse post-order, and then the unreachable ones.
    pub(super) fn top_down_order(&self) -> Vec<usize> {
        let reached = reverse_post_order(&Adjacency::of(self));
        let mut seen = FxHashSet::default();
        reached
            .iter()
            .map(|block| block.index())
            .chain(0..self.nodes.len())
            .filter(|&node| seen.insert(node))
            .collect()
    }
}

/// Whether control may run off the end of a block.
#[derive(PartialEq, Eq)]
enum Ending {
    Stops,
    FallsThrough,
    Unknown,
}

/// Asks the first target that knows the block's last opcode whether that is a barrier.
fn ending_of(block: &Block<'_, '_>) -> Ending {
    let mut code = block.statements.iter().rev().filter(|statement| !statement.is_debug());
    let Some(last) = code.find_map(|statement| statement.opcode()) else { return Ending::FallsThrough };
    let mut targets = rllc_targets::TARGETS.iter().map(|(target, _)| target.built_in_facts());
    match targets.find_map(|facts| Some(facts.opcode(facts.find_opcode(last)?).flags())) {
        Some(flags) if flags.contains(OpcodeFlags::BARRIER) => Ending::Stops,
        Some(_) => Ending::FallsThrough,
        None => Ending::Unknown,
    }
}

struct Adjacency {
    successors: Vec<Vec<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
}

impl Adjacency {
    fn of(graph: &Graph) -> Self {
        let nobody = vec![Vec::new(); graph.nodes.len()];
        let mut adjacency = Self { successors: nobody.clone(), predecessors: nobody };
        for edge in &graph.edges {
            adjacency.successors[edge.from].push(BlockId(edge.to as u32));
            adjacency.predecessors[edge.to].push(BlockId(edge.from as u32));
        }
        adjacency
    }
}

impl ControlFlow for Adjacency {
    fn block_count(&self) -> usize {
        self.successors.len()
    }

    fn entry(&self) -> Option<BlockId> {
        self.blocks().next()
    }

    fn blocks(&self) -> impl Iterator<Item = BlockId> {
        (0..self.successors.len() as u32).map(BlockId)
    }

    fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.index()]
    }

    fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }
}
