//! Sizes, alignments and members of types, which are kept as their text.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Module;
use super::layout::Alignments;
use super::lexer::{Tokens, inside};
use crate::Span;

/// Types nested deeper than this have no known layout.
const MAX_DEPTH: u32 = 48;

/// How a type lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeLayout {
    /// The size of its value in bits, as `DataLayout::getTypeSizeInBits` gives it.
    pub bits: u64,
    /// The bytes from one element of an array to the next, as `DataLayout::getTypeAllocSize` gives them.
    pub size: u64,
    /// Whether both are multiplied by `vscale`.
    pub scalable: bool,
    /// The alignment that the ABI requires.
    pub abi_alignment: u64,
    /// The alignment that a constant or variable gets.
    pub preferred_alignment: u64,
}

impl TypeLayout {
    fn new(bits: u64, scalable: bool, alignments: Alignments) -> Option<Self> {
        let size = bits.div_ceil(8).checked_next_multiple_of(alignments.abi)?;
        Some(Self {
            bits,
            size,
            scalable,
            abi_alignment: alignments.abi,
            preferred_alignment: alignments.preferred,
        })
    }
}

#[derive(Debug)]
pub(super) struct NamedType {
    text: Span,
    layout: OnceLock<TypeLayout>,
}

/// The outermost level of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeShape<'a> {
    /// An integer of so many bits.
    Integer(u64),
    /// A floating-point number of so many bits.
    Float(u64),
    /// A pointer into an address space.
    Pointer(u32),
    /// `[count x element]`.
    Array { count: u64, element: &'a str },
    /// `<count x element>`.
    Vector { count: u64, element: &'a str, scalable: bool },
    /// A structure, with its fields as a list.
    Struct { fields: &'a str, packed: bool },
    /// `void`, a function, an opaque or an unknown type.
    Other,
}

/// The `N` of an `addrspace(N)` among the tokens, outside all brackets.
pub(super) fn address_space_in(text: &str) -> Option<u32> {
    Tokens::new(text).after("addrspace")?.parenthesized()?.trim().parse().ok()
}

/// The `N` of an `align N` outside all brackets, or else 1.
pub fn stated_alignment(text: &str) -> u64 {
    Tokens::new(text).after("align").and_then(|mut rest| rest.next()?.parse().ok()).unwrap_or(1)
}

/// Finds every `%name = type …`.
pub(super) fn named_types(whole: &str, ir: &str) -> FxHashMap<Box<str>, NamedType> {
    let definition = |at: usize| {
        let before = ir[..at].trim_ascii_end().strip_suffix('=')?;
        // The name starts its line, so that text in a string or a comment defines nothing.
        let line = before.rsplit_once(['\n', '=']).map_or(before, |(_, line)| line);
        let mut tokens = Tokens::new(line);
        let name = tokens.next().filter(|name| name.starts_with('%'))?;
        if tokens.next().is_some() || before[..before.len() - line.len()].ends_with('=') {
            return None;
        }
        let line_end = ir.len().min(at + (1 << 16));
        let text = Tokens::new(&ir[at + "type".len()..ir.floor_char_boundary(line_end)]).take_type()?;
        Some((name.into(), NamedType { text: Span::within(whole, text), layout: OnceLock::new() }))
    };
    memchr::memmem::find_iter(ir.as_bytes(), "type").filter_map(definition).collect()
}

impl Module {
    /// The outermost level of a type, with a name resolved.
    pub fn type_shape<'a>(&'a self, text: &'a str) -> TypeShape<'a> {
        literal_shape(self.resolved_type(text)).unwrap_or(TypeShape::Other)
    }

    /// What a type's name stands for, or the type itself.
    pub fn resolved_type<'a>(&'a self, text: &'a str) -> &'a str {
        self.named_type(text).map_or(text, |named| self.source.slice(named.text))
    }

    /// The layout of the type that `text` starts with.
    pub fn type_layout(&self, text: &str) -> Option<TypeLayout> {
        self.layout_within(Tokens::new(text).take_type()?, MAX_DEPTH)
    }

    /// The alignment that a constant such as `<4 x i32> zeroinitializer` gets when none is given.
    pub fn preferred_alignment(&self, constant: &str) -> Option<u64> {
        self.type_layout(constant).map(|layout| layout.preferred_alignment)
    }

    /// The byte offset and the type of a field of a structure. In LLVM this is
    /// `StructLayout::getElementOffset`.
    #[doc(alias = "getElementOffset")]
    pub fn struct_field<'a>(&self, fields: &'a str, packed: bool, index: usize) -> Option<(u64, &'a str)> {
        self.struct_fields(fields, packed).nth(index)
    }

    /// The byte offset and the type of each field of a structure, up to the first that has no fixed size.
    pub fn struct_fields<'a>(&self, fields: &'a str, packed: bool) -> impl Iterator<Item = (u64, &'a str)> {
        let mut end = Some(0u64);
        Tokens::new(fields).items().map_while(move |field| {
            let layout = self.layout_within(field, MAX_DEPTH).filter(|layout| !layout.scalable)?;
            let offset = end?.checked_next_multiple_of(if packed { 1 } else { layout.abi_alignment })?;
            end = offset.checked_add(layout.size);
            Some((offset, field))
        })
    }

    /// The bytes from one element of an array or a vector to the next. A vector has no padding between them.
    pub fn stride(&self, sequence: TypeShape) -> Option<u64> {
        let fixed = |element| self.type_layout(element).filter(|layout| !layout.scalable);
        match sequence {
            TypeShape::Array { element, .. } => Some(fixed(element)?.size),
            TypeShape::Vector { element, .. } => {
                let bits = fixed(element)?.bits;
                bits.is_multiple_of(8).then_some(bits / 8)
            }
            _ => None,
        }
    }

    fn named_type(&self, text: &str) -> Option<&NamedType> {
        let types = || self.named_types.get_or_init(|| named_types(self.source.text(), self.text()));
        if text.starts_with('%') { types().get(text) } else { None }
    }

    fn layout_within(&self, text: &str, depth: u32) -> Option<TypeLayout> {
        let depth = depth.checked_sub(1)?;
        if let Some(named) = self.named_type(text) {
            // Not `get_or_init`, in which a type that contains itself would wait for itself.
            let known = named.layout.get().copied();
            let layout = known.or_else(|| self.layout_within(self.source.slice(named.text), depth))?;
            return Some(*named.layout.get_or_init(|| layout));
        }
        let rules = self.layout();
        match literal_shape(text)? {
            TypeShape::Integer(bits) => TypeLayout::new(bits, false, rules.integer(bits)),
            TypeShape::Float(bits) => TypeLayout::new(bits, false, rules.exact('f', bits)),
            TypeShape::Pointer(space) => {
                let pointer = rules.pointer(space);
                TypeLayout::new(pointer.bits.into(), false, pointer.alignments)
            }
            TypeShape::Array { count, element } => {
                let element = self.layout_within(element, depth)?;
                let size = element.size.checked_mul(count)?;
                Some(TypeLayout { bits: size.checked_mul(8)?, size, ..element })
            }
            TypeShape::Vector { count, element, scalable } => {
                let bits = self.layout_within(element, depth)?.bits.checked_mul(count)?;
                TypeLayout::new(bits, scalable, rules.exact('v', bits))
            }
            TypeShape::Struct { fields, packed } => {
                let (mut size, mut alignment, mut scalable) = (0u64, 1, false);
                for field in Tokens::new(fields).items() {
                    let field = self.layout_within(field, depth)?;
                    let field_alignment = if packed { 1 } else { field.abi_alignment };
                    size = size.checked_next_multiple_of(field_alignment)?.checked_add(field.size)?;
                    alignment = alignment.max(field_alignment);
                    scalable |= field.scalable;
                }
                let bits = size.checked_next_multiple_of(alignment)?.checked_mul(8)?;
                let abi = if packed { 1 } else { alignment.max(rules.aggregate.abi) };
                let preferred = alignment.max(rules.aggregate.preferred);
                TypeLayout::new(bits, scalable, Alignments { abi, preferred })
            }
            TypeShape::Other => None,
        }
    }
}

fn literal_shape(text: &str) -> Option<TypeShape<'_>> {
    if let Some(pointee) = text.strip_suffix('*') {
        // Only an `addrspace(N)` right before the star belongs to this pointer.
        let last_level = pointee.rsplit('*').next()?;
        return Some(TypeShape::Pointer(address_space_in(last_level).unwrap_or(0)));
    }
    let mut tokens = Tokens::new(text);
    let first = tokens.tree()?;
    if tokens.peek().starts_with('(') {
        return None;
    }
    Some(match first {
        "ptr" => TypeShape::Pointer(address_space_in(text).unwrap_or(0)),
        "half" | "bfloat" => TypeShape::Float(16),
        "float" => TypeShape::Float(32),
        "double" => TypeShape::Float(64),
        "x86_fp80" => TypeShape::Float(80),
        "fp128" | "ppc_fp128" => TypeShape::Float(128),
        "x86_mmx" => TypeShape::Vector { count: 1, element: "i64", scalable: false },
        _ if first.starts_with('{') => TypeShape::Struct { fields: inside(first), packed: false },
        _ if first.starts_with(['[', '<']) => {
            let mut tokens = Tokens::new(inside(first));
            if tokens.peek() == "{" {
                return Some(TypeShape::Struct { fields: inside(tokens.tree()?), packed: true });
            }
            let scalable = tokens.eat("vscale") && tokens.eat("x");
            let count = tokens.next()?.parse().ok()?;
            let element = tokens.after("x")?.take_type()?;
            match first.starts_with('[') {
                true => TypeShape::Array { count, element },
                false => TypeShape::Vector { count, element, scalable },
            }
        }
        _ => TypeShape::Integer(first.strip_prefix('i')?.parse::<u32>().ok()?.into()),
    })
}
