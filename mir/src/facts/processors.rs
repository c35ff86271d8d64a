//! Subtarget features, CPUs and hardware modes (`HwMode`).

use zerocopy::{FromBytes, Immutable};

use super::{Blob, IdNames, Lists, Names, OperandDesc, TargetFacts, id_names};
use crate::PhysReg;

/// A feature of one target, such as `+sse2`. In LLVM this is `SubtargetFeature`.
#[doc(alias = "SubtargetFeature")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feature(pub u16);

/// A set of one target's features. In LLVM this is `FeatureBitset`.
#[doc(alias = "FeatureBitset")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, FromBytes, Immutable)]
#[repr(transparent)]
pub struct FeatureSet([u64; 8]);

impl FeatureSet {
    /// Whether the set has a feature.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        super::blob::has_bit(&self.0, feature.0.into())
    }

    /// Turns one feature on or off, whatever it implies.
    pub fn set(&mut self, feature: Feature, on: bool) {
        if let Some(word) = self.0.get_mut(usize::from(feature.0 / 64)) {
            *word = *word & !(1 << (feature.0 % 64)) | u64::from(on) << (feature.0 % 64);
        }
    }

    fn add_all(&mut self, other: Option<&Self>) {
        for (word, more) in self.0.iter_mut().zip(other.map_or([0; 8], |set| set.0)) {
            *word |= more;
        }
    }
}

/// The tables that depend on the `HwMode`.
#[derive(Clone, Copy)]
pub(crate) struct Mode {
    pub operand_classes: &'static [u16],
    /// For each class, its size, spill size and spill alignment in bits.
    pub class_sizes: &'static [[u32; 3]],
    /// Sorted pairs of a register and its DWARF number.
    pub dwarf_numbers: &'static [[u32; 2]],
    /// Sorted pairs of a DWARF number and its register.
    pub dwarf_registers: &'static [[u32; 2]],
    /// Pairs of a class and a member that its order of allocation leaves out.
    pub never_allocated: &'static [[u16; 2]],
}

impl Mode {
    pub fn allocates(&self, class: crate::RegClassId, reg: PhysReg) -> bool {
        self.never_allocated.binary_search(&[class.0, reg.0]).is_err()
    }
}

pub(super) struct Tables {
    feature_names: IdNames,
    /// For each feature, itself and all that it implies.
    implied: &'static [FeatureSet],
    cpu_names: Names,
    cpu_features: &'static [FeatureSet],
    tune_features: &'static [FeatureSet],
    mode_names: Names,
    operand_classes: Lists<u16>,
    class_sizes: Lists<[u32; 3]>,
    dwarf_numbers: Lists<[u32; 2]>,
    dwarf_registers: Lists<[u32; 2]>,
    never_allocated: Lists<[u16; 2]>,
}

impl Tables {
    pub(super) fn new(blob: Blob, built_in: Option<Blob>) -> Self {
        Self {
            feature_names: id_names!(blob, built_in, "feature"),
            implied: blob.table("implied-features"),
            cpu_names: blob.names("cpu-names"),
            cpu_features: blob.table("cpu-features"),
            tune_features: blob.table("tune-features"),
            mode_names: blob.names("mode-names"),
            operand_classes: blob.lists("operand-classes"),
            class_sizes: blob.lists("class-sizes"),
            dwarf_numbers: blob.lists("dwarf-numbers"),
            dwarf_registers: blob.lists("dwarf-registers"),
            never_allocated: blob.lists("never-allocated"),
        }
    }
}

impl TargetFacts {
    /// Every feature's name.
    pub fn feature_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.processors.feature_names.iter()
    }

    /// A feature's name.
    pub fn feature_name(&self, feature: Feature) -> &'static str {
        self.processors.feature_names.get(feature.0.into())
    }

    /// The feature with this name, which has no `+` or `-` before it.
    pub fn find_feature(&self, name: &str) -> Option<Feature> {
        self.processors.feature_names.find(name).map(|index| Feature(index as u16))
    }

    /// Every CPU's name.
    pub fn cpu_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.processors.cpu_names.iter()
    }

    /// Whether the target has a CPU of this name.
    pub fn has_cpu(&self, name: &str) -> bool {
        self.processors.cpu_names.find(name).is_some()
    }

    /// The features of a CPU tuned for another, changed by a list such as `+a,-b`. Unknown names add nothing.
    pub fn features_of(&self, cpu: &str, tune_cpu: &str, changes: &str) -> FeatureSet {
        let tables = &self.processors;
        let mut set = FeatureSet::default();
        set.add_all(tables.cpu_names.find(cpu).and_then(|cpu| tables.cpu_features.get(cpu)));
        set.add_all(tables.cpu_names.find(tune_cpu).and_then(|cpu| tables.tune_features.get(cpu)));
        for change in changes.split(',').map(str::trim) {
            let name = change.strip_prefix(['+', '-']).unwrap_or(change);
            if let Some(feature) = self.find_feature(&name.to_ascii_lowercase()) {
                self.change_feature(&mut set, feature, !change.starts_with('-'));
            }
        }
        set
    }

    /// Turns a feature on with all that it implies, or off with all that implies it. In LLVM this is
    /// `MCSubtargetInfo::ApplyFeatureFlag`.
    #[doc(alias = "ApplyFeatureFlag")]
    pub fn change_feature(&self, set: &mut FeatureSet, feature: Feature, on: bool) {
        if on {
            return set.add_all(self.processors.implied.get(usize::from(feature.0)));
        }
        for (other, implied) in self.processors.implied.iter().enumerate() {
            if implied.has(feature) {
                set.set(Feature(other as u16), false);
            }
        }
    }

    /// The size of the registers that an operand takes in the target's first mode; `None` if it takes none.
    pub fn operand_bits_in_first_mode(&self, operand: &OperandDesc) -> Option<u32> {
        let class = operand.class(self.processors.operand_classes.get(0))?;
        Some(self.processors.class_sizes.get(0).get(usize::from(class))?[0])
    }

    /// The tables of a `HwMode`. The empty name stands for the target's first mode.
    pub(crate) fn mode(&self, name: &str) -> Mode {
        let tables = &self.processors;
        let found = tables.mode_names.find(name);
        let may_lack_it = name.is_empty() || self.other_llvm().is_some();
        debug_assert!(found.is_some() || may_lack_it, "{} has no HwMode `{name}`", self.name);
        let index = found.unwrap_or(0);
        Mode {
            operand_classes: tables.operand_classes.get(index),
            class_sizes: tables.class_sizes.get(index),
            dwarf_numbers: tables.dwarf_numbers.get(index),
            dwarf_registers: tables.dwarf_registers.get(index),
            never_allocated: tables.never_allocated.get(index),
        }
    }
}
