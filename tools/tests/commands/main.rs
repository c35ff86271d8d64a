//! The programs, run as a user runs them. The tests' own scripts need a POSIX shell.
#![cfg(unix)]

mod cfg;
mod check;
mod diff;
mod diff_cycles;
mod diff_in_git;
mod extract;
mod fmt;
mod reduce;
mod test_runner;
mod trace;
mod update_checks;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

/// A folder to run commands in. Its name is one that a shell would split.
struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("it's a $box; ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        if text.starts_with("#!") {
            // A file that this process has open while another test forks cannot be run.
            let write =
                Command::new("sh").args(["-c", r#"printf %s "$1" > "$0""#]).arg(&path).arg(text).status();
            assert!(write.unwrap().success());
            std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
        } else {
            std::fs::write(path, text).unwrap();
        }
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `rmir` with the words of `line`.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rmir"));
        command.current_dir(self.0.path()).args(shlex::split(line).unwrap()).env("NO_COLOR", "1");
        command
    }

    fn rmir(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }
}

#[rstest::rstest]
#[case("completions bash", "update-checks")]
#[case("completions zsh rllc", "--mtriple")]
fn completions_know_the_flags(#[case] line: &str, #[case] word: &str) {
    assert!(Sandbox::with(&[]).rmir(line).stdout.contains(word));
}
