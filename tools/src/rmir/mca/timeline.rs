//! The timeline view: each instruction's state in the pipeline, with one character for each cycle.

use std::io::{Result, Write};

use rllc_passes::mca::Times;

use super::{Views, columns, ratio, rounded};

pub(super) fn write(out: &mut dyn Write, timeline: &[Times], views: Views, texts: &[String]) -> Result<()> {
    let max_cycles = views.timeline_cycles;
    let shown = &timeline[..timeline.iter().take_while(|times| times.retired < max_cycles).count()];
    // LLC-QUIRK: llvm-mca makes room for the steps of the instructions that it leaves out too.
    let steps = if views.is_assembly { timeline } else { shown }.iter();
    let steps = steps.flat_map(|it| [it.dispatched, it.ready, it.issued, it.executed, it.retired]);
    let last_cycle = steps.filter(|&cycle| cycle < max_cycles).max().unwrap_or(0);
    // The digits of every other ten go on a line of their own, so that they can be counted.
    let digits = |tens: u64| -> String {
        let digit =
            |cycle: u64| if cycle / 10 % 2 == tens { char::from(b'0' + (cycle % 10) as u8) } else { ' ' };
        (0..=last_cycle).map(digit).collect()
    };
    writeln!(out, "\n\nTimeline view:")?;
    if last_cycle >= 10 {
        writeln!(out, "          {}", digits(1))?;
    }
    writeln!(out, "Index     {}{}", digits(0), if shown.is_empty() { "" } else { "\n" })?;
    for times in shown {
        let (iteration, index) =
            (times.sequence / texts.len() as u64, (times.sequence % texts.len() as u64) as usize);
        let cycles: String = (0..=last_cycle).map(|cycle| symbol(times, cycle, last_cycle)).collect();
        writeln!(out, "{:<9} {cycles}   {}", format!("[{iteration},{index}]"), texts[index])?;
    }
    if shown.len() < timeline.len() && views.is_assembly {
        writeln!(out, "Truncated display due to cycle limit")?;
    } else if shown.len() < timeline.len() {
        writeln!(out, "The timeline stops at cycle {max_cycles}; --timeline-max-cycles=0 shows all of it.")?;
    }
    write_waits(out, timeline, views, texts)
}

fn symbol(times: &Times, cycle: u64, last_cycle: u64) -> char {
    if cycle < times.dispatched || cycle > times.retired {
        if cycle.is_multiple_of(5) || cycle == last_cycle { '.' } else { ' ' }
    } else if cycle == times.dispatched {
        'D'
    } else if cycle < times.issued {
        '='
    } else if cycle < times.executed {
        'e'
    } else if cycle == times.executed {
        'E'
    } else if cycle < times.retired {
        '-'
    } else {
        'R'
    }
}

fn write_waits(out: &mut dyn Write, timeline: &[Times], views: Views, texts: &[String]) -> Result<()> {
    writeln!(out, "\n\nAverage Wait times (based on the timeline view):")?;
    let [queued, ready, finished] = if views.is_assembly {
        [
            "Average time spent waiting in a scheduler's queue",
            "Average time spent waiting in a scheduler's queue while ready",
            "Average time elapsed from WB until retire stage",
        ]
    } else {
        [
            "Cycles from dispatch to issue",
            "Cycles from the arrival of its operands to issue",
            "Cycles spent waiting to retire",
        ]
    };
    writeln!(out, "[0]: Executions\n[1]: {queued}\n[2]: {ready}\n[3]: {finished}\n")?;
    writeln!(out, "      [0]    [1]    [2]    [3]")?;
    let executions = timeline.len() / texts.len();
    let row = |label: String, runs: &mut dyn Iterator<Item = &Times>| {
        let (mut count, mut sums) = (0, [0; 3]);
        for times in runs {
            count += 1;
            sums[0] += times.issued - times.dispatched;
            sums[1] += times.issued - times.ready;
            sums[2] += (times.retired - times.executed).saturating_sub(1);
        }
        let averages = sums.map(|sum| rounded(ratio(sum, count), 1));
        columns([label, executions.to_string()].into_iter().chain(averages).zip([7, 6, 7, 7, 10]))
    };
    for (index, text) in texts.iter().enumerate() {
        let mut runs = timeline.iter().skip(index).step_by(texts.len());
        writeln!(out, "{}{text}", row(format!("{index}."), &mut runs))?;
    }
    if texts.len() > 1 {
        writeln!(out, "{}<total>", row(String::new(), &mut timeline.iter()))?;
    }
    Ok(())
}
