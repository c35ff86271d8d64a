//! A function's boolean keys, and the `MachineFunctionProperties` that follow from its body.

use crate::facts::generic;
use crate::text::keys::{COMPUTED_PROPERTIES, PROPERTY_KEYS};
use crate::text::yaml::Fields;
use crate::{Diagnostic, Instr, InstrId, MachineFunction, Properties, Span};

/// The properties that could be computed from the body, but that the header states.
pub type Stated = smallvec::SmallVec<[(Properties, &'static str, Span); 4]>;

pub fn read(function: &mut MachineFunction, fields: &mut Fields<'_, '_>) -> Result<Stated, Diagnostic> {
    let mut stated = Stated::new();
    for (key, property) in PROPERTY_KEYS {
        if let Some(node) = fields.get(key) {
            function.header.properties.set(property, node.bool()?);
            if COMPUTED_PROPERTIES.contains(property) {
                stated.push((property, key, node.span));
            }
        }
    }
    Ok(stated)
}

/// Fills in what the header leaves out. A header may claim less than is true, but not more.
pub fn compute(function: &mut MachineFunction, stated: &Stated) -> Result<(), Diagnostic> {
    let (mut phi, mut fake_use, mut tied, mut tied_apart) = (None, None, false, false);
    // The reader has made the instructions in order, and going by id is quicker than following the blocks.
    for instr in (0..function.instr_count() as u32).map(|id| function.instr(InstrId(id))) {
        if phi.is_none() && instr.is_phi() {
            phi = Some(instr.span());
        } else if instr.opcode() == generic::FAKE_USE {
            fake_use.get_or_insert(instr.span());
        }
    }
    for (instr, def, used) in function.tied_uses() {
        (tied, tied_apart) = (true, instr.reg(def) != Some(used));
        if tied_apart {
            break;
        }
    }
    let not_ssa = function.vregs().find_map(|reg| {
        let mut defs = function.defs_of(reg);
        let first = defs.next()?;
        defs.next().or(first.operand.sub_reg.is_part().then_some(first)).map(|def| def.instr.span())
    });
    let vreg = function.vregs().next().map(|reg| function.def_of(reg).map_or(function.span(), Instr::span));
    let witnesses = [
        (Properties::NO_PHIS, false, phi, "this is a PHI"),
        (Properties::IS_SSA, false, not_ssa, "this defines a register again, or only in part"),
        (Properties::NO_VREGS, false, vreg, "there is a virtual register"),
        (Properties::HAS_FAKE_USES, true, fake_use, "this is a fake use"),
    ];
    let properties = &mut function.header.properties;
    properties.set(Properties::TIED_OPERANDS_REWRITTEN, tied && !tied_apart);
    for (property, if_witnessed, witness, note) in witnesses {
        match (stated.iter().find(|stated| stated.0 == property), witness) {
            (None, _) => properties.set(property, witness.is_some() == if_witnessed),
            (Some(&(_, key, span)), Some(witness)) if properties.contains(property) != if_witnessed => {
                let message = format!("`{key}` is {}, but the function shows otherwise", !if_witnessed);
                return Err(Diagnostic::error(span, message).with_related(witness, note));
            }
            _ => {}
        }
    }
    Ok(())
}
