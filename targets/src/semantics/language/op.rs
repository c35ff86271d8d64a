//! The operations of which every meaning is made.

/// How the widths of an operation's operands and of its result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// So many operands, all of the result's width.
    Uniform(usize),
    /// Two operands of one width, and a result of one bit.
    Test,
    /// One operand, and a result of any width.
    Conversion,
    /// A condition of one bit, then so many operands of the result's width.
    Guarded(usize),
}

impl Shape {
    /// How many operands there are.
    pub fn arity(self) -> usize {
        match self {
            Self::Uniform(count) => count,
            Self::Test => 2,
            Self::Conversion => 1,
            Self::Guarded(count) => count + 1,
        }
    }
}

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal $shape:expr;)*) => {
        /// An operation on bit vectors of at most 128 bits. Each is total. A floating-point one takes the
        /// IEEE 754 format of its width, and rounds to nearest, ties to even.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            /// Each operation, with its name in the tables.
            pub const ALL: &[(Self, &str)] = &[$((Self::$op, $name),)*];

            /// Its operands and its result.
            pub fn shape(self) -> Shape {
                use Shape::*;
                match self {
                    $(Self::$op => $shape,)*
                }
            }
        }
    };
}

ops! {
    Add "add" Uniform(2);
    Sub "sub" Uniform(2);
    Mul "mul" Uniform(2);
    /// The high half of the product.
    UMulH "umulh" Uniform(2);
    SMulH "smulh" Uniform(2);
    /// Division by zero gives all ones.
    UDiv "udiv" Uniform(2);
    /// Division by zero gives all ones, and an overflow wraps.
    SDiv "sdiv" Uniform(2);
    /// Division by zero leaves the dividend.
    URem "urem" Uniform(2);
    SRem "srem" Uniform(2);
    And "and" Uniform(2);
    Or "or" Uniform(2);
    Xor "xor" Uniform(2);
    /// A shift by the width or more shifts every bit out.
    Shl "shl" Uniform(2);
    LShr "lshr" Uniform(2);
    AShr "ashr" Uniform(2);
    Eq "eq" Test;
    Ne "ne" Test;
    Ult "ult" Test;
    Ule "ule" Test;
    Slt "slt" Test;
    Sle "sle" Test;
    /// Whether the signed sum overflows.
    AddOverflows "add_overflows" Test;
    SubOverflows "sub_overflows" Test;
    Popcount "popcount" Uniform(1);
    /// Zero gives the width.
    Clz "clz" Uniform(1);
    Ctz "ctz" Uniform(1);
    ReverseBits "reverse_bits" Uniform(1);
    ZExt "zext" Conversion;
    SExt "sext" Conversion;
    Select "select" Guarded(2);
    PoisonIf "poison_if" Guarded(1);
    /// Gives undefined and poison bits a value.
    Freeze "freeze" Uniform(1);
    FAdd "fadd" Uniform(2);
    FSub "fsub" Uniform(2);
    FMul "fmul" Uniform(2);
    FDiv "fdiv" Uniform(2);
    /// C's `fmod`.
    FRem "frem" Uniform(2);
    /// `a * b + c`, rounded once.
    Fma "fma" Uniform(3);
    FSqrt "fsqrt" Uniform(1);
    FRoundEven "fround_even" Uniform(1);
    FRoundAway "fround_away" Uniform(1);
    FTrunc "ftrunc" Uniform(1);
    FFloor "ffloor" Uniform(1);
    FCeil "fceil" Uniform(1);
    FEq "feq" Test;
    FLt "flt" Test;
    FLe "fle" Test;
    Unordered "unordered" Test;
    /// From one floating-point format to another.
    FConvert "fconvert" Conversion;
    /// Rounds toward zero and saturates. A NaN gives 0.
    ToSigned "to_signed" Conversion;
    ToUnsigned "to_unsigned" Conversion;
    FromSigned "from_signed" Conversion;
    FromUnsigned "from_unsigned" Conversion;
}

impl Op {
    /// Whether an operand or the result is a floating-point number.
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }
}
