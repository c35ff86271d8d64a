//! A pipeline simulator in the manner of llvm-mca: how many cycles a run of instructions takes when it
//! repeats.
//!
//! A `Program` is built once from the instructions and the model. The in-order or the out-of-order pipeline
//! then runs it. Every event has an absolute cycle, so idle cycles cost nothing, and memory depends on the
//! processor and not on the number of iterations.

mod aliasing;
mod bottleneck;
mod demand;
mod in_order;
mod itineraries;
mod ls_unit;
mod out_of_order;
mod program;
mod register_file;
mod registers;
mod report;
mod resource_manager;
#[cfg(test)]
mod tests;

pub use bottleneck::{Bottlenecks, Cause, Link};
pub use program::runs_other_code;
pub use report::{InstrInfo, Simulation, Times, Unit};

use program::Program;
use report::Recorder;
use rllc_mir::Instr;
use rllc_mir::sched_model::SchedModel;

/// Which accesses wait for an earlier one to finish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aliasing {
    /// None does, as llvm-mca assumes.
    #[default]
    Never,
    /// Those that the memory queries cannot tell apart.
    Queried,
    /// Every pair that has a store in it.
    Always,
}

/// What to simulate, and what to record.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub iterations: u32,
    pub aliasing: Aliasing,
    /// The cycles charged for a call, and for a latency that the model does not know.
    pub call_latency: u32,
    /// Replaces the model's dispatch or issue width.
    pub width: Option<std::num::NonZeroU32>,
    /// For how many iterations each instruction's times are kept.
    pub timeline_iterations: u32,
    pub find_bottlenecks: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            iterations: 100,
            aliasing: Aliasing::Never,
            call_latency: 100,
            width: None,
            timeline_iterations: 0,
            find_bottlenecks: false,
        }
    }
}

/// Simulates `instrs`, which belong to one function, in their order and for many iterations.
pub fn simulate<'f>(model: &SchedModel, instrs: &[Instr<'f>], settings: &Settings) -> Simulation<'f> {
    let program = Program::new(model, instrs, settings);
    let mut recorder = Recorder::new(&program, settings);
    if model.is_out_of_order() && model.has_timings() {
        out_of_order::run(&program, &mut recorder);
    } else {
        in_order::run(&program, &mut recorder);
    }
    recorder.finish(&program)
}
