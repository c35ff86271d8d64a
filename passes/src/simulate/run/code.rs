//! The compact form that functions are lowered to.

use rllc_mir::{Instr, InstrId};
use rllc_targets::semantics::{NanRule, Op, Shape, mask};

use super::bits::{self, Bits};
use super::slots::{Slot, ZERO};

/// What a micro-operation does. `to`, `a`, `b` and `c` are its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// `to` is the low bits of `a`.
    Move,
    /// `to` is the bits of `a` from `extra` up.
    Field,
    /// `to` is `a`, with the low bits of `b` from `extra` up.
    Insert,
    // `op`, on at most 64 bits.
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    Ne,
    Ult,
    Ule,
    Slt,
    Sle,
    AddOverflows,
    SubOverflows,
    ZExt,
    SExt,
    Select,
    PoisonIf,
    /// Any `op`, with a result of `extra` bits.
    Apply,

    /// `to` is the bytes at `a + b`. `extra` is their count if it is a plain case for the fast loop, else 0.
    Load,
    /// Stores `c` in the same way.
    Store,
    Copy,
    Overlap,
    Fill,
    /// Of the function's object `to`.
    StartLifetime,
    EndLifetime,

    /// Starts the segment `to`.
    Count,
    /// Marks the place of the label `to`. It is removed once the jumps have their positions.
    Label,
    /// Goes to `to`.
    Jump,
    JumpIf,
    JumpUnless,
    /// Goes to the block at the address `a`.
    JumpIndirect,
    /// Calls the address `a`, which clobbers the set `to`. `extra` is 1 if the callee may read the flags.
    Call,
    TailCall,
    Return,
    /// Ends the run with the cause `to`.
    Stop,
    /// An instruction without semantics, for the cause `to`.
    Unknown,
    /// Tells the environment that an instruction has run.
    Report,
}

/// A micro-operation. It reads only the low `width` bits of its operands, and those that it lacks are `ZERO`.
#[derive(Clone, Copy, Debug)]
pub(super) struct MicroOp {
    pub kind: Kind,
    pub op: Op,
    pub width: u8,
    pub extra: u8,
    pub spreads_poison: bool,
    pub to: u32,
    pub a: Slot,
    pub b: Slot,
    pub c: Slot,
}

impl MicroOp {
    pub fn new(kind: Kind, to: u32) -> Self {
        Self { kind, op: Op::Add, width: 64, extra: 0, spreads_poison: false, to, a: ZERO, b: ZERO, c: ZERO }
    }

    /// An operation on operands of `width` bits. It has no result yet.
    pub fn applying(op: Op, width: u32, result_width: u32) -> Self {
        let kind = match op {
            _ if width.max(result_width) > 64 => Kind::Apply,
            Op::Add => Kind::Add,
            Op::Sub => Kind::Sub,
            Op::Mul => Kind::Mul,
            Op::And => Kind::And,
            Op::Or => Kind::Or,
            Op::Xor => Kind::Xor,
            Op::Shl => Kind::Shl,
            Op::LShr => Kind::LShr,
            Op::AShr => Kind::AShr,
            Op::Eq => Kind::Eq,
            Op::Ne => Kind::Ne,
            Op::Ult => Kind::Ult,
            Op::Ule => Kind::Ule,
            Op::Slt => Kind::Slt,
            Op::Sle => Kind::Sle,
            Op::AddOverflows => Kind::AddOverflows,
            Op::SubOverflows => Kind::SubOverflows,
            Op::ZExt => Kind::ZExt,
            Op::SExt => Kind::SExt,
            Op::Select => Kind::Select,
            Op::PoisonIf => Kind::PoisonIf,
            _ => Kind::Apply,
        };
        Self { op, width: width as u8, extra: result_width as u8, ..Self::new(kind, ZERO) }
    }

    /// Whether it only computes `to` from its operands.
    pub fn is_pure(&self) -> bool {
        self.kind as u8 <= Kind::Apply as u8
    }

    pub fn has_result(&self) -> bool {
        self.is_pure() || self.kind == Kind::Load
    }

    pub fn operands(&self) -> [Slot; 3] {
        [self.a, self.b, self.c]
    }

    /// The bits of each operand that a pure micro-operation uses.
    #[inline]
    pub fn used(&self, [a, b, c]: [Bits; 3]) -> [Bits; 3] {
        let low = mask(self.width.into());
        let first = match self.kind {
            Kind::Move => low,
            Kind::Field => low << self.extra,
            Kind::Insert => !(low << self.extra),
            _ if matches!(self.op.shape(), Shape::Guarded(_)) => 1,
            _ => low,
        };
        [a.masked(first), b.masked(low), c.masked(low)]
    }

    /// The result of a pure micro-operation, given the bits that it [uses](Self::used).
    #[inline]
    pub fn compute(&self, used: [Bits; 3], nans: NanRule) -> Bits {
        let (width, extra) = (self.width.into(), self.extra.into());
        match self.kind {
            Kind::Move => used[0],
            Kind::Field => used[0].field(extra, width),
            Kind::Insert => used[0].with_field(extra, width, used[1]),
            _ => bits::apply(self.op, width, extra, used, self.spreads_poison, nans),
        }
    }
}

/// A run of instructions that control enters only at the first, and leaves only at the last.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Segment {
    pub runs: u64,
    /// How many of its instructions are steps.
    pub steps: u64,
}

/// The lowered functions of one machine.
#[derive(Default)]
pub(super) struct Code<'f> {
    pub ops: Vec<MicroOp>,
    /// The instruction of each micro-operation.
    pub sources: Vec<Option<Instr<'f>>>,
    pub segments: Vec<Segment>,
    pub causes: Vec<(super::StopKind, String)>,
}

/// Whether an instruction counts against the limit on steps.
pub(super) fn is_step(instr: Instr<'_>) -> bool {
    !instr.is_meta() && !instr.is_debug() && !instr.is_bundle()
}

/// The segment of each instruction of a function.
pub(super) type SegmentsByInstr = rllc_mir::IdMap<InstrId, Option<u32>>;
