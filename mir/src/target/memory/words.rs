//! Describing an access as text.

use std::fmt::Write;

use super::{Extension, Footprint, MemAccess, Step};
use crate::{Instr, MemSize, Operand, RegFlags, RegOperand, SymbolOperand};

impl MemAccess {
    /// The access as a person would write it, such as `load [%3 + 4*%7 + 16], 4 bytes`. `instr`
    /// is the instruction that it is the answer for.
    pub fn describe(&self, instr: Instr<'_>) -> String {
        let words = AccessWords { instr, access: self, written: Vec::new() };
        format!("{} {}", words.direction(), words.extent())
    }
}

impl std::fmt::Display for MemSize {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self { bytes, scalable: true } => write!(out, "{bytes}*vscale bytes"),
            Self { bytes: 1, .. } => write!(out, "1 byte"),
            Self { bytes, .. } => write!(out, "{bytes} bytes"),
        }
    }
}

/// The parts of [`MemAccess::describe`].
#[doc(hidden)]
pub struct AccessWords<'a> {
    pub instr: Instr<'a>,
    pub access: &'a MemAccess,
    /// The input's own spelling of the first operands. The others are printed.
    pub written: Vec<String>,
}

impl AccessWords<'_> {
    pub fn direction(&self) -> &'static str {
        match (self.access.loads, self.access.stores) {
            (true, true) => "load+store",
            (true, false) => "load",
            _ => "store",
        }
    }

    /// The text of an operand. A register has no flags here, and a symbol has no offset, because the access's
    /// offset includes it.
    pub fn operand(&self, position: usize) -> String {
        let bare = match (self.instr.operand(position), self.written.get(position)) {
            (Some(&Operand::Symbol(symbol)), _) => Operand::Symbol(SymbolOperand { offset: 0, ..symbol }),
            (_, Some(written)) => return written.clone(),
            (Some(Operand::Reg(used)), None) => {
                RegOperand::new(used.reg, RegFlags::empty()).with_sub_reg(used.sub_reg).into()
            }
            (Some(&other), None) => other,
            (None, None) => return "?".to_owned(),
        };
        self.instr.function().operand_text(&bare)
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
        for &base in access.bases.iter() {
            add(false, self.operand(base));
        }
        if let Some(index) = access.index {
            let register = match (index.extension, self.operand(index.operand)) {
                (Extension::Signed32, register) => format!("sext({register})"),
                (Extension::Unsigned32, register) => format!("zext({register})"),
                (_, register) => register,
            };
            let scale = index.scale.unsigned_abs();
            add(index.scale < 0, if scale == 1 { register } else { format!("{scale}*{register}") });
        }
        if let Some(symbol) = access.symbol {
            add(false, self.operand(symbol));
        }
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
    pub fn extent(&self) -> String {
        let access = self.access;
        let width = access.width.map_or("unknown width".to_owned(), |width| width.to_string());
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
