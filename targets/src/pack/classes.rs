//! Packs `classes.txt`.

use super::fields::Translation;
use super::text::pair;
use super::{ABSENT, Blob, Facts, Result, Row, Text, at, bit_set, ensure};

/// The default is the row of a class that this LLVM lacks.
#[derive(Default)]
struct Class {
    lanes: u64,
    flags: u16,
    ts_flags: u16,
    copy_cost: u16,
    weight: u32,
    weight_limit: u32,
    pressure_sets: Vec<u16>,
    members: Vec<u16>,
    first_member: u16,
    /// LLVM's numbers, not ids: their order puts a class before its subclasses.
    subclasses: Vec<u16>,
    with_sub_reg: Vec<u16>,
    sub_reg_classes: Vec<u16>,
}

/// A class for each subregister index, from pairs of a class and a set of indices.
fn class_by_index(pairs: &str, sets: &[Vec<u16>], facts: &Facts<'_>) -> Result<Vec<u16>> {
    let mut classes = Vec::new();
    for text in pairs.split(',').filter(|&text| text != "-") {
        let (class, set): (usize, usize) = pair(text)?;
        let class = facts.classes.short(class)?;
        for &index in at(sets, set)? {
            let index = facts.indices.id(index.into())?;
            if classes.len() <= index {
                classes.resize(index + 1, ABSENT);
            }
            classes[index] = class;
        }
    }
    Ok(classes)
}

fn class(mut row: Row<'_>, sets: &[Vec<u16>], fields: &Translation, facts: &Facts<'_>) -> Result<Class> {
    let mut class = Class {
        flags: row.flags("adcv")?,
        lanes: row.number()?,
        ts_flags: fields.apply(row.number::<u16>()?.into(), 0) as u16,
        copy_cost: row.number()?,
        weight: row.number()?,
        weight_limit: row.number()?,
        pressure_sets: at(sets, row.number()?)?.clone(),
        members: facts.registers.shorts(at(sets, row.number()?)?)?,
        first_member: 0,
        subclasses: at(sets, row.number()?)?.clone(),
        with_sub_reg: class_by_index(row.word()?, sets, facts)?,
        sub_reg_classes: class_by_index(row.word()?, sets, facts)?,
    };
    facts.classes.shorts(&class.subclasses)?;
    class.first_member = class.members.iter().copied().min().unwrap_or(0);
    Ok(class)
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let sets: Vec<Vec<u16>> = text.read_numbered("sets", Row::runs)?;
    let fields = Translation::new(facts, "class-fields", &facts.fit.class_fields)?;
    let classes = text.read("classes", |row| class(row.after_name(), &sets, &fields, facts))?;
    let classes: Vec<Class> =
        facts.classes.by_id(classes)?.into_iter().map(Option::unwrap_or_default).collect();

    let titles = facts.classes.by_id(text.names("titles"))?;
    blob.names("class-titles", titles.into_iter().map(Option::unwrap_or_default))?;
    blob.table("classes", &classes, |class, out| {
        out.u64(class.lanes)
            .u16(class.first_member)
            .u16(class.flags)
            .u16(class.ts_flags)
            .u16(class.copy_cost);
        out.u32(class.weight).u32(class.weight_limit);
        Ok(())
    })?;
    blob.short_lists("members", classes.iter().map(|class| &class.members))?;
    let member_set = |class: &Class| bit_set(class.members.iter().map(|reg| reg - class.first_member));
    blob.set_lists("member-sets", classes.iter().map(member_set))?;
    blob.set_lists("subclass-sets", classes.iter().map(|class| bit_set(class.subclasses.iter().copied())))?;
    blob.short_lists("with-sub-register", classes.iter().map(|class| &class.with_sub_reg))?;
    blob.short_lists("sub-register-classes", classes.iter().map(|class| &class.sub_reg_classes))?;
    let type_sizes: Vec<Vec<u16>> = text.read("type-sizes", |row| row.after_name().runs())?;
    blob.short_lists(
        "class-type-sizes",
        facts.classes.by_id(type_sizes)?.into_iter().map(Option::unwrap_or_default),
    )?;
    let banks = text.read("banks", |row| Ok(bit_set(facts.classes.shorts(&row.after_name().runs()?)?)))?;
    blob.set_lists("bank-classes", facts.banks.by_id(banks)?.into_iter().map(Option::unwrap_or_default))?;

    let limits: Vec<u32> = text.read("pressure-sets", |row| row.after_name().number())?;
    let units: Vec<(u32, &Vec<u16>)> =
        text.read("units", |mut row| Ok((row.number()?, at(&sets, row.number()?)?)))?;
    let (class_sets, unit_sets) =
        (classes.iter().map(|class| &class.pressure_sets), units.iter().map(|unit| unit.1));
    for &set in class_sets.clone().chain(unit_sets.clone()).flatten() {
        ensure!(usize::from(set) < limits.len(), "there is no pressure set {set}");
    }
    blob.names("pressure-names", text.names("pressure-sets"))?;
    blob.words("pressure-limits", limits)?;
    blob.short_lists("class-pressure", class_sets)?;
    blob.words("unit-weights", units.iter().map(|unit| unit.0))?;
    blob.short_lists("unit-pressure", unit_sets)
}
