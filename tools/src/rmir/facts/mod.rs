//! `rmir facts`: writes the facts file of an LLVM.

mod build;
mod extraction;

use std::path::{Path, PathBuf};

pub use extraction::Extraction;
use rllc_targets::{FactsFile, FactsText};

use crate::input::{facts, io};
use crate::support::failure::{Failure, Outcome};
use crate::{Streams, output};

/// Extract the opcodes, registers and scheduling models of your own LLVM into a file for --facts
///
/// This compiles a small program against that LLVM, so it needs LLVM's headers and libraries and a C++ compiler.
/// LLVM 19 to 22 and their forks are supported, with any of rllc's targets built.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The llvm-config of the LLVM to read, installed or in a build folder
    #[arg(long, value_name = "PATH", required_unless_present = "update", requires = "output")]
    llvm_config: Option<PathBuf>,
    /// The facts file to write
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only this target; may be repeated [default: all that the LLVM has]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = build::BACK_ENDS.map(|(name, _)| name))]
    target: Vec<String>,
    /// The C++ compiler [default: $CXX, or c++]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
    /// Compile the extractor's sources in this folder, so that you can adapt them. A new folder gets ours first
    #[arg(long, value_name = "FOLDER")]
    extractor: Option<PathBuf>,
    /// Check a facts file and pack it for this version of rllc, in place unless there is -o. It needs no LLVM
    #[arg(long, value_name = "FILE", conflicts_with_all = ["llvm_config", "target", "compiler", "extractor"])]
    update: Option<PathBuf>,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let path = args
        .output
        .or(args.update.clone())
        .ok_or_else(|| Failure::message("name the file to write with -o"))?;
    output::protect_sources("-o", &path)?;
    let text = match args.llvm_config {
        Some(llvm_config) => {
            // Extracting takes a minute, which a mistyped path should not waste.
            if let Some(folder) = path.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir())
            {
                return Err(Failure::Message(format!(
                    "cannot write {}: there is no folder {}",
                    path.display(),
                    folder.display()
                )));
            }
            let extraction = Extraction {
                llvm_config,
                compiler: args.compiler,
                sources: args.extractor,
                targets: args.target,
                topics: Vec::new(),
            };
            extraction.run(streams).map_err(Failure::Message)?
        }
        None => text_of(args.update.as_deref().unwrap_or(&path))?,
    };
    let packed =
        text.pack().map_err(|error| Failure::Message(format!("packing the facts failed: {error}")))?;
    for warning in &packed.warnings {
        streams.warn(warning);
    }
    output::write(&path, [&packed.bytes], streams)?;
    let targets: Vec<&str> = text.targets.keys().map(String::as_str).collect();
    streams.say(&format!(
        "wrote {}: LLVM {}, with {}\n",
        path.display(),
        text.llvm_version,
        targets.join(", ")
    ));
    Ok(0)
}

fn text_of(path: &Path) -> Result<FactsText, Failure> {
    FactsFile::new(io::read_bytes(path)?.leak())
        .and_then(|file| file.text())
        .map_err(|error| facts::unusable(path, &error))
}
