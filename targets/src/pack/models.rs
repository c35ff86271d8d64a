//! Packs `models.txt` into the sections that `rllc_mir::sched_model` reads.

use std::collections::HashMap;

use super::text::range_of;
use super::{Blob, Facts, Result, Row, Text, ensure, number};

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
    fn add(&mut self, list: Vec<u16>) -> Result<u16> {
        let next = position(self.lists.len())?;
        Ok(*self.positions.entry(list).or_insert_with_key(|list| {
            self.lists.push(list.clone());
            next
        }))
    }
}

/// The rows of a model's lists are laid end to end, in the order of their fields.
#[derive(Default)]
struct Model {
    machine: [u32; MACHINE_KEYS.len()],
    resources: Vec<u16>,
    register_files: Vec<u16>,
    timings: Vec<u16>,
    timing_count: usize,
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
    /// For each stage, its units, its cycles and those until the next.
    stages: Vec<Vec<(u64, u16, u16)>>,
    operand_cycles: Pool,
    trees: Pool,
    sets: Pool,
}

/// The position of the next row of a table.
fn position(length: usize) -> Result<u16> {
    length.try_into().map_err(|_| "a table of the models has too many rows".to_owned())
}

/// The numbers of `1-4,7`.
fn numbers(text: &str) -> Result<Vec<usize>> {
    let mut numbers = Vec::new();
    for range in text.split(',') {
        let range = range_of(range)?;
        ensure!(numbers.len() < 1 << 20, "a row lists too many numbers");
        numbers.extend(range);
    }
    Ok(numbers)
}

/// The first and the last of each run of consecutive numbers, in rising order.
fn ranges(mut numbers: Vec<usize>) -> Vec<usize> {
    numbers.sort_unstable();
    numbers.chunk_by(|a, b| b - a <= 1).flat_map(|run| [run[0], run[run.len() - 1]]).collect()
}

/// A number that may be negative, as its 16 bits.
fn short(text: &str) -> Result<u16> {
    if text.starts_with('-') { Ok(number::<i16>(text)?.cast_unsigned()) } else { number(text) }
}

/// The numbers of `a:b:c`, padded with zeros.
fn fields<const COUNT: usize>(text: &str) -> Result<[u16; COUNT]> {
    let mut fields = [0; COUNT];
    for (field, text) in fields.iter_mut().zip(text.split(':')) {
        *field = short(text)?;
    }
    Ok(fields)
}

fn assign(by_class: &mut Vec<u16>, classes: &str, value: u16) -> Result {
    for class in numbers(classes)? {
        by_class.resize(by_class.len().max(class + 1), 0);
        by_class[class] = value;
    }
    Ok(())
}

impl Model {
    fn resource_count(&self) -> usize {
        self.resources.len() / RESOURCE_FIELDS
    }

    /// Checks what a resource or the machine says of other resources, which may be listed after it.
    fn check_resources(&self, members: &Pool) -> Result {
        let is_resource = |number: usize| (1..self.resource_count()).contains(&number);
        for &[_, units, outer, _, group] in self.resources.as_chunks::<RESOURCE_FIELDS>().0.iter().skip(1) {
            let mut others =
                members.lists[usize::from(group)].iter().chain(Some(&outer).filter(|&&outer| outer != 0));
            ensure!(
                units > 0 && others.all(|&other| is_resource(other.into())),
                "a resource has no units, or names no resource"
            );
        }
        let [.., load_queue, store_queue] = self.machine;
        ensure!(
            [load_queue, store_queue].iter().all(|&queue| queue == 0 || is_resource(queue as usize)),
            "a queue is no resource"
        );
        Ok(())
    }
}

impl<'a> Shared<'a> {
    fn timing(&mut self, mut row: Row<'_>, model: &Model) -> Result<[u16; 5]> {
        let (micro_ops, mut flags) = (row.number()?, 0);
        let (mut uses, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
        for field in row {
            if let Some(bit) = TIMING_FLAGS.iter().position(|&flag| flag == field) {
                flags |= 1 << bit;
                continue;
            }
            let (letter, rest) = field.split_at(1);
            match (letter, &rest.split(':').collect::<Vec<_>>()[..]) {
                ("u", _) => {
                    let used = fields::<3>(rest)?;
                    ensure!(
                        (1..model.resource_count()).contains(&used[0].into()),
                        "`{field}` uses no resource"
                    );
                    uses.extend(used);
                }
                ("w", _) => writes.extend(fields::<2>(rest)?),
                ("r", &[used, writers, advance]) => {
                    for writers in writers.split(',').map(range_of) {
                        let (first, last) = writers?.into_inner();
                        reads.extend([short(used)?, position(first)?, position(last)?, short(advance)?]);
                    }
                }
                _ => return Err(format!("no timing has the field `{field}`")),
            }
        }
        Ok([micro_ops, flags, self.uses.add(uses)?, self.writes.add(writes)?, self.reads.add(reads)?])
    }

    fn itinerary(&mut self, mut row: Row<'_>) -> Result<u16> {
        let (micro_ops, mut stages, mut cycles) = (row.number()?, Vec::new(), Vec::new());
        for field in row {
            let (letter, rest) = field.split_at(1);
            match (letter, &rest.split(':').collect::<Vec<_>>()[..]) {
                ("s", &[cycles, units, next]) => {
                    stages.push((number(units)?, number(cycles)?, number(next)?))
                }
                ("o", _) => cycles.extend(fields::<2>(rest)?),
                _ => return Err(format!("no itinerary has the field `{field}`")),
            }
        }
        self.stages.push(stages);
        let position = position(self.itineraries.len())?;
        self.itineraries.push([micro_ops, position, self.operand_cycles.add(cycles)?]);
        Ok(position)
    }

    /// Pairs of an opcode and a tree.
    fn decisions(&mut self, mut row: Row<'a>, facts: &Facts<'_>) -> Result<Vec<[u32; 2]>> {
        let opcodes = row.word()?;
        let (mut nodes, mut awaiting_no): (Vec<[u16; 4]>, Vec<usize>) = Default::default();
        let mut is_whole = false;
        for field in row {
            let parts: Vec<&str> = field.split(':').collect();
            let Some(test) = TESTS.iter().position(|&test| test == parts[0]) else {
                nodes.push([0, 0, number(field)?, 0]);
                is_whole = awaiting_no.is_empty();
                if let Some(test) = awaiting_no.pop() {
                    nodes[test][3] = position(nodes.len())?;
                }
                continue;
            };
            let argument = match parts[..] {
                ["same", _, other] => number(other)?,
                [test, _, set] => {
                    let mut set = numbers(set)?;
                    if test == "reg" {
                        set = set.into_iter().map(|reg| facts.registers.id(reg)).collect::<Result<_>>()?;
                    }
                    self.sets.add(ranges(set).into_iter().map(position).collect::<Result<_>>()?)?
                }
                _ => 0,
            };
            is_whole = false;
            awaiting_no.push(nodes.len());
            nodes.push([test as u16 + 1, number(parts.get(1).unwrap_or(&""))?, argument, 0]);
        }
        ensure!(is_whole, "the decision tree of the opcodes {opcodes} ends early");
        let tree = self.trees.add(nodes.concat())?;
        numbers(opcodes)?
            .into_iter()
            .map(|opcode| Ok([facts.opcodes.id(opcode)? as u32, tree.into()]))
            .collect()
    }

    fn read_row(&mut self, keyword: &str, mut row: Row<'a>, model: &mut Model, facts: &Facts<'_>) -> Result {
        match keyword {
            "machine" => {
                let figures = row.filter_map(|field| field.split_once('='));
                // No pass predicts branches.
                for (key, value) in figures.filter(|&(key, _)| key != "mispredict-penalty") {
                    let position = MACHINE_KEYS.iter().position(|&known| known == key);
                    model.machine[position.ok_or_else(|| format!("no machine has the key `{key}`"))?] =
                        number(value)?;
                }
            }
            "register-file" => {
                model.register_files.push(position(self.names.len())?);
                self.names.push(row.word()?);
                model.register_files.extend([row.number::<u16>()?, row.number()?, row.number()?]);
                let mut costs = Vec::new();
                for field in row {
                    let [class, cost, removes_moves] = fields(field)?;
                    costs.extend([facts.classes.short(class)?, cost, removes_moves]);
                }
                model.register_files.push(self.register_costs.add(costs)?);
            }
            "resource" => {
                // LLVM numbers resources from 1, so the first row is blank.
                model.resources.resize(model.resources.len().max(RESOURCE_FIELDS), 0);
                model.resources.push(position(self.names.len())?);
                self.names.push(row.word()?);
                model.resources.extend([row.number()?, row.number()?, short(row.word()?)?]);
                let members = row.next().map_or(Ok(Vec::new()), numbers)?;
                model
                    .resources
                    .push(self.members.add(members.into_iter().map(position).collect::<Result<_>>()?)?);
            }
            "timing" => {
                model.timing_count += 1;
                assign(&mut model.class_timings, row.word()?, position(model.timing_count)?)?;
                let timing = self.timing(row, model)?;
                model.timings.extend(timing);
            }
            "itinerary" => assign(&mut model.class_itineraries, row.word()?, self.itinerary(row)?)?,
            "variant" => model.variants.extend(self.decisions(row, facts)?),
            "renaming" => model.renamings.extend(self.decisions(row, facts)?),
            _ => return Err(format!("no row of a model starts with `{keyword}`")),
        }
        Ok(())
    }
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    let (mut shared, mut models) = (Shared { names: vec![""], ..Shared::default() }, Vec::<Model>::new());
    let (mut cpus, mut slow_opcodes) = (Vec::new(), Vec::new());
    for mut row in text.rows("models") {
        match row.word()? {
            "high-latency" => {
                for opcode in numbers(row.word()?)? {
                    slow_opcodes.push(facts.opcodes.id(opcode)?);
                }
            }
            "model" => {
                let model = position(models.len())?;
                cpus.extend(row.map(|cpu| (cpu, model)));
                models.push(Model::default());
            }
            keyword => {
                shared.read_row(keyword, row, models.last_mut().ok_or("a row is in no model")?, facts)?
            }
        }
    }
    for model in &models {
        model.check_resources(&shared.members)?;
    }

    blob.names("model-cpu-names", cpus.iter().map(|cpu| cpu.0))?;
    blob.shorts("model-of-cpu", cpus.iter().map(|cpu| cpu.1))?;
    blob.names("model-names", shared.names)?;
    blob.words("model-slow-opcodes", ranges(slow_opcodes).into_iter().map(|opcode| opcode as u32))?;
    blob.words("model-machines", models.iter().flat_map(|model| model.machine))?;
    blob.row_lists("model-resources", RESOURCE_FIELDS, models.iter().map(|model| &model.resources))?;
    blob.row_lists("model-register-files", 5, models.iter().map(|model| &model.register_files))?;
    blob.row_lists("model-timings", 5, models.iter().map(|model| &model.timings))?;
    blob.short_lists("model-class-timings", models.iter().map(|model| &model.class_timings))?;
    blob.short_lists("model-class-itins", models.iter().map(|model| &model.class_itineraries))?;
    let (variants, renamings): (Vec<_>, Vec<_>) =
        models.into_iter().map(|it| (it.variants, it.renamings)).unzip();
    for (name, decisions) in [("model-variants", variants), ("model-renamings", renamings)] {
        blob.lists(name, 8, decisions, |mut pairs, out| {
            pairs.sort_unstable();
            for [opcode, tree] in pairs {
                out.u32(opcode).u32(tree);
            }
            Ok(())
        })?;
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
        blob.row_lists(name, fields, &pool.lists)?;
    }
    blob.shorts("model-itineraries", shared.itineraries.concat())?;
    blob.lists("model-stages", 16, shared.stages, |stages, out| {
        for (units, cycles, next_cycles) in stages {
            out.u64(units).u32(cycles.into()).u32(next_cycles.into());
        }
        Ok(())
    })
}
