//! The types of generic virtual registers and of memory operands.

use std::fmt;

/// What a scalar holds. Releases of LLVM after 22 can say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    /// `s32`, which mixes with each of the others.
    Any,
    /// `i32`
    Integer,
    /// `f32`
    Float,
    /// `bf16`
    BFloat,
}

impl ScalarKind {
    /// What stands before the number of bits.
    pub(crate) const fn prefix(self) -> &'static str {
        match self {
            Self::Any => "s",
            Self::Integer => "i",
            Self::Float => "f",
            Self::BFloat => "bf",
        }
    }
}

/// A scalar (`s32`, `i32`, `f32`), a pointer (`p0`) or a vector of either (`<vscale x 4 x s32>`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "LLT")]
pub struct LowLevelType {
    element_bits: u32,
    address_space: u32,
    /// 0 for what is no vector.
    elements: u16,
    pointer: bool,
    scalable: bool,
    kind: ScalarKind,
}

impl LowLevelType {
    /// A scalar of `bits` bits.
    pub const fn scalar(bits: u32) -> Self {
        Self::scalar_of_kind(ScalarKind::Any, bits)
    }

    pub(crate) const fn scalar_of_kind(kind: ScalarKind, bits: u32) -> Self {
        Self { element_bits: bits, address_space: 0, elements: 0, pointer: false, scalable: false, kind }
    }

    /// What a scalar, or the element of a vector, holds.
    #[doc(hidden)]
    pub const fn kind(self) -> ScalarKind {
        self.kind
    }

    /// The type that means the same in LLVM 22: `s32` for `i32` and `f32`. There is none for `bf16`, which stays.
    #[doc(hidden)]
    pub const fn twin(self) -> Self {
        if matches!(self.kind, ScalarKind::BFloat) { self } else { Self { kind: ScalarKind::Any, ..self } }
    }

    /// Whether one may stand where the other is wanted, as `s32` may for `i32`, but `f32` may not.
    #[doc(hidden)]
    pub fn mixes_with(self, other: Self) -> bool {
        let is_any = self.kind == ScalarKind::Any || other.kind == ScalarKind::Any;
        self == other || is_any && Self { kind: other.kind, ..self } == other
    }

    /// A pointer of `bits` bits into an address space.
    pub const fn pointer(address_space: u32, bits: u32) -> Self {
        Self { address_space, pointer: true, ..Self::scalar(bits) }
    }

    /// A vector of this type's element.
    pub const fn vector(self, elements: u16, scalable: bool) -> Self {
        Self { elements, scalable, ..self }
    }

    /// The element of a vector, or the type itself.
    pub const fn element(self) -> Self {
        self.vector(0, false)
    }

    /// A type of this shape, with another element.
    #[doc(hidden)]
    pub const fn with_element(self, element: Self) -> Self {
        element.vector(self.elements, self.scalable)
    }

    /// The same type, with a scalar of their width in place of pointers.
    #[doc(hidden)]
    pub const fn without_pointers(self) -> Self {
        Self { pointer: false, address_space: 0, ..self }
    }

    /// The number of elements, or its minimum if scalable, for a vector.
    pub fn elements(self) -> Option<u16> {
        self.is_vector().then_some(self.elements)
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn address_space(self) -> Option<u32> {
        self.pointer.then_some(self.address_space)
    }

    /// The size in bits, or its minimum if scalable.
    pub fn bits(self) -> u64 {
        u64::from(self.element_bits) * u64::from(self.elements.max(1))
    }

    /// Whether this is `sN`, `iN` or a floating-point type.
    pub const fn is_scalar(self) -> bool {
        !self.pointer && !self.is_vector()
    }

    /// Whether this is `pN`.
    pub const fn is_pointer(self) -> bool {
        self.pointer && !self.is_vector()
    }

    /// Whether this is a vector.
    pub const fn is_vector(self) -> bool {
        self.elements != 0
    }

    /// Whether the size is a multiple of `vscale`.
    pub const fn is_scalable(self) -> bool {
        self.scalable
    }
}

impl fmt::Display for LowLevelType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.elements(), self.address_space()) {
            (Some(count), _) if self.scalable => write!(out, "<vscale x {count} x {}>", self.element()),
            (Some(count), _) => write!(out, "<{count} x {}>", self.element()),
            (None, Some(space)) => write!(out, "p{space}"),
            (None, None) => write!(out, "{}{}", self.kind.prefix(), self.element_bits),
        }
    }
}
