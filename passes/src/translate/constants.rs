//! Constants, each made once in the entry block.

use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrInstruction, IrOperand, Tokens, TypeShape, inside};
use rllc_mir::text::spelling;
use rllc_mir::{Diagnostic, LiteralKind, LowLevelType, NewInstr, Operand, SymbolKind, SymbolOperand, VReg};

use super::{Done, Regs, Translator, invalid, not_covered, one};

/// Constants that are nested deeper than this are refused, since making them recurses.
const MAX_DEPTH: u32 = 48;

/// The value of an integer that is written as a number.
pub(super) fn integer(operand: IrOperand<'_>) -> Option<i128> {
    let text = spelling::integer_constant(
        operand.ty.strip_prefix('i')?.parse().ok()?,
        match operand.value {
            "zeroinitializer" => "0",
            digits => digits,
        },
    )?;
    match text.split_once(' ')?.1 {
        "true" => Some(-1),
        "false" => Some(0),
        digits => digits.parse().ok(),
    }
}

impl<'m> Translator<'m> {
    pub(super) fn constant(&mut self, operand: IrOperand<'m>) -> Done<Regs> {
        if let Some(known) = self.constants.get(&operand) {
            return Ok(known.clone());
        }
        if self.constant_depth == MAX_DEPTH {
            return not_covered(format!("a constant with more than {MAX_DEPTH} levels"));
        }
        let (place, location) = (self.builder.place, self.builder.debug_location.take());
        if self.constant_depth == 0 {
            self.builder.place = self.constants_end;
        }
        self.constant_depth += 1;
        let regs = self.make_constant(operand)?;
        self.constant_depth -= 1;
        if self.constant_depth == 0 {
            self.constants_end = std::mem::replace(&mut self.builder.place, place);
        }
        self.builder.debug_location = location;
        let stated = self.leaves(operand.ty)?;
        if !regs.iter().map(|&reg| self.builder.ty(reg)).eq(stated.iter().map(|leaf| leaf.ty.in_register())) {
            return self.no_value_of(operand);
        }
        self.constants.insert(operand, regs.clone());
        Ok(regs)
    }

    fn no_value_of<T>(&self, IrOperand { ty, value }: IrOperand<'_>) -> Done<T> {
        Err(Diagnostic::error(self.span_of(value), format!("this is not a value of the type `{ty}`")).into())
    }

    fn make_constant(&mut self, operand: IrOperand<'m>) -> Done<Regs> {
        let IrOperand { ty, value } = operand;
        let leaves = self.leaves(ty)?;
        if matches!(value, "undef" | "poison") {
            return Ok(leaves.iter().map(|leaf| self.builder.undefined(leaf.ty.in_register())).collect());
        }
        if matches!(value, "zeroinitializer" | "null") {
            return Ok(leaves.iter().map(|leaf| self.zero(leaf.ty)).collect());
        }
        if let Some(members) = operand.members() {
            let mut regs = Regs::new();
            for member in members {
                regs.extend(self.value(member)?);
            }
            return match (self.module.type_shape(ty), &leaves[..]) {
                (TypeShape::Vector { .. }, [leaf]) if !regs.is_empty() => {
                    one(self.builder.merge(leaf.ty.in_register(), &regs))
                }
                _ => Ok(regs),
            };
        }
        if let Some(text) = value.strip_prefix('c').filter(|rest| rest.trim_ascii_start().starts_with('"')) {
            let bytes = spelling::unescaped_bytes(inside(text.trim_ascii_start()));
            return Ok(bytes
                .into_iter()
                .map(|byte| self.builder.constant(LowLevelType::scalar(8), byte.into()))
                .collect());
        }
        let leaf = self.leaf(ty)?;
        if let Some(lane) = operand.arguments_of("splat") {
            let Some(lane) = IrOperand::parse(lane) else { return self.no_value_of(operand) };
            let lane = self.single(lane)?;
            return one(self.builder.splat(leaf.in_register(), lane));
        }
        if let Some(names) = operand.arguments_of("blockaddress") {
            return one(self.block_address(names, leaf)?);
        }
        if value.starts_with("ptrauth") {
            return not_covered("a signed pointer");
        }
        if value.ends_with(')') {
            return self.operation(&IrInstruction::parse_constant(self.module, value)?);
        }
        if let Some(at) = value.find('@') {
            let (symbol, space) = self.global(&value[at..])?;
            return one(self
                .builder
                .define(self.builder.pointer_type(space), NewInstr::new(G_GLOBAL_VALUE).operand(symbol)));
        }
        let (opcode, kind, text) = match self.module.type_shape(ty) {
            TypeShape::Integer(bits) => {
                (G_CONSTANT, LiteralKind::TypedInt, spelling::integer_constant(bits as u32, value))
            }
            _ if self.module.literal_bytes(ty, value).is_none() => return self.no_value_of(operand),
            _ => (
                G_FCONSTANT,
                LiteralKind::Float,
                spelling::float_constant(self.module.resolved_type(ty), value),
            ),
        };
        let Some(text) = text else { return self.no_value_of(operand) };
        let literal = self.builder.literal(kind, &text);
        one(self.builder.define(leaf.in_register(), NewInstr::new(opcode).operand(literal)))
    }

    fn zero(&mut self, ty: LowLevelType) -> VReg {
        let text = match ty.element().bits() {
            _ if !ty.holds_floats() => return self.builder.constant(ty.in_register(), 0),
            16 => "half 0xH0000",
            32 => "float 0.000000e+00",
            64 => "double 0.000000e+00",
            80 => "x86_fp80 0xK00000000000000000000",
            _ => "fp128 0xL00000000000000000000000000000000",
        };
        let literal = self.builder.literal(LiteralKind::Float, text);
        let lane =
            self.builder.define(ty.element().in_register(), NewInstr::new(G_FCONSTANT).operand(literal));
        self.builder.splat(ty.in_register(), lane)
    }

    fn symbol(&mut self, kind: SymbolKind, text: &str) -> Operand {
        Operand::Symbol(SymbolOperand { kind, id: self.builder.function.intern(text).0, offset: 0, flags: 0 })
    }

    /// The operand for `@name`, and its address space.
    pub(super) fn global(&mut self, token: &str) -> Done<(Operand, u32)> {
        let Some(space) = self.module.global_address_space(&token[1..]) else {
            return Err(Diagnostic::error(self.span_of(token), format!("`{token}` is not declared")).into());
        };
        Ok((self.symbol(SymbolKind::Global, &spelling::name(&token[1..])), space))
    }

    fn block_address(&mut self, names: &str, ty: LowLevelType) -> Done<VReg> {
        let spelled = self.module.block_of_address(names).and_then(|(owner, _)| {
            let mut tokens = Tokens::new(names).items();
            let function = spelling::name(&tokens.next()?[1..]);
            Some(format!("@{function}, %ir-block.{}", owner.name_in_mir(tokens.next()?)?))
        });
        let Some(text) = spelled else {
            return invalid("`blockaddress` must name a function and one of its blocks");
        };
        let symbol = self.symbol(SymbolKind::BlockAddress, &text);
        Ok(self.builder.define(ty, NewInstr::new(G_BLOCK_ADDR).operand(symbol)))
    }
}
