//! Packs `opcodes.txt`.

use super::fields::Translation;
use super::{ABSENT, Blob, Facts, Result, Row, Text, at, ensure, number};

/// The flags of an opcode that this LLVM lacks: it is variadic, and has unmodelled side effects.
const UNKNOWN_FLAGS: u64 = 1 << 1 | 1 << 24;

#[derive(Clone, Copy)]
struct Form {
    flags: u64,
    ts_flags: u64,
    size: u32,
    definitions: u16,
    /// Operands, implicit uses and implicit definitions.
    lists: [u16; 3],
    operand_count: u16,
}

const GAP: Form =
    Form { flags: UNKNOWN_FLAGS, ts_flags: 0, size: 0, definitions: 0, lists: [ABSENT; 3], operand_count: 0 };

struct Operand {
    class: u16,
    tied_to: u16,
    name: u16,
    flags: u8,
    operand_type: u8,
}

/// The names of operands, in the order of their first use.
pub fn operand_names(text: &Text<'_>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let properties = text.rows("operands").flatten().flat_map(|field| field.split(','));
    let names = properties.filter_map(|property| property.strip_prefix("name="));
    names.filter(|&name| seen.insert(name)).map(str::to_owned).collect()
}

fn operand(mut row: Row<'_>, facts: &Facts<'_>) -> Result<Operand> {
    let mut parts = row.word()?.split(',');
    let operand_type = number(parts.next().unwrap_or_default())?;
    let mut operand = Operand { class: ABSENT, tied_to: ABSENT, name: ABSENT, flags: 0, operand_type };
    for part in parts {
        match part.split_once('=').unwrap_or((part, "")) {
            ("class", class) => operand.class = facts.classes.of(class)?,
            ("by-mode", slot) => (operand.class, operand.flags) = (number(slot)?, operand.flags | 1),
            ("predicate", _) => operand.flags |= 2,
            ("optional-def", _) => operand.flags |= 4,
            ("early-clobber", _) => operand.flags |= 16,
            ("tied", position) => operand.tied_to = number(position)?,
            ("name", name) => operand.name = facts.operand_names.of(name)?,
            _ => return Err(format!("`{part}` is not a property of an operand")),
        }
    }
    Ok(operand)
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let operands = text.read_numbered("operands", |row| operand(row, facts))?;
    let operand_lists: Vec<Vec<&Operand>> =
        text.read_numbered("operand-lists", |row| row.map(|field| at(&operands, number(field)?)).collect())?;
    blob.lists("operands", 8, &operand_lists, |list, out| {
        for operand in list {
            let is_tie_inside = operand.tied_to == ABSENT || usize::from(operand.tied_to) < list.len();
            ensure!(is_tie_inside, "an operand is tied to one that its opcode lacks");
            out.u16(operand.class).u16(operand.tied_to).u16(operand.name);
            out.u8(operand.flags).u8(operand.operand_type);
        }
        Ok(())
    })?;
    let register = |name| facts.registers.short(facts.registers.number_of(name)?);
    let implicit: Vec<Vec<u16>> = text.read_numbered("implicit", |row| row.map(register).collect())?;
    blob.short_lists("implicit", &implicit)?;

    let flags: Vec<u64> = text.read_numbered("flags", |mut row| row.number())?;
    let forms = text.read_numbered("forms", |mut row| {
        let mut form = Form {
            flags: *at(&flags, row.number()?)?,
            ts_flags: row.number()?,
            size: row.number()?,
            definitions: row.number()?,
            lists: [row.number()?, row.number()?, row.number()?],
            operand_count: 0,
        };
        let [operands, uses, defs] = form.lists.map(usize::from);
        at(&implicit, uses.max(defs))?;
        form.operand_count = at(&operand_lists, operands)?.len() as u16;
        ensure!(form.definitions <= form.operand_count, "a form has more definitions than operands");
        Ok(form)
    })?;

    let translation = Translation::new(facts, "opcode-fields", &facts.fit.opcode_fields)?;
    let mut opcodes: Vec<(Form, u16)> = Vec::new();
    for mut row in text.rows("opcodes").map(Row::after_name) {
        let mut form = *at(&forms, row.number()?)?;
        let built_in_ts_flags = facts.fit.built_in_ts_flags.get(&opcodes.len()).copied().unwrap_or(0);
        form.ts_flags = translation.apply(form.ts_flags, built_in_ts_flags);
        opcodes.push((form, row.number()?));
    }
    blob.table("opcodes", facts.opcodes.by_id(opcodes)?, |opcode, out| {
        let (form, sched_class) = opcode.unwrap_or((GAP, 0));
        let [operands, uses, defs] = form.lists;
        out.u64(form.flags).u64(form.ts_flags).u16(operands).u16(uses).u16(defs).u16(sched_class);
        out.u16(form.operand_count).u16(form.definitions).u32(form.size);
        Ok(())
    })
}
