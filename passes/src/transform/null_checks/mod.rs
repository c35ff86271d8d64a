//! `implicit-null-checks`: replaces a test of a pointer against null by an access through it.
//!
//! The access moves up to where the branch was, as a `FAULTING_OP`. If the pointer is null it faults, having
//! written nothing, and the runtime resumes at the branch's null successor. Only the branches that the IR marks
//! `!make.implicit` are replaced, since a fault is far slower than a branch.

mod access;
mod guard;
mod reason;
mod rewrite;

use rllc_mir::{Block, BlockId, Branch, Diagnostic, Instr, MachineFunction, Properties};

use self::access::Search;
use self::guard::Guard;
use self::reason::{StayReason, Unfit};
use crate::{Pass, PassContext, PassOption, Remark, RemarkKind};

const PAGE_SIZE: PassOption =
    PassOption::number("imp-null-check-page-size", "How many bytes on each side of null always fault (4096)");
const MAX_INSTRS: PassOption = PassOption::number(
    "imp-null-max-insts-to-consider",
    "How many instructions are searched for an access (8)",
);
/// The search is cubic in its length, so even the option cannot make it longer than this.
const MOST_INSTRS: u64 = 256;

pub(crate) const PASS: Pass =
    Pass::new("implicit-null-checks", "Replace tests for null by accesses that fault", run)
        .requires(Properties::NO_VREGS)
        .with_options(&[PAGE_SIZE, MAX_INSTRS]);

/// Whether the branch of the IR that a block comes from has `!make.implicit`.
pub(crate) fn is_marked_implicit(block: Block<'_>) -> bool {
    let function = block.function();
    let ir_block = function.ir().zip(block.attributes().ir_block);
    ir_block.is_some_and(|(ir, name)| ir.block_has_make_implicit(function.text(name)))
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let Some(hooks) = function.target().null_checks() else { return Ok(()) };
    let marked: Vec<BlockId> =
        function.blocks().filter(|&block| is_marked_implicit(block)).map(Block::id).collect();
    if marked.is_empty() {
        return Ok(());
    }
    if !function.is_of_reference_release() {
        let cause = "a FAULTING_OP holds the number of an opcode, which rllc knows only for LLVM 22";
        let message = format!("implicit-null-checks leaves `{}` as it is: {cause}", function.name());
        context.warn(Diagnostic::warning(function.span(), message));
        return Ok(());
    }
    if hooks.erases_jump_to_next_block() {
        for &block in &marked {
            erase_jump_to_next_block(function, block);
        }
    }

    let (options, alias) = (context.options(), context.take_alias_analysis(function));
    let page_size = options.number(PAGE_SIZE).unwrap_or(4096);
    let max_instrs = options.number(MAX_INSTRS).unwrap_or(8).min(MOST_INSTRS) as usize;
    // As in llc, every decision is made on the code as it came. No two of them move the same instruction.
    let mut plans = Vec::new();
    for block in marked.into_iter().map(|id| function.block(id)) {
        let mut reject = |instr: Instr<'_>, reason: Unfit| {
            context.remark(RemarkKind::Analysis, || reason.remark(instr));
        };
        let plan = Guard::of(block, hooks).and_then(|guard| {
            let search = Search { function, hooks, alias: &alias, guard, page_size, max_instrs };
            Ok::<_, StayReason>((guard, search.run(&mut reject)?))
        });
        match plan {
            Ok((guard, found)) => {
                let access = function.instr(found.access);
                context.count("null checks made implicit", 1);
                context.remark(RemarkKind::Passed, || {
                    let message = format!("{} replaces the null check of {block:?}", access.name());
                    Remark::new("MadeImplicit", access.span(), message)
                });
                plans.push((guard, found));
            }
            Err(reason) => context.remark(RemarkKind::Missed, || reason.remark(block)),
        }
    }
    context.keep_alias_analysis(function, alias);
    for (guard, found) in plans {
        rewrite::make_implicit(function, guard, found);
    }
    Ok(())
}

/// LLC-QUIRK: analysing a marked block's branches on X86 tidies them, even if the check then stays.
fn erase_jump_to_next_block(function: &mut MachineFunction, id: BlockId) {
    let block = function.block(id);
    let jumps_to = match block.analyze_branch() {
        Ok(Branch::Jump(to)) => Some(to),
        Ok(Branch::Conditional { otherwise, .. }) => otherwise,
        _ => None,
    };
    if let Some(jump) = block.last_non_debug()
        && jumps_to.is_some()
        && jumps_to == block.next().map(Block::id)
        && jumps_to == function.target().jump_destination(jump)
    {
        function.erase(jump.id());
    }
}
