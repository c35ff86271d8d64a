//! Where a run of instructions comes from: by its debug locations in MIR, and by `.loc` in assembly.

use std::borrow::Cow;
use std::sync::OnceLock;

use rllc_mir::llvm_ir::{node_field, node_number};
use rllc_mir::text::documents::offset_in;
use rllc_mir::text::spelling::unquoted;
use rllc_mir::{Instr, Source};
use rustc_hash::FxHashMap;

/// Lines that are further apart than this belong to different code, such as a loop and what it inlined.
const WIDEST_GAP: usize = 10;

/// A file and a line in it.
type Location<'a> = (Cow<'a, str>, usize);

pub(super) struct SourceLines<'s> {
    source: &'s Source,
    /// Each `.loc`, with its offset.
    directives: OnceLock<Vec<(usize, Location<'s>)>>,
}

impl<'s> SourceLines<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self { source, directives: OnceLock::new() }
    }

    /// `FILE:FIRST-LAST` for the stretch of source that gave most of the instructions. Without debug info,
    /// the lines of the input itself.
    pub fn of(&self, instrs: &[Instr<'_>]) -> String {
        let code = instrs.iter().copied().filter(|instr| !instr.is_meta());
        let located =
            code.clone().filter_map(|instr| debug_location(instr).or_else(|| self.directive(instr)));
        let mut locations: Vec<Location<'_>> = located.filter(|&(_, line)| line > 0).collect();
        let mut widest_gap = WIDEST_GAP;
        if locations.is_empty() {
            let line = |instr: Instr<'_>| self.source.line_column(instr.span().start).0;
            locations.extend(code.map(|instr| (self.source.name().into(), line(instr))));
            widest_gap = usize::MAX;
        }
        locations.sort();
        let stretches = locations.chunk_by(|one, next| one.0 == next.0 && next.1 - one.1 <= widest_gap);
        match stretches.rev().max_by_key(|stretch| stretch.len()) {
            Some([(file, first), .., (_, last)]) if first != last => format!("{file}:{first}-{last}"),
            Some([(file, line), ..]) => format!("{file}:{line}"),
            _ => String::new(),
        }
    }

    /// The location that the last `.loc` before an instruction gave.
    fn directive(&self, instr: Instr<'_>) -> Option<Location<'s>> {
        let directives = self.directives.get_or_init(|| read_directives(self.source.text()));
        let before = directives.partition_point(|&(offset, _)| offset < instr.span().start as usize);
        Some(directives[before.checked_sub(1)?].1.clone())
    }
}

fn debug_location(instr: Instr<'_>) -> Option<Location<'_>> {
    let module = instr.function().module();
    let field = |written, key| {
        node_field(node_number(written).and_then(|number| module.metadata(number)).unwrap_or(written), key)
    };
    let location = instr.function().text(instr.debug_location()?);
    let file = field(field(field(location, "scope")?, "file")?, "filename")?;
    Some((unquoted(file), field(location, "line")?.parse().ok()?))
}

fn read_directives(text: &str) -> Vec<(usize, Location<'_>)> {
    let (mut files, mut directives) = (FxHashMap::default(), Vec::new());
    for line in text.lines() {
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            // The name comes after the folder, if there is one.
            (Some(".file"), Some(number)) => {
                files.extend(line.split('"').skip(1).step_by(2).take(2).last().map(|name| (number, name)));
            }
            (Some(".loc"), Some(number)) => {
                if let (Some(&file), Some(Ok(row))) = (files.get(number), words.next().map(str::parse)) {
                    directives.push((offset_in(text, line), (file.into(), row)));
                }
            }
            _ => {}
        }
    }
    directives
}
