//! Operands and blocks as the input spells them, since reading renumbers them.

use rllc_mir::text::grammar::{self, Builder, MemSyntax, Numbered, OperandSyntax, SyntaxError};
use rllc_mir::{AccessWords, Block, Instr, InstrFlags, MemAccess, RegFlags, Source};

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

    fn label(&mut self, _: &'a str, _: Numbered<'a>) {}
    fn block_attribute(&mut self, _: &'a str, _: &'a str) {}
    fn successors(&mut self, _: &'a str) {}
    fn successor(&mut self, _: Numbered<'a>, _: Option<&'a str>) {}
    fn live_ins(&mut self, _: &'a str) {}
    fn live_in(&mut self, _: &'a str, _: Option<&'a str>) {}
    fn opcode(&mut self, _: InstrFlags, _: &'a str) {}
    fn annotation(&mut self, _: &'a str, _: &'a str) {}
    fn mem_operand(&mut self, _: &'a str, _: Result<&MemSyntax<'a>, SyntaxError<'a>>) {}
    fn instruction(&mut self, _: &'a str) {}
    fn open_bundle(&mut self, _: &'a str) {}
    fn close_bundle(&mut self, _: &'a str) {}
    fn comment(&mut self, _: &'a str) {}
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
