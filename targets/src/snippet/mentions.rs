//! What a snippet's lines mention, and the declarations that make a file of them.

use std::collections::BTreeSet;

use rllc_mir::text::grammar::lexemes::{digits, identifier, register_name};

pub(super) const INDENT: &str = "    ";
const OBJECT_BYTES: u64 = 64;
/// The words after `%` that start something other than a register.
const NOT_REGISTERS: [&str; 8] =
    ["bb", "stack", "fixed-stack", "const", "jump-table", "subreg", "ir", "ir-block"];

pub(super) struct Mentions<'a>(pub &'a str);

impl<'a> Mentions<'a> {
    fn after(&self, sigil: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.split(sigil).skip(1)
    }

    fn numbers(&self, sigil: &'a str) -> BTreeSet<u32> {
        self.after(sigil).filter_map(leading_number).collect()
    }

    fn names(&self, sigil: &'a str) -> BTreeSet<&'a str> {
        self.after(sigil).filter_map(|rest| Some(identifier(rest).ok()?.1)).collect()
    }

    /// The virtual registers that have a class nowhere.
    fn bare_registers(&self) -> impl Iterator<Item = &'a str> {
        let (mut bare, mut classed) = (BTreeSet::new(), BTreeSet::new());
        for (rest, name) in self.after("%").filter_map(|rest| register_name(rest).ok()) {
            let sub_reg = rest.strip_prefix('.').and_then(|part| identifier(part).ok());
            let rest = sub_reg.map_or(rest, |(rest, _)| rest);
            if rest.starts_with(':') && !rest.starts_with("::") {
                classed.insert(name);
            } else {
                bare.insert(name);
            }
        }
        bare.into_iter().filter(move |name| !classed.contains(name) && !NOT_REGISTERS.contains(name))
    }

    /// A flow list with an item for each number after a sigil.
    fn list(&self, sigil: &'a str, fields: impl Fn(u64) -> String) -> String {
        let item = |id: u32| format!("{{ id: {id}, {} }}", fields(id.into()));
        format!("[{}]", self.numbers(sigil).into_iter().map(item).collect::<Vec<_>>().join(", "))
    }

    /// The file up to the first block's label.
    pub fn before_lines(&self) -> String {
        let global = |name| format!("@{name} = external global [{OBJECT_BYTES} x i8]");
        let globals = lines("  ", self.names("@").into_iter().map(global));
        let pointers: Vec<_> = self.names("%ir.").iter().map(|name| format!("ptr %{name}")).collect();
        let pointers = pointers.join(", ");
        let fixed =
            self.list("%fixed-stack.", |id| format!("offset: {}, size: {OBJECT_BYTES}", OBJECT_BYTES * id));
        let stack = self.list("%stack.", |_| format!("size: {OBJECT_BYTES}, alignment: 16"));
        let constants = self.list("%const.", |_| "value: i64 0".to_owned());
        format!(
            "--- |\n{globals}  define void @.snippet({pointers}) {{ ret void }}\n...\n---\nname: .snippet\n\
             fixedStack: {fixed}\nstack: {stack}\nconstants: {constants}\nbody: |\n  bb.0:\n"
        )
    }

    /// The blocks that are mentioned and not written, and a last one that gives each bare register `class`.
    pub fn after_lines(&self, class: &str) -> String {
        let labels = self.0.lines().filter_map(|line| leading_number(line.trim_start().strip_prefix("bb.")?));
        let (written, mentioned): (BTreeSet<u32>, _) = (labels.chain([0]).collect(), self.numbers("%bb."));
        let unused = (1..).find(|number| !written.contains(number) && !mentioned.contains(number));
        let blocks = mentioned.difference(&written).copied().chain(unused);
        lines("  ", blocks.map(|number| format!("bb.{number}:")))
            + &lines(INDENT, self.bare_registers().map(|name| format!("KILL %{name}:{class}")))
    }
}

fn leading_number(text: &str) -> Option<u32> {
    digits(text).ok()?.1.parse().ok()
}

/// Each item on a line of its own.
pub(super) fn lines(indent: &str, items: impl Iterator<Item = impl AsRef<str>>) -> String {
    items.map(|item| [indent, item.as_ref(), "\n"].concat()).collect()
}
