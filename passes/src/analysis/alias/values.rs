//! The values of the embedded IR that addresses are made of, parsed as queries reach them.

use std::sync::Arc;

use rllc_mir::IdMap;
use rllc_mir::llvm_ir::{IrBlockId, IrFunction, IrGlobalId, IrValueId, Module};
use rustc_hash::FxHashMap;

use super::linear::Address;

/// Constant expressions nested deeper than this are opaque.
const MAX_CONSTANT_DEPTH: u32 = 16;

/// A parameter, instruction, global or constant. Constants that are understood and equal are one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

/// What is promised about an operation's overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Shl,
    Lshr,
    Ashr,
    And,
    Or,
    Urem,
    Udiv,
}

/// One variable index of a `getelementptr`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Index {
    pub value: Value,
    pub bits: u32,
    pub stride: u64,
}

#[derive(Debug)]
pub(super) struct Gep {
    pub base: Value,
    /// The constant part, unless a stride is scalable or unknown.
    pub offset: Option<i128>,
    pub indices: Vec<Index>,
    pub in_bounds: bool,
    pub no_wrap: NoWrap,
}

/// How a value comes about.
#[derive(Debug)]
pub(super) enum Kind {
    Alloca {
        size: Option<u64>,
    },
    /// The result of a call that is `noalias`. It need not be the start of its object.
    Allocation,
    Parameter {
        noalias: bool,
        byval: bool,
        /// That of the copy, if it is `byval`.
        size: Option<u64>,
        dereferenceable: u64,
    },
    Variable {
        size: Option<u64>,
        /// Whether it is a constant that may share its bytes with an equal one.
        mergeable: bool,
    },
    /// A function, or memory that several declarations name.
    OtherGlobal,
    Null,
    Undefined,
    /// The same address as another value.
    Same(Value),
    /// An unknown distance from another value, within its object.
    Within(Value),
    Gep(Gep),
    Phi(IrBlockId, Vec<(Value, IrBlockId)>),
    Select {
        condition: Value,
        arms: [Value; 2],
    },
    Load {
        address: Value,
    },
    /// A call's result or a part of an aggregate: a pointer that was known elsewhere.
    Received,
    FromInteger(Value),
    ToInteger(Value),
    /// Sign-extended from its own width.
    Integer(i128),
    Arithmetic {
        operation: Arithmetic,
        operands: [Value; 2],
        no_wrap: NoWrap,
    },
    Extend {
        from: Value,
        from_bits: u32,
        signed: bool,
        non_negative: bool,
    },
    Opaque,
}

#[derive(Clone, Copy, Debug)]
enum Origin {
    Local(IrValueId),
    Global(IrGlobalId),
    Constant { address_space: u32 },
}

/// A value, and what has been found out about it. A block of n accesses asks about each n times.
#[derive(Debug)]
pub(super) struct Entry {
    origin: Origin,
    kind: Option<Arc<Kind>>,
    address_space: Option<Option<u32>>,
    pub stripped: Option<Value>,
    pub object: Option<Value>,
    pub root: Option<Value>,
    pub address: Option<Arc<Address>>,
    pub whole_address: Option<Arc<Address>>,
}

/// The values of one function that have been reached so far.
#[derive(Debug, Default)]
pub(super) struct ValueTable {
    entries: Vec<Entry>,
    locals: IdMap<IrValueId, Option<Value>>,
    globals: FxHashMap<IrGlobalId, Value>,
    constants: FxHashMap<(u32, Box<str>), Value>,
    /// By address space.
    dynamic_memory: FxHashMap<u32, Value>,
}

/// A [`ValueTable`] with the IR that it is filled from.
pub(super) struct Values<'a> {
    pub table: &'a mut ValueTable,
    pub module: &'a Module,
    pub function: Option<IrFunction<'a>>,
}

impl ValueTable {
    fn add(&mut self, origin: Origin, kind: Option<Kind>) -> Value {
        self.entries.push(Entry {
            origin,
            kind: kind.map(Arc::new),
            address_space: None,
            stripped: None,
            object: None,
            root: None,
            address: None,
            whole_address: None,
        });
        Value(self.entries.len() as u32 - 1)
    }
}

impl Values<'_> {
    pub fn local(&mut self, id: IrValueId) -> Value {
        let value = self.table.locals[id].unwrap_or_else(|| self.table.add(Origin::Local(id), None));
        *self.table.locals[id].insert(value)
    }

    pub fn global(&mut self, id: IrGlobalId) -> Value {
        let known = self.table.globals.get(&id).copied();
        let value = known.unwrap_or_else(|| self.table.add(Origin::Global(id), None));
        *self.table.globals.entry(id).or_insert(value)
    }

    /// The value of an operand's text, which is without its type.
    pub fn operand(&mut self, text: &str, address_space: u32, depth: u32) -> Value {
        if let Some(local) = self.function.and_then(|function| function.operand_value(text)) {
            return self.local(local);
        }
        if let Some(global) = text.strip_prefix('@').and_then(|name| self.module.global(name)) {
            return self.global(global);
        }
        let key = (address_space, Box::from(text));
        if let Some(&value) = self.table.constants.get(&key) {
            return value;
        }
        let kind = if depth < MAX_CONSTANT_DEPTH { self.parse_constant(text, depth + 1) } else { None };
        let kind = kind.unwrap_or(Kind::Opaque);
        // Each use of `undef` is a value of its own, and a text that is not understood may be only
        // the start of its constant.
        let is_unique = matches!(kind, Kind::Opaque | Kind::Undefined);
        let value = self.table.add(Origin::Constant { address_space }, Some(kind));
        if !is_unique {
            self.table.constants.insert(key, value);
        }
        value
    }

    /// The memory of an address space that is sized at launch, such as AMDGPU's dynamic LDS.
    pub fn dynamic_memory(&mut self, address_space: u32) -> Value {
        let known = self.table.dynamic_memory.get(&address_space).copied();
        let origin = Origin::Constant { address_space };
        let value = known.unwrap_or_else(|| self.table.add(origin, Some(Kind::OtherGlobal)));
        *self.table.dynamic_memory.entry(address_space).or_insert(value)
    }

    pub fn entry(&mut self, value: Value) -> &mut Entry {
        &mut self.table.entries[value.0 as usize]
    }

    #[inline]
    pub fn kind(&mut self, value: Value) -> &Kind {
        self.parsed(value)
    }

    /// The kind, for use while other values are looked at.
    pub fn shared_kind(&mut self, value: Value) -> Arc<Kind> {
        Arc::clone(self.parsed(value))
    }

    #[inline]
    fn parsed(&mut self, value: Value) -> &Arc<Kind> {
        if self.entry(value).kind.is_none() {
            self.parse(value);
        }
        self.entry(value).kind.as_ref().expect("it has just been parsed")
    }

    #[cold]
    fn parse(&mut self, value: Value) {
        let kind = match self.entry(value).origin {
            Origin::Local(id) => self.plain_local(id).or_else(|| self.parse_local(id)),
            Origin::Global(id) => self.parse_global(id),
            Origin::Constant { .. } => None,
        };
        self.entry(value).kind = Some(Arc::new(kind.unwrap_or(Kind::Opaque)));
    }

    /// The parameter or instruction that a value is; none for a global or constant.
    pub fn as_local(&self, value: Value) -> Option<IrValueId> {
        if let Origin::Local(id) = self.table.entries[value.0 as usize].origin { Some(id) } else { None }
    }

    /// The address space that a pointer is in, if that is known.
    pub fn address_space(&mut self, value: Value) -> Option<u32> {
        if let Some(known) = self.entry(value).address_space {
            return known;
        }
        let origin = self.entry(value).origin;
        let space = match origin {
            Origin::Constant { address_space } => Some(address_space),
            _ if !self.module.uses_address_spaces() => Some(0),
            Origin::Local(id) => self.function.and_then(|function| function.address_space(id)),
            // An alias of a constant expression states no type.
            Origin::Global(_) if matches!(*self.kind(value), Kind::Opaque) => None,
            Origin::Global(id) => Some(self.module.address_space_of_global(id)),
        };
        *self.entry(value).address_space.insert(space)
    }

    /// The bits of an offset from a pointer.
    pub fn index_width(&mut self, pointer: Value) -> Option<u32> {
        let space = self.address_space(pointer)?;
        Some(self.module.index_bits(space)).filter(|bits| (1..=64).contains(bits))
    }

    /// Whether an object may lie at the null pointer of an address space.
    pub fn is_null_valid(&self, address_space: u32) -> bool {
        let says_so = |function: IrFunction| {
            function.has_attribute("null_pointer_is_valid")
                || function.attribute("null-pointer-is-valid") == Some("true")
                // A group that was not found may hold either.
                || function.attributes().any(|(name, _)| name.starts_with('#'))
        };
        address_space != 0 || self.function.is_some_and(says_so)
    }

    pub fn integer(&mut self, value: Value) -> Option<i128> {
        if let Kind::Integer(number) = *self.kind(value) { Some(number) } else { None }
    }
}
