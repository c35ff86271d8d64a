//! Making and dividing PHIs.

use rllc_mir::facts::generic;
use rllc_mir::{
    BlockId, InstrId, MachineFunction, NewInstr, Operand, Place, Properties, RegFlags, RegOperand, VReg,
};
use rustc_hash::FxHashSet;

pub(crate) fn new_phi(
    function: &mut MachineFunction,
    block: BlockId,
    model: VReg,
    inputs: impl Iterator<Item = (RegOperand, BlockId)>,
) -> VReg {
    let result = function.new_vreg_like(model);
    let opcode = if function.class_of(result).is_some() { generic::PHI } else { generic::G_PHI };
    let operands = inputs.flat_map(|(input, from)| [input.into(), Operand::from(from)]);
    let last = function.block(block).phis().last();
    function.insert(
        last.map_or(Place::Start(block), |phi| Place::After(phi.id())),
        NewInstr::new(opcode).def(result).operands(operands),
    );
    function.header.properties -= Properties::NO_PHIS;
    result
}

/// Gives a PHI one input from `block` in place of those from `sources`.
pub(crate) fn split_phi(
    function: &mut MachineFunction,
    id: InstrId,
    sources: &FxHashSet<BlockId>,
    block: BlockId,
) -> Option<()> {
    let phi = function.instr(id);
    let inputs = phi.phi_inputs().map(|(_, input, from)| (input, from));
    let (moved, staying): (Vec<_>, Vec<_>) = inputs.partition(|(_, from)| sources.contains(from));
    let (result, (first, _)) = (phi.reg(0)?.virt()?, *moved.first()?);
    let rebuilt = NewInstr::new(phi.opcode()).origin(phi).operand(*phi.operand(0)?);
    let input = match moved.iter().all(|&(input, _)| input == first) {
        true => first,
        false => RegOperand::new(new_phi(function, block, result, moved.into_iter()), RegFlags::empty()),
    };
    let operands = staying
        .into_iter()
        .chain([(input, block)])
        .flat_map(|(input, from)| [input.into(), Operand::from(from)]);
    function.insert(Place::Before(id), rebuilt.operands(operands));
    function.erase(id);
    Some(())
}
