//! Printing one operand, as far as that does not depend on its instruction.

use std::fmt::Write;

use super::Printer;
use crate::text::grammar::lexemes::is_identifier;
use crate::text::grammar::operand::REGISTER_FLAGS;
use crate::{
    FrameIndex, MachineFunction, Name, Operand, PhysReg, Reg, RegConstraint, RegFlags, RegMask, RegOperand,
    SymbolKind, SymbolOperand, TargetFlags,
};

/// What follows the colon of a virtual register.
#[inline(always)]
pub fn constraint_name(function: &MachineFunction, constraint: RegConstraint) -> &str {
    match constraint {
        RegConstraint::Class(class) => function.facts().class_name(class),
        RegConstraint::Bank(bank) => function.facts().bank_name(bank),
        RegConstraint::Unknown(name) => function.text(name),
        RegConstraint::None => "_",
    }
}

/// A literal as the input spelled it.
pub(super) fn literal_text(function: &MachineFunction, literal: Name) -> &str {
    let written = function.carried().and_then(|carried| carried.floats.get(&literal).copied());
    function.text(written.unwrap_or(literal))
}

impl Printer<'_> {
    pub(super) fn operand(&mut self, operand: &Operand) {
        self.target_flags(operand.target_flags());
        match *operand {
            Operand::Reg(reg) => self.reg_operand(reg),
            Operand::Imm(value, _) => self.number(value),
            Operand::Block(block, _) => {
                self.put("%bb.");
                self.short_number(block.0);
            }
            Operand::FrameIndex(index, _) => self.frame_index(index),
            Operand::Symbol(symbol) => self.symbol(symbol),
            Operand::RegMask(RegMask::Named(mask)) => self.put(self.function.facts().mask_name(mask)),
            Operand::RegMask(RegMask::Unnamed) => self.put("<regmask>"),
            Operand::RegMask(mask) => self.mask_members("CustomRegMask(", ",", mask),
            Operand::LiveOut(mask) => self.mask_members("liveout(", ", ", mask),
            Operand::Literal(_, text) => self.put(literal_text(self.function, text)),
            Operand::DebugInstrRef(instr, operand) => {
                _ = write!(self.out, "dbg-instr-ref({instr}, {operand})")
            }
            Operand::LaneMask(lanes) => _ = write!(self.out, "lanemask(0x{:016X})", lanes.0),
        }
    }

    #[inline(always)]
    pub(super) fn reg(&mut self, reg: Reg) {
        if let Some(reg) = reg.virt() {
            self.put("%");
            match self.function.vreg(reg).name {
                Some(name) => self.name(name),
                None => self.short_number(reg.0),
            }
        } else if let Some(reg) = reg.phys() {
            self.put("$");
            match self.function.facts().reg_name(reg) {
                "" => self.unknown_reg(reg),
                name => self.put(name),
            }
        } else {
            self.put("$noreg");
        }
    }

    #[cold]
    fn unknown_reg(&mut self, reg: PhysReg) {
        let position = reg.index().checked_sub(self.function.facts().reg_count());
        if let Some(&name) = position.and_then(|position| self.function.carried()?.registers.get(position)) {
            self.name(name);
        }
    }

    #[inline(always)]
    pub(super) fn reg_operand(&mut self, operand: RegOperand) {
        let mut flags = operand.flags - RegFlags::DEBUG;
        if !operand.reg.is_physical() {
            flags -= RegFlags::RENAMABLE;
        }
        if !flags.is_empty() {
            self.reg_flags(flags);
        }
        self.reg(operand.reg);
        if operand.sub_reg.is_part() {
            self.put(".");
            self.put(self.function.facts().sub_reg_index_name(operand.sub_reg));
        }
    }

    fn reg_flags(&mut self, mut flags: RegFlags) {
        for &(word, flag) in &REGISTER_FLAGS {
            if flags.contains(flag) {
                self.put(word);
                self.put(" ");
                flags -= flag;
            }
        }
    }

    #[inline]
    pub(super) fn target_flags(&mut self, flags: TargetFlags) {
        if flags != 0 {
            self.named_target_flags(flags.into());
        }
    }

    fn named_target_flags(&mut self, flags: u32) {
        let facts = self.function.facts();
        let (direct, mut rest) = (flags & facts.direct_flag_mask(), flags & !facts.direct_flag_mask());
        let bits = facts.bitmask_flags().filter(|&(mask, _)| {
            let present = rest & mask == mask;
            rest &= if present { !mask } else { !0 };
            present
        });
        self.put("target-flags(");
        let names =
            facts.direct_flags().find(|&(value, _)| value == direct && direct != 0).into_iter().chain(bits);
        self.separated(", ", names, |printer, (_, name)| printer.put(name));
        self.put(") ");
    }

    pub(super) fn frame_index(&mut self, index: FrameIndex) {
        let function = self.function;
        self.put(if index.is_fixed() { "%fixed-stack." } else { "%stack." });
        self.number(function.frame.printed_id(index));
        // The name is optional, and one that is not an identifier could not be read back.
        let name =
            function.frame.object(index).and_then(|object| object.name).map(|name| function.text(name));
        if let Some(name) = name.filter(|name| is_identifier(name)) {
            self.put(".");
            self.put(name);
        }
    }

    fn symbol(&mut self, symbol: SymbolOperand) {
        let (open, close) = match symbol.kind {
            SymbolKind::Global => ("@", ""),
            SymbolKind::External => ("&", ""),
            SymbolKind::McSymbol => ("<mcsymbol ", ">"),
            SymbolKind::BlockAddress => ("blockaddress(", ")"),
            SymbolKind::ConstantPool => ("%const.", ""),
            SymbolKind::JumpTable => ("%jump-table.", ""),
            SymbolKind::TargetIndex => ("target-index(", ")"),
        };
        self.put(open);
        match symbol.kind {
            SymbolKind::ConstantPool | SymbolKind::JumpTable => self.number(symbol.id),
            SymbolKind::TargetIndex => {
                let named = self.function.facts().target_indices().find(|&(index, _)| index == symbol.id);
                self.put(named.map_or("<unknown>", |(_, name)| name));
            }
            _ => self.name(Name(symbol.id)),
        }
        self.put(close);
        self.offset(symbol.offset);
    }

    #[inline]
    pub(super) fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.put(if offset < 0 { " - " } else { " + " });
            self.number(offset.unsigned_abs());
        }
    }

    fn mask_members(&mut self, open: &str, separator: &str, mask: RegMask) {
        let function = self.function;
        self.put(open);
        let members = function.facts().regs().filter(|&reg| !function.mask_clobbers(mask, reg));
        self.separated(separator, members, |printer, reg| printer.reg(reg.into()));
        self.put(")");
    }
}
