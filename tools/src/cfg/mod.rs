//! Control-flow graphs, read without a target: as DOT, or drawn for a page.

mod dot;
mod drawing;
mod graph;
mod layout;
mod merge;

pub(crate) use dot::to_dot;
pub(crate) use drawing::Drawing;
pub(crate) use graph::Graph;
pub(crate) use merge::BlockChange;
