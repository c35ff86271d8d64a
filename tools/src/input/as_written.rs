//! Instructions, registers and blocks as the input spells them. Reading numbers them anew, but the
//! user is looking at the file.

use rllc_mir::syntax::{Entity, references};
use rllc_mir::text::grammar::{self, Builder, OperandSyntax, SyntaxError};
use rllc_mir::{AccessWords, Block, Instr, MemAccess, Reg, RegFlags};

/// The explicit operands of one instruction, each without its flags and class.
#[derive(Default)]
struct Operands(Vec<String>);

impl<'a> Builder<'a> for Operands {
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

pub(crate) fn instr_text(instr: Instr<'_>) -> &str {
    instr.function().source().slice(instr.span()).trim()
}

/// What describes an instruction's access.
pub(crate) fn access_words<'a>(instr: Instr<'a>, access: &'a MemAccess) -> AccessWords<'a> {
    let mut operands = Operands::default();
    let written = grammar::line(instr_text(instr), &mut operands).map_or(Vec::new(), |_| operands.0);
    AccessWords { instr, access, written }
}

/// The name of one of an instruction's registers.
pub(crate) fn reg_name(instr: Instr<'_>, reg: Reg) -> String {
    let virtual_regs =
        |text| references(text).filter(|found| found.entity == Entity::VirtReg).map(|found| found.text);
    let (printed_instr, printed_reg) = (instr.to_string(), instr.function().reg_text(reg));
    let mut names = virtual_regs(&printed_instr).zip(virtual_regs(instr_text(instr)));
    names.find(|(printed, _)| *printed == printed_reg).map_or(printed_reg, |(_, written)| written.to_owned())
}

/// The number in a block's label.
pub(crate) fn block_number(block: Block<'_>) -> u32 {
    let label = grammar::label_head(block.function().source().slice(block.span()).trim_start());
    label.ok().and_then(|(_, label)| label.number.parse().ok()).unwrap_or(block.id().0)
}
