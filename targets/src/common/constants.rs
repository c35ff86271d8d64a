//! Macros with which a file declares the opcodes, registers and so on that it mentions.
//!
//! ```
//! rllc_targets::opcodes!(aarch64: ADDXri, SUBXri);
//! rllc_targets::registers!(pub(crate) x86: RSP, EFLAGS);
//! rllc_targets::features!(x86: AVX2, SLOW_LEA, SSE41 = "sse4.1");
//! assert_eq!(rllc_targets::x86::BUILT_IN.reg_name(RSP), "rsp");
//! ```
//!
//! A name is tried as written, then in lower case, then with `-` for `_`. An unknown one does not compile.
//! A facts file keeps these ids, but may lack the thing: then no instruction has it, and its tables are empty.

use rllc_mir::facts::{Blob, Names};
pub use rllc_mir::facts::{Feature, OperandName};
pub use rllc_mir::{Opcode, PhysReg, RegBankId, RegClassId, RegMaskId, SubRegIdx};

/// The id of a name in any of its three spellings.
pub const fn find(names: Names, name: &str) -> Option<usize> {
    if let Some(index) = names.find_const(name) {
        return Some(index);
    }
    let mut buffer = [0; 128];
    let spelling = buffer.split_at_mut(name.len()).0;
    spelling.copy_from_slice(name.as_bytes());
    spelling.make_ascii_lowercase();
    if let Ok(lower) = str::from_utf8(spelling)
        && let Some(index) = names.find_const(lower)
    {
        return Some(index);
    }
    let mut at = 0;
    while at < spelling.len() {
        if spelling[at] == b'_' {
            spelling[at] = b'-';
        }
        at += 1;
    }
    match str::from_utf8(spelling) {
        Ok(dashed) => names.find_const(dashed),
        Err(_) => None,
    }
}

/// The bits of a field of an opcode's `TSFlags`, by its name in `fields.txt`. Those of a facts file are moved
/// to the same place.
pub const fn opcode_field(blob: Blob, name: &str) -> u64 {
    blob.field_mask("opcode-field-names", "opcode-fields", name)
        .expect("`fields.txt` has no such opcode field")
}

/// The same, for a register class's `TSFlags`.
pub const fn class_field(blob: Blob, name: &str) -> u8 {
    blob.field_mask("class-field-names", "class-fields", name).expect("`fields.txt` has no such class field")
        as u8
}

/// The value of the field of `flags` that has the bits of `mask`.
pub const fn field_value(flags: u64, mask: u64) -> u64 {
    (flags & mask) >> mask.trailing_zeros()
}

/// Gives a target's module its built-in facts.
macro_rules! target_facts {
    ($name:literal) => {
        static BYTES: &rllc_mir::facts::Aligned<[u8]> =
            &rllc_mir::facts::Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".bin")));

        /// The packed tables, which constants can search.
        // SAFETY: the build script packs each name from a `str`.
        pub static BLOB: rllc_mir::facts::Blob = unsafe { rllc_mir::facts::Blob::new(BYTES) };

        /// The tables of LLVM 22. Hooks must use those of the subtarget, which a facts file may have replaced.
        pub static BUILT_IN: std::sync::LazyLock<rllc_mir::facts::TargetFacts> =
            std::sync::LazyLock::new(|| rllc_mir::facts::TargetFacts::new($name, BLOB));
    };
}
pub(crate) use target_facts;

#[doc(hidden)]
#[macro_export]
macro_rules! declare_constants {
    ($type:ident $section:literal $vis:vis $target:ident: $($name:ident $(= $text:literal)?),* $(,)?) => {$(
        #[allow(non_upper_case_globals)]
        $vis const $name: $crate::common::constants::$type = {
            let text = [$($text,)? stringify!($name)][0];
            match $crate::common::constants::find($crate::$target::BLOB.names($section), text) {
                Some(index) => $crate::common::constants::$type(index as _),
                None => panic!(concat!(stringify!($name), " is not among the ", $section, " of ", stringify!($target))),
            }
        };
    )*};
}

/// Declares constants for a target's opcodes.
#[doc(hidden)]
#[macro_export]
macro_rules! opcodes {
    ($($names:tt)*) => { $crate::declare_constants!(Opcode "opcode-names" $($names)*); };
}

/// Declares constants for a target's physical registers.
#[doc(hidden)]
#[macro_export]
macro_rules! registers {
    ($($names:tt)*) => { $crate::declare_constants!(PhysReg "register-names" $($names)*); };
}

/// Declares constants for a target's register classes.
#[doc(hidden)]
#[macro_export]
macro_rules! classes {
    ($($names:tt)*) => { $crate::declare_constants!(RegClassId "class-names" $($names)*); };
}

/// Declares constants for a target's register banks.
#[doc(hidden)]
#[macro_export]
macro_rules! banks {
    ($($names:tt)*) => { $crate::declare_constants!(RegBankId "bank-names" $($names)*); };
}

/// Declares constants for a target's subregister indices.
#[doc(hidden)]
#[macro_export]
macro_rules! sub_regs {
    ($($names:tt)*) => { $crate::declare_constants!(SubRegIdx "index-names" $($names)*); };
}

/// Declares constants for a target's regmasks.
#[doc(hidden)]
#[macro_export]
macro_rules! masks {
    ($($names:tt)*) => { $crate::declare_constants!(RegMaskId "mask-names" $($names)*); };
}

/// Declares constants for a target's features.
#[doc(hidden)]
#[macro_export]
macro_rules! features {
    ($($names:tt)*) => { $crate::declare_constants!(Feature "feature-names" $($names)*); };
}

/// Declares constants for a target's operand names.
#[doc(hidden)]
#[macro_export]
macro_rules! operand_names {
    ($($names:tt)*) => { $crate::declare_constants!(OperandName "operand-names" $($names)*); };
}
