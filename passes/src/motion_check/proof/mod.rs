//! The proof that partners read equal values: a list of claims, each of which holds, fails, or
//! follows from further claims.

mod mismatch;
mod unused;

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{IdMap, Instr, InstrId, Operand, Reg, RegOperand, SubRegIdx};
use rustc_hash::FxHashSet;

use super::address::align_addresses;
use super::dependence::Dependences;
use super::graph::SegmentId;
use super::likeness::{same_operation, same_promises};
use super::origins::{Cell, Origin};
use super::pinned::Partners;
use super::placement::{check_definitions, check_masked_copies, check_placement};
use super::program::{Place, Program, sets_reserved_register};
use super::values::Value;
use super::{Both, Finding, Proof, Side, Verdict};
use crate::callee_saved::restored_regs;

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
    /// The reserved registers that some instruction sets by name.
    set_by_name: Vec<Reg>,
    /// Whether some operation has come or gone, and not only moved.
    has_rewrites: bool,
    first_doubt: Option<Verdict>,
}

impl<'a> Prover<'a> {
    pub fn new(programs: Both<&'a Program<'a>>, partners: &'a Partners<'a>) -> Self {
        let sets = |&instr: &Instr<'a>| instr.defs().filter(move |&def| sets_reserved_register(instr, def));
        let mut set_by_name: Vec<Reg> =
            programs.before.instrs.iter().flat_map(sets).map(|def| def.reg).collect();
        set_by_name.sort_unstable();
        set_by_name.dedup();
        Self {
            programs,
            partners,
            dependences: Dependences::new(programs, partners),
            claimed: FxHashSet::default(),
            pending: Vec::new(),
            used: Both::default(),
            not_hoisted: IdMap::default(),
            set_by_name,
            has_rewrites: !programs.before.has_operations_of(programs.after),
            first_doubt: None,
        }
    }

    pub fn run(mut self) -> Proof {
        for segment in self.programs.before.graph.segments.blocks() {
            self.note(self.dependences.check_order(segment), true)?;
        }
        let kept = self.registers_kept_for_caller();
        for &pair in &self.partners.pairs {
            let need = Need { readers: pair, is_firm: true };
            self.claim(Claim::Instrs(pair.map(Instr::id)), need);
            for &reg in kept.iter().filter(|_| pair.before.is_return()) {
                let at_return = |(program, instr): (&Program<'_>, Instr<'_>)| Value::Cells {
                    reg,
                    sub_reg: SubRegIdx::NONE,
                    place: program.place(instr),
                };
                self.claim(Claim::Values(self.programs.zip(pair).map(at_return)), need);
            }
            self.settle()?;
        }
        check_definitions(self.programs)?;
        self.account_for_unused()?;
        self.note(check_masked_copies(self.programs), false)?;
        self.first_doubt.map_or(Ok(()), Err)
    }

    /// What a return hands back without naming it: saved registers, and reserved ones that are set.
    fn registers_kept_for_caller(&self) -> Vec<Reg> {
        let restored = restored_regs(self.programs.before.function).map(Reg::from);
        restored.chain(self.set_by_name.iter().copied()).collect()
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
            _ => {}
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
            Origin::Merge(other) => self.programs.before.graph.dominators.dominates(other, merge),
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

    fn equal_instrs(&mut self, pair: Both<Instr<'a>>, outer: Need<'a>) -> Proof {
        let programs = self.programs;
        let differ = |prover: &Self| Err(prover.different_origins(pair.map(|instr| Some(instr.id())), outer));
        let is_pinned = programs.before.is_pinned(pair.before) || programs.after.is_pinned(pair.after);
        if is_pinned && self.partners.of(Side::Before, pair.before) != Some(pair.after) {
            return differ(self);
        }
        let is_inverted = programs.before.graph.inverted.contains(&pair.before.id());
        let is_same = same_operation(pair)
            && same_results(programs, pair)
            && programs.before.graph.name_same_blocks(pair);
        let is_firm = outer.is_firm && self.survives(Side::Before, pair.before) && !is_commuted(pair);
        let need = Need { readers: pair, is_firm: is_firm || is_inverted };

        if pair.before.is_phi() || pair.after.is_phi() {
            let segments = programs.zip(pair).map(|(program, phi)| program.place(phi).segment);
            if !pair.map(Instr::is_phi).agree() || !segments.agree() {
                return differ(self);
            }
            self.equal_phis(pair, segments.before, need)?;
        } else if is_same || is_inverted && pair.map(|branch| branch.operands().len()).agree() {
            self.equal_operands(pair, 0..pair.before.operands().len(), need)?;
        } else if !self.equal_as_folded(pair, need)? {
            // Two addresses may be equal in ways that no sum shows.
            let families = pair.map(|instr| instr.function().target().access_family(instr));
            if pair == outer.readers || !is_pinned && families.before.is_some() && families.agree() {
                let finding = Finding::new(format!("{} has changed, not only moved", pair.before.name()));
                return Err(finding.at_both(pair, "this", "has become this").undecided());
            }
            return differ(self);
        }

        self.used.before[pair.before.id()] = true;
        self.used.after[pair.after.id()] = true;
        self.not_hoisted[pair.after.id()] |= is_pinned || check_placement(programs, pair)?;
        if !is_pinned && pair.before.may_load() {
            self.dependences.check_load(pair)?;
        }
        Ok(())
    }

    fn equal_phis(&mut self, phis: Both<Instr<'a>>, merge: SegmentId, need: Need<'a>) -> Proof {
        for &edge in self.programs.before.graph.segments.predecessors(merge) {
            let inputs = self.programs.zip(phis).map(|(program, phi)| program.incoming_value(phi, edge));
            let (Some(before), Some(after)) = (inputs.before?, inputs.after?) else {
                let finding = Finding::new("a PHI has no input for one of its block's predecessors");
                return Err(finding.at_both(phis, "this one", "or this one").undecided());
            };
            self.claim(Claim::Values(Both::new(before, after)), need);
        }
        Ok(())
    }

    fn equal_operands(
        &mut self,
        pair: Both<Instr<'a>>,
        positions: std::ops::Range<usize>,
        need: Need<'a>,
    ) -> Proof {
        let target = pair.before.function().target();
        for index in positions {
            let is_read = |instr: Instr<'_>| {
                instr
                    .operand(index)
                    .and_then(Operand::as_reg)
                    .is_some_and(|operand| reads_value(instr, operand))
            };
            if !is_read(pair.before) && !is_read(pair.after) {
                continue;
            }
            if target.is_ignorable_use(pair.before, index) && target.is_ignorable_use(pair.after, index) {
                let is_set = |&mask: &Reg| {
                    self.set_by_name.iter().any(|&set| pair.before.function().regs_overlap(set, mask))
                };
                if let Some(mask) = pair.before.reg(index).filter(is_set) {
                    self.dependences.check_mask(pair, mask)?;
                }
                continue;
            }
            let values = self.programs.zip(pair).map(|(program, instr)| program.operand_value(instr, index));
            self.claim(Claim::Values(Both::new(values.before?, values.after?)), need);
        }
        Ok(())
    }

    /// Whether two accesses differ only in how they form one address. If so, claims the rest.
    fn equal_as_folded(&mut self, pair: Both<Instr<'a>>, need: Need<'a>) -> Proof<bool> {
        let families = pair.map(|instr| instr.function().target().access_family(instr));
        if families.before.is_none() || !families.agree() || !same_promises(pair) {
            return Ok(false);
        }
        let Some(terms) = align_addresses(self.programs, pair)? else { return Ok(false) };
        for values in terms {
            self.claim(Claim::Values(values), need);
        }
        self.equal_operands(pair, 0..1, need).map(|()| true)
    }
}

/// A definition of a part also reads the rest, where the rest has no cell of its own.
fn reads_value(instr: Instr<'_>, operand: RegOperand) -> bool {
    let class = operand.reg.virt().and_then(|reg| instr.function().class_of(reg));
    operand.is_use()
        || operand.reads() && !class.is_some_and(|class| instr.facts().class_is_covered_by_sub_regs(class))
}

/// A target's opcode fixes the kind of its results. A shared one, such as a copy, takes it from them.
fn same_results(programs: Both<&Program<'_>>, pair: Both<Instr<'_>>) -> bool {
    pair.before.reg_operands().zip(pair.after.reg_operands()).all(|((index, before), (_, after))| {
        let defs = Both::new(before, after);
        if before.is_use() || pair.before.operand_class(index).is_some() {
            return true;
        }
        let types = pair.zip(defs).map(|(instr, def)| instr.function().vreg(def.reg.virt()?).ty);
        programs.zip(defs).map(|(program, def)| program.bits(def)).agree() && types.agree()
    })
}

/// Whether the two read the same registers in another order.
fn is_commuted(pair: Both<Instr<'_>>) -> bool {
    let mut regs = pair.map(|instr| instr.uses().map(|operand| operand.reg).collect::<Vec<_>>());
    if !pair.before.has(OpcodeFlags::COMMUTABLE) || regs.agree() {
        return false;
    }
    regs.before.sort_unstable();
    regs.after.sort_unstable();
    regs.agree()
}
