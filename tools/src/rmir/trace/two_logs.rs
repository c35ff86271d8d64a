//! Where two compiles part: the first pass after which a function differs between two logs.

use std::hash::BuildHasher;
use std::rc::Rc;

use rllc_mir::text::dialect::reference_pass_name;
use rllc_passes::sequence::align;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::steps::{Author, difference, is_same_code};
use crate::input::dump::Snapshot;
use crate::rmir::diff::compare::Options;
use crate::rmir::diff::report::Section;
use crate::support::failure::Failure;

/// A function as a pass left it. Passes that changed nothing share the dump of the one before.
pub(super) struct Stop {
    /// Empty for a dump without a banner.
    pass: String,
    code: Rc<Snapshot>,
    first_line: usize,
}

/// The stops of each function of a log.
#[derive(Default)]
pub(super) struct Compile {
    pub(super) functions: Vec<(String, Vec<Stop>)>,
    /// Each function's position in `functions`, and its latest dump.
    positions: FxHashMap<String, (usize, Snapshot)>,
}

impl Compile {
    pub(super) fn add(&mut self, snapshot: Snapshot) {
        let (position, previous) = self.positions.remove(&snapshot.function).unzip();
        let position = position.unwrap_or_else(|| {
            self.functions.push((snapshot.function.clone(), Vec::new()));
            self.functions.len() - 1
        });
        let pass = match Author::of(previous.as_ref(), &snapshot) {
            Author::Pass(pass) => pass,
            Author::SomePassBefore(pass) => format!("some pass before {pass}"),
            Author::Unknown(_) => String::new(),
        };
        let stops = &mut self.functions[position].1;
        let same = stops.last().map(|stop| &stop.code).filter(|code| is_same_code(code, &snapshot));
        let code = same.cloned().unwrap_or_else(|| Rc::new(snapshot.clone()));
        stops.push(Stop { pass, code, first_line: snapshot.first_line });
        self.positions.insert(snapshot.function.clone(), (position, snapshot));
    }

    pub(super) fn stops(&self, function: &str) -> Option<&[Stop]> {
        self.positions.get(function).map(|&(position, _)| &self.functions[position].1[..])
    }
}

/// The title and the difference at the first place where the two part. Only passes that both logs have are compared,
/// since a pass of one may do what another, or one with another name, does in the other.
pub(super) fn first_difference(
    stops: [&[Stop]; 2],
    logs: [&str; 2],
    options: &Options,
) -> Result<Option<(String, Section)>, Failure> {
    let keys = stops.map(|stops| {
        Vec::from_iter(stops.iter().map(|stop| FxBuildHasher.hash_one(reference_pass_name(&stop.pass))))
    });
    let compare = |at: [usize; 2]| {
        let [old, new] = [0, 1].map(|side| &stops[side][at[side]]);
        difference(Some((&old.code, old.first_line)), (&new.code, new.first_line), options)
    };
    let last = stops.map(|stops| stops.len().saturating_sub(1));
    let common = align(&keys[0], &keys[1]).into_iter().map(|(old, new)| [old, new]);
    let mut agreed: Option<[usize; 2]> = None;
    for (at, is_common) in common.map(|at| (at, true)).chain([(last, false)]) {
        let is_unchanged = |was: [usize; 2], side: usize| {
            Rc::ptr_eq(&stops[side][was[side]].code, &stops[side][at[side]].code)
        };
        let is_settled = agreed.is_some_and(|was| is_unchanged(was, 0) && is_unchanged(was, 1));
        let Some(mut section) = (if is_settled { None } else { compare(at)? }) else {
            agreed = Some(at);
            continue;
        };
        // The passes that only one log has, since the two last agreed, and that changed the code.
        let ends = at.map(|at| at + usize::from(!is_common));
        let mut lone = Vec::new();
        for side in 0..2 {
            for position in agreed.map_or(1, |was| was[side] + 1)..ends[side] {
                let (previous, stop) = (&stops[side][position - 1], &stops[side][position]);
                if !Rc::ptr_eq(&previous.code, &stop.code) && !stop.pass.is_empty() {
                    lone.push(format!("{} (only in {})", stop.pass, logs[side]));
                }
            }
        }
        let pass = stops[0][at[0]].pass.as_str();
        let earlier = match ends {
            [old, new] if old > 0 && new > 0 && !lone.is_empty() => compare([old - 1, new - 1])?,
            _ => None,
        };
        let mut title = match earlier {
            Some(earlier) => {
                section = earlier;
                format!("first differs after {}", lone.join(", "))
            }
            None if !is_common || pass.is_empty() => "differs in the last dumps".to_owned(),
            None if agreed.is_none() => format!("differs already after {pass}, the first pass of both logs"),
            None => format!("first differs after {pass}"),
        };
        if compare(last)?.is_none() {
            title += ", but ends the same";
        }
        return Ok(Some((title, section)));
    }
    Ok(None)
}
