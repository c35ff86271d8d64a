//! The claim that two instructions are one, and the claims about their inputs that it rests on.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Instr, Operand, RegOperand};

use super::{Claim, Need, Prover};
use crate::check::equivalence::address::align_addresses;
use crate::check::equivalence::cells::shares_lanes;
use crate::check::equivalence::effects::is_unrepeatable;
use crate::check::equivalence::graph::SegmentId;
use crate::check::equivalence::lanes::check_lanes;
use crate::check::equivalence::likeness::{exact_operation_key, same_operation};
use crate::check::equivalence::placement::is_not_hoisted;
use crate::check::equivalence::program::Program;
use crate::check::equivalence::{Both, Finding, Proof, Side};

impl<'a> Prover<'a> {
    pub(super) fn equal_instrs(&mut self, pair: Both<Instr<'a>>, outer: Need<'a>) -> Proof {
        let programs = self.programs;
        let differ = |prover: &Self| Err(prover.different_origins(pair.map(|instr| Some(instr.id())), outer));
        let is_pinned = programs.before.is_pinned(pair.before) || programs.after.is_pinned(pair.after);
        if is_pinned && self.partners.of(Side::Before, pair.before) != Some(pair.after) {
            return differ(self);
        }
        let comparison = programs.before.shared.comparison;
        let is_inverted = programs.before.graph.inverted.contains(&pair.before.id())
            && comparison.keeps_statements(pair.before, pair.after);
        let is_same = same_operation(comparison, pair)
            && same_results(programs, pair)
            && programs.before.graph.name_same_blocks(pair);
        let is_firm = outer.is_firm && self.survives(Side::Before, pair.before) && !is_commuted(pair);
        let need = Need { readers: pair, is_firm: is_firm || is_inverted };

        if pair.before.is_phi() || pair.after.is_phi() {
            let segments = programs.zip(pair).map(|(program, phi)| program.place(phi).segment);
            let keeps_results =
                same_results(programs, pair) && comparison.keeps_statements(pair.before, pair.after);
            if !pair.map(Instr::is_phi).agree() || !segments.agree() || !keeps_results {
                return differ(self);
            }
            self.equal_phis(pair, segments.before, need)?;
        } else if is_same || is_inverted && pair.map(|branch| branch.operands().len()).agree() {
            self.equal_operands(pair, 0..pair.before.operands().len(), need)?;
        } else if !self.equal_as_folded(pair, need)? {
            // Two addresses may be equal in ways that no sum shows.
            let families = pair.map(|instr| instr.function().target().access_family(instr));
            let is_restated = pair.map(exact_operation_key).agree();
            if pair == outer.readers
                || is_restated
                || !is_pinned && families.before.is_some() && families.agree()
            {
                let finding = Finding::new(format!("{} has changed, not only moved", pair.before.name()));
                return Err(finding.at_both(pair, "this", "has become this").undecided());
            }
            return differ(self);
        }

        self.used.before[pair.before.id()] = true;
        self.used.after[pair.after.id()] = true;
        self.not_hoisted[pair.after.id()] |= is_pinned || is_not_hoisted(programs, pair);
        if !is_pinned && pair.before.may_load() {
            self.dependences.check_load(pair)?;
        }
        if is_unrepeatable(pair.before) {
            self.check_not_repeated(pair)?;
        }
        if !pair.before.is_phi() {
            self.keep_inactive_lanes(pair);
            check_lanes(programs, &self.dependences, pair)?;
        }
        Ok(())
    }

    fn check_not_repeated(&mut self, pair: Both<Instr<'a>>) -> Proof {
        let segments = self.programs.zip(pair).map(|(program, instr)| program.place(instr).segment);
        let cycles = self.programs.before.graph.cycles();
        let has_entered_cycle = cycles.left_between(segments.after, segments.before).next().is_some();
        let first = *self.only_counterpart[pair.before.id()].get_or_insert(pair.after.id());
        if first == pair.after.id() && !has_entered_cycle {
            return Ok(());
        }
        let message =
            format!("{} now runs more than once, and may give another result each time", pair.before.name());
        Err(Finding::new(message).at_both(pair, "this", "is repeated here").undecided())
    }

    /// A vector instruction leaves the inactive lanes of its result as they were, which shows once the mask is
    /// set outright and a register is written twice.
    fn keep_inactive_lanes(&mut self, pair: Both<Instr<'a>>) {
        if !self.programs.before.shared.sets_exec_mask {
            return;
        }
        let (function, facts) = (pair.before.function(), pair.before.facts());
        for (before, after) in pair.before.defs().zip(pair.after.defs()) {
            let is_vector =
                function.reg_class(before.reg).is_some_and(|class| facts.class_is_divergent(class));
            if is_vector && before.reg.virt().is_none_or(|reg| function.def_of(reg).is_none()) {
                let need = Need { readers: pair, is_firm: false };
                self.claim_contents(pair, Both::new(before.reg, after.reg), before.sub_reg, need);
            }
        }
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
            // `check_lanes` sees to the execution mask.
            if target.is_ignorable_use(pair.before, index) && target.is_ignorable_use(pair.after, index) {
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
        if families.before.is_none()
            || !families.agree()
            || !self.programs.before.shared.comparison.keeps_statements(pair.before, pair.after)
        {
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
    let keeps_hidden_bits = |reg| shares_lanes(instr.function(), reg, operand.sub_reg);
    operand.is_use() || operand.reads() && operand.reg.virt().is_none_or(keeps_hidden_bits)
}

/// A target's opcode fixes the kind of its results. A shared one, such as a copy, takes it from them.
fn same_results(programs: Both<&Program<'_>>, pair: Both<Instr<'_>>) -> bool {
    pair.before.reg_operands().zip(pair.after.reg_operands()).all(|((index, before), (_, after))| {
        let located = pair.zip(Both::new(before, after)).map(|(instr, def)| (instr.function(), def));
        let infos = located.map(|(function, def)| def.reg.virt().map(|reg| function.vreg(reg)));
        if before.is_use() {
            true
        } else if pair.before.operand_class(index).is_some()
            || before.reg.is_physical() && before.reg == after.reg
        {
            infos
                .before
                .zip(infos.after)
                .is_none_or(|(before, after)| before.constraints_if_alike(after).is_some())
        } else {
            programs.before.shared.kinds.are_alike(located.before, located.after)
        }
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
