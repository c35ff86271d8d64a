//! Reading one function that has a text of its own, as an editor needs it: an edit then costs no more than its
//! function, and a fault in the header does not end the reading.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::read_with_header;
use crate::llvm_ir::Module;
use crate::syntax::{Entity, Entry, entries, references};
use crate::text::documents::{FunctionText, lines};
use crate::text::yaml::{Node, Value, read_edited_header};
use crate::{Diagnostic, MachineFunction, MirFile, Source, Span, SubtargetSource, suggested_names};

/// How many times a function is read again without one more faulty key.
const MOST_RETRIES: usize = 8;

/// Without one of these keys the verifier could find faults that are not there.
const KEYS_TO_VERIFY: [&str; 11] = [
    "name",
    "registers",
    "liveins",
    "calleeSavedRegisters",
    "frameInfo",
    "machineFunctionInfo",
    "failsVerification",
    "failedISel",
    "isSSA",
    "noPhis",
    "noVRegs",
];

/// The keys that the body's references depend on.
const DECLARING_KEYS: [(&str, &[Entity]); 7] = [
    ("name", &[Entity::IrValue, Entity::IrBlock, Entity::Global, Entity::Metadata]),
    ("registers", &[Entity::VirtReg]),
    ("stack", &[Entity::Stack]),
    ("fixedStack", &[Entity::FixedStack]),
    ("constants", &[Entity::Constant]),
    ("jumpTable", &[Entity::JumpTable]),
    ("machineMetadataNodes", &[Entity::Metadata]),
];

/// What a function needs of the rest of its file.
#[derive(Clone)]
pub struct Surroundings {
    pub module: Arc<Module>,
    /// The names of the file's machine functions.
    pub names: Arc<FxHashSet<String>>,
    /// For a function with an empty name: how many such come before it, and how many there are.
    pub unnamed_rank: (usize, usize),
    pub allows_unknown: bool,
}

/// As much of a function as could be read.
pub struct Reading {
    /// It lacks the instructions and the keys that have errors.
    pub function: Option<MachineFunction>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the function lacks nothing that the verifier or an analysis depends on.
    pub is_whole: bool,
}

/// Reads the only function of a text.
pub fn read_alone(source: Arc<Source>, around: &Surroundings, subtargets: &dyn SubtargetSource) -> Reading {
    let file = match MirFile::new(source.clone()) {
        Ok(file) => file.surrounded_by(around),
        Err(error) => return Reading { function: None, diagnostics: vec![error], is_whole: false },
    };
    let (whole, text) = (source.text(), FunctionText::new(file.document(0)));
    let (function, mut diagnostics) = match read_edited_header(whole, &text) {
        Ok(header) => read_with_header(&file, &text, header, &[], subtargets),
        Err(error) => (None, vec![error]),
    };
    let body = Span::within(whole, text.body);
    let mut reading = Reading { function, is_whole: diagnostics.is_empty(), diagnostics: Vec::new() };
    if !reading.is_whole && !text.key.is_empty() && !diagnostics.iter().any(|error| lies_in(error.span, body))
    {
        reading = read_past_the_header(&file, &text, &diagnostics, around, subtargets);
    }
    diagnostics.extend(file.take_warnings());
    reading.diagnostics.append(&mut diagnostics);
    reading.diagnostics.sort_by_key(|error| error.span.start);
    reading.diagnostics.dedup();
    reading
}

fn lies_in(inner: Span, outer: Span) -> bool {
    (outer.start..outer.end).contains(&inner.start)
}

/// Reads the function from the keys that are sound, and gives the errors that this brings to light.
fn read_past_the_header(
    file: &MirFile,
    text: &FunctionText<'_>,
    first_errors: &[Diagnostic],
    around: &Surroundings,
    subtargets: &dyn SubtargetSource,
) -> Reading {
    let whole = file.source().text();
    let body = Span::within(whole, text.body);
    let mut header = SoundKeys::new(whole, text);
    let mut reading = Reading { function: None, diagnostics: Vec::new(), is_whole: false };
    // Without its name a function has no IR, and is read as if the file had none.
    let no_ir = Arc::new(Module::new(file.module().source().clone(), None));
    let without_ir = file.surrounded_by(&Surroundings { module: no_ir, ..around.clone() });
    // An error in the YAML may point past its key, and that key is gone already.
    if header.is_valid_yaml {
        header.drop_faulty(first_errors);
    }
    for _ in 0..MOST_RETRIES {
        let follow_ups = header.follow_ups(text.body);
        let file = if header.has_lost("name") { &without_ir } else { file };
        let (function, mut errors) = read_with_header(file, text, header.tree(), &follow_ups, subtargets);
        errors.retain(|error| !error.span.starts_in_one_of(&follow_ups));
        let is_done = errors.is_empty() || errors.iter().any(|error| lies_in(error.span, body));
        reading.is_whole = errors.is_empty() && follow_ups.is_empty() && header.can_be_verified();
        let goes_on = !is_done && header.drop_faulty(&errors);
        reading.function = function;
        // A later key may be at fault only for lack of an earlier one.
        errors.retain(|error| lies_in(error.span, body) || (follow_ups.is_empty() && header.has_name));
        reading.diagnostics.append(&mut errors);
        if !goes_on {
            break;
        }
    }
    reading
}

type Mapping<'a> = Vec<(Node<'a>, Node<'a>)>;

/// The keys of a header that have not been found faulty.
struct SoundKeys<'a> {
    whole: &'a str,
    kept: Vec<(Entry<'a>, Mapping<'a>)>,
    /// The keys that were dropped, and those that they may be a mistyping of.
    lost: Vec<String>,
    is_valid_yaml: bool,
    has_name: bool,
    /// Where the body ends. A line of it that is indented too little ends it early, and reads as a faulty key.
    body_end: u32,
    may_be_cut_short: bool,
}

impl<'a> SoundKeys<'a> {
    fn new(whole: &'a str, text: &FunctionText<'a>) -> Self {
        let mut keys = Self {
            whole,
            kept: Vec::new(),
            lost: Vec::new(),
            is_valid_yaml: true,
            has_name: true,
            body_end: Span::within(whole, text.body).end,
            may_be_cut_short: false,
        };
        for entry in entries(text.before).into_iter().chain(entries(text.after)) {
            match read_edited_header(whole, &FunctionText::new(entry.text)) {
                Ok(Node { value: Value::Map(fields), .. }) => keys.kept.push((entry, fields)),
                _ => {
                    keys.is_valid_yaml = false;
                    keys.lose(entry);
                }
            }
        }
        keys.has_name = keys.kept.iter().any(|(entry, _)| entry.key == "name");
        keys
    }

    fn lose(&mut self, entry: Entry<'a>) {
        let first_word = entry.text.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty());
        self.lost.push(first_word.unwrap_or_default().to_owned());
        self.may_be_cut_short |= Span::within(self.whole, entry.text).start >= self.body_end;
        self.has_name &= entry.key != "name";
    }

    /// Drops the keys in which the errors lie, and says whether there was one.
    fn drop_faulty(&mut self, errors: &[Diagnostic]) -> bool {
        let count = self.kept.len();
        for error in errors {
            let is_at_fault = |entry: &Entry<'_>| lies_in(error.span, Span::within(self.whole, entry.text));
            if let Some(at) = self.kept.iter().position(|(entry, _)| is_at_fault(entry)) {
                let (entry, _) = self.kept.remove(at);
                self.lose(entry);
                let meant = suggested_names(error.help.as_deref().unwrap_or_default());
                self.lost.extend(meant.into_iter().map(str::to_owned));
            }
        }
        self.kept.len() < count
    }

    fn has_lost(&self, key: &str) -> bool {
        if key == "name" { !self.has_name } else { self.lost.iter().any(|lost| lost == key) }
    }

    fn can_be_verified(&self) -> bool {
        !self.may_be_cut_short && !KEYS_TO_VERIFY.iter().any(|key| self.has_lost(key))
    }

    fn tree(&self) -> Node<'a> {
        let node = |value| Node { value, span: Span::default() };
        let mut fields: Vec<_> = self.kept.iter().flat_map(|(_, fields)| fields.iter().cloned()).collect();
        if !self.has_name {
            fields.push((node(Value::Scalar("name".into())), node(Value::Scalar("unnamed".into()))));
        }
        node(Value::Map(fields))
    }

    /// The places in the body where an error would only repeat that a key is lost.
    fn follow_ups(&self, body: &str) -> Vec<Span> {
        let mut lost = Vec::new();
        for (key, entities) in DECLARING_KEYS {
            if self.has_lost(key) {
                lost.extend(entities);
            }
        }
        if self.may_be_cut_short {
            lost.extend([Entity::Block, Entity::VirtReg]);
        }
        let (mut places, has_no_ir) = (Vec::new(), self.has_lost("name"));
        for line in lines(body).filter(|_| !lost.is_empty()) {
            if has_no_ir && line.trim_ascii_start().starts_with("bb.") {
                places.push(Span::within(self.whole, line));
                continue;
            }
            for reference in references(line) {
                let (all, id) =
                    (Span::within(self.whole, reference.text), Span::within(self.whole, reference.id));
                if lost.contains(&reference.entity) {
                    places.push(all);
                } else if has_no_ir && id.end < all.end {
                    // The name after the number of a block or a stack object is the IR's.
                    places.push(Span { start: id.end, end: all.end });
                }
            }
        }
        places
    }
}
