//! Turns the text of one target's facts into the blob that `rllc_mir::facts` reads.
//!
//! The build script packs the built-in facts with this module, and the library packs those of another LLVM.
//! So it uses only the standard library, and any fault in the text is an error, never a panic.

mod blob;
mod classes;
mod commuting;
mod fields;
mod folding;
mod immediates;
mod keys;
mod layouts;
mod memory;
mod models;
mod numbering;
mod opcodes;
mod processors;
mod registers;
mod symbols;
mod text;
mod uniformity;

use std::collections::{HashMap, HashSet};

use blob::{ABSENT, Blob, Bytes, bit_set};
pub use numbering::KnownIds;
use numbering::Numbering;
use text::{Row, Text, at, ensure, number};

/// An error is a sentence about the text.
pub type Result<T = ()> = std::result::Result<T, String>;

/// The text of each topic, by the topic's name.
pub type Topics<'t> = HashMap<&'t str, &'t str>;

type Packer = fn(&Text<'_>, &Facts<'_>, &mut Blob) -> Result;

/// Each topic, whether every target must have it, and the function that adds its sections to the blob. A topic
/// that is added later must be optional, since existing facts files lack it.
const TOPICS: [(&str, bool, Packer); 15] = [
    ("opcodes", true, opcodes::pack),
    ("registers", true, registers::pack),
    ("classes", true, classes::pack),
    ("processors", true, processors::pack),
    ("symbols", true, symbols::pack),
    ("layouts", true, layouts::pack),
    ("uniformity", false, uniformity::pack),
    ("models", true, models::pack),
    ("memory", true, memory::pack),
    ("commuting", true, commuting::pack),
    ("folding", false, folding::pack),
    ("immediates", false, immediates::pack),
    ("fields", false, fields::pack),
    ("keys", true, keys::pack),
    ("reserved", true, registers::pack_reserved),
];

/// How the facts of another LLVM are fitted to the built-in ones. The default leaves them as they are.
#[derive(Default)]
pub struct Fit {
    /// By the kind of name, such as `opcode` or `class`.
    pub known: HashMap<&'static str, KnownIds>,
    /// The built-in mask of each field of an opcode's `TSFlags`, and of a class's.
    pub opcode_fields: Vec<(&'static str, u64)>,
    pub class_fields: Vec<(&'static str, u64)>,
    /// The built-in `TSFlags` of an opcode, by its number in this LLVM. They give the bits that no field has.
    pub built_in_ts_flags: HashMap<usize, u64>,
    /// The opcodes whose memory access is left undescribed, and those that are not commuted, by their numbers.
    pub undescribed: HashSet<usize>,
    pub uncommuted: HashSet<usize>,
    /// The numbers of the opcodes that diverge, whatever this LLVM says.
    pub divergent: Vec<usize>,
    /// Each built-in regmask, which stands in for one that this LLVM lacks.
    pub masks: Vec<&'static [u32]>,
    /// A feature of this LLVM, and the id of a built-in one that it stands for.
    pub feature_twins: Vec<(&'static str, u16)>,
}

/// What every topic needs to know of the others.
struct Facts<'f> {
    fit: &'f Fit,
    opcodes: Numbering,
    operand_names: Numbering,
    registers: Numbering,
    indices: Numbering,
    masks: Numbering,
    classes: Numbering,
    banks: Numbering,
    features: Numbering,
    unit_count: usize,
    fields: Text<'f>,
}

impl<'f> Facts<'f> {
    fn new(topic: impl Fn(&str) -> Text<'f>, fit: &'f Fit) -> Result<Self> {
        let (opcodes, registers, classes) = (topic("opcodes"), topic("registers"), topic("classes"));
        let numbering = |kind, names: Vec<String>| Numbering::new(kind, names, fit.known.get(kind));
        let listed = |kind, text: &Text<'_>, section| {
            numbering(kind, text.names(section).map(str::to_owned).collect())
        };
        let register_names = registers.names("registers").map(registers::tuple_name);
        Ok(Self {
            fit,
            opcodes: listed("opcode", &opcodes, "opcodes")?,
            operand_names: numbering("operand", opcodes::operand_names(&opcodes))?,
            registers: numbering("register", register_names.collect::<Result<_>>()?)?,
            indices: listed("index", &registers, "indices")?,
            masks: listed("mask", &registers, "masks")?,
            classes: listed("class", &classes, "classes")?,
            banks: listed("bank", &classes, "banks")?,
            features: listed("feature", &topic("processors"), "features")?,
            unit_count: classes.rows("units").count(),
            fields: topic("fields"),
        })
    }
}

/// Packs one target, in the given byte order. A topic that this version does not know is ignored.
pub fn pack(topics: &Topics<'_>, fit: &Fit, big_endian: bool) -> Result<Vec<u8>> {
    for (name, is_required, _) in TOPICS {
        ensure!(!is_required || topics.contains_key(name), "the topic `{name}` is missing");
        ensure!(topics.get(name).is_none_or(|text| text.is_ascii()), "the topic `{name}` is not ASCII text");
    }
    let topic = |name: &str| Text::new(topics.get(name).copied().unwrap_or_default());
    let facts = Facts::new(topic, fit)?;
    let mut blob = Blob::new(big_endian);
    for names in [&facts.opcodes, &facts.operand_names, &facts.registers, &facts.indices] {
        names.write(&mut blob)?;
    }
    for names in [&facts.masks, &facts.classes, &facts.banks, &facts.features] {
        names.write(&mut blob)?;
    }
    for (name, _, pack) in TOPICS {
        pack(&topic(name), &facts, &mut blob).map_err(|cause| format!("in the topic `{name}`, {cause}"))?;
    }
    blob.finish()
}
