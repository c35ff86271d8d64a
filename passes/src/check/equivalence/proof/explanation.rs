//! The verdict on goals that have failed.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{ExecChange, Instr};
use rustc_hash::FxHashSet;

use super::{Claim, Flaw, Prover, Way};
use crate::check::equivalence::effects::is_state;
use crate::check::equivalence::permutation::Permutation;
use crate::check::equivalence::program::StepId;
use crate::check::equivalence::values::{Output, Piece, Reach, Source};
use crate::check::equivalence::{Both, Finding, Proof, Side, Verdict};

const MOST_WAYS: usize = 4;

/// Why a claim is made.
#[derive(Clone, Copy)]
struct Need {
    readers: Both<StepId>,
    /// Whether the readers are surely one instruction, and surely need these bits, so that a failure refutes.
    is_firm: bool,
}

impl Prover<'_> {
    /// Follows failed claims to the flaws at their ends. It stops at a refutation, and otherwise gives the first doubt.
    pub(super) fn explain(&self, goals: Vec<(Both<StepId>, Claim)>) -> Proof<Verdict> {
        let mut pending: Vec<_> = goals
            .into_iter()
            .rev()
            .map(|(readers, claim)| (claim, Need { readers, is_firm: true }))
            .collect();
        let (mut seen, mut first_doubt) = (FxHashSet::default(), None);
        while let Some((claim, need)) = pending.pop() {
            if !seen.insert(claim) {
                continue;
            }
            let verdict = match (claim, self.likeliest_way(claim)?) {
                (Claim::Mask(steps), _) => self.other_mask(steps, need),
                (_, Err(flaw)) => self.describe(claim, flaw, need),
                (_, Ok((number, failed))) => {
                    let need = self.need_of_premises(claim, need);
                    for (position, &premise) in failed.iter().enumerate().rev() {
                        // What the other lanes hold is mostly of no account.
                        let is_blend =
                            matches!(claim, Claim::Bits { pieces, .. } if is_blended(pieces.before));
                        let is_firm =
                            need.is_firm && number == 0 && (!is_blend || matches!(premise, Claim::Mask(_)));
                        // That memory has changed says nothing where the addresses differ.
                        if position == 0 || !matches!(premise, Claim::Memory(_)) {
                            pending.push((premise, Need { is_firm, ..need }));
                        }
                    }
                    continue;
                }
            };
            match verdict {
                Verdict::Refuted(_) if need.is_firm => return Ok(verdict),
                Verdict::Refuted(finding) | Verdict::Undecided(finding) => {
                    _ = first_doubt.get_or_insert(finding)
                }
                Verdict::Proven => {}
            }
        }
        Ok(first_doubt
            .unwrap_or_else(|| Finding::new("an operand is now computed in another way"))
            .undecided())
    }

    /// The number and the failed premises of the way that came closest to holding, or else the flaw of the first.
    fn likeliest_way(&self, claim: Claim) -> Proof<Result<(usize, Vec<Claim>), Flaw>> {
        let (mut best, mut least) = (Err(Flaw::OtherOperation), usize::MAX);
        for number in 0..MOST_WAYS {
            let mut premises = Vec::new();
            match self.way(claim, number, &mut premises)? {
                Way::NoMore => break,
                Way::Closed(flaw) if number == 0 => best = Err(flaw),
                Way::Closed(_) => {}
                Way::Open => {
                    let (mut failed, mut weight) = (Vec::new(), 0);
                    for premise in premises {
                        if !self.holds(premise)? {
                            let is_open = matches!(self.way(premise, 0, &mut Vec::new())?, Way::Open);
                            weight += if is_open { 2 } else { 3 };
                            failed.push(premise);
                        }
                    }
                    if weight < least {
                        (best, least) = (Ok((number, failed)), weight);
                    }
                }
            }
        }
        Ok(best)
    }

    fn need_of_premises(&self, claim: Claim, outer: Need) -> Need {
        match claim {
            Claim::Operation { steps, reach, .. } => {
                // An operation that has only moved is as frequent on both sides.
                let key = self.programs.before.meaning(steps.before).key;
                let survives = self.programs.map(|program| program.code.count(key)).agree();
                let is_branch = self.programs.instrs(steps).before.is_branch();
                let is_firm = outer.is_firm
                    && reach == Reach::Class
                    && (survives || is_branch)
                    && !is_commuted(self.programs.instrs(steps));
                Need { readers: steps, is_firm }
            }
            Claim::Access(steps) => Need { readers: steps, is_firm: false },
            Claim::Bits { pieces, .. } => {
                let is_incidental = |piece: Piece| {
                    piece.is_zero_or_undefined
                        || matches!(
                            piece.source,
                            Source::Unwinder(..) | Source::Step(_, Output::AssertedZero(_))
                        )
                };
                Need {
                    is_firm: outer.is_firm && !is_incidental(pieces.before) && !is_incidental(pieces.after),
                    ..outer
                }
            }
            _ => outer,
        }
    }

    fn describe(&self, claim: Claim, flaw: Flaw, need: Need) -> Verdict {
        match (claim, flaw) {
            (_, Flaw::Other(verdict)) => verdict,
            (Claim::Bits { pieces, .. }, flaw) => {
                let definitions = pieces
                    .map(|piece| if let Source::Step(step, _) = piece.source { Some(step) } else { None });
                // The bits above a register's lowest often hold leftovers, which an operand names without need.
                let is_needed = pieces.before.offset == 0
                    && !matches!(
                        pieces.before.source,
                        Source::Unknown | Source::Step(_, Output::Clobbered(_) | Output::Blended(_))
                    )
                    && !is_blended(pieces.after);
                match (flaw, definitions.before.zip(definitions.after)) {
                    (Flaw::Undefined, _) => self.lost_definition(definitions.before, is_needed, need),
                    (_, Some((before, after))) if !pieces.map(is_blended).agree() => {
                        self.other_mask(Both::new(before, after), need)
                    }
                    _ => self.different_origins(definitions, is_needed, need),
                }
            }
            (
                Claim::Operation { steps, .. }
                | Claim::Access(steps)
                | Claim::Memory(steps)
                | Claim::Cycles(steps)
                | Claim::Mask(steps),
                _,
            ) => {
                let is_restated =
                    self.programs.zip(steps).map(|(program, step)| program.meaning(step).key).agree();
                if steps != need.readers && !is_restated {
                    return self.different_origins(steps.map(Some), true, need);
                }
                let pair = self.programs.instrs(steps);
                let finding = Finding::new(format!("{} has changed, not only moved", pair.before.name()));
                finding.at_both(pair, "this", "has become this").undecided()
            }
        }
    }

    fn other_mask(&self, steps: Both<StepId>, need: Need) -> Verdict {
        let (pair, target) = (self.programs.instrs(steps), self.programs.before.function.target());
        let names_mask = |(position, used): (usize, rllc_mir::RegOperand)| {
            used.is_use()
                && Some(used.reg) == target.exec_mask().map(Into::into)
                && !target.is_ignorable_use(pair.before, position)
        };
        if pair.before.reg_operands().any(names_mask) && pair.map(Instr::opcode).agree() {
            return self.different_origins(Both::default(), true, Need { readers: steps, ..need });
        }
        let crossed = self.dependences.crossed_by(steps).unwrap_or_default();
        let mut changes = crossed
            .into_iter()
            .filter_map(|step| target.structured_exec_change(self.programs.before.instr(step)));
        let what = match changes.next() {
            Some(ExecChange::Reconverges) => "has crossed the end of a divergent region",
            Some(_) => "has crossed a write of the execution mask",
            None => "may now run under another execution mask",
        };
        Finding::new(format!("{} {what}", pair.before.name())).at_move(pair).undecided()
    }

    /// Whether the readers are one instruction of a function in which nothing has happened but motion.
    fn has_only_moved(&self, readers: Both<Instr<'_>>) -> bool {
        let permutation =
            self.permutation.get_or_init(|| Permutation::find(self.programs.map(|program| program.function)));
        permutation.as_ref().is_some_and(|permutation| permutation.relates(readers))
    }

    /// A use sees another definition.
    fn different_origins(&self, definitions: Both<Option<StepId>>, is_needed: bool, need: Need) -> Verdict {
        let readers = self.programs.instrs(need.readers);
        let reader = readers.after;
        // A callee mostly leaves a reserved register as it found it, whatever its mask says.
        let reads_state =
            reader.uses().filter_map(|used| used.reg.phys()).any(|reg| is_state(reader.function(), reg));
        let mut is_certain = is_needed && self.has_only_moved(readers);
        let mut notes = Finding::new("").at_both(readers, "this use", "is now this use");
        for (side, text) in [(Side::Before, "it saw this definition"), (Side::After, "it now sees this one")]
        {
            if let Some(definition) = definitions.on(side).map(|step| self.programs.on(side).instr(step)) {
                notes = notes.at(side, definition.span(), text);
                is_certain &= !(reads_state && definition.is_call() || definition.is_meta());
            }
        }
        // Two pinned definitions that are written alike may be one that was paired with the wrong partner.
        if let Some((before, after)) = definitions.before.zip(definitions.after) {
            is_certain &= !(self.programs.before.meaning(before).is_pinned
                && self.has_only_moved(self.programs.instrs(Both::new(before, after))));
        }
        let message = if is_certain && need.is_firm {
            format!("{} does not see the value that it saw before", reader.name())
        } else {
            format!("an operand of {} is now computed in another way", reader.name())
        };
        Finding { message, ..notes }.refuted_if(is_certain)
    }

    /// A use has no definition on some path, or says that it needs none.
    fn lost_definition(&self, definition: Option<StepId>, is_needed: bool, need: Need) -> Verdict {
        let readers = self.programs.instrs(need.readers);
        let reader = readers.after;
        let message = format!("{} uses a register that is not defined on every path to it", reader.name());
        let mut finding =
            Finding::new(message).at_both(readers, "this use had a value", "this one may have none");
        if let Some(definition) = definition {
            finding = finding.at(
                Side::Before,
                self.programs.before.instr(definition).span(),
                "the value came from here",
            );
        }
        // Passes put `undef` where they know that a value, or a lane of it, does not matter.
        let discards = |reg| reader.function().defs_of(reg).any(|def| def.operand.is_undef());
        let has_undef =
            reader.reg_operands().any(|(_, it)| it.is_undef() || it.reg.virt().is_some_and(discards));
        finding.refuted_if(is_needed && !has_undef && self.has_only_moved(readers))
    }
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

fn is_blended(piece: Piece) -> bool {
    matches!(piece.source, Source::Step(_, Output::Blended(_)))
}
