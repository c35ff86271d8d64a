//! Packs `processors.txt`.

use super::{Blob, Bytes, Facts, Result, Row, Text, bit_set, ensure};

const FEATURE_WORDS: usize = 8;

/// The ids of the features that each feature implies directly, by its id.
struct Implications(Vec<Vec<u16>>);

fn feature_list(names: &str, facts: &Facts<'_>) -> Result<Vec<u16>> {
    names.split(',').filter(|&name| name != "-").map(|name| facts.features.of(name)).collect()
}

impl Implications {
    fn new(text: &Text<'_>, facts: &Facts<'_>) -> Result<Self> {
        let listed = text.read("features", |row| feature_list(row.after_name().word()?, facts))?;
        let mut implies: Vec<Vec<u16>> =
            facts.features.by_id(listed)?.into_iter().map(Option::unwrap_or_default).collect();
        for &(name, twin) in &facts.fit.feature_twins {
            implies[usize::from(facts.features.of(name)?)].push(twin);
        }
        Ok(Self(implies))
    }

    /// Writes the set of some features and all that they imply.
    fn write_closure(&self, mut pending: Vec<u16>, out: &mut Bytes) -> Result {
        let mut on = vec![false; self.0.len()];
        while let Some(feature) = pending.pop() {
            if !std::mem::replace(&mut on[usize::from(feature)], true) {
                pending.extend(&self.0[usize::from(feature)]);
            }
        }
        let mut words = bit_set((0..on.len()).filter(|&feature| on[feature]));
        words.resize(FEATURE_WORDS, 0);
        for word in words {
            out.u64(word);
        }
        Ok(())
    }
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let count = facts.features.count;
    ensure!(
        count <= 64 * FEATURE_WORDS,
        "there are {count} features, and rllc has room for {}",
        64 * FEATURE_WORDS
    );
    let implications = Implications::new(text, facts)?;
    blob.table("implied-features", 0..count as u16, |feature, out| {
        implications.write_closure(vec![feature], out)
    })?;
    blob.names("cpu-names", text.names("cpus"))?;
    for (section, field) in [("cpu-features", 1), ("tune-features", 2)] {
        blob.table(section, text.rows("cpus"), |mut row, out| {
            implications.write_closure(feature_list(row.nth(field).unwrap_or("-"), facts)?, out)
        })?;
    }
    pack_modes(text, facts, blob)
}

fn write_sorted_pairs(mut pairs: Vec<(u32, u32)>, out: &mut Bytes) -> Result {
    pairs.sort_unstable();
    for (key, value) in pairs {
        out.u32(key).u32(value);
    }
    Ok(())
}

fn pack_modes(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let (classes, registers) = (&facts.classes, &facts.registers);
    ensure!(text.rows("modes").next().is_some(), "a target must have a mode");
    blob.names("mode-names", text.names("modes"))?;
    let each_mode = |table: &'static str| text.names("modes").map(move |mode| format!("{mode} {table}"));
    blob.lists("operand-classes", 2, each_mode("operand-classes"), |section, out| {
        for class in text.names(&section) {
            out.u16(classes.of(class)?);
        }
        Ok(())
    })?;
    blob.lists("class-sizes", 12, each_mode("class-sizes"), |section, out| {
        let mut sizes = vec![[0; 3]; classes.count];
        for mut row in text.rows(&section) {
            let size = [row.number()?, row.number()?, row.number()?];
            for class in row.runs()? {
                sizes[classes.id(class)?] = size;
            }
        }
        for bits in sizes.into_iter().flatten() {
            out.u32(bits);
        }
        Ok(())
    })?;

    let mut never_allocated = Vec::new();
    for section in each_mode("never-allocated") {
        let mut pairs = Vec::new();
        for mut row in text.rows(&section) {
            let class = classes.of(row.word()?)?;
            pairs.extend(registers.shorts(&row.runs()?)?.into_iter().map(|reg| (class, reg)));
        }
        pairs.sort_unstable();
        never_allocated.push(pairs);
    }
    blob.pair_lists("never-allocated", &never_allocated)?;

    let dwarf_row = |mut row: Row<'_>| -> Result<(u32, u16, Vec<u16>)> {
        Ok((row.number()?, registers.short(row.number::<u16>()?)?, registers.shorts(&row.runs()?)?))
    };
    let dwarf: Vec<_> =
        each_mode("dwarf").map(|section| text.read(&section, dwarf_row)).collect::<Result<_>>()?;
    blob.lists("dwarf-numbers", 8, &dwarf, |rows, out| {
        let pairs = rows.iter().flat_map(|(number, _, regs)| regs.iter().map(|&reg| (reg.into(), *number)));
        write_sorted_pairs(pairs.collect(), out)
    })?;
    blob.lists("dwarf-registers", 8, &dwarf, |rows, out| {
        let pairs = rows.iter().map(|&(number, read_back, _)| (number, read_back.into()));
        write_sorted_pairs(pairs.filter(|pair| pair.1 != 0).collect(), out)
    })
}
