//! `dead-mi-elimination`: erases the instructions that have no effect and whose results nothing reads.

use std::collections::BTreeSet;

use rllc_mir::analysis::{MidBlockEdges, reverse_post_order};
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, Diagnostic, IdMap, Instr, InstrId, MachineFunction, PhysReg, RegOperand};

use crate::analysis::callee_saved::UnsavedRegs;
use crate::analysis::liveness::{LiveRegUnits, LivenessQuirks};
use crate::{Pass, PassContext, Remark, RemarkKind};

/// Each sweep follows virtual registers to the end. Only a chain that keeps passing through physical
/// registers against the sweep's direction needs more than two.
const MAX_SWEEPS: usize = 32;

pub(crate) const PASS: Pass = Pass::new("dead-mi-elimination", "Erase unused instructions", run);

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let order = reverse_post_order(function);
    let edges = &*context.mid_block_edges(function);
    let unsaved = &UnsavedRegs::of(function);
    // LLC-QUIRK: a register that only a member of a bundle defines or clobbers stays live above the bundle.
    let quirks = LivenessQuirks { ignores_bundled_defs: true, ..LivenessQuirks::default() };
    for _ in 0..MAX_SWEEPS {
        let liveness = LiveRegUnits::with_quirks(function.facts(), quirks);
        let mut sweep =
            Sweep { function, context, edges, unsaved, liveness, swept: IdMap::default(), erased: 0 };
        for &block in order.iter().rev() {
            sweep.block(block);
        }
        if sweep.erased == 0 {
            return Ok(());
        }
    }
    context.report_cap(
        function,
        &format!("{MAX_SWEEPS} sweeps have each erased something, and no more are made"),
    );
    Ok(())
}

struct Sweep<'a, 'c> {
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    edges: &'a MidBlockEdges,
    unsaved: &'a UnsavedRegs,
    liveness: LiveRegUnits,
    swept: IdMap<BlockId, bool>,
    erased: usize,
}

/// Whether an instruction can be erased. `is_unread` says whether a physical register is dead below it.
fn is_dead(instr: Instr<'_>, is_unread: impl Fn(PhysReg) -> bool) -> bool {
    let function = instr.function();
    let is_unused = |def: RegOperand| match (def.reg.virt(), def.reg.phys()) {
        (Some(reg), _) => {
            function.uses_of(reg).all(|used| used.instr == instr || def.is_dead() && used.operand.is_undef())
        }
        (None, reg) => reg.is_none_or(|reg| is_unread(reg) && !function.is_reserved(reg)),
    };
    instr.bundle().flat_map(Instr::defs).all(is_unused)
        && match instr.opcode() {
            generic::INLINEASM | generic::INLINEASM_BR | generic::LOCAL_ESCAPE | generic::FAKE_USE => false,
            generic::LIFETIME_START | generic::LIFETIME_END | generic::PHI | generic::G_PHI => true,
            _ => instr.is_movable(),
        }
}

impl Sweep<'_, '_> {
    fn block(&mut self, block: BlockId) {
        self.swept[block] = true;
        // LLC-QUIRK: the set is not cleared, so what is live at the top of one block also counts as live
        // at the end of the next one swept. That only keeps more instructions.
        self.liveness.add_live_outs(self.function.block(block));
        let mut next = self.function.block(block).bundles().next_back().map(Instr::id);
        let mut feeders = BTreeSet::new();
        while let Some(id) = next {
            let instr = self.function.instr(id);
            next = instr.prev_bundle().map(Instr::id);

            let is_unread =
                |reg| !self.liveness.live().overlaps(reg) && !self.unsaved.overlaps(self.function, reg);
            if is_dead(instr, is_unread) && !self.edges.is_exit(instr) {
                self.erase(id, &mut feeders);
            } else if !instr.is_debug() {
                self.liveness.step_backward(self.edges, instr);
            }
        }
        // A loop's PHI is swept after the definitions of its inputs, so those are checked again here.
        while let Some(id) = feeders.pop_last() {
            let instr = self.function.instr(id);
            if !instr.is_erased()
                && !instr.is_inside_bundle()
                && is_dead(instr, |_| false)
                && !self.edges.is_exit(instr)
            {
                self.erase(id, &mut feeders);
            }
        }
    }

    fn erase(&mut self, id: InstrId, feeders: &mut BTreeSet<InstrId>) {
        let instr = self.function.instr(id);
        let defs = instr.uses().filter_map(|used| self.function.def_of(used.reg.virt()?));
        feeders.extend(defs.filter(|def| self.swept[def.block_id()]).map(Instr::id));
        tracing::debug!(target: "dead-mi-elimination", "erasing {instr:?}");
        self.context.count("dead instructions erased", 1);
        self.context.remark(RemarkKind::Passed, || {
            Remark::new(
                "Erased",
                instr.span(),
                format!("{} is erased: it has no effect, and nothing reads its results", instr.name()),
            )
        });
        self.function.erase(id);
        self.erased += 1;
    }
}
