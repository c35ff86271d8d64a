//! What `rmir run` prints.

use std::fmt::Write;

use rllc_mir::{Instr, Span};
use rllc_passes::run::{Outcome, Step, Stop};
use rllc_passes::semantic_check::Replayed;
use serde_json::json;

use crate::output::lines::Lines;
use crate::output::render::printable;

/// A trace is indented for no more callers than this.
const MAX_INDENT: usize = 20;

/// An instruction as the file has it, without its memory operands and its place in the source.
fn written<'s>(instr: Instr<'_>, lines: &Lines<'s>) -> &'s str {
    let text = lines.source.slice(instr.span());
    [" :: ", ", debug-location ", " debug-location ", "\n"]
        .iter()
        .fold(text, |text, end| text.split(end).next().unwrap_or(text))
}

pub(super) fn step(step: &Step<'_>, lines: &Lines<'_>) -> String {
    let indent = 2 * step.depth.min(MAX_INDENT);
    let mut out = format!(
        "{:>6}  {:indent$}{}",
        lines.of(step.instr.span()),
        "",
        written(step.instr, lines).trim_end()
    );
    for (position, (def, value)) in step.results.iter().enumerate() {
        out += if position == 0 { "  ; " } else { ", " };
        // The text has the virtual registers' numbers, and the function has others.
        if let Some(reg) = def.reg.phys() {
            let _ = write!(out, "${} = ", step.instr.facts().reg_name(reg));
        }
        let _ = write!(out, "{value}");
    }
    out + "\n"
}

fn hex(bytes: &[Option<u8>]) -> String {
    bytes.iter().map(|byte| byte.map_or("??".to_owned(), |byte| format!("{byte:02x}"))).collect()
}

/// A block's name as the file has it.
fn block_name<'s>(span: Span, lines: &Lines<'s>) -> &'s str {
    let text = &lines.source.text()[span.start as usize..];
    text.split([' ', ':', '(', '\n']).next().unwrap_or_default()
}

pub(super) fn text(outcome: &Outcome<'_>, has_profile: bool, lines: &Lines<'_>) -> String {
    let mut out = String::new();
    if has_profile {
        let _ = writeln!(out, "{:>12}  {:>6}  block", "count", "line");
        for counted in &outcome.blocks {
            let (span, function) = (counted.block.span(), counted.block.function().name());
            let _ = writeln!(
                out,
                "{:>12}  {:>6}  {function}: {}",
                counted.count,
                lines.of(span),
                block_name(span, lines)
            );
        }
        let _ = writeln!(out, "steps: {}", outcome.steps);
    }
    for (number, bytes) in outcome.buffers.iter().enumerate() {
        let _ = writeln!(out, "buffer {}: {}", number + 1, hex(bytes));
    }
    let _ = match (outcome.result, outcome.float_result) {
        (Some(bits), Some(number)) => writeln!(out, "result: {number:?} ({bits:#x})"),
        (Some(bits), None) => writeln!(out, "result: {bits} ({bits:#x})"),
        _ if outcome.stop.is_none() => writeln!(out, "returned"),
        _ => Ok(()),
    };
    out
}

fn place(instr: &Instr<'_>, lines: &Lines<'_>) -> serde_json::Value {
    json!({"function": instr.function().name(), "line": lines.of(instr.span()), "opcode": instr.name()})
}

fn stop_keys(stop: Option<&Stop<'_>>, lines: &Lines<'_>) -> serde_json::Map<String, serde_json::Value> {
    let mut keys = serde_json::Map::new();
    if let Some(stop) = stop {
        keys.insert("message".into(), json!(stop.message));
        keys.insert("stack".into(), stop.stack.iter().map(|instr| place(instr, lines)).collect());
        keys.insert("origin".into(), json!(stop.origin.as_ref().map(|instr| place(instr, lines))));
    }
    keys
}

pub(super) fn observations(replayed: &Replayed<'_>, lines: &Lines<'_>) -> String {
    let mut out = String::new();
    for seen in &replayed.observations {
        let _ = writeln!(out, "line {} {}", lines.of(seen.instr.span()), printable(&seen.action));
        for (place, value) in &seen.values {
            let _ = writeln!(out, "  {} is {value}", printable(place));
        }
    }
    out
}

pub(super) fn observations_as_json(replayed: &Replayed<'_>, lines: &Lines<'_>) -> String {
    let observations = replayed.observations.iter().map(|seen| {
        let values: Vec<_> =
            seen.values.iter().map(|(place, value)| json!({"place": place, "value": value})).collect();
        json!({"at": place(&seen.instr, lines), "action": seen.action, "values": values})
    });
    let mut object = stop_keys(replayed.stop.as_ref(), lines);
    object.insert("status".into(), json!(replayed.stop.as_ref().map_or("returned", |stop| stop.kind.into())));
    object.insert("steps".into(), json!(replayed.steps));
    object.insert("observations".into(), observations.collect());
    format!("{}\n", serde_json::Value::Object(object))
}

pub(super) fn json(outcome: &Outcome<'_>, has_profile: bool, lines: &Lines<'_>) -> String {
    #[derive(serde::Serialize)]
    struct Object {
        status: &'static str,
        // Not through `json!`, whose numbers end at 64 bits.
        result: Option<u128>,
        steps: u64,
        buffers: Vec<String>,
        #[serde(flatten)]
        more: serde_json::Map<String, serde_json::Value>,
    }
    let mut more = stop_keys(outcome.stop.as_ref(), lines);
    if has_profile {
        let blocks = outcome.blocks.iter().map(|counted| {
            let (span, function) = (counted.block.span(), counted.block.function().name());
            json!({"function": function, "block": block_name(span, lines), "line": lines.of(span), "count": counted.count})
        });
        more.insert("profile".into(), blocks.collect());
    }
    let object = Object {
        status: outcome.stop.as_ref().map_or("returned", |stop| stop.kind.into()),
        result: outcome.result,
        steps: outcome.steps,
        buffers: outcome.buffers.iter().map(|bytes| hex(bytes)).collect(),
        more,
    };
    serde_json::to_string(&object).expect("every key is a string") + "\n"
}
