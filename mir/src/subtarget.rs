//! A target as one function sees it: triple, CPU, features and hardware mode.

use std::sync::OnceLock;

use crate::facts::{Feature, FeatureSet, Mode, OperandDesc, TargetFacts};
use crate::sched_model::SchedModel;
pub use crate::triple::{Arch, Triple};
use crate::{Opcode, PhysReg, RegClassId, Target};

/// The CPU, features and mode that a back end settles on, given what the user asked for.
#[doc(hidden)]
pub struct Processor {
    pub cpu: String,
    pub tune_cpu: String,
    pub features: FeatureSet,
    /// The name of a hardware mode in the target's facts.
    pub mode: &'static str,
}

impl Processor {
    /// A CPU, or `default_cpu` if it is empty, with a list of changes to its features. It is tuned for
    /// itself if `tune_cpu` is empty, and has the target's first mode.
    pub fn new(facts: &TargetFacts, cpu: &str, default_cpu: &str, tune_cpu: &str, changes: &str) -> Self {
        let cpu = if cpu.is_empty() { default_cpu } else { cpu };
        let tune_cpu = if tune_cpu.is_empty() { cpu } else { tune_cpu };
        let features = facts.features_of(cpu, tune_cpu, changes);
        Self { cpu: cpu.to_owned(), tune_cpu: tune_cpu.to_owned(), features, mode: "" }
    }
}

/// What llc's flags say of a target, besides its triple, CPU and features.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TargetOptions {
    /// `-target-abi`, if it fits the triple.
    pub abi: Option<&'static str>,
    /// The `frame-pointer` attribute of the functions that have none.
    pub frame_pointer: Option<&'static str>,
    /// `-relocation-model=pic`.
    pub is_pic: bool,
}

/// A target with a triple, a CPU and features. Functions with equal attributes share one.
pub struct Subtarget {
    target: &'static dyn Target,
    facts: &'static TargetFacts,
    triple: Triple,
    data_layout: &'static str,
    cpu: String,
    tune_cpu: String,
    features: FeatureSet,
    mode: Mode,
    options: TargetOptions,
    pub(crate) sched_model: OnceLock<SchedModel>,
}

impl Subtarget {
    #[doc(hidden)]
    pub fn new(
        target: &'static dyn Target,
        facts: &'static TargetFacts,
        triple: Triple,
        processor: Processor,
    ) -> Self {
        let Processor { cpu, tune_cpu, features, mode } = processor;
        let data_layout = facts.data_layout(&triple);
        Self {
            target,
            facts,
            triple,
            data_layout,
            cpu,
            tune_cpu,
            features,
            mode: facts.mode(mode),
            options: TargetOptions::default(),
            sched_model: OnceLock::new(),
        }
    }

    #[doc(hidden)]
    pub fn with_options(self, options: TargetOptions) -> Self {
        Self { options, ..self }
    }

    #[doc(hidden)]
    #[inline]
    pub fn options(&self) -> &TargetOptions {
        &self.options
    }

    /// The target's hooks.
    #[inline]
    pub fn target(&self) -> &'static dyn Target {
        self.target
    }

    /// The target's tables: the built-in ones, or those of a facts file.
    #[doc(hidden)]
    #[inline]
    pub fn facts(&self) -> &'static TargetFacts {
        self.facts
    }

    /// The triple.
    #[inline]
    pub fn triple(&self) -> &Triple {
        &self.triple
    }

    /// The data layout that llc uses for the triple, whatever the IR states.
    #[doc(hidden)]
    pub fn data_layout(&self) -> &'static str {
        self.data_layout
    }

    /// The CPU: the back end's default if none was named.
    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// The CPU whose scheduling model and tuning apply.
    pub fn tune_cpu(&self) -> &str {
        &self.tune_cpu
    }

    /// Whether the two accept and run the same code.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        // The triple and the features decide the first four, and tuning changes no behaviour.
        let Self {
            target: _,
            facts: _,
            mode: _,
            data_layout: _,
            tune_cpu: _,
            sched_model: _,
            triple,
            cpu,
            features,
            options,
        } = self;
        triple.names_same_target(&other.triple)
            && *cpu == other.cpu
            && *features == other.features
            && *options == other.options
    }

    /// Whether a feature is on.
    #[doc(hidden)]
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    /// Whether the feature with this name, such as `sse2`, is on.
    pub fn has_feature(&self, name: &str) -> bool {
        self.facts.find_feature(name).is_some_and(|feature| self.has(feature))
    }

    /// The class that an opcode asks of the operand at a position.
    #[inline]
    pub fn operand_class(&self, opcode: Opcode, index: usize) -> Option<RegClassId> {
        self.class_asked_by(self.facts.operands(opcode).get(index)?)
    }

    /// The class that a declared operand asks for.
    #[doc(hidden)]
    #[inline]
    pub fn class_asked_by(&self, operand: &OperandDesc) -> Option<RegClassId> {
        operand.class(self.mode.operand_classes).map(RegClassId)
    }

    /// The size of a class's registers; the smallest size, if they are scalable.
    #[inline]
    pub fn class_size_bits(&self, class: RegClassId) -> u32 {
        self.mode.class_sizes.get(class.index()).map_or(0, |&[size, ..]| size)
    }

    /// The size and the alignment in bytes of a slot to which a register of a class is spilled.
    #[doc(hidden)]
    pub fn class_spill_bytes(&self, class: RegClassId) -> (u32, u32) {
        self.mode
            .class_sizes
            .get(class.index())
            .map_or((0, 0), |&[_, size, alignment]| (size / 8, alignment / 8))
    }

    /// The members of a class that an allocator may use, if they are not reserved.
    #[doc(hidden)]
    pub fn allocation_candidates(&self, class: RegClassId) -> impl Iterator<Item = PhysReg> + use<'_> {
        self.facts.class_members(class).iter().copied().filter(move |&reg| self.mode.allocates(class, reg))
    }

    /// A register's number in unwind information.
    #[doc(hidden)]
    pub fn dwarf_number(&self, reg: PhysReg) -> Option<u32> {
        look_up(self.mode.dwarf_numbers, reg.0.into())
    }

    /// The register that a CFI instruction prints for a number. On AArch64 that of `$lr` gives `$w30`.
    #[doc(hidden)]
    pub fn reg_of_dwarf_number(&self, number: u32) -> Option<PhysReg> {
        look_up(self.mode.dwarf_registers, number).map(|reg| PhysReg(reg as u16))
    }
}

impl Triple {
    /// Whether the two differ at most in spelling, vendor and version.
    pub(crate) fn names_same_target(&self, other: &Self) -> bool {
        let traits = |triple: &Self| {
            let variant = ["arm64e", "arm64ec"].iter().position(|&name| name == triple.arch_name());
            (
                triple.arch(),
                variant,
                triple.is_big_endian(),
                triple.pointer_bits(),
                triple.os(),
                triple.environment(),
            )
        };
        traits(self) == traits(other)
    }
}

fn look_up(sorted_pairs: &[[u32; 2]], key: u32) -> Option<u32> {
    sorted_pairs.binary_search_by_key(&key, |pair| pair[0]).ok().map(|found| sorted_pairs[found][1])
}

impl std::fmt::Debug for Subtarget {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Subtarget")
            .field("triple", &self.triple)
            .field("cpu", &self.cpu)
            .finish_non_exhaustive()
    }
}
