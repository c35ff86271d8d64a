//! Whether two instructions are one operation, whatever registers and blocks they name.

use std::hash::{BuildHasher, Hash, Hasher};

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{
    Comparison, Form, Instr, LiteralKind, MachineFunction, MemOperand, MemPointer, ObjectKey, Operand,
    PhysReg, RegFlags, RegOperand, SymbolKind, SymbolOperand, TargetFlags,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::Both;
use super::effects::is_state;

/// The flags that are part of an operation. `undef` and `internal` count when a value is looked up, the liveness
/// flags are left to the verifier, and `renamable` only lets later passes choose another register.
const OWN_FLAGS: RegFlags =
    RegFlags::DEF.union(RegFlags::IMPLICIT).union(RegFlags::EARLY_CLOBBER).union(RegFlags::DEBUG);

/// An operand, without what only its own function can interpret.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Plain<'f> {
    Register(RegFlags),
    NoRegister,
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

pub(super) fn plain<'f>(function: &'f MachineFunction, operand: &Operand) -> Plain<'f> {
    match *operand {
        Operand::Reg(register) if register.reg.is_none() => Plain::NoRegister,
        Operand::Reg(register) => Plain::Register(register.flags & OWN_FLAGS),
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

/// Whether the two do the same, given equal values in their registers.
pub(super) fn same_operation(comparison: &Comparison<'_>, forms: Both<&Form<'_>>) -> bool {
    let Both { before, after } = forms;
    let is_alike = |(position, operands): (usize, (&Operand, &Operand))| {
        let has_same_kind = plain(before.function, operands.0) == plain(after.function, operands.1);
        has_same_kind
            && match operands {
                (&Operand::Literal(LiteralKind::Metadata, old), &Operand::Literal(_, new)) => {
                    comparison.same_metadata(Some(old), Some(new))
                }
                (&Operand::Reg(old), &Operand::Reg(new)) => {
                    old.reg == new.reg || !is_fixed(before, position, old) && !sets_state(after, new)
                }
                _ => true,
            }
    };
    before.opcode == after.opcode
        && before.operands.len() == after.operands.len()
        && before.operands.iter().zip(&after.operands).enumerate().all(is_alike)
        && keeps_undefined_operands_equal(forms)
        && (meets_constraints(after) || !meets_constraints(before))
}

fn sets_state(form: &Form<'_>, operand: RegOperand) -> bool {
    operand.is_def() && operand.reg.phys().is_some_and(|reg| is_state(form.function, reg))
}

/// Whether the register is part of the operation, as a call's arguments are.
fn is_fixed(form: &Form<'_>, position: usize, operand: RegOperand) -> bool {
    let is_declared = position < form.desc().num_operands() && !operand.is_implicit();
    operand.reg.is_physical() && !is_declared || sets_state(form, operand)
}

/// Whether the machine can do with these physical registers what the operands say. The verifier checks most of
/// this too, but it has no say where it refuses both functions.
fn meets_constraints(form: &Form<'_>) -> bool {
    let (function, facts) = (form.function, form.function.facts());
    let physical = form.operands.iter().enumerate().filter_map(|(position, operand)| {
        let operand = operand.as_reg().filter(|operand| !operand.is_implicit())?;
        Some((position, operand, operand.reg.phys()?))
    });
    physical.clone().all(|(position, operand, reg)| {
        let tied = facts.operands(form.opcode).get(position).and_then(|declared| declared.tied_to());
        let tied = tied.or(operand.tied_to().filter(|_| form.desc().flags().contains(OpcodeFlags::VARIADIC)));
        let partner = tied.and_then(|other| form.operands.get(other)?.reg()?.phys());
        let collides = |(other_position, other, other_reg): (usize, RegOperand, PhysReg)| {
            let is_exposed = other.is_def()
                || operand.is_early_clobber() && other.reads() && other.tied_to() != Some(position);
            other_position != position && is_exposed && facts.regs_overlap(reg, other_reg)
        };
        function
            .subtarget()
            .operand_class(form.opcode, position)
            .is_none_or(|class| facts.class_contains(class, reg))
            && partner.is_none_or(|partner| partner == reg)
            && (operand.is_use() || facts.reg_is_constant(reg) || !physical.clone().any(collides))
    })
}

/// An `undef` register holds anything, but the same thing in two operands: `XOR undef $eax, undef $eax` is 0.
fn keeps_undefined_operands_equal(forms: Both<&Form<'_>>) -> bool {
    let name = |operand: RegOperand| (operand.reg, operand.sub_reg);
    let pairs = forms.before.operands.iter().zip(&forms.after.operands);
    let mut uses = pairs
        .filter_map(|(before, after)| before.as_reg().zip(after.as_reg()))
        .filter(|(before, _)| before.is_use());
    let mut later_names = FxHashMap::default();
    for (before, after) in uses.clone() {
        if before.is_undef() && !before.reg.is_none() {
            later_names.insert(name(before), name(after));
        }
    }
    uses.all(|(before, after)| later_names.get(&name(before)).is_none_or(|&known| known == name(after)))
}

/// Whether the later instruction has the flags and annotations of the earlier, and states each of its accesses.
/// Where two instructions have become one, that lists the accesses of both, so `is_stated_before` is asked about
/// any others.
pub(super) fn keeps_statements(
    comparison: &Comparison<'_>,
    instrs: Both<Instr<'_>>,
    is_stated_before: impl Fn(&MemOperand) -> bool,
) -> bool {
    let stated = instrs.map(Instr::mem_operands);
    let is_kept = |old| stated.after.iter().any(|new| comparison.keeps_access(old, new));
    let is_old =
        |new| stated.before.iter().any(|old| comparison.keeps_access(old, new)) || is_stated_before(new);
    comparison.keeps_statements(instrs.before, instrs.after)
        || comparison.keeps_flags_and_annotations(instrs.before, instrs.after)
            && !stated.before.is_empty()
            && stated.before.iter().all(is_kept)
            && stated.after.iter().all(is_old)
}

/// Equal for forms that have one opcode and the same operands, registers aside.
pub(super) fn exact_operation_key(form: &Form<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    form.opcode.hash(&mut hasher);
    for operand in &form.operands {
        match *operand {
            Operand::Reg(register) if sets_state(form, register) && !register.is_implicit() => {
                register.reg.hash(&mut hasher)
            }
            Operand::Reg(_) | Operand::RegMask(_) => {}
            _ => plain(form.function, operand).hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// Equal for instructions that may be one operation. It only guides the search for partners.
pub(super) fn operation_key(instr: Instr<'_>, form: &Form<'_>) -> u64 {
    match instr.function().target().access_family(instr) {
        Some(family) => FxBuildHasher.hash_one(family),
        None => exact_operation_key(form),
    }
}

/// Equal for instructions that name the same places in memory.
pub(super) fn address_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    for access in instr.mem_operands() {
        access.offset.hash(&mut hasher);
        match access.pointer {
            MemPointer::Local(name) | MemPointer::Global(name) => {
                instr.function().text(name).hash(&mut hasher)
            }
            MemPointer::FrameIndex(index) if !index.is_fixed() => index.hash(&mut hasher),
            _ => {}
        }
    }
    for operand in instr.operands() {
        operand.imm().hash(&mut hasher);
    }
    hasher.finish()
}

/// Equal for instructions that are written with the same registers.
pub(super) fn spelling_key(instr: Instr<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    for operand in instr.operands() {
        (operand.as_reg().map(|operand| (operand.reg, operand.sub_reg)), operand.imm()).hash(&mut hasher);
    }
    hasher.finish()
}
