//! The operations that only compute, as instructions or in constant expressions.

use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrInstruction, IrOperand, TypeShape};
use rllc_mir::text::{FLOAT_PREDICATES, INTEGER_PREDICATES};
use rllc_mir::{InstrFlags, LiteralKind, LowLevelType, NewInstr, Opcode, VReg};

use super::constants::integer;
use super::{Done, Regs, Translator, flags_of, invalid, not_covered, one};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Integers,
    Floats,
    Pointers,
}

fn kind_of(ty: LowLevelType) -> Kind {
    match ty.address_space() {
        Some(_) => Kind::Pointers,
        None if ty.holds_floats() => Kind::Floats,
        None => Kind::Integers,
    }
}

/// The generic opcode of an arithmetic operation or a conversion, and what its operands and its result hold.
fn plain_operation(name: &str) -> Option<(Opcode, Kind, Kind)> {
    use Kind::{Floats, Integers, Pointers};
    let of_integers = |opcode| (opcode, Integers, Integers);
    let of_floats = |opcode| (opcode, Floats, Floats);
    Some(match name {
        "add" => of_integers(G_ADD),
        "sub" => of_integers(G_SUB),
        "mul" => of_integers(G_MUL),
        "udiv" => of_integers(G_UDIV),
        "sdiv" => of_integers(G_SDIV),
        "urem" => of_integers(G_UREM),
        "srem" => of_integers(G_SREM),
        "shl" => of_integers(G_SHL),
        "lshr" => of_integers(G_LSHR),
        "ashr" => of_integers(G_ASHR),
        "and" => of_integers(G_AND),
        "or" => of_integers(G_OR),
        "xor" => of_integers(G_XOR),
        "trunc" => of_integers(G_TRUNC),
        "zext" => of_integers(G_ZEXT),
        "sext" => of_integers(G_SEXT),
        "fneg" => of_floats(G_FNEG),
        "fadd" => of_floats(G_FADD),
        "fsub" => of_floats(G_FSUB),
        "fmul" => of_floats(G_FMUL),
        "fdiv" => of_floats(G_FDIV),
        "frem" => of_floats(G_FREM),
        "fptrunc" => of_floats(G_FPTRUNC),
        "fpext" => of_floats(G_FPEXT),
        "fptoui" => (G_FPTOUI, Floats, Integers),
        "fptosi" => (G_FPTOSI, Floats, Integers),
        "uitofp" => (G_UITOFP, Integers, Floats),
        "sitofp" => (G_SITOFP, Integers, Floats),
        "ptrtoint" | "ptrtoaddr" => (G_PTRTOINT, Pointers, Integers),
        "inttoptr" => (G_INTTOPTR, Integers, Pointers),
        "addrspacecast" => (G_ADDRSPACE_CAST, Pointers, Pointers),
        _ => return None,
    })
}

impl<'m> Translator<'m> {
    pub(super) fn operation(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let (operands, flags) = (&instruction.operands[..], flags_of(instruction));
        match (instruction.opcode, operands) {
            ("getelementptr", [base, indices @ ..]) => {
                one(self.element_pointer(instruction.ty, *base, indices, flags)?)
            }
            ("icmp" | "fcmp", _) => one(self.comparison(instruction)?),
            ("bitcast", &[source]) => {
                let (value, ty) = (self.single(source)?, self.register_type(instruction.ty)?);
                one(self.builder.cast(value, ty))
            }
            ("freeze", &[source]) => {
                let regs = self.value(source)?;
                Ok(regs.iter().map(|&reg| self.builder.op(G_FREEZE, self.builder.ty(reg), &[reg])).collect())
            }
            ("select", &[condition, a, b]) => {
                let (condition, a, b) = (self.single(condition)?, self.value(a)?, self.value(b)?);
                let select =
                    |(a, b)| self.builder.op_with(G_SELECT, self.builder.ty(a), &[condition, a, b], flags);
                Ok(a.into_iter().zip(b).map(select).collect())
            }
            ("extractvalue" | "insertvalue", [whole, inserted @ ..]) => {
                let mut regs = self.value(*whole)?;
                let Some((first, ty)) = self.module.member_leaves(whole.ty, &instruction.indices) else {
                    return invalid(format!("`{}` has no such member", whole.ty));
                };
                let member = first..first + self.leaves(ty)?.len();
                let Some(&IrOperand { value, .. }) = inserted.first() else { return Ok(regs[member].into()) };
                regs[member].copy_from_slice(&self.value(IrOperand { ty, value })?);
                Ok(regs)
            }
            ("extractelement", &[vector, index]) => {
                let (vector, index) = (self.single(vector)?, self.lane_index(index)?);
                let ty = self.builder.ty(vector);
                one(if ty.is_vector() {
                    self.builder.op(G_EXTRACT_VECTOR_ELT, ty.element(), &[vector, index])
                } else {
                    vector
                })
            }
            ("insertelement", &[vector, lane, index]) => {
                let sources @ [vector, lane, _] =
                    [self.single(vector)?, self.single(lane)?, self.lane_index(index)?];
                let ty = self.builder.ty(vector);
                one(if ty.is_vector() { self.builder.op(G_INSERT_VECTOR_ELT, ty, &sources) } else { lane })
            }
            ("shufflevector", &[_, _, mask]) => {
                let (sources, mask) = (self.singles(instruction)?, self.shuffle_mask(mask)?);
                one(self.shuffle(sources, &mask))
            }
            _ => one(self.arithmetic(instruction)?),
        }
    }

    fn arithmetic(&mut self, instruction: &IrInstruction<'m>) -> Done<VReg> {
        let name = instruction.opcode;
        let (Some((opcode, takes, gives)), Some(first)) =
            (plain_operation(name), instruction.operands.first())
        else {
            return invalid(format!("a constant cannot have `{name}`"));
        };
        let from = self.leaf(first.ty)?;
        let to = if instruction.ty.is_empty() { from } else { self.leaf(instruction.ty)? };
        if kind_of(from) != takes || kind_of(to) != gives || from.elements() != to.elements() {
            return invalid(format!("`{name}` does not work on these types"));
        }
        let sources: Vec<VReg> =
            instruction.operands.iter().map(|&operand| self.single(operand)).collect::<Done<_>>()?;
        Ok(self.builder.op_with(opcode, to.in_register(), &sources, flags_of(instruction)))
    }

    fn comparison(&mut self, instruction: &IrInstruction<'m>) -> Done<VReg> {
        let (sources @ [first, _], is_float) = (self.singles(instruction)?, instruction.opcode == "fcmp");
        let predicate = instruction.words.last().copied().unwrap_or_default();
        let known: &[&str] = if is_float { &FLOAT_PREDICATES } else { &INTEGER_PREDICATES };
        if !known.contains(&predicate) || self.leaf(instruction.operands[0].ty)?.holds_floats() != is_float {
            return invalid(format!("`{} {predicate}` does not compare such values", instruction.opcode));
        }
        if let "true" | "false" = predicate {
            let ty = self.builder.ty(first).with_element(LowLevelType::scalar(1));
            return Ok(self.builder.constant(ty, (predicate == "true").into()));
        }
        Ok(self.builder.compare(
            if is_float { G_FCMP } else { G_ICMP },
            predicate,
            sources,
            flags_of(instruction),
        ))
    }

    /// The number of a lane, as wide as the target wants it.
    fn lane_index(&mut self, index: IrOperand<'m>) -> Done<VReg> {
        let bits = self.lowering.lane_index_bits(&self.builder.function);
        if let Some(number @ 0..=0xffff) = integer(index) {
            return Ok(self.builder.constant(LowLevelType::scalar(bits), number));
        }
        let index = self.single(index)?;
        Ok(self.builder.resize(index, bits.into(), G_ZEXT))
    }

    /// The lane that each entry of a mask picks, if any.
    fn shuffle_mask(&self, mask: IrOperand<'m>) -> Done<Vec<Option<usize>>> {
        let count = usize::from(self.leaf(mask.ty)?.elements().unwrap_or(0));
        let same = IrOperand { ty: "i32", value: mask.value };
        let same = mask.arguments_of("splat").and_then(IrOperand::parse).unwrap_or(same);
        let entries = mask.members().unwrap_or_else(|| vec![same; count]);
        let picks = entries.into_iter().map(|entry| match entry.value {
            "undef" | "poison" => Some(None),
            _ => integer(entry)?.try_into().ok().map(Some),
        });
        let picks: Option<Vec<_>> = picks.collect();
        picks
            .filter(|picks| picks.len() == count && count > 0)
            .map_or_else(|| invalid("a shuffle's mask is a vector of numbers"), Ok)
    }

    pub(super) fn shuffle(&mut self, [a, b]: [VReg; 2], mask: &[Option<usize>]) -> VReg {
        let source = self.builder.ty(a);
        let ty = source.vector(mask.len() as u16, false).in_register();
        if source.is_vector() && ty.is_vector() {
            let entries: Vec<String> =
                mask.iter().map(|pick| pick.map_or("undef".into(), |lane| lane.to_string())).collect();
            let mask = self
                .builder
                .literal(LiteralKind::ShuffleMask, &format!("shufflemask({})", entries.join(", ")));
            return self.builder.define(ty, NewInstr::new(G_SHUFFLE_VECTOR).reg(a).reg(b).operand(mask));
        }
        // A vector of one lane is a scalar, which `G_SHUFFLE_VECTOR` neither takes nor gives.
        let lanes = [self.builder.lanes(a), self.builder.lanes(b)].concat();
        let pick = |pick: &Option<usize>| {
            pick.and_then(|lane| lanes.get(lane).copied())
                .unwrap_or_else(|| self.builder.undefined(source.element()))
        };
        let picked: Vec<VReg> = mask.iter().map(pick).collect();
        self.builder.merge(ty, &picked)
    }

    /// The offsets are added in the order of the indices, since `inbounds` speaks of each sum on the way.
    fn element_pointer(
        &mut self,
        source: &'m str,
        base: IrOperand<'m>,
        indices: &[IrOperand<'m>],
        flags: InstrFlags,
    ) -> Done<VReg> {
        let (module, mut pointer) = (self.module, self.single(base)?);
        let mut lanes = self.builder.ty(pointer).elements();
        for index in indices {
            lanes = lanes.or(self.register_type(index.ty)?.elements());
        }
        if lanes.is_some() && !self.builder.ty(pointer).is_vector() {
            pointer = self.builder.splat(self.builder.ty(pointer).vector(lanes.unwrap_or(0), false), pointer);
        }
        let ty = self.builder.ty(pointer);
        let offset_type = ty.with_element(self.builder.index_type(ty));
        let (mut shape, mut pending) = (TypeShape::Array { count: 0, element: source }, 0i128);
        let add_pending = |translator: &mut Self, pointer, pending: i128| match pending {
            0 => pointer,
            _ => {
                let offset = translator.builder.constant(offset_type, pending);
                translator.builder.op_with(G_PTR_ADD, ty, &[pointer, offset], flags)
            }
        };
        for &index in indices {
            let number = integer(index.arguments_of("splat").and_then(IrOperand::parse).unwrap_or(index));
            let number = number.or((index.value == "zeroinitializer").then_some(0));
            let member = match (shape, number) {
                (TypeShape::Struct { fields, packed }, _) => {
                    let place = self.span_of(fields);
                    let known = self
                        .fields
                        .entry(place)
                        .or_insert_with(|| module.struct_fields(fields, packed).collect());
                    let field = number.and_then(|number| known.get(usize::try_from(number).ok()?).copied());
                    let Some((offset, field)) = field else {
                        return invalid("an index names no field of its structure");
                    };
                    pending = pending.wrapping_add(offset.into());
                    field
                }
                (TypeShape::Array { element, .. } | TypeShape::Vector { element, .. }, Some(0)) => element,
                (TypeShape::Array { element, .. } | TypeShape::Vector { element, .. }, _) => {
                    let Some(stride) = module.stride(shape) else {
                        return not_covered(format!(
                            "an index over `{element}`, which has no fixed size in bytes"
                        ));
                    };
                    if let Some(number) = number {
                        pending = pending.wrapping_add(number.wrapping_mul(stride.into()));
                    } else {
                        pointer = add_pending(self, pointer, std::mem::take(&mut pending));
                        let offset = self.scaled_index(index, stride, offset_type)?;
                        pointer = self.builder.op_with(G_PTR_ADD, ty, &[pointer, offset], flags);
                    }
                    element
                }
                _ => return invalid("there are more indices than the type has levels"),
            };
            shape = module.type_shape(member);
        }
        Ok(add_pending(self, pointer, pending))
    }

    fn scaled_index(&mut self, index: IrOperand<'m>, stride: u64, ty: LowLevelType) -> Done<VReg> {
        let index = self.single(index)?;
        let mut offset = self.builder.resize(index, ty.element().bits(), G_SEXT);
        if !self.builder.ty(offset).is_vector() {
            offset = self.builder.splat(ty, offset);
        }
        if stride == 1 {
            return Ok(offset);
        }
        let stride = self.builder.constant(ty, stride.into());
        Ok(self.builder.binary(G_MUL, offset, stride))
    }
}
