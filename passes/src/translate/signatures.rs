//! What both sides of a call share: parameters as a calling convention sees them, and values in registers.

use rllc_mir::llvm_ir::{Leaf, TypeShape};
use rllc_mir::{LowLevelType, MemPointer, Operand, PhysReg, RegFlags, RegOperand, VReg};
use rllc_targets::lowering::{Assignment, Extension, Location, Parameter, Passing, Pieces, Role, Signature};

use super::{Done, Translator, invalid, not_covered};

/// Attributes that put an argument in a place of its own.
const SPECIAL_ATTRIBUTES: [&str; 7] =
    ["inreg", "nest", "swiftself", "swifterror", "swiftasync", "inalloca", "preallocated"];
/// The arguments on the stack may take so many bytes.
const MAX_STACK_BYTES: u64 = 1 << 30;

/// Looks up an attribute of a parameter or a result.
type Attributes<'a, 'm> = &'a dyn Fn(&str) -> Option<&'m str>;

pub(super) fn implicit(reg: PhysReg, flags: RegFlags) -> Operand {
    RegOperand::new(reg, flags | RegFlags::IMPLICIT).into()
}

/// The pieces of a result's leaf, and their registers.
pub(super) fn result_registers(passing: &Passing) -> Option<(Pieces, impl Iterator<Item = PhysReg>)> {
    let Passing::Direct(pieces, locations) = passing else { return None };
    Some((
        *pieces,
        locations
            .iter()
            .filter_map(|&place| if let Location::Register(reg) = place { Some(reg) } else { None }),
    ))
}

/// Leaves that lie in a row, for the pieces of a value that is passed by its address.
pub(super) fn in_a_row(pieces: Pieces) -> Vec<Leaf> {
    (0..pieces.count as u64)
        .map(|index| Leaf { ty: pieces.ty, offset: index * pieces.ty.bits() / 8 })
        .collect()
}

impl<'m> Translator<'m> {
    pub(super) fn parameter(&self, ty: &str, attribute: Attributes<'_, 'm>) -> Done<Parameter> {
        if let Some(name) = SPECIAL_ATTRIBUTES.into_iter().find(|name| attribute(name).is_some()) {
            return not_covered(format!("an argument or a result with `{name}`"));
        }
        let number = |name| {
            attribute(name)
                .and_then(|digits| digits.trim().parse::<u64>().ok())
                .filter(|bytes| bytes.is_power_of_two())
        };
        let object = |name| match attribute(name).and_then(|ty| self.module.type_layout(ty)) {
            Some(layout) => {
                Ok((layout.size, number("alignstack").or(number("align")).unwrap_or(layout.abi_alignment)))
            }
            None => invalid(format!("`{name}` needs a type with a size")),
        };
        let role = if attribute("byval").is_some() {
            object("byval").map(|(size, alignment)| Role::ByValue { size, alignment })?
        } else if attribute("byref").is_some() {
            object("byref").map(|(size, alignment)| Role::ByReference { size, alignment })?
        } else if attribute("sret").is_some() {
            Role::StructReturn
        } else {
            Role::Plain
        };
        let (shape, layout) = (self.module.type_shape(ty), self.module.type_layout(ty));
        if role != Role::Plain && !matches!(shape, TypeShape::Pointer(_)) {
            return invalid("only a pointer can have `byval`, `byref` or `sret`");
        }
        let extension = match shape {
            TypeShape::Integer(_) if attribute("signext").is_some() => Extension::Sign,
            TypeShape::Integer(_) if attribute("zeroext").is_some() => Extension::Zero,
            _ => Extension::Any,
        };
        Ok(Parameter {
            leaves: self.leaves(ty)?,
            size: layout.map_or(0, |layout| layout.size),
            alignment: layout.map_or(1, |layout| layout.abi_alignment),
            stack_alignment: number("alignstack"),
            extension,
            role,
            is_array: matches!(shape, TypeShape::Array { .. }),
            is_struct: matches!(shape, TypeShape::Struct { .. }),
            is_variadic: false,
        })
    }

    pub(super) fn stack_pointer_type(&self) -> LowLevelType {
        self.builder.pointer_type(self.builder.function.target().pseudo_address_space(MemPointer::Stack))
    }

    /// The first parameter of a function whose result fits in no registers.
    pub(super) fn hidden_result_pointer(&self) -> Parameter {
        let leaves = vec![Leaf { ty: self.stack_pointer_type(), offset: 0 }];
        Parameter { leaves, role: Role::StructReturn, ..Parameter::default() }
    }

    pub(super) fn assign(&self, signature: &Signature<'_>) -> Done<Assignment> {
        let assignment = self.lowering.assign_arguments(&self.builder.function, signature)?;
        if assignment.stack_bytes > MAX_STACK_BYTES {
            return not_covered("more than 1 GiB of arguments");
        }
        Ok(assignment)
    }

    /// Gives the implicit uses of the registers.
    pub(super) fn copy_to_registers(&mut self, values: Vec<(PhysReg, VReg)>) -> Vec<Operand> {
        let copy = |(reg, value)| {
            self.builder.copy_to(reg, value);
            implicit(reg, RegFlags::empty())
        };
        values.into_iter().map(copy).collect()
    }
}
