//! Asking an llvm-config about its LLVM, and building the extractor against that.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Each target, with LLVM's name for its back end.
pub(super) const BACK_ENDS: [(&str, &str); 7] = [
    ("aarch64", "AArch64"),
    ("amdgpu", "AMDGPU"),
    ("hexagon", "Hexagon"),
    ("lanai", "Lanai"),
    ("ppc", "PowerPC"),
    ("riscv", "RISCV"),
    ("x86", "X86"),
];

/// The path and the text of each file of `tools/extractor`. The build script lists them.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/extractor_sources.rs"));

/// How many lines of a failed program's messages are shown.
const SHOWN_LINES: usize = 20;

/// What a program printed, if it succeeded: its output, and its messages.
pub(super) fn output_of(command: &mut Command) -> Result<(String, String), String> {
    let program = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() {
        return Ok((stdout, stderr));
    }
    // A compiler's first error may follow many lines that say what included what.
    let first_error =
        stderr.lines().position(|line| line.contains("error:")).filter(|_| !stderr.contains("undefined"));
    let shown: Vec<&str> = stderr.lines().skip(first_error.unwrap_or(0)).take(SHOWN_LINES).collect();
    Err(format!("{program} ended with {}\n{}", output.status, shown.join("\n")).trim_end().to_owned())
}

pub(super) struct Llvm<'a> {
    config: &'a Path,
    pub version: String,
}

impl<'a> Llvm<'a> {
    pub fn new(config: &'a Path) -> Result<Self, String> {
        let mut llvm = Self { config, version: String::new() };
        llvm.version = llvm.ask(&["--version"])?.join(" ");
        match llvm.major_version() {
            Some(_) => Ok(llvm),
            None => Err(format!(
                "{} is not an llvm-config: it prints no version number for --version",
                config.display()
            )),
        }
    }

    pub fn major_version(&self) -> Option<u32> {
        self.version.split_once('.')?.0.parse().ok()
    }

    fn ask(&self, question: &[&str]) -> Result<Vec<String>, String> {
        let failed = |cause| format!("asking llvm-config for {} failed: {cause}", question.join(" "));
        let (answer, _) = output_of(Command::new(self.config).args(question)).map_err(failed)?;
        shlex::split(&answer).ok_or_else(|| failed("its answer has an open quote".to_owned()))
    }

    /// The entries of [`BACK_ENDS`] that this LLVM was built with.
    pub fn back_ends(&self) -> Result<Vec<(&'static str, &'static str)>, String> {
        let built = self.ask(&["--targets-built"])?;
        Ok(BACK_ENDS.into_iter().filter(|(_, name)| built.iter().any(|other| other == name)).collect())
    }

    /// Compiles the sources in `folder` as one unit, and returns the object file, which is in `scratch`.
    pub fn compile(
        &self,
        compiler: &Path,
        folder: &Path,
        back_ends: &[&str],
        scratch: &Path,
    ) -> Result<PathBuf, String> {
        let each: Vec<String> = back_ends.iter().map(|name| format!("X({name})")).collect();
        let mut unit = format!("#define EACH_BACK_END(X) {}\n", each.join(" "));
        for name in back_ends {
            unit += &format!("#define WITH_{name}\n");
        }
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let path = entry.map_err(|error| error.to_string())?.into_path();
            if let (true, Ok(name)) =
                (path.extension().is_some_and(|ending| ending == "cpp"), path.strip_prefix(folder))
            {
                unit += &format!("#include \"{}\"\n", name.display());
            }
        }
        let (source, object) = (scratch.join("unit.cpp"), scratch.join("unit.o"));
        write(&source, &unit)?;
        let mut command = Command::new(compiler);
        // With these checks, a rule that misreads an unknown opcode stops instead of reading stray memory.
        command
            .args(self.ask(&["--cxxflags"])?)
            .args(["-w", "-O1", "-D_GLIBCXX_ASSERTIONS", "-iquote"])
            .arg(folder);
        output_of(command.arg("-c").arg(source).arg("-o").arg(&object))?;
        Ok(object)
    }

    /// Links the object file, and returns the program.
    pub fn link(&self, compiler: &Path, object: &Path, back_ends: &[&str]) -> Result<PathBuf, String> {
        let program = object.with_file_name("extractor");
        let components: Vec<String> = back_ends.iter().map(|name| name.to_lowercase()).collect();
        let link = |kind: &str, system_libraries: Vec<String>| {
            let question =
                [kind, "--libs", "mirparser"].into_iter().chain(components.iter().map(String::as_str));
            let mut command = Command::new(compiler);
            command.arg(object).arg("-o").arg(&program).args(self.ask(&["--ldflags"])?);
            command.arg(format!("-Wl,-rpath,{}", self.ask(&["--libdir"])?.join(" ")));
            // GNU ld 2.40 relaxes some code of newer compilers wrongly, such as that in conda-forge's libraries.
            command.args(cfg!(all(target_os = "linux", target_arch = "x86_64")).then_some("-Wl,--no-relax"));
            output_of(command.args(self.ask(&question.collect::<Vec<_>>())?).args(system_libraries))
        };
        // Static libraries come first, since the single shared one hides AMDGPU's operand names. Their list of
        // system libraries asks for development packages, of which only two libraries are really needed.
        let linked = self
            .ask(&["--link-static", "--system-libs"])
            .and_then(|libraries| link("--link-static", libraries))
            .or_else(|_| link("--link-static", vec!["-l:libz.so.1".to_owned(), "-l:libzstd.so.1".to_owned()]))
            .or_else(|first| link("--link-shared", Vec::new()).map_err(|_| first));
        linked.map(|_| program)
    }
}

/// Puts the embedded sources into a folder.
pub(super) fn write_sources(folder: &Path) -> Result<(), String> {
    SOURCES.iter().try_for_each(|(name, text)| write(&folder.join(name), text))
}

fn write(path: &Path, text: &str) -> Result<(), String> {
    let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}
