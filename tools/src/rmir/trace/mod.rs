//! What each pass did, from the dumps in a log of llc.

mod command;
mod history;
mod reader;
mod show;
mod steps;
mod two_logs;
mod verdicts;

pub(super) use command::{Args, run};
pub(crate) use history::History;
pub(crate) use show::Output;
pub(crate) use steps::{Author, Step};
