//! `phi-node-elimination`: replaces each PHI by copies, which takes the function out of SSA form.
//!
//! Every predecessor copies its input into a new *incoming* register, and the PHI's block copies that into the
//! result. Nothing else reads the incoming register, so it does no harm on a predecessor's other edges, and PHIs
//! that read each other's results need no order.

mod places;

use rllc_mir::facts::generic;
use rllc_mir::{
    Block, BlockId, Diagnostic, IdMap, Instr, InstrId, MachineFunction, NewInstr, Properties, RegFlags,
    RegOperand, VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::places::{InputPlace, Places};
use crate::utils::debug_values::point_at;
use crate::{Pass, PassContext, Remark, RemarkKind};

pub(crate) const PASS: Pass = Pass::new("phi-node-elimination", "Replace PHIs by copies", run)
    .sets(Properties::NO_PHIS)
    .clears(Properties::IS_SSA)
    .mandatory();

/// The inputs of a PHI. The only flag that each keeps is `undef`.
type Inputs = SmallVec<[(RegOperand, BlockId); 4]>;

/// An incoming register that other PHIs with the same inputs may read too.
#[derive(Clone, Copy)]
struct Shared {
    reg: VReg,
    /// Whether its copies run before the predecessors' mid-block exits.
    is_set_before_exits: bool,
}

struct Lowering<'a, 'c> {
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    places: Places,
    shared: FxHashMap<Inputs, Shared>,
    /// The incoming register that each block was last given a copy to. A PHI may name a block twice.
    last_served: IdMap<BlockId, Option<VReg>>,
    /// The registers whose `IMPLICIT_DEF` a PHI has read, and which may now be unused.
    undefined_inputs: Vec<VReg>,
}

fn run(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
    let joins: Vec<BlockId> =
        function.blocks().filter(|block| block.phis().next().is_some()).map(Block::id).collect();
    let mut lowering = Lowering {
        places: Places::new(context.mid_block_edges(function)),
        function,
        context,
        shared: FxHashMap::default(),
        last_served: IdMap::default(),
        undefined_inputs: Vec::new(),
    };
    for join in joins {
        let may_share = has_only_critical_edges(lowering.function.block(join));
        while let Some(phi) = lowering.function.block(join).first().filter(|first| first.is_phi()) {
            lowering.lower(phi.id(), may_share)?;
        }
    }
    lowering.erase_unused_implicit_defs();
    Ok(())
}

/// Only then can another block have the same predecessors, as it does after tail duplication.
fn has_only_critical_edges(join: Block<'_>) -> bool {
    let forks = |&from: &BlockId| join.function().block(from).successors().len() > 1;
    join.predecessors().len() > 1 && join.predecessors().iter().all(forks)
}

fn is_undefined(function: &MachineFunction, input: RegOperand) -> bool {
    let has_no_value = |reg| function.defs_of(reg).all(|def| def.instr.opcode() == generic::IMPLICIT_DEF);
    input.is_undef() || input.reg.virt().is_some_and(has_no_value)
}

fn cannot_lower(phi: Instr<'_>, cause: &str) -> Diagnostic {
    Diagnostic::error(phi.span(), format!("phi-node-elimination cannot replace this {}: {cause}", phi.name()))
}

impl Lowering<'_, '_> {
    fn lower(&mut self, id: InstrId, may_share: bool) -> Result<(), Diagnostic> {
        let phi = self.function.instr(id);
        let result = phi.whole_reg(0).and_then(|reg| reg.virt());
        let result = result.ok_or_else(|| cannot_lower(phi, "its result is not a whole virtual register"))?;
        let plain = |input: RegOperand| {
            RegOperand::new(input.reg, input.flags & RegFlags::UNDEF).with_sub_reg(input.sub_reg)
        };
        let inputs: Inputs = phi.phi_inputs().map(|(_, input, from)| (plain(input), from)).collect();
        let (block, after_head) = (phi.block_id(), self.places.after_head(phi.block()));
        // The PHI goes first, so that an input that is its own result counts as undefined.
        self.function.erase(id);
        self.context.count("PHIs lowered", 1);

        if inputs.iter().all(|&(input, _)| is_undefined(self.function, input)) {
            let undefined = NewInstr::new(generic::IMPLICIT_DEF).origin(self.function.instr(id)).def(result);
            let place = self.function.block(block).before(after_head.map(|id| self.function.instr(id)));
            self.function.insert(place, undefined);
            self.report(id, "Undefined", "becomes an IMPLICIT_DEF, since no input has a value");
            return Ok(());
        }

        let is_set_before_exits = self.function.block(block).is_mid_block_edge_target();
        let earlier = if may_share { self.shared.get(&inputs).copied() } else { None };
        if let Some(earlier) = earlier.filter(|earlier| earlier.is_set_before_exits || !is_set_before_exits) {
            self.copy_to_result(id, result, earlier.reg, after_head);
            self.context.count("PHIs that share the copies of another", 1);
            self.report(id, "Shared", "becomes one copy, since an earlier PHI has the same inputs");
            return Ok(());
        }

        let incoming = self.function.new_vreg_like(result);
        self.copy_to_result(id, result, incoming, after_head);
        // Of two inputs from one block, llc takes the later.
        for &(input, from) in inputs.iter().rev() {
            if self.last_served[from].replace(incoming) != Some(incoming) {
                self.copy_from_input(id, incoming, input, from)?;
            }
        }
        if may_share {
            self.shared.insert(inputs, Shared { reg: incoming, is_set_before_exits });
        }
        self.report(id, "Lowered", "becomes a copy in its block and one in each predecessor");
        Ok(())
    }

    fn copy_to_result(&mut self, phi: InstrId, result: VReg, incoming: VReg, after_head: Option<InstrId>) {
        let phi = self.function.instr(phi);
        let after_head = after_head.map(|id| self.function.instr(id));
        let place = places::for_result(phi.block(), after_head, result, incoming);
        let copy = NewInstr::new(generic::COPY).origin(phi).def(result).reg(incoming);
        let copy = self.function.insert(place, copy);

        // A debug value above the copy would show the result of the last time round a loop.
        let copy = self.function.instr(copy);
        let early = self.function.all_uses_of(result).filter(|used| used.instr.is_debug());
        let early: SmallVec<[_; 2]> = early
            .filter(|used| used.instr.comes_before(copy))
            .map(|used| (used.instr.id(), used.index, used.operand.sub_reg))
            .collect();
        for (value, index, sub_reg) in early {
            point_at(self.function, value, index, incoming.into(), sub_reg);
        }
    }

    fn copy_from_input(
        &mut self,
        phi: InstrId,
        incoming: VReg,
        input: RegOperand,
        from: BlockId,
    ) -> Result<(), Diagnostic> {
        let (function, phi) = (&*self.function, self.function.instr(phi));
        let value = input.reg.virt().filter(|_| !is_undefined(function, input));
        let (place, instr) = match self.places.for_input(function.block(from), phi.block(), value) {
            InputPlace::Body(place) if is_undefined(function, input) => {
                self.undefined_inputs.extend(input.reg.virt());
                (place, NewInstr::new(generic::IMPLICIT_DEF).origin(phi).def(incoming))
            }
            // The PHI's source location belongs to another block.
            InputPlace::Body(place) => (place, NewInstr::new(generic::COPY).def(incoming).operand(input)),
            InputPlace::AmongTerminators(place) => {
                let cause = "a terminator defines an input, and the target has no copy that may follow one";
                let copy = function.target().terminator_copy(function, incoming, input);
                (place, copy.ok_or_else(|| cannot_lower(phi, cause))?)
            }
            InputPlace::Nowhere => {
                let cause = "an input is defined by the very instruction that leaves for its block";
                return Err(cannot_lower(phi, cause));
            }
        };
        let instr = instr.written_at(phi.span());
        self.function.insert(place, instr);
        Ok(())
    }

    fn report(&mut self, phi: InstrId, name: &'static str, outcome: &str) {
        let phi = self.function.instr(phi);
        self.context.remark(RemarkKind::Passed, || {
            Remark::new(name, phi.span(), format!("{} {outcome}", phi.name()))
        });
    }

    fn erase_unused_implicit_defs(&mut self) {
        self.undefined_inputs.sort_unstable();
        self.undefined_inputs.dedup();
        for &reg in &self.undefined_inputs {
            let def = self.function.def_of(reg).filter(|def| def.opcode() == generic::IMPLICIT_DEF);
            if let Some(def) = def.filter(|def| def.defs().count() == 1 && !def.heads_bundle())
                && self.function.uses_of(reg).next().is_none()
            {
                self.function.erase(def.id());
            }
        }
    }
}
