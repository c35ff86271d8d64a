//! A real Neovim, whose whole configuration is the manual's.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::programs::RMIR;

#[derive(clap::Args)]
pub struct NeovimOptions {
    /// Neovim 0.11 or later
    #[arg(long, value_name = "PATH", default_value = "nvim")]
    nvim: PathBuf,
    #[arg(long, value_name = "PATH", default_value = RMIR)]
    rmir: PathBuf,
}

/// The comment puts the mistyped opcode at a column that differs between the encodings.
const FILE: &str = "# RUN: llc -mtriple=aarch64 -run-pass=none %s -o -
---
name: f
body: |
  bb.0:
    %0:gpr64common = COPY $x0
    %1:gpr64 = LDRXui %0, 2
    %2:gpr64 = /* é😀 */ MADDXrrrr %1, %1, $xzr
...
";

pub fn check_neovim(options: &NeovimOptions) -> Result<()> {
    let manual = fs::read_to_string(crate::workspace().join("docs/editor.md"))?;
    let lines = manual.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next());
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("init.lua"), lines.context("the manual has no block of Lua")?)?;
    fs::write(folder.path().join("user.lua"), include_str!("user.lua"))?;
    fs::write(folder.path().join("test.mir"), FILE)?;

    let rmir =
        options.rmir.canonicalize().with_context(|| format!("cannot find {}", options.rmir.display()))?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(
        rmir.parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&path)),
    )?;
    let mut nvim = Command::new(options.nvim.canonicalize().unwrap_or(options.nvim.clone()));
    nvim.args(["--headless", "-n", "-u", "init.lua", "test.mir", "-c", "luafile user.lua"]);
    for variable in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"] {
        nvim.env(variable, folder.path());
    }
    nvim.env("PATH", path).current_dir(folder.path()).stdin(Stdio::null());
    ensure!(
        nvim.status().with_context(|| format!("cannot run {}", options.nvim.display()))?.success(),
        "Neovim's check fails"
    );
    let saved = fs::read_to_string(folder.path().join("test.mir"))?;
    ensure!(saved == FILE.replace("%1", "%word"), "after the rename the file is:\n{saved}");
    println!("Neovim showed the diagnostic and the hover, and saved the rename");
    Ok(())
}
