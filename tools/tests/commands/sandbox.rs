//! A folder of files, and running the programs in it.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

/// A folder to run commands in. Its name is one that a shell would split.
pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The command failed, with a message that starts so, and printed nothing.
    #[track_caller]
    pub fn assert_trouble(&self, message: &str) {
        assert!(self.status == 2 && self.stderr.starts_with(message) && self.stdout.is_empty(), "{self:?}");
    }

    /// `rmir test` ran one test, which passed.
    #[track_caller]
    pub fn assert_one_passed(&self) {
        assert_eq!(self.stdout, "1 passed, 0 failed, 0 skipped\n", "{self:?}");
    }
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("it's a $box; ").tempdir().unwrap());
        for (name, text) in files.iter() {
            sandbox.write(name, text);
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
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

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `rmir` with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rmir"));
        command.current_dir(self.0.path()).args(shlex::split(line).unwrap()).env("NO_COLOR", "1");
        command
    }

    pub fn rmir(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs shell commands with `rmir` on the path, and with no git configuration but the repository's.
    pub fn shell(&self, script: &str) -> String {
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_rmir")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path("")).env_clear().env("PATH", path);
        let output = command.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
