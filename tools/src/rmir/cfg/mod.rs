//! Control-flow graphs, read without a target: as DOT, or drawn for a page.

mod command;
mod dot;
mod drawing;
mod graph;
mod layout;
mod merge;

pub(super) use command::{Args, run};
pub(crate) use dot::to_dot;
pub(crate) use drawing::Drawing;
pub(crate) use graph::Graph;
pub(crate) use merge::BlockChange;
