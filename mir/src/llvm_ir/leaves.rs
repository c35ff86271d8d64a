//! The scalars and vectors that a value of any type is made of, each of which gets a virtual register.

use super::lexer::Tokens;
use super::{Module, TypeShape};
use crate::{LowLevelType, ScalarKind};

/// A value with more leaves than this is refused, since a short type can ask for any number.
const MAX_LEAVES: usize = 1 << 12;
/// So is a longer vector, or a wider integer.
const MAX_LANES: u64 = 1 << 12;
const MAX_INTEGER_BITS: u64 = 1 << 16;

/// A scalar or a vector within a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// It tells integers from floats, and `<1 x i32>` from `i32`, as calling conventions do.
    pub ty: LowLevelType,
    /// Where it lies in the value in memory, in bytes.
    pub offset: u64,
}

impl LowLevelType {
    /// The type of a register of LLVM 22 that holds a leaf of this type.
    #[doc(hidden)]
    pub fn in_register(self) -> Self {
        if self.elements() == Some(1) { self.element().twin() } else { self.twin() }
    }

    /// Whether this is a leaf that holds floats.
    #[doc(hidden)]
    pub fn holds_floats(self) -> bool {
        self.kind() == ScalarKind::Float
    }
}

impl Module {
    /// The leaves of a type in order, or why registers cannot hold it. In LLVM this is `computeValueLLTs`.
    #[doc(alias = "computeValueLLTs")]
    pub fn leaves(&self, ty: &str) -> Result<Vec<Leaf>, &'static str> {
        let mut leaves = Vec::new();
        if ty != "void" {
            self.add_leaves(ty, 0, &mut leaves)?;
        }
        Ok(leaves)
    }

    /// The depth is bounded, since only a type that has a layout is entered.
    fn add_leaves(&self, ty: &str, offset: u64, leaves: &mut Vec<Leaf>) -> Result<(), &'static str> {
        let layout = self.type_layout(ty).ok_or("it is unknown, or has no size")?;
        if layout.scalable {
            return Err("it is scalable");
        }
        match self.type_shape(ty) {
            TypeShape::Array { .. } | TypeShape::Struct { .. } if layout.size == 0 => {}
            TypeShape::Array { count, element } => {
                for index in 0..count {
                    self.add_leaves(element, offset + index * (layout.size / count), leaves)?;
                }
            }
            TypeShape::Struct { fields, packed } => {
                for (at, field) in self.struct_fields(fields, packed) {
                    self.add_leaves(field, offset + at, leaves)?;
                }
            }
            _ if leaves.len() == MAX_LEAVES => return Err("it has too many members"),
            TypeShape::Vector { count: count @ 1..=MAX_LANES, element, .. } => {
                leaves.push(Leaf { ty: self.scalar_type(element)?.vector(count as u16, false), offset });
            }
            TypeShape::Vector { .. } => return Err("it has no lane, or too many"),
            _ => leaves.push(Leaf { ty: self.scalar_type(ty)?, offset }),
        }
        Ok(())
    }

    fn scalar_type(&self, ty: &str) -> Result<LowLevelType, &'static str> {
        match self.type_shape(ty) {
            TypeShape::Integer(bits @ 1..=MAX_INTEGER_BITS) => {
                Ok(LowLevelType::scalar_of_kind(ScalarKind::Integer, bits as u32))
            }
            TypeShape::Float(_) if matches!(self.resolved_type(ty), "bfloat" | "ppc_fp128") => {
                Err("generic MIR cannot tell it from the IEEE type of its size")
            }
            TypeShape::Float(bits) => Ok(LowLevelType::scalar_of_kind(ScalarKind::Float, bits as u32)),
            TypeShape::Pointer(space) => Ok(LowLevelType::pointer(space, self.layout().pointer(space).bits)),
            _ => Err("it is no scalar, or too wide"),
        }
    }

    /// The member that the indices of an `extractvalue` lead to: how many leaves come before it, and its type.
    pub fn member_leaves<'a>(&'a self, mut ty: &'a str, indices: &[u64]) -> Option<(usize, &'a str)> {
        let count = |ty| self.leaves(ty).ok().map(|leaves| leaves.len());
        let mut first = 0usize;
        for &index in indices {
            let index = usize::try_from(index).ok()?;
            (first, ty) = match self.type_shape(ty) {
                TypeShape::Array { count: length, element } if (index as u64) < length => {
                    (first.checked_add(index.checked_mul(count(element)?)?)?, element)
                }
                TypeShape::Struct { fields, .. } => {
                    let mut fields = Tokens::new(fields).items();
                    let before: Option<usize> = fields.by_ref().take(index).map(count).sum();
                    (first + before?, fields.next()?)
                }
                _ => return None,
            };
        }
        Some((first, ty))
    }
}
