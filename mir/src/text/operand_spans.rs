//! Finding an operand in the input again. Only messages need that, so operands carry no positions.

use super::grammar::{self, Builder, OperandSyntax, SyntaxError};
use crate::{Instr, InstrFlags, Span};

#[derive(Default)]
struct Parts<'a> {
    opcode: &'a str,
    operands: Vec<&'a str>,
}

impl<'a> Builder<'a> for Parts<'a> {
    fn operand(&mut self, text: &'a str, _: Option<&'a str>, _: Result<&OperandSyntax<'a>, SyntaxError<'a>>) {
        self.operands.push(text);
    }
    fn opcode(&mut self, _: InstrFlags, name: &'a str) {
        self.opcode = name;
    }
}

/// The opcode and the operands in the text of one instruction.
pub(super) fn written_operands(text: &str) -> Option<(&str, Vec<&str>)> {
    let mut parts = Parts::default();
    grammar::line(text, &mut parts).ok().map(|()| (parts.opcode, parts.operands))
}

impl Instr<'_> {
    /// The text of the operand at a position in the input, or that of the whole instruction if a pass has changed it.
    pub fn operand_span(self, index: usize) -> Span {
        let source = self.function().source();
        let as_written = written_operands(source.slice(self.span())).filter(|(opcode, operands)| {
            *opcode == self.written_name() && operands.len() == self.operands().len()
        });
        let text = as_written.and_then(|(_, operands)| operands.get(index).copied());
        text.map_or(self.span(), |text| Span::within(source.text(), text))
    }
}
