//! The document of one function.

use std::collections::BTreeSet;

use rllc_mir::syntax::{Dump, dumps};
use rustc_hash::FxHashSet;

use super::body::BodyWriter;
use super::frame::Frame;
use super::module::{Module, Stub};

use super::text::{Lines, pattern, scalar};
use super::{DumpTarget, Loss, Reading, Subject, constants, for_llc};

/// Each property of a dump's title, its key, and whether a reader works it out when the key is absent.
const PROPERTIES: [(&str, &str, bool); 10] = [
    ("Legalized", "legalized", false),
    ("RegBankSelected", "regBankSelected", false),
    ("Selected", "selected", false),
    ("FailedISel", "failedISel", false),
    ("TracksLiveness", "tracksRegLiveness", false),
    ("NoPHIs", "noPhis", true),
    ("IsSSA", "isSSA", true),
    ("NoVRegs", "noVRegs", true),
    ("FailsVerification", "failsVerification", false),
    ("TracksDebugUserValues", "tracksDebugUserValues", false),
];

/// llc crashes on funclets in a function that has no personality.
const FUNCLET_PERSONALITY: &str = "@__CxxFrameHandler3";

/// Adds the function to `out`, and its IR to `module`.
pub(super) fn write_function(
    subject: &Subject<'_>,
    target: &DumpTarget,
    reading: Reading,
    module: &mut Module<'_>,
    out: &mut Lines,
) -> BTreeSet<Loss> {
    let mut losses = BTreeSet::from([Loss::Frame, Loss::FunctionInfo]);
    if target.is_guessed {
        losses.insert(Loss::Triple);
    }
    let Some(dump) = dumps(&subject.snapshot.text).into_iter().next() else { return losses };
    let first_line = subject.snapshot.first_line;
    let frame = Frame::new(subject, dump, target, reading);
    let ir = module.function(subject, &mut losses);
    if reading == Reading::ForLlc && target.facts.name() == "ppc" && for_llc::uses_toc_pointer(dump.body) {
        losses.insert(Loss::TocPointer);
    }
    let object_name = |index: i64| match index {
        0.. => format!("%stack.{index}"),
        _ => format!("%fixed-stack.{}", index + frame.fixed_count()),
    };
    let mut writer = BodyWriter {
        subject,
        target,
        reading,
        ir: &ir,
        module,
        losses: &mut losses,
        dead_objects: frame.dead_objects().map(object_name).collect(),
        taken_blocks: BTreeSet::new(),
        labels: 0,
    };
    let body = writer.write(dump.body, first_line + 1 + dump.header.lines().count());

    out.add(first_line, "---");
    out.add(first_line, &format!("name: {}", scalar(dump.name)));
    for (property, key, is_computed) in PROPERTIES {
        let holds = dump.properties.split(", ").any(|stated| stated == property);
        // A title without properties was typed by hand, and denies nothing.
        if holds || is_computed && !dump.properties.is_empty() {
            out.add(first_line, &format!("{key}: {holds}"));
        }
    }
    if dump.name.starts_with("OUTLINED_FUNCTION_") {
        out.add(first_line, "isOutlined: true");
    }
    write_live_ins(&dump, body.text(), first_line, out);
    frame.write(ir.has_body() && !subject.stage.has_merged_allocas, out);
    write_constants(&dump, &mut writer, out);
    write_jump_tables(&dump, &mut writer, out);
    let mut stub = Stub { blocks: writer.taken_blocks, ..Stub::default() };
    if target.facts.name() == "amdgpu" {
        let is_entry = match ir.calling_convention() {
            Some(convention) => !convention.is_empty() && !pattern!("gfx|chain").is_match(convention),
            None => dump.body.contains("S_ENDPGM"),
        };
        stub.calling_convention = if is_entry { "amdgpu_kernel " } else { "" };
        out.add(first_line, &amdgpu_info(dump.body, is_entry));
    }
    if subject.clues.has_frame_pointer {
        stub.attributes += r#" "frame-pointer"="all""#;
    }
    if dump.body.contains("ehfunclet-entry") && losses.contains(&Loss::Signature) {
        module.want(FUNCLET_PERSONALITY, true);
        stub.attributes += &format!(" personality ptr {FUNCLET_PERSONALITY}");
    }
    out.add(first_line, "body: |");
    out.append(body);
    out.add(first_line + subject.snapshot.text.lines().count(), "...");
    module.define(ir, &stub);
    losses
}

/// The lines of a dump's header, each with its line of the log.
fn numbered<'d>(dump: &Dump<'d>, first_line: usize) -> impl Iterator<Item = (&'d str, usize)> {
    dump.header.lines().map(str::trim_ascii).zip(first_line + 1..)
}

fn write_live_ins(dump: &Dump<'_>, body: &str, first_line: usize, out: &mut Lines) {
    let mut lines = numbered(dump, first_line);
    let Some((list, line)) =
        lines.find_map(|(text, line)| Some((text.strip_prefix("Function Live Ins: ")?, line)))
    else {
        return;
    };
    // Only the body gives the class of a virtual register.
    let used: FxHashSet<&str> = pattern!(r"%\w+").find_iter(body).map(|found| found.as_str()).collect();
    out.add(line, "liveins:");
    for item in list.split(", ") {
        let (reg, copy) = item.split_once(" in ").unwrap_or((item, ""));
        let copy =
            if used.contains(copy) { format!(", virtual-reg: {}", scalar(copy)) } else { String::new() };
        out.add(line, &format!("  - {{ reg: {}{copy} }}", scalar(reg)));
    }
}

fn write_constants(dump: &Dump<'_>, writer: &mut BodyWriter<'_, '_>, out: &mut Lines) {
    let entry = pattern!(r"^cp#(\d+): (.*), align=(\d{1,9})$");
    let lines = numbered(dump, writer.subject.snapshot.first_line);
    let entries = Vec::from_iter(lines.filter_map(|(text, line)| Some((entry.captures(text)?, line))));
    let Some(&(_, first_line)) = entries.first() else { return };
    writer.losses.insert(Loss::ConstantTypes);
    out.add(first_line, "constants:");
    let loaded = constants::loaded_bytes(dump.body);
    for (found, line) in entries {
        let (id, alignment) = (&found[1], found[3].parse().unwrap_or(1));
        let value = constants::typed(&writer.operands(&found[2], true), alignment, loaded.get(id).copied());
        out.add(line, &format!("  - {{ id: {id}, value: {}, alignment: {alignment} }}", scalar(&value)));
    }
}

fn write_jump_tables(dump: &Dump<'_>, writer: &mut BodyWriter<'_, '_>, out: &mut Lines) {
    let lines = numbered(dump, writer.subject.snapshot.first_line);
    let tables =
        lines.filter_map(|(text, line)| Some((text.strip_prefix("%jump-table.")?.split_once(':')?, line)));
    for (position, ((id, blocks), line)) in tables.enumerate() {
        if position == 0 {
            writer.losses.insert(Loss::JumpTableKind);
            out.add(line, "jumpTable:");
            out.add(line, &format!("  kind: {}", constants::jump_table_kind(dump.body, writer.target)));
            out.add(line, "  entries:");
        }
        let blocks = Vec::from_iter(blocks.split_ascii_whitespace().map(scalar));
        out.add(line, &format!("    - {{ id: {id}, blocks: [ {} ] }}", blocks.join(", ")));
    }
}

/// The registers that AMDGPU reserves for the stack. A kernel's buffer resource shows in its accesses.
fn amdgpu_info(body: &str, is_entry: bool) -> String {
    let in_access = pattern!(r"BUFFER_.*?(\$sgpr\d+(?:_sgpr\d+){3}),.*addrspace 5").captures(body);
    let (resource, frame) = match in_access {
        _ if !is_entry => ("$sgpr0_sgpr1_sgpr2_sgpr3", "$sgpr33"),
        Some(found) => (found.get(1).map_or("", |reg| reg.as_str()), "$fp_reg"),
        None => ("$private_rsrc_reg", "$fp_reg"),
    };
    format!(
        "machineFunctionInfo: {{ isEntryFunction: {is_entry}, scratchRSrcReg: '{resource}', \
         frameOffsetReg: '{frame}', stackPtrOffsetReg: '$sgpr32' }}"
    )
}
