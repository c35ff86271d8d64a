//! Comparing the parts of two functions that are not registers or blocks. Each function has its own
//! table of names, so names are compared by their text.

use std::hash::{Hash, Hasher};

use rllc_mir::{
    Instr, InstrFlags, LiteralKind, MachineFunction, MemFlags, Operand, PhysReg, SymbolKind, TargetFlags,
};
use rustc_hash::FxHasher;

use super::{Both, Finding, Proof, Side};

/// An operand, without what only its own function can interpret.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Plain<'f> {
    /// An implicit register is part of the operation, as a call's arguments are.
    Register {
        is_def: bool,
        implicit: Option<PhysReg>,
    },
    Block,
    Metadata,
    Text(&'f str),
    Symbol(SymbolKind, &'f str, i64, TargetFlags),
    Mask(&'f [u32]),
    /// llc numbers fixed objects anew each time it prints them, so they go by their place and size.
    FixedObject(Option<(i64, u64)>),
    Itself(Operand),
}

pub(super) fn plain<'f>(function: &'f MachineFunction, operand: &Operand) -> Plain<'f> {
    match *operand {
        Operand::Reg(reg) => {
            Plain::Register { is_def: reg.is_def(), implicit: reg.reg.phys().filter(|_| reg.is_implicit()) }
        }
        Operand::Block(..) => Plain::Block,
        Operand::Literal(LiteralKind::Metadata, _) => Plain::Metadata,
        Operand::Literal(_, text) => Plain::Text(function.text(text)),
        Operand::Symbol(symbol) => symbol.name().map_or(Plain::Itself(*operand), |name| {
            Plain::Symbol(symbol.kind, function.text(name), symbol.offset, symbol.flags)
        }),
        Operand::RegMask(mask) | Operand::LiveOut(mask) => Plain::Mask(function.mask_words(mask)),
        Operand::FrameIndex(index, 0) if index.is_fixed() => {
            Plain::FixedObject(function.frame.object(index).map(|object| (object.offset, object.size)))
        }
        other => Plain::Itself(other),
    }
}

fn plain_operands(instr: Instr<'_>) -> impl Iterator<Item = Plain<'_>> {
    instr.operands().iter().map(move |operand| plain(instr.function(), operand))
}

fn physical(instr: Instr<'_>) -> impl Iterator<Item = Option<PhysReg>> {
    instr.reg_operands().map(|(_, operand)| operand.reg.phys())
}

/// Whether the two do the same, given equal registers.
pub(super) fn same_operation(instrs: Both<Instr<'_>>) -> bool {
    instrs.map(Instr::opcode).agree()
        && plain_operands(instrs.before).eq(plain_operands(instrs.after))
        && same_promises(instrs)
        && (!instrs.before.is_inline_asm() || physical(instrs.before).eq(physical(instrs.after)))
}

/// Whether the later instruction promises nothing new, and states the same accesses.
pub(super) fn same_promises(instrs: Both<Instr<'_>>) -> bool {
    let accesses = instrs.map(|instr| {
        let kind = MemFlags::LOAD | MemFlags::STORE | MemFlags::VOLATILE;
        instr.mem_operands().iter().map(move |stated| (stated.flags & kind, stated.ordering, stated.size()))
    });
    instrs.before.flags().contains(instrs.after.flags())
        && instrs.map(|instr| instr.flags() & InstrFlags::BUNDLED).agree()
        && accesses.before.eq(accesses.after)
}

/// Equal for instructions that may be one operation. It only guides the search for partners.
pub(super) fn operation_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    match instr.function().target().access_family(instr) {
        Some(family) => family.hash(&mut hasher),
        None => {
            instr.opcode().hash(&mut hasher);
            plain_operands(instr).for_each(|operand| operand.hash(&mut hasher));
        }
    }
    hasher.finish()
}

/// Equal for instructions that are also written with the same registers.
pub(super) fn spelling_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    instr.opcode().hash(&mut hasher);
    plain_operands(instr).for_each(|operand| operand.hash(&mut hasher));
    instr.reg_operands().for_each(|(_, operand)| (operand.reg, operand.sub_reg).hash(&mut hasher));
    hasher.finish()
}

/// Operands name stack objects and constants by number, so the numbers must mean the same.
pub(super) fn compare_headers(functions: Both<&MachineFunction>) -> Proof {
    let objects = functions.map(|function| {
        function
            .frame
            .objects
            .iter()
            .map(|object| (object.kind, object.offset, object.size, object.alignment, object.stack_id))
    });
    let constants = functions.map(|function| {
        function
            .header
            .constants
            .iter()
            .map(move |constant| (function.text(constant.value), constant.alignment))
    });
    let difference = if !functions.map(|function| function.subtarget().triple().arch()).agree() {
        "the functions are for different targets"
    } else if !objects.before.eq(objects.after) {
        "the stack objects differ"
    } else if !constants.before.eq(constants.after) {
        "the constant pools differ"
    } else {
        return Ok(());
    };
    let finding = Finding::new(difference).at(Side::Before, functions.before.span(), "in this function");
    Err(finding.at(Side::After, functions.after.span(), "and in this one").undecided())
}
