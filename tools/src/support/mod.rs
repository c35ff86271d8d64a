//! What any command needs: its command line, its streams, its failures and child processes.

pub(crate) mod cli;
pub(crate) mod failure;
pub(crate) mod memory;
pub(crate) mod process;
pub(crate) mod streams;
