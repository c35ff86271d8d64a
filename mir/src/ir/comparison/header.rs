//! Comparing what two functions say outside their bodies.

use std::collections::BTreeSet;

use super::Comparison;
use crate::text::yaml::Writer;
use crate::{
    Constant, Frame, FrameIndex, FrameInfo, Header, JumpTables, MachineFunction, MemPointer, PhysReg,
    Properties, StackId, StackObject, StackObjectKind,
};

/// These say which passes have run, and what form the code has. The verifier holds the code to them.
const FORM: Properties = Properties::LEGALIZED
    .union(Properties::REG_BANK_SELECTED)
    .union(Properties::SELECTED)
    .union(Properties::TRACKS_REG_LIVENESS)
    .union(Properties::NO_PHIS)
    .union(Properties::IS_SSA)
    .union(Properties::NO_VREGS)
    .union(Properties::HAS_FAKE_USES)
    .union(Properties::TIED_OPERANDS_REWRITTEN)
    .union(Properties::FAILS_VERIFICATION)
    .union(Properties::DEBUG_INSTR_REF)
    .union(Properties::TRACKS_DEBUG_USER_VALUES);

/// All that a stack object means to the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKey<'f> {
    name: Option<&'f str>,
    kind: std::mem::Discriminant<StackObjectKind>,
    stack_id: std::mem::Discriminant<StackId>,
    offsets: (i64, Option<i64>),
    size_and_alignment: (u64, u64),
    immutable_and_aliased: (bool, bool),
    callee_saved: Option<(PhysReg, bool)>,
}

impl MachineFunction {
    /// What two objects must share to be one. llc numbers the fixed objects anew each time that it prints them.
    #[doc(hidden)]
    pub fn object_key(&self, object: &StackObject) -> ObjectKey<'_> {
        let StackObject {
            // Operands are compared by the index.
            written_id: _,
            // Debug info.
            variables: _,
            name,
            kind,
            offset,
            size,
            alignment,
            stack_id,
            immutable,
            aliased,
            callee_saved,
            local_offset,
        } = *object;
        ObjectKey {
            name: name.map(|name| self.text(name)),
            kind: std::mem::discriminant(&kind),
            stack_id: std::mem::discriminant(&stack_id),
            offsets: (offset, local_offset),
            size_and_alignment: (size, alignment),
            immutable_and_aliased: (immutable, aliased),
            callee_saved,
        }
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

impl Comparison<'_> {
    /// Says what differs outside the bodies and the IR. The blocks of jump tables and the calls of `calledGlobals`
    /// are left to the caller, which knows what corresponds to what. So are the stack objects for which
    /// `is_private` holds in a function: the caller follows their contents, and they may come and go.
    pub fn compare_headers(
        &self,
        is_private: impl Fn(&MachineFunction, FrameIndex) -> bool,
    ) -> Result<(), String> {
        let MachineFunction {
            // The caller has paired the functions.
            name: _,
            span: _,
            own_source: _,
            // These follow from the rest.
            facts: _,
            reserved: _,
            dominators: _,
            stamps: _,
            as_written: _,
            // The body, and the tables that it refers to.
            names: _,
            custom_masks: _,
            blocks: _,
            first_block: _,
            last_block: _,
            instrs: _,
            operands: _,
            links: _,
            mem_operands: _,
            annotations: _,
            vregs: _,
            // `compare_ir` takes both.
            module: _,
            ir: _,
            subtarget,
            header,
            frame,
            // `target_info` prints it.
            info: _,
            // Its spellings mean nothing, and the rest is compared below.
            carried: _,
        } = self.before;
        let is_known =
            |function: &MachineFunction| function.first_opaque().is_none() && function.obscurity().is_none();
        require(
            is_known(self.before) && is_known(self.after),
            "an opaque instruction or register may do anything",
        )?;
        require(
            carried_keys(self.before) == carried_keys(self.after),
            "a key that rllc does not know differs",
        )?;
        require(subtarget.is_same_as(self.after.subtarget()), "the functions are for different subtargets")?;
        self.compare_keys(header, &self.after.header)?;
        self.compare_frames(frame, &self.after.frame, is_private)?;
        require(target_info(self.before) == target_info(self.after), "their machineFunctionInfo differs")
    }

    /// Says what differs in the embedded IR, of what the two functions rest on.
    pub fn compare_ir(&self) -> Result<(), String> {
        // Only through such an operand can a later pass learn anything from the IR's instructions.
        let mut accesses = self.after.instrs().flat_map(|instr| instr.mem_operands());
        let needs_body = accesses.any(|access| matches!(access.pointer, MemPointer::Local(_)));
        self.modules.compare_for(self.before, self.after, needs_body, &self.nodes)
    }

    /// Says what differs in the world that the two functions would run in: the subtarget, the globals and the
    /// signatures.
    pub fn compare_surroundings(&self) -> Result<(), String> {
        let has_same_subtarget = self.before.subtarget().is_same_as(self.after.subtarget());
        require(has_same_subtarget, "the functions are for different subtargets")?;
        self.modules.compare_globals(self.before, self.after)
    }

    fn compare_keys(&self, before: &Header, after: &Header) -> Result<(), String> {
        let Header {
            // Debug info, and the call graph section.
            entry_values: _,
            call_sites: _,
            substitutions: _,
            // Nodes are compared where something refers to them.
            metadata_nodes: _,
            alignment,
            properties,
            live_ins,
            callee_saved,
            constants,
            jump_tables: JumpTables { kind, tables },
            called_globals,
        } = before;
        require(*alignment <= after.alignment, "the function is less aligned")?;
        require(*properties - FORM == after.properties - FORM, "a property of the function differs")?;
        let arguments =
            |live_ins: &[(PhysReg, _)]| live_ins.iter().map(|live| live.0).collect::<BTreeSet<_>>();
        require(
            arguments(live_ins) == arguments(&after.live_ins),
            "the function's live-in registers differ",
        )?;
        require(*callee_saved == after.callee_saved, "the callee-saved registers differ")?;

        let same_constant = |(before, after): (&Constant, &Constant)| {
            let Constant { value, alignment, target_specific } = *before;
            self.same_name(Some(value), Some(after.value))
                && (alignment, target_specific) == (after.alignment, after.target_specific)
        };
        let same_pool = constants.len() <= after.constants.len()
            && constants.iter().zip(&after.constants).all(same_constant);
        require(same_pool, "the constant pools differ")?;
        let same_tables = (*kind, tables.len()) == (after.jump_tables.kind, after.jump_tables.tables.len());
        require(same_tables, "the jump tables differ")?;
        require(called_globals.len() == after.called_globals.len(), "the called globals differ")
    }

    fn compare_frames(
        &self,
        before: &Frame,
        after: &Frame,
        is_private: impl Fn(&MachineFunction, FrameIndex) -> bool,
    ) -> Result<(), String> {
        let Frame { info, objects: _, fixed_objects } = before;
        let [before_keys, after_keys] = [self.before, self.after].map(|function| {
            let objects = function.stack_objects();
            let shared = objects.filter(|&(index, _)| !index.is_fixed() && !is_private(function, index));
            shared.map(|(index, object)| (index, function.object_key(object))).collect::<Vec<_>>()
        });
        require(before_keys == after_keys, "the stack objects differ")?;

        let mut surplus = rustc_hash::FxHashMap::<ObjectKey<'_>, isize>::default();
        for object in fixed_objects {
            *surplus.entry(self.before.object_key(object)).or_default() += 1;
        }
        for object in &after.fixed_objects {
            *surplus.entry(self.after.object_key(object)).or_default() -= 1;
        }
        require(surplus.values().all(|&count| count == 0), "the fixed stack objects differ")?;

        // The prologue is still to be put there, and nothing shows what must stay on which side of it.
        let has_save_points =
            |info: &FrameInfo| !info.save_points.is_empty() || !info.restore_points.is_empty();
        require(!has_save_points(info) && !has_save_points(&after.info), "the function is shrink-wrapped")?;
        // A new spill slot may need more alignment, which the prologue is still to give.
        let mut expected = info.clone();
        if info.stack_size == 0 {
            expected.max_alignment = info.max_alignment.max(after.info.max_alignment);
        }
        require(expected == after.info, "their frameInfo differs")
    }
}

/// The keys that rllc gives no meaning, each with the path of its mapping and its value.
fn carried_keys(function: &MachineFunction) -> BTreeSet<[&str; 3]> {
    let mut all = BTreeSet::new();
    for (path, keys) in
        function.carried().and_then(|carried| carried.keys.as_ref()).iter().flat_map(|plan| &plan.carried)
    {
        all.extend(keys.iter().map(|key| [path.as_str(), &key.key, &key.inline]));
    }
    all
}

/// The lines of `machineFunctionInfo`, without those that only guide heuristics.
fn target_info(function: &MachineFunction) -> Vec<String> {
    let Some(info) = &function.info else { return Vec::new() };
    let mut text = String::new();
    info.write(function, &mut Writer::new(&mut text, false));
    let is_hint = |line: &str| line.split_once(':').is_some_and(|(key, _)| info.hint_keys().contains(&key));
    text.lines().filter(|line| !is_hint(line)).map(str::to_owned).collect()
}
