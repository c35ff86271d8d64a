//! Calls of intrinsics. Names are without `llvm.` and without the suffixes that name types.

use rllc_mir::facts::IntrinsicKind;
use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrCall, IrInstruction, IrOperand};
use rllc_mir::{InstrFlags, LowLevelType, MemFlags, MemOperand, MemPointer, NewInstr, Opcode, Operand, VReg};

use super::constants::integer;
use super::{Done, Purpose, Regs, Translator, flags_of, invalid, not_covered, one};

/// The intrinsics that are one opcode on the same results and operands, in which `immarg` ones are immediates.
#[rustfmt::skip]
const OPCODES: &[(&str, Opcode)] = &[
    ("bswap", G_BSWAP), ("bitreverse", G_BITREVERSE), ("ctpop", G_CTPOP), ("fshl", G_FSHL), ("fshr", G_FSHR),
    ("smin", G_SMIN), ("smax", G_SMAX), ("umin", G_UMIN), ("umax", G_UMAX), ("scmp", G_SCMP), ("ucmp", G_UCMP),
    ("uadd.sat", G_UADDSAT), ("sadd.sat", G_SADDSAT), ("usub.sat", G_USUBSAT), ("ssub.sat", G_SSUBSAT),
    ("ushl.sat", G_USHLSAT), ("sshl.sat", G_SSHLSAT),
    ("uadd.with.overflow", G_UADDO), ("sadd.with.overflow", G_SADDO), ("usub.with.overflow", G_USUBO),
    ("ssub.with.overflow", G_SSUBO), ("umul.with.overflow", G_UMULO), ("smul.with.overflow", G_SMULO),
    ("smul.fix", G_SMULFIX), ("umul.fix", G_UMULFIX), ("smul.fix.sat", G_SMULFIXSAT), ("umul.fix.sat", G_UMULFIXSAT),
    ("sdiv.fix", G_SDIVFIX), ("udiv.fix", G_UDIVFIX), ("sdiv.fix.sat", G_SDIVFIXSAT), ("udiv.fix.sat", G_UDIVFIXSAT),
    ("fabs", G_FABS), ("copysign", G_FCOPYSIGN), ("sqrt", G_FSQRT), ("fma", G_FMA), ("canonicalize", G_FCANONICALIZE),
    ("minnum", G_FMINNUM), ("maxnum", G_FMAXNUM), ("minimum", G_FMINIMUM), ("maximum", G_FMAXIMUM),
    ("minimumnum", G_FMINIMUMNUM), ("maximumnum", G_FMAXIMUMNUM), ("is.fpclass", G_IS_FPCLASS),
    ("ceil", G_FCEIL), ("floor", G_FFLOOR), ("rint", G_FRINT), ("nearbyint", G_FNEARBYINT),
    ("trunc", G_INTRINSIC_TRUNC), ("round", G_INTRINSIC_ROUND), ("roundeven", G_INTRINSIC_ROUNDEVEN),
    ("lround", G_LROUND), ("llround", G_LLROUND), ("lrint", G_INTRINSIC_LRINT), ("llrint", G_INTRINSIC_LLRINT),
    ("fptosi.sat", G_FPTOSI_SAT), ("fptoui.sat", G_FPTOUI_SAT),
    ("sin", G_FSIN), ("cos", G_FCOS), ("tan", G_FTAN), ("asin", G_FASIN), ("acos", G_FACOS), ("atan", G_FATAN),
    ("atan2", G_FATAN2), ("sinh", G_FSINH), ("cosh", G_FCOSH), ("tanh", G_FTANH), ("sincos", G_FSINCOS),
    ("exp", G_FEXP), ("exp2", G_FEXP2), ("exp10", G_FEXP10), ("log", G_FLOG), ("log2", G_FLOG2), ("log10", G_FLOG10),
    ("pow", G_FPOW), ("powi", G_FPOWI), ("ldexp", G_FLDEXP), ("frexp", G_FFREXP), ("modf", G_FMODF),
    ("ptrmask", G_PTRMASK), ("stacksave", G_STACKSAVE), ("stackrestore", G_STACKRESTORE),
    ("trap", G_TRAP), ("debugtrap", G_DEBUGTRAP), ("ubsantrap", G_UBSANTRAP),
    ("readcyclecounter", G_READCYCLECOUNTER), ("readsteadycounter", G_READSTEADYCOUNTER),
    ("get.rounding", G_GET_ROUNDING), ("set.rounding", G_SET_ROUNDING),
    ("get.fpenv", G_GET_FPENV), ("set.fpenv", G_SET_FPENV), ("reset.fpenv", G_RESET_FPENV),
    ("get.fpmode", G_GET_FPMODE), ("set.fpmode", G_SET_FPMODE), ("reset.fpmode", G_RESET_FPMODE),
    ("experimental.vector.compress", G_VECTOR_COMPRESS),
];

/// What follows `experimental.constrained.`.
#[rustfmt::skip]
const STRICT_OPCODES: &[(&str, Opcode)] = &[
    ("fadd", G_STRICT_FADD), ("fsub", G_STRICT_FSUB), ("fmul", G_STRICT_FMUL), ("fdiv", G_STRICT_FDIV),
    ("frem", G_STRICT_FREM), ("fma", G_STRICT_FMA), ("sqrt", G_STRICT_FSQRT), ("ldexp", G_STRICT_FLDEXP),
];

/// What follows `vector.reduce.`, with the opcode for the whole vector and that for two lanes.
#[rustfmt::skip]
const REDUCTIONS: &[(&str, [Opcode; 2])] = &[
    ("add", [G_VECREDUCE_ADD, G_ADD]), ("mul", [G_VECREDUCE_MUL, G_MUL]), ("and", [G_VECREDUCE_AND, G_AND]),
    ("or", [G_VECREDUCE_OR, G_OR]), ("xor", [G_VECREDUCE_XOR, G_XOR]),
    ("smax", [G_VECREDUCE_SMAX, G_SMAX]), ("smin", [G_VECREDUCE_SMIN, G_SMIN]),
    ("umax", [G_VECREDUCE_UMAX, G_UMAX]), ("umin", [G_VECREDUCE_UMIN, G_UMIN]),
    ("fmax", [G_VECREDUCE_FMAX, G_FMAXNUM]), ("fmin", [G_VECREDUCE_FMIN, G_FMINNUM]),
    ("fmaximum", [G_VECREDUCE_FMAXIMUM, G_FMAXIMUM]), ("fminimum", [G_VECREDUCE_FMINIMUM, G_FMINIMUM]),
    ("fadd", [G_VECREDUCE_SEQ_FADD, G_FADD]), ("fmul", [G_VECREDUCE_SEQ_FMUL, G_FMUL]),
];

fn look_up<T: Copy>(table: &[(&str, T)], name: Option<&str>) -> Option<T> {
    table.iter().find(|&&(known, _)| Some(known) == name).map(|&(_, found)| found)
}

/// The operand at a position, which must be written as a number.
fn number_at(instruction: &IrInstruction<'_>, position: usize) -> Done<i128> {
    let number = instruction.operands.get(position).copied().and_then(integer);
    number
        .map_or_else(|| invalid(format!("argument {} of this intrinsic must be a number", position + 1)), Ok)
}

impl<'m> Translator<'m> {
    /// The name of an intrinsic without its types, and its kind. An older facts file has the names alone.
    fn identify(&self, written: &str) -> Option<(&'static str, Option<IntrinsicKind>)> {
        let function = &self.builder.function;
        let facts = function.facts();
        let name = facts.intrinsic_name(facts.find_overloaded_intrinsic(&format!("llvm.{written}"))?);
        let kind = [facts, function.target().built_in_facts()]
            .into_iter()
            .find_map(|facts| facts.intrinsic_kind(facts.find_intrinsic(name)?));
        Some((name.strip_prefix("llvm.")?, kind))
    }

    pub(super) fn intrinsic(
        &mut self,
        written: &str,
        instruction: &IrInstruction<'m>,
        call: IrCall<'m>,
    ) -> Done<Regs> {
        let Some((name, Some(kind))) = self.identify(written) else {
            return not_covered(format!(
                "`llvm.{written}`, which it does not know as an intrinsic of this target"
            ));
        };
        let (flags, nothing) = (flags_of(instruction), |()| Regs::new());
        if let Some(opcode) = look_up(OPCODES, Some(name)) {
            return self.as_instruction(instruction, kind, |_, results| {
                NewInstr::new(opcode).operands(results.iter().map(|&reg| Operand::def_of(reg)))
            });
        }
        if let Some(opcodes) = look_up(REDUCTIONS, name.strip_prefix("vector.reduce.")) {
            return one(self.reduction(opcodes, instruction)?);
        }
        if let Some(opcode) = look_up(STRICT_OPCODES, name.strip_prefix("experimental.constrained.")) {
            let values = instruction.operands.iter().filter(|operand| operand.ty != "metadata");
            let sources: Vec<VReg> = values.map(|&operand| self.single(operand)).collect::<Done<_>>()?;
            let is_quiet =
                instruction.operands.last().is_some_and(|last| last.value.contains("fpexcept.ignore"));
            let flags = if is_quiet { flags | InstrFlags::NO_FP_EXCEPT } else { flags };
            return one(self.builder.op_with(opcode, self.register_type(instruction.ty)?, &sources, flags));
        }
        match name {
            "assume"
            | "sideeffect"
            | "donothing"
            | "va_end"
            | "fake.use"
            | "var.annotation"
            | "invariant.end"
            | "experimental.noalias.scope.decl"
            | "dbg.value"
            | "dbg.declare"
            | "dbg.assign"
            | "dbg.label"
            | "pseudoprobe"
            | "codeview.annotation" => Ok(Regs::new()),
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address"
            | "ssa.copy" => instruction
                .operands
                .first()
                .map_or_else(|| invalid("expected an argument"), |&first| self.value(first)),
            "invariant.start" => self.constant(IrOperand { ty: instruction.ty, value: "poison" }),
            // These ask what the optimiser has found out, and it has finished.
            "is.constant" => self.constant(IrOperand { ty: instruction.ty, value: "0" }),
            "allow.runtime.check" | "allow.ubsan.check" => {
                self.constant(IrOperand { ty: instruction.ty, value: "1" })
            }
            "objectsize" if self.purpose == Purpose::Selection => self.constant(IrOperand {
                ty: instruction.ty,
                value: if number_at(instruction, 1)? == 0 { "-1" } else { "0" },
            }),
            "lifetime.start" => self.lifetime_marker(LIFETIME_START, instruction).map(nothing),
            "lifetime.end" => self.lifetime_marker(LIFETIME_END, instruction).map(nothing),
            "va_start" => self.va_start(instruction).map(nothing),
            "va_copy" => self.va_copy(instruction).map(nothing),
            "memcpy" => self.block_operation(G_MEMCPY, instruction, call).map(nothing),
            "memcpy.inline" => self.block_operation(G_MEMCPY_INLINE, instruction, call).map(nothing),
            "memmove" => self.block_operation(G_MEMMOVE, instruction, call).map(nothing),
            "memset" | "memset.inline" => self.block_operation(G_MEMSET, instruction, call).map(nothing),
            "masked.load" | "masked.gather" | "masked.store" | "masked.scatter" => {
                self.masked_access(instruction, call)
            }
            "prefetch" => self.prefetch(instruction).map(nothing),
            "stackguard" | "stackprotector" => self.stack_guard(instruction),
            "abs" | "ctlz" | "cttz" => one(self.with_poison_flag(name, instruction)?),
            "fmuladd" => {
                let ([a, b, c], flags) = (self.singles(instruction)?, flags | InstrFlags::CONTRACT);
                let ty = self.builder.ty(a);
                if self.lowering.has_fast_fma(self.builder.function.subtarget(), ty.element().bits()) {
                    return one(self.builder.op_with(G_FMA, ty, &[a, b, c], flags));
                }
                let product = self.builder.op_with(G_FMUL, ty, &[a, b], flags);
                one(self.builder.op_with(G_FADD, ty, &[product, c], flags))
            }
            "load.relative" => {
                let [table, offset] = self.singles(instruction)?;
                let bits = self.builder.ty(table).bits();
                let offset = self.builder.resize(offset, bits, G_SEXT);
                let entry = self.builder.binary(G_PTR_ADD, table, offset);
                let distance = self.builder.load(
                    entry,
                    MemOperand::new(MemFlags::empty(), LowLevelType::scalar(32), MemPointer::Unknown, 4),
                );
                let distance = self.builder.resize(distance, bits, G_SEXT);
                one(self.builder.binary(G_PTR_ADD, table, distance))
            }
            "vector.reverse"
            | "vector.extract"
            | "vector.insert"
            | "vector.interleave2"
            | "vector.deinterleave2" => self.rearrange(name, instruction),
            _ => self.opaque_intrinsic(name, kind, instruction),
        }
    }

    /// An instruction that `start` begins with its results, and that goes on with the arguments.
    fn as_instruction(
        &mut self,
        instruction: &IrInstruction<'m>,
        kind: IntrinsicKind,
        start: impl FnOnce(&mut Self, &[VReg]) -> NewInstr,
    ) -> Done<Regs> {
        let mut operands = Vec::new();
        for (position, &operand) in instruction.operands.iter().enumerate() {
            if matches!(operand.ty, "metadata" | "token") {
                return not_covered(format!("this intrinsic, which takes a `{}`", operand.ty));
            } else if kind.immediates.checked_shr(position as u32).is_some_and(|bits| bits & 1 != 0) {
                operands.push(Operand::from(number_at(instruction, position)? as i64));
            } else {
                operands.extend(self.value(operand)?.into_iter().map(Operand::use_of));
            }
        }
        let results: Regs = self
            .leaves(instruction.ty)?
            .iter()
            .map(|leaf| self.builder.new_reg(leaf.ty.in_register()))
            .collect();
        let instr = start(self, &results).operands(operands).flags(flags_of(instruction));
        self.builder.add(instr);
        Ok(results)
    }

    /// An intrinsic that stays one, for the target to select.
    fn opaque_intrinsic(
        &mut self,
        name: &str,
        kind: IntrinsicKind,
        instruction: &IrInstruction<'m>,
    ) -> Done<Regs> {
        let takes_pointer = instruction.operands.iter().any(|operand| operand.ty.starts_with("ptr"));
        if kind.accesses_memory && self.lowering.needs_memory_operand(name, takes_pointer) {
            return not_covered(format!("`llvm.{name}`, whose memory operand only llc knows"));
        }
        let opcode = match (kind.is_convergent, kind.accesses_memory) {
            (false, false) => G_INTRINSIC,
            (false, true) => G_INTRINSIC_W_SIDE_EFFECTS,
            (true, false) => G_INTRINSIC_CONVERGENT,
            (true, true) => G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS,
        };
        self.as_instruction(instruction, kind, |translator, results| {
            translator.builder.intrinsic(opcode, &format!("llvm.{name}"), results)
        })
    }

    /// The intrinsics whose second argument says that one input gives poison.
    fn with_poison_flag(&mut self, name: &str, instruction: &IrInstruction<'m>) -> Done<VReg> {
        let ([value], is_poison) = (self.singles(instruction)?, number_at(instruction, 1)? != 0);
        let ty = self.builder.ty(value);
        let opcode = match (name, is_poison) {
            ("ctlz", false) => G_CTLZ,
            ("ctlz", true) => G_CTLZ_ZERO_UNDEF,
            ("cttz", false) => G_CTTZ,
            ("cttz", true) => G_CTTZ_ZERO_UNDEF,
            // `G_ABS` of the least integer is that integer, and not poison.
            (_, true) if self.purpose == Purpose::Meaning => {
                let zero = self.builder.constant(ty, 0);
                let negated = self.builder.op_with(G_SUB, ty, &[zero, value], InstrFlags::NO_SIGNED_WRAP);
                return Ok(self.builder.binary(G_SMAX, value, negated));
            }
            _ => G_ABS,
        };
        Ok(self.builder.op(opcode, ty, &[value]))
    }

    fn lifetime_marker(&mut self, opcode: Opcode, instruction: &IrInstruction<'m>) -> Done {
        // Before LLVM 22, a size came before the pointer.
        let Some(pointer) = instruction.operands.last() else { return invalid("expected a pointer") };
        let Some(alloca) = self.ir.operand_value(pointer.value) else { return Ok(()) };
        // llc's `stack-coloring` needs the `alloca` of each object that it merges, and MIR can only give its name.
        let is_usable = self.purpose == Purpose::Meaning || self.value_names[alloca].is_some();
        if let Some(object) = self.allocas[alloca].filter(|_| is_usable) {
            self.builder.add(NewInstr::new(opcode).operand(Operand::FrameIndex(object, 0)));
        }
        Ok(())
    }

    fn block_operation(&mut self, opcode: Opcode, instruction: &IrInstruction<'m>, call: IrCall<'m>) -> Done {
        let [to, from, length] = self.singles(instruction)?;
        let is_volatile = number_at(instruction, 3)? != 0;
        let pointers = [(to, MemFlags::STORE), (from, MemFlags::LOAD)]
            .into_iter()
            .take(if opcode == G_MEMSET { 1 } else { 2 });
        let (mut accesses, mut bits) = (Vec::new(), u64::MAX);
        for (((pointer, direction), argument), &operand) in
            pointers.zip(call.arguments()).zip(&instruction.operands)
        {
            let alignment = argument.attribute("align").and_then(|digits| digits.parse().ok()).unwrap_or(1);
            let mut access = self.access(instruction, operand, alignment);
            access.flags = if is_volatile { direction | MemFlags::VOLATILE } else { direction };
            accesses.push(self.builder.through(pointer, access));
            bits = bits.min(self.builder.ty(pointer).bits());
        }
        let length = self.builder.resize(length, bits, G_ZEXT);
        let is_unknown = integer(instruction.operands[2]).is_none();
        if self.purpose == Purpose::Selection && is_unknown && !self.lowering.has_library() {
            self.byte_loop(opcode, [to, from, length], &accesses);
            return Ok(());
        }
        let instr = NewInstr::new(opcode).reg(to).reg(from).reg(length).mem_operands(&accesses);
        self.builder.add(if opcode == G_MEMCPY_INLINE { instr } else { instr.operand(0) });
        Ok(())
    }

    fn prefetch(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let [pointer] = self.singles(instruction)?;
        let hints = [number_at(instruction, 1)?, number_at(instruction, 2)?, number_at(instruction, 3)?];
        let mut access = self.access(instruction, instruction.operands[0], 1);
        (access.flags, access.ty) = (if hints[0] == 0 { MemFlags::LOAD } else { MemFlags::STORE }, None);
        let instr =
            NewInstr::new(G_PREFETCH).reg(pointer).operands(hints.map(|hint| Operand::from(hint as i64)));
        self.builder.add(instr.mem_operands(&[self.builder.through(pointer, access)]));
        Ok(())
    }

    /// llc's `stack-protector` leaves these two in the IR of a MIR file: one reads the guard, and one stores it.
    fn stack_guard(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let ty = self.builder.pointer_type(0);
        let access = MemOperand::new(MemFlags::VOLATILE, ty, MemPointer::Unknown, ty.bits() / 8);
        if !instruction.operands.is_empty() {
            let [guard, slot] = self.singles(instruction)?;
            self.builder.store(guard, slot, access);
            return Ok(Regs::new());
        }
        const GUARD: &str = "@__stack_chk_guard";
        if !self.module.has_global(&GUARD[1..]) {
            return not_covered(format!("a stack guard other than `{GUARD}`"));
        }
        let address = self.single(IrOperand { ty: "ptr", value: GUARD })?;
        one(self.builder.load(address, access))
    }

    fn reduction(&mut self, [whole, pairwise]: [Opcode; 2], instruction: &IrInstruction<'m>) -> Done<VReg> {
        let (ty, flags) = (self.register_type(instruction.ty)?, flags_of(instruction));
        let sources: Vec<VReg> =
            instruction.operands.iter().map(|&operand| self.single(operand)).collect::<Done<_>>()?;
        let has_start = matches!(pairwise, G_FADD | G_FMUL);
        let is_vector = sources.last().is_some_and(|&last| self.builder.ty(last).is_vector());
        if is_vector && (self.purpose == Purpose::Meaning || self.lowering.has_reductions() && !has_start) {
            return Ok(self.builder.op_with(whole, ty, &sources, flags));
        }
        let lanes: Vec<VReg> = sources.into_iter().flat_map(|source| self.builder.lanes(source)).collect();
        let result = lanes
            .into_iter()
            .reduce(|so_far, lane| self.builder.op_with(pairwise, ty, &[so_far, lane], flags));
        result.map_or_else(|| invalid("expected a vector"), Ok)
    }

    /// The intrinsics that only move lanes.
    fn rearrange(&mut self, name: &str, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let [first] = self.singles(instruction)?;
        let (results, mut lanes) = (self.leaves(instruction.ty)?, self.builder.lanes(first));
        let position = |at| {
            Ok::<usize, super::Fault>(
                number_at(instruction, at)?.try_into().unwrap_or(usize::MAX).min(lanes.len()),
            )
        };
        match name {
            "vector.reverse" => lanes.reverse(),
            "vector.extract" => _ = lanes.drain(..position(1)?),
            "vector.insert" => {
                let (start, [_, part]) = (position(2)?, self.singles(instruction)?);
                for (lane, new) in lanes[start..].iter_mut().zip(self.builder.lanes(part)) {
                    *lane = new;
                }
            }
            "vector.interleave2" => {
                let [_, second] = self.singles(instruction)?;
                lanes =
                    lanes.into_iter().zip(self.builder.lanes(second)).flat_map(<[VReg; 2]>::from).collect();
            }
            _ => lanes = lanes.iter().step_by(2).chain(lanes.iter().skip(1).step_by(2)).copied().collect(),
        }
        let (mut rest, mut regs) = (&lanes[..], Regs::new());
        for leaf in results {
            let Some((own, later)) = rest.split_at_checked(leaf.ty.elements().unwrap_or(1).into()) else {
                return invalid("the result has lanes that the arguments do not");
            };
            regs.push(self.builder.merge(leaf.ty.in_register(), own));
            rest = later;
        }
        Ok(regs)
    }
}
