//! Divergent control flow: a branch on which lanes disagree becomes operations on the exec mask.

mod annotate;
mod loop_exits;
mod lower;
mod masks;
mod pseudo;
mod regions;
mod simplify;
mod split;
mod structurize;
#[cfg(test)]
mod tests;

pub(crate) use annotate::ANNOTATE_CONTROL_FLOW;
pub(crate) use lower::LOWER_CONTROL_FLOW;
pub(crate) use structurize::STRUCTURIZE_CFG;
