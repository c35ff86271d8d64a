//! Removing instructions, and mending the uses of what they defined.

use rllc_mir::RegFlags;
use rllc_mir::syntax::{
    Edits, File, Function, Part, Role, Spelling, Statement, StatementKind, as_written, respell,
};
use rllc_mir::text::documents::offset_in;
use rllc_mir::text::grammar::operand::RegSyntax;
use rustc_hash::{FxHashMap, FxHashSet};

/// How a use is repaired when its definition is removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mending {
    /// It reads an earlier register of the same class, or failing that is `undef`.
    Rewire,
    Undef,
    /// It still reads its register, for which [`inputs`](super::inputs) must then supply a value.
    Input,
    /// It reads an earlier register of the same class, or failing that an input.
    RewireOrInput,
}

impl Mending {
    fn rewires(self) -> bool {
        matches!(self, Self::Rewire | Self::RewireOrInput)
    }

    fn leaves_undef(self) -> bool {
        matches!(self, Self::Rewire | Self::Undef)
    }
}

/// What to take out of a function. Statements and parts are known by their offsets in the file.
pub(super) struct Cut {
    pub(super) statements: FxHashSet<usize>,
    /// The new text of a part, or `None` to drop it.
    pub(super) parts: FxHashMap<usize, Option<String>>,
    pub(super) mending: Mending,
}

impl Cut {
    pub(super) fn new(mending: Mending) -> Self {
        Self { statements: FxHashSet::default(), parts: FxHashMap::default(), mending }
    }
}

/// The instructions of a file, and the lines that would be instructions if we could read them.
pub(crate) fn list<'t, 'a>(file: &'t File<'a>) -> Vec<&'t Statement<'a>> {
    let statements = file.functions().flat_map(|function| &function.body.statements);
    statements
        .filter(|statement| matches!(statement.kind, StatementKind::Instruction | StatementKind::Unparsed(_)))
        .collect()
}

pub(crate) fn remove(file: &File, doomed: &[&Statement], mending: Mending) -> String {
    let mut cut = Cut::new(mending);
    cut.statements.extend(doomed.iter().map(|statement| offset_in(file.text, statement.text)));
    let mut edits = Edits::new(file.text);
    for function in file.functions() {
        apply(file.text, function, &cut, &mut edits);
    }
    edits.apply()
}

/// A register's class or bank, and its type.
type Kind<'a> = (Option<&'a str>, Option<&'a str>);

fn registers<'a>(statement: &Statement<'a>) -> impl Iterator<Item = RegSyntax<'a>> {
    statement.parts.iter().filter_map(Part::register)
}

fn definitions<'a>(statement: &Statement<'a>) -> impl Iterator<Item = RegSyntax<'a>> {
    registers(statement).filter(|reg| reg.flags.contains(RegFlags::DEF))
}

/// Makes a cut in one function.
pub(super) fn apply<'a>(text: &'a str, function: &Function<'a>, cut: &Cut, edits: &mut Edits<'a>) {
    let goes = |statement: &Statement| cut.statements.contains(&offset_in(text, statement.text));
    let mut mender = Mender::new(function, cut.mending, &goes);
    let (mut lost_header, mut in_lost_bundle) = (false, false);
    for statement in &function.body.statements {
        let is_lost_brace = match statement.kind {
            StatementKind::OpenBundle => {
                in_lost_bundle = lost_header;
                lost_header
            }
            StatementKind::CloseBundle => in_lost_bundle,
            _ => false,
        };
        lost_header = goes(statement);
        if matches!(statement.kind, StatementKind::Label(_)) {
            mender.enter_block();
        }
        if lost_header || is_lost_brace {
            match mender.lose(statement) {
                Some(stand_in) => edits.replace(statement.text, stand_in),
                None => edits.remove_line(statement.text),
            }
            continue;
        }
        respell(statement, edits, |part| match cut.parts.get(&offset_in(text, part.text)) {
            Some(new) => new.clone().map(Into::into),
            None => mender.mend(part, statement.is_phi()),
        });
        mender.keep(statement);
    }
}

/// Follows a function in layout order, knowing which registers a use can be given instead of its own.
struct Mender<'a> {
    mending: Mending,
    kinds: FxHashMap<&'a str, Kind<'a>>,
    /// The virtual registers that lose all their definitions and are still used.
    orphans: FxHashSet<&'a str>,
    /// The physical registers whose latest definition in this block is removed.
    lost_physical: FxHashSet<&'a str>,
    /// The latest register of each kind in the entry block, which dominates every use, and in this block.
    in_entry: FxHashMap<Kind<'a>, &'a str>,
    in_block: FxHashMap<Kind<'a>, &'a str>,
    blocks_entered: usize,
}

impl<'a> Mender<'a> {
    fn new(function: &Function<'a>, mending: Mending, goes: &impl Fn(&Statement) -> bool) -> Self {
        let mut kinds: FxHashMap<&str, Kind> = FxHashMap::default();
        let (mut lost, mut defined, mut used) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for statement in &function.body.statements {
            for reg in registers(statement).filter(|reg| reg.name.starts_with('%')) {
                let kind = kinds.entry(reg.name).or_default();
                *kind = (kind.0.or(reg.class), kind.1.or(reg.ty));
                match (goes(statement), reg.flags.contains(RegFlags::DEF)) {
                    (true, _) => lost.insert(reg.name),
                    (false, true) => defined.insert(reg.name),
                    (false, false) => used.insert(reg.name),
                };
            }
        }
        let orphans =
            lost.into_iter().filter(|name| used.contains(name) && !defined.contains(name)).collect();
        let (in_entry, in_block, lost_physical) = Default::default();
        Self { mending, kinds, orphans, lost_physical, in_entry, in_block, blocks_entered: 0 }
    }

    fn enter_block(&mut self) {
        let left = std::mem::take(&mut self.in_block);
        if self.blocks_entered == 1 {
            self.in_entry = left;
        }
        self.blocks_entered += 1;
        self.lost_physical.clear();
    }

    fn substitute(&self, kind: Kind<'a>, in_phi: bool) -> Option<&'a str> {
        let nearby = self.in_block.get(&kind).filter(|_| !in_phi);
        nearby.or(self.in_entry.get(&kind)).copied().filter(|_| self.mending.rewires() && kind.0.is_some())
    }

    fn keep(&mut self, statement: &Statement<'a>) {
        for reg in definitions(statement) {
            self.lost_physical.remove(reg.name);
            if let Some(&kind) = self.kinds.get(reg.name).filter(|_| !reg.flags.contains(RegFlags::DEAD)) {
                self.in_block.insert(kind, reg.name);
            }
        }
    }

    /// Notes a removed statement. A generic register cannot be `undef`, so it may need a new definition.
    fn lose(&mut self, statement: &Statement<'a>) -> Option<String> {
        self.lost_physical
            .extend(definitions(statement).map(|reg| reg.name).filter(|name| name.starts_with('$')));
        let result = statement.parts_with(Role::Def).next()?;
        let name = result.register().filter(|reg| reg.ty.is_some() && self.orphans.contains(reg.name))?.name;
        if self.substitute(*self.kinds.get(name)?, false).is_some() {
            return None;
        }
        self.orphans.remove(name);
        Some(format!("{} = G_IMPLICIT_DEF", result.text))
    }

    fn mend(&self, part: &Part<'a>, in_phi: bool) -> Spelling<'a> {
        let is_lost =
            |reg: &RegSyntax| self.orphans.contains(reg.name) || self.lost_physical.contains(reg.name);
        let Some(reg) = part.register().filter(|reg| is_lost(reg) && !reg.flags.contains(RegFlags::DEF))
        else {
            return as_written(part);
        };
        let kind = self.kinds.get(reg.name).copied().unwrap_or_default();
        let flags = part.text[..offset_in(part.text, reg.name)].replace("killed ", "").replace("undef ", "");
        let was_undef = reg.flags.contains(RegFlags::UNDEF);
        let substitute = self.substitute(kind, in_phi).filter(|_| !was_undef);
        let mut text = match substitute {
            Some(other) => format!("{flags}{other}"),
            None if was_undef || self.mending.leaves_undef() => format!("{flags}undef {}", reg.name),
            None => format!("{flags}{}", reg.name),
        };
        let class = kind.0.filter(|_| substitute.is_none());
        if let Some(index) = reg.sub_reg {
            text += &format!(".{index}");
        }
        if let Some(class) = class {
            text += &format!(":{class}");
        }
        if let Some(at) = reg.tied_def {
            text += &format!("(tied-def {at})");
        }
        if let Some(ty) = reg.ty {
            text += &format!("({ty})");
        }
        Some(text.into())
    }
}
