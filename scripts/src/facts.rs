//! Builds the extractor against an LLVM, and installs what it writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The llvm-config of the LLVM to read
    #[arg(long, value_name = "PATH", default_value = "llvm-config-22")]
    llvm_config: PathBuf,
    /// The C++ compiler
    #[arg(long, value_name = "PATH", default_value = "c++")]
    compiler: PathBuf,
    /// Only this topic, a file of scripts/extractor without `.cpp`; may be repeated
    #[arg(long, value_name = "NAME")]
    topic: Vec<String>,
    /// Change nothing, and fail if a committed file differs from what LLVM gives
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let extractor = build_extractor(options)?;
    let fresh = tempfile::tempdir()?;
    output_of(Command::new(extractor).arg(fresh.path()))?;

    let mut files = Vec::new();
    for target in sorted_entries(fresh.path())? {
        for file in sorted_entries(&target)? {
            let place = Path::new("targets/facts").join(file.strip_prefix(fresh.path())?);
            files.push((place, fs::read_to_string(&file)?));
        }
    }
    if let Ok(opcodes) = fs::read_to_string(fresh.path().join("lanai/opcodes.txt")) {
        files.push(("mir/src/facts/generic.rs".into(), generic_constants(&opcodes)));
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

fn build_extractor(options: &Options) -> Result<PathBuf> {
    let config = |what: &[&str]| -> Result<Vec<String>> {
        let words = output_of(Command::new(&options.llvm_config).args(what))?;
        Ok(words.split_whitespace().map(str::to_owned).collect())
    };
    let root = workspace().join("scripts/extractor");
    let is_wanted = |name: &str| options.topic.is_empty() || options.topic.iter().any(|topic| topic == name);
    let mut sources = sorted_entries(&root)?;
    // A topic may keep further sources in a folder of its name.
    for folder in sources.extract_if(.., |source| source.is_dir()).collect::<Vec<_>>() {
        if folder.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted) {
            sources.extend(sorted_entries(&folder)?);
        }
    }
    for topic in &options.topic {
        let is_source = |source: &PathBuf| source.ends_with(format!("{topic}.cpp"));
        ensure!(sources.iter().any(is_source), "scripts/extractor has no {topic}.cpp");
    }
    let flags = config(&["--cxxflags"])?;
    // Objects are kept between runs, apart for each LLVM.
    let llvm = config(&["--version", "--prefix"])?.concat().replace(|c: char| !c.is_alphanumeric(), "-");
    let folder = workspace().join("target/extractor").join(llvm);
    fs::create_dir_all(&folder)?;

    let modified = |path: &PathBuf| fs::metadata(path).and_then(|data| data.modified()).ok();
    let (units, headers): (Vec<_>, Vec<_>) =
        sources.iter().partition(|source| source.extension().is_some_and(|end| end == "cpp"));
    let newest_header = headers.into_iter().filter_map(modified).max();
    let mut objects = Vec::new();
    for source in units {
        let name = source.file_stem().and_then(|name| name.to_str()).context("a source has a name")?;
        let is_topic = fs::read_to_string(source)?.contains("static Topic ");
        if is_topic && !is_wanted(name) {
            continue;
        }
        let place = source.strip_prefix(&root)?.to_string_lossy().replace(std::path::is_separator, "-");
        let object = folder.join(place).with_extension("o");
        if modified(&object) < modified(source).max(newest_header) {
            eprintln!("compiling {name}.cpp");
            output_of(
                Command::new(&options.compiler)
                    .args(&flags)
                    .args(["-O0", "-c", "-o"])
                    .args([&object, source]),
            )?;
        }
        objects.push(object);
    }

    // Static, since the shared library hides AMDGPU's operand names.
    let extractor = folder.join("extractor");
    output_of(
        Command::new(&options.compiler)
            .args(objects)
            .arg("-o")
            .arg(&extractor)
            .args(config(&["--ldflags"])?)
            .args(config(&["--link-static", "--libs", "all-targets", "mirparser", "mca"])?)
            // Not --system-libs, which asks for development packages that nothing here needs.
            .args(["-l:libz.so.1", "-l:libzstd.so.1"]),
    )?;
    Ok(extractor)
}

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
