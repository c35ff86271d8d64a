//! Values as sums, so that an addition equals an `LEA`, and an access that has absorbed an addition equals one
//! that has not.

use rllc_mir::{Extension, IndexRegister, InstrFlags, Operand};

use super::program::{Program, StepId};
use super::values::{Output, Piece, Pieces, Reach, Source, is_same_value, push};
use super::{Both, Proof, Side};

/// How many additions are looked through on each side. Looking too far on one would leave terms that the other lacks.
const DEPTHS: [(u32, u32); 6] = [(0, 0), (1, 0), (0, 1), (2, 0), (2, 1), (8, 8)];
const MOST_TERMS: usize = 16;
/// Terms of one scale can be paired in several ways.
const MOST_PAIRINGS: usize = 6;
/// How many low bits of a register an extension reads.
const EXTENDED_BITS: u32 = 32;

#[derive(Clone, PartialEq)]
struct Term {
    value: Pieces,
    scale: i64,
    extension: Extension,
}

/// Terms and a constant, added as the machine adds them: with wrap-around.
#[derive(Clone, PartialEq)]
pub(super) struct Sum {
    bits: u32,
    constant: i64,
    terms: Vec<Term>,
}

impl Sum {
    /// The lowest `bits` of a step's first result.
    pub fn of_result(program: &Program<'_>, step: StepId, bits: u32) -> Proof<Option<Self>> {
        let mut sum = Self { bits, constant: 0, terms: Vec::new() };
        Ok((bits <= u64::BITS && sum.add_result(program, step, 1)?).then_some(sum))
    }

    pub fn of_address(program: &Program<'_>, step: StepId) -> Proof<Option<Self>> {
        let instr = program.instr(step);
        let Some(access) =
            instr.mem_access().ok().filter(|access| access.symbol.is_none() && access.segment.is_none())
        else {
            return Ok(None);
        };
        let bits = if instr.subtarget().triple().is_64_bit() { 64 } else { 32 };
        let mut sum = Self { bits, constant: access.offset, terms: Vec::new() };
        let bases = access.bases.iter().map(|&base| IndexRegister::new(base, 1, Extension::None));
        Ok(sum.add_operands(program, step, bases.chain(access.index), 1)?.then_some(sum))
    }

    fn add_result(&mut self, program: &Program<'_>, step: StepId, scale: i64) -> Proof<bool> {
        let (instr, meaning) = (program.instr(step), program.meaning(step));
        let Some(parts) = program.function.target().as_sum(instr).filter(|_| !meaning.is_pinned) else {
            return Ok(false);
        };
        // The sum would hide a promise that the later function makes.
        if program.code.side == Side::After
            && (parts.needs_promise || instr.flags().intersects(InstrFlags::PROMISES))
        {
            return Ok(false);
        }
        self.constant = self.constant.wrapping_add(parts.constant.wrapping_mul(scale));
        self.add_operands(program, step, parts.terms.into_iter(), scale)
    }

    fn add_operands(
        &mut self,
        program: &Program<'_>,
        step: StepId,
        parts: impl Iterator<Item = IndexRegister>,
        scale: i64,
    ) -> Proof<bool> {
        for part in parts {
            let Some(operand) = program.instr(step).operand(part.operand).and_then(Operand::as_reg) else {
                return Ok(false);
            };
            let extension = if self.bits <= EXTENDED_BITS { Extension::None } else { part.extension };
            let bits = if extension == Extension::None { self.bits } else { EXTENDED_BITS };
            let value = program.read_operand(step, operand, Reach::Class, bits)?;
            self.add(Term { value, scale: part.scale.wrapping_mul(scale), extension });
        }
        Ok(true)
    }

    fn add(&mut self, mut term: Term) {
        if term.extension == Extension::Unsigned32 {
            push(&mut term.value, Piece::new(Source::Constant(0), 0, self.bits - EXTENDED_BITS));
            term.extension = Extension::None;
        }
        if let [Piece { source: Source::Constant(bits), .. }] = term.value[..] {
            let value = if term.extension == Extension::Signed32 {
                i64::from(bits as i32)
            } else {
                bits.cast_signed()
            };
            self.constant = self.constant.wrapping_add(value.wrapping_mul(term.scale));
            return;
        }
        let is_same =
            |known: &&mut Term| known.extension == term.extension && is_same_value(&known.value, &term.value);
        match self.terms.iter_mut().find(is_same) {
            Some(known) => known.scale = known.scale.wrapping_add(term.scale),
            None => self.terms.push(term),
        }
    }

    /// Replaces each term that is itself a sum by its terms, `depth` times.
    fn expanded(&self, program: &Program<'_>, depth: u32) -> Proof<Self> {
        let mut sum = self.clone();
        for _ in 0..depth {
            let mut next = Self { terms: Vec::new(), ..sum };
            for term in &sum.terms {
                let mut with_parts = next.clone();
                match term.value[..] {
                    [Piece { source: Source::Step(step, Output::Result(0)), offset: 0, .. }]
                        if term.extension == Extension::None
                            && with_parts.add_result(program, step, term.scale)? =>
                    {
                        next = with_parts
                    }
                    _ => next.add(term.clone()),
                }
            }
            if next == sum || next.terms.len() > MOST_TERMS {
                break;
            }
            sum = next;
        }
        Ok(sum)
    }

    fn wraps_alike(&self, a: i64, b: i64) -> bool {
        a.wrapping_sub(b).trailing_zeros() >= self.bits
    }
}

/// The ways in which two sums may be equal: in each, a list of values that must be.
pub(super) fn alignments(programs: Both<&Program<'_>>, sums: Both<&Sum>) -> Proof<Vec<Vec<Both<Pieces>>>> {
    let mut found = Vec::new();
    for (before, after) in DEPTHS {
        let (before, after) =
            (sums.before.expanded(programs.before, before)?, sums.after.expanded(programs.after, after)?);
        if !before.wraps_alike(before.constant, after.constant) || before.terms.len() != after.terms.len() {
            continue;
        }
        let mut pairings: Vec<Vec<usize>> = vec![Vec::new()];
        for term in &before.terms {
            let fits = |&at: &usize| {
                after.terms[at].extension == term.extension
                    && before.wraps_alike(after.terms[at].scale, term.scale)
            };
            let mut longer = Vec::new();
            for pairing in &pairings {
                for at in (0..after.terms.len()).filter(|at| !pairing.contains(at)).filter(fits) {
                    longer.push([&pairing[..], &[at]].concat());
                }
            }
            longer.truncate(MOST_PAIRINGS);
            pairings = longer;
        }
        for pairing in pairings {
            let pair =
                |(term, at): (&Term, usize)| Both::new(term.value.clone(), after.terms[at].value.clone());
            let values: Vec<_> = before.terms.iter().zip(pairing).map(pair).collect();
            if !found.contains(&values) {
                found.push(values);
            }
        }
    }
    Ok(found)
}
