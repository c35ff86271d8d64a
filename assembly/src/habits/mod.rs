//! What differs between the targets' assemblers apart from their instructions: comments, the ways to write a
//! register or an address, and the directives that change how the following lines are read.

mod aarch64;
pub(crate) mod amdgpu;
pub(crate) mod riscv;
pub(crate) mod x86;

use rllc_mir::subtarget::{Arch, Subtarget, Triple};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Habits {
    AArch64 { is_darwin: bool },
    Amdgpu,
    X86 { is_64_bit: bool },
    RiscV { is_64_bit: bool },
    PowerPc,
    Lanai,
}

/// What directives can change.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct State {
    pub variant: u8,
    pub is_64_bit: bool,
    /// Whether RISC-V's assembler compresses, and whether it has Zcb's instructions for that too.
    pub compresses: bool,
    pub has_zcb: bool,
}

impl Habits {
    pub fn of(triple: &Triple) -> Option<Self> {
        Some(match triple.arch() {
            Arch::AArch64 => Self::AArch64 { is_darwin: triple.is_darwin() },
            Arch::Amdgcn => Self::Amdgpu,
            Arch::X86 | Arch::X86_64 => Self::X86 { is_64_bit: triple.arch() == Arch::X86_64 },
            Arch::Riscv32 | Arch::Riscv64 => Self::RiscV { is_64_bit: triple.is_64_bit() },
            Arch::Ppc32 | Arch::Ppc64 => Self::PowerPc,
            Arch::Lanai => Self::Lanai,
            _ => return None,
        })
    }

    pub fn variant_count(self) -> u8 {
        if matches!(self, Self::X86 { .. } | Self::AArch64 { .. }) { 2 } else { 1 }
    }

    pub fn usual_variant(self) -> u8 {
        (self == Self::AArch64 { is_darwin: true }).into()
    }

    pub fn initial_state(self, subtarget: &Subtarget) -> State {
        State {
            variant: self.usual_variant(),
            is_64_bit: matches!(self, Self::X86 { is_64_bit: true } | Self::RiscV { is_64_bit: true }),
            compresses: subtarget.has_feature("c") || subtarget.has_feature("zca"),
            has_zcb: subtarget.has_feature("zcb"),
        }
    }

    /// The extractor's name for the dialect. On AMDGPU the CPU decides instead.
    pub fn dialect_name(self, state: &State) -> &'static str {
        let width = usize::from(state.is_64_bit);
        match self {
            Self::X86 { .. } if state.variant == 1 => ["32-intel", "64-intel"][width],
            Self::RiscV { .. } if state.compresses && state.has_zcb => ["32-zcb", "64-zcb"][width],
            Self::RiscV { .. } if state.compresses => ["32-c", "64-c"][width],
            Self::X86 { .. } | Self::RiscV { .. } => ["32", "64"][width],
            Self::AArch64 { .. } if state.variant == 1 => "apple",
            _ => "default",
        }
    }

    /// What starts a comment, besides `//`, `/*` and a `#` at the start of a statement.
    pub fn comment_mark(self) -> Option<u8> {
        match self {
            Self::AArch64 { is_darwin: false } => None,
            Self::AArch64 { .. } | Self::Amdgpu => Some(b';'),
            Self::Lanai => Some(b'!'),
            _ => Some(b'#'),
        }
    }

    pub fn skips_hash(self) -> bool {
        matches!(self, Self::AArch64 { .. })
    }

    /// PowerPC's registers and condition bits are numbers, which people may write as `r3` or `4*cr1+eq`.
    pub fn number_named(self, name: &str) -> Option<i64> {
        if self != Self::PowerPc {
            return None;
        }
        let bit =
            ["lt", "gt", "eq", "so"].iter().position(|&bit| bit == name).or((name == "un").then_some(3));
        let number = || {
            ["r", "f", "vs", "v", "cr"].iter().find_map(|stem| name.strip_prefix(stem)?.parse::<u8>().ok())
        };
        bit.map(|bit| bit as i64).or_else(|| number().map(i64::from))
    }

    /// The printed form of a statement's prefixes, which only X86 has, and the instruction after them.
    pub fn split_prefixes(self, statement: &str) -> (String, &str) {
        match self {
            Self::X86 { .. } => x86::split_prefixes(statement),
            _ => (String::new(), statement),
        }
    }

    /// The statements that one stands for, if no form has its spelling.
    pub fn respell(
        self,
        statement: &str,
        state: &State,
        number: impl Fn(&str) -> Option<i64>,
    ) -> Option<Vec<String>> {
        match self {
            Self::AArch64 { .. } => aarch64::respell(statement).map(|text| vec![text]),
            Self::X86 { .. } => x86::respell(statement, state),
            Self::RiscV { .. } => riscv::load_immediate(statement, state, number),
            _ => None,
        }
    }
}
