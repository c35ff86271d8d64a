//! Packs `opcodes.txt`.

use super::{ABSENT, Blob, Facts, Row, number};

struct Form {
    flags: u64,
    ts_flags: u64,
    size: u32,
    definitions: u16,
    /// Operands, implicit uses and implicit definitions.
    lists: [u16; 3],
}

struct Operand {
    class: u16,
    tied_to: u16,
    name: u16,
    flags: u8,
    operand_type: u8,
}

fn operand<'a>(mut row: Row<'a>, facts: &Facts, names: &mut Vec<&'a str>) -> Operand {
    let mut parts = row.word().split(',');
    let operand_type = number(parts.next().expect("an operand starts with its type"));
    let mut operand = Operand { class: ABSENT, tied_to: ABSENT, name: ABSENT, flags: 0, operand_type };
    for part in parts {
        match part.split_once('=').unwrap_or((part, "")) {
            ("class", class) => operand.class = facts.classes().of(class),
            ("by-mode", slot) => (operand.class, operand.flags) = (number(slot), operand.flags | 1),
            ("predicate", _) => operand.flags |= 2,
            ("optional-def", _) => operand.flags |= 4,
            ("early-clobber", _) => operand.flags |= 16,
            ("tied", position) => operand.tied_to = number(position),
            ("name", name) => {
                operand.name = names.iter().position(|known| *known == name).unwrap_or_else(|| {
                    names.push(name);
                    names.len() - 1
                }) as u16;
            }
            _ => panic!("the facts have an unknown operand property {part}"),
        }
    }
    operand
}

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("opcodes");
    let opcodes: Vec<(&str, usize, u16)> =
        text.rows("opcodes").map(|mut row| (row.word(), row.number(), row.number())).collect();
    blob.names("opcode-names", opcodes.iter().map(|opcode| opcode.0));

    let mut operand_names = Vec::new();
    let operands: Vec<Operand> =
        text.numbered_rows("operands").map(|row| operand(row, facts, &mut operand_names)).collect();
    blob.names("operand-names", operand_names);
    let operand_lists: Vec<Vec<usize>> =
        text.numbered_rows("operand-lists").map(|row| row.map(number).collect()).collect();
    blob.lists("operands", 8, &operand_lists, |list, out| {
        for operand in list.iter().map(|&index| &operands[index]) {
            out.u16(operand.class)
                .u16(operand.tied_to)
                .u16(operand.name)
                .u8(operand.flags)
                .u8(operand.operand_type);
        }
    });
    blob.short_lists(
        "implicit",
        text.numbered_rows("implicit").map(|row| row.map(|reg| facts.registers().of(reg))),
    );

    let flags: Vec<u64> = text.numbered_rows("flags").map(|mut row| row.number()).collect();
    let forms: Vec<Form> = text
        .numbered_rows("forms")
        .map(|mut row| Form {
            flags: flags[row.number::<usize>()],
            ts_flags: row.number(),
            size: row.number(),
            definitions: row.number(),
            lists: [row.number(), row.number(), row.number()],
        })
        .collect();
    blob.table("opcodes", opcodes, |(_, form, sched_class), out| {
        let form = &forms[form];
        let [operands, uses, defs] = form.lists;
        out.u64(form.flags).u64(form.ts_flags).u16(operands).u16(uses).u16(defs).u16(sched_class);
        out.u16(operand_lists[usize::from(operands)].len() as u16).u16(form.definitions).u32(form.size);
    });
}
