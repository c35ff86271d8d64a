//! Builds the extractor against an LLVM, and installs what it writes.

use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, Error, Result, ensure};

use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The llvm-config of the LLVM to read
    #[arg(long, value_name = "PATH", default_value = "llvm-config-22")]
    llvm_config: PathBuf,
    /// The C++ compiler [default: $CXX, or c++]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
    /// Only this target; may be repeated
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// Only this topic, a file of tools/extractor without `.cpp`; may be repeated
    #[arg(long, value_name = "NAME")]
    topic: Vec<String>,
    /// Change nothing, and fail if a committed file differs from what LLVM gives
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let extraction = rllc::Extraction {
        llvm_config: options.llvm_config.clone(),
        compiler: options.compiler.clone(),
        sources: Some(workspace().join("tools/extractor")),
        targets: options.target.clone(),
        topics: options.topic.clone(),
    };
    let (mut stdin, mut stdout, mut stderr) = (io::empty(), io::stdout(), io::stderr());
    let fresh =
        extraction.run(&mut rllc::Streams::new(&mut stdin, &mut stdout, &mut stderr)).map_err(Error::msg)?;

    let mut files = Vec::new();
    for (target, topics) in fresh.targets {
        for (topic, text) in topics {
            if (target.as_str(), topic.as_str()) == ("lanai", "opcodes") {
                files.push(("mir/src/facts/generic.rs".into(), generic_constants(&text)));
            }
            let place = match topic.as_str() {
                "assembly" => format!("assembly/facts/{target}.txt"),
                _ => format!("targets/facts/{target}/{topic}.txt"),
            };
            files.push((PathBuf::from(place), text));
        }
    }

    // Files that are right stay untouched, so that nothing is rebuilt.
    files.retain(|(place, text)| fs::read_to_string(workspace().join(place)).ok().as_ref() != Some(text));
    for (place, text) in &files {
        println!("{} {}", if options.check { "differs:" } else { "writing" }, place.display());
        if !options.check {
            let path = workspace().join(place);
            fs::create_dir_all(path.parent().context("a fact file has a folder")?)?;
            fs::write(path, text)?;
        }
    }
    ensure!(!options.check || files.is_empty(), "{} files differ from this LLVM's facts", files.len());
    Ok(())
}

/// Every target's opcodes begin with the shared ones, which end with the last `G_` opcode.
fn generic_constants(opcodes: &str) -> String {
    let rows = opcodes.lines().skip_while(|line| *line != "[opcodes]").skip(2);
    let names: Vec<&str> = rows.filter_map(|row| row.split(' ').next()).collect();
    let count = names.iter().rposition(|name| name.starts_with("G_")).map_or(0, |last| last + 1);
    let mut text = String::from(
        "//! The opcodes that every target shares. `cargo xtask facts` writes this file.\n\n\
         #![allow(missing_docs)]\n\nuse crate::Opcode;\n\n",
    );
    for (number, name) in names[..count].iter().enumerate() {
        text += &format!("pub const {name}: Opcode = Opcode({number});\n");
    }
    text
}
