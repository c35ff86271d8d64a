//! What each pass did, from the dumps in a log of llc.

mod command;
mod history;
mod log;
mod show;
mod steps;

pub(super) use command::{Args, run};
pub(crate) use history::History;
pub(crate) use log::Log;
pub(crate) use show::Output;
pub(crate) use steps::{Author, Step};
