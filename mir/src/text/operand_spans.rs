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

impl Instr<'_> {
    /// The text of the operand at a position in the input, or that of the whole instruction if a pass has changed it.
    pub fn operand_span(self, index: usize) -> Span {
        let source = self.function().module().source();
        let mut parts = Parts::default();
        let is_as_written = grammar::line(source.slice(self.span()), &mut parts).is_ok()
            && parts.opcode == self.name()
            && parts.operands.len() == self.operands().len();
        parts
            .operands
            .get(index)
            .filter(|_| is_as_written)
            .map_or(self.span(), |text| Span::within(source.text(), text))
    }
}
