//! The ways in which two pieces can be equal.

use rllc_mir::analysis::ControlFlow;
use smallvec::smallvec;

use super::{Claim, Flaw, Prover, Way, claim_equal};
use crate::check::equivalence::effects::is_unrepeatable;
use crate::check::equivalence::graph::SegmentId;
use crate::check::equivalence::program::{Place, Program, StepId};
use crate::check::equivalence::storage::{Cell, Extent};
use crate::check::equivalence::sums::{Sum, alignments};
use crate::check::equivalence::values::{Output, Piece, Pieces, Reach, Read, Source};
use crate::check::equivalence::writes::moved_operands;
use crate::check::equivalence::{Both, Proof, Side};

/// How many operations deep a value is looked into, to see that it could be computed above a merge.
const FLOATING_DEPTH: u32 = 4;
const OTHER_ORIGIN: Way = Way::Closed(Flaw::OtherOrigin);

impl Prover<'_> {
    pub(super) fn equal_bits(
        &self,
        pieces: Both<Piece>,
        all_lanes: bool,
        number: usize,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let Both { before, after } = pieces;
        if number > 0 {
            return self.equal_as_sums(pieces, number - 1, claims);
        }
        for (side, other) in [(Side::Before, Side::After), (Side::After, Side::Before)] {
            if let Source::Merge(merge, _) = pieces.on(side).source
                && is_known_at(self.programs.on(other), pieces.on(other).source, merge, FLOATING_DEPTH)?
            {
                return self.equal_on_each_edge(pieces, merge, all_lanes, claims);
            }
        }
        let is_aligned = before.offset == after.offset;
        match (before.source, after.source) {
            // The earlier function may rely on what it asserts, and the later must make it true.
            (Source::Step(old, Output::AssertedZero(write)), other) => {
                let values = match other {
                    Source::Step(new, Output::AssertedZero(new_write)) => Both::new(
                        self.programs.before.read_asserted(old, write, before)?,
                        self.programs.after.read_asserted(new, new_write, after)?,
                    ),
                    _ => Both::new(
                        smallvec![Piece::new(Source::Constant(0), 0, before.width)],
                        smallvec![after],
                    ),
                };
                claim_equal(values, all_lanes, claims);
                Ok(Way::Open)
            }
            (_, Source::Step(step, Output::AssertedZero(write))) => {
                let values =
                    Both::new(smallvec![before], self.programs.after.read_asserted(step, write, after)?);
                claim_equal(values, all_lanes, claims);
                Ok(Way::Open)
            }
            (_, Source::Undefined) => Ok(Way::Closed(Flaw::Undefined)),
            // What the unwinder keeps is equal if it was before. What it overwrites is equal anyway.
            (Source::Unwinder(edge, reg), other) if other == before.source && is_aligned => {
                let extent = Extent { cell: Cell::Physical(reg), low: before.offset, width: before.width };
                let kept = self
                    .programs
                    .map(|program| program.read(Read::new(extent, Place::start_of(edge), all_lanes)));
                claim_equal(kept.transpose()?, all_lanes, claims);
                Ok(Way::Open)
            }
            (Source::Step(old, Output::Blended(old_cell)), Source::Step(new, Output::Blended(new_cell))) => {
                let (steps, cells) = (Both::new(old, new), Both::new(old_cell, new_cell));
                let extents = cells.zip(pieces).map(|(cell, piece)| Extent {
                    cell,
                    low: piece.offset,
                    width: piece.width,
                });
                let sides = self.programs.zip(steps).zip(extents);
                claims.push(Claim::Mask(steps));
                claim_equal(
                    sides.map(|((program, step), extent)| program.read_written(step, extent)).transpose()?,
                    false,
                    claims,
                );
                let kept = sides.map(|((program, step), extent)| {
                    program.read(Read::new(extent, program.place(step), all_lanes))
                });
                claim_equal(kept.transpose()?, all_lanes, claims);
                Ok(Way::Open)
            }
            (Source::Step(old, old_output), Source::Step(new, new_output)) if is_aligned => {
                self.equal_outputs(Both::new(old, new), Both::new(old_output, new_output), claims)
            }
            _ => Ok(OTHER_ORIGIN),
        }
    }

    /// Claims equality on each edge into `merge`, for whichever sides merge there.
    fn equal_on_each_edge(
        &self,
        pieces: Both<Piece>,
        merge: SegmentId,
        all_lanes: bool,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        for &edge in self.programs.before.graph.segments.predecessors(merge) {
            let input = |(program, piece): (&Program<'_>, Piece)| match piece.source {
                Source::Merge(segment, cell) if segment == merge => {
                    let read = Read::new(
                        Extent { cell, low: piece.offset, width: piece.width },
                        Place::end_of(edge),
                        all_lanes,
                    );
                    program.read(Read { is_zero_or_undefined: piece.is_zero_or_undefined, ..read })
                }
                _ => Ok(smallvec![piece]),
            };
            claim_equal(self.programs.zip(pieces).map(input).transpose()?, all_lanes, claims);
        }
        Ok(Way::Open)
    }

    fn equal_outputs(
        &self,
        steps: Both<StepId>,
        outputs: Both<Output>,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let is_pinned = self.programs.zip(steps).map(|(program, step)| program.meaning(step).is_pinned).any();
        if is_pinned && self.partners.of(Side::Before, steps.before) != Some(steps.after) {
            return Ok(OTHER_ORIGIN);
        }
        let instr = self.programs.before.instr(steps.before);
        let is_load = |side, output| {
            output == Output::Loaded
                || output == Output::Result(0) && self.is_plain_load(side, *steps.on(side))
        };
        match (outputs.before, outputs.after) {
            (Output::Converted(old), Output::Converted(new)) => {
                return self.equal_conversions(steps, Both::new(old, new), claims);
            }
            (old, new)
                if (old == Output::Loaded || new == Output::Loaded)
                    && is_load(Side::Before, old)
                    && is_load(Side::After, new) =>
            {
                claims.push(Claim::Access(steps));
            }
            _ if !outputs.agree() => return Ok(OTHER_ORIGIN),
            (Output::Beyond(_, reach), _) if !instr.is_call() && !instr.is_inline_asm() => {
                claims.push(Claim::Operation { steps, reach, implicit_results: true });
            }
            // That partners are one operation is a goal of its own.
            _ if is_pinned => {}
            (Output::Result(number), _) => {
                let implicit_results = usize::from(number) >= instr.explicit_def_count();
                claims.push(Claim::Operation { steps, reach: Reach::Class, implicit_results });
            }
            _ => return Ok(OTHER_ORIGIN),
        }
        Ok(Way::Open)
    }

    /// Two moves between the same register files make the same of equal registers.
    fn equal_conversions(
        &self,
        steps: Both<StepId>,
        positions: Both<u16>,
        claims: &mut Vec<Claim>,
    ) -> Proof<Way> {
        let moves = self.programs.zip(steps).zip(positions).map(|((program, step), position)| {
            let (to, from) = moved_operands(&program.code.operation(program.instr(step)), position.into())?;
            let [target, origin] =
                [to, from].map(|operand| program.code.storage.layout(program.function, operand));
            let types = [to, from].map(|operand| {
                operand.reg.virt().map(|reg| program.function.vreg(reg)).and_then(|info| info.ty)
            });
            Some((
                from,
                (origin.as_ref()?.width(), origin?.file, target.as_ref()?.width(), target?.file, types),
            ))
        });
        let (Some((old, kind)), Some((new, new_kind))) = (moves.before, moves.after) else {
            return Ok(OTHER_ORIGIN);
        };
        if kind != new_kind {
            return Ok(OTHER_ORIGIN);
        }
        let sources = self.programs.zip(steps).zip(Both::new(old, new));
        claim_equal(
            sources
                .map(|((program, step), from)| program.read_operand(step, from, Reach::Class, kind.0))
                .transpose()?,
            false,
            claims,
        );
        self.claim_same_lanes(steps, claims);
        Ok(Way::Open)
    }

    fn equal_as_sums(&self, pieces: Both<Piece>, number: usize, claims: &mut Vec<Claim>) -> Proof<Way> {
        let sums = self.programs.zip(pieces).map(|(program, piece)| match piece.source {
            Source::Step(step, Output::Result(0)) => {
                Sum::of_result(program, step, piece.offset + piece.width)
            }
            _ => Ok(None),
        });
        let Both { before: Some(before), after: Some(after) } = sums.transpose()? else {
            return self.equal_by_meaning(pieces, number, claims);
        };
        let mut ways = alignments(self.programs, Both::new(&before, &after))?;
        ways.retain(|_| pieces.before.offset == pieces.after.offset);
        if number >= ways.len() {
            return self.equal_by_meaning(pieces, number - ways.len(), claims);
        }
        for values in ways.swap_remove(number) {
            claim_equal(values, false, claims);
        }
        Ok(Way::Open)
    }

    pub(super) fn equal_masks(&self, steps: Both<StepId>, claims: &mut Vec<Claim>) -> Proof<Way> {
        if let Some(mask) = self.programs.before.function.target().exec_mask() {
            self.claim_same_register(steps, mask, claims)?;
        }
        Ok(Way::Open)
    }
}

/// Whether a source is a merge at `merge`, or has one value on all edges into it.
fn is_known_at(program: &Program<'_>, source: Source, merge: SegmentId, depth: u32) -> Proof<bool> {
    let dominators = &program.graph.dominators;
    if program.home(source).is_none_or(|home| dominators.strictly_dominates(home, merge)) {
        return Ok(true);
    }
    let step = match source {
        Source::Merge(segment, _) => return Ok(segment == merge && depth == FLOATING_DEPTH),
        Source::Step(step, Output::Result(_) | Output::Converted(_)) if depth > 0 => step,
        _ => return Ok(false),
    };
    // An operation below the merge stands for its term, if that needs nothing from in between.
    let instr = program.instr(step);
    let reads_memory =
        instr.may_load() && (!instr.is_invariant_load() || program.code.slots.access(instr).is_some());
    if program.meaning(step).is_pinned || is_unrepeatable(instr) || reads_memory {
        return Ok(false);
    }
    for (position, _) in instr.reg_operands().filter(|(_, operand)| operand.is_use()) {
        if program.function.target().is_ignorable_use(instr, position) {
            continue;
        }
        let pieces: Pieces = program.value_at(step, position)?;
        for piece in pieces {
            if !is_known_at(program, piece.source, merge, depth - 1)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
