//! `--cycles`: what each changed block costs on a CPU's model, before and after.

use std::collections::BTreeSet;
use std::sync::Arc;

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MachineFunction, Source};
use rllc_passes::mca::{Settings, simulate};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::read::Assembler;
use super::report::Section;
use super::targets::quietly;
use crate::input::Input;
use crate::input::as_written::block_number;
use crate::input::run_lines::has_run_line;
use crate::input::target_args::TargetArgs;
use crate::rmir::mca;
use crate::support::failure::Failure;

/// One version of a block.
#[derive(Serialize)]
struct Estimate {
    block: String,
    /// The cycles of one run on an idle processor.
    once: u64,
    /// The cycles of each run when it repeats.
    per_iteration: f64,
    /// The opcodes that the model has no data for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    guessed: BTreeSet<&'static str>,
}

/// A block that changed, or that one side lacks.
#[derive(Serialize)]
pub(crate) struct BlockCycles {
    cpu: String,
    old: Option<Estimate>,
    new: Option<Estimate>,
}

impl std::fmt::Display for BlockCycles {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sides = [&self.old, &self.new];
        let both = |text: fn(&Estimate) -> String| {
            sides.map(|side| side.as_ref().map_or("none".into(), text)).join(" → ")
        };
        let block = self.new.as_ref().or(self.old.as_ref()).map_or("", |estimate| &estimate.block);
        let (once, repeated) =
            (both(|it| it.once.to_string()), both(|it| format!("{:.2}", it.per_iteration)));
        write!(out, "{block} on {}: {once} cycles once, {repeated} an iteration", self.cpu)?;
        let guessed: BTreeSet<&str> =
            sides.into_iter().flatten().flat_map(|it| it.guessed.iter().copied()).collect();
        if guessed.is_empty() {
            return Ok(());
        }
        write!(out, "; no scheduling data for {}", Vec::from_iter(guessed).join(", "))
    }
}

impl BlockCycles {
    /// How many more cycles one run takes.
    pub(super) fn growth(&self) -> i64 {
        let [old, new] =
            [&self.old, &self.new].map(|side| side.as_ref().map_or(0, |it| it.once.cast_signed()));
        new - old
    }
}

fn estimate(block: String, instrs: &[Instr<'_>], model: &SchedModel) -> Estimate {
    let repeated = simulate(model, instrs, &Settings::default());
    Estimate {
        block,
        once: simulate(model, instrs, &Settings { iterations: 1, ..Settings::default() }).cycles,
        per_iteration: repeated.cycles as f64 / f64::from(repeated.iterations),
        guessed: repeated
            .instrs
            .iter()
            .filter(|info| info.lacks_data)
            .map(|info| info.instr.name())
            .collect(),
    }
}

/// Fills in the `cycles` of the sections that have changed blocks. Both files are read for one
/// target, since only one of them may have a RUN line that names it.
pub(super) fn add(sections: &mut [Section], sources: [Source; 2], flags: &TargetArgs) -> Result<(), Failure> {
    if sections.iter().all(|section| section.changed_blocks.is_empty()) {
        return Ok(());
    }
    let (target, [old, new]) = (mca::target_for(flags, flags.mcpu.as_deref()), sources);
    let clues_to_target = |source: &Source| (has_run_line(source.text()), !source.text().is_empty());
    let old_tells_more = clues_to_target(&old) > clues_to_target(&new);
    let (first, second) = if old_tells_more { (old, new) } else { (new, old) };
    let first = quietly(|streams| Input::new(first, &target, streams))?;
    let target = target.as_resolved(&first.file, &first.subtargets);
    let second = quietly(|streams| Input::new(second, &target, streams))?;
    let inputs = if old_tells_more { [first, second] } else { [second, first] };
    let functions = [inputs[0].functions()?, inputs[1].functions()?];
    let by_name: [FxHashMap<&str, &MachineFunction>; 2] =
        functions.each_ref().map(|all| all.iter().map(|function| (function.name(), function)).collect());

    for section in sections.iter_mut().filter(|section| !section.changed_blocks.is_empty()) {
        // A file's only function is compared with the other's, whatever their names.
        let only =
            |side: usize| functions[side].first().filter(|_| functions.iter().all(|all| all.len() == 1));
        let pair = [0, 1].map(|side| by_name[side].get(section.name.as_str()).copied().or(only(side)));
        let Some((side, function)) = [1, 0].into_iter().find_map(|side| Some((side, pair[side]?))) else {
            continue;
        };
        let cpu = flags.mcpu.as_deref().unwrap_or(mca::own_cpu(function));
        let model = mca::model_of(function, cpu)
            .map_err(|error| Failure::located(inputs[side].source(), &[error]))?;
        let blocks =
            pair.map(|function| Vec::from_iter(function.into_iter().flat_map(MachineFunction::blocks)));
        let cycles = section.changed_blocks.iter().map(|positions| {
            let [old, new] = [0, 1].map(|side| {
                let block = *blocks[side].get(positions[side]?)?;
                Some(estimate(format!("bb.{}", block_number(block)), &Vec::from_iter(block.instrs()), &model))
            });
            BlockCycles { cpu: cpu.to_owned(), old, new }
        });
        section.cycles = cycles.collect();
    }
    Ok(())
}

/// The estimates of the `changed` ones among the blocks of two functions of assembly, or why there are none.
pub(super) fn of_assembly(
    blocks: &[Vec<(&str, String)>; 2],
    changed: &[[Option<usize>; 2]],
    assembler: &Assembler,
    cpu: Option<&str>,
) -> Result<Vec<BlockCycles>, String> {
    let (machine, syntax) = assembler.known.as_ref().ok_or("the target is not known; try -mtriple")?;
    let cpu = cpu.ok_or("assembly does not tell its CPU; name one with -mcpu")?;
    let model = mca::model_of_cpu(machine.subtarget.facts(), cpu)
        .map_err(|cause| cause + "; name another with -mcpu")?;
    let of_block = |(label, code): &(&str, String)| {
        let source = Arc::new(Source::new("", code.clone()));
        let program = rllc_assembly::read(syntax, &machine.subtarget, &source, assembler.variant);
        match program.unread.is_empty() {
            true => Ok(estimate((*label).to_owned(), &program.instrs(), &model)),
            false => Err("some blocks have a line that is not a whole instruction".to_owned()),
        }
    };
    let of_pair = |positions: &[Option<usize>; 2]| {
        let [old, new] =
            [0, 1].map(|side| blocks[side].get(positions[side]?).map(of_block)).map(Option::transpose);
        Ok(BlockCycles { cpu: cpu.to_owned(), old: old?, new: new? })
    };
    changed.iter().map(of_pair).collect()
}
