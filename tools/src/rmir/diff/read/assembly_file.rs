//! Cutting a file of assembly into its functions, each with its constants and jump tables, and the rest.

use std::ops::Range;

use rllc_assembly::Piece;
use rllc_mir::{Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assembler::{Assembler, aspect_of, first_word, is_directive, is_local, symbols, text_of};
use super::assembly::{AssemblyFunction, AssemblyLine};
use crate::rmir::diff::report::Aspect;

const DATA: [&str; 18] = [
    ".byte", ".short", ".value", ".half", ".hword", ".word", ".long", ".quad", ".xword", ".dword", ".2byte",
    ".4byte", ".8byte", ".vbyte", ".zero", ".space", ".ascii", ".asciz",
];
/// These say where the next label is put.
const PLACING: [&str; 5] = [".section", ".text", ".csect", ".p2align", ".align"];

pub(crate) struct AssemblyFile<'a> {
    pub(crate) functions: Vec<AssemblyFunction<'a, 'a>>,
    /// All else, and each function's label. The flag says which it is.
    rest: Vec<(Item<'a>, bool)>,
    source: &'a Source,
}

/// A piece, with what it affects.
#[derive(Clone, Copy)]
struct Item<'a> {
    piece: Piece<'a>,
    aspect: Aspect,
    is_instruction: bool,
}

impl<'a> Item<'a> {
    fn label(&self) -> Option<&'a str> {
        if let Piece::Label(label) = self.piece { Some(label) } else { None }
    }

    /// The name of a directive or an instruction.
    fn name(&self) -> &'a str {
        if let Piece::Statement(statement) = self.piece { first_word(statement) } else { "" }
    }

    fn labels_a_table(&self, kind: &str) -> bool {
        self.label().is_some_and(|label| is_local(label) && label.contains(kind))
    }

    /// With the comment that follows it, which tells a spill from another store.
    fn line(self, source: &'a Source) -> AssemblyLine<'a, 'a> {
        let (text, rest) = (
            text_of(self.piece),
            &source.text()[Span::within(source.text(), text_of(self.piece)).start as usize..],
        );
        let length =
            rest[text.len()..].bytes().take(200).take_while(|&byte| byte != b'\n' && byte != b'\r').count();
        let written = rest[..rest.floor_char_boundary(text.len() + length)].trim_ascii_end();
        AssemblyLine { written, pieces: vec![self.piece], aspect: self.aspect, check: None }
    }
}

impl<'a> AssemblyFile<'a> {
    pub(crate) fn new(source: &'a Source, assembler: &Assembler) -> Self {
        let mut items = items(source.text(), assembler);
        let bodies = bodies(&items);
        // Each item belongs to a function, or to the rest of the file.
        let mut owners = vec![None; items.len()];
        let mut headers = vec![Vec::new(); bodies.len()];
        for (index, body) in bodies.iter().enumerate() {
            owners[body.clone()].fill(Some(index));
            let before = index.checked_sub(1).map_or(0, |previous| bodies[previous].end)..body.start;
            let after = body.end..bodies.get(index + 1).map_or(items.len(), |next| next.start);
            let name = items[body.start].label().unwrap_or_default();
            let runs = tables(&items, before.clone(), "CPI").chain(tables(&items, after, "JTI"));
            for run in runs.chain(declarations(&items, before, name)) {
                if owners[run.clone()].iter().all(Option::is_none) {
                    owners[run.clone()].fill(Some(index));
                    headers[index].push(items[run].iter().map(|item| item.piece).collect());
                }
            }
        }
        let users = label_users(&items, &owners);
        let mut own_labels = vec![FxHashSet::default(); bodies.len()];
        for (item, owner) in items.iter_mut().zip(&owners) {
            let Some((label, owner)) = item.label().filter(|label| is_local(label)).zip(*owner) else {
                continue;
            };
            let users = users.get(label);
            if users.is_none_or(|users| users.iter().all(|&user| user == Some(owner))) {
                own_labels[owner].insert(label);
            }
            if users.is_none() && ["tmp", "func_"].iter().any(|kind| label.contains(kind)) {
                item.aspect = Aspect::Debug;
            }
        }
        let function = |((body, header), own_labels): ((&Range<usize>, _), _)| AssemblyFunction {
            source,
            name: items[body.start].label().unwrap_or_default(),
            header,
            lines: items[body.clone()].iter().map(|item| item.line(source)).collect(),
            own_labels,
            variables: &[],
        };
        let functions = bodies.iter().zip(headers).zip(own_labels).map(function).collect();
        let starts: FxHashSet<usize> = bodies.iter().map(|body| body.start).collect();
        let rest = items
            .iter()
            .zip(owners)
            .enumerate()
            .filter(|(at, (_, owner))| owner.is_none() || starts.contains(at));
        let rest = rest.map(|(_, (&item, owner))| (item, owner.is_some()));
        Self { functions, rest: rest.collect(), source }
    }

    /// The directives and data outside the functions. The names of those that both files have keep their order in
    /// it, since code may fall from one into the next.
    pub(crate) fn rest(&self, shared: &FxHashSet<&str>) -> AssemblyFunction<'a, 'a> {
        let kept = self
            .rest
            .iter()
            .filter(|(item, is_function)| !is_function || shared.contains(text_of(item.piece)));
        let lines = kept.map(|(item, _)| item.line(self.source)).collect();
        let (header, own_labels) = Default::default();
        AssemblyFunction { source: self.source, name: "", header, lines, own_labels, variables: &[] }
    }
}

fn items<'a>(text: &'a str, assembler: &Assembler) -> Vec<Item<'a>> {
    let (mut items, mut is_debug) = (Vec::<Item<'a>>::new(), false);
    for piece in assembler.pieces(text) {
        let written = text_of(piece);
        let is_statement = matches!(piece, Piece::Statement(_));
        // The reader passes over AMDGPU's metadata, which is not assembly.
        if let Some(open) =
            items.last().filter(|open| written.strip_prefix(".end_") == open.name().strip_prefix('.'))
            && is_statement
            && written.starts_with(".end_")
        {
            let between = Span::within(text, text_of(open.piece)).end as usize
                ..Span::within(text, written).start as usize;
            let lines = text[between].lines().map(str::trim).filter(|line| !line.is_empty());
            items.extend(lines.map(|line| Item {
                piece: Piece::Statement(line),
                aspect: Aspect::Header,
                is_instruction: false,
            }));
        }
        if is_statement && matches!(first_word(written), ".section" | ".text" | ".data") {
            is_debug = written.contains(".debug") || written.contains("__DWARF");
        }
        let aspect = match is_statement && is_directive(written) {
            _ if is_debug => Aspect::Debug,
            true => aspect_of(written),
            false => Aspect::Code,
        };
        // `name = value` is a directive too.
        let is_assignment = written.split_ascii_whitespace().nth(1) == Some("=");
        items.push(Item {
            piece,
            aspect,
            is_instruction: is_statement && !is_directive(written) && !is_assignment,
        });
    }
    items
}

/// Each function, from its label to the directives that close it. Code before the first label is one without a name.
fn bodies(items: &[Item<'_>]) -> Vec<Range<usize>> {
    let declares =
        |item: &&Item<'_>| matches!(item.name(), ".globl" | ".global" | ".weak" | ".type" | ".def");
    let declared: FxHashSet<&str> =
        items.iter().filter(declares).filter_map(|it| symbols(text_of(it.piece)).nth(1)).collect();
    let (mut bodies, mut start, mut is_open) = (Vec::<Range<usize>>::new(), None, false);
    for (at, item) in items.iter().enumerate() {
        if let Some(label) = item.label().filter(|label| !label.starts_with(".L") && !is_local(label)) {
            // Mach-O has no directive for a function that is not global.
            let is_aligned = at > 0 && items[at - 1].name() == ".p2align" && label.starts_with('_');
            if !is_open || declared.contains(label.trim_matches('"')) || is_aligned {
                (start, is_open) = (Some(at), false);
            }
        } else if item.is_instruction {
            match bodies.last_mut().filter(|_| start.is_none()) {
                Some(open) => open.end = at + 1,
                None => bodies.push(start.take().unwrap_or(at)..at + 1),
            }
            is_open = true;
        } else if matches!(item.name(), ".size" | ".cfi_endproc" | ".seh_endproc")
            || DATA.contains(&item.name()) && !is_open
        {
            (start, is_open) = (None, false);
        }
    }
    let closes = |item: &&Item<'_>| {
        [".cfi_", ".seh_", ".size", ".loc", ".loh"].iter().any(|start| item.name().starts_with(start))
            || ["BB", "tmp", "func_end"].iter().any(|kind| item.labels_a_table(kind))
    };
    for body in &mut bodies {
        body.end += items[body.end..].iter().take_while(closes).count();
    }
    bodies
}

/// The constants or the jump tables among some items, each with the directives that place it.
fn tables(items: &[Item<'_>], among: Range<usize>, kind: &str) -> impl Iterator<Item = Range<usize>> {
    among.clone().filter(move |&at| items[at].labels_a_table(kind)).map(move |at| {
        let placing =
            items[among.start..at].iter().rev().take_while(|item| PLACING.contains(&item.name())).count();
        let data = items[at + 1..among.end].iter().take_while(|item| DATA.contains(&item.name())).count();
        at - placing..at + 1 + data
    })
}

/// The directives just above a function's label that place it or name it.
fn declarations(items: &[Item<'_>], among: Range<usize>, name: &str) -> impl Iterator<Item = Range<usize>> {
    let is_own = move |item: &Item<'_>| {
        PLACING.contains(&item.name())
            || (item.label().is_none() && symbols(text_of(item.piece)).nth(1) == Some(name))
    };
    among.rev().take_while(move |&at| is_own(&items[at])).map(|at| at..at + 1)
}

/// For each made-up label, the functions that name it. Debug info does not count.
fn label_users<'a>(
    items: &[Item<'a>],
    owners: &[Option<usize>],
) -> FxHashMap<&'a str, FxHashSet<Option<usize>>> {
    let mut users: FxHashMap<&str, FxHashSet<Option<usize>>> = FxHashMap::default();
    for (item, &owner) in items.iter().zip(owners) {
        if item.label().is_none() && item.aspect != Aspect::Debug {
            for label in symbols(text_of(item.piece)).filter(|symbol| is_local(symbol)) {
                users.entry(label).or_default().insert(owner);
            }
        }
    }
    users
}
