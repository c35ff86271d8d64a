//! From LLVM IR to generic MIR. In LLVM this is `IRTranslator`.
//!
//! A value gets a virtual register for each of its leaves. Blocks are translated in reverse post-order, so every
//! operand but a PHI's has its registers when it is met, and unreachable blocks are left out. Constants go to the
//! entry block.

mod calls;
mod constants;
mod control;
mod entry;
mod expansions;
mod inline_asm;
mod intrinsics;
mod memory;
mod operations;
mod pieces;
mod signatures;
mod variadic;

use std::sync::Arc;

use rllc_mir::llvm_ir::{IrFunction, IrInstruction, IrOperand, Leaf, Module};
use rllc_mir::{
    BlockId, Builder, Diagnostic, FrameIndex, IdMap, InstrFlags, InstrId, IrBlockId, IrFunctionId, IrValueId,
    LowLevelType, MachineFunction, Place, Properties, Span, SubtargetSource, VReg,
};
use rllc_targets::lowering::{CallLowering, NotCovered, lowering_for};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::check::verifier::verify;

/// The registers of a value, one for each leaf.
type Regs = SmallVec<[VReg; 2]>;

/// What a translation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Running or checking it. It keeps all that makes the IR poison or undefined.
    Meaning,
    /// Handing it to llc's legalizer, which counts on passes that llc runs on the IR. What they would have expanded
    /// is expanded.
    Selection,
}

/// Why a function is not translated.
enum Fault {
    NotCovered(String),
    /// The instruction at hand is not valid IR.
    Invalid(String),
    Located(Diagnostic),
}

impl From<NotCovered> for Fault {
    fn from(NotCovered(what): NotCovered) -> Self {
        Self::NotCovered(what)
    }
}

impl From<Diagnostic> for Fault {
    fn from(error: Diagnostic) -> Self {
        Self::Located(error)
    }
}

impl Fault {
    fn at(self, span: Span) -> Diagnostic {
        match self {
            Self::NotCovered(what) => Diagnostic::error(span, format!("rllc does not translate {what}")),
            Self::Invalid(cause) => Diagnostic::error(span, cause),
            Self::Located(error) => error,
        }
    }
}

type Done<T = ()> = Result<T, Fault>;

fn not_covered<T>(what: impl Into<String>) -> Done<T> {
    Err(Fault::NotCovered(what.into()))
}

fn invalid<T>(cause: impl Into<String>) -> Done<T> {
    Err(Fault::Invalid(cause.into()))
}

/// The generic MIR that means what a definition of the IR does. It is verified, and its instructions have the spans
/// of the IR's.
pub fn translate(
    module: &Arc<Module>,
    function: IrFunctionId,
    subtargets: &dyn SubtargetSource,
) -> Result<MachineFunction, Diagnostic> {
    translate_for(Purpose::Meaning, module, function, subtargets)
}

/// As [`translate`], for either purpose.
pub fn translate_for(
    purpose: Purpose,
    module: &Arc<Module>,
    id: IrFunctionId,
    subtargets: &dyn SubtargetSource,
) -> Result<MachineFunction, Diagnostic> {
    let mut function = MachineFunction::of_definition(module, id, subtargets);
    let (module, span) = (function.shared_module().clone(), function.span());
    let lowering = lowering_for(function.subtarget()).map_err(|what| Fault::from(what).at(span))?;
    let ir = module.function(id);
    let instructions = ir.blocks()?;
    let (block_names, value_names) = ir.local_names();
    let entry = function.new_block_written_at(span);
    let mut translator = Translator {
        builder: Builder { function, place: Place::End(entry), span, debug_location: None },
        module: &module,
        ir,
        purpose,
        lowering,
        block_names,
        value_names,
        values: IdMap::default(),
        allocas: IdMap::default(),
        fields: FxHashMap::default(),
        constants: FxHashMap::default(),
        constants_end: Place::Start(entry),
        constant_depth: 0,
        blocks: IdMap::default(),
        current: IrBlockId(0),
        edges: FxHashMap::default(),
        phis: Vec::new(),
        entry: entry::Entry::default(),
    };
    translator.body(&instructions).map_err(|fault| fault.at(translator.builder.span))?;
    let mut function = translator.builder.function;
    let has_phis = function.blocks().any(|block| block.phis().next().is_some());
    function.set_properties(Properties::NO_PHIS, !has_phis);
    function.set_properties(Properties::NO_VREGS, function.vreg_count() == 0);
    function.sort_live_ins(entry);
    verify(&function).map_err(|mut faults| faults.swap_remove(0))?;
    Ok(function)
}

struct Translator<'m> {
    builder: Builder,
    module: &'m Module,
    ir: IrFunction<'m>,
    purpose: Purpose,
    lowering: &'static dyn CallLowering,
    block_names: IdMap<IrBlockId, String>,
    value_names: IdMap<IrValueId, Option<&'m str>>,
    values: IdMap<IrValueId, Option<Regs>>,
    allocas: IdMap<IrValueId, Option<FrameIndex>>,
    /// The offset and the type of each field of the structures that have been indexed, by the place of their text.
    fields: FxHashMap<Span, Vec<(u64, &'m str)>>,
    constants: FxHashMap<IrOperand<'m>, Regs>,
    /// Where the next constant goes.
    constants_end: Place,
    /// How many constants enclose the one that is being made.
    constant_depth: u32,
    /// The first machine block of each block that has one.
    blocks: IdMap<IrBlockId, Option<BlockId>>,
    current: IrBlockId,
    /// The machine blocks from which each edge of the IR leaves.
    edges: FxHashMap<(IrBlockId, IrBlockId), SmallVec<[BlockId; 1]>>,
    /// Each PHI of the IR with its block and its `G_PHI`s, which get their operands last.
    phis: Vec<(IrInstruction<'m>, IrBlockId, SmallVec<[InstrId; 2]>)>,
    entry: entry::Entry,
}

type Instructions<'m> = [Vec<(IrValueId, IrInstruction<'m>)>];

impl<'m> Translator<'m> {
    fn body(&mut self, instructions: &Instructions<'m>) -> Done {
        let order = self.declare_blocks(instructions)?;
        self.builder.span = self.ir.name_span();
        self.receive_arguments()?;
        let entry = self.builder.function.block(self.builder.block());
        self.constants_end = entry.last().map_or(Place::Start(entry.id()), |last| Place::After(last.id()));
        for (ir_block, block) in order {
            (self.current, self.builder.place) = (ir_block, Place::End(block));
            for (id, instruction) in &instructions[ir_block.index()] {
                self.point_at(instruction);
                self.values[*id] = Some(self.instruction(*id, instruction)?);
            }
        }
        self.complete_phis()
    }

    fn span_of(&self, text: &str) -> Span {
        Span::within(self.module.source().text(), text)
    }

    /// Gives what is made next the place and the debug location of an instruction.
    fn point_at(&mut self, instruction: &IrInstruction<'_>) {
        let first_line = instruction.text.lines().next().unwrap_or(instruction.text);
        self.builder.span = self.span_of(first_line.trim_ascii_end());
        let location = instruction.numbered_attachment("!dbg");
        self.builder.debug_location = location.map(|node| self.builder.function.intern(node));
    }

    fn instruction(&mut self, id: IrValueId, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let nothing = |()| Regs::new();
        match instruction.opcode {
            "alloca" => self.alloca(id, instruction),
            "load" => self.load(instruction),
            "store" => self.store(instruction).map(nothing),
            "cmpxchg" => self.compare_exchange(instruction),
            "atomicrmw" => self.atomic_rmw(instruction),
            "fence" => self.fence(instruction.orderings[0], instruction.sync_scope).map(nothing),
            "phi" => self.phi(instruction),
            "br" => self.branch(instruction).map(nothing),
            "switch" => self.switch(instruction).map(nothing),
            "indirectbr" => self.indirect_branch(instruction).map(nothing),
            "unreachable" => Ok(Regs::new()),
            "ret" => self.ret(instruction).map(nothing),
            "call" | "callbr" => self.call(instruction),
            "va_arg" => self.va_arg(instruction),
            "invoke" | "landingpad" | "resume" | "catchswitch" | "catchpad" | "catchret" | "cleanuppad"
            | "cleanupret" => not_covered("exception handling"),
            _ => self.operation(instruction),
        }
    }

    fn leaves(&self, ty: &str) -> Done<Vec<Leaf>> {
        self.module.leaves(ty).map_err(|cause| {
            Fault::from(Fault::NotCovered(format!("a value of this type: {cause}")).at(self.span_of(ty)))
        })
    }

    /// The type of a scalar or a vector, which tells integers from floats.
    fn leaf(&self, ty: &str) -> Done<LowLevelType> {
        match self.leaves(ty)?[..] {
            [only] if !self.module.resolved_type(ty).ends_with(['}', ']']) => Ok(only.ty),
            _ => invalid(format!("expected a scalar or a vector, found `{ty}`")),
        }
    }

    /// The type of the register for a scalar or a vector.
    fn register_type(&self, ty: &str) -> Done<LowLevelType> {
        Ok(self.leaf(ty)?.in_register())
    }

    /// The registers of an operand.
    fn value(&mut self, operand: IrOperand<'m>) -> Done<Regs> {
        if !operand.value.starts_with('%') {
            return self.constant(operand);
        }
        let fail = |cause: &str| {
            Err(Diagnostic::error(self.span_of(operand.value), format!("`{}` {cause}", operand.value)).into())
        };
        let Some(id) = self.ir.operand_value(operand.value).filter(|_| self.constant_depth == 0) else {
            return fail(if self.constant_depth == 0 {
                "is not defined"
            } else {
                "cannot be part of a constant"
            });
        };
        let Some(regs) = &self.values[id] else {
            return fail("is used where its definition does not dominate");
        };
        let stated = self.leaves(operand.ty)?;
        if !regs.iter().map(|&reg| self.builder.ty(reg)).eq(stated.iter().map(|leaf| leaf.ty.in_register())) {
            return fail(&format!("does not have the type `{}`", operand.ty));
        }
        Ok(regs.clone())
    }

    /// The register of a scalar or a vector.
    fn single(&mut self, operand: IrOperand<'m>) -> Done<VReg> {
        match self.value(operand)?[..] {
            [only] => Ok(only),
            _ => invalid(format!("expected a scalar or a vector, found `{}`", operand.ty)),
        }
    }

    /// The registers of the first operands of an instruction, each a scalar or a vector.
    fn singles<const N: usize>(&mut self, instruction: &IrInstruction<'m>) -> Done<[VReg; N]> {
        let Some(operands) = instruction.operands.first_chunk::<N>() else {
            return invalid(format!("expected {N} operands"));
        };
        let mut regs = [VReg(0); N];
        for (reg, &operand) in regs.iter_mut().zip(operands) {
            *reg = self.single(operand)?;
        }
        Ok(regs)
    }
}

fn one(reg: VReg) -> Done<Regs> {
    Ok(Regs::from_slice(&[reg]))
}

/// The MI flags of an instruction's own.
fn flags_of(instruction: &IrInstruction<'_>) -> InstrFlags {
    use InstrFlags as Flags;
    let mut flags = Flags::empty();
    for &word in &instruction.words {
        flags |= match word {
            "nuw" => Flags::NO_UNSIGNED_WRAP,
            "nsw" => Flags::NO_SIGNED_WRAP,
            "nusw" => Flags::NO_UNSIGNED_SIGNED_WRAP,
            "inbounds" => Flags::NO_UNSIGNED_SIGNED_WRAP | Flags::IN_BOUNDS,
            "exact" => Flags::EXACT,
            "disjoint" => Flags::DISJOINT,
            "nneg" => Flags::NON_NEGATIVE,
            "samesign" => Flags::SAME_SIGN,
            "nnan" => Flags::NO_NANS,
            "ninf" => Flags::NO_INFS,
            "nsz" => Flags::NO_SIGNED_ZEROS,
            "arcp" => Flags::ALLOW_RECIPROCAL,
            "contract" => Flags::CONTRACT,
            "afn" => Flags::APPROXIMATE,
            "reassoc" => Flags::REASSOCIATE,
            "fast" => {
                let values = Flags::NO_NANS | Flags::NO_INFS | Flags::NO_SIGNED_ZEROS;
                values | Flags::ALLOW_RECIPROCAL | Flags::CONTRACT | Flags::APPROXIMATE | Flags::REASSOCIATE
            }
            _ => Flags::empty(),
        };
    }
    flags
}
