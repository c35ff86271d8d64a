//! The proof that partners read equal values. A claim holds in one of a few ways, each of which rests on further claims.

mod accesses;
mod bits;
mod caller_registers;
mod explanation;
mod operations;
mod rewrites;
mod solver;
mod traps;

use std::cell::{OnceCell, RefCell};

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{Comparison, InstrId, PhysReg};
use rustc_hash::FxHashMap;

use self::caller_registers::CallerRegisters;
use self::solver::Solver;
use super::dependence::Dependences;
use super::lanes::check_cycles;
use super::permutation::Permutation;
use super::pinned::Partners;
use super::program::{Program, StepId};
use super::terms::Meanings;
use super::values::{Piece, Pieces, Reach, Read, Source};
use super::{Both, Finding, Proof, Verdict};

/// That something of the later function can stand for something of the earlier, wherever both have been computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Claim {
    /// Two pieces of one width. With `all_lanes`, also in the lanes that are off.
    Bits { pieces: Both<Piece>, all_lanes: bool },
    /// Two steps give the same results. Without `implicit_results`, only their explicit ones count.
    Operation { steps: Both<StepId>, reach: Reach, implicit_results: bool },
    /// Two steps load the same bytes, though one or both do more with them.
    Access(Both<StepId>),
    /// What a load reads is the same at the two places.
    Memory(Both<StepId>),
    /// No divergent exit of a cycle lies between two vector steps, where that would matter.
    Cycles(Both<StepId>),
    /// Two steps run under the same execution mask.
    Mask(Both<StepId>),
}

/// One way in which a claim may hold.
enum Way {
    /// It holds if the claims that were listed do.
    Open,
    Closed(Flaw),
    /// There are no further ways.
    NoMore,
}

const OTHER_OPERATION: Way = Way::Closed(Flaw::OtherOperation);

enum Flaw {
    OtherOrigin,
    Undefined,
    OtherOperation,
    Other(Verdict),
}

impl Way {
    /// Open if a check has passed. Running out of steps is noticed at the next one.
    fn after(check: Proof) -> Self {
        check.map_or_else(|verdict| Self::Closed(Flaw::Other(verdict)), |()| Self::Open)
    }
}

/// Lists the claims that two values of one width are equal.
fn claim_equal(values: Both<Pieces>, all_lanes: bool, claims: &mut Vec<Claim>) {
    let mut pieces = values.map(Pieces::into_iter);
    let mut rest = Both::new(pieces.before.next(), pieces.after.next());
    while let Some(before) = rest.before {
        let after = rest.after.unwrap_or(Piece::new(Source::Unknown, 0, before.width));
        let width = before.width.min(after.width);
        let pair = Both::new(before, after).map(|piece| piece.slice(0, width));
        let is_common = matches!(before.source, Source::Constant(_) | Source::Entry(_)) && pair.agree();
        if before.source != Source::Undefined && !is_common {
            claims.push(Claim::Bits { pieces: pair, all_lanes });
        }
        let remainder = |piece: Piece| (piece.width > width).then(|| piece.slice(width, piece.width - width));
        rest = Both::new(
            remainder(before).or_else(|| pieces.before.next()),
            remainder(after).or_else(|| pieces.after.next()),
        );
    }
}

pub(super) struct Prover<'a> {
    comparison: &'a Comparison<'a>,
    programs: Both<&'a Program<'a>>,
    partners: &'a Partners,
    dependences: Dependences<'a>,
    /// There are none while opcodes are uninterpreted.
    meanings: Option<Both<Meanings<'a>>>,
    solver: RefCell<Solver>,
    /// For an instruction that may not be repeated, the one that it has become.
    only_counterparts: RefCell<FxHashMap<InstrId, InstrId>>,
    permutation: OnceCell<Option<Permutation>>,
}

impl<'a> Prover<'a> {
    pub fn new(
        comparison: &'a Comparison<'a>,
        programs: Both<&'a Program<'a>>,
        partners: &'a Partners,
    ) -> Self {
        Self {
            comparison,
            programs,
            partners,
            dependences: Dependences::new(programs, partners),
            meanings: None,
            solver: RefCell::default(),
            only_counterparts: RefCell::default(),
            permutation: OnceCell::new(),
        }
    }

    /// Lets the proof use the semantics tables.
    pub fn with_meanings(self) -> Self {
        Self { meanings: Some(self.programs.map(Meanings::new)), ..self }
    }

    /// Unless `trusts_partners`, a broken order refutes only if all partners read equal values.
    pub fn run(self, trusts_partners: bool) -> Proof {
        let mut order = Ok(());
        for segment in self.programs.before.graph.segments.blocks() {
            match self.dependences.check_order(segment) {
                refuted @ Err(Verdict::Refuted(_)) => order = refuted,
                checked => order = order.and(checked),
            }
            if matches!(order, Err(Verdict::Refuted(_))) {
                break;
            }
        }
        if trusts_partners && matches!(order, Err(Verdict::Refuted(_))) {
            return order;
        }

        let goals = self.goals()?;
        let mut failed = Vec::new();
        for &(steps, claim) in &goals {
            if !self.holds(claim)? {
                failed.push((steps, claim));
                // The uninterpreted proof has explained the failure, and going on would be costly.
                if self.meanings.is_some() {
                    return Err(Finding::new("the two compute different terms").undecided());
                }
            }
        }
        if !failed.is_empty() {
            return match (self.explain(failed)?, order) {
                (Verdict::Undecided(_), Err(doubt @ Verdict::Undecided(_))) => Err(doubt),
                (verdict, _) => Err(verdict),
            };
        }
        order?;
        self.partners.check_identities(self.programs, self.comparison)?;
        self.check_traps()
    }

    /// The claims that make the functions equivalent, each with the partners that it is about.
    fn goals(&self) -> Proof<Vec<(Both<StepId>, Claim)>> {
        let caller_registers = CallerRegisters::of(self.programs.before);
        let (mut goals, mut claims) = (Vec::new(), Vec::new());
        for &steps in &self.partners.pairs {
            claims.push(Claim::Operation { steps, reach: Reach::Class, implicit_results: true });
            for &reg in caller_registers.needed_at(self.programs.before.instr(steps.before)) {
                self.claim_same_register(steps, reg, &mut claims)?;
            }
            goals.extend(claims.drain(..).map(|claim| (steps, claim)));
        }
        Ok(goals)
    }

    /// Lists the claims that a register has the same value just before two steps.
    fn claim_same_register(&self, steps: Both<StepId>, reg: PhysReg, claims: &mut Vec<Claim>) -> Proof {
        for element in self.programs.before.code.storage.of_physical(reg).elements {
            let read = |(program, step): (&Program<'_>, _)| {
                program.read(Read::new(element.extent, program.place(step), false))
            };
            claim_equal(self.programs.zip(steps).map(read).transpose()?, false, claims);
        }
        Ok(())
    }

    fn holds(&self, claim: Claim) -> Proof<bool> {
        let holds =
            self.solver.borrow_mut().solve(claim, |claim, number, claims| self.way(claim, number, claims))?;
        self.programs.before.budget.spend(0)?;
        Ok(holds)
    }

    /// The way with a number in which a claim may hold. The first is the one to explain a failure by.
    fn way(&self, claim: Claim, number: usize, claims: &mut Vec<Claim>) -> Proof<Way> {
        self.programs.before.budget.spend(4)?;
        match claim {
            Claim::Bits { pieces, all_lanes } => self.equal_bits(pieces, all_lanes, number, claims),
            Claim::Operation { steps, reach, implicit_results } => {
                self.equal_operations(steps, reach, implicit_results, number, claims)
            }
            Claim::Access(steps) if number > 0 => self.equal_addresses_by_meaning(steps, number - 1, claims),
            _ if number > 0 => Ok(Way::NoMore),
            Claim::Access(steps) => self.equal_accesses(steps, claims),
            Claim::Memory(steps) => Ok(Way::after(self.dependences.check_load(steps))),
            Claim::Cycles(steps) => Ok(Way::after(check_cycles(self.programs, steps))),
            Claim::Mask(steps) => self.equal_masks(steps, claims),
        }
    }
}
