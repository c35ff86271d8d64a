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
mod recorder;
mod register_file;
mod registers;
mod report;
mod resource_manager;
mod statistics;
mod steady_state;
#[cfg(test)]
mod tests;

pub use bottleneck::{Bottlenecks, Cause, Link};
pub use program::timing_of;
pub use report::{InstrInfo, Simulation, Times, Unit};
pub use statistics::{BufferUsage, DispatchStall, Histogram, RegisterFileUsage, Statistics};

use program::Program;
use recorder::Recorder;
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

/// Sizes that take the place of the model's on an out-of-order processor. Each is 0 to leave it alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sizes {
    pub load_queue: u32,
    pub store_queue: u32,
    /// The physical registers of all register files together.
    pub register_file: u32,
    /// The entries of a queue between the decoders and dispatch. No model has one.
    pub micro_op_queue: u32,
    /// The instructions that enter that queue in a cycle.
    pub decoder_throughput: u32,
}

/// What to simulate, and what to record.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub iterations: u32,
    pub aliasing: Aliasing,
    /// The cycles charged for a call, and for a latency that the model does not know.
    pub call_latency: u32,
    /// A tail call is charged as a call too, as llvm-mca charges it, and not as a jump.
    pub charges_tail_calls: bool,
    /// Replaces the model's dispatch or issue width.
    pub width: Option<std::num::NonZeroU32>,
    pub sizes: Sizes,
    /// For how many iterations each instruction's times are kept.
    pub timeline_iterations: u32,
    pub find_bottlenecks: bool,
    pub gather_statistics: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            iterations: 100,
            aliasing: Aliasing::Never,
            call_latency: 100,
            charges_tail_calls: false,
            width: None,
            sizes: Sizes::default(),
            timeline_iterations: 0,
            find_bottlenecks: false,
            gather_statistics: false,
        }
    }
}

/// Simulates `instrs`, which belong to one function, in their order and for many iterations.
pub fn simulate<'f>(model: &SchedModel, instrs: &[Instr<'f>], settings: &Settings) -> Simulation<'f> {
    let program = Program::new(model, instrs, settings);
    let mut recorder = Recorder::new(&program, settings);
    if program.is_out_of_order() {
        out_of_order::run(&program, &mut recorder);
    } else {
        in_order::run(&program, &mut recorder);
    }
    recorder.finish(&program)
}

/// The instruction tables: what the model says of each instruction, without running any. The result has no
/// cycles, and as many iterations as it takes to spread every use of a resource evenly over its units.
pub fn tabulate<'f>(model: &SchedModel, instrs: &[Instr<'f>], settings: &Settings) -> Simulation<'f> {
    let iterations = model.latency_factor().pow(2);
    let program = Program::new(model, instrs, settings);
    let mut recorder = Recorder::new(&program, &Settings { iterations, ..Settings::default() });
    let kinds = &program.resource_table.kinds;
    for (index, op) in program.ops.iter().enumerate() {
        for claim in &program.demands[op.demand].claims {
            let members = program.resource_table.plain_members(claim.kind);
            for member in resource_manager::bits(members).map(|member| &kinds[member]) {
                let turns = iterations / members.count_ones() / member.units;
                for unit in member.unit_range() {
                    recorder.add_unit_cycles(index, unit, u64::from(claim.cycles) * u64::from(turns));
                }
            }
        }
    }
    recorder.finish(&program)
}
