//! Which debug values go with a sinking instruction. Nothing here affects what moves.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::llvm_ir::node_field;
use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, Name, Operand, Reg, SubRegIdx, VReg};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::utils::debug_location::resolve_node;
use crate::utils::debug_values::{Follower, debug_regs, leave_behind, point_at};

/// The debug values below the instruction being visited.
#[derive(Default)]
pub(super) struct DebugValues {
    /// From the bottom up.
    seen: Vec<InstrId>,
    /// For each register, the positions in `seen` of the values that read it.
    readers: FxHashMap<VReg, SmallVec<[usize; 2]>>,
    /// For a prefix of `seen`, whether a later value sets the same variable. It grows on demand,
    /// since telling variables apart reads the embedded IR.
    is_superseded: Vec<bool>,
    variables: FxHashSet<Variable>,
}

/// A variable, the part of it that is described, and the call that it was inlined at.
#[derive(PartialEq, Eq, Hash)]
struct Variable {
    node: Option<Operand>,
    fragment: Option<String>,
    inlined_at: Option<String>,
}

impl Variable {
    fn of(value: Instr<'_>) -> Self {
        let function = value.function();
        // The variable and its expression follow a `DBG_VALUE`'s two operands, and precede those of a list.
        let position = if value.debug_operand_range().start == 0 { 2 } else { 0 };
        let node = |name: Name| resolve_node(function.module(), function.text(name));
        let fragment = match value.operand(position + 1) {
            Some(&Operand::Literal(_, expression)) => node(expression).split_once("DW_OP_LLVM_fragment"),
            _ => None,
        };
        let call = value.debug_location().and_then(|location| node_field(node(location), "inlinedAt"));
        Self {
            node: value.operand(position).copied(),
            fragment: fragment.map(|(_, bits)| bits.to_owned()),
            inlined_at: call.map(str::to_owned),
        }
    }
}

impl DebugValues {
    pub fn start_block(&mut self) {
        if !self.seen.is_empty() {
            *self = Self::default();
        }
    }

    pub fn see(&mut self, value: Instr<'_>) {
        for reg in debug_regs(value).filter_map(|(_, operand)| operand.reg.virt()) {
            self.readers.entry(reg).or_default().push(self.seen.len());
        }
        self.seen.push(value.id());
    }

    /// The values that go with an instruction. One that would overtake a later value of its variable stays,
    /// and reads the source of the copy or nothing.
    pub fn followers(&mut self, function: &mut MachineFunction, id: InstrId) -> Vec<Follower> {
        let mut followers = Vec::new();
        let results: SmallVec<[VReg; 2]> =
            function.instr(id).defs().filter_map(|def| def.reg.virt()).collect();
        for result in results {
            for position in self.readers.remove(&result).unwrap_or_default() {
                while self.is_superseded.len() <= position {
                    let value = function.instr(self.seen[self.is_superseded.len()]);
                    self.is_superseded.push(!self.variables.insert(Variable::of(value)));
                }
                if self.is_superseded[position] {
                    leave_behind(function, id, self.seen[position], &[result.into()]);
                } else {
                    followers.push((self.seen[position], SmallVec::from_elem(result.into(), 1)));
                }
            }
        }
        followers
    }
}

/// When a copy goes to `to`, the debug values in blocks that it will no longer dominate read its source.
pub(super) fn forward_stranded_users(
    function: &mut MachineFunction,
    id: InstrId,
    to: BlockId,
    dominators: &DominatorTree,
) {
    let copy = function.instr(id);
    let result = copy.reg(0).and_then(Reg::virt).filter(|_| copy.is_copy());
    let Some((result, source)) = result.zip(copy.operand(1).and_then(Operand::as_reg)) else { return };
    let is_stranded = |value: Instr<'_>| {
        value.is_debug_value()
            && value.block_id() != copy.block_id()
            && !dominators.dominates(to, value.block_id())
    };
    let users = function.all_uses_of(result).filter(|used| is_stranded(used.instr));
    for (value, index, part) in
        users.map(|used| (used.instr.id(), used.index, used.operand.sub_reg)).collect::<Vec<_>>()
    {
        let whole = if part.is_part() {
            function.facts().compose_sub_regs(source.sub_reg, part)
        } else {
            Some(source.sub_reg)
        };
        let (reg, sub_reg) = whole.map_or((Reg::NONE, SubRegIdx::NONE), |whole| (source.reg, whole));
        point_at(function, value, index, reg, sub_reg);
    }
}
