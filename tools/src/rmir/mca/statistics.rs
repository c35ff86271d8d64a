//! The four views of `--all-stats`: dispatch, the schedulers, retirement and the register files.

use std::io::{Result, Write};

use rllc_passes::mca::{BufferUsage, DispatchStall, Histogram, RegisterFileUsage, Statistics};

use super::{Views, ratio, rounded};

/// Each stall with its key and its label.
pub(super) const STALLS: [(DispatchStall, &str, &str); 7] = [
    (DispatchStall::RegisterFile, "RAT", "Register unavailable:"),
    (DispatchStall::ReorderBuffer, "RCU", "Retire tokens unavailable:"),
    (DispatchStall::SchedulerQueue, "SCHEDQ", "Scheduler full:"),
    (DispatchStall::LoadQueue, "LQ", "Load queue full:"),
    (DispatchStall::StoreQueue, "SQ", "Store queue full:"),
    (DispatchStall::Group, "GROUP", "Static restrictions on the dispatch group:"),
    (DispatchStall::Custom, "USH", "Uncategorised Structural Hazard:"),
];

pub(super) fn write(out: &mut dyn Write, gathered: &Statistics, cycles: u64, views: Views) -> Result<()> {
    if views.dispatch_stats {
        write_dispatch(out, gathered, cycles)?;
    }
    if views.scheduler_stats {
        write_schedulers(out, gathered, cycles)?;
    }
    if let Some(buffer) = gathered.reorder_buffer.as_ref().filter(|_| views.retire_stats) {
        write_retirement(out, &gathered.retired, buffer, cycles)?;
    }
    if views.register_file_stats {
        write_register_files(out, &gathered.register_files)?;
    }
    Ok(())
}

fn percent(part: u64, whole: u64) -> String {
    rounded(ratio(part, whole) * 100.0, 1)
}

/// `gap` gives the spaces after a value.
fn write_histogram(
    out: &mut dyn Write,
    histogram: &Histogram,
    gap: fn(u64) -> usize,
    share: fn(u64, u64) -> String,
) -> Result<()> {
    let all_cycles = histogram.0.values().sum();
    for (&value, &cycles) in &histogram.0 {
        writeln!(out, " {value},{}{cycles}  ({}%)", " ".repeat(gap(value)), share(cycles, all_cycles))?;
    }
    Ok(())
}

/// LLC-QUIRK: in two of its histograms, llvm-mca rounds halves to even.
fn even_percent(part: u64, whole: u64) -> String {
    format!("{:.1}", ratio(part, whole) * 100.0)
}

fn write_dispatch(out: &mut dyn Write, gathered: &Statistics, cycles: u64) -> Result<()> {
    writeln!(out, "\n\nDynamic Dispatch Stall Cycles:")?;
    for (stall, key, label) in STALLS {
        write!(out, "{key:<7} - {label:<42} ")?;
        match gathered.stalls[stall as usize] {
            0 => writeln!(out, "0")?,
            stalled => writeln!(out, "{stalled}  ({}%)", percent(stalled, cycles))?,
        }
    }
    writeln!(out, "\n\nDispatch Logic - number of cycles where we saw N micro opcodes dispatched:")?;
    writeln!(out, "[# dispatched], [# cycles]")?;
    write_histogram(out, &gathered.dispatched, |_| 14, percent)
}

fn write_schedulers(out: &mut dyn Write, gathered: &Statistics, cycles: u64) -> Result<()> {
    writeln!(out, "\n\nSchedulers - number of cycles where we saw N micro opcodes issued:")?;
    writeln!(out, "[# issued], [# cycles]")?;
    write_histogram(out, &gathered.issued, |_| 10, even_percent)?;
    writeln!(out, "\nScheduler's queue usage:")?;
    if gathered.scheduler_buffers.iter().all(|buffer| buffer.in_use.max() == 0) {
        return writeln!(out, "No scheduler resources used.");
    }
    writeln!(out, "[1] Resource name.\n[2] Average number of used buffer entries.")?;
    writeln!(out, "[3] Maximum number of used buffer entries.\n[4] Total number of buffer entries.")?;
    writeln!(out, "\n [1]            [2]        [3]        [4]")?;
    for BufferUsage { name, size, in_use } in &gathered.scheduler_buffers {
        // LLC-QUIRK: llvm-mca rounds to a tenth, and then drops the tenths.
        let average = (ratio(in_use.total(), cycles) * 10.0 + 0.5) as u64 / 10;
        writeln!(out, "{:<38} {size}", format!("{:<27} {}", format!("{name:<16} {average}"), in_use.max()))?;
    }
    Ok(())
}

fn write_retirement(
    out: &mut dyn Write,
    retired: &Histogram,
    buffer: &BufferUsage,
    cycles: u64,
) -> Result<()> {
    writeln!(out, "\n\nRetire Control Unit - number of cycles where we saw N instructions retired:")?;
    writeln!(out, "[# retired], [# cycles]")?;
    write_histogram(out, retired, |count| if count < 10 { 11 } else { 10 }, even_percent)?;
    let with_share = |entries: u64| format!("{entries}  ( {}% )", percent(entries, buffer.size.into()));
    writeln!(out, "\nTotal ROB Entries:                {}", buffer.size)?;
    writeln!(out, "Max Used ROB Entries:             {}", with_share(buffer.in_use.max()))?;
    writeln!(out, "Average Used ROB Entries per cy:  {}", with_share(buffer.in_use.total() / cycles.max(1)))
}

fn write_register_files(out: &mut dyn Write, files: &[RegisterFileUsage]) -> Result<()> {
    let Some((all, files)) = files.split_first() else { return Ok(()) };
    writeln!(out, "\n\nRegister File statistics:")?;
    writeln!(out, "Total number of mappings created:    {}", all.mappings)?;
    writeln!(out, "Max number of mappings used:         {}", all.most_mappings)?;
    for (number, file) in (1..).zip(files) {
        let size = if file.size == 0 { "unbounded".to_owned() } else { file.size.to_string() };
        writeln!(out, "\n*  Register File #{number} -- {}:", file.name)?;
        writeln!(out, "   Number of physical registers:     {size}")?;
        writeln!(out, "   Total number of mappings created: {}", file.mappings)?;
        writeln!(out, "   Max number of mappings used:      {}", file.most_mappings)?;
        if file.optimizable_moves > 0 {
            let with_share = |moves: u64| format!("{moves}  ({}%)", percent(moves, file.optimizable_moves));
            writeln!(out, "   Number of optimizable moves:      {}", file.optimizable_moves)?;
            writeln!(out, "   Number of moves eliminated:       {}", with_share(file.eliminated_moves))?;
            writeln!(out, "   Number of zero moves:             {}", with_share(file.zero_moves))?;
            writeln!(out, "   Max moves eliminated per cycle:   {}", file.most_moves_in_a_cycle)?;
        }
    }
    Ok(())
}
