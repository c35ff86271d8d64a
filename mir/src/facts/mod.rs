//! What LLVM's tables say about a target: opcodes, registers, classes, flags, CPUs and features.
//!
//! Everything here is a view of one packed blob. An id that is out of range gets an empty answer.

mod blob;
mod classes;
pub mod generic;
mod layouts;
mod opcodes;
mod processors;
mod registers;
mod symbols;

pub(crate) use blob::set_bits;
pub use blob::{Aligned, Blob, Lists, Names, has_bit};
pub use opcodes::{OpcodeDesc, OpcodeFlags, OperandDesc, OperandName};
pub(crate) use processors::Mode;
pub use processors::{Feature, FeatureSet};

/// The tables that TableGen generates for one target. In LLVM this is `MCInstrInfo` and `MCRegisterInfo`.
#[doc(alias("MCInstrInfo", "MCRegisterInfo"))]
pub struct TargetFacts {
    name: &'static str,
    blob: Blob,
    opcodes: opcodes::Tables,
    registers: registers::Tables,
    classes: classes::Tables,
    symbols: symbols::Tables,
    processors: processors::Tables,
}

impl TargetFacts {
    /// Finds the sections of a blob. It reads only the directory and the sections' headers.
    pub fn new(name: &'static str, blob: Blob) -> Self {
        Self {
            name,
            blob,
            opcodes: opcodes::Tables::new(blob),
            registers: registers::Tables::new(blob),
            classes: classes::Tables::new(blob),
            symbols: symbols::Tables::new(blob),
            processors: processors::Tables::new(blob),
        }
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
