//! The head of a block: the PHIs, labels and prologue that must stay before whatever sinks into it. LLVM
//! finds its end with `SkipPHIsAndLabels`.

use rllc_mir::{Block, BlockId, IdMap, Instr, InstrId, PhysReg};

/// Remembers where each head ends, so that a long run of PHIs is passed once.
#[derive(Default)]
pub(crate) struct Heads(IdMap<BlockId, Option<InstrId>>);

impl Heads {
    /// Debug instructions do not end a head, or they would change where code goes.
    fn last_of<'f>(&mut self, block: Block<'f>) -> Option<Instr<'f>> {
        let (function, target) = (block.function(), block.function().target());
        let known = self.0[block.id()].map(|id| function.instr(id));
        let known = known.filter(|instr| !instr.is_erased() && instr.block_id() == block.id());
        let rest = std::iter::successors(known.map_or(block.first(), Instr::next_bundle), |instr| {
            instr.next_bundle()
        });
        let head = rest
            .filter(|instr| !instr.is_debug())
            .take_while(|&instr| instr.is_phi() || instr.is_position() || target.is_block_prologue(instr));
        let last = head.last().or(known);
        self.0[block.id()] = last.map(Instr::id);
        last
    }

    /// The instruction before which sunk code goes; none for the end of the block.
    pub fn first_after<'f>(&mut self, block: Block<'f>) -> Option<Instr<'f>> {
        self.last_of(block).map_or(block.first(), Instr::next_bundle)
    }

    /// An instruction of the prologue that `instr` cannot follow. `is_exempt` names, by position and
    /// register, the physical inputs whose value does not matter.
    pub fn conflict(
        &mut self,
        block: Block<'_>,
        instr: Instr<'_>,
        is_exempt: impl Fn(usize, PhysReg) -> bool,
    ) -> Option<InstrId> {
        let function = block.function();
        let depends_on = |prologue: Instr<'_>| {
            instr.reg_operands().any(|(index, operand)| {
                if operand.is_use() {
                    prologue.modifies_reg(operand.reg)
                        && !operand.reg.phys().is_some_and(|reg| is_exempt(index, reg))
                } else {
                    prologue.reads_reg(operand.reg)
                        || prologue
                            .defs()
                            .any(|def| !def.is_dead() && function.regs_overlap(def.reg, operand.reg))
                }
            })
        };
        std::iter::successors(self.last_of(block), |instr| instr.prev_bundle())
            .take_while(|instr| !instr.is_phi())
            .find(|&prologue| function.target().is_block_prologue(prologue) && depends_on(prologue))
            .map(Instr::id)
    }
}
