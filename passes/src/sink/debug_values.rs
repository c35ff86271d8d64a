//! Keeping debug values and locations true as code moves. Nothing here affects what moves.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::module::{node_field, node_number};
use rllc_mir::{
    BlockId, Instr, InstrId, MachineFunction, Name, NewInstr, Operand, Place, Reg, RegOperand, SubRegIdx,
    VReg,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::debug_location::merged_location;

/// A debug value that is to be repeated after a moved instruction, with the registers that tie it to that.
pub(crate) type Follower = (InstrId, SmallVec<[Reg; 2]>);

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
struct Variable(Option<Operand>, Option<String>, Option<String>);

impl Variable {
    fn of(value: Instr<'_>) -> Self {
        let function = value.function();
        let position = if value.debug_operand_range().start == 0 { 2 } else { 0 };
        let node = |name: Name| {
            let text = function.text(name);
            node_number(text).and_then(|number| function.module().metadata(number)).unwrap_or(text)
        };
        let fragment = match value.operand(position + 1) {
            Some(&Operand::Literal(_, expression)) => node(expression).split_once("DW_OP_LLVM_fragment"),
            _ => None,
        };
        let call = value.debug_location().and_then(|location| node_field(node(location), "inlinedAt"));
        Self(
            value.operand(position).copied(),
            fragment.map(|(_, bits)| bits.to_owned()),
            call.map(str::to_owned),
        )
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

/// The register operands that give a variable's value, with their positions.
pub(crate) fn debug_regs(value: Instr<'_>) -> impl Iterator<Item = (usize, RegOperand)> {
    let range = value.debug_operand_range();
    value.reg_operands().filter(move |(index, _)| range.contains(index))
}

/// Moves an instruction into a block, before another or to the end, and repeats its followers after it.
pub(crate) fn move_with(
    function: &mut MachineFunction,
    id: InstrId,
    (block, before): (BlockId, Option<InstrId>),
    followers: &[Follower],
) {
    // The old line, shown among the new neighbours, would make a debugger jump back.
    if let Some(location) = function.instr(id).debug_location() {
        let mut rest =
            std::iter::successors(before.map(|id| function.instr(id)), |instr| instr.next_bundle());
        let neighbour = rest.find(|instr| !instr.is_debug()).and_then(Instr::debug_location);
        let merged = merged_location(function, Some(location), neighbour);
        function.set_debug_location(id, merged);
    }
    let place = before.map_or(Place::End(block), Place::Before);
    function.move_to(id, place);
    for (value, regs) in followers {
        function.insert(place, NewInstr::copy_of(function.instr(*value)));
        leave_behind(function, id, *value, regs);
    }
}

/// Makes a value that stays above `moved` stop reading that instruction's results, `regs`.
fn leave_behind(function: &mut MachineFunction, moved: InstrId, value: InstrId, regs: &[Reg]) {
    let readers: SmallVec<[_; 2]> = debug_regs(function.instr(value)).collect();
    let affected = readers.iter().filter(|(_, operand)| regs.contains(&operand.reg));
    let sources: Option<SmallVec<[_; 2]>> = affected
        .map(|&(index, operand)| Some((index, copy_source(function.instr(moved), operand)?)))
        .collect();
    match sources {
        Some(sources) => sources
            .into_iter()
            .for_each(|(index, source)| point_at(function, value, index, source.reg, source.sub_reg)),
        None => readers
            .into_iter()
            .for_each(|(index, _)| point_at(function, value, index, Reg::NONE, SubRegIdx::NONE)),
    }
}

/// What `read` equals before `instr` runs, if that is a plain copy to it.
fn copy_source(instr: Instr<'_>, read: RegOperand) -> Option<RegOperand> {
    let function = instr.function();
    let position = if instr.is_copy() { 1 } else { function.target().moved_operand(instr)? };
    let (result, source) = (instr.operand(0)?.as_reg()?, instr.operand(position)?.as_reg()?);
    // Before allocation, nothing says how long a physical register keeps its value.
    let is_lasting = if function.vreg_count() == 0 {
        source.reg.is_physical()
    } else {
        source.reg.is_virtual() && read.reg.is_virtual()
    };
    let is_same = read.reg == result.reg && read.sub_reg == result.sub_reg && read.sub_reg == source.sub_reg;
    (is_lasting && is_same).then_some(source)
}

pub(super) fn point_at(
    function: &mut MachineFunction,
    value: InstrId,
    index: usize,
    reg: Reg,
    sub_reg: SubRegIdx,
) {
    function.update_reg(value, index, |operand| {
        if operand.reg != reg {
            operand.flags -= rllc_mir::RegFlags::RENAMABLE;
        }
        (operand.reg, operand.sub_reg) = (reg, sub_reg);
    });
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
        point_at(
            function,
            value,
            index,
            whole.map_or(Reg::NONE, |_| source.reg),
            whole.unwrap_or(SubRegIdx::NONE),
        );
    }
}
