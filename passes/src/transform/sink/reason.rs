//! Why an instruction stays, as the deciding code returns it, and the same in words.

use rllc_mir::analysis::OtherLanes;
use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, PhysReg};

use crate::Remark;
use crate::analysis::alias::MayOverlap;
use crate::utils::edges::can_split;

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
pub(super) enum Stay {
    Unreachable,
    OneWayOut,
    Effect(Effect),
    NoResult,
    /// A store, call or fence below a load, in the same block.
    BarrierBelow(InstrId),
    /// A lifetime marker or a write of the stack pointer below a load, in the same block.
    StackFreedBelow(InstrId),
    OpaqueBetween(InstrId),
    ReadsPhysReg(PhysReg),
    WritesPhysReg(PhysReg),
    PinnedClass,
    UsedHere(InstrId),
    /// The two uses that are furthest apart.
    UsesApart(Option<(InstrId, InstrId)>),
    OwnBlockIsColdest,
    RunsAsOften(BlockId),
    Pressure(BlockId, u16),
    EnteredMidBlock(BlockId),
    AfterExit(BlockId, InstrId),
    LeavesDivergentCycle(InstrId),
    OtherLanes(OtherLanes),
    ClobbersLiveIn(PhysReg, BlockId),
    NullCheck,
    Prologue(InstrId),
    /// Without a refusal, the split has been asked for.
    NeedsEdge {
        to: BlockId,
        need: EdgeNeed,
        refusal: Option<Refusal>,
    },
}

impl From<OtherLanes> for Stay {
    fn from(cause: OtherLanes) -> Self {
        Self::OtherLanes(cause)
    }
}

/// What an instruction does that ties it to its place.
#[derive(Clone, Copy, Debug, strum::Display)]
pub(super) enum Effect {
    #[strum(to_string = "is opaque")]
    Opaque,
    #[strum(to_string = "is a call")]
    Call,
    #[strum(to_string = "may write memory")]
    Store,
    #[strum(to_string = "has no memory operand, so its load may be volatile")]
    UnstatedLoad,
    #[strum(to_string = "is a volatile or atomic load")]
    OrderedLoad,
    #[strum(to_string = "may raise a floating-point exception")]
    FpException,
    #[strum(to_string = "is inline assembly")]
    InlineAsm,
    #[strum(to_string = "has side effects")]
    Other,
    #[strum(to_string = "is convergent: its result depends on which threads run it together")]
    Convergent,
    #[strum(to_string = "changes state of the processor that its operands do not show")]
    TargetState,
}

impl Effect {
    /// The effect of an instruction that is not movable.
    pub fn of(instr: Instr<'_>) -> Self {
        match () {
            () if instr.is_opaque() => Self::Opaque,
            () if instr.is_call() => Self::Call,
            () if instr.is_inline_asm() => Self::InlineAsm,
            () if instr.may_store() => Self::Store,
            () if instr.may_load() && instr.mem_operands().is_empty() => Self::UnstatedLoad,
            () if instr.may_load() && instr.has_ordered_memory_ref() => Self::OrderedLoad,
            () if instr.may_raise_fp_exception() => Self::FpException,
            () => Self::Other,
        }
    }
}

/// Why an instruction can go only onto the edge to a block.
#[derive(Clone, Copy, Debug)]
pub(super) enum EdgeNeed {
    PhiInput,
    OtherPaths,
    CycleEntry,
    Memory(Obstacle),
}

/// What keeps a load from passing the blocks before a join.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    NotExamined,
    TooManyBlocks(usize),
    LongBlock(BlockId, usize),
    Ordered(InstrId),
    Store(InstrId, MayOverlap),
    StackFreed(InstrId),
}

/// Why an edge is not split.
#[derive(Clone, Copy, Debug)]
pub(super) enum Refusal {
    Disabled,
    NoSuchEdge,
    ClosesCycle,
    OtherWayIn(BlockId),
    Cheap,
}

impl Stay {
    /// Whether a move elsewhere, of an instruction that does not use this one, could change the answer.
    pub fn is_provisional(self) -> bool {
        matches!(
            self,
            Self::Pressure(..) | Self::LeavesDivergentCycle(_) | Self::Prologue(_) | Self::NeedsEdge { .. }
        )
    }

    pub fn remark(self, instr: Instr<'_>) -> Remark {
        let function = instr.function();
        let cause = self.describe(instr);
        let remark = Remark::new(
            self.into(),
            instr.span(),
            format!("{} stays in {:?}: {cause}", instr.name(), instr.block()),
        );
        let culprits = self.culprits().into_iter().flatten();
        culprits.fold(remark, |remark, (id, note)| remark.with_related(function.instr(id).span(), note))
    }

    fn describe(self, instr: Instr<'_>) -> String {
        let function = instr.function();
        let reg = |reg| function.facts().reg_name(reg);
        match self {
            Self::Unreachable => "the block is unreachable".into(),
            Self::OneWayOut => "the pass sinks only out of blocks with several successors".into(),
            Self::Effect(effect) => format!("it {effect}"),
            Self::NoResult => "it defines no virtual register".into(),
            Self::BarrierBelow(id) if function.instr(id).may_store() && !function.instr(id).is_call() => {
                "a store follows, and within one block the pass does not compare addresses".into()
            }
            Self::BarrierBelow(_) => "a call, fence or ordered access follows, and no load passes one".into(),
            Self::StackFreedBelow(_) => "it may read stack memory whose life ends further down".into(),
            Self::OpaqueBetween(_) => {
                "an opaque instruction may run on the way, and nothing passes one".into()
            }
            Self::ReadsPhysReg(read) => {
                format!("it reads ${}, which may hold another value further down", reg(read))
            }
            Self::WritesPhysReg(written) => format!("it defines ${}, which is not marked dead", reg(written)),
            Self::PinnedClass => "the target keeps definitions of its register class in place".into(),
            Self::UsedHere(_) => "its result is used in the same block".into(),
            Self::UsesApart(_) => "no block below comes before all the uses of its results".into(),
            Self::OwnBlockIsColdest => {
                "of the successors that come before its uses, its own block runs least".into()
            }
            Self::RunsAsOften(BlockId(to)) => {
                format!("every path leads to its use in bb.{to}, so nothing is saved")
            }
            Self::Pressure(BlockId(to), set) => {
                let set = function.facts().pressure_set_name(set.into());
                format!("bb.{to} runs as often, and has no {set} register to spare for its inputs")
            }
            Self::EnteredMidBlock(BlockId(to)) => {
                format!(
                    "bb.{to} is entered by an exception or by inline assembly, not from the end of a block"
                )
            }
            Self::AfterExit(BlockId(to), _) => {
                format!("control may leave the block above it, and then reach bb.{to} without its inputs")
            }
            Self::LeavesDivergentCycle(_) => {
                "it reads a scalar of a cycle that threads may leave in different iterations".into()
            }
            Self::OtherLanes(cause) => format!("other lanes may run it there: {cause}"),
            Self::ClobbersLiveIn(dead, BlockId(to)) => {
                format!("it overwrites ${}, which is live into bb.{to}", reg(dead))
            }
            Self::NullCheck => "here it can become the implicit null check of the branch above".into(),
            Self::Prologue(id) => {
                format!("it cannot follow the prologue of {:?}", function.instr(id).block())
            }
            Self::NeedsEdge { to, need, refusal } => {
                format!(
                    "{}; {}",
                    need.describe(to),
                    describe_refusal(function, (instr.block_id(), to), refusal)
                )
            }
        }
    }

    /// The other instructions that the decision rests on.
    fn culprits(self) -> [Option<(InstrId, &'static str)>; 2] {
        let one = |id, note| [Some((id, note)), None];
        match self {
            Self::BarrierBelow(id) | Self::StackFreedBelow(id) => one(id, "the load would have to pass this"),
            Self::OpaqueBetween(id) => one(id, "rllc does not know what this does"),
            Self::AfterExit(_, id) => one(id, "control may leave here"),
            Self::UsedHere(id) => one(id, "used here"),
            Self::UsesApart(Some((first, last))) => {
                [Some((first, "used here")), (first != last).then_some((last, "and here"))]
            }
            Self::LeavesDivergentCycle(id) => one(id, "threads part here"),
            Self::OtherLanes(OtherLanes::MaskChanges(id)) => one(id, "the mask changes here"),
            Self::Prologue(id) => one(id, "this must run first, and shares a register with it"),
            Self::NeedsEdge {
                need:
                    EdgeNeed::Memory(Obstacle::Ordered(id) | Obstacle::Store(id, _) | Obstacle::StackFreed(id)),
                ..
            } => one(id, "the load would have to pass this"),
            _ => [None, None],
        }
    }
}

impl EdgeNeed {
    fn describe(self, BlockId(to): BlockId) -> String {
        match self {
            Self::PhiInput => format!("only a PHI of bb.{to} uses it, so it belongs on the edge"),
            Self::OtherPaths => format!("bb.{to} is also reached without passing this block"),
            Self::CycleEntry => format!("in bb.{to} it would run in every iteration of a cycle"),
            Self::Memory(Obstacle::NotExamined) => {
                format!(
                    "some paths avoid the join bb.{to}, and then the pass does not look for stores on the way"
                )
            }
            Self::Memory(Obstacle::TooManyBlocks(limit)) => {
                format!(
                    "more than {limit} blocks lead to bb.{to}, and the pass does not search them for stores"
                )
            }
            Self::Memory(Obstacle::LongBlock(BlockId(long), limit)) => {
                format!(
                    "bb.{long} has more than {limit} instructions, and the pass does not search it for stores"
                )
            }
            Self::Memory(Obstacle::Ordered(_)) => {
                format!(
                    "a call, side effect or ordered access can run before bb.{to}, and no load passes one"
                )
            }
            Self::Memory(Obstacle::StackFreed(_)) => {
                format!("it may read stack memory whose life ends before bb.{to}")
            }
            Self::Memory(Obstacle::Store(_, cause)) => {
                format!("a store that can run before bb.{to} may change what it loads ({cause})")
            }
        }
    }
}

fn describe_refusal(
    function: &MachineFunction,
    (from, to): (BlockId, BlockId),
    refusal: Option<Refusal>,
) -> String {
    match refusal {
        Some(Refusal::Disabled) => "-machine-sink-split is off".into(),
        Some(Refusal::NoSuchEdge) => "no edge leads straight there".into(),
        Some(Refusal::ClosesCycle) => "an edge that may close a cycle is not split".into(),
        Some(Refusal::OtherWayIn(BlockId(other))) => {
            format!("on the edge it would miss the path through bb.{other}")
        }
        Some(Refusal::Cheap) => "it is too cheap to split a likely edge for".into(),
        None => match can_split(function.block(from), to) {
            Err(cause) => format!("the edge cannot be split, since {cause}"),
            Ok(_) => "the edge is not split".into(),
        },
    }
}
