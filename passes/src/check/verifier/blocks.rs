//! The shape of blocks: successors against terminators, the order of instructions, PHIs and live-ins.

use rllc_mir::facts::generic;
use rllc_mir::{Block, BlockId, Branch, Diagnostic, IdMap, Instr, MachineFunction, Properties};

use super::{Faults, label};

pub(super) struct BlockChecker {
    /// The blocks that were last given a mark, each with the mark's number.
    marks: IdMap<BlockId, usize>,
    mark: usize,
    reachable: Option<IdMap<BlockId, bool>>,
}

impl BlockChecker {
    pub(super) fn new(function: &MachineFunction) -> Self {
        Self { marks: IdMap::filled(function.block_count(), 0), mark: 0, reachable: None }
    }

    pub(super) fn check(&mut self, block: Block<'_>, faults: &mut Faults) {
        self.mark += 1;
        for &successor in block.successors() {
            if std::mem::replace(&mut self.marks[successor], self.mark) == self.mark {
                let twice = label(block.function().block(successor));
                faults.at(block.span(), &format!("`{twice}` is listed twice as a successor"));
            }
        }
        check_live_ins(block, faults);
        check_order(block, faults);
        if let Ok(branch) = block.function().target().analyze_branch(block) {
            check_exits(block, &branch, faults);
        }
        for phi in block.phis() {
            self.check_phi(phi, faults);
        }
    }

    fn is_reachable(&mut self, block: Block<'_>) -> bool {
        let reachable = self.reachable.get_or_insert_with(|| {
            let mut reachable = IdMap::filled(block.function().block_count(), false);
            for id in rllc_mir::analysis::reverse_post_order(block.function()) {
                reachable[id] = true;
            }
            reachable
        });
        reachable[block.id()]
    }

    fn check_phi(&mut self, phi: Instr<'_>, faults: &mut Faults) {
        let (function, block) = (phi.function(), phi.block());
        let (expected, seen) = (self.mark + 1, self.mark + 2);
        self.mark = seen;
        for &predecessor in block.predecessors() {
            self.marks[predecessor] = expected;
        }
        for (index, _, from) in phi.phi_inputs() {
            if self.marks[from] < expected {
                let message =
                    format!("`{}` is not a predecessor of this PHI's block", label(function.block(from)));
                return faults.add(|| Diagnostic::error(phi.operand_span(index + 1), message));
            }
            self.marks[from] = seen;
        }
        for &predecessor in block.predecessors() {
            if self.marks[predecessor] == expected && self.is_reachable(block) {
                let from = function.block(predecessor);
                let fault = Diagnostic::error(
                    phi.span(),
                    format!("the PHI has no value for the predecessor `{}`", label(from)),
                );
                return faults.add(|| fault.with_related(from.span(), "control comes from here"));
            }
        }
    }
}

/// Before PHIs are eliminated, values cross blocks in virtual registers.
fn check_live_ins(block: Block<'_>, faults: &mut Faults) {
    let (function, attributes) = (block.function(), block.attributes());
    let is_entered_from_outside =
        block.prev().is_none() || attributes.landing_pad || attributes.inline_asm_br_target;
    if is_entered_from_outside
        || function.has(Properties::NO_PHIS)
        || !function.has(Properties::TRACKS_REG_LIVENESS)
    {
        return;
    }
    if let Some(live) = block.live_ins().iter().find(|live| function.is_allocatable(live.reg)) {
        let name = function.reg_text(live.reg);
        faults.add(|| {
            Diagnostic::error(
                block.span(),
                format!("`{name}` is live into an inner block of a function that may have PHIs"),
            )
            .with_help("copy it to a virtual register in the entry block")
        });
    }
}

fn check_order(block: Block<'_>, faults: &mut Faults) {
    let (mut past_phis, mut terminator) = (false, None::<Instr<'_>>);
    for instr in block.bundles() {
        if instr.is_phi() && past_phis {
            faults.at(instr.span(), "a PHI must come before the block's other instructions");
        }
        past_phis |= !instr.is_phi();
        match terminator {
            None => terminator = Some(instr).filter(|instr| instr.is_terminator()),
            Some(_) if instr.is_terminator() || instr.is_debug() => {}
            Some(first) if first.opcode() == generic::G_INVOKE_REGION_START => {}
            Some(_) if block.function().target().may_follow_terminator(instr) => {}
            Some(first) => {
                let fault = Diagnostic::error(
                    instr.span(),
                    format!("`{}` is no terminator, but follows one", instr.name()),
                );
                return faults.add(|| fault.with_related(first.span(), "the block's terminators start here"));
            }
        }
    }
}

fn check_exits(block: Block<'_>, branch: &Branch, faults: &mut Faults) {
    let function = block.function();
    let (named, falls_through, must_fall) = match *branch {
        Branch::FallThrough => ([None, None], true, false),
        Branch::Jump(to) => ([Some(to), None], false, false),
        Branch::Conditional { taken, otherwise, .. } => {
            ([Some(taken), otherwise], otherwise.is_none(), otherwise.is_none())
        }
    };
    let last = block.last_non_debug();
    let place = last.filter(|last| last.is_terminator()).map_or(block.span(), Instr::span);
    if falls_through && last.is_some_and(Instr::is_barrier) && !function.target().may_fall_past_barrier(block)
    {
        faults
            .at(place, "control falls off the end of the block, although its last instruction never lets it");
    }
    let next = block.next().map(Block::id).filter(|_| falls_through);
    if must_fall && next.is_none() {
        faults.at(place, "when this branch is not taken, control runs off the end of the function");
    }
    for needed in named.into_iter().chain([next.filter(|_| must_fall)]).flatten() {
        if !block.successors().contains(&needed) {
            let message = format!(
                "control can go to `{}`, which is not among the block's successors",
                label(function.block(needed))
            );
            faults.add(|| Diagnostic::error(place, message).with_related(block.span(), "in this block"));
        }
    }
    for successor in block.successors().iter().map(|&id| function.block(id)) {
        let is_explained = named.contains(&Some(successor.id()))
            || next == Some(successor.id())
            || successor.attributes().landing_pad
            || successor.attributes().inline_asm_br_target;
        if !is_explained {
            faults.at(
                block.span(),
                &format!("`{}` is a successor, but no branch or fall-through leads there", label(successor)),
            );
        }
    }
}
