//! The values of the embedded IR that addresses are made of, parsed as queries reach them.

use std::rc::Rc;

use rllc_mir::IdMap;
use rllc_mir::module::{IrBlockId, IrFunction, IrGlobalId, IrValueId, Module};
use rustc_hash::FxHashMap;

/// Constant expressions nested deeper than this are opaque.
const MAX_CONSTANT_DEPTH: u32 = 16;

/// A parameter, instruction, global or constant. Equal constants are one value.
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
    /// An `alloca`, or the result of a call that is `noalias`.
    Allocation {
        size: Option<u64>,
    },
    /// `own` if it is `noalias` or `byval`.
    Parameter {
        own: bool,
        size: Option<u64>,
        dereferenceable: u64,
    },
    Global {
        size: Option<u64>,
    },
    Null,
    Undefined,
    /// The same address as another value.
    Same(Value),
    /// An unknown distance from another value, within its object.
    Within(Value),
    Gep(Gep),
    Phi(IrBlockId, Vec<(Value, Option<IrBlockId>)>),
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

/// The values of one function that have been reached so far.
#[derive(Debug, Default)]
pub(super) struct ValueTable {
    entries: Vec<(Origin, Option<Rc<Kind>>)>,
    locals: IdMap<IrValueId, Option<Value>>,
    globals: FxHashMap<IrGlobalId, Value>,
    constants: FxHashMap<(u32, Box<str>), Value>,
}

/// A [`ValueTable`] with the IR that it is filled from.
pub(super) struct Values<'a> {
    pub table: &'a mut ValueTable,
    pub module: &'a Module,
    pub function: Option<IrFunction<'a>>,
}

impl ValueTable {
    fn add(&mut self, origin: Origin, kind: Option<Kind>) -> Value {
        self.entries.push((origin, kind.map(Rc::new)));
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
        let value = self.table.add(Origin::Constant { address_space }, Some(kind.unwrap_or(Kind::Opaque)));
        *self.table.constants.entry(key).or_insert(value)
    }

    pub fn kind(&mut self, value: Value) -> Rc<Kind> {
        let kind = match &self.table.entries[value.0 as usize] {
            (_, Some(kind)) => return Rc::clone(kind),
            &(Origin::Local(id), None) => self.parse_local(id),
            &(Origin::Global(id), None) => self.parse_global(id),
            (Origin::Constant { .. }, None) => None,
        };
        Rc::clone(self.table.entries[value.0 as usize].1.insert(Rc::new(kind.unwrap_or(Kind::Opaque))))
    }

    /// The parameter or instruction that a value is; none for a global or constant.
    pub fn as_local(&self, value: Value) -> Option<IrValueId> {
        if let Origin::Local(id) = self.table.entries[value.0 as usize].0 { Some(id) } else { None }
    }

    pub fn address_space(&self, value: Value) -> u32 {
        match self.table.entries[value.0 as usize].0 {
            Origin::Constant { address_space } => address_space,
            _ if !self.module.uses_address_spaces() => 0,
            Origin::Local(id) => self.function.and_then(|function| function.address_space(id)).unwrap_or(0),
            Origin::Global(id) => self.module.address_space_of_global(id),
        }
    }

    pub fn integer(&mut self, value: Value) -> Option<i128> {
        if let Kind::Integer(number) = *self.kind(value) { Some(number) } else { None }
    }
}
