//! What the seven targets share.

pub(crate) mod commuting;
#[macro_use]
pub mod constants;
pub(crate) mod data_layout;
pub(crate) mod frame;
pub(crate) mod memory;
pub(crate) mod pairs;
pub(crate) mod reserved;
pub(crate) mod views;
