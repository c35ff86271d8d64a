//! Each target's registers and C calling convention, and how many registers a signature can take at most.

use rllc_mir::llvm_ir::{IrFunction, Module, TypeShape};
use rllc_mir::subtarget::{Arch, Triple};

/// Attributes that put a parameter into a register that its type would not give it.
const SPECIAL_PARAMETERS: [&str; 5] = ["inreg", "nest", "swiftself", "swifterror", "swiftasync"];
/// Attributes under which a function preserves more registers.
const SPECIAL_FUNCTIONS: [&str; 3] = ["interrupt", "no_caller_saved_registers", "naked"];

/// Arguments and results fill three lists of registers in order: for integers, for floats, and a third kind.
pub(super) type Counts = [usize; 3];
pub(super) const ALL: Counts = [usize::MAX; 3];

/// The names are MIR's, with blanks between them.
#[derive(Default)]
pub(super) struct Convention {
    /// The classes of the registers that are followed. Every other one is a part or a tuple of these, or stays text.
    pub classes: &'static str,
    pub stack_pointer: &'static str,
    pub frame_pointer: &'static str,
    /// Other members of those classes that have a role.
    pub reserved: &'static str,
    /// Features under which the target names all its callee-saved registers.
    pub features: &'static str,
    /// Empty if a call or a return in assembly must be taken to read every register.
    pub arguments: [&'static str; 3],
    /// Where a call passes a result's address, a static chain or the number of vector arguments.
    pub extra_arguments: &'static str,
    pub results: [&'static str; 3],
    /// How many of those the platform's ABI uses. LLVM uses the others for larger aggregates and vectors.
    pub usual_results: Counts,
    /// Whether a float may take the place of an integer, or use it up.
    pub floats_take_integers: bool,
}

impl Convention {
    pub fn of(triple: &Triple) -> Option<Self> {
        let x86 = Self {
            classes: "gr64 vr512 vk64 vr64",
            stack_pointer: "rsp",
            frame_pointer: "rbp",
            reserved: "rip",
            arguments: ["rdi rsi rdx rcx r8 r9", "xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7", "mm0 mm1 mm2"],
            extra_arguments: "rax r10",
            results: ["rax rdx rcx", "xmm0 xmm1 xmm2 xmm3", "mm0"],
            usual_results: [2, 2, 1],
            ..Self::default()
        };
        let aarch64 = ["x0 x1 x2 x3 x4 x5 x6 x7", "z0 z1 z2 z3 z4 z5 z6 z7", "p0 p1 p2 p3"];
        let powerpc = [
            "x3 x4 x5 x6 x7 x8 x9 x10",
            "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13",
            "v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13",
        ];
        let plain = |classes, stack_pointer, frame_pointer, reserved| Self {
            classes,
            stack_pointer,
            frame_pointer,
            reserved,
            ..Self::default()
        };
        Some(match triple.arch() {
            Arch::X86_64 if triple.is_windows() => Self {
                arguments: ["rcx rdx r8 r9", "xmm0 xmm1 xmm2 xmm3", ""],
                floats_take_integers: true,
                ..x86
            },
            Arch::X86_64 => x86,
            Arch::X86 => Self { arguments: ["rax rdx rcx", "xmm0 xmm1 xmm2 xmm3", "mm0 mm1 mm2"], ..x86 },
            Arch::AArch64 => Self {
                arguments: aarch64,
                extra_arguments: "x8 x15",
                results: aarch64,
                usual_results: [2, 4, 1],
                ..plain("gpr64common zpr ppr", "sp", "fp", "lr x18")
            },
            Arch::Riscv32 | Arch::Riscv64 => Self {
                features: "+d",
                arguments: [
                    "x10 x11 x12 x13 x14 x15 x16 x17",
                    "f10_d f11_d f12_d f13_d f14_d f15_d f16_d f17_d",
                    "",
                ],
                extra_arguments: "x7",
                results: ["x10 x11", "f10_d f11_d", ""],
                usual_results: [2, 2, 0],
                floats_take_integers: true,
                ..plain("gpr fpr128 vr", "x2", "x8", "x0 x1 x3 x4")
            },
            Arch::Ppc32 | Arch::Ppc64 => Self {
                features: "+altivec",
                arguments: powerpc,
                extra_arguments: "x11 x12 cr1",
                results: powerpc,
                usual_results: [2, 8, 8],
                floats_take_integers: true,
                ..plain("g8rc vsrc crrc", "x1", "x31", "x2 x13 zero8 fp8 bp8")
            },
            Arch::Amdgcn => plain("sgpr_32 vgpr_32 agpr_32", "sgpr32", "sgpr33", "sgpr30 sgpr31"),
            Arch::Hexagon => plain("intregs predregs hvxvr hvxqr", "r29", "r30", "r31"),
            Arch::Lanai => plain("gpr", "sp", "fp", "r0 r1 pc rca"),
            _ => return None,
        })
    }
}

/// Whether a function has the C calling convention, with nothing that changes which registers it uses.
pub(super) fn is_usual(function: IrFunction<'_>) -> bool {
    let is_special = |name| function.parameters().any(|parameter| parameter.has_attribute(name));
    function.calling_convention() == "ccc"
        && !function.has_prefix_word("inreg")
        && !SPECIAL_PARAMETERS.into_iter().any(is_special)
        && !SPECIAL_FUNCTIONS.into_iter().any(|name| function.has_attribute(name))
}

/// Bounds on the registers of a function with the C calling convention.
pub(super) struct Signature {
    pub arguments: Counts,
    pub has_extra_arguments: bool,
    pub results: Counts,
    /// Whether the result is a scalar or nothing, so that the bound needs no guess at how a type is legalised.
    pub is_certain: bool,
}

/// What the bounds depend on besides the types.
pub(super) struct Sizes<'s> {
    pub triple: &'s Triple,
    pub floats_take_integers: bool,
    /// The widest vector register that the code names, or 0 if it has no floats in registers.
    pub vector_bits: u64,
}

impl Sizes<'_> {
    pub fn signature(&self, function: IrFunction<'_>) -> Signature {
        let (module, returned) = (function.module(), function.return_type());
        let mut results = if function.returns_void() { [0; 3] } else { self.counts(module, returned) };
        let is_certain = function.returns_void() || !returned.contains(['<', '{', '[', '%', '(']);
        // A result that does not fit its registers goes to memory, through a pointer that the IR does not show.
        let may_be_demoted = results[0] > 2 || results[1] > 2;
        let has_sret = may_be_demoted || function.parameters().any(|it| it.has_attribute("sret"));
        let mut arguments = [usize::from(may_be_demoted), 0, 0];
        for parameter in function.parameters() {
            let mut own = self.counts(module, parameter.type_text);
            // A pair may start at an even register, and an aggregate may be spread over all that are left.
            own[0] = own[0].saturating_add(usize::from(own[0] > 1));
            if parameter.has_attribute("byval") {
                own = ALL;
            }
            for (count, own) in arguments.iter_mut().zip(own) {
                *count = count.saturating_add(own);
            }
        }
        let arguments = if function.is_variadic() { ALL } else { self.within_abi(Some(module), arguments) };
        if has_sret {
            results[0] = results[0].max(1);
        }
        Signature { arguments, has_extra_arguments: has_sret || function.is_variadic(), results, is_certain }
    }

    /// Corrects the counts of arguments where X86 does not fill each list in order.
    pub fn within_abi(&self, module: Option<&Module>, mut arguments: Counts) -> Counts {
        match self.triple.arch() {
            Arch::X86 if module.is_some_and(|it| !it.text().contains("NumRegisterParameters")) => {
                arguments[0] = 0
            }
            // Each parameter has its own position in both lists.
            Arch::X86_64 if self.triple.is_windows() => arguments[1] = arguments[0],
            _ => {}
        }
        arguments
    }

    fn counts(&self, module: &Module, type_text: &str) -> Counts {
        let word_bits = if self.triple.is_64_bit() { 64 } else { 32 };
        let pieces = |bits: u64, size: u64| usize::try_from(bits.div_ceil(size)).unwrap_or(usize::MAX);
        let takes_integers = self.floats_take_integers || self.vector_bits == 0;
        let is_aarch64 = self.triple.arch() == Arch::AArch64;
        match module.type_shape(type_text) {
            TypeShape::Pointer(_) => [1, 0, 0],
            TypeShape::Integer(bits) => {
                [pieces(bits.checked_next_power_of_two().unwrap_or(bits), word_bits), 0, 0]
            }
            TypeShape::Float(bits) => {
                // A wide float is a pair or a vector on PowerPC, and X86 has passed a `half` as an integer.
                let words = if takes_integers || bits == 16 { pieces(bits, word_bits) } else { 0 };
                let is_wide = bits > 64 && self.floats_take_integers;
                [words, 1 + usize::from(is_wide), usize::from(is_wide)]
            }
            TypeShape::Vector { count, element, scalable } if count > 1 && count.is_power_of_two() => {
                let element_bits = match module.type_shape(element) {
                    TypeShape::Integer(1) if scalable => return [0, 0, usize::MAX],
                    TypeShape::Integer(bits @ (1 | 8 | 16 | 32 | 64)) => bits.max(8),
                    TypeShape::Float(bits @ (32 | 64)) => bits,
                    TypeShape::Float(16) if is_aarch64 => 16,
                    TypeShape::Pointer(_) => 64,
                    _ => return ALL,
                };
                if takes_integers {
                    return ALL;
                }
                [0, pieces(count.saturating_mul(element_bits), self.vector_bits), 0]
            }
            _ => ALL,
        }
    }
}
