//! Fits the facts of another LLVM to the built-in ones, for which the hooks were written.
//!
//! A hook that matches an opcode's constant assumes that opcode's operands. So an opcode keeps its built-in id
//! only if its description agrees with the built-in one. Otherwise it is appended like a new opcode, and no
//! constant matches it. The extractor's rules for memory opcodes go by names, which a fork may use otherwise,
//! so their results are kept only where something else confirms them.

use rllc_mir::facts::{Blob, OpcodeFlags, OperandDesc, TargetFacts, generic};
use rllc_mir::{Opcode, PhysReg, RegMaskId};
use zerocopy::IntoBytes;

use super::{PackedFacts, aligned_copy};
use crate::common::commuting::Swaps;
use crate::common::memory::{MemAccessDesc, MemAccessTable};
use crate::pack::{self, Fit, KnownIds, Topics};

/// A built-in feature that the hooks ask for, and the feature that stands for it in an LLVM that lacks it.
const OLDER_FEATURES: [(&str, &str); 3] = [
    ("addressablelocalmemorysize65536", "localmemorysize65536"),
    ("vgpr-align2", "gfx90a-insts"),
    ("fuse-cset", "fuse-csel"),
];

/// The flags that are part of what an opcode means. The others are hints, or only restrict motion.
const MEANINGFUL_FLAGS: OpcodeFlags = OpcodeFlags::VARIADIC
    .union(OpcodeFlags::RETURN)
    .union(OpcodeFlags::CALL)
    .union(OpcodeFlags::BARRIER)
    .union(OpcodeFlags::TERMINATOR)
    .union(OpcodeFlags::BRANCH)
    .union(OpcodeFlags::INDIRECT_BRANCH)
    .union(OpcodeFlags::MAY_LOAD)
    .union(OpcodeFlags::MAY_STORE);

/// How many opcodes a warning names.
const NAMED_IN_WARNING: usize = 5;

/// Packs one target of another LLVM.
pub(super) fn pack(built_in: &TargetFacts, topics: &Topics<'_>) -> Result<PackedFacts, String> {
    let name = built_in.name();
    let pack = |fit: &Fit| {
        pack::pack(topics, fit, cfg!(target_endian = "big"))
            .map_err(|cause| format!("the facts of {name} are malformed: {cause}"))
    };
    // A first packing, with LLVM's own numbers, lets both sets of facts be read through the same views.
    let words = aligned_copy(&pack(&Fit::default())?);
    // SAFETY: nothing that borrows from `other` is in `fit` or the warnings, which alone outlive `words`.
    let bytes = unsafe { &*std::ptr::from_ref::<[u8]>(words.as_bytes()) };
    let other =
        TargetFacts::new(name, Blob::from_file(bytes).ok_or("the packer has laid out its tables wrongly")?);
    let (fit, undescribed) = Comparison { built_in, other: &other }.fit();

    let mut warnings = Vec::new();
    if !undescribed.is_empty() {
        let (count, examples) =
            (undescribed.len(), undescribed[..undescribed.len().min(NAMED_IN_WARNING)].join(", "));
        warnings.push(format!(
            "{name}: memory queries get no answer for {count} of the opcodes that LLVM 22 lacks or defines \
             otherwise, since nothing confirms where their address is: {examples}{}",
            if count > NAMED_IN_WARNING { ", ..." } else { "" }
        ));
    }
    Ok(PackedFacts { bytes: pack(&fit)?, warnings })
}

struct Comparison<'c> {
    built_in: &'c TargetFacts,
    /// Its ids are its LLVM's numbers.
    other: &'c TargetFacts,
}

impl Comparison<'_> {
    /// The fit, and the names of the opcodes whose memory access it leaves undescribed.
    fn fit(&self) -> (Fit, Vec<String>) {
        let (built_in, blob) = (self.built_in, self.built_in.blob());
        let fields = |names, masks| blob.names(names).iter().zip(blob.table(masks).iter().copied()).collect();
        let mut fit = Fit {
            opcode_fields: fields("opcode-field-names", "opcode-fields"),
            class_fields: fields("class-field-names", "class-fields"),
            masks: (0..built_in.mask_count())
                .map(|mask| built_in.mask_words(RegMaskId(mask as u16)))
                .collect(),
            ..Fit::default()
        };
        for kind in ["operand", "register", "index", "mask", "class", "bank", "feature"] {
            fit.known.insert(kind, self.known_ids(kind, |_, _| true));
        }
        for (wanted, older) in OLDER_FEATURES {
            if let (Some(twin), None, Some(_)) = (
                built_in.find_feature(wanted),
                self.other.find_feature(wanted),
                self.other.find_feature(older),
            ) {
                fit.feature_twins.push((older, twin.0));
            }
        }
        let opcodes = self.known_ids("opcode", |ours, theirs| {
            self.means_the_same(Opcode(ours as u32), Opcode(theirs as u32))
        });
        let undescribed = self.fit_opcodes(&opcodes, &mut fit);
        fit.known.insert("opcode", opcodes);
        (fit, undescribed)
    }

    /// Gives each name of a kind its built-in id, if `agrees` with that id and the name's number.
    fn known_ids(&self, kind: &str, agrees: impl Fn(usize, usize) -> bool) -> KnownIds {
        let [ours, theirs] =
            [self.built_in, self.other].map(|facts| facts.blob().names(&format!("{kind}-names")));
        let id = |(number, name)| {
            let is_first = theirs.find(name) == Some(number);
            ours.find(name).filter(|&id| is_first && agrees(id, number))
        };
        KnownIds { count: ours.count(), ids: theirs.iter().enumerate().map(id).collect() }
    }

    /// Whether two opcodes of one name have the same operands and the same kinds of effect.
    fn means_the_same(&self, ours: Opcode, theirs: Opcode) -> bool {
        // The IR itself is built on `PHI`, `COPY` and their kin.
        if ours < generic::G_ASSERT_SEXT {
            return true;
        }
        let sides = [(self.built_in, ours), (self.other, theirs)];
        let [a, b] = sides.map(|(facts, opcode)| {
            let desc = facts.opcode(opcode);
            let names = |regs: &[PhysReg]| {
                let mut names: Vec<&str> = regs.iter().map(|&reg| facts.reg_name(reg)).collect();
                names.sort_unstable();
                names
            };
            let operands: Vec<_> =
                facts.operands(opcode).iter().map(|operand| Role::of(operand, facts)).collect();
            let implicit = [facts.implicit_uses(opcode), facts.implicit_defs(opcode)].map(names);
            (desc.flags() & MEANINGFUL_FLAGS, desc.num_defs(), operands, implicit)
        });
        a == b
    }

    /// Decides what is believed of each opcode, and returns the names of those left undescribed.
    fn fit_opcodes(&self, opcodes: &KnownIds, fit: &mut Fit) -> Vec<String> {
        let [our_accesses, their_accesses] =
            [self.built_in, self.other].map(|facts| MemAccessTable::new(facts.blob()));
        let our_swaps = Swaps::new(self.built_in.blob());
        let divergent: &[u64] = self.built_in.blob().table("divergent-opcodes");
        let mut undescribed = Vec::new();
        for (theirs, kept) in self.other.opcodes().zip(&opcodes.ids) {
            let (name, kept) = (self.other.opcode_name(theirs), kept.map(|id| Opcode(id as u32)));
            if let Some(access) = their_accesses.of_opcode(theirs) {
                let built_in = kept.and_then(|ours| our_accesses.of_opcode(ours));
                if !is_confirmed(access, built_in) {
                    fit.undescribed.insert(theirs.index());
                    undescribed.push(name.to_owned());
                }
            }
            if let Some(ours) = kept {
                fit.built_in_ts_flags.insert(theirs.index(), self.built_in.opcode(ours).ts_flags());
            }
            // What LLVM 22 or the extractor's rules have corrected stays corrected.
            if let Some(namesake) = self.built_in.find_opcode(name) {
                if !our_swaps.has(namesake) {
                    fit.uncommuted.insert(theirs.index());
                }
                if rllc_mir::facts::has_bit(divergent, namesake.index()) {
                    fit.divergent.push(theirs.index());
                }
            }
        }
        undescribed
    }
}

/// Whether the extractor's rule for an opcode is borne out: LLVM's own query finds the same base and offset and
/// no greater width, or the same opcode has the same address in the built-in facts, or the rule claims to know
/// no address.
fn is_confirmed(access: &MemAccessDesc, built_in: Option<&MemAccessDesc>) -> bool {
    let llvm_agrees =
        u16::try_from(access.in_llvm_view).is_ok_and(|width| width <= access.width || access.width == 0);
    llvm_agrees || access.is_hidden() || built_in.is_some_and(|known| known.has_address_of(access))
}

/// What an operand is to its opcode. Classes are renamed and split between releases, so only their size counts.
#[derive(PartialEq)]
struct Role {
    register_bits: Option<u32>,
    name: Option<&'static str>,
    tied_to: Option<usize>,
    generic_type: Option<usize>,
    is_optional_def: bool,
}

impl Role {
    fn of(operand: &OperandDesc, facts: &TargetFacts) -> Self {
        Self {
            register_bits: facts.operand_bits_in_first_mode(operand),
            name: operand.name().map(|name| facts.operand_name(name)),
            tied_to: operand.tied_to(),
            generic_type: operand.generic_type_index(),
            is_optional_def: operand.is_optional_def(),
        }
    }
}
