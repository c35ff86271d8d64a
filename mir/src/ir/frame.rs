//! The stack frame and its objects.

use super::MachineFunction;
use crate::{BlockId, Name, PhysReg};

/// A stack object: ordinary ones count up from 0, fixed ones down from -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameIndex(pub i32);

impl FrameIndex {
    /// Whether the object has a place before the frame is laid out: `%fixed-stack.N`.
    pub const fn is_fixed(self) -> bool {
        self.0 < 0
    }
}

/// What a stack object is for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum StackObjectKind {
    #[default]
    Default,
    SpillSlot,
    VariableSized,
}

/// Which stack an object is on.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum StackId {
    #[default]
    Default,
    SgprSpill,
    ScalableVector,
    ScalablePredicateVector,
    WasmLocal,
    Noalloc,
}

/// The metadata that ties a place to source variables, as written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct VariableInfo {
    pub variable: Option<Name>,
    pub expression: Option<Name>,
    pub location: Option<Name>,
}

/// One object of the frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackObject {
    /// Its `id` in the input, which may differ from its index.
    #[doc(hidden)]
    pub written_id: u32,
    /// The name of its `alloca`.
    pub name: Option<Name>,
    /// What it is for.
    pub kind: StackObjectKind,
    /// Bytes from the stack pointer on entry.
    pub offset: i64,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment in bytes.
    pub alignment: u64,
    /// The stack that holds it.
    #[doc(hidden)]
    pub stack_id: StackId,
    /// Whether the function never writes it.
    pub immutable: bool,
    /// Whether a pointer of the IR may point to it.
    pub aliased: bool,
    /// The register that it saves, and whether the epilogue restores that.
    #[doc(hidden)]
    pub callee_saved: Option<(PhysReg, bool)>,
    /// Its offset in the block of local objects.
    #[doc(hidden)]
    pub local_offset: Option<i64>,
    /// The variables that live in it.
    #[doc(hidden)]
    pub variables: VariableInfo,
}

/// A block where callee-saved registers are saved or restored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct SavePoint {
    pub block: BlockId,
    pub registers: Vec<PhysReg>,
}

/// The keys of `frameInfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct FrameInfo {
    pub frame_address_taken: bool,
    pub return_address_taken: bool,
    pub has_stack_map: bool,
    pub has_patch_point: bool,
    pub stack_size: u64,
    pub offset_adjustment: i32,
    pub max_alignment: u64,
    pub adjusts_stack: bool,
    pub has_calls: bool,
    pub stack_protector: Option<FrameIndex>,
    pub function_context: Option<FrameIndex>,
    pub max_call_frame_size: Option<u32>,
    pub cv_bytes_of_callee_saved_registers: u32,
    pub has_opaque_sp_adjustment: bool,
    pub has_va_start: bool,
    pub has_must_tail_in_var_arg_func: bool,
    pub has_tail_call: bool,
    pub callee_saved_info_valid: bool,
    pub local_frame_size: u32,
    pub save_points: Vec<SavePoint>,
    pub restore_points: Vec<SavePoint>,
}

/// A function's stack frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "MachineFrameInfo")]
pub struct Frame {
    /// Facts about the whole frame.
    pub info: FrameInfo,
    /// The objects with indices 0, 1, ….
    pub objects: Vec<StackObject>,
    /// The objects with indices -1, -2, ….
    pub fixed_objects: Vec<StackObject>,
}

impl Frame {
    /// The object at an index.
    #[inline]
    pub fn object(&self, index: FrameIndex) -> Option<&StackObject> {
        if index.is_fixed() {
            self.fixed_objects.get(!index.0 as usize)
        } else {
            self.objects.get(index.0 as usize)
        }
    }

    /// Whether the object holds the same value throughout. A tail call may overwrite any argument.
    pub fn is_immutable(&self, index: FrameIndex) -> bool {
        !self.info.has_tail_call && self.object(index).is_some_and(|object| object.immutable)
    }

    /// Whether some object's size is known only at run time.
    pub fn has_variable_sized_objects(&self) -> bool {
        self.objects.iter().any(|object| object.kind == StackObjectKind::VariableSized)
    }

    /// The N that the object prints with, in `%stack.N` or `%fixed-stack.N`.
    pub fn printed_id(&self, index: FrameIndex) -> i64 {
        i64::from(index.0) + if index.is_fixed() { self.fixed_objects.len() as i64 } else { 0 }
    }
}

impl MachineFunction {
    /// The stack object at an index.
    #[doc(alias = "MachineFrameInfo")]
    pub fn stack_object(&self, index: FrameIndex) -> Option<&StackObject> {
        self.frame.object(index)
    }

    /// Every stack object, the fixed ones first.
    pub fn stack_objects(&self) -> impl Iterator<Item = (FrameIndex, &StackObject)> {
        let fixed = (0..).map(|position: i32| FrameIndex(!position)).zip(&self.frame.fixed_objects);
        fixed.chain((0..).map(FrameIndex).zip(&self.frame.objects))
    }

    /// The size of the frame in bytes, once it has been laid out.
    pub fn stack_size(&self) -> Option<u64> {
        self.frame.info.callee_saved_info_valid.then_some(self.frame.info.stack_size)
    }

    /// Makes a stack object. The alignment, in bytes like the size, is rounded up to a power of two.
    #[doc(alias("CreateStackObject", "CreateSpillStackObject", "CreateVariableSizedObject"))]
    pub fn new_stack_object(&mut self, kind: StackObjectKind, size: u64, alignment: u64) -> FrameIndex {
        self.frame_changed();
        let alignment = alignment.min(1 << 32).next_power_of_two();
        let written_id = self.frame.objects.len() as u32;
        self.frame.objects.push(StackObject { written_id, kind, size, alignment, ..StackObject::default() });
        self.frame.info.max_alignment = self.frame.info.max_alignment.max(alignment);
        FrameIndex(written_id as i32)
    }

    /// Makes an object at an offset among the incoming arguments.
    #[doc(hidden)]
    #[doc(alias = "CreateFixedObject")]
    pub fn new_fixed_object(&mut self, offset: i64, size: u64, immutable: bool) -> FrameIndex {
        self.frame_changed();
        let alignment = 1 << (self.target().stack_alignment(self) | offset as u64).trailing_zeros();
        let written_id = self.frame.fixed_objects.len() as u32;
        let object = StackObject { written_id, offset, size, alignment, immutable, ..StackObject::default() };
        self.frame.fixed_objects.push(StackObject { aliased: !immutable, ..object });
        FrameIndex(!(written_id as i32))
    }
}
