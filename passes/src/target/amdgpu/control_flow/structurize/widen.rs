//! Makes the new PHIs of `s1` take 32 bits, unless divergent paths meet in them or they only choose among constants.
//!
//! llc cannot select a PHI of lane masks that it finds uniform. A uniform condition can be a lane mask, as any
//! comparison of floats is, and llc's combiner can turn a divergent one into a constant.

use rllc_mir::facts::generic::{G_CONSTANT, G_IMPLICIT_DEF, G_PHI, G_TRUNC, G_ZEXT};
use rllc_mir::{
    BlockId, IdMap, Instr, InstrId, LowLevelType, MachineFunction, NewInstr, Place, RegConstraint, VReg,
};
use rustc_hash::FxHashMap;

use crate::analysis::uniformity::Uniformity;
use crate::utils::phis::end_of_phis;

/// Looks at the PHIs of the registers from number `first_new` on.
pub(super) fn widen_phis(function: &mut MachineFunction, uniformity: &Uniformity, first_new: usize) {
    let phis = phis_to_widen(function, uniformity, first_new);
    let mut widener = Widener { function, wide: IdMap::default(), after_phis: FxHashMap::default() };
    for &(_, narrow) in &phis {
        widener.wide[narrow] = Some(widener.new_word());
    }
    for (phi, narrow) in phis {
        let operands = widener.function.instr(phi).reg_operands();
        let registers: Vec<_> =
            operands.filter_map(|(index, operand)| Some((index, operand.reg.virt()?))).collect();
        for (index, register) in registers {
            let wide = widener.widened(register);
            widener.function.set_reg(phi, index, wide);
        }
        let (wide, place) = (widener.widened(narrow), widener.place_after(phi));
        widener.function.insert(place, NewInstr::new(G_TRUNC).def(narrow).reg(wide));
    }
}

fn phis_to_widen(
    function: &MachineFunction,
    uniformity: &Uniformity,
    first_new: usize,
) -> Vec<(InstrId, VReg)> {
    let result_of = |instr: Instr<'_>| {
        let result = instr.reg(0).filter(|_| instr.opcode() == G_PHI)?.virt()?;
        let is_condition = function.vreg(result).ty.is_some_and(|ty| ty.bits() == 1);
        (is_condition && result.index() >= first_new && !uniformity.is_sync_dependent(instr))
            .then_some(result)
    };
    let is_computed =
        |def: Instr<'_>| !matches!(def.opcode(), G_CONSTANT | G_IMPLICIT_DEF) && result_of(def).is_none();
    let mut pending: Vec<Instr> = function.blocks().flat_map(|block| block.phis()).collect();
    pending.retain(|phi| phi.uses().filter_map(|used| function.def_of(used.reg.virt()?)).any(is_computed));
    let (mut found, mut is_found) = (Vec::new(), IdMap::<VReg, bool>::default());
    while let Some(phi) = pending.pop() {
        if let Some(result) = result_of(phi)
            && !std::mem::replace(&mut is_found[result], true)
        {
            found.push((phi.id(), result));
            pending.extend(function.uses_of(result).map(|used| used.instr));
        }
    }
    found
}

struct Widener<'a> {
    function: &'a mut MachineFunction,
    wide: IdMap<VReg, Option<VReg>>,
    after_phis: FxHashMap<BlockId, Place>,
}

impl Widener<'_> {
    fn new_word(&mut self) -> VReg {
        self.function.new_vreg(RegConstraint::None, Some(LowLevelType::scalar(32)))
    }

    fn place_after(&mut self, id: InstrId) -> Place {
        let instr = self.function.instr(id);
        if instr.is_phi() {
            return *self.after_phis.entry(instr.block_id()).or_insert_with(|| end_of_phis(instr.block()));
        }
        instr.block().before(instr.next_bundle())
    }

    /// Each value is extended once, and an undefined one stays so. A PHI that has one input thus stays uniform.
    fn widened(&mut self, narrow: VReg) -> VReg {
        if let Some(known) = self.wide[narrow] {
            return known;
        }
        let wide = self.new_word();
        if let Some(def) = self.function.def_of(narrow) {
            let instr = match def.opcode() {
                G_IMPLICIT_DEF => NewInstr::new(G_IMPLICIT_DEF).def(wide),
                _ => NewInstr::new(G_ZEXT).def(wide).reg(narrow),
            };
            let place = self.place_after(def.id());
            self.function.insert(place, instr);
        }
        *self.wide[narrow].insert(wide)
    }
}
