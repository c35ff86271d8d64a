//! Calls, with their arguments and results in the places that the target's convention assigns.

use rllc_mir::facts::generic::G_MEMCPY_INLINE;
use rllc_mir::llvm_ir::{IrCall, IrInstruction, IrOperand, Leaf};
use rllc_mir::{LowLevelType, MemOperand, MemPointer, PhysReg, Properties, RegFlags, VReg};
use rllc_targets::lowering::{CallSite, Callee, Location, Parameter, Passing, Pieces, Role, Signature};

use super::pieces::{join, split};
use super::signatures::{implicit, in_a_row, result_registers};
use super::{Done, Regs, Translator, invalid, not_covered};

/// A `byval` argument of up to so many bytes is copied by loads and stores.
const LONGEST_PLAIN_COPY: u64 = 512;

impl<'m> Translator<'m> {
    pub(super) fn call(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let Some(call) = instruction.call else { return invalid("expected a call") };
        if call.target.starts_with("asm") {
            return self.inline_asm(instruction, call);
        }
        if instruction.opcode == "callbr" {
            return not_covered("a `callbr` of anything but inline assembly");
        }
        if let Some(name) = call.target.strip_prefix("@llvm.") {
            return self.intrinsic(name, instruction, call);
        }
        if let Some(tag) = call.bundles().next() {
            return not_covered(format!("a call with the operand bundle {tag}"));
        }
        if instruction.has("musttail") {
            return not_covered("a `musttail` call");
        }
        if call.has_attribute("returns_twice") {
            self.builder.function.set_properties(Properties::EXPOSES_RETURNS_TWICE, true);
        }
        self.ordinary_call(instruction, call)
    }

    fn callee(&mut self, call: IrCall<'m>) -> Done<Callee> {
        if call.target.starts_with('@')
            && !call.callee.is_some_and(|callee| callee.has_prefix_word("dllimport"))
        {
            return Ok(Callee::Symbol(self.global(call.target)?.0));
        }
        Ok(Callee::Pointer(self.single(IrOperand { ty: "ptr", value: call.target })?))
    }

    fn ordinary_call(&mut self, instruction: &IrInstruction<'m>, call: IrCall<'m>) -> Done<Regs> {
        let result = self.parameter(instruction.ty, &|name| call.result_has(name).then_some(""))?;
        let result_places = self.lowering.assign_result(&self.builder.function, &result)?;
        let result_memory = result_places.is_none().then(|| self.temporary(result.size, result.alignment));
        let mut parameters = Vec::from_iter(result_memory.map(|_| self.hidden_result_pointer()));
        let mut values = Vec::from_iter(result_memory.map(|(pointer, _)| pointer));
        let fixed = call.fixed_arguments();
        for (position, (argument, &operand)) in call.arguments().zip(&instruction.operands).enumerate() {
            let is_variadic = fixed.is_some_and(|fixed| position >= fixed);
            parameters.push(Parameter {
                is_variadic,
                ..self.parameter(operand.ty, &|name| argument.attribute(name))?
            });
            values.extend(self.value(operand)?);
        }
        let signature =
            Signature { convention: call.calling_convention(), parameters, is_variadic: fixed.is_some() };
        let (assignment, callee) = (self.assign(&signature)?, self.callee(call)?);

        // What may become a call itself is done before the call frame is set up.
        let owners =
            signature.parameters.iter().flat_map(|parameter| parameter.leaves.iter().map(move |_| parameter));
        let (mut pieces, mut copies) = (Vec::new(), Vec::new());
        for ((parameter, value), passing) in owners.zip(values).zip(&assignment.leaves) {
            self.prepare_argument(parameter, value, passing, &mut pieces, &mut copies);
        }
        let [setup, destroy] = self.lowering.call_frame(&self.builder.function, assignment.stack_bytes);
        self.builder.add(setup);
        let mut inputs = self.pass_on_stack(pieces, copies);
        let site = CallSite {
            callee,
            signature: &signature,
            assignment: &assignment,
            has_attribute: &|name| call.has_attribute(name),
        };
        let instr = self.lowering.call(&mut self.builder, &site, &mut inputs);
        let results = || result_places.iter().flatten().filter_map(result_registers);
        let defs = results().flat_map(|(_, registers)| registers).map(|reg| implicit(reg, RegFlags::DEF));
        let uses = self.copy_to_registers(inputs);
        self.builder.add(instr.operands(uses).operands(defs));
        // AMDGPU's waterfall loop around an indirect call takes in all up to the end of the call frame.
        let copied: Vec<(Pieces, Vec<VReg>)> = results()
            .map(|(pieces, registers)| {
                (pieces, registers.map(|reg| self.builder.copy_from(reg, pieces.ty)).collect())
            })
            .collect();
        self.builder.add(destroy);

        if let Some((pointer, access)) = result_memory {
            return Ok(self.load_leaves(&result.leaves, pointer, access));
        }
        let leaves = copied.into_iter().zip(&result.leaves);
        Ok(leaves
            .map(|((pieces, parts), leaf)| join(&mut self.builder, parts, pieces, leaf.ty.in_register()))
            .collect())
    }

    /// Adds the pieces of a leaf with their places, or the object that is to be copied to the stack.
    fn prepare_argument(
        &mut self,
        parameter: &Parameter,
        value: VReg,
        passing: &Passing,
        placed: &mut Vec<(Location, VReg)>,
        copies: &mut Vec<StackCopy>,
    ) {
        let (size, alignment) =
            if let Role::ByValue { size, alignment } = parameter.role { (size, alignment) } else { (0, 1) };
        match *passing {
            Passing::Direct(pieces, ref locations) => {
                placed.extend(locations.iter().copied().zip(split(&mut self.builder, value, pieces)));
            }
            Passing::Indirect(pieces, location) => {
                let (row, word) = (in_a_row(pieces), pieces.ty.bits() / 8);
                let (pointer, access) =
                    self.temporary(word * row.len() as u64, parameter.alignment.min(16).max(word));
                let parts = split(&mut self.builder, value, pieces);
                self.store_leaves(row.iter().map(|leaf| leaf.offset).zip(parts), pointer, access);
                placed.push((location, pointer));
            }
            Passing::CopyOnStack(offset) => copies.push(StackCopy { source: value, offset, size, alignment }),
            Passing::CopyByAddress(location) => {
                let (pointer, access) = self.temporary(size, alignment);
                self.builder.copy_memory(
                    [(pointer, access.pointer, alignment), (value, MemPointer::Unknown, alignment)],
                    size,
                );
                placed.push((location, pointer));
            }
        }
    }

    /// Stores what goes on the stack, and gives what goes in registers.
    fn pass_on_stack(
        &mut self,
        placed: Vec<(Location, VReg)>,
        copies: Vec<StackCopy>,
    ) -> Vec<(PhysReg, VReg)> {
        let (mut in_registers, mut on_stack) = (Vec::new(), Vec::new());
        for (location, value) in placed {
            match location {
                Location::Register(reg) => in_registers.push((reg, value)),
                Location::Stack(offset) => on_stack.push((offset, value)),
            }
        }
        if on_stack.is_empty() && copies.is_empty() {
            return in_registers;
        }
        let (base, function) = (self.lowering.outgoing_arguments(&mut self.builder), &self.builder.function);
        let access = MemOperand::untyped(MemPointer::Stack, function.target().stack_alignment(function));
        for StackCopy { source, offset, size, alignment } in copies {
            if size > LONGEST_PLAIN_COPY {
                let places = [
                    (self.builder.offset(base, offset), MemPointer::Unknown, 1),
                    (source, MemPointer::Unknown, alignment),
                ];
                let copy = self.builder.copy_memory(places, size);
                // A call of `memcpy` would overwrite the other arguments.
                self.builder.function.set_opcode(copy, G_MEMCPY_INLINE);
                self.builder.function.remove_operand(copy, 3);
                continue;
            }
            let (mut words, mut done) = (Vec::new(), 0);
            while done < size {
                let bytes = 1 << (size - done).min(8).ilog2();
                words.push(Leaf { ty: LowLevelType::scalar(8 * bytes), offset: done });
                done += u64::from(bytes);
            }
            let loaded =
                self.load_leaves(&words, source, MemOperand::untyped(MemPointer::Unknown, alignment));
            on_stack.extend(words.iter().map(|word| offset + word.offset).zip(loaded));
        }
        self.store_leaves(on_stack.into_iter(), base, access);
        in_registers
    }
}

/// The object of a `byval` pointer, and its offset among the outgoing arguments.
struct StackCopy {
    source: VReg,
    offset: u64,
    size: u64,
    alignment: u64,
}
