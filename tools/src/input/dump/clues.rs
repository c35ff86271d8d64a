//! What the dumps of one function show together, and no single one states.

use std::collections::{BTreeMap, BTreeSet};

use rllc_mir::syntax::dumps;
use rustc_hash::FxHashSet;

use super::Snapshot;
use super::frame::{Object, fixed_count, objects};
use super::text::{Instruction, instructions, pattern};

/// Passes that see allocated code, and always before the frame is lowered.
const BEFORE_LOWERING: [&str; 6] = [
    "virtregrewriter",
    "regallocfast",
    "stack-slot-coloring",
    "machinelicm",
    "postra-machine-sink",
    "shrink-wrap",
];
const LOWERING: [&str; 2] = ["prologepilog", "PrologEpilogInserterPass"];

/// How far a dump has come.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Stage {
    /// Whether the prologue is there. A function that needs none may not show it.
    pub(super) is_lowered: Option<bool>,
    /// Whether stack coloring may have given two allocas one slot, which changes the IR after its last print.
    pub(super) has_merged_allocas: bool,
}

impl Stage {
    /// This stage, where another version of the function is at `other`.
    pub(super) fn beside(self, other: Self) -> Self {
        Self {
            is_lowered: self.is_lowered.or(other.is_lowered.filter(|is_lowered| !is_lowered)),
            has_merged_allocas: self.has_merged_allocas || other.has_merged_allocas,
        }
    }
}

/// Stack objects go by their frame index, which is negative for a fixed one.
#[derive(Clone, Debug, Default)]
pub(super) struct Clues {
    /// The objects of the dumps in SSA form, none of which is a spill slot.
    pub(super) early: BTreeSet<i64>,
    /// The objects of the dumps before frame lowering. Only there does each use of an object show.
    pub(super) visible: BTreeSet<i64>,
    pub(super) has_unlowered_dump: bool,
    /// Those that something other than a plain access of the object names.
    pub(super) escaped: BTreeSet<i64>,
    pub(super) accessed: BTreeSet<i64>,
    pub(super) written: BTreeSet<i64>,
    /// The allocas of the objects.
    pub(super) names: BTreeMap<i64, String>,
    pub(super) has_calls: bool,
    pub(super) has_tail_call: bool,
    pub(super) adjusts_stack: bool,
    pub(super) has_frame_pointer: bool,
    /// The globals that are called.
    pub(super) callees: BTreeSet<String>,
    /// The values and blocks of the IR that the dumps name.
    ir_values: BTreeSet<String>,
    ir_blocks: BTreeSet<String>,
    has_stack_guard: bool,
    /// Whether the log seems to have a dump for every pass.
    has_every_pass: bool,
    latest: Stage,
    latest_hash: u64,
}

impl Clues {
    /// Takes in the function's next dump.
    pub(super) fn learn(&mut self, snapshot: &Snapshot) -> Stage {
        let Some(dump) = dumps(&snapshot.text).pop() else { return Stage::default() };
        let pass = snapshot.banner.as_ref().map_or("", |banner| &banner.pass);
        let is_before = snapshot.banner.as_ref().is_some_and(|banner| banner.is_before);
        self.has_every_pass |= matches!(pass, "regallocscoringpass" | "fixup-statepoint-caller-saved");
        let hash = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, &snapshot.text);
        let is_new = std::mem::replace(&mut self.latest_hash, hash) != hash;

        let objects = objects(dump.header);
        let is_abstract = |it: Instruction<'_>| pattern!(r"ADJCALLSTACK|%(fixed-)?stack\.").is_match(it.code);
        let shows_prologue = pattern!(r"frame-setup |CFI_INSTRUCTION |align=\d+, at location \[SP-");
        let is_lowered = if self.latest.is_lowered == Some(true) {
            Some(true)
        } else if LOWERING.contains(&pass) {
            Some(!is_before)
        } else if !dump.properties.contains("NoVRegs")
            || BEFORE_LOWERING.contains(&pass)
            || instructions(dump.body).any(is_abstract)
        {
            Some(false)
        } else if shows_prologue.is_match(&snapshot.text) {
            Some(true)
        } else {
            self.latest.is_lowered.filter(|_| self.has_every_pass)
        };
        let is_ssa = dump.properties.contains("IsSSA");
        if is_ssa {
            self.early.extend(objects.iter().map(|object| object.index));
        }
        let was_alloca = |object: &Object| self.early.is_empty() || self.early.contains(&object.index);
        let has_merged_allocas = objects.iter().any(|object| object.is_dead && was_alloca(object));
        if is_lowered == Some(false) {
            self.has_unlowered_dump = true;
            self.visible.extend(objects.iter().map(|object| object.index));
        }
        if is_new {
            let fixed_count = fixed_count(&objects);
            for instruction in instructions(dump.body) {
                self.learn_objects(&instruction, fixed_count, is_lowered == Some(false));
                self.learn_calls(&instruction);
            }
            self.learn_ir_names(dump.body);
            self.has_frame_pointer |= is_lowered == Some(true) && sets_frame_pointer(dump.body);
        }
        self.latest = Stage { is_lowered, has_merged_allocas };
        self.latest
    }

    fn learn_objects(&mut self, instruction: &Instruction<'_>, fixed_count: i64, shows_every_use: bool) {
        let mut mentions = |text: &str| {
            let mut indices = Vec::new();
            for found in pattern!(r"%(fixed-)?stack\.(\d{1,9})(?:\.([-\w.$]+))?").captures_iter(text) {
                let index = found[2].parse().unwrap_or(0) - found.get(1).map_or(0, |_| fixed_count);
                self.names.extend(found.get(3).map(|name| (index, name.as_str().to_owned())));
                indices.push(index);
            }
            indices
        };
        let (operands, mut accessed) = (mentions(instruction.code), mentions(instruction.accesses));
        if pattern!(r"[( ]store ").is_match(instruction.accesses) {
            self.written.extend(&accessed);
        }
        accessed.dedup();
        if shows_every_use && operands != accessed {
            self.escaped.extend(operands.iter().chain(&accessed));
        }
        self.accessed.extend(accessed);
    }

    fn learn_calls(&mut self, instruction: &Instruction<'_>) {
        self.adjusts_stack |= instruction.code.contains("ADJCALLSTACK");
        let is_tail_call =
            pattern!(r"TCRETURN|TAILJMP|PseudoTAIL|PS_tailcall|TAILB").is_match(instruction.code);
        if is_tail_call || instruction.code.contains("<regmask") {
            self.has_tail_call |= is_tail_call;
            self.has_calls |= !is_tail_call;
            // A memory operand shows a call through a variable.
            let callee =
                pattern!("@{NAME}").find(instruction.code).filter(|_| instruction.accesses.is_empty());
            self.callees.extend(callee.map(|name| name.as_str().to_owned()));
        }
    }

    fn learn_ir_names(&mut self, body: &str) {
        self.has_stack_guard |=
            pattern!("__stack_chk|STACK_GUARD|StackGuardSlot|__security_c").is_match(body);
        for found in pattern!(r"%ir(-block)?\.({NAME})").captures_iter(body) {
            let names = if found.get(1).is_some() { &mut self.ir_blocks } else { &mut self.ir_values };
            if !names.contains(&found[2]) {
                names.insert(found[2].to_owned());
            }
        }
    }

    /// Whether the dumps can have come from this text of the function. The stack protector, for one, renumbers
    /// values after clang has last printed them.
    pub(super) fn fit(&self, ir: &str) -> bool {
        let names = |pattern: &regex::Regex, text| -> FxHashSet<&str> {
            pattern.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
        };
        let (signature, body) = ir.split_once('\n').unwrap_or_default();
        let parameters = names(pattern!(r" %({NAME})[,)]"), signature);
        let (values, labels) =
            (names(pattern!(r"(?m)^  %({NAME}) = "), body), names(pattern!("(?m)^({NAME}):"), body));
        let entry = parameters.iter().filter(|name| name.parse::<u32>().is_ok()).count().to_string();
        self.ir_values.iter().all(|name| values.contains(name.as_str()) || parameters.contains(name.as_str()))
            && self.ir_blocks.iter().all(|name| labels.contains(name.as_str()) || *name == entry)
            && (!self.has_stack_guard || ir.contains("@llvm.stackprotector"))
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.early.extend(&other.early);
        self.visible.extend(&other.visible);
        self.escaped.extend(&other.escaped);
        self.accessed.extend(&other.accessed);
        self.written.extend(&other.written);
        self.names.extend(other.names.clone());
        self.callees.extend(other.callees.iter().cloned());
        self.ir_values.extend(other.ir_values.iter().cloned());
        self.ir_blocks.extend(other.ir_blocks.iter().cloned());
        self.has_unlowered_dump |= other.has_unlowered_dump;
        self.has_calls |= other.has_calls;
        self.has_frame_pointer |= other.has_frame_pointer;
        self.has_tail_call |= other.has_tail_call;
        self.adjusts_stack |= other.adjusts_stack;
        self.has_stack_guard |= other.has_stack_guard;
    }
}

/// Whether the prologue copies the stack pointer into the frame pointer, which is then reserved.
fn sets_frame_pointer(body: &str) -> bool {
    let copy = pattern!(
        r"\$[re]bp = frame-setup (MOV..rr|LEA)|\$fp = frame-setup ADDXri|\$x8 = frame-setup ADDI \$x2|\$[xr]31 = OR8? \$[xr]1,"
    );
    copy.is_match(body)
}
