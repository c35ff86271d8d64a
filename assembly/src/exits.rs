//! Which instructions end a block, and where they go.

use rllc_mir::Opcode;
use rllc_mir::facts::OpcodeFlags;

use crate::forms::Value;
use crate::habits::Habits;
use crate::syntax::Syntax;

/// How an instruction ends its block.
pub(crate) struct Exit<'i> {
    pub target: Option<&'i str>,
    pub is_indirect: bool,
    pub is_return: bool,
    pub falls_through: bool,
}

pub(crate) fn first_symbol(operands: &[Value]) -> Option<&str> {
    operands.iter().find_map(|it| if let Value::Symbol(name) = it { Some(&**name) } else { None })
}

pub(crate) fn exit_of<'i>(
    syntax: &Syntax,
    opcode: Opcode,
    mnemonic: &str,
    operands: &'i [Value],
) -> Option<Exit<'i>> {
    let (flags, target) = (syntax.facts.opcode(opcode).flags(), first_symbol(operands));
    // The opcodes behind these mnemonics also serve for calls, so LLVM does not mark them as branches.
    let (is_branch, is_return, is_barrier) = match (syntax.habits, mnemonic) {
        (Habits::RiscV { .. }, "j" | "jr") => (true, false, true),
        (Habits::RiscV { .. }, "ret" | "tail") | (Habits::PowerPc, "blr") => (false, true, true),
        (Habits::PowerPc, _) if mnemonic.starts_with('b') && target.is_some() => {
            (!flags.contains(OpcodeFlags::CALL), false, mnemonic == "b")
        }
        _ => [OpcodeFlags::BRANCH, OpcodeFlags::RETURN, OpcodeFlags::BARRIER]
            .map(|it| flags.contains(it))
            .into(),
    };
    (is_branch || is_return).then(|| Exit {
        target,
        is_indirect: !is_return && is_barrier && target.is_none(),
        is_return,
        falls_through: !is_barrier,
    })
}
