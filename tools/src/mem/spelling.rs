//! An access in words. Operands keep the spelling of the input, since reading renumbers them.

use std::fmt::Write;

use rllc_mir::text::grammar::{self, Builder, MemSyntax, Numbered, OperandSyntax, SyntaxError};
use rllc_mir::{
    Extension, Footprint, Instr, InstrFlags, MemAccess, MemSize, Operand, RegFlags, Source, Step,
    SymbolOperand,
};

use super::printable;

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

pub(super) struct Speller<'a> {
    instr: Instr<'a>,
    access: &'a MemAccess,
    written: Written,
}

impl<'a> Speller<'a> {
    pub fn new(instr: Instr<'a>, access: &'a MemAccess, source: &Source) -> Self {
        let mut written = Written::default();
        if grammar::line(source.slice(instr.span()), &mut written).is_err() {
            written.0.clear();
        }
        Self { instr, access, written }
    }

    /// A symbol comes without its own offset, which the access counts.
    pub fn operand(&self, position: usize) -> String {
        let function = self.instr.function();
        printable(&match (self.instr.operand(position), self.written.0.get(position)) {
            (Some(&Operand::Symbol(symbol)), _) => {
                function.operand_text(&Operand::Symbol(SymbolOperand { offset: 0, ..symbol }))
            }
            (_, Some(written)) => written.clone(),
            (Some(Operand::Reg(implicit)), None) => function.reg_text(implicit.reg),
            (operand, None) => operand.map(|operand| function.operand_text(operand)).unwrap_or_default(),
        })
    }

    /// `[%3 + 4*%7 + 16]`
    pub fn address(&self) -> String {
        self.address_at(self.access.offset)
    }

    fn address_at(&self, offset: i64) -> String {
        let access = self.access;
        let mut sum = String::new();
        let mut add = |negative: bool, term: String| {
            sum += match (sum.is_empty(), negative) {
                (true, true) => "-",
                (true, false) => "",
                (false, true) => " - ",
                (false, false) => " + ",
            };
            sum += &term;
        };
        access.bases.iter().for_each(|&base| add(false, self.operand(base)));
        if let Some(index) = access.index {
            let register = match (index.extension, self.operand(index.operand)) {
                (Extension::Signed32, register) => format!("sext({register})"),
                (Extension::Unsigned32, register) => format!("zext({register})"),
                (_, register) => register,
            };
            let scale = index.scale.unsigned_abs();
            add(index.scale < 0, if scale == 1 { register } else { format!("{scale}*{register}") });
        }
        access.symbol.into_iter().for_each(|symbol| add(false, self.operand(symbol)));
        if offset != 0 || access.bases.is_empty() && access.index.is_none() && access.symbol.is_none() {
            add(
                offset < 0,
                format!("{}{}", offset.unsigned_abs(), if access.scalable { "*vscale" } else { "" }),
            );
        }
        let segment = access.segment.map(|segment| format!("{}:", self.operand(segment)));
        format!("{}[{sum}]", segment.unwrap_or_default())
    }

    /// The address, the width, and whatever else is unusual: `[%0 + 8], 8 bytes, then %0 += 16`.
    pub fn description(&self) -> String {
        let access = self.access;
        let width = access.width.map_or("unknown width".to_owned(), bytes);
        let mut text = match access.footprint {
            Footprint::Halves { second_offset } => {
                format!("{} and {}, {width} in all", self.address(), self.address_at(second_offset))
            }
            Footprint::Part if access.width.is_some() => format!("{}, up to {width}", self.address()),
            Footprint::AlignedDown => format!("{} aligned down, {width}", self.address()),
            Footprint::PerLane => format!("{} per lane, {width}", self.address()),
            Footprint::Strided { stride } => {
                format!("{}, {width} every {}", self.address(), self.operand(stride))
            }
            Footprint::Derived => format!("derived from {}, {width}", self.address()),
            _ => format!("{}, {width}", self.address()),
        };
        if access.width_is_stated {
            text += " as stated";
        }
        if let Some(update) = access.write_back {
            let base = access.bases.first().copied().or(update.result).map(|base| self.operand(base));
            let base = base.unwrap_or_else(|| "the base".to_owned());
            _ = match update.step {
                _ if update.before => {
                    write!(text, ", kept in {}", update.result.map_or(base, |at| self.operand(at)))
                }
                Step::Bytes(step) if step < 0 => write!(text, ", then {base} -= {}", step.unsigned_abs()),
                Step::Bytes(step) => write!(text, ", then {base} += {step}"),
                Step::Register(step) => write!(text, ", then {base} += {}", self.operand(step)),
                _ => write!(text, ", then {base} moves"),
            };
        }
        if let Some(space) = access.address_space.filter(|&space| space != 0) {
            _ = write!(text, ", addrspace {space}");
        }
        if access.touches_more {
            text += ", and other memory";
        }
        text
    }
}

pub(super) fn bytes(size: MemSize) -> String {
    match size {
        MemSize { bytes, scalable: true } => format!("{bytes}*vscale bytes"),
        MemSize { bytes: 1, .. } => "1 byte".to_owned(),
        MemSize { bytes, .. } => format!("{bytes} bytes"),
    }
}

pub(super) fn direction(access: &MemAccess) -> &'static str {
    match (access.loads, access.stores) {
        (true, true) => "load+store",
        (true, false) => "load",
        _ => "store",
    }
}

/// A block's label as the input has it, without its name: `bb.3`.
pub(super) fn label(block: rllc_mir::Block<'_>, source: &Source) -> String {
    let written = grammar::label_head(source.slice(block.span())).ok();
    written.map_or_else(|| format!("bb.{}", block.id().0), |(_, label)| format!("bb.{}", label.number))
}
