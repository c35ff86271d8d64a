//! Packs `classes.txt`.

use super::{ABSENT, Blob, Bytes, Facts, bit_set, number};

/// The fields of a class that become lists.
struct Class<'a> {
    pressure_sets: &'a [u16],
    members: &'a [u16],
    first_member: u16,
    subclasses: &'a [u16],
    with_sub_reg: &'a str,
    sub_reg_classes: &'a str,
}

fn write_set(bits: impl Iterator<Item = u16>, out: &mut Bytes) {
    for word in bit_set(bits) {
        out.u64(word);
    }
}

/// A class for each sub-register index, from pairs of a class and a set of indices.
fn class_by_index(pairs: &str, sets: &[Vec<u16>]) -> Vec<u16> {
    let mut classes = Vec::new();
    for (class, set) in pairs.split(',').filter_map(|pair| pair.split_once(':')) {
        let (class, indices) = (number(class), &sets[number::<usize>(set)]);
        let end = indices.last().map_or(0, |&last| usize::from(last) + 1);
        classes.resize(end.max(classes.len()), ABSENT);
        for &index in indices {
            classes[usize::from(index)] = class;
        }
    }
    classes
}

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("classes");
    let sets: Vec<Vec<u16>> = text.numbered_rows("sets").map(|row| row.runs().collect()).collect();
    blob.names("class-names", &facts.classes().names);
    blob.names("class-titles", text.names("titles"));
    blob.names("bank-names", text.names("banks"));

    let mut classes = Vec::new();
    blob.table("classes", text.rows("classes"), |mut row, out| {
        let (_name, flags, lanes) = (row.word(), row.flags("adcv"), row.number());
        let (ts_flags, copy_cost, weight, weight_limit) =
            (row.number(), row.number(), row.number(), row.number());
        let [pressure_sets, members, subclasses] = [(); 3].map(|()| &sets[row.number::<usize>()]);
        let first_member = members.iter().copied().min().unwrap_or(0);
        out.u64(lanes)
            .u16(first_member)
            .u16(flags)
            .u16(ts_flags)
            .u16(copy_cost)
            .u32(weight)
            .u32(weight_limit);
        let (with_sub_reg, sub_reg_classes) = (row.word(), row.word());
        classes.push(Class {
            pressure_sets,
            members,
            first_member,
            subclasses,
            with_sub_reg,
            sub_reg_classes,
        });
    });
    blob.short_lists("members", classes.iter().map(|class| class.members.iter().copied()));
    blob.lists("member-sets", 8, &classes, |class, out| {
        write_set(class.members.iter().map(|reg| reg - class.first_member), out);
    });
    blob.lists("subclass-sets", 8, &classes, |class, out| write_set(class.subclasses.iter().copied(), out));
    blob.short_lists(
        "with-sub-register",
        classes.iter().map(|class| class_by_index(class.with_sub_reg, &sets)),
    );
    blob.short_lists(
        "sub-register-classes",
        classes.iter().map(|class| class_by_index(class.sub_reg_classes, &sets)),
    );
    let type_sizes = text.rows("type-sizes").map(|mut row| {
        row.word();
        row.runs()
    });
    blob.short_lists("class-type-sizes", type_sizes);
    blob.lists("bank-classes", 8, text.rows("banks"), |mut row, out| {
        row.word();
        write_set(row.runs(), out);
    });

    blob.names("pressure-names", text.names("pressure-sets"));
    blob.table("pressure-limits", text.rows("pressure-sets"), |mut row, out| {
        row.word();
        out.u32(row.number());
    });
    blob.short_lists("class-pressure", classes.iter().map(|class| class.pressure_sets.iter().copied()));
    let units: Vec<(u32, usize)> = text.rows("units").map(|mut row| (row.number(), row.number())).collect();
    blob.table("unit-weights", &units, |unit, out| _ = out.u32(unit.0));
    blob.short_lists("unit-pressure", units.iter().map(|unit| sets[unit.1].iter().copied()));
}
