//! Cutting a file down, for `extract`, `reduce` and `bisect`. Each cut is text in, text out, through the
//! syntax tree, so it needs no target and keeps whatever it does not cut.

pub(crate) mod blocks;
pub(crate) mod details;
pub(crate) mod functions;
pub(crate) mod inputs;
pub(crate) mod instructions;
pub(crate) mod ir;
pub(crate) mod ir_body;
pub(crate) mod strip;
pub(crate) mod target;
