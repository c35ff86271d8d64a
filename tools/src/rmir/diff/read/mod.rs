//! Turning each kind of text (functions, dumps, embedded IR, CHECK lines) into a [`Listing`].

mod body;
mod checks;
mod function;
mod header;
mod listing;
mod text;
mod writer;

pub(crate) use checks::{check_sections, directive_suffix, prefixes, run_lines};
pub(crate) use function::{dump, function};
pub(crate) use listing::{Field, HEADER, Kind, Listing, Mention};
pub(crate) use text::{embedded_ir, plain_lines};
pub(crate) use writer::MetadataIds;

/// What a comparison leaves out.
#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Ignored {
    /// Ignore killed, dead, undef, renamable, and instruction flags such as nsw
    #[arg(long = "ignore-flags")]
    pub(crate) flags: bool,
    /// Ignore debug instructions, locations and metadata
    #[arg(long = "ignore-debug")]
    pub(crate) debug: bool,
}
