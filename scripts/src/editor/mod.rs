//! `rmir lsp` as an editor sees it: how soon it answers, and whether the manual's lines work.

mod bench;
mod neovim;

pub use bench::{BenchOptions, bench};
pub use neovim::{NeovimOptions, check_neovim};
