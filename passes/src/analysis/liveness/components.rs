//! Giving each connected set of a virtual register's values a register of its own.
//!
//! Two values are connected if they meet at a join, or if one instruction reads the one and writes the other.

use rllc_mir::{BlockId, Instr, InstrFlags, InstrId, MachineFunction, VReg};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    DefinedBy(InstrId),
    LiveInto(BlockId),
}

/// The values of one register.
#[derive(Default)]
struct Values {
    /// The definitions in each block, in order, with their keys of [`Instr::order`].
    defs: FxHashMap<BlockId, Vec<(u64, InstrId)>>,
    neighbours: FxHashMap<Value, Vec<Value>>,
}

impl Values {
    /// Nothing for a register that a PHI, a bundle or a mid-block edge has a part in.
    fn of(function: &MachineFunction, reg: VReg) -> Option<Self> {
        let mut values = Self::default();
        for def in function.defs_of(reg).map(|def| def.instr) {
            values.defs.entry(def.block_id()).or_default().push((def.order(), def.id()));
        }
        values.defs.values_mut().for_each(|defs| defs.sort_unstable());

        let mut live_into = Vec::new();
        for mention in function.defs_of(reg).chain(function.uses_of(reg)) {
            let instr = mention.instr;
            if instr.is_phi() || instr.flags().intersects(InstrFlags::BUNDLED) {
                return None;
            }
            if mention.operand.reads() {
                let read = values.before(instr);
                values.connect(read, values.defined_by(instr).unwrap_or(read), &mut live_into);
            }
        }
        while let Some(block) = live_into.pop().map(|block| function.block(block)) {
            for &pred in block.predecessors() {
                if block.is_mid_block_edge_target() && values.defs.contains_key(&pred) {
                    return None;
                }
                values.connect(values.reaching(pred, u64::MAX), Value::LiveInto(block.id()), &mut live_into);
            }
        }
        Some(values)
    }

    fn reaching(&self, block: BlockId, order: u64) -> Value {
        let defs = self.defs.get(&block).map_or(&[][..], Vec::as_slice);
        let earlier = &defs[..defs.partition_point(|&(def, _)| def < order)];
        earlier.last().map_or(Value::LiveInto(block), |&(_, def)| Value::DefinedBy(def))
    }

    fn before(&self, instr: Instr<'_>) -> Value {
        self.reaching(instr.block_id(), instr.order())
    }

    fn defined_by(&self, instr: Instr<'_>) -> Option<Value> {
        Some(self.reaching(instr.block_id(), instr.order() + 1))
            .filter(|&it| it == Value::DefinedBy(instr.id()))
    }

    /// Notes in `live_into` the block that `read` is live into, if that is news.
    fn connect(&mut self, read: Value, other: Value, live_into: &mut Vec<BlockId>) {
        if let Value::LiveInto(block) = read
            && !self.neighbours.contains_key(&read)
        {
            live_into.push(block);
        }
        self.neighbours.entry(read).or_default().push(other);
        self.neighbours.entry(other).or_default().push(read);
    }

    /// The number of each value's component. They are numbered from the definition that comes last.
    fn components(&self, layout: &[usize]) -> FxHashMap<Value, usize> {
        let mut blocks = Vec::from_iter(&self.defs);
        blocks.sort_unstable_by_key(|(block, _)| layout[block.index()]);
        let (mut numbers, mut count) = (FxHashMap::default(), 0);
        for &(_, def) in blocks.into_iter().flat_map(|(_, defs)| defs).rev() {
            if numbers.contains_key(&Value::DefinedBy(def)) {
                continue;
            }
            let mut work = vec![Value::DefinedBy(def)];
            while let Some(value) = work.pop() {
                if numbers.insert(value, count).is_none() {
                    work.extend(self.neighbours.get(&value).into_iter().flatten());
                }
            }
            count += 1;
        }
        numbers
    }
}

/// Splits the registers that have a `dead` definition and another, and says whether there was one to split. The
/// flags must be up to date. The work is bounded by that of [`BlockLiveness`](super::BlockLiveness).
#[doc(alias = "splitSeparateComponents", alias = "ConnectedVNInfoEqClasses")]
pub(crate) fn split_separate_components(function: &mut MachineFunction) -> bool {
    let may_split = |&reg: &VReg| {
        function.defs_of(reg).nth(1).is_some() && function.defs_of(reg).any(|def| def.operand.is_dead())
    };
    let candidates = Vec::from_iter(function.vregs().filter(may_split));
    if candidates.is_empty() {
        return false;
    }
    let mut layout = vec![0; function.block_count()];
    for (position, block) in function.blocks().enumerate() {
        layout[block.id().index()] = position;
    }
    let count_before = function.vreg_count();
    for reg in candidates {
        let Some(values) = Values::of(function, reg) else { continue };
        let components = values.components(&layout);
        let mut renamed = Vec::new();
        for mention in function.defs_of(reg).chain(function.all_uses_of(reg)) {
            let is_read = mention.operand.is_use() && !mention.operand.is_undef();
            let value =
                if is_read { Some(values.before(mention.instr)) } else { values.defined_by(mention.instr) };
            if let Some(&component) = value.and_then(|value| components.get(&value)) {
                renamed.push((mention.instr.id(), mention.index, component));
            }
        }
        let mut regs = vec![reg];
        for _ in 0..components.values().copied().max().unwrap_or(0) {
            regs.push(function.new_vreg_like(reg));
        }
        for (instr, index, component) in renamed {
            function.set_reg(instr, index, regs[component]);
        }
    }
    function.vreg_count() > count_before
}
