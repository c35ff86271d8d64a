//! `early-machinelicm` and `machinelicm`, LLVM's MachineLICM: an instruction that computes the same in every
//! iteration of a loop moves to the preheader.
//!
//! Both passes take the outermost loops one at a time, and share the rules on an instruction's effects. The
//! first works on SSA form and weighs register pressure. The second works on physical registers.

mod contents;
mod decisions;
mod early;
mod invariance;
mod legality;
mod loops;
mod post_ra;
mod pressure;
mod profit;
mod reason;
mod reuse;
mod settings;
mod unlisted_lives;

use rllc_mir::analysis::CycleId;
use rllc_mir::{BlockId, Diagnostic, InstrId, MachineFunction, Properties};

use self::contents::Contents;
use self::decisions::Decisions;
use self::loops::Loops;
use self::settings::Settings;
use self::unlisted_lives::UnlistedLives;
use crate::analysis::constant_regs::ConstantRegs;
use crate::utils::budget::{Budget, OutOfSteps};
use crate::{Pass, PassContext};

pub(crate) const EARLY_PASS: Pass =
    Pass::new("early-machinelicm", "Hoist loop invariants before register allocation", early::run)
        .requires(Properties::IS_SSA)
        .with_options(settings::OPTIONS);

pub(crate) const POST_RA_PASS: Pass =
    Pass::new("machinelicm", "Hoist reloads and constants out of loops after allocation", post_ra::run)
        .with_options(settings::OPTIONS);

/// A step is one look at a block, an instruction or a use. Without a cap, n instructions in n nested loops
/// take n² steps.
const BASE_STEPS: usize = 200_000;
const STEPS_EACH: usize = 50;

/// A loop, and the block that its invariants move to.
#[derive(Clone, Copy)]
struct Destination {
    cycle: CycleId,
    preheader: BlockId,
}

/// What both passes keep. It does not hold the function, so that deciding can borrow what moving changes.
struct Licm<'a, 'c> {
    settings: Settings,
    budget: Budget,
    decisions: Decisions<'a, 'c>,
    loops: Loops,
    /// By loop.
    contents: Vec<Contents>,
    constants: ConstantRegs,
    unlisted_lives: UnlistedLives,
    is_strictfp: bool,
    /// Whether the current block dominates the exits of its loop, once that has been asked.
    ///
    /// LLC-QUIRK: the first answer stands for every loop around the block. Legality does not rest on it.
    dominates_exits: Option<bool>,
}

impl<'a, 'c> Licm<'a, 'c> {
    /// None if the function has no loop.
    fn new(function: &MachineFunction, context: &'a mut PassContext<'c>) -> Option<Self> {
        let loops = Loops::new(function, context.dominators(function))?;
        Some(Self {
            settings: Settings::new(function, context.options()),
            budget: Budget::new(function, BASE_STEPS, STEPS_EACH),
            decisions: Decisions::new(context),
            contents: Contents::of_each(function, &loops.nest),
            loops,
            constants: ConstantRegs::default(),
            unlisted_lives: UnlistedLives::default(),
            is_strictfp: function.has_attribute("strictfp"),
            dominates_exits: None,
        })
    }

    /// Calls `hoist` for each outermost loop that has a preheader or can be given one.
    fn for_outermost_loops(
        mut self,
        function: &mut MachineFunction,
        mut hoist: impl FnMut(&mut Self, &mut MachineFunction, Destination) -> Result<(), OutOfSteps>,
    ) -> Result<(), Diagnostic> {
        for cycle in self.loops.outermost() {
            let header = self.loops.nest.header(cycle);
            let preheader = match self.loops.preheader(function, cycle) {
                Some(existing) => existing,
                None => match self.loops.make_preheader(function, cycle) {
                    Ok(new) => {
                        self.decisions.made_preheader(function.block(header), new);
                        new
                    }
                    Err(cause) => {
                        self.decisions.no_preheader(function.block(header), cause);
                        continue;
                    }
                },
            };
            if hoist(&mut self, function, Destination { cycle, preheader }).is_err() {
                break;
            }
        }
        self.decisions.finish(function, self.budget.has_run_out());
        Ok(())
    }
}

/// The instruction loses its source location, which would make a debugger enter the loop early.
fn move_to_preheader(function: &mut MachineFunction, id: InstrId, preheader: BlockId) {
    let preheader = function.block(preheader);
    function.move_to(id, preheader.before(preheader.first_terminator()));
    function.set_debug_location(id, None);
}
