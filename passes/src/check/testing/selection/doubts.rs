//! Where a selected function may rightly differ from the translation of its IR.

use rllc_mir::facts::generic;
use rllc_mir::llvm_ir::{IrInstruction, IrParameter, Module, Tokens, TypeShape};
use rllc_mir::{Instr, MachineFunction, PhysReg};
use rllc_targets::semantics::{Abi, Passed, Passing, Semantics};

use super::origin;
use crate::check::testing::record::is_ordered;

pub const OTHER_REGISTERS: &str = "the two pass values in other registers, perhaps by another ABI";
const UNSURE_CONVENTION: &str = "llc may pass an argument or a result otherwise than the translation does";

/// Attributes that give a parameter a place which differs between targets and their versions.
const SPECIAL: [&str; 9] =
    ["byval", "byref", "inreg", "nest", "swiftself", "swifterror", "swiftasync", "inalloca", "preallocated"];
/// What llc makes of these follows from more than their operands, or they state a fact that no run checks.
const OPEN_INTRINSICS: [&str; 5] =
    ["@llvm.assume", "@llvm.is.constant", "@llvm.objectsize", "@llvm.allow.", "@llvm.va_start"];
/// With these, llc adds accesses or calls of its own, or leaves out the frame.
const INSTRUMENTED: [&str; 7] = [
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "safestack",
    "sanitize_memtag",
    "split-stack",
    "interrupt",
    "naked",
];
/// No convention has registers for more scalars than this.
const MOST_SCALARS: usize = 64;

/// Why no difference between the two functions can refute, if that is so.
pub fn doubt([translated, selected]: [&MachineFunction; 2]) -> Option<&'static str> {
    let (ir, abi) = (translated.ir()?, Semantics::new(translated.subtarget()).abi().clone());
    let text = translated.module().source().slice(ir.span());
    if Tokens::new(text).any(|word| OPEN_INTRINSICS.iter().any(|name| word.starts_with(name))) {
        return Some("the IR has an assumption, variable arguments or an intrinsic whose result is open");
    }
    let has_guard = Tokens::new(text).any(|word| word == "@llvm.stackprotector");
    if has_guard || INSTRUMENTED.iter().any(|name| ir.has_attribute(name)) {
        return Some("llc instruments the function");
    }
    if Tokens::new(text).any(|word| word == "addrspace") {
        return Some("a run has only one address space");
    }
    let may_flush = |(name, modes): (&str, &str)| {
        name.starts_with("denormal") && modes.split(',').any(|mode| mode.trim() != "ieee")
    };
    if ir.attributes().any(may_flush) {
        return Some("denormal numbers may count as zero");
    }
    if translated.instrs().any(has_open_parts) {
        return Some("a volatile or atomic access may be made in parts, and in any order");
    }
    let is_given = |reg: PhysReg| {
        translated.header.live_ins.iter().any(|live| translated.facts().regs_overlap(live.0, reg))
    };
    if !ir.is_variadic() && !selected.header.live_ins.iter().all(|live| is_given(live.0)) {
        return Some(OTHER_REGISTERS);
    }
    let rules = Rules { function: translated, abi };
    let is_sure_call = |call: Instr<'_>| {
        origin(call).and_then(|origin| origin.call).is_some_and(|site| {
            let arguments = site.arguments().map(|argument| argument.passed);
            let is_variadic = site.fixed_arguments().is_some();
            !site.arguments().any(|argument| SPECIAL.iter().any(|name| argument.attribute(name).is_some()))
                && rules.are_sure(site.calling_convention(), arguments, site.result_type(), is_variadic)
        })
    };
    let is_sure = rules.are_sure(ir.calling_convention(), ir.parameters(), ir.return_type(), false)
        && translated.instrs().filter(|instr| instr.is_call()).all(is_sure_call);
    (!is_sure).then_some(UNSURE_CONVENTION)
}

/// Whether an instruction makes an ordered access to anything but a scalar that fits a register.
fn has_open_parts(instr: Instr<'_>) -> bool {
    let (module, most_bits) = (instr.function().module(), instr.subtarget().triple().pointer_bits());
    let is_whole = |origin: IrInstruction<'_>| {
        let ty = match origin.opcode {
            "load" => Some(origin.ty),
            "store" => origin.operands.first().map(|value| value.ty),
            "atomicrmw" | "cmpxchg" => origin.operands.get(1).map(|value| value.ty),
            _ => None,
        };
        let bits = ty.and_then(|ty| Passed::of(module, ty)).map(Passed::bits);
        bits.is_some_and(|bits| bits.is_power_of_two() && bits <= most_bits)
    };
    is_ordered(instr) && !origin(instr).is_some_and(is_whole)
}

/// An instruction whose effect no run compares, so that agreement does not make the function tested.
pub fn blind_spot(translated: &MachineFunction) -> Option<(Instr<'_>, &'static str)> {
    let allocation = translated.instrs().find(|instr| instr.opcode() == generic::G_DYN_STACKALLOC)?;
    let why = "no run compares what a callee finds in a stack object of variable size";
    translated.instrs().any(Instr::is_call).then_some((allocation, why))
}

/// Whether two lists name the same registers, or parts of them.
pub fn has_same_registers(function: &MachineFunction, a: &[PhysReg], b: &[PhysReg]) -> bool {
    let covers = |some: &[PhysReg], others: &[PhysReg]| {
        others.iter().all(|&other| some.iter().any(|&reg| function.facts().regs_overlap(reg, other)))
    };
    covers(a, b) && covers(b, a)
}

/// The cases of the calling convention that leave an implementation no choice.
struct Rules<'f> {
    function: &'f MachineFunction,
    abi: Abi,
}

impl Rules<'_> {
    fn are_sure<'t>(
        &self,
        name: &str,
        parameters: impl Iterator<Item = IrParameter<'t>>,
        result: &str,
        is_variadic: bool,
    ) -> bool {
        let (module, convention) = (self.function.module(), &self.abi.convention);
        let (mut scalars, mut is_simple) = (Vec::new(), Vec::new());
        for parameter in parameters {
            if SPECIAL.iter().any(|name| parameter.has_attribute(name))
                || !self.flatten(module, parameter.type_text, &mut scalars)
            {
                return false;
            }
            let bits = Passed::of(module, parameter.type_text).map_or(0, Passed::bits);
            is_simple.resize(scalars.len(), (32..=convention.word_bits).contains(&bits));
        }
        let Some(places) = convention.arguments(&scalars) else { return false };
        let is_placed = |(place, &is_simple): (&Passing, &bool)| {
            is_simple || !is_variadic && !matches!(place, Passing::Stack(..))
        };
        // Whether an aggregate is split between registers and the stack depends on the target.
        let is_whole =
            is_simple.iter().all(|&it| it) || !places.iter().any(|it| matches!(it, Passing::Stack(..)));

        let mut results = Vec::new();
        let is_returned = result == "void"
            || self.flatten(module, result, &mut results)
                && results.iter().map(|&part| self.registers_for(part)).sum::<u32>() <= 2;
        let triple = self.function.subtarget().triple();
        matches!(name, "ccc" | "fastcc")
            && !triple.is_windows()
            && places.iter().zip(&is_simple).all(is_placed)
            && is_whole
            && is_returned
    }

    fn registers_for(&self, scalar: Passed) -> u32 {
        match self.abi.convention.result(scalar) {
            Some(Passing::Integers(regs)) => regs.len() as u32,
            _ => 1,
        }
    }

    /// Adds the scalars of a type, and tells whether each has a plain place. A vector counts as a `double`.
    fn flatten(&self, module: &Module, type_text: &str, scalars: &mut Vec<Passed>) -> bool {
        let mut pending = vec![type_text];
        for _ in 0..MOST_SCALARS {
            let Some(next) = pending.pop() else { return true };
            match module.type_shape(next) {
                TypeShape::Integer(1 | 8 | 16 | 32 | 64 | 128)
                | TypeShape::Float(32 | 64)
                | TypeShape::Pointer(0) => {
                    scalars.extend(Passed::of(module, next));
                }
                TypeShape::Vector { count: 2.., element, scalable: false }
                    if self.fits_register(module, next, element) =>
                {
                    scalars.push(Passed::Float(64));
                }
                TypeShape::Array { count: count @ ..=8, element } => {
                    pending.extend(std::iter::repeat_n(element, count as usize));
                }
                TypeShape::Struct { fields, .. } => {
                    pending.extend(Vec::from_iter(Tokens::new(fields).items()).into_iter().rev());
                }
                _ => return false,
            }
        }
        false
    }

    fn fits_register(&self, module: &Module, vector: &str, element: &str) -> bool {
        let subtarget = self.function.subtarget();
        let is_wide =
            |&reg: &PhysReg| self.abi.spans(subtarget, reg).iter().any(|span| span.root_width >= 128);
        matches!(module.type_shape(element), TypeShape::Integer(8 | 16 | 32 | 64) | TypeShape::Float(32 | 64))
            && module.type_layout(vector).is_some_and(|layout| matches!(layout.bits, 64 | 128))
            && self.abi.convention.floats.first().is_some_and(is_wide)
            && !subtarget.triple().is_big_endian()
    }
}
