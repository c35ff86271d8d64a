//! Finding an operand in the input again. Only messages need that, so operands carry no positions.

use super::grammar::{self, Builder, MemSyntax, Numbered, OperandSyntax, SyntaxError};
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
    fn label(&mut self, _: &'a str, _: Numbered<'a>) {}
    fn block_attribute(&mut self, _: &'a str, _: &'a str) {}
    fn successors(&mut self, _: &'a str) {}
    fn successor(&mut self, _: Numbered<'a>, _: Option<&'a str>) {}
    fn live_ins(&mut self, _: &'a str) {}
    fn live_in(&mut self, _: &'a str, _: Option<&'a str>) {}
    fn annotation(&mut self, _: &'a str, _: &'a str) {}
    fn mem_operand(&mut self, _: &'a str, _: Result<&MemSyntax<'a>, SyntaxError<'a>>) {}
    fn instruction(&mut self, _: &'a str) {}
    fn open_bundle(&mut self, _: &'a str) {}
    fn close_bundle(&mut self, _: &'a str) {}
    fn comment(&mut self, _: &'a str) {}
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
