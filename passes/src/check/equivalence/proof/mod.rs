//! The proof that partners read equal values: a list of claims, each of which holds, fails, or
//! follows from further claims.

mod caller_registers;
mod instrs;
mod mismatch;
mod unused;

use std::cell::OnceCell;

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{IdMap, Instr, InstrId, Operand, Reg, SubRegIdx};
use rustc_hash::FxHashSet;

use self::caller_registers::CallerRegisters;
use super::cells::Cell;
use super::dependence::Dependences;
use super::graph::SegmentId;
use super::lanes::check_masked_copies;
use super::origins::Origin;
use super::permutation::Permutation;
use super::pinned::Partners;
use super::placement::check_definitions;
use super::program::{Place, Program};
use super::values::Value;
use super::{Both, Proof, Side, Verdict};

/// That two things are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    Values(Both<Value>),
    Cells(Both<(Cell, Origin)>),
    Instrs(Both<InstrId>),
}

/// Why a claim is made.
#[derive(Clone, Copy)]
struct Need<'a> {
    readers: Both<Instr<'a>>,
    /// Whether the readers are surely one instruction, so that a failure refutes.
    is_firm: bool,
}

pub(super) struct Prover<'a> {
    programs: Both<&'a Program<'a>>,
    partners: &'a Partners<'a>,
    dependences: Dependences<'a>,
    claimed: FxHashSet<Claim>,
    pending: Vec<(Claim, Need<'a>)>,
    /// The instructions that the proof has accounted for.
    used: Both<IdMap<InstrId, bool>>,
    /// The later function's instructions that run only after some counterpart would have.
    not_hoisted: IdMap<InstrId, bool>,
    /// For an instruction that may not be repeated, the one that it has become.
    only_counterpart: IdMap<InstrId, Option<InstrId>>,
    permutation: OnceCell<Option<Permutation>>,
    first_doubt: Option<Verdict>,
}

impl<'a> Prover<'a> {
    pub fn new(programs: Both<&'a Program<'a>>, partners: &'a Partners<'a>) -> Self {
        Self {
            programs,
            partners,
            dependences: Dependences::new(programs, partners),
            claimed: FxHashSet::default(),
            pending: Vec::new(),
            used: Both::default(),
            not_hoisted: IdMap::default(),
            only_counterpart: IdMap::default(),
            permutation: OnceCell::new(),
            first_doubt: None,
        }
    }

    pub fn run(mut self) -> Proof {
        for segment in self.programs.before.graph.segments.blocks() {
            self.note(self.dependences.check_order(segment), true)?;
        }
        let caller_registers = CallerRegisters::of(self.programs.before);
        for &pair in &self.partners.pairs {
            let need = Need { readers: pair, is_firm: true };
            self.claim(Claim::Instrs(pair.map(Instr::id)), need);
            for &reg in caller_registers.needed_at(pair.before) {
                self.claim_contents(pair, Both::new(reg.into(), reg.into()), SubRegIdx::NONE, need);
            }
            self.settle()?;
        }
        check_definitions(self.programs)?;
        self.account_for_unused()?;
        self.note(check_masked_copies(self.programs), false)?;
        debug_assert!(self.pending.is_empty(), "no verdict is given while a claim is open");
        self.first_doubt.map_or(Ok(()), Err)
    }

    /// Claims that two registers hold the same just before two instructions.
    fn claim_contents(&mut self, pair: Both<Instr<'a>>, regs: Both<Reg>, sub_reg: SubRegIdx, need: Need<'a>) {
        let contents = self.programs.zip(pair).zip(regs).map(|((program, instr), reg)| Value::Cells {
            reg,
            sub_reg,
            place: program.place(instr),
        });
        self.claim(Claim::Values(contents), need);
    }

    fn claim(&mut self, claim: Claim, need: Need<'a>) {
        if self.claimed.insert(claim) {
            self.pending.push((claim, need));
        }
    }

    fn settle(&mut self) -> Proof {
        while let Some((claim, need)) = self.pending.pop() {
            self.programs.before.budget.spend(1)?;
            let outcome = match claim {
                Claim::Values(values) => self.equal_values(values, need),
                Claim::Cells(cells) => self.equal_cells(cells, need),
                Claim::Instrs(ids) => self.equal_instrs(self.instrs(ids), need),
            };
            self.note(outcome, need.is_firm)?;
        }
        Ok(())
    }

    /// Stops at a refutation. A doubt is kept while the search for a refutation goes on.
    fn note(&mut self, outcome: Proof, is_firm: bool) -> Proof {
        match outcome {
            Err(Verdict::Refuted(finding)) if is_firm => return Err(Verdict::Refuted(finding)),
            Err(Verdict::Refuted(finding) | Verdict::Undecided(finding)) => {
                self.first_doubt.get_or_insert(Verdict::Undecided(finding));
            }
            Err(Verdict::Proven) | Ok(()) => {}
        }
        Ok(())
    }

    fn instrs(&self, ids: Both<InstrId>) -> Both<Instr<'a>> {
        self.programs.zip(ids).map(|(program, id)| program.function.instr(id))
    }

    fn equal_values(&mut self, values: Both<Value>, need: Need<'a>) -> Proof {
        let definitions =
            values.map(|value| if let Value::Result { instr, .. } = value { Some(instr) } else { None });
        match (values.before, values.after) {
            (Value::Undefined, _) => return Ok(()),
            (_, Value::Undefined) => return Err(self.lost_definition(definitions.before, need)),
            (
                Value::Result { instr, operand, sub_reg },
                Value::Result { instr: other, operand: at, sub_reg: part },
            ) => {
                if (operand, sub_reg) != (at, part) {
                    return Err(self.different_origins(definitions, need));
                }
                self.claim(Claim::Instrs(Both::new(instr, other)), need);
                return Ok(());
            }
            _ => {}
        }
        let cells = self.programs.zip(values).map(|(program, value)| program.cells_of(value));
        let (before, after) = (cells.before?, cells.after?);
        let is_virtual = |&(cell, _): &(Cell, Origin)| matches!(cell, Cell::Lane(..));
        let same_cell = |(x, y): (&(Cell, Origin), &(Cell, Origin))| match (x.0, y.0) {
            (Cell::Lane(_, lane), Cell::Lane(_, other)) => lane == other,
            (unit, other) => unit == other,
        };
        if before.len() != after.len() || !before.iter().zip(&after).all(same_cell) {
            // A virtual register that no one definition reaches, where the earlier function had one value.
            if after.iter().all(is_virtual)
                && definitions.after.is_none()
                && self.programs.after.function.is_ssa()
            {
                return Err(self.lost_definition(definitions.before, need));
            }
            return Err(self.different_origins(definitions, need));
        }
        for (before, after) in before.into_iter().zip(after) {
            self.claim(Claim::Cells(Both::new(before, after)), need);
        }
        Ok(())
    }

    fn equal_cells(&mut self, cells: Both<(Cell, Origin)>, need: Need<'a>) -> Proof {
        let origins = cells.map(|(_, origin)| origin);
        let definitions =
            origins.map(|origin| if let Origin::Operand(instr, _) = origin { Some(instr) } else { None });
        // A merge equals an older value if each of its inputs does.
        let is_older = |side, merge: SegmentId| match *origins.on(side) {
            Origin::Operand(instr, _) => {
                let program = self.programs.on(side);
                let segment = program.place(program.function.instr(instr)).segment;
                program.graph.dominators.strictly_dominates(segment, merge)
            }
            Origin::Unwinder(other) | Origin::Merge(other) => {
                self.programs.before.graph.dominators.dominates(other, merge)
            }
            Origin::Entry | Origin::Nowhere => true,
        };
        match (origins.before, origins.after) {
            (Origin::Nowhere, _) | (Origin::Entry, Origin::Entry) => Ok(()),
            (Origin::Merge(merge), _) if is_older(Side::After, merge) => {
                self.equal_inputs(cells, merge, need)
            }
            (_, Origin::Merge(merge)) if is_older(Side::Before, merge) => {
                self.equal_inputs(cells, merge, need)
            }
            // What the unwinder keeps is equal if it was before. What it overwrites is equal anyway.
            (Origin::Unwinder(edge), Origin::Unwinder(other)) if edge == other => {
                let start = Place { segment: edge, position: 0 };
                let kept = self
                    .programs
                    .zip(cells)
                    .map(|(program, (cell, _))| -> Proof<_> { Ok((cell, program.origin(cell, start)?)) });
                self.claim(
                    Claim::Cells(Both::new(kept.before?, kept.after?)),
                    Need { is_firm: false, ..need },
                );
                Ok(())
            }
            (_, Origin::Nowhere) => Err(self.lost_definition(definitions.before, need)),
            (Origin::Operand(instr, operand), Origin::Operand(other, at)) => {
                let ids = Both::new(instr, other);
                // The cell must be the same piece of both results.
                let written = self.instrs(ids).map(|instr| {
                    instr.operand(operand).and_then(Operand::as_reg).map(|def| (def.reg.phys(), def.sub_reg))
                });
                if operand != at || !written.agree() {
                    return Err(self.different_origins(definitions, need));
                }
                self.claim(Claim::Instrs(ids), need);
                Ok(())
            }
            _ => Err(self.different_origins(definitions, need)),
        }
    }

    /// Claims equality on each edge into `merge`, for whichever sides merge there.
    fn equal_inputs(&mut self, cells: Both<(Cell, Origin)>, merge: SegmentId, need: Need<'a>) -> Proof {
        for &edge in self.programs.before.graph.segments.predecessors(merge) {
            let inputs = self.programs.zip(cells).map(|(program, (cell, origin))| -> Proof<_> {
                let merges = origin == Origin::Merge(merge);
                Ok((cell, if merges { program.origin(cell, Place::end_of(edge))? } else { origin }))
            });
            self.claim(Claim::Cells(Both::new(inputs.before?, inputs.after?)), need);
        }
        Ok(())
    }
}
