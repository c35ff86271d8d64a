//! Merges returns into one, with PHIs for the values that they leave in physical registers.

use rllc_mir::facts::generic::{COPY, G_INTRINSIC_CONVERGENT};
use rllc_mir::{
    BlockId, Diagnostic, Instr, InstrId, LiteralKind, LowLevelType, MachineFunction, NewInstr, Operand,
    PhysReg, Place, RegConstraint, RegFlags, RegOperand, VReg,
};

use crate::utils::debug_location::merged_location;
use crate::utils::phis::new_phi;

/// Adds a last block that returns in place of `blocks`. Its PHIs name those as predecessors, and leading them there
/// is left to the caller.
pub(super) fn merge(function: &mut MachineFunction, blocks: &[BlockId]) -> Result<(), Diagnostic> {
    let returns: Vec<Instr> =
        blocks.iter().filter_map(|&block| function.block(block).first_terminator()).collect();
    let Some(&first) = returns.first() else { return Ok(()) };
    for &other in &returns {
        check_mergeable(first, other)?;
    }
    let mut results: Vec<PhysReg> = Vec::new();
    for reg in first.uses().filter(|used| !used.is_undef()).filter_map(|used| used.reg.phys()) {
        if !function.is_reserved(reg) && !results.contains(&reg) {
            results.push(reg);
        }
    }
    let copy = NewInstr::copy_of(first);
    let locations: Vec<_> = returns.iter().map(|instr| instr.debug_location()).collect();
    let returns: Vec<InstrId> = returns.into_iter().map(Instr::id).collect();
    let location = locations.into_iter().reduce(|a, b| merged_location(function, a, b)).flatten();

    let block = function.new_block(None);
    let common = function.insert(Place::End(block), copy.debug_location(location));
    for reg in results {
        let Some(class) = function.facts().minimal_class(reg) else { continue };
        let ty = LowLevelType::scalar(function.subtarget().class_size_bits(class));
        let values: Vec<VReg> =
            returns.iter().map(|&before| take_result(function, before, reg, ty)).collect();
        let inputs =
            values.iter().map(|&value| RegOperand::new(value, RegFlags::empty())).zip(blocks.iter().copied());
        let mut value = new_phi(function, Place::Start(block), values[0], inputs);
        // The PHI may differ between lanes, and an SGPR holds one value for the wave.
        if !function.facts().class_is_divergent(class) {
            let (first_lane, name) =
                (function.new_vreg_like(value), function.intern("intrinsic(@llvm.amdgcn.readfirstlane)"));
            let call = NewInstr::new(G_INTRINSIC_CONVERGENT)
                .def(first_lane)
                .operand(Operand::Literal(LiteralKind::Intrinsic, name));
            function.insert(Place::Before(common), call.reg(value).debug_location(location));
            value = first_lane;
        }
        function
            .insert(Place::Before(common), NewInstr::new(COPY).def(reg).reg(value).debug_location(location));
    }
    Ok(())
}

fn check_mergeable(first: Instr<'_>, other: Instr<'_>) -> Result<(), Diagnostic> {
    if other.is_call() {
        return Err(Diagnostic::error(other.span(), "only some lanes of a wave may reach this tail call")
            .with_help("make it an ordinary call, followed by a return"));
    }
    let is_same = other.is_return()
        && first.opcode() == other.opcode()
        && first.operands().len() == other.operands().len()
        && first.operands().iter().zip(other.operands()).all(|(a, b)| a.is_identical(b))
        && other.uses().all(|used| !used.reg.is_virtual());
    if is_same {
        return Ok(());
    }
    Err(Diagnostic::error(other.span(), "lanes may leave by different returns, which cannot become one")
        .with_related(first.span(), "the first of them")
        .with_help("give each the same opcode and operands, and no virtual register"))
}

/// The value that a register has at a return, in a generic register of type `ty`.
fn take_result(function: &mut MachineFunction, before: InstrId, reg: PhysReg, ty: LowLevelType) -> VReg {
    if let Some((copy, value)) = plain_copy(function.instr(before), reg, ty) {
        function.erase(copy);
        return value;
    }
    let value = function.new_vreg(RegConstraint::None, Some(ty));
    function.insert(Place::Before(before), NewInstr::new(COPY).def(value).reg(reg));
    value
}

/// The `COPY` that sets a register for the return alone, and its source, if that has the type.
fn plain_copy(before: Instr<'_>, reg: PhysReg, ty: LowLevelType) -> Option<(InstrId, VReg)> {
    let function = before.function();
    let touches = |instr: &Instr<'_>| {
        instr.modifies_reg(reg) || instr.uses().any(|used| function.regs_overlap(used.reg, reg.into()))
    };
    let earlier = std::iter::successors(before.prev(), |instr| instr.prev());
    let copy = earlier.filter(|instr| !instr.is_debug()).find(touches)?;
    if copy.opcode() != COPY || copy.reg(0)?.phys()? != reg {
        return None;
    }
    let value = copy.whole_reg(1)?.virt()?;
    let info = function.vreg(value);
    (info.ty == Some(ty) && info.constraint == RegConstraint::None).then_some((copy.id(), value))
}
