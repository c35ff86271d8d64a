//! The registers and stack objects that the keys of `machineFunctionInfo` name.

use rllc_mir::facts::TargetFacts;
use rllc_mir::text::yaml::Node;
use rllc_mir::{Diagnostic, MachineFunction, PhysReg, RegClassId};

pub(super) fn register_text(facts: &TargetFacts, reg: Option<PhysReg>) -> String {
    reg.map_or(String::new(), |reg| format!("${}", facts.reg_name(reg)))
}

pub(super) fn register_in(
    facts: &TargetFacts,
    node: &Node<'_>,
    class: RegClassId,
) -> Result<PhysReg, Diagnostic> {
    let reg = node.phys_reg(facts)?;
    if facts.class_contains(class, reg) {
        return Ok(reg);
    }
    Err(node.error(format!(
        "this key takes a register of class `{}`, which `{}` is not",
        facts.class_name(class),
        node.text()?
    )))
}

/// A register of a class, or the placeholder that stands for it until one is chosen.
pub(super) fn frame_register(
    facts: &TargetFacts,
    node: Option<&Node<'_>>,
    class: RegClassId,
    placeholder: PhysReg,
) -> Result<PhysReg, Diagnostic> {
    match node {
        Some(node) if node.phys_reg(facts)? != placeholder => register_in(facts, node, class),
        _ => Ok(placeholder),
    }
}

pub(super) fn optional_register(
    facts: &TargetFacts,
    node: Option<&Node<'_>>,
) -> Result<Option<PhysReg>, Diagnostic> {
    Ok(node.map(|node| node.phys_reg(facts)).transpose()?.filter(|&reg| reg != PhysReg::NONE))
}

pub(super) fn register_list(facts: &TargetFacts, nodes: &[Node<'_>]) -> Result<Vec<PhysReg>, Diagnostic> {
    nodes.iter().map(|node| node.phys_reg(facts)).collect()
}

/// `%stack.N` or `%fixed-stack.N`, without the object's name.
pub(super) fn stack_object(node: &Node<'_>, function: &MachineFunction) -> Result<String, Diagnostic> {
    let mut parts = node.text()?.split('.');
    let (kind, objects) = match parts.next() {
        Some(kind @ "%stack") => (kind, &function.frame.objects),
        Some(kind @ "%fixed-stack") => (kind, &function.frame.fixed_objects),
        _ => return Err(node.error("expected a stack object, such as `%stack.0`")),
    };
    // llc leaves dead objects out, so ids have gaps.
    let id = parts.next().and_then(|number| number.parse().ok());
    let position = objects.iter().position(|object| Some(object.written_id) == id);
    let position = position.ok_or_else(|| node.error("the function has no such stack object"))?;
    // Fixed objects are numbered from the last.
    let number = if kind == "%stack" { position } else { objects.len() - 1 - position };
    Ok(format!("{kind}.{number}"))
}
