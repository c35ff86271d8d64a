//! Whether two instructions are one operation, whatever registers and blocks they name.

use std::hash::{Hash, Hasher};

use rllc_mir::{
    Comparison, Instr, LiteralKind, MachineFunction, ObjectKey, Operand, PhysReg, RegFlags, RegOperand,
    SymbolKind, SymbolOperand, TargetFlags,
};
use rustc_hash::{FxHashMap, FxHasher};

use super::Both;

/// These are compared elsewhere: `undef` and `internal` when a value is looked up, and the liveness flags by
/// the verifier. `renamable` only lets later passes choose another register. Any other flag must stay.
const FREE_FLAGS: RegFlags = RegFlags::UNDEF
    .union(RegFlags::INTERNAL)
    .union(RegFlags::KILL)
    .union(RegFlags::DEAD)
    .union(RegFlags::RENAMABLE);

/// An operand, without what only its own function can interpret.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Plain<'f> {
    Register {
        flags: RegFlags,
        tied_to: Option<usize>,
        /// The register, where it is part of the operation, as a call's arguments are.
        fixed: Option<PhysReg>,
    },
    Block(TargetFlags),
    /// [`same_operation`] compares the nodes.
    Metadata,
    Text(LiteralKind, &'f str),
    Symbol(SymbolKind, &'f str, i64, TargetFlags),
    Mask {
        is_live_out: bool,
        words: &'f [u32],
    },
    FixedObject(Option<ObjectKey<'f>>, TargetFlags),
    Itself(Operand),
}

pub(super) fn plain<'f>(function: &'f MachineFunction, operand: &Operand, is_declared: bool) -> Plain<'f> {
    match *operand {
        Operand::Reg(register) => {
            let is_fixed = |&reg: &PhysReg| {
                let sets_state = function.is_reserved(reg) && !function.facts().reg_is_constant(reg);
                !is_declared || register.is_implicit() || register.is_def() && sets_state
            };
            let fixed = register.reg.phys().filter(is_fixed);
            Plain::Register { flags: register.flags - FREE_FLAGS, tied_to: register.tied_to(), fixed }
        }
        Operand::Block(_, flags) => Plain::Block(flags),
        Operand::Literal(LiteralKind::Metadata, _) => Plain::Metadata,
        Operand::Literal(kind, text) => Plain::Text(kind, function.text(text)),
        Operand::Symbol(symbol @ SymbolOperand { kind, id: _, offset, flags }) => match symbol.name() {
            Some(name) => Plain::Symbol(kind, function.text(name), offset, flags),
            None => Plain::Itself(*operand),
        },
        Operand::RegMask(mask) => Plain::Mask { is_live_out: false, words: function.mask_words(mask) },
        Operand::LiveOut(mask) => Plain::Mask { is_live_out: true, words: function.mask_words(mask) },
        Operand::FrameIndex(index, flags) if index.is_fixed() => {
            Plain::FixedObject(function.frame.object(index).map(|object| function.object_key(object)), flags)
        }
        other => Plain::Itself(other),
    }
}

fn plain_operands(instr: Instr<'_>) -> impl Iterator<Item = Plain<'_>> {
    let declared = instr.desc().num_operands();
    let operands = instr.operands().iter().enumerate();
    operands.map(move |(index, operand)| plain(instr.function(), operand, index < declared))
}

/// Whether the two do the same, given equal values in their registers.
pub(super) fn same_operation(comparison: &Comparison<'_>, instrs: Both<Instr<'_>>) -> bool {
    let same_node = |operands| match operands {
        (&Operand::Literal(LiteralKind::Metadata, before), &Operand::Literal(_, after)) => {
            comparison.same_metadata(Some(before), Some(after))
        }
        _ => true,
    };
    instrs.map(Instr::opcode).agree()
        && plain_operands(instrs.before).eq(plain_operands(instrs.after))
        && instrs.before.operands().iter().zip(instrs.after.operands()).all(same_node)
        && comparison.keeps_statements(instrs.before, instrs.after)
        && keeps_undefined_operands_equal(instrs)
}

/// An `undef` register holds anything, but the same thing in two operands: `XOR undef $eax, undef $eax` is 0.
fn keeps_undefined_operands_equal(instrs: Both<Instr<'_>>) -> bool {
    let name = |operand: RegOperand| (operand.reg, operand.sub_reg);
    let mut later_names = FxHashMap::default();
    for (before, after) in instrs.before.uses().zip(instrs.after.uses()) {
        if before.is_undef() && !before.reg.is_none() {
            later_names.insert(name(before), name(after));
        }
    }
    let mut uses = instrs.before.uses().zip(instrs.after.uses());
    uses.all(|(before, after)| later_names.get(&name(before)).is_none_or(|&known| known == name(after)))
}

fn hash_operation(instr: Instr<'_>, hasher: &mut FxHasher) {
    instr.opcode().hash(hasher);
    for operand in plain_operands(instr) {
        operand.hash(hasher);
    }
}

/// Equal for instructions that may be one operation. It only guides the search for partners.
pub(super) fn operation_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    match instr.function().target().access_family(instr) {
        Some(family) => family.hash(&mut hasher),
        None => hash_operation(instr, &mut hasher),
    }
    hasher.finish()
}

/// Equal for instructions that have one opcode and the same operands, registers aside.
pub(super) fn exact_operation_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    hash_operation(instr, &mut hasher);
    hasher.finish()
}

/// Equal for instructions that are also written with the same registers.
pub(super) fn spelling_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    hash_operation(instr, &mut hasher);
    for (_, operand) in instr.reg_operands() {
        (operand.reg, operand.sub_reg).hash(&mut hasher);
    }
    hasher.finish()
}
