//! The timeline view: each instruction's state in the pipeline, with one character for each cycle.

use std::io::{Result, Write};

use rllc_passes::mca::Times;

use super::{ratio, rounded};

pub(super) fn write(
    out: &mut dyn Write,
    timeline: &[Times],
    max_cycles: u64,
    texts: &[String],
) -> Result<()> {
    let shown = &timeline[..timeline.iter().take_while(|times| times.retired < max_cycles).count()];
    let last_cycle = shown.iter().map(|times| times.retired).max().unwrap_or(0);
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
    writeln!(out, "Index     {}\n", digits(0))?;
    for times in shown {
        let (iteration, index) =
            (times.sequence / texts.len() as u64, (times.sequence % texts.len() as u64) as usize);
        let cycles: String = (0..=last_cycle).map(|cycle| symbol(times, cycle, last_cycle)).collect();
        writeln!(out, "{:<9} {cycles}   {}", format!("[{iteration},{index}]"), texts[index])?;
    }
    if shown.len() < timeline.len() {
        writeln!(out, "The timeline stops at cycle {max_cycles}; --timeline-max-cycles=0 shows all of it.")?;
    }
    write_waits(out, timeline, texts)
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

fn write_waits(out: &mut dyn Write, timeline: &[Times], texts: &[String]) -> Result<()> {
    writeln!(out, "\n\nAverage Wait times (based on the timeline view):")?;
    writeln!(out, "[0]: Executions\n[1]: Cycles from dispatch to issue")?;
    writeln!(
        out,
        "[2]: Cycles from the arrival of its operands to issue\n[3]: Cycles spent waiting to retire\n"
    )?;
    writeln!(out, "      [0]    [1]    [2]    [3]")?;
    let executions = timeline.len() / texts.len();
    let averages = |runs: &mut dyn Iterator<Item = &Times>| -> String {
        let (mut count, mut sums) = (0, [0; 3]);
        for times in runs {
            count += 1;
            sums[0] += times.issued - times.dispatched;
            sums[1] += times.issued - times.ready;
            sums[2] += (times.retired - times.executed).saturating_sub(1);
        }
        sums.map(|sum| format!("{:<6} ", rounded(ratio(sum, count), 1))).concat()
    };
    for (index, text) in texts.iter().enumerate() {
        let waits = averages(&mut timeline.iter().skip(index).step_by(texts.len()));
        writeln!(out, "{:<6} {executions:<5} {waits}   {text}", format!("{index}."))?;
    }
    if texts.len() > 1 {
        writeln!(out, "       {executions:<5} {}   <total>", averages(&mut timeline.iter()))?;
    }
    Ok(())
}
