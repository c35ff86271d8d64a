//! The causes of an answer, and the same in words.

/// Why two instructions need not keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
pub enum Disjoint {
    #[strum(to_string = "neither writes memory")]
    NoStore,
    #[strum(to_string = "one does not access memory")]
    NoAccess,
    #[strum(to_string = "the target tells their addresses apart")]
    Target,
    #[strum(to_string = "one is to memory that the IR cannot point to")]
    HiddenFromIr,
    #[strum(to_string = "they are at different offsets of one object")]
    Offsets,
    #[strum(to_string = "they are to different objects")]
    DistinctObjects,
    #[strum(to_string = "one is to a local object whose address never escapes")]
    NeverEscapes,
    #[strum(to_string = "one is larger than the other's whole object")]
    ObjectTooSmall,
    #[strum(to_string = "one is through a null or undefined pointer")]
    UndefinedPointer,
    #[strum(to_string = "their address spaces do not overlap")]
    AddressSpaces,
    #[strum(to_string = "their !tbaa types differ")]
    Types,
    #[strum(to_string = "their alias scopes exclude each other")]
    Scopes,
}

/// Why two instructions must keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
pub enum MayOverlap {
    #[strum(to_string = "a call may access any memory")]
    Call,
    #[strum(to_string = "one has no memory operand")]
    NoMemOperand,
    #[strum(to_string = "they have too many memory operands to compare")]
    TooManyOperands,
    #[strum(to_string = "a memory operand names no IR value to compare")]
    NoIrValue,
    #[strum(to_string = "the size of one is not a known number of bytes")]
    UnknownSize,
    #[strum(to_string = "their bytes overlap")]
    SameBytes,
    #[strum(to_string = "their IR pointers are not compared on this target")]
    NotCompared,
    #[strum(to_string = "their IR pointers may point to the same memory")]
    Pointers,
}
