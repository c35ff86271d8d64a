//! Packs `models.txt` into the sections that `rllc_mir::sched_model` reads.

use std::collections::HashMap;

use super::{Blob, Facts, Row, number};

/// In the order of the fields of `Machine`.
const MACHINE_KEYS: [&str; 10] = [
    "issue-width",
    "micro-op-buffer",
    "load-latency",
    "high-latency",
    "post-ra",
    "intervals",
    "reorder-buffer",
    "retire-width",
    "load-queue",
    "store-queue",
];
const RESOURCE_FIELDS: usize = 5;
const TIMING_FLAGS: [&str; 3] = ["begins", "ends", "retires-early"];
/// A test's number is its position here plus one.
const TESTS: [&str; 7] = ["same", "reg", "imm", "kind", "is-reg", "is-imm", "is-global"];

/// Distinct lists of numbers, each known by its position. The first is empty.
struct Pool {
    lists: Vec<Vec<u16>>,
    positions: HashMap<Vec<u16>, u16>,
}

impl Default for Pool {
    fn default() -> Self {
        Self { lists: vec![Vec::new()], positions: HashMap::from([(Vec::new(), 0)]) }
    }
}

impl Pool {
    fn add(&mut self, list: Vec<u16>) -> u16 {
        *self.positions.entry(list).or_insert_with_key(|list| {
            self.lists.push(list.clone());
            (self.lists.len() - 1).try_into().expect("a pool has fewer than 65,536 lists")
        })
    }
}

/// The rows of a model's lists are laid end to end, in the order of their fields.
#[derive(Default)]
struct Model {
    machine: [u32; MACHINE_KEYS.len()],
    resources: Vec<u16>,
    register_files: Vec<u16>,
    timings: Vec<u16>,
    timing_count: u16,
    class_timings: Vec<u16>,
    class_itineraries: Vec<u16>,
    variants: Vec<[u32; 2]>,
    renamings: Vec<[u32; 2]>,
}

#[derive(Default)]
struct Shared<'a> {
    names: Vec<&'a str>,
    members: Pool,
    register_costs: Pool,
    uses: Pool,
    writes: Pool,
    reads: Pool,
    itineraries: Vec<[u16; 3]>,
    stages: Vec<Vec<Vec<u64>>>,
    operand_cycles: Pool,
    trees: Pool,
    sets: Pool,
}

/// The ranges of `1-4,7`.
fn ranges(text: &str) -> impl Iterator<Item = [u32; 2]> {
    text.split(',')
        .map(|range| <[&str; 2]>::from(range.split_once('-').unwrap_or((range, range))).map(number))
}

fn numbers(text: &str) -> impl Iterator<Item = u32> {
    ranges(text).flat_map(|[first, last]| first..=last)
}

/// A number that may be negative, as its 16 bits.
fn short(text: &str) -> u16 {
    if text.starts_with('-') { number::<i16>(text).cast_unsigned() } else { number(text) }
}

/// The numbers of `a:b:c`, padded with zeros.
fn fields<const COUNT: usize>(text: &str) -> [u16; COUNT] {
    let mut fields = text.split(':');
    std::array::from_fn(|_| fields.next().map_or(0, short))
}

fn assign(by_class: &mut Vec<u16>, classes: &str, value: u16) {
    for class in numbers(classes).map(|class| class as usize) {
        by_class.resize(by_class.len().max(class + 1), 0);
        by_class[class] = value;
    }
}

impl<'a> Shared<'a> {
    fn name(&mut self, name: &'a str) -> u16 {
        self.names.push(name);
        self.names.len() as u16 - 1
    }

    fn timing(&mut self, mut row: Row<'_>) -> [u16; 5] {
        let (micro_ops, mut flags) = (row.number(), 0);
        let (mut uses, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
        for field in row {
            if let Some(bit) = TIMING_FLAGS.iter().position(|&flag| flag == field) {
                flags |= 1 << bit;
                continue;
            }
            match field.split_at(1) {
                ("u", rest) => uses.extend(fields::<3>(rest)),
                ("w", rest) => writes.extend(fields::<2>(rest)),
                ("r", rest) => {
                    let parts: Vec<&str> = rest.split(':').collect();
                    for [first, last] in ranges(parts[1]) {
                        reads.extend([short(parts[0]), first as u16, last as u16, short(parts[2])]);
                    }
                }
                _ => panic!("a timing has the field {field}"),
            }
        }
        [micro_ops, flags, self.uses.add(uses), self.writes.add(writes), self.reads.add(reads)]
    }

    fn itinerary(&mut self, mut row: Row<'_>) -> u16 {
        let micro_ops = row.number();
        let stages = row.clone().filter_map(|field| field.strip_prefix('s'));
        self.stages.push(stages.map(|stage| stage.split(':').map(number).collect()).collect());
        let cycles = row.filter_map(|field| field.strip_prefix('o')).flat_map(fields::<2>);
        let position = self.itineraries.len() as u16;
        self.itineraries.push([micro_ops, position, self.operand_cycles.add(cycles.collect())]);
        position
    }

    /// Pairs of an opcode and a tree.
    fn decisions(&mut self, mut row: Row<'a>) -> impl Iterator<Item = [u32; 2]> + use<'a> {
        let opcodes = row.word();
        let (mut nodes, mut awaiting_no): (Vec<[u16; 4]>, Vec<usize>) = Default::default();
        for field in row {
            let parts: Vec<&str> = field.split(':').collect();
            let Some(test) = TESTS.iter().position(|&test| test == parts[0]) else {
                nodes.push([0, 0, number(field), 0]);
                if let Some(test) = awaiting_no.pop() {
                    nodes[test][3] = nodes.len() as u16;
                }
                continue;
            };
            let argument = match parts[..] {
                ["same", _, other] => number(other),
                [_, _, set] => self.sets.add(ranges(set).flatten().map(|end| end as u16).collect()),
                _ => 0,
            };
            awaiting_no.push(nodes.len());
            nodes.push([test as u16 + 1, number(parts[1]), argument, 0]);
        }
        let tree = self.trees.add(nodes.concat());
        numbers(opcodes).map(move |opcode| [opcode, tree.into()])
    }

    fn read_row(&mut self, keyword: &str, mut row: Row<'a>, model: &mut Model) {
        match keyword {
            "machine" => {
                let figures = row.filter_map(|field| field.split_once('='));
                // No pass predicts branches.
                for (key, value) in figures.filter(|&(key, _)| key != "mispredict-penalty") {
                    let position = MACHINE_KEYS.iter().position(|&known| known == key);
                    model.machine[position.expect("a machine has only known keys")] = number(value);
                }
            }
            "register-file" => {
                let _name = row.word();
                model.register_files.extend([row.number::<u16>(), row.number(), row.number()]);
                model.register_files.push(self.register_costs.add(row.flat_map(fields::<3>).collect()));
            }
            "resource" => {
                // LLVM numbers resources from 1, so the first row is blank.
                model.resources.resize(model.resources.len().max(RESOURCE_FIELDS), 0);
                model.resources.extend([
                    self.name(row.word()),
                    row.number(),
                    row.number(),
                    short(row.word()),
                ]);
                model.resources.push(self.members.add(row.flat_map(numbers).map(|it| it as u16).collect()));
            }
            "timing" => {
                model.timing_count += 1;
                assign(&mut model.class_timings, row.word(), model.timing_count);
                model.timings.extend(self.timing(row));
            }
            "itinerary" => assign(&mut model.class_itineraries, row.word(), self.itinerary(row)),
            "variant" => model.variants.extend(self.decisions(row)),
            "renaming" => model.renamings.extend(self.decisions(row)),
            _ => panic!("a model has a row that starts with {keyword}"),
        }
    }
}

fn lists_of_rows<'a>(
    blob: &mut Blob,
    name: &str,
    fields: usize,
    lists: impl IntoIterator<Item = &'a Vec<u16>>,
) {
    blob.lists(name, 2 * fields, lists, |list, out| {
        for &field in list {
            out.u16(field);
        }
    });
}

pub fn pack(facts: &Facts, blob: &mut Blob) {
    let text = facts.topic("models");
    let (mut shared, mut models) = (Shared { names: vec![""], ..Shared::default() }, Vec::<Model>::new());
    let (mut cpus, mut slow_opcodes) = (Vec::new(), Vec::new());
    for mut row in text.rows("models") {
        match row.word() {
            "high-latency" => slow_opcodes.extend(ranges(row.word()).flatten()),
            "model" => {
                cpus.extend(row.map(|cpu| (cpu, models.len() as u16)));
                models.push(Model::default());
            }
            keyword => {
                shared.read_row(keyword, row, models.last_mut().expect("a model's rows follow its name"))
            }
        }
    }

    blob.names("model-cpu-names", cpus.iter().map(|cpu| cpu.0));
    blob.table("model-of-cpu", cpus, |cpu, out| _ = out.u16(cpu.1));
    blob.names("model-names", shared.names);
    blob.table("model-slow-opcodes", slow_opcodes, |opcode, out| _ = out.u32(opcode));
    blob.table("model-machines", models.iter().flat_map(|model| model.machine), |field, out| {
        _ = out.u32(field)
    });
    lists_of_rows(blob, "model-resources", RESOURCE_FIELDS, models.iter().map(|model| &model.resources));
    lists_of_rows(blob, "model-register-files", 4, models.iter().map(|model| &model.register_files));
    lists_of_rows(blob, "model-timings", 5, models.iter().map(|model| &model.timings));
    lists_of_rows(blob, "model-class-timings", 1, models.iter().map(|model| &model.class_timings));
    lists_of_rows(blob, "model-class-itins", 1, models.iter().map(|model| &model.class_itineraries));
    let (variants, renamings): (Vec<_>, Vec<_>) =
        models.into_iter().map(|it| (it.variants, it.renamings)).unzip();
    for (name, decisions) in [("model-variants", variants), ("model-renamings", renamings)] {
        blob.lists(name, 8, decisions, |mut pairs, out| {
            pairs.sort_unstable();
            for [opcode, tree] in pairs {
                out.u32(opcode).u32(tree);
            }
        });
    }
    for (name, fields, pool) in [
        ("model-members", 1, &shared.members),
        ("model-register-costs", 3, &shared.register_costs),
        ("model-uses", 3, &shared.uses),
        ("model-writes", 2, &shared.writes),
        ("model-reads", 4, &shared.reads),
        ("model-operand-cycles", 2, &shared.operand_cycles),
        ("model-trees", 4, &shared.trees),
        ("model-sets", 2, &shared.sets),
    ] {
        lists_of_rows(blob, name, fields, &pool.lists);
    }
    blob.table("model-itineraries", shared.itineraries.concat(), |field, out| _ = out.u16(field));
    blob.lists("model-stages", 16, shared.stages, |stages, out| {
        for stage in stages {
            out.u64(stage[1]).u32(stage[0] as u32).u32(stage[2] as u32);
        }
    });
}
