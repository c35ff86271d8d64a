//! What a dump cannot tell.

/// Something that the function had, or may have had, and that its MIR lacks or guesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum Loss {
    #[strum(to_string = "the end of the function, as the dump is cut off")]
    End,
    #[strum(to_string = "the triple, which is guessed from the opcodes")]
    Triple,
    #[strum(to_string = "the function's signature and calling convention")]
    Signature,
    #[strum(to_string = "the function's attributes, with its CPU and features")]
    Attributes,
    #[strum(to_string = "the types and contents of some globals, which are only declared")]
    Globals,
    #[strum(to_string = "the IR values, !tbaa or alias scopes of some memory operands, which are dropped")]
    AliasFacts,
    #[strum(to_string = "the !range of some loads")]
    Ranges,
    #[strum(to_string = "which registers a call preserves, as its regmask is cut short")]
    RegMask,
    #[strum(to_string = "the types of the constants, which are guessed from their loads and alignments")]
    ConstantTypes,
    #[strum(to_string = "the kind of the jump tables, which is guessed from the code")]
    JumpTableKind,
    #[strum(
        to_string = "that $x2 is reserved for the TOC, which MIR cannot say either, so its uses are undef"
    )]
    TocPointer,
    #[strum(to_string = "debug info, which is dropped")]
    DebugInfo,
    #[strum(to_string = "frameInfo, the kinds of stack objects and their local offsets, which are guessed")]
    Frame,
    #[strum(to_string = "machineFunctionInfo, register hints and the function's alignment")]
    FunctionInfo,
}
