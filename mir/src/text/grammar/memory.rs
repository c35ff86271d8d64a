//! The syntax of one `MachineMemOperand`, which stands in parentheses after `::`.

use nom::Parser;
use nom::bytes::complete::{tag, take_until};
use nom::combinator::recognize;
use nom::sequence::{delimited, preceded};

use super::lexemes::*;
use crate::ir::{AtomicOrdering, MemFlags};

/// What an access points into. Names are as written after their sigil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerSyntax<'a> {
    Local(&'a str),
    Global(&'a str),
    /// The text between backquotes.
    Constant(&'a str),
    Stack(Numbered<'a>),
    FixedStack(&'a str),
    /// `@name` or `&name`, with the sigil.
    CallEntry(&'a str),
    /// The string, with its quotes.
    Custom(&'a str),
    /// `unknown-address`, or a `PseudoSourceValue`: `stack`, `got`, `jump-table` or `constant-pool`.
    Keyword(&'a str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SizeSyntax<'a> {
    #[default]
    Unknown,
    Type(TypeSyntax<'a>),
    /// A count of bytes, as older versions wrote it.
    Bytes(&'a str),
}

/// The keys of metadata in a memory operand, in the order in which they print.
pub const MEMORY_METADATA: [&str; 5] = ["!tbaa", "!alias.scope", "!noalias", "!noalias.addrspace", "!range"];

/// The `MachineMemOperand` flags that may stand before `load` or `store`, in the order in which they print.
pub const MEMORY_FLAGS: [(&str, MemFlags); 4] = [
    ("volatile", MemFlags::VOLATILE),
    ("non-temporal", MemFlags::NON_TEMPORAL),
    ("dereferenceable", MemFlags::DEREFERENCEABLE),
    ("invariant", MemFlags::INVARIANT),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemSyntax<'a> {
    pub flags: MemFlags,
    /// The text of all the flags, if a target's quoted flags are among them.
    pub target_flags: Option<&'a str>,
    /// The string, with its quotes.
    pub sync_scope: Option<&'a str>,
    pub orderings: [AtomicOrdering; 2],
    pub size: SizeSyntax<'a>,
    pub pointer: Option<PointerSyntax<'a>>,
    pub offset: Option<Offset<'a>>,
    pub align: Option<&'a str>,
    pub base_align: Option<&'a str>,
    pub address_space: Option<&'a str>,
    /// A node for each of [`MEMORY_METADATA`].
    pub metadata: [Option<&'a str>; 5],
    /// Whether [`other_metadata`] finds any.
    pub has_other_metadata: bool,
    /// Whether [`ELEMENTWISE_ATOMIC`] stands before `load` or `store`, and not among the orderings.
    pub leads_with_elementwise: bool,
}

pub const ELEMENTWISE_ATOMIC: &str = "elementwise-atomic";

/// The keys and nodes of a memory operand's metadata that is not among [`MEMORY_METADATA`].
pub fn other_metadata(access: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = parenthesized(access).map_or("", |(_, inside)| inside);
    let items = std::iter::from_fn(move || {
        let (after_item, item) = balanced(skip_blanks(rest)).ok()?;
        rest = after(after_item, ",").unwrap_or("");
        Some(item)
    });
    let keyed =
        items.filter_map(|item| identifier(item.strip_prefix('!')?).ok().map(|(node, _)| (item, node)));
    keyed
        .map(|(item, node)| (consumed(item, node), skip_blanks(node)))
        .filter(|(key, _)| !MEMORY_METADATA.contains(key))
}

/// Reads a memory operand into `access`, which starts as the default.
pub fn mem_operand<'a>(input: &'a str, access: &mut MemSyntax<'a>) -> Parsed<'a, ()> {
    let Some(rest) = input.strip_prefix('(') else { return expected(input, "`(` and a memory operand") };
    let (rest, ()) = kind(skip_blanks(rest), access)?;
    let (mut rest, ()) = atomicity_and_size(rest, access)?;
    if let Ok((after_word, word)) = identifier(skip_blanks(rest)) {
        let wanted = match (access.flags.contains(MemFlags::LOAD), access.flags.contains(MemFlags::STORE)) {
            (true, true) => "`on`",
            (true, false) => "`from`",
            (false, _) => "`into`",
        };
        if word != &wanted[1..wanted.len() - 1] {
            return expected(skip_blanks(rest), wanted);
        }
        (rest, access.pointer) = pointer.map(Some).parse(skip_blanks(after_word))?;
        (rest, access.offset) = offset(rest)?;
    }
    while let Some(item) = after(rest, ",") {
        rest = property(skip_blanks(item), access)?.0;
    }
    need(rest, ")", "`,` or `)`")
}

fn kind<'a>(input: &'a str, access: &mut MemSyntax<'a>) -> Parsed<'a, ()> {
    let (mut rest, mut has_target_flags) = (input, false);
    loop {
        let (after_this, word) = want("`load` or `store`", name)(rest)?;
        if word == "load" || word == "store" {
            access.target_flags = has_target_flags.then(|| consumed(input, rest));
            let also_store = after_word(after_this, "store").filter(|_| word == "load");
            access.flags.set(MemFlags::LOAD, word == "load");
            access.flags.set(MemFlags::STORE, word == "store" || also_store.is_some());
            return Ok((also_store.unwrap_or(after_this), ()));
        }
        match MEMORY_FLAGS.iter().find(|(name, _)| *name == word) {
            Some(&(_, flag)) if access.flags.contains(flag) => {
                return expected(skip_blanks(rest), "each flag only once");
            }
            Some(&(_, flag)) => access.flags |= flag,
            None if word == ELEMENTWISE_ATOMIC => {
                access.flags |= MemFlags::ELEMENTWISE_ATOMIC;
                access.leads_with_elementwise = true;
            }
            None if word.starts_with('"') => has_target_flags = true,
            None => return expected(skip_blanks(rest), "`load` or `store`"),
        }
        rest = after_this;
    }
}

fn atomicity_and_size<'a>(mut rest: &'a str, access: &mut MemSyntax<'a>) -> Parsed<'a, ()> {
    let mut orderings = access.orderings.iter_mut();
    loop {
        rest = skip_blanks(rest);
        if let Some(inside) = rest.strip_prefix('(') {
            let (rest, ty) = low_level_type(skip_blanks(inside))?;
            access.size = SizeSyntax::Type(ty);
            return need(rest, ")", "`)`");
        }
        const SIZE: &str = "a size, such as `(s32)` or `unknown-size`";
        let (after_this, word) = want(SIZE, identifier)(rest)?;
        rest = match word {
            "unknown-size" => return Ok((after_this, ())),
            ELEMENTWISE_ATOMIC => {
                access.flags |= MemFlags::ELEMENTWISE_ATOMIC;
                after_this
            }
            "syncscope" => {
                let mut scope = delimited(
                    want("`(`", tag("(")),
                    want("a scope in quotes", quoted),
                    want("`)`", tag(")")),
                );
                let (rest, scope) = scope.parse(after_this)?;
                access.sync_scope = Some(scope);
                rest
            }
            _ if word.bytes().all(|byte| byte.is_ascii_digit()) => {
                access.size = SizeSyntax::Bytes(word);
                return Ok((after_this, ()));
            }
            _ => match (word.parse(), orderings.next()) {
                (Ok(ordering), Some(slot)) if ordering != AtomicOrdering::NotAtomic => {
                    *slot = ordering;
                    after_this
                }
                _ => return expected(rest, SIZE),
            },
        };
    }
}

fn pointer(input: &str) -> Parsed<'_, PointerSyntax<'_>> {
    const POINTER: &str = "an IR value, a stack object, or a place such as `constant-pool`";
    if let Some(rest) = input.strip_prefix("%ir.") {
        return name.or(tag("<badref>")).map(PointerSyntax::Local).parse(rest);
    }
    let mut with_sigil = preceded(tag("%stack."), numbered)
        .map(PointerSyntax::Stack)
        .or(preceded(tag("%fixed-stack."), digits).map(PointerSyntax::FixedStack))
        .or(preceded(tag("@"), name).map(PointerSyntax::Global))
        .or(delimited(tag("`"), take_until("`"), tag("`")).map(PointerSyntax::Constant));
    match identifier(input) {
        Err(_) => with_sigil.parse(input).or_else(|_| expected(input, POINTER)),
        Ok((rest, "call-entry")) => {
            want("`@function` or `&symbol`", recognize((tag("@").or(tag("&")), name)))
                .map(PointerSyntax::CallEntry)
                .parse(rest)
        }
        Ok((rest, "custom")) => want("a name in quotes", quoted).map(PointerSyntax::Custom).parse(rest),
        Ok((rest, word @ ("stack" | "got" | "jump-table" | "constant-pool" | "unknown-address"))) => {
            Ok((rest, PointerSyntax::Keyword(word)))
        }
        Ok(_) => expected(input, POINTER),
    }
}

fn property<'a>(input: &'a str, access: &mut MemSyntax<'a>) -> Parsed<'a, ()> {
    const PROPERTY: &str = "`align`, `basealign`, `addrspace` or metadata such as `!tbaa`";
    let (rest, _) = want(PROPERTY, identifier)(input.strip_prefix('!').unwrap_or(input))?;
    let (slot, value): (_, fn(&'a str) -> Parsed<'a, &'a str>) = match consumed(input, rest) {
        "align" => (&mut access.align, digits),
        "basealign" => (&mut access.base_align, digits),
        "addrspace" => (&mut access.address_space, digits),
        key => match MEMORY_METADATA.iter().position(|known| *known == key) {
            Some(index) => (&mut access.metadata[index], metadata),
            None if key.starts_with('!') => {
                access.has_other_metadata = true;
                return metadata(skip_blanks(rest)).map(|(rest, _)| (rest, ()));
            }
            None => return expected(input, PROPERTY),
        },
    };
    let (rest, value) = value(skip_blanks(rest))?;
    *slot = Some(value);
    Ok((rest, ()))
}
