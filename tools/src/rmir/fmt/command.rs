//! `rmir fmt`.

use std::path::{Path, PathBuf};

use crate::input::io;
use crate::rmir::fmt::{Style, format, line_dependence};
use crate::rmir::test::lit;
use crate::support::failure::{Failure, Outcome};
use crate::{Streams, output};

/// Tidy MIR of any target or LLVM version, keeping every comment
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file to print; with --check or --write, any files and folders
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// List the files that would change, and exit with 1 if there are any
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Rewrite the files in place
    #[arg(long, short)]
    write: bool,
    #[command(flatten)]
    style: Style,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let files = match &args.paths[..] {
        [only] if io::is_standard(only) && args.write => {
            return Err(Failure::message("--write needs files, not standard input"));
        }
        [only] if io::is_standard(only) || !only.is_dir() => args.paths.clone(),
        paths if args.check || args.write => lit::find_mir_files(paths).map_err(Failure::Message)?,
        _ => return Err(Failure::message("only one file can be printed; give --check or --write for more")),
    };
    let mut status = 0;
    for path in &files {
        match format_path(path, &args, streams) {
            Ok(would_change) => status = status.max(u8::from(would_change && args.check)),
            Err(failure) if files.len() == 1 => return Err(failure),
            Err(failure) => {
                streams.show_failure(&failure);
                status = crate::rmir::TROUBLE;
            }
        }
    }
    Ok(status)
}

/// Returns whether the file was untidy.
fn format_path(path: &Path, args: &Args, streams: &mut Streams) -> Result<bool, Failure> {
    let (name, bytes) = io::read_input(path, streams)?;
    let as_read = if args.write { bytes.clone() } else { Vec::new() };
    let source = io::decode(name, bytes)?;
    let mut tidy = format(&source, args.style)?;
    if let Some(warning) = line_dependence(&source, &tidy) {
        streams.report(&source, &[warning]);
        tidy = source.text().to_owned();
    }
    let would_change = tidy != source.text();
    match (args.check, args.write) {
        (false, false) => streams.stdout.write_all(tidy.as_bytes())?,
        (true, _) if would_change => streams.print_verdict(&format!("not formatted: {}\n", source.name()))?,
        (_, true) if would_change => output::rewrite_file(path, &as_read, &tidy)?,
        _ => {}
    }
    Ok(would_change)
}
