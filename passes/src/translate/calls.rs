//! Receiving arguments, calling and returning, in the places that the target's convention assigns.

use rllc_mir::facts::generic::G_MEMCPY_INLINE;
use rllc_mir::llvm_ir::{IrCall, IrInstruction, IrOperand, Leaf, TypeShape};
use rllc_mir::{
    FrameIndex, LowLevelType, MemFlags, MemOperand, MemPointer, Operand, PhysReg, Properties, RegFlags,
    RegOperand, StackObjectKind, VReg,
};
use rllc_targets::lowering::{
    Assignment, CallSite, Callee, Extension, Location, Parameter, Passing, Pieces, Role, Signature,
};

use super::pieces::{join, split};
use super::variadic::SavedArguments;
use super::{Done, Regs, Translator, invalid, not_covered};

/// Attributes that put an argument in a place of its own.
const SPECIAL_ATTRIBUTES: [&str; 7] =
    ["inreg", "nest", "swiftself", "swifterror", "swiftasync", "inalloca", "preallocated"];
/// A `byval` argument of up to so many bytes is copied by loads and stores.
const LONGEST_PLAIN_COPY: u64 = 512;
/// The arguments on the stack may take so many bytes.
const MAX_STACK_BYTES: u64 = 1 << 30;

/// What the entry block has received that later instructions need.
#[derive(Default)]
pub(super) struct Entry {
    /// The places of the result's leaves, unless it is returned in memory.
    result: Option<Vec<Passing>>,
    struct_return: Option<VReg>,
    pub saved_arguments: Option<SavedArguments>,
}

/// Looks up an attribute of a parameter or a result.
type Attributes<'a, 'm> = &'a dyn Fn(&str) -> Option<&'m str>;

fn implicit(reg: PhysReg, flags: RegFlags) -> Operand {
    RegOperand::new(reg, flags | RegFlags::IMPLICIT).into()
}

/// The pieces of a result's leaf, and their registers.
fn result_registers(passing: &Passing) -> Option<(Pieces, impl Iterator<Item = PhysReg>)> {
    let Passing::Direct(pieces, locations) = passing else { return None };
    Some((
        *pieces,
        locations
            .iter()
            .filter_map(|&place| if let Location::Register(reg) = place { Some(reg) } else { None }),
    ))
}

/// Leaves that lie in a row, for the pieces of a value that is passed by its address.
fn in_a_row(pieces: Pieces) -> Vec<Leaf> {
    (0..pieces.count as u64)
        .map(|index| Leaf { ty: pieces.ty, offset: index * pieces.ty.bits() / 8 })
        .collect()
}

impl<'m> Translator<'m> {
    fn parameter(&self, ty: &str, attribute: Attributes<'_, 'm>) -> Done<Parameter> {
        if let Some(name) = SPECIAL_ATTRIBUTES.into_iter().find(|name| attribute(name).is_some()) {
            return not_covered(format!("an argument or a result with `{name}`"));
        }
        let number = |name| {
            attribute(name)
                .and_then(|digits| digits.trim().parse::<u64>().ok())
                .filter(|bytes| bytes.is_power_of_two())
        };
        let object = |name| match attribute(name).and_then(|ty| self.module.type_layout(ty)) {
            Some(layout) => {
                Ok((layout.size, number("alignstack").or(number("align")).unwrap_or(layout.abi_alignment)))
            }
            None => invalid(format!("`{name}` needs a type with a size")),
        };
        let role = if attribute("byval").is_some() {
            object("byval").map(|(size, alignment)| Role::ByValue { size, alignment })?
        } else if attribute("byref").is_some() {
            object("byref").map(|(size, alignment)| Role::ByReference { size, alignment })?
        } else if attribute("sret").is_some() {
            Role::StructReturn
        } else {
            Role::Plain
        };
        let (shape, layout) = (self.module.type_shape(ty), self.module.type_layout(ty));
        if role != Role::Plain && !matches!(shape, TypeShape::Pointer(_)) {
            return invalid("only a pointer can have `byval`, `byref` or `sret`");
        }
        let extension = match shape {
            TypeShape::Integer(_) if attribute("signext").is_some() => Extension::Sign,
            TypeShape::Integer(_) if attribute("zeroext").is_some() => Extension::Zero,
            _ => Extension::Any,
        };
        Ok(Parameter {
            leaves: self.leaves(ty)?,
            size: layout.map_or(0, |layout| layout.size),
            alignment: layout.map_or(1, |layout| layout.abi_alignment),
            stack_alignment: number("alignstack"),
            extension,
            role,
            is_array: matches!(shape, TypeShape::Array { .. }),
            is_variadic: false,
        })
    }

    fn stack_pointer_type(&self) -> LowLevelType {
        self.builder.pointer_type(self.builder.function.target().pseudo_address_space(MemPointer::Stack))
    }

    /// The first parameter of a function whose result fits in no registers.
    fn hidden_result_pointer(&self) -> Parameter {
        let leaves = vec![Leaf { ty: self.stack_pointer_type(), offset: 0 }];
        Parameter { leaves, role: Role::StructReturn, ..Parameter::default() }
    }

    fn assign(&self, signature: &Signature<'_>) -> Done<Assignment> {
        let assignment = self.lowering.assign_arguments(&self.builder.function, signature)?;
        if assignment.stack_bytes > MAX_STACK_BYTES {
            return not_covered("more than 1 GiB of arguments");
        }
        Ok(assignment)
    }

    pub(super) fn receive_arguments(&mut self) -> Done {
        let ir = self.ir;
        let result = self.parameter(ir.return_type(), &|name| ir.has_prefix_word(name).then_some(""))?;
        self.entry.result = self.lowering.assign_result(&self.builder.function, &result)?;
        let is_demoted = self.entry.result.is_none();
        let mut parameters = Vec::from_iter(is_demoted.then(|| self.hidden_result_pointer()));
        for written in ir.parameters() {
            let attribute =
                |name: &str| written.has_attribute(name).then(|| written.attribute(name).unwrap_or_default());
            parameters.push(self.parameter(written.type_text, &attribute)?);
        }
        let signature =
            Signature { convention: ir.calling_convention(), parameters, is_variadic: ir.is_variadic() };
        let received = match self.lowering.kernel_arguments(&mut self.builder, &signature)? {
            Some(received) => received,
            None => self.receive_from_caller(&signature)?,
        };
        let mut values = ir.values();
        for (position, (parameter, regs)) in signature.parameters.iter().zip(received).enumerate() {
            if parameter.role == Role::StructReturn {
                self.entry.struct_return = regs.first().copied();
            }
            if let Some(value) = (position > 0 || !is_demoted).then(|| values.next()).flatten() {
                self.values[value] = Some(regs.into());
            }
        }
        Ok(())
    }

    fn receive_from_caller(&mut self, signature: &Signature<'_>) -> Done<Vec<Vec<VReg>>> {
        let assignment = self.assign(signature)?;
        self.lowering.describe(&mut self.builder.function, signature, &assignment);
        let (mut places, mut received) = (assignment.leaves.iter(), Vec::new());
        for parameter in &signature.parameters {
            let leaves = parameter.leaves.iter().zip(&mut places);
            received.push(
                leaves
                    .map(|(leaf, passing)| self.receive_leaf(parameter, leaf.ty.in_register(), passing))
                    .collect(),
            );
        }
        if signature.is_variadic {
            self.entry.saved_arguments = Some(self.save_arguments(&assignment)?);
        }
        Ok(received)
    }

    fn receive_leaf(&mut self, parameter: &Parameter, ty: LowLevelType, passing: &Passing) -> VReg {
        match *passing {
            Passing::Direct(pieces, ref locations) => {
                let parts =
                    locations.iter().map(|&location| self.receive_piece(location, pieces.ty)).collect();
                join(&mut self.builder, parts, pieces, ty)
            }
            Passing::Indirect(pieces, location) => {
                let pointer = self.receive_piece(location, self.stack_pointer_type());
                let access =
                    MemOperand::new(MemFlags::empty(), pieces.ty, MemPointer::Unknown, pieces.ty.bits() / 8);
                let parts = self.load_leaves(&in_a_row(pieces), pointer, access);
                join(&mut self.builder, parts.into_vec(), pieces, ty)
            }
            Passing::CopyOnStack(offset) => {
                let size = if let Role::ByValue { size, .. } = parameter.role { size } else { 0 };
                let object = self.builder.function.new_fixed_object(offset as i64, size.max(1), false);
                self.builder.frame_index(object)
            }
            Passing::CopyByAddress(location) => self.receive_piece(location, ty),
        }
    }

    fn receive_piece(&mut self, location: Location, ty: LowLevelType) -> VReg {
        match location {
            Location::Register(reg) => self.builder.live_in(reg, ty),
            Location::Stack(offset) => {
                let object =
                    self.builder.function.new_fixed_object(offset as i64, ty.bits().div_ceil(8), true);
                let (pointer, mut access) = self.object_access(object);
                (access.flags, access.ty) = (MemFlags::INVARIANT, Some(ty));
                self.builder.load(pointer, access)
            }
        }
    }

    /// The address of a stack object, and an access of it that still needs its type.
    pub(super) fn object_access(&mut self, object: FrameIndex) -> (VReg, MemOperand) {
        let alignment = self.builder.function.stack_object(object).map_or(1, |object| object.alignment);
        let access = MemOperand::new(
            MemFlags::empty(),
            LowLevelType::scalar(8),
            MemPointer::FrameIndex(object),
            alignment,
        );
        (self.builder.frame_index(object), access)
    }

    pub(super) fn temporary(&mut self, size: u64, alignment: u64) -> (VReg, MemOperand) {
        let object = self.builder.function.new_stack_object(StackObjectKind::Default, size.max(1), alignment);
        self.object_access(object)
    }

    pub(super) fn ret(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let ty = instruction.operands.first().map_or("void", |operand| operand.ty);
        let leaves = self.leaves(ty)?;
        if leaves != self.leaves(self.ir.return_type())? {
            return invalid(format!("the function returns `{}`, not `{ty}`", self.ir.return_type()));
        }
        let regs = instruction.operands.first().map_or(Ok(Regs::new()), |&operand| self.value(operand))?;
        let mut outputs = Vec::new();
        if let (None, Some(pointer)) = (&self.entry.result, self.entry.struct_return) {
            let alignment = self.module.type_layout(ty).map_or(1, |layout| layout.abi_alignment);
            let access =
                MemOperand::new(MemFlags::empty(), LowLevelType::scalar(8), MemPointer::Unknown, alignment);
            self.store_leaves(leaves.iter().map(|leaf| leaf.offset).zip(regs), pointer, access);
        } else {
            for (value, (pieces, registers)) in
                regs.into_iter().zip(self.entry.result.iter().flatten().filter_map(result_registers))
            {
                outputs.extend(registers.zip(split(&mut self.builder, value, pieces)));
            }
        }
        outputs.extend(self.lowering.struct_return_register().zip(self.entry.struct_return));
        let uses = self.copy_to_registers(outputs);
        self.builder.add(self.lowering.return_instr(&self.builder.function).operands(uses));
        Ok(())
    }

    /// Gives the implicit uses of the registers.
    fn copy_to_registers(&mut self, values: Vec<(PhysReg, VReg)>) -> Vec<Operand> {
        let copy = |(reg, value)| {
            self.builder.copy_to(reg, value);
            implicit(reg, RegFlags::empty())
        };
        values.into_iter().map(copy).collect()
    }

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
        let access = MemOperand::new(
            MemFlags::empty(),
            LowLevelType::scalar(8),
            MemPointer::Stack,
            function.target().stack_alignment(function),
        );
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
            let loaded = self.load_leaves(
                &words,
                source,
                MemOperand::new(MemFlags::empty(), LowLevelType::scalar(8), MemPointer::Unknown, alignment),
            );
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
