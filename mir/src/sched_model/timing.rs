//! The per-operand machine model: processor resources, and what each scheduling class needs of them.

use zerocopy::{FromBytes, Immutable};

use super::tables::Tables;
use crate::RegClassId;
use crate::facts::has_bit;

/// Stands for a latency that the model marks as unknown.
const UNKNOWN_LATENCY: u32 = 1000;

/// A `ProcResource`, which is a kind of execution unit, or a `ProcResGroup`, of which any one member serves.
/// In LLVM this is `MCProcResourceDesc`.
#[doc(alias = "MCProcResourceDesc")]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct Resource {
    pub(super) name: u16,
    units: u16,
    super_resource: u16,
    buffer: i16,
    pub(super) members: u16,
}

impl Resource {
    /// How many there are; for a group, how many members it has.
    #[inline]
    pub fn units(&self) -> u32 {
        self.units.into()
    }

    /// The resource that contains this one.
    #[inline]
    pub fn super_resource(&self) -> Option<usize> {
        (self.super_resource != 0).then_some(self.super_resource.into())
    }

    /// How many instructions can wait for the resource. At -1 they wait in the processor's common buffer. At
    /// 0 the resource is unbuffered and is reserved at dispatch. At 1 it serves them in order. In LLVM this
    /// is `BufferSize`.
    #[doc(alias = "BufferSize")]
    #[inline]
    pub fn buffer_size(&self) -> i32 {
        self.buffer.into()
    }

    /// Whether this is a group.
    #[inline]
    pub fn is_group(&self) -> bool {
        self.members != 0
    }
}

/// The cycles after issue during which an instruction holds a resource. In LLVM this is
/// `MCWriteProcResEntry`.
#[doc(alias = "MCWriteProcResEntry")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, Immutable)]
#[repr(C)]
pub struct ResourceUse {
    pub resource: u16,
    pub release_at: u16,
    pub acquire_at: u16,
}

/// The latency of one definition, from its `SchedWrite`. In LLVM this is `MCWriteLatencyEntry`.
#[doc(alias = "MCWriteLatencyEntry")]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
#[doc(alias = "SchedWrite")]
pub struct Write {
    cycles: i16,
    /// The `WriteResourceID` by which a [`ReadAdvance`] names this `SchedWrite`.
    pub writer: u16,
}

impl Write {
    /// The cycles until the result is ready, if the model knows them.
    #[inline]
    pub fn known_latency(self) -> Option<u32> {
        self.cycles.try_into().ok()
    }

    /// The cycles until the result is ready.
    #[inline]
    pub fn latency(self) -> u32 {
        self.known_latency().unwrap_or(UNKNOWN_LATENCY)
    }
}

/// How many cycles after issue a use reads the results of a range of `SchedWrite`s. In LLVM this is
/// `MCReadAdvanceEntry`.
#[doc(alias = "MCReadAdvanceEntry")]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct ReadAdvance {
    use_index: u16,
    /// 0 stands for every writer.
    first_writer: u16,
    last_writer: u16,
    cycles: i16,
}

#[derive(FromBytes, Immutable)]
#[repr(C)]
pub(super) struct TimingRow {
    micro_ops: u16,
    flags: u16,
    uses: u16,
    writes: u16,
    reads: u16,
}

/// What an instruction of one resolved scheduling class costs. In LLVM this is `MCSchedClassDesc`.
#[doc(alias = "MCSchedClassDesc")]
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub micro_ops: u32,
    /// It must be the first to issue in its cycle. In LLVM this is `BeginGroup`.
    #[doc(alias = "BeginGroup")]
    pub begins_group: bool,
    /// It must be the last to issue in its cycle. In LLVM this is `EndGroup`.
    #[doc(alias = "EndGroup")]
    pub ends_group: bool,
    /// On an in-order processor, it may finish before older instructions do. In LLVM this is `RetireOOO`.
    #[doc(alias = "RetireOOO")]
    pub retires_early: bool,
    /// The resources that it holds. A group is listed with the cycles of its listed members added.
    pub uses: &'static [ResourceUse],
    /// One for each definition, in their order.
    pub writes: &'static [Write],
    pub reads: &'static [ReadAdvance],
}

impl Timing {
    // In the order of `TIMING_FLAGS` in the packer.
    const BEGINS_GROUP: u16 = 1;
    const ENDS_GROUP: u16 = 2;
    const RETIRES_EARLY: u16 = 4;

    #[inline]
    pub(super) fn new(tables: &Tables, row: &TimingRow) -> Self {
        Self {
            micro_ops: row.micro_ops.into(),
            begins_group: row.flags & Self::BEGINS_GROUP != 0,
            ends_group: row.flags & Self::ENDS_GROUP != 0,
            retires_early: row.flags & Self::RETIRES_EARLY != 0,
            uses: tables.uses.get(row.uses.into()),
            writes: tables.writes.get(row.writes.into()),
            reads: tables.reads.get(row.reads.into()),
        }
    }

    /// The latency of its slowest result.
    #[inline]
    pub fn latency(&self) -> u32 {
        self.known_latency().unwrap_or(UNKNOWN_LATENCY)
    }

    /// The latency of its slowest result, if the model knows all of them.
    #[inline]
    pub fn known_latency(&self) -> Option<u32> {
        self.writes.iter().try_fold(0, |slowest, write| Some(write.known_latency()?.max(slowest)))
    }

    /// By how many cycles the use with this number shortens a writer's latency. It may be negative. In LLVM
    /// this is `getReadAdvanceCycles`.
    #[doc(alias = "getReadAdvanceCycles")]
    #[inline]
    pub fn read_advance(&self, use_index: usize, writer: u16) -> i32 {
        let applies = |read: &&ReadAdvance| {
            usize::from(read.use_index) == use_index
                && (read.first_writer == 0 || (read.first_writer..=read.last_writer).contains(&writer))
        };
        self.reads.iter().find(applies).map_or(0, |read| read.cycles.into())
    }

    /// By how many cycles an instruction of this class shortens the slowest result of another one of it.
    #[doc(hidden)]
    pub fn bypass_cycles(&self) -> i32 {
        let slowest =
            self.writes.iter().rev().filter(|write| write.cycles > 0).max_by_key(|write| write.cycles);
        let writer = slowest.map_or(0, |write| write.writer);
        let names_it = |read: &&ReadAdvance| (read.first_writer..=read.last_writer).contains(&writer);
        self.reads.iter().find(names_it).map_or(0, |read| read.cycles.into())
    }
}

/// A pool of physical registers for renaming. In LLVM this is `MCRegisterFileDesc`.
#[doc(alias = "MCRegisterFileDesc")]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct RegisterFile {
    pub(super) name: u16,
    /// 0 for any number.
    pub registers: u16,
    /// How many moves it can eliminate in a cycle; 0 for any number.
    pub moves_per_cycle: u16,
    only_zero_moves: u16,
    pub(super) costs: u16,
}

impl RegisterFile {
    /// Whether it eliminates only moves of a register that is known to be zero. In LLVM this is
    /// `AllowZeroMoveEliminationOnly`.
    #[doc(alias = "AllowZeroMoveEliminationOnly")]
    pub fn removes_only_zero_moves(&self) -> bool {
        self.only_zero_moves != 0
    }
}

/// What renaming a register of a class takes from its file. In LLVM this is `MCRegisterCostEntry`.
#[doc(alias = "MCRegisterCostEntry")]
#[derive(Clone, Copy, Debug, FromBytes, Immutable)]
#[repr(C)]
pub struct RegisterCost {
    class: u16,
    pub cost: u16,
    removes_moves: u16,
}

impl RegisterCost {
    /// The class.
    pub fn class(&self) -> RegClassId {
        RegClassId(self.class)
    }

    /// Whether renaming can eliminate a move within the class. In LLVM this is `AllowMoveElimination`.
    #[doc(alias = "AllowMoveElimination")]
    pub fn removes_moves(&self) -> bool {
        self.removes_moves != 0
    }
}

/// What a processor's renamer recognises in an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Renaming(pub(super) u16);

impl Renaming {
    const ZERO_IDIOM: u16 = 1;
    const BREAKS_DEPENDENCES: u16 = 2;
    const REMOVABLE_MOVE: u16 = 4;
    /// The bits above the flags mark the uses that are ignored. If none is set, all explicit uses are.
    const IGNORED_USES_SHIFT: u32 = 3;

    /// Whether the result is zero, whatever the registers hold. In LLVM this is `isZeroIdiom`.
    #[doc(alias = "isZeroIdiom")]
    pub fn is_zero_idiom(self) -> bool {
        self.0 & Self::ZERO_IDIOM != 0
    }

    /// Whether the result does not wait for the use with this number. In LLVM this is `isDependencyBreaking`.
    #[doc(alias = "isDependencyBreaking")]
    pub fn ignores_use(self, use_index: usize, is_implicit: bool) -> bool {
        let is_listed = match self.0 >> Self::IGNORED_USES_SHIFT {
            0 => !is_implicit,
            uses => has_bit(&[uses.into()], use_index),
        };
        self.0 & Self::BREAKS_DEPENDENCES != 0 && is_listed
    }

    /// Whether this is a move or an exchange that renaming may eliminate. In LLVM this is
    /// `isOptimizableRegisterMove`.
    #[doc(alias = "isOptimizableRegisterMove")]
    pub fn is_removable_move(self) -> bool {
        self.0 & Self::REMOVABLE_MOVE != 0
    }
}
