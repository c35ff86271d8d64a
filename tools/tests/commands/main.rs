//! The programs, run as a user runs them. The tests' own scripts need a POSIX shell.
#![cfg(unix)]

mod advice;
mod assembly;
mod bisect;
mod bisect_selection;
mod cfg;
mod check;
mod check_selection;
mod completions;
mod dag;
mod diff;
mod diff_cycles;
mod diff_in_git;
mod diff_of_tests;
mod diff_registers;
mod diff_summary;
mod editor;
mod error_format;
mod example_pass;
mod extra_passes;
mod extract;
mod facts;
mod fmt;
mod large_files;
mod linking;
mod logs;
mod lost_work;
mod manual;
mod mca;
mod opcode;
mod reduce;
mod run;
mod sandbox;
mod test_runner;
mod trace;
mod translating;
mod update_checks;
mod yaml_forms;

use sandbox::{Ran, Sandbox};
