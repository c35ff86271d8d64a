//! Finding a back end by triple or `-march`, and the subtarget of each function.

use std::sync::{Arc, Mutex, PoisonError};

use rllc_mir::facts::TargetFacts;
use rllc_mir::llvm_ir::IrFunction;
use rllc_mir::subtarget::{Arch, Subtarget, TargetOptions, Triple};
use rllc_mir::{SubtargetSource, Target};
use rustc_hash::FxHashMap;

use crate::{FactsError, FactsFile, aarch64, amdgpu, hexagon, lanai, ppc, riscv, x86};

/// Every back end, with its most usual triple.
#[doc(hidden)]
pub const TARGETS: [(&dyn Target, &str); 7] = [
    (&aarch64::AArch64, "aarch64"),
    (&amdgpu::Amdgpu, "amdgcn"),
    (&hexagon::Hexagon, "hexagon"),
    (&lanai::Lanai, "lanai"),
    (&ppc::PowerPc, "powerpc64le"),
    (&riscv::RiscV, "riscv64"),
    (&x86::X86, "x86_64"),
];

/// The values of `-march`.
#[doc(hidden)]
pub const ARCH_NAMES: [&str; 19] = [
    "aarch64",
    "aarch64_32",
    "aarch64_be",
    "amdgcn",
    "amdgpu",
    "arm64",
    "arm64_32",
    "hexagon",
    "lanai",
    "ppc32",
    "ppc32le",
    "ppc64",
    "ppc64le",
    "riscv32",
    "riscv32be",
    "riscv64",
    "riscv64be",
    "x86",
    "x86-64",
];

/// The back end for a triple, if rllc has one. In LLVM this is `TargetRegistry::lookupTarget`.
#[doc(alias = "lookupTarget")]
pub fn target_for(triple: &Triple) -> Option<&'static dyn Target> {
    Some(match triple.arch() {
        Arch::AArch64 => &aarch64::AArch64,
        Arch::Amdgcn => &amdgpu::Amdgpu,
        Arch::X86 | Arch::X86_64 => &x86::X86,
        Arch::Riscv32 | Arch::Riscv64 => &riscv::RiscV,
        Arch::Ppc32 | Arch::Ppc64 => &ppc::PowerPc,
        Arch::Hexagon => &hexagon::Hexagon,
        Arch::Lanai => &lanai::Lanai,
        _ => return None,
    })
}

/// The triple that `-march=name` makes of `base`, whose architecture it replaces. `None` if the name is unknown.
#[doc(hidden)]
pub fn triple_for_arch(name: &str, base: Option<&Triple>) -> Option<Triple> {
    let arch = match name {
        "x86" => "i386",
        "x86-64" => "x86_64",
        _ => ARCH_NAMES.iter().find(|known| **known == name)?,
    };
    let rest = base.map_or("", |base| &base.as_str()[base.arch_name().len()..]);
    Some(Triple::new(&format!("{arch}{rest}")))
}

/// The CPU, the tuning CPU and the features, and the ABI.
type Choice = ([String; 3], Option<&'static str>);

/// The names that `-target-abi` and the module flag `target-abi` may have on RISC-V.
#[doc(hidden)]
pub const RISCV_ABIS: &[&str] = &["ilp32", "ilp32f", "ilp32d", "ilp32e", "lp64", "lp64f", "lp64d", "lp64e"];

/// The ABI that clang and rustc have written in the module of a function for RISC-V.
fn abi_of_module(function: IrFunction<'_>, triple: &Triple) -> Option<&'static str> {
    let is_riscv = matches!(triple.arch(), Arch::Riscv32 | Arch::Riscv64);
    let flag = is_riscv.then(|| function.module().module_flag("target-abi"))??.trim_matches(['!', '"']);
    RISCV_ABIS.iter().copied().find(|&abi| abi == flag && abi.starts_with("lp64") == triple.is_64_bit())
}

/// The subtargets of one run, made once for each distinct set of function attributes. In LLVM this is
/// `TargetMachine::getSubtargetImpl`.
///
/// As in llc, a function's own `target-cpu` beats the CPU given here, and the features given here are applied
/// after its `target-features`.
///
/// ```
/// use rllc_mir::subtarget::Triple;
///
/// let subtargets = rllc_targets::Subtargets::new(Triple::new("x86_64"), "haswell", "-avx2").expect("a target");
/// assert!(subtargets.base().has_feature("avx") && !subtargets.base().has_feature("avx2"));
/// ```
#[doc(alias = "getSubtargetImpl")]
pub struct Subtargets {
    target: &'static dyn Target,
    facts: &'static TargetFacts,
    triple: Triple,
    cpu: String,
    features: String,
    forces_cpu: bool,
    options: TargetOptions,
    made: Mutex<FxHashMap<Choice, Arc<Subtarget>>>,
}

impl Subtargets {
    /// `cpu` and `features` are those of `-mcpu` and `-mattr`, and may be empty. A name that the target
    /// does not know adds nothing. `None` if no back end fits the triple.
    pub fn new(triple: Triple, cpu: &str, features: &str) -> Option<Self> {
        let target = target_for(&triple)?;
        let cpu = triple.implied_cpu().filter(|_| cpu.is_empty()).unwrap_or(cpu.to_owned());
        Some(Self {
            target,
            facts: target.built_in_facts(),
            triple,
            cpu,
            features: features.to_owned(),
            forces_cpu: false,
            options: TargetOptions::default(),
            made: Mutex::default(),
        })
    }

    /// The same, but no function's `target-cpu` or `tune-cpu` counts.
    pub fn forcing_cpu(self) -> Self {
        Self { forces_cpu: true, ..self }
    }

    /// The same, under llc's other flags for the target.
    #[doc(hidden)]
    pub fn with_options(self, options: TargetOptions) -> Self {
        Self { options, made: Mutex::default(), ..self }
    }

    /// The same, for the LLVM of a facts file. It fails if the file lacks the target, or that part is damaged.
    pub fn with_facts(self, file: &FactsFile) -> Result<Self, FactsError> {
        Ok(Self { facts: file.facts_of(self.target)?, made: Mutex::default(), ..self })
    }

    /// The target's tables.
    #[doc(hidden)]
    pub fn facts(&self) -> &'static TargetFacts {
        self.facts
    }

    /// The back end.
    pub fn target(&self) -> &'static dyn Target {
        self.target
    }

    /// The subtarget of a function without attributes.
    pub fn base(&self) -> Arc<Subtarget> {
        self.for_function(None)
    }
}

impl SubtargetSource for Subtargets {
    fn for_function(&self, function: Option<IrFunction<'_>>) -> Arc<Subtarget> {
        let attribute = |name| function.and_then(|function| function.attribute(name));
        let soft_float = if attribute("use-soft-float") == Some("true") { "+soft-float," } else { "" };
        let own_cpu = |name| attribute(name).filter(|_| !self.forces_cpu);
        let key = [
            own_cpu("target-cpu").unwrap_or(&self.cpu).to_owned(),
            own_cpu("tune-cpu").unwrap_or("").to_owned(),
            format!("{soft_float}{},{}", attribute("target-features").unwrap_or(""), self.features),
        ];
        let abi = function.and_then(|function| abi_of_module(function, &self.triple)).or(self.options.abi);
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let subtarget = made.entry((key, abi)).or_insert_with_key(|([cpu, tune_cpu, features], _)| {
            let processor = self.target.processor(self.facts, &self.triple, cpu, tune_cpu, features);
            let subtarget = Subtarget::new(self.target, self.facts, self.triple.clone(), processor);
            Arc::new(subtarget.with_options(TargetOptions { abi, ..self.options }))
        });
        Arc::clone(subtarget)
    }
}
