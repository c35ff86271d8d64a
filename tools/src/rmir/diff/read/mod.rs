//! Turning each kind of text (functions, dumps, IR, assembly, CHECK lines) into a [`Listing`].

mod assembler;
mod assembly;
mod assembly_file;
mod body;
mod checks;
mod function;
mod header;
mod listing;
mod run_lines;
mod text;
mod writer;

pub(crate) use assembler::Assembler;
pub(crate) use assembly::AssemblyFunction;
pub(crate) use assembly_file::AssemblyFile;
pub(crate) use checks::{CheckSection, check_sections, directive_suffix};
pub(crate) use function::{dump, function};
pub(crate) use listing::{Field, HEADER, Kind, Listing, Mention, Name};
pub(crate) use run_lines::{Checked, prefixes, run_lines};
pub(crate) use text::{embedded_ir, plain_lines};
pub(crate) use writer::MetadataIds;

use super::report::Aspect;

/// What a comparison leaves out.
#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Ignored {
    /// Ignore killed, dead, undef, renamable, and instruction flags such as nsw
    #[arg(long = "ignore-flags")]
    pub(crate) flags: bool,
    /// Ignore debug instructions, locations and metadata
    #[arg(long = "ignore-debug")]
    pub(crate) debug: bool,
    /// Ignore each function's header: its properties, frame and tables, or in assembly its directives and constants
    #[arg(long = "ignore-header")]
    pub(crate) header: bool,
}

impl Ignored {
    fn covers(self, aspect: Aspect) -> bool {
        match aspect {
            Aspect::Flags => self.flags,
            Aspect::Debug => self.debug,
            Aspect::Header => self.header,
            _ => false,
        }
    }
}
