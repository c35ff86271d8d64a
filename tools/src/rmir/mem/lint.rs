//! Memory operands that say something else than their instruction.

use rllc_mir::{Diagnostic, Footprint, Instr, MachineFunction, MemAccess, MemPointer, NoAnswer};

pub(crate) fn lint(function: &MachineFunction) -> Vec<Diagnostic> {
    let findings =
        |instr| contradictions(instr).into_iter().map(move |text| Diagnostic::warning(instr.span(), text));
    function.instrs().flat_map(findings).collect()
}

fn contradictions(instr: Instr<'_>) -> Vec<String> {
    let (name, stated) = (instr.name(), instr.mem_operands());
    let mut found = Vec::new();
    let answer = instr.mem_access();
    let (loads, stores) = answer.as_ref().map_or((false, false), |access| (access.loads, access.stores));
    let may_do_anything = instr.is_call() || instr.has_side_effects() && !instr.may_load_or_store();
    if !may_do_anything && !loads && !instr.may_load() && stated.iter().any(|stated| stated.is_load()) {
        found.push(format!("a memory operand states a load, but {name} loads nothing"));
    }
    if !may_do_anything && !stores && !instr.may_store() && stated.iter().any(|stated| stated.is_store()) {
        found.push(format!("a memory operand states a store, but {name} stores nothing"));
    }
    match answer {
        Ok(access) if !access.touches_more => {
            if let Some(fault) = wrong_width(instr, &access) {
                found.push(fault);
            }
            if let Some(fault) = wrong_slot(instr, &access) {
                found.push(fault);
            }
        }
        Err(reason @ (NoAnswer::MalformedOperand { .. } | NoAnswer::OffsetOverflow)) => {
            found.push(format!("{name} has no address: {reason}"));
        }
        _ => {}
    }
    found
}

fn wrong_width(instr: Instr<'_>, access: &MemAccess) -> Option<String> {
    let [stated] = instr.mem_operands() else { return None };
    let (stated, width) = (stated.size()?, access.width?);
    let is_wrong = match access.footprint {
        Footprint::Whole | Footprint::Halves { .. } => stated != width,
        Footprint::Part | Footprint::AlignedDown => {
            stated.scalable == width.scalable && stated.bytes > width.bytes
        }
        _ => false,
    };
    is_wrong.then(|| format!("the memory operand states {stated}, but {} touches {width}", instr.name()))
}

fn wrong_slot(instr: Instr<'_>, access: &MemAccess) -> Option<String> {
    let base = access.bases.iter().find_map(|&position| instr.operand(position)?.frame_index())?;
    let is_other = |pointer| matches!(pointer, MemPointer::FrameIndex(slot) if slot != base);
    (instr.mem_operands().iter().any(|stated| is_other(stated.pointer))).then(|| {
        format!("the memory operand names another stack object than the address of {}", instr.name())
    })
}
