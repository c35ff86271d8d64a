//! Random functions in generic MIR whose blocks may branch to any other.
//!
//! As in the structured ones, a value of the lane and a shared one run through PHIs. Each block also reads both
//! values of a block that dominates it, so moved edges can strand a use.

use proptest::prelude::*;

use super::programs::ENTRY;

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Lane,
    /// Divergent only once lanes have gone different ways.
    Shared,
    /// The lane's own condition in a dominating block.
    Earlier,
    Constant(bool),
}

/// A target is a distance from the block, which wraps around.
#[derive(Clone, Copy, Debug)]
pub enum End {
    Return,
    Trap,
    Jump(usize),
    Branch(Condition, usize, usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    end: End,
    /// Chooses among the blocks that dominate it.
    earlier: usize,
}

pub fn graph() -> impl Strategy<Value = Vec<Node>> {
    let target = || prop_oneof![3 => 1..4usize, 1 => 0..16usize];
    let condition = prop_oneof![
        10 => Just(Condition::Lane),
        8 => Just(Condition::Shared),
        1 => Just(Condition::Earlier),
        1 => any::<bool>().prop_map(Condition::Constant),
    ];
    let end = prop_oneof![
        3 => Just(End::Return),
        2 => Just(End::Trap),
        5 => target().prop_map(End::Jump),
        24 => (condition, target(), target()).prop_map(|(test, taken, other)| End::Branch(test, taken, other)),
    ];
    prop::collection::vec((end, 0..16usize).prop_map(|(end, earlier)| Node { end, earlier }), 2..16)
}

/// Block 0 is an entry that leads to the first node, and the last block returns.
fn ends(nodes: &[Node]) -> Vec<End> {
    let absolute = |block: usize, distance: usize| 1 + (block - 1 + distance) % (nodes.len() + 1);
    let inner = (1..).zip(nodes).map(|(block, node)| match node.end {
        End::Jump(to) => End::Jump(absolute(block, to)),
        End::Branch(test, taken, other) => End::Branch(test, absolute(block, taken), absolute(block, other)),
        end => end,
    });
    [End::Jump(1)].into_iter().chain(inner).chain([End::Return]).collect()
}

fn leads_to(end: End, block: usize) -> bool {
    match end {
        End::Return | End::Trap => false,
        End::Jump(to) => to == block,
        End::Branch(_, taken, other) => taken == block || other == block,
    }
}

/// For each block, a bit for each that dominates it. All bits are set for an unreachable one.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<u32> {
    let mut sets = vec![u32::MAX; predecessors.len()];
    sets[0] = 1;
    for _ in 0..predecessors.len() {
        for block in 1..predecessors.len() {
            sets[block] =
                predecessors[block].iter().fold(u32::MAX, |common, &from| common & sets[from]) | 1 << block;
        }
    }
    sets
}

/// With `has_result`, the function returns the lane's value, in a register as wide as wave32's masks.
pub fn to_mir(nodes: &[Node], has_result: bool) -> String {
    let ends = ends(nodes);
    let blocks = 0..ends.len();
    let predecessors: Vec<Vec<usize>> = blocks
        .clone()
        .map(|block| blocks.clone().filter(|&from| leads_to(ends[from], block)).collect())
        .collect();
    let dominators = dominators(&predecessors);
    let mut lines = vec![format!(
        "---\nname: f\nbody: |\n  bb.0:\n{ENTRY}    %lane0:_(s16) = COPY %id\n    %shared0:_(s16) = COPY %factor\n    \
         %lane_test0:_(s1) = COPY %odd"
    )];
    for block in blocks.clone().skip(1) {
        // In an unreachable block this may be any block, the block itself too.
        let above: Vec<usize> = (blocks.clone())
            .filter(|&other| {
                dominators[block] >> other & 1 != 0 && (other != block || dominators[block] == u32::MAX)
            })
            .collect();
        let earlier = above[nodes.get(block - 1).map_or(above.len() - 1, |node| node.earlier % above.len())];
        let sources = &predecessors[block];
        lines.push(format!("  bb.{block}:"));
        let mut successors: Vec<_> =
            blocks.clone().filter(|&to| leads_to(ends[block], to)).map(|to| format!("%bb.{to}")).collect();
        if block % 2 == 0 {
            successors.reverse();
        }
        let mut body = vec![format!("successors: {}", successors.join(", "))];
        for name in ["lane", "shared"] {
            let inputs: Vec<_> = sources.iter().map(|from| format!("%{name}{from}, %bb.{from}")).collect();
            let value = if inputs.is_empty() {
                format!("COPY %{name}{block}")
            } else {
                format!("G_PHI {}", inputs.join(", "))
            };
            body.push(format!("%{name}_in{block}:_(s16) = {value}"));
        }
        for name in ["lane", "shared"] {
            body.push(format!("%{name}_mul{block}:_(s16) = G_MUL %{name}_in{block}, %factor"));
            body.push(format!("%{name}_sum{block}:_(s16) = G_ADD %{name}_mul{block}, %{name}{earlier}"));
            body.push(format!("%{name}{block}:_(s16) = G_ADD %{name}_sum{block}, %factor"));
            body.push(format!("%{name}_test{block}:_(s1) = G_ICMP intpred(ult), %{name}{block}, %bound"));
        }
        let jump = |to: usize| (to != block + 1).then(|| format!("G_BR %bb.{to}"));
        match ends[block] {
            End::Return if has_result => body.extend([
                format!("%result{block}:_(s32) = G_ZEXT %lane{block}"),
                format!("$vgpr0 = COPY %result{block}"),
                "SI_RETURN implicit $vgpr0".to_owned(),
            ]),
            End::Return => body.push("S_ENDPGM 0".to_owned()),
            End::Trap => body.push("G_TRAP".to_owned()),
            End::Jump(to) => body.extend(jump(to)),
            End::Branch(condition, taken, other) => {
                let condition = match condition {
                    Condition::Lane => format!("%lane_test{block}"),
                    Condition::Shared => format!("%shared_test{block}"),
                    Condition::Earlier => format!("%lane_test{earlier}"),
                    Condition::Constant(truth) => format!("%{truth}"),
                };
                body.push(format!("G_BRCOND {condition}, %bb.{taken}"));
                body.extend(jump(other));
            }
        }
        lines.extend(body.into_iter().map(|line| format!("    {line}")));
    }
    lines.join("\n") + "\n...\n"
}
