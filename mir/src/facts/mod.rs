//! What LLVM's tables say about a target: opcodes, registers, classes, flags, CPUs and features.
//!
//! Everything here is a view of one packed blob. An id that is out of range gets an empty answer.

mod blob;
mod classes;
pub mod generic;
mod id_names;
mod keys;
mod layouts;
mod opcodes;
mod processors;
mod registers;
mod symbols;

use std::any::Any;
use std::sync::OnceLock;

pub(crate) use blob::set_bits;
pub use blob::{Aligned, Blob, Lists, Names, has_bit};
use id_names::{IdNames, id_names};
pub use keys::HeaderKey;
pub use opcodes::{OpcodeDesc, OpcodeFlags, OperandDesc, OperandName};
pub(crate) use processors::Mode;
pub use processors::{Feature, FeatureSet};
pub use registers::mask_has;
pub use symbols::IntrinsicKind;

/// The tables that TableGen generates for one target. In LLVM this is `MCInstrInfo` and `MCRegisterInfo`.
#[doc(alias("MCInstrInfo", "MCRegisterInfo"))]
pub struct TargetFacts {
    name: &'static str,
    /// That of another LLVM than the built-in one.
    llvm_version: Option<&'static str>,
    blob: Blob,
    views: OnceLock<Box<dyn Any + Send + Sync>>,
    keys: OnceLock<keys::Index>,
    opcodes: opcodes::Tables,
    registers: registers::Tables,
    classes: classes::Tables,
    symbols: symbols::Tables,
    processors: processors::Tables,
}

impl TargetFacts {
    /// Finds the sections of a blob. It reads only the directory and the sections' headers.
    pub fn new(name: &'static str, blob: Blob) -> Self {
        Self::with_names_of(None, name, blob)
    }

    /// The same target in another LLVM, whose blob was packed with the ids of these facts.
    pub fn of_other_llvm(&self, blob: Blob, llvm_version: &'static str) -> Self {
        Self { llvm_version: Some(llvm_version), ..Self::with_names_of(Some(self.blob), self.name, blob) }
    }

    fn with_names_of(built_in: Option<Blob>, name: &'static str, blob: Blob) -> Self {
        Self {
            name,
            llvm_version: None,
            blob,
            views: OnceLock::new(),
            keys: OnceLock::new(),
            opcodes: opcodes::Tables::new(blob, built_in),
            registers: registers::Tables::new(blob, built_in),
            classes: classes::Tables::new(blob, built_in),
            symbols: symbols::Tables::new(blob),
            processors: processors::Tables::new(blob, built_in),
        }
    }

    /// The version of the LLVM whose facts file these come from; `None` for the built-in facts.
    #[inline]
    pub fn other_llvm(&self) -> Option<&'static str> {
        self.llvm_version
    }

    /// Whether these are the facts of a release of LLVM before this one.
    pub fn predates(&self, release: u32) -> bool {
        let major = self.llvm_version.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        major.is_some_and(|major| major < release)
    }

    /// The back ends' own views of the blob, which are made at the first call. Every call must name one type.
    #[inline]
    pub fn views<Views: Any + Send + Sync>(&self, make: impl FnOnce(Blob) -> Views) -> &Views {
        let views = self.views.get_or_init(|| Box::new(make(self.blob)));
        views.downcast_ref().expect("only `rllc-targets` keeps views, and all in one type")
    }

    /// The target's name, such as `aarch64`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The packed tables, for topics that keep views of their own.
    pub fn blob(&self) -> Blob {
        self.blob
    }
}

impl std::fmt::Debug for TargetFacts {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("TargetFacts").field(&self.name).finish()
    }
}

/// Marks an absent class, index or number in a packed row.
const ABSENT: u16 = u16::MAX;

#[inline]
fn present(value: u16) -> Option<u16> {
    (value != ABSENT).then_some(value)
}
