//! Folds an addition to the base into an access, which becomes pre-indexed or post-indexed.

use rllc_mir::facts::generic;
use rllc_mir::{Block, Instr, InstrFlags, InstrId, NewInstr, Operand, Place, Properties, Reg};
use rllc_targets::aarch64::memory_pairs::{PAIR_OFFSETS, elements, needs_win_cfi};
use rllc_targets::{opcodes, registers};

use super::Optimizer;
use super::opcodes::{ST2Gi, STGPi, STGi, STZ2Gi, STZGi, indexed_forms, is_unscaled};
use crate::transform::load_store::{
    Access, Change, Reason, above, between, may_be_live_in, next_real, touches, within,
};

opcodes!(aarch64: ADDXri, SUBXri);
registers!(aarch64: SP);

const PRE_INDEXED: Change = Change {
    name: "PreIndexed",
    outcome: "takes over an update of its base",
    other: "this is the update",
    statistic: "updates folded as pre-indexing",
};
const POST_INDEXED: Change =
    Change { name: "PostIndexed", statistic: "updates folded as post-indexing", ..PRE_INDEXED };

/// The steps that an access of one register can encode.
const SINGLE_STEPS: std::ops::RangeInclusive<i64> = -256..=255;
/// The bytes that share a memory tag.
const TAG_GRANULE: i64 = 16;
/// The bytes below the stack pointer that llc takes to be safe, unless the function is `noredzone`.
const RED_ZONE: i64 = 128;

/// An update that an access can take over.
struct Fold {
    update: InstrId,
    /// The step, as the new instruction encodes it.
    immediate: i64,
    is_pre_indexed: bool,
    /// The instruction whose place the new one takes.
    anchor: InstrId,
    /// A CFI directive that describes the update, and moves down with it.
    directive: Option<InstrId>,
}

pub(super) fn applies_to(instr: Instr<'_>) -> bool {
    indexed_forms(instr.opcode()).is_some()
}

pub(super) fn fold_update(optimizer: &mut Optimizer<'_, '_>, id: InstrId) {
    let instr = optimizer.function.instr(id);
    let Some(access) = Access::of(instr) else { return };
    let later = later_update(optimizer, instr, access);
    let earlier = || earlier_update(optimizer, instr, access);
    let outcome = match later {
        Some(Ok(_)) => later,
        Some(Err(_)) => earlier().filter(Result::is_ok).or(later),
        None => earlier(),
    };
    match outcome {
        Some(Ok(fold)) => replace(optimizer, access, &fold),
        Some(Err(reason)) => optimizer.report_miss(id, "does not take over the update of its base", reason),
        None => {}
    }
}

/// What an instruction adds to `base`, if that is all that it does.
fn step_of(update: Instr<'_>, base: Reg) -> Option<i64> {
    let sign = match update.opcode() {
        ADDXri => 1,
        SUBXri => -1,
        _ => return None,
    };
    let is_plain = update.reg(0) == Some(base) && update.reg(1) == Some(base) && update.imm(3) == Some(0);
    update.imm(2).filter(|_| is_plain)?.checked_mul(sign)
}

fn stores_only_tags(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), STGi | STZGi | ST2Gi | STZ2Gi)
}

fn data_regs(instr: Instr<'_>, access: Access) -> impl Iterator<Item = Reg> + Clone {
    (0..access.base_position).filter_map(move |position| instr.reg(position))
}

/// Checks what does not depend on where the update stands, and returns the encoded step.
fn check_fold(
    optimizer: &Optimizer<'_, '_>,
    access: Access,
    (update, step): (Instr<'_>, i64),
    base_may_be_data: bool,
) -> Result<i64, Reason> {
    let (function, instr) = (update.function(), update.function().instr(access.id));
    optimizer.hazards.check_replaceable(instr)?;
    optimizer.hazards.check_replaceable(update)?;
    if !base_may_be_data && data_regs(instr, access).any(|reg| function.regs_overlap(reg, access.base)) {
        return Err(Reason::BaseIsData);
    } else if access.base == SP && needs_win_cfi(function) {
        return Err(Reason::WindowsUnwindInfo);
    } else if access.base == SP && function.has_attribute("sanitize_memtag") {
        return Err(Reason::TaggedStack);
    }
    let (unit, range) = match (instr.opcode(), access.base_position) {
        (STGPi, _) => (TAG_GRANULE, PAIR_OFFSETS),
        _ if stores_only_tags(instr) => (TAG_GRANULE, SINGLE_STEPS),
        (_, 2) => (access.width / 2, PAIR_OFFSETS),
        _ => (1, SINGLE_STEPS),
    };
    elements(step, unit).filter(|steps| range.contains(steps)).ok_or(Reason::Offset(update.id()))
}

/// The instructions that surely run after `instr` wherever the value of `base` is still needed.
fn path_below(instr: Instr<'_>, base: Reg) -> impl Iterator<Item = Instr<'_>> + Clone {
    let mut at = instr;
    std::iter::from_fn(move || {
        at = next_real(at).or_else(|| {
            let mut block = at.block();
            loop {
                block = only_successor_needing(block, base).filter(|to| to.id() != instr.block_id())?;
                if let Some(first) = block.bundles().find(|first| !first.is_debug_or_probe()) {
                    return Some(first);
                }
            }
        })?;
        Some(at)
    })
}

/// The one successor into which `base` is live, if only the end of `block` leads there.
fn only_successor_needing(block: Block<'_>, base: Reg) -> Option<Block<'_>> {
    let function = block.function();
    if !function.has(Properties::TRACKS_REG_LIVENESS) || function.is_reserved(base.phys()?) {
        return None;
    }
    let mut needing =
        block.successors().iter().map(|&id| function.block(id)).filter(|&to| may_be_live_in(to, base));
    let to = needing.next().filter(|to| to.predecessors().len() == 1)?;
    (to.prev().is_some() && !to.is_mid_block_edge_target() && needing.next().is_none()).then_some(to)
}

/// An update after the access makes it post-indexed, or pre-indexed if the step is the access's offset.
fn later_update(
    optimizer: &Optimizer<'_, '_>,
    instr: Instr<'_>,
    access: Access,
) -> Option<Result<Fold, Reason>> {
    let is_pre_indexed = access.offset != 0;
    if is_pre_indexed && is_unscaled(instr.opcode()) {
        return None;
    }
    let path = within(optimizer.update_scan_limit, path_below(instr, access.base));
    let update = path.clone().find(|&other| touches(other, access.base))?;
    let step = step_of(update, access.base).filter(|&step| !is_pre_indexed || step == access.offset)?;
    let check = || {
        // A store of tags reads its data before it writes the base back.
        let base_may_be_data = stores_only_tags(instr) || instr.opcode() == STGPi;
        let immediate = check_fold(optimizer, access, (update, step), base_may_be_data)?;
        let mut over = path.take_while(|&other| other != update);
        optimizer.hazards.check_unobserved(over.clone(), access.base)?;
        if let Some(other) = over.find(|other| access.base == SP && other.may_load_or_store()) {
            return Err(Reason::BelowStackPointer(other.id()));
        }
        Ok(Fold { update: update.id(), immediate, is_pre_indexed, anchor: access.id, directive: None })
    };
    Some(check())
}

/// An update before an access at offset 0 makes it pre-indexed.
fn earlier_update(
    optimizer: &Optimizer<'_, '_>,
    instr: Instr<'_>,
    access: Access,
) -> Option<Result<Fold, Reason>> {
    if access.offset != 0 || is_unscaled(instr.opcode()) {
        return None;
    }
    let mut reach = within(optimizer.update_scan_limit.max(1), above(instr));
    let update = reach.find(|&other| touches(other, access.base))?;
    let step = step_of(update, access.base)?;
    let check = || {
        let immediate = check_fold(optimizer, access, (update, step), stores_only_tags(instr))?;
        optimizer.hazards.check_unobserved(between(update, instr), access.base)?;
        let mut fold =
            Fold { update: update.id(), immediate, is_pre_indexed: true, anchor: access.id, directive: None };
        if access.base == SP {
            check_red_zone(update, instr, step)?;
            place_with_directive(update, instr, access, &mut fold)?;
        }
        Ok(fold)
    };
    Some(check())
}

/// Whether the stack may grow only at `instr`, although accesses before it may use the new bytes.
fn check_red_zone(update: Instr<'_>, instr: Instr<'_>, step: i64) -> Result<(), Reason> {
    let red_zone = if instr.function().has_attribute("noredzone") { 0 } else { RED_ZONE };
    match between(update, instr).find(|other| other.may_load_or_store()) {
        Some(other) if step.abs() > red_zone => Err(Reason::BelowStackPointer(other.id())),
        _ => Ok(()),
    }
}

/// Keeps a directive that defines the CFA right after the change of the stack pointer. The access moves up to
/// the update if it can, and otherwise the directive moves down.
fn place_with_directive(
    update: Instr<'_>,
    instr: Instr<'_>,
    access: Access,
    fold: &mut Fold,
) -> Result<(), Reason> {
    let is_of_frame = update.flags().intersects(InstrFlags::FRAME_SETUP | InstrFlags::FRAME_DESTROY);
    let Some(directive) = next_real(update).filter(|&next| is_of_frame && defines_cfa(next)) else {
        return Ok(());
    };
    let holds_back = |other: Instr<'_>| {
        other.may_load_or_store()
            || other.has_side_effects()
            || data_regs(instr, access).any(|reg| touches(other, reg))
    };
    if !between(update, instr).any(holds_back) {
        fold.anchor = update.id();
    } else if let Some(other) =
        between(directive, instr).find(|other| other.opcode() == generic::CFI_INSTRUCTION)
    {
        return Err(Reason::CfiOrder(other.id()));
    } else {
        fold.directive = Some(directive.id());
    }
    Ok(())
}

fn defines_cfa(instr: Instr<'_>) -> bool {
    let (generic::CFI_INSTRUCTION, Some(&Operand::Literal(_, text))) = (instr.opcode(), instr.operand(0))
    else {
        return false;
    };
    matches!(instr.function().text(text).split(' ').next(), Some("def_cfa" | "def_cfa_offset"))
}

fn replace(optimizer: &mut Optimizer<'_, '_>, access: Access, fold: &Fold) {
    let function = &mut *optimizer.function;
    let (instr, update) = (function.instr(access.id), function.instr(fold.update));
    let Some([pre_indexed, post_indexed]) = indexed_forms(instr.opcode()) else { return };
    let (opcode, change) =
        if fold.is_pre_indexed { (pre_indexed, PRE_INDEXED) } else { (post_indexed, POST_INDEXED) };
    let indexed = NewInstr::new(opcode)
        .origin(function.instr(fold.anchor))
        .written_at(instr.span())
        .flags(instr.flags() | update.flags())
        .operands(update.operand(0).copied())
        .operands(instr.operands().iter().take(access.base_position + 1).copied())
        .operand(fold.immediate)
        .mem_operands(instr.mem_operands());
    let new = function.insert(Place::Before(fold.anchor), indexed);
    if let Some(directive) = fold.directive {
        function.move_to(directive, Place::After(new));
    }
    function.erase(access.id);
    function.erase(fold.update);
    change.report(optimizer.context, function, [access.id, fold.update], Some(new));
}
