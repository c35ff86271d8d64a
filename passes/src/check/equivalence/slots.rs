//! The spill slots that nothing can see but the accesses that name them. The proof follows their bits as it
//! does a register's, so they may come, go and be shared.

use rllc_mir::{
    AtomicOrdering, Footprint, FrameIndex, Instr, InstrId, MachineFunction, MemFlags, MemOperand, MemPointer,
    Operand, Properties, StackId, StackObjectKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{is_annotated, is_ignored, reserved_results};
use super::operation::MEMORY;
use super::storage::{Cell, Extent, File, Storage};

/// Each format has this many bits of a slot's cell to itself, so that no reload takes one for another. Plain
/// bits come first.
pub(super) const FORMAT_BITS: u32 = 1 << 16;
const MOST_FORMATS: usize = 1 << 10;

/// How a register lies in memory, where only a reload of the same kind is known to undo a spill.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Format {
    file: File,
    bits: u32,
    byte_order: u8,
}

/// The bits of a private slot that an instruction reads or writes.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlotAccess {
    pub extent: Extent,
    /// The position of the register, in a plain spill or reload. Otherwise the access is folded into an operation.
    pub register: Option<usize>,
}

pub(super) struct Slots {
    private: FxHashSet<FrameIndex>,
    accesses: FxHashMap<InstrId, SlotAccess>,
}

impl Slots {
    pub fn find(function: &MachineFunction, storage: &Storage<'_>) -> Self {
        let mut slots = Self { private: FxHashSet::default(), accesses: FxHashMap::default() };
        // In a finished frame any address may be a slot's, and `longjmp` returns to slots as they were left.
        if is_frame_lowered(function) || function.has(Properties::EXPOSES_RETURNS_TWICE) {
            return slots;
        }
        for (index, object) in function.stack_objects() {
            if !index.is_fixed() && object.kind == StackObjectKind::SpillSlot && object.callee_saved.is_none()
            {
                slots.private.insert(index);
            }
        }
        if slots.private.is_empty() {
            return slots;
        }

        let mut formats = Vec::new();
        for instr in function.instrs().filter(|&instr| !is_ignored(instr)) {
            let stated = instr.mem_operands().iter().filter_map(|access| match access.pointer {
                MemPointer::FrameIndex(index) => Some(index),
                _ => None,
            });
            for slot in instr.operands().iter().filter_map(Operand::frame_index).chain(stated) {
                if slots.private.contains(&slot) {
                    match describe(instr, slot, storage, &mut formats) {
                        Some(access) => _ = slots.accesses.insert(instr.id(), access),
                        None => _ = slots.private.remove(&slot),
                    }
                }
            }
        }
        slots.accesses.retain(
            |_, access| matches!(access.extent.cell, Cell::Slot(slot) if slots.private.contains(&slot)),
        );
        slots
    }

    pub fn is_private(&self, slot: FrameIndex) -> bool {
        self.private.contains(&slot)
    }

    pub fn access(&self, instr: Instr<'_>) -> Option<SlotAccess> {
        self.accesses.get(&instr.id()).copied()
    }
}

/// Whether the prologue and the epilogue are there. AMDGPU calls its list of saved registers valid before it has
/// allocated the vector registers, so there the code must show it too.
pub(super) fn is_frame_lowered(function: &MachineFunction) -> bool {
    let call_frames = function.target().call_frame_opcodes(function.subtarget());
    let is_abstract = |instr: Instr<'_>| {
        call_frames.contains(&instr.opcode())
            || instr
                .operands()
                .iter()
                .any(|operand| operand.frame_index().is_some() || operand.vreg().is_some())
    };
    let is_early = function.target().has_exec_mask()
        && function.instrs().filter(|instr| !instr.is_debug()).any(is_abstract);
    function.frame.info.callee_saved_info_valid && !is_early
}

/// Whether an access is neither volatile nor atomic.
pub(super) fn is_plain(access: &MemOperand) -> bool {
    access.ordering == AtomicOrdering::NotAtomic && !access.flags.contains(MemFlags::VOLATILE)
}

/// The access, if the instruction only moves bits that lie within `slot`, and cannot trap.
fn describe(
    instr: Instr<'_>,
    slot: FrameIndex,
    storage: &Storage<'_>,
    formats: &mut Vec<Format>,
) -> Option<SlotAccess> {
    let (function, access) = (instr.function(), instr.mem_access().ok()?);
    let object = function.stack_object(slot)?;
    let address =
        || access.bases.iter().copied().chain(access.index.filter(|it| it.scale == 1).map(|it| it.operand));
    let is_scratch_base = |position| {
        function.target().has_exec_mask()
            && instr.reg(position).and_then(|reg| reg.phys()).is_some_and(|reg| function.is_reserved(reg))
    };
    let is_direct = address()
        .filter(|&position| !is_scratch_base(position))
        .map(|position| instr.operand(position).and_then(Operand::frame_index))
        .eq([Some(slot)])
        && access.index.is_none_or(|index| index.scale == 1)
        && instr.operands().iter().filter_map(Operand::frame_index).count() == 1
        && (access.symbol, access.segment, access.write_back, access.touches_more)
            == (None, None, None, false)
        && matches!(access.footprint, Footprint::Whole | Footprint::AlignedDown);
    let names_the_slot =
        |stated: &MemOperand| is_plain(stated) && stated.pointer == MemPointer::FrameIndex(slot);
    let is_scalable = matches!(object.stack_id, StackId::ScalableVector | StackId::ScalablePredicateVector);
    let may_overflow = access.width.is_some_and(|width| width.scalable && !is_scalable);
    if !is_direct || may_overflow || !instr.mem_operands().iter().all(names_the_slot) || is_annotated(instr) {
        return None;
    }

    let offset = u32::try_from(access.offset).ok()?;
    let plain_bits = |bytes: u64, alignment: u64| {
        let end = u64::from(offset).checked_add(bytes)?;
        let fits = end <= object.size && end <= u64::from(FORMAT_BITS / 8);
        let is_aligned = object.alignment >= alignment && u64::from(offset).is_multiple_of(alignment);
        (fits && is_aligned).then(|| Extent {
            cell: Cell::Slot(slot),
            low: offset * 8,
            width: bytes as u32 * 8,
        })
    };
    if let Some(transfer) = function.target().transfer(instr)
        && let Some(operand) = instr.operand(transfer.register).and_then(Operand::as_reg)
        && let class = instr.operand_class(transfer.register)
        && let Some(layout) = storage.layout(function, operand)
        && let (bytes, alignment) =
            class.map_or((layout.width() / 8, 1), |class| function.subtarget().class_spill_bytes(class))
        && access.width.is_none_or(|width| width.bytes == u64::from(bytes))
        && reserved_results(instr).next().is_none()
    {
        let bits = layout.width_in(function, class);
        // A scalar needs no alignment where bits are plain, but a vector may.
        let alignment = if layout.is_plain && bytes <= 8 { 1 } else { alignment.max(1) };
        let mut extent = plain_bits(bytes.into(), alignment.into())?;
        if !layout.is_plain || bits != extent.width {
            let format = Format { file: layout.file, bits, byte_order: transfer.byte_order };
            if !formats.contains(&format) {
                formats.push(format);
            }
            let number = formats.iter().position(|&known| known == format)?;
            if offset != 0 || number >= MOST_FORMATS || bits > FORMAT_BITS {
                return None;
            }
            extent = Extent { low: (number as u32 + 1) * FORMAT_BITS, width: bits, ..extent };
        }
        return Some(SlotAccess { extent, register: Some(transfer.register) });
    }

    let unfolded = function.target().unfold(instr, MEMORY.into())?;
    let extent = plain_bits(access.width?.bytes, unfolded.alignment)?;
    Some(SlotAccess { extent, register: None })
}
