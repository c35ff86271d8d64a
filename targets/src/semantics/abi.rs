//! What a target says about running its code, beyond its table: how registers alias, and how calls work.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{FrameIndex, Instr, MachineFunction, PhysReg, RegClassId, RegOperand, SubRegIdx};

use super::{Convention, NanRule};

/// A target's registers and calling convention. Each target's `abi.rs` makes one.
#[derive(Clone, Debug)]
pub struct Abi {
    /// The classes of the architectural registers. Every other register is a part of one of these, a tuple of
    /// such parts, or stands alone.
    pub architectural: &'static [RegClassId],
    /// Where a subregister starts in its architectural register, if that is not where LLVM says.
    pub sub_reg_offsets: &'static [(SubRegIdx, u32)],
    /// The width of a subregister, if that is not what LLVM says.
    pub sub_reg_widths: &'static [(SubRegIdx, u32)],
    /// The width of a class's registers, if that is not what LLVM says.
    pub class_widths: &'static [(RegClassId, u32)],
    /// Registers of flags, each with the bits that it has, in rising order. Its other bits read as 0. The
    /// interpreter computes only the flags that are read.
    pub flags: &'static [(PhysReg, &'static [u32])],
    /// The registers that read as 0, and ignore what is written.
    pub zero_registers: &'static [PhysReg],
    /// The registers that have a value when a run starts, other than the stack pointer and the arguments.
    pub initial: &'static [(PhysReg, Initial)],
    /// Registers that a call preserves, whatever its regmask and its callee's code say.
    pub per_frame: &'static [PhysReg],
    /// What writing an operand does to the other bits of its architectural register.
    pub rest: fn(Instr<'_>, RegOperand) -> Rest,
    pub stack_pointer: PhysReg,
    /// The bytes below the stack pointer that a function may use.
    pub red_zone: u64,
    /// The room for outgoing arguments that a function has from its entry on, before its frame is laid out.
    /// Without that, the call frame pseudos must make room.
    pub reserved_call_frame: fn(&MachineFunction) -> u64,
    pub link: Link,
    /// The segment register whose base is the thread pointer.
    pub thread_segment: Option<PhysReg>,
    pub convention: Convention,
    /// What `G_VASTART` stores.
    pub va_list: fn(&MachineFunction, &Convention) -> Option<VaList>,
    pub va_list_bytes: Option<u32>,
    pub nans: NanRule,
    /// What a generic comparison leaves in a wide scalar, and in the lanes of a vector.
    pub booleans: [BooleanContents; 2],
    /// Whether a generic atomic that is narrower than its register extends the sign, not zeros.
    pub sign_extends_atomics: bool,
}

/// The bits of a truth value above the lowest, as in LLVM's `BooleanContent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum BooleanContents {
    #[strum(serialize = "undefined")]
    Undefined,
    #[strum(serialize = "zero or one")]
    ZeroOrOne,
    #[strum(serialize = "zero or all ones")]
    ZeroOrAllOnes,
}

/// The offset, the width in bits and the value of each field of a `va_list`.
type VaList = Vec<(u32, u32, VaField)>;

/// What a write does to the bits of an architectural register that it does not name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Kept,
    Zero,
    Undefined,
    /// The write is a copy, which clears them if it becomes an instruction. If it is removed, they are what the
    /// source's definition left. llc relies on their being 0 where that is so, and so a run takes them to be 0,
    /// but a proof must take them to be undefined.
    PresumedZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initial {
    Value(u64),
    ThreadPointer,
}

/// Where a call leaves the return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Register(PhysReg),
    /// It is pushed, and a return pops it.
    Stack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VaField {
    Integer(i64),
    /// An address within a stack object.
    Object(FrameIndex, i64),
    /// An address at an offset, which counts as that of a fixed stack object does.
    Incoming(i64),
}

/// Some bits of a register that is architectural or stands alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterSpan {
    pub root: PhysReg,
    pub root_width: u32,
    pub offset: u32,
    pub width: u32,
}

impl Abi {
    /// An ABI without flags or special registers, in which a write keeps the other bits.
    pub(crate) fn plain(
        architectural: &'static [RegClassId],
        stack_pointer: PhysReg,
        link: Link,
        convention: Convention,
    ) -> Self {
        Self {
            architectural,
            sub_reg_offsets: &[],
            sub_reg_widths: &[],
            class_widths: &[],
            flags: &[],
            zero_registers: &[],
            initial: &[],
            per_frame: &[],
            rest: |_, _| Rest::Kept,
            stack_pointer,
            red_zone: 0,
            reserved_call_frame: |_| 0,
            link,
            thread_segment: None,
            convention,
            va_list: |_, _| None,
            va_list_bytes: None,
            nans: NanRule::Canonical,
            booleans: [BooleanContents::ZeroOrOne, BooleanContents::ZeroOrAllOnes],
            sign_extends_atomics: false,
        }
    }

    pub fn class_width(&self, subtarget: &Subtarget, class: RegClassId) -> u32 {
        let stated = self.class_widths.iter().find(|stated| stated.0 == class);
        stated.map_or_else(|| subtarget.class_size_bits(class), |stated| stated.1)
    }

    pub fn sub_reg_width(&self, subtarget: &Subtarget, index: SubRegIdx) -> Option<u32> {
        let stated = self.sub_reg_widths.iter().find(|stated| stated.0 == index);
        stated.map(|stated| stated.1).or(subtarget.facts().sub_reg_size(index))
    }

    /// Where a register's bits lie, from its lowest.
    pub fn spans(&self, subtarget: &Subtarget, reg: PhysReg) -> Vec<RegisterSpan> {
        let facts = subtarget.facts();
        if let Some(span) = self.span(subtarget, reg) {
            return vec![span];
        }
        let parts: Vec<_> = facts
            .indexed_sub_regs(reg)
            .filter_map(|(index, part)| Some((index, part, self.span(subtarget, part)?)))
            .collect();
        let mut members = parts.clone();
        members.retain(|member| !parts.iter().any(|outer| facts.is_sub_reg(outer.1, member.1)));
        // AArch64's `dsub0` to `dsub3` all claim the offset 0, but their numbers are in order.
        members.sort_by_key(|&(index, ..)| (facts.sub_reg_offset(index), index));
        if members.is_empty() {
            if let Some(only) = facts.sub_regs(reg).next().filter(|_| facts.sub_regs(reg).count() == 1) {
                return self.spans(subtarget, only);
            }
            let width = facts.minimal_class(reg).map_or(0, |class| self.class_width(subtarget, class));
            let width = if width == 0 { 64 } else { width };
            return vec![RegisterSpan { root: reg, root_width: width, offset: 0, width }];
        }
        members.into_iter().map(|member| member.2).collect()
    }

    /// The place of a register that is architectural, or a part of one.
    fn span(&self, subtarget: &Subtarget, reg: PhysReg) -> Option<RegisterSpan> {
        let facts = subtarget.facts();
        let (root, class) = std::iter::once(reg).chain(facts.super_regs(reg)).find_map(|root| {
            Some((root, *self.architectural.iter().find(|&&class| facts.class_contains(class, root))?))
        })?;
        let root_width = self.class_width(subtarget, class);
        let Some(index) = facts.sub_reg_index(root, reg) else {
            return Some(RegisterSpan { root, root_width, offset: 0, width: root_width });
        };
        let stated = self.sub_reg_offsets.iter().find(|stated| stated.0 == index).map(|stated| stated.1);
        let (offset, width) =
            (stated.or(facts.sub_reg_offset(index))?, self.sub_reg_width(subtarget, index)?);
        (offset + width <= root_width).then_some(RegisterSpan { root, root_width, offset, width })
    }
}
