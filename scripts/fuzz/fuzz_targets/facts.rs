//! Any bytes are opened as a facts file or refused, and every table of what opens can be read.
#![no_main]

use rllc_mir::facts::TargetFacts;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::subtarget::Triple;
use rllc_targets::{FactsFile, Subtargets, TARGETS};

const HEADER_BYTES: usize = 32;
const ENTRY_BYTES: usize = 64;

/// Makes the length and the checksums right, so that a change gets past them.
fn reseal(file: &mut [u8]) -> Option<()> {
    let number = |file: &[u8], at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let directory = HEADER_BYTES..HEADER_BYTES + number(file, 12)?.min(64) * ENTRY_BYTES;
    for entry in directory.clone().step_by(ENTRY_BYTES) {
        let part = file.get(number(file, entry + 48)?..)?.get(..number(file, entry + 56)?)?;
        let checksum = crc32fast::hash(part);
        file[entry + 44..][..4].copy_from_slice(&checksum.to_le_bytes());
    }
    let (length, checksum) = (file.len() as u64, crc32fast::hash(file.get(directory)?));
    file[16..24].copy_from_slice(&length.to_le_bytes());
    file[24..28].copy_from_slice(&checksum.to_le_bytes());
    Some(())
}

fn read_every_table(facts: &TargetFacts) {
    let mut names: Vec<&str> = facts.feature_names().chain(facts.mask_names()).collect();
    for opcode in facts.opcodes() {
        names.push(facts.opcode_name(facts.namesake(opcode)));
        names.extend(facts.implicit_defs(opcode).iter().map(|&reg| facts.reg_name(reg)));
        names.extend(facts.operands(opcode).iter().filter_map(|it| Some(facts.operand_name(it.name()?))));
    }
    for reg in facts.regs().chain(facts.added_reserved_regs()) {
        let related = facts.aliases(reg).chain(facts.sub_regs(reg)).chain(facts.super_regs(reg));
        names.extend(related.filter(|&other| facts.regs_overlap(reg, other)).map(|reg| facts.reg_name(reg)));
    }
    for class in facts.classes().chain(facts.largest_classes_of_pressure_sets().iter().flatten().copied()) {
        let parts =
            facts.sub_reg_indices().filter_map(|index| facts.matching_super_class(class, class, index));
        names.extend(parts.chain(facts.subclasses(class)).map(|class| facts.class_title(class)));
    }
    for cpu in facts.cpu_names() {
        let model = SchedModel::of_cpu(facts, cpu);
        names.extend(model.resources().iter().map(|resource| model.resource_name(resource)));
        std::hint::black_box(model.timings().map(|timing| timing.latency()).max());
    }
    names.extend(facts.header_keys().map(|key| key.name).chain(facts.direct_flags().map(|flag| flag.1)));
    for name in names {
        assert!(name.is_ascii());
        std::hint::black_box((facts.find_opcode(name), facts.find_reg(name), facts.find_class(name)));
    }
}

fn open(bytes: &[u8]) {
    // SAFETY: nothing that refers to the bytes is used after this call. Leaking them would exhaust the memory.
    let Ok(file) = FactsFile::new(unsafe { &*std::ptr::from_ref(bytes) }) else { return };
    if file.is_packed_by_another() {
        // These are the loader's own steps, but they free the tables afterwards.
        let packed = file
            .text()
            .ok()
            .filter(|text| text.targets.contains_key("lanai"))
            .and_then(|text| text.pack().ok());
        return packed.map_or((), |packed| open(&packed.bytes));
    }
    for (_, triple) in TARGETS {
        if let Some(Ok(subtargets)) =
            Subtargets::new(Triple::new(triple), "", "").map(|it| it.with_facts(&file))
        {
            read_every_table(subtargets.base().facts());
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut resealed = bytes.to_vec();
    if reseal(&mut resealed).is_some() { open(&resealed) } else { open(bytes) }
});
