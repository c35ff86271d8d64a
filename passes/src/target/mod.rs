//! What each target adds to the passes: its scheduling strategies, hazards and passes of its own.

pub(crate) mod aarch64;
pub(crate) mod amdgpu;
pub(crate) mod hexagon;
pub(crate) mod lanai;
pub(crate) mod ppc;
pub(crate) mod riscv;
pub(crate) mod x86;
