//! GCNHazardRecognizer: the wait states that the hardware needs between certain instructions. A later pass
//! would fill them with `S_NOP` or `V_NOP`, so the scheduler looks for useful work first. That pass still
//! runs, so a wrong count here costs only time.

mod history;
mod memory;
mod mfma;
mod mfma_gfx908;
mod scalar;
#[cfg(test)]
mod tests;
mod valu;
mod wmma;

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, InstrId, MachineFunction};
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::amdgpu::limits::generation;
use rllc_targets::{features, registers};

use self::history::{History, Past};
use crate::transform::sched::HazardRecognizer;

features!(amdgpu: MAI_INSTS, GFX90A_INSTS, GFX940_INSTS, GFX950_INSTS, GFX1250_INSTS);
features!(amdgpu: XNACK, NO_DATA_DEP_HAZARD, NSA_TO_VMEM_BUG);
registers!(amdgpu: AGPR0);

/// The wait states of the matrix unit's longest hazard, and of the longest other one.
const MATRIX_DEPTH: usize = 19;
const PLAIN_DEPTH: usize = 5;

/// What decides which hazards a subtarget has.
#[derive(Clone, Copy)]
struct Chip {
    generation: u32,
    /// From gfx10, the hardware itself waits for most results.
    is_interlocked: bool,
    /// Whether XNACK is on, so that a page fault may replay a soft clause of memory instructions.
    may_replay: bool,
    has_nsa_bug: bool,
    has_mai: bool,
    /// Each of these three includes the chips of the next.
    from_gfx90a: bool,
    from_gfx940: bool,
    from_gfx950: bool,
    is_gfx1250: bool,
}

pub(super) struct GCNHazardRecognizer {
    chip: Chip,
    model: SchedModel,
    issuing: Option<InstrId>,
    history: History,
}

/// An instruction that is about to issue. Each rule is a method that returns the wait states that it lacks.
#[derive(Clone, Copy)]
struct Issue<'a> {
    instr: Instr<'a>,
    past: Past<'a>,
    chip: Chip,
    model: &'a SchedModel,
}

impl Issue<'_> {
    /// The wait states that `S_NOP` could supply.
    #[doc(alias = "PreEmitNoopsCommon")]
    fn wait_states(self) -> u32 {
        let Self { instr, chip, .. } = self;
        if is(instr, SMRD) {
            return self.smem();
        }
        if chip.is_interlocked {
            return self.buffer_after_nsa().max(self.denorm_mode_after_atomic());
        }
        let mut wait = self.hardware_register().max(self.m0());
        if is(instr, VMEM) {
            wait = wait.max(self.vmem());
        }
        if is(instr, VALU) {
            wait = wait.max(self.valu());
        }
        if instr.is_inline_asm() {
            wait = wait.max(self.inline_asm());
        }
        if chip.from_gfx90a {
            wait.max(self.matrix_unit())
        } else if chip.has_mai {
            wait.max(self.matrix_unit_of_gfx908())
        } else {
            wait
        }
    }
}

impl GCNHazardRecognizer {
    pub fn new(function: &MachineFunction, model: &SchedModel) -> Self {
        let has = |feature| function.subtarget().has(feature);
        let chip = Chip {
            generation: generation(function.subtarget()),
            is_interlocked: has(NO_DATA_DEP_HAZARD),
            may_replay: has(XNACK),
            has_nsa_bug: has(NSA_TO_VMEM_BUG),
            has_mai: has(MAI_INSTS),
            from_gfx90a: has(GFX90A_INSTS),
            from_gfx940: has(GFX940_INSTS),
            from_gfx950: has(GFX950_INSTS),
            is_gfx1250: has(GFX1250_INSTS),
        };
        // LLC-QUIRK: a function whose matrix instructions use only VGPRs gets the short history.
        let uses_agprs = (chip.has_mai || chip.is_gfx1250)
            && function.instrs().any(|it| !it.is_debug() && (it.reads_reg(AGPR0) || it.modifies_reg(AGPR0)));
        let history = History::new(if uses_agprs { MATRIX_DEPTH } else { PLAIN_DEPTH });
        Self { chip, model: model.clone(), issuing: None, history }
    }

    fn issue<'a>(&'a self, instr: Instr<'a>) -> Issue<'a> {
        Issue { instr, past: self.history.of(instr.function()), chip: self.chip, model: &self.model }
    }
}

impl HazardRecognizer for GCNHazardRecognizer {
    fn reset(&mut self) {
        self.issuing = None;
        self.history.clear();
    }

    fn has_hazard(&self, _model: &SchedModel, instr: Instr<'_>) -> bool {
        let issue = self.issue(instr);
        !instr.is_bundle() && (issue.wait_states() > 0 || self.chip.is_gfx1250 && issue.after_wmma() > 0)
    }

    fn emit_instruction(&mut self, _model: &SchedModel, instr: Instr<'_>) {
        self.issuing = Some(instr.id());
    }

    fn advance_cycle(&mut self, function: &MachineFunction) {
        let Some(head) = self.issuing.take().map(|id| function.instr(id)) else {
            return self.history.idle(1);
        };
        if head.is_bundle() {
            // A bundle never waits, so the wait states of its members will go inside it.
            for member in head.bundle().skip(1).filter(|member| !member.is_debug()) {
                self.history.idle(self.issue(member).wait_states());
                self.history.issue(member);
            }
        } else if !head.is_meta() {
            self.history.issue(head);
        }
    }
}
