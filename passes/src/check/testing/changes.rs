//! Which instructions of two functions differ, so that a test must run them.
//!
//! An instruction is unchanged only if it has a counterpart: in the corresponding block, in the same order, with the
//! same text but for liveness flags and names. A poor alignment only makes more instructions count as changed.

use std::hash::{BuildHasher, Hash, Hasher};

use rllc_mir::facts::generic;
use rllc_mir::{
    Block, BlockId, FrameIndex, Instr, InstrFlags, InstrId, LiteralKind, MachineFunction, MemFlags,
    MemOperand, Operand, Reg, RegFlags, SymbolKind,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::utils::sequence::{align, unique_pairs};

/// The changed instructions of one function. Those that nothing reaches are left out.
#[derive(Clone, Debug, Default)]
pub(super) struct Changed {
    pub instrs: FxHashSet<InstrId>,
    /// The blocks that have one.
    pub blocks: FxHashSet<BlockId>,
    /// The blocks to which a changed edge leads.
    pub destinations: FxHashSet<BlockId>,
    /// An instruction that now states something which no run can check.
    pub new_promise: Option<InstrId>,
    /// Whether the earlier function is the translation of the IR that the later was selected from.
    pub is_by_selection: bool,
}

/// What the two functions number in their own ways.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Register(Reg),
    Object(FrameIndex),
}

fn is_code(instr: &Instr<'_>) -> bool {
    !instr.is_debug_or_probe() && instr.opcode() != generic::JUMP_TABLE_DEBUG_INFO
}

fn code(block: Block<'_>) -> Vec<Instr<'_>> {
    block.instrs().filter(is_code).collect()
}

pub(super) fn instr_key(instr: Instr<'_>) -> u64 {
    const MEANINGFUL: RegFlags = RegFlags::DEF.union(RegFlags::UNDEF).union(RegFlags::INTERNAL);
    let (function, mut hasher) = (instr.function(), FxHasher::default());
    instr.opcode().hash(&mut hasher);
    for operand in instr.operands() {
        match *operand {
            Operand::Reg(register) => {
                let ty = register.reg.virt().and_then(|reg| function.vreg(reg).ty).map(|ty| ty.bits());
                let width = register.reg.virt().and_then(|_| function.operand_bits(register));
                (register.reg.phys(), register.sub_reg, register.flags & MEANINGFUL, ty, width)
                    .hash(&mut hasher);
            }
            Operand::Block(..) | Operand::Literal(LiteralKind::Metadata, _) => {}
            Operand::FrameIndex(index, flags) => {
                let object = function.stack_object(index);
                (object.map(|object| (object.size, object.offset)), index.is_fixed(), flags)
                    .hash(&mut hasher);
            }
            Operand::Literal(_, text) => function.text(text).hash(&mut hasher),
            Operand::RegMask(mask) | Operand::LiveOut(mask) => function.mask_words(mask).hash(&mut hasher),
            Operand::Symbol(symbol) => {
                let constant =
                    function.header.constants.get(symbol.id as usize).map(|constant| constant.value);
                let text = if symbol.kind == SymbolKind::ConstantPool { constant } else { symbol.name() };
                (text.map(|text| function.text(text)), symbol.offset, symbol.flags).hash(&mut hasher);
            }
            other => other.hash(&mut hasher),
        }
    }
    hasher.finish()
}

fn states_the_same(old: Instr<'_>, new: Instr<'_>) -> bool {
    let stated = |access: &MemOperand| (access.flags, access.ordering, access.size());
    old.flags() == new.flags()
        && old.mem_operands().iter().map(stated).eq(new.mem_operands().iter().map(stated))
}

fn promises_more(old: Instr<'_>, new: Instr<'_>) -> bool {
    let is_stronger = |(was, is): (&MemOperand, &MemOperand)| {
        is.align() > was.align()
            || (is.flags - was.flags).intersects(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE)
            || (was.flags - is.flags).contains(MemFlags::VOLATILE)
            || is.ordering != was.ordering
            || is.sync_scope.map(|name| new.function().text(name))
                != was.sync_scope.map(|name| old.function().text(name))
    };
    let (was, is) = (old.mem_operands(), new.mem_operands());
    (new.flags() - old.flags()).intersects(InstrFlags::PROMISES)
        || was.len() == is.len() && was.iter().zip(is).any(is_stronger)
}

/// The blocks that an instruction names, also through a jump table.
fn named_blocks(instr: Instr<'_>) -> Vec<BlockId> {
    let mut blocks = Vec::new();
    for operand in instr.operands() {
        blocks.extend(operand.block());
        if let Some(symbol) = operand.symbol().filter(|symbol| symbol.kind == SymbolKind::JumpTable) {
            blocks.extend(
                instr.function().header.jump_tables.tables.get(symbol.id as usize).into_iter().flatten(),
            );
        }
    }
    blocks
}

fn falls_to(block: Block<'_>) -> Option<BlockId> {
    let next = block.next()?.id();
    (block.successors().contains(&next) && !block.last_non_debug().is_some_and(Instr::is_barrier))
        .then_some(next)
}

fn reachable(function: &MachineFunction, from: impl IntoIterator<Item = BlockId>) -> FxHashSet<BlockId> {
    let (mut seen, mut pending) = (FxHashSet::default(), Vec::from_iter(from));
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(function.block(block).successors());
        }
    }
    seen
}

/// Pairs blocks by their code, then by the IR's names, and the rest by the edges from those.
fn pair_blocks(functions: [&MachineFunction; 2]) -> FxHashMap<BlockId, BlockId> {
    let blocks = functions.map(|function| function.blocks().collect::<Vec<_>>());
    let name = |block: Block<'_>| {
        FxBuildHasher.hash_one(block.attributes().ir_block.map(|name| block.function().text(name)))
    };
    let content = |block: Block<'_>| {
        FxBuildHasher.hash_one((name(block), code(block).into_iter().map(instr_key).collect::<Vec<_>>()))
    };
    let keys = |key: &dyn Fn(Block<'_>) -> u64| {
        blocks.each_ref().map(|side| side.iter().map(|&block| key(block)).collect::<Vec<_>>())
    };
    let (contents, names) = (keys(&content), keys(&name));
    let unique =
        |keys: &[Vec<u64>; 2]| unique_pairs(keys.each_ref().map(|side| side.iter().copied().zip(0..)));
    let guesses = [
        vec![(0, 0)],
        unique(&contents),
        unique(&names),
        align(&contents[0], &contents[1]),
        align(&names[0], &names[1]),
    ];

    let (mut pairs, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for (old, new) in guesses.into_iter().flatten() {
        let (old, new) = (blocks[0][old].id(), blocks[1][new].id());
        if !pairs.contains_key(&old) && taken.insert(new) {
            pairs.insert(old, new);
        }
    }
    pairs
}

fn names(instr: Instr<'_>) -> impl Iterator<Item = (Named, bool)> {
    instr.operands().iter().filter_map(|operand| match *operand {
        Operand::Reg(register) if register.reg.is_virtual() => {
            Some((Named::Register(register.reg), register.is_def()))
        }
        Operand::FrameIndex(index, _) => Some((Named::Object(index), true)),
        _ => None,
    })
}

/// All that an edge reaches of a function on either side of instruction selection.
pub(super) fn by_selection(function: &MachineFunction) -> Changed {
    let blocks = reachable(function, function.entry().map(Block::id));
    let instrs = function.instrs().filter(|instr| is_code(instr) && blocks.contains(&instr.block_id()));
    let instrs = instrs.map(Instr::id).collect();
    Changed { instrs, destinations: blocks.clone(), blocks, new_promise: None, is_by_selection: true }
}

/// Both functions must have a block.
pub(super) fn find(functions: [&MachineFunction; 2]) -> [Changed; 2] {
    let blocks = pair_blocks(functions);
    let mut pairs = Vec::new();
    for old in functions[0].blocks() {
        let Some(&new) = blocks.get(&old.id()) else { continue };
        let instrs = [code(old), code(functions[1].block(new))];
        let [old_keys, new_keys] =
            instrs.each_ref().map(|side| Vec::from_iter(side.iter().copied().map(instr_key)));
        pairs.extend(
            align(&old_keys, &new_keys).into_iter().map(|(old, new)| (instrs[0][old], instrs[1][new])),
        );
    }

    // Definitions say first which names correspond. Those of changed instructions are then learned from uses.
    let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
    for takes_uses in [false, true] {
        for &(old, new) in &pairs {
            for ((old, is_def), (new, _)) in names(old).zip(names(new)) {
                if (is_def || takes_uses) && !forward.contains_key(&old) && !backward.contains_key(&new) {
                    forward.insert(old, new);
                    backward.insert(new, old);
                }
            }
        }
    }

    let mut changed = [Changed::default(), Changed::default()];
    let mut kept = [FxHashSet::default(), FxHashSet::default()];
    for (old, new) in pairs {
        let (was, is) = (named_blocks(old), named_blocks(new));
        let has_same_blocks =
            was.len() == is.len() && was.iter().zip(&is).all(|(was, is)| blocks.get(was) == Some(is));
        if has_same_blocks && names(old).zip(names(new)).all(|(old, new)| forward.get(&old.0) == Some(&new.0))
        {
            if promises_more(old, new) {
                changed[1].new_promise.get_or_insert(new.id());
            }
            if states_the_same(old, new) {
                kept[0].insert(old.id());
                kept[1].insert(new.id());
            }
        }
    }
    for (&old, &new) in &blocks {
        let (was, is) = (falls_to(functions[0].block(old)), falls_to(functions[1].block(new)));
        if was.map(|was| blocks.get(&was).copied()) != is.map(Some) {
            changed[0].destinations.extend(was);
            changed[1].destinations.extend(is);
        }
    }
    for ((function, changed), kept) in functions.into_iter().zip(&mut changed).zip(kept) {
        let reached = reachable(function, function.entry().map(Block::id));
        for instr in function.instrs().filter(is_code) {
            if !kept.contains(&instr.id()) && reached.contains(&instr.block_id()) {
                changed.instrs.insert(instr.id());
                changed.blocks.insert(instr.block_id());
                if instr.is_branch() {
                    changed.destinations.extend(instr.operands().iter().filter_map(Operand::block));
                }
            }
        }
        // An EH pad may see what has changed, and no run goes there.
        let later = reachable(function, changed.blocks.iter().copied());
        changed
            .destinations
            .extend(later.into_iter().filter(|&block| function.block(block).is_mid_block_edge_target()));
        changed.destinations.retain(|block| reached.contains(block));
    }
    changed
}
