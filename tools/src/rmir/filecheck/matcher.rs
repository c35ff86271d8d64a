//! Applying the steps of a check file to an input.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::FileCheck;
use super::directive::{Directive, Kind, Step};
use super::numeric::{self, NumericBlock};
use super::pattern::{Value, Variables, number};
use super::search::{Part, Regexes};
use crate::support::failure::Failure;

/// A directive that failed.
pub(super) struct Miss {
    pub(super) directive: Rc<Directive>,
    /// The part of the input that was searched.
    pub(super) searched: Range<usize>,
    pub(super) reason: Reason,
}

pub(super) enum Reason {
    /// With the values of the variables in the pattern, and how many repeats did match.
    Absent {
        values: Vec<String>,
        repeats: u32,
    },
    Forbidden(Range<usize>),
    /// A match, this many lines after the one before.
    WrongLine(Range<usize>, usize),
    Unusable(String),
}

pub(super) struct Matcher<'a> {
    pub(super) options: &'a FileCheck,
    pub(super) text: &'a [u8],
    pub(super) regexes: Regexes,
    pub(super) variables: Variables,
}

fn miss(directive: &Rc<Directive>, searched: Range<usize>, reason: Reason) -> Miss {
    Miss { directive: Rc::clone(directive), searched, reason }
}

impl Matcher<'_> {
    /// The first miss of each section. Labels are found first, and bound the sections.
    pub(super) fn run(mut self, plan: &[Step]) -> Vec<Miss> {
        let label_of = |step: &Step| step.anchor.clone().filter(|anchor| anchor.kind == Kind::Label);
        let (mut misses, mut start) = (Vec::new(), 0);
        for section in plan.split_inclusive(|step| label_of(step).is_some()) {
            let rest = start..self.text.len();
            let end = match section.last().and_then(label_of).map(|label| self.require(&label, rest, 0)) {
                Some(Ok(found)) => found.end,
                Some(Err(miss)) => {
                    misses.push(miss);
                    break;
                }
                None => self.text.len(),
            };
            if let Err(miss) = section.iter().try_fold(start, |at, step| self.step(step, at..end)) {
                misses.push(miss);
            }
            if self.options.enable_var_scope {
                self.variables.retain(|name, _| name.starts_with('$'));
            }
            start = end;
        }
        misses
    }

    /// Returns where the next step starts.
    fn step(&mut self, step: &Step, region: Range<usize>) -> Result<usize, Miss> {
        let (mut at, end) = (region.start, region.end);
        let mut forbidden: &[Rc<Directive>] = &[];
        for group in step.floating.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                forbidden = group;
            } else {
                let covered = self.match_in_any_order(group, at..end)?;
                self.forbid(std::mem::take(&mut forbidden), at..covered.start)?;
                at = covered.end;
            }
        }
        let Some(anchor) = &step.anchor else { return self.forbid(forbidden, at..end).map(|()| end) };
        let mut found = self.require(anchor, at..end, 0)?;
        found.start += usize::from(anchor.kind == Kind::Empty);
        let lines = || memchr::memchr_iter(b'\n', &self.text[at..found.start]).count();
        match anchor.kind {
            Kind::Repeat(count) => {
                for repeats in 1..count {
                    let next = self.require(anchor, found.end..end, repeats)?;
                    if std::mem::replace(&mut found.end, next.end) == next.end {
                        break; // An empty match would repeat here for ever.
                    }
                }
            }
            Kind::Next | Kind::Empty | Kind::Same if lines() != usize::from(anchor.kind != Kind::Same) => {
                return Err(miss(anchor, at..end, Reason::WrongLine(found.clone(), lines())));
            }
            _ => {}
        }
        self.forbid(forbidden, at..found.start)?;
        Ok(found.end)
    }

    /// Matches a group of DAG directives, and returns the range from the first match to the last.
    fn match_in_any_order(
        &mut self,
        group: &[Rc<Directive>],
        region: Range<usize>,
    ) -> Result<Range<usize>, Miss> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        // For each pattern, how far its searches are known to find only what is taken.
        let mut exhausted: FxHashMap<Vec<Part>, usize> = FxHashMap::default();
        for directive in group {
            let resolved = directive.pattern.resolve(&self.variables, &mut self.regexes);
            let key =
                resolved.ok().filter(|_| !directive.pattern.feeds_itself()).map(|pattern| pattern.parts);
            let mut known = key.map(|key| exhausted.entry(key).or_insert(region.start));
            let mut from = known.as_deref().copied().unwrap_or(region.start);
            loop {
                let found = self.require(directive, from..region.end, 0)?;
                let place = taken.partition_point(|other| other.end <= found.start);
                match taken.get(place) {
                    Some(other) if other.start < found.end && !self.options.allow_dag_overlap => {
                        from = other.end;
                        // A later directive may take the text before `other`, and then this step ends elsewhere.
                        known = known.filter(|_| other.start <= found.start);
                        if let Some(known) = &mut known {
                            **known = from;
                        }
                    }
                    _ => break taken.insert(place, found),
                }
            }
        }
        Ok(taken.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(region))
    }

    fn forbid(&mut self, directives: &[Rc<Directive>], region: Range<usize>) -> Result<(), Miss> {
        for directive in directives {
            match self.require(directive, region.clone(), 0) {
                Ok(found) => return Err(miss(directive, region, Reason::Forbidden(found))),
                Err(Miss { reason: Reason::Absent { .. }, .. }) => {}
                Err(unusable) => return Err(unusable),
            }
        }
        Ok(())
    }

    /// Finds a directive's pattern, and sets the variables that it defines.
    fn require(
        &mut self,
        directive: &Rc<Directive>,
        region: Range<usize>,
        repeats: u32,
    ) -> Result<Range<usize>, Miss> {
        let unusable = |cause: String| miss(directive, region.clone(), Reason::Unusable(cause));
        let text = &self.text[region.clone()];
        let pattern = directive.pattern.resolve(&self.variables, &mut self.regexes).map_err(unusable)?;
        let Some(bounds) = self.regexes.find(&pattern.parts, text).map_err(|cause| unusable(cause.into()))?
        else {
            return Err(miss(directive, region, Reason::Absent { values: pattern.values, repeats }));
        };
        for (name, part, format) in pattern.captures {
            let captured = &text[bounds[part]..bounds[part + 1]];
            let value = match format {
                Some(format) => {
                    Value::Number(format.read(&String::from_utf8_lossy(captured)).map_err(unusable)?, format)
                }
                None => Value::Text(captured.to_vec()),
            };
            self.variables.insert(name.to_owned(), value);
        }
        Ok(region.start + bounds[0]..region.start + bounds[pattern.parts.len()])
    }
}

/// The variables of the `-D` flags.
pub(super) fn defined_variables(defines: &[String]) -> Result<Variables, Failure> {
    let mut variables = Variables::default();
    for define in defines {
        let (name, value) = definition(define, &variables)
            .map_err(|cause| Failure::Message(format!("-D{define}: {cause}")))?;
        variables.insert(name, value);
    }
    Ok(variables)
}

fn definition(define: &str, variables: &Variables) -> Result<(String, Value), String> {
    const FORM: &str = "expected NAME=text or #NAME=expression";
    let (name, text) = define.split_once('=').ok_or(FORM)?;
    let Some(name) = name.strip_prefix('#') else {
        let is_name = matches!(numeric::name(name), Ok(("", _)));
        return if is_name { Ok((name.to_owned(), Value::Text(text.into()))) } else { Err(FORM.to_owned()) };
    };
    let block = NumericBlock::parse(&format!("{name}:{text}"), None)?;
    let (value, format) = block.evaluate(|name| number(variables, name))?;
    Ok((block.defines.ok_or(FORM)?, Value::Number(value.ok_or(FORM)?, format)))
}
