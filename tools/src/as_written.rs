//! Operands and blocks as the input spells them, since reading renumbers them.

use rllc_mir::text::grammar::{self, Builder, OperandSyntax, SyntaxError};
use rllc_mir::{AccessWords, Block, Instr, MemAccess, RegFlags, Source};

/// The explicit operands of one instruction, each without its flags and class.
#[derive(Default)]
struct Written(Vec<String>);

impl<'a> Builder<'a> for Written {
    fn operand(
        &mut self,
        text: &'a str,
        _: Option<&'a str>,
        operand: Result<&OperandSyntax<'a>, SyntaxError<'a>>,
    ) {
        match operand {
            Ok(OperandSyntax::Reg(reg)) if reg.flags.contains(RegFlags::IMPLICIT) => {}
            Ok(OperandSyntax::Reg(reg)) => {
                self.0.push(reg.sub_reg.map_or(reg.name.to_owned(), |part| format!("{}.{part}", reg.name)));
            }
            _ => self.0.push(text.to_owned()),
        }
    }
}

pub(super) fn words<'a>(instr: Instr<'a>, access: &'a MemAccess, source: &Source) -> AccessWords<'a> {
    let mut written = Written::default();
    if grammar::line(source.slice(instr.span()), &mut written).is_err() {
        written.0.clear();
    }
    AccessWords { instr, access, written: written.0 }
}

/// A block's label as the input has it, without its name: `bb.3`.
pub(super) fn label(block: Block<'_>, source: &Source) -> String {
    let written = grammar::label_head(source.slice(block.span())).ok();
    written.map_or_else(|| format!("bb.{}", block.id().0), |(_, label)| format!("bb.{}", label.number))
}
