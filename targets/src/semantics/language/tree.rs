//! A parsed table.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::Op;

/// An expression. Operators are calls, and a variable is a position in the frame of its rule or `def`.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Integer(i128),
    Text(&'static str),
    Register(&'static str),
    Variable(usize),
    Op(Op),
    Builtin(Builtin),
    Def(usize),
    Lambda {
        first_parameter: usize,
        parameters: usize,
        body: Box<Expr>,
    },
    Call(Box<Expr>, Vec<Expr>),
    If(Box<[Expr; 3]>),
    /// An arm without constants takes any value.
    Match(Box<Expr>, Vec<(Vec<Expr>, Expr)>),
    Let(usize, Box<Expr>),
    Assign(Box<[Expr; 2]>),
    Block(Vec<Expr>),
}

macro_rules! builtins {
    ($($builtin:ident $name:literal $arity:expr;)*) => {
        /// A function that is not an [`Op`]. `docs/semantics.md` describes each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin {
            $($builtin,)*
        }

        impl Builtin {
            pub const ALL: &[(Self, &str)] = &[$((Self::$builtin, $name),)*];

            pub fn arity(self) -> RangeInclusive<usize> {
                match self {
                    $(Self::$builtin => $arity,)*
                }
            }
        }
    };
}

builtins! {
    Slice "slice" 3..=3;
    Cat "cat" 2..=64;
    AnyExt "anyext" 1..=2;
    Undefined "undefined" 0..=0;
    Width "width" 1..=1;
    Lanes "lanes" 3..=3;
    Map "map" 3..=8;
    Fold "fold" 3..=3;
    Require "require" 1..=1;
    RequireNoPop "require_no_pop" 1..=1;

    Count "count" 1..=1;
    Operand "operand" 2..=2;
    Elements "elements" 1..=1;
    IsInteger "is_integer" 1..=1;
    IsVirtual "is_virtual" 1..=1;
    IsBase "is_base" 1..=1;
    IsUndefined "is_undefined" 1..=1;
    SameRegister "same_register" 2..=2;
    Subregister "subregister" 2..=2;
    Insert "insert" 3..=3;
    ShuffleIndex "shuffle_index" 2..=2;
    Flag "flag" 1..=1;
    Feature "feature" 1..=1;
    IsElf "is_elf" 0..=0;
    BigEndian "big_endian" 0..=0;
    PointerBits "pointer_bits" 0..=0;
    BooleanContents "boolean_contents" 1..=1;
    AtomicExtension "atomic_extension" 0..=0;
    ReservedCallFrame "reserved_call_frame" 0..=0;
    StackPointer "stack_pointer" 0..=0;

    Memory "memory" 0..=0;
    Address "address" 0..=0;
    StatedBits "stated_bits" 0..=0;
    Load "load" 2..=2;
    Store "store" 2..=2;
    TargetFlags "target_flags" 1..=1;
    Bare "bare" 1..=1;
    Got "got" 1..=1;
    Anchor "anchor" 1..=1;
    ThreadPointer "thread_pointer" 0..=0;
    JumpTableTarget "jump_table_target" 2..=2;
    CopyMemory "copy_memory" 3..=3;
    MoveMemory "move_memory" 3..=3;
    SetMemory "set_memory" 3..=3;
    StartLifetime "start_lifetime" 1..=1;
    EndLifetime "end_lifetime" 1..=1;
    VaListBytes "va_list_bytes" 0..=0;
    VaStart "va_start" 1..=1;

    Jump "jump" 1..=1;
    Call "call" 1..=1;
    TailCall "tail_call" 1..=1;
    Return "return" 0..=0;
    Trap "trap" 1..=1;
    UndefinedBehaviour "undefined_behaviour" 1..=1;
}

/// How many operands a rule's parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    Exactly(usize),
    /// Those that the other parameters leave.
    Rest,
}

/// A rule or a `def`. Its parameters are the first variables of its frame.
#[derive(Debug)]
pub struct Function {
    pub parameters: Vec<Span>,
    pub variables: usize,
    pub body: Expr,
}

impl Function {
    /// How many of an instruction's operands the parameter that takes the rest gets, if the rule fits them.
    pub fn rest_of(&self, operands: usize) -> Option<usize> {
        let named =
            self.parameters.iter().map(|span| if let Span::Exactly(count) = span { *count } else { 0 });
        let rest = operands.checked_sub(named.sum())?;
        (rest == 0 || self.parameters.contains(&Span::Rest)).then_some(rest)
    }
}

/// The rule of one opcode.
#[derive(Debug)]
pub struct Entry {
    pub function: usize,
    /// The values that the opcode's name gives to the variables after the parameters.
    pub bindings: Vec<Expr>,
}

/// The rules of a target.
#[derive(Debug, Default)]
pub struct Table {
    pub functions: Vec<Function>,
    /// By the name of an opcode or an intrinsic.
    pub rules: HashMap<String, Entry>,
    /// What a symbol's address becomes, by the operand's target flags.
    pub relocations: HashMap<&'static str, usize>,
    pub(super) globals: HashMap<&'static str, Expr>,
    pub(super) sets: HashMap<&'static str, String>,
}
