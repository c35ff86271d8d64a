//! What a read sees: pieces of results, merges and arguments, through any moves.

use rllc_mir::{PhysReg, RegOperand};
use smallvec::{SmallVec, smallvec};

use super::Proof;
use super::graph::SegmentId;
use super::lanes::Masking;
use super::operation::{MEMORY, Operation};
use super::origins::Origin;
use super::program::{Place, Program, StepId};
use super::storage::{Cell, Extent};
use super::writes::{Content, Write};

/// How much of its registers an operation is taken to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    /// The bits of each operand's class.
    Class,
    Register,
    /// Also the bits above each register.
    Cell,
}

/// Something that a step makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Output {
    /// The result with this number, counting only definitions.
    Result(u16),
    /// The bits above a result's class or register, which may depend on those above the inputs.
    Beyond(u16, Reach),
    /// The operand at this position, moved to another register file.
    Converted(u16),
    /// What an operation reads from memory, where the access is folded into it.
    Loaded,
    /// What a callee leaves in a cell.
    Clobbered(PhysReg),
    /// The write at this position, which a `SUBREG_TO_REG` says is zero.
    AssertedZero(u16),
    /// A cell with what the step wrote in the lanes that were on, and its old content in the others.
    Blended(Cell),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Undefined,
    /// It equals nothing, not even itself.
    Unknown,
    /// The bits beyond these are zero.
    Constant(u64),
    Entry(PhysReg),
    Unwinder(SegmentId, PhysReg),
    Merge(SegmentId, Cell),
    Step(StepId, Output),
}

/// Some bits of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    pub source: Source,
    /// The lowest of them. For a constant it is always 0.
    pub offset: u32,
    pub width: u32,
    /// Whether they are undefined wherever they are not zero.
    pub is_zero_or_undefined: bool,
}

/// A value, from its lowest bit.
pub(super) type Pieces = SmallVec<[Piece; 2]>;

impl Piece {
    pub fn new(source: Source, offset: u32, width: u32) -> Self {
        Self { source, offset: 0, width: offset + width, is_zero_or_undefined: false }.slice(offset, width)
    }

    pub fn slice(self, start: u32, width: u32) -> Self {
        let (source, offset) = match self.source {
            Source::Constant(bits) => {
                let mask = 1u64.checked_shl(width).map_or(u64::MAX, |bit| bit - 1);
                (Source::Constant(bits.checked_shr(start).unwrap_or(0) & mask), 0)
            }
            Source::Undefined | Source::Unknown => (self.source, 0),
            source => (source, self.offset + start),
        };
        Self { source, offset, width, ..self }
    }
}

/// Adds a piece at the top of a value, as one with the piece below if it continues that.
pub(super) fn push(pieces: &mut Pieces, piece: Piece) {
    match pieces.last_mut() {
        Some(last)
            if (last.source, last.is_zero_or_undefined) == (piece.source, piece.is_zero_or_undefined) =>
        {
            let continues = match piece.source {
                Source::Undefined | Source::Unknown | Source::Constant(0) => true,
                _ => last.offset + last.width == piece.offset,
            };
            if continues { last.width += piece.width } else { pieces.push(piece) }
        }
        _ => pieces.push(piece),
    }
}

/// Bits that are still to be looked up.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub extent: Extent,
    pub place: Place,
    pub is_zero_or_undefined: bool,
    /// Whether the lanes that are off count too.
    pub all_lanes: bool,
}

impl Read {
    pub fn new(extent: Extent, place: Place, all_lanes: bool) -> Self {
        Self { extent, place, is_zero_or_undefined: false, all_lanes }
    }
}

/// One step of a look-up.
enum Found {
    Piece(Source, u32),
    Elsewhere(Read),
}

impl Program<'_> {
    pub fn read(&self, read: Read) -> Proof<Pieces> {
        let mut pieces = Pieces::new();
        self.read_into(read, None, &mut pieces)?;
        Ok(pieces)
    }

    /// What a step writes to some bits in the lanes that are on.
    pub fn read_written(&self, step: StepId, extent: Extent) -> Proof<Pieces> {
        let (mut pieces, after) = (Pieces::new(), Place { position: step + 1, ..self.place(step) });
        self.read_into(
            Read::new(extent, after, self.masking(step) == Masking::Any),
            Some(step),
            &mut pieces,
        )?;
        Ok(pieces)
    }

    /// The lowest `width` bits of a register operand. Those that it lacks are unknown.
    pub fn read_operand(&self, step: StepId, operand: RegOperand, reach: Reach, width: u32) -> Proof<Pieces> {
        let place = if operand.is_internal() { self.place(step) } else { self.place_of_group(step) };
        self.read_operand_at(place, step, operand, reach, width)
    }

    pub fn read_operand_at(
        &self,
        place: Place,
        step: StepId,
        operand: RegOperand,
        reach: Reach,
        width: u32,
    ) -> Proof<Pieces> {
        let instr = self.instr(step);
        // In `RET undef $lr`, the flag only quiets the verifier.
        if operand.is_undef() && (operand.is_implicit() || !instr.is_return()) {
            return Ok(smallvec![Piece::new(Source::Undefined, 0, width)]);
        }
        let mut extents = SmallVec::<[Extent; 2]>::new();
        if operand.reg == MEMORY {
            match self.code.slots.access(instr) {
                Some(access) => extents.push(access.extent),
                None => return Ok(smallvec![Piece::new(Source::Step(step, Output::Loaded), 0, width)]),
            }
        } else if let Some(layout) = self.code.storage.layout(self.function, operand) {
            for element in layout.elements {
                let above = if reach == Reach::Cell { element.bits_above } else { 0 };
                extents.push(element.extent.slice(0, element.extent.width + above));
            }
        }
        let all_lanes = self.reads_all_lanes(step);
        let (mut pieces, mut left) = (Pieces::new(), width);
        for extent in extents {
            let taken = left.min(extent.width);
            self.read_into(Read::new(extent.slice(0, taken), place, all_lanes), None, &mut pieces)?;
            left -= taken;
        }
        if left != 0 {
            push(&mut pieces, Piece::new(Source::Unknown, 0, left));
        }
        Ok(pieces)
    }

    /// How many bits an operation reads of the register at a position.
    pub fn width_read(
        &self,
        step: StepId,
        operation: &Operation<'_>,
        position: usize,
        reach: Reach,
    ) -> Option<u32> {
        let (operand, class) =
            (operation.form.operands.get(position)?.as_reg()?, operation.class_at(position));
        if operand.reg == MEMORY {
            let bytes = self.instr(step).mem_access().ok()?.width?.bytes;
            return Some(
                self.function.subtarget().class_size_bits(class?).min(u32::try_from(bytes * 8).ok()?),
            );
        }
        let layout = self.code.storage.layout(self.function, operand)?;
        Some(match reach {
            Reach::Class => layout.width_in(self.function, class),
            Reach::Register => layout.width(),
            Reach::Cell => {
                layout.elements.iter().map(|element| element.extent.width + element.bits_above).sum()
            }
        })
    }

    /// All bits of the register at a position of a step's own instruction.
    pub fn value_at(&self, step: StepId, position: usize) -> Proof<Pieces> {
        let operand = self.instr(step).operand(position).and_then(|operand| operand.as_reg());
        let Some((operand, layout)) =
            operand.and_then(|it| Some((it, self.code.storage.layout(self.function, it)?)))
        else {
            return Ok(Pieces::new());
        };
        self.read_operand(step, operand, Reach::Class, layout.width())
    }

    /// `unblended` is a step whose writes count as if all lanes were on.
    fn read_into(&self, read: Read, unblended: Option<StepId>, pieces: &mut Pieces) -> Proof {
        let mut pending: SmallVec<[Read; 4]> = smallvec![read];
        while let Some(mut read) = pending.pop() {
            if read.extent.width == 0 {
                continue;
            }
            let asked = read.extent;
            let found = self.look_up(&mut read, unblended)?;
            pending.push(Read { extent: asked.slice(read.extent.width, asked.width), ..read });
            match found {
                Found::Elsewhere(next) => pending.push(next),
                Found::Piece(source, offset) => {
                    let piece = Piece::new(source, offset, read.extent.width);
                    push(
                        pieces,
                        match piece.source {
                            _ if !read.is_zero_or_undefined => piece,
                            Source::Constant(0) | Source::Step(_, Output::AssertedZero(_)) => piece,
                            Source::Merge(..) => Piece { is_zero_or_undefined: true, ..piece },
                            _ => Piece::new(Source::Undefined, 0, piece.width),
                        },
                    );
                }
            }
        }
        Ok(())
    }

    /// Finds where the lowest bits of a read come from, and shortens the read to those.
    fn look_up(&self, read: &mut Read, unblended: Option<StepId>) -> Proof<Found> {
        self.budget.spend(1)?;
        let Extent { cell, low, .. } = read.extent;
        let reg = if let Cell::Physical(reg) = cell { Some(reg) } else { None };
        let cut_at = |read: &mut Read, bit: u32| {
            if bit > low {
                read.extent.width = read.extent.width.min(bit - low);
            }
        };
        if let Some(value) = reg.and_then(|reg| self.function.target().fixed_value(reg)) {
            return Ok(Found::Piece(Source::Constant(value.cast_unsigned()), low));
        }
        let step = match (self.origin(cell, read.place)?, reg) {
            (Origin::Step(step), _) => step,
            (Origin::Merge(segment), _) => return Ok(Found::Piece(Source::Merge(segment, cell), low)),
            (Origin::Entry, Some(reg)) => return Ok(Found::Piece(Source::Entry(reg), low)),
            (Origin::Unwinder(edge), Some(reg)) => {
                let kept = self.code.bits_kept_by_unwinder(reg);
                cut_at(read, kept);
                let earlier = Read { place: Place::start_of(edge), ..*read };
                return Ok(if low < kept {
                    Found::Elsewhere(earlier)
                } else {
                    Found::Piece(Source::Unwinder(edge, reg), low)
                });
            }
            (Origin::Entry | Origin::Unwinder(_), None) => return Ok(Found::Piece(Source::Undefined, 0)),
        };

        let mut last = None;
        for (position, write) in
            self.writes(step).iter().enumerate().filter(|(_, write)| write.extent.cell == cell)
        {
            cut_at(read, write.extent.low);
            cut_at(read, write.extent.end());
            if (write.extent.low..write.extent.end()).contains(&low) {
                last = Some((position, write));
            }
        }
        if let Some((position, write)) = last {
            let is_blended =
                write.is_by_lane && (read.all_lanes || self.masking(step) != Masking::Structured);
            if is_blended && unblended != Some(step) {
                return Ok(Found::Piece(Source::Step(step, Output::Blended(cell)), low));
            }
            return Ok(self.content(step, position, write, *read));
        }
        if let Some(reg) = reg {
            let kept = self.code.bits_kept_by(self.instr(step), reg);
            if low >= kept {
                return Ok(Found::Piece(Source::Step(step, Output::Clobbered(reg)), low));
            }
            cut_at(read, kept);
        }
        Ok(Found::Elsewhere(Read { place: self.place(step), ..*read }))
    }

    fn content(&self, step: StepId, position: usize, write: &Write, read: Read) -> Found {
        let offset = read.extent.low - write.extent.low;
        let moved = |cell, low, is_zero_or_undefined| {
            let instr = self.instr(step);
            let is_internal = instr.is_inside_bundle() && instr.uses().any(RegOperand::is_internal);
            let place = if is_internal { self.place(step) } else { self.place_of_group(step) };
            let all_lanes = read.all_lanes || self.function.target().reads_inactive_lanes(instr);
            Found::Elsewhere(Read {
                extent: Extent { cell, low: low + offset, width: read.extent.width },
                place,
                is_zero_or_undefined,
                all_lanes,
            })
        };
        match (write.content, write.extent.cell) {
            (Content::Undefined, _) => Found::Piece(Source::Undefined, 0),
            (Content::Constant(bits), _) => Found::Piece(Source::Constant(bits), offset),
            (Content::AsOnEntry, Cell::Physical(reg)) => Found::Piece(Source::Entry(reg), read.extent.low),
            (Content::Unknown | Content::AsOnEntry, _) => Found::Piece(Source::Unknown, 0),
            (Content::Output(output, start), _) => Found::Piece(Source::Step(step, output), start + offset),
            (Content::Copy(cell, low), _) => moved(cell, low, read.is_zero_or_undefined),
            (Content::ZeroIfZero(cell, low), _) => moved(cell, low, true),
            (Content::AssertedZero(..), _) => {
                Found::Piece(Source::Step(step, Output::AssertedZero(position as u16)), offset)
            }
        }
    }

    /// The bits that a `SUBREG_TO_REG` says are zero, as far as they are known to be.
    pub fn read_asserted(&self, step: StepId, position: u16, piece: Piece) -> Proof<Pieces> {
        let Content::AssertedZero(cell, low) = self.writes(step)[usize::from(position)].content else {
            return Ok(smallvec![Piece::new(Source::Unknown, 0, piece.width)]);
        };
        let extent = Extent { cell, low: low + piece.offset, width: piece.width };
        self.read(Read { is_zero_or_undefined: true, ..Read::new(extent, self.place(step), false) })
    }

    /// The segment in which a source gets its value, unless it has one from the start.
    pub fn home(&self, source: Source) -> Option<SegmentId> {
        match source {
            Source::Step(step, _) => Some(self.step(step).segment),
            Source::Merge(segment, _) | Source::Unwinder(segment, _) => Some(segment),
            Source::Undefined | Source::Unknown | Source::Constant(_) | Source::Entry(_) => None,
        }
    }
}

/// Whether two reads of one side see one value.
pub(super) fn is_same_value(a: &[Piece], b: &[Piece]) -> bool {
    let is_definite = |piece: &Piece| {
        !matches!(piece.source, Source::Undefined | Source::Unknown) && !piece.is_zero_or_undefined
    };
    a == b && a.iter().all(is_definite)
}
