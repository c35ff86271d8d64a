//! Splitting edges, and keeping a block's branches in step with the order of blocks.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Block, BlockId, Branch, Condition, Instr, MachineFunction, Name, Operand, Probability};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::utils::debug_location::merged_location;
use crate::utils::phis::rename_incoming_block;

/// Why no block can be put on an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Unsplittable {
    #[strum(to_string = "no branch takes it")]
    NotABranch,
    #[strum(to_string = "both ways of the branch take it")]
    BothWays,
    #[strum(to_string = "the target cannot rewrite the terminators")]
    UnknownBranch,
}

/// How a block reaches a successor.
#[derive(Clone, Copy)]
pub(crate) enum EdgeKind {
    Branch,
    JumpTable(usize),
}

/// Whether [`split_edges`] can put a block on an edge.
pub(crate) fn can_split(from: Block<'_>, to: BlockId) -> Result<EdgeKind, Unsplittable> {
    let function = from.function();
    match from.successors().iter().filter(|&&successor| successor == to).count() {
        _ if function.block(to).is_mid_block_edge_target() => return Err(Unsplittable::NotABranch),
        0 => return Err(Unsplittable::NotABranch),
        1 => {}
        _ => return Err(Unsplittable::BothWays),
    }
    if let Some(table) = jump_table_of(from).filter(|&table| is_only_user(from, table)) {
        return Ok(EdgeKind::JumpTable(table));
    }
    match function.target().analyze_branch(from) {
        Ok(Branch::Conditional { taken, otherwise, .. }) if otherwise == Some(taken) => {
            Err(Unsplittable::BothWays)
        }
        Ok(_) => Ok(EdgeKind::Branch),
        Err(_) => Err(Unsplittable::UnknownBranch),
    }
}

fn jump_table_of(block: Block<'_>) -> Option<usize> {
    block.function().target().jump_table_of(block.first_terminator()?)
}

/// Any other user of the table must be a predecessor of all its entries, so one entry is enough to look at.
fn is_only_user(user: Block<'_>, table: usize) -> bool {
    let function = user.function();
    let Some(&entry) = function.header.jump_tables.tables.get(table).and_then(|entries| entries.first())
    else {
        return false;
    };
    function.block(entry).predecessors().iter().map(|&id| function.block(id)).all(|other| {
        other.id() == user.id()
            || function.target().analyze_branch(other).is_ok()
            || jump_table_of(other).is_some_and(|used| used != table)
    })
}

/// Puts an empty block on each edge, directly after the edge's source. Taking many edges at once lets it
/// visit each PHI once, however wide.
pub(crate) fn split_edges(
    function: &mut MachineFunction,
    edges: &[(BlockId, BlockId)],
) -> Vec<Result<BlockId, Unsplittable>> {
    let blocks: Vec<_> = edges.iter().map(|&(from, to)| insert_block(function, from, to)).collect();
    let detours: FxHashMap<(BlockId, BlockId), BlockId> =
        edges.iter().zip(&blocks).filter_map(|(&edge, block)| Some((edge, block.ok()?))).collect();
    let mut visited = FxHashSet::default();
    for &(_, to) in edges.iter().filter(|&&(_, to)| visited.insert(to)) {
        rename_incoming_block(function, to, |from| detours.get(&(from, to)).copied());
    }
    blocks
}

fn insert_block(function: &mut MachineFunction, from: BlockId, to: BlockId) -> Result<BlockId, Unsplittable> {
    let kind = can_split(function.block(from), to)?;
    let followed_by = function.block(from).next().map(Block::id);
    let middle = function.new_block(Some(from));
    function.block_attributes_mut(middle).call_frame_size = function.block(to).attributes().call_frame_size;
    *function.live_ins_mut(middle) = function.block(to).live_ins().to_vec();
    redirect(function, from, to, middle);
    let detour = |block: BlockId| if block == to { middle } else { block };
    match kind {
        EdgeKind::Branch => update_branch(function, from, followed_by.map(detour)),
        EdgeKind::JumpTable(table) => {
            for entry in function.header.jump_tables.tables[table].iter_mut() {
                *entry = detour(*entry);
            }
        }
    }
    function.add_successor(middle, to, Probability::ONE);
    if followed_by != Some(to) {
        let location = branch_location(function, from);
        function.target().insert_branch(function, middle, &Branch::Jump(to), location);
    }
    Ok(middle)
}

/// Points a block's edge to `old`, and the terminators that name it, at `new`. PHIs are left as they are.
pub(crate) fn redirect(function: &mut MachineFunction, block: BlockId, old: BlockId, new: BlockId) {
    let mut mentions = Vec::new();
    for terminator in function.block(block).terminators().flat_map(Instr::bundle) {
        let operands =
            terminator.operands().iter().enumerate().filter(|(_, operand)| operand.block() == Some(old));
        mentions.extend(operands.map(|(index, operand)| (terminator.id(), index, operand.target_flags())));
    }
    for (terminator, index, flags) in mentions {
        function.set_operand(terminator, index, Operand::Block(new, flags));
    }
    function.replace_successor(block, old, new);
    function.target().after_redirecting(function, block, old, new);
}

/// Rewrites a block's branches for the block that now follows it, given the one that `followed` it before.
fn update_branch(function: &mut MachineFunction, id: BlockId, followed: Option<BlockId>) {
    let (target, block) = (function.target(), function.block(id));
    let Ok(branch) = target.analyze_branch(block) else { return };
    let follows = |other: BlockId| block.next().is_some_and(|next| next.id() == other);
    let go_to = |other| if follows(other) { Branch::FallThrough } else { Branch::Jump(other) };
    let fell_into = followed.filter(|&other| {
        !function.block(other).attributes().landing_pad && block.successors().contains(&other)
    });
    let wanted = match branch {
        Branch::FallThrough => fell_into.map(go_to),
        Branch::Jump(destination) => Some(go_to(destination)),
        Branch::Conditional { ref condition, taken, otherwise } => otherwise.or(fell_into).map(|otherwise| {
            match target.reverse_condition(condition).filter(|_| follows(taken)) {
                _ if taken == otherwise => go_to(taken),
                _ if must_keep_jump(block, condition) => {
                    Branch::Conditional { condition: condition.clone(), taken, otherwise: Some(otherwise) }
                }
                Some(condition) => Branch::Conditional { condition, taken: otherwise, otherwise: None },
                None => {
                    let otherwise = Some(otherwise).filter(|&other| !follows(other));
                    Branch::Conditional { condition: condition.clone(), taken, otherwise }
                }
            }
        }),
    };
    if let Some(wanted) = wanted.filter(|wanted| *wanted != branch) {
        let location = branch_location(function, id);
        target.remove_branch(function, id);
        target.insert_branch(function, id, &wanted, location);
    }
}

/// Lanai's `BRCC` is marked as a barrier, so llc cannot read a block that falls past one, though its own passes make
/// such blocks. A file of LLVM 22 gets llc's result, and an older one gets a result that its llc reads.
fn must_keep_jump(block: Block<'_>, condition: &Condition) -> bool {
    let function = block.function();
    function.is_of_older_release()
        && function.facts().opcode(condition.opcode).flags().contains(OpcodeFlags::BARRIER)
}

/// The source location that is true of all a block's branches.
fn branch_location(function: &mut MachineFunction, block: BlockId) -> Option<Name> {
    let branches = function.block(block).terminators().filter(|instr| instr.is_branch());
    let locations: Vec<_> = branches.map(Instr::debug_location).collect();
    locations.into_iter().reduce(|a, b| merged_location(function, a, b))?
}

/// Whether control runs off the end of the previous block into this one.
pub(crate) fn is_fallen_into(block: Block<'_>) -> bool {
    block.prev().is_some_and(|above| {
        above.successors().contains(&block.id()) && !above.last_non_debug().is_some_and(Instr::is_barrier)
    })
}
