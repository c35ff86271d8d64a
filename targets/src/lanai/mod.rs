//! Lanai.

mod boundary;
mod branch;
mod memory;
mod motion;
mod registers;
mod target;
mod verify;

crate::constants::target_facts!("lanai");

/// The back end.
pub struct Lanai;

impl rllc_mir::RewriteHooks for Lanai {}
