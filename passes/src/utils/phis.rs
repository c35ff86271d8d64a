//! Making and dividing PHIs.

use rllc_mir::facts::generic;
use rllc_mir::{
    Block, BlockId, Instr, InstrId, MachineFunction, NewInstr, Operand, Place, Properties, RegFlags,
    RegOperand, VReg,
};
use rustc_hash::FxHashSet;

/// Where a block's next PHI goes. The place stays right as PHIs are put there, so that many cost one search.
pub(crate) fn end_of_phis(block: Block<'_>) -> Place {
    block.before(block.instrs().find(|instr| !instr.is_phi()))
}

/// Makes a PHI whose result is a register like `model`.
pub(crate) fn new_phi(
    function: &mut MachineFunction,
    place: Place,
    model: VReg,
    inputs: impl Iterator<Item = (RegOperand, BlockId)>,
) -> VReg {
    let result = function.new_vreg_like(model);
    let opcode = if function.class_of(result).is_some() { generic::PHI } else { generic::G_PHI };
    let operands = inputs.flat_map(|(input, from)| [input.into(), Operand::from(from)]);
    function.insert(place, NewInstr::new(opcode).def(result).operands(operands));
    function.set_properties(Properties::NO_PHIS, false);
    result
}

/// Gives each PHI of `join` one input from `middle` in place of those from `sources`.
pub(crate) fn split_phis(
    function: &mut MachineFunction,
    join: BlockId,
    sources: &FxHashSet<BlockId>,
    middle: BlockId,
) {
    let place = end_of_phis(function.block(middle));
    for phi in function.block(join).phis().map(Instr::id).collect::<Vec<_>>() {
        split_phi(function, phi, sources, middle, place);
    }
}

fn split_phi(
    function: &mut MachineFunction,
    id: InstrId,
    sources: &FxHashSet<BlockId>,
    middle: BlockId,
    place: Place,
) -> Option<()> {
    let phi = function.instr(id);
    let inputs = phi.phi_inputs().map(|(_, input, from)| (input, from));
    let (moved, staying): (Vec<_>, Vec<_>) = inputs.partition(|(_, from)| sources.contains(from));
    let (result, (first, _)) = (phi.reg(0)?.virt()?, *moved.first()?);
    let rebuilt = NewInstr::new(phi.opcode()).origin(phi).operand(*phi.operand(0)?);
    let input = match moved.iter().all(|&(input, _)| input == first) {
        true => first,
        false => RegOperand::new(new_phi(function, place, result, moved.into_iter()), RegFlags::empty()),
    };
    let operands = staying
        .into_iter()
        .chain([(input, middle)])
        .flat_map(|(input, from)| [input.into(), Operand::from(from)]);
    function.insert(Place::Before(id), rebuilt.operands(operands));
    function.erase(id);
    Some(())
}

/// Makes the PHIs of `join` name another predecessor wherever `new_name` gives one.
pub(crate) fn rename_incoming_block(
    function: &mut MachineFunction,
    join: BlockId,
    new_name: impl Fn(BlockId) -> Option<BlockId>,
) {
    let mut changes = Vec::new();
    for phi in function.block(join).phis() {
        changes.extend(
            phi.phi_inputs().filter_map(|(index, _, from)| Some((phi.id(), index + 1, new_name(from)?))),
        );
    }
    for (phi, index, block) in changes {
        function.set_operand(phi, index, block);
    }
}
