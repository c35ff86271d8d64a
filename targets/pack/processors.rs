//! Packs `processors.txt`.

use super::{Blob, Bytes, Facts, Numbering, Row, bit_set};

const FEATURE_WORDS: usize = 8;

struct Features {
    numbering: Numbering,
    implies: Vec<Vec<u16>>,
}

fn feature_list(names: &str, numbering: &Numbering) -> Vec<u16> {
    names.split(',').filter(|&name| name != "-").map(|name| numbering.of(name)).collect()
}

impl Features {
    /// Writes the set of the named features and all that they imply.
    fn write_closure(&self, names: &str, out: &mut Bytes) {
        let mut pending = feature_list(names, &self.numbering);
        let mut on = vec![false; self.implies.len()];
        while let Some(feature) = pending.pop() {
            if !std::mem::replace(&mut on[usize::from(feature)], true) {
                pending.extend(&self.implies[usize::from(feature)]);
            }
        }
        let mut words = bit_set((0..).zip(on).filter_map(|(feature, on)| on.then_some(feature)));
        assert!(words.len() <= FEATURE_WORDS, "too many features for a FeatureSet");
        words.resize(FEATURE_WORDS, 0);
        for word in words {
            out.u64(word);
        }
    }
}

fn write_sorted_pairs(mut pairs: Vec<(u32, u32)>, out: &mut Bytes) {
    pairs.sort_unstable();
    for (key, value) in pairs {
        out.u32(key).u32(value);
    }
}

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("processors");
    let field = |mut row: Row, position: usize| row.nth(position).unwrap_or("-").to_owned();
    let numbering = Numbering::new(text.names("features"));
    let implies = text.rows("features").map(|row| feature_list(&field(row, 1), &numbering)).collect();
    let features = Features { numbering, implies };
    blob.names("feature-names", &features.numbering.names);
    blob.table("implied-features", &features.numbering.names, |name, out| features.write_closure(name, out));
    blob.names("cpu-names", text.names("cpus"));
    blob.table("cpu-features", text.rows("cpus"), |row, out| features.write_closure(&field(row, 1), out));
    blob.table("tune-features", text.rows("cpus"), |row, out| features.write_closure(&field(row, 2), out));

    blob.names("mode-names", text.names("modes"));
    let each_mode = |table: &str| -> Vec<_> {
        text.names("modes").map(|mode| text.rows(&format!("{mode} {table}"))).collect()
    };
    let classes = facts.classes();
    blob.short_lists(
        "operand-classes",
        each_mode("operand-classes").into_iter().map(|rows| rows.map(|mut row| classes.of(row.word()))),
    );
    blob.lists("class-sizes", 12, each_mode("class-sizes"), |rows, out| {
        let mut sizes = vec![[0; 3]; classes.names.len()];
        for mut row in rows {
            let size = [row.number(), row.number(), row.number()];
            for class in row.runs() {
                sizes[usize::from(class)] = size;
            }
        }
        for bits in sizes.into_iter().flatten() {
            out.u32(bits);
        }
    });
    blob.lists("never-allocated", 4, each_mode("never-allocated"), |rows, out| {
        for mut row in rows {
            let class = classes.of(row.word());
            let mut members: Vec<u16> = row.runs().collect();
            members.sort_unstable();
            for reg in members {
                out.u16(class).u16(reg);
            }
        }
    });
    blob.lists("dwarf-numbers", 8, each_mode("dwarf"), |rows, out| {
        let pairs = rows.flat_map(|mut row| {
            let (dwarf, _read_back) = (row.number(), row.word());
            row.runs().map(move |reg| (reg.into(), dwarf))
        });
        write_sorted_pairs(pairs.collect(), out);
    });
    blob.lists("dwarf-registers", 8, each_mode("dwarf"), |rows, out| {
        write_sorted_pairs(
            rows.map(|mut row| (row.number(), row.number())).filter(|pair| pair.1 != 0).collect(),
            out,
        );
    });
}
