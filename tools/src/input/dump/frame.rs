//! `frameInfo`, `fixedStack` and `stack`, from a dump's frame objects and from how the code uses them.

use std::collections::BTreeMap;

use rllc_mir::StackId;
use rllc_mir::syntax::Dump;

use super::text::{Lines, pattern, scalar};
use super::{DumpTarget, Reading, Subject};

/// A line such as `fi#-1: size=8, align=16, fixed, at location [SP+8]`.
pub(super) struct Object {
    pub(super) index: i64,
    pub(super) is_dead: bool,
    /// Counted from the first line of the header.
    line: usize,
    stack_id: usize,
    /// Nothing if it is variable-sized.
    size: Option<u64>,
    alignment: u64,
    location: Option<i64>,
}

pub(super) fn objects(header: &str) -> Vec<Object> {
    let described = pattern!(
        r"fi#(-?\d{1,9}): (?:id=(\d+) )?(?:(dead)|(?:size=(\d+)|variable sized), align=(\d+)(?:, fixed)?(?:, at location \[SP([-+]\d{1,18})?(\]))?)"
    );
    let object = |(line, text)| {
        let found = described.captures(text)?;
        let field = |group| found.get(group).map(|digits| digits.as_str());
        Some(Object {
            index: found[1].parse().ok()?,
            is_dead: field(3).is_some(),
            line,
            stack_id: field(2).map_or(Ok(0), str::parse).ok()?,
            size: field(4).map(str::parse).transpose().ok()?,
            alignment: field(5).map_or(Ok(1), str::parse).ok()?,
            location: field(7).and_then(|_| field(6).map_or(Ok(0), str::parse).ok()),
        })
    };
    header.lines().enumerate().filter_map(object).collect()
}

pub(super) fn fixed_count(objects: &[Object]) -> i64 {
    objects.iter().filter(|object| object.index < 0).count() as i64
}

pub(super) struct Frame<'s> {
    subject: &'s Subject<'s>,
    dump: Dump<'s>,
    reading: Reading,
    objects: Vec<Object>,
    /// A dump gives offsets from the start of the local area, which on X86 lies below the return address.
    local_area: i64,
    is_lowered: bool,
}

impl<'s> Frame<'s> {
    pub(super) fn new(
        subject: &'s Subject<'s>,
        dump: Dump<'s>,
        target: &DumpTarget,
        reading: Reading,
    ) -> Self {
        let local_area = match target.facts.name() {
            "x86" if target.triple.is_64_bit() => -8,
            "x86" => -4,
            _ => 0,
        };
        let is_lowered = subject.stage.is_lowered.unwrap_or(reading == Reading::Strict);
        Self { subject, dump, reading, objects: objects(dump.header), local_area, is_lowered }
    }

    pub(super) fn fixed_count(&self) -> i64 {
        fixed_count(&self.objects)
    }

    pub(super) fn dead_objects(&self) -> impl Iterator<Item = i64> {
        self.objects.iter().filter(|object| object.is_dead).map(|object| object.index)
    }

    fn offset(&self, object: &Object) -> i64 {
        object.location.map_or(0, |location| location + self.local_area)
    }

    fn is_spill_slot(&self, object: &Object) -> bool {
        let (clues, index) = (&self.subject.clues, object.index);
        if object.size.is_none() || clues.early.contains(&index) || clues.escaped.contains(&index) {
            return false;
        }
        if !clues.has_unlowered_dump {
            return self.reading == Reading::Lenient && index >= 0 && clues.accessed.contains(&index);
        }
        !clues.visible.contains(&index)
            || index >= 0 && (clues.accessed.contains(&index) || !clues.early.is_empty())
    }

    /// `has_allocas` says whether the embedded IR has the allocas that the dump names.
    pub(super) fn write(&self, has_allocas: bool, out: &mut Lines) {
        let first_line = self.subject.snapshot.first_line;
        out.add(first_line, &format!("frameInfo: {{ {} }}", self.info().join(", ")));
        let saved: BTreeMap<i64, &str> = pattern!(r"CFI_INSTRUCTION offset (\$\w+), (-?\d+)")
            .captures_iter(self.dump.body)
            .filter_map(|found| Some((found[2].parse().ok()?, found.get(1)?.as_str())))
            .collect();
        let (mut fixed, locals): (Vec<_>, Vec<_>) =
            self.objects.iter().filter(|object| !object.is_dead).partition(|object| object.index < 0);
        // A reader gives the first of the list the index -1.
        fixed.reverse();
        for (key, objects, first_id) in [("fixedStack:", fixed, self.fixed_count()), ("stack:", locals, 0)] {
            if !objects.is_empty() {
                out.add(first_line, key);
            }
            for object in objects {
                // Only llc needs the register. A guess that differed between two dumps would show as a change.
                let register = saved.get(&self.offset(object)).filter(|_| self.reading == Reading::ForLlc);
                let fields = self.fields(object, register.copied(), has_allocas).join(", ");
                let id = object.index + first_id;
                out.add(first_line + 1 + object.line, &format!("  - {{ id: {id}, {fields} }}"));
            }
        }
    }

    fn fields(&self, object: &Object, register: Option<&str>, has_allocas: bool) -> Vec<String> {
        let (clues, index) = (&self.subject.clues, object.index);
        let mut fields = Vec::new();
        let name = clues.names.get(&index).filter(|_| has_allocas && index >= 0);
        fields.extend(name.map(|name| format!("name: {}", scalar(name))));
        let register = register.filter(|_| object.stack_id == 0 && !clues.visible.contains(&index));
        match object.size {
            None => fields.push("type: variable-sized".to_owned()),
            Some(_) if register.is_some() || self.is_spill_slot(object) => {
                fields.push("type: spill-slot".to_owned());
            }
            Some(_) if index < 0 => {
                let shows_every_use = clues.has_unlowered_dump || self.reading == Reading::Lenient;
                let is_aliased = clues.escaped.contains(&index) || !shows_every_use;
                let is_immutable = !is_aliased && !clues.written.contains(&index);
                fields.push(format!("isImmutable: {is_immutable}, isAliased: {is_aliased}"));
            }
            Some(_) => {}
        }
        fields.push(format!("offset: {}", self.offset(object)));
        fields.extend(object.size.map(|size| format!("size: {size}")));
        fields.push(format!("alignment: {}", object.alignment));
        if object.stack_id != 0 {
            fields.push(format!("stack-id: {}", stack_id_name(object.stack_id)));
        }
        fields.extend(register.map(|register| format!("callee-saved-register: '{register}'")));
        fields
    }

    fn info(&self) -> Vec<String> {
        let clues = &self.subject.clues;
        let mut fields = vec![
            format!("adjustsStack: {}", clues.adjusts_stack || clues.has_calls),
            format!("hasCalls: {}", clues.has_calls),
            format!("hasTailCall: {}", clues.has_tail_call),
        ];
        if self.is_lowered {
            fields.push(format!("isCalleeSavedInfoValid: true, stackSize: {}", self.stack_size()));
        } else if self.reading == Reading::ForLlc {
            for found in pattern!(r"(save|restore) points:\s+(%bb\.\d+)").captures_iter(self.dump.header) {
                fields.push(format!("{}Point: [ {{ point: '{}' }} ]", &found[1], &found[2]));
            }
        }
        fields
    }

    /// As deep as the lowest object lies.
    fn stack_size(&self) -> u64 {
        let in_memory = self.objects.iter().filter(|object| !object.is_dead && object.stack_id == 0);
        let lowest = in_memory.map(|object| self.offset(object)).min().unwrap_or(0);
        match (lowest - self.local_area).min(0).unsigned_abs() {
            0 => 0,
            _ => lowest.unsigned_abs().next_multiple_of(16).saturating_add_signed(self.local_area),
        }
    }
}

/// The name of a `TargetStackID`.
fn stack_id_name(number: usize) -> &'static str {
    let id = match number {
        1 => StackId::SgprSpill,
        2 => StackId::ScalableVector,
        3 => StackId::WasmLocal,
        4 => StackId::ScalablePredicateVector,
        _ => StackId::Noalloc,
    };
    id.into()
}
