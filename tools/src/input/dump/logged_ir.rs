//! The LLVM IR that stands in a log between the dumps. LLVM printed it, so each item starts a line.

use std::cell::OnceCell;
use std::ops::Range;

use rllc_mir::llvm_ir::Tokens;
use rllc_mir::text::documents::offset_in;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Banner;

/// Only these come between the last change to a function's IR and instruction selection.
const LAST_IR_PASSES: [&str; 6] =
    ["safe-stack", "stack-protector", "verify", "SafeStackPass", "StackProtectorPass", "VerifierPass"];

#[derive(Default)]
pub(super) struct LoggedIr {
    /// The latest whole module.
    module: String,
    /// Where each item of it is, by the token that refers to it: `@f`, `%type`, `#0` or `!0`.
    items: OnceCell<FxHashMap<String, Range<usize>>>,
    /// The definitions that were printed after that module.
    functions: FxHashMap<String, String>,
    /// The functions whose latest text is the one that instructions were selected from.
    finished: FxHashSet<String>,
    is_in_module: bool,
    is_under_last_pass: bool,
    open_function: Option<String>,
}

/// The token by which others refer to the item that starts on a line.
fn item_name(line: &str) -> Option<&str> {
    let mut tokens = Tokens::new(line);
    match line.as_bytes().first()? {
        b'@' | b'%' | b'!' => tokens.next().filter(|_| tokens.peek() == "="),
        _ if line.starts_with("attributes #") || line.starts_with("target ") => tokens.nth(1),
        _ if line.starts_with("define ") || line.starts_with("declare ") => {
            tokens.find(|token| token.starts_with('@'))
        }
        _ => None,
    }
}

impl LoggedIr {
    /// A banner, or a dump, ends the IR before it.
    pub(super) fn end(&mut self, next: Option<&Banner>) {
        (self.is_in_module, self.open_function) = (false, None);
        self.is_under_last_pass = next.is_some_and(|banner| LAST_IR_PASSES.contains(&banner.pass.as_str()));
    }

    pub(super) fn add_line(&mut self, line: &str) {
        let line = line.trim_ascii_end();
        if line.starts_with("; ModuleID = ") {
            self.module.clear();
            self.functions.clear();
            (self.items, self.is_in_module) = (OnceCell::new(), true);
        }
        let defined = line.starts_with("define ").then(|| item_name(line)).flatten();
        if self.is_under_last_pass {
            self.finished.extend(defined.map(str::to_owned));
        }
        if self.is_in_module {
            self.module.extend([line, "\n"]);
            return;
        }
        if defined.is_some() {
            self.open_function = Some(String::new());
        }
        if let Some(text) = &mut self.open_function {
            text.extend([line, "\n"]);
        }
        if let Some(text) = self.open_function.take_if(|_| line == "}")
            && let Some(name) = item_name(&text)
        {
            self.functions.insert(name.to_owned(), text);
        }
    }

    fn items(&self) -> &FxHashMap<String, Range<usize>> {
        self.items.get_or_init(|| {
            let (mut items, mut open) = (FxHashMap::default(), None);
            for line in self.module.lines() {
                let start = offset_in(&self.module, line);
                match (open, item_name(line)) {
                    (_, Some(name)) if line.starts_with("define ") => open = Some((name, start)),
                    (Some((name, first)), _) if line == "}" => {
                        items.insert(name.to_owned(), first..start + line.len());
                        open = None;
                    }
                    (None, Some(name)) => _ = items.insert(name.to_owned(), start..start + line.len()),
                    _ => {}
                }
            }
            items
        })
    }

    /// An item of the module, with its position there.
    pub(super) fn item(&self, name: &str) -> Option<(usize, &str)> {
        self.items().get(name).map(|range| (range.start, &self.module[range.clone()]))
    }

    pub(super) fn triple(&self) -> Option<&str> {
        self.item("triple")?.1.split('"').nth(1).filter(|triple| !triple.is_empty())
    }

    /// The latest text of a function.
    pub(super) fn definition(&self, name: &str) -> Option<&str> {
        let text = self.functions.get(name).map(String::as_str).or_else(|| Some(self.item(name)?.1));
        text.filter(|text| text.starts_with("define "))
    }

    pub(super) fn is_finished(&self, name: &str) -> bool {
        self.finished.contains(name)
    }
}
