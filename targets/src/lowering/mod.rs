//! What a target tells the translation from LLVM IR: where its C calling convention puts each value, how it
//! calls and returns, and what the constraints of its inline assembly mean.
//!
//! A convention is stated as SelectionDAG applies it, since the checker holds llc's selection against it. What is
//! not known for certain is [`NotCovered`].

mod assign;

pub(crate) use assign::{Assigner, integer_pieces};
use rllc_mir::llvm_ir::Leaf;
use rllc_mir::subtarget::{Arch, Subtarget};
use rllc_mir::{
    AtomicOrdering, Builder, LowLevelType, MachineFunction, NewInstr, Opcode, Operand, PhysReg, RegClassId,
    RegConstraint, VReg,
};

/// What the translation cannot do, as the subject of "is not covered".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotCovered(pub String);

pub type Covered<T> = Result<T, NotCovered>;

pub fn not_covered<T>(what: impl Into<String>) -> Covered<T> {
    Err(NotCovered(what.into()))
}

/// The lowering of a subtarget, if it has one.
pub fn lowering_for(subtarget: &Subtarget) -> Covered<&'static dyn CallLowering> {
    let triple = subtarget.triple();
    match triple.arch() {
        Arch::AArch64 if triple.pointer_bits() == 64 && !triple.arch_name().ends_with("ec") => {
            Ok(&crate::aarch64::AArch64)
        }
        Arch::X86_64 if triple.pointer_bits() == 64 => Ok(&crate::x86::X86),
        Arch::Riscv32 | Arch::Riscv64 if !triple.is_big_endian() => Ok(&crate::riscv::RiscV),
        Arch::Amdgcn => Ok(&crate::amdgpu::Amdgpu),
        _ => not_covered(format!("the target {}", triple.as_str())),
    }
}

/// What fills the bits of a register above a narrow integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    Any,
    Zero,
    Sign,
}

/// What an attribute makes of a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// `sret`, or the hidden pointer to a result that fits in no registers.
    StructReturn,
    ByValue {
        size: u64,
        alignment: u64,
    },
    ByReference {
        size: u64,
        alignment: u64,
    },
}

/// A parameter, an argument or a result.
#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub leaves: Vec<Leaf>,
    pub size: u64,
    /// That of its type.
    pub alignment: u64,
    /// That of `alignstack`.
    pub stack_alignment: Option<u64>,
    pub extension: Extension,
    pub role: Role,
    pub is_array: bool,
    pub is_struct: bool,
    /// Whether it is among the `...`.
    pub is_variadic: bool,
}

/// The parameters of a function, or the arguments of a call.
#[derive(Clone, Debug)]
pub struct Signature<'a> {
    pub convention: &'a str,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(PhysReg),
    /// So many bytes into the arguments on the stack.
    Stack(u64),
}

/// How a leaf is cut up. An integer is extended to fill the pieces. A vector gets the lanes of vector pieces and
/// is padded to fill them, or gives each lane its share of scalar pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pieces {
    pub ty: LowLevelType,
    pub count: usize,
    /// The extension of an integer, and the width that it reaches. Bits above that are undefined.
    pub extension: (Extension, u64),
}

impl Pieces {
    pub(crate) fn new(ty: LowLevelType, count: usize, extension: Extension) -> Self {
        Self { ty, count, extension: (extension, ty.bits() * count as u64) }
    }

    /// A leaf that is passed as it is.
    pub(crate) fn whole(ty: LowLevelType) -> Self {
        Self::new(ty.in_register(), 1, Extension::Any)
    }
}

/// Where a leaf goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    Direct(Pieces, Vec<Location>),
    /// The caller stores the pieces in a row, and passes their address.
    Indirect(Pieces, Location),
    /// The object of a `byval` pointer lies at this offset among the arguments on the stack.
    CopyOnStack(u64),
    /// The caller copies the object of a `byval` pointer, and passes the copy's address.
    CopyByAddress(Location),
}

/// The places of all arguments.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// One for each leaf of each parameter.
    pub leaves: Vec<Passing>,
    pub stack_bytes: u64,
    /// How many integer registers are used up, and how many for floats and vectors.
    pub registers_used: [usize; 2],
}

/// How a variadic function finds its other arguments.
#[derive(Clone, Copy, Debug)]
pub enum VaList {
    /// A pointer that steps through slots of so many bytes. Any registers are saved right below `stack_start`, the
    /// offset of the first argument on the stack.
    Pointer { slot: u64, integers: &'static [PhysReg], stack_start: i64 },
    /// AAPCS64's: the stack, the ends of two save areas, and a negative offset from each.
    Aapcs { integers: &'static [PhysReg], vectors: &'static [PhysReg] },
    /// System V's: two offsets into one save area, the stack, and that area.
    SystemV { integers: &'static [PhysReg], vectors: &'static [PhysReg] },
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Symbol(Operand),
    Pointer(VReg),
}

/// A call whose arguments are about to be put in their registers.
pub struct CallSite<'a> {
    pub callee: Callee,
    pub signature: &'a Signature<'a>,
    pub assignment: &'a Assignment,
    /// Whether the call or its callee has an attribute.
    pub has_attribute: &'a dyn Fn(&str) -> bool,
}

/// A target's part of the translation. In LLVM this is `CallLowering`, with some of `TargetLowering`.
pub trait CallLowering: Sync {
    /// Where the arguments go, in a function that receives or passes them.
    fn assign_arguments(&self, function: &MachineFunction, signature: &Signature<'_>) -> Covered<Assignment>;

    /// Where each leaf of a result goes. There is no answer if it must be returned in memory.
    fn assign_result(&self, function: &MachineFunction, result: &Parameter) -> Covered<Option<Vec<Passing>>>;

    /// The register in which a function gives its `sret` pointer back, if it does.
    fn struct_return_register(&self) -> Option<PhysReg> {
        None
    }

    /// The leaves of each parameter, if the function gets them other than from a caller.
    fn kernel_arguments(&self, _: &mut Builder, _: &Signature<'_>) -> Covered<Option<Vec<Vec<VReg>>>> {
        Ok(None)
    }

    /// Fills in the `machineFunctionInfo` of a function that is called.
    fn describe(&self, _: &mut MachineFunction, _: &Signature<'_>, _: &Assignment) {}

    fn va_list(&self, function: &MachineFunction) -> Covered<VaList>;

    /// The address from which the offsets of outgoing arguments count.
    fn outgoing_arguments(&self, builder: &mut Builder) -> VReg;

    /// The pseudos that set up and destroy a call frame.
    fn call_frame(&self, function: &MachineFunction, bytes: u64) -> [NewInstr; 2] {
        let opcodes = function.target().call_frame_opcodes(function.subtarget());
        opcodes.map(|opcode| NewInstr::new(opcode).operand(bytes as i64).operand(0))
    }

    /// The call without its arguments and results. Hidden arguments are added to `inputs`.
    fn call(&self, builder: &mut Builder, site: &CallSite<'_>, inputs: &mut Vec<(PhysReg, VReg)>)
    -> NewInstr;

    /// The return, without its results.
    fn return_instr(&self, function: &MachineFunction) -> NewInstr;

    /// The width of the number of a lane. In LLVM this is `getVectorIdxWidth`.
    #[doc(alias = "getVectorIdxWidth")]
    fn lane_index_bits(&self, function: &MachineFunction) -> u32 {
        function.subtarget().triple().pointer_bits()
    }

    /// Whether `llvm.fmuladd` on floats of a width is fused. In LLVM this is `isFMAFasterThanFMulAndFAdd`.
    #[doc(alias = "isFMAFasterThanFMulAndFAdd")]
    fn has_fast_fma(&self, subtarget: &Subtarget, bits: u64) -> bool;

    /// Whether llc selects a compare-and-swap of less than 32 bits.
    fn has_narrow_swaps(&self) -> bool {
        true
    }

    /// Whether there is a `memcpy` to call.
    fn has_library(&self) -> bool {
        true
    }

    /// Whether llc's legalizer takes `G_VECREDUCE_*`. Otherwise an earlier pass of llc expands the intrinsics.
    fn has_reductions(&self) -> bool {
        false
    }

    /// The fences before and after an atomic load or store, if they give it its ordering. In LLVM this is
    /// `emitLeadingFence` and `emitTrailingFence`.
    #[doc(alias("emitLeadingFence", "emitTrailingFence"))]
    fn fences(
        &self,
        _: &MachineFunction,
        _is_store: bool,
        _: AtomicOrdering,
    ) -> Option<[Option<AtomicOrdering>; 2]> {
        None
    }

    /// Whether llc selects a `G_ATOMICRMW_*` on a type. Otherwise it becomes a loop around a compare-and-swap.
    fn has_atomic_rmw(&self, _: &MachineFunction, _: Opcode, _: LowLevelType) -> bool {
        true
    }

    /// Whether llc cannot select an intrinsic of the target without a memory operand, which we cannot give it.
    fn needs_memory_operand(&self, _intrinsic: &str, _takes_pointer: bool) -> bool {
        false
    }

    /// The class that a constraint of inline assembly, such as `r`, gives a value of so many bits.
    fn constraint_class(&self, subtarget: &Subtarget, constraint: &str, bits: u64) -> Option<RegClassId>;

    /// The name that MIR gives a register that a constraint names in braces.
    fn constraint_register(&self, name: &str) -> String;

    /// The operands of a memory constraint.
    fn constraint_address(&self, _: &mut Builder, pointer: VReg) -> Vec<Operand> {
        vec![Operand::use_of(pointer)]
    }
}

/// A copy of a pointer in a class, as the operand of a target's instruction must be.
pub(crate) fn in_class(builder: &mut Builder, pointer: VReg, class: RegClassId) -> VReg {
    let copy = builder.copy_from(pointer, builder.ty(pointer));
    builder.function.vreg_mut(copy).constraint = RegConstraint::Class(class);
    copy
}

/// Refuses the conventions that do not pass arguments as C does.
pub(crate) fn require_convention(signature: &Signature<'_>, like_c: &[&str]) -> Covered<()> {
    if like_c.contains(&signature.convention) {
        Ok(())
    } else {
        not_covered(format!("the calling convention `{}`", signature.convention))
    }
}

pub(crate) fn cannot_pass<T>(ty: LowLevelType) -> Covered<T> {
    not_covered(format!("passing or returning `{ty}` on this subtarget"))
}
