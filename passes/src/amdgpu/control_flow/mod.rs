//! Divergent control flow: a branch on which lanes disagree becomes operations on the execution mask.

mod annotate;
mod loop_exits;
mod lower;
mod masks;
mod regions;
mod simplify;
#[cfg(test)]
mod tests;

pub(crate) use annotate::ANNOTATE_CONTROL_FLOW;
pub(crate) use lower::LOWER_CONTROL_FLOW;
